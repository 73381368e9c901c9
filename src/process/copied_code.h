/*
 * Finding the code of files in a live process's other memory. A program gets its text onto huge
 * pages by putting a copy at the same address, after which the kernel no longer tells of the file.
 *
 * The rest of such a file is still mapped beside the copy, or it is the process's program. That
 * says which bytes to expect, and only memory that holds them counts.
 */
#pragma once

#include "binary/binary.h"

struct code_copy {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* of `start` in the file */
	const struct binary *binary;
};

typedef VECTOR(struct code_copy) code_copies;

/* Whether a mapping of this name is memory that a program can have filled itself. */
bool may_hold_copied_code(const char *name);
/*
 * Replaces `copies` with those that the process has now between two addresses, in their order.
 * Returns false if memory ran out.
 */
MUST_CHECK bool copied_code_find(struct binary_store *store, int32_t pid, uint64_t from,
				 uint64_t to, code_copies *copies);
