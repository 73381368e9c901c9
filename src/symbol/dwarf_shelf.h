/*
 * A large .debug_info of which only the wanted units are read. Most of a big program's DWARF is
 * that section, and samples lie in few of its units. What has not been read is zeros, and takes no
 * memory.
 */
#pragma once

#include "base/vector.h"
#include "binary/image.h"

enum {
	/* A smaller section is read whole, and costs no descriptor. */
	SHELF_LEAST = 16 * MIB,
	/* So much of the start of every unit is there from the beginning. */
	SHELF_HEAD = 4 * KIB
};

struct shelved_unit {
	uint64_t end;
	bool is_fetched;
};

struct dwarf_shelf {
	unsigned char *bytes; /* zeros follow them */
	size_t size;

	int fd;
	uint64_t offset; /* of the section in the file */
	uint64_t stamp;
	off_t file_size;
	struct build_id build_id;
	VECTOR(struct shelved_unit) units;
};

/* NULL if it cannot be read. */
struct dwarf_shelf *dwarf_shelf_open(const struct image *image, const struct image_part *section);
/* Reads the unit that holds `address`. False if none does, or the file has changed. */
bool dwarf_shelf_fetch(struct dwarf_shelf *shelf, const void *address);
void dwarf_shelf_free(struct dwarf_shelf *shelf);
