#include "event/pmu.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"

#define DEVICES "bus/event_source/devices"

const char *sysfs_root(void)
{
	const char *root = secure_getenv("SYSFS_PATH");

	return root && *root ? root : "/sys";
}

static void pmu_release(struct pmu *pmu)
{
	free(pmu->name);
	free(pmu->folder);
	free(pmu->cpus);
	name_list_release(&pmu->formats);
	name_list_release(&pmu->aliases);
}

static void drop_descriptions(name_list *aliases)
{
	size_t kept = 0;

	vector_for_each(alias, aliases) {
		if (count_unit_is_file(*alias))
			free(*alias);
		else
			aliases->items[kept++] = *alias;
	}
	aliases->count = kept;
}

static bool add_pmu(pmu_list *pmus, const char *sysfs, const char *name)
{
	AUTO_FREE char *type_text = file_text("%s/" DEVICES "/%s/type", sysfs, name);
	uint64_t type;
	char *folder;

	if (!type_text || !word_number(type_text, &type))
		return type_text || errno != ENOMEM;
	if (!vector_push(pmus, (struct pmu){ .type = (uint32_t)type }) ||
	    asprintf(&folder, "%s/" DEVICES "/%s", sysfs, name) < 0)
		return false;
	struct pmu *pmu = vector_last(pmus);

	pmu->folder = folder;
	pmu->name = strdup(name);
	pmu->cpus = file_text("%s/cpus", folder);
	pmu->is_core = pmu->cpus || !strcmp(name, "cpu");
	pmu->cpus = pmu->cpus ?: file_text("%s/cpumask", folder);
	if (!pmu->name || !name_list_read(&pmu->formats, folder, "format") ||
	    !name_list_read(&pmu->aliases, folder, "events"))
		return false;
	drop_descriptions(&pmu->aliases);
	return true;
}

struct ringtap_error *pmu_list_read(pmu_list *pmus, const char *sysfs)
{
	AUTO(name_list_release) name_list names = { 0 };
	size_t cores = 0;

	if (!name_list_read(&names, sysfs, DEVICES))
		return error_no_memory();
	vector_for_each(name, &names)
		if (!add_pmu(pmus, sysfs, *name))
			return error_no_memory();
	vector_for_each(pmu, pmus)
		cores += pmu->is_core;
	vector_for_each(pmu, pmus)
		pmu->is_hybrid = pmu->is_core && cores > 1;
	return NULL;
}

void pmu_list_release(pmu_list *pmus)
{
	vector_for_each(pmu, pmus)
		pmu_release(pmu);
	vector_release(pmus);
}

const struct pmu *pmu_list_find(const pmu_list *pmus, const char *name)
{
	vector_for_each(pmu, pmus)
		if (!strcasecmp(pmu->name, name))
			return pmu;
	return NULL;
}

struct ringtap_error *pmu_list_spread(const pmu_list *pmus, struct event_spec *spec)
{
	struct ringtap_error *error = NULL;

	if (!spec->is_hardware)
		return NULL;
	vector_for_each(pmu, pmus) {
		struct perf_event_attr attr = spec->attr;

		if (attr.type == PERF_TYPE_RAW)
			attr.type = pmu->type;
		else
			attr.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
		if (pmu->is_hybrid && !error)
			error = pmu_add_variant(pmu, spec, &attr);
	}
	return error;
}

bool pmu_answers_to(const struct pmu *pmu, const char *name)
{
	size_t length = strlen(name);

	if (!fnmatch(name, pmu->name, FNM_CASEFOLD))
		return true;
	if (strncasecmp(pmu->name, name, length) != 0 || pmu->name[length] != '_')
		return false;
	const char *number = pmu->name + length + 1;

	return *number && !number[strspn(number, "0123456789")];
}

bool pmu_traces(const struct pmu *pmu)
{
	static const char *const tracers[] = { "intel_pt", "intel_bts", "cs_etm", NULL };

	return word_index(pmu->name, tracers) >= 0 || starts_with(pmu->name, "arm_spe");
}

/*
 * Parses a layout such as "config1:0-7,32-35". Returns the attr's config field that it names, or
 * NULL.
 */
static __u64 *read_layout(char *layout, struct perf_event_attr *attr, uint64_t *mask)
{
	static const char *const names[] = { "config", "config1", "config2", NULL };
	__u64 *configs[] = { &attr->config, &attr->config1, &attr->config2 };
	int index = word_index(strsep(&layout, ":"), names);

	for (char *range; (range = strsep(&layout, ","));) {
		const char *from = strsep(&range, "-");
		uint64_t first, last;

		if (!word_number(from, &first) || !word_number(range ?: from, &last) || last > 63)
			return NULL;
		while (first <= last)
			*mask |= UINT64_C(1) << first++;
	}
	return index >= 0 && *mask ? configs[index] : NULL;
}

struct ringtap_error *pmu_encode(const struct pmu *pmu, const char *format, uint64_t value,
				 struct perf_event_attr *attr)
{
	AUTO_FREE char *layout = file_text("%s/format/%s", pmu->folder, format);
	uint64_t mask = 0;

	if (!layout)
		return error_system(errno, "cannot read %s/format/%s", pmu->folder, format);
	__u64 *config = read_layout(layout, attr, &mask);

	if (!config)
		return error_advise(
			error_new(RINGTAP_ERROR_UNSUPPORTED,
				  "the term %s of %s lies outside config, config1 and config2",
				  format, pmu->name),
			"leave it out");
	uint64_t most = UINT64_MAX >> (64 - __builtin_popcountll(mask));

	if (value > most)
		return error_advise(error_new(RINGTAP_ERROR_INVALID,
					      "%#" PRIx64 " is too large for the term %s of %s",
					      value, format, pmu->name),
				    "give at most %#" PRIx64, most);
	*config &= ~mask;
	for (; value; value >>= 1, mask &= mask - 1)
		if (value & 1)
			*config |= mask & -mask;
	return NULL;
}

struct ringtap_error *pmu_add_variant(const struct pmu *pmu, struct event_spec *spec,
				      const struct perf_event_attr *attr)
{
	struct event_variant variant = { .type = attr->type,
					 .config = attr->config,
					 .config1 = attr->config1,
					 .config2 = attr->config2 };

	/* The list is empty while all of its CPUs are offline. */
	if (!pmu->cpus || !*pmu->cpus)
		return NULL;
	if (!vector_push(&spec->variants, variant))
		return error_no_memory();
	return cpu_set_parse(&vector_last(&spec->variants)->cpus, pmu->cpus);
}
