/* What is given up to open an event, against a simulated kernel with every mix of shortcomings. */
#include <stdarg.h>
#include <sys/syscall.h>

#include "event/open.h"
#include "event/syntax.h"
#include "hybrid_machine.h"
#include "unit.h"

enum shortcoming {
	LACKS_BUILD_IDS = 1 << 0,
	LACKS_KSYMBOL = 1 << 1,
	LACKS_LOST_COUNT = 1 << 2,
	LACKS_INHERITED_READ = 1 << 3,
	LACKS_PMU_TYPES = 1 << 4,
	LACKS_GUESTS = 1 << 5,
	HIDES_KERNEL = 1 << 6,
	EVERY_MIX = 1 << 7,
	LACKS_COUNTERS = 1 << 7,
	LOST_THE_TASK = 1 << 8,
	REFUSES_EXCLUSIONS = 1 << 9,
	/* As AMD's IBS, which serves precise events, does. */
	REFUSES_PRECISE_WITHOUT_GUESTS = 1 << 10,
};

enum {
	CORE_CPU = 0,
	ATOM_CPU = 2,
	DESCRIPTOR = 1000
};

static char root[] = "/tmp/ringtap-open-XXXXXX";
static struct ringtap_events *events;
static struct kernel {
	unsigned shortcomings;
	unsigned core_precision;
	unsigned atom_precision;
	int too_precise; /* the errno for that */
	int no_pmu_type; /* EINVAL before Linux 5.13, and ENOENT since */
	struct perf_event_attr accepted;
} kernel;

static bool has(enum shortcoming shortcoming)
{
	return kernel.shortcomings & shortcoming;
}

static int answer_of_pmu(const struct perf_event_attr *attr, int cpu)
{
	if (has(LACKS_COUNTERS))
		return ENOENT;
	if (has(LACKS_PMU_TYPES) && attr->config >> PERF_PMU_TYPE_SHIFT)
		return kernel.no_pmu_type;
	if (attr->precise_ip > (cpu == ATOM_CPU ? kernel.atom_precision : kernel.core_precision))
		return kernel.too_precise;
	if (has(LACKS_GUESTS) && !attr->exclude_guest)
		return EOPNOTSUPP;
	if (has(REFUSES_PRECISE_WITHOUT_GUESTS) && attr->precise_ip && attr->exclude_guest)
		return EINVAL;
	return has(REFUSES_EXCLUSIONS) && attr->exclude_kernel ? EINVAL : 0;
}

/* The checks come in the order of perf_event_open()'s own. */
static int answer(const struct perf_event_attr *attr, int cpu)
{
	if ((has(LACKS_BUILD_IDS) && attr->build_id) || (has(LACKS_KSYMBOL) && attr->ksymbol) ||
	    (has(LACKS_LOST_COUNT) && attr->read_format & PERF_FORMAT_LOST))
		return EINVAL;
	if (has(HIDES_KERNEL) && !attr->exclude_kernel)
		return EACCES;
	if (has(LOST_THE_TASK))
		return ESRCH;
	if (has(LACKS_INHERITED_READ) && attr->inherit && attr->sample_type & PERF_SAMPLE_READ)
		return EINVAL;
	return attr->type == PERF_TYPE_SOFTWARE ? 0 : answer_of_pmu(attr, cpu);
}

/* In place of the C library's. */
long syscall(long number, ...) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
	va_list arguments;

	assert_int_equal(number, SYS_perf_event_open);
	va_start(arguments, number);
	const struct perf_event_attr *attr = va_arg(arguments, const struct perf_event_attr *);

	(void)va_arg(arguments, int);
	errno = answer(attr, va_arg(arguments, int));
	va_end(arguments);
	if (errno)
		return -1;
	kernel.accepted = *attr;
	return DESCRIPTOR;
}

/* The spec asks for all that can be given up, and lasts until the next call. */
static struct event_spec *demanding(const char *text)
{
	ringtap_events_free(events);
	assert_succeeds(ringtap_events_new(&events));
	assert_succeeds(events_parse(events, text, (struct event_roots){ root, root }));
	struct perf_event_attr *attr = &events->specs.items->attr;

	attr->build_id = attr->ksymbol = attr->inherit = 1;
	attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->sample_type = PERF_SAMPLE_READ;
	return events->specs.items;
}

/* Returns 0 or the errno. */
static int open_on(struct event_spec *spec, int cpu, bool is_first)
{
	return event_open_spec(spec, (struct scope){ .cpu = cpu }, -1, is_first) < 0 ? errno : 0;
}

static void assert_lacks_only_what_the_kernel_does(const struct perf_event_attr *attr)
{
	assert_int_equal(attr->build_id, !has(LACKS_BUILD_IDS));
	assert_int_equal(attr->ksymbol, !has(LACKS_KSYMBOL));
	assert_int_equal(!(attr->read_format & PERF_FORMAT_LOST), has(LACKS_LOST_COUNT));
	assert_int_equal(attr->inherit, !has(LACKS_INHERITED_READ));
	assert_int_equal(attr->exclude_kernel, has(HIDES_KERNEL));
	assert_int_equal(attr->exclude_guest, has(LACKS_GUESTS) && !has(LACKS_COUNTERS));
}

static void open_on_both_cores(void)
{
	struct event_spec *spec = demanding("instructions:P");
	uint64_t has_types = !has(LACKS_PMU_TYPES);

	assert_int_equal(open_on(spec, CORE_CPU, true), 0);
	assert_lacks_only_what_the_kernel_does(&kernel.accepted);
	assert_lacks_only_what_the_kernel_does(&spec->attr);
	assert_int_equal(kernel.accepted.precise_ip, kernel.core_precision);
	assert_int_equal(spec->attr.precise_ip, kernel.core_precision);
	assert_int_equal(kernel.accepted.config, has_types * 4 << 32 | PERF_COUNT_HW_INSTRUCTIONS);

	assert_int_equal(open_on(spec, ATOM_CPU, false), 0);
	assert_lacks_only_what_the_kernel_does(&kernel.accepted);
	assert_int_equal(kernel.accepted.precise_ip, kernel.atom_precision);
	assert_int_equal(kernel.accepted.config, has_types * 10 << 32 | PERF_COUNT_HW_INSTRUCTIONS);
}

static void only_the_causes_are_given_up(void **state)
{
	(void)state;
	for (unsigned mix = 0; mix < EVERY_MIX; mix++) {
		for (unsigned way = 0; way < 16; way++) {
			kernel = (struct kernel){ .shortcomings = mix,
						  .core_precision = way & 3,
						  .atom_precision = 3 - (way & 3),
						  .too_precise = way & 4 ? EINVAL : EOPNOTSUPP,
						  .no_pmu_type = way & 8 ? EINVAL : ENOENT };
			open_on_both_cores();
		}
	}
}

static void a_clock_inherits_no_loss_from_the_counter(void **state)
{
	(void)state;
	for (unsigned mix = 0; mix < EVERY_MIX; mix++) {
		struct event_spec *spec = demanding("cycles:P");

		kernel = (struct kernel){ .shortcomings = mix | LACKS_COUNTERS };
		spec->is_lone_cycles = true;
		assert_int_equal(open_on(spec, CORE_CPU, true), 0);
		assert_string_equal(spec->name, "cpu-clock");
		assert_int_equal(kernel.accepted.type, PERF_TYPE_SOFTWARE);
		assert_lacks_only_what_the_kernel_does(&spec->attr);
	}
}

static void a_needless_concession_costs_no_precision(void **state)
{
	(void)state;
	kernel = (struct kernel){ .shortcomings = REFUSES_PRECISE_WITHOUT_GUESTS,
				  .core_precision = 2,
				  .too_precise = EOPNOTSUPP };
	assert_int_equal(open_on(demanding("cycles:P"), CORE_CPU, true), 0);
	assert_int_equal(kernel.accepted.precise_ip, 2);
	assert_false(kernel.accepted.exclude_guest);
}

static void assert_refused(const char *text, int cpu, unsigned shortcomings, int cause)
{
	struct event_spec *spec = demanding(text);
	struct perf_event_attr before = spec->attr;

	kernel = (struct kernel){ shortcomings, .too_precise = EOPNOTSUPP, .no_pmu_type = ENOENT };
	assert_int_equal(open_on(spec, cpu, true), cause);
	assert_memory_equal(&spec->attr, &before, sizeof(before));
}

static void a_failure_names_its_cause_and_gives_up_nothing(void **state)
{
	const unsigned old = LACKS_LOST_COUNT | LACKS_BUILD_IDS | HIDES_KERNEL;

	(void)state;
	assert_refused("instructions:P", CORE_CPU, old | LOST_THE_TASK, ESRCH);
	assert_refused("instructions:P", CORE_CPU, old | LACKS_COUNTERS, ENOENT);
	assert_refused("instructions:pp", CORE_CPU, old, EOPNOTSUPP);
	assert_refused("instructions:k", CORE_CPU, old, EACCES);
	assert_refused("imc_1/config=1/", CORE_CPU, old | REFUSES_EXCLUSIONS, EACCES);
	assert_refused("cpu_atom/cycles/", CORE_CPU, old, ENXIO);
}

/* Without a CPU or a type, the kernel might pick the other kind. */
static void one_kind_of_core_is_not_taken_for_another(void **state)
{
	struct event_spec *spec = demanding("cpu_atom/cycles/");

	(void)state;
	kernel = (struct kernel){ LACKS_PMU_TYPES, .no_pmu_type = ENOENT };
	assert_int_equal(open_on(spec, ATOM_CPU, true), 0);
	assert_int_equal(open_on(spec, -1, true), ENOENT);
	assert_int_equal(open_on(demanding("cycles"), -1, true), 0);
}

static int make_machine(void **state)
{
	(void)state;
	return !machine_make(root);
}

static int remove_machine(void **state)
{
	(void)state;
	ringtap_events_free(events);
	return !machine_remove(root);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_causes_are_given_up),
		cmocka_unit_test(a_clock_inherits_no_loss_from_the_counter),
		cmocka_unit_test(a_needless_concession_costs_no_precision),
		cmocka_unit_test(a_failure_names_its_cause_and_gives_up_nothing),
		cmocka_unit_test(one_kind_of_core_is_not_taken_for_another),
	};

	return cmocka_run_group_tests(tests, make_machine, remove_machine);
}
