/* Converts data of the other byte order to ours, in place. */
#pragma once

#include "format/records.h"

void swap_attr(struct perf_event_attr *attr);
/* The id of one of the kernel's records, before its body has been swapped. */
static inline uint64_t swap_peek_id(const struct layout *layout,
				    const struct perf_event_header *record)
{
	return __builtin_bswap64(record_id(layout, record));
}

/*
 * Swaps the body of a kernel record whose header is already in our order. Raw data is left as it
 * is.
 */
void swap_record(const struct layout *layout, struct perf_event_header *record);
