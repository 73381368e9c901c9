#include "symbol/sources.h"

static bool find_generated(const struct sources *sources, uint64_t place, struct source_line *at)
{
	const char *file;
	uint32_t line;

	if (!sources->options.lines ||
	    !jit_set_line(sources->jit, sources->binary, place, &file, &line))
		return true;
	*at = (struct source_line){ intern_text(sources->options.texts, file), line };
	return at->file;
}

static void seek_go(struct sources *sources)
{
	AUTO(image_release)
	struct image *image = binary_store_richest_image(sources->store, sources->binary);

	sources->has_sought_go = true;
	if (image)
		go_calls_open(&sources->go, image);
}

bool sources_open(struct sources *sources, uint64_t place)
{
	if (!sources->has_sought_go)
		seek_go(sources);
	return sources->dwarf || sources->skips_dwarf || go_calls_cover(&sources->go, place) ||
	       (sources->dwarf = inlines_open(sources->store, sources->binary, &sources->options));
}

bool sources_use_dwarf(const struct sources *sources, uint64_t place)
{
	return sources->dwarf && inlines_has_dwarf(sources->dwarf) &&
	       !go_calls_cover(&sources->go, place);
}

/* A Go table that is too old to give inlined calls still has lines. */
static bool find_in_file(struct sources *sources, uint64_t place, struct source_frames *frames)
{
	return sources_open(sources, place) &&
	       (sources_use_dwarf(sources, place)
			? inlines_find(sources->dwarf, place, frames)
			: go_calls_find(&sources->go, place, &sources->options, frames));
}

bool sources_find(struct sources *sources, uint64_t place, struct source_frames *frames)
{
	struct source_frame frame = { 0 };

	if (binary_has_file(sources->binary) && (sources->options.calls || sources->options.lines))
		return find_in_file(sources, place, frames);
	frames->all.count = 0;
	return (sources->binary->kind != BINARY_ANONYMOUS ||
		find_generated(sources, place, &frame.at)) &&
	       vector_push(&frames->all, frame);
}

bool sources_know_calls(const struct sources *sources, uint64_t place)
{
	return go_calls_cover(&sources->go, place) ||
	       (sources->dwarf && inlines_has_dwarf(sources->dwarf));
}

void sources_release(struct sources *sources)
{
	go_calls_release(&sources->go);
	sources->go = (struct go_calls){ 0 };
	sources->has_sought_go = false;
	inlines_free(take(sources->dwarf));
}
