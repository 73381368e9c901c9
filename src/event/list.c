/* Lists the events of this machine. */
#include <stdio.h>

#include "base/file.h"
#include "event/generic.h"
#include "event/open.h"
#include "event/terms.h"
#include "event/tracepoint.h"
#include "event/vendor.h"

struct listing {
	ringtap_offer_fn *visit;
	void *context;
	pmu_list pmus;
};

static void offer(const struct listing *listing, const char *name, const char *detail)
{
	listing->visit(listing->context, name, detail ?: "");
}

/* Returns 0 if this thread can sample the event on some kind of core, or else the errno. */
static int try_to_open(struct event_spec *spec)
{
	int cause = 0;

	spec->attr.disabled = spec->attr.exclude_kernel = spec->attr.exclude_hv = 1;
	spec->attr.sample_period = 1000000;
	for (size_t i = 0; i < MAX(spec->variants.count, 1); i++) {
		int cpu = spec->variants.count ? spec->variants.items[i].cpus.items[0] : -1;
		AUTO_CLOSE int fd = event_open_spec(spec, (struct scope){ .cpu = cpu }, -1, true);

		if (fd >= 0)
			return 0;
		cause = errno;
	}
	return cause;
}

static struct ringtap_error *list_generic(const struct listing *listing, uint32_t type)
{
	struct generic_event event;

	for (size_t i = 0; generic_event_at(i, &event); i++) {
		AUTO(event_spec_release)
		struct event_spec spec = { .attr = { .type = type, .config = event.config },
					   .is_hardware = type != PERF_TYPE_SOFTWARE };

		if (event.type != type)
			continue;
		struct ringtap_error *error = pmu_list_spread(&listing->pmus, &spec);

		if (error)
			return error;
		int cause = try_to_open(&spec);

		if (cause == EACCES || cause == EPERM || cause == ENOSYS)
			return event_explain(cause, NULL, (struct scope){ .cpu = -1 });
		if (!cause)
			offer(listing, event.name, event.alias);
	}
	return NULL;
}

static struct ringtap_error *list_terms(const struct listing *listing, const struct pmu *pmu)
{
	AUTO(buffer_release) struct buffer terms = { 0 };
	char name[NEAREST_NAME_SIZE];

	vector_for_each(format, &pmu->formats)
		buffer_printf(&terms, "%s%s", terms.size ? "," : "terms: ", *format);
	if (terms.failed)
		return error_no_memory();
	snprintf(name, sizeof(name), "%s//", pmu->name);
	if (terms.size || pmu_traces(pmu))
		offer(listing, name, (const char *)terms.bytes);
	return NULL;
}

static bool is_probe(const struct pmu *pmu)
{
	return !strcmp(pmu->name, "kprobe") || !strcmp(pmu->name, "uprobe");
}

/*
 * A PMU such as msr or power cannot sample. One that this user may not open is assumed to be able
 * to.
 */
static bool only_counts(const struct pmu *pmu, const char *alias)
{
	AUTO(event_spec_release) struct event_spec spec = { .attr.type = pmu->type };
	struct ringtap_error *error =
		terms_apply(&spec, pmu, alias) ?: pmu_add_variant(pmu, &spec, &spec.attr);
	struct scope scope = { .cpu = -1 };

	if (error || pmu->is_core || pmu_traces(pmu)) {
		ringtap_error_free(error);
		return false;
	}
	if (spec.variants.count)
		scope = (struct scope){ .task = -1, .cpu = spec.variants.items[0].cpus.items[0] };
	spec.attr.disabled = 1;
	spec.attr.sample_period = 1000000;
	AUTO_CLOSE int fd = event_open_spec(&spec, scope, -1, false);

	return fd < 0 && (errno == EINVAL || errno == EOPNOTSUPP);
}

static struct ringtap_error *list_pmu(const struct listing *listing, const struct pmu *pmu)
{
	bool samples = !pmu->aliases.count;

	vector_for_each(alias, &pmu->aliases) {
		AUTO_FREE char *meaning = file_text("%s/events/%s", pmu->folder, *alias);
		char name[2 * NEAREST_NAME_SIZE];

		if (only_counts(pmu, *alias))
			continue;
		snprintf(name, sizeof(name), "%s/%s/", pmu->name, *alias);
		offer(listing, name, meaning);
		samples = true;
	}
	return samples ? list_terms(listing, pmu) : NULL;
}

static struct ringtap_error *list_pmus(const struct listing *listing)
{
	struct ringtap_error *error = NULL;

	vector_for_each(pmu, &listing->pmus)
		if (!error && !is_probe(pmu))
			error = list_pmu(listing, pmu);
	return error;
}

static void list_places(const struct listing *listing)
{
	if (pmu_list_find(&listing->pmus, "breakpoint"))
		offer(listing, "mem:ADDRESS[/LENGTH][:rwx]", "a hardware breakpoint");
	if (pmu_list_find(&listing->pmus, "kprobe")) {
		offer(listing, "kprobe:FUNCTION[+OFFSET]", "a call in the kernel");
		offer(listing, "kretprobe:FUNCTION", "its return");
	}
	if (pmu_list_find(&listing->pmus, "uprobe")) {
		offer(listing, "uprobe:PATH:FUNCTION[+OFFSET]", "a call in a program or library");
		offer(listing, "uretprobe:PATH:FUNCTION", "its return");
	}
}

static struct ringtap_error *offer_tracepoint(void *context, const struct tracepoint *tracepoint)
{
	offer(context, tracepoint->full_name, NULL);
	return NULL;
}

/*
 * Tracepoints are not test-opened: closing one takes tens of milliseconds, and there are thousands.
 */
static struct ringtap_error *list_tracepoints(struct listing *listing)
{
	AUTO_FREE char *root = NULL;
	struct ringtap_error *error =
		tracefs_find(NULL, &root)
			?: tracepoints_visit(root, "*", "*", offer_tracepoint, listing);

	error = error ?: tracefs_check_contents(root);
	return error ?: tracefs_check_privilege();
}

static void list_times(const struct listing *listing)
{
	static const char *const meanings[] = {
		[TIME_DURATION] = "the time that has passed",
		[TIME_USER] = "CPU time in user space",
		[TIME_SYSTEM] = "CPU time in the kernel",
	};

	for (enum time_event time = TIME_DURATION; time < TIME_EVENTS; time++)
		offer(listing, time_event_name(time), meanings[time]);
}

static struct ringtap_error *list_vendor_events(const struct listing *listing)
{
	bool has_core_pmu = false;

	if (!libpfm_is_usable())
		return error_advise(
			error_new(
				RINGTAP_ERROR_UNSUPPORTED,
				"the vendor's names come from libpfm.so.4, which cannot be loaded"),
			VENDOR_CURE);
	vector_for_each(pmu, &listing->pmus)
		has_core_pmu |= pmu->is_core;
	libpfm_visit(has_core_pmu, listing->visit, listing->context);
	return NULL;
}

static struct ringtap_error *list_kind(struct listing *listing, enum ringtap_event_kind kind)
{
	switch (kind) {
	case RINGTAP_EVENT_HARDWARE:
		return list_generic(listing, PERF_TYPE_HARDWARE);
	case RINGTAP_EVENT_CACHE:
		return list_generic(listing, PERF_TYPE_HW_CACHE);
	case RINGTAP_EVENT_SOFTWARE:
		return list_generic(listing, PERF_TYPE_SOFTWARE);
	case RINGTAP_EVENT_PMU:
		return list_pmus(listing);
	case RINGTAP_EVENT_PROBE:
		list_places(listing);
		return NULL;
	case RINGTAP_EVENT_TRACEPOINT:
		return list_tracepoints(listing);
	case RINGTAP_EVENT_TIME:
		list_times(listing);
		return NULL;
	case RINGTAP_EVENT_VENDOR:
		return list_vendor_events(listing);
	default:
		return error_new(RINGTAP_ERROR_INVALID, "there is no kind of event %d", (int)kind);
	}
}

struct ringtap_error *ringtap_events_offered(enum ringtap_event_kind kind, ringtap_offer_fn *visit,
					     void *context)
{
	struct listing listing = { .visit = visit, .context = context };
	struct ringtap_error *error =
		pmu_list_read(&listing.pmus, sysfs_root()) ?: list_kind(&listing, kind);

	pmu_list_release(&listing.pmus);
	return error;
}
