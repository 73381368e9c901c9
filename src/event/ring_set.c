#include "event/ring_set.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include <sys/resource.h>

#include "base/file.h"

enum {
	SPARE_PAGES_PER_CPU = 8
};

bool ring_set_add(struct ring_set *set, int cpu, int tid)
{
	struct station *station = malloc(sizeof(*station));

	if (!station || !vector_push(&set->stations, station)) {
		free(station);
		return false;
	}
	*station = (struct station){ .cpu = cpu, .tid = tid, .fds = { -1, -1, -1, -1 } };
	return true;
}

void ring_set_mute(struct ring_set *set, struct station *station)
{
	for (enum ring_role role = 0; role < RING_ROLES; role++)
		if (poll(&(struct pollfd){ .fd = station->fds[role] }, 1, 0) == 1)
			epoll_ctl(set->poller, EPOLL_CTL_DEL, station->fds[role], NULL);
}

void ring_set_vacate(struct ring_set *set, struct station *station)
{
	aux_ring_unmap(&station->aux);
	for (enum ring_role role = 0; role < RING_ROLES; role++) {
		if (station->fds[role] >= 0)
			epoll_ctl(set->poller, EPOLL_CTL_DEL, station->fds[role], NULL);
		ringtap_ring_free(take(station->rings[role]));
		release_descriptor(&station->fds[role]);
	}
}

void ring_set_release(struct ring_set *set)
{
	vector_for_each(station, &set->stations) {
		ring_set_vacate(set, *station);
		free(*station);
	}
	vector_release(&set->stations);
}

static struct ringtap_error *map_and_watch(struct ring_set *set, struct station *station,
					   enum ring_role role)
{
	struct epoll_event interest = { .events = EPOLLIN, .data.ptr = station };
	struct ringtap_error *error = ringtap_ring_map(
		station->fds[role], set->pages[role],
		role == RING_OVERWRITE ? RINGTAP_RING_OVERWRITE : RINGTAP_RING_FORWARD,
		&station->rings[role]);

	if (!error && role != RING_OVERWRITE &&
	    epoll_ctl(set->poller, EPOLL_CTL_ADD, station->fds[role], &interest))
		return error_system(errno, "cannot watch a ring");
	return error;
}

static struct ringtap_error *map_station(struct ring_set *set, struct station *station)
{
	const struct scope scope = { .task = MAX(station->tid, 0), .cpu = station->cpu };
	struct ringtap_error *error = NULL;

	for (enum ring_role role = 0; role < RING_AUX && !error; role++) {
		struct perf_event_attr attr = set->owner;
		size_t size = set->pages[role] * page_size();

		if (!size)
			continue;
		/*
		 * Sideband wakes the reader at once, while a newly mapped file can still be opened.
		 * Samples wake it when part of the ring is full, which leaves the rest as slack for
		 * a slow wake-up. Each wake-up starts with cold caches, so a large ring waits for a
		 * larger part.
		 */
		attr.watermark = 1;
		attr.wakeup_watermark =
			role == RING_SIDEBAND
				? 1
				: (uint32_t)MIN(size / 8 * (size < 16 * MIB ? 2 : 3), INT32_MAX);
		attr.write_backward = role == RING_OVERWRITE;
		attr.disabled = 1;
		attr.inherit = 0;
		attr.read_format = 0;
		station->fds[role] = event_open(&attr, scope, -1);
		if (station->fds[role] < 0 && errno == ESRCH) {
			ring_set_vacate(set, station);
			return NULL;
		}
		error = station->fds[role] < 0 ? event_explain(errno, NULL, scope)
					       : map_and_watch(set, station, role);
	}
	return error;
}

/* Halves the rings of the role that takes the most memory. Sideband is small, and matters more. */
static bool shrink(struct ring_set *set)
{
	size_t *pages = set->pages;
	size_t *largest =
		&pages[pages[RING_OVERWRITE] > pages[RING_SAMPLES] ? RING_OVERWRITE : RING_SAMPLES];
	bool can_spare = *largest > set->least_pages && *largest >= 4 * pages[RING_SIDEBAND];
	size_t *halved = can_spare || pages[RING_SIDEBAND] <= 1 ? largest : &pages[RING_SIDEBAND];

	if (*halved <= 1)
		return false;
	*halved /= 2;
	return true;
}

/*
 * The pages that this process may lock, if the user's other processes have locked none. A few for
 * each CPU are left over, so that another recorder can still map its smallest rings.
 */
static size_t lockable_pages(void)
{
	size_t per_cpu = (size_t)file_number("/proc/sys/kernel/perf_event_mlock_kb", 516) * KIB;
	struct rlimit limit;

	if (has_capability(CAP_IPC_LOCK) || kernel_paranoia() < 0 ||
	    getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return SIZE_MAX;
	size_t cpus = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
	size_t pages = (per_cpu * cpus + limit.rlim_cur) / page_size();

	return pages - MIN(pages / 2, SPARE_PAGES_PER_CPU * cpus);
}

static size_t pages_in_all(const struct ring_set *set)
{
	size_t pages = set->aux_pages;

	for (enum ring_role role = 0; role < RING_ROLES; role++)
		pages += set->pages[role] + (set->pages[role] > 0);
	return pages * set->stations.count;
}

struct ringtap_error *ring_set_map(struct ring_set *set)
{
	for (size_t limit = lockable_pages(); pages_in_all(set) > limit && shrink(set);)
		;
	for (;;) {
		struct ringtap_error *error = NULL;

		for (size_t i = 0; i < set->stations.count && !error; i++)
			error = map_station(set, set->stations.items[i]);
		int cause = error ? ringtap_error_errno(error) : 0;

		if ((cause != EPERM && cause != ENOMEM) || !shrink(set))
			return error;
		ringtap_error_free(error);
		vector_for_each(station, &set->stations)
			ring_set_vacate(set, *station);
	}
}

struct ringtap_error *ring_set_connect(struct ring_set *set, struct station *station,
				       enum ring_role role, int fd)
{
	if (station->fds[role] >= 0)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, station->fds[role])
			       ? error_system(errno, "cannot direct an event into its ring")
			       : NULL;
	if ((station->fds[role] = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
		return event_explain(errno, NULL, (struct scope){ 0 });
	return map_and_watch(set, station, role)
		       ?: aux_ring_map(&station->aux, station->rings[role], set->aux_pages,
				       set->aux_snapshots);
}
