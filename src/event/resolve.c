#include "event/resolve.h"

#include <stdio.h>

#include "event/generic.h"
#include "event/terms.h"
#include "event/trace_pmu.h"
#include "event/tracepoint.h"
#include "event/vendor.h"

bool resolver_knows(const struct resolver *resolver, const char *name)
{
	struct perf_event_attr unused;

	vector_for_each(pmu, &resolver->pmus)
		if (name_list_find(&pmu->aliases, name))
			return true;
	return generic_event_find(name, &unused) || time_event_find(name);
}

bool resolver_has_pmu(const struct resolver *resolver, const char *name)
{
	vector_for_each(pmu, &resolver->pmus)
		if (pmu_answers_to(pmu, name))
			return true;
	return false;
}

static struct ringtap_error *add_time(struct resolver *resolver, enum time_event time,
				      const char *terms)
{
	struct event_spec *spec = events_append(resolver->events);

	if (!spec)
		return error_no_memory();
	*spec = (struct event_spec){
		.attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY },
		.count_unit.unit = "ns",
		.time = time,
	};
	return terms_apply(spec, NULL, terms);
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

/* `code` may be NULL. */
static struct ringtap_error *configure(struct event_spec *spec, const struct pmu *pmu,
				       const struct vendor_code *code, const char *terms)
{
	spec->attr.type = pmu->type;
	spec->attr.config = trace_default_config(pmu);
	spec->is_hardware = pmu->is_core;
	spec->has_aux = pmu_traces(pmu);
	if (code)
		vendor_code_apply(code, spec);
	if (!(spec->pmu = strdup(pmu->name)))
		return error_no_memory();
	return terms_apply(spec, pmu, terms);
}

/*
 * PMUs that partition the CPUs and count in the same unit form one event. Any other PMU gets its
 * own.
 */
static struct ringtap_error *add_on_pmu(struct resolver *resolver, size_t first,
					const struct pmu *pmu, const struct vendor_code *code,
					const char *terms)
{
	AUTO(event_spec_release) struct event_spec made = { 0 };
	struct ringtap_events *events = resolver->events;
	struct ringtap_error *error = configure(&made, pmu, code, terms);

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
	struct ringtap_error *error = add_on_pmu(resolver, first, pmu, NULL, all);

	free(all);
	return error;
}

/* The kernel will refuse it, as it does `cycles` on a machine without counters. */
static struct ringtap_error *add_without_pmu(struct resolver *resolver,
					     const struct vendor_code *code, const char *terms)
{
	struct event_spec *spec = events_append(resolver->events);

	if (!spec)
		return error_no_memory();
	spec->attr.type = code->type;
	spec->is_hardware = true;
	vendor_code_apply(code, spec);
	return terms_apply(spec, NULL, terms);
}

struct ringtap_error *resolve_vendor_name(struct resolver *resolver, const char *name,
					  const char *terms)
{
	size_t first = resolver->events->specs.count;
	AUTO_VECTOR vendor_codes codes = { 0 };
	struct ringtap_error *error = libpfm_encode(name, &codes);

	vector_for_each(pmu, &resolver->pmus) {
		const struct vendor_code *code = vendor_code_for(&codes, pmu);

		if (code && !error)
			error = add_on_pmu(resolver, first, pmu, code, terms ?: "");
	}
	if (error || resolver->events->specs.count > first)
		return error;
	return add_without_pmu(resolver, codes.items, terms ?: "");
}

static void offer_vendor_name(void *nearest, const char *name, const char *description)
{
	(void)description;
	nearest_offer(nearest, name);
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
	for (enum time_event time = TIME_DURATION; time < TIME_EVENTS; time++)
		nearest_offer(&nearest, time_event_name(time));
	libpfm_visit(true, offer_vendor_name, &nearest);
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
			      libpfm_is_usable()
				      ? "see what there is with: ringtap list"
				      : "see 'ringtap list'; for the vendor's names, " VENDOR_CURE);
}

struct ringtap_error *resolve_name(struct resolver *resolver, const char *name, const char *terms)
{
	size_t first = resolver->events->specs.count;
	struct perf_event_attr attr = { 0 };
	struct ringtap_error *error = NULL;

	if (generic_event_find(name, &attr))
		return add_generic(resolver, &attr, terms ?: "");
	if (time_event_find(name))
		return add_time(resolver, time_event_find(name), terms ?: "");
	vector_for_each(pmu, &resolver->pmus) {
		if (terms && pmu_answers_to(pmu, name))
			error = add_on_pmu(resolver, first, pmu, NULL, terms);
		else if (name_list_find(&pmu->aliases, name))
			error = add_alias(resolver, first, pmu, name, terms ?: "");
		if (error)
			return error;
	}
	return resolver->events->specs.count > first ? NULL : unknown_name(resolver, name, terms);
}
