/* Call frame information: the entries of .eh_frame and .debug_frame, and the programs in them. */
#pragma once

#include "unwind/row.h"

/* A section whose bytes are read from its file as they are first needed. */
struct cfi_section {
	unsigned char *bytes;
	size_t size;
	uint64_t address;
	bool is_debug_frame;
	bool is_narrow; /* addresses have 32 bits */
	int fd;
	uint64_t file_offset;
	bool *present; /* for each block; NULL if all of `bytes` is there */
};

/* What the functions that share a common entry (a CIE) have in common. */
struct cfi_common {
	size_t offset; /* + 1, so that 0 is none */
	uint64_t code_factor;
	int64_t data_factor;
	uint8_t address_encoding;
	bool has_augmentation;
	struct row first_row;
};

/* One function's entry (an FDE). */
struct cfi_function {
	uint64_t start;
	uint64_t size;
	struct cursor program;
};

enum cfi_entry {
	CFI_FUNCTION,
	CFI_OTHER,
	CFI_END
};

/* Sets up a section that lies in a file. Returns false if memory ran out. */
MUST_CHECK bool cfi_section_open(struct cfi_section *section, int fd, uint64_t file_offset,
				 size_t size, uint64_t address);
void cfi_section_release(struct cfi_section *section);

/* Reads an address in one of the DW_EH_PE encodings. The cursor is over `section`. */
uint64_t cfi_read_address(const struct cfi_section *section, struct cursor *cursor,
			  uint8_t encoding);

/*
 * Reads the entry at `*offset`, and moves that to the next. For a function, `common` is brought up
 * to date: pass the same one again, since most functions share it.
 */
enum cfi_entry cfi_read_entry(struct cfi_section *section, size_t *offset,
			      struct cfi_common *common, struct cfi_function *function);

/* Runs `program`, which begins at `start`, on `row` until that holds for `address`. */
MUST_CHECK bool cfi_run(const struct cfi_section *section, const struct cfi_common *common,
			struct cursor program, uint64_t start, uint64_t address, struct row *row);
