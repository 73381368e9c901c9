/* A perf map: a line of text for each function, with its start and size in hex and its name. */
#pragma once

#include "symbol/jit_code.h"

/*
 * Adds the lines from `*offset` up to the step's end, and moves that past them. Lines of any other
 * form are skipped. If the file `may_grow`, an unfinished line is left for later. Returns false if
 * memory ran out.
 */
MUST_CHECK bool perf_map_read(int fd, uint64_t *offset, struct map_step step, bool may_grow,
			      struct jit_code *code);

#define WHOLE_MAP ((struct map_step){ UINT64_MAX, MAP_WINDOW_UNKNOWN })
