/*
 * What a session and a recording share on the way from a record to the caller. Each decodes and
 * unwinds its samples, and hands them and all other records to the source in time order. The source
 * gives samples their names and their weight, and makes the samples that stand for waits.
 */
#pragma once

#include <ringtap/source.h>

#include "source/field_sum.h"
#include "source/lives.h"
#include "symbol/symbolizer.h"
#include "tracepoint/catalog.h"

struct source_operations {
	struct ringtap_error *(*read)(struct ringtap_source *source, enum ringtap_reach reach,
				      ringtap_visit_fn *visit, void *context);
	bool (*wait)(struct ringtap_source *source);
	struct ringtap_event *(*event)(struct ringtap_source *source, uint32_t index);
	const struct ringtap_health *(*health)(struct ringtap_source *source);
	/* Finds the times of the first and last samples in advance. NULL if it can be read only
	 * once. */
	struct ringtap_error *(*find_span)(struct ringtap_source *source, uint64_t *first,
					   uint64_t *last);
	/* Fills in the metadata ahead of the first read. NULL if it is there from the start. */
	struct ringtap_error *(*describe)(struct ringtap_source *source);
};

struct ringtap_source {
	/* Its owner sets these, and leaves the rest zero. */
	const struct source_operations *operations;
	const char *name; /* for messages */
	const struct log *log;
	const struct process_table *processes;
	const struct metadata *metadata; /* holds the formats of tracepoints */
	uint32_t waiting_event;		 /* 0 if there is none: it is never the first */
	const struct layout *layout;	 /* of the records that are not samples */
	/* Only a session has these: the samples' clock, and the command that it holds or 0. */
	uint64_t (*clock)(const void *context);
	const void *clock_context;
	int32_t command;
	/* Its owner keeps these up to date. */
	uint64_t seen_until; /* no record from before this is still to come; or 0 */
	bool has_ended;

	/* While a query reads, it may set these. Samples from times that it does not want can be
	 * left out. */
	bool (*wants)(void *context, uint64_t first_time, uint64_t last_time);
	void *wants_context;

	/* From the spans: whether records may be missing now, and when that was last so. */
	bool is_in_gap;
	uint64_t last_gap;
	uint64_t last_loss; /* when a ring last reported one */

	struct symbolizer *symbolizer;
	struct managed_names managed; /* they outlast the symbolizer, as notes come only once */
	uint64_t
		naming; /* number of times that names were forgotten, and locations numbered anew */
	struct tracepoint_catalog tracepoints;
	struct field_sum sum;
	struct lives lives;

	/* The last results of the caller's questions. */
	struct ringtap_stack stack;
	VECTOR(const struct ringtap_frame *) frames;
	VECTOR(uint64_t) addresses;
	struct buffer text;
	struct ringtap_sideband sideband;
	char build_id[BUILD_ID_TEXT_SIZE];
};

/* Functions that return bool give false if memory ran out, or if `lives` has grown too large. */
MUST_CHECK bool source_start_naming(struct ringtap_source *source, bool inlines, bool lines);
/* Ends the life of every frame. Naming must be started again. */
void source_forget_names(struct ringtap_source *source);
void source_release(struct ringtap_source *source);

/* Whether the sample is only the stack of a wait that is about to begin, and is not delivered. */
static inline bool source_holds_back(const struct ringtap_source *source,
				     const struct sample *sample)
{
	return unlikely(source->waiting_event) && sample->fields.event == source->waiting_event;
}

MUST_CHECK bool source_take_sample_slowly(struct ringtap_source *source, struct sample *sample);

/* Takes a sample that has its thread and its chain, and completes it. */
MUST_CHECK static inline bool source_take_sample(struct ringtap_source *source,
						 struct sample *sample)
{
	sample->source = source;
	return likely(!source->sum.field && !source->waiting_event) ||
	       source_take_sample_slowly(source, sample);
}

/* After either of these, deliver what source_next_made() gives. */
MUST_CHECK bool source_take_record(struct ringtap_source *source,
				   const struct perf_event_header *record);
MUST_CHECK bool source_take_note(struct ringtap_source *source, const struct note *note);
/* The next sample that lives.h has made, valid until the next call of any of these; or NULL. */
struct sample *source_next_made(struct ringtap_source *source);

/* The format of an event, or NULL if it is no tracepoint or has none. */
MUST_CHECK bool source_find_format(struct ringtap_source *source, uint32_t event,
				   const struct tracepoint_format **format);
/* From now on, the samples of each tracepoint that has this field weigh its value. */
MUST_CHECK struct ringtap_error *source_sum_field(struct ringtap_source *source, const char *field);
