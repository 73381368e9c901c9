#include "event/spec.h"

#include "base/file.h"
#include "event/path_probe.h"
#include "event/pmu.h"

static bool copy_text(char **to, const char *from)
{
	return !from || (*to = strdup(from));
}

bool event_spec_copy(struct event_spec *to, const struct event_spec *from)
{
	*to = *from;
	to->name = to->filter = to->probe = to->pmu = to->system = to->format = NULL;
	memset(&to->variants, 0, sizeof(to->variants));
	vector_for_each(variant, &from->variants) {
		if (!vector_push(&to->variants, *variant))
			return false;
		cpu_set *cpus = &vector_last(&to->variants)->cpus;

		*cpus = (cpu_set){ 0 };
		vector_for_each(cpu, &variant->cpus)
			if (!vector_push(cpus, *cpu))
				return false;
	}
	return copy_text(&to->name, from->name) && copy_text(&to->filter, from->filter) &&
	       copy_text(&to->probe, from->probe) && copy_text(&to->pmu, from->pmu) &&
	       copy_text(&to->system, from->system) && copy_text(&to->format, from->format);
}

void event_spec_release(struct event_spec *spec)
{
	vector_for_each(variant, &spec->variants)
		vector_release(&variant->cpus);
	vector_release(&spec->variants);
	free(spec->name);
	free(spec->filter);
	free(spec->probe);
	free(spec->pmu);
	free(spec->system);
	free(spec->format);
	*spec = (struct event_spec){ 0 };
}

struct ringtap_error *ringtap_events_new(struct ringtap_events **events)
{
	return (*events = calloc(1, sizeof(**events))) ? NULL : error_no_memory();
}

void ringtap_events_free(struct ringtap_events *events)
{
	if (!events)
		return;
	vector_for_each(spec, &events->specs)
		event_spec_release(spec);
	vector_release(&events->specs);
	path_probe_remove(events->path_probe);
	free(events);
}

struct event_spec *events_append(struct ringtap_events *events)
{
	return vector_push(&events->specs, (struct event_spec){ 0 }) ? vector_last(&events->specs)
								     : NULL;
}

struct ringtap_error *events_settle(struct ringtap_events *events, size_t first,
				    struct ringtap_error *error)
{
	if (!error)
		events->last_added = first;
	while (error && events->specs.count > first)
		event_spec_release(&events->specs.items[--events->specs.count]);
	return error;
}

/* Every recording calls this, so sysfs is scanned only if there is no single PMU for all cores. */
static bool may_be_hybrid(void)
{
	AUTO_FREE char *type = file_text("%s/bus/event_source/devices/cpu/type", sysfs_root());

	return !type;
}

struct ringtap_error *events_add_default(struct ringtap_events *events)
{
	AUTO(pmu_list_release) pmu_list pmus = { 0 };
	struct event_spec *spec = events_append(events);

	if (!spec || !(spec->name = strdup("cycles")))
		return error_no_memory();
	spec->attr.type = PERF_TYPE_HARDWARE;
	spec->attr.config = PERF_COUNT_HW_CPU_CYCLES;
	spec->is_default = spec->is_hardware = true;
	if (!may_be_hybrid())
		return NULL;
	return pmu_list_read(&pmus, sysfs_root()) ?: pmu_list_spread(&pmus, spec);
}
