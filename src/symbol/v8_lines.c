#include "symbol/v8_lines.h"

#define SEVERAL_SCRIPTS UINTPTR_MAX

enum {
	/* V8 adds the size of the ELF header that `perf inject` puts before a function. */
	ADDRESS_BIAS = 64,
	RECORD_HEAD = 16,
	ENTRY_HEAD = 16,
	ALIGNMENT = 8
};

/* A function's name ends in " PATH:LINE:COLUMN". The length is 0 if it has no path. */
static size_t find_script(const char *name, const char **path)
{
	const char *space = strstr(name, " /") ?: strstr(name, " file://");
	const char *end = space ? strrchr(space, ':') : NULL;

	end = end ? memrchr(space, ':', (size_t)(end - space)) : NULL;
	if (!end)
		return 0;
	*path = space + 1;
	return (size_t)(end - *path);
}

/*
 * Node 20 often writes freed memory in place of a script's path, though of the right length. If
 * every entry has the length of the function's own script, and no other script has, it is that one.
 */
static void mend_paths(struct buffer *record, struct cursor body, const char *path, size_t length)
{
	const size_t stride = ENTRY_HEAD + length + 1;

	cursor_u64(&body);
	const uint64_t count = cursor_u64(&body);

	if (!cursor_array(&body, count, stride) || cursor_left(&body) >= ALIGNMENT)
		return;
	for (size_t i = 0; i < count; i++) {
		char *text = (char *)record->bytes + RECORD_HEAD + i * stride + ENTRY_HEAD;

		/* Freed memory begins with a pointer, whose upper bytes are zero. */
		if (!text[length] && strlen(text) < length)
			memcpy(text, path, length);
	}
}

/* A name has its tier after its kind, as in "JS:^name". */
static bool is_optimised(const char *name)
{
	const char *colon = strchr(name, ':');

	return !colon || (colon[1] != '~' && colon[1] != '^');
}

bool v8_lines_hold(struct v8_lines *v8, struct cursor body)
{
	v8->record.size = 0;
	v8->swapped = body.swapped;
	buffer_add(&v8->record, body.at, cursor_left(&body));
	return !v8->record.failed;
}

bool v8_lines_announce(struct v8_lines *v8, const char *name, struct jit_lines *lines)
{
	struct cursor body = cursor_over(v8->record.bytes, v8->record.size);
	const char *path = "";
	const size_t length = find_script(name, &path);
	const uintptr_t hash = hash_bytes(path, length) | 1;
	const bool is_alone = (map_number(&v8->scripts, length) ?: hash) == hash;

	body.swapped = v8->swapped;
	v8->record.size = 0;
	if (!map_set_number(&v8->scripts, length, is_alone ? hash : SEVERAL_SCRIPTS))
		return false;
	/* For other code, V8 lists positions in the bytecode as if they were addresses. */
	if (!cursor_left(&body) || !is_optimised(name))
		return true;
	if (length && is_alone)
		mend_paths(&v8->record, body, path, length);
	return jit_lines_announce(lines, body, ADDRESS_BIAS);
}

void v8_lines_release(struct v8_lines *v8)
{
	buffer_release(&v8->record);
	map_release(&v8->scripts);
}
