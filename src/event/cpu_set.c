#include "event/cpu_set.h"

#include <ctype.h>
#include <glob.h>
#include <stdio.h>

#include "base/file.h"

enum {
	CPU_LIMIT = 16384
};

static const char *skip_space(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

static bool read_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	*text = skip_space(*text);
	if (!isdigit((unsigned char)**text))
		return false;
	*cpu = strtoul(*text, &end, 10);
	*text = skip_space(end);
	return *cpu < CPU_LIMIT;
}

static bool mark_listed(const char *text, bool *listed)
{
	do {
		unsigned long first, last;

		if (!read_cpu(&text, &first))
			return false;
		last = first;
		if (*text == '-' && (text++, !read_cpu(&text, &last) || last < first))
			return false;
		while (first <= last)
			listed[first++] = true;
		text = skip_space(text + (*text == ','));
	} while (*text);
	return true;
}

struct ringtap_error *cpu_set_parse(cpu_set *set, const char *text)
{
	bool listed[CPU_LIMIT] = { 0 };

	if (!mark_listed(text, listed))
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "'%s' is not a list of CPUs", text),
			"write it as 0,2-3");
	for (int cpu = 0; cpu < CPU_LIMIT; cpu++)
		if (listed[cpu] && !vector_push(set, cpu))
			return error_no_memory();
	return NULL;
}

struct ringtap_error *cpu_set_of_machine(cpu_set *set, const char *which)
{
	AUTO_FREE char *text = file_text(SYSTEM_CPUS "/%s", which);
	char all[32];

	/* Without /sys, fall back on the C library's count of CPUs. */
	if (!text)
		snprintf(all, sizeof(all), "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
	return cpu_set_parse(set, text ?: all);
}

bool cpu_set_has(const cpu_set *set, int cpu)
{
	vector_for_each(member, set)
		if (*member == cpu)
			return true;
	return false;
}

int cpu_node(int cpu)
{
	char pattern[96];
	glob_t found;
	int node = 0;

	snprintf(pattern, sizeof(pattern), SYSTEM_CPUS "/cpu%d/node[0-9]*", cpu);
	if (glob(pattern, 0, NULL, &found) == 0)
		node = (int)strtol(strrchr(found.gl_pathv[0], '/') + strlen("/node"), NULL, 10);
	globfree(&found);
	return node;
}

static int topology_number(int cpu, const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), SYSTEM_CPUS "/cpu%d/topology/%s", cpu, name);
	return (int)file_number(path, 0);
}

int cpu_package(int cpu)
{
	return topology_number(cpu, "physical_package_id");
}

int cpu_die(int cpu)
{
	return topology_number(cpu, "die_id");
}

int cpu_core_id(int cpu)
{
	return topology_number(cpu, "core_id");
}

int cpu_core(int cpu)
{
	return topology_number(cpu, "thread_siblings_list");
}
