/* The made-up sysfs and tracefs of a hybrid machine, both in one temporary folder. */
#pragma once

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/base.h"

#define PMU "bus/event_source/devices/"

static const char *const machine_files[][2] = {
	{ PMU "cpu_core/type", "4" },
	{ PMU "cpu_core/cpus", "0-1" },
	{ PMU "cpu_core/format/event", "config:0-7,32-35" },
	{ PMU "cpu_core/format/umask", "config:8-15" },
	{ PMU "cpu_core/format/edge", "config:18" },
	{ PMU "cpu_core/format/ldlat", "config1:0-15" },
	{ PMU "cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
	{ PMU "cpu_core/events/slots", "event=0x3c" },
	{ PMU "cpu_atom/type", "10" },
	{ PMU "cpu_atom/cpus", "2-5" },
	{ PMU "cpu_atom/format/event", "config:0-7" },
	{ PMU "cpu_atom/events/mem-loads", "event=0xd0" },
	{ PMU "cpu_atom/events/slots", "event=0x3c" },
	{ PMU "cpu_atom/events/slots.scale", "5" },
	{ PMU "imc_0/type", "20" },
	{ PMU "imc_0/cpumask", "3" },
	{ PMU "imc_0/format/bank", "config2:4-7" },
	{ PMU "imc_0/events/reads", "config=4,bank=?" },
	{ PMU "imc_0/events/reads.unit", "MiB" },
	{ PMU "imc_0/events/reads.scale", "6.103515625e-5" },
	{ PMU "imc_0/events/reads.per-pkg", "1" },
	{ PMU "imc_1/type", "21" },
	{ PMU "arm_spe_0/type", "30" },
	{ PMU "kprobe/type", "8" },
	{ PMU "kprobe/format/retprobe", "config:0" },
	{ PMU "uprobe/type", "9" },
	{ "events/sched/enable", "0" },
	{ "events/sched/sched_switch/id", "300" },
	{ "events/sched/sched_switch/format", "name: sched_switch" },
	{ "events/sched/sched_waking/id", "301" },
	{ "events/sched/sched_waking/format", "name: sched_waking" },
};

/* `root` is a template for mkdtemp(). */
static inline bool machine_make(char *root)
{
	if (!mkdtemp(root))
		return false;
	for (size_t i = 0; i < COUNT_OF(machine_files); i++) {
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", root, machine_files[i][0]);
		for (char *slash = path + strlen(root) + 1; (slash = strchr(slash, '/'));
		     *slash++ = '/') {
			*slash = '\0';
			mkdir(path, 0700);
		}
		FILE *file = fopen(path, "we");

		if (!file)
			return false;
		fprintf(file, "%s\n", machine_files[i][1]);
		fclose(file);
	}
	return true;
}

static inline int machine_remove_one(const char *path, const struct stat *status, int kind,
				     struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

static inline bool machine_remove(const char *root)
{
	return !nftw(root, machine_remove_one, 8, FTW_DEPTH | FTW_PHYS);
}
