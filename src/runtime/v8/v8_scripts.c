#include "runtime/v8/v8_scripts.h"

#include <ctype.h>

#include "runtime/v8/v8_strings.h"

enum {
	SOURCE = 8,
	NAME = 16,
	LINE_OFFSET = 24,
	ID = 64,

	CHUNK = 16 * 1024,
	SOURCE_LIMIT = 64 << 20,
	LINE_LIMIT = 4 << 20
};

/* The name of an ES module is a URL. */
static void turn_into_path(char *name)
{
	static const char scheme[] = "file://";

	if (strncmp(name, scheme, strlen(scheme)) != 0)
		return;
	for (const char *at = name + strlen(scheme); *at; at++) {
		if (*at == '%' && isxdigit((unsigned char)at[1]) &&
		    isxdigit((unsigned char)at[2])) {
			*name++ = (char)strtol((char[]){ at[1], at[2], 0 }, NULL, 16);
			at += 2;
		} else {
			*name++ = *at;
		}
	}
	*name = '\0';
}

static bool count_lines(struct v8_heap *heap, uint64_t source, struct v8_script *script)
{
	struct shortage *shortage = heap->process->shortage;
	uint16_t units[CHUNK + 1];
	struct v8_characters text;

	if (!v8_string_locate(heap, source, &text))
		return false;
	if (!text.address || text.count > SOURCE_LIMIT)
		return true;

	if (!shortage_check(shortage, vector_push(&script->line_starts, 0)))
		return false;
	for (uint32_t from = 0; from < text.count; from += CHUNK) {
		const uint32_t count = MIN(text.count - from, CHUNK + 1);

		if (script->line_starts.count > LINE_LIMIT) {
			vector_release(&script->line_starts);
			break;
		}
		if (!v8_characters_read(heap, text, from, count, units))
			return false;
		for (uint32_t i = 0; i + 1 < count; i++) {
			const uint16_t unit = units[i];

			if (unlikely(unit == '\n' || (unit | 1) == 0x2029 ||
				     (unit == '\r' && units[i + 1] != '\n')) &&
			    !shortage_check(shortage,
					    vector_push(&script->line_starts, from + i + 1)))
				return false;
		}
	}
	return true;
}

static void script_free(struct v8_script *script)
{
	vector_release(&script->line_starts);
	free(script);
}

const struct v8_script *v8_script_find(struct v8_heap *heap, struct map *scripts, uint64_t pointer)
{
	struct v8_object object;
	char file[V8_TEXT_SIZE];

	if (!v8_read_typed(heap, pointer, heap->layout.script_type, &object))
		return NULL;
	/* An address is used again, and each worker thread numbers its scripts by itself. */
	const uint64_t key = hash_u64(pointer) ^ v8_field(&object, ID);
	struct v8_script *script = map_pointer(scripts, key);

	if (script)
		return script;
	if (!v8_string_text(heap, v8_field(&object, NAME), file))
		return NULL;
	turn_into_path(file);
	script = calloc(1, sizeof(*script) + strlen(file) + 1);
	if (!shortage_check(heap->process->shortage, script))
		return NULL;
	memcpy(script->file, file, strlen(file) + 1);
	script->first_line = v8_integer(v8_field(&object, LINE_OFFSET));

	/* A young source can move while it is read. */
	if (!count_lines(heap, v8_field(&object, SOURCE), script) ||
	    v8_read_field(heap, pointer, SOURCE) != v8_field(&object, SOURCE) ||
	    !shortage_check(heap->process->shortage, map_set_pointer(scripts, key, script))) {
		script_free(script);
		return NULL;
	}
	heap->cached_size +=
		sizeof(*script) + strlen(file) + script->line_starts.capacity * sizeof(uint32_t);
	return script;
}

uint32_t v8_script_line(const struct v8_script *script, int32_t position)
{
	size_t low = 0, high = script->line_starts.count;

	if (position < 0 || !high)
		return 0;
	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (script->line_starts.items[middle] <= (uint32_t)position)
			low = middle + 1;
		else
			high = middle;
	}
	return (uint32_t)MAX((int64_t)low + script->first_line, 0);
}

void v8_scripts_release(struct map *scripts)
{
	map_for_each(slot, scripts)
		script_free(slot->pointer);
	map_release(scripts);
}
