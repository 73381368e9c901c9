/* An annotation while it is made. A function here that returns false has run out of memory. */
#pragma once

#include <ringtap/annotation.h>

#include "annotation/source_files.h"
#include "profile/profile.h"

/* A place in the function that samples were taken at, or have a call from. */
struct spot {
	struct location location;
	const struct ringtap_frame *frame; /* the outermost there */
	struct ringtap_cost self, total;
};

typedef VECTOR(struct ringtap_line) line_list;

struct ringtap_annotation {
	struct ringtap_annotation_facts facts;
	line_list lines;
	VECTOR(struct ringtap_annotation_note) notes;
	struct intern_table texts;

	struct ringtap_annotation_options options;
	struct symbolizer *symbolizer;
	const struct ringtap_frame *function;
	VECTOR(struct spot) spots; /* by binary and place */
	struct map callees; /* a direct call's address + 1 -> 1 + the place of what it calls */
	struct source_files files;
	struct source_frames chain; /* of the place at hand, innermost first */
};

/* Says it once. */
PRINTF_LIKE(3)
MUST_CHECK bool annotation_note(struct ringtap_annotation *annotation, const char *kind,
				const char *format, ...);
/* Notes that, where debug information would help. */
MUST_CHECK bool annotation_lacks_lines(struct ringtap_annotation *annotation);
/* The texts of the line must outlive the annotation. */
MUST_CHECK bool annotation_add(struct ringtap_annotation *annotation, struct ringtap_line line);
/* Adds a source line, with its text if that may be had. */
MUST_CHECK bool annotation_add_source(struct ringtap_annotation *annotation,
				      struct ringtap_line line);
/* Sets `chain`, and `*level` to the index in it of the function, or to SIZE_MAX. */
MUST_CHECK bool annotation_trace(struct ringtap_annotation *annotation, const struct spot *in,
				 uint64_t place, size_t *level);

static inline void line_add_costs(struct ringtap_line *line, const struct spot *spot)
{
	cost_add(&line->self, spot->self);
	cost_add(&line->total, spot->total);
}
