/* Where a reader puts what it has read. Each reader has a sink of its own. */
#pragma once

#include "format/sample.h"
#include "ring/aux.h"

struct station;

/* Each returns false if it had to shed what it was given. Nothing is valid after the call. */
struct sink_operations {
	/* Marks the stack as cut if the sink could not keep every frame. */
	bool (*take_sample)(void *sink, struct sample *sample, enum sample_form form);
	bool (*take_record)(void *sink, const struct perf_event_header *record);
	/* Up to SINK_SPAN_LIMIT bytes of samples that need no work. May be NULL. */
	bool (*take_span)(void *sink, struct ringtap_span span);
	/* Trace data of the station with that index. May be NULL. */
	bool (*take_aux)(void *sink, const struct station *station, uint32_t index,
			 const struct ringtap_aux_batch *batch);
};

enum {
	SINK_SPAN_LIMIT = 64 * 1024
};
