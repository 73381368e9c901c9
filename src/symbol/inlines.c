#include "symbol/inlines.h"

#include <dwarf.h>

#include "symbol/dwarf_file.h"
#include "symbol/dwarf_functions.h"

struct inlines {
	struct inlines_options options;
	struct binary_store *store;
	bool told_of_change;
	struct image *image; /* NULL without DWARF */
	struct dwarf_file file;
	struct dwarf_functions functions;
	VECTOR(struct dwarf_unit) units;
	struct ranges ranges; /* of the units */
};

/*
 * Turns a unit's number into the owner of its ranges, and back. Every unit that had a copy of a
 * function may claim its code, and the copy that linkers keep is the first.
 */
static uint32_t reversed(size_t number)
{
	return NO_RANGE - 1 - (uint32_t)number;
}

/* .debug_aranges would be quicker to read, but clang leaves it out and so it can be incomplete. */
static bool index_units(struct inlines *inlines)
{
	Dwarf_Die entry;
	uint8_t type;
	int result;

	errno = 0;
	for (Dwarf_CU *unit = NULL; !(result = dwarf_get_units(inlines->file.view.dwarf, unit,
							       &unit, NULL, &type, &entry, NULL));)
		/* Before DWARF 5, libdw takes a skeleton with children for a split unit. */
		if ((type == DW_UT_compile || type == DW_UT_skeleton ||
		     type == DW_UT_split_compile) &&
		    dwarf_fetch_head(&entry) &&
		    (!dwarf_add_ranges(NULL, &entry, reversed(inlines->units.count),
				       &inlines->ranges) ||
		     !vector_push(&inlines->units, (struct dwarf_unit){ .entry = entry })))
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

bool inlines_find(struct inlines *inlines, uint64_t place, struct source_frames *frames)
{
	const struct inlines_options *options = &inlines->options;
	struct source_frame frame = { 0 };
	uint32_t owner = NO_RANGE;
	uint64_t address = 0;

	frames->all.count = 0;
	if (inlines->image && image_address_of(inlines->image, place, &address))
		owner = ranges_find(&inlines->ranges, address);
	if (owner != NO_RANGE && has_unit(inlines, reversed(owner))) {
		struct dwarf_unit *unit = &inlines->units.items[reversed(owner)];

		if ((options->lines &&
		     !dwarf_unit_line(unit, address, options->texts, &frame.at)) ||
		    (options->calls && !add_calls(inlines, unit, address, &frame, frames)))
			return false;
	}
	return vector_push(&frames->all, frame);
}
