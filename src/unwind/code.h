/* Reading machine code, in an image or in a living thread's memory. */
#pragma once

#include "base/cursor.h"
#include "binary/image.h"
#include "unwind/effect.h"

struct architecture;

struct code {
	const struct architecture *architecture;
	const struct image *image;
	int32_t tid; /* through which it is read if there is no image; 0 if it cannot be read */
};

bool code_read(const struct image *image, uint64_t address, void *bytes, size_t size);
/* Reads up to the end of the segment or mapping. Returns how much that was. */
size_t code_fetch(struct code code, uint64_t address, void *bytes, size_t size);
/* The procedure linkage table that holds the address, or NULL. */
const struct image_part *code_linkage_table(const struct image *image, uint64_t address);

enum {
	CODE_BLOCK_SIZE = 1024,
	LONGEST_INSTRUCTION = 15
};

/* Keeps the blocks that were read last. Set `code`, and leave the rest zero. */
struct code_reader {
	struct code code;
	struct code_block {
		uint64_t address;
		size_t size;
		unsigned char bytes[CODE_BLOCK_SIZE + LONGEST_INSTRUCTION];
	} blocks[4];
};

/* At least one instruction's bytes, valid until the next call. Empty if they cannot be read. */
struct cursor code_at(struct code_reader *reader, uint64_t address);
/* What cannot be read or decoded is a FLOW_STOP, with the size of the shortest instruction. */
struct effect code_decode(struct code_reader *reader, uint64_t address);
