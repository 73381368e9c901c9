#include "symbol/dwarf_sections.h"

#include <gelf.h>
#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
	COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
	RATIO_LIMIT = 1032	  /* the most that deflate can achieve */
};

static bool is_needed(const char *section)
{
	static const char *const needed[] = { "info",	  "abbrev", "str",    "str_offsets",
					      "line_str", "addr",   "ranges", "rnglists",
					      "types",	  "line" };
	const char *kind = strstr(section, "debug_");

	if (!kind)
		return true;
	kind += strlen("debug_");
	for (size_t i = 0; i < COUNT_OF(needed); i++)
		if (strcmp(kind, needed[i]) == 0)
			return true;
	return false;
}

static bool decompress(unsigned method, const void *packed, size_t packed_size, void *plain,
		       size_t size, struct shortage *shortage)
{
	if (method == COMPRESSED_WITH_ZSTD) {
		const size_t result = ZSTD_decompress(plain, size, packed, packed_size);

		shortage_check(shortage, ZSTD_getErrorCode(result) != ZSTD_error_memory_allocation);
		return result == size;
	}
	if (method != ELFCOMPRESS_ZLIB)
		return false;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool done = shortage_check(shortage, inflater) &&
		    libdeflate_zlib_decompress(inflater, packed, packed_size, plain, size, NULL) ==
			    LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return done;
}

/*
 * Left to libdw, inflating the C library's DWARF would be most of a short report's work, and zstd
 * would need a recent version. A section that cannot be unpacked here stays as it is.
 */
static void unpack(struct dwarf_sections *sections, Elf_Scn *section, GElf_Shdr *header,
		   struct shortage *shortage)
{
	size_t skipped = gelf_fsize(sections->elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Chdr packing;

	if (!data || data->d_size < skipped || !gelf_getchdr(section, &packing) ||
	    !packing.ch_size || packing.ch_size / RATIO_LIMIT > data->d_size)
		return;
	AUTO_FREE void *plain = malloc(packing.ch_size);

	if (!shortage_check(shortage, plain) ||
	    !decompress(packing.ch_type, (char *)data->d_buf + skipped, data->d_size - skipped,
			plain, packing.ch_size, shortage) ||
	    !shortage_check(shortage, vector_push(&sections->unpacked, plain)))
		return;
	data->d_buf = take(plain);
	data->d_size = header->sh_size = packing.ch_size;
	data->d_type = ELF_T_BYTE;
	header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
}

/*
 * The older form of compression. libdw would drop such a section in silence if memory ran out. It
 * still tries to unpack it, so contents that are packed twice are hidden, as their size is
 * unchecked.
 */
static void unpack_zdebug(Elf_Scn *section, const struct image *image)
{
	GElf_Shdr header;

	elf_compress_gnu(section, 0, 0);
	const Elf_Data *data = elf_getdata(section, NULL);

	image_check_elf(image);
	if (!data || !data->d_buf || data->d_size < strlen("ZLIB") ||
	    memcmp(data->d_buf, "ZLIB", strlen("ZLIB")) != 0 || !gelf_getshdr(section, &header))
		return;
	header.sh_type = SHT_NOBITS;
	gelf_update_shdr(section, &header);
}

bool dwarf_sections_open(struct dwarf_sections *sections, const struct image *image)
{
	Elf *elf = sections->elf = image_open_elf(image);
	GElf_Shdr header;
	size_t names;

	if (!elf || !shortage_check_errno(image->shortage, !elf_getshdrstrndx(elf, &names)))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;
		const char *name = elf_strptr(elf, names, header.sh_name);
		const bool is_zdebug = name && starts_with(name, ".zdebug");
		const bool is_compressed = header.sh_flags & SHF_COMPRESSED;

		/* libdw reads every section that it knows, whether it is asked about it or not. */
		if (!is_needed(name ?: "") || (is_zdebug && is_compressed))
			header.sh_type = SHT_NOBITS;
		else if (is_compressed)
			unpack(sections, section, &header, image->shortage);
		gelf_update_shdr(section, &header);
		if (is_zdebug && header.sh_type != SHT_NOBITS)
			unpack_zdebug(section, image);
	}
	return image_check_elf(image);
}

void dwarf_sections_close(struct dwarf_sections *sections)
{
	image_close_elf(&sections->elf);
	vector_for_each(contents, &sections->unpacked)
		free(*contents);
	vector_release(&sections->unpacked);
}
