/* The stretches of machine code that an annotation's spots lie in. */
#pragma once

#include "annotation/annotation.h"

struct part {
	const struct spot *spots; /* at least one */
	size_t spot_count;
	struct ringtap_cost self;
	const char *name;
	uint64_t place;

	uint16_t machine; /* as ELF gives it */
	uint64_t address;
	struct buffer code; /* empty if it cannot be had */
};

typedef VECTOR(struct part) part_list;

/* The costliest comes first. Notes what cannot be read. Returns false if memory ran out. */
MUST_CHECK bool parts_find(struct ringtap_annotation *annotation, part_list *parts);
void parts_release(part_list *parts);
