/* While `top` runs: samples, updates, keys and signals. */
#include <poll.h>
#include <unistd.h>

#include "top/top.h"

/* What is left of a sample's weight after one update. */
static const double decay = 0.75;

/* The names and files of programs that have ended are dropped this often. */
#define NAME_LIFE (20 * SECOND)
/* That empties an annotation, so it waits for one that is open, up to this long. */
#define ANNOTATION_LIFE (600 * SECOND)

static bool discard(void *context, const struct ringtap_record *record)
{
	(void)context;
	(void)record;
	return true;
}

struct gathering {
	struct top *top;
	struct ringtap_error *error;
};

static bool gather(void *context, const struct ringtap_record *record)
{
	struct gathering *gathering = context;
	struct top *top = gathering->top;

	if (record->sample)
		gathering->error = ringtap_profile_add(top->profile, record->sample);
	if (record->sample && !gathering->error && top->source.profile)
		gathering->error = ringtap_profile_add(top->source.profile, record->sample);
	return !gathering->error;
}

static bool drain(struct top *top, enum ringtap_reach reach)
{
	struct ringtap_source *source = ringtap_session_source(top->session);
	struct gathering gathering = { top, NULL };

	if (top->is_paused)
		return !failed(ringtap_source_read(source, RINGTAP_REACH_ALL, discard, NULL));
	const bool was_read = !failed(
		ringtap_query_read(top->request.reading.query, source, reach, gather, &gathering));

	return !failed(gathering.error) && was_read;
}

static bool renew(struct ringtap_profile **profile)
{
	ringtap_profile_free(*profile);
	*profile = NULL;
	return !failed(ringtap_profile_new(profile));
}

static bool forget_names(struct top *top, uint64_t now)
{
	const bool is_annotating = top->screen && screen_is_annotating(top->screen);

	if (top->has_ended || now - top->forgotten < (is_annotating ? ANNOTATION_LIFE : NAME_LIFE))
		return true;
	top->forgotten = now;
	return (!top->screen || renew(&top->source.profile)) &&
	       !failed(ringtap_session_forget(top->session));
}

static bool fade(struct top *top, double factor)
{
	for (uint32_t i = 0; i < top->source.subject_count; i++)
		if (failed(ringtap_graph_fade(top->source.subjects[i].graph, factor)))
			return false;
	if (top->screen)
		screen_outdate(top->screen);
	return true;
}

/*
 * Moves the samples since the update before into the graphs. Fading, adding and drawing each take
 * a while, so the rings are emptied between them.
 */
static bool update(struct top *top)
{
	if (!fade(top, top->request.forgets ? 0 : decay) || !drain(top, RINGTAP_REACH_ALL))
		return false;
	uint64_t now = monotonic_now(), reduced = 0;

	if (top->request.reading.frames != FRAMES_ALL &&
	    failed(ringtap_query_keep_own_frames(top->request.reading.query, top->profile,
						 &reduced)))
		return false;
	top->reduced += reduced;
	for (uint32_t i = 0; i < top->source.subject_count; i++) {
		const struct screen_subject *subject = &top->source.subjects[i];
		struct top_count *event = &top->counts[i];
		uint64_t samples =
			ringtap_query_samples(top->request.reading.query, subject->event);

		event->rate = (uint64_t)((double)(samples - event->samples) * 1e9 /
					 (double)(now - top->updated));
		event->samples = samples;
		if (failed(ringtap_graph_add(subject->graph, top->profile, subject->event)))
			return false;
	}
	top->health = *ringtap_session_health(top->session);
	top->updated = now;
	top->is_leaving |= ++top->updates == top->request.updates;
	return renew(&top->profile) && forget_names(top, now) &&
	       (top->is_interactive ? drain(top, RINGTAP_REACH_SETTLED) : top_print_tables(top));
}

/* The screen keeps its last picture until the user leaves. */
static bool finish(struct top *top)
{
	top->has_ended = true;
	top->source.is_growing = false;
	top->is_leaving |= !top->is_interactive || top->request.updates;
	return drain(top, RINGTAP_REACH_ALL) && (top->is_paused || update(top));
}

static bool forget_samples(struct top *top)
{
	return fade(top, 0) && renew(&top->source.profile);
}

static bool take_keys(struct top *top, int events)
{
	if (events & ~POLLIN) {
		launch_interrupt(&top->launch, SIGHUP);
		return true;
	}
	for (int key; !top->is_leaving && (key = terminal_key()) != PRESS_NONE;) {
		const enum screen_wish wish = screen_press(top->screen, key);

		if (wish == WISH_FAILED || (wish == WISH_FORGET && !forget_samples(top)))
			return false;
		top->is_paused ^= wish == WISH_PAUSE;
		top->is_leaving = wish == WISH_LEAVE;
	}
	return true;
}

/* In milliseconds, rounded up; -1 if there is to be none. */
static int time_to_update(const struct top *top)
{
	uint64_t passed = monotonic_now() - top->updated;

	if (top->has_ended || top->is_paused)
		return -1;
	if (passed >= top->request.delay)
		return 0;
	uint64_t left = top->request.delay - passed;

	return (int)((left < SECOND ? left : SECOND) / MILLISECOND) + 1;
}

/* Sets `*has_changed` if the screen is out of date. */
static bool take_turn(struct top *top, bool *has_changed)
{
	struct pollfd ready[] = {
		{ .fd = top->has_ended ? -1 : ringtap_session_fd(top->session), .events = POLLIN },
		{ .fd = top->launch.signals, .events = POLLIN },
		{ .fd = top->is_interactive ? STDIN_FILENO : -1, .events = POLLIN },
		{ .fd = top->output.pipe, .events = POLLIN },
	};

	poll(ready, COUNT_OF(ready), time_to_update(top));
	*has_changed = ready[1].revents || ready[2].revents;
	if (ready[1].revents)
		launch_take_signal(&top->launch);
	if (ready[2].revents && !take_keys(top, ready[2].revents))
		return false;
	if (ready[3].revents)
		top_hold_output(&top->output);
	if (top->has_ended)
		return true;
	if (ready[0].revents && !drain(top, RINGTAP_REACH_SETTLED))
		return false;
	if (launch_is_over(&top->launch) ||
	    (!top->request.session.command && ringtap_session_ended(top->session))) {
		*has_changed = true;
		return finish(top);
	}
	if (time_to_update(top))
		return true;
	*has_changed = true;
	return drain(top, RINGTAP_REACH_ALL) && update(top);
}

bool top_loop(struct top *top)
{
	top->updated = top->forgotten = monotonic_now();
	for (bool has_changed = true; !top->is_leaving && !top->launch.was_interrupted;)
		if ((top->is_interactive && has_changed && !screen_draw(top->screen)) ||
		    !take_turn(top, &has_changed))
			return false;
	return true;
}
