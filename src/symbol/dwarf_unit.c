#include "symbol/dwarf_unit.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>

#include "symbol/dwarf_names.h"
#include "symbol/dwarf_peek.h"

ptrdiff_t dwarf_unit_ranges(const struct dwarf_unit *unit, Dwarf_Die *entry, ptrdiff_t at,
			    Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
	return unit && unit->split.view.dwarf
		       ? dwarf_split_ranges(&unit->split, entry, at, base, start, end)
		       : dwarf_ranges(entry, at, base, start, end);
}

bool dwarf_add_ranges(const struct dwarf_unit *unit, Dwarf_Die *entry, uint32_t owner,
		      struct ranges *ranges)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_unit_ranges(unit, entry, at, &base, &start, &end)) > 0;)
		if (dwarf_range_is_code(start, end) && !ranges_add(ranges, start, end, owner))
			return false;
	return true;
}

/* One search for scopes. */
struct survey {
	struct dwarf_unit *unit;
	struct ranges *ranges;
	bool skips_bodies; /* of functions */
	bool skips_declarations;
};

/* Turns `*scope` from the one around the entry into the one around its children. */
static bool enter(const struct survey *survey, Dwarf_Die *entry, int tag, uint32_t *scope)
{
	struct dwarf_unit *unit = survey->unit;
	bool is_call = tag == DW_TAG_inlined_subroutine && *scope != NO_RANGE;
	uint32_t number = (uint32_t)unit->scopes.count;
	size_t before = survey->ranges->all.count;

	if (tag != DW_TAG_subprogram && !is_call)
		return true;
	if (!dwarf_add_ranges(unit, entry, number, survey->ranges))
		return false;
	/*
	 * A call may have no code but that of the calls within it. A function without is not there.
	 */
	if (!is_call && survey->ranges->all.count == before) {
		*scope = NO_RANGE;
		return true;
	}
	struct dwarf_scope added = { *entry, is_call ? *scope : NO_RANGE };

	*scope = number;
	return vector_push(&unit->scopes, added);
}

/* Most of C++'s entries declare classes and their members, whose code is described elsewhere. */
static bool only_declares(Dwarf_Die *entry, int tag, bool is_in_function)
{
	if (tag == DW_TAG_subprogram)
		return dwarf_hasattr(entry, DW_AT_declaration);
	return !is_in_function && (tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
				   tag == DW_TAG_union_type);
}

static bool add_scopes(const struct survey *survey, Dwarf_Die *within, uint32_t around, int depth,
		       bool is_in_function)
{
	Dwarf_Die entry;

	if (depth > DWARF_DEPTH_LIMIT || dwarf_child(within, &entry))
		return true;
	do {
		const int tag = dwarf_tag(&entry);
		uint32_t scope = around;

		if (!dwarf_tag_holds_functions(tag) ||
		    (survey->skips_declarations && only_declares(&entry, tag, is_in_function)))
			continue;
		if (!enter(survey, &entry, tag, &scope))
			return false;
		if (!(tag == DW_TAG_subprogram && survey->skips_bodies) &&
		    !add_scopes(survey, &entry, scope, depth + 1,
				is_in_function || tag == DW_TAG_subprogram))
			return false;
	} while (!dwarf_siblingof(&entry, &entry));
	return true;
}

static bool is_in_cxx(Dwarf_Die *unit)
{
	const int language = dwarf_srclang(unit);

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14;
}

static bool run_survey(struct survey survey, Dwarf_Die within, uint32_t around)
{
	if (!add_scopes(&survey, &within, around, 0, around != NO_RANGE)) {
		ranges_release(survey.ranges);
		return false;
	}
	ranges_sort(survey.ranges);
	return true;
}

static bool find_functions(struct dwarf_unit *unit, struct dwarf_file *file)
{
	unit->has_functions = true;
	unit->contents = dwarf_split_open(&unit->split, file, &unit->entry) ? unit->split.entry
									    : unit->entry;
	if (run_survey((struct survey){ unit, &unit->functions, true, is_in_cxx(&unit->contents) },
		       unit->contents, NO_RANGE) &&
	    vector_extend(&unit->bodies, unit->scopes.count))
		return true;
	ranges_release(&unit->functions);
	return false;
}

uint32_t dwarf_unit_scope_at(const struct dwarf_unit *unit, uint64_t address)
{
	const uint32_t function = ranges_find(&unit->functions, address);
	const struct dwarf_body *body =
		function == NO_RANGE ? &unit->whole : &unit->bodies.items[function];
	const uint32_t inner = ranges_find(&body->ranges, address);

	return inner == NO_RANGE ? function : inner;
}

bool dwarf_unit_find_scope(struct dwarf_unit *unit, struct dwarf_file *file, uint64_t address,
			   uint32_t *scope)
{
	if (!unit->has_functions && !find_functions(unit, file))
		return false;
	const uint32_t function = ranges_find(&unit->functions, address);
	struct dwarf_body *body =
		function == NO_RANGE ? &unit->whole : &unit->bodies.items[function];

	if (!body->is_decoded) {
		body->is_decoded = true;
		if (!run_survey((struct survey){ .unit = unit, .ranges = &body->ranges },
				function == NO_RANGE ? unit->contents
						     : unit->scopes.items[function].entry,
				function))
			return false;
	}
	*scope = dwarf_unit_scope_at(unit, address);
	return true;
}

static bool set_line(Dwarf_Die *unit, const char *file, uint64_t number, struct intern_table *texts,
		     struct source_line *line)
{
	Dwarf_Attribute attribute;
	const char *folder =
		dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
	char path[PATH_MAX];

	*line = (struct source_line){ 0 };
	if (!file)
		return true;
	if (*file != '/' && folder && *folder == '/' &&
	    snprintf(path, sizeof(path), "%s/%s", folder, file) < PATH_MAX)
		file = path;
	*line = (struct source_line){ intern_text(texts, file), (uint32_t)number };
	return line->file;
}

bool dwarf_unit_line(struct dwarf_unit *unit, uint64_t address, struct intern_table *texts,
		     struct source_line *line)
{
	errno = 0;
	Dwarf_Line *row = dwarf_getsrc_die(&unit->entry, address);
	int number = 0;

	if (!row && errno == ENOMEM)
		return false;
	dwarf_lineno(row, &number);
	return set_line(&unit->entry, dwarf_linesrc(row, NULL, NULL), (unsigned)number, texts,
			line);
}

/* The name of a unit's file with that index, or NULL. Returns false if memory ran out. */
static bool find_file(Dwarf_Die *unit, Dwarf_Word index, const char **file)
{
	Dwarf_Files *files = dwarf_unit_files(unit);

	*file = NULL;
	if (!files)
		return errno != ENOMEM;
	*file = dwarf_filesrc(files, index, NULL, NULL);
	return true;
}

bool dwarf_unit_call_line(struct dwarf_unit *unit, struct dwarf_scope *call,
			  struct intern_table *texts, struct source_line *line)
{
	Dwarf_Word index, number = 0;
	Dwarf_Attribute attribute;
	const char *file = NULL;

	if (!dwarf_formudata(dwarf_attr(&call->entry, DW_AT_call_file, &attribute), &index) &&
	    !find_file(&unit->entry, index, &file))
		return false;
	dwarf_formudata(dwarf_attr(&call->entry, DW_AT_call_line, &attribute), &number);
	return set_line(&unit->entry, file, number, texts, line);
}

/* The declaration may lie in another unit than the function, and counts files as that one does. */
bool dwarf_declaration_line(struct dwarf_unit *within, Dwarf_Die *function,
			    struct intern_table *texts, struct source_line *line)
{
	Dwarf_Word index, number = 0;
	Dwarf_Attribute attribute;
	const char *file;
	Dwarf_Die unit;

	*line = (struct source_line){ 0 };
	dwarf_formudata(dwarf_inherited(function, DW_AT_decl_line, &attribute), &number);
	if (dwarf_formudata(dwarf_inherited(function, DW_AT_decl_file, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
		return true;
	if (dwarf_cu_getdwarf(attribute.cu) == within->split.view.dwarf)
		unit = within->entry;
	return find_file(&unit, index, &file) && set_line(&unit, file, number, texts, line);
}

void dwarf_unit_release(struct dwarf_unit *unit)
{
	dwarf_split_close(&unit->split);
	vector_for_each(body, &unit->bodies)
		ranges_release(&body->ranges);
	vector_release(&unit->bodies);
	vector_release(&unit->scopes);
	ranges_release(&unit->functions);
	ranges_release(&unit->whole.ranges);
}
