/*
 * Go's own table of functions, the pclntab, as Go 1.16 and later lay it out. Its runtime needs it,
 * so a stripped program still has it. It does not change once it is open, and any thread may use
 * it.
 */
#pragma once

#include "base/cursor.h"
#include "binary/image.h"

/* The first release with each layout. */
enum go_layout {
	GO_LAYOUT_1_16,
	GO_LAYOUT_1_18,
	GO_LAYOUT_1_20
};

/* All zeros is a table without functions. Addresses are the file's own. */
struct go_table {
	void *section; /* owned, if it was read from an image */
	uint64_t count;
	uint64_t text_start;
	uint64_t function_data; /* where the trees of inlined calls count from; 0 if unknown */
	enum go_layout layout;
	uint8_t quantum;    /* of instructions' sizes */
	uint8_t word_size;  /* of a pointer */
	uint8_t field_size; /* in the list of functions */
	struct cursor names, units, files, programs, functions;
};

/* Layouts before GO_LAYOUT_1_18 have none of these. */
enum go_function_flags {
	GO_TOP_FRAME = 1, /* the runtime's own walks end here */
	GO_WRITES_SP = 2, /* it sets the stack pointer in a way that its table does not follow */
	GO_ASSEMBLY = 4
};

/* Its texts are the table's own. */
struct go_function {
	uint64_t entry;
	uint64_t end; /* the next function's entry, so padding is included */
	const char *name;
	uint8_t flags;
	uint32_t first_line; /* 0 before GO_LAYOUT_1_20 */

	/* Offsets, for the calls below. */
	uint32_t stack_program, file_program, line_program, inline_program;
	uint32_t unit, inline_tree;
};

/* A call that the compiler has replaced with the callee's code. */
struct go_inlined_call {
	const char *callee;
	uint32_t first_line; /* of the callee; 0 before GO_LAYOUT_1_20 */
	uint64_t site; /* an address whose line, and whose own inlined call, are the caller's */
};

/* `bytes` outlive the table. Returns false, and leaves it empty, if they are not a table. */
bool go_table_parse(struct go_table *go, const void *bytes, size_t size, bool swapped);
/* Leaves the table empty unless the image has Go code. It may set the image's shortage. */
void go_table_open(struct go_table *go, const struct image *image);
void go_table_release(struct go_table *go);

/* These return false where the table has no answer. `number` is below the table's count. */
MUST_CHECK bool go_table_function(const struct go_table *go, uint64_t number,
				  struct go_function *function);
MUST_CHECK bool go_table_find(const struct go_table *go, uint64_t address,
			      struct go_function *function);
/* How many bytes the function has lowered the stack pointer by, since its entry. */
MUST_CHECK bool go_table_stack_delta(const struct go_table *go, const struct go_function *function,
				     uint64_t address, uint32_t *delta);
/* The source of an instruction, which may be an inlined function's. */
MUST_CHECK bool go_table_line(const struct go_table *go, const struct go_function *function,
			      uint64_t address, const char **file, uint32_t *line);
/* The innermost inlined call that an instruction belongs to. `image` is the table's. */
MUST_CHECK bool go_table_inlined_call(const struct go_table *go, const struct image *image,
				      const struct go_function *function, uint64_t address,
				      struct go_inlined_call *call);
