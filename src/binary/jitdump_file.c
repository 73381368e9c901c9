#include "binary/jitdump_file.h"

#include <sys/stat.h>

#include "base/file.h"

#define WINDOW_SIZE (256 * KIB)
#define V8_PADDING 0xdeadbeefU

enum {
	MAGIC = 0x4a695444,
	FILE_HEADER_SIZE = 40,
	FLAG_PROCESSOR_CLOCK = 1,
	VISIBLE_SIZE = JITDUMP_RECORD_HEADER_SIZE + JITDUMP_PREFIX_SIZE
};

static bool read_header(struct jitdump_file *file, int fd)
{
	unsigned char bytes[FILE_HEADER_SIZE];
	struct cursor header = cursor_over(bytes, sizeof(bytes));

	if (!file_read_at(fd, bytes, sizeof(bytes), 0))
		return false;
	header.swapped = file->swapped = load_u32(bytes) != MAGIC;
	uint32_t magic = cursor_u32(&header);

	cursor_bytes(&header, 4); /* the version */
	uint32_t size = cursor_u32(&header);

	cursor_bytes(&header, 4); /* the machine */
	file->is_from_v8 = cursor_u32(&header) == V8_PADDING;
	cursor_bytes(&header, 12); /* the pid and the time */
	file->has_other_clock = cursor_u64(&header) & FLAG_PROCESSOR_CLOCK;
	if (magic == MAGIC && size >= FILE_HEADER_SIZE)
		file->offset = size;
	return file->offset;
}

bool jitdump_file_walk(struct jitdump_file *file, int fd, jitdump_visit_fn *visit, void *context)
{
	AUTO_FREE unsigned char *window = malloc(WINDOW_SIZE);
	uint64_t window_start = 0, window_end = 0;
	struct stat status;

	if (!window || fstat(fd, &status) || (!file->offset && !read_header(file, fd)))
		return window;
	const uint64_t end = (uint64_t)status.st_size;

	while (file->offset + JITDUMP_RECORD_HEADER_SIZE <= end) {
		if (MIN(file->offset + VISIBLE_SIZE, end) > window_end) {
			window_start = file->offset;
			window_end = MIN(window_start + WINDOW_SIZE, end);
			if (!file_read_at(fd, window, window_end - window_start, window_start))
				break;
		}
		struct cursor bytes = cursor_over(window + (file->offset - window_start),
						  window_end - file->offset);
		struct jitdump_record record = { .offset = file->offset };

		bytes.swapped = file->swapped;
		record.type = cursor_u32(&bytes);
		record.size = cursor_u32(&bytes);
		record.time = cursor_u64(&bytes);
		if (record.size < JITDUMP_RECORD_HEADER_SIZE || record.size > end - file->offset)
			break;
		record.body = cursor_slice(&bytes, MIN(record.size, VISIBLE_SIZE) -
							   JITDUMP_RECORD_HEADER_SIZE);
		if (!visit(context, &record))
			return false;
		file->offset += record.size;
	}
	return true;
}
