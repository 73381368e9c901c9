/*
 * Waits for a CPU: from a wake-up or a preemption until the thread runs.
 *
 * sched_switch fires in the thread that leaves, so a recording of some tasks does not see them
 * arrive. There the switch records say so.
 */
#include "base/procfs.h"
#include "event/wake_ups.h"
#include "format/records.h"
#include "interval/kinds.h"
#include "interval/tracepoints.h"

#define FROM_OUTSIDE ":outside"
/* Events that share a tracepoint fire within this time of one another. */
#define SAME_HIT MILLISECOND

enum {
	WAKE_UP = 1,
	LATE_WAKE_UP, /* it may fire on the woken thread's CPU, and so serves only as a stand-in */
	SWITCH
};
enum {
	OWN_ID,
	FLAGS,
	OTHER_ID,
	STATE
};
enum {
	IN_INTERRUPT = 0x08 | 0x10 | 0x40, /* of common_flags: hard, soft and non-maskable */
	SLEEPING_STATES = 0xff
};

struct schedule {
	struct map tids; /* a tracepoint's id of a thread -> its samples' id, where they differ */
	bool is_in_namespace;
	bool has_early_wake_ups;
	bool sees_all_wakers;
	const char *name;
};

struct runner {
	struct track track;
	enum {
		UNKNOWN,
		RUNNING,
		SLEEPING,
		RUNNABLE
	} state;
	uint64_t since;
	uint64_t ran;
	struct kept_sample departure; /* where it last left its CPU */
	/* A wake-up can overtake a thread that is on its way to sleep. */
	struct kept_sample early_waker;
	bool has_early_waker;
	bool early_waker_is_interrupt;
};

/* A task's own events miss the wake-ups that others give it. */
static struct ringtap_error *add_outside_wake_ups(struct ringtap_events *events)
{
	struct ringtap_error *error = add_tracepoint(events, "sched:sched_waking", 0, NULL);

	if (error)
		return error;
	struct event_spec *spec = vector_last(&events->specs);

	spec->woken_at = wake_up_tid_offset(spec->format);
	spec->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	spec->attr.exclude_callchain_user = 1;
	return add_suffix(events, FROM_OUTSIDE);
}

static struct ringtap_error *add_events(struct ringtap_events *events,
					const struct ringtap_interval_options *options)
{
	struct ringtap_error *error =
		add_tracepoint(events, "sched:sched_switch", USE_STACKS, NULL)
			?: add_tracepoint(events, "sched:sched_waking", USE_STACKS, NULL)
			?: add_tracepoint(events, "sched:sched_wakeup_new", USE_STACKS, NULL);

	if (error || !options->outside_wakers || !procfs_in_first_namespace())
		return error;
	return add_outside_wake_ups(events);
}

static struct ringtap_error *begin(struct pairing *pairing)
{
	struct schedule *schedule = pairing->own = calloc(1, sizeof(*schedule));

	if (!schedule || !(schedule->name = pairing_name(pairing, "runnable")))
		return error_no_memory();
	schedule->has_early_wake_ups = pairing_has_event(pairing, "sched:sched_waking");
	schedule->sees_all_wakers = pairing_has_event(pairing, "sched:sched_waking" FROM_OUTSIDE);
	return NULL;
}

/* Tracepoints hold the ids of the first pid namespace, and samples those of the recorder's. */
static bool learn_id(struct schedule *schedule, uint64_t id, int32_t tid)
{
	if (likely(tid <= 0 || id == (uint64_t)tid))
		return true;
	schedule->is_in_namespace = true;
	return map_set_number(&schedule->tids, id, (uintptr_t)tid);
}

/* `*runner` is NULL for a thread that is not recorded. */
static bool find_runner(struct pairing *pairing, int32_t tid, uint64_t time, struct runner **runner)
{
	const struct thread *thread =
		tid > 0 ? process_table_version(pairing->source->processes, tid, time) : NULL;

	*runner = NULL;
	return !thread || thread_has_exited(thread, time) ||
	       (*runner = (struct runner *)pairing_track(pairing, thread->pid, tid, -1));
}

static bool find_other(struct pairing *pairing, const struct role *role,
		       const struct sample *sample, struct runner **runner)
{
	const struct schedule *schedule = pairing->own;
	const uint64_t id = role_field(role, sample, OTHER_ID);

	return find_runner(
		pairing,
		(int32_t)(schedule->is_in_namespace ? map_number(&schedule->tids, id) : id),
		sample->fields.time, runner);
}

static void swap_kept(struct kept_sample *a, struct kept_sample *b)
{
	const struct kept_sample spare = *a;

	*a = *b;
	*b = spare;
}

static struct opening *open_wait(struct pairing *pairing, struct runner *runner, uint64_t time)
{
	const bool is_known = pairing_is_unbroken_since(pairing, runner->since);
	struct opening *opening = pairing_open(pairing, &runner->track, 0);

	if (!opening)
		return NULL;
	swap_kept(&opening->start, &runner->departure);
	if (!is_known || runner->state != SLEEPING)
		opening->start.chain.count = opening->start.ip = 0;
	opening->start.pid = runner->track.pid;
	opening->start.tid = runner->track.tid;
	opening->start.time = time;
	opening->start.cpu = -1;
	opening->interval.fields.name = ((struct schedule *)pairing->own)->name;
	if (is_known && runner->state == SLEEPING) {
		opening->interval.fields.ran = runner->ran;
		opening->interval.fields.slept = time - MIN(time, runner->since);
	}
	runner->state = RUNNABLE;
	runner->since = time;
	return opening;
}

static bool is_same_hit(const struct kept_sample *kept, const struct ringtap_sample *sample)
{
	return kept->tid == sample->tid && kept->cpu == sample->cpu &&
	       sample->time - kept->time < SAME_HIT;
}

/* Of two samples of one wake-up, only one may have the waker's own frames. */
static bool keep_better(struct kept_sample *kept, const struct sample *sample)
{
	return (is_same_hit(kept, &sample->fields) &&
		kept->chain.count >= sample->fields.chain_length) ||
	       sample_keep(kept, sample, STACK_PART_ALL);
}

static bool wake(struct pairing *pairing, struct runner *runner, const struct sample *sample,
		 bool is_interrupt)
{
	if (runner->state != SLEEPING && !pairing_is_unbroken_since(pairing, runner->since))
		runner->state = UNKNOWN;
	struct opening *opening = track_find(&runner->track, 0);

	if (runner->state == RUNNABLE)
		return !opening || !opening->has_waker ||
		       !is_same_hit(&opening->waker, &sample->fields) ||
		       keep_better(&opening->waker, sample);
	if (runner->state == RUNNING) {
		runner->has_early_waker = true;
		runner->early_waker_is_interrupt = is_interrupt;
		return keep_better(&runner->early_waker, sample);
	}
	if (!(opening = open_wait(pairing, runner, sample->fields.time)))
		return false;
	opening->has_waker = true;
	opening->interval.fields.is_woken_by_interrupt = is_interrupt;
	return sample_keep(&opening->waker, sample, STACK_PART_ALL);
}

static bool depart(struct pairing *pairing, struct runner *runner, const struct sample *sample,
		   bool is_runnable)
{
	const uint64_t time = sample->fields.time;
	const bool has_run =
		runner->state == RUNNING && pairing_is_unbroken_since(pairing, runner->since);
	struct opening *stale = track_find(&runner->track, 0);

	/* A thread whose state was not known may have been woken while it ran. */
	if (stale && pairing_is_unbroken_since(pairing, stale->start.time))
		pairing_drop(stale);
	else if (stale)
		pairing_abandon(pairing, stale, RINGTAP_INTERVAL_NO_END);
	runner->ran = has_run ? time - MIN(time, runner->since) : 0;
	runner->state = SLEEPING;
	runner->since = time;
	return sample_keep(&runner->departure, sample, STACK_PART_ALL) &&
	       (!is_runnable || open_wait(pairing, runner, time));
}

static bool arrive(struct pairing *pairing, struct runner *runner, uint64_t time, int32_t cpu)
{
	const bool was_overtaken = runner->state == SLEEPING && runner->has_early_waker &&
				   ((struct schedule *)pairing->own)->sees_all_wakers;
	struct opening *opening = track_find(&runner->track, 0);
	const bool has_start = opening || was_overtaken;

	if (runner->state == RUNNING)
		return true;
	if (!opening &&
	    !(opening = open_wait(pairing, runner, was_overtaken ? runner->since : time)))
		return false;
	if (was_overtaken) {
		swap_kept(&opening->waker, &runner->early_waker);
		opening->has_waker = true;
		opening->interval.fields.is_woken_by_interrupt = runner->early_waker_is_interrupt;
	}
	runner->has_early_waker = false;
	runner->state = RUNNING;
	runner->since = time;
	if (!has_start)
		opening->interval.fields.slept = 0;
	/* The sample shows the CPU that the thread gets. Its two ends may lie on any. */
	opening->start.cpu = cpu;
	if (has_start)
		pairing_close(pairing, opening, time, INT32_MIN);
	else
		pairing_abandon(pairing, opening, RINGTAP_INTERVAL_NO_START);
	return true;
}

static bool take_sample(struct pairing *pairing, const struct role *role,
			const struct sample *sample)
{
	struct schedule *schedule = pairing->own;
	const struct ringtap_sample *fields = &sample->fields;
	struct runner *own, *other;

	/* Only a recording of whole CPUs has samples of the idle task. */
	schedule->sees_all_wakers |= !fields->tid;
	if (role->part->job == LATE_WAKE_UP && schedule->has_early_wake_ups)
		return true;
	if (!learn_id(schedule, role_field(role, sample, OWN_ID), fields->tid) ||
	    !find_other(pairing, role, sample, &other))
		return false;
	if (role->part->job != SWITCH)
		return !other ||
		       wake(pairing, other, sample, role_field(role, sample, FLAGS) & IN_INTERRUPT);
	return find_runner(pairing, fields->tid, fields->time, &own) &&
	       (!own || depart(pairing, own, sample,
			       !(role_field(role, sample, STATE) & SLEEPING_STATES))) &&
	       (!other || arrive(pairing, other, fields->time, fields->cpu));
}

static bool take_record(struct pairing *pairing, const struct ringtap_record *record)
{
	const struct perf_event_header *header = record->header;
	struct runner *runner;

	if ((header->type != PERF_RECORD_SWITCH && header->type != PERF_RECORD_SWITCH_CPU_WIDE) ||
	    header->misc & PERF_RECORD_MISC_SWITCH_OUT)
		return true;
	const struct trailer trailer = record_trailer(pairing->source->layout, header);

	return find_runner(pairing, trailer.tid, trailer.time, &runner) &&
	       (!runner || arrive(pairing, runner, trailer.time, (int32_t)trailer.cpu));
}

static void release_track(struct track *track)
{
	struct runner *runner = (struct runner *)track;

	vector_release(&runner->departure.chain);
	vector_release(&runner->early_waker.chain);
}

static void release(struct pairing *pairing)
{
	map_release(&((struct schedule *)pairing->own)->tids);
	free(pairing->own);
}

static const struct part parts[] = {
	{ "sched:sched_switch",
	  SWITCH,
	  true,
	  { "common_pid", "common_flags", "next_pid", "prev_state" } },
	{ "sched:sched_waking", WAKE_UP, false, { "common_pid", "common_flags", "pid" } },
	{ "sched:sched_wakeup_new", WAKE_UP, false, { "common_pid", "common_flags", "pid" } },
	{ "sched:sched_wakeup", LATE_WAKE_UP, false, { "common_pid", "common_flags", "pid" } },
	{ 0 },
};

const struct rules cpu_wait_rules = {
	.measure = { RINGTAP_MEASURE_INTERVALS, "time waiting for a CPU", "nanoseconds", true,
		     true },
	.subject = "waits for a CPU",
	.command = "sched",
	.parts = parts,
	.track_size = sizeof(struct runner),
	.add_events = add_events,
	.begin = begin,
	.take_sample = take_sample,
	.take_record = take_record,
	.release_track = release_track,
	.release = release,
};
