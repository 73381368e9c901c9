/*
 * Editions: telling apart the files that have lain at one path under one build id, or without any.
 * An edition has 24 bits, and goes into recordings. The upper 16 are a hash by which a reader knows
 * the file again. The lower 8 set apart files that share it, such as a stripped copy and its
 * original. These functions are part of the file format.
 */
#pragma once

#include "binary/image.h"

enum {
	EDITION_UNKNOWN = 0,
	/* The file had changed before it could be read, so no file is known to be this one. */
	EDITION_LOST = 1,
	EDITION_COPIES = 256,
};

/* The first of the editions that the file may have. */
uint32_t edition_of(const struct image *image);
/* A hash of what names the file's functions, which differs between copies that are not alike. */
uint64_t edition_hash_of_names(const struct image *image);

static inline bool edition_fits(uint32_t edition, const struct image *image)
{
	return edition == EDITION_UNKNOWN || edition - edition_of(image) < EDITION_COPIES;
}
