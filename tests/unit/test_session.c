/* Sessions and counters through the public API, on this very process. */
#include <poll.h>
#include <ringtap/ringtap.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "unit.h"

enum {
	PAGES = 500
};

static char *memory;
static size_t page, touched;

/* The first touch of a page is one page fault. */
__attribute__((noinline, no_sanitize("address", "thread"))) static void touch(size_t pages)
{
	while (pages--)
		((volatile char *)memory)[touched++ * page] = 1;
}

static int map_memory(void **state)
{
	(void)state;
	page = (size_t)sysconf(_SC_PAGESIZE);
	touched = 0;
	memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		      0);
	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	return memory == MAP_FAILED;
}

static int unmap_memory(void **state)
{
	(void)state;
	return munmap(memory, PAGES * page);
}

struct seen {
	size_t faults; /* in `memory` */
	size_t first_page;
	size_t last_page;
	size_t named;
	uint64_t time;
	struct ringtap_profile *profile;
};

static void note_frame(void *context, uint64_t address, const struct ringtap_frame *frame)
{
	(void)address;
	((struct seen *)context)->named += strncmp(frame->function, "touch", strlen("touch")) == 0;
}

static void note_record(void *context, const struct ringtap_record *record)
{
	struct seen *seen = context;

	if (!record->sample || record->sample->address - (uintptr_t)memory >= PAGES * page)
		return;
	size_t number = (record->sample->address - (uintptr_t)memory) / page;

	assert_true(record->time >= seen->time);
	assert_int_equal(record->sample->pid, getpid());
	if (!seen->faults++)
		seen->first_page = number;
	seen->last_page = number;
	seen->time = record->time;
	assert_succeeds(ringtap_sample_frames(record->sample, RINGTAP_EXTENT_IP, note_frame, seen));
	if (seen->profile)
		assert_succeeds(ringtap_profile_add(seen->profile, record->sample));
}

static struct ringtap_session *watch_faults(struct ringtap_session_options options)
{
	struct ringtap_session *session;
	struct ringtap_events *events;

	assert_succeeds(ringtap_events_new(&events));
	assert_succeeds(ringtap_events_add(events, "page-faults:u"));
	options.size = sizeof(options);
	options.events = events;
	options.self = true;
	options.period = 1;
	options.sample_fields = PERF_SAMPLE_ADDR;
	assert_succeeds(ringtap_session_open(&options, &session));
	ringtap_events_free(events);
	assert_succeeds(ringtap_session_start(session));
	return session;
}

static void every_sample_comes_in_order_with_its_name(void **state)
{
	struct ringtap_session *session =
		watch_faults((struct ringtap_session_options){ .ring_pages = 256 });
	struct seen seen = { 0 };

	(void)state;
	touch(PAGES);
	assert_int_equal(poll(&(struct pollfd){ ringtap_session_fd(session), POLLIN, 0 }, 1, 60000),
			 1);
	assert_succeeds(ringtap_session_read(session, RINGTAP_REACH_ALL, note_record, &seen));
	assert_int_equal(seen.faults, PAGES);
	assert_int_equal(seen.named, PAGES);
	assert_int_equal(ringtap_session_health(session)->lost, 0);
	assert_true(ringtap_session_event(session, 0)->samples >= PAGES);
	ringtap_session_close(session);
}

static void nothing_is_sampled_during_a_pause(void **state)
{
	struct ringtap_session *session =
		watch_faults((struct ringtap_session_options){ .ring_pages = 256 });
	struct seen seen = { 0 };

	(void)state;
	assert_succeeds(ringtap_session_enable(session, NULL, false));
	touch(100);
	assert_succeeds(ringtap_session_enable(session, "page-faults:u", true));
	touch(30);
	assert_succeeds(ringtap_session_read(session, RINGTAP_REACH_ALL, note_record, &seen));
	assert_int_equal(seen.faults, 30);
	assert_int_equal(seen.first_page, 100);
	assert_fails_with(ringtap_session_enable(session, "cycles", true), "page-faults:u");
	ringtap_session_close(session);
}

static void a_snapshot_has_the_latest_samples_once(void **state)
{
	struct ringtap_session *session = watch_faults(
		(struct ringtap_session_options){ .overwrite = true, .ring_pages = 1 });
	struct seen seen = { 0 };

	(void)state;
	touch(PAGES);
	assert_succeeds(ringtap_session_enable(session, NULL, false));
	assert_succeeds(ringtap_session_read(session, RINGTAP_REACH_ALL, note_record, &seen));
	assert_int_equal(seen.faults, 0);
	assert_succeeds(ringtap_session_read(session, RINGTAP_REACH_SNAPSHOT, note_record, &seen));
	assert_int_equal(seen.last_page, PAGES - 1);
	assert_in_range(seen.faults, 1, PAGES - 1);

	seen.faults = 0;
	assert_succeeds(ringtap_session_read(session, RINGTAP_REACH_SNAPSHOT, note_record, &seen));
	assert_int_equal(seen.faults, 0);
	ringtap_session_close(session);
}

static void a_live_profile_has_whole_stacks(void **state)
{
	struct ringtap_session *session = watch_faults((struct ringtap_session_options){
		.call_graph = RINGTAP_CALL_GRAPH_DWARF, .stack_window = 16384, .ring_pages = 512 });
	struct ringtap_table *table;
	const struct ringtap_row *row;
	struct seen seen = { 0 };
	uint64_t under_main = 0;

	(void)state;
	assert_succeeds(ringtap_profile_new(&seen.profile));
	touch(10);
	assert_succeeds(ringtap_session_enable(session, NULL, false));
	assert_succeeds(ringtap_session_read(session, RINGTAP_REACH_ALL, note_record, &seen));
	assert_succeeds(ringtap_table_new(seen.profile, 0, RINGTAP_KEY_FUNCTION, &table));
	for (size_t i = 0; (row = ringtap_table_row(table, i)); i++)
		if (strcmp(row->frame->function, "main") == 0)
			under_main = row->total.samples;
	assert_int_equal(under_main, 10);
	ringtap_table_free(table);
	ringtap_profile_free(seen.profile);
	ringtap_session_close(session);
}

static void a_session_has_one_kind_of_reader(void **state)
{
	struct ringtap_session *session =
		watch_faults((struct ringtap_session_options){ .ring_pages = 16 });
	RINGTAP_OPTIONS(ringtap_recorder_options, options, .path = "/dev/null");
	struct ringtap_recorder *recorder;
	struct seen seen = { 0 };

	(void)state;
	assert_succeeds(ringtap_session_read(session, RINGTAP_REACH_SETTLED, note_record, &seen));
	assert_fails_with(ringtap_recorder_open(session, &options, &recorder), "drained already");
	ringtap_session_close(session);
}

static void options_can_grow(void **state)
{
	struct {
		struct ringtap_session_options known;
		uint64_t newer;
	} options = { { .size = sizeof(options) }, 1 };
	struct ringtap_session *session;

	(void)state;
	assert_fails_with(ringtap_session_open(&options.known, &session), "newer");
	options.newer = 0;
	assert_fails_with(ringtap_session_open(&options.known, &session), "no target");
}

static void counters_count_only_while_enabled(void **state)
{
	struct ringtap_counters *counters;
	const struct ringtap_count *count;
	struct ringtap_events *events;

	(void)state;
	assert_succeeds(ringtap_events_new(&events));
	assert_succeeds(ringtap_events_add(events, "{page-faults,task-clock}:u"));
	RINGTAP_OPTIONS(ringtap_session_options, options, .events = events, .self = true,
			.starts_paused = true);

	assert_succeeds(ringtap_counters_open(&options, &counters));
	touch(200);
	assert_succeeds(ringtap_counters_enable(counters, true));
	touch(300);
	assert_succeeds(ringtap_counters_enable(counters, false));
	assert_succeeds(ringtap_counters_read(counters, 0, &count));
	assert_in_range(count->value, 300, 399);
	assert_int_equal(count->time_running, count->time_enabled);
	assert_succeeds(ringtap_counters_read(counters, 1, &count));
	assert_true(count->value > 0);
	assert_succeeds(ringtap_counters_read(counters, 2, &count));
	assert_null(count);
	ringtap_counters_close(counters);
	ringtap_events_free(events);
}

static int expect_falling_addresses(void *context, struct ringtap_span span)
{
	struct seen *seen = context;

	for (const struct perf_event_header *record; (record = ringtap_span_next(&span));) {
		uint64_t offset = ((const uint64_t *)(record + 1))[1] - (uintptr_t)memory;

		if (offset < PAGES * page)
			assert_int_equal(offset / page, PAGES - ++seen->faults);
	}
	return 0;
}

static void an_overwrite_ring_of_the_callers_gives_the_newest_first(void **state)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_ADDR,
		.exclude_kernel = 1,
		.write_backward = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	struct ringtap_ring *ring;
	struct seen seen = { 0 };

	(void)state;
	assert_succeeds(ringtap_ring_map(fd, 1, RINGTAP_RING_OVERWRITE, &ring));
	touch(PAGES);
	assert_succeeds(ringtap_ring_pause(ring, true));
	assert_int_equal(ringtap_ring_push(ring, expect_falling_addresses, &seen), 0);
	assert_true(seen.faults > 100);
	assert_int_equal(ringtap_ring_begin(ring), 0);
	ringtap_ring_free(ring);
	close(fd);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, map_memory, unmap_memory)

static void recorder_refuses_calls_out_of_order(void **state)
{
	RINGTAP_OPTIONS(ringtap_session_options, options, .self = true);
	RINGTAP_OPTIONS(ringtap_recorder_options, output, .path = "/dev/null");
	struct ringtap_session *session;
	struct ringtap_recorder *recorder;

	(void)state;
	assert_succeeds(ringtap_session_open(&options, &session));
	assert_succeeds(ringtap_recorder_open(session, &output, &recorder));
	assert_fails_with(ringtap_recorder_drain(recorder), "not running");
	assert_succeeds(ringtap_recorder_start(recorder));
	assert_fails_with(ringtap_recorder_start(recorder), "started before");
	assert_succeeds(ringtap_recorder_finish(recorder));
	assert_fails_with(ringtap_recorder_snapshot(recorder), "not running");
	ringtap_recorder_close(recorder);
	ringtap_session_close(session);
}

static void the_callers_thread_keeps_its_cpus(void **state)
{
	RINGTAP_OPTIONS(ringtap_session_options, options, .self = true, .no_inherit = true,
			.affinity = RINGTAP_GROUPING_CPU, .call_graph = RINGTAP_CALL_GRAPH_NONE,
			.frequency = 10000);
	RINGTAP_OPTIONS(ringtap_recorder_options, output, .path = "/dev/null");
	struct ringtap_session *session;
	struct ringtap_recorder *recorder;
	cpu_set_t before, after;

	(void)state;
	assert_int_equal(sched_getaffinity(0, sizeof(before), &before), 0);
	assert_succeeds(ringtap_session_open(&options, &session));
	assert_succeeds(ringtap_recorder_open(session, &output, &recorder));
	assert_succeeds(ringtap_recorder_start(recorder));
	assert_succeeds(ringtap_session_start(session));
	while (!ringtap_session_health(session)->samples)
		assert_succeeds(ringtap_recorder_drain(recorder));
	assert_int_equal(sched_getaffinity(0, sizeof(after), &after), 0);
	assert_true(CPU_EQUAL(&before, &after));
	ringtap_recorder_close(recorder);
	ringtap_session_close(session);
}

static void count_notice(void *count, enum ringtap_log_level level, const char *message)
{
	*(int *)count += level == RINGTAP_LOG_NOTICE && strstr(message, "no samples");
}

static void counters_apply_or_name_each_option(void **state)
{
	int notices = 0;
	RINGTAP_OPTIONS(ringtap_session_options, options, .self = true, .user_only = true,
			.frequency = 99, .log = count_notice, .log_context = &notices);
	struct ringtap_counters *counters;
	const struct ringtap_count *count;
	struct ringtap_events *events;

	(void)state;
	assert_succeeds(ringtap_events_new(&events));
	assert_succeeds(ringtap_events_add(events, "page-faults"));
	options.events = events;
	assert_succeeds(ringtap_counters_open(&options, &counters));
	assert_succeeds(ringtap_counters_read(counters, 0, &count));
	assert_true(count->attr->exclude_kernel && !count->attr->exclude_user);
	assert_int_equal(notices, 1);
	ringtap_counters_close(counters);
	ringtap_events_free(events);
}

struct stacks_seen {
	size_t count;
	size_t whole;
};

static bool note_stack(void *context, const struct ringtap_record *record)
{
	struct stacks_seen *seen = context;
	const struct ringtap_stack *stack;

	if (!record->sample)
		return true;
	assert_succeeds(ringtap_sample_stack(record->sample, &stack));
	assert_string_equal(stack->frames[0]->identity->name, "touch");
	assert_int_equal(stack->frames[0]->kind, RINGTAP_KIND_NATIVE);
	assert_int_equal(stack->addresses[0], record->sample->ip);
	seen->count++;
	seen->whole += strcmp(stack->frames[stack->count - 1]->function, "_start") == 0;
	return true;
}

static void check_what_outlives_the_names(struct ringtap_session *session)
{
	struct ringtap_profile *profile;
	struct ringtap_query *query;
	struct ringtap_graph *graph;
	struct ringtap_table *table;
	const struct ringtap_call *call;
	double samples = 0;

	assert_succeeds(ringtap_profile_new(&profile));
	assert_succeeds(ringtap_query_new(&query));
	assert_succeeds(ringtap_graph_new(&graph));
	assert_succeeds(ringtap_session_enable(session, NULL, true));
	touch(7);
	assert_succeeds(ringtap_session_enable(session, NULL, false));
	assert_succeeds(ringtap_query_gather(query, ringtap_session_source(session),
					     RINGTAP_REACH_ALL, profile));
	assert_fails_with(ringtap_table_new(profile, RINGTAP_WALL_CLOCK, 0, &table), "wall time");
	assert_succeeds(ringtap_graph_add(graph, profile, 0));
	assert_succeeds(ringtap_session_forget(session));
	assert_fails_with(ringtap_query_table(query, profile, 0, &table), "ringtap_session_forget");
	for (size_t i = 0; (call = ringtap_graph_call(graph, i)); i++)
		if (!call->caller && strcmp(call->function->identity->name, "touch") == 0)
			samples += call->samples;
	assert_int_equal(samples, 7);
	ringtap_graph_free(graph);
	ringtap_query_free(query);
	ringtap_profile_free(profile);
}

static void a_query_on_a_live_source_outlives_its_names(void **state)
{
	RINGTAP_OPTIONS(ringtap_session_options, options, .self = true, .period = 1,
			.user_only = true, .call_graph = RINGTAP_CALL_GRAPH_DWARF,
			.stack_window = 16384);
	struct stacks_seen seen = { 0 };
	struct ringtap_session *session;
	struct ringtap_events *events;
	struct ringtap_query *query;

	(void)state;
	assert_succeeds(ringtap_events_new(&events));
	assert_succeeds(ringtap_events_add(events, "page-faults"));
	options.events = events;
	assert_succeeds(ringtap_query_new(&query));
	assert_succeeds(ringtap_query_add_name(query, RINGTAP_CLAUSE_FOCUS, "^touch$"));
	assert_fails_with(ringtap_query_add_name(query, RINGTAP_CLAUSE_PID, "1"), "takes no name");
	assert_succeeds(ringtap_session_open(&options, &session));
	for (int round = 0; round < 3; round++) {
		assert_succeeds(ringtap_session_enable(session, NULL, true));
		touch(10);
		assert_succeeds(ringtap_session_enable(session, NULL, false));
		assert_succeeds(ringtap_query_read(query, ringtap_session_source(session),
						   RINGTAP_REACH_ALL, note_stack, &seen));
		assert_succeeds(ringtap_session_forget(session));
	}
	check_what_outlives_the_names(session);
	assert_int_equal(seen.count, 30);
	assert_int_equal(seen.whole, 30);
	assert_int_equal(ringtap_query_samples(query, 0), 30);
	assert_fails_with(ringtap_query_add_name(query, RINGTAP_CLAUSE_COMM, "x"), "already");
	ringtap_query_free(query);
	ringtap_session_close(session);
	ringtap_events_free(events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(recorder_refuses_calls_out_of_order),
		TEST(every_sample_comes_in_order_with_its_name),
		TEST(nothing_is_sampled_during_a_pause),
		TEST(a_snapshot_has_the_latest_samples_once),
		TEST(a_live_profile_has_whole_stacks),
		TEST(a_session_has_one_kind_of_reader),
		TEST(the_callers_thread_keeps_its_cpus),
		TEST(a_query_on_a_live_source_outlives_its_names),
		TEST(counters_apply_or_name_each_option),
		TEST(options_can_grow),
		TEST(counters_count_only_while_enabled),
		TEST(an_overwrite_ring_of_the_callers_gives_the_newest_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
