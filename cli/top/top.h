/* `ringtap top`: its flags, the state of a run, and the two ways to show it. */
#pragma once

#include "reading/reading.h"
#include "screen/screen.h"
#include "watching/launch.h"
#include "watching/selection.h"

enum {
	TOP_HELD_OUTPUT = 64 * 1024
};

struct top_request {
	struct ringtap_session_options session;
	struct selection selection;
	struct reading reading; /* only for its query and its choice of frames */
	char **command;		/* NULL if there is none */
	struct screen_start view;
	uint64_t delay;	  /* nanoseconds */
	uint64_t updates; /* 0 for no end */
	bool is_plain;
	bool forgets;
};

/* Returns 0 to go on, or FLAGS_HELP or FLAGS_WRONG. The selection is to be released in any case. */
int top_parse(int argc, char **argv, struct top_request *request);

struct top_count {
	uint64_t samples; /* up to the latest update */
	uint64_t rate;	  /* a second, in the time before it */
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
	struct screen_source source;	 /* its profile has the samples since `forgotten` */
	struct top_count *counts;	 /* by subject */
	struct ringtap_health health;	 /* as of the latest update */
	uint64_t updated;
	uint64_t updates;
	uint64_t reduced;   /* the number of samples that have lost frames of library code */
	uint64_t forgotten; /* when the session last dropped its names */

	struct screen *screen; /* NULL for plain tables */
	struct top_held_output output;
	char notice[512]; /* the library's latest message, shown on the screen */
	bool is_interactive;
	bool is_paused;
	bool has_ended; /* the target */
	bool is_leaving;
};

/* Samples and shows until there is reason to stop. Says why if it returns false. */
bool top_loop(struct top *top);

/* The screen's heading; `context` is the struct top. */
void top_describe(void *context, uint32_t subject, struct screen_heading *heading);
/* Says why if it returns false. */
bool top_print_tables(struct top *top);

/* Spawns the command so that it cannot reach the terminal. */
bool top_spawn_aside(struct top *top, const struct ringtap_command_options *options);
/* Takes some of its output, if there is any. Returns whether there was. */
bool top_hold_output(struct top_held_output *output);
/* Writes what is held to stdout. */
void top_replay_output(struct top_held_output *output);
