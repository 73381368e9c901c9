#include "runtime/v8/v8_optimised.h"

enum {
	INLINING_SIZE = 16,
	INLINING_FUNCTION = 8
};

static const struct v8_position nowhere = { -1, -1 };

bool v8_optimised_inlining(const struct v8_code *code, int32_t number, struct v8_inlining *found)
{
	if ((size_t)number >= code->inlinings.size / INLINING_SIZE)
		return false;
	const unsigned char *entry = code->inlinings.bytes + (size_t)number * INLINING_SIZE;

	*found = (struct v8_inlining){ v8_position_unpack(load_u64(entry)),
				       load_u32(entry + INLINING_FUNCTION) };
	return true;
}

/* The innermost function that holds both. Calls are numbered after those that they lie in. */
static struct v8_position between(const struct v8_code *code, struct v8_position before,
				  struct v8_position after)
{
	struct v8_inlining outer;

	for (int depth = 0; before.inlining != after.inlining; depth++) {
		struct v8_position *deeper = before.inlining > after.inlining ? &before : &after;

		if (depth == 2 * V8_INLINING_LIMIT ||
		    !v8_optimised_inlining(code, deeper->inlining, &outer))
			return nowhere;
		*deeper = outer.call;
	}
	return before.offset < 0 ? after : before;
}

/* Maglev makes no table of positions. It keeps the bytecode's order, so exits serve instead. */
static struct v8_position by_anchors(const struct v8_code *code, uint32_t offset)
{
	const struct v8_anchor *below = NULL, *above = NULL;
	struct v8_position before = nowhere, after = nowhere;

	vector_for_each(anchor, &code->exits.anchors) {
		if (anchor->last <= offset && (!below || anchor->last > below->last))
			below = anchor;
		if (anchor->last >= offset && (!above || anchor->last < above->last))
			above = anchor;
	}
	if ((below && !v8_exits_position(&code->exits, below->exit, &before)) ||
	    (above && !v8_exits_position(&code->exits, above->exit, &after)))
		return nowhere;
	return between(code, before, after);
}

struct v8_position v8_optimised_position(const struct v8_code *code, uint32_t offset)
{
	if (code->exits.start && offset + 1 >= code->exits.start) {
		const struct v8_anchor *call = NULL;

		vector_for_each(anchor, &code->exits.anchors)
			if (anchor->exit == offset + 1)
				call = anchor;
		if (!call)
			return nowhere;
		offset = call->last;
	}
	return code->positions.size ? v8_position_at(&code->positions, (int32_t)offset)
				    : by_anchors(code, offset);
}
