/* A session as a source: its rings, drained into the caller's own function. */
#include <poll.h>

#include "capture/session.h"
#include "event/event_features.h"

struct delivery {
	struct ringtap_session *session;
	ringtap_visit_fn *visit;
	void *context;
	bool is_declined; /* the caller wants no more */
	bool ran_out_of_memory;
};

static struct ringtap_session *session_of(struct ringtap_source *source)
{
	return (struct ringtap_session *)source;
}

static void give(struct delivery *delivery, const struct ringtap_record *record)
{
	if (!delivery->is_declined && !delivery->ran_out_of_memory)
		delivery->is_declined = !delivery->visit(delivery->context, record);
}

static void give_sample(struct delivery *delivery, const struct sample *sample)
{
	give(delivery,
	     &(struct ringtap_record){ sample->record, sample->fields.time, &sample->fields });
}

static void give_made(struct delivery *delivery)
{
	for (struct sample *wait; (wait = source_next_made(&delivery->session->source));)
		give_sample(delivery, wait);
}

static bool take_sample(void *sink, struct sample *sample, enum sample_form form)
{
	struct delivery *delivery = sink;
	struct ringtap_source *source = &delivery->session->source;

	(void)form; /* the caller gets both the record as it is and its chain */
	delivery->ran_out_of_memory |= !source_take_sample(source, sample);
	if (!source_holds_back(source, sample))
		give_sample(delivery, sample);
	return true;
}

static bool take_record(void *sink, const struct perf_event_header *record)
{
	struct delivery *delivery = sink;
	struct ringtap_source *source = &delivery->session->source;
	const struct layout *layout = tap_layout(&delivery->session->tap);
	struct note note;

	if (record_is_note(record)) {
		delivery->ran_out_of_memory |=
			note_decode(record, false, &note) && !source_take_note(source, &note);
	} else {
		delivery->ran_out_of_memory |= !source_take_record(source, record);
		give(delivery,
		     &(struct ringtap_record){ record, record_time(layout, record), NULL });
	}
	give_made(delivery);
	return true;
}

static struct ringtap_error *describe(struct ringtap_source *source)
{
	struct ringtap_session *session = session_of(source);

	if (!metadata_has(&session->metadata, FEATURE_TRACING_DATA))
		feature_add_tracing_data(&session->metadata, &session->tap.set);
	return metadata_failed(&session->metadata) ? error_no_memory() : NULL;
}

/* Time order, and the caller's own thread, take a single reader. */
static struct ringtap_error *prepare(struct ringtap_session *session)
{
	struct pool_settings settings = session->pool_settings;

	if (session->pool.readers.count &&
	    (session->pool.readers.items->sink || session->tracker.horizon))
		return error_new(RINGTAP_ERROR_INVALID, "the session belongs to a recorder");
	if (session->tap.rings.pages[RING_AUX])
		return error_advise(
			error_new(RINGTAP_ERROR_UNSUPPORTED,
				  "a hardware trace is not delivered as records"),
			"drain the session with a recorder, or read the trace with ringtap_aux_map()");
	struct ringtap_error *error = describe(&session->source);

	if (error)
		return error;
	/* A recorder that failed to open has left its readers. */
	pool_release(&session->pool);
	session->pool = (struct pool){ 0 };
	settings.readers = settings.affinity = RINGTAP_GROUPING_ALL;
	error = pool_open(&session->pool, &session->tracker, &settings);
	session->is_read_by_caller = !error;
	return error;
}

static struct ringtap_error *read_rings(struct ringtap_source *source, enum ringtap_reach reach,
					ringtap_visit_fn *visit, void *context)
{
	static const struct sink_operations operations = { .take_sample = take_sample,
							   .take_record = take_record };
	struct ringtap_session *session = session_of(source);
	struct delivery delivery = { .session = session, .visit = visit, .context = context };
	struct ringtap_error *error = session->is_read_by_caller ? NULL : prepare(session);

	if (error || (!source->symbolizer &&
		      !source_start_naming(source, session->inline_frames, session->source_lines)))
		return error ?: error_no_memory();
	struct reader *reader = session->pool.readers.items;

	if (reader->sink)
		return error_new(RINGTAP_ERROR_INVALID,
				 "a session cannot be read from within its own callback");
	reader->operations = &operations;
	reader->sink = &delivery;
	error = reach == RINGTAP_REACH_SNAPSHOT
			? session_snapshot(session)
			: session_drain(session, reach == RINGTAP_REACH_ALL);
	if (!error && reach != RINGTAP_REACH_SETTLED) {
		source->seen_until = session->tracker.horizon;
		lives_split_all(&source->lives, session->tracker.horizon);
		give_made(&delivery);
	}
	reader->sink = NULL;
	return error ?: delivery.ran_out_of_memory ? error_no_memory() : NULL;
}

static bool wait_for_rings(struct ringtap_source *source)
{
	const struct ringtap_session *session = session_of(source);

	if (ringtap_session_ended(session))
		return false;
	poll(&(struct pollfd){ .fd = ringtap_session_fd(session), .events = POLLIN }, 1, -1);
	return true;
}

static struct ringtap_event *find_event(struct ringtap_source *source, uint32_t index)
{
	struct ringtap_session *session = session_of(source);

	return ringtap_session_event(session, index) ? &session->events.items[index] : NULL;
}

static const struct ringtap_health *find_health(struct ringtap_source *source)
{
	return ringtap_session_health(session_of(source));
}

struct ringtap_source *ringtap_session_source(struct ringtap_session *session)
{
	static const struct source_operations operations = { read_rings, wait_for_rings,
							     find_event, find_health,
							     NULL,	 describe };
	const struct tap *tap = &session->tap;

	if (!session->source.operations)
		session->source = (struct ringtap_source){
			.operations = &operations,
			.name = "the session",
			.log = &tap->log,
			.processes = &session->tracker.processes,
			.metadata = &session->metadata,
			.layout = tap_layout(tap),
			.clock = tap_clock,
			.clock_context = tap,
			.command =
				tap->target.kind == TARGET_COMMAND ? tap->target.ids.items[0] : 0,
			.waiting_event = tap->times_waits ? (uint32_t)tap->event_count - 1 : 0,
		};
	return &session->source;
}

struct callback {
	ringtap_record_fn *visit;
	void *context;
};

static bool call_back(void *context, const struct ringtap_record *record)
{
	const struct callback *callback = context;

	callback->visit(callback->context, record);
	return true;
}

struct ringtap_error *ringtap_session_read(struct ringtap_session *session,
					   enum ringtap_reach reach, ringtap_record_fn *visit,
					   void *context)
{
	return read_rings(ringtap_session_source(session), reach, call_back,
			  &(struct callback){ visit, context });
}
