/* `ringtap top`: its flags, the state of a run, and the two ways to show it. */
#pragma once

#include <ringtap/graph.h>

#include "reading/reading.h"
#include "watching/launch.h"
#include "watching/selection.h"

enum {
	TOP_LINE = 4096,
	TOP_TRAIL = 64,
	TOP_HELD_OUTPUT = 64 * 1024
};

/* What the user has asked to see. */
struct top_view {
	uint32_t event;
	bool by_total;
	char filter[128];
	/* Whose callers and callees are shown; NULL for the list. */
	const struct ringtap_frame *focus;
};

struct top_request {
	struct ringtap_session_options session;
	struct selection selection;
	struct reading reading; /* only for its query and its choice of frames */
	char **command;		/* NULL if there is none */
	struct top_view view;
	uint64_t delay;	  /* nanoseconds */
	uint64_t entries; /* this and `updates` are 0 for the default */
	uint64_t updates;
	bool has_chosen_order;
	bool is_plain;
	bool forgets;
};

/* Returns 0 to go on, or FLAGS_HELP or FLAGS_WRONG. The selection is to be released in any case. */
int top_parse(int argc, char **argv, struct top_request *request);

struct top_event {
	uint32_t index; /* of the session's event, or RINGTAP_WALL_CLOCK */
	struct ringtap_graph *graph;
	uint64_t samples; /* up to the latest update */
	uint64_t rate;	  /* a second, in the time before it */
};

struct top_screen {
	const struct ringtap_frame *selected; /* NULL to stay on the first row */
	bool selected_is_callee;
	size_t scroll;
	size_t page;
	const struct ringtap_frame *trail[TOP_TRAIL]; /* what was in focus before */
	size_t trail_length;
	bool is_typing;
	bool shows_help;
};

/* The last of the command's output, held while top has the screen. */
struct top_held_output {
	int pipe; /* or -1 */
	uint64_t size;
	char bytes[TOP_HELD_OUTPUT]; /* a ring */
};

struct top {
	struct top_request request;
	struct launch launch;
	struct ringtap_session *session;
	struct ringtap_profile *profile; /* the samples since the latest update */
	struct top_event *events;
	uint32_t event_count;
	struct ringtap_health health; /* as of the latest update */
	uint64_t updated;
	uint64_t updates;
	uint64_t reduced;   /* the number of samples that have lost frames of library code */
	uint64_t forgotten; /* when the session last dropped its names */

	struct top_view view;
	struct top_screen screen;
	struct top_held_output output;
	char notice[512]; /* the library's latest message, shown on the screen */
	bool is_interactive;
	bool is_paused;
	bool has_ended; /* the target */
	bool is_leaving;
};

/* Samples and shows until there is reason to stop. Says why if it returns false. */
bool top_loop(struct top *top);

/* A line of the table. */
struct top_row {
	const struct ringtap_frame *function;
	double self; /* percentages */
	double total;
	double rank;
	enum top_role {
		ROLE_CALLER,
		ROLE_FUNCTION,
		ROLE_CALLEE
	} role;
};

/* Orders by name. NULL comes first, and 0 means the same function. */
int compare_functions(const struct ringtap_frame *a, const struct ringtap_frame *b);
/* The view's rows in order, which the caller frees. Says why if it returns NULL. */
struct top_row *top_rows(const struct top *top, size_t *count);
/* These fill TOP_LINE bytes with printable text, which is empty if there is nothing to say. */
void top_format_summary(const struct top *top, char *line);
void top_format_losses(const struct top *top, char *line);
void top_format_reduction(const struct top *top, char *line);
void top_format_titles(const struct top *top, size_t width, char *line);
void top_format_row(const struct top_row *row, size_t width, char *line);

/* These say why if they return false. */
bool top_print_tables(struct top *top);
bool top_draw(struct top *top);
bool top_press(struct top *top, int key);
/* The index of the selected row. */
size_t top_cursor(const struct top_screen *screen, const struct top_row *rows, size_t count);

/* Spawns the command so that it cannot reach the terminal. */
bool top_spawn_aside(struct top *top, const struct ringtap_command_options *options);
/* Takes some of its output, if there is any. Returns whether there was. */
bool top_hold_output(struct top_held_output *output);
/* Writes what is held to stdout. */
void top_replay_output(struct top_held_output *output);
