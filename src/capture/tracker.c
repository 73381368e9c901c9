#include "capture/tracker.h"

#include <signal.h>

#include "base/thread.h"
#include "capture/attach.h"
#include "symbol/kernel_symbols.h"

#define REPAIR_INTERVAL (200 * MILLISECOND)
/* A process that is attached to again within this time has lost a few samples at most. */
#define PROMPT_ATTACH (2 * MILLISECOND)
enum {
	STRANGER_LIMIT = 4096
};

/* Kernels before 5.12 give no build ids, and later ones none for the vDSO or for a cold page. */
static void add_identity(const struct process_table *table, struct sideband *sideband)
{
	const struct thread *thread =
		process_table_thread(table, sideband->pid, sideband->tid, UINT64_MAX);
	const struct mapping *mapping =
		address_space_find(thread ? thread->space : NULL, sideband->start, UINT64_MAX);
	const struct binary *binary = mapping && !sideband->is_data ? mapping->binary : NULL;

	sideband->edition = binary ? binary->edition : 0;
	if (binary && (!sideband->build_id.size || binary->archive_offset))
		sideband->build_id = binary->build_id;
	if (binary && binary->archive_offset) {
		sideband->name = binary->path;
		sideband->inode = binary->inode;
		sideband->offset -= binary->archive_offset;
	}
}

/* Applies it and writes it anew, with no id in its trailer: files do not list the sideband's. */
static bool apply(void *context, const struct sideband *given)
{
	struct tracker *tracker = context;
	struct sideband sideband = *given;

	if (sideband.is_data && !tracker->tap->follows_data)
		return true;
	/* A recording without the kernel has no use for its addresses, and should not show them. */
	if (sideband.is_function && !tracker->processes.kernel_space->current.root)
		return true;
	if (!process_table_apply(&tracker->processes, &sideband))
		return false;
	if (tracker->tap->only_overwrites)
		return true;
	if (sideband.kind == SIDEBAND_MAPPING && !sideband.in_kernel)
		add_identity(&tracker->processes, &sideband);
	sideband_encode(&sideband, tracker->merge.layout, &tracker->outbox);
	return !tracker->outbox.failed;
}

static bool note(void *context, const struct sideband *sideband)
{
	struct tracker *tracker = context;

	return moved_text_pass(&tracker->moved_text, &tracker->processes, sideband, apply, tracker);
}

/*
 * Finding the image's end takes all of kallsyms, so this is a bound. KASLR may put an x86-64 kernel
 * just below its modules, and perf would credit their samples to a mapping that overlaps them.
 */
static uint64_t room_for_kernel(uint64_t start)
{
	const uint64_t largest_image = 256 * MIB, x86_64_modules = 0xffffffffc0000000;

	return MIN(largest_image, (start < x86_64_modules ? x86_64_modules : UINT64_MAX) - start);
}

static bool describe_kernel(struct tracker *tracker)
{
	errno = 0;
	uint64_t text = kernel_anchor_address("_text"),
		 start = text ?: kernel_anchor_address("_stext");
	int cause = errno;
	struct sideband kernel = {
		.kind = SIDEBAND_MAPPING,
		.pid = -1,
		.in_kernel = true,
		.name = text ? "[kernel.kallsyms]_text" : "[kernel.kallsyms]_stext",
		.start = start,
		.size = room_for_kernel(start),
		.offset = start,
		.build_id = kernel_build_id(),
	};

	if (start)
		return note(tracker, &kernel) && proc_describe_modules(note, tracker);
	if (cause == EMFILE || cause == ENFILE)
		log_warning(
			&tracker->tap->log,
			"descriptors ran out, so the kernel's functions show as [kernel]: raise the limit (ulimit -n)");
	else
		log_notice(
			&tracker->tap->log,
			"the kernel hides its addresses, so its functions show as [kernel]: naming them takes root, and kernel.kptr_restrict below 2");
	return true;
}

static bool describe_all(struct tracker *tracker, const id_list *pids, uint64_t time)
{
	vector_for_each(pid, pids)
		if (!proc_describe_process(*pid, time, note, tracker))
			return false;
	return true;
}

bool tracker_open(struct tracker *tracker, struct tap *tap)
{
	AUTO_VECTOR id_list pids = { 0 };
	bool sees_kernel = false;

	for (size_t i = 0; i < tap->event_count; i++)
		sees_kernel |= !tap_event(tap, i)->spec.attr.exclude_kernel;
	tracker->tap = tap;
	tracker->merge.layout = tap_layout(tap);
	if (!merge_reserve(&tracker->merge, tap->rings.stations.count) ||
	    !(tracker->binaries = binary_store_new(true)) ||
	    !process_table_init(&tracker->processes, tracker->binaries) ||
	    (sees_kernel && !describe_kernel(tracker)))
		return false;
	return tap->target.kind == TARGET_COMMAND ||
	       (target_list_processes(&tap->target, &pids) && describe_all(tracker, &pids, 0));
}

/* What is read from /proc now is taken to have held since the last thing that we know of. */
static uint64_t time_of_late_news(const struct tracker *tracker)
{
	return MAX(tracker->latest, tracker->horizon);
}

static bool describe_once(struct tracker *tracker, int32_t pid, uint64_t time)
{
	struct map *strangers = &tracker->strangers;

	if (map_number(strangers, (uint32_t)pid))
		return true;
	if (strangers->count == STRANGER_LIMIT)
		map_release(strangers);
	return map_set_number(strangers, (uint32_t)pid, 1) &&
	       proc_describe_process(pid, time, note, tracker);
}

bool tracker_describe_stranger(struct tracker *tracker, int32_t pid)
{
	return describe_once(tracker, pid, time_of_late_news(tracker));
}

/* Adds the unknown processes in a ring's open batch, and lowers `*since` to their first sample. */
static bool find_newcomers(const struct tracker *tracker, const struct ringtap_ring *ring,
			   id_list *pids, uint64_t *since)
{
	const size_t task_at = tracker->merge.layout->sample_time_at - (size_t)8;
	const struct perf_event_header *header;
	struct {
		int32_t pid, tid;
		uint64_t time;
	} task;
	int32_t last = 0;

	for (uint64_t at = ring->position; at != ring->head; at += header->size) {
		if (!ring_header_is_sound(header = ring_header_at(ring, at), ring->head - at))
			break;
		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		ring_copy(ring, at + task_at, &task, sizeof(task));
		if (task.pid <= 0 || task.pid == last)
			continue;
		last = task.pid;
		if (process_table_thread(&tracker->processes, task.pid, task.tid, task.time) ||
		    map_number(&tracker->strangers, (uint32_t)task.pid))
			continue;
		*since = MIN(*since, task.time - 1);
		if (!vector_push(pids, task.pid))
			return false;
	}
	return true;
}

bool tracker_describe_newcomers(struct tracker *tracker)
{
	AUTO_VECTOR id_list pids = { 0 };
	uint64_t since = UINT64_MAX;

	vector_for_each(station, &tracker->tap->rings.stations) {
		const struct ringtap_ring *ring = (*station)->rings[RING_SAMPLES];

		if (ring && !find_newcomers(tracker, ring, &pids, &since))
			return false;
	}
	vector_for_each(pid, &pids)
		if (!describe_once(tracker, *pid, since))
			return false;
	return true;
}

bool tracker_repair(struct tracker *tracker, uint64_t now)
{
	AUTO_VECTOR VECTOR(struct sideband) exits = { 0 };
	AUTO(map_release) struct map seen = { 0 };
	AUTO_VECTOR id_list pids = { 0 };

	if (!tracker->has_gap || now - tracker->last_repair < REPAIR_INTERVAL)
		return true;
	tracker->has_gap = false;
	tracker->last_repair = now;
	map_release(&tracker->strangers);
	map_for_each(slot, &tracker->processes.threads) {
		const struct thread *thread = slot->pointer;
		struct sideband exit = {
			.kind = SIDEBAND_EXIT, .time = now, .pid = thread->pid, .tid = thread->tid
		};

		if (thread->exited || thread->pid <= 0)
			continue;
		/* Its exit may be what was lost, and then it would be remembered for ever. */
		if (tgkill(thread->pid, thread->tid, 0) && errno == ESRCH) {
			if (!vector_push(&exits, exit))
				return false;
		} else if (!map_number(&seen, (uint32_t)thread->pid) &&
			   (!map_set_number(&seen, (uint32_t)thread->pid, 1) ||
			    !vector_push(&pids, thread->pid))) {
			return false;
		}
	}
	vector_for_each(exit, &exits)
		if (!process_table_apply(&tracker->processes, exit))
			return false;
	return describe_all(tracker, &pids, time_of_late_news(tracker));
}

/* A probe may fire in any task. The pid and the tid lie just before the time. */
static bool is_of_target(const struct tracker *tracker, const struct feed *feed)
{
	const char *task = (const char *)feed->record + tracker->merge.layout->sample_time_at - 8;

	return !tracker->tap->sampling.follows_processes ||
	       process_table_thread(&tracker->processes, (int32_t)load_u32(task),
				    (int32_t)load_u32(task + 4), feed->time);
}

/*
 * When a program gains privileges in exec(), the kernel detaches its events and reports an exit.
 * That comes before it has mapped anything.
 */
static const struct thread *detached_by(const struct tracker *tracker, const struct sideband *exit)
{
	const struct thread *thread =
		process_table_thread(&tracker->processes, exit->pid, exit->tid, exit->time);

	return exit->kind == SIDEBAND_EXIT && target_is_tasks(&tracker->tap->target) && thread &&
			       thread->began_with_exec && !thread->space->current.root &&
			       !tracker->has_gap
		       ? thread
		       : NULL;
}

static bool follow_detached(struct tracker *tracker, const struct thread *thread,
			    const struct sideband *exit)
{
	AUTO_VECTOR id_list family = { 0 };
	struct ringtap_error *error =
		tracker->tap->is_stopped ? NULL : attach_again(tracker->tap, exit->pid, &family);
	const enum ringtap_error_kind kind = error ? ringtap_error_code(error) : 0;
	const enum unfollowed_cause cause =
		kind == RINGTAP_ERROR_PERMISSION || (kind == RINGTAP_ERROR_NOT_FOUND && geteuid())
			? UNFOLLOWED_PRIVILEGED
		: kind && kind != RINGTAP_ERROR_NOT_FOUND ? UNFOLLOWED_FAILED
							  : UNFOLLOWED_LATE;
	const bool is_prompt = !error && tap_now(tracker->tap) - exit->time < PROMPT_ATTACH;

	ringtap_error_free(error);
	return kind != RINGTAP_ERROR_NO_MEMORY &&
	       (is_prompt ||
		unfollowed_add(&tracker->tap->unfollowed, exit->pid, thread->comm, cause)) &&
	       (kind ? note(tracker, exit) : describe_all(tracker, &family, exit->time));
}

static bool take_record(struct tracker *tracker, const struct feed *feed)
{
	struct sideband sideband;

	tracker->latest = MAX(tracker->latest, feed->time);
	if (sideband_decode(feed->record, feed->time, &sideband)) {
		sideband.edition = 0;
		tracker->exits += sideband.kind == SIDEBAND_EXIT;
		sideband.date = feed->time - tap_now(tracker->tap) + clock_now(CLOCK_REALTIME);
		const struct thread *detached = detached_by(tracker, &sideband);

		return detached ? follow_detached(tracker, detached, &sideband)
				: note(tracker, &sideband);
	}
	if (feed->record->type == PERF_RECORD_LOST) {
		tracker->lost += record_lost_count(feed->record);
		tracker->has_gap = true;
	}
	tracker->is_triggered |=
		feed->record->type == PERF_RECORD_SAMPLE && is_of_target(tracker, feed);
	return true;
}

bool tracker_collect(struct tracker *tracker, uint64_t horizon)
{
	bool stored = moved_text_look_again(&tracker->moved_text, &tracker->processes,
					    time_of_late_news(tracker), apply, tracker);

	vector_for_each(station, &tracker->tap->rings.stations) {
		struct ringtap_ring *ring = (*station)->rings[RING_SIDEBAND];
		size_t size = ring ? ringtap_ring_begin(ring) : 0;

		if (size)
			merge_add(&tracker->merge, (struct feed){ .ring = ring });
		/* A ring says what it lost only when the next record fits, which may be never. */
		if (size && size + MIN(ring->size / 4, 4 * KIB) > ring->size) {
			tracker->has_gap = true;
			horizon = UINT64_MAX;
		}
	}
	for (const struct feed *feed; stored && (feed = merge_next(&tracker->merge, horizon));)
		stored = take_record(tracker, feed);
	merge_end(&tracker->merge);
	unfollowed_tell(&tracker->tap->unfollowed, tracker->latest, &tracker->outbox,
			&tracker->tap->log);
	return stored && !tracker->outbox.failed;
}

void tracker_consume(struct tracker *tracker, size_t size)
{
	if (!size)
		return;
	tracker->outbox.size -= size;
	memmove(tracker->outbox.bytes, tracker->outbox.bytes + size, tracker->outbox.size);
}

void tracker_release(struct tracker *tracker)
{
	merge_release(&tracker->merge);
	buffer_release(&tracker->outbox);
	map_release(&tracker->strangers);
	moved_text_release(&tracker->moved_text);
	process_table_release(&tracker->processes);
	binary_store_free(tracker->binaries);
}
