/*
 * The functions of one process, found by any address in their bytecode. One may be freed and its
 * memory used again, so each is checked again when it is used, more seldom the longer it has
 * lasted.
 */
#pragma once

#include "runtime/heap/heap_frames.h"

enum {
	HEAP_HEADER_SIZE = 512,
	HEAP_BYTECODE_LIMIT = 1 << 24
};

struct heap_code {
	uint64_t address; /* of its header */
	uint64_t serial;  /* a hash of its name, place and frame size */

	/* The runtime fills these in. The texts end with a NUL. */
	uint64_t bytecode; /* its address, and below its size */
	uint32_t size;
	uint32_t frame_size; /* of a call on the thread's stack of frames; 0 for a generator's */
	uint32_t first_line;
	bool is_hidden; /* it is the interpreter's own glue */
	uint64_t owner; /* for the runtime's own use */
	struct buffer name, file, lines;

	uint64_t fingerprint;
	uint64_t found_at, checked_at, filled_at, doubted_until, next_doubt;
	unsigned checks;
	struct map frames; /* an offset in the bytecode -> its managed address */
};

struct heap_header {
	unsigned char bytes[HEAP_HEADER_SIZE];
	bool is_whole; /* it can be filled from; read_header() may clear this */
};

/* 0 for an offset that lies outside. */
static inline uint64_t heap_header_word(const struct heap_header *header, int32_t offset)
{
	return offset >= 0 && offset <= HEAP_HEADER_SIZE - 8 ? load_u64(header->bytes + offset) : 0;
}

struct heap_codes;

struct heap_code_type {
	/* Returns a hash of what a function never changes, or 0 if there is none at the address. */
	uint64_t (*read_header)(const struct runtime_process *process, uint64_t address,
				struct heap_header *header);
	bool (*fill)(const struct runtime_process *process, struct heap_code *code,
		     const struct heap_header *header);
	uint32_t (*line_at)(const struct runtime_process *process, const struct heap_code *code,
			    uint32_t offset);
	/* Tries to make the function known that holds an instruction, which ran in `frame`. */
	void (*search)(struct heap_codes *codes, uint64_t instruction, uint64_t frame);
};

/* Bytecode, or a copy of it. */
struct heap_range {
	uint64_t start, end;
	uint64_t code, fingerprint;
};

/* Set the first two members, and leave the rest zero. */
struct heap_codes {
	const struct runtime_process *process;
	const struct heap_code_type *type;

	struct map all;			  /* by address */
	VECTOR(struct heap_range) ranges; /* in order */
	size_t size;			  /* of their lines, in bytes */
};

/* The results of these last until heap_codes_trim(). They are NULL if there is no such function. */
struct heap_code *heap_code_at(struct heap_codes *codes, uint64_t address);
/* A known one. `*offset` becomes that of the instruction before the word, or HEAP_NO_OFFSET. */
struct heap_code *heap_code_around(struct heap_codes *codes, uint64_t word, uint32_t *offset);
MUST_CHECK bool heap_code_add_copy(struct heap_codes *codes, const struct heap_code *code,
				   uint64_t bytecode);
/* The managed address for an offset in its bytecode, or 0. */
uint64_t heap_code_frame(const struct heap_codes *codes, struct heap_code *code, uint32_t offset);
/* Fills in what a frame takes from its function. */
void heap_code_describe(const struct heap_codes *codes, struct heap_code *code, uint64_t offset,
			struct heap_frame *frame);
/* Forgets them all if they have become too many. */
void heap_codes_trim(struct heap_codes *codes);
void heap_codes_release(struct heap_codes *codes);
