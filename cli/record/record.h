/* `ringtap record`: what its flags ask for, and the state of a run. */
#pragma once

#include <pthread.h>
#include <ringtap/recorder.h>

#include "push/push.h"
#include "record/control.h"
#include "watching/intervals.h"
#include "watching/launch.h"
#include "watching/selection.h"

struct record_request {
	struct ringtap_session_options session;
	struct ringtap_recorder_options recorder;
	struct push_request push;
	struct selection selection;
	struct interval_choice intervals; /* of no kind for plain `record` */
	struct ringtap_events *triggers;
	char **command; /* NULL if there is none */
	bool quiet;
	bool verbose;
	bool chooses_level; /* -z was given without a level */
	uint64_t priority;  /* for SCHED_FIFO; 0 for none */

	uint64_t duration; /* times are in nanoseconds, and 0 is none */
	uint64_t delay;
	uint64_t max_size;
	const char *control;
	int ready_fd; /* or -1 */

	bool switches_on_signal;
	uint64_t switch_size;
	uint64_t switch_time;
};

/* The command with the events of such intervals, if any. argv[action] is the word "record". */
int record_intervals(int argc, char **argv, int action, enum ringtap_interval_kind kind);

/* Returns 0 to continue, or FLAGS_HELP or FLAGS_WRONG. Release the request in every case. */
int record_parse(int argc, char **argv, enum ringtap_interval_kind intervals,
		 struct record_request *request);
void record_request_release(struct record_request *request);

/* A thread that lets a signal end the process while the main thread is blocked on a pipe. */
struct record_watchdog {
	pthread_t thread;
	bool is_running;
	int signals;
	int dismissal;
};

struct record_run {
	const struct record_request *request;
	struct launch launch;
	struct ringtap_session *session;
	struct ringtap_recorder *recorder; /* either this or the next field drains the session */
	struct push *push;
	struct control control;
	struct record_watchdog watchdog;

	bool is_over;
	uint64_t began; /* when sampling started; 0 while it is delayed */
	uint64_t file_began;
};

/*
 * Drains the rings and handles control commands until it is time to stop. Prints an error if it
 * returns false.
 */
bool record_loop(struct record_run *run);
/* Reports the files that rotation has finished. */
void record_tend_files(struct record_run *run);

/* Starts the watchdog if it is needed. Sets errno if it returns false. */
bool record_start_watchdog(struct record_run *run);
void record_dismiss_watchdog(struct record_run *run);
