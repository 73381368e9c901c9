/*
 * Rules: rows boiled down to eight bytes, for the frames that need only the stack pointer, the
 * frame pointer and the return address. That is nearly all of them.
 */
#pragma once

#include "process/address_space.h"
#include "unwind/architecture.h"

/* In a row's unit: a search for a mapping, and following code as far as is ever done. */
enum {
	SEARCH_COST = 128,
	INFERENCE_COST = 2048
};

enum rule_kind {
	RULE_NO_MAPPING,
	RULE_FROM_STACK_POINTER, /* the frame address is that register + frame_offset */
	RULE_FROM_FRAME_POINTER,
	RULE_ENTRY,	/* there is no caller */
	RULE_ROW,	/* it takes the whole row */
	RULE_NO_TABLES, /* a frame pointer is the only hope */
	RULE_NO_BINARY, /* nothing says whether the code keeps one, so it could skip frames */
};

/* In words of 8 bytes. A slot counts down from the frame address; 0 means still in its register. */
struct rule {
	uint16_t kind;
	uint16_t frame_offset;
	uint16_t return_slot;
	uint16_t frame_pointer_slot;
};

static inline bool rule_is_quick(struct rule rule)
{
	return rule.kind == RULE_FROM_STACK_POINTER || rule.kind == RULE_FROM_FRAME_POINTER;
}

/* Where rules come from. */
struct rule_source {
	const struct architecture *architecture; /* NULL if we cannot unwind it */
	struct binary_store *binaries;
	bool is_live; /* the sampled threads are running now, so their memory may be read */
};

/*
 * The rule for an address in a mapping, which may be NULL. For the kinds up to RULE_ROW, `row` is
 * filled too, and is valid until the caller releases `*image`. Its cost is set for every kind.
 */
struct rule rule_find(const struct rule_source *source, const struct mapping *mapping,
		      uint64_t address, bool is_exact, struct row *row, struct image **image);

/*
 * What following code shows where rule_find() gave RULE_NO_TABLES. The rule is less certain than
 * those: check where it leads. Generated code is read through `tid`, which may be 0.
 */
struct rule rule_follow(const struct rule_source *source, const struct mapping *mapping,
			int32_t tid, uint64_t address, bool is_exact);

/* What lies before a word that points into code. */
enum call_site {
	CALL_SITE_UNMAPPED,
	CALL_SITE_NONE,	     /* no call, though signals and runtimes plant such return addresses */
	CALL_SITE_OF_TABLED, /* a direct call of a function that has unwind tables */
	CALL_SITE_PUSHED,    /* no call, but generated code, where interpreters push and jump */
	CALL_SITE_OTHER,     /* any other call, or code that cannot be read */
};

/* `tid` is the thread through which generated code is read, or 0. */
enum call_site rule_call_site(const struct rule_source *source, const struct mapping *mapping,
			      int32_t tid, uint64_t return_address);

/* Places in files whose rules were not cached yet: every place that a walk meets is once such. */
struct fresh_place {
	struct binary *binary;
	uint64_t place;
};

struct fresh_places {
	VECTOR(struct fresh_place) all;
	bool ran_out_of_memory;
};
