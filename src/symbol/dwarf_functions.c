#include "symbol/dwarf_functions.h"

#include <dwarf.h>
#include <sys/stat.h>

#include "base/file.h"
#include "binary/debug_file.h"
#include "symbol/demangle.h"
#include "symbol/demangle_paths.h"
#include "symbol/elf_symbols.h"
#include "symbol/rust_source.h"

enum {
	/* Bytes of a scope that are searched for a line of its own. */
	SEARCH_LIMIT = 1024,
	SOURCE_LIMIT = 4 << 20
};

static uint32_t number_of(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_inherited(entry, name, &attribute), &number);
	return (uint32_t)number;
}

static bool is_external(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;

	return dwarf_inherited(function, DW_AT_external, &attribute);
}

/*
 * Each unit reaches a header by a path of its own, so only a main source file counts by its path.
 */
static uint64_t hash_of_file(const char *path)
{
	static const char *const main_files[] = { ".c", ".cc", ".cpp", ".cxx", ".rs" };
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

	for (size_t i = 0; i < COUNT_OF(main_files); i++)
		if (ends_with(path, main_files[i]))
			name = path;
	return hash_bytes(name, strlen(name));
}

/* The line of `scope` that an address comes from; none if the address lies in another function. */
static bool line_in_scope(struct dwarf_functions *functions, struct dwarf_unit *unit,
			  uint32_t scope, uint64_t address, struct source_line *line)
{
	struct dwarf_scope *scopes = unit->scopes.items;
	uint32_t inner = dwarf_unit_scope_at(unit, address);

	if (inner == scope)
		return dwarf_unit_line(unit, address, functions->texts, line);
	while (inner != NO_RANGE && scopes[inner].caller != scope)
		inner = scopes[inner].caller;
	return inner == NO_RANGE ||
	       dwarf_unit_call_line(unit, &scopes[inner], functions->texts, line);
}

static bool first_line_of_scope(struct dwarf_functions *functions, struct dwarf_unit *unit,
				uint32_t scope, struct source_line *line)
{
	Dwarf_Die *entry = &unit->scopes.items[scope].entry;
	Dwarf_Addr base, start, end;
	unsigned left = SEARCH_LIMIT;

	for (ptrdiff_t at = 0;
	     left && (at = dwarf_unit_ranges(unit, entry, at, &base, &start, &end)) > 0;)
		for (; start < end && left && !line->line; start++, left--)
			if (!line_in_scope(functions, unit, scope, start, line))
				return false;
	return true;
}

/* A source that is younger than the binary may say anything. Returns false if memory ran out. */
static bool qualify_from_source(struct dwarf_functions *functions, struct description *description)
{
	AUTO_CLOSE int fd = search_open(functions->search, "%s", description->file);
	AUTO(buffer_release) struct buffer source = { 0 }, name = { 0 };
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || status.st_mtime > functions->built ||
	    status.st_size > SOURCE_LIMIT || !file_read_rest(fd, &source))
		return !source.failed;
	uint32_t line = rust_source_qualify((char *)source.bytes, description->line,
					    description->name, &name);

	if (!line)
		return true;
	description->line = line;
	return !name.failed &&
	       (description->name = intern_text(functions->texts, (char *)name.bytes));
}

/*
 * With line tables alone, an entry has only a bare name, and its code must show where it is from.
 */
static bool place_by_code(struct dwarf_functions *functions, struct dwarf_unit *unit,
			  uint32_t scope, struct description *description)
{
	struct source_line line = { 0 };

	if (!first_line_of_scope(functions, unit, scope, &line))
		return false;
	if (!line.file)
		return true;
	description->file = line.file;
	description->line = line.line;
	if (ends_with(line.file, ".rs") && !qualify_from_source(functions, description))
		return false;
	description_vary(description, hash_of_file(line.file));
	if (!dwarf_is_in_c(&unit->contents))
		description_vary(description, description->line);
	return true;
}

static bool load_aliases(struct dwarf_functions *functions)
{
	if (functions->has_aliases)
		return true;
	functions->has_aliases = true;
	AUTO(image_release)
	struct image *source = debug_file_find(functions->search, functions->image, ".symtab");

	return elf_symbols_load_with_aliases(source ?: functions->image, functions->image,
					     &functions->symbols, &functions->aliases);
}

/* Calls a function as its symbol is called, if the source has only an internal name for it. */
static bool use_public_name(struct dwarf_functions *functions, struct dwarf_unit *unit,
			    Dwarf_Die *entry, struct description *description)
{
	const char *name = description->name;
	uint64_t address;

	if (!alias_is_internal(name) || !dwarf_is_in_c(&unit->contents))
		return true;
	if (!load_aliases(functions))
		return false;
	const struct symbol *function =
		is_external(entry) ? aliases_find(&functions->aliases, name, strlen(name), 0)
				   : NULL;

	/* A private alias is this function's only if its code is this unit's. */
	if (!function &&
	    (!(function = aliases_find(&functions->aliases, name, strlen(name), IN_ANY_UNIT)) ||
	     !image_address_of(functions->image, function->start, &address) ||
	     dwarf_haspc(&unit->entry, address) <= 0))
		return true;
	struct description public;

	if (!describe_symbol(symbol_name(&functions->symbols, function), true, functions->texts,
			     &public))
		return false;
	description->name = public.name;
	return true;
}

static bool is_in_ada(Dwarf_Die *unit)
{
	const int language = dwarf_srclang(unit);
	/* The codes of Ada 2005 and 2012, which older headers lack. */
	return language == DW_LANG_Ada83 || language == DW_LANG_Ada95 || language == 0x2e ||
	       language == 0x2f;
}

/* GNAT's DWARF has the names that its symbols have. */
static bool describe_ada(struct dwarf_functions *functions, Dwarf_Die *entry,
			 struct description *description)
{
	AUTO(buffer_release) struct buffer symbol = { 0 };
	Dwarf_Attribute attribute;

	buffer_printf(&symbol, ADA_MARK "%s",
		      dwarf_linkage_name(entry)
			      ?: dwarf_formstring(dwarf_inherited(entry, DW_AT_name, &attribute))
			      ?: "[inlined]");
	return !symbol.failed &&
	       describe_symbol((const char *)symbol.bytes, true, functions->texts, description);
}

static bool find_name(struct dwarf_functions *functions, struct dwarf_unit *unit, Dwarf_Die *entry,
		      struct description *description)
{
	const char *symbol = dwarf_linkage_name(entry);

	if (is_in_ada(&unit->contents))
		return describe_ada(functions, entry, description);
	return (!symbol || describe_symbol(symbol, false, functions->texts, description)) &&
	       (description->name = dwarf_names_find(&functions->names, entry, functions->texts)) &&
	       use_public_name(functions, unit, entry, description);
}

static bool describe(struct dwarf_functions *functions, struct dwarf_unit *unit, uint32_t scope,
		     struct description *description)
{
	Dwarf_Die *entry = &unit->scopes.items[scope].entry;
	const char *symbol = dwarf_linkage_name(entry);
	struct source_line declared;

	*description = (struct description){ 0 };
	if (!find_name(functions, unit, entry, description) ||
	    !dwarf_declaration_line(unit, entry, functions->texts, &declared))
		return false;
	description->file = declared.file;
	description->line = declared.line;
	/* These names are unique as they are. */
	if (is_external(entry) || (symbol && demangle_is_rust(symbol)) ||
	    dwarf_srclang(&unit->contents) == DW_LANG_Go)
		return true;
	if (!declared.file)
		return symbol || place_by_code(functions, unit, scope, description);
	description_vary(description, hash_of_file(declared.file));
	description_vary(description, declared.line);
	description_vary(description, number_of(entry, DW_AT_decl_column));
	return true;
}

const struct description *dwarf_functions_describe(struct dwarf_functions *functions,
						   struct dwarf_unit *unit, uint32_t scope)
{
	uint64_t key = (uintptr_t)dwarf_declaration_of(unit->scopes.items[scope].entry).addr;
	struct description *description = map_pointer(&functions->known, key);

	if (description)
		return description;
	description = arena_allocate(&functions->memory, sizeof(*description));
	return description && describe(functions, unit, scope, description) &&
			       map_set_pointer(&functions->known, key, description)
		       ? description
		       : NULL;
}

bool dwarf_functions_describe_code(struct dwarf_functions *functions, struct dwarf_unit *unit,
				   uint64_t address, const struct description **result)
{
	struct source_line line = { 0 };

	*result = NULL;
	if (dwarf_is_in_c(&unit->contents) &&
	    !dwarf_unit_line(unit, address, functions->texts, &line))
		return false;
	if (!line.file)
		return true;
	struct description description = { .file = line.file };

	description_vary(&description, hash_of_file(line.file));
	return (*result = arena_copy(&functions->memory, &description, sizeof(description)));
}

void dwarf_functions_release(struct dwarf_functions *functions)
{
	dwarf_names_release(&functions->names);
	symbol_table_release(&functions->symbols);
	aliases_release(&functions->aliases);
	map_release(&functions->known);
	arena_release(&functions->memory);
}
