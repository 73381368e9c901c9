/*
 * The interactive screen of `report --tui` and `top`. It knows graphs, and not whether a file or a
 * session fills them. The caller opens the terminal, and waits for keys.
 */
#pragma once

#include "annotate/listing.h"
#include "screen/rows.h"
#include "screen/terminal.h"

/* An event, or a view of time. */
struct screen_subject {
	uint32_t event;
	const char *name;
	const struct ringtap_measure *measure;
	/* It keeps its stacks. If it is NULL, the screen makes it, and the caller frees it. */
	struct ringtap_graph *graph;
};

/* The first two lines, as printable text. */
struct screen_heading {
	char summary[LINE_SIZE];
	char notice[LINE_SIZE];
	bool is_trouble;
};

struct screen_source {
	struct screen_subject *subjects;
	uint32_t subject_count;
	struct ringtap_profile *profile; /* for annotations, and the graphs that are missing */
	const struct ringtap_recording *recording; /* NULL for a session */
	bool is_live;	   /* costs fade, so only their shares mean anything */
	bool is_growing;   /* more samples may come */
	const char *about; /* printable lines for the key i, or NULL */
	void (*describe)(void *context, uint32_t subject, struct screen_heading *heading);
	void *context;
};

struct screen_annotating {
	const struct ringtap_frame *function; /* to begin with, or NULL */
	struct ringtap_annotation_options options;
	struct listing listing;
};

/* What the flags have chosen. */
struct screen_start {
	uint32_t subject;
	struct row_choice rows;
	bool has_order; /* otherwise waits are in the order of totals */
	enum ringtap_tree_order order;
	double tree_limit; /* in percent */
	enum screen_tab {
		TAB_FUNCTIONS,
		TAB_TREE,
		TAB_FLAME,
		TAB_THREADS
	} tab;
	struct screen_annotating annotating;
};

/* What a key leaves for the caller to do. */
enum screen_wish {
	WISH_NONE,
	WISH_FAILED, /* the reason has been said */
	WISH_LEAVE,
	WISH_PAUSE, /* this and the next only of a live source */
	WISH_FORGET,
};

struct screen;

/* The source outlives the screen. Says why if it returns NULL. */
struct screen *screen_new(struct screen_source *source, const struct screen_start *start);
void screen_free(struct screen *screen);
/* Call this when the graphs or the profile have changed. */
void screen_outdate(struct screen *screen);
/* Whether it shows the profile, and not a graph. */
bool screen_is_annotating(const struct screen *screen);
/* Says why if it returns false. */
bool screen_draw(struct screen *screen);
enum screen_wish screen_press(struct screen *screen, int key);
