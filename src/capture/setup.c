/* From a session's options to its events. */
#include <inttypes.h>

#include "capture/session.h"
#include "capture/waiting_events.h"
#include "event/trace_pmu.h"

enum {
	DEFAULT_FREQUENCY = 4000
};

static struct ringtap_error *refuse(const char *what, const char *cure)
{
	return error_advise(error_new(RINGTAP_ERROR_INVALID, "%s", what), "%s", cure);
}

static struct ringtap_error *check_options(const struct ringtap_session_options *options)
{
	if (options->frequency && options->period)
		return refuse("both a frequency and a period are given", "give either -F or -c");
	if (options->user_only && options->kernel_only)
		return refuse("both user space and the kernel are left out",
			      "give either --all-user or --all-kernel, or neither for both");
	if (options->period > INT64_MAX)
		return refuse("the period is too large", "give one below 2^63");
	if (options->stack_window > STACK_WINDOW_MAX)
		return refuse("the kernel copies at most 65528 bytes of a stack",
			      "give a smaller window");
	if ((options->ring_pages && !is_power_of_two(options->ring_pages)) ||
	    (options->aux_pages && !is_power_of_two(options->aux_pages)))
		return refuse("a ring's pages must be a power of two", "round the number up");
	if (options->per_thread &&
	    (options->readers > RINGTAP_GROUPING_ALL || options->affinity > RINGTAP_GROUPING_ALL))
		return refuse(
			"a thread's ring belongs to no CPU, so its reader cannot be chosen by one",
			"use --threads and --affinity without --per-thread");
	if (options->no_unwind && (options->call_graph == RINGTAP_CALL_GRAPH_NONE ||
				   options->call_graph == RINGTAP_CALL_GRAPH_FP))
		return refuse("there are no raw stacks to keep with that kind of call graph",
			      "use --no-unwind with --call-graph dwarf");
	return NULL;
}

/* sysfs does not say which PMUs trace, so asking for an AUX ring says it of an unknown one. */
static bool writes_aux(const struct ringtap_session_options *options,
		       const struct ringtap_events *events, const struct event_spec *spec)
{
	vector_for_each(other, &events->specs)
		if (other->has_aux)
			return spec->has_aux;
	return spec->pmu && !spec->is_hardware && spec->attr.type >= PERF_TYPE_MAX &&
	       (options->aux_pages || options->aux_snapshots);
}

static void choose_sampling(struct ringtap_session *session, const struct ringtap_events *events)
{
	const struct ringtap_session_options *options = &session->options;
	const struct architecture *architecture = architecture_native();
	enum target_kind kind = session->target.kind;
	uint64_t limit = kernel_rate_limit(), wanted = options->frequency ?: DEFAULT_FREQUENCY;
	struct sampling *sampling = &session->sampling;

	*sampling = (struct sampling){
		.options = options,
		.common_fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				 (options->sample_fields & PERF_SAMPLE_CPU),
		.register_mask = architecture ? architecture->register_mask : 0,
		.frame_mask = architecture ? architecture->frame_mask : 0,
		.frequency = MIN(wanted, limit),
		.clock = options->has_clock ? options->clock : CLOCK_MONOTONIC,
		.inherits = target_is_tasks(&session->target) && !options->no_inherit &&
			    !options->per_thread,
	};
	sampling->follows_processes = sampling->inherits && kind != TARGET_THREADS;
	if (wanted > limit && wanted != UINT64_MAX && !options->period)
		log_notice(&session->log,
			   "sampling at %" PRIu64
			   " Hz, which is all that kernel.perf_event_max_sample_rate allows",
			   limit);
	if (events->specs.count > 1 ||
	    (sampling->inherits && (kind == TARGET_PROCESSES || kind == TARGET_USER)))
		sampling->common_fields |= PERF_SAMPLE_IDENTIFIER;
	if (!target_is_tasks(&session->target) || options->switch_events)
		sampling->common_fields |= PERF_SAMPLE_CPU;
	vector_for_each(spec, &events->specs) {
		if (spec->attr.type == PERF_TYPE_TRACEPOINT || writes_aux(options, events, spec) ||
		    spec->attr.sample_type & PERF_SAMPLE_CPU)
			sampling->common_fields |= PERF_SAMPLE_CPU;
	}
}

/* A decoder places a trace among the other records by its counter, and by context switches. */
static struct ringtap_error *prepare_for_decoding(struct ringtap_session *session,
						  const struct ringtap_events *events)
{
	struct ringtap_session_options *options = &session->options;

	vector_for_each(spec, &events->specs) {
		if (trace_kind_of(spec->pmu) == TRACE_UNKNOWN)
			continue;
		if (options->has_clock)
			return refuse(
				"a hardware trace can be timed only by the kernel's own clock",
				"leave out -k");
		options->switch_events |= !options->per_thread;
		if (trace_clock_open(&session->trace_clock))
			session->sampling.clock = CLOCK_OF_TRACES;
		else
			log_notice(
				&session->log,
				"the kernel does not tie its clock to the processor's counter: the trace will have no times");
		break;
	}
	return NULL;
}

static bool add_sideband(struct ringtap_session *session)
{
	struct event_spec spec = { .name = "sideband",
				   .attr = sampling_carrier(&session->sampling) };

	spec.attr.mmap = spec.attr.mmap2 = spec.attr.build_id = 1;
	spec.attr.comm = spec.attr.comm_exec = spec.attr.task = spec.attr.ksymbol = 1;
	spec.attr.mmap_data = session_follows_data(session);
	return event_set_add(&session->set, &spec, RING_SIDEBAND);
}

static struct ringtap_error *add_asked_for(struct ringtap_session *session,
					   const struct ringtap_events *events)
{
	size_t leader = 0, tracers = 0;

	vector_for_each(spec, &events->specs) {
		struct open_event *event = event_set_add(&session->set, spec, RING_SAMPLES);

		if (!event || !vector_push(&session->events, (struct ringtap_event){ 0 }))
			return error_no_memory();
		event->spec.has_aux = writes_aux(&session->options, events, spec);
		if (!spec->follows_leader)
			leader = session->events.count - 1;
		sampling_configure(&session->sampling, &event->spec,
				   spec->follows_leader ? &session_event(session, leader)->spec
							: NULL);
		event->role = event->spec.has_aux		? RING_AUX
			      : event->spec.attr.write_backward ? RING_OVERWRITE
								: RING_SAMPLES;
		event->is_paused = session->options.starts_paused;
		tracers += event->spec.has_aux;
		if (event->spec.attr.inherit != session_event(session, leader)->spec.attr.inherit)
			return refuse(
				"a probe is not inherited, so it cannot share a group with an event that is",
				"take it out of the group, or add --no-inherit");
	}
	if (tracers > 1)
		return refuse("more than one event writes to an AUX ring",
			      "record one trace at a time");
	if (!tracers && (session->options.aux_pages || session->options.aux_snapshots))
		return refuse("no event writes to an AUX ring",
			      "-S and -m ,PAGES are for events such as intel_pt// and arm_spe//");
	return NULL;
}

/* Context switches have an event of their own, so that no event's losses mix with theirs. */
static bool add_switches(struct ringtap_session *session)
{
	struct event_spec spec = { .name = "context switches",
				   .attr = sampling_carrier(&session->sampling) };

	spec.attr.context_switch = 1;
	spec.attr.write_backward = session->options.overwrite;
	struct open_event *event = event_set_add(
		&session->set, &spec, session->options.overwrite ? RING_OVERWRITE : RING_SAMPLES);

	if (event)
		event->is_paused = session->options.starts_paused;
	return event;
}

/* Triggers write to the sideband rings, which wake us for every record. */
static bool add_triggers(struct ringtap_session *session, const struct ringtap_events *triggers)
{
	vector_for_each(spec, &triggers->specs) {
		struct open_event *event = event_set_add(&session->set, spec, RING_SIDEBAND);

		if (!event)
			return false;
		struct perf_event_attr *attr = &event->spec.attr;

		attr->sample_type = session->sampling.common_fields;
		attr->sample_period = attr->sample_period ?: 1;
		sampling_choose_reach(&session->sampling, &event->spec);
		attr->sample_id_all = 1;
		attr_set_clock(attr, session->sampling.clock);
	}
	return true;
}

struct ringtap_error *session_plan(struct ringtap_session *session,
				   const struct ringtap_session_options *options)
{
	AUTO(release_events) struct ringtap_events *fallback = NULL;
	const struct ringtap_events *events = options->events;
	struct ringtap_error *error =
		check_options(options) ?: target_parse(&session->target, options);

	if (!error && options->off_cpu) {
		error = ringtap_events_new(&fallback) ?: waiting_add_events(fallback, options);
		events = fallback;
		session->options.switch_events = true;
	} else if (!error && (!events || !events->specs.count)) {
		error = ringtap_events_new(&fallback) ?: events_add_default(fallback);
		events = fallback;
	}
	if (error)
		return error;
	choose_sampling(session, events);
	if ((error = prepare_for_decoding(session, events)))
		return error;
	if (!add_sideband(session))
		return error_no_memory();
	if ((error = add_asked_for(session, events)))
		return error;
	if ((session->options.switch_events && !add_switches(session)) ||
	    (options->triggers && !add_triggers(session, options->triggers)))
		return error_no_memory();
	return session_plan_rings(session);
}
