/*
 * Probes on functions, placed through the kprobe and uprobe PMUs so that they leave nothing behind.
 */
#pragma once

#include "event/pmu.h"

/*
 * `place` is SYMBOL[+OFFSET], or a number: an address or a file offset. Its text may be modified.
 */
MUST_CHECK struct ringtap_error *probe_kernel(struct event_spec *spec, const pmu_list *pmus,
					      char *place, bool on_return);
MUST_CHECK struct ringtap_error *probe_file(struct event_spec *spec, const pmu_list *pmus,
					    const char *path, char *place, bool on_return);
