/*
 * The unwind tables of one image: .eh_frame first, then .debug_frame. They are opened on first
 * use, read in part, and freed with the image. Any thread may use them. If memory runs out, a
 * look-up finds nothing and sets the image's shortage.
 */
#pragma once

#include "binary/image.h"
#include "unwind/row.h"

/* Finds the row for one of the image's own addresses. It is valid while the image is. */
MUST_CHECK bool tables_find_row(struct image *image, uint64_t address, struct row *row);
/* Finds the bounds of the function that holds the address. */
MUST_CHECK bool tables_find_function(struct image *image, uint64_t address, uint64_t *start,
				     uint64_t *size);
/* Where the first function above the address starts, or UINT64_MAX. */
uint64_t tables_next_function(struct image *image, uint64_t address);
