/*
 * A look at the frames of a thread that runs on. Those around the innermost are copied three times
 * in a row. If a caller is the same in all three, it has made the call that the second copy shows.
 * The outer frames change slowly, and come from a snapshot. All zeros is none.
 */
#pragma once

#include "runtime/snapshot.h"

enum {
	HEAP_LOOK_SIZE = 2048
};

struct heap_look {
	uint64_t start, size;
	uint64_t innermost; /* the frame's address, or 0 if the look has failed */
	unsigned char copies[3][HEAP_LOOK_SIZE];
	struct snapshot outer;
};

/* `pointer` is where the thread keeps its innermost frame's address. See snapshot_take() too. */
void heap_look_take(struct heap_look *look, const struct runtime_process *process, uint64_t pointer,
		    const page_list *pages);
uint64_t heap_look_word(struct heap_look *look, uint64_t address);
bool heap_look_is_steady(const struct heap_look *look, uint64_t address);
