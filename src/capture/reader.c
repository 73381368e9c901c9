#include "capture/reader.h"

#include "format/managed.h"

/*
 * A batch of this size is copied without merging. Readers of the file sort it.
 */
enum {
	SPAN_THRESHOLD = 128 * 1024
};
enum {
	SOURCE_LIMIT = 1 << 18,
	FRESH_LIMIT = 1 << 14,
	STRANGER_LIMIT = 64
};

bool reader_prepare(struct reader *reader, bool joins, struct joiner *joiner,
		    struct runtimes *runtimes)
{
	const struct tap *tap = reader->tap;

	reader->merge.layout = tap_layout(tap);
	reader->unwinder = unwinder_new(
		(struct rule_source){ architecture_native(), reader->processes->binaries, true },
		joins, joiner);
	reader->runtimes = runtimes;
	if (reader->unwinder)
		unwinder_invite(reader->unwinder, runtimes_as_guest(runtimes));
	reader->samples_by_event = calloc(tap->event_count, sizeof(uint64_t));
	return reader->unwinder && reader->samples_by_event &&
	       merge_reserve(&reader->merge, 2 * tap->rings.stations.count + 1);
}

void reader_release(struct reader *reader)
{
	vector_release(&reader->stations);
	vector_release(&reader->fresh.all);
	vector_release(&reader->strangers);
	map_release(&reader->told);
	map_release(&reader->first_sources);
	map_release(&reader->redundant_sources);
	buffer_release(&reader->note);
	merge_release(&reader->merge);
	unwinder_free(reader->unwinder);
	free(reader->samples_by_event);
}

#define WAKE_UP UINT32_MAX

/* The index of the sample's event among those that were asked for, or WAKE_UP. */
static uint32_t event_of(const struct tap *tap, const struct perf_event_header *record)
{
	if (likely(tap->event_count == 1))
		return 0;
	uintptr_t index = map_number(&tap->events_by_id, record_id(tap_layout(tap), record)) - 1;

	if (index - FIRST_EVENT < tap->event_count)
		return (uint32_t)index - FIRST_EVENT;
	return index && index == tap->wake_up_event ? WAKE_UP : 0;
}

/*
 * A thread with both inherited events and its own gives each sample twice. The source that was
 * opened first, and so has the lower id, sees all that the other ever will. Once a thread has shown
 * both, the younger is redundant: neither its samples nor its losses count.
 */
static bool is_duplicate(struct reader *reader, const struct sample *sample, int cpu)
{
	uint64_t key = (uint64_t)sample->fields.event << 48 | (uint64_t)(uint16_t)cpu << 32 |
		       (uint32_t)sample->fields.tid;
	/* A tid may be used again, by a thread with other sources. */
	key = hash_u64(key) ^
	      (sample->thread && sample->thread->tid == sample->fields.tid ? sample->thread->born
									   : 0);
	uintptr_t source = map_number(&reader->first_sources, key);

	if (map_number(&reader->redundant_sources, sample->id))
		return true;
	if (source == sample->id)
		return false;
	if (source) {
		reader->found_redundant = true;
		reader->ran_out_of_memory |=
			!map_set_number(&reader->redundant_sources, MAX(source, sample->id), 1) ||
			!map_set_number(&reader->first_sources, key, MIN(source, sample->id));
		return true;
	}
	if (reader->first_sources.count == SOURCE_LIMIT)
		map_release(&reader->first_sources);
	reader->ran_out_of_memory |= !map_set_number(&reader->first_sources, key, sample->id);
	return false;
}

/*
 * Some kernels give a wake-up to the woken thread's events too, with the registers and stack of
 * whoever was running. Nothing is read or kept of a program outside the target.
 */
static bool is_outsider(const struct tap *tap, const struct sample *sample)
{
	const char *system = tap_event(tap, sample->fields.event)->spec.system;

	return tap->target.kind != TARGET_CPUS && system && !strcmp(system, "sched");
}

static void attribute(struct reader *reader, struct sample *sample)
{
	id_list *strangers = &reader->strangers;
	int32_t pid = sample->fields.pid;

	process_table_attribute(reader->processes, sample);
	if (likely(sample->thread))
		return;
	if (is_outsider(reader->tap, sample)) {
		sample->registers = NULL;
		sample->stack_size = 0;
	} else if (pid > 0 && strangers->count < STRANGER_LIMIT &&
		   (!strangers->count || *vector_last(strangers) != pid)) {
		reader->ran_out_of_memory |= !vector_push(strangers, pid);
	}
}

void reader_settle_locations(struct reader *reader)
{
	vector_for_each(fresh, &reader->fresh.all)
		if (reader->locations &&
		    !locations_add(reader->locations, (struct location){ .binary = fresh->binary,
									 .place = fresh->place }))
			reader->ran_out_of_memory = true;
	reader->fresh.all.count = 0;
	reader->ran_out_of_memory |= reader->fresh.ran_out_of_memory;
}

bool reader_renew_locations(struct reader *reader)
{
	map_release(&reader->told);
	unwinder_note_places(reader->unwinder, &reader->fresh);
	return (reader->locations = locations_new(reader->processes));
}

/* The unwinder has noted the outer frames already. */
static void note_locations(struct reader *reader, const struct sample *sample)
{
	const uint32_t inner = sample->fields.chain_length - sample->noted_frames;

	if (unlikely(reader->fresh.all.count >= FRESH_LIMIT))
		reader_settle_locations(reader);
	if (reader->locations && (inner || !sample->noted_frames) &&
	    !locations_find_inner(reader->locations, sample, inner))
		reader->ran_out_of_memory = true;
}

static enum sample_form unwind(struct reader *reader, struct sample *sample,
			       const struct event_spec *spec)
{
	if (!(spec->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
		return SAMPLE_AS_IS;
	if (spec->follows_frame_pointers) {
		unwinder_adopt_chain(reader->unwinder, sample);
		return SAMPLE_UNWOUND;
	}
	/* A raw stack is unwound too, to count it and to know which names to store. */
	unwinder_unwind(reader->unwinder, sample);
	return reader->tap->keeps_raw_stacks ? SAMPLE_TRIMMED : SAMPLE_UNWOUND;
}

/* Returns false if the sink could not take a note that the sample needs. */
static bool describe_managed_frames(struct reader *reader, const struct sample *sample)
{
	for (uint32_t i = 0; i < sample->fields.chain_length; i++) {
		const uint64_t address = sample->fields.chain[i];

		if (!is_managed_address(address) || map_number(&reader->told, address))
			continue;
		reader->note.size = 0;
		runtimes_describe(reader->runtimes, address, sample->fields.time - 1,
				  &reader->note);
		if (!reader->note.failed && !reader->operations->take_record(
						    reader->sink, (const void *)reader->note.bytes))
			return false;
		reader->ran_out_of_memory |=
			reader->note.failed || !map_set_number(&reader->told, address, 1);
	}
	return true;
}

static const struct thread *woken_by(const struct reader *reader,
				     const struct ringtap_sample *sample, uint32_t tid_at)
{
	if (sample->raw_size < tid_at + sizeof(uint32_t))
		return NULL;
	return process_table_version(reader->processes,
				     (int32_t)load_u32((const char *)sample->raw + tid_at),
				     sample->time);
}

static bool is_about_target(const struct reader *reader, const struct event_spec *spec,
			    const struct ringtap_sample *sample)
{
	return spec->woken_at ? woken_by(reader, sample, spec->woken_at)
			      : process_table_thread(reader->processes, sample->pid, sample->tid,
						     sample->time);
}

static void read_wake_up(struct reader *reader, const struct perf_event_header *record)
{
	const struct tap *tap = reader->tap;
	struct sample sample;

	if (!sample_decode(&tap->set.events.items[tap->wake_up_event].layout, record, &sample))
		return;
	const struct thread *woken = woken_by(reader, &sample.fields, tap->wake_ups.tid_at);

	if (!woken)
		return;
	reader->note.size = 0;
	note_encode(&(struct note){ .kind = PRIVATE_WOKEN,
				    .time = sample.fields.time,
				    .pid = woken->pid,
				    .tid = woken->tid },
		    &reader->note);
	reader->ran_out_of_memory |= reader->note.failed;
	if (!reader->note.failed &&
	    !reader->operations->take_record(reader->sink, (const void *)reader->note.bytes))
		reader->counts.lost_sideband++;
}

static void read_sample(struct reader *reader, const struct perf_event_header *record, int cpu)
{
	const struct tap *tap = reader->tap;
	uint32_t index = event_of(tap, record);
	struct sample sample;

	if (unlikely(index == WAKE_UP)) {
		read_wake_up(reader, record);
		return;
	}
	if (unlikely(!sample_decode(&tap_event(tap, index)->layout, record, &sample))) {
		reader->counts.dropped++;
		return;
	}
	if (unlikely(tap_event(tap, index)->spec.sees_all_tasks) &&
	    !is_about_target(reader, &tap_event(tap, index)->spec, &sample.fields))
		return;
	sample.fields.event = index;
	attribute(reader, &sample);
	if (unlikely(tap->attachment.may_count_twice) && sample.fields.tid > 0 &&
	    is_duplicate(reader, &sample, cpu))
		return;
	const enum sample_form form = unwind(reader, &sample, &tap_event(tap, index)->spec);

	if ((unlikely(sample.has_managed_frames) && !describe_managed_frames(reader, &sample)) ||
	    !reader->operations->take_sample(reader->sink, &sample, form)) {
		reader->counts.dropped++;
		return;
	}
	note_locations(reader, &sample);
	reader->counts.samples++;
	reader->samples_by_event[index]++;
	health_count_stack(&reader->counts, sample.fields.stack);
	reader->tally.ends[sample.end]++;
	tally_cover(&reader->tally, sample.fields.time, sample.fields.time);
}

static void count_record(struct reader *reader, const struct perf_event_header *record, bool kept)
{
	const size_t aux_flags_at = sizeof(*record) + 16;

	if (record->type == PERF_RECORD_LOST)
		reader->counts.lost += record_lost_count(record);
	else if (record->type == PERF_RECORD_THROTTLE)
		reader->counts.throttled++;
	else if (record->type == PERF_RECORD_AUX &&
		 load_u64((const char *)record + aux_flags_at) & PERF_AUX_FLAG_TRUNCATED)
		reader->aux_was_truncated = true;
	else if (!kept)
		reader->counts.lost_sideband++;
}

void reader_read_merge(struct reader *reader, uint64_t horizon)
{
	for (const struct feed *feed; (feed = merge_next(&reader->merge, horizon));) {
		if (likely(feed->record->type == PERF_RECORD_SAMPLE))
			read_sample(reader, feed->record, feed->cpu);
		else
			count_record(reader, feed->record,
				     reader->operations->take_record(reader->sink, feed->record));
	}
}

/* Notes the location of a sample that is copied as part of a span. */
static void note_place_of(struct reader *reader, const struct perf_event_header *record,
			  uint32_t index)
{
	struct sample sample;

	if (sample_decode(&tap_event(reader->tap, index)->layout, record, &sample)) {
		sample.fields.event = index;
		attribute(reader, &sample);
		note_locations(reader, &sample);
	}
}

static void count_span(struct reader *reader, struct ringtap_span span, bool kept)
{
	/* The ip and the thread lie just before the time. */
	const size_t place_at = reader->merge.layout->sample_time_at - (size_t)16;
	uint64_t last_ip = 0, last_thread = 0, samples = 0, first_time = UINT64_MAX, last_time = 0;

	for (const struct perf_event_header *record; (record = ringtap_span_next(&span));) {
		uint64_t ip = load_u64((const char *)record + place_at);
		uint64_t thread = load_u64((const char *)record + place_at + 8);
		uint64_t time = load_u64((const char *)record + place_at + 16);
		uint32_t index = event_of(reader->tap, record);

		samples++;
		reader->samples_by_event[index] += kept;
		if (unlikely(ip != last_ip || thread != last_thread))
			note_place_of(reader, record, index);
		last_ip = ip;
		last_thread = thread;
		first_time = MIN(first_time, time);
		last_time = MAX(last_time, time);
	}
	*(kept ? &reader->counts.samples : &reader->counts.dropped) += samples;
	if (!kept)
		return;
	reader->tally.ends[STACK_END_NONE] += samples;
	tally_cover(&reader->tally, first_time, last_time);
}

/* Takes the samples that `rest` begins with. Finding their end brings them into the cache. */
static struct ringtap_span take_samples(struct ringtap_span *rest)
{
	struct ringtap_span ahead = { rest->start, MIN(rest->end, rest->start + SINK_SPAN_LIMIT) };
	struct ringtap_span samples = { rest->start, rest->start };

	for (const struct perf_event_header *record;
	     (record = ringtap_span_next(&ahead)) && record->type == PERF_RECORD_SAMPLE;)
		samples.end = ahead.start;
	rest->start = samples.end;
	return samples;
}

static void push_span(struct reader *reader, struct ringtap_span rest)
{
	const struct sink_operations *sink = reader->operations;

	for (const struct perf_event_header *record;;) {
		const struct ringtap_span samples = take_samples(&rest);

		if (samples.start < samples.end)
			count_span(reader, samples, sink->take_span(reader->sink, samples));
		else if ((record = ringtap_span_next(&rest)))
			count_record(reader, record, sink->take_record(reader->sink, record));
		else
			return;
	}
}

static void push_spans(struct reader *reader, struct ringtap_ring *ring)
{
	for (struct ringtap_span span; ringtap_ring_next(ring, &span);)
		push_span(reader, span);
	ringtap_ring_end(ring);
}

/* Bytes that the sink refuses stay in the ring, and the kernel marks the trace as truncated. */
static void read_aux_stream(struct reader *reader, uint32_t index)
{
	struct station *station = reader->tap->rings.stations.items[index];
	struct ringtap_aux_batch batch;

	if (!station->aux.data || station->aux.overwrites || !reader->operations->take_aux)
		return;
	batch = ringtap_aux_begin(&station->aux, SIZE_MAX);
	if (batch.size && reader->operations->take_aux(reader->sink, station, index, &batch))
		ringtap_aux_end(&station->aux, &batch);
}

static size_t batch_size(const struct ringtap_ring *ring)
{
	return ring ? ring->head - ring->position : 0;
}

void reader_read(struct reader *reader, uint64_t horizon)
{
	const struct tap *tap = reader->tap;
	const struct buffer *sideband = reader->tracker ? &reader->tracker->outbox : NULL;
	bool has_sideband = sideband && sideband->size;
	bool may_push = tap->needs_no_work && reader->operations->take_span;

	if (has_sideband)
		merge_add(&reader->merge,
			  (struct feed){
				  .span = { sideband->bytes, sideband->bytes + sideband->size } });
	vector_for_each(index, &reader->stations) {
		const struct station *station = tap->rings.stations.items[*index];
		size_t size = batch_size(station->rings[RING_SAMPLES]);

		if (size && (!may_push || size < SPAN_THRESHOLD))
			merge_add(&reader->merge,
				  (struct feed){ .ring = station->rings[RING_SAMPLES],
						 .cpu = station->cpu });
		if (batch_size(station->rings[RING_AUX]))
			merge_add(&reader->merge, (struct feed){ .ring = station->rings[RING_AUX],
								 .cpu = station->cpu });
	}
	reader_read_merge(reader, horizon);
	if (has_sideband)
		tracker_consume(reader->tracker, reader->merge.feeds.items[0].taken);
	merge_end(&reader->merge);

	vector_for_each(index, &reader->stations) {
		struct ringtap_ring *ring = tap->rings.stations.items[*index]->rings[RING_SAMPLES];

		if (batch_size(ring))
			push_spans(reader, ring);
		read_aux_stream(reader, *index);
	}
}
