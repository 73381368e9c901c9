/* The kernel's PMUs, as sysfs describes them. */
#pragma once

#include "event/spec.h"
#include "event/words.h"

struct pmu {
	char *name;
	char *folder;
	uint32_t type;
	bool is_core;
	bool is_hybrid;	   /* it serves one of several kinds of core */
	char *cpus;	   /* the list of CPUs that it opens on; NULL for all */
	name_list formats; /* the terms that it takes */
	name_list aliases; /* the events that it names */
};

/* It owns its PMUs. All zeros is empty. */
typedef VECTOR(struct pmu) pmu_list;

/* Where sysfs is: $SYSFS_PATH, as for perf, or /sys. */
const char *sysfs_root(void);

/* Reads every PMU under the root of a sysfs. Release the list even after a failure. */
MUST_CHECK struct ringtap_error *pmu_list_read(pmu_list *pmus, const char *sysfs);
void pmu_list_release(pmu_list *pmus);
const struct pmu *pmu_list_find(const pmu_list *pmus, const char *name);
/* On a hybrid processor, gives a hardware, cache or raw event a variant for each kind of core. */
MUST_CHECK struct ringtap_error *pmu_list_spread(const pmu_list *pmus, struct event_spec *spec);

/*
 * Whether `name` is the PMU's name, a glob for it, or its name without the number: arm_spe for
 * arm_spe_0.
 */
bool pmu_answers_to(const struct pmu *pmu, const char *name);
/* Whether it is known to write a trace to an AUX ring. */
bool pmu_traces(const struct pmu *pmu);
/* Stores a value in the config bits that one of the PMU's formats names. */
MUST_CHECK struct ringtap_error *pmu_encode(const struct pmu *pmu, const char *format,
					    uint64_t value, struct perf_event_attr *attr);
/* Makes the spec open as `attr` on the PMU's CPUs, if it has CPUs of its own. */
MUST_CHECK struct ringtap_error *pmu_add_variant(const struct pmu *pmu, struct event_spec *spec,
						 const struct perf_event_attr *attr);
