/*
 * The unwind tables that a JIT has put in its jitdump. Each is a small .eh_frame, and belongs to
 * the function that is announced next. One thread uses a set. All zeros is an empty one.
 */
#pragma once

#include "binary/jitdump_file.h"
#include "unwind/rule.h"

struct jit_table {
	uint64_t start, size, since; /* of the function */
	uint64_t offset;	     /* of the .eh_frame in the file */
	uint32_t table_size;	     /* 0 if the function has none */
};

/* One of the functions that have touched a block of code. Both numbers count from 1. */
struct jit_link {
	uint32_t function;
	uint32_t earlier;
};

/* Of one process. */
struct jit_tables {
	struct jitdump_file file;
	struct jit_table next;
	VECTOR(struct jit_table) functions;
	VECTOR(struct jit_link) links;
	struct map newest_links; /* by block of code */
};

/* `fd` is the jitdump, which may have grown. Returns RULE_NO_TABLES if that has no rule. */
struct rule jit_tables_find_rule(struct jit_tables *tables, const struct architecture *architecture,
				 struct shortage *shortage, int fd, uint64_t address,
				 uint64_t time);
void jit_tables_release(struct jit_tables *tables);
