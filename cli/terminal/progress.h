/*
 * A line on a terminal's stderr for work that takes over a second. A thread of its own draws it,
 * so it also appears during one long call. Only the main thread calls these.
 */
#pragma once

#include "cli.h"

/* Does nothing unless stderr is a terminal. */
void progress_start(void);
bool progress_is_running(void);
/* `size` is 0 if it is unknown. */
void progress_set(uint64_t position, uint64_t size);
/* The input has been read, and what remains is to name its addresses. */
void progress_set_naming(void);
/* Erases the line for now. Hold stderr's lock until whatever takes its place is written. */
void progress_erase(void);
void progress_stop(void);
/* Stops, unless stdout is a file: anything else may end up on the same screen. */
void progress_yield_to_output(void);
