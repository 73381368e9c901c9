#include "symbol/dwarf_file.h"

#include "binary/debug_file.h"

static bool open_view(struct dwarf_file *file, const struct dwarf_sections *sections,
		      struct dwarf_view *view)
{
	const struct dwarf_parts parts = dwarf_sections_whole(sections);

	return dwarf_view_open(view, &parts, false, file->search->shortage);
}

static void close_lane(struct dwarf_lane *lane)
{
	dwarf_view_close(&lane->own);
	dwarf_view_close(&lane->shared);
}

Dwarf *dwarf_file_lane(struct dwarf_file *file, size_t number)
{
	struct dwarf_lane *lane = &file->lanes[number];

	if (lane->own.dwarf)
		return lane->own.dwarf;
	if (!open_view(file, &file->sections, &lane->own) ||
	    (file->is_partial && !open_view(file, &file->shared_sections, &lane->shared)))
		close_lane(lane);
	else if (file->is_partial)
		dwarf_setalt(lane->own.dwarf, lane->shared.dwarf);
	return lane->own.dwarf;
}

bool dwarf_file_open(struct dwarf_file *file, const struct search *search, struct image *image)
{
	AUTO(image_release) struct image *debug = debug_file_find(search, image, ".debug_info");

	file->search = search;
	file->image = image;
	if (!debug)
		return false;
	dwarf_sections_read(&file->sections, debug, false);
	file->path = image_real_path(debug);
	if (file->sections.shelf)
		file->aranges = image_read_section(debug, ".debug_aranges", &file->aranges_size);
	if ((file->is_partial = debug_file_is_partial(debug))) {
		AUTO(image_release)
		struct image *shared = debug_file_find_shared(search, image, debug);

		if (!shared)
			return false;
		dwarf_sections_read(&file->shared_sections, shared, false);
	}
	return dwarf_file_lane(file, 0);
}

const struct dwarf_sections *dwarf_file_read_split(struct dwarf_file *file,
						   const struct image *split)
{
	struct dwarf_sections *sections = map_pointer(&file->splits, split->stamp);

	if (sections)
		return sections;
	sections = calloc(1, sizeof(*sections));
	if (!shortage_check(split->shortage,
			    sections && map_set_pointer(&file->splits, split->stamp, sections))) {
		free(sections);
		return NULL;
	}
	dwarf_sections_read(sections, split, true);
	return sections;
}

void dwarf_file_close(struct dwarf_file *file)
{
	for (size_t i = 0; i < COUNT_OF(file->lanes); i++)
		close_lane(&file->lanes[i]);
	free(take(file->path));
	free(take(file->aranges));
	dwarf_sections_release(&file->sections);
	dwarf_sections_release(&file->shared_sections);
	map_for_each(slot, &file->splits) {
		dwarf_sections_release(slot->pointer);
		free(slot->pointer);
	}
	map_release(&file->splits);
}
