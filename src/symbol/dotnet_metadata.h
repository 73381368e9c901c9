/*
 * The tables and heaps of a .NET assembly's metadata (ECMA-335, partition II, chapters 22 and 24).
 */
#pragma once

#include "base/cursor.h"

enum metadata_table {
	TABLE_MODULE = 0x00,
	TABLE_TYPE_REF = 0x01,
	TABLE_TYPE_DEF = 0x02,
	TABLE_METHOD_DEF = 0x06,
	TABLE_MEMBER_REF = 0x0a,
	TABLE_TYPE_SPEC = 0x1b,
	TABLE_ASSEMBLY_REF = 0x23,
	TABLE_NESTED_CLASS = 0x29,
	TABLE_COUNT /* of those that are read */
};

enum {
	METADATA_COLUMN_LIMIT = 9
};

/* It points into the bytes that it was opened on. All zeros has no rows. */
struct metadata {
	struct cursor strings, blobs;
	struct {
		struct cursor rows;
		uint32_t count;
		uint8_t starts[METADATA_COLUMN_LIMIT + 1]; /* of its columns, and of the next row */
	} tables[TABLE_COUNT];
};

/* Leaves it without rows if the bytes are not sound. */
void metadata_open(struct metadata *metadata, struct cursor root);
/* Rows count from 1, and columns from 0. A row that does not exist holds zeros. */
uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
		       unsigned column);
/* In a table that is sorted by that column, the last row that holds at most `value`; or 0. */
uint32_t metadata_last_row(const struct metadata *metadata, enum metadata_table table,
			   unsigned column, uint32_t value);
/* The string heap from that index on, and the blob at one. */
struct cursor metadata_string(const struct metadata *metadata, uint32_t index);
struct cursor metadata_blob(const struct metadata *metadata, uint32_t index);
/* Reads a compressed integer, as in signatures. */
uint32_t metadata_next_number(struct cursor *cursor);
