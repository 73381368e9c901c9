/* Reads counters: their totals, or the share of one CPU or thread. */
#include "counters/counters.h"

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

/* Sets an event's count to zero, and says what it is of. A `cpu` of -1 stands for all. */
static struct ringtap_count *begin_count(struct ringtap_counters *counters, uint32_t index,
					 int32_t cpu)
{
	const struct open_event *event = &counters->set.events.items[index];
	const struct count_unit *count_unit = &event->spec.count_unit;
	struct ringtap_count *count = &counters->counts.items[index];

	*count = (struct ringtap_count){ .name = event->spec.name,
					 .attr = &event->spec.attr,
					 .is_supported = !event->is_unsupported,
					 .cpu = cpu,
					 .scale = count_unit->scale > 0 ? count_unit->scale : 1,
					 .unit = count_unit->unit,
					 .is_snapshot = count_unit->is_snapshot,
					 .is_per_package = count_unit->is_per_package,
					 .thread_name = "",
					 .tid = -1,
					 .is_time = event->spec.time };
	return count;
}

/* The index of the first descriptor whose task is at least `tid`. */
static size_t first_of_thread(const struct open_event *event, int32_t tid)
{
	size_t low = 0, high = event->descriptors.count;

	while (low < high) {
		size_t middle = low + ((high - low) / 2);

		if (event->descriptors.items[middle].task < tid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct ringtap_error *add_descriptor(const struct ringtap_counters *counters,
					    struct open_event *event, struct descriptor *descriptor,
					    struct ringtap_count *count)
{
	uint64_t words[3];
	ssize_t size = read(descriptor->fd, words, sizeof(words));

	if (size < 0)
		return error_system(errno, "cannot read %s", event->spec.name);
	/* A pinned event that lost its counter reads as nothing. */
	if (size != sizeof(words))
		return NULL;
	if (count->is_per_package && !counters->follows_tasks) {
		if (!words[2])
			return NULL;
		choose_for_package(event, descriptor);
	}
	count->value += words[0];
	count->time_running += words[2];
	/* A thread's descriptors are all enabled whenever it runs, on whichever CPU. */
	if (!counters->follows_tasks || descriptor->station == event->descriptors.items[0].station)
		count->time_enabled += words[1];
	return NULL;
}

static struct ringtap_error *add_descriptors(const struct ringtap_counters *counters,
					     struct open_event *event, struct ringtap_count *count)
{
	bool is_of_thread = count->tid >= 0;
	size_t first = is_of_thread ? first_of_thread(event, count->tid) : 0;
	struct ringtap_error *error = NULL;

	for (size_t i = first; i < event->descriptors.count && !error; i++) {
		struct descriptor *descriptor = &event->descriptors.items[i];

		if (is_of_thread && descriptor->task != count->tid)
			break;
		if (!descriptor->is_redundant &&
		    (count->cpu < 0 || descriptor->station->cpu == count->cpu))
			error = add_descriptor(counters, event, descriptor, count);
	}
	return error;
}

static struct ringtap_error *add_time(struct stopwatch *watch, enum time_event time,
				      struct ringtap_count *count)
{
	if (!stopwatch_update(watch))
		return error_no_memory();
	count->time_enabled = count->time_running = stopwatch_read(watch, TIME_DURATION, -1);
	count->value = time == TIME_DURATION
			       ? count->time_enabled
			       : stopwatch_read(watch, time, MAX(count->cpu, count->tid));
	return NULL;
}

static struct ringtap_error *finish_count(struct ringtap_counters *counters, uint32_t index,
					  const struct ringtap_count **result)
{
	struct open_event *event = &counters->set.events.items[index];
	struct ringtap_count *count = &counters->counts.items[index];
	struct ringtap_error *error = NULL;

	if (!event->is_unsupported)
		error = event->spec.time ? add_time(&counters->stopwatch, event->spec.time, count)
					 : add_descriptors(counters, event, count);
	*result = error ? NULL : count;
	return error;
}

struct ringtap_error *ringtap_counters_read(struct ringtap_counters *counters, uint32_t index,
					    const struct ringtap_count **result)
{
	*result = NULL;
	if (index >= counters->counts.count)
		return NULL;
	begin_count(counters, index, -1);
	return finish_count(counters, index, result);
}

/* Returns INT32_MAX if no CPU from `least` on counts the event. */
static int32_t next_cpu(const struct ringtap_counters *counters, const struct open_event *event,
			int32_t least)
{
	int32_t first = INT32_MAX;

	if (event->spec.time >= TIME_USER && counters->stopwatch.kind == ACCOUNT_CPU)
		vector_for_each(account, &counters->stopwatch.accounts)
			/* /proc/stat has no figures for an offline CPU. */
			if (account->id >= least && account->latest.user + account->latest.system)
				return account->id;
	vector_for_each(descriptor, &event->descriptors)
		if (descriptor->station->cpu >= least)
			first = MIN(first, descriptor->station->cpu);
	return first;
}

struct ringtap_error *ringtap_counters_read_cpu(struct ringtap_counters *counters, uint32_t index,
						int32_t least_cpu,
						const struct ringtap_count **result)
{
	*result = NULL;
	if (index >= counters->counts.count || counters->follows_tasks)
		return NULL;
	int32_t cpu = next_cpu(counters, &counters->set.events.items[index], least_cpu);

	if (cpu == INT32_MAX)
		return NULL;
	begin_count(counters, index, cpu);
	return finish_count(counters, index, result);
}

struct ringtap_error *ringtap_counters_read_thread(struct ringtap_counters *counters,
						   uint32_t index, uint32_t thread,
						   const struct ringtap_count **result)
{
	*result = NULL;
	if (index >= counters->counts.count || thread >= counters->threads.count ||
	    counters->set.events.items[index].spec.time == TIME_DURATION)
		return NULL;
	struct ringtap_count *count = begin_count(counters, index, -1);

	count->tid = counters->threads.items[thread].tid;
	count->thread_name = counters->threads.items[thread].name;
	return finish_count(counters, index, result);
}

int32_t ringtap_cpu_position(int32_t cpu, enum ringtap_cpu_level level)
{
	switch (level) {
	case RINGTAP_CPU_NODE:
		return cpu_node(cpu);
	case RINGTAP_CPU_SOCKET:
		return cpu_package(cpu);
	case RINGTAP_CPU_DIE:
		return cpu_die(cpu);
	case RINGTAP_CPU_CORE:
		return cpu_core_id(cpu);
	default:
		return 0;
	}
}
