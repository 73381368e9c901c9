#include "counters/stopwatch.h"

#include <stdio.h>
#include <time.h>

#include "base/file.h"
#include "base/procfs.h"

/* Positions among the numbers that follow the state in /proc/PID/stat. */
enum {
	TASK_USER = 10,
	TASK_SYSTEM,
	TASK_CHILDREN_USER,
	TASK_CHILDREN_SYSTEM,
	TASK_FIELDS
};

/* Positions among the numbers of a CPU's line in /proc/stat. */
enum {
	CPU_NUMBER,
	CPU_USER,
	CPU_NICE,
	CPU_SYSTEM,
	CPU_INTERRUPTS = 6,
	CPU_SOFT_INTERRUPTS,
	CPU_FIELDS
};

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return ((uint64_t)time.tv_sec * SECOND) + (uint64_t)time.tv_nsec;
}

static uint64_t tick(void)
{
	return SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
}

static void read_numbers(const char *text, uint64_t *numbers, size_t count)
{
	char *end;

	for (size_t i = 0; i < count; i++, text = end)
		numbers[i] = strtoull(text, &end, 10);
}

static int compare_accounts(const void *a, const void *b)
{
	return COMPARE(((const struct account *)a)->id, ((const struct account *)b)->id);
}

static struct account *find_account(const struct stopwatch *watch, int32_t id)
{
	if (!watch->accounts.count)
		return NULL;
	return bsearch(&(struct account){ .id = id }, watch->accounts.items, watch->accounts.count,
		       sizeof(struct account), compare_accounts);
}

/* The kernel's figures fall when a process ends or leaves its family. Only growth counts. */
static void book(const struct stopwatch *watch, struct account *account, struct cpu_time time)
{
	time.user = MAX(time.user, account->latest.user);
	time.system = MAX(time.system, account->latest.system);
	if (watch->is_running) {
		account->counted.user += time.user - account->latest.user;
		account->counted.system += time.system - account->latest.system;
	}
	account->latest = time;
}

/* A task that is gone adds nothing. */
static void add_task(struct cpu_time *time, int32_t id, enum account_kind kind)
{
	char path[32], head[PROCFS_HEAD_SIZE];
	uint64_t fields[TASK_FIELDS];

	snprintf(path, sizeof(path), "/proc/%d/stat", procfs_id(id));
	const char *text = kind == ACCOUNT_THREAD ? procfs_head(id, "stat", head)
						  : file_head(path, head, sizeof(head));
	const char *name_end = strrchr(text, ')');

	if (!name_end || strlen(name_end) < strlen(") S"))
		return;
	read_numbers(name_end + strlen(") S"), fields, TASK_FIELDS);
	time->user += fields[TASK_USER] * tick();
	time->system += fields[TASK_SYSTEM] * tick();
	if (kind == ACCOUNT_FAMILY) {
		time->user += fields[TASK_CHILDREN_USER] * tick();
		time->system += fields[TASK_CHILDREN_SYSTEM] * tick();
	}
}

/* Parents are read before their children, so one that is reaped meanwhile is not added twice. */
static bool add_family(struct cpu_time *time, int32_t pid)
{
	AUTO_VECTOR id_list members = { 0 };

	if (!target_list_family(pid, &members))
		return false;
	vector_for_each(member, &members)
		add_task(time, *member, ACCOUNT_FAMILY);
	return true;
}

/* Only version 2 of cgroups has these figures. */
static bool read_cgroup(struct cpu_time *time, int folder)
{
	static const char user_label[] = "user_usec ", system_label[] = "system_usec ";
	char path[64], head[256];

	snprintf(path, sizeof(path), "/proc/self/fd/%d/cpu.stat", folder);
	const char *user = strstr(file_head(path, head, sizeof(head)), user_label);
	const char *system = strstr(head, system_label);

	if (!user || !system)
		return false;
	time->user = strtoull(user + strlen(user_label), NULL, 10) * MICROSECOND;
	time->system = strtoull(system + strlen(system_label), NULL, 10) * MICROSECOND;
	return true;
}

static bool update_cpus(struct stopwatch *watch)
{
	AUTO_FREE char *text = file_text("/proc/stat");

	if (!text)
		return errno != ENOMEM;
	/* The first line, which no newline precedes, is the sum. */
	for (const char *line = text; (line = strstr(line, "\ncpu"));) {
		uint64_t fields[CPU_FIELDS];

		read_numbers(line += strlen("\ncpu"), fields, CPU_FIELDS);
		struct account *account = find_account(watch, (int32_t)fields[CPU_NUMBER]);
		uint64_t user = fields[CPU_USER] + fields[CPU_NICE];
		uint64_t system =
			fields[CPU_SYSTEM] + fields[CPU_INTERRUPTS] + fields[CPU_SOFT_INTERRUPTS];

		if (account)
			book(watch, account, (struct cpu_time){ user * tick(), system * tick() });
	}
	return true;
}

static bool update_each(struct stopwatch *watch)
{
	vector_for_each(account, &watch->accounts) {
		struct cpu_time time = { 0 };

		if (watch->kind == ACCOUNT_CGROUP)
			read_cgroup(&time, account->id);
		else if (watch->kind != ACCOUNT_FAMILY)
			add_task(&time, account->id, watch->kind);
		else if (!add_family(&time, account->id))
			return false;
		book(watch, account, time);
	}
	return true;
}

static bool update(struct stopwatch *watch)
{
	if (watch->is_final)
		return true;
	bool has_memory = watch->kind == ACCOUNT_CPU ? update_cpus(watch) : update_each(watch);

	watch->updated = now();
	return has_memory;
}

static bool open_accounts(struct stopwatch *watch, enum account_kind kind, const int32_t *ids,
			  size_t count)
{
	watch->kind = kind;
	for (size_t i = 0; i < count; i++)
		if (!vector_push(&watch->accounts, (struct account){ .id = ids[i] }))
			return false;
	vector_sort(&watch->accounts, compare_accounts);
	return true;
}

/* Leaves out the processes that descend from another of them. */
static bool keep_ancestors(id_list *pids)
{
	AUTO(map_release) struct map descendants = { 0 };
	AUTO_VECTOR id_list family = { 0 };
	size_t kept = 0;

	vector_for_each(pid, pids) {
		family.count = 0;
		if (!map_number(&descendants, (uint32_t)*pid) && !target_list_family(*pid, &family))
			return false;
		for (size_t i = 1; i < family.count; i++)
			if (!map_set_number(&descendants, (uint32_t)family.items[i], 1))
				return false;
	}
	vector_for_each(pid, pids)
		if (!map_number(&descendants, (uint32_t)*pid))
			pids->items[kept++] = *pid;
	pids->count = kept;
	return true;
}

static bool watch_processes(struct stopwatch *watch, const struct target *target, bool inherits)
{
	AUTO_VECTOR id_list pids = { 0 };

	return target_list_processes(target, &pids) && (!inherits || keep_ancestors(&pids)) &&
	       open_accounts(watch, inherits ? ACCOUNT_FAMILY : ACCOUNT_PROCESS, pids.items,
			     pids.count);
}

bool stopwatch_watch(struct stopwatch *watch, const struct target *target, const id_list *threads,
		     bool inherits)
{
	const id_list *ids = &target->ids;

	if (target->kind == TARGET_CPUS && !threads)
		return open_accounts(watch, ACCOUNT_CPU, target->cpus.items, target->cpus.count);
	/* Neither a task's time nor a cgroup's is kept by CPU. */
	if (target->is_on_some_cpus)
		return true;
	if (target->kind == TARGET_COMMAND)
		return open_accounts(watch, ACCOUNT_FAMILY, ids->items, ids->count);
	if (threads)
		return open_accounts(watch, ACCOUNT_THREAD, threads->items, threads->count);
	if (target->kind != TARGET_CGROUPS)
		return watch_processes(watch, target, inherits);
	vector_for_each(folder, ids)
		if (!read_cgroup(&(struct cpu_time){ 0 }, *folder))
			return true;
	return open_accounts(watch, ACCOUNT_CGROUP, ids->items, ids->count);
}

bool stopwatch_run(struct stopwatch *watch, bool runs)
{
	if (runs == watch->is_running)
		return true;
	bool has_memory = update(watch);

	watch->duration = stopwatch_read(watch, TIME_DURATION, -1);
	watch->started = now();
	watch->is_running = runs;
	return has_memory;
}

bool stopwatch_update(struct stopwatch *watch)
{
	return !watch->is_running || now() - watch->updated < tick() || update(watch);
}

void stopwatch_settle(struct stopwatch *watch, struct cpu_time total)
{
	if (watch->accounts.count)
		book(watch, watch->accounts.items, total);
	watch->is_final = true;
}

uint64_t stopwatch_read(const struct stopwatch *watch, enum time_event event, int32_t id)
{
	const struct account *first = id < 0 ? watch->accounts.items : find_account(watch, id);
	size_t count = id < 0 ? watch->accounts.count : 1;
	uint64_t sum = 0;

	if (event == TIME_DURATION)
		return watch->duration + (watch->is_running ? now() - watch->started : 0);
	for (size_t i = 0; first && i < count; i++)
		sum += event == TIME_USER ? first[i].counted.user : first[i].counted.system;
	return sum;
}

void stopwatch_release(struct stopwatch *watch)
{
	vector_release(&watch->accounts);
}
