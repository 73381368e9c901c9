#include "symbol/elf_symbols.h"

#include <gelf.h>
#include <stdio.h>

#include "base/file.h"
#include "base/intern.h"
#include "symbol/ada_units.h"
#include "symbol/demangle_paths.h"
#include "symbol/sort.h"
#include "symbol/suffix.h"
#include "symbol/vdso.h"

#define NAME_STRETCH (32 * KIB)

enum {
	RENAMED_LIMIT = 2048,
	HIDDEN_VERSION = 0x8000, /* in an entry of .gnu.version */
	OUTDATED_MARK = 1	 /* follows the NUL of a name that .symtab has as name@VERSION */
};

/* .symtab or .dynsym. Its strings are read straight into the table's names, and used in place. */
struct symbol_section {
	Elf_Data *entries;
	size_t count;
	size_t names_at;
	size_t names_size;
};

struct address_range {
	uint64_t start;
	uint64_t size;
};

struct loader {
	const struct image *source;
	Elf *elf;
	struct symbol_table *table;
	struct aliases *aliases;
	size_t spare_names; /* how many more bytes of names may be made up */
	struct symbol_section symtab;
	struct symbol_section dynsym;
	Elf_Data *versions;		   /* of .dynsym's entries, or NULL */
	VECTOR(struct address_range) code; /* by section index; empty unless it is executable */
};

static void loader_release(struct loader *loader)
{
	vector_release(&loader->code);
	image_close_elf(&loader->elf);
}

static bool is_in_file(const struct image *image, const GElf_Shdr *header)
{
	return header->sh_offset <= image->file_size &&
	       header->sh_size <= image->file_size - header->sh_offset;
}

/* Any number of symbols may be tails of one string, and each that is sampled gets a copy. */
static void cut_long_names(char *text, size_t size)
{
	for (size_t end = NAME_STRETCH; end <= size; end += NAME_STRETCH)
		if (!memchr(text + end - NAME_STRETCH, '\0', NAME_STRETCH))
			text[end - 1] = '\0';
}

static bool read_symbol_section(struct loader *loader, Elf_Scn *section, const GElf_Shdr *header)
{
	struct symbol_section *into =
		header->sh_type == SHT_SYMTAB ? &loader->symtab : &loader->dynsym;
	struct buffer *names = &loader->table->names;
	GElf_Shdr strings;

	if (into->count || !gelf_getshdr(elf_getscn(loader->elf, header->sh_link), &strings) ||
	    strings.sh_type != SHT_STRTAB || (strings.sh_flags & SHF_COMPRESSED) ||
	    !is_in_file(loader->source, header) || !is_in_file(loader->source, &strings) ||
	    header->sh_size > INT32_MAX || names->size + strings.sh_size >= UINT32_MAX)
		return true;
	into->names_at = names->size;
	into->names_size = strings.sh_size;
	char *text = buffer_extend(names, into->names_size + 1);

	if (!text)
		return false;
	text[into->names_size] = '\0';
	into->entries = elf_getdata(section, NULL);
	if (!into->entries ||
	    !file_read_at(loader->source->fd, text, into->names_size, strings.sh_offset))
		return true;
	into->count = into->entries->d_size / gelf_fsize(loader->elf, ELF_T_SYM, 1, EV_CURRENT);

	cut_long_names(text, into->names_size);
	/* Cuts each name@VERSION short. */
	for (char *at = text, *end = text + into->names_size;
	     (at = memchr(at, '@', (size_t)(end - at)));) {
		*at++ = '\0';
		if (*at) /* The present version follows two @. */
			*at = *at == '@' ? '\0' : OUTDATED_MARK;
	}
	return true;
}

static bool read_sections(struct loader *loader)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(loader->elf, section));) {
		size_t index = elf_ndxscn(section);

		if (!gelf_getshdr(section, &header))
			continue;
		if ((header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) &&
		    !read_symbol_section(loader, section, &header))
			return false;
		if (header.sh_type == SHT_GNU_versym)
			loader->versions = elf_getdata(section, NULL);
		if (!(header.sh_flags & SHF_EXECINSTR) || index >= SHN_LORESERVE)
			continue;
		if (!vector_extend(&loader->code, index + 1))
			return false;
		loader->code.items[index] =
			(struct address_range){ header.sh_addr, header.sh_size };
	}
	return true;
}

/* Entries are numbered through .symtab and then .dynsym. st_name becomes the table's offset. */
static bool read_entry(const struct loader *loader, size_t number, GElf_Sym *entry)
{
	bool dynamic = number >= loader->symtab.count;
	const struct symbol_section *section = dynamic ? &loader->dynsym : &loader->symtab;
	size_t index = dynamic ? number - loader->symtab.count : number;

	if (!gelf_getsym(section->entries, (int)index, entry) || !entry->st_name ||
	    entry->st_name >= section->names_size)
		return false;
	entry->st_name += (uint32_t)section->names_at;
	/* The low bit marks Thumb code. */
	if (loader->source->machine == EM_ARM && GELF_ST_TYPE(entry->st_info) != STT_NOTYPE)
		entry->st_value &= ~UINT64_C(1);
	return true;
}

static const char *entry_name(const struct loader *loader, const GElf_Sym *entry)
{
	return (const char *)loader->table->names.bytes + entry->st_name;
}

/* The bytes from the entry to the end of its section; 0 if that is not code. */
static uint64_t room_in_section(const struct loader *loader, const GElf_Sym *entry)
{
	if (entry->st_shndx >= loader->code.count)
		return 0;
	const struct address_range *section = &loader->code.items[entry->st_shndx];
	uint64_t offset = entry->st_value - section->start;

	return offset < section->size ? section->size - offset : 0;
}

static bool is_label(const GElf_Sym *entry)
{
	return GELF_ST_TYPE(entry->st_info) == STT_NOTYPE;
}

static bool names_code(const struct loader *loader, const GElf_Sym *entry)
{
	unsigned type = GELF_ST_TYPE(entry->st_info);
	const char *name = entry_name(loader, entry);

	if (type == STT_FUNC || type == STT_GNU_IFUNC)
		return entry->st_shndx == SHN_XINDEX || room_in_section(loader, entry);
	/* Arm and RISC-V mark runs of code and data with $a, $d, $x and the like. */
	return is_label(entry) && room_in_section(loader, entry) && name[0] && name[0] != '$' &&
	       !starts_with(name, ".L");
}

/* An STT_FILE entry comes before its file's private symbols. One without a name ends them. */
static void note_unit(const struct loader *loader, size_t number, struct symbol *unit)
{
	GElf_Sym entry;

	if (number >= loader->symtab.count ||
	    !gelf_getsym(loader->symtab.entries, (int)number, &entry) ||
	    GELF_ST_BIND(entry.st_info) != STB_LOCAL) {
		unit->unit = 0;
	} else if (GELF_ST_TYPE(entry.st_info) == STT_FILE) {
		bool has_name = read_entry(loader, number, &entry) && *entry_name(loader, &entry);

		unit->unit = has_name ? number & UNIT_MAX : 0;
		unit->unit_name = entry.st_name;
	}
}

/* Adds each entry that names code, by its address and with its number in place of a name. */
static bool add_candidates(struct loader *loader)
{
	size_t count = loader->symtab.count + loader->dynsym.count;
	struct symbol_table *table = loader->table;
	GElf_Sym entry;

	if (!vector_reserve(&table->symbols, table->symbols.count + count))
		return false;
	struct symbol next = { 0 };

	for (size_t number = 0; number < count; number++) {
		note_unit(loader, number, &next);
		if (!read_entry(loader, number, &entry) || !names_code(loader, &entry))
			continue;
		next.start = entry.st_value;
		next.size = (uint32_t)MIN(entry.st_size, UINT32_MAX);
		next.name = (uint32_t)number;
		table->symbols.items[table->symbols.count++] = next;
	}
	return true;
}

static bool is_outdated(const struct loader *loader, size_t number, const GElf_Sym *entry)
{
	const size_t after = entry->st_name + strnlen(entry_name(loader, entry), RENAMED_LIMIT) + 1;
	const struct buffer *names = &loader->table->names;
	GElf_Versym version;

	if (number < loader->symtab.count)
		return after < names->size && names->bytes[after] == OUTDATED_MARK;
	return loader->versions &&
	       gelf_getversym(loader->versions, (int)(number - loader->symtab.count), &version) &&
	       version & HIDDEN_VERSION;
}

static struct alias alias_of(const struct loader *loader, size_t number, const GElf_Sym *entry)
{
	unsigned binding = GELF_ST_BIND(entry->st_info);
	enum symbol_binding exported = binding == STB_WEAK ? BINDING_WEAK : BINDING_GLOBAL;

	return (struct alias){ .name = entry_name(loader, entry),
			       .binding = binding == STB_LOCAL ? BINDING_LOCAL : exported,
			       .is_label = is_label(entry),
			       .has_size = entry->st_size,
			       .is_outdated = is_outdated(loader, number, entry) };
}

/* The best entry among candidates that share an address, with the greatest size of any. */
static GElf_Sym choose_alias(const struct loader *loader, const struct symbol *aliases,
			     size_t count, struct symbol *chosen)
{
	GElf_Sym best = { 0 }, entry;
	struct alias best_alias = { 0 };
	uint32_t size = 0;

	for (size_t i = 0; i < count; i++) {
		size = MAX(size, aliases[i].size);
		if (!read_entry(loader, aliases[i].name, &entry))
			continue;
		const struct alias alias =
			count > 1 ? alias_of(loader, aliases[i].name, &entry) : best_alias;

		if (!best_alias.name || alias_is_better(&alias, &best_alias)) {
			best_alias = alias;
			best = entry;
			*chosen = aliases[i];
		}
	}
	best.st_size = size;
	return best;
}

static bool note_aliases(const struct loader *loader, const struct symbol *aliases, size_t count,
			 const struct symbol *chosen)
{
	GElf_Sym entry;

	for (size_t i = 0; count > 1 && i < count; i++)
		if (read_entry(loader, aliases[i].name, &entry) &&
		    alias_is_internal(entry_name(loader, &entry)) &&
		    !aliases_add(loader->aliases, entry_name(loader, &entry), aliases[i].unit,
				 chosen))
			return false;
	return true;
}

/* Turns sorted candidates into symbols, in place. Returns false if memory ran out. */
static bool settle_candidates(const struct loader *loader, const struct image *image,
			      struct symbol *symbols, size_t *symbol_count)
{
	const size_t count = *symbol_count;
	uint64_t sized_until = 0;
	size_t kept = 0;

	for (size_t first = 0, next = 0; first < count; first = next) {
		uint64_t address = symbols[first].start;

		while (next < count && symbols[next].start == address)
			next++;
		struct symbol chosen = { 0 };
		GElf_Sym entry = choose_alias(loader, symbols + first, next - first, &chosen);
		uint64_t size = entry.st_size;

		if (size) {
			sized_until = MAX(sized_until, address + size);
		} else if (!is_label(&entry) || address >= sized_until) {
			/*
			 * A label inside a function is only a place to jump to, and gets no size.
			 */
			size = room_in_section(loader, &entry);
			if (next < count)
				size = MIN(size, symbols[next].start - address);
		}
		chosen.size = (uint32_t)MIN(size, UINT32_MAX);
		chosen.name =
			entry.st_name + (uint32_t)alias_hidden_prefix(entry_name(loader, &entry));
		chosen.lacks_size = !entry.st_size;
		if (!size || !image_offset_of(image, address, &chosen.start))
			continue;
		if (!note_aliases(loader, symbols + first, next - first, &chosen))
			return false;
		symbols[kept++] = chosen;
	}
	*symbol_count = kept;
	return true;
}

/* Gives a symbol a name of two parts, which may lie in the table. False if memory ran out. */
static bool rename_symbol(struct loader *loader, struct symbol *symbol, const char *head,
			  const char *tail)
{
	struct buffer *names = &loader->table->names;
	char name[RENAMED_LIMIT];
	const size_t size = (size_t)snprintf(name, sizeof(name), "%.*s%.*s", RENAMED_LIMIT, head,
					     RENAMED_LIMIT, tail) +
			    1;

	if (size > MIN(sizeof(name), loader->spare_names) || names->size + size >= UINT32_MAX)
		return true;
	loader->spare_names -= size;
	symbol->name = (uint32_t)names->size;
	buffer_add(names, name, size);
	return !names->failed;
}

static uint64_t hash_of_stem(const struct symbol_table *table, const struct symbol *symbol,
			     bool *is_clone)
{
	const char *name = symbol_name(table, symbol);
	struct suffixes suffixes = suffixes_of(name);

	*is_clone = suffixes.is_clone;
	return hash_bytes(name, suffixes.stem);
}

/* The function that a clone is of, if the clone bears one of its internal names. Or NULL. */
static const struct symbol *find_by_alias(const struct loader *loader, const struct symbol *clone)
{
	const char *name = symbol_name(loader->table, clone);
	const size_t stem = suffixes_of(name).stem;

	return aliases_find(loader->aliases, name, stem, clone->unit)
		       ?: aliases_find(loader->aliases, name, stem, 0);
}

/*
 * A clone is always private, even if its function is not. It is the global function's, unless its
 * own file has a private function of that name.
 */
static bool give_clones_to_functions(struct loader *loader, struct symbol *symbols, size_t count)
{
	const struct symbol_table *table = loader->table;
	AUTO(map_release) struct map stems = { 0 }, owners = { 0 };
	AUTO_VECTOR VECTOR(struct symbol *) clones = { 0 };
	bool is_clone;

	for (struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
		if (!symbol->unit || !strchr(symbol_name(table, symbol), '.'))
			continue;
		uint64_t stem = hash_of_stem(table, symbol, &is_clone);

		if (is_clone && (!map_set_number(&stems, stem, 1) || !vector_push(&clones, symbol)))
			return false;
	}
	for (size_t i = 0; clones.count && i < count; i++) {
		uint64_t stem = hash_of_stem(table, &symbols[i], &is_clone);

		if (!is_clone && map_number(&stems, stem) &&
		    !map_set_number(&owners, stem + symbols[i].unit, 1))
			return false;
	}
	vector_for_each(clone, &clones) {
		uint64_t stem = hash_of_stem(table, *clone, &is_clone);

		if (map_number(&owners, stem + (*clone)->unit))
			continue;
		const struct symbol *function = find_by_alias(loader, *clone);
		const char *name = symbol_name(table, *clone);

		if (function) {
			(*clone)->unit = function->unit;
			(*clone)->unit_name = function->unit_name;
			if (!rename_symbol(loader, *clone, symbol_name(table, function),
					   name + suffixes_of(name).stem))
				return false;
		} else if (map_number(&owners, stem)) {
			(*clone)->unit = 0;
		}
	}
	return true;
}

static bool mark_ada(struct loader *loader, struct symbol *symbols, size_t count)
{
	AUTO(ada_units_release) struct ada_units units = { 0 };
	const struct symbol_table *table = loader->table;
	GElf_Sym entry;

	if (!ada_is_present((const char *)table->names.bytes, table->names.size))
		return true;
	for (size_t number = 0; number < loader->symtab.count + loader->dynsym.count; number++) {
		const unsigned type = read_entry(loader, number, &entry)
					      ? GELF_ST_TYPE(entry.st_info)
					      : STT_NOTYPE;

		if ((type == STT_FILE || type == STT_OBJECT) &&
		    !ada_units_note(&units, entry_name(loader, &entry), type == STT_FILE))
			return false;
	}
	for (struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
		const struct function function = symbol_function(table, symbol);

		if (ada_units_own(&units, function.name,
				  function.unit ? function.unit_name : NULL) &&
		    !rename_symbol(loader, symbol, ADA_MARK, function.name))
			return false;
	}
	return true;
}

bool elf_symbols_load_with_aliases(const struct image *source, const struct image *image,
				   struct symbol_table *table, struct aliases *aliases)
{
	AUTO(loader_release)
	struct loader loader = { .source = source, .table = table, .aliases = aliases };
	size_t before = table->symbols.count;

	loader.elf = image_open_elf(source);
	if (loader.elf &&
	    (!read_sections(&loader) || !image_check_elf(source) || !add_candidates(&loader)))
		return false;
	if (table->symbols.count > before) {
		struct symbol *candidates = table->symbols.items + before;
		size_t count = table->symbols.count - before;

		symbols_sort(candidates, count);
		loader.spare_names = 4 * table->names.size;
		if (!settle_candidates(&loader, image, candidates, &count) ||
		    !give_clones_to_functions(&loader, candidates, count) ||
		    !mark_ada(&loader, candidates, count))
			return false;
		table->symbols.count = before + count;
	}
	symbol_table_sort(table);
	return true;
}

bool elf_symbols_load_from(const struct image *source, const struct image *image,
			   struct symbol_table *table)
{
	AUTO(aliases_release) struct aliases aliases = { 0 };

	return elf_symbols_load_with_aliases(source, image, table, &aliases);
}

bool elf_symbols_load(struct image *image, struct symbol_table *table)
{
	return elf_symbols_load_from(image, image, table) &&
	       (strcmp(image->path, "[vdso]") != 0 || vdso_name_bodies(image, table));
}
