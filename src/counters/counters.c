#include "counters/counters.h"

#include <stdio.h>

#include "base/options.h"
#include "base/procfs.h"
#include "event/sampling.h"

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
		attr->inherit = counters->follows_tasks && !options->no_inherit && !spec->probe;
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
	bool is_by_cpu = !counters->follows_tasks || options->cpus;

	vector_for_each(event, &counters->set.events)
		is_by_cpu |= event->spec.variants.count > 0;
	if (!is_by_cpu)
		return vector_push(&counters->stations, (struct station){ .cpu = -1 });
	vector_for_each(cpu, &counters->target.cpus)
		if (!vector_push(&counters->stations, (struct station){ .cpu = *cpu }))
			return false;
	return true;
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

/*
 * Threads are listed only once: a second look could count one twice, and no sample would show it.
 */
static bool list_tasks(const struct ringtap_counters *counters, id_list *tasks)
{
	const struct target *target = &counters->target;

	if (counters->follows_tasks) {
		if (!target_list_threads(target, tasks))
			return false;
		vector_sort(tasks, compare_ids);
		return true;
	}
	vector_for_each(cgroup, &target->ids)
		if (!vector_push(tasks, *cgroup))
			return false;
	return tasks->count || vector_push(tasks, -1);
}

static bool name_threads(struct ringtap_counters *counters, const id_list *tids)
{
	char head[PROCFS_HEAD_SIZE];

	vector_for_each(tid, tids) {
		struct counted_thread thread = { .tid = *tid };

		procfs_head(*tid, "comm", head);
		snprintf(thread.name, sizeof(thread.name), "%.*s",
			 (int)MIN(strcspn(head, "\n"), sizeof(thread.name) - 1), head);
		if (!vector_push(&counters->threads, thread))
			return false;
	}
	return true;
}

static struct ringtap_error *open_descriptors(struct ringtap_counters *counters,
					      const id_list *tasks, const struct log *log)
{
	const struct target *target = &counters->target;
	bool is_gone;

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
		if (!event->is_settled && !event->is_unsupported && !event->spec.time)
			return error_advise(
				error_new(RINGTAP_ERROR_NOT_FOUND, "there is nowhere to count %s",
					  event->spec.name),
				"check that the target is still there, and that its CPUs have that event");
	return NULL;
}

static bool start_stopwatch(struct ringtap_counters *counters,
			    const struct ringtap_session_options *options, const id_list *tasks)
{
	struct stopwatch *watch = &counters->stopwatch;
	bool is_by_thread = counters->threads.count || counters->target.kind == TARGET_THREADS;
	bool needs_cpu_time = false;

	vector_for_each(event, &counters->set.events)
		needs_cpu_time |= event->spec.time >= TIME_USER;
	if (needs_cpu_time && !stopwatch_watch(watch, &counters->target,
					       is_by_thread ? tasks : NULL, !options->no_inherit))
		return false;
	vector_for_each(event, &counters->set.events)
		event->is_unsupported |= event->spec.time >= TIME_USER && !watch->kind;
	return stopwatch_run(watch, !options->starts_paused);
}

/* With `per_thread`, all CPUs stand for every thread of the machine. */
static struct ringtap_error *choose_target(struct ringtap_counters *counters,
					   struct ringtap_session_options *options)
{
	struct ringtap_session_options of_target = *options;
	bool is_all_threads = options->per_thread && options->cpus &&
			      !strcasecmp(options->cpus, "all") && !options->cgroups;

	of_target.per_thread &= !is_all_threads;
	struct ringtap_error *error = target_parse(&counters->target, &of_target);

	counters->follows_tasks = is_all_threads || target_is_tasks(&counters->target);
	if (is_all_threads)
		options->cpus = NULL;
	return error;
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
	AUTO_VECTOR id_list tasks = { 0 };

	if (error || (error = choose_target(counters, &options)))
		return error;
	if (!options.events || !options.events->specs.count)
		return error_advise(error_new(RINGTAP_ERROR_INVALID, "there is no event to count"),
				    "add some with ringtap_events_add()");
	if ((error = sampling_check_levels(&options)))
		return error;
	if (!add_events(counters, options.events, &options) || !add_stations(counters, &options) ||
	    !list_tasks(counters, &tasks) ||
	    (options.per_thread && !name_threads(counters, &tasks)))
		return error_no_memory();
	vector_for_each(event, &counters->set.events)
		event->is_running = !event->is_paused && !counters->set.waits_for_exec;
	const struct log log = { options.log, options.log_context };

	if (asks_for_sampling(&options))
		log_notice(&log,
			   "counters take no samples, so the options for sampling have no effect");
	if ((error = open_descriptors(counters, &tasks, &log)))
		return error;
	tell_what_was_given_up(counters, &log);
	return start_stopwatch(counters, &options, &tasks) ? NULL : error_no_memory();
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
	vector_release(&counters->threads);
	stopwatch_release(&counters->stopwatch);
	vector_release(&counters->counts);
	free(counters);
}

struct ringtap_error *ringtap_counters_enable(struct ringtap_counters *counters, bool enabled)
{
	struct ringtap_error *error = NULL;

	vector_for_each(event, &counters->set.events)
		error = error_first(error, open_event_enable(event, enabled));
	if (!stopwatch_run(&counters->stopwatch, enabled))
		error = error_first(error, error_no_memory());
	return error;
}

void ringtap_counters_command_ended(struct ringtap_counters *counters, uint64_t user_time,
				    uint64_t system_time)
{
	if (counters->target.kind == TARGET_COMMAND)
		stopwatch_settle(&counters->stopwatch, (struct cpu_time){ user_time, system_time });
}
