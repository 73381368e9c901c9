/*
 * Pairing opening events with closing ones. What the ends are is up to a set of rules for each kind
 * of interval. This file keeps the threads and their open intervals, judges whether a loss may lie
 * between two ends, and makes the samples.
 */
#pragma once

#include <ringtap/interval.h>

#include "base/intern.h"
#include "event/spec.h"
#include "source/source.h"
#include "tracepoint/number_field.h"

enum {
	PART_FIELDS = 6
};

/* An event that rules take part of. A list of them ends with zeros. */
struct part {
	const char *event; /* a final * stands for the rest of the name */
	int job;	   /* the rules' own number for it, from 1 */
	bool opens;	   /* a source must have one such event */
	const char *fields[PART_FIELDS];
};

/* What an event of the source is to the rules. */
struct role {
	const struct part *part; /* NULL if it has none */
	const struct tracepoint_format *format;
	struct number_field fields[PART_FIELDS];
	bool is_known;
};

static inline uint64_t role_field(const struct role *role, const struct sample *sample, int index)
{
	return number_field_read(role->fields[index], &sample->fields);
}

/* A sample's thread, time and stack, which outlast its record. */
struct kept_sample {
	int32_t pid;
	int32_t tid;
	int32_t cpu;
	uint64_t time;
	uint64_t ip;
	VECTOR(uint64_t) chain;
	enum stack_end end;
	bool in_kernel;
	bool has_return_addresses;
	bool has_exact_kernel_callers;
};

/* An interval that has begun. */
struct opening {
	struct kept_sample start;
	uint64_t slot; /* tells apart the open intervals of one thread */
	struct interval {
		struct ringtap_interval fields; /* first, so that a public pointer converts */
		const char *label;		/* from pairing_name(); NULL for the name's own */
		struct pairing *pairing;
		struct track *track;
	} interval;
	struct kept_sample waker;
	bool has_waker;
};

/* A thread. The rules' own struct begins with this, and starts as zeros. */
struct track {
	int32_t pid;
	int32_t tid;
	VECTOR(struct opening) openings; /* those from `depth` on are spare */
	size_t depth;
};

/* Functions that return bool give false if memory ran out. */
struct rules {
	struct ringtap_measure measure;
	const char *subject; /* in place of an event's name */
	const char *command; /* that records the events */
	const struct part *parts;
	size_t track_size;
	struct ringtap_error *(*add_events)(struct ringtap_events *events,
					    const struct ringtap_interval_options *options);
	/* Sets the pairing's `own`. */
	struct ringtap_error *(*begin)(struct pairing *pairing);
	void (*release)(struct pairing *pairing);
	bool (*take_sample)(struct pairing *pairing, const struct role *role,
			    const struct sample *sample);
	/* These two may be NULL. */
	bool (*take_record)(struct pairing *pairing, const struct ringtap_record *record);
	void (*release_track)(struct track *track);
};

/* Set the first two fields, and leave the rest zero. */
struct pairing {
	const struct rules *rules;
	struct ringtap_interval_options options; /* it owns `calls` */

	struct ringtap_source *source;
	uint32_t event;	  /* that intervals are samples of */
	int32_t left_out; /* a process whose intervals are not delivered, or 0 */
	void *own;	  /* the rules' */
	VECTOR(struct role) roles;
	struct map tracks;
	struct intern_table names;
	uint64_t latest; /* the time of the last record */

	/* Where intervals go, during a call. */
	ringtap_visit_fn *visit;
	void *context;
	bool is_declined;
};

MUST_CHECK struct ringtap_error *pairing_bind(struct pairing *pairing,
					      struct ringtap_source *source);
/* Sets `*is_taken` if the record is a sample that the rules have used up. */
MUST_CHECK bool pairing_take(struct pairing *pairing, const struct ringtap_record *record,
			     bool *is_taken);
/* Delivers the intervals that are still open, and forgets them. */
void pairing_finish(struct pairing *pairing);
void pairing_release(struct pairing *pairing);

/* The rest is for the rules. NULL or false means that memory ran out. */

/* Whether the source has an event of that name, which may end in *. */
bool pairing_has_event(const struct pairing *pairing, const char *name);
/* A lasting name for an interval, which carries its label with it. */
PRINTF_LIKE(2) const char *pairing_name(struct pairing *pairing, const char *format, ...);
/* The idle task has a track on each CPU. */
struct track *pairing_track(struct pairing *pairing, int32_t pid, int32_t tid, int32_t cpu);
/* Whether no event can have been lost from that time on. */
bool pairing_is_unbroken_since(const struct pairing *pairing, uint64_t time);

enum stack_part {
	STACK_PART_ALL,
	STACK_PART_USER, /* the kernel's frames are only the way to the tracepoint */
};

MUST_CHECK bool sample_keep(struct kept_sample *kept, const struct sample *sample,
			    enum stack_part part);
/* The open interval in that slot, or NULL. */
struct opening *track_find(struct track *track, uint64_t slot);
/*
 * Begins an interval, and ends any earlier one in that slot without an end. The caller sets `start`
 * and the name. The result is valid until the track's next opening or closing.
 */
struct opening *pairing_open(struct pairing *pairing, struct track *track, uint64_t slot);
/* Ends it at that time, on that CPU. */
void pairing_close(struct pairing *pairing, struct opening *opening, uint64_t time, int32_t cpu);
/* Delivers it as one that lacks an end, which `state` names. */
void pairing_abandon(struct pairing *pairing, struct opening *opening,
		     enum ringtap_interval_state state);
/* Forgets it. */
void pairing_drop(struct opening *opening);
/* A sample that stands for a kept one, and is valid as long as that. */
void pairing_revive(const struct pairing *pairing, const struct kept_sample *kept,
		    struct sample *sample);
