/* The ways in which `ringtap stat` splits its counts among CPUs or threads, and their labels. */
#pragma once

#include <ringtap/counters.h>

#include "cli.h"

enum split {
	SPLIT_NONE,
	SPLIT_THREAD,
	SPLIT_CPU,
	/* These sum over several CPUs. */
	SPLIT_CORE,
	SPLIT_DIE,
	SPLIT_SOCKET,
	SPLIT_NODE
};

struct split_style {
	const char *flag;
	const char *noun;   /* in messages, and in the heading of a sum over CPUs */
	const char *member; /* in JSON */
	int width;	    /* of a label in the table */
};

extern const struct split_style split_styles[];

static inline bool split_sums_cpus(enum split split)
{
	return split >= SPLIT_CORE;
}

/* What tells the parts of a split apart, and orders them. */
struct part_key {
	int32_t numbers[3];
};

/* The part to which the count of one CPU or thread belongs. */
struct part_key part_key_of(enum split split, const struct ringtap_count *count);
int part_key_compare(const struct part_key *a, const struct part_key *b);
/* A printable label such as S0-D0-C1 or nginx-412, to be freed; or NULL without memory. */
char *part_label(enum split split, const struct ringtap_count *count);
