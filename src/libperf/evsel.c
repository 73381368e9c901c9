/* libperf's events: opening, enabling, disabling and mapping a table of descriptors. */
#include "libperf/evsel.h"

#include <fcntl.h>
#include <perf/threadmap.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "event/open.h"

struct perf_evsel *perf_evsel__new(struct perf_event_attr *attr)
{
	struct perf_evsel *evsel = malloc(sizeof(*evsel));

	if (evsel)
		*evsel = (struct perf_evsel){ .leader = evsel, .attr = *attr };
	return evsel;
}

void perf_evsel__delete(struct perf_evsel *evsel)
{
	if (!evsel)
		return;
	perf_evsel__close(evsel);
	perf_cpu_map__put(evsel->cpus);
	perf_thread_map__put(evsel->threads);
	free(evsel);
}

struct perf_event_attr *perf_evsel__attr(struct perf_evsel *evsel)
{
	return &evsel->attr;
}

struct perf_cpu_map *perf_evsel__cpus(struct perf_evsel *evsel)
{
	return evsel->cpus;
}

struct perf_thread_map *perf_evsel__threads(struct perf_evsel *evsel)
{
	return evsel->threads;
}

static size_t descriptor_count(const struct perf_evsel *evsel)
{
	return (size_t)evsel->cpu_count * (size_t)evsel->thread_count;
}

static struct evsel_descriptor *place_of(const struct perf_evsel *evsel, int cpu_index,
					 int thread_index)
{
	return evsel->descriptors + (ptrdiff_t)cpu_index * evsel->thread_count + thread_index;
}

struct evsel_descriptor *evsel_descriptor(const struct perf_evsel *evsel, int cpu_index,
					  int thread_index)
{
	if (cpu_index < 0 || cpu_index >= evsel->cpu_count || thread_index < 0 ||
	    thread_index >= evsel->thread_count)
		return NULL;
	struct evsel_descriptor *descriptor = place_of(evsel, cpu_index, thread_index);

	return descriptor->fd >= 0 ? descriptor : NULL;
}

static int open_pair(struct perf_evsel *evsel, int cpu_index, int thread_index, struct scope scope)
{
	const struct evsel_descriptor *leader =
		evsel_descriptor(evsel->leader, cpu_index, thread_index);

	if (evsel->leader != evsel && !leader)
		return evsel->leader->descriptors ? -EBADF : -ENOTCONN;
	int fd = event_open(&evsel->attr, scope, leader ? leader->fd : -1);

	if (fd < 0)
		return -errno;
	/* libperf's descriptors stay open across an exec. */
	fcntl(fd, F_SETFD, 0);
	*place_of(evsel, cpu_index, thread_index) = (struct evsel_descriptor){
		.fd = fd,
		.watches_opener = scope.task == 0 || scope.task == gettid(),
		.opener = pthread_self(),
	};
	return 0;
}

static bool make_table(struct perf_evsel *evsel, int cpu_count, int thread_count)
{
	evsel->descriptors =
		calloc((size_t)cpu_count * (size_t)thread_count, sizeof(*evsel->descriptors));
	if (!evsel->descriptors)
		return false;
	evsel->cpu_count = cpu_count;
	evsel->thread_count = thread_count;
	for (size_t i = 0; i < descriptor_count(evsel); i++)
		evsel->descriptors[i].fd = -1;
	return true;
}

int perf_evsel__open(struct perf_evsel *evsel, struct perf_cpu_map *cpus,
		     struct perf_thread_map *threads)
{
	int result = 0;

	perf_evsel__close(evsel);
	if (!make_table(evsel, perf_cpu_map__nr(cpus), perf_thread_map__nr(threads)))
		return -ENOMEM;
	for (int cpu = 0; !result && cpu < evsel->cpu_count; cpu++) {
		struct scope scope = { .cpu = perf_cpu_map__cpu(cpus, cpu).cpu };

		for (int thread = 0; !result && thread < evsel->thread_count; thread++) {
			scope.task = perf_thread_map__pid(threads, thread);
			result = open_pair(evsel, cpu, thread, scope);
		}
	}
	if (result) {
		perf_evsel__close(evsel);
		errno = -result;
	}
	return result;
}

void perf_evsel__close_cpu(struct perf_evsel *evsel, int cpu_index)
{
	for (int thread = 0; thread < evsel->thread_count; thread++) {
		struct evsel_descriptor *descriptor = evsel_descriptor(evsel, cpu_index, thread);

		if (descriptor)
			release_descriptor(&descriptor->fd);
	}
}

void perf_evsel__close(struct perf_evsel *evsel)
{
	perf_evsel__munmap(evsel);
	for (int cpu = 0; cpu < evsel->cpu_count; cpu++)
		perf_evsel__close_cpu(evsel, cpu);
	free(take(evsel->descriptors));
	evsel->cpu_count = evsel->thread_count = 0;
}

static int switch_pair(struct perf_evsel *evsel, int cpu_index, int thread_index,
		       unsigned long request)
{
	const struct evsel_descriptor *descriptor =
		evsel_descriptor(evsel, cpu_index, thread_index);

	if (descriptor)
		return ioctl(descriptor->fd, request, 0);
	errno = EBADF;
	return -1;
}

static int switch_cpu(struct perf_evsel *evsel, int cpu_index, unsigned long request)
{
	for (int thread = 0; thread < evsel->thread_count; thread++)
		if (switch_pair(evsel, cpu_index, thread, request))
			return -1;
	return 0;
}

static int switch_all(struct perf_evsel *evsel, unsigned long request)
{
	for (int cpu = 0; cpu < evsel->cpu_count; cpu++)
		if (switch_cpu(evsel, cpu, request))
			return -1;
	return 0;
}

int perf_evsel__enable(struct perf_evsel *evsel)
{
	return switch_all(evsel, PERF_EVENT_IOC_ENABLE);
}

int perf_evsel__disable(struct perf_evsel *evsel)
{
	return switch_all(evsel, PERF_EVENT_IOC_DISABLE);
}

int perf_evsel__enable_cpu(struct perf_evsel *evsel, int cpu_index)
{
	return switch_cpu(evsel, cpu_index, PERF_EVENT_IOC_ENABLE);
}

int perf_evsel__disable_cpu(struct perf_evsel *evsel, int cpu_index)
{
	return switch_cpu(evsel, cpu_index, PERF_EVENT_IOC_DISABLE);
}

int perf_evsel__enable_thread(struct perf_evsel *evsel, int thread_index)
{
	for (int cpu = 0; cpu < evsel->cpu_count; cpu++)
		if (switch_pair(evsel, cpu, thread_index, PERF_EVENT_IOC_ENABLE))
			return -1;
	return 0;
}

/* These are bare mappings, not rings: the API offers no way to read records from them. */
int perf_evsel__mmap(struct perf_evsel *evsel, int pages)
{
	if (!evsel->descriptors || evsel->mapping_size || pages < 0)
		return -EINVAL;
	evsel->mapping_size = ((size_t)pages + 1) * page_size();
	for (size_t i = 0; i < descriptor_count(evsel); i++) {
		struct evsel_descriptor *descriptor = &evsel->descriptors[i];

		if (descriptor->fd < 0)
			continue;
		void *mapping = mmap(NULL, evsel->mapping_size, PROT_READ | PROT_WRITE, MAP_SHARED,
				     descriptor->fd, 0);

		if (mapping == MAP_FAILED) {
			perf_evsel__munmap(evsel);
			return -1;
		}
		descriptor->control = mapping;
	}
	return 0;
}

void perf_evsel__munmap(struct perf_evsel *evsel)
{
	for (size_t i = 0; i < descriptor_count(evsel); i++)
		if (evsel->descriptors[i].control)
			munmap(take(evsel->descriptors[i].control), evsel->mapping_size);
	evsel->mapping_size = 0;
}

void *perf_evsel__mmap_base(struct perf_evsel *evsel, int cpu_index, int thread_index)
{
	const struct evsel_descriptor *descriptor =
		evsel_descriptor(evsel, cpu_index, thread_index);

	return descriptor ? descriptor->control : NULL;
}
