/*
 * Threads' lives: making the samples by which running and waiting add up to the time that passed.
 *
 * A session that times waits has a switch record whenever a thread leaves or gets a CPU and, where
 * privilege allows, a stack as it leaves and a note as it is woken. Other notes say when a span
 * begins and ends, and which threads were blocked already. From these come:
 *
 *	a wait		for each stretch off a CPU, under its stack or else "[waiting]"
 *	"[runnable]"	on top of that stack, for the part in which the thread lacked only a CPU
 *	"[lost]"	a wait for a stretch whose switch records were lost
 *	"[unsampled]"	CPU time for running that the clock's samples do not cover
 *
 * Each weighs as many nanoseconds as it lasted. All zeros is empty.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "format/notes.h"
#include "format/sample.h"

struct lives {
	size_t size;	      /* of all the stacks that are kept, in bytes */
	struct map by_thread; /* the threads that have been seen in this span */
	uint64_t span_start;  /* 0 unless every switch since that time is known */
	uint64_t lost_since;  /* 0 unless switch records are being lost */
	bool is_paused;	      /* a span has ended */
	uint64_t period;      /* of the clock */
	uint64_t surplus;     /* sampled time beyond the running time of threads that have ended */

	struct sample made; /* the one to deliver next, with `has_made` */
	bool has_made;
	uint64_t sweep_time; /* at which all lives are being brought up to date, or 0 */
	bool sweep_ends;     /* they end there too */
	size_t swept;	     /* number of slots of `by_thread` that are done */
};

/*
 * `born` is when the thread started, or 0. Functions that return bool give false if memory ran out.
 * After each call, deliver what lives_take() gives.
 */
MUST_CHECK bool lives_note_clock(struct lives *lives, const struct sample *sample);
/* Takes the stack of a wait that is about to begin. */
MUST_CHECK bool lives_note_stack(struct lives *lives, const struct sample *sample);
MUST_CHECK bool lives_note_switch(struct lives *lives, const struct perf_event_header *record,
				  const struct trailer *thread, uint64_t born);
MUST_CHECK bool lives_note(struct lives *lives, const struct note *note, uint64_t born);
void lives_note_exit(struct lives *lives, int32_t tid, uint64_t time);
/* Ends the span, and with it every wait. */
void lives_end_all(struct lives *lives, uint64_t time);
/* Has each wait delivered as far as it has got. It goes on as a new one. */
void lives_split_all(struct lives *lives, uint64_t time);

static inline bool lives_are_pending(const struct lives *lives)
{
	return lives->has_made || lives->sweep_time;
}

/* The next sample that has been made, valid until the next call of any of these; or NULL. */
struct sample *lives_take(struct lives *lives);
void lives_release(struct lives *lives);
