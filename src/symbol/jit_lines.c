#include "symbol/jit_lines.h"

#include "base/text.h"

#define SAME_FILE "\xff"

enum {
	LINE_LIMIT = 1 << 24,
	ALIGNMENT = 8 /* to which a writer may pad a record */
};

static bool is_printable(const char *text)
{
	for (size_t length; *text; text += length)
		if (!(length = text_printable_length(text)))
			return false;
	return true;
}

/* Fails `body` unless its entries are sound. */
static bool add_entries(struct jit_lines *lines, struct cursor *body, uint64_t base)
{
	const char *last_file = NULL;
	struct jit_line entry = { 0 };

	for (uint64_t count = cursor_u64(body); count && !body->failed; count--) {
		const uint64_t offset = cursor_u64(body) - base;

		entry.line = cursor_u32(body);
		cursor_u32(body); /* a column, or a discriminator */
		const char *file = cursor_string(body);
		const bool is_new = !last_file ||
				    (strcmp(file, last_file) != 0 && strcmp(file, SAME_FILE) != 0);

		if (body->failed || offset < entry.offset || offset > UINT32_MAX ||
		    lines->all.count >= LINE_LIMIT || (is_new && !is_printable(file))) {
			cursor_fail(body);
			break;
		}
		entry.offset = (uint32_t)offset;
		last_file = is_new ? file : last_file;
		if ((is_new && !intern(&lines->files, file, strlen(file), &entry.file)) ||
		    !vector_push(&lines->all, entry))
			return false;
	}
	return true;
}

bool jit_lines_announce(struct jit_lines *lines, struct cursor body, uint64_t bias)
{
	const uint64_t start = cursor_u64(&body), first = lines->all.count;

	jit_lines_discard(lines, start);
	if (!add_entries(lines, &body, start + bias))
		return false;
	if (body.failed || cursor_left(&body) >= ALIGNMENT)
		lines->all.count = first;
	return lines->all.count == first ||
	       map_set_number(&lines->announced, start, first << 32 | (lines->all.count - first));
}

bool jit_lines_claim(struct jit_lines *lines, uint64_t start, size_t function)
{
	const uint64_t run = map_number(&lines->announced, start);

	return !run || map_set_number(&lines->by_function, function, run);
}

bool jit_lines_share(struct jit_lines *lines, size_t owner, size_t function)
{
	const uint64_t run = map_number(&lines->by_function, owner);

	return !run || map_set_number(&lines->by_function, function, run);
}

void jit_lines_discard(struct jit_lines *lines, uint64_t start)
{
	if (map_number(&lines->announced, start))
		map_remove(&lines->announced, start);
}

bool jit_lines_find(const struct jit_lines *lines, size_t function, uint32_t offset,
		    const char **file, uint32_t *line)
{
	const uint64_t run = map_number(&lines->by_function, function);
	size_t low = run >> 32, high = low + (uint32_t)run;

	if (!run || lines->all.items[low].offset > offset)
		return false;
	while (high - low > 1) {
		const size_t middle = low + (high - low) / 2;

		if (lines->all.items[middle].offset <= offset)
			low = middle;
		else
			high = middle;
	}
	*file = intern_at(&lines->files, lines->all.items[low].file);
	*line = lines->all.items[low].line;
	return **file && *line && *line <= INT32_MAX;
}

void jit_lines_release(struct jit_lines *lines)
{
	vector_release(&lines->all);
	intern_release(&lines->files);
	map_release(&lines->announced);
	map_release(&lines->by_function);
}
