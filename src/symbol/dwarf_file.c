#include "symbol/dwarf_file.h"

#include "binary/debug_file.h"

static bool read_dwarf(const struct image *image, struct dwarf_sections *sections,
		       struct dwarf_view *view)
{
	if (!image)
		return false;
	dwarf_sections_read(sections, image, false);
	const struct dwarf_parts parts = dwarf_sections_whole(sections);

	return dwarf_view_open(view, &parts, false, image->shortage);
}

bool dwarf_file_open(struct dwarf_file *file, const struct search *search, struct image *image)
{
	AUTO(image_release) struct image *debug = debug_file_find(search, image, ".debug_info");

	file->search = search;
	file->image = image;
	if (!read_dwarf(debug, &file->sections, &file->view))
		return false;
	file->path = image_real_path(debug);
	if (!debug_file_is_partial(debug))
		return true;
	AUTO(image_release) struct image *shared = debug_file_find_shared(search, image, debug);

	if (!read_dwarf(shared, &file->shared_sections, &file->shared_view))
		return false;
	dwarf_setalt(file->view.dwarf, file->shared_view.dwarf);
	return true;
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
	dwarf_view_close(&file->view);
	dwarf_view_close(&file->shared_view);
	free(take(file->path));
	dwarf_sections_release(&file->sections);
	dwarf_sections_release(&file->shared_sections);
	map_for_each(slot, &file->splits) {
		dwarf_sections_release(slot->pointer);
		free(slot->pointer);
	}
	map_release(&file->splits);
}
