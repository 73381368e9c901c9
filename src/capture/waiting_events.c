#include "capture/waiting_events.h"

#include "event/sampling.h"
#include "format/records.h"

static bool add_copy(struct ringtap_events *events, const struct event_spec *spec)
{
	return vector_push(&events->specs, (struct event_spec){ 0 }) &&
	       event_spec_copy(vector_last(&events->specs), spec);
}

struct ringtap_error *waiting_add_events(struct ringtap_events *events,
					 const struct ringtap_session_options *options)
{
	const struct event_spec clock = { .name = "cpu-clock",
					  .attr = { .type = PERF_TYPE_SOFTWARE,
						    .config = PERF_COUNT_SW_CPU_CLOCK } };
	const struct event_spec waiting = {
		.name = WAITING_EVENT_NAME,
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
			  .sample_period = 1 },
		.call_graph = options->call_graph ?: RINGTAP_CALL_GRAPH_DWARF,
	};

	if (options->events)
		vector_for_each(spec, &options->events->specs)
			if (!add_copy(events, spec))
				return error_no_memory();
	if ((!events->specs.count && !add_copy(events, &clock)) || !add_copy(events, &waiting))
		return error_no_memory();
	if (!attr_is_clock(&events->specs.items[0].attr))
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID,
				  "waiting time adds up only with a clock, and %s is none",
				  events->specs.items[0].name),
			"leave out `events`, or name cpu-clock first");
	return NULL;
}
