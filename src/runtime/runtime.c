#include "runtime/runtime.h"

#include <stdarg.h>
#include <stdio.h>

#include "binary/exports.h"
#include "process/proc.h"
#include "runtime/catalog.h"
#include "runtime/edits.h"

bool runtime_read(const struct runtime_process *process, uint64_t address, void *bytes, size_t size)
{
	return proc_read_memory(process->tid, address, bytes, size) == size;
}

uint64_t runtime_read_word(const struct runtime_process *process, uint64_t address)
{
	uint64_t word;

	return runtime_read(process, address, &word, sizeof(word)) ? word : 0;
}

bool runtime_read_text(const struct runtime_process *process, uint64_t address, uint64_t size,
		       struct buffer *text)
{
	char bytes[MANAGED_TEXT_LIMIT / 4 + 1] = "";

	if (!runtime_read(process, address, bytes, MIN(size, sizeof(bytes) - 1)))
		return false;
	text->size -= text->size > 0;
	buffer_add(text, bytes, strlen(bytes) + 1);
	return shortage_check(process->shortage, !text->failed);
}

uint64_t runtime_export(const struct runtime_process *process, const char *name)
{
	struct exported found;

	return exports_find(process->image, name, &found) ? found.address + process->bias : 0;
}

void *runtime_shared(const struct runtime_process *process, size_t size)
{
	struct map *shared = &process->catalog->shared;
	const uint64_t key = process->image->stamp ^ (uintptr_t)process->type;

	if (map_pointer(shared, key))
		return map_pointer(shared, key);
	AUTO_FREE void *block = calloc(1, size);

	return shortage_check(process->shortage, block && map_set_pointer(shared, key, block))
		       ? take(block)
		       : NULL;
}

enum attachment runtime_refuse(const struct runtime_process *process, const char *format, ...)
{
	char cause[256], text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	snprintf(text, sizeof(text), "%.200s shows only native frames: %s", process->home, cause);
	shortage_check(process->shortage, intern_text(&process->catalog->troubles, text));
	return ATTACH_NEVER;
}

uint64_t runtime_frame(const struct runtime_process *process, struct managed_frame frame)
{
	uint64_t address = 0;

	frame.language = process->type->language;
	frame.home = process->home;
	shortage_check(process->shortage, catalog_add(process->catalog, &frame, &address));
	return address;
}

void runtime_replace(struct runtime_stack *stack, uint32_t index, const uint64_t *addresses,
		     size_t count)
{
	stack->lacks_frames |= !edits_replace(stack->edits, stack->walk, index, addresses, count);
}
