#include "symbol/data_symbols.h"

#include <gelf.h>

/* Any number of symbols may share one long name. */
#define NAMES_LIMIT (32 * MIB)

bool data_symbols_load(const struct image *image, struct symbol_table *table)
{
	AUTO(image_close_elf) Elf *elf = image_open_elf(image);
	GElf_Shdr header;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		Elf_Data *symbols = elf_getdata(section, NULL);

		for (int i = 0; i < INT32_MAX && table->names.size < NAMES_LIMIT &&
				gelf_getsym(symbols, i, &symbol);
		     i++) {
			const char *name =
				GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size
					? elf_strptr(elf, header.sh_link, symbol.st_name)
					: NULL;

			if (name && *name &&
			    !symbol_table_add(table, symbol.st_value, symbol.st_size, name,
					      strlen(name)))
				return false;
		}
	}
	return image_check_elf(image);
}
