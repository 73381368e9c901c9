/*
 * Waiting time. A recording of it has a switch record whenever a thread leaves or gets a CPU and,
 * where privilege allowed, a sample of the event WAITING_EVENT_NAME as it leaves. Its notes say
 * when it began and ended, and which threads were blocked already. From these we make one sample
 * for each wait, which weighs as many nanoseconds as it lasted. All zeros is empty.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "format/notes.h"
#include "format/sample.h"

struct wait {
	struct sample sample; /* its pointers lead into this struct */
	struct perf_event_header header;
	VECTOR(uint64_t) chain;
	bool has_stack; /* for the wait that is about to begin, or has */
	bool has_begun;
};

struct waits {
	size_t size;	      /* of all the chains, in bytes */
	struct map by_thread; /* the threads that have been seen in this span */
	uint64_t span_start;  /* 0 unless a thread that is not seen is known to be waiting */
	bool is_paused;	      /* a span has ended */
	struct sample ended;  /* the one to deliver next, with `has_ended` */
	bool has_ended;
	uint64_t ending_at; /* the time at which all waits are being ended, or 0 */
	size_t swept;	    /* how many slots have been looked at for that */
};

/* Takes a sample of the event. This and the next two return false if memory ran out. */
MUST_CHECK bool waits_note_stack(struct waits *waits, const struct sample *sample);
/* Takes a switch record of a thread that was born at that time, or 0. It may end a wait. */
MUST_CHECK bool waits_note_switch(struct waits *waits, const struct perf_event_header *record,
				  const struct trailer *thread, uint64_t born);
/* Takes a PRIVATE_SPAN or a PRIVATE_BLOCKED. */
MUST_CHECK bool waits_note(struct waits *waits, const struct note *note, uint64_t born);
void waits_forget_thread(struct waits *waits, int32_t tid);
/* Ends every wait that is going on. */
void waits_end_all(struct waits *waits, uint64_t time);
/* Likewise, but each goes on as a new wait from that time. */
void waits_split_all(struct waits *waits, uint64_t time);

static inline bool waits_are_pending(const struct waits *waits)
{
	return waits->has_ended || waits->ending_at;
}

/* The next wait that has ended, valid until the next call of any of these; or NULL. */
struct sample *waits_take(struct waits *waits);
void waits_release(struct waits *waits);
