#include "binary/debug_file.h"

#include <limits.h>
#include <lzma.h>
#include <stdarg.h>
#include <stdio.h>
#include <zlib.h>

#include "base/cursor.h"
#include "base/file.h"
#include "binary/container.h"

/* MiniDebugInfo may unpack to the first of these, and beyond it to so many times its size. */
#define UNPACKED_FREE (32 * MIB)
#define UNPACKED_RATIO 32
#define UNPACKED_LIMIT (256 * MIB)
#define PIECE_SIZE (64 * KIB)

/* A look at files, one after another, until one passes the test. */
struct hunt {
	const struct search *search;
	debug_file_test *test;
	void *context;
	struct image *found;
};

/* Takes over `fd`. This and the other try_ functions return whether the hunt is over. */
static bool try_file(struct hunt *hunt, int fd, const char *path)
{
	if (fd < 0)
		shortage_note_unopened(hunt->search->shortage);
	AUTO(image_release) struct image *file = image_open(fd, path, hunt->search->shortage);

	if (file && hunt->test(file, hunt->context))
		hunt->found = take(file);
	return hunt->found;
}

/* Without `is_under_root`, the path is this machine's. */
PRINTF_LIKE(3) static bool try_path(struct hunt *hunt, bool is_under_root, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	const int length = vsnprintf(path, sizeof(path), format, arguments);

	va_end(arguments);
	return length < PATH_MAX && try_file(hunt,
					     is_under_root ? search_open(hunt->search, "%s", path)
							   : file_open_regular(path),
					     path);
}

static bool try_by_id(struct hunt *hunt, const struct build_id *id, const char *suffix)
{
	char text[BUILD_ID_TEXT_SIZE];

	build_id_format(id, text);
	return id->size &&
	       try_path(hunt, true, DEBUG_FOLDER "/.build-id/%.2s/%s%s", text, text + 2, suffix);
}

static bool try_servers(struct hunt *hunt, const struct build_id *id)
{
	return id->size &&
	       try_file(hunt, debuginfod_fetch(hunt->search->servers, DEBUGINFOD_DEBUG_FILE, id),
			"");
}

static bool try_container(struct hunt *hunt, const struct image *image)
{
	const struct container_files *kept = image->container_files;

	for (size_t i = 0; kept && !hunt->found && i < kept->files.count; i++)
		if (image_is_intact(kept->files.items[i]) &&
		    hunt->test(kept->files.items[i], hunt->context))
			hunt->found = image_hold(kept->files.items[i]);
	return hunt->found;
}

static int folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)(slash - path) + 1 : 0;
}

static const char *path_of_binary(const struct hunt *hunt, const struct image *image)
{
	return hunt->search->path ?: image->path;
}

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

static bool is_debug_file(struct image *file, void *context)
{
	const struct wanted *wanted = context;
	const struct build_id *id = &wanted->image->build_id;

	return has_section(file, wanted->section) &&
	       (id->size ? build_id_equal(id, &file->build_id)
			 : *wanted->link && has_checksum(file, wanted->checksum));
}

static bool try_debug_places(struct hunt *hunt, const struct wanted *wanted)
{
	const char *binary = path_of_binary(hunt, wanted->image), *link = wanted->link;
	const int folder = folder_length(binary);

	return try_by_id(hunt, &wanted->image->build_id, ".debug") ||
	       (*link && (try_path(hunt, true, "%.*s%s", folder, binary, link) ||
			  try_path(hunt, true, "%.*s.debug/%s", folder, binary, link) ||
			  try_path(hunt, true, DEBUG_FOLDER "%.*s%s", folder, binary, link)));
}

struct image *debug_file_find(const struct search *search, struct image *image, const char *section)
{
	struct wanted wanted = { .image = image, .section = section };
	struct hunt hunt = { .search = search, .test = is_debug_file, .context = &wanted };
	const struct build_id *id = &image->build_id;

	if (has_section(image, section))
		return image_hold(image);
	read_link(&wanted);
	if (!try_container(&hunt, image) && !try_debug_places(&hunt, &wanted) && id->size &&
	    !try_file(&hunt, search_open_in_perf_cache(id, "debug"), "") &&
	    !try_file(&hunt, search_open_in_perf_cache(id, "elf"), ""))
		try_servers(&hunt, id);
	return hunt.found;
}

void debug_file_list(const struct search *search, const struct image *image, debug_file_test *test,
		     void *context)
{
	struct wanted wanted = { .image = image };
	struct hunt hunt = { .search = search, .test = test, .context = context };

	read_link(&wanted);
	try_debug_places(&hunt, &wanted);
	image_release(&hunt.found);
}

/* What .gnu_debugaltlink or DWARF 5's .debug_sup says. */
struct shared_link {
	char path[PATH_MAX];
	struct build_id id;
	bool is_in_shared_file; /* which has a .debug_sup too, to give its own checksum */
};

static struct shared_link read_shared_link(const struct image *image)
{
	const bool is_standard = image_section(image, ".debug_sup");
	size_t size = 0;
	AUTO_FREE void *bytes =
		image_read_section(image, is_standard ? ".debug_sup" : ".gnu_debugaltlink", &size);
	struct cursor cursor = cursor_over(bytes, size);
	struct shared_link link = { 0 };

	if (is_standard) {
		cursor_u16(&cursor); /* the version */
		link.is_in_shared_file = cursor_u8(&cursor);
	}
	snprintf(link.path, sizeof(link.path), "%s", cursor_string(&cursor));
	if (is_standard)
		cursor = cursor_slice(&cursor, cursor_uleb(&cursor));
	link.id = build_id_from_bytes(cursor.at, cursor_left(&cursor));
	return link;
}

static bool is_shared_file(struct image *file, void *id)
{
	const struct shared_link own = read_shared_link(file);

	return build_id_equal(id, own.is_in_shared_file ? &own.id : &file->build_id);
}

static bool try_shared_places(struct hunt *hunt, const char *debug, const struct shared_link *link)
{
	const int folder = *link->path == '/' ? 0 : folder_length(debug);

	return try_path(hunt, true, "%.*s%s", folder, debug, link->path) ||
	       try_by_id(hunt, &link->id, ".debug");
}

bool debug_file_is_partial(const struct image *debug)
{
	return image_section(debug, ".gnu_debugaltlink") || image_section(debug, ".debug_sup");
}

struct image *debug_file_find_shared(const struct search *search, const struct image *image,
				     const struct image *debug)
{
	struct shared_link link = read_shared_link(debug);
	struct hunt hunt = { .search = search, .test = is_shared_file, .context = &link.id };
	AUTO_FREE char *real = *link.path == '/' ? NULL : image_real_path(debug);

	if (link.id.size && !try_container(&hunt, image) &&
	    !(real && try_path(&hunt, false, "%.*s%s", folder_length(real), real, link.path)) &&
	    !try_shared_places(&hunt, debug->path, &link))
		try_servers(&hunt, &link.id);
	return hunt.found;
}

void debug_file_list_shared(const struct search *search, const struct image *debug,
			    debug_file_test *test, void *context)
{
	const struct shared_link link = read_shared_link(debug);
	struct hunt hunt = { .search = search, .test = test, .context = context };

	if (link.id.size)
		try_shared_places(&hunt, debug->path, &link);
	image_release(&hunt.found);
}

static bool try_package_places(struct hunt *hunt, const struct image *image)
{
	const char *binary = path_of_binary(hunt, image);

	return try_path(hunt, true, "%s.dwp", binary) ||
	       try_path(hunt, true, DEBUG_FOLDER "%s.dwp", binary) ||
	       try_by_id(hunt, &image->build_id, ".dwp");
}

void debug_file_list_packages(const struct search *search, const struct image *image,
			      debug_file_test *test, void *context)
{
	struct hunt hunt = { .search = search, .test = test, .context = context };

	try_package_places(&hunt, image);
	image_release(&hunt.found);
}

/* Opens a container's path through a folder of it that was kept. */
static bool try_kept_folder(struct hunt *hunt, const struct kept_folder *folder, const char *path)
{
	char root[32];

	if (!folder->path || !starts_with(path, folder->path) || path[strlen(folder->path)] != '/')
		return false;
	snprintf(root, sizeof(root), "/proc/self/fd/%d", folder->fd);
	return try_file(hunt, file_open_inside(root, path + strlen(folder->path)), path);
}

/* A .dwo file's path, which counts from the binary or from its debug file if it is relative. */
static bool try_split_path(struct hunt *hunt, const struct image *image, const char *beside,
			   const char *folder, const char *name)
{
	const struct container_files *kept = image->container_files;
	const bool has_folder = *folder && *name != '/';
	const bool is_relative = *(has_folder ? folder : name) != '/';
	const int start = is_relative ? folder_length(image->path) : 0;
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%.*s%s%s%s", start, image->path, has_folder ? folder : "",
		     has_folder ? "/" : "", name) >= PATH_MAX)
		return false;
	for (size_t i = 0; kept && i < COUNT_OF(kept->folders); i++)
		if (try_kept_folder(hunt, &kept->folders[i], path))
			return true;
	if (try_path(hunt, true, "%s", path))
		return true;
	if (!is_relative)
		return hunt->search->root && try_path(hunt, false, "%s", path);
	return beside &&
	       try_path(hunt, false, "%.*s%s", folder_length(beside), beside, path + start);
}

bool debug_file_find_split(const struct search *search, const struct image *image,
			   const struct split_name *split, debug_file_test *test, void *context)
{
	struct hunt hunt = { .search = search, .test = test, .context = context };
	const char *beside = split->beside, *name = split->name;
	const bool is_found = try_container(&hunt, image) || try_package_places(&hunt, image) ||
			      (beside && try_path(&hunt, false, "%s.dwp", beside)) ||
			      try_split_path(&hunt, image, beside, split->folder, name) ||
			      try_split_path(&hunt, image, beside, "", name) ||
			      try_split_path(&hunt, image, beside, "", name + folder_length(name));

	image_release(&hunt.found);
	return is_found;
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
