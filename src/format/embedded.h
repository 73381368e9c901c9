/* The symbol tables that hiperf and simpleperf embed in their files, in one common form. */
#pragma once

#include "base/build_id.h"
#include "base/cursor.h"

/* How the start of a symbol relates to memory. */
enum embedded_basis {
	EMBEDDED_ABSOLUTE,   /* the start is the address at which the code ran */
	EMBEDDED_IN_FILE,    /* `address` lies at `offset` in the file */
	EMBEDDED_IN_MAPPING, /* `address` lies at `offset` in the mapping */
};

/* Its strings point into the input, and need not end in a NUL. */
struct embedded_symbol {
	uint64_t start;
	uint64_t size; /* 0 if it extends to the next symbol */
	struct cursor name;
};

struct embedded_file {
	struct cursor path;
	struct build_id build_id;
	bool in_kernel;
	enum embedded_basis basis;
	uint64_t address;
	uint64_t offset;

	/* `read_symbol` reads the next symbol from `symbols`, and returns false at the end. */
	struct cursor symbols;
	bool (*read_symbol)(struct cursor *symbols, struct embedded_symbol *symbol);
};

/*
 * Reads the next file's table from a feature. Returns false at the end, or at damage, which also
 * fails the cursor.
 */
typedef bool embedded_reader_fn(struct cursor *feature, struct embedded_file *file);
