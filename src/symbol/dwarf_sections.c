#include "symbol/dwarf_sections.h"

#include <libdeflate.h>
#include <stdio.h>
#include <sys/mman.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/file.h"

enum {
	COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
	HUGE_PAGE = 2 * MIB,
	RATIO_LIMIT = 1032 /* the most that deflate can achieve */
};

static const char *const section_names[SECTION_COUNT] = {
	[SECTION_INFO] = "info",
	[SECTION_TYPES] = "types",
	[SECTION_ABBREV] = "abbrev",
	[SECTION_STR] = "str",
	[SECTION_STR_OFFSETS] = "str_offsets",
	[SECTION_LINE] = "line",
	[SECTION_LINE_STR] = "line_str",
	[SECTION_ADDR] = "addr",
	[SECTION_RANGES] = "ranges",
	[SECTION_RNGLISTS] = "rnglists",
	[SECTION_CU_INDEX] = "cu_index",
};

void dwarf_section_name(enum dwarf_section kind, bool is_split, char name[SECTION_NAME_SIZE])
{
	snprintf(name, SECTION_NAME_SIZE, ".debug_%s%s", section_names[kind],
		 is_split && kind != SECTION_CU_INDEX ? ".dwo" : "");
}

/*
 * libelf's inflating would be most of a short report's work, and its zstd needs a recent version.
 */
static bool decompress(unsigned method, struct cursor packed, void *plain, size_t size,
		       struct shortage *shortage)
{
	if (method == COMPRESSED_WITH_ZSTD) {
		const size_t result = ZSTD_decompress(plain, size, packed.at, cursor_left(&packed));

		shortage_check(shortage, ZSTD_getErrorCode(result) != ZSTD_error_memory_allocation);
		return result == size;
	}
	if (method != ELFCOMPRESS_ZLIB)
		return false;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool done = shortage_check(shortage, inflater) &&
		    libdeflate_zlib_decompress(inflater, packed.at, cursor_left(&packed), plain,
					       size, NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return done;
}

/* Steps over the header of a compressed section or a .zdebug one. Returns the unpacked size. */
static uint64_t read_packing(const struct image *image, const struct image_part *part,
			     struct cursor *packed, unsigned *method)
{
	if (!part->compressed) {
		const char *magic = cursor_bytes(packed, strlen("ZLIB"));

		*method =
			magic && memcmp(magic, "ZLIB", strlen("ZLIB")) == 0 ? ELFCOMPRESS_ZLIB : 0;
		packed->swapped = !HOST_IS_BIG_ENDIAN;
		return cursor_u64(packed);
	}
	packed->swapped = image->swapped;
	*method = cursor_u32(packed);
	const uint32_t narrow_size = cursor_u32(packed);
	const uint64_t size = image->is_64_bit ? cursor_u64(packed) : narrow_size;

	cursor_bytes(packed, image->is_64_bit ? 8 : 4); /* the alignment */
	return size;
}

/* Page faults are most of what it takes to read a large section. */
static void expect_writes(unsigned char *bytes, size_t size)
{
	const size_t before = -(uintptr_t)bytes % HUGE_PAGE;

	if (size >= before + HUGE_PAGE)
		madvise(bytes + before, (size - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

/* Makes room for `size` more bytes, and returns it. Or NULL. */
static void *make_room(struct dwarf_sections *sections, enum dwarf_section kind, size_t size,
		       struct shortage *shortage)
{
	unsigned char *bytes =
		realloc(sections->bytes[kind], sections->sizes[kind] + size + SECTION_PADDING);

	if (!shortage_check(shortage, bytes))
		return NULL;
	sections->bytes[kind] = bytes;
	expect_writes(bytes + sections->sizes[kind], size);
	return bytes + sections->sizes[kind];
}

/* Returns how many bytes it has put after those that the section has. */
static size_t read_part(struct dwarf_sections *sections, enum dwarf_section kind,
			const struct image *image, const struct image_part *part)
{
	const bool is_packed = part->compressed || starts_with(part->name, ".z");
	AUTO_FREE void *bytes = is_packed ? malloc(part->size) : NULL;
	void *room = is_packed ? bytes : make_room(sections, kind, part->size, image->shortage);

	if (!shortage_check(image->shortage, room) ||
	    !file_read_at(image->fd, room, part->size, part->offset))
		return 0;
	if (!is_packed)
		return part->size;
	struct cursor packed = cursor_over(bytes, part->size);
	unsigned method;
	const uint64_t size = read_packing(image, part, &packed, &method);

	/* The image has admitted the size, but the file may have been rewritten since. */
	if (packed.failed || (size / RATIO_LIMIT > part->size && size > image->read_limit) ||
	    !image_is_intact(image) || !(room = make_room(sections, kind, size, image->shortage)))
		return 0;
	return decompress(method, packed, room, size, image->shortage) ? size : 0;
}

static bool shelve(struct dwarf_sections *sections, const struct image *image)
{
	const struct image_part *info = image_section(image, ".debug_info");

	return info && !info->compressed && info->size >= SHELF_LEAST &&
	       (sections->shelf = dwarf_shelf_open(image, info));
}

void dwarf_sections_read(struct dwarf_sections *sections, const struct image *image, bool is_split)
{
	char name[SECTION_NAME_SIZE];

	sections->swapped = image->swapped;
	for (enum dwarf_section kind = 0; kind < SECTION_COUNT; kind++) {
		if (kind == SECTION_INFO && !is_split && shelve(sections, image))
			continue;
		dwarf_section_name(kind, is_split, name);
		vector_for_each(part, &image->sections) {
			const size_t prefix = starts_with(part->name, ".z") ? 2 : 1;

			if (!part->size || *part->name != '.' ||
			    strcmp(part->name + prefix, name + 1) != 0)
				continue;
			sections->sizes[kind] += read_part(sections, kind, image, part);
			/* A .dwo file may have one such section for each unit. */
			if (kind != SECTION_INFO)
				break;
		}
		if (sections->bytes[kind])
			memset(sections->bytes[kind] + sections->sizes[kind], 0, SECTION_PADDING);
	}
}

void dwarf_sections_release(struct dwarf_sections *sections)
{
	for (enum dwarf_section kind = 0; kind < SECTION_COUNT; kind++)
		free(sections->bytes[kind]);
	dwarf_shelf_free(sections->shelf);
	*sections = (struct dwarf_sections){ 0 };
}

struct dwarf_parts dwarf_sections_whole(const struct dwarf_sections *sections)
{
	struct dwarf_parts parts = { .shelf = sections->shelf };

	for (enum dwarf_section kind = 0; kind < SECTION_COUNT; kind++) {
		parts.of[kind] =
			kind == SECTION_INFO && parts.shelf
				? cursor_over(parts.shelf->bytes, parts.shelf->size)
				: cursor_over(sections->bytes[kind], sections->sizes[kind]);
		parts.of[kind].swapped = sections->swapped;
	}
	return parts;
}
