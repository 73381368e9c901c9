#include "event/generic.h"

#include <stdio.h>

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

static const struct generic_event named[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", NULL },
	{ SOFTWARE(TASK_CLOCK), "task-clock", NULL },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup-switches", NULL },
	{ SOFTWARE(BPF_OUTPUT), "bpf-output", NULL },
	{ SOFTWARE(DUMMY), "dummy", NULL },
};

/* A cache event is CACHE[-OPERATION][-RESULT]. Rows are in the kernel's order. */
enum {
	SPELLINGS = 5,
	OPERATIONS = PERF_COUNT_HW_CACHE_OP_MAX,
	RESULTS = PERF_COUNT_HW_CACHE_RESULT_MAX
};

static const char *const caches[][SPELLINGS] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "data-TLB" },
	{ "iTLB", "i-tlb", "instruction-TLB" },
	{ "branch", "bpu", "btb", "bpc" },
	{ "node" },
};
static const char *const operations[OPERATIONS][SPELLINGS] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static const char *const results[RESULTS][SPELLINGS] = {
	{ "refs", "reference", "ops", "access" },
	{ "misses", "miss" },
};

bool generic_event_at(size_t index, struct generic_event *event)
{
	if (index < COUNT_OF(named)) {
		*event = named[index];
		return true;
	}
	index -= COUNT_OF(named);
	size_t misses = index % RESULTS, operation = index / RESULTS % OPERATIONS;
	size_t cache = index / RESULTS / OPERATIONS;

	if (cache >= COUNT_OF(caches))
		return false;
	*event = (struct generic_event){ .type = PERF_TYPE_HW_CACHE,
					 .config = cache | operation << 8 | misses << 16 };
	snprintf(event->name, sizeof(event->name), "%s-%s%s", caches[cache][0],
		 operations[operation][!misses], misses ? "-misses" : "");
	return true;
}

static void respell(char *text, const char *name)
{
	size_t length = strlen(name);

	if (!strncasecmp(text, name, length) && strchr(":/", text[length]))
		memcpy(text, name, length); /* NOLINT(bugprone-not-null-terminated-result) */
}

void generic_event_respell(char *text)
{
	struct generic_event event;

	for (size_t i = 0; generic_event_at(i, &event); i++) {
		respell(text, event.name);
		if (event.alias)
			respell(text, event.alias);
	}
}

/* Consumes a spelling and the dash after it. Returns its row, or -1. */
static int take_part(const char **text, const char *const (*rows)[SPELLINGS], size_t count)
{
	for (size_t row = 0; row < count; row++) {
		for (const char *const *spelling = rows[row]; *spelling; spelling++) {
			size_t length = strlen(*spelling);

			if (strncasecmp(*text, *spelling, length) != 0)
				continue;
			const char *rest = *text + length;

			if (!*rest || (*rest == '-' && rest[1])) {
				*text = rest + (*rest == '-');
				return (int)row;
			}
		}
	}
	return -1;
}

static bool find_cache_event(const char *name, struct perf_event_attr *attr)
{
	int cache = take_part(&name, caches, COUNT_OF(caches));
	int operation = take_part(&name, operations, OPERATIONS);
	int result = take_part(&name, results, RESULTS);

	if (operation < 0)
		operation = take_part(&name, operations, OPERATIONS);
	if (cache < 0 || *name)
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	attr->config = (unsigned)cache | (operation > 0 ? (unsigned)operation << 8 : 0) |
		       (result > 0 ? 1U << 16 : 0);
	return true;
}

static bool find_raw_event(const char *name, struct perf_event_attr *attr)
{
	if (*name != 'r' && *name != 'R')
		return false;
	name += strncasecmp(name, "r0x", 3) ? 1 : 3;
	size_t digits = strspn(name, "0123456789abcdefABCDEF");

	if (!digits || digits > 16 || name[digits])
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = strtoull(name, NULL, 16);
	return true;
}

bool generic_event_find(const char *name, struct perf_event_attr *attr)
{
	for (const struct generic_event *event = named; event < named + COUNT_OF(named); event++) {
		if (!strcasecmp(name, event->name) ||
		    (event->alias && !strcasecmp(name, event->alias))) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	return find_cache_event(name, attr) || find_raw_event(name, attr);
}
