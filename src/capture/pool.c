/* Sharing out the stations among readers, and running those. */
#include "base/thread.h"
#include "capture/session.h"

/*
 * The samples a second that one reader is given, with raw stacks and without: see
 * docs/performance.md.
 */
enum {
	READER_RATE_WITH_STACKS = 128 * 1000,
	READER_RATE = 5 * 1000 * 1000
};

static size_t readers_needed(const struct ringtap_session *session)
{
	double load = 0;

	for (size_t i = 0; i < session->events.count; i++) {
		const struct perf_event_attr *attr = &session_event(session, i)->spec.attr;

		if (!attr->write_backward)
			load += (double)sampling_rate(attr) /
				(sampling_has_window(attr) ? READER_RATE_WITH_STACKS : READER_RATE);
	}
	size_t cpus = MIN(session->rings.stations.count, (size_t)sysconf(_SC_NPROCESSORS_ONLN));

	return MIN((size_t)(load * (double)cpus) + 1, MAX(cpus / 4, 1));
}

static uint64_t group_of(enum ringtap_grouping grouping, int cpu)
{
	switch (grouping) {
	case RINGTAP_GROUPING_CPU:
		return (uint32_t)cpu;
	case RINGTAP_GROUPING_CORE:
		return (uint32_t)cpu_core(cpu);
	case RINGTAP_GROUPING_PACKAGE:
		return (uint32_t)cpu_package(cpu);
	case RINGTAP_GROUPING_NODE:
		return (uint32_t)cpu_node(cpu);
	default:
		return 0;
	}
}

static bool is_local(enum ringtap_grouping grouping)
{
	return grouping > RINGTAP_GROUPING_ALL;
}

/* A reader runs on the CPUs that share a group with its stations. */
static bool allow_cpus(struct crew *crew, struct reader *reader, enum ringtap_grouping grouping,
		       const cpu_set *present)
{
	int first = reader->session->rings.stations.items[reader->stations.items[0]]->cpu;
	uint64_t group = group_of(grouping, first);

	if (!(reader->cpus = CPU_ALLOC((size_t)*vector_last(present) + 1)))
		return false;
	crew->cpu_mask_size = CPU_ALLOC_SIZE((size_t)*vector_last(present) + 1);
	CPU_ZERO_S(crew->cpu_mask_size, reader->cpus);
	vector_for_each(cpu, present)
		if (group_of(grouping, *cpu) == group)
			CPU_SET_S((size_t)*cpu, crew->cpu_mask_size, reader->cpus);
	reader->node = cpu_node(first);
	return true;
}

static bool share_out(struct ringtap_session *session, size_t shares)
{
	const struct ringtap_session_options *options = &session->options;
	AUTO(map_release) struct map numbers = { 0 };
	struct crew *crew = &session->crew;
	size_t count = session->rings.stations.count;

	for (uint32_t i = 0; i < count; i++) {
		int cpu = session->rings.stations.items[i]->cpu;
		uint64_t key =
			(options->readers ? group_of(options->readers, cpu) : i * shares / count)
				<< 32 |
			group_of(options->affinity, cpu);

		if (!map_number(&numbers, key) &&
		    (!vector_push(&crew->readers,
				  (struct reader){ .session = session, .node = -1 }) ||
		     !map_set_number(&numbers, key, crew->readers.count)))
			return false;
		if (!vector_push(&crew->readers.items[map_number(&numbers, key) - 1].stations, i))
			return false;
	}
	return true;
}

static void *serve(void *argument)
{
	struct reader *reader = argument;
	struct crew *crew = &reader->session->crew;

	if (reader->cpus)
		sched_setaffinity(0, crew->cpu_mask_size, reader->cpus);
	pthread_mutex_lock(&crew->lock);
	for (uint64_t done = 0; !crew->is_dismissed;) {
		if (done == crew->pass) {
			pthread_cond_wait(&crew->work, &crew->lock);
			continue;
		}
		done = crew->pass;
		pthread_mutex_unlock(&crew->lock);
		reader_read(reader, crew->horizon);
		pthread_mutex_lock(&crew->lock);
		if (!--crew->busy)
			pthread_cond_signal(&crew->rest);
	}
	pthread_mutex_unlock(&crew->lock);
	return NULL;
}

static struct ringtap_error *assemble(struct ringtap_session *session)
{
	const struct ringtap_session_options *options = &session->options;
	size_t shares = options->readers ? 1 : readers_needed(session);
	struct crew *crew = &session->crew;
	AUTO_VECTOR cpu_set present = { 0 };
	struct ringtap_error *error =
		is_local(options->affinity) ? cpu_set_of_machine(&present, "present") : NULL;

	pthread_mutex_init(&crew->lock, NULL);
	pthread_cond_init(&crew->work, NULL);
	pthread_cond_init(&crew->rest, NULL);
	if (error || !share_out(session, shares))
		return error ?: error_no_memory();
	vector_for_each(reader, &crew->readers)
		if (!reader_prepare(reader) ||
		    (present.count && !allow_cpus(crew, reader, options->affinity, &present)))
			return error_no_memory();

	crew->has_threads = crew->readers.count > 1 && (is_local(options->readers) || shares > 1);
	while (crew->has_threads && crew->started < crew->readers.count && !error) {
		struct reader *reader = &crew->readers.items[crew->started];

		if (!(error = thread_start(&reader->thread, "ringtap-reader", serve, reader)))
			crew->started++;
	}
	return error;
}

struct ringtap_error *crew_assemble(struct ringtap_session *session)
{
	struct ringtap_error *error = assemble(session);

	if (error) {
		crew_release(&session->crew);
		session->crew = (struct crew){ 0 };
	}
	return error;
}

static bool has_work(const struct reader *reader)
{
	vector_for_each(index, &reader->stations) {
		const struct ringtap_ring *ring =
			reader->session->rings.stations.items[*index]->rings[RING_SAMPLES];

		if (ring && ring->head != ring->position)
			return true;
	}
	return false;
}

void crew_read(struct crew *crew, uint64_t horizon)
{
	if (!crew->has_threads) {
		vector_for_each(reader, &crew->readers) {
			if (reader->cpus && has_work(reader))
				sched_setaffinity(0, crew->cpu_mask_size, reader->cpus);
			reader_read(reader, horizon);
		}
		return;
	}
	pthread_mutex_lock(&crew->lock);
	crew->horizon = horizon;
	crew->busy = crew->readers.count;
	crew->pass++;
	pthread_cond_broadcast(&crew->work);
	while (crew->busy)
		pthread_cond_wait(&crew->rest, &crew->lock);
	pthread_mutex_unlock(&crew->lock);
}

void crew_release(struct crew *crew)
{
	if (crew->started) {
		pthread_mutex_lock(&crew->lock);
		crew->is_dismissed = true;
		pthread_cond_broadcast(&crew->work);
		pthread_mutex_unlock(&crew->lock);
	}
	for (size_t i = 0; i < crew->started; i++)
		pthread_join(crew->readers.items[i].thread, NULL);
	vector_for_each(reader, &crew->readers)
		reader_release(reader);
	vector_release(&crew->readers);
}
