#include "interval/tracepoints.h"

#include <stdio.h>

#include "event/tracepoint.h"

struct ringtap_error *add_tracepoint(struct ringtap_events *events, const char *name, unsigned use,
				     const char *filter)
{
	bool is_there = false;
	struct ringtap_error *error = tracepoint_add(events, name, &is_there);

	if (error || (!is_there && use & USE_OPTIONAL))
		return error;
	if (!is_there)
		return error_advise(
			error_new(RINGTAP_ERROR_UNSUPPORTED, "this kernel has no tracepoint %s",
				  name),
			starts_with(name, "kvm:")
				? "load the module kvm_intel or kvm_amd, on the host"
				: "use a kernel that is built with CONFIG_FTRACE_SYSCALLS");
	struct event_spec *spec = vector_last(&events->specs);

	spec->attr.sample_period = 1;
	spec->call_graph = use & USE_STACKS ? RINGTAP_CALL_GRAPH_DEFAULT : RINGTAP_CALL_GRAPH_NONE;
	return !filter || (spec->filter = strdup(filter)) ? NULL : error_no_memory();
}

struct ringtap_error *add_suffix(struct ringtap_events *events, const char *suffix)
{
	struct event_spec *spec = vector_last(&events->specs);
	char *name;

	if (asprintf(&name, "%s%s", spec->name, suffix) < 0)
		return error_no_memory();
	free(spec->name);
	spec->name = name;
	return NULL;
}
