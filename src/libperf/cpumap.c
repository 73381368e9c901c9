/* libperf's CPU maps: a cpu_set with a reference count. A non-NULL map is never empty. */
#include <perf/cpumap.h>

#include "event/cpu_set.h"
#include "libperf/core.h"

enum {
	ANY_CPU = -1
};

struct perf_cpu_map {
	_Atomic int references;
	cpu_set set;
};

static int compare_cpus(const void *one, const void *other)
{
	return COMPARE(*(const int *)one, *(const int *)other);
}

/* Moves the set into a new map, unless making the set gave an error. */
static struct perf_cpu_map *map_of(cpu_set *set, struct ringtap_error *error)
{
	if (error) {
		report_failure(error);
		return NULL;
	}
	struct perf_cpu_map *map = set->count ? malloc(sizeof(*map)) : NULL;

	if (!map)
		return NULL;
	vector_sort(set, compare_cpus);
	*map = (struct perf_cpu_map){ .references = 1, .set = *set };
	*set = (cpu_set){ 0 };
	return map;
}

struct perf_cpu_map *perf_cpu_map__new_any_cpu(void)
{
	AUTO_VECTOR cpu_set set = { 0 };

	return vector_push(&set, ANY_CPU) ? map_of(&set, NULL) : NULL;
}

struct perf_cpu_map *perf_cpu_map__new_online_cpus(void)
{
	AUTO_VECTOR cpu_set set = { 0 };

	return map_of(&set, cpu_set_of_machine(&set, "online"));
}

static struct ringtap_error *add_range(cpu_set *set, const char *text)
{
	AUTO_VECTOR cpu_set range = { 0 };
	struct ringtap_error *error = cpu_set_parse(&range, text);

	if (error)
		return error;
	vector_for_each(cpu, &range) {
		if (cpu_set_has(set, *cpu))
			return error_new(RINGTAP_ERROR_INVALID, "CPU %d is listed twice", *cpu);
		if (!vector_push(set, *cpu))
			return error_no_memory();
	}
	return NULL;
}

struct perf_cpu_map *perf_cpu_map__new(const char *list)
{
	if (!list)
		return perf_cpu_map__new_online_cpus();
	if (!*list)
		return perf_cpu_map__new_any_cpu();

	AUTO_VECTOR cpu_set set = { 0 };
	AUTO_FREE char *copy = strdup(list);
	struct ringtap_error *error = NULL;

	for (char *rest = copy; !error && rest && *rest;)
		error = add_range(&set, strsep(&rest, ","));
	return map_of(&set, error);
}

struct perf_cpu_map *perf_cpu_map__read(FILE *file)
{
	AUTO_VECTOR cpu_set set = { 0 };
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;

	if (getline(&line, &capacity, file) < 0 || *line == '\n')
		return NULL;
	return map_of(&set, cpu_set_parse(&set, line));
}

struct perf_cpu_map *perf_cpu_map__get(struct perf_cpu_map *map)
{
	if (map)
		map->references++;
	return map;
}

void perf_cpu_map__put(struct perf_cpu_map *map)
{
	if (!map || --map->references)
		return;
	vector_release(&map->set);
	free(map);
}

int perf_cpu_map__nr(const struct perf_cpu_map *map)
{
	return map ? (int)map->set.count : 1;
}

struct perf_cpu perf_cpu_map__cpu(const struct perf_cpu_map *map, int index)
{
	bool exists = map && (size_t)index < map->set.count;

	return (struct perf_cpu){ exists ? map->set.items[index] : ANY_CPU };
}

struct perf_cpu perf_cpu_map__min(const struct perf_cpu_map *map)
{
	return perf_cpu_map__cpu(map, perf_cpu_map__has_any_cpu(map) ? 1 : 0);
}

struct perf_cpu perf_cpu_map__max(const struct perf_cpu_map *map)
{
	return perf_cpu_map__cpu(map, perf_cpu_map__nr(map) - 1);
}

bool perf_cpu_map__has(const struct perf_cpu_map *map, struct perf_cpu cpu)
{
	return map && cpu_set_has(&map->set, cpu.cpu);
}

bool perf_cpu_map__is_empty(const struct perf_cpu_map *map)
{
	return !map;
}

bool perf_cpu_map__has_any_cpu(const struct perf_cpu_map *map)
{
	return map && map->set.items[0] == ANY_CPU;
}

bool perf_cpu_map__has_any_cpu_or_is_empty(const struct perf_cpu_map *map)
{
	return perf_cpu_map__cpu(map, 0).cpu == ANY_CPU;
}

bool perf_cpu_map__is_any_cpu_or_is_empty(const struct perf_cpu_map *map)
{
	return perf_cpu_map__max(map).cpu == ANY_CPU;
}

static bool includes(const struct perf_cpu_map *whole, const struct perf_cpu_map *part)
{
	if (!part || !whole)
		return !part;
	vector_for_each(cpu, &part->set)
		if (!cpu_set_has(&whole->set, *cpu))
			return false;
	return true;
}

bool perf_cpu_map__equal(const struct perf_cpu_map *one, const struct perf_cpu_map *other)
{
	return includes(one, other) && includes(other, one);
}

struct perf_cpu_map *perf_cpu_map__merge(struct perf_cpu_map *consumed, struct perf_cpu_map *other)
{
	if (includes(consumed, other))
		return consumed;
	if (includes(other, consumed)) {
		perf_cpu_map__put(consumed);
		return perf_cpu_map__get(other);
	}
	AUTO_VECTOR cpu_set set = { 0 };

	vector_for_each(cpu, &consumed->set)
		if (!vector_push(&set, *cpu))
			return NULL;
	vector_for_each(cpu, &other->set)
		if (!cpu_set_has(&consumed->set, *cpu) && !vector_push(&set, *cpu))
			return NULL;
	struct perf_cpu_map *merged = map_of(&set, NULL);

	if (merged)
		perf_cpu_map__put(consumed);
	return merged;
}

struct perf_cpu_map *perf_cpu_map__intersect(struct perf_cpu_map *one, struct perf_cpu_map *other)
{
	if (includes(other, one))
		return perf_cpu_map__get(one);
	if (includes(one, other))
		return perf_cpu_map__get(other);

	AUTO_VECTOR cpu_set set = { 0 };

	vector_for_each(cpu, &one->set)
		if (cpu_set_has(&other->set, *cpu) && !vector_push(&set, *cpu))
			return NULL;
	return map_of(&set, NULL);
}
