#include "binary/debug_file.h"

#include <limits.h>
#include <lzma.h>
#include <stdio.h>
#include <zlib.h>

#include "base/file.h"

/* MiniDebugInfo may unpack to the first of these, and beyond it to so many times its size. */
#define UNPACKED_FREE (32 * MIB)
#define UNPACKED_RATIO 32
#define UNPACKED_LIMIT (256 * MIB)
#define PIECE_SIZE (64 * KIB)

struct wanted {
	const struct image *image;
	const char *section;
	char link[NAME_MAX + 1]; /* from .gnu_debuglink, or "" */
	uint32_t checksum;
};

/* Older tools mark a compressed section by a z in its name. */
static bool has_section(const struct image *image, const char *name)
{
	char compressed[32];

	snprintf(compressed, sizeof(compressed), ".z%s", name + 1);
	return image_section(image, name) || image_section(image, compressed);
}

static void read_link(struct wanted *wanted)
{
	size_t size = 0;
	AUTO_FREE char *link = image_read_section(wanted->image, ".gnu_debuglink", &size);
	size_t length = link ? strnlen(link, size) : 0, checksum_at = align_up(length + 1, 4);

	/* It is a file's name, and must not lead out of the folders that are searched. */
	if (!length || length > NAME_MAX || checksum_at + sizeof(uint32_t) > size ||
	    memchr(link, '/', length))
		return;
	memcpy(wanted->link, link, length + 1);
	wanted->checksum = load_u32(link + checksum_at);
	if (wanted->image->swapped)
		wanted->checksum = __builtin_bswap32(wanted->checksum);
}

static bool has_checksum(const struct image *image, uint32_t checksum)
{
	AUTO_FREE unsigned char *piece = malloc(PIECE_SIZE);
	uLong sum = 0;

	if (!shortage_check(image->shortage, piece) || image->file_size > image->read_limit)
		return false;
	for (uint64_t at = 0; at < image->file_size; at += PIECE_SIZE) {
		size_t size = MIN(PIECE_SIZE, image->file_size - at);

		if (!file_read_at(image->fd, piece, size, at))
			return false;
		sum = crc32(sum, piece, (uInt)size);
	}
	return sum == checksum;
}

/* Takes over `fd`. */
static struct image *try_file(const struct wanted *wanted, int fd, const char *path)
{
	AUTO(image_release) struct image *file = image_open(fd, path, wanted->image->shortage);
	const struct build_id *id = &wanted->image->build_id;

	if (!file || !has_section(file, wanted->section))
		return NULL;
	if (id->size ? build_id_equal(id, &file->build_id) : has_checksum(file, wanted->checksum))
		return take(file);
	return NULL;
}

static int folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)(slash - path) + 1 : 0;
}

static struct image *follow_link(const struct search *search, struct wanted *wanted)
{
	/* What goes before and after the binary's folder. */
	static const char *const places[][2] = { { "", "" },
						 { "", ".debug/" },
						 { DEBUG_FOLDER, "" } };
	const char *binary = wanted->image->path;
	struct image *found = NULL;

	read_link(wanted);
	for (size_t i = 0; *wanted->link && !found && i < COUNT_OF(places); i++) {
		char path[PATH_MAX];

		if (snprintf(path, sizeof(path), "%s%.*s%s%s", places[i][0], folder_length(binary),
			     binary, places[i][1], wanted->link) < PATH_MAX)
			found = try_file(wanted, search_open(search, "%s", path), path);
	}
	return found;
}

struct image *debug_file_find(const struct search *search, struct image *image, const char *section)
{
	struct wanted wanted = { .image = image, .section = section };
	const struct build_id *id = &image->build_id;
	char path[PATH_MAX], text[BUILD_ID_TEXT_SIZE];

	if (has_section(image, section))
		return image_hold(image);
	if (!id->size)
		return follow_link(search, &wanted);
	build_id_format(id, text);
	snprintf(path, sizeof(path), DEBUG_FOLDER "/.build-id/%.2s/%s.debug", text, text + 2);
	return try_file(&wanted, search_open(search, "%s", path), path)
		?: follow_link(search, &wanted)
		?: try_file(&wanted, search_open_in_perf_cache(id, "debug"), path)
		?: try_file(&wanted, search_open_in_perf_cache(id, "elf"), path)
		?: try_file(&wanted, debuginfod_fetch(search->servers, DEBUGINFOD_DEBUG_FILE, id), path);
}

static int open_beside(const struct image *debug, const char *path)
{
	AUTO_FREE char *real = image_real_path(debug);

	return real ? search_open(&(struct search){ 0 }, "%.*s%s", folder_length(real), real, path)
		    : -1;
}

struct image *debug_file_find_shared(const struct search *search, const struct image *debug,
				     const char *path, const struct build_id *id)
{
	int fd = *path == '/' ? search_open(search, "%s", path) : open_beside(debug, path);

	return image_open_build(search, fd, path, id)
		?: image_open_build(search, search_open_by_id(search, id, ".debug"), path, id)
		?: image_open_build(search, debuginfod_fetch(search->servers, DEBUGINFOD_DEBUG_FILE, id), path, id);
}

/* `plain` fails if memory ran out. */
static bool unpack_xz(const uint8_t *packed, size_t size, struct buffer *plain)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, UNPACKED_LIMIT, 0);
	uint64_t limit = MIN(UNPACKED_FREE + (uint64_t)size * UNPACKED_RATIO, UNPACKED_LIMIT);

	stream.next_in = packed;
	stream.avail_in = size;
	while (result == LZMA_OK && plain->size < limit &&
	       (stream.next_out = buffer_extend(plain, PIECE_SIZE))) {
		stream.avail_out = PIECE_SIZE;
		result = lzma_code(&stream, LZMA_FINISH);
		plain->size -= stream.avail_out;
	}
	lzma_end(&stream);
	plain->failed |= result == LZMA_MEM_ERROR;
	return result == LZMA_STREAM_END;
}

struct image *debug_file_unpack(const struct image *image)
{
	AUTO(buffer_release) struct buffer plain = { 0 };
	size_t size = 0;
	AUTO_FREE uint8_t *packed = image_read_section(image, ".gnu_debugdata", &size);
	const bool is_unpacked = packed && unpack_xz(packed, size, &plain);

	if (!shortage_check(image->shortage, !plain.failed) || !is_unpacked)
		return NULL;
	return image_open(file_from_memory(plain.bytes, plain.size), image->path, image->shortage);
}
