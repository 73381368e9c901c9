#include "capture/spans.h"

#include "format/managed.h"

#include "format/notes.h"

/* Time between notes that a span goes on. A killed recorder loses that much of an open wait. */
#define HEARTBEAT (250 * MILLISECOND)
/* A new span takes a look at every thread, which would add to an overload. */
#define SHORTEST_LOSS (50 * MILLISECOND)

static bool are_kept(const struct spans *spans)
{
	return spans->tap->times_waits || spans->tap->has_tracepoints;
}

static bool send_notes(struct spans *spans)
{
	struct buffer *notes = &spans->notes;

	if (notes->size)
		buffer_add(&spans->tracker->outbox, notes->bytes, notes->size);
	buffer_release(notes);
	return !spans->tracker->outbox.failed;
}

static bool add_note(struct spans *spans, const struct note *note)
{
	note_encode(note, &spans->notes);
	spans->noted = MAX(spans->noted, note->time);
	return !spans->notes.failed;
}

static bool mark(struct spans *spans, enum span_mark value, uint64_t time)
{
	return add_note(spans,
			&(struct note){ .kind = PRIVATE_SPAN, .time = time, .value = value });
}

static bool mark_beginning(struct spans *spans, uint64_t time)
{
	return mark(spans, spans->tap->target.is_on_some_cpus ? SPAN_BEGINS_IN_PART : SPAN_BEGINS,
		    time);
}

/* The note's time follows the reading, so that any switch that could have spoilt it is earlier. */
static bool note_if_blocked(struct spans *spans, struct reader *reader, const struct thread *thread)
{
	static const struct perf_event_header header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
							 sizeof(header) };
	struct sample sample = {
		.fields = { .pid = thread->pid, .tid = thread->tid, .time = tap_now(spans->tap) },
		.record = &header,
		.thread = thread,
	};
	const char state = proc_thread_state(thread->tid);

	if (!state || strchr("RZX", state))
		return true;
	if (!unwinder_unwind_blocked(reader->unwinder, &sample) ||
	    (sample.fields.chain_length && reader->locations &&
	     !locations_find_stack(reader->locations, &sample)))
		return false;
	if (sample.fields.chain_length > NOTE_PAYLOAD_LIMIT / sizeof(uint64_t)) {
		sample.fields.chain_length = NOTE_PAYLOAD_LIMIT / sizeof(uint64_t);
		sample_set_end(&sample, STACK_END_TOO_DEEP);
	}
	for (uint32_t i = 0; sample.has_managed_frames && i < sample.fields.chain_length; i++)
		if (is_managed_address(sample.fields.chain[i]))
			runtimes_describe(reader->runtimes, sample.fields.chain[i],
					  tap_now(spans->tap), &spans->notes);
	reader->counts.samples++;
	health_count_stack(&reader->counts, sample.fields.stack);
	return add_note(spans, &(struct note){ PRIVATE_BLOCKED, tap_now(spans->tap), thread->pid,
					       thread->tid, sample.end,
					       cursor_over(sample.fields.chain,
							   sample.fields.chain_length *
								   sizeof(uint64_t)) });
}

/* The table also knows threads that are only related to those that are sampled. */
static bool is_sampled(const struct spans *spans, const struct thread *thread)
{
	if (thread->exited || thread->tid <= 0 ||
	    map_number(&spans->tap->attachment.closed, (uint32_t)thread->tid))
		return false;
	if (!target_is_tasks(&spans->tap->target) ||
	    map_number(&spans->tap->attachment.attached, (uint32_t)thread->tid))
		return true;
	return spans->tap->sampling.inherits &&
	       (thread->born || spans->tap->target.kind != TARGET_THREADS);
}

static bool take_census(struct spans *spans, struct reader *reader)
{
	if (spans->tap->target.is_on_some_cpus || !spans->tap->times_waits)
		return true;
	map_for_each(slot, &spans->tracker->processes.threads)
		if (is_sampled(spans, slot->pointer) &&
		    !note_if_blocked(spans, reader, slot->pointer))
			return false;
	return true;
}

bool spans_begin(struct spans *spans, uint64_t time)
{
	if (!are_kept(spans) || spans->is_open)
		return true;
	/* A command that has yet to start has no threads. */
	spans->owes_census = spans->tracker->processes.threads.count;
	spans->is_open = true;
	spans->since = time;
	return spans->tap->overwrites || mark_beginning(spans, time);
}

bool spans_end(struct spans *spans, uint64_t time)
{
	if (!spans->is_open || spans->tap->overwrites)
		return true;
	spans->is_open = false;
	spans->lost_since = 0;
	return mark(spans, SPAN_ENDS, MAX(time, spans->noted));
}

bool spans_check_losses(struct spans *spans, uint64_t now, bool is_crowded, uint64_t shed)
{
	if (!are_kept(spans) || spans->tap->overwrites)
		return true;
	const bool has_shed = shed > spans->records_shed;
	const bool has_lost = ((is_crowded || spans->was_crowded || spans->lost_since) &&
			       tap_has_lost_pairs(spans->tap, &spans->records_lost)) ||
			      has_shed;
	/* What the last pass has shed is older than that pass. Otherwise all was well up to it. */
	const uint64_t sound_until = has_shed ? spans->pass_before : spans->tracker->horizon;

	spans->records_shed = shed;
	spans->was_crowded = is_crowded;
	spans->pass_before = spans->tracker->horizon;
	if (has_lost && !spans->lost_since) {
		spans->lost_since = spans->is_open ? now : 0;
		return mark(spans, SPAN_LOSES, MAX(sound_until, spans->since + 1)) &&
		       send_notes(spans);
	}
	if (has_lost || !spans->lost_since || now < spans->lost_since + SHORTEST_LOSS)
		return true;
	return spans_end(spans, now) && spans_begin(spans, spans->noted);
}

static bool add_due_notes(struct spans *spans, struct reader *reader, uint64_t now)
{
	if (!spans->is_open || spans->tap->overwrites)
		return true;
	if (spans->owes_census) {
		spans->owes_census = false;
		return take_census(spans, reader);
	}
	return now < spans->noted + HEARTBEAT || mark(spans, SPAN_GOES_ON, now);
}

bool spans_follow(struct spans *spans, struct reader *reader, uint64_t now)
{
	return add_due_notes(spans, reader, now) && send_notes(spans);
}

bool spans_note_snapshot(struct spans *spans, struct reader *reader, uint64_t oldest, uint64_t now)
{
	const uint64_t since = MAX(spans->since, oldest);

	if (!spans->is_open || !spans->tap->overwrites)
		return true;
	if (!mark_beginning(spans, since) || !take_census(spans, reader))
		return false;
	spans->since = MAX(now, spans->noted);
	return mark(spans, SPAN_ENDS, spans->since);
}
