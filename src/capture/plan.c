#include "capture/plan.h"

#include <inttypes.h>

#include "capture/attach.h"
#include "capture/ring_plan.h"
#include "capture/waiting_events.h"
#include "event/trace_pmu.h"
#include "unwind/architecture.h"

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
		return refuse("both a frequency and a period are given",
			      "give either `frequency` or `period`");
	struct ringtap_error *error = sampling_check_levels(options);

	if (error)
		return error;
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
			"use `readers` and `affinity` without `per_thread`");
	if (options->no_unwind && (options->call_graph == RINGTAP_CALL_GRAPH_NONE ||
				   options->call_graph == RINGTAP_CALL_GRAPH_FP))
		return refuse("there are no raw stacks to keep with that kind of call graph",
			      "use `no_unwind` with `call_graph` dwarf");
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

static void choose_sampling(struct tap *tap, const struct ringtap_session_options *options,
			    const struct ringtap_events *events)
{
	const struct architecture *architecture = architecture_native();
	enum target_kind kind = tap->target.kind;
	uint64_t limit = kernel_rate_limit(), wanted = options->frequency ?: DEFAULT_FREQUENCY;
	struct sampling *sampling = &tap->sampling;

	*sampling = (struct sampling){
		.options = options,
		.common_fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				 (options->sample_fields & PERF_SAMPLE_CPU),
		.register_mask = architecture ? architecture->register_mask : 0,
		.frame_mask = architecture ? architecture->frame_mask : 0,
		.frequency = MIN(wanted, limit),
		.clock = options->has_clock ? options->clock : CLOCK_MONOTONIC,
		.inherits = target_is_tasks(&tap->target) && !options->no_inherit &&
			    !options->per_thread,
	};
	sampling->follows_processes = sampling->inherits && kind != TARGET_THREADS;
	if (wanted > limit && wanted != UINT64_MAX && !options->period)
		log_notice(&tap->log,
			   "sampling at %" PRIu64
			   " Hz, which is all that kernel.perf_event_max_sample_rate allows",
			   limit);
	if (events->specs.count > 1 ||
	    (sampling->inherits && (kind == TARGET_PROCESSES || kind == TARGET_USER)))
		sampling->common_fields |= PERF_SAMPLE_IDENTIFIER;
	if (!target_is_tasks(&tap->target) || tap->has_switches)
		sampling->common_fields |= PERF_SAMPLE_CPU;
	vector_for_each(spec, &events->specs) {
		if (spec->attr.type == PERF_TYPE_TRACEPOINT || writes_aux(options, events, spec) ||
		    spec->attr.sample_type & PERF_SAMPLE_CPU)
			sampling->common_fields |= PERF_SAMPLE_CPU;
	}
}

/* A decoder places a trace among the other records by its counter, and by context switches. */
static struct ringtap_error *prepare_for_decoding(struct tap *tap,
						  const struct ringtap_events *events)
{
	const struct ringtap_session_options *options = tap->sampling.options;

	vector_for_each(spec, &events->specs) {
		if (trace_kind_of(spec->pmu) == TRACE_UNKNOWN)
			continue;
		if (options->has_clock)
			return refuse(
				"a hardware trace can be timed only by the kernel's own clock",
				"leave out `clock`");
		tap->has_switches |= !options->per_thread;
		if (trace_clock_open(&tap->trace_clock))
			tap->sampling.clock = CLOCK_OF_TRACES;
		else
			log_notice(
				&tap->log,
				"the kernel does not tie its clock to the processor's counter: the trace will have no times");
		break;
	}
	return NULL;
}

static bool add_sideband(struct tap *tap)
{
	struct event_spec spec = { .name = "sideband", .attr = sampling_carrier(&tap->sampling) };

	spec.attr.mmap = spec.attr.mmap2 = spec.attr.build_id = 1;
	spec.attr.comm = spec.attr.comm_exec = spec.attr.task = spec.attr.ksymbol = 1;
	spec.attr.mmap_data = tap->follows_data;
	return event_set_add(&tap->set, &spec, RING_SIDEBAND);
}

static struct ringtap_error *add_asked_for(struct tap *tap, const struct ringtap_events *events)
{
	size_t leader = 0, tracers = 0;

	vector_for_each(spec, &events->specs) {
		struct open_event *event = event_set_add(&tap->set, spec, RING_SAMPLES);

		if (!event)
			return error_no_memory();
		tap->event_count++;
		event->spec.has_aux = writes_aux(tap->sampling.options, events, spec);
		if (!spec->follows_leader)
			leader = tap->event_count - 1;
		sampling_configure(&tap->sampling, &event->spec,
				   spec->follows_leader ? &tap_event(tap, leader)->spec : NULL);
		event->role = event->spec.has_aux		? RING_AUX
			      : event->spec.attr.write_backward ? RING_OVERWRITE
								: RING_SAMPLES;
		event->is_paused = tap->sampling.options->starts_paused;
		tracers += event->spec.has_aux;
		tap->has_tracepoints |= spec->attr.type == PERF_TYPE_TRACEPOINT;
		if (event->spec.attr.inherit != tap_event(tap, leader)->spec.attr.inherit)
			return refuse(
				"a probe is not inherited, so it cannot share a group with an event that is",
				"take it out of the group, or add `no_inherit`");
	}
	if (tracers > 1)
		return refuse("more than one event writes to an AUX ring",
			      "record one trace at a time");
	if (!tracers && (tap->sampling.options->aux_pages || tap->rings.aux_snapshots))
		return refuse(
			"no event writes to an AUX ring",
			"`aux_snapshots` and `aux_pages` are for events such as intel_pt// and arm_spe//");
	return NULL;
}

/* Context switches have an event of their own, so that no event's losses mix with theirs. */
static bool add_switches(struct tap *tap)
{
	struct event_spec spec = { .name = "context switches",
				   .attr = sampling_carrier(&tap->sampling) };

	spec.attr.context_switch = 1;
	spec.attr.write_backward = tap->overwrites;
	struct open_event *event =
		event_set_add(&tap->set, &spec, tap->overwrites ? RING_OVERWRITE : RING_SAMPLES);

	if (event)
		event->is_paused = tap->sampling.options->starts_paused;
	tap->switch_event = tap->set.events.count - 1;
	return event;
}

/* Readers turn its samples into notes, so that nothing is kept of who did the waking. */
static bool add_wake_ups(struct tap *tap)
{
	struct event_spec spec = { .name = "wake-ups",
				   .attr = sampling_carrier(&tap->sampling),
				   .chose_levels = true };

	if (!wake_ups_find(&tap->wake_ups))
		return true;
	spec.attr.type = PERF_TYPE_TRACEPOINT;
	spec.attr.config = tap->wake_ups.id;
	spec.attr.sample_period = 1;
	spec.attr.sample_type |= PERF_SAMPLE_RAW;
	spec.attr.exclude_kernel = 0;
	spec.attr.write_backward = tap->overwrites;
	struct open_event *event =
		event_set_add(&tap->set, &spec, tap->overwrites ? RING_OVERWRITE : RING_SAMPLES);

	if (!event)
		return false;
	event->is_paused = tap->sampling.options->starts_paused;
	event->is_dispensable = true;
	tap->wake_up_event = tap->set.events.count - 1;
	return true;
}

/* Triggers write to the sideband rings, which wake us for every record. */
static bool add_triggers(struct tap *tap, const struct ringtap_events *triggers)
{
	vector_for_each(spec, &triggers->specs) {
		struct open_event *event = event_set_add(&tap->set, spec, RING_SIDEBAND);

		if (!event)
			return false;
		struct perf_event_attr *attr = &event->spec.attr;

		attr->sample_type = tap->sampling.common_fields;
		attr->sample_period = attr->sample_period ?: 1;
		sampling_choose_reach(&tap->sampling, &event->spec);
		attr->sample_id_all = 1;
		attr_set_clock(attr, tap->sampling.clock);
	}
	return true;
}

static struct ringtap_error *plan_events(struct tap *tap,
					 const struct ringtap_session_options *options)
{
	AUTO(release_events) struct ringtap_events *fallback = NULL;
	const struct ringtap_events *events = options->events;
	struct ringtap_error *error = NULL;

	if (options->off_cpu) {
		error = ringtap_events_new(&fallback) ?: waiting_add_events(fallback, options);
		events = fallback;
	} else if (!events || !events->specs.count) {
		error = ringtap_events_new(&fallback) ?: events_add_default(fallback);
		events = fallback;
	}
	if (error)
		return error;
	choose_sampling(tap, options, events);
	if ((error = prepare_for_decoding(tap, events)))
		return error;
	if (!add_sideband(tap))
		return error_no_memory();
	if ((error = add_asked_for(tap, events)))
		return error;
	if ((tap->has_switches && !add_switches(tap)) || (tap->times_waits && !add_wake_ups(tap)) ||
	    (options->triggers && !add_triggers(tap, options->triggers)))
		return error_no_memory();
	return NULL;
}

static void tell_what_was_given_up(struct tap *tap, const struct ringtap_session_options *options)
{
	const struct ringtap_events *asked = tap->times_waits ? NULL : options->events;
	bool lacks_kernel = false, lacks_counts = false, lacks_children = false;

	for (size_t i = 0; i < tap->event_count; i++) {
		const struct event_spec *spec = &tap_event(tap, i)->spec;

		lacks_kernel |= spec->attr.exclude_kernel && !spec->chose_levels;
		lacks_counts |= !(spec->attr.read_format & PERF_FORMAT_LOST);
		lacks_children |=
			tap->sampling.inherits && !spec->attr.inherit && !spec->sees_all_tasks;
	}
	if (asked && asked->specs.count == 1 && asked->specs.items[0].is_hardware &&
	    !tap_event(tap, 0)->spec.is_hardware)
		log_warning(&tap->log, "this machine has no counter for %s: sampling %s instead",
			    asked->specs.items[0].name, tap_event(tap, 0)->spec.name);
	if (lacks_kernel)
		log_notice(
			&tap->log,
			"recording user space only: time in the kernel takes root, or kernel.perf_event_paranoid=1");
	if (lacks_kernel && tap->times_waits)
		log_notice(
			&tap->log,
			"waits get their lengths but no stacks: seeing where a thread waits takes that privilege too");
	else if (tap->times_waits &&
		 (!tap->wake_up_event || tap->set.events.items[tap->wake_up_event].is_unsupported))
		log_notice(
			&tap->log,
			"the time from a wake-up until a thread runs counts as blocked: seeing wake-ups takes root, outside a container");
	if (lacks_counts)
		log_notice(
			&tap->log,
			"this kernel does not count every lost sample (Linux 6.0 does): the number lost is a lower bound");
	if (lacks_children)
		log_notice(
			&tap->log,
			"threads and processes that start later are left out: a probe follows them only with `pids` or a command, and :S only since Linux 6.12");
}

/* Notes what follows from the events as the kernel has accepted them. */
static struct ringtap_error *settle(struct tap *tap, const struct ringtap_session_options *options)
{
	tap->only_overwrites = !tap->rings.pages[RING_SAMPLES] && !tap->rings.pages[RING_AUX];
	tap->needs_no_work = !tap->attachment.may_count_twice && !tap->wake_up_event;
	for (size_t i = 0; i < tap->event_count; i++) {
		const struct open_event *event = tap_event(tap, i);

		if (!event->is_settled)
			return error_advise(
				error_new(RINGTAP_ERROR_NOT_FOUND,
					  "none of the CPUs to be recorded has %s",
					  event->spec.name),
				"its PMU's cpus or cpumask file in sysfs lists those that do");
		tap->needs_no_work &= !event->spec.sees_all_tasks &&
				      !(event->spec.attr.sample_type & PERF_SAMPLE_CALLCHAIN);
	}
	tell_what_was_given_up(tap, options);
	return tap_index_events(tap) ? NULL : error_no_memory();
}

struct ringtap_error *tap_open(struct tap *tap, const struct ringtap_session_options *options,
			       int poller)
{
	*tap = (struct tap){
		.log = { options->log, options->log_context },
		.rings.poller = poller,
		.has_switches = options->switch_events || options->off_cpu,
		.times_waits = options->off_cpu,
		.keeps_raw_stacks = options->no_unwind,
		/* Mappings of data name addresses, and perf looks for unwind tables in them. */
		.follows_data = options->sample_fields & PERF_SAMPLE_ADDR || options->no_unwind,
		.is_per_thread = options->per_thread,
		.overwrites = options->overwrite,
	};
	struct ringtap_error *error = check_options(options) ?: target_parse(&tap->target, options)
				      ?: plan_events(tap, options) ?: ring_plan(tap, options);

	tap->sampling.options = NULL;
	if (error)
		return error;
	tap_find_clock_offset(tap);
	/*
	 * The sideband runs from the start, so that nothing falls between it and our look at /proc.
	 * The other events are held back until attach_start().
	 */
	tap->set.waits_for_exec = tap->target.kind == TARGET_COMMAND;
	tap->set.events.items[SIDEBAND_EVENT].is_running = !tap->set.waits_for_exec;
	return attach_events(tap) ?: settle(tap, options);
}
