#include "event/trace_pmu.h"

#include <limits.h>
#include <stdio.h>

#include "base/file.h"

/* A timing packet every 8 ticks of the crystal, and a point to start decoding from every 16 KB. */
enum {
	PERIOD_WANTED = 3
};

enum trace_kind trace_kind_of(const char *pmu)
{
	if (pmu && strcmp(pmu, "intel_pt") == 0)
		return TRACE_INTEL_PT;
	return pmu && starts_with(pmu, "arm_spe") ? TRACE_ARM_SPE : TRACE_UNKNOWN;
}

static uint64_t number_in(const char *folder, const char *file, int base)
{
	AUTO_FREE char *text = file_text("%s/%s", folder, file);

	return text ? strtoull(text, NULL, base) : 0;
}

uint64_t intel_pt_number(const char *file, int base)
{
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "%s/bus/event_source/devices/intel_pt", sysfs_root());
	return number_in(folder, file, base);
}

/*
 * The file is a bitmap of the supported periods. Picks the wanted one, else a shorter one, else the
 * shortest.
 */
static uint64_t choose_period(const struct pmu *pmu, const char *file, uint32_t field)
{
	uint32_t offered = (uint16_t)number_in(pmu->folder, file, 16);
	uint32_t short_enough = offered & ((2U << PERIOD_WANTED) - 1);

	if (!offered)
		return 0;
	int period = short_enough ? 31 - __builtin_clz(short_enough) : __builtin_ctz(offered);

	return (uint64_t)period << __builtin_ctz(field);
}

uint64_t trace_default_config(const struct pmu *pmu)
{
	/* Without timestamps, a decoder cannot tell which thread a piece of the trace is from. */
	uint64_t config = INTEL_PT_TSC;

	if (trace_kind_of(pmu->name) != TRACE_INTEL_PT)
		return 0;
	if (name_list_find(&pmu->formats, "pt"))
		config |= INTEL_PT_EXPLICIT | INTEL_PT_BRANCH;
	if (number_in(pmu->folder, "caps/mtc", 16))
		config |=
			INTEL_PT_MTC | choose_period(pmu, "caps/mtc_periods", INTEL_PT_MTC_PERIOD);
	if (number_in(pmu->folder, "caps/psb_cyc", 16))
		config |= choose_period(pmu, "caps/psb_periods", INTEL_PT_PSB_PERIOD);
	return config;
}
