/*
 * Rules: rows boiled down to eight bytes, for the frames that need only the stack pointer, the
 * frame pointer and the return address. That is nearly all of them.
 */
#pragma once

#include "process/address_space.h"
#include "unwind/architecture.h"

/* In a row's unit: a search for a mapping. */
enum {
	SEARCH_COST = 128
};

enum rule_kind {
	RULE_NO_MAPPING,
	RULE_FROM_STACK_POINTER, /* the frame address is that register + frame_offset */
	RULE_FROM_FRAME_POINTER,
	RULE_ENTRY,	      /* there is no caller */
	RULE_ROW,	      /* it takes the whole row */
	RULE_SWITCH,	      /* like RULE_FROM_FRAME_POINTER, on another stack: see switches.h */
	RULE_SWITCH_BY_DEPTH, /* the same for a GO_CALL_OF_C */
	RULE_PLANTED,	/* it is no frame, but where the first function of a stack returns to */
	RULE_NO_TABLES, /* there is no certain rule: see untabled.h */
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

/* The same from the code's ways out, whatever its tables say. */
struct rule rule_infer(const struct rule_source *source, const struct mapping *mapping,
		       uint64_t address, bool is_exact, struct row *row, struct image **image);
/* The same, taking a jump just ahead for a return: see epilogues_assume_return(). */
struct rule rule_assume_return(const struct rule_source *source, const struct mapping *mapping,
			       uint64_t address, bool is_exact, struct row *row,
			       struct image **image);
struct rule rule_of_row(const struct architecture *architecture, const struct row *row);
/* A reference to the image that holds an address, which becomes the image's own. Or NULL. */
struct image *rule_image_of(const struct rule_source *source, const struct mapping *mapping,
			    uint64_t *address);

/* Places in files whose rules were not cached yet: every place that a walk meets is once such. */
struct fresh_place {
	struct binary *binary;
	uint64_t place;
};

struct fresh_places {
	VECTOR(struct fresh_place) all;
	bool ran_out_of_memory;
};
