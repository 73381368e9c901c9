/*
 * What the screen's pages share. A page draws the rows between the heading and the footer, and it
 * has been drawn just before it gets a key. A function that returns false has said why.
 */
#pragma once

#include <ringtap/annotation.h>

#include "screen/screen.h"

enum {
	MOST_STEPS = 64
};

enum page_kind {
	/* Those of enum screen_tab come first. */
	PAGE_CALLS = TAB_THREADS + 1,
	PAGE_ANNOTATION,
	PAGE_COUNT
};

/* A cursor in rows that scroll. */
struct list {
	size_t count;
	size_t cursor;
	size_t scroll;
};

/* A page, and the function that it is about, if any. */
struct place {
	int page;
	const struct ringtap_frame *function;
	size_t line; /* of an annotation; RINGTAP_NO_LINE for its hottest */
};

/* What is under the cursor. */
struct choice {
	const struct ringtap_frame *function; /* or NULL */
	const char *name;		      /* NULL if there is nothing */
	double self;			      /* weights */
	double total;
	bool is_thread;
	bool has_tid;
	int32_t tid;
};

struct screen {
	struct screen_source *source;
	struct screen_start view; /* as the keys have changed it */

	struct place place;
	struct place trail[MOST_STEPS]; /* the way back to a tab */
	size_t trail_length;
	struct ringtap_zoom zooms[MOST_STEPS]; /* the first takes all samples */
	size_t zoom_depth;

	struct ringtap_graph *part;  /* of the subject's graph, while there is a zoom */
	struct ringtap_graph *graph; /* the one that is shown; NULL if it is out of date */
	uint64_t edition;	     /* grows whenever what pages have made is out of date */

	size_t width;
	size_t first_row; /* of the page; its titles are above */
	size_t rows;
	struct choice choice;
	bool has_moved;			     /* the user has chosen that */
	const struct ringtap_frame *arrival; /* for the page to put its cursor on */
	int search_step;		     /* 1 or -1, for the page to go to a match */
	char message[LINE_SIZE];	     /* shown until the next key */
	bool is_typing;
	char outer_filter[FILTER_SIZE]; /* while an annotation has its own */

	const char *text; /* lines that cover the page, or NULL */
	size_t text_scroll;

	void *states[PAGE_COUNT]; /* each page's own, all zeros at first */
};

struct page {
	size_t state_size;
	const char *hints;
	bool is_searched; /* the text of / finds rows, and does not hide the others */
	bool (*draw)(struct screen *screen, void *state);
	/* Returns whether the key was the page's. */
	bool (*press)(struct screen *screen, void *state, int key);
	void (*release)(void *state); /* may be NULL */
};

extern const struct page functions_page, calls_page, tree_page, flame_page, threads_page,
	annotation_page;

static inline struct screen_subject *screen_subject(const struct screen *screen)
{
	return &screen->source->subjects[screen->view.subject];
}

/* Makes `graph`, unless it is up to date. */
bool screen_find_graph(struct screen *screen);
/* A weight as a share of what is shown. */
double screen_percent(const struct screen *screen, double weight);
struct ringtap_figure screen_figure(const struct screen *screen, double weight);
void screen_move(struct screen *screen, struct place place);
/* The same, so that Esc leads back. */
void screen_visit(struct screen *screen, struct place place);
void screen_choose_node(struct screen *screen, const struct ringtap_node *node,
			struct ringtap_cost self, struct ringtap_cost total);
bool screen_node_matches(const struct screen *screen, const struct ringtap_node *node);
void screen_say_no_match(struct screen *screen);
void screen_put_titles(const struct screen *screen, const char *titles);
/* Fills a page that has no rows. */
void screen_put_empty(const struct screen *screen);

/* Returns whether the key moves a cursor. */
bool list_press(struct list *list, const struct screen *screen, int key);
/* Keeps the cursor in the list, and in sight. Returns the end of the rows that are shown. */
size_t list_settle(struct list *list, const struct screen *screen);
void list_put(const struct list *list, const struct screen *screen, size_t index, enum look look,
	      const char *line);

const struct page *screen_page(const struct screen *screen);
/* Draws, but leaves the terminal as it is. */
bool screen_compose(struct screen *screen);
const char *screen_help(const struct screen *screen);
