/* The public functions for programs that fill in an attr themselves. */
#include <ringtap/descriptor.h>
#include <stdio.h>

#include "event/open.h"
#include "event/tracepoint.h"

struct ringtap_error *ringtap_descriptor_open(const struct perf_event_attr *attr, int32_t tid,
					      int32_t cpu, int *fd)
{
	const struct scope scope = { .task = tid, .cpu = cpu };
	char name[80];
	struct event_spec spec = { .name = name, .chose_levels = true };

	snprintf(name, sizeof(name), "the event of type %u and config %llu", attr->type,
		 attr->config);
	memcpy(&spec.attr, attr, MIN(attr->size ?: PERF_ATTR_SIZE_VER0, sizeof(spec.attr)));
	spec.is_hardware = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
			   attr->type == PERF_TYPE_RAW;
	*fd = event_open(&spec.attr, scope, -1);
	return *fd < 0 ? event_explain(errno, &spec, scope) : NULL;
}

struct ringtap_error *ringtap_tracepoint_id(const char *system, const char *name, uint64_t *id)
{
	AUTO(release_events) struct ringtap_events *events = NULL;
	AUTO_FREE char *root = NULL;
	struct ringtap_error *error = ringtap_events_new(&events);

	if (error || (error = tracefs_find(NULL, &root)) ||
	    (error = tracepoints_add(events, root, system, name)))
		return error;
	if (events->specs.count > 1)
		return error_advise(error_new(RINGTAP_ERROR_INVALID,
					      "'%s:%s' matches %zu tracepoints", system, name,
					      events->specs.count),
				    "name one, such as %s", events->specs.items[0].name);
	*id = events->specs.items[0].attr.config;
	return NULL;
}
