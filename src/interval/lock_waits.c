/* Waits for locks: a program's on futexes, and the kernel's. */
#include <inttypes.h>
#include <linux/futex.h>

#include "interval/futexes.h"
#include "interval/kinds.h"
#include "interval/tracepoints.h"

enum {
	FUTEX_ENTER = 1,
	FUTEX_EXIT,
	RESTART,
	KERNEL_BEGIN,
	KERNEL_END
};
enum {
	ADDRESS,
	RESULT = ADDRESS,
	FLAGS,
	VALUE
};
/* The flags of lock:contention_begin. */
enum {
	SPIN = 1 << 0,
	READ = 1 << 1,
	WRITE = 1 << 2,
	REAL_TIME = 1 << 3,
	PER_CPU = 1 << 4,
	MUTEX = 1 << 5
};
enum {
	FUTEX_SLOT = 0,
	FUTEX_LOCK_PI_2 = 13,
	TO_BE_RESTARTED = -516
};

/* A stop ends a wait that has a timeout, and the same instruction then calls restart_syscall(). */
struct waiter {
	struct track track;
	uint64_t address;
	int32_t expected;
	uint64_t ip;
	bool may_restart;
};

static struct ringtap_error *add_events(struct ringtap_events *events,
					const struct ringtap_interval_options *options)
{
	(void)options;
	/* The filter spares the stacks of the usual wakes. */
	return add_tracepoint(events, "syscalls:sys_enter_futex", USE_STACKS, "op != 1 && op != 129")
		       ?: add_tracepoint(events, "syscalls:sys_exit_futex", 0, NULL)
		       ?: add_tracepoint(events, "syscalls:sys_enter_restart_syscall", USE_STACKS, NULL)
		       ?: add_tracepoint(events, "syscalls:sys_exit_restart_syscall", 0, NULL)
		       ?: add_tracepoint(events, "lock:contention_begin", USE_STACKS | USE_OPTIONAL,
					 NULL)
		       ?: add_tracepoint(events, "lock:contention_end", USE_OPTIONAL, NULL);
}

static struct ringtap_error *begin(struct pairing *pairing)
{
	pairing->own = calloc(1, sizeof(struct futexes));
	if (pairing->own && !pairing_has_event(pairing, "lock:contention_begin"))
		log_notice(pairing->source->log,
			   "%s has no waits for the kernel's locks, which take Linux 5.19",
			   pairing->source->name);
	return pairing->own ? NULL : error_no_memory();
}

static bool is_wait(uint64_t operation)
{
	const uint32_t command = (uint32_t)operation & 0x7f;

	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET ||
	       command == FUTEX_WAIT_REQUEUE_PI || command == FUTEX_LOCK_PI ||
	       command == FUTEX_LOCK_PI_2;
}

static bool enter_futex(struct pairing *pairing, struct track *track, const struct role *role,
			const struct sample *sample)
{
	struct waiter *waiter = (struct waiter *)track;
	struct opening *opening = pairing_open(pairing, track, FUTEX_SLOT);
	bool waits = waiter->may_restart;

	if (!opening || !sample_keep(&opening->start, sample, STACK_PART_USER))
		return false;
	if (role->part->job == RESTART) {
		waits &= opening->start.ip == waiter->ip;
	} else {
		waits = is_wait(role_field(role, sample, FLAGS));
		waiter->address = role_field(role, sample, ADDRESS);
		waiter->expected = (int32_t)role_field(role, sample, VALUE);
		waiter->ip = opening->start.ip;
	}
	/* An interval without a name takes its own end, and is not delivered. */
	return !waits || futexes_describe(pairing->own, opening, waiter->address, waiter->expected);
}

static const char *type_of_kernel_lock(uint64_t flags)
{
	if (flags & MUTEX)
		return "mutex";
	if (flags & PER_CPU)
		return "percpu-rwsem";
	if (flags & REAL_TIME)
		return flags & (READ | WRITE) ? "rt-rwlock" : "rt-mutex";
	if (flags & (READ | WRITE))
		return flags & SPIN ? "rwlock" : "rwsem";
	return flags & SPIN ? "spinlock" : "semaphore";
}

static bool begin_in_kernel(struct pairing *pairing, struct track *track, const struct role *role,
			    const struct sample *sample)
{
	const uint64_t address = role_field(role, sample, ADDRESS);
	struct opening *opening = track_find(track, address);

	/* A mutex begins once to spin, and again each time that it sleeps. */
	if (opening && pairing_is_unbroken_since(pairing, opening->start.time) &&
	    role_field(role, sample, FLAGS) & (MUTEX | REAL_TIME))
		return true;
	if (!(opening = pairing_open(pairing, track, address)))
		return false;
	struct interval *interval = &opening->interval;

	interval->label = pairing_name(pairing, "kernel %s",
				       type_of_kernel_lock(role_field(role, sample, FLAGS)));
	interval->fields.type = interval->label;
	return interval->label &&
	       (interval->fields.name = pairing_name(pairing, "%#" PRIx64, address)) &&
	       sample_keep(&opening->start, sample, STACK_PART_ALL);
}

/* An end without a start names no futex, and may be a wake's. A kernel lock's has no type. */
static bool end_alone(struct pairing *pairing, struct track *track, uint64_t address,
		      const struct sample *sample)
{
	struct opening *opening = pairing_open(pairing, track, address);

	if (!opening || !sample_keep(&opening->start, sample, STACK_PART_ALL) ||
	    !(opening->interval.fields.type = pairing_name(pairing, "kernel lock")) ||
	    !(opening->interval.fields.name = pairing_name(pairing, "%#" PRIx64, address)))
		return false;
	opening->interval.label = opening->interval.fields.type;
	pairing_abandon(pairing, opening, RINGTAP_INTERVAL_NO_START);
	return true;
}

static bool take_sample(struct pairing *pairing, const struct role *role,
			const struct sample *sample)
{
	const struct ringtap_sample *fields = &sample->fields;
	struct track *track = pairing_track(pairing, fields->pid, fields->tid, fields->cpu);
	const int job = role->part->job;

	if (!track)
		return false;
	if (job == FUTEX_ENTER || job == RESTART)
		return enter_futex(pairing, track, role, sample);
	if (job == KERNEL_BEGIN)
		return begin_in_kernel(pairing, track, role, sample);
	const uint64_t slot = job == FUTEX_EXIT ? FUTEX_SLOT : role_field(role, sample, ADDRESS);
	struct opening *opening = track_find(track, slot);

	if (job == FUTEX_EXIT)
		((struct waiter *)track)->may_restart =
			opening && opening->interval.fields.name &&
			(int64_t)role_field(role, sample, RESULT) == TO_BE_RESTARTED;
	if (opening)
		pairing_close(pairing, opening, fields->time, fields->cpu);
	return opening || job == FUTEX_EXIT || end_alone(pairing, track, slot, sample);
}

static void release(struct pairing *pairing)
{
	futexes_release(pairing->own);
	free(pairing->own);
}

static const struct part parts[] = {
	{ "syscalls:sys_enter_futex", FUTEX_ENTER, true, { "uaddr", "op", "val" } },
	{ "syscalls:sys_exit_futex", FUTEX_EXIT, false, { "ret" } },
	{ "syscalls:sys_enter_restart_syscall", RESTART, false, { NULL } },
	{ "syscalls:sys_exit_restart_syscall", FUTEX_EXIT, false, { "ret" } },
	{ "lock:contention_begin", KERNEL_BEGIN, true, { "lock_addr", "flags" } },
	{ "lock:contention_end", KERNEL_END, false, { "lock_addr" } },
	{ 0 },
};

const struct rules lock_wait_rules = {
	.measure = { RINGTAP_MEASURE_INTERVALS, "time waiting for locks", "nanoseconds", true,
		     true },
	.subject = "waits for locks",
	.command = "lock",
	.parts = parts,
	.track_size = sizeof(struct waiter),
	.add_events = add_events,
	.begin = begin,
	.take_sample = take_sample,
	.release = release,
};
