#include "push/push.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "push/batch.h"
#include "terminal/health.h"
#include "watching/launch.h"
#include "watching/selection.h"

/*
 * Cached symbols accumulate as programs come and go, so they are dropped now and then. Reloading is
 * cheap.
 */
enum {
	NAME_LIFE_PROFILES = 40
};
#define NAME_LIFE (600 * SECOND)

/* A JVM names its code only on request or at exit, so samples in unnamed code are held back. */
enum {
	WAITING_BATCHES = 32
};
#define LONGEST_WAIT (120 * SECOND)

struct push {
	const struct push_request *request;
	struct ringtap_session *session;
	struct push_sender *sender;

	struct push_lane prompt_lane, late_lane;

	struct push_batch named, nameless; /* the batches of the current interval */
	struct ringtap_error *error;	   /* the first error in adding a sample */
	/* The start of the current interval, on the monotonic clock. */
	uint64_t began;

	struct {
		struct push_batch batch;
		uint64_t since;
	} waiting[WAITING_BATCHES]; /* oldest first */
	size_t waiting_count;

	uint64_t name_age;
	unsigned name_uses;
	bool told_of_losses, told_of_unsampled;
};

static uint64_t calendar_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

struct push *push_open(const struct push_request *request, struct ringtap_session *session)
{
	if (ringtap_session_event(session, 1)) {
		refuse("--push sends one event", "run a recorder for each event");
		return NULL;
	}
	struct push *push = malloc(sizeof(*push));

	if (!push) {
		say("out of memory");
		return NULL;
	}
	*push = (struct push){ .request = request, .session = session, .began = monotonic_now() };
	if (!(push->sender = push_sender_start(request))) {
		free(push);
		return NULL;
	}
	push->prompt_lane = push->late_lane =
		(struct push_lane){ .sender = push->sender,
				    .event = ringtap_session_event(session, 0) };
	push->late_lane.parity = 1;
	return push;
}

void push_close(struct push *push)
{
	if (!push)
		return;
	if (push->sender)
		push_sender_finish(push->sender);
	ringtap_profile_free(push->named.profile);
	ringtap_profile_free(push->nameless.profile);
	for (size_t i = 0; i < push->waiting_count; i++)
		ringtap_profile_free(push->waiting[i].batch.profile);
	free(push);
}

static bool has_nameless_code(const struct ringtap_stack *stack)
{
	for (size_t i = 0; i < stack->count; i++)
		if (stack->frames[i]->kind == RINGTAP_KIND_GENERATED &&
		    stack->frames[i]->flags & RINGTAP_FRAME_UNNAMED)
			return true;
	return false;
}

/*
 * Symbolizing each sample on arrival spreads out the loading of symbols, during which the rings are
 * not drained.
 */
static bool take_record(void *context, const struct ringtap_record *record)
{
	struct push *push = context;
	const struct ringtap_stack *stack;

	if (record->sample && !(push->error = ringtap_sample_stack(record->sample, &stack)))
		push->error = push_batch_add(
			has_nameless_code(stack) ? &push->nameless : &push->named, record->sample);
	return !push->error;
}

static bool read_session(struct push *push, enum ringtap_reach reach)
{
	bool was_read = !failed(ringtap_source_read(ringtap_session_source(push->session), reach,
						    take_record, push));
	struct ringtap_error *error = push->error;

	push->error = NULL;
	return !failed(error) && was_read;
}

/*
 * Sends the batches that have waited long enough, and then the oldest until only `kept` are left.
 */
static bool send_waiting(struct push *push, size_t kept)
{
	while (push->waiting_count > kept ||
	       (push->waiting_count && monotonic_now() - push->waiting[0].since >= LONGEST_WAIT)) {
		if (!push_batch_send(&push->waiting[0].batch, &push->late_lane))
			return false;
		memmove(push->waiting, push->waiting + 1,
			--push->waiting_count * sizeof(*push->waiting));
	}
	return true;
}

static bool put_off_nameless(struct push *push)
{
	if (!send_waiting(push, WAITING_BATCHES - (push->nameless.profile != NULL)))
		return false;
	if (push->nameless.profile) {
		push->waiting[push->waiting_count].batch = push->nameless;
		push->waiting[push->waiting_count++].since = monotonic_now();
		push->nameless.profile = NULL;
	}
	return true;
}

/*
 * Drops the session's symbols when they are old. Waiting profiles refer to them, and so are sent
 * first.
 */
static bool age_names(struct push *push, uint64_t duration)
{
	push->name_age += duration;
	if ((++push->name_uses < NAME_LIFE_PROFILES || push->waiting_count) &&
	    push->name_age < NAME_LIFE)
		return true;
	if (!send_waiting(push, 0))
		return false;
	push->name_age = push->name_uses = 0;
	if (failed(ringtap_session_forget(push->session)))
		return false;
	malloc_trim(0);
	return true;
}

static bool end_interval(struct push *push)
{
	if (!read_session(push, RINGTAP_REACH_ALL))
		return false;
	uint64_t duration = monotonic_now() - push->began;

	push->named.start = push->nameless.start = calendar_now() - duration;
	push->named.duration = push->nameless.duration = duration;
	if (!push_batch_send(&push->named, &push->prompt_lane) || !put_off_nameless(push))
		return false;
	if (!push->told_of_losses && ringtap_session_health(push->session)->lost) {
		health_advise_on_losses(ringtap_session_health(push->session));
		push->told_of_losses = true;
	}
	push->began += duration;
	return age_names(push, duration);
}

bool push_cut(struct push *push)
{
	return end_interval(push) && send_waiting(push, 0);
}

bool push_drain(struct push *push)
{
	if (monotonic_now() - push->began < push->request->interval)
		return read_session(push, RINGTAP_REACH_SETTLED);
	if (!end_interval(push))
		return false;
	if (!push->told_of_unsampled)
		push->told_of_unsampled =
			health_say_unsampled(ringtap_session_health(push->session));
	return true;
}

bool push_finish(struct push *push, bool quiet)
{
	bool was_cut =
		!failed(ringtap_session_enable(push->session, NULL, false)) && push_cut(push);
	const struct push_totals totals = push_sender_finish(push->sender);
	const struct ringtap_health *health = ringtap_session_health(push->session);

	push->sender = NULL;
	if (!quiet)
		health_say_unsampled(health);
	if (!quiet || totals.dropped.profiles)
		say("pushed %s samples in %s profiles, dropped %s samples in %s profiles, %s%s lost",
		    figure_count(totals.sent.samples).text, figure_count(totals.sent.profiles).text,
		    figure_count(totals.dropped.samples).text,
		    figure_count(totals.dropped.profiles).text,
		    health->lost_is_exact ? "" : "at least ", figure_count(health->lost).text);
	return was_cut && (totals.sent.profiles || !totals.dropped.profiles);
}
