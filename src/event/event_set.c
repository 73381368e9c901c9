#include "event/event_set.h"

#include <sys/ioctl.h>

#include "base/cursor.h"

enum {
	GROUP_LIMIT = 128
};

struct open_event *event_set_add(struct event_set *set, const struct event_spec *spec,
				 enum ring_role role)
{
	if (!vector_push(&set->events, (struct open_event){ .role = role }))
		return NULL;
	struct open_event *event = vector_last(&set->events);

	return event_spec_copy(&event->spec, spec) ? event : NULL;
}

void event_set_release(struct event_set *set)
{
	vector_for_each(event, &set->events) {
		vector_for_each(descriptor, &event->descriptors)
			close(descriptor->fd);
		vector_release(&event->descriptors);
		event_spec_release(&event->spec);
	}
	vector_release(&set->events);
}

/* Takes over `fd`. The filter is set first, so that no unfiltered record reaches the ring. */
static struct ringtap_error *adopt(struct open_event *event, struct ring_set *rings,
				   struct station *station, int task, int fd)
{
	struct descriptor descriptor = { .fd = fd, .task = task, .station = station };
	const char *filter = event->spec.filter;

	if (ioctl(fd, PERF_EVENT_IOC_ID, &descriptor.id) ||
	    !vector_push(&event->descriptors, descriptor)) {
		close(fd);
		return error_system(errno, "cannot keep track of %s", event->spec.name);
	}
	if (!event->is_settled) {
		event->layout = layout_of(&event->spec.attr);
		event->first_id = descriptor.id;
		event->is_settled = true;
	}
	if (filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter))
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID,
				  "the kernel refuses the filter '%s' for %s", filter,
				  event->spec.name),
			"compare fields of the event's format, as in 'prev_pid != 0 && next_comm ~ \"py*\"'");
	return rings ? ring_set_connect(rings, station, event->role, fd) : NULL;
}

static bool is_open_at(const struct open_event *event, const struct station *station)
{
	vector_for_each(descriptor, &event->descriptors)
		if (descriptor->station == station)
			return true;
	return false;
}

static bool needs_descriptor(const struct open_event *event, const struct station *station)
{
	return !event->spec.time && !event->is_unsupported &&
	       !(event->spec.sees_all_tasks && is_open_at(event, station));
}

/*
 * Opens the event for all tasks on the station's CPU. No exec() can enable such an event, so one
 * with enable_on_exec starts at once.
 */
static int open_for_all_tasks(struct open_event *event, const struct station *station, int leader)
{
	struct perf_event_attr *attr = &event->spec.attr;

	attr->disabled &= !attr->enable_on_exec;
	attr->enable_on_exec = 0;
	int fd = event_open_spec(&event->spec, (struct scope){ .task = -1, .cpu = station->cpu },
				 leader, !event->is_settled);

	if (fd < 0 && errno == ENODEV) /* the CPU is offline */
		errno = ENXIO;
	return fd;
}

/*
 * For a member of a group, EINVAL may mean that the group is too large, which should be an error.
 * An event that has opened on one kind of core may still be missing on another.
 */
static bool is_lacked_by_pmu(const struct open_event *event, int cause, int leader)
{
	return event->spec.is_hardware && (!event->is_settled || event->spec.variants.count > 1) &&
	       (cause == ENOENT || cause == EOPNOTSUPP || (cause == EINVAL && leader < 0));
}

static bool may_be_left_out(const struct open_event *event, int cause, int leader)
{
	return (event->is_optional && is_lacked_by_pmu(event, cause, leader)) ||
	       (event->is_dispensable && !event->is_settled && cause != ESRCH);
}

static struct ringtap_error *only_counts(const struct event_spec *spec)
{
	return error_advise(
		error_new(RINGTAP_ERROR_INVALID, "%s can be counted, but not sampled", spec->name),
		"count it with ringtap stat, or sample cpu-clock");
}

/* A refusal is explained for the tracepoint that needs the most, so that one cure is enough. */
static struct ringtap_error *explain_failure(const struct event_set *set, int cause,
					     const struct event_spec *spec, struct scope scope)
{
	const struct event_spec *neediest = spec;

	if ((cause == EACCES || cause == EPERM) && !spec->probe)
		vector_for_each(event, &set->events)
			if (event->spec.format &&
			    event_paranoia_needed(&event->spec) < event_paranoia_needed(neediest))
				neediest = &event->spec;
	return event_explain(cause, neediest, scope);
}

struct ringtap_error *event_set_open(struct event_set *set, struct ring_set *rings,
				     struct station *station, struct scope scope, bool *is_gone)
{
	struct ringtap_error *error = NULL;
	bool has_opened = false;
	int leader = -1;

	*is_gone = false;
	for (size_t i = 0; i < set->events.count && !error; i++) {
		struct open_event *event = &set->events.items[i];
		struct event_spec *spec = &event->spec;

		if (!spec->follows_leader)
			leader = -1;
		if (spec->time && rings)
			return only_counts(spec);
		if (!needs_descriptor(event, station))
			continue;
		/* Members are always enabled, and count whenever their leader does. */
		spec->attr.disabled = leader < 0 && !event->is_running;
		spec->attr.enable_on_exec = leader < 0 && !event->is_paused && set->waits_for_exec;
		int fd = spec->sees_all_tasks
				 ? open_for_all_tasks(event, station, leader)
				 : event_open_spec(spec, scope, leader, !event->is_settled);

		event->is_unsupported = fd < 0 && may_be_left_out(event, errno, leader);
		if (fd < 0 && (errno == ENXIO || event->is_unsupported))
			continue;
		if (fd < 0) {
			/*
			 * The first event to open is a plain one, so its ENODEV can only mean an
			 * offline CPU.
			 */
			*is_gone = errno == ESRCH || (errno == ENODEV && !has_opened);
			return *is_gone ? NULL : explain_failure(set, errno, spec, scope);
		}
		has_opened = true;
		if (leader < 0)
			leader = fd;
		error = adopt(event, rings, station, scope.task, fd);
	}
	return error;
}

static uint64_t descriptor_lost(const struct descriptor *descriptor, uint64_t format)
{
	uint64_t words[3 + 3 * GROUP_LIMIT];
	ssize_t size = format & PERF_FORMAT_LOST ? read(descriptor->fd, words, sizeof(words)) : 0;
	struct cursor cursor = cursor_over(words, (size_t)MAX(size, 0));
	bool is_group = format & PERF_FORMAT_GROUP;

	/*
	 * Skip the group's size or the single value, and the times. Every event has PERF_FORMAT_ID.
	 */
	cursor_array(&cursor, 1 + (uint64_t)__builtin_popcountll(format & READ_FORMAT_TIMES), 8);
	while (cursor_left(&cursor)) {
		cursor_array(&cursor, is_group, 8);
		uint64_t id = cursor_u64(&cursor), lost = cursor_u64(&cursor);

		if (id == descriptor->id)
			return lost;
	}
	return 0;
}

/* Those of the station or, without one, those of the task. */
static void close_some(struct event_set *set, const struct station *station, int task)
{
	vector_for_each(event, &set->events) {
		size_t kept = 0;

		vector_for_each(descriptor, &event->descriptors) {
			if (station ? descriptor->station != station
				    : descriptor->task != task || event->spec.sees_all_tasks) {
				event->descriptors.items[kept++] = *descriptor;
				continue;
			}
			event->lost_by_closed +=
				descriptor_lost(descriptor, event->spec.attr.read_format);
			close(descriptor->fd);
		}
		event->descriptors.count = kept;
	}
}

void event_set_close(struct event_set *set, const struct station *station)
{
	close_some(set, station, 0);
}

void event_set_close_task(struct event_set *set, int task)
{
	close_some(set, NULL, task);
}

struct ringtap_error *open_event_switch(const struct open_event *event, size_t index)
{
	const bool is_on = event->is_running;

	if (ioctl(event->descriptors.items[index].fd,
		  is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
		return error_system(errno, "cannot %s %s", is_on ? "enable" : "disable",
				    event->spec.name);
	return NULL;
}

struct ringtap_error *open_event_enable(struct open_event *event, bool enabled)
{
	const size_t count = event->descriptors.count;
	struct ringtap_error *error = NULL;

	event->is_running = enabled;
	for (size_t i = 0; i < count && !error; i++)
		error = open_event_switch(event, enabled ? i : count - 1 - i);
	return error;
}

bool open_event_lost(const struct open_event *event, uint64_t *lost)
{
	*lost = event->lost_by_closed;
	vector_for_each(descriptor, &event->descriptors)
		if (!descriptor->is_redundant)
			*lost += descriptor_lost(descriptor, event->spec.attr.read_format);
	return event->spec.attr.read_format & PERF_FORMAT_LOST;
}

uint64_t open_event_count(const struct open_event *event)
{
	uint64_t sum = 0, words[5];

	if (event->spec.attr.read_format & PERF_FORMAT_GROUP)
		return 0;
	vector_for_each(descriptor, &event->descriptors)
		if (!descriptor->is_redundant && read(descriptor->fd, words, sizeof(words)) > 0)
			sum += words[0];
	return sum;
}
