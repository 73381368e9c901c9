/* floor [-F HZ | -t SYSTEM/EVENT] COMMAND...: the kernel's own cost, which no recorder can avoid.
 *
 * It samples COMMAND as ringtap does, then throws the samples away by advancing each ring's tail.
 * By default that is 4000 Hz with the largest stack window; with -t, every hit of a tracepoint,
 * without stacks.
 */
#include <err.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define COMMON_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define STACK_FIELDS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define X86_64_REGISTERS 0xff0fff
#define STACK_WINDOW 65528
#define RING_BYTES (8 << 20)

struct rings {
	size_t count;
	struct pollfd *events;
	struct perf_event_mmap_page **pages;
};

static struct perf_event_attr clock_event(long rate)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.freq = 1,
		.sample_freq = (__u64)rate,
		.sample_type = COMMON_FIELDS | PERF_SAMPLE_PERIOD | STACK_FIELDS,
		.sample_regs_user = X86_64_REGISTERS,
		.sample_stack_user = STACK_WINDOW,
		.exclude_callchain_user = 1,
	};
}

static struct perf_event_attr tracepoint_event(const char *name)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.sample_period = 1,
		.sample_type = COMMON_FIELDS | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW,
	};
	char path[256];

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	FILE *file = fopen(path, "re");
	if (!file || fscanf(file, "%llu", &attr.config) != 1)
		err(EXIT_FAILURE, "cannot read %s (see scripts/with-tracing)", path);
	fclose(file);
	return attr;
}

/* Opens the event on this process, for the command to inherit. Fallbacks stay in attr. */
static int open_event(struct perf_event_attr *attr, int cpu)
{
	for (;;) {
		int fd = (int)syscall(SYS_perf_event_open, attr, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);

		if (fd >= 0)
			return fd;
		if (errno == EACCES && !attr->exclude_kernel) {
			attr->exclude_kernel = attr->exclude_hv = 1;
			attr->exclude_callchain_kernel = 1;
		} else if (attr->type == PERF_TYPE_HARDWARE) {
			attr->type = PERF_TYPE_SOFTWARE;
			attr->config = PERF_COUNT_SW_CPU_CLOCK;
		} else {
			err(EXIT_FAILURE, "cannot open the event on CPU %d", cpu);
		}
	}
}

/* Maps the largest ring, up to RING_BYTES, that the limit on locked memory allows. */
static struct perf_event_mmap_page *map_ring(int fd)
{
	size_t page = (size_t)getpagesize();

	for (size_t size = RING_BYTES; size > STACK_WINDOW; size /= 2) {
		void *ring = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		if (ring != MAP_FAILED)
			return ring;
	}
	err(EXIT_FAILURE, "cannot map a ring (see ulimit -l)");
}

/* Leaves room for one more entry in events. */
static struct rings open_rings(struct perf_event_attr attr)
{
	struct rings rings = { .count = (size_t)sysconf(_SC_NPROCESSORS_ONLN) };

	rings.events = calloc(rings.count + 1, sizeof(*rings.events));
	rings.pages = calloc(rings.count, sizeof(*rings.pages));
	if (!rings.events || !rings.pages)
		err(EXIT_FAILURE, "calloc");

	attr.size = sizeof(attr);
	attr.disabled = attr.enable_on_exec = attr.inherit = 1;
	attr.mmap = attr.mmap2 = attr.comm = attr.task = attr.sample_id_all = 1;
	for (size_t cpu = 0; cpu < rings.count; cpu++) {
		rings.events[cpu].fd = open_event(&attr, (int)cpu);
		rings.events[cpu].events = POLLIN;
	}
	for (size_t cpu = 0; cpu < rings.count; cpu++)
		rings.pages[cpu] = map_ring(rings.events[cpu].fd);
	return rings;
}

static void discard_until_exit(struct rings *rings, pid_t child)
{
	struct pollfd *exited = &rings->events[rings->count];

	exited->fd = (int)syscall(SYS_pidfd_open, child, 0);
	exited->events = POLLIN;
	if (exited->fd < 0)
		err(EXIT_FAILURE, "pidfd_open");

	while (!exited->revents) {
		if (poll(rings->events, rings->count + 1, -1) < 0 && errno != EINTR)
			err(EXIT_FAILURE, "poll");
		for (size_t i = 0; i < rings->count; i++) {
			struct perf_event_mmap_page *page = rings->pages[i];
			__u64 head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);

			__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
		}
	}
}

int main(int argc, char **argv)
{
	int traces = argc > 1 && strcmp(argv[1], "-t") == 0;
	int has_rate = argc > 2 && strcmp(argv[1], "-F") == 0;
	long rate = has_rate ? atol(argv[2]) : 4000;
	int first = traces || has_rate ? 3 : 1;
	int status;

	if (argc <= first || rate <= 0)
		errx(2, "usage: floor [-F HZ | -t SYSTEM/EVENT] COMMAND...");

	struct rings rings = open_rings(traces ? tracepoint_event(argv[2]) : clock_event(rate));
	pid_t child = fork();
	if (child < 0)
		err(EXIT_FAILURE, "fork");
	if (child == 0) {
		execvp(argv[first], &argv[first]);
		err(127, "%s", argv[first]);
	}
	discard_until_exit(&rings, child);
	if (waitpid(child, &status, 0) < 0)
		err(EXIT_FAILURE, "waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
