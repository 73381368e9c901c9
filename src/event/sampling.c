#include "event/sampling.h"

#include "base/error.h"
#include "event/trace_clock.h"

/* The assumed sample rate of an event whose rate is unknown, with and without a raw stack. */
enum {
	UNKNOWN_RATE = 1000000,
	UNKNOWN_RATE_WITH_STACK = 16000
};

/* The stack that comes with a chain of frame pointers, for the functions that have no frame. */
enum {
	LEAF_WINDOW = 256
};

bool sampling_has_window(const struct perf_event_attr *attr)
{
	return attr->sample_stack_user > LEAF_WINDOW;
}

struct perf_event_attr sampling_carrier(const struct sampling *sampling)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = sampling->common_fields,
		.read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST,
		.inherit = sampling->inherits,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
	};

	attr_set_clock(&attr, sampling->clock);
	return attr;
}

static void choose_rate(const struct sampling *sampling, struct event_spec *spec)
{
	const struct ringtap_session_options *options = sampling->options;
	struct perf_event_attr *attr = &spec->attr;
	bool is_occurrence = attr->type == PERF_TYPE_TRACEPOINT ||
			     attr->type == PERF_TYPE_BREAKPOINT || spec->probe;

	if (!attr->sample_period) {
		attr->freq = !spec->has_aux && !options->period &&
			     (options->frequency || !is_occurrence);
		attr->sample_period = attr->freq ? sampling->frequency : options->period ?: 1;
	}
	/*
	 * A software event that reports its period is sampled at every hit. That is right only at
	 * period 1, where it gives the weight of tracepoints such as sched_stat_runtime.
	 */
	if (attr->freq || (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	else if (attr->sample_period > 1 && !attr_is_clock(attr) &&
		 (is_occurrence || attr->type == PERF_TYPE_SOFTWARE))
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
}

struct ringtap_error *sampling_check_levels(const struct ringtap_session_options *options)
{
	if (!options->user_only || !options->kernel_only)
		return NULL;
	return error_advise(
		error_new(RINGTAP_ERROR_INVALID, "both user space and the kernel are left out"),
		"give either `user_only` or `kernel_only`, or neither for both");
}

void sampling_choose_levels(const struct ringtap_session_options *options, struct event_spec *spec)
{
	if (spec->chose_levels || (!options->user_only && !options->kernel_only))
		return;
	spec->chose_levels = true;
	spec->attr.exclude_user = options->kernel_only;
	spec->attr.exclude_kernel = options->user_only;
	spec->attr.exclude_hv = 1;
}

static void choose_stacks(const struct sampling *sampling, struct event_spec *spec)
{
	const struct ringtap_session_options *options = sampling->options;
	struct perf_event_attr *attr = &spec->attr;
	enum ringtap_call_graph mode = spec->call_graph ?: options->call_graph;

	if (mode == RINGTAP_CALL_GRAPH_DEFAULT &&
	    (spec->is_hardware || attr_is_clock(attr) || options->no_unwind))
		mode = RINGTAP_CALL_GRAPH_DWARF;
	/* The caller's own attr may ask for a chain. */
	spec->follows_frame_pointers = !(attr->sample_type & PERF_SAMPLE_STACK_USER);
	if (spec->has_aux || mode == RINGTAP_CALL_GRAPH_DEFAULT || mode == RINGTAP_CALL_GRAPH_NONE)
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	spec->follows_frame_pointers = mode == RINGTAP_CALL_GRAPH_FP || !sampling->register_mask;
	if (!sampling->register_mask || (spec->follows_frame_pointers && options->no_unwind))
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	if (spec->follows_frame_pointers) {
		attr->sample_regs_user = sampling->frame_mask;
		attr->sample_stack_user = LEAF_WINDOW;
		return;
	}
	/*
	 * The kernel's chain of frame pointers can complete a stack, but would confuse perf's
	 * unwinder.
	 */
	attr->exclude_callchain_user = options->no_join || options->no_unwind;
	attr->sample_regs_user = sampling->register_mask;
	spec->stack_window = spec->stack_window ?: options->stack_window;
	attr->sample_stack_user = (uint32_t)align_up(spec->stack_window ?: STACK_WINDOW_MAX, 8);
}

/*
 * A probe must never be inherited. The kernel would create it again in each fork() and clone(),
 * with the calling process's privileges and by following our pointer in that process's memory, and
 * the call would fail.
 */
void sampling_choose_reach(const struct sampling *sampling, struct event_spec *spec)
{
	spec->attr.inherit = sampling->inherits && !spec->probe && !spec->woken_at;
	spec->sees_all_tasks = (sampling->follows_processes && spec->probe) || spec->woken_at;
}

void sampling_configure(const struct sampling *sampling, struct event_spec *spec,
			const struct event_spec *leader)
{
	const struct ringtap_session_options *options = sampling->options;
	struct perf_event_attr *attr = &spec->attr;

	attr->sample_type |= sampling->common_fields | options->sample_fields;
	attr->read_format |= PERF_FORMAT_ID | PERF_FORMAT_LOST;
	sampling_choose_reach(sampling, spec);
	sampling_choose_levels(options, spec);
	attr->sample_id_all = 1;
	attr_set_clock(attr, sampling->clock);
	attr->write_backward = !spec->has_aux && (spec->overwrite ? spec->overwrite == CHOICE_YES
								  : options->overwrite);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (attr->type == PERF_TYPE_BREAKPOINT)
		attr->sample_type |= PERF_SAMPLE_ADDR;

	/* If the leader's samples carry the group's counts, the members do not sample. */
	if (leader && leader->attr.sample_type & PERF_SAMPLE_READ) {
		attr->sample_period = attr->freq = 0;
		attr->sample_type = leader->attr.sample_type &
				    ~(uint64_t)(PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER |
						PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK);
		attr->read_format = leader->attr.read_format;
		return;
	}
	if (attr->sample_type & PERF_SAMPLE_READ)
		attr->read_format |= PERF_FORMAT_GROUP;
	if (!attr->branch_sample_type && !spec->has_aux)
		attr->branch_sample_type = options->branch_filter;
	if (attr->branch_sample_type)
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	choose_rate(sampling, spec);
	choose_stacks(sampling, spec);
	/*
	 * Cycles that are sampled alone and by frequency only measure time, so a clock can replace
	 * them.
	 */
	spec->is_lone_cycles = !options->off_cpu && options->events &&
			       options->events->specs.count == 1 && attr->freq &&
			       attr->type == PERF_TYPE_HARDWARE &&
			       attr->config == PERF_COUNT_HW_CPU_CYCLES;
}

uint64_t sampling_clock_period(const struct perf_event_attr *attr)
{
	if (!attr_is_clock(attr) || !attr->sample_period)
		return 0;
	return attr->freq ? SECOND / attr->sample_freq : attr->sample_period;
}

uint64_t sampling_rate(const struct perf_event_attr *attr)
{
	uint64_t unknown = sampling_has_window(attr) ? UNKNOWN_RATE_WITH_STACK : UNKNOWN_RATE;

	if (attr->freq || !attr->sample_period)
		return attr->sample_freq;
	/* A clock counts nanoseconds, and a core counts a few events per nanosecond. */
	if (attr_is_clock(attr))
		return SECOND / MAX(attr->sample_period, 10 * MICROSECOND);
	if (attr->type == PERF_TYPE_HARDWARE)
		return MIN(3 * SECOND / attr->sample_period, unknown);
	return unknown;
}

size_t sampling_record_size(const struct perf_event_attr *attr)
{
	size_t size = 64 + attr->sample_stack_user;

	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		size += 512;
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		size += 768;
	return MIN(size, STACK_WINDOW_MAX);
}
