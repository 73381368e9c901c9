/*
 * floor [-F HZ] [-w WINDOW] [-t SYSTEM/EVENT] -p PID | COMMAND...: the kernel's own cost, which no
 * recorder can avoid.
 *
 * It samples as ringtap does, then throws the samples away by advancing each ring's tail. By
 * default that is 4000 Hz with the largest stack window; with a window of 0, no stack; with -t,
 * every hit of a tracepoint, without stacks.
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

static struct perf_event_attr clock_event(long rate, __u32 window)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.freq = 1,
		.sample_freq = (__u64)rate,
		.sample_type = COMMON_FIELDS | PERF_SAMPLE_PERIOD | (window ? STACK_FIELDS : 0),
		.sample_regs_user = window ? X86_64_REGISTERS : 0,
		.sample_stack_user = window,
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

/* A `pid` of 0 is this process, for the command to inherit. Fallbacks stay in attr. */
static int open_event(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	for (;;) {
		int fd =
			(int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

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
static struct rings open_rings(struct perf_event_attr attr, pid_t pid)
{
	struct rings rings = { .count = (size_t)sysconf(_SC_NPROCESSORS_ONLN) };

	rings.events = calloc(rings.count + 1, sizeof(*rings.events));
	rings.pages = calloc(rings.count, sizeof(*rings.pages));
	if (!rings.events || !rings.pages)
		err(EXIT_FAILURE, "calloc");

	attr.size = sizeof(attr);
	attr.disabled = attr.enable_on_exec = !pid;
	attr.inherit = 1;
	attr.mmap = attr.mmap2 = attr.comm = attr.task = attr.sample_id_all = 1;
	for (size_t cpu = 0; cpu < rings.count; cpu++) {
		rings.events[cpu].fd = open_event(&attr, pid, (int)cpu);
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
	const char *tracepoint = NULL;
	long rate = 4000, window = STACK_WINDOW;
	pid_t pid = 0;
	int status;

	for (int flag; (flag = getopt(argc, argv, "+F:p:t:w:")) != -1;) {
		if (flag == 't')
			tracepoint = optarg;
		else if (flag == 'p')
			pid = (pid_t)atol(optarg);
		else if (flag == 'w')
			window = atol(optarg);
		else
			rate = flag == 'F' ? atol(optarg) : 0;
	}
	if ((optind < argc) == (pid > 0) || rate <= 0)
		errx(2, "usage: floor [-F HZ] [-w WINDOW] [-t SYSTEM/EVENT] -p PID | COMMAND...");

	struct rings rings = open_rings(
		tracepoint ? tracepoint_event(tracepoint) : clock_event(rate, (__u32)window), pid);

	if (pid) {
		discard_until_exit(&rings, pid);
		return 0;
	}
	pid_t child = fork();
	if (child < 0)
		err(EXIT_FAILURE, "fork");
	if (child == 0) {
		execvp(argv[optind], &argv[optind]);
		err(127, "%s", argv[optind]);
	}
	discard_until_exit(&rings, child);
	if (waitpid(child, &status, 0) < 0)
		err(EXIT_FAILURE, "waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
