/* The tables of stacks, frames, functions and strings that each thread of a Firefox profile has. */
#pragma once

#include "export/stream_writer.h"
#include "profile/profile.h"

/* Indexes into the profile's list of categories. */
enum firefox_category {
	FIREFOX_OTHER,
	FIREFOX_USER,
	FIREFOX_KERNEL,
	FIREFOX_JIT,
	FIREFOX_MANAGED,
	FIREFOX_CATEGORIES,
};

/*
 * Maps each function's identity to its source file. The profiler gives a function one file, and
 * would split one whose lines lie in several.
 */
MUST_CHECK bool firefox_find_files(struct ringtap_profile *profile, struct map *files);

/* Set the first three fields, and the rest to zero. */
struct firefox_tables {
	struct ringtap_profile *profile;
	struct intern_table *libraries; /* of struct binary *, shared by all threads */
	const struct map *files;	/* from firefox_find_files() */

	struct trie stacks;	/* labelled with frames; a stack's index is its node - 1 */
	struct map stack_nodes; /* the profile's stack, and whether it is cut -> node */
	struct intern_table frames;
	struct intern_table functions;
	struct intern_table resources;
	struct intern_table strings; /* of const char * */
	VECTOR(uint32_t) path;
};

/*
 * Finds or adds the bucket's stack. Like firefox_tables_write(), it returns false if memory ran
 * out.
 */
MUST_CHECK bool firefox_tables_stack(struct firefox_tables *tables, const struct bucket *bucket,
				     uint32_t *index);
/* Writes the tables as members of a JSON object, each with a comma before it. */
MUST_CHECK bool firefox_tables_write(struct firefox_tables *tables, struct stream_writer *writer);
void firefox_tables_release(struct firefox_tables *tables);

const struct binary *firefox_library(const struct intern_table *libraries, size_t index);
/* Appends `before`, and then the text as a JSON string. */
void firefox_add_string(struct buffer *json, const char *before, const char *text);
