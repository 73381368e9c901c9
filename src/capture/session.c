/* A session's life: opening, starting, pausing, stopping, and its counts. */
#include "capture/session.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "base/options.h"
#include "capture/attach.h"
#include "capture/plan.h"

#define TICK (100 * MILLISECOND)
/* Deep stacks are joined, and blocked threads are found, only from the first pass on. */
#define FIRST_TICK (5 * MILLISECOND)

bool pacing_set_ticker(const struct pacing *pacing, long first)
{
	const struct itimerspec ticks = { .it_interval.tv_nsec = TICK, .it_value.tv_nsec = first };

	return timerfd_settime(pacing->ticker, 0, &ticks, NULL) == 0;
}

static struct ringtap_error *open_poller(struct pacing *pacing)
{
	struct epoll_event interest = { .events = EPOLLIN };

	if ((pacing->poller = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
	    (pacing->ticker = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) < 0 ||
	    !pacing_set_ticker(pacing, TICK) ||
	    epoll_ctl(pacing->poller, EPOLL_CTL_ADD, pacing->ticker, &interest))
		return error_system(errno, "cannot set up polling");
	return NULL;
}

/* A snapshot's samples are too old to be joined, and raw stacks are kept as they are. */
static struct ringtap_error *open_joiner(struct ringtap_session *session)
{
	struct pacing *pacing = &session->pacing;
	struct epoll_event interest = { .events = EPOLLIN, .data.ptr = &pacing->join_timer };
	uint64_t rate = 0;

	for (size_t i = 0; i < session->tap.event_count; i++) {
		const struct open_event *event = tap_event(&session->tap, i);

		if (event->role == RING_SAMPLES && event->spec.attr.sample_stack_user &&
		    !event->spec.follows_frame_pointers)
			rate = MAX(rate, sampling_rate(&event->spec.attr));
	}
	if (!rate || !session->pool_settings.joins || session->tap.keeps_raw_stacks)
		return NULL;
	pacing->join_timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (pacing->join_timer < 0 ||
	    epoll_ctl(pacing->poller, EPOLL_CTL_ADD, pacing->join_timer, &interest))
		return error_system(errno, "cannot set up polling");
	session->pool_settings.joiner = joiner_new(SECOND / rate, tap_clock, &session->tap);
	return session->pool_settings.joiner ? NULL : error_no_memory();
}

/* An overwrite ring's samples are read so late that nothing in the process can be trusted. */
static bool open_runtimes(struct ringtap_session *session)
{
	struct pool_settings *settings = &session->pool_settings;

	return session->tap.keeps_raw_stacks || session->tap.rings.pages[RING_OVERWRITE] ||
	       (settings->runtimes = runtimes_new(session->tracker.binaries, settings->joiner,
						  tap_clock, &session->tap));
}

static bool list_events(struct ringtap_session *session)
{
	const struct tap *tap = &session->tap;

	for (size_t i = 0; i < tap->event_count; i++) {
		const struct ringtap_event event = {
			.name = tap_event(tap, i)->spec.name,
			.attr = &tap_event(tap, i)->spec.attr,
			.is_waiting = tap->times_waits && i + 1 == tap->event_count,
		};

		if (!vector_push(&session->events, event))
			return false;
	}
	return true;
}

static struct ringtap_error *open_session(struct ringtap_session *session,
					  const struct ringtap_session_options *options)
{
	*session = (struct ringtap_session){
		.spans = { .tap = &session->tap, .tracker = &session->tracker },
		.pool_settings = { options->readers, options->affinity,
				   .joins = !options->no_join },
		.pacing = { .poller = -1,
			    .ticker = -1,
			    .join_timer = -1,
			    .least_drain = options->least_drain },
		.starts_paused = options->starts_paused,
		.aux_snapshot_size = options->aux_snapshot_size,
		.inline_frames = options->inline_frames,
		.source_lines = options->source_lines,
	};
	struct ringtap_error *error = open_poller(&session->pacing)
				      ?: tap_open(&session->tap, options, session->pacing.poller)
				      ?: open_joiner(session);

	if (!error && (!list_events(session) || !tracker_open(&session->tracker, &session->tap) ||
		       (!options->no_runtimes && !open_runtimes(session))))
		return error_no_memory();
	return error;
}

struct ringtap_error *ringtap_session_open(const struct ringtap_session_options *given,
					   struct ringtap_session **result)
{
	struct ringtap_session_options options;
	struct ringtap_error *error = options_import(&options, given);

	if (error)
		return error;
	struct ringtap_session *session = malloc(sizeof(*session));

	if (!session)
		return error_no_memory();
	if ((error = open_session(session, &options)))
		ringtap_session_close(session);
	else
		*result = session;
	return error;
}

void ringtap_session_close(struct ringtap_session *session)
{
	if (!session)
		return;
	pool_release(&session->pool);
	runtimes_free(session->pool_settings.runtimes);
	joiner_free(session->pool_settings.joiner);
	source_release(&session->source);
	metadata_release(&session->metadata);
	buffer_release(&session->spans.notes);
	tap_release(&session->tap);
	tracker_release(&session->tracker);
	vector_release(&session->events);
	release_descriptor(&session->pacing.poller);
	release_descriptor(&session->pacing.ticker);
	release_descriptor(&session->pacing.join_timer);
	free(session);
}

static struct ringtap_error *begin_span(struct ringtap_session *session)
{
	return spans_begin(&session->spans, tap_now(&session->tap)) ? NULL : error_no_memory();
}

static struct ringtap_error *end_span(struct ringtap_session *session)
{
	return spans_end(&session->spans, tap_now(&session->tap)) ? NULL : error_no_memory();
}

struct ringtap_error *ringtap_session_start(struct ringtap_session *session)
{
	struct ringtap_error *error = attach_start(&session->tap);

	if (!error && !pacing_set_ticker(&session->pacing, FIRST_TICK))
		return error_system(errno, "cannot set up polling");
	return error ?: session->starts_paused ? NULL : begin_span(session);
}

struct ringtap_error *ringtap_session_enable(struct ringtap_session *session, const char *name,
					     bool enabled)
{
	if (name || session->tap.is_stopped)
		return attach_enable(&session->tap, name, enabled);
	return enabled ? attach_enable(&session->tap, NULL, true) ?: begin_span(session)
		       : end_span(session) ?: attach_enable(&session->tap, NULL, false);
}

bool session_end_span(struct ringtap_session *session, bool *was_open)
{
	*was_open = session->spans.is_open;
	return spans_end(&session->spans, tap_now(&session->tap));
}

bool session_resume_span(struct ringtap_session *session)
{
	return spans_begin(&session->spans, session->spans.noted);
}

void session_note_gap(struct ringtap_session *session)
{
	session->tracker.has_gap = true;
}

struct ringtap_error *session_stop(struct ringtap_session *session)
{
	struct ringtap_error *error = end_span(session);

	return error_first(error, tap_stop(&session->tap));
}

int ringtap_session_fd(const struct ringtap_session *session)
{
	return session->pacing.poller;
}

bool ringtap_session_ended(const struct ringtap_session *session)
{
	return attach_has_ended(&session->tap);
}

bool ringtap_session_triggered(struct ringtap_session *session)
{
	bool was = session->tracker.is_triggered;

	session->tracker.is_triggered = false;
	return was;
}

const struct ringtap_event *ringtap_session_event(struct ringtap_session *session, uint32_t index)
{
	if (index >= session->events.count)
		return NULL;
	struct ringtap_event *event = &session->events.items[index];

	event->samples = 0;
	vector_for_each(reader, &session->pool.readers)
		event->samples += reader->samples_by_event[index];
	return event;
}

struct ringtap_health session_counts(const struct ringtap_session *session)
{
	struct ringtap_health counts = pool_counts(&session->pool);

	counts.lost_sideband += session->tracker.lost;
	return counts;
}

/* A ring reports a loss only ahead of the next record that fits, but the events count them all. */
const struct ringtap_health *ringtap_session_health(struct ringtap_session *session)
{
	struct ringtap_health counts = session_counts(session), exact = counts;

	exact.lost = 0;
	exact.lost_sideband -= session->tracker.lost;
	exact.lost_is_exact = tap_count_losses(&session->tap, &exact.lost, &exact.lost_sideband);
	session->health = exact.lost_is_exact ? exact : counts;
	session->health.rings_had_room = !counts.lost && !session->pacing.was_crowded;
	session->clock_totals = clock_totals_read(&session->tracker, &session->pool);
	clock_totals_compare(&(struct clock_totals){ 0 }, &session->clock_totals, &session->health);
	return &session->health;
}
