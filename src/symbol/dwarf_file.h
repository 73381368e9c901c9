/* A binary's DWARF, found and read into memory. Only a shelf holds a descriptor. All zeros is
 * closed. */
#pragma once

#include "base/jobs.h"
#include "base/map.h"
#include "binary/search.h"
#include "symbol/dwarf_view.h"

/* What one thread reads a file through. */
struct dwarf_lane {
	struct dwarf_view own, shared;
};

struct dwarf_file {
	const struct search *search; /* its shortage is set if memory runs out */
	const struct image *image;   /* of the binary */
	char *path;		     /* where the DWARF really lies, or NULL */
	struct dwarf_sections sections;
	void *aranges; /* read only with a shelf */
	size_t aranges_size;
	/* What dwz has moved into a file that several binaries share. */
	bool is_partial;
	struct dwarf_sections shared_sections;
	struct dwarf_lane lanes[JOBS_WIDTH_LIMIT]; /* the first is open from the start */
	struct map splits; /* the stamp of a .dwo or .dwp file -> its sections */
};

/*
 * `search` and `image` must outlive the file. False if there is no DWARF, or only a part of it.
 * Close the file in either case.
 */
bool dwarf_file_open(struct dwarf_file *file, const struct search *search, struct image *image);
/* Opens that lane unless it is open. NULL if it cannot be. Threads may ask for different ones. */
Dwarf *dwarf_file_lane(struct dwarf_file *file, size_t number);
/* The sections of a .dwo or .dwp file, which last as long as `file`. NULL if memory ran out. */
const struct dwarf_sections *dwarf_file_read_split(struct dwarf_file *file,
						   const struct image *split);
void dwarf_file_close(struct dwarf_file *file);
