/* The process table, against a model that keeps a copy of a small machine for every moment. */
#include <stdio.h>

#include "process/process_table.h"
#include "unit.h"

enum {
	TIDS = 8, /* from 1, and so few that they are used again and again */
	PAGES = 12,
	PAGE = 4096,
	STEPS = 300,
	HISTORY = 40
};

struct task {
	int32_t pid; /* 0 if there is no such thread */
	char name[16];
	uint64_t offsets[PAGES]; /* a main thread's: what each page maps, or 0 */
};

struct machine {
	struct task tasks[TIDS + 1];
};

static bool is_alone(const struct machine *machine, int32_t tid)
{
	for (int32_t other = 1; other <= TIDS; other++)
		if (other != tid && machine->tasks[other].pid == tid)
			return false;
	return machine->tasks[tid].pid == tid;
}

static void start_task(struct machine *machine, struct sideband *change, uint64_t *seed)
{
	int32_t parent = (int32_t)(random_next(seed) % TIDS) + 1;
	struct task *task = &machine->tasks[change->tid];

	if (!machine->tasks[parent].pid)
		parent = 1;
	change->kind = SIDEBAND_FORK;
	change->parent_tid = parent;
	change->parent_pid = machine->tasks[parent].pid;
	*task = machine->tasks[change->parent_pid];
	memcpy(task->name, machine->tasks[parent].name, sizeof(task->name));
	task->pid = change->pid = random_next(seed) % 2 ? change->tid : change->parent_pid;
}

static void map_pages(struct task *leader, struct sideband *change, uint64_t *seed)
{
	uint64_t first = random_next(seed) % PAGES, count = random_next(seed) % (PAGES - first) + 1;

	change->kind = SIDEBAND_MAPPING;
	change->name = "/absent/library.so";
	change->start = (first + 1) * PAGE;
	change->size = count * PAGE;
	change->offset = change->time * PAGES * PAGE;
	for (uint64_t i = 0; i < count; i++)
		leader->offsets[first + i] = change->offset + i * PAGE;
}

/* Makes one thing happen that a kernel could do, and returns the record of it. */
static struct sideband advance(struct machine *machine, uint64_t time, uint64_t *seed)
{
	int32_t tid = (int32_t)(random_next(seed) % TIDS) + 1;
	struct task *task = &machine->tasks[tid];
	struct sideband change = { .time = time, .pid = task->pid, .tid = tid };
	uint64_t choice = random_next(seed) % 8;

	if (!task->pid) {
		start_task(machine, &change, seed);
	} else if (choice < 2 && tid != 1 && (task->pid != tid || is_alone(machine, tid))) {
		change.kind = SIDEBAND_EXIT;
		task->pid = 0;
	} else if (choice < 4) {
		snprintf(task->name, sizeof(task->name), "at-%u", (unsigned)time);
		change.kind = SIDEBAND_COMM;
		change.name = task->name;
		change.starts_afresh = choice == 3 && is_alone(machine, tid);
		if (change.starts_afresh)
			memset(task->offsets, 0, sizeof(task->offsets));
	} else {
		map_pages(&machine->tasks[task->pid], &change, seed);
	}
	return change;
}

static void check(const struct process_table *table, const struct machine *machine, uint64_t time)
{
	for (int32_t tid = 1; tid <= TIDS; tid++) {
		const struct task *task = &machine->tasks[tid];

		if (!task->pid)
			continue;
		const struct thread *thread = process_table_thread(table, task->pid, tid, time);

		assert_non_null(thread);
		assert_int_equal(thread->tid, tid);
		assert_string_equal(thread->comm, task->name);
		for (uint64_t page = 0; page < PAGES; page++) {
			uint64_t address = (page + 1) * PAGE;
			uint64_t offset = machine->tasks[task->pid].offsets[page];
			const struct mapping *found =
				address_space_find(thread->space, address, time);

			/* A page that was not yet mapped may be taken for what came to it later. */
			if (!offset && (!found || found->since > time))
				continue;
			assert_non_null(found);
			assert_int_equal(address - found->start + found->offset, offset);
		}
	}
}

static void run(uint64_t seed, bool prunes)
{
	static struct machine past[STEPS];
	struct binary_store *binaries = binary_store_new(false);
	struct machine machine = { .tasks[1] = { .pid = 1, .name = "first" } };
	struct sideband change = { .kind = SIDEBAND_COMM, .pid = 1, .tid = 1, .name = "first" };
	struct process_table table;

	assert_true(process_table_init(&table, binaries));
	for (uint64_t now = 0; now < STEPS; change = advance(&machine, ++now, &seed)) {
		uint64_t horizon = prunes && now > HISTORY ? now - HISTORY : 0;
		uint64_t earlier = horizon + random_next(&seed) % (now - horizon + 1);

		past[now] = machine;
		assert_true(process_table_apply(&table, &change));
		process_table_prune(&table, horizon, 0);
		check(&table, &machine, now);
		check(&table, &past[earlier], earlier);
		check(&table, &past[horizon], horizon);
	}
	process_table_prune(&table, UINT64_MAX, 0);
	map_for_each(slot, &table.threads) {
		const struct thread *thread = slot->pointer;

		assert_false(thread->exited || thread->earlier);
	}
	process_table_release(&table);
	binary_store_free(binaries);
}

static void any_moment_can_be_asked_about(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 30; seed++)
		run(seed, false);
}

static void pruning_spares_what_is_after_the_horizon(void **state)
{
	(void)state;
	for (uint64_t seed = 100; seed < 130; seed++)
		run(seed, true);
}

static void shortcuts_find_the_same_version_as_a_walk(void **state)
{
	struct process_table table;
	uint64_t seed = 5;

	(void)state;
	assert_true(process_table_init(&table, NULL));
	for (uint64_t now = 1; now < 5000; now++) {
		struct sideband change = { .kind = SIDEBAND_COMM,
					   .pid = 1,
					   .tid = 1,
					   .time = now + random_next(&seed) % 20,
					   .name = now % 2 ? "odd" : "even" };
		uint64_t time = random_next(&seed) % (now + 20);

		assert_true(process_table_apply(&table, &change));
		process_table_prune(&table, now / 3, 0);
		const struct thread *walked = map_pointer(&table.threads, 1);

		while (walked->since > time && walked->earlier)
			walked = walked->earlier;
		assert_ptr_equal(process_table_version(&table, 1, time), walked);
	}
	process_table_release(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_moment_can_be_asked_about),
		cmocka_unit_test(shortcuts_find_the_same_version_as_a_walk),
		cmocka_unit_test(pruning_spares_what_is_after_the_horizon),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
