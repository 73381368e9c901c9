#include "capture/attach.h"

#include <poll.h>

#include "base/thread.h"
#include "process/proc.h"
#include "target/clones.h"

/*
 * A thread that starts while we attach inherits its parent's events, some of them, or none. So
 * every thread that is seen gets events of its own, and we look again until no new one shows up.
 * That must be so twice, as /proc's list can end early at a thread that exits. For a program that
 * never stops starting threads, each look makes a miss about ten times less likely.
 */
enum {
	LOOK_LIMIT = 12,
	QUIET_LOOKS = 2
};
/* Enabling or disabling is repeated for this many ticks: see switch_again(). */
enum {
	SWITCH_REPEATS = 3,
	/* Waiting for the clones of more threads takes so long that a ring could fill meanwhile. */
	CONFIRMED_THREADS = 512,
	/* Descriptors that are switched again between two passes. It takes about a millisecond. */
	SWITCH_SLICE = 512
};
/* The longest that we wait for threads which get no CPU, or are stuck in the kernel. */
#define PATIENCE (500 * MILLISECOND)

/* Sets `*opened` if it was there at any station. */
static struct ringtap_error *attach_thread(struct tap *tap, int32_t tid, bool *opened)
{
	struct ringtap_error *error = NULL;
	size_t before = tap->set.events.items[SIDEBAND_EVENT].descriptors.count;
	bool is_gone = false;

	for (size_t i = 0; i < tap->rings.stations.count && !error && !is_gone; i++) {
		struct station *station = tap->rings.stations.items[i];

		if (!station->rings[RING_SIDEBAND] || (station->tid >= 0 && station->tid != tid))
			continue;
		error = event_set_open(&tap->set, &tap->rings, station,
				       (struct scope){ .task = tid, .cpu = station->cpu },
				       &is_gone);
		*opened |= !error && !is_gone;
	}
	if (!error || ringtap_error_code(error) != RINGTAP_ERROR_PERMISSION ||
	    tap->set.events.items[SIDEBAND_EVENT].descriptors.count != before ||
	    !target_includes_unasked(&tap->target, tid))
		return error;
	/* A descendant, or one of a user's processes, may have privileges that we lack. */
	ringtap_error_free(error);
	return map_set_number(&tap->attachment.closed, (uint32_t)tid, 1) &&
			       unfollowed_add(&tap->unfollowed, tid, NULL, UNFOLLOWED_FORBIDDEN)
		       ? NULL
		       : error_no_memory();
}

/* No ring is drained while all threads are enabled or disabled, so those that run are on the least.
 */
static void put_running_last(id_list *tids)
{
	for (size_t i = tids->count, end = i; i-- > 0;) {
		const int32_t tid = tids->items[i];

		if (proc_thread_state(tid) == 'R') {
			tids->items[i] = tids->items[--end];
			tids->items[end] = tid;
		}
	}
}

static struct ringtap_error *attach_new_threads(struct tap *tap, id_list *found, bool *opened)
{
	struct target *target = &tap->target;
	AUTO_VECTOR id_list tids = { 0 };

	found->count = 0;
	if (!target_list_threads(target, &tids))
		return error_no_memory();
	if (!tap->attachment.attached.count && tids.count > CONFIRMED_THREADS)
		put_running_last(&tids);
	vector_for_each(tid, &tids) {
		if (map_number(&tap->attachment.attached, (uint32_t)*tid))
			continue;
		if (!map_set_number(&tap->attachment.attached, (uint32_t)*tid, 1) ||
		    !vector_push(found, *tid))
			return error_no_memory();
		struct ringtap_error *error = attach_thread(tap, *tid, opened);

		if (error)
			return error;
	}
	return NULL;
}

static struct ringtap_error *attach_threads(struct tap *tap)
{
	struct target *target = &tap->target;
	bool looks_again = tap->sampling.inherits &&
			   (target->kind == TARGET_PROCESSES || target->kind == TARGET_USER);
	bool opened = false;
	AUTO_VECTOR id_list found = { 0 };
	struct ringtap_error *error = attach_new_threads(tap, &found, &opened);
	uint64_t deadline = clock_now(CLOCK_MONOTONIC) + PATIENCE;

	for (int look = 1, quiet = 0;
	     !error && looks_again && quiet < QUIET_LOOKS && look < LOOK_LIMIT; look++) {
		if (!clones_await(&found, deadline))
			return error_no_memory();
		error = attach_new_threads(tap, &found, &opened);
		tap->attachment.may_count_twice |= found.count > 0;
		quiet = found.count ? 0 : quiet + 1;
	}
	if (error || opened)
		return error;
	if (target->kind == TARGET_USER)
		return error_advise(
			error_new(RINGTAP_ERROR_NOT_FOUND,
				  "user %u has no process that we may sample", target->user),
			"check with ps -u; another user's processes take root, or CAP_PERFMON");
	return event_explain(ESRCH, NULL, (struct scope){ .task = target->ids.items[0] });
}

/* A second look could count a thread twice, and samples need have no id to show it. */
struct ringtap_error *attach_again(struct tap *tap, int32_t pid, id_list *family)
{
	AUTO_VECTOR id_list tids = { 0 };
	struct ringtap_error *error = NULL;
	bool opened = false;

	if (!(tap->sampling.inherits ? target_list_family(pid, family) : vector_push(family, pid)))
		return error_no_memory();
	vector_for_each(member, family)
		if (!proc_list_threads(*member, &tids))
			return error_no_memory();
	tap->set.waits_for_exec = false;
	tap->attachment.has_reopened = true;
	tap->needs_no_work = false;
	vector_for_each(tid, &tids)
		if (!error)
			error = vector_push(&tap->attachment.adopted, *tid)
					? attach_thread(tap, *tid, &opened)
					: error_no_memory();
	if (!error && !opened)
		return error_new(RINGTAP_ERROR_NOT_FOUND, "process %d has ended", pid);
	return error ?: tap_index_events(tap) ? NULL : error_no_memory();
}

static struct witness witness_open(int cpu)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_DUMMY,
					      .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
					      .exclude_kernel = 1,
					      .exclude_hv = 1 };

	return (struct witness){ .fd = event_open(&attr, (struct scope){ .task = -1, .cpu = cpu },
						  -1) };
}

static bool witness_is_alive(struct witness *witness)
{
	uint64_t values[2] = { 0 }, before = witness->time_enabled;

	if (witness->fd < 0 || read(witness->fd, values, sizeof(values)) < 0)
		return false;
	witness->time_enabled = values[1];
	return values[1] > before;
}

static struct ringtap_error *attach_cpu(struct tap *tap, struct station *station, bool *is_gone)
{
	const struct target *target = &tap->target;
	struct scope scope = { .task = -1,
			       .cpu = station->cpu,
			       .is_cgroup = target->kind == TARGET_CGROUPS };
	struct ringtap_error *error = NULL;

	for (size_t i = 0; i < MAX(target->ids.count, 1) && !error; i++) {
		if (scope.is_cgroup)
			scope.task = target->ids.items[i];
		error = event_set_open(&tap->set, &tap->rings, station, scope, is_gone);
	}
	return error;
}

static struct ringtap_error *attach_cpus(struct tap *tap)
{
	bool is_gone, opened = false;

	vector_for_each(station, &tap->rings.stations) {
		struct ringtap_error *error = attach_cpu(tap, *station, &is_gone);

		if (error)
			return error;
		if (!vector_push(&tap->attachment.witnesses, witness_open((*station)->cpu)))
			return error_no_memory();
		opened |= !is_gone;
	}
	if (!opened)
		return error_advise(
			error_new(RINGTAP_ERROR_NOT_FOUND, "none of those CPUs is online"),
			"see " SYSTEM_CPUS "/online");
	return NULL;
}

struct ringtap_error *attach_events(struct tap *tap)
{
	return target_is_tasks(&tap->target) ? attach_threads(tap) : attach_cpus(tap);
}

/* When a CPU goes offline its events die for good, even if it is back at once. */
static struct ringtap_error *reopen_returned_cpus(struct tap *tap)
{
	for (size_t i = 0; i < tap->attachment.witnesses.count; i++) {
		struct station *station = tap->rings.stations.items[i];
		struct witness *witness = &tap->attachment.witnesses.items[i];
		bool is_gone;

		if (witness_is_alive(witness))
			continue;
		release_descriptor(&witness->fd);
		if ((*witness = witness_open(station->cpu)).fd < 0)
			continue;
		event_set_close(&tap->set, station);
		struct ringtap_error *error = attach_cpu(tap, station, &is_gone);

		tap->attachment.has_reopened = true;
		tap->needs_no_work = false;
		if (error || !tap_index_events(tap))
			return error ?: error_no_memory();
	}
	return NULL;
}

/*
 * A descriptor hangs up when its thread has exited, and all that inherited from it. Polling clears
 * the wake-up of the ring that it feeds, so this is for just before a pass.
 */
static bool has_hung_up(const struct descriptor *descriptor)
{
	return poll(&(struct pollfd){ .fd = descriptor->fd }, 1, 0) == 1;
}

/* A script may run a privileged program again and again. */
static void close_adopted(struct tap *tap)
{
	id_list *adopted = &tap->attachment.adopted;

	for (size_t i = adopted->count; i-- > 0;) {
		bool is_alive = false;

		vector_for_each(descriptor, &tap->set.events.items[SIDEBAND_EVENT].descriptors)
			is_alive |=
				descriptor->task == adopted->items[i] && !has_hung_up(descriptor);
		if (is_alive)
			continue;
		event_set_close_task(&tap->set, adopted->items[i]);
		adopted->items[i] = adopted->items[--adopted->count];
		tap->attachment.ended = 0;
	}
}

static void count_ended(struct tap *tap)
{
	const struct open_event *sideband = &tap->set.events.items[SIDEBAND_EVENT];

	close_adopted(tap);
	while (tap->attachment.ended < sideband->descriptors.count &&
	       has_hung_up(&sideband->descriptors.items[tap->attachment.ended]))
		tap->attachment.ended++;
}

/*
 * An event that is being inherited just as it is enabled or disabled stays as it was. This switches
 * up to `most` descriptors again, and goes on where it has left off.
 */
static struct ringtap_error *switch_again(struct tap *tap, size_t most)
{
	size_t *done = &tap->attachment.switched, skipped = 0;
	struct ringtap_error *error = NULL;

	vector_for_each(event, &tap->set.events) {
		if (!event->spec.attr.inherit || event->role == RING_SIDEBAND)
			continue;
		for (; *done - skipped < event->descriptors.count; ++*done)
			if (!most-- || (error = open_event_switch(event, *done - skipped)))
				return error;
		skipped += event->descriptors.count;
	}
	*done = 0;
	return NULL;
}

static bool are_same(const id_list *a, const id_list *b)
{
	return a->count == b->count &&
	       (!a->count || !memcmp(a->items, b->items, a->count * sizeof(*a->items)));
}

/* Enables the events again, until no thread has started meanwhile. */
static struct ringtap_error *confirm_start(struct tap *tap)
{
	const uint64_t deadline = clock_now(CLOCK_MONOTONIC) + PATIENCE;
	AUTO_VECTOR id_list before = { 0 };
	struct ringtap_error *error = NULL;

	if (!tap->sampling.inherits || tap->set.waits_for_exec)
		return NULL;
	tap->attachment.switches_owed = SWITCH_REPEATS;
	if (tap->attachment.attached.count > CONFIRMED_THREADS)
		return NULL;
	if (!target_list_threads(&tap->target, &before))
		return error_no_memory();
	for (int look = 0; !error && look < LOOK_LIMIT; look++) {
		AUTO_VECTOR id_list after = { 0 };

		if (!clones_await(&before, deadline) || !target_list_threads(&tap->target, &after))
			return error_no_memory();
		if (look && are_same(&before, &after))
			break;
		error = switch_again(tap, SIZE_MAX);
		vector_release(&before);
		before = after;
		after = (id_list){ 0 };
	}
	return error;
}

struct ringtap_error *attach_start(struct tap *tap)
{
	struct ringtap_error *error = NULL;

	vector_for_each(event, &tap->set.events) {
		if (error || event->is_paused || event->is_running)
			continue;
		if (tap->set.waits_for_exec)
			event->is_running = true;
		else
			error = open_event_enable(event, true);
	}
	return error ?: confirm_start(tap);
}

struct ringtap_error *attach_enable(struct tap *tap, const char *name, bool enabled)
{
	struct ringtap_error *error = NULL;
	bool found = false;

	vector_for_each(event, &tap->set.events) {
		if (error || event->role == RING_SIDEBAND ||
		    (name && strcmp(name, event->spec.name) != 0))
			continue;
		found = true;
		event->is_paused = !enabled;
		error = open_event_enable(event, enabled && !tap->is_stopped);
	}
	tap->attachment.switches_owed = SWITCH_REPEATS;
	tap->attachment.switched = 0;
	if (!found)
		return error_advise(
			error_new(RINGTAP_ERROR_NOT_FOUND, "no event is named '%s'", name),
			"the first is named '%s'", tap_event(tap, 0)->spec.name);
	return error;
}

struct ringtap_error *attach_check(struct tap *tap)
{
	if (!target_is_tasks(&tap->target))
		return tap->is_stopped ? NULL : reopen_returned_cpus(tap);
	count_ended(tap);
	if (!tap->attachment.switches_owed)
		return NULL;
	struct ringtap_error *error = switch_again(tap, SWITCH_SLICE);

	tap->attachment.switches_owed -= !tap->attachment.switched;
	return error;
}

bool attach_has_ended(const struct tap *tap)
{
	return target_is_tasks(&tap->target) &&
	       tap->attachment.ended >= tap->set.events.items[SIDEBAND_EVENT].descriptors.count;
}
