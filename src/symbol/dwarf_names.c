#include "symbol/dwarf_names.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "symbol/demangle.h"
#include "symbol/dwarf_view.h"

enum {
	REFERENCE_LIMIT = 16,
	QUALIFIER_LIMIT = 64
};

bool dwarf_tag_holds_functions(int tag)
{
	switch (tag) {
	case DW_TAG_catch_block:
	case DW_TAG_class_type:
	case DW_TAG_inlined_subroutine:
	case DW_TAG_lexical_block:
	case DW_TAG_module:
	case DW_TAG_namespace:
	case DW_TAG_structure_type:
	case DW_TAG_subprogram:
	case DW_TAG_try_block:
	case DW_TAG_union_type:
		return true;
	default:
		return false;
	}
}

/* Replaces an entry with the one that it is an instance or the definition of, if there is one. */
static bool step_to_origin(Dwarf_Die *entry)
{
	Dwarf_Attribute link;
	Dwarf_Die target;

	if (!dwarf_attr(entry, DW_AT_abstract_origin, &link) &&
	    !dwarf_attr(entry, DW_AT_specification, &link))
		return false;
	/*
	 * libdw would look for the target of DWARF 5's forms in the same file, not the shared one.
	 */
	if (link.form == DW_FORM_ref_sup4 || link.form == DW_FORM_ref_sup8) {
		uint8_t offset_size = 0;

		dwarf_cu_info(link.cu, NULL, NULL, NULL, NULL, NULL, NULL, &offset_size);
		if (offset_size != (link.form == DW_FORM_ref_sup4 ? 4 : 8))
			return false;
		link.form = DW_FORM_GNU_ref_alt;
	}
	if (!dwarf_formref_die(&link, &target) || !dwarf_fetch_unit(&target))
		return false;
	*entry = target;
	return true;
}

Dwarf_Die dwarf_declaration_of(Dwarf_Die entry)
{
	for (int i = 0; i < REFERENCE_LIMIT && step_to_origin(&entry); i++)
		;
	return entry;
}

Dwarf_Attribute *dwarf_inherited(const Dwarf_Die *entry, unsigned name, Dwarf_Attribute *result)
{
	Dwarf_Die holder = *entry;

	for (int i = 0; !dwarf_attr(&holder, name, result); i++)
		if (i == REFERENCE_LIMIT || !step_to_origin(&holder))
			return NULL;
	return result;
}

const char *dwarf_linkage_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(
		dwarf_inherited(function, DW_AT_linkage_name, &attribute)
			?: dwarf_inherited(function, DW_AT_MIPS_linkage_name, &attribute));
}

/* To be freed. Or NULL. `name` fails if memory ran out. */
static char *demangled_name(Dwarf_Die *function, struct buffer *name)
{
	const char *symbol = dwarf_linkage_name(function);
	char *demangled = NULL;

	name->failed |= symbol && !demangle(symbol, &demangled);
	return demangled;
}

static bool list_owners(struct dwarf_names *names, Dwarf_Die *within, uint32_t parent, int depth)
{
	Dwarf_Die entry;

	if (depth > DWARF_DEPTH_LIMIT || dwarf_child(within, &entry))
		return true;
	do {
		if (dwarf_tag_holds_functions(dwarf_tag(&entry)) &&
		    (!vector_push(&names->owners, (struct dwarf_owner){ entry, parent }) ||
		     !map_set_number(&names->owner_numbers, (uintptr_t)entry.addr,
				     names->owners.count) ||
		     !list_owners(names, &entry, (uint32_t)names->owners.count, depth + 1)))
			return false;
	} while (!dwarf_siblingof(&entry, &entry));
	return true;
}

bool dwarf_is_in_c(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

/* False if there is none. `name` fails if memory ran out. */
static bool find_owner(struct dwarf_names *names, Dwarf_Die *entry, Dwarf_Die *owner,
		       struct buffer *name)
{
	Dwarf_Die unit;

	if (!dwarf_diecu(entry, &unit, NULL, NULL) || dwarf_is_in_c(&unit))
		return false;
	if (!map_number(&names->listed_units, (uintptr_t)unit.addr))
		name->failed |= !map_set_number(&names->listed_units, (uintptr_t)unit.addr, 1) ||
				!list_owners(names, &unit, 0, 0);
	uintptr_t number = map_number(&names->owner_numbers, (uintptr_t)entry->addr);

	while (number && (number = names->owners.items[number - 1].parent)) {
		*owner = names->owners.items[number - 1].entry;
		if (dwarf_tag(owner) != DW_TAG_lexical_block)
			return true;
	}
	return false;
}

static const char *own_name(Dwarf_Die *entry, const char *member)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_inherited(entry, DW_AT_name, &attribute));

	if (name && *name)
		return name;
	if (!member)
		return "[inlined]";
	if (dwarf_tag(entry) == DW_TAG_namespace)
		return "(anonymous namespace)";
	return starts_with(member, "operator()") ? "{lambda}" : "{unnamed type}";
}

/* Appends the whole name of an entry. `member` is the name of what was found in it, or NULL. */
static void spell(struct dwarf_names *names, Dwarf_Die *entry, const char *member, int depth,
		  struct buffer *name)
{
	AUTO_FREE char *demangled = !member || dwarf_tag(entry) == DW_TAG_subprogram
					    ? demangled_name(entry, name)
					    : NULL;
	Dwarf_Die declaration = dwarf_declaration_of(*entry), owner;
	const char *own = demangled ?: own_name(entry, member);

	if (!demangled && depth < QUALIFIER_LIMIT &&
	    find_owner(names, &declaration, &owner, name)) {
		spell(names, &owner, own, depth + 1, name);
		buffer_printf(name, "::");
	}
	buffer_printf(name, "%s", own);
}

const char *dwarf_names_find(struct dwarf_names *names, Dwarf_Die *function,
			     struct intern_table *texts)
{
	AUTO(buffer_release) struct buffer name = { 0 };

	spell(names, function, NULL, 0, &name);
	return name.failed ? NULL : intern_text(texts, (const char *)name.bytes);
}

void dwarf_names_release(struct dwarf_names *names)
{
	map_release(&names->owner_numbers);
	map_release(&names->listed_units);
	vector_release(&names->owners);
}
