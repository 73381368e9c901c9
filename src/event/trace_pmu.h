/* Details of the tracing PMUs whose output perf can decode. */
#pragma once

#include "event/pmu.h"

/* The numbers are those of a RECORD_AUXTRACE_INFO. */
enum trace_kind {
	TRACE_UNKNOWN = 0,
	TRACE_INTEL_PT = 1,
	TRACE_ARM_SPE = 4,
};

/* Intel PT's config has the layout of the processor's IA32_RTIT_CTL register. */
enum {
	INTEL_PT_EXPLICIT = 1 << 0, /* without it, the kernel ignores INTEL_PT_BRANCH */
	INTEL_PT_CYC = 1 << 1,
	INTEL_PT_MTC = 1 << 9,
	INTEL_PT_TSC = 1 << 10,
	INTEL_PT_NORETCOMP = 1 << 11,
	INTEL_PT_BRANCH = 1 << 13,
	INTEL_PT_MTC_PERIOD = 0xf << 14,
	INTEL_PT_PSB_PERIOD = 0xf << 24,
};

/* `pmu` is a name in sysfs, or NULL. */
enum trace_kind trace_kind_of(const char *pmu);
/* The config of a PMU's events before any term changes it. For most PMUs it is 0. */
uint64_t trace_default_config(const struct pmu *pmu);
/* The number in one of the Intel PT PMU's files, or 0. */
uint64_t intel_pt_number(const char *file, int base);
