/* Turns a process table back into sideband, for a file that must be complete in itself. */
#pragma once

#include "process/process_table.h"

/*
 * Passes to `tell`, in time order, all that the table remembers from `since` on: with 0,
 * everything. Returns false if memory ran out, or `tell` did.
 */
MUST_CHECK bool history_tell(const struct process_table *table, uint64_t since, sideband_fn *tell,
			     void *context);
