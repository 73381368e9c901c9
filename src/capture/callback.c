/* Draining a session into the caller's own function. */
#include "recorder/features.h"
#include "capture/session.h"

struct callback {
	ringtap_record_fn *visit;
	void *context;
	struct ringtap_session *session;
};

static bool take_sample(void *sink, struct sample *sample, enum sample_form form)
{
	const struct callback *callback = sink;

	(void)form; /* the caller gets both the record as it is and its chain */
	sample->symbolizer = callback->session->symbolizer;
	sample->tracepoints = &callback->session->tracepoints;
	callback->visit(
		callback->context,
		&(struct ringtap_record){ sample->record, sample->fields.time, &sample->fields });
	return true;
}

static bool take_record(void *sink, const struct perf_event_header *record)
{
	const struct callback *callback = sink;
	uint64_t time = record_time(callback->session->tracker.merge.layout, record);

	callback->visit(callback->context,
			&(struct ringtap_record){ .header = record, .time = time });
	return true;
}

static const struct ringtap_event *find_event(void *session, uint32_t index)
{
	return ringtap_session_event(session, index);
}

/* Returns false if memory ran out. */
static bool load_trace_formats(struct ringtap_session *session)
{
	session->tracepoints = (struct tracepoint_catalog){ .metadata = &session->metadata,
					   .log = &session->log,
					   .source_name = "tracefs",
					   .find_event = find_event,
					   .owner = session };
	vector_for_each(event, &session->events)
		if (event->attr->type == PERF_TYPE_TRACEPOINT)
			return features_add_events(&session->metadata, session) &&
			       !metadata_failed(&session->metadata);
	return true;
}

/* Time order, and the caller's own thread, take a single reader. */
static struct ringtap_error *prepare(struct ringtap_session *session)
{
	if (session->crew.readers.count)
		return error_new(RINGTAP_ERROR_INVALID, "the session belongs to a recorder");
	if (session->rings.pages[RING_AUX])
		return error_advise(
			error_new(RINGTAP_ERROR_UNSUPPORTED,
				  "a hardware trace is not delivered as records"),
			"drain the session with a recorder, or read the trace with ringtap_aux_map()");
	if (!load_trace_formats(session))
		return error_no_memory();
	session->options.readers = session->options.affinity = RINGTAP_GROUPING_ALL;
	struct ringtap_error *error = crew_assemble(session);

	session->is_read_by_caller = !error;
	return error;
}

static struct ringtap_error *start_naming(struct ringtap_session *session)
{
	if (!(session->symbolizer = symbolizer_new(&session->processes, &session->log)))
		return error_no_memory();
	symbolizer_use_dwarf(session->symbolizer, session->options.inline_frames,
			     session->options.source_lines);
	return NULL;
}

struct ringtap_error *ringtap_session_read(struct ringtap_session *session,
					   enum ringtap_reach reach, ringtap_record_fn *visit,
					   void *context)
{
	static const struct sink_operations operations = { .take_sample = take_sample,
							   .take_record = take_record };
	struct callback callback = { visit, context, session };
	struct ringtap_error *error = session->is_read_by_caller ? NULL : prepare(session);

	if (!error && !session->symbolizer)
		error = start_naming(session);
	if (error)
		return error;
	struct reader *reader = session->crew.readers.items;

	if (reader->sink)
		return error_new(RINGTAP_ERROR_INVALID,
				 "a session cannot be read from within its own callback");
	reader->operations = &operations;
	reader->sink = &callback;
	error = reach == RINGTAP_REACH_SNAPSHOT
			? session_snapshot(session)
			: session_drain(session, reach == RINGTAP_REACH_ALL);
	reader->sink = NULL;
	return error;
}
