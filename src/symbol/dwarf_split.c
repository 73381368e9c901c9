/*
 * libdw ties a split unit to its skeleton only if it has opened the file by itself. So the unit
 * gets a view of its own here, with the skeleton's addresses among its sections.
 */
#include "symbol/dwarf_split.h"

#include <dwarf.h>

#include "binary/debug_file.h"
#include "symbol/dwarf_package.h"

struct wanted_unit {
	struct dwarf_split *split;
	struct dwarf_file *file;
	uint64_t id;
	struct cursor addresses, ranges;
};

static bool find_unit(struct dwarf_split *split, uint64_t wanted, struct shortage *shortage)
{
	uint8_t type;
	uint64_t id;
	int result;

	errno = 0;
	for (Dwarf_CU *unit = NULL; !(result = dwarf_get_units(split->view.dwarf, unit, &unit, NULL,
							       &type, &split->entry, NULL));)
		if (type == DW_UT_split_compile &&
		    !dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) && id == wanted)
			return true;
	shortage_check_errno(shortage, result > 0);
	return false;
}

/* A debug_file_test, which leaves the unit open if the file has it. */
static bool holds_unit(struct image *image, void *context)
{
	const struct wanted_unit *wanted = context;
	const struct dwarf_sections *sections = dwarf_file_read_split(wanted->file, image);
	struct dwarf_split *split = wanted->split;

	if (!sections)
		return false;
	struct dwarf_parts parts = dwarf_sections_whole(sections);

	if (cursor_left(&parts.of[SECTION_CU_INDEX]) && !dwarf_package_narrow(&parts, wanted->id))
		return false;
	parts.of[SECTION_TYPES] = parts.of[SECTION_LINE] = cursor_over(NULL, 0);
	parts.of[SECTION_ADDR] = wanted->addresses;
	parts.of[SECTION_RANGES] = wanted->ranges;
	split->lists = parts.of[SECTION_RNGLISTS];
	if (dwarf_view_open(&split->view, &parts, true, image->shortage) &&
	    find_unit(split, wanted->id, image->shortage))
		return true;
	dwarf_split_close(split);
	return false;
}

/* The section from the offset on that the attribute gives, which may be NULL. */
static struct cursor section_from(struct cursor section, Dwarf_Attribute *attribute)
{
	Dwarf_Word offset = 0;

	dwarf_formudata(attribute, &offset);
	cursor_bytes(&section, offset);
	return section;
}

const char *dwarf_split_name(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute)
					?: dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
}

bool dwarf_split_open(struct dwarf_split *split, struct dwarf_file *file, Dwarf_Die *skeleton)
{
	const struct dwarf_parts own = dwarf_sections_whole(&file->sections);
	struct wanted_unit wanted = { .split = split, .file = file };
	Dwarf_Attribute attribute;
	const char *name = dwarf_split_name(skeleton);

	if (!name || dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &wanted.id, NULL, NULL))
		return false;
	const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));

	wanted.addresses =
		section_from(own.of[SECTION_ADDR],
			     dwarf_attr(skeleton, DW_AT_addr_base, &attribute)
				     ?: dwarf_attr(skeleton, DW_AT_GNU_addr_base, &attribute));
	wanted.ranges = section_from(own.of[SECTION_RANGES],
				     dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &attribute));
	dwarf_lowpc(skeleton, &split->base);
	return debug_file_find_split(file->search, file->image,
				     &(struct split_name){ file->path, folder ?: "", name },
				     holds_unit, &wanted);
}

/* Where the list that a DWARF 5 attribute names begins in its section; 0 if it is damaged. */
static ptrdiff_t start_of_list(struct cursor lists, Dwarf_Attribute *attribute)
{
	const size_t size = cursor_left(&lists);
	const bool is_wide = cursor_u32(&lists) == UINT32_MAX;
	Dwarf_Word value;

	if (dwarf_formudata(attribute, &value))
		return 0;
	if (dwarf_whatform(attribute) == DW_FORM_rnglistx) {
		cursor_bytes(&lists, is_wide ? 16 : 8); /* the rest of the header */
		const size_t table = size - cursor_left(&lists);

		cursor_array(&lists, value, is_wide ? 8 : 4);
		value = table + (is_wide ? cursor_u64(&lists) : cursor_u32(&lists));
	}
	return !lists.failed && value < size ? (ptrdiff_t)value : 0;
}

ptrdiff_t dwarf_split_ranges(const struct dwarf_split *split, Dwarf_Die *entry, ptrdiff_t at,
			     Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
	Dwarf_Attribute list;

	if (at || !dwarf_attr(entry, DW_AT_ranges, &list))
		return dwarf_ranges(entry, at, base, start, end);
	/* libdw begins a list with a base of 0, but goes on with the base that it is given. */
	if (cursor_left(&split->lists)) {
		*base = split->base;
		at = start_of_list(split->lists, &list);
		return at ? dwarf_ranges(entry, at, base, start, end) : -1;
	}
	/* Before DWARF 5, every range counts from the base. */
	*base = 0;
	if ((at = dwarf_ranges(entry, 0, base, start, end)) > 0 && !*base) {
		*base = split->base;
		*start += split->base;
		*end += split->base;
	}
	return at;
}

void dwarf_split_close(struct dwarf_split *split)
{
	dwarf_view_close(&split->view);
}
