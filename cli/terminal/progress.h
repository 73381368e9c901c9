/*
 * A progress line on a terminal's stderr, for work that takes over a second. A separate thread
 * draws it, so it also appears during one long call. Only the main thread calls these.
 */
#pragma once

#include "cli.h"

/* Does nothing unless stderr is a terminal. */
void progress_start(void);
/* `size` is 0 if it is unknown. */
void progress_set(uint64_t position, uint64_t size);
/* Shows that the input has been read, and its addresses are being symbolized. */
void progress_set_naming(void);
/* Erases the line for now. Hold stderr's lock until whatever takes its place is written. */
void progress_erase(void);
void progress_stop(void);
/* Stops the progress line, unless stdout is a file: any other output may reach the same screen. */
void progress_yield_to_output(void);
