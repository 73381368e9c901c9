#include "runtime/hotspot/hotspot_scopes.h"

#include "runtime/hotspot/hotspot_loops.h"
#include "runtime/hotspot/hotspot_methods.h"

struct point {
	uint64_t pc;
	uint32_t scope; /* an offset among the scopes, or 0 for none */
};

/* The last point at or before some address, and the first after it. */
struct neighbours {
	struct point before, after;
};

/* A point's methods, innermost first. */
struct nest {
	uint32_t count;
	struct scope {
		uint64_t method;
		int32_t index; /* of the bytecode */
	} scopes[HOTSPOT_INLINE_LIMIT];
};

/* Points are sorted. The first and the last are sentinels with no scope. */
static struct neighbours neighbours_of(const struct hotspot_jvm *jvm,
				       const struct hotspot_blob *blob, uint64_t pc)
{
	const struct hotspot_layout *layout = &jvm->layout;
	const uint64_t stride =
		MAX(layout->point_size, MAX(layout->point_pc, layout->point_scope) + 4);
	struct neighbours found = { 0 };

	for (uint64_t at = 0; at + stride <= blob->points.size && !found.after.scope;
	     at += stride) {
		const struct point point = { blob->code +
						     load_u32(blob->tables + at + layout->point_pc),
					     load_u32(blob->tables + at + layout->point_scope) };

		if (point.scope)
			*(point.pc <= pc ? &found.before : &found.after) = point;
	}
	return found;
}

bool hotspot_has_point(const struct hotspot_jvm *jvm, const struct hotspot_blob *blob, uint64_t pc)
{
	return neighbours_of(jvm, blob, pc).before.pc == pc;
}

/* A scope starts with its caller's offset, its method's number, and its bytecode's index + 1. */
static bool decode(const struct hotspot_jvm *jvm, const struct hotspot_blob *blob, uint32_t scope,
		   struct nest *nest)
{
	const unsigned char *scopes = blob->tables + blob->points.size;
	const unsigned char *methods = scopes + blob->scopes.size;

	for (nest->count = 0; scope && nest->count < HOTSPOT_INLINE_LIMIT;) {
		struct cursor stream = cursor_over(scopes, blob->scopes.size);

		cursor_bytes(&stream, scope);
		scope = hotspot_number(&stream, jvm->layout.version);
		const uint64_t number = hotspot_number(&stream, jvm->layout.version) - UINT64_C(1);
		const uint32_t index = hotspot_number(&stream, jvm->layout.version);

		if (stream.failed || number >= blob->metadata.size / 8 || index > UINT16_MAX + 1)
			return false;
		nest->scopes[nest->count++] = (struct scope){ load_u64(methods + number * 8),
							      MAX((int32_t)index - 1, 0) };
	}
	return !scope;
}

/* How many of their outer scopes are the same calls of the same methods. */
static uint32_t count_shared(const struct nest *one, const struct nest *other)
{
	uint32_t count = 0;

	while (count < MIN(one->count, other->count)) {
		const struct scope *a = &one->scopes[one->count - 1 - count];
		const struct scope *b = &other->scopes[other->count - 1 - count];

		count += a->method == b->method;
		if (a->method != b->method || a->index != b->index)
			break;
	}
	return count;
}

static uint32_t make_frames(struct hotspot_jvm *jvm, const struct scope *scopes, uint32_t count,
			    uint64_t *frames)
{
	for (uint32_t i = 0; i < count; i++) {
		struct hotspot_method *method = hotspot_method_at(jvm, scopes[i].method);

		if (!method ||
		    !(frames[i] = hotspot_method_frame(jvm, method, scopes[i].index, true)))
			return 0;
	}
	return count;
}

uint32_t hotspot_scopes_root(struct hotspot_jvm *jvm, const struct hotspot_blob *blob,
			     uint64_t *frames)
{
	return make_frames(jvm, &(struct scope){ blob->method, -1 }, 1, frames);
}

/*
 * Inlined code may lie between two points and have none of its own. So a method counts only if both
 * points are in it, or if one is the safepoint of a loop that `pc` is in.
 */
uint32_t hotspot_scopes_at(struct hotspot_jvm *jvm, const struct hotspot_blob *blob, uint64_t pc,
			   bool is_exact, uint64_t frames[HOTSPOT_INLINE_LIMIT])
{
	const struct neighbours points = neighbours_of(jvm, blob, pc);
	struct nest before, after;

	if (!decode(jvm, blob, points.before.scope, &before) ||
	    !decode(jvm, blob, points.after.scope, &after))
		return 0;
	if (!is_exact && points.before.pc == pc)
		return make_frames(jvm, before.scopes, before.count, frames);
	if (after.count &&
	    (jvm->layout.describes_all_code || hotspot_loop_has(jvm->process, points.after.pc, pc)))
		return make_frames(jvm, after.scopes, after.count, frames);
	if (before.count && hotspot_loop_has(jvm->process, points.before.pc, pc))
		return make_frames(jvm, before.scopes, before.count, frames);
	if (!after.count)
		return hotspot_scopes_root(jvm, blob, frames);
	const uint32_t shared = MAX(count_shared(&before, &after), 1);

	return make_frames(jvm, after.scopes + after.count - shared, shared, frames);
}
