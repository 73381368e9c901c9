#include "capture/spans.h"

#include "capture/session.h"
#include "format/notes.h"

/* A file whose recorder is killed has its open waits up to this long before. */
#define HEARTBEAT (250 * MILLISECOND)

static bool add_note(struct ringtap_session *session, const struct note *note)
{
	note_encode(note, &session->spans.notes);
	session->spans.noted = note->time;
	return !session->spans.notes.failed;
}

static bool mark(struct ringtap_session *session, enum span_mark value, uint64_t time)
{
	return add_note(session,
			&(struct note){ .kind = PRIVATE_SPAN, .time = time, .value = value });
}

static bool mark_beginning(struct ringtap_session *session, uint64_t time)
{
	return mark(session, session->target.is_on_some_cpus ? SPAN_BEGINS_IN_PART : SPAN_BEGINS,
		    time);
}

/* The note's time follows the reading, so that any switch that could have spoilt it is earlier. */
static bool note_if_blocked(struct ringtap_session *session, const struct thread *thread)
{
	static const struct perf_event_header header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
							 sizeof(header) };
	struct reader *reader = session->crew.readers.items;
	struct sample sample = {
		.fields = { .pid = thread->pid, .tid = thread->tid, .time = session_now(session) },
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
	reader->counts.samples++;
	health_count_stack(&reader->counts, sample.fields.stack);
	return add_note(session, &(struct note){ PRIVATE_BLOCKED, session_now(session), thread->pid,
						 thread->tid, sample.end,
						 cursor_over(sample.fields.chain,
							     sample.fields.chain_length *
								     sizeof(uint64_t)) });
}

/* The table also knows threads that are only related to those that are sampled. */
static bool is_sampled(const struct ringtap_session *session, const struct thread *thread)
{
	if (thread->exited || thread->tid <= 0 ||
	    map_number(&session->target.closed, (uint32_t)thread->tid))
		return false;
	if (!target_is_tasks(&session->target) ||
	    map_number(&session->target.attached, (uint32_t)thread->tid))
		return true;
	return session->sampling.inherits &&
	       (thread->born || session->target.kind != TARGET_THREADS);
}

static bool take_census(struct ringtap_session *session)
{
	if (session->target.is_on_some_cpus)
		return true;
	map_for_each(slot, &session->processes.threads)
		if (is_sampled(session, slot->pointer) && !note_if_blocked(session, slot->pointer))
			return false;
	return true;
}

bool spans_begin(struct ringtap_session *session, uint64_t time)
{
	struct spans *spans = &session->spans;

	if (!session->options.off_cpu || spans->is_open)
		return true;
	/* A command that has yet to start has no threads. */
	spans->owes_census = session->processes.threads.count;
	spans->is_open = true;
	spans->since = time;
	return session->options.overwrite || mark_beginning(session, time);
}

bool spans_end(struct ringtap_session *session, uint64_t time)
{
	struct spans *spans = &session->spans;

	if (!spans->is_open || session->options.overwrite)
		return true;
	spans->is_open = false;
	return mark(session, SPAN_ENDS, MAX(time, spans->noted));
}

static bool add_due_notes(struct ringtap_session *session, uint64_t now)
{
	struct spans *spans = &session->spans;

	if (!spans->is_open || session->options.overwrite)
		return true;
	if (spans->owes_census) {
		spans->owes_census = false;
		return take_census(session);
	}
	return now < spans->noted + HEARTBEAT || mark(session, SPAN_GOES_ON, now);
}

bool spans_follow(struct ringtap_session *session, uint64_t now)
{
	struct buffer *notes = &session->spans.notes;

	if (!add_due_notes(session, now))
		return false;
	if (notes->size)
		buffer_add(&session->tracker.waiting, notes->bytes, notes->size);
	buffer_release(notes);
	return !session->tracker.waiting.failed;
}

bool spans_note_snapshot(struct ringtap_session *session, uint64_t oldest, uint64_t now)
{
	struct spans *spans = &session->spans;
	const uint64_t since = MAX(spans->since, oldest);

	if (!spans->is_open || !session->options.overwrite)
		return true;
	if (!mark_beginning(session, since) || !take_census(session))
		return false;
	spans->since = MAX(now, spans->noted);
	return mark(session, SPAN_ENDS, spans->since);
}
