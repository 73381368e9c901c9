/*
 * What a recording says about its session and this machine. A failure shows in metadata_failed().
 */
#pragma once

#include "format/metadata.h"
#include "symbol/locations.h"

struct tap;

/* Adds the events as their samples are written. Returns false if memory ran out. */
MUST_CHECK bool features_add_events(struct metadata *metadata, const struct tap *tap);
void features_add_machine(struct metadata *metadata, const char *const *command_line,
			  clockid_t clock);
/* Reads the date again for a new file, as it may have been set or the machine suspended. */
void features_renew_clock(struct metadata *metadata);
void features_add_compression(struct metadata *metadata, int level, size_t largest_block);

/* These are known only at a file's end. */
void features_add_build_ids(struct metadata *metadata, struct locations *const *sets, size_t count);
void features_add_trace_index(struct metadata *metadata, const struct file_section *traces,
			      size_t count);
