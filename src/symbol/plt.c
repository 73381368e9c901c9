/*
 * Linkers differ in the order and size of their stubs, so nothing is counted. A stub's own
 * instructions say which slot it jumps through, and the slot's relocation says what goes there.
 */
#include "symbol/plt.h"

#include <gelf.h>

#include "base/cursor.h"
#include "base/map.h"
#include "symbol/demangle.h"

/* Any number of stubs may share one long name. Those beyond this many bytes of names get none. */
#define NAMES_LIMIT (32 * MIB)

struct loader {
	const struct image *image;
	const struct symbol_table *functions;
	const struct image_part *table; /* if not NULL, its slots of own functions count too */
	Elf *elf;
	struct map names; /* the address of a slot -> the name of its function */
};

static void loader_release(struct loader *loader)
{
	map_release(&loader->names);
	image_close_elf(&loader->elf);
}

static bool is_plt(const struct image_part *section)
{
	return starts_with(section->name, ".plt") || strcmp(section->name, ".iplt") == 0;
}

bool plt_holds(const struct image *image, uint64_t place)
{
	vector_for_each(section, &image->sections)
		if (place - section->offset < section->size && is_plt(section))
			return true;
	return false;
}

static const char *name_of_resolver(const struct loader *loader, uint64_t address)
{
	uint64_t place;

	if (!image_offset_of(loader->image, address, &place))
		return NULL;
	const struct symbol *symbol = symbol_table_find(loader->functions, place);

	return symbol && symbol->start == place ? symbol_name(loader->functions, symbol) : NULL;
}

static const char *name_of_target(const struct loader *loader, const GElf_Rela *relocation,
				  Elf_Scn *symbols)
{
	bool is_x86 = loader->image->machine == EM_X86_64;
	uint64_t type = GELF_R_TYPE(relocation->r_info);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (type == (is_x86 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE) ||
	    (loader->table && relocation->r_offset - loader->table->address < loader->table->size &&
	     type == (is_x86 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE)))
		return name_of_resolver(loader, (uint64_t)relocation->r_addend);
	if ((type != (is_x86 ? R_X86_64_JUMP_SLOT : R_AARCH64_JUMP_SLOT) &&
	     type != (is_x86 ? R_X86_64_GLOB_DAT : R_AARCH64_GLOB_DAT)) ||
	    !gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(loader->elf, header.sh_link, symbol.st_name);
}

static bool read_relocations(struct loader *loader)
{
	GElf_Rela relocation;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(loader->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
		    !(header.sh_flags & SHF_ALLOC))
			continue;
		Elf_Scn *symbols = elf_getscn(loader->elf, header.sh_link);
		Elf_Data *entries = elf_getdata(section, NULL);

		for (int i = 0; i < INT32_MAX && gelf_getrela(entries, i, &relocation); i++) {
			const char *name = name_of_target(loader, &relocation, symbols);

			if (name && *name &&
			    !map_set_pointer(&loader->names, relocation.r_offset, (void *)name))
				return false;
		}
	}
	return true;
}

static bool skip(struct cursor *code, const char *opcode, size_t operand_size)
{
	size_t size = strlen(opcode);

	return cursor_left(code) >= size && memcmp(code->at, opcode, size) == 0 &&
	       cursor_bytes(code, size + operand_size);
}

/* These read a stub at `address` as far as it tells its slot, and return that; or 0. */
static uint64_t slot_of_x86_64(struct cursor *code, uint64_t address)
{
	const unsigned char *start = code->at;

	skip(code, "\xf3\x0f\x1e\xfa", 0); /* endbr64 */
	skip(code, "\x41\xbb", 4);	   /* mov $index, %r11d */
	skip(code, "\xf2", 0);		   /* bnd */
	if (!skip(code, "\xff\x25", 0))	   /* jmp *slot(%rip) */
		return 0;
	int64_t distance = (int32_t)cursor_u32(code);

	return address + (uint64_t)(code->at - start) + (uint64_t)distance;
}

static uint64_t slot_of_arm64(struct cursor *code, uint64_t address)
{
	if (skip(code, "\x5f\x24\x03\xd5", 0)) /* bti c */
		address += 4;
	uint32_t adrp = cursor_u32(code), load = cursor_u32(code);

	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), sign = 1 << 20;

	return (address & ~UINT64_C(0xfff)) + (((pages ^ sign) - sign) << 12) +
	       (uint64_t)(load >> 10 & 0xfff) * 8;
}

static bool add_stub(struct symbol_table *stubs, uint64_t place, uint64_t size, const char *name)
{
	AUTO(buffer_release) struct buffer label = { 0 };
	AUTO_FREE char *demangled = NULL;

	if (!demangle(name, &demangled))
		return false;
	buffer_printf(&label, "%s@plt", demangled ?: name);
	return !label.failed &&
	       symbol_table_add(stubs, place, size, (const char *)label.bytes, label.size);
}

/* A stub has the largest size that any linker gives one, unless the next begins sooner. */
static bool add_section(const struct loader *loader, const struct image_part *section,
			struct symbol_table *stubs)
{
	bool is_x86 = loader->image->machine == EM_X86_64;
	size_t size = 0, step = is_x86 ? 8 : 4, largest = is_x86 ? 16 : 24;
	AUTO_FREE unsigned char *bytes = image_read_section(loader->image, section->name, &size);

	for (size_t at = 0; bytes && at < size && stubs->names.size < NAMES_LIMIT; at += step) {
		struct cursor code = cursor_over(bytes + at, size - at);
		uint64_t slot =
			(is_x86 ? slot_of_x86_64 : slot_of_arm64)(&code, section->address + at);
		const char *name = map_pointer(&loader->names, slot);

		if (!slot || code.failed)
			continue;
		if (stubs->symbols.count) {
			struct symbol *last = vector_last(&stubs->symbols);

			last->size = (uint32_t)MIN(last->size, section->offset + at - last->start);
		}
		if (name && !add_stub(stubs, section->offset + at, MIN(largest, size - at), name))
			return false;
		at = align_up((size_t)(code.at - bytes), step) - step;
	}
	return true;
}

bool plt_load(const struct image *image, const struct symbol_table *functions,
	      struct symbol_table *stubs)
{
	AUTO(loader_release) struct loader loader = { .image = image, .functions = functions };

	if (image->machine != EM_X86_64 && image->machine != EM_AARCH64)
		return true;
	loader.elf = image_open_elf(image);
	if (loader.elf && (!read_relocations(&loader) || !image_check_elf(image)))
		return false;
	vector_for_each(section, &image->sections)
		if (is_plt(section) && image_section(image, section->name) == section &&
		    !add_section(&loader, section, stubs))
			return false;
	symbol_table_sort(stubs);
	return true;
}

bool plt_load_slots(const struct image *image, const struct symbol_table *functions,
		    struct symbol_table *slots)
{
	AUTO(loader_release)
	struct loader loader = { image, functions, image_section(image, ".got"),
				 .elf = image_open_elf(image) };

	if (image->machine == EM_X86_64 && loader.elf &&
	    (!read_relocations(&loader) || !image_check_elf(image)))
		return false;
	map_for_each(slot, &loader.names)
		if (slots->names.size < NAMES_LIMIT &&
		    !symbol_table_add(slots, slot->key, 8, slot->pointer, strlen(slot->pointer)))
			return false;
	return true;
}
