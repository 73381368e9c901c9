/* Sets of CPUs, in rising order. All zeros is empty. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

typedef VECTOR(int) cpu_set;

#define SYSTEM_CPUS "/sys/devices/system/cpu"

/* Adds a list such as "0,2-3" to an empty set. */
MUST_CHECK struct ringtap_error *cpu_set_parse(cpu_set *set, const char *text);
/* `which` is "online" or "present". */
MUST_CHECK struct ringtap_error *cpu_set_of_machine(cpu_set *set, const char *which);
bool cpu_set_has(const cpu_set *set, int cpu);

/* A CPU's position in the topology. Each is 0 if sysfs does not give it. */
int cpu_node(int cpu);
int cpu_package(int cpu);
int cpu_die(int cpu);	  /* within its package */
int cpu_core_id(int cpu); /* the number that the platform gives its core */
int cpu_core(int cpu);	  /* the lowest CPU that shares its core */
