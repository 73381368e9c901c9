#include "runtime/ruby/ruby.h"

#include "binary/exports.h"
#include "runtime/heap/heap.h"
#include "runtime/ruby/ruby_code.h"
#include "runtime/ruby/ruby_frames.h"
#include "unwind/tables.h"

#define VERSION "ruby_api_version"

enum {
	/* In words: the table of handlers is longer than the first, and shorter than the second. */
	LEAST_HANDLERS = 160,
	MOST_HANDLERS = 512,
	DATA_LIMIT = 1 << 20,
	/* In bytes: no other native frame of Ruby's is so large. */
	LEAST_STACK = 1 << 17
};

static const struct ruby_layout layouts[] = {
	{ 301, .frame_size = 64, .body_lines = 120, .embedded_text = 16 },
	{ 302, .frame_size = 64, .body_lines = 112, .embedded_text = 24 },
	{ 303, .frame_size = 56, .body_lines = 112, .embedded_text = 24 },
	{ 304, .frame_size = 56, .body_lines = 112, .embedded_text = 24 },
	{ 400, .frame_size = 56, .body_lines = 112, .embedded_text = 24 },
};

/* Ruby makes no other code than YJIT's or ZJIT's. */
static bool is_compiled(const struct heap *heap, uint64_t frame_size)
{
	(void)heap;
	(void)frame_size;
	return true;
}

const struct heap_type ruby_heap = {
	{ ruby_code_read_header, ruby_code_fill, ruby_code_line_at, ruby_code_search },
	.find_thread = ruby_find_thread,
	.read = ruby_read_frames,
	.is_compiled = is_compiled,
};

static bool is_in(struct image *image)
{
	struct exported found;

	return exports_find(image, VERSION, &found);
}

/* The loop has no exported name. It is the function that a long table of addresses points into. */
static bool find_loop(const struct runtime_process *process, struct heap_loop *loop)
{
	const struct image_part *data = image_section(process->image, ".data.rel.ro");
	const size_t count = data ? MIN(data->size / 8, DATA_LIMIT) : 0;
	AUTO_FREE uint64_t *words = calloc(count + 1, 8);

	if (!shortage_check(process->shortage, words) || !count ||
	    !runtime_read(process, data->address + process->bias, words, 8 * count))
		return false;
	for (size_t probe = 0; probe < count; probe += LEAST_HANDLERS / 4) {
		uint64_t start, size;
		size_t inside = 0;

		if (!tables_find_function(process->image, words[probe] - process->bias, &start,
					  &size))
			continue;
		for (size_t i = probe; i < MIN(probe + MOST_HANDLERS, count); i++)
			inside += words[i] - process->bias - start - 1 < size;
		if (inside >= LEAST_HANDLERS && heap_loop_find(process, start, size, loop) &&
		    heap_loop_find_variables(process, RUBY_FRAME_INSTRUCTION, loop))
			return true;
	}
	return false;
}

static enum attachment attach(struct runtime_process *process)
{
	struct heap_build *build = runtime_shared(process, sizeof(*build));
	struct ruby *ruby = process->state = calloc(1, sizeof(*ruby));
	uint32_t version[2];

	if (!shortage_check(process->shortage, ruby) || !build ||
	    !runtime_read_word(process, runtime_export(process, "rb_cObject")) ||
	    !runtime_read(process, runtime_export(process, VERSION), version, sizeof(version)))
		return ATTACH_LATER;
	for (size_t i = 0; i < COUNT_OF(layouts); i++)
		if (layouts[i].version == 100 * version[0] + version[1])
			ruby->layout = &layouts[i];
	if (process->architecture != &architecture_x86_64)
		return runtime_refuse(process, "Ruby's frames are read only on x86-64");
	if (!ruby->layout)
		return runtime_refuse(process, "Ruby %u.%u is not among 3.1 to 4.0", version[0],
				      version[1]);
	if (!build->is_ready && !(build->is_ready = find_loop(process, &build->loop)))
		return runtime_refuse(process, "its interpreter's loop cannot be found");
	ruby->heap = (struct heap){
		&ruby_heap, build, { process, .type = &ruby_heap.code }, .has_even_frames = true
	};
	return ATTACHED;
}

static void detach(struct runtime_process *process)
{
	struct ruby *ruby = process->state;

	heap_release(&ruby->heap);
	snapshot_release(&ruby->look.outer);
	free(ruby);
}

/* Before 3.3 a thread's control frames lie in the native frame that has started it. */
static bool is_lasting(const struct runtime_process *process, const struct frame *frame)
{
	uint64_t start, size;

	return frame->fp - frame->sp - LEAST_STACK < 1024 * MIB &&
	       tables_find_function(process->image, frame->address - process->bias, &start, &size);
}

const struct runtime_type ruby_runtime = {
	.language = "ruby",
	.is_in = is_in,
	.attach = attach,
	.detach = detach,
	.is_lasting = is_lasting,
	.describe = heap_describe,
};
