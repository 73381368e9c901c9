#include "runtime/python/python_anchors.h"

static bool holds(const struct locals *locals, uint64_t word)
{
	for (size_t i = 0; i < locals->count; i++)
		if (locals->words[i] == word)
			return true;
	return false;
}

/* A frame object is used again only by the same function, so a late reading can be trusted. */
static void learn(struct python_build *build, const struct locals *locals,
		  const struct heap_frame *frame)
{
	for (size_t i = holds(locals, frame->address) ? 0 : locals->count; i < locals->count; i++)
		if (locals->words[i] == frame->code_address && build->agreements[i] < UINT32_MAX)
			build->agreements[i]++;
}

/* Registers come first, and are the likeliest to be up to date. */
static uint32_t find_offset(const struct heap_code *code, const struct locals *locals)
{
	for (size_t i = 0; i < locals->count; i++)
		if (locals->words[i] - code->bytecode - 1 < code->size)
			return (uint32_t)(locals->words[i] - code->bytecode - 1);
	return HEAP_NO_OFFSET;
}

struct heap_anchor python_find_anchor(struct heap *heap, const struct locals *locals,
				      const struct heap_call *call)
{
	struct python_build *build = (struct python_build *)heap->build;
	const size_t depth = (size_t)(vector_last(&heap->calls) - call);
	size_t best = 0;

	if (heap->thread && !locals->stack->is_cut && depth < heap->thread->latest.count)
		learn(build, locals, &heap->thread->latest.items[depth]);
	for (size_t i = 0; i < locals->count; i++)
		best = build->agreements[i] > build->agreements[best] ? i : best;
	struct heap_code *code =
		build->agreements[best] ? heap_code_at(&heap->codes, locals->words[best]) : NULL;

	return (struct heap_anchor){ code, code ? find_offset(code, locals) : HEAP_NO_OFFSET, 0 };
}
