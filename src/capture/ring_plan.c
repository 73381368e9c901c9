#include "capture/ring_plan.h"

#include <inttypes.h>
#include <stdio.h>

/* A ring holds this many milliseconds of samples, for when its reader is kept waiting. */
enum {
	RING_MILLISECONDS = 50
};
#define RING_SIZE_MIN (256 * KIB)
#define RING_SIZE_MAX (64 * MIB)
#define SIDEBAND_RING_SIZE (256 * KIB)
#define AUX_RING_SIZE (4 * MIB)
enum {
	RING_SAMPLES_LEAST = 15,
	RING_SAMPLES_AMPLE = 48,
	STACK_WINDOW_MODEST = 8192
};

static struct ringtap_error *add_stations(struct tap *tap)
{
	AUTO_VECTOR id_list tids = { 0 };

	if (!tap->is_per_thread) {
		vector_for_each(cpu, &tap->target.cpus)
			if (!ring_set_add(&tap->rings, *cpu, -1))
				return error_no_memory();
		return NULL;
	}
	if (!target_list_threads(&tap->target, &tids))
		return error_no_memory();
	vector_for_each(tid, &tids)
		if (!ring_set_add(&tap->rings, -1, *tid))
			return error_no_memory();
	return NULL;
}

/*
 * Number of samples that a ring must hold. The stack window shrinks to fit, down to 8 KB.
 */
static size_t samples_to_fit(const struct perf_event_attr *attr)
{
	return MIN(MAX(sampling_rate(attr) / 10, RING_SAMPLES_LEAST), RING_SAMPLES_AMPLE);
}

static uint64_t room_wanted(const struct perf_event_attr *attr)
{
	uint64_t samples = sampling_rate(attr) * RING_MILLISECONDS / 1000;

	if (attr->context_switch)
		return 4 * MIB;
	return MAX(samples, samples_to_fit(attr)) * sampling_record_size(attr);
}

static size_t pages_wanted(const struct tap *tap, enum ring_role role, size_t asked)
{
	size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * page_size();
	size_t limit = MIN(RING_SIZE_MAX,
			   MIN(memory / 32, 1024 * MIB) / MAX(tap->rings.stations.count, 1));
	size_t size = MAX(role == RING_OVERWRITE ? 4 * MIB : RING_SIZE_MIN, page_size());
	uint64_t needed = 0;
	bool is_used = false;

	vector_for_each(event, &tap->set.events) {
		is_used |= event->role == role;
		if (event->role == role && role != RING_AUX)
			needed += room_wanted(&event->spec.attr);
	}
	if (role == RING_OVERWRITE)
		needed *= 4;
	while (size < needed && 2 * size <= limit)
		size *= 2;
	while (size > limit && size > MAX(RING_SIZE_MIN / 4, page_size()))
		size /= 2;
	return is_used ? asked ?: size / page_size() : 0;
}

/* Returns the smallest window that had to shrink, or 0. */
static uint32_t fit_windows(struct tap *tap)
{
	uint32_t shrunk = 0;

	vector_for_each(event, &tap->set.events) {
		uint32_t *window = &event->spec.attr.sample_stack_user;
		size_t size = tap->rings.pages[event->role] * page_size();
		/* Whatever was asked for, two samples must fit, and their other fields. */
		size_t most = size / 2 - MIN(size / 4, 2 * KIB);

		if (!event->spec.stack_window)
			most = MIN(most, MAX(size / samples_to_fit(&event->spec.attr),
					     STACK_WINDOW_MODEST));
		if (*window > most)
			shrunk = *window = (uint32_t)most & ~7U;
	}
	return shrunk;
}

/* Raw stacks fill an overwrite ring much sooner than anyone expects. */
static void tell_reach(struct tap *tap)
{
	uint64_t bytes_a_second = 0;

	vector_for_each(event, &tap->set.events) {
		const struct perf_event_attr *attr = &event->spec.attr;

		if (event->role == RING_OVERWRITE && attr->freq && sampling_has_window(attr))
			bytes_a_second += sampling_rate(attr) * sampling_record_size(attr);
	}
	uint64_t size = tap->rings.pages[RING_OVERWRITE] * page_size();

	if (size < bytes_a_second)
		log_notice(
			&tap->log,
			"a snapshot reaches back only %" PRIu64
			" ms on a busy CPU: for more, lower `frequency`, raise `ring_pages`, or shrink stacks with `call_graph`",
			size * 1000 / bytes_a_second);
}

static struct ringtap_error *map_rings(struct tap *tap,
				       const struct ringtap_session_options *options)
{
	struct ring_set *rings = &tap->rings;
	enum ring_role main_role = tap_event(tap, 0)->role;
	char cure[96] = "";

	rings->owner = sampling_carrier(&tap->sampling);
	for (enum ring_role role = 0; role < RING_ROLES; role++)
		rings->pages[role] = pages_wanted(tap, role, options->ring_pages);
	rings->pages[RING_SIDEBAND] =
		MAX(SIDEBAND_RING_SIZE / (options->per_thread ? 4 : 1) / page_size(), 1);
	rings->least_pages = 2;
	rings->aux_pages =
		rings->pages[RING_AUX] ? options->aux_pages ?: AUX_RING_SIZE / page_size() : 0;
	rings->aux_snapshots = options->aux_snapshots;

	size_t wanted = rings->pages[main_role];
	struct ringtap_error *error = ring_set_map(rings);

	if (error)
		return error;
	uint32_t window = fit_windows(tap);
	size_t kilobytes = rings->pages[main_role] * page_size() / KIB;

	if (rings->pages[main_role] < wanted)
		snprintf(cure, sizeof(cure),
			 "; raise the locked-memory limit (ulimit -l) for larger rings");
	if (window)
		log_notice(&tap->log,
			   "rings of %zu KB leave room for only %u bytes of each stack%s",
			   kilobytes, window, cure);
	else if (*cure && (options->ring_pages || 4 * rings->pages[main_role] < wanted))
		log_notice(&tap->log, "using smaller rings, of %zu KB%s", kilobytes, cure);
	tell_reach(tap);
	return NULL;
}

struct ringtap_error *ring_plan(struct tap *tap, const struct ringtap_session_options *options)
{
	return add_stations(tap) ?: map_rings(tap, options);
}
