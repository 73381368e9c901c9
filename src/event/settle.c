/*
 * Opens an event with as few features dropped as the kernel will accept. A dropped feature is a
 * concession.
 *
 * An errno does not say which part of an attr is at fault, and several may be. So sets of
 * concessions are tried in numerical order of their bit masks, which puts a set after all its
 * subsets. The first set that opens is therefore minimal.
 */
#include "event/open.h"

/* A higher bit is a greater loss. */
enum concession {
	/* Arm's PMUs take a type in a generic event's config only since Linux 6.6. */
	NO_PMU_TYPE = 1 << 0,
	NO_BUILD_IDS = 1 << 1,	    /* needs Linux 5.12 */
	NO_KERNEL_SYMBOLS = 1 << 2, /* needs Linux 5.1 */
	NO_LOST_COUNT = 1 << 3,	    /* needs Linux 6.0 */
	NO_GUESTS = 1 << 4,	    /* Apple's PMUs cannot count them */
	NO_INHERITANCE = 1 << 5,    /* needs Linux 6.12 if samples carry counts */
	PRECISION_STEP = 1 << 6,
	LESS_PRECISION = 3 * PRECISION_STEP, /* a two-bit count of steps */
	NO_KERNEL = 1 << 8,

	/* These do not change the layout of records, so they may differ between kinds of core. */
	CONCESSIONS_TO_A_PMU = NO_PMU_TYPE | NO_GUESTS | LESS_PRECISION,
	ALL_CONCESSIONS = (2 * NO_KERNEL) - 1
};

static const struct event_variant *variant_at(const struct event_spec *spec, int cpu)
{
	vector_for_each(variant, &spec->variants)
		if (cpu < 0 || cpu_set_has(&variant->cpus, cpu))
			return variant;
	return NULL;
}

/* Without a type in the config, the kernel picks the PMU by the CPU, or else takes the first. */
static bool can_spare_pmu_type(const struct event_spec *spec, int cpu)
{
	const struct event_variant *variant = variant_at(spec, cpu);

	if (!variant || !(variant->config >> PERF_PMU_TYPE_SHIFT) ||
	    (variant->type != PERF_TYPE_HARDWARE && variant->type != PERF_TYPE_HW_CACHE))
		return false;
	return cpu >= 0 || spec->variants.count > 1;
}

static unsigned concessions_possible(const struct event_spec *spec, int cpu)
{
	const struct perf_event_attr *attr = &spec->attr;
	/* Without the kernel, its tracepoints would open and count nothing. */
	bool can_spare_kernel = !spec->chose_levels && !event_is_kernel_tracepoint(spec);

	return (can_spare_pmu_type(spec, cpu) ? NO_PMU_TYPE : 0) |
	       (attr->build_id ? NO_BUILD_IDS : 0) | (attr->ksymbol ? NO_KERNEL_SYMBOLS : 0) |
	       (attr->read_format & PERF_FORMAT_LOST ? NO_LOST_COUNT : 0) |
	       (!attr->exclude_guest && !attr->exclude_host ? NO_GUESTS : 0) |
	       (attr->inherit && attr->sample_type & PERF_SAMPLE_READ ? NO_INHERITANCE : 0) |
	       (spec->wants_most_precise ? LESS_PRECISION : 0) |
	       (!attr->exclude_kernel && can_spare_kernel ? NO_KERNEL : 0);
}

static bool is_denial(int cause)
{
	return cause == EACCES || cause == EPERM;
}

/* The concessions that may cure an errno: none if the errno is not about the attr. */
static unsigned concessions_for(int cause)
{
	switch (cause) {
	case EACCES:
	case EPERM:
		return NO_KERNEL_SYMBOLS | NO_KERNEL;
	case EINVAL:
		return NO_PMU_TYPE | NO_BUILD_IDS | NO_KERNEL_SYMBOLS | NO_LOST_COUNT |
		       NO_INHERITANCE | LESS_PRECISION;
	case ENOENT:
		return NO_PMU_TYPE | LESS_PRECISION;
	case EOPNOTSUPP:
		return NO_GUESTS | LESS_PRECISION;
	case ENODEV:
		return LESS_PRECISION;
	default:
		return 0;
	}
}

static struct perf_event_attr attr_after(const struct event_spec *spec, unsigned concessions)
{
	struct perf_event_attr attr = spec->attr;

	attr.build_id &= !(concessions & NO_BUILD_IDS);
	attr.ksymbol &= !(concessions & NO_KERNEL_SYMBOLS);
	attr.inherit &= !(concessions & NO_INHERITANCE);
	attr.exclude_guest |= !!(concessions & NO_GUESTS);
	if (concessions & NO_LOST_COUNT)
		attr.read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	if (spec->wants_most_precise)
		attr.precise_ip = (~concessions / PRECISION_STEP) & 3;
	if (concessions & NO_KERNEL)
		attr.exclude_kernel = attr.exclude_hv = attr.exclude_callchain_kernel = 1;
	return attr;
}

static int open_after(const struct event_spec *spec, unsigned concessions, struct scope scope,
		      int group_fd)
{
	const struct event_variant *variant = variant_at(spec, scope.cpu);
	struct perf_event_attr attr = attr_after(spec, concessions);

	if (variant) {
		attr.type = variant->type;
		attr.config = variant->config;
		attr.config1 = variant->config1;
		attr.config2 = variant->config2;
	}
	if (concessions & NO_PMU_TYPE)
		attr.config &= PERF_HW_EVENT_MASK;
	if (spec->probe)
		attr.config1 = (uintptr_t)spec->probe;
	return event_open(&attr, scope, group_fd);
}

/*
 * Sets `*made` to the concessions that the descriptor needed. On failure, errno is the error that
 * no concession cured.
 */
static int open_conceding(const struct event_spec *spec, unsigned allowed, struct scope scope,
			  int group_fd, unsigned *made)
{
	unsigned possible = allowed & concessions_possible(spec, scope.cpu), called_for = 0;
	int cause = 0;

	for (*made = 0; *made <= called_for; ++*made) {
		if (*made & ~called_for)
			continue;
		int fd = open_after(spec, *made, scope, group_fd);

		if (fd >= 0 || !concessions_for(cause = errno))
			return fd;
		called_for |= possible & concessions_for(cause);
	}
	/* A PMU outside the core rejects exclude_kernel, so report the original EACCES. */
	errno = called_for & NO_KERNEL && cause == EINVAL && event_is_outside_core(spec) ? EACCES
											 : cause;
	return -1;
}

static int open_settling(struct event_spec *spec, struct scope scope, int group_fd)
{
	unsigned made;
	int fd = open_conceding(spec, ALL_CONCESSIONS, scope, group_fd, &made);

	if (fd >= 0)
		spec->attr = attr_after(spec, made);
	return fd;
}

static bool may_be_clock(const struct event_spec *spec, int cause)
{
	if (spec->attr.branch_sample_type || !concessions_for(cause) || is_denial(cause))
		return false;
	return spec->is_default || (spec->is_lone_cycles && cause == ENOENT);
}

static bool become_clock(struct event_spec *spec)
{
	const struct perf_event_attr *attr = &spec->attr;
	bool has_one_level = spec->is_lone_cycles && spec->chose_levels &&
			     attr->exclude_user != attr->exclude_kernel;
	const char *narrowed = attr->exclude_user ? "cpu-clock:k" : "cpu-clock:u";

	free(spec->name);
	spec->name = strdup(has_one_level ? narrowed : "cpu-clock");
	spec->attr.type = PERF_TYPE_SOFTWARE;
	spec->attr.config = PERF_COUNT_SW_CPU_CLOCK;
	spec->attr.precise_ip = 0;
	spec->is_default = spec->is_lone_cycles = spec->is_hardware = false;
	spec->wants_most_precise = false;
	vector_for_each(variant, &spec->variants)
		vector_release(&variant->cpus);
	spec->variants.count = 0;
	return spec->name;
}

static int open_as_clock(struct event_spec *spec, struct scope scope, int group_fd)
{
	struct event_spec clock;
	bool is_made = event_spec_copy(&clock, spec) && become_clock(&clock);
	int fd = is_made ? open_settling(&clock, scope, group_fd) : -1;
	int cause = is_made ? errno : ENOMEM;

	event_spec_release(fd < 0 ? &clock : spec);
	if (fd >= 0)
		*spec = clock;
	errno = cause;
	return fd;
}

int event_open_spec(struct event_spec *spec, struct scope scope, int group_fd, bool may_settle)
{
	unsigned made;

	if (spec->variants.count && !variant_at(spec, scope.cpu)) {
		errno = ENXIO;
		return -1;
	}
	if (!may_settle)
		return open_conceding(spec, spec->is_hardware ? CONCESSIONS_TO_A_PMU : 0, scope,
				      group_fd, &made);
	int fd = open_settling(spec, scope, group_fd);

	return fd < 0 && may_be_clock(spec, errno) ? open_as_clock(spec, scope, group_fd) : fd;
}
