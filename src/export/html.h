/*
 * The parts of the HTML report. The page sums samples itself, so that it can filter them: it gets
 * the call tree and every sample, in the layout that web/report/data.js reads. A function that
 * returns false ran out of memory.
 */
#pragma once

#include "export/stream_writer.h"
#include "profile/groups.h"

/* The label of a node of the tree. It is interned, so it must have no padding. */
struct html_site {
	const char *file; /* NULL, unless the report has sources */
	uint32_t line;
	uint32_t function;
};

/* Interned, so it must have no padding. */
struct html_function {
	const char *name; /* of a thread; NULL for a function and for the mark of a cut stack */
	uint32_t kind;	  /* enum ringtap_node_kind */
	uint32_t group;	  /* of a function */
};

/* It borrows the profile. Set the first two fields, and leave the rest zero. */
struct html_model {
	struct ringtap_profile *profile;
	bool has_lines;

	struct groups groups;
	struct intern_table functions;
	struct intern_table sites;
	struct map built; /* a source file's address -> the date of its oldest binary */
	struct intern_table attribute_sets; /* the profile's attribute_sets, without their CPUs */
	struct trie tree; /* labelled with sites; the root's children are thread names */
	VECTOR(struct html_leaf {
		uint32_t node;
		uint32_t attributes;
	}) leaves; /* by bucket */
};

MUST_CHECK bool html_model_build(struct html_model *model);
void html_model_release(struct html_model *model);

/* Writes the tree and the samples in base64. */
MUST_CHECK struct ringtap_error *html_write_samples(const struct html_model *model,
						    struct stream_writer *writer);
/* Writes the JSON members "sites" and "files", with the text around each line that was sampled. */
MUST_CHECK bool html_write_sites(const struct html_model *model,
				 const struct ringtap_export_options *options,
				 struct stream_writer *writer);
/* Writes the member "annotations", after a comma. */
MUST_CHECK struct ringtap_error *
html_write_annotations(const struct html_model *model, const struct ringtap_export_options *options,
		       struct stream_writer *writer);
