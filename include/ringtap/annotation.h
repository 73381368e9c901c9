/* Annotations: one function of a profile, as source lines and instructions with their costs. */
#ifndef RINGTAP_ANNOTATION_H
#define RINGTAP_ANNOTATION_H

#include <ringtap/profile.h>

struct ringtap_annotation;

enum ringtap_annotation_view {
	RINGTAP_ANNOTATION_BOTH, /* each stretch of instructions under its source line */
	RINGTAP_ANNOTATION_INSTRUCTIONS,
	RINGTAP_ANNOTATION_SOURCE,
};

struct ringtap_annotation_options {
	size_t size;
	uint32_t event;
	enum ringtap_annotation_view view;
	/* Whose samples these are, read to its end. NULL for a session's. */
	const struct ringtap_recording *recording;
	bool intel_syntax;
	/* If not 0, only so many lines are kept on either side of each that has a cost. */
	uint32_t context;
	bool changed_sources;	   /* give the text of a file even if it has changed */
	const char *source_prefix; /* a folder to put before each path; a relative one needs it */
	uint32_t source_strip;	   /* the number of leading names to take from that path first */
	/*
	 * For a file that others will read. It takes no code of the kernel or of a JIT, and as
	 * root only what every user may read.
	 */
	bool is_shared;
	bool no_source_text;
};

enum ringtap_line_kind {
	/* Begins a stretch of code: the function, a clone of it, or one that it is inlined into. */
	RINGTAP_LINE_PART,
	RINGTAP_LINE_INLINED, /* begins the code of an inlined function */
	RINGTAP_LINE_SOURCE,
	RINGTAP_LINE_INSTRUCTION,
	RINGTAP_LINE_GAP, /* stands for lines that are left out */
};

#define RINGTAP_NO_LINE SIZE_MAX

/* A line that is no instruction costs as much as the instructions that it stands over. */
struct ringtap_line {
	enum ringtap_line_kind kind;
	uint32_t depth;		   /* the number of inlined calls that it is within */
	struct ringtap_cost self;  /* samples that were taken here */
	struct ringtap_cost total; /* those, and the samples in what is called from here */
	/* A function's name, source text or an instruction; never NULL. See ringtap_printable(). */
	const char *text;
	const char *file; /* NULL if unknown */
	uint32_t line;
	const char *arrows; /* jumps, drawn in UTF-8; equally wide on every line */

	/* The rest is of instructions. Addresses are those of the binary's own symbols. */
	uint32_t byte_count;
	const unsigned char *bytes;
	uint64_t address;
	size_t target;	    /* the index of the line that it jumps to, or RINGTAP_NO_LINE */
	const char *callee; /* the function that it calls or leaves for, or NULL */
	bool closes_loop;
};

/* Something that an annotation lacks. Both texts may hold paths: see ringtap_printable(). */
struct ringtap_annotation_note {
	const char *kind; /* "no_code", "no_disassembler", "no_lines", "no_source" or "changed" */
	const char *text;
};

struct ringtap_annotation_facts {
	struct ringtap_cost
		self; /* with its inlined code; in a managed function, with native code */
	struct ringtap_cost total;
	enum ringtap_annotation_view view; /* the one that could be given */
	size_t line_count;
	size_t hottest; /* the index of a line; 0 if there is none */
};

/* A table of the functions that have code of their own. What is inlined counts for those. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_profile_outer_table(struct ringtap_profile *profile, uint32_t event,
			    struct ringtap_table **table);

/*
 * `function` is a frame of the profile, such as a table's. The profile outlives the annotation.
 * Instructions are read by LLVM's library, which is loaded when it is first needed. Without it, or
 * without the code that was sampled, the view is of the source.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_annotation_new(struct ringtap_profile *profile, const struct ringtap_frame *function,
		       const struct ringtap_annotation_options *options,
		       struct ringtap_annotation **annotation);
RINGTAP_API void ringtap_annotation_free(struct ringtap_annotation *annotation);

RINGTAP_API const struct ringtap_annotation_facts *
ringtap_annotation_info(const struct ringtap_annotation *annotation);
/* These two give NULL past the last. */
RINGTAP_API const struct ringtap_line *
ringtap_annotation_line(const struct ringtap_annotation *annotation, size_t index);
RINGTAP_API const struct ringtap_annotation_note *
ringtap_annotation_note(const struct ringtap_annotation *annotation, size_t index);
/* The sampled function that an instruction calls or jumps to directly, or NULL. */
RINGTAP_API const struct ringtap_frame *
ringtap_annotation_callee(const struct ringtap_annotation *annotation,
			  const struct ringtap_line *line);

#endif
