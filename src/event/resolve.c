#include "event/resolve.h"

#include <stdio.h>

#include "event/generic.h"
#include "event/terms.h"
#include "event/trace_pmu.h"
#include "event/tracepoint.h"

bool resolver_knows(const struct resolver *resolver, const char *name)
{
	struct perf_event_attr unused;

	vector_for_each(pmu, &resolver->pmus)
		if (name_list_find(&pmu->aliases, name))
			return true;
	return generic_event_find(name, &unused);
}

static struct ringtap_error *add_generic(struct resolver *resolver,
					 const struct perf_event_attr *attr, const char *terms)
{
	struct event_spec *spec = events_append(resolver->events);

	if (!spec)
		return error_no_memory();
	spec->attr = *attr;
	spec->is_hardware = attr->type != PERF_TYPE_SOFTWARE;
	return terms_apply(spec, NULL, terms) ?: pmu_list_spread(&resolver->pmus, spec);
}

static struct ringtap_error *configure(struct event_spec *spec, const struct pmu *pmu,
				       const char *terms)
{
	spec->attr.type = pmu->type;
	spec->attr.config = trace_default_config(pmu);
	spec->is_hardware = pmu->is_core;
	spec->has_aux = pmu_traces(pmu);
	if (!(spec->pmu = strdup(pmu->name)))
		return error_no_memory();
	return terms_apply(spec, pmu, terms);
}

/*
 * PMUs that partition the CPUs and count in the same unit form one event. Any other PMU gets its
 * own.
 */
static struct ringtap_error *add_on_pmu(struct resolver *resolver, size_t first,
					const struct pmu *pmu, const char *terms)
{
	AUTO(event_spec_release) struct event_spec made = { 0 };
	struct ringtap_events *events = resolver->events;
	struct ringtap_error *error = configure(&made, pmu, terms);

	if (error)
		return error;
	for (size_t i = first; i < events->specs.count; i++) {
		struct event_spec *spec = &events->specs.items[i];

		if (spec->variants.count &&
		    count_unit_equals(&spec->count_unit, &made.count_unit) &&
		    ((spec->is_hardware && made.is_hardware) || (spec->has_aux && made.has_aux)))
			return pmu_add_variant(pmu, spec, &made.attr);
	}
	struct event_spec *spec = events_append(events);

	if (!spec || !event_spec_copy(spec, &made))
		return error_no_memory();
	return pmu_add_variant(pmu, spec, &made.attr);
}

static struct ringtap_error *add_alias(struct resolver *resolver, size_t first,
				       const struct pmu *pmu, const char *alias, const char *terms)
{
	char *all;

	if (asprintf(&all, "%s,%s", alias, terms) < 0)
		return error_no_memory();
	struct ringtap_error *error = add_on_pmu(resolver, first, pmu, all);

	free(all);
	return error;
}

static struct ringtap_error *unknown_name(const struct resolver *resolver, const char *name,
					  bool has_terms)
{
	struct nearest nearest = { .word = name };
	struct generic_event event;
	AUTO_FREE char *tracefs = NULL;

	if (strpbrk(name, " \t\n;"))
		return error_advise(error_new(RINGTAP_ERROR_NOT_FOUND,
					      "'%s' is not the name of one event", name),
				    "put commas between events, as in task-clock,page-faults");
	for (size_t i = 0; generic_event_at(i, &event); i++) {
		nearest_offer(&nearest, event.name);
		if (event.alias)
			nearest_offer(&nearest, event.alias);
	}
	vector_for_each(pmu, &resolver->pmus) {
		char with_slashes[NEAREST_NAME_SIZE];

		snprintf(with_slashes, sizeof(with_slashes), "%s//", pmu->name);
		nearest_offer_as(&nearest, pmu->name, has_terms ? pmu->name : with_slashes);
		vector_for_each(alias, &pmu->aliases)
			nearest_offer(&nearest, *alias);
	}
	/* If tracefs is unreadable, suggest only the other names. */
	ringtap_error_free(tracefs_find(resolver->tracefs, &tracefs)
				   ?: tracepoints_offer(tracefs, &nearest));
	return nearest_advise(&nearest,
			      error_new(RINGTAP_ERROR_NOT_FOUND, "this machine has no %s '%s'",
					has_terms ? "PMU or event" : "event", name),
			      "see what there is with: ringtap list");
}

struct ringtap_error *resolve_name(struct resolver *resolver, const char *name, const char *terms)
{
	size_t first = resolver->events->specs.count;
	struct perf_event_attr attr = { 0 };
	struct ringtap_error *error = NULL;

	if (generic_event_find(name, &attr))
		return add_generic(resolver, &attr, terms ?: "");
	vector_for_each(pmu, &resolver->pmus) {
		if (terms && pmu_answers_to(pmu, name))
			error = add_on_pmu(resolver, first, pmu, terms);
		else if (name_list_find(&pmu->aliases, name))
			error = add_alias(resolver, first, pmu, name, terms ?: "");
		if (error)
			return error;
	}
	return resolver->events->specs.count > first ? NULL : unknown_name(resolver, name, terms);
}
