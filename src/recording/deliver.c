/* Delivering records in time order: each updates the process table, or becomes a sample. */
#include "recording/recording.h"

/* How long, and how many, threads that have exited are remembered for samples that come late. */
#define HISTORY_TIME (10 * SECOND)
enum {
	HISTORY_COUNT = 32768,
	/* Once the process table is this large, only the very last are. */
	HISTORY_SIZE = 128 * MIB,
	LEAST_HISTORY_COUNT = 64
};
#define DEFERRED_LIMIT (32 * MIB)

static void count_losses(struct ringtap_recording *recording,
			 const struct perf_event_header *record)
{
	struct ringtap_health *health = &recording->health;
	struct losses losses;

	if (record->type == PERF_RECORD_LOST)
		recording->lost_in_rings += record_lost_count(record);
	else if (record->type == PERF_RECORD_LOST_SAMPLES)
		recording->lost_by_events += record_lost_count(record);
	else if (record->misc == PRIVATE_LOSSES &&
		 private_read_losses(perf_file_body(&recording->file, record), &losses))
		recording->losses = losses;
	health->lost = MAX(recording->lost_in_rings, recording->lost_by_events);
	if (recording->file.outline.is_ours && recording->losses.lost_is_exact)
		health->lost = recording->losses.lost;
	health->rings_had_room = recording->losses.rings_had_room && !recording->lost_in_rings;
	health->unsampled = recording->losses.unsampled;
	health->clock_time = recording->losses.clock_time;
	health->dropped = recording->losses.dropped;
	health->lost_sideband = recording->losses.lost_sideband;
}

static bool unwind_stack(struct ringtap_recording *recording, struct sample *sample)
{
	const char *machine = recording->info.architecture;
	const struct ringtap_sample given = sample->fields;

	if (!recording->unwinder)
		recording->unwinder = unwinder_new(
			(struct rule_source){ .architecture = machine ? architecture_named(machine)
								      : architecture_native(),
					      .binaries = recording->binaries },
			!recording->no_join, NULL);
	if (!recording->unwinder)
		return false;
	unwinder_unwind(recording->unwinder, sample);
	/* Where we got less far than the file's own chain, that is the better one. */
	if (sample->fields.stack == RINGTAP_STACK_CUT &&
	    sample->fields.chain_length < given.chain_length) {
		sample->fields = given;
		sample->has_return_addresses = true;
		sample_set_end(sample, STACK_END_UNCHECKED);
	}
	return !binary_store_ran_out_of_memory(recording->binaries);
}

static bool settle_stack(struct ringtap_recording *recording, struct sample *sample,
			 const struct layout *layout)
{
	/* hiperf and simpleperf unwind as they record, and leave the raw stack empty. */
	if (layout->sample_type & PERF_SAMPLE_STACK_USER &&
	    layout->sample_type & PERF_SAMPLE_REGS_USER &&
	    (!recording->dialect.kind || sample->stack_size))
		return unwind_stack(recording, sample);
	if (layout->sample_type & PERF_SAMPLE_CALLCHAIN) {
		unsigned end = (sample->record->misc & STACK_END_MASK) >> STACK_END_SHIFT;

		sample->has_return_addresses = !recording->file.outline.is_ours &&
					       !dialect_adjusts_callers(recording, layout);
		sample_set_end(sample, recording->file.outline.is_ours ? end : STACK_END_UNCHECKED);
		if (unlikely(sample->record->misc & SAMPLE_HAS_OVERFLOW) &&
		    recording->file.outline.is_ours)
			return overflow_decode(&recording->deep_stacks, sample);
	}
	return true;
}

static inline void count_elapsed(struct ringtap_recording *recording, uint64_t time)
{
	if (!recording->began)
		recording->began = time;
	if (time > recording->began)
		recording->info.elapsed = MAX(recording->info.elapsed, time - recording->began);
}

static inline void count_time(struct ringtap_recording *recording, uint64_t start, uint64_t end)
{
	struct ringtap_recording_facts *info = &recording->info;

	if (unlikely(!info->first_time || start < info->first_time)) {
		info->first_time = start;
		recording_find_date(recording);
	}
	info->last_time = MAX(info->last_time, end);
	if (unlikely(!recording->began))
		recording->began = start;
	count_elapsed(recording, end);
}

static void count_sample(struct ringtap_recording *recording, const struct sample *sample)
{
	recording->health.samples++;
	count_time(recording, sample->fields.time, sample->fields.time);
	/* Waits are counted as they end. */
	recording->events.items[sample->fields.event]->samples +=
		!recording->events.items[sample->fields.event]->is_waiting;
	recording->stack_ends[sample->end]++;
	health_count_stack(&recording->health, sample->fields.stack);
}

/* Steps to the next count in `counts`, and gives its event and how much it has grown. */
static bool next_count(struct ringtap_recording *recording, uint32_t *event, uint64_t *growth)
{
	const struct sample *sample = &recording->sample;
	const struct file_event *leader =
		recording->file.metadata.events.items[recording->counts_event];
	const uint64_t format = leader->attr.read_format;
	struct cursor *counts = &recording->counts;
	uint64_t value = cursor_u64(counts);

	if (!(format & PERF_FORMAT_GROUP))
		cursor_array(counts, (uint64_t)__builtin_popcountll(format & READ_FORMAT_TIMES), 8);
	uint64_t id = format & PERF_FORMAT_ID ? cursor_u64(counts) : sample->id;
	/* Threads that inherit an event share its id, and each has a count of its own. */
	uint64_t key = hash_u64(id) ^ (leader->attr.inherit ? (uint32_t)sample->fields.tid : 0);
	uint64_t before = map_number(&recording->last_counts, key);

	cursor_array(counts, (format & PERF_FORMAT_LOST) != 0, 8);
	*event = (uint32_t)map_number(&recording->file.events_by_id, id) - 1;
	*growth = value >= before ? value - before : value;
	return !value || map_set_number(&recording->last_counts, key, value);
}

/*
 * A sample that carries counts weighs what its own has grown by. The rest are for
 * deliver_pending().
 */
static bool begin_counts(struct ringtap_recording *recording, const struct layout *layout)
{
	struct sample *sample = &recording->sample;
	uint32_t event;

	recording->counts_event = sample->fields.event;
	recording->counts = cursor_over((const char *)sample->record + sample->counts_part.start,
					sample->counts_part.end - sample->counts_part.start);
	if (layout->read_format & PERF_FORMAT_GROUP)
		cursor_array(
			&recording->counts,
			1 + (uint64_t)__builtin_popcountll(layout->read_format & READ_FORMAT_TIMES),
			8);
	return next_count(recording, &event, &sample->fields.period);
}

static bool deliver_sample(struct ringtap_recording *recording,
			   const struct ordered_record *ordered, bool has_waited)
{
	const struct perf_event_header *record = ordered->header;
	const uint32_t event = (uint32_t)ordered->event;
	struct sample *sample = &recording->sample;
	const struct layout *layout =
		event == NO_EVENT ? NULL : &recording->file.metadata.events.items[event]->layout;

	if (unlikely(!layout || !sample_decode(layout, record, sample))) {
		if (!recording->info.damaged_samples++)
			recording->first_damaged = ordered->offset;
		return true;
	}
	sample->fields.event = event;
	if (unlikely(sample->fields.chain_length && !has_waited && sample_is_deferred(sample))) {
		if (recording->deferred.size > DEFERRED_LIMIT)
			deferred_give_up(&recording->deferred);
		return deferred_hold(&recording->deferred, sample);
	}
	process_table_attribute(&recording->processes, sample);
	if (unlikely(recording->dialect.kind) && !dialect_complete_sample(recording, sample))
		return false;
	if (!settle_stack(recording, sample, layout) ||
	    (has_waited && !deferred_complete(&recording->deferred, sample)) ||
	    (unlikely(layout->sample_type & PERF_SAMPLE_READ) && !begin_counts(recording, layout)))
		return false;
	count_sample(recording, sample);
	if (!source_take_sample(&recording->source, sample))
		return false;
	if (!source_holds_back(&recording->source, sample))
		recording->record =
			(struct ringtap_record){ record, sample->fields.time, &sample->fields };
	return true;
}

static void deliver_made(struct ringtap_recording *recording, struct sample *sample)
{
	const struct ringtap_sample *fields = &sample->fields;

	recording->events.items[fields->event]->samples += fields->is_wait;
	count_time(recording, fields->time, fields->time + (fields->is_wait ? fields->period : 0));
	recording->record =
		(struct ringtap_record){ sample->record, sample->fields.time, &sample->fields };
}

bool deliver_pending(struct ringtap_recording *recording)
{
	struct ringtap_sample *fields = &recording->sample.fields;
	struct sample *wait = source_next_made(&recording->source);

	if (wait) {
		deliver_made(recording, wait);
		return true;
	}

	/* Each other member of a leader's group that has counted since gets the same sample. */
	while (cursor_left(&recording->counts)) {
		if (!next_count(recording, &fields->event, &fields->period))
			return false;
		if (fields->event == NO_EVENT || !fields->period)
			continue;
		recording->events.items[fields->event]->samples++;
		recording->record =
			(struct ringtap_record){ recording->sample.record, fields->time, fields };
		return true;
	}
	const struct waiting_sample *waiting = deferred_take(&recording->deferred);

	return !waiting ||
	       deliver_sample(recording,
			      &(struct ordered_record){ .header = (void *)waiting->record,
							.event = (int16_t)waiting->event },
			      true);
}

static bool is_known_type(uint32_t type)
{
	return type <= RECORD_CALLCHAIN_DEFERRED ||
	       (type >= RECORD_FIRST_OF_FILES && type <= RECORD_LAST_KNOWN) ||
	       (type > SIMPLEPERF_RECORD_FIRST && type <= SIMPLEPERF_RECORD_LAST);
}

bool deliver_sideband(struct ringtap_recording *recording, const struct perf_event_header *record,
		      struct sideband *sideband)
{
	struct process_table *processes = &recording->processes;

	if (!recording->file.outline.is_ours)
		sideband->edition = 0;
	if (unlikely(processes->size + processes->expiries.count * sizeof(struct expiry) >
		     HISTORY_SIZE))
		process_table_prune(processes, UINT64_MAX, LEAST_HISTORY_COUNT);
	process_table_prune(processes, sideband->time - MIN(sideband->time, HISTORY_TIME),
			    HISTORY_COUNT);
	return (unlikely(recording->dialect.kind) ? dialect_apply(recording, record, sideband)
						  : process_table_apply(processes, sideband)) &&
	       processes->size <= MODEL_SIZE_LIMIT;
}

/* The samples of a chapter that was passed over. */
static void count_tally(struct ringtap_recording *recording, const struct note *note)
{
	struct tally tally;
	struct cursor by_event = tally_read_note(note, &tally);

	count_time(recording, tally.first_time, tally.last_time);
	for (enum stack_end end = 0; end < STACK_END_COUNT; end++) {
		recording->health.samples += tally.ends[end];
		recording->stack_ends[end] += tally.ends[end];
		health_count_stacks(&recording->health, stack_end_status(end), tally.ends[end]);
	}
	vector_for_each(event, &recording->events)
		(*event)->samples += cursor_u64(&by_event);
}

static bool follow_note(struct ringtap_recording *recording, const struct note *note)
{
	if (note->kind == PRIVATE_TALLY)
		count_tally(recording, note);
	if (note->kind == PRIVATE_UNFOLLOWED)
		return recording_note_unfollowed(recording, note);
	if (note->kind == PRIVATE_BLOCKED && recording->source.waiting_event) {
		recording->health.samples++;
		recording->stack_ends[note->value % STACK_END_COUNT]++;
		health_count_stack(&recording->health,
				   stack_end_status(note->value % STACK_END_COUNT));
	}
	return source_take_note(&recording->source, note);
}

bool deliver(struct ringtap_recording *recording, const struct ordered_record *ordered)
{
	const struct perf_event_header *record = ordered->header;
	struct sideband sideband;
	struct note note;

	if (unlikely(ordered->follows_loss))
		recording->source.last_loss = MAX(recording->source.last_loss, ordered->time);
	if (likely(record->type == PERF_RECORD_SAMPLE))
		return deliver_sample(recording, ordered, false);
	recording->record = (struct ringtap_record){ .header = record, .time = ordered->time };
	/* Under load, perf ends a round after every few samples. */
	if (record->type == RECORD_FINISHED_ROUND)
		return true;
	recording->info.unknown_records += !is_known_type(record->type);
	recording->health.throttled += record->type == PERF_RECORD_THROTTLE;
	if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES ||
	    record->type == RECORD_PRIVATE)
		count_losses(recording, record);
	recording->latest_time = MAX(recording->latest_time, ordered->time);
	if (record->type == PERF_RECORD_EXIT ||
	    (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC))
		count_elapsed(recording, ordered->time);
	if (!source_take_record(&recording->source, record))
		return false;
	if (recording_decode_note(recording, record, &note))
		return follow_note(recording, &note);
	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		return deferred_supply(&recording->deferred, record);
	return !sideband_decode(record, ordered->time, &sideband) ||
	       deliver_sideband(recording, record, &sideband);
}
