/* What the files of `ringtap annotate` share. A function that returns false has said why. */
#pragma once

#include "annotate/listing.h"
#include "reading/reading.h"

enum {
	MOST_ANNOTATED = 20
};

struct annotating {
	struct reading reading;
	struct ringtap_annotation_options options;
	const char *name; /* of the function, or NULL for the hottest */
	double limit;	  /* the least share of those, in percent */
	bool has_limit, has_context;
	bool shows_samples, shows_bytes, shows_paths, is_quiet;

	struct ringtap_table *table;
	size_t count;
	const struct ringtap_row *rows[MOST_ANNOTATED];
};

/* Fills in the table and the rows. */
bool annotate_choose(struct annotating *annotating);
bool annotate_print_text(const struct annotating *annotating, bool has_colour);
bool annotate_print_json(const struct annotating *annotating);
