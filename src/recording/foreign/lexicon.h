/*
 * The names that came in another tool's recording. They are kept by path and in the tool's own
 * terms, until a mapping tells which binary they are for and where they lie. All zeros is empty.
 */
#pragma once

#include "base/intern.h"
#include "format/embedded.h"
#include "symbol/symbolizer.h"

struct lexicon_entry {
	struct symbol_table table;
	enum embedded_basis basis;
	uint64_t shift;	   /* from a symbol's start to its offset in the file or the mapping */
	uint32_t last_use; /* 1 + the index of its latest use, or 0 */
	bool changed;	   /* since the symbolizer got it */
};

/* The first mapping of a binary. */
struct lexicon_use {
	struct mapping mapping;
	uint32_t entry;
	uint32_t previous; /* 1 + the index of the entry's use before this one, or 0 */
	bool is_absolute;  /* whatever the entry says */
	bool is_pending;
};

struct lexicon {
	struct intern_table paths; /* numbered as the entries are */
	VECTOR(struct lexicon_entry) entries;
	VECTOR(struct lexicon_use) uses; /* by the binary's index */
	VECTOR(uint32_t) changed_entries;
	VECTOR(uint32_t) pending_uses; /* those that the symbolizer has yet to get names for */
	bool has_thumb_code;	       /* whose symbols are odd, and start one byte earlier */
	bool changed;
	size_t published_size; /* each binary gets a copy of its path's names, at every change */
};

/* All these return false if memory ran out. */
MUST_CHECK bool lexicon_add_file(struct lexicon *lexicon, struct embedded_file *file,
				 uint32_t *entry);
MUST_CHECK bool lexicon_add_symbol(struct lexicon *lexicon, uint32_t entry,
				   const struct embedded_symbol *symbol);
/* `fd` holds the text of /proc/kallsyms. */
MUST_CHECK bool lexicon_add_kallsyms(struct lexicon *lexicon, int fd);
/* Applies a mapping to `processes`, and notes which names are for it. */
MUST_CHECK bool lexicon_map(struct lexicon *lexicon, struct process_table *processes,
			    struct sideband *sideband, bool is_absolute);
/* Gives the symbolizer what has changed. It also fails once `published_size` is past its limit. */
MUST_CHECK bool lexicon_publish(struct lexicon *lexicon, struct binary_store *store,
				struct symbolizer *symbolizer);

void lexicon_release(struct lexicon *lexicon);
