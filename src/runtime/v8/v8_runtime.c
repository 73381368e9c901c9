#include "runtime/v8/v8_runtime.h"

#include "binary/exports.h"
#include "runtime/v8/v8_stack.h"
#include "runtime/v8/v8_step.h"

static bool is_in(struct image *image)
{
	struct exported found;

	return exports_find(image, "v8dbg_SmiTag", &found);
}

static enum attachment attach(struct runtime_process *process)
{
	struct v8_cache *cache = calloc(1, sizeof(*cache));

	if (!shortage_check(process->shortage, cache))
		return ATTACH_NEVER;
	process->state = cache;
	cache->heap.process = process;
	v8_cache_renew(cache);
	return v8_layout_read(process, &cache->heap.layout);
}

static void detach(struct runtime_process *process)
{
	v8_cache_release(process->state);
	free(process->state);
}

static bool step(struct runtime_process *process, const struct walk *walk, struct frame *frame)
{
	return v8_step(process->state, walk, frame);
}

static void describe(struct runtime_process *process, struct runtime_stack *stack)
{
	v8_stack_describe(process->state, stack);
	v8_cache_renew(process->state);
}

const struct runtime_type v8_runtime = {
	.language = "javascript",
	.patience = 4 * MILLISECOND,
	.is_in = is_in,
	.attach = attach,
	.detach = detach,
	.step = step,
	.describe = describe,
};
