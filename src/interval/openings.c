/* An interval from its opening to its sample. */
#include "interval/pairing.h"

/* Too short for a thread to move to another CPU, lose two events there, and move back. */
#define BRIEF (20 * MICROSECOND)

enum {
	/* Waits for the kernel's locks nest, as an interrupt or a lock's own lock adds one. */
	DEPTH_LIMIT = 8
};

bool sample_keep(struct kept_sample *kept, const struct sample *sample, enum stack_part part)
{
	const struct ringtap_sample *fields = &sample->fields;
	uint32_t first = 0;

	while (part == STACK_PART_USER && first < fields->chain_length &&
	       fields->chain[first] != PERF_CONTEXT_USER)
		first++;
	const size_t length = fields->chain_length - first;

	if (!vector_reserve(&kept->chain, length))
		return false;
	if (length)
		memcpy(kept->chain.items, fields->chain + first, length * sizeof(uint64_t));
	kept->chain.count = length;
	kept->pid = fields->pid;
	kept->tid = fields->tid;
	kept->cpu = fields->cpu;
	kept->time = fields->time;
	kept->in_kernel = part == STACK_PART_ALL && sample_in_kernel(sample);
	kept->ip = part == STACK_PART_ALL ? fields->ip : length > 1 ? kept->chain.items[1] : 0;
	kept->end = sample->end;
	kept->has_return_addresses = sample->has_return_addresses;
	kept->has_exact_kernel_callers = sample->has_exact_kernel_callers;
	return true;
}

void pairing_revive(const struct pairing *pairing, const struct kept_sample *kept,
		    struct sample *sample)
{
	static const struct perf_event_header headers[] = {
		{ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(*headers) },
		{ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, sizeof(*headers) },
	};

	sample_clear(sample);
	sample->fields.event = pairing->event;
	sample->fields.pid = kept->pid;
	sample->fields.tid = kept->tid;
	sample->fields.cpu = kept->cpu;
	sample->fields.time = kept->time;
	sample->fields.ip = kept->ip;
	sample->fields.chain = kept->chain.items;
	sample->fields.chain_length = (uint32_t)kept->chain.count;
	sample->record = &headers[kept->in_kernel];
	sample->has_return_addresses = kept->has_return_addresses;
	sample->has_exact_kernel_callers = kept->has_exact_kernel_callers;
	sample->source = pairing->source;
	if (kept->chain.count)
		sample_set_end(sample, kept->end);
	process_table_attribute(pairing->source->processes, sample);
}

struct opening *track_find(struct track *track, uint64_t slot)
{
	for (size_t i = 0; i < track->depth; i++)
		if (track->openings.items[i].slot == slot)
			return &track->openings.items[i];
	return NULL;
}

struct opening *pairing_open(struct pairing *pairing, struct track *track, uint64_t slot)
{
	struct opening *earlier = track_find(track, slot)
					  ?: track->depth == DEPTH_LIMIT ? track->openings.items
									 : NULL;

	if (unlikely(earlier))
		pairing_abandon(pairing, earlier, RINGTAP_INTERVAL_NO_END);
	if (!vector_extend(&track->openings, track->depth + 1))
		return NULL;
	struct opening *opening = &track->openings.items[track->depth++];

	opening->slot = slot;
	opening->has_waker = false;
	opening->interval = (struct interval){
		.fields = { .kind = pairing->options.kind, .type = "", .owner = -1, .vcpu = -1 },
		.pairing = pairing,
		.track = track,
	};
	return opening;
}

void pairing_drop(struct opening *opening)
{
	struct track *track = opening->interval.track;
	struct opening *last = &track->openings.items[--track->depth];

	if (unlikely(opening != last)) {
		const struct opening spare = *opening;

		*opening = *last;
		*last = spare;
	}
}

static void deliver(struct pairing *pairing, const struct opening *opening,
		    enum ringtap_interval_state state, uint64_t length)
{
	struct interval interval = opening->interval;
	struct sample sample, waker;

	interval.fields.state = state;
	if (state == RINGTAP_INTERVAL_NO_END || state == RINGTAP_INTERVAL_OPEN)
		interval.fields.result = interval.fields.error = 0;
	if (pairing->is_declined || !interval.fields.name ||
	    (pairing->left_out && opening->start.pid == pairing->left_out) ||
	    length < pairing->options.least_duration ||
	    (pairing->options.only_failures && !interval.fields.error))
		return;
	const char *name = interval.label ?: interval.fields.name;

	pairing_revive(pairing, &opening->start, &sample);
	sample.fields.period = length;
	sample.state = name + strlen(name) + 1;
	sample.interval = &interval.fields;
	if (opening->has_waker) {
		pairing_revive(pairing, &opening->waker, &waker);
		interval.fields.waker = &waker.fields;
	}
	pairing->is_declined = !pairing->visit(
		pairing->context,
		&(struct ringtap_record){ sample.record, sample.fields.time, &sample.fields });
}

void pairing_abandon(struct pairing *pairing, struct opening *opening,
		     enum ringtap_interval_state state)
{
	deliver(pairing, opening, state, 0);
	pairing_drop(opening);
}

bool pairing_is_unbroken_since(const struct pairing *pairing, uint64_t time)
{
	const struct ringtap_source *source = pairing->source;

	return !source->is_in_gap && time >= source->last_gap && time >= source->last_loss;
}

/*
 * A ring reports a loss ahead of its own next record. So only a thread that changes CPUs can pass
 * one unnoticed, and for those the recorder's spans say when any ring was losing.
 */
void pairing_close(struct pairing *pairing, struct opening *opening, uint64_t time, int32_t cpu)
{
	const uint64_t start = opening->start.time;
	const bool has_stayed = cpu == opening->start.cpu && time - start < BRIEF &&
				start >= pairing->source->last_loss;

	if (likely(time >= start && (has_stayed || pairing_is_unbroken_since(pairing, start)))) {
		deliver(pairing, opening, RINGTAP_INTERVAL_WHOLE, time - start);
		pairing_drop(opening);
		return;
	}
	deliver(pairing, opening, RINGTAP_INTERVAL_NO_END, 0);
	opening->start.time = time;
	opening->start.chain.count = opening->start.ip = 0;
	opening->has_waker = false;
	opening->interval.fields.ran = opening->interval.fields.slept = 0;
	pairing_abandon(pairing, opening, RINGTAP_INTERVAL_NO_START);
}

/* A loss at the very end has no record, so after any loss an open interval may have ended. */
void pairing_finish(struct pairing *pairing)
{
	const struct ringtap_source *source = pairing->source;
	const struct ringtap_health *health = ringtap_source_health(pairing->source);
	const uint64_t end = MAX(pairing->latest, source->seen_until);
	const bool has_lost = health->lost || health->dropped || health->lost_sideband;

	map_for_each(slot, &pairing->tracks) {
		for (struct track *track = slot->pointer; track->depth;) {
			struct opening *opening = track->openings.items;
			const uint64_t start = opening->start.time;
			const bool is_sure = !has_lost && start >= source->last_gap && start <= end;

			deliver(pairing, opening,
				is_sure ? RINGTAP_INTERVAL_OPEN : RINGTAP_INTERVAL_NO_END,
				is_sure ? end - start : 0);
			pairing_drop(opening);
		}
	}
}

const struct ringtap_interval *ringtap_sample_interval(const struct ringtap_sample *sample)
{
	return sample_of(sample)->interval;
}
