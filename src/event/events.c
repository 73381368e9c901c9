/* The public functions that add to a list of events. */
#include <stdio.h>

#include "event/syntax.h"
#include "event/tracepoint.h"

struct ringtap_error *ringtap_events_add(struct ringtap_events *events, const char *text)
{
	return events_parse(events, text, (struct event_roots){ 0 });
}

static struct ringtap_error *adopt_attr(struct event_spec *spec,
					const struct perf_event_attr *given, const char *name)
{
	struct perf_event_attr *attr = &spec->attr;
	AUTO_FREE char *tracefs = NULL;

	memcpy(attr, given, MIN(given->size ?: PERF_ATTR_SIZE_VER0, sizeof(*attr)));
	spec->chose_levels = attr->exclude_user || attr->exclude_kernel;
	spec->is_hardware = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
			    attr->type == PERF_TYPE_RAW;
	if (!(spec->name = strdup(name)))
		return error_no_memory();
	if (attr->type != PERF_TYPE_TRACEPOINT)
		return NULL;
	return tracefs_find(NULL, &tracefs) ?: tracepoint_describe(spec, tracefs);
}

struct ringtap_error *ringtap_events_add_attr(struct ringtap_events *events,
					      const struct perf_event_attr *attr, const char *name)
{
	size_t first = events->specs.count;
	struct event_spec *spec = events_append(events);

	return events_settle(events, first,
			     spec ? adopt_attr(spec, attr, name) : error_no_memory());
}

/* A tracepoint's filters are joined by "and". A hardware trace's form a list of address ranges. */
static bool add_filter(struct event_spec *spec, const char *filter)
{
	char *both;

	if (!spec->filter)
		return (spec->filter = strdup(filter));
	if (asprintf(&both, spec->format ? "(%s) && (%s)" : "%s,%s", spec->filter, filter) < 0)
		return false;
	free(spec->filter);
	spec->filter = both;
	return true;
}

struct ringtap_error *ringtap_events_set_filter(struct ringtap_events *events, const char *filter)
{
	bool is_taken = false;

	for (size_t i = events->last_added; i < events->specs.count; i++) {
		struct event_spec *spec = &events->specs.items[i];

		if (!spec->format && (!spec->pmu || spec->is_hardware))
			continue;
		if (!add_filter(spec, filter))
			return error_no_memory();
		is_taken = true;
	}
	if (is_taken)
		return NULL;
	return error_advise(error_new(RINGTAP_ERROR_INVALID,
				      "the filter '%s' follows no tracepoint or hardware trace",
				      filter),
			    "give the event first, and then its filter");
}
