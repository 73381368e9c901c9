/* The event parser, on the made-up sysfs and tracefs of a hybrid machine. */
#include <limits.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>

#include "event/syntax.h"
#include "hybrid_machine.h"
#include "unit.h"

static char root[] = "/tmp/ringtap-events-XXXXXX";
static struct ringtap_events *events;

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

static struct ringtap_error *add(const char *text)
{
	return events_parse(events, text, (struct event_roots){ root, root });
}

static void start_afresh(void)
{
	ringtap_events_free(events);
	assert_succeeds(ringtap_events_new(&events));
}

/* Returns the first of `count` specs, which last until the next call. */
static const struct event_spec *parse(const char *text, size_t count)
{
	start_afresh();
	assert_succeeds(add(text));
	assert_int_equal(events->specs.count, count);
	return events->specs.items;
}

static void names_give_their_configs(void **state)
{
	static const struct {
		const char *text;
		uint32_t type;
		uint64_t config;
	} cases[] = {
		{ " CPU-Cycles ", PERF_TYPE_HARDWARE, 0 },
		{ "branch-misses", PERF_TYPE_HARDWARE, 5 },
		{ "cs", PERF_TYPE_SOFTWARE, 3 },
		{ "L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000 },
		{ "llc-stores", PERF_TYPE_HW_CACHE, 0x102 },
		{ "dTLB-miss-prefetch", PERF_TYPE_HW_CACHE, 0x10203 },
		{ "branch-loads", PERF_TYPE_HW_CACHE, 5 },
		{ "r1A8", PERF_TYPE_RAW, 0x1a8 },
		{ "cpu_core/event=0x1c2, umask = 3 ,edge/", 4, 0x1000403c2 },
		{ "cpu_core/umask=2,mem-loads/", 4, 0x2cd },
		{ "cpu_atom/r3c/", 10, 0x3c },
		{ "cpu_atom/instructions/", PERF_TYPE_HARDWARE, 0xa00000001 },
		{ "Sched : SCHED_switch", PERF_TYPE_TRACEPOINT, 300 },
		{ "kretprobe:vfs_read", 8, 1 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct event_spec *spec = parse(cases[i].text, 1);

		assert_int_equal(spec->attr.type, cases[i].type);
		assert_int_equal(spec->attr.config, cases[i].config);
	}
}

static void assert_cycles_on_both_cores(const struct event_spec *spec)
{
	const struct event_variant *atom = &spec->variants.items[0], *core = atom + 1;

	assert_int_equal(spec->variants.count, 2);
	assert_int_equal(atom->config, UINT64_C(10) << 32);
	assert_int_equal(core->config, UINT64_C(4) << 32);
	assert_true(cpu_set_has(&atom->cpus, 5) && !cpu_set_has(&atom->cpus, 1));
	assert_true(cpu_set_has(&core->cpus, 1) && !cpu_set_has(&core->cpus, 5));
}

static void a_hybrid_event_stays_one(void **state)
{
	(void)state;
	assert_cycles_on_both_cores(parse("cycles", 1));
	assert_int_equal(parse("r3c", 1)->variants.items[0].type, 10);

	const struct event_variant *variants = parse("mem-loads", 1)->variants.items;

	assert_int_equal(variants[0].config, 0xd0);
	assert_int_equal(variants[1].config, 0x1cd);
	assert_int_equal(variants[1].config1, 3);

	start_afresh();
	setenv("SYSFS_PATH", root, 1);
	assert_succeeds(events_add_default(events));
	unsetenv("SYSFS_PATH");
	assert_cycles_on_both_cores(events->specs.items);
}

static void other_pmus_keep_their_own_ways(void **state)
{
	const struct event_spec *spec = parse("reads/bank=5/", 1);

	(void)state;
	assert_int_equal(spec->variants.items[0].config2, 0x50);
	assert_int_equal(spec->variants.items[0].cpus.items[0], 3);
	assert_string_equal(parse("imc/config=1/", 2)[1].name, "imc/config=1/ [imc_1]");
	spec = parse("arm_spe//u", 1);
	assert_true(spec->has_aux && spec->attr.exclude_kernel);
	assert_string_equal(spec->pmu, "arm_spe_0");
}

static void an_alias_brings_its_measure(void **state)
{
	const struct event_spec *spec = parse("imc_0/reads,bank=5/", 1);

	(void)state;
	assert_true(spec->count_unit.scale == 64.0 / MIB);
	assert_string_equal(spec->count_unit.unit, "MiB");
	assert_true(spec->count_unit.is_per_package && !spec->count_unit.is_snapshot);
	assert_string_equal(parse("imc_0/config=4/", 1)->count_unit.unit, "");

	/* Counts of different sizes cannot be added up. */
	spec = parse("slots", 2);
	assert_string_equal(spec[0].name, "slots [cpu_atom]");
	assert_true(spec[0].count_unit.scale == 5 && spec[1].count_unit.scale == 0);
}

static void terms_and_modifiers_apply(void **state)
{
	const struct event_spec *spec = parse(
		"cycles/freq=99,name='a,b/c',stack-size=512,overwrite,branch_type='any_call,u'/ppIH,"
		"cs/period=7,call-graph=fp,no-overwrite/:kP",
		2);

	(void)state;
	assert_string_equal(spec->name, "a,b/c");
	assert_true(spec->attr.freq && spec->attr.sample_freq == 99 && spec->stack_window == 512);
	assert_true(spec->overwrite == CHOICE_YES && spec->attr.precise_ip == 2);
	assert_true(spec->attr.exclude_idle && spec->attr.exclude_guest &&
		    !spec->attr.exclude_host);
	assert_int_equal(spec->attr.branch_sample_type,
			 PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_USER);
	spec++;
	assert_true(!spec->attr.freq && spec->attr.sample_period == 7);
	assert_true(spec->call_graph == RINGTAP_CALL_GRAPH_FP && spec->overwrite == CHOICE_NO);
	assert_true(spec->attr.exclude_user && !spec->attr.exclude_kernel &&
		    spec->wants_most_precise);
}

static void a_group_shares_its_modifiers(void **state)
{
	const struct event_spec *specs = parse("{ cycles:k, sched:* }:uSDe, cs", 4);

	(void)state;
	for (size_t i = 0; i < 4; i++) {
		assert_int_equal(specs[i].follows_leader, i == 1 || i == 2);
		assert_int_equal(specs[i].attr.exclude_kernel, i == 1 || i == 2);
		assert_int_equal(specs[i].attr.exclude_user, 0);
		assert_int_equal(specs[i].attr.pinned && specs[i].attr.exclusive, i == 0);
		assert_int_equal(specs[i].attr.sample_type, i < 3 ? PERF_SAMPLE_READ : 0);
	}
	assert_string_equal(specs[2].name, "sched:sched_waking");
	assert_string_equal(specs[2].format, "name: sched_waking");
}

static void places_are_read(void **state)
{
	const struct event_spec *spec =
		parse("mem:0x1000/2:w/period=3/u,mem:64:k,kprobe:vfs_read+0x10", 3);

	(void)state;
	assert_true(spec->attr.bp_addr == 0x1000 && spec->attr.bp_len == 2);
	assert_true(spec->attr.bp_type == HW_BREAKPOINT_W && spec->attr.sample_period == 3);
	assert_true(spec[1].attr.bp_type == HW_BREAKPOINT_RW && spec[1].attr.exclude_user);
	assert_string_equal(spec[2].probe, "vfs_read");
	assert_int_equal(spec[2].attr.probe_offset, 16);
}

static void a_filter_goes_to_the_latest_tracepoints(void **state)
{
	(void)state;
	parse("sched:sched_switch", 1);
	assert_succeeds(add("cs,sched:sched_waking"));
	assert_succeeds(ringtap_events_set_filter(events, "a"));
	assert_succeeds(ringtap_events_set_filter(events, "b"));
	assert_null(events->specs.items[0].filter);
	assert_null(events->specs.items[1].filter);
	assert_string_equal(events->specs.items[2].filter, "(a) && (b)");
}

static void an_attr_is_taken_up_to_its_size(void **state)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW, .config = 7, .config2 = 9 };

	(void)state;
	start_afresh();
	assert_succeeds(ringtap_events_add_attr(events, &attr, "short"));
	attr.size = sizeof(attr);
	assert_succeeds(ringtap_events_add_attr(events, &attr, "whole"));
	assert_true(events->specs.items[0].attr.config == 7 &&
		    !events->specs.items[0].attr.config2);
	assert_int_equal(events->specs.items[1].attr.config2, 9);
}

static void mistakes_get_a_cure_and_add_nothing(void **state)
{
	static const char *const cases[][2] = {
		{ "cs,cylces:u", "did you mean cycles?" },
		{ "sched_switch", "did you mean sched:sched_switch?" },
		{ "shed:sched_waking", "did you mean sched:sched_waking?" },
		{ "sched:z*", "no tracepoint matches" },
		{ "cpu_cor/event=1/", "did you mean cpu_core?" },
		{ "cpu_core/umsk=1/", "did you mean umask?" },
		{ "cs/perod=1/", "did you mean period?" },
		{ "cpu_core/umask=256/", "at most 0xff" },
		{ "cs/period=-1/", "a number" },
		{ "reads", "needs a value for bank" },
		{ "reads.unit", "no event" },
		{ "cycles:pppp", "highest precision" },
		{ "cycles:z", "modifiers" },
		{ "cs/period=1", "closing /" },
		{ "{cs,cs", "closing }" },
		{ "cs}", "a comma" },
		{ "cs,", "an event" },
		{ "mem:here", "an address" },
		{ "mem:8:wx", "code or data" },
		{ "kretprobe:vfs_read+4", "leave out the offset" },
		{ "uprobe:/proc/self/exe", "PATH:FUNCTION" },
		{ "uprobe:/proc/self/exe:mian", "main" },
	};

	(void)state;
	start_afresh();
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_fails_with(add(cases[i][0]), cases[i][1]);
		assert_int_equal(events->specs.count, 0);
	}
	assert_fails_with(events_parse(events, "a:b", (struct event_roots){ root, "/proc/self" }),
			  "mount -t tracefs");
}

static void times_are_events_that_take_no_counter(void **state)
{
	const struct event_spec *specs =
		parse("Duration_Time:u,{user_time,system_time/name=s/}", 3);

	(void)state;
	assert_int_equal(specs[0].time, TIME_DURATION);
	assert_int_equal(specs[1].time, TIME_USER);
	assert_int_equal(specs[2].time, TIME_SYSTEM);
	assert_string_equal(specs[2].count_unit.unit, "ns");
}

#ifdef __x86_64__
/* The codes are those of Intel's manual for Skylake, whose table main() chooses. */
static void a_vendors_names_give_their_codes(void **state)
{
	static const struct {
		const char *text;
		uint64_t config, config1;
		bool is_user_only;
	} cases[] = {
		{ "mem_load_retired.l1_miss", 0x8d1, 0, false },
		{ "mem_load_retired.l1_miss:upp", 0x8d1, 0, true },
		{ "MEM_LOAD_RETIRED:L1_MISS:u", 0x8d1, 0, true },
		{ "skl::MEM_LOAD_RETIRED:L1_MISS", 0x8d1, 0, false },
		{ "uops_issued.any:u:c=2:i", 0x280010e, 0, true },
		{ "uops_issued.any/edge,period=9/u", 0x4010e, 0, true },
		{ "cpu_core/umask=2,uops_issued.any/", 0x20e, 0, false },
		{ "mem_trans_retired:load_latency:ldlat=30", 0x1cd, 30, false },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct event_spec *spec = parse(cases[i].text, 1);

		assert_string_equal(spec->name, cases[i].text);
		assert_int_equal(spec->attr.exclude_kernel, cases[i].is_user_only);
		assert_int_equal(spec->attr.sample_type, 0);
		/* The other kind of core has other codes. */
		assert_int_equal(spec->variants.count, 1);
		assert_int_equal(spec->variants.items[0].type, 4);
		assert_int_equal(spec->variants.items[0].config, cases[i].config);
		assert_int_equal(spec->variants.items[0].config1, cases[i].config1);
	}
	assert_fails_with(add("cpu_atom/uops_issued.any/"), "not for cpu_atom");
	assert_fails_with(add("mem_load_retired"), "ringtap list mem_load_retired");
	assert_fails_with(add("mem_load_retird.l1_miss"), "mean mem_load_retired.l1_miss");
	assert_fails_with(add("hsw::uops_issued"), "no event");
}
#endif

static void any_text_is_taken_whole_or_not_at_all(void **state)
{
	static const char *const pieces[] = { "cs",   "sched", "*", "mem", "8", "cpu_core",
					      "name", "u",     ":", ":",   "/", "/",
					      ",",    "{",     "}", "=",   "'", " " };
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 500; round++) {
		char text[128] = "", *end = text;

		for (uint64_t left = random_next(&seed) % 8; left; left--)
			end = stpcpy(end, pieces[random_next(&seed) % COUNT_OF(pieces)]);
		start_afresh();
		struct ringtap_error *error = add(text);

		assert_int_equal(!error, events->specs.count > 0);
		ringtap_error_free(error);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_give_their_configs),
		cmocka_unit_test(a_hybrid_event_stays_one),
		cmocka_unit_test(other_pmus_keep_their_own_ways),
		cmocka_unit_test(an_alias_brings_its_measure),
		cmocka_unit_test(terms_and_modifiers_apply),
		cmocka_unit_test(a_group_shares_its_modifiers),
		cmocka_unit_test(places_are_read),
		cmocka_unit_test(a_filter_goes_to_the_latest_tracepoints),
		cmocka_unit_test(times_are_events_that_take_no_counter),
#ifdef __x86_64__
		cmocka_unit_test(a_vendors_names_give_their_codes),
#endif
		cmocka_unit_test(an_attr_is_taken_up_to_its_size),
		cmocka_unit_test(mistakes_get_a_cure_and_add_nothing),
		cmocka_unit_test(any_text_is_taken_whole_or_not_at_all),
	};

	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	return cmocka_run_group_tests(tests, make_machine, remove_machine);
}
