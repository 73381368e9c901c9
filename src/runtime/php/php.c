#include "runtime/php/php.h"

#include "binary/exports.h"
#include "runtime/heap/heap.h"
#include "runtime/php/php_code.h"
#include "runtime/php/php_frames.h"

#define LOOP "execute_ex"

enum {
	/* By DWARF's numbers: PHP reserves these when GCC builds it. */
	FRAME_REGISTER = 14,
	INSTRUCTION_REGISTER = 15,
	/* In bytes. */
	TABLE_BUCKETS = 16,
	MODULE_API = 4
};

static const struct php_layout layouts[] = {
	{ 20210902, 488, 64, 60, 68, 72, 144 },	 /* 8.1 */
	{ 20220829, 488, 56, 76, 80, 88, 152 },	 /* 8.2 */
	{ 20250925, 512, 72, 92, 96, 104, 168 }, /* 8.5 */
};

/* OPcache's JIT takes over the loop's native frame. That of regular expressions makes its own. */
static bool is_compiled(const struct heap *heap, uint64_t frame_size)
{
	return frame_size == heap->build->loop.frame_size;
}

const struct heap_type php_heap = {
	{ php_code_read_header, php_code_fill, php_code_line_at, php_code_search },
	.find_thread = php_find_thread,
	.read = php_read_frames,
	.is_at_call = php_is_at_call,
	.is_compiled = is_compiled,
};

static bool is_in(struct image *image)
{
	struct exported found;

	return exports_find(image, LOOP, &found) && exports_find(image, "zend_execute", &found);
}

/* Each module says which version it was built for. 0 until the first has been loaded. */
static uint32_t find_api(const struct runtime_process *process)
{
	const uint64_t buckets = runtime_read_word(
		process, runtime_export(process, "module_registry") + TABLE_BUCKETS);

	return (uint32_t)runtime_read_word(process,
					   runtime_read_word(process, buckets) + MODULE_API);
}

static bool find_loop(const struct runtime_process *process, struct heap_loop *loop)
{
	struct exported function;

	return exports_find(process->image, LOOP, &function) &&
	       heap_loop_find(process, function.address, function.size, loop) &&
	       heap_loop_use_registers(process, INSTRUCTION_REGISTER, FRAME_REGISTER, loop);
}

static enum attachment attach(struct runtime_process *process)
{
	struct heap_build *build = runtime_shared(process, sizeof(*build));
	struct php *php = process->state = calloc(1, sizeof(*php));
	const uint32_t api = find_api(process);

	if (!shortage_check(process->shortage, php) || !build || api / 10000000 != 2)
		return ATTACH_LATER;
	for (size_t i = 0; i < COUNT_OF(layouts); i++)
		if (layouts[i].api == api)
			php->layout = &layouts[i];
	if (process->architecture != &architecture_x86_64)
		return runtime_refuse(process, "PHP's frames are read only on x86-64");
	if (!php->layout)
		return runtime_refuse(process, "its PHP is not 8.1, 8.2 or 8.5");
	if (!(php->globals = runtime_export(process, "executor_globals")))
		return runtime_refuse(process, "its PHP was built with --enable-zts");
	if (!build->is_ready && !(build->is_ready = find_loop(process, &build->loop)))
		return runtime_refuse(process, "its PHP was built without GCC's global registers");
	php->heap = (struct heap){ &php_heap,
				   build,
				   { process, .type = &php_heap.code },
				   .resumes_natively = true,
				   .keeps_this_instruction = true };
	return ATTACHED;
}

static void detach(struct runtime_process *process)
{
	struct php *php = process->state;

	heap_release(&php->heap);
	snapshot_release(&php->look.outer);
	free(php);
}

const struct runtime_type php_runtime = {
	.language = "php",
	.is_in = is_in,
	.attach = attach,
	.detach = detach,
	.describe = heap_describe,
};
