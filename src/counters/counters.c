#include <ringtap/counters.h>

#include "base/options.h"
#include "event/event_set.h"
#include "event/sampling.h"
#include "target/target.h"

struct ringtap_counters {
	struct target target;
	struct event_set set;
	VECTOR(struct station) stations;
	VECTOR(struct ringtap_count) counts;
};

static bool add_events(struct ringtap_counters *counters, const struct ringtap_events *events,
		       const struct ringtap_session_options *options)
{
	counters->set.waits_for_exec = counters->target.kind == TARGET_COMMAND;
	vector_for_each(spec, &events->specs) {
		struct open_event *event = event_set_add(&counters->set, spec, RING_SAMPLES);

		if (!event)
			return false;
		struct perf_event_attr *attr = &event->spec.attr;

		attr->size = sizeof(*attr);
		attr->sample_period = attr->sample_type = attr->freq = 0;
		attr->read_format = READ_FORMAT_TIMES;
		/* For why a probe is never inherited, see sampling_choose_reach(). */
		attr->inherit =
			target_is_tasks(&counters->target) && !options->no_inherit && !spec->probe;
		sampling_choose_levels(options, &event->spec);
		event->is_paused = options->starts_paused;
		event->is_optional = options->allow_unsupported;
	}
	return vector_extend(&counters->counts, events->specs.count);
}

/*
 * One descriptor follows a thread everywhere, unless CPUs are to be left out or are of two kinds.
 */
static bool add_stations(struct ringtap_counters *counters,
			 const struct ringtap_session_options *options)
{
	bool is_by_cpu = !target_is_tasks(&counters->target) || options->cpus;

	vector_for_each(event, &counters->set.events)
		is_by_cpu |= event->spec.variants.count > 0;
	if (!is_by_cpu)
		return vector_push(&counters->stations, (struct station){ .cpu = -1 });
	vector_for_each(cpu, &counters->target.cpus)
		if (!vector_push(&counters->stations, (struct station){ .cpu = *cpu }))
			return false;
	return true;
}

/*
 * Threads are listed only once: a second look could count one twice, and no sample would show it.
 */
static struct ringtap_error *open_descriptors(struct ringtap_counters *counters,
					      const struct log *log)
{
	const struct target *target = &counters->target;
	AUTO_VECTOR id_list listed = { 0 };
	const id_list *tasks = target->kind == TARGET_CGROUPS ? &target->ids : &listed;
	bool is_gone;

	if (target_is_tasks(target) ? !target_list_threads(target, &listed)
				    : !vector_push(&listed, -1))
		return error_no_memory();
	vector_for_each(task, tasks) {
		vector_for_each(station, &counters->stations) {
			struct scope scope = { *task, station->cpu,
					       target->kind == TARGET_CGROUPS };
			struct ringtap_error *error =
				event_set_open(&counters->set, NULL, station, scope, &is_gone);

			if (error && (ringtap_error_code(error) != RINGTAP_ERROR_PERMISSION ||
				      !target_includes_unasked(target, *task)))
				return error;
			if (!error)
				continue;
			log_warning(log, "thread %d is not counted: %s", *task,
				    ringtap_error_message(error));
			ringtap_error_free(error);
			break;
		}
	}
	vector_for_each(event, &counters->set.events)
		if (!event->is_settled && !event->is_unsupported)
			return error_advise(
				error_new(RINGTAP_ERROR_NOT_FOUND, "there is nowhere to count %s",
					  event->spec.name),
				"check that the target is still there, and that its CPUs have that event");
	return NULL;
}

static void tell_what_was_given_up(const struct ringtap_counters *counters, const struct log *log)
{
	vector_for_each(event, &counters->set.events) {
		if (event->spec.attr.exclude_kernel && !event->spec.chose_levels) {
			log_notice(
				log,
				"counting user space only: the kernel takes root, or kernel.perf_event_paranoid=1");
			return;
		}
	}
}

static bool asks_for_sampling(const struct ringtap_session_options *options)
{
	return options->triggers || options->frequency || options->period || options->call_graph ||
	       options->stack_window || options->no_unwind || options->no_join ||
	       options->overwrite || options->inline_frames || options->source_lines ||
	       options->sample_fields || options->branch_filter || options->switch_events ||
	       options->off_cpu || options->has_clock || options->ring_pages ||
	       options->aux_pages || options->aux_snapshots || options->aux_snapshot_size ||
	       options->least_drain || options->readers || options->affinity;
}

static struct ringtap_error *open_counters(struct ringtap_counters *counters,
					   const struct ringtap_session_options *given)
{
	struct ringtap_session_options options;
	struct ringtap_error *error = options_import(&options, given);

	if (error || (error = target_parse(&counters->target, &options)))
		return error;
	if (!options.events || !options.events->specs.count)
		return error_advise(error_new(RINGTAP_ERROR_INVALID, "there is no event to count"),
				    "add some with ringtap_events_add()");
	if ((error = sampling_check_levels(&options)))
		return error;
	if (!add_events(counters, options.events, &options) || !add_stations(counters, &options))
		return error_no_memory();
	vector_for_each(event, &counters->set.events)
		event->is_running = !event->is_paused && !counters->set.waits_for_exec;
	const struct log log = { options.log, options.log_context };

	if (asks_for_sampling(&options))
		log_notice(&log,
			   "counters take no samples, so the options for sampling have no effect");
	if (!(error = open_descriptors(counters, &log)))
		tell_what_was_given_up(counters, &log);
	return error;
}

struct ringtap_error *ringtap_counters_open(const struct ringtap_session_options *options,
					    struct ringtap_counters **result)
{
	struct ringtap_counters *counters = calloc(1, sizeof(*counters));
	struct ringtap_error *error =
		counters ? open_counters(counters, options) : error_no_memory();

	if (error)
		ringtap_counters_close(counters);
	else
		*result = counters;
	return error;
}

void ringtap_counters_close(struct ringtap_counters *counters)
{
	if (!counters)
		return;
	event_set_release(&counters->set);
	target_release(&counters->target);
	vector_release(&counters->stations);
	vector_release(&counters->counts);
	free(counters);
}

struct ringtap_error *ringtap_counters_enable(struct ringtap_counters *counters, bool enabled)
{
	struct ringtap_error *error = NULL;

	vector_for_each(event, &counters->set.events)
		error = error_first(error, open_event_enable(event, enabled));
	return error;
}

/* Each die of a package has counters of its own. */
static bool share_counter(const struct descriptor *a, const struct descriptor *b)
{
	int one = a->station->cpu, other = b->station->cpu;

	return a->task == b->task && cpu_package(one) == cpu_package(other) &&
	       cpu_die(one) == cpu_die(other);
}

/*
 * The first descriptor to have run reports its package's counter from then on. For a cgroup, that
 * need not be the one of the first CPU.
 */
static void choose_for_package(struct open_event *event, struct descriptor *chosen)
{
	if (chosen->stands_for_package)
		return;
	chosen->stands_for_package = true;
	vector_for_each(other, &event->descriptors)
		if (!other->stands_for_package && !other->is_redundant)
			other->is_redundant = share_counter(chosen, other);
}

/* A `cpu` of -1 stands for all. */
static struct ringtap_error *read_count(struct ringtap_counters *counters, uint32_t index,
					int32_t cpu, const struct ringtap_count **result)
{
	struct open_event *event = &counters->set.events.items[index];
	const struct count_unit *count_unit = &event->spec.count_unit;
	struct ringtap_count *count = &counters->counts.items[index];

	*count = (struct ringtap_count){ .name = event->spec.name,
					 .attr = &event->spec.attr,
					 .is_supported = !event->is_unsupported,
					 .cpu = cpu,
					 .scale = count_unit->scale > 0 ? count_unit->scale : 1,
					 .unit = count_unit->unit,
					 .is_snapshot = count_unit->is_snapshot,
					 .is_per_package = count_unit->is_per_package };
	vector_for_each(descriptor, &event->descriptors) {
		if (event->is_unsupported || descriptor->is_redundant ||
		    (cpu >= 0 && descriptor->station->cpu != cpu))
			continue;
		uint64_t words[3];
		ssize_t size = read(descriptor->fd, words, sizeof(words));

		if (size < 0)
			return error_system(errno, "cannot read %s", event->spec.name);
		/* A pinned event that lost its counter reads as nothing. */
		if (size != sizeof(words))
			continue;
		if (count_unit->is_per_package && !target_is_tasks(&counters->target)) {
			if (!words[2])
				continue;
			choose_for_package(event, descriptor);
		}
		count->value += words[0];
		count->time_running += words[2];
		/* A thread's descriptors are all enabled whenever it runs, on whichever CPU. */
		if (!target_is_tasks(&counters->target) ||
		    descriptor->station == event->descriptors.items[0].station)
			count->time_enabled += words[1];
	}
	*result = count;
	return NULL;
}

struct ringtap_error *ringtap_counters_read(struct ringtap_counters *counters, uint32_t index,
					    const struct ringtap_count **result)
{
	*result = NULL;
	return index < counters->counts.count ? read_count(counters, index, -1, result) : NULL;
}

struct ringtap_error *ringtap_counters_read_cpu(struct ringtap_counters *counters, uint32_t index,
						int32_t least_cpu,
						const struct ringtap_count **result)
{
	int32_t first = INT32_MAX;

	*result = NULL;
	if (index >= counters->counts.count || target_is_tasks(&counters->target))
		return NULL;
	vector_for_each(descriptor, &counters->set.events.items[index].descriptors)
		if (descriptor->station->cpu >= least_cpu)
			first = MIN(first, descriptor->station->cpu);
	return first < INT32_MAX ? read_count(counters, index, first, result) : NULL;
}
