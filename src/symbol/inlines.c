#include "symbol/inlines.h"

#include <dwarf.h>

#include "symbol/dwarf_file.h"
#include "symbol/dwarf_functions.h"
#include "symbol/dwarf_peek.h"

enum {
	UNITS_PER_THREAD = 4 /* at the least */
};

struct expected {
	uint32_t unit;
	uint64_t address;
};

struct inlines {
	struct inlines_options options;
	struct binary_store *store;
	bool told_of_change;
	struct image *image; /* NULL without DWARF */
	struct dwarf_file file;
	struct dwarf_functions functions;
	VECTOR(struct dwarf_unit) units;
	struct ranges ranges; /* of the units */

	VECTOR(struct expected) expected; /* in units that are not decoded */
	atomic_size_t next_expected;
	atomic_size_t next_lane;
};

/*
 * Turns a unit's number into the owner of its ranges, and back. Every unit that had a copy of a
 * function may claim its code, and the copy that linkers keep is the first.
 */
static uint32_t reversed(size_t number)
{
	return NO_RANGE - 1 - (uint32_t)number;
}

/* .debug_aranges is quicker to read than a unit, but lacks those that clang has made. */
static bool index_unit(struct inlines *inlines, Dwarf_Die *entry, struct cursor *aranges)
{
	const uint32_t owner = reversed(inlines->units.count);
	const size_t before = inlines->ranges.all.count;

	if (!dwarf_peek_unit_ranges(aranges, dwarf_dieoffset(entry) - dwarf_cuoffset(entry), owner,
				    &inlines->ranges))
		return false;
	if (inlines->ranges.all.count == before && dwarf_fetch_head(entry) &&
	    !dwarf_add_ranges(NULL, entry, owner, &inlines->ranges))
		return false;
	return vector_push(&inlines->units, (struct dwarf_unit){ .entry = *entry });
}

static bool index_units(struct inlines *inlines)
{
	struct dwarf_file *file = &inlines->file;
	Dwarf *dwarf = dwarf_file_lane(file, 0);
	struct cursor aranges = cursor_over(file->aranges, file->aranges_size);
	Dwarf_Die entry;
	uint8_t type;
	int result;

	aranges.swapped = file->sections.swapped;
	errno = 0;
	for (Dwarf_CU *unit = NULL;
	     !(result = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &entry, NULL));)
		/* Before DWARF 5, libdw takes a skeleton with children for a split unit. */
		if ((type == DW_UT_compile || type == DW_UT_skeleton ||
		     type == DW_UT_split_compile) &&
		    !index_unit(inlines, &entry, &aranges))
			return false;
	if (result < 0 && errno == ENOMEM)
		return false;
	ranges_sort(&inlines->ranges);
	return true;
}

struct inlines *inlines_open(struct binary_store *store, struct binary *binary,
			     const struct inlines_options *options)
{
	AUTO(image_release) struct image *image = binary_store_richest_image(store, binary);
	struct inlines *inlines = calloc(1, sizeof(*inlines));

	if (!inlines)
		return NULL;
	inlines->options = *options;
	inlines->store = store;
	if (!image || !dwarf_file_open(&inlines->file, binary_store_search(store), image) ||
	    !image_is_intact(image)) {
		dwarf_file_close(&inlines->file);
		return inlines;
	}
	inlines->functions = (struct dwarf_functions){ .texts = options->texts,
						       .search = binary_store_search(store),
						       .image = image,
						       .built = image->modified.tv_sec };
	inlines->image = take(image);
	if (index_units(inlines))
		return inlines;
	inlines_free(inlines);
	return NULL;
}

void inlines_free(struct inlines *inlines)
{
	if (!inlines)
		return;
	vector_for_each(unit, &inlines->units)
		dwarf_unit_release(unit);
	vector_release(&inlines->units);
	vector_release(&inlines->expected);
	ranges_release(&inlines->ranges);
	dwarf_functions_release(&inlines->functions);
	dwarf_file_close(&inlines->file);
	image_release(&inlines->image);
	free(inlines);
}

bool inlines_has_dwarf(const struct inlines *inlines)
{
	return inlines->units.count > 0;
}

/* Adds a frame for each inlined call, and makes `frame` that of the function around them. */
static bool add_calls(struct inlines *inlines, struct dwarf_unit *unit, uint64_t address,
		      struct source_frame *frame, struct source_frames *frames)
{
	uint32_t number;

	if (!dwarf_unit_find_scope(unit, &inlines->file, address, &number))
		return false;
	if (number == NO_RANGE)
		return dwarf_functions_describe_code(&inlines->functions, unit, address,
						     &frame->function);
	for (;;) {
		struct dwarf_scope *scope = &unit->scopes.items[number];

		if (!(frame->function =
			      dwarf_functions_describe(&inlines->functions, unit, number)))
			return false;
		if ((number = scope->caller) == NO_RANGE)
			return true;
		if (!vector_push(&frames->all, *frame) ||
		    (inlines->options.lines &&
		     !dwarf_unit_call_line(unit, scope, inlines->options.texts, &frame->at)))
			return false;
	}
}

/* Without its entries, a unit's lines would go to the wrong functions. */
static bool has_unit(struct inlines *inlines, uint32_t number)
{
	if (dwarf_fetch_unit(&inlines->units.items[number].entry))
		return true;
	if (!inlines->told_of_change)
		binary_store_tell_of_change(inlines->store, inlines->file.path ?: "a binary");
	inlines->told_of_change = true;
	return false;
}

static uint32_t owner_of(const struct inlines *inlines, uint64_t place, uint64_t *address)
{
	return inlines->image && image_address_of(inlines->image, place, address)
		       ? ranges_find(&inlines->ranges, *address)
		       : NO_RANGE;
}

bool inlines_find(struct inlines *inlines, uint64_t place, struct source_frames *frames)
{
	const struct inlines_options *options = &inlines->options;
	struct source_frame frame = { 0 };
	uint64_t address = 0;
	const uint32_t owner = owner_of(inlines, place, &address);

	frames->all.count = 0;
	if (owner != NO_RANGE && has_unit(inlines, reversed(owner))) {
		struct dwarf_unit *unit = &inlines->units.items[reversed(owner)];

		unit->is_in_use = true;
		if ((options->lines &&
		     !dwarf_unit_line(unit, address, options->texts, &frame.at)) ||
		    (options->calls && !add_calls(inlines, unit, address, &frame, frames)))
			return false;
	}
	return vector_push(&frames->all, frame);
}

/* Split units are left out, since they share their files. */
bool inlines_expect(struct inlines *inlines, uint64_t place)
{
	uint64_t address = 0;
	const uint32_t owner = owner_of(inlines, place, &address);

	if (inlines->next_lane) {
		inlines->expected.count = 0;
		inlines->next_expected = 0;
		inlines->next_lane = 0;
	}
	if (owner == NO_RANGE)
		return true;
	struct dwarf_unit *unit = &inlines->units.items[reversed(owner)];

	return unit->is_in_use || !dwarf_fetch_head(&unit->entry) ||
	       dwarf_split_name(&unit->entry) ||
	       vector_push(&inlines->expected, (struct expected){ reversed(owner), address });
}

static int by_unit(const void *first, const void *second)
{
	const struct expected *a = first, *b = second;

	return COMPARE(a->unit, b->unit) ?: COMPARE(a->address, b->address);
}

size_t inlines_plan(struct inlines *inlines, size_t most)
{
	size_t units = 0;

	if (inlines->next_lane)
		return 0;
	vector_sort(&inlines->expected, by_unit);
	vector_for_each(expected, &inlines->expected)
		units += expected == inlines->expected.items || expected->unit != expected[-1].unit;
	return MIN(most, (units + UNITS_PER_THREAD - 1) / UNITS_PER_THREAD);
}

/* Takes the addresses of the next unit for this thread, and returns how many they are. */
static size_t claim_unit(struct inlines *inlines, const struct expected **first)
{
	const struct expected *all = inlines->expected.items;
	size_t start = inlines->next_expected, end;

	do
		for (end = start;
		     end < inlines->expected.count && all[end].unit == all[start].unit;)
			end++;
	while (!atomic_compare_exchange_weak(&inlines->next_expected, &start, end));
	*first = all + start;
	return end - start;
}

void inlines_decode(void *argument)
{
	struct inlines *inlines = argument;
	Dwarf *lane = dwarf_file_lane(&inlines->file, inlines->next_lane++);
	const struct expected *first;
	Dwarf_Die entry;
	uint32_t scope;

	for (size_t count; lane && (count = claim_unit(inlines, &first));) {
		struct dwarf_unit *unit = &inlines->units.items[first->unit];

		if (!dwarf_offdie(lane, dwarf_dieoffset(&unit->entry), &entry) ||
		    !dwarf_fetch_unit(&entry))
			continue;
		unit->entry = entry;
		unit->is_in_use = true;
		/* libdw remembers a failure as a table's damage, so its cause counts now. */
		errno = 0;
		shortage_check_errno(inlines->file.search->shortage,
				     inlines->options.lines
					     ? dwarf_getsrc_die(&unit->entry, first->address) !=
						       NULL
					     : dwarf_unit_files(&unit->entry) != NULL);
		for (size_t i = 0; i < count && inlines->options.calls; i++)
			shortage_check(inlines->file.search->shortage,
				       dwarf_unit_find_scope(unit, &inlines->file, first[i].address,
							     &scope));
	}
}
