/*
 * The unwind tables of one image: .eh_frame first, then .debug_frame. They are opened on first
 * use, read in part, and freed with the image. Any thread may use them. If memory runs out, a
 * look-up finds nothing and sets the image's shortage.
 */
#pragma once

#include "binary/go_table.h"
#include "unwind/inference.h"

/* Finds the row for one of the image's own addresses. It is valid while the image is. */
MUST_CHECK bool tables_find_row(struct image *image, uint64_t address, struct row *row);
/* Finds the bounds of the function that holds the address. */
MUST_CHECK bool tables_find_function(struct image *image, uint64_t address, uint64_t *start,
				     uint64_t *size);
/* Where the first function above the address starts, or UINT64_MAX. */
uint64_t tables_next_function(struct image *image, uint64_t address);
/*
 * What its code has shown, or NULL. Call nothing else here until tables_unlock(), in either case.
 */
struct inference *tables_lock_inference(struct image *image);
void tables_unlock(struct image *image);
/* Go's own table, which needs no lock. Or NULL. */
const struct go_table *tables_of_go(struct image *image);
