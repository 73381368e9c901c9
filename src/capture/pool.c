#include "capture/pool.h"

#include "base/thread.h"

/*
 * The samples a second that one reader is given, with raw stacks and without: see
 * docs/performance.md.
 */
enum {
	READER_RATE_WITH_STACKS = 128 * 1000,
	READER_RATE = 5 * 1000 * 1000
};

static size_t readers_needed(const struct tap *tap)
{
	double load = 0;

	for (size_t i = 0; i < tap->event_count; i++) {
		const struct perf_event_attr *attr = &tap_event(tap, i)->spec.attr;

		if (!attr->write_backward)
			load += (double)sampling_rate(attr) /
				(sampling_has_window(attr) ? READER_RATE_WITH_STACKS : READER_RATE);
	}
	size_t cpus = MIN(tap->rings.stations.count, (size_t)sysconf(_SC_NPROCESSORS_ONLN));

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

/* A worker runs on the CPUs that share a group with its reader's stations. */
static bool allow_cpus(struct worker *worker, enum ringtap_grouping grouping,
		       const cpu_set *present)
{
	struct reader *reader = worker->reader;
	int first = reader->tap->rings.stations.items[reader->stations.items[0]]->cpu;
	const size_t count = (size_t)*vector_last(present) + 1, size = CPU_ALLOC_SIZE(count);
	uint64_t group = group_of(grouping, first);

	if (!(worker->cpus = CPU_ALLOC(count)))
		return false;
	worker->pool->cpu_mask_size = size;
	CPU_ZERO_S(size, worker->cpus);
	vector_for_each(cpu, present)
		if (group_of(grouping, *cpu) == group)
			CPU_SET_S((size_t)*cpu, size, worker->cpus);
	reader->node = cpu_node(first);
	return true;
}

static bool share_out(struct pool *pool, struct tracker *tracker,
		      const struct pool_settings *settings, size_t shares)
{
	const struct reader blank = { .tap = tracker->tap,
				      .processes = &tracker->processes,
				      .node = -1 };
	const struct ring_set *rings = &tracker->tap->rings;
	AUTO(map_release) struct map numbers = { 0 };
	size_t count = rings->stations.count;

	for (uint32_t i = 0; i < count; i++) {
		int cpu = rings->stations.items[i]->cpu;
		uint64_t share =
			settings->readers ? group_of(settings->readers, cpu) : i * shares / count;
		uint64_t key = share << 32 | group_of(settings->affinity, cpu);

		if (!map_number(&numbers, key) &&
		    (!vector_push(&pool->readers, blank) ||
		     !map_set_number(&numbers, key, pool->readers.count)))
			return false;
		if (!vector_push(&pool->readers.items[map_number(&numbers, key) - 1].stations, i))
			return false;
	}
	vector_for_each(reader, &pool->readers) {
		reader->tracker = reader == pool->readers.items ? tracker : NULL;
		if (!reader_prepare(reader, settings->joins, settings->joiner, settings->runtimes))
			return false;
	}
	return true;
}

static void *serve(void *argument)
{
	struct worker *worker = argument;
	struct pool *pool = worker->pool;

	if (worker->cpus)
		sched_setaffinity(0, pool->cpu_mask_size, worker->cpus);
	pthread_mutex_lock(&pool->lock);
	for (uint64_t done = 0; !pool->is_dismissed;) {
		if (done == pool->pass) {
			pthread_cond_wait(&pool->work, &pool->lock);
			continue;
		}
		done = pool->pass;
		pthread_mutex_unlock(&pool->lock);
		reader_read(worker->reader, pool->horizon);
		pthread_mutex_lock(&pool->lock);
		if (!--pool->busy)
			pthread_cond_signal(&pool->rest);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

static struct ringtap_error *start_workers(struct pool *pool, enum ringtap_grouping affinity)
{
	AUTO_VECTOR cpu_set present = { 0 };
	struct ringtap_error *error =
		is_local(affinity) ? cpu_set_of_machine(&present, "present") : NULL;

	if (error || !vector_extend(&pool->workers, pool->readers.count))
		return error ?: error_no_memory();
	for (size_t i = 0; i < pool->workers.count; i++) {
		pool->workers.items[i] = (struct worker){ pool, &pool->readers.items[i], NULL, 0 };
		if (present.count && !allow_cpus(&pool->workers.items[i], affinity, &present))
			return error_no_memory();
	}
	vector_for_each(worker, &pool->workers) {
		if ((error = thread_start(&worker->thread, "ringtap-reader", serve, worker)))
			return error;
		pool->started++;
	}
	return NULL;
}

struct ringtap_error *pool_open(struct pool *pool, struct tracker *tracker,
				const struct pool_settings *settings)
{
	size_t shares = settings->readers ? 1 : readers_needed(tracker->tap);
	struct ringtap_error *error = NULL;

	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->work, NULL);
	pthread_cond_init(&pool->rest, NULL);
	if (!share_out(pool, tracker, settings, shares))
		error = error_no_memory();
	/* Only threads of ours are moved to other CPUs, and never the caller's. */
	else if (pool->readers.count > 1 || is_local(settings->affinity))
		error = start_workers(pool, settings->affinity);
	if (error) {
		pool_release(pool);
		*pool = (struct pool){ 0 };
	}
	return error;
}

void pool_read(struct pool *pool, uint64_t horizon)
{
	if (!pool->started) {
		vector_for_each(reader, &pool->readers)
			reader_read(reader, horizon);
		return;
	}
	pthread_mutex_lock(&pool->lock);
	pool->horizon = horizon;
	pool->busy = pool->readers.count;
	pool->pass++;
	pthread_cond_broadcast(&pool->work);
	while (pool->busy)
		pthread_cond_wait(&pool->rest, &pool->lock);
	pthread_mutex_unlock(&pool->lock);
}

struct ringtap_health pool_counts(const struct pool *pool)
{
	struct ringtap_health sum = { 0 };

	vector_for_each(reader, &pool->readers) {
		sum.samples += reader->counts.samples;
		sum.lost += reader->counts.lost;
		sum.dropped += reader->counts.dropped;
		sum.lost_sideband += reader->counts.lost_sideband;
		sum.throttled += reader->counts.throttled;
		sum.whole += reader->counts.whole;
		sum.joined += reader->counts.joined;
		sum.cut += reader->counts.cut;
	}
	return sum;
}

void pool_release(struct pool *pool)
{
	if (pool->started) {
		pthread_mutex_lock(&pool->lock);
		pool->is_dismissed = true;
		pthread_cond_broadcast(&pool->work);
		pthread_mutex_unlock(&pool->lock);
	}
	for (size_t i = 0; i < pool->started; i++)
		pthread_join(pool->workers.items[i].thread, NULL);
	vector_for_each(worker, &pool->workers)
		CPU_FREE(worker->cpus);
	vector_release(&pool->workers);
	vector_for_each(reader, &pool->readers)
		reader_release(reader);
	vector_release(&pool->readers);
}
