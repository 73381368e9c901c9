#include "symbol/dwarf_sections.h"

#include <libdeflate.h>
#include <stdio.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/file.h"

enum {
	COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
	RATIO_LIMIT = 1032,	  /* the most that deflate can achieve */
	/* Zeros follow each section, because libdw reads on if the last string has no end. */
	PADDING = 16,
	NAME_SIZE = 32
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

static const bool we_are_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

static void spell_name(enum dwarf_section kind, bool is_split, char name[NAME_SIZE])
{
	snprintf(name, NAME_SIZE, ".debug_%s%s", section_names[kind],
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
		packed->swapped = !we_are_big_endian;
		return cursor_u64(packed);
	}
	packed->swapped = image->swapped;
	*method = cursor_u32(packed);
	const uint32_t narrow_size = cursor_u32(packed);
	const uint64_t size = image->is_64_bit ? cursor_u64(packed) : narrow_size;

	cursor_bytes(packed, image->is_64_bit ? 8 : 4); /* the alignment */
	return size;
}

/* Makes room for `size` more bytes, and returns it. Or NULL. */
static void *make_room(struct dwarf_sections *sections, enum dwarf_section kind, size_t size,
		       struct shortage *shortage)
{
	unsigned char *bytes =
		realloc(sections->bytes[kind], sections->sizes[kind] + size + PADDING);

	if (!shortage_check(shortage, bytes))
		return NULL;
	sections->bytes[kind] = bytes;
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
	char name[NAME_SIZE];

	sections->swapped = image->swapped;
	for (enum dwarf_section kind = 0; kind < SECTION_COUNT; kind++) {
		if (kind == SECTION_INFO && !is_split && shelve(sections, image))
			continue;
		spell_name(kind, is_split, name);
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
			memset(sections->bytes[kind] + sections->sizes[kind], 0, PADDING);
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

enum {
	SHOWN_SECTIONS = SECTION_CU_INDEX,
	NAMES_SECTION = 1,
	FIRST_SECTION = 2
};

/* An ELF file of headers alone. libelf's record of each section is pointed at our bytes. */
struct dwarf_shell {
	Elf64_Ehdr header;
	Elf64_Shdr sections[FIRST_SECTION + SHOWN_SECTIONS];
	char names[1 + SHOWN_SECTIONS][NAME_SIZE];
	struct dwarf_shelf *shelf; /* lies here, where any entry leads to it */
};

static void to_byte_order(void *items, size_t size, Elf_Type type, unsigned char encoding)
{
	Elf_Data data = { .d_buf = items, .d_type = type, .d_size = size, .d_version = EV_CURRENT };

	elf64_xlatetof(&data, &data, encoding);
}

static void fill_shell(struct dwarf_shell *shell, bool is_split, bool swapped)
{
	const unsigned char encoding = swapped == we_are_big_endian ? ELFDATA2LSB : ELFDATA2MSB;

	shell->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, encoding, EV_CURRENT },
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct dwarf_shell, sections),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = COUNT_OF(shell->sections),
		.e_shstrndx = NAMES_SECTION,
	};
	shell->sections[NAMES_SECTION] = (Elf64_Shdr){
		.sh_type = SHT_STRTAB,
		.sh_offset = offsetof(struct dwarf_shell, names),
		.sh_size = sizeof(shell->names),
	};
	for (unsigned kind = 0; kind < SHOWN_SECTIONS; kind++) {
		spell_name(kind, is_split, shell->names[1 + kind]);
		shell->sections[FIRST_SECTION + kind] = (Elf64_Shdr){
			.sh_name = (1 + kind) * NAME_SIZE,
			.sh_type = SHT_PROGBITS,
			.sh_offset = offsetof(struct dwarf_shell, names),
			.sh_size = 1,
		};
	}
	to_byte_order(&shell->header, sizeof(shell->header), ELF_T_EHDR, encoding);
	to_byte_order(shell->sections, sizeof(shell->sections), ELF_T_SHDR, encoding);
}

bool dwarf_view_open(struct dwarf_view *view, const struct dwarf_parts *parts, bool is_split,
		     struct shortage *shortage)
{
	if (!shortage_check(shortage, (view->shell = calloc(1, sizeof(*view->shell)))))
		return false;
	view->shell->shelf = parts->shelf;
	fill_shell(view->shell, is_split, parts->of[SECTION_INFO].swapped);
	if (!shortage_check(shortage,
			    (view->elf = elf_memory((char *)view->shell, sizeof(*view->shell)))))
		return false;
	for (unsigned kind = 0; kind < SHOWN_SECTIONS; kind++) {
		Elf_Data *data = elf_getdata(elf_getscn(view->elf, FIRST_SECTION + kind), NULL);

		if (!shortage_check(shortage, data))
			return false;
		/*
		 * libdw refuses a file of strings alone, as dwz may make, so a byte of lines stays.
		 */
		if (kind == SECTION_LINE && !cursor_left(&parts->of[kind]))
			continue;
		data->d_buf = (void *)parts->of[kind].at;
		data->d_size = cursor_left(&parts->of[kind]);
	}
	errno = 0;
	view->dwarf = dwarf_begin_elf(view->elf, DWARF_C_READ, NULL);
	return shortage_check_errno(shortage, view->dwarf);
}

void dwarf_view_close(struct dwarf_view *view)
{
	dwarf_end(take(view->dwarf));
	elf_end(take(view->elf));
	free(take(view->shell));
}

/* NULL for an entry that lies in another section, or in one that was read whole. */
static struct dwarf_shelf *shelf_of(const Dwarf_Die *entry)
{
	const struct dwarf_shell *shell =
		(const void *)elf_rawfile(dwarf_getelf(dwarf_cu_getdwarf(entry->cu)), NULL);
	struct dwarf_shelf *shelf = shell ? shell->shelf : NULL;

	return shelf && (uintptr_t)entry->addr - (uintptr_t)shelf->bytes < shelf->size ? shelf
										       : NULL;
}

bool dwarf_fetch_unit(const Dwarf_Die *entry)
{
	struct dwarf_shelf *shelf = shelf_of(entry);

	return !shelf || dwarf_shelf_fetch(shelf, entry->addr);
}

bool dwarf_fetch_head(Dwarf_Die *unit)
{
	Dwarf_Die child;

	return !shelf_of(unit) ||
	       (!dwarf_child(unit, &child) &&
		(char *)child.addr - (char *)unit->addr < SHELF_HEAD / 2) ||
	       dwarf_fetch_unit(unit);
}
