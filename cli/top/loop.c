/* While `top` runs: samples, updates, keys and signals. */
#include <poll.h>
#include <unistd.h>

#include "top/terminal.h"
#include "top/top.h"

/* What is left of a sample's weight after one update. */
static const double decay = 0.75;

/* The names and files of programs that have ended are dropped this often. */
#define NAME_LIFE (20 * SECOND)

static bool discard(void *context, const struct ringtap_record *record)
{
	(void)context;
	(void)record;
	return true;
}

static bool drain(struct top *top, enum ringtap_reach reach)
{
	struct ringtap_source *source = ringtap_session_source(top->session);

	return !failed(top->is_paused
			       ? ringtap_source_read(source, RINGTAP_REACH_ALL, discard, NULL)
			       : ringtap_query_gather(top->request.reading.query, source, reach,
						      top->profile));
}

/* Moves the samples since the update before into the graphs. */
static bool update(struct top *top)
{
	uint64_t now = monotonic_now(), reduced = 0;

	if (top->request.reading.frames != FRAMES_ALL &&
	    failed(ringtap_query_keep_own_frames(top->request.reading.query, top->profile,
						 &reduced)))
		return false;
	top->reduced += reduced;
	for (uint32_t i = 0; i < top->event_count; i++) {
		struct top_event *event = &top->events[i];
		uint64_t samples = ringtap_query_samples(top->request.reading.query, event->index);

		event->rate = (uint64_t)((double)(samples - event->samples) * 1e9 /
					 (double)(now - top->updated));
		event->samples = samples;
		if (failed(ringtap_graph_fade(event->graph, top->request.forgets ? 0 : decay)
				   ?: ringtap_graph_add(event->graph, top->profile, event->index)))
			return false;
	}
	top->health = *ringtap_session_health(top->session);
	top->updated = now;
	top->is_leaving |= ++top->updates == top->request.updates;
	ringtap_profile_free(top->profile);
	top->profile = NULL;
	if (now - top->forgotten >= NAME_LIFE) {
		top->forgotten = now;
		if (failed(ringtap_session_forget(top->session)))
			return false;
	}
	return !failed(ringtap_profile_new(&top->profile)) &&
	       (top->is_interactive || top_print_tables(top));
}

/* The screen keeps its last picture until the user leaves. */
static bool finish(struct top *top)
{
	top->has_ended = true;
	top->is_leaving |= !top->is_interactive || top->request.updates;
	return drain(top, RINGTAP_REACH_ALL) && (top->is_paused || update(top));
}

static bool take_keys(struct top *top, int events)
{
	if (events & ~POLLIN) {
		launch_interrupt(&top->launch, SIGHUP);
		return true;
	}
	for (int key; !top->is_leaving && (key = terminal_key()) != PRESS_NONE;)
		if (!top_press(top, key))
			return false;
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
		if ((top->is_interactive && has_changed && !top_draw(top)) ||
		    !take_turn(top, &has_changed))
			return false;
	return true;
}
