/* A builder of one pprof profile: begin it, add samples, and end it. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

struct pprof_mapping {
	uint64_t limit;
	uint32_t path; /* `path` and the next field are indexes into the string table */
	uint32_t build_id;
	bool is_program;
	bool has_lines;
	bool has_inlines;
};

/* Set the first group, and leave the rest zero. */
struct pprof {
	struct ringtap_profile *profile;
	struct buffer *file; /* any failed allocation sets its `failed` */
	size_t depth_limit;  /* the most locations in a stack; 0 for no limit */
	size_t text_limit;   /* the most bytes in a string; 0 for no limit */
	bool omits_ids;	     /* leave out pids and tids */

	struct intern_table strings;
	struct map string_numbers; /* a text's address -> its number + 1 */
	struct map function_ids;   /* by the numbers of its name and file */
	struct map location_ids;   /* by the symbolizer's number, or a placeholder's */
	struct map mapping_ids;	   /* by the binary's index */
	VECTOR(struct pprof_mapping) mappings;
	/* Scratch buffers. One message of each kind can be under construction at a time. */
	struct buffer sample, location, part, packed, text;
};

void pprof_begin(struct pprof *pprof, const struct ringtap_export_options *options);
void pprof_add_sample(struct pprof *pprof, const struct bucket *bucket);
/*
 * Adds a sample unless the finished file could then exceed `limit`. After a refusal, the profile
 * can only be ended.
 */
bool pprof_try_sample(struct pprof *pprof, const struct bucket *bucket, size_t limit);
void pprof_end(struct pprof *pprof);
void pprof_release(struct pprof *pprof);

/* Reads the names that running JITs have written late. Returns false if memory ran out. */
MUST_CHECK bool pprof_catch_up(struct ringtap_profile *profile);
