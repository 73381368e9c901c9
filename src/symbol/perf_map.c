#include "symbol/perf_map.h"

#define CHUNK_SIZE (256 * KIB)
#define FILE_LIMIT (2048 * MIB)
#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Steps over a number and the blanks around it. */
static bool read_number(char **text, uint64_t *number)
{
	char *start = *text + strspn(*text, BLANKS);

	if (!strspn(start, "0123456789abcdefABCDEF"))
		return false;
	*number = strtoull(start, text, 16);
	size_t blanks = strspn(*text, BLANKS);

	*text += blanks;
	return blanks;
}

static bool add_line(char *line, struct map_window written, struct jit_code *code)
{
	uint64_t start, size;

	if (starts_with(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	if (!read_number(&line, &start) || !read_number(&line, &size))
		return true;
	size_t length = strlen(line);

	while (length && strchr(BLANKS, line[length - 1]))
		length--;
	return jit_code_add_line(code, start, size, written, line, length);
}

/* A hole is one long line. A log rotator leaves one, and the JIT's later lines lie behind it. */
static void skip_hole(int fd, uint64_t *offset)
{
	off_t data = lseek(fd, (off_t)*offset, SEEK_DATA);

	if (data < 0 && errno == ENXIO)
		data = lseek(fd, 0, SEEK_END);
	if (data > 0)
		*offset = MAX(*offset, (uint64_t)data);
}

bool perf_map_read(int fd, uint64_t *offset, struct map_step step, bool may_grow,
		   struct jit_code *code)
{
	AUTO_FREE char *chunk = malloc(CHUNK_SIZE + 1);
	bool in_long_line = false;
	ssize_t size;

	if (!chunk)
		return false;
	while (*offset < MIN(step.end, FILE_LIMIT) &&
	       (size = pread(fd, chunk, MIN(CHUNK_SIZE, step.end - *offset), (off_t)*offset)) > 0) {
		char *line = chunk, *end = chunk + size;

		for (char *at = chunk; (at = memchr(at, '\r', (size_t)(end - at)));)
			*at = '\n';
		for (char *stop; (stop = memchr(line, '\n', (size_t)(end - line)));
		     line = stop + 1) {
			*stop = '\0';
			if (!in_long_line && !add_line(line, step.written, code))
				return false;
			in_long_line = false;
		}
		if (line == chunk) {
			if ((size_t)size < CHUNK_SIZE && may_grow)
				break;
			/* The last line, or as much of a very long one as there is room for. */
			*end = '\0';
			if (!in_long_line && !add_line(line, step.written, code))
				return false;
			in_long_line = true;
			line = end;
		}
		*offset += (uint64_t)(line - chunk);
		if (in_long_line && size == CHUNK_SIZE)
			skip_hole(fd, offset);
	}
	return true;
}
