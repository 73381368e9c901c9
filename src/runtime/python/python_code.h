/*
 * The code objects of one process, found by any address in them. One may be freed and its memory
 * used again, so each is checked again when it is used, more seldom the longer it has lasted.
 */
#pragma once

#include "runtime/python/python_layout.h"

#define PYTHON_NO_OFFSET UINT32_MAX

struct python_code {
	uint64_t address;
	uint64_t serial;   /* no other has had this */
	uint64_t bytecode; /* its address, and below its size */
	uint32_t size;
	uint32_t frame_size; /* of a call on the thread's stack of frames; 0 for a generator's */
	bool is_hidden;	     /* it is the interpreter's own glue */

	uint64_t fingerprint, found_at, checked_at;
	uint32_t first_line;
	struct buffer name, file, lines;
	struct map frames; /* an offset in the bytecode -> its managed address */
};

/* A stretch of memory that belongs to a code object. */
struct python_range {
	uint64_t start, end;
	uint64_t code; /* its address */
	bool is_bytecode;
};

/* Set the first three members, and leave the rest zero. */
struct python_codes {
	const struct runtime_process *process;
	const struct python_layout *layout;
	uint64_t type; /* the address of PyCode_Type */

	struct map all;			    /* by address */
	VECTOR(struct python_range) ranges; /* in order */
	struct map barren;		    /* words that have led to no code object */
	uint64_t serials;
};

/* The results of these last until python_codes_trim(). They are NULL if there is no such object. */
struct python_code *python_code_at(struct python_codes *codes, uint64_t address);
/*
 * The one that a word points to or into. With `may_search`, it need not be known yet. `*offset` is
 * that of the instruction before the word, or PYTHON_NO_OFFSET.
 */
struct python_code *python_code_around(struct python_codes *codes, uint64_t word, bool may_search,
				       uint32_t *offset);
/* Makes one of its threads' copies of the bytecode known. Returns that copy's address, or 0. */
uint64_t python_code_copy(struct python_codes *codes, const struct python_code *code,
			  uint32_t index);
/* The managed address for an offset in its bytecode, or 0. */
uint64_t python_code_frame(const struct python_codes *codes, struct python_code *code,
			   uint32_t offset);
/* Forgets them all if they have become too many. */
void python_codes_trim(struct python_codes *codes);
void python_codes_release(struct python_codes *codes);
