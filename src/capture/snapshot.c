/* Snapshots: reading the rings that the kernel overwrites. */
#include "capture/session.h"
#include "process/history.h"
#include "ring/overwrite.h"

static bool tell_first_sink(void *context, const struct sideband *sideband)
{
	struct ringtap_session *session = context;
	struct reader *reader = session->pool.readers.items;
	AUTO(buffer_release) struct buffer record = { 0 };

	sideband_encode(sideband, reader->merge.layout, &record);
	if (!record.failed && !reader->operations->take_record(reader->sink, (void *)record.bytes))
		reader->counts.lost_sideband++;
	return !record.failed;
}

static bool tell_history(struct ringtap_session *session, uint64_t since)
{
	session->told_until = session->tracker.latest + 1;
	return history_tell(&session->tracker.processes, since, tell_first_sink, session);
}

bool session_retell(struct ringtap_session *session)
{
	unfollowed_renew(&session->tap.unfollowed);
	session->told_until = 0;
	/* The history has only code, so the rest has to come from /proc. */
	session->tracker.has_gap |= session->tap.follows_data;
	return session->tap.only_overwrites || tell_history(session, 0);
}

static struct ringtap_error *pause_rings(struct ringtap_session *session, bool paused)
{
	struct ringtap_error *error = NULL;

	vector_for_each(station, &session->tap.rings.stations)
		if ((*station)->rings[RING_OVERWRITE])
			error = error_first(
				error, overwrite_pause((*station)->fds[RING_OVERWRITE], paused));
	return error;
}

/* The rings are paused only while they are copied, and unwound afterwards. */
static struct ringtap_error *read_overwrite_rings(struct ringtap_session *session)
{
	const size_t size = session->tap.rings.pages[RING_OVERWRITE] * page_size(),
		     count = session->tap.rings.stations.count;
	AUTO_FREE unsigned char *copies = reallocarray(NULL, count, size);
	AUTO_FREE struct ringtap_span *spans = calloc(count, sizeof(*spans));
	struct reader *reader = session->pool.readers.items;
	struct buffer *notes = &session->spans.notes;

	if (!copies || !spans)
		return error_no_memory();
	struct ringtap_error *error = pause_rings(session, true);
	const uint64_t paused_at = tap_now(&session->tap);
	uint64_t oldest = 0;

	/* Disabling an event has waited for its writers already. */
	if (!session->tap.is_stopped)
		overwrite_await_writers();
	for (size_t i = 0; i < count && !error; i++) {
		struct ringtap_ring *ring =
			session->tap.rings.stations.items[i]->rings[RING_OVERWRITE];

		if (ring)
			spans[i] = overwrite_snapshot(ring, copies + i * size);
		/* A ring that is nearly full has lost what came before. */
		if ((size_t)(spans[i].end - spans[i].start) >
		    size - MIN(size / 2, 2 * RECORD_SIZE_MAX))
			oldest = MAX(oldest, record_time(reader->merge.layout,
							 (const void *)spans[i].start));
	}
	error = error_first(error, pause_rings(session, false));
	if (error || (error = session_drain(session, true)))
		return error;
	if (!spans_note_snapshot(&session->spans, reader, oldest, paused_at))
		return error_no_memory();
	if (session->tap.only_overwrites && !tell_history(session, session->told_until))
		return error_no_memory();
	if (notes->size)
		merge_add(&reader->merge,
			  (struct feed){ .span = { notes->bytes, notes->bytes + notes->size } });
	for (size_t i = 0; i < count; i++)
		merge_add(&reader->merge,
			  (struct feed){ .span = spans[i],
					 .cpu = session->tap.rings.stations.items[i]->cpu });
	reader_read_merge(reader, UINT64_MAX);
	merge_end(&reader->merge);
	buffer_release(notes);
	return reader->ran_out_of_memory ||
			       binary_store_ran_out_of_memory(session->tracker.binaries)
		       ? error_no_memory()
		       : NULL;
}

/* A trace must be stopped for its PMU to say where it has got to. */
static struct ringtap_error *read_traces(struct ringtap_session *session, struct open_event *event)
{
	struct reader *reader = session->pool.readers.items;
	bool was_running = event->is_running;
	struct ringtap_error *error = open_event_enable(event, false);

	for (uint32_t i = 0;
	     i < session->tap.rings.stations.count && !error && reader->operations->take_aux; i++) {
		struct station *station = session->tap.rings.stations.items[i];

		if (!station->aux.data)
			continue;
		struct ringtap_aux_batch batch =
			ringtap_aux_begin(&station->aux, session->aux_snapshot_size ?: SIZE_MAX);

		if (batch.size && reader->operations->take_aux(reader->sink, station, i, &batch))
			ringtap_aux_end(&station->aux, &batch);
	}
	return error ?: open_event_enable(event, was_running);
}

struct ringtap_error *session_snapshot(struct ringtap_session *session)
{
	struct ringtap_error *error = NULL;

	vector_for_each(event, &session->tap.set.events)
		if (event->role == RING_AUX && session->tap.rings.aux_snapshots)
			error = read_traces(session, event);
	if (error)
		return error;
	return session->tap.rings.pages[RING_OVERWRITE] ? read_overwrite_rings(session)
							: session_drain(session, true);
}
