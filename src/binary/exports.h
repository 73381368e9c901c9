/* Finding one symbol of an image by its name. */
#pragma once

#include "binary/image.h"

struct exported {
	uint64_t address; /* the file's own */
	uint64_t size;
};

/* Among those that a 64-bit image of our byte order exports. It takes a few small reads. */
MUST_CHECK bool exports_find(const struct image *image, const char *name, struct exported *found);
/* The same, and then among all of .symtab, which is read whole. It may set the image's shortage. */
MUST_CHECK bool exports_find_private(const struct image *image, const char *name,
				     struct exported *found);
