#include "push/sender.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "push/pyroscope.h"
#include "watching/launch.h"
#include "watching/selection.h"

enum {
	QUEUE_PROFILES = 64,
	QUEUE_BYTES = 16 << 20,
	/*
	 * Refusals as over a limit after which a profile lets others go first, and after which it
	 * is dropped.
	 */
	REFUSALS_AT_THE_FRONT = 2,
	REFUSALS_IN_ALL = 10
};
#define LONGEST_BACK_OFF (60 * SECOND)
#define BURST_REFILL (SECOND * PYROSCOPE_BURST / PYROSCOPE_BYTES_PER_SECOND)
#define REASON_INTERVAL (60 * SECOND)
#define NO_DEADLINE UINT64_MAX

struct push_sender {
	struct push_http *http;
	pthread_t thread;
	uint64_t first_back_off;
	_Atomic uint64_t deadline; /* set, under the lock, when the recording ends */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct push_parcel queue[QUEUE_PROFILES]; /* oldest first; not the one being posted */
	size_t count;
	size_t bytes;
	struct push_totals totals;

	/* Only the sender's thread uses these. */
	struct push_answer last;
	uint64_t back_off;
	uint64_t told_dropped;
	uint64_t told_at;
	struct push_reason told_reason;
};

static void settle(struct push_count *count, struct push_parcel parcel)
{
	count->profiles++;
	count->samples += parcel.samples;
	free(parcel.bytes);
}

static struct push_parcel take_oldest(struct push_sender *sender)
{
	struct push_parcel parcel = sender->queue[0];

	memmove(sender->queue, sender->queue + 1, --sender->count * sizeof(parcel));
	sender->bytes -= parcel.size;
	return parcel;
}

static bool has_room(const struct push_sender *sender, size_t size)
{
	return !sender->count ||
	       (sender->count < QUEUE_PROFILES && sender->bytes + size <= QUEUE_BYTES);
}

static void insert(struct push_sender *sender, size_t at, struct push_parcel parcel)
{
	memmove(sender->queue + at + 1, sender->queue + at,
		(sender->count++ - at) * sizeof(parcel));
	sender->queue[at] = parcel;
	sender->bytes += parcel.size;
}

void push_sender_add(struct push_sender *sender, struct push_parcel parcel)
{
	pthread_mutex_lock(&sender->lock);
	while (!has_room(sender, parcel.size))
		settle(&sender->totals.dropped, take_oldest(sender));
	insert(sender, sender->count, parcel);
	pthread_cond_signal(&sender->changed);
	pthread_mutex_unlock(&sender->lock);
}

/*
 * Waits until there is a parcel and posting is allowed. The end of the recording cancels our own
 * back-off, but not a delay that the server asked for.
 */
static bool await_turn(struct push_sender *sender, uint64_t allowed, uint64_t preferred)
{
	for (;;) {
		const bool is_ending = sender->deadline != NO_DEADLINE;
		const uint64_t now = monotonic_now();
		const uint64_t due = is_ending ? allowed : MAX(allowed, preferred);
		const struct timespec until = { (time_t)(due / SECOND), (long)(due % SECOND) };

		if (is_ending && (!sender->count || MAX(now, due) >= sender->deadline))
			return false;
		if (!sender->count)
			pthread_cond_wait(&sender->changed, &sender->lock);
		else if (now < due)
			pthread_cond_clockwait(&sender->changed, &sender->lock, CLOCK_MONOTONIC,
					       &until);
		else
			return true;
	}
}

/*
 * Logs only changes of state and each doubling of the drop count, so that a run of months has a
 * short log.
 */
static void tell(struct push_sender *sender, const struct push_answer *answer,
		 struct push_count dropped)
{
	/* Reasons hold sizes and times, and so may differ with every answer. */
	const bool is_news = strcmp(answer->trouble, sender->last.trouble) != 0 ||
			     (strcmp(answer->reason.text, sender->told_reason.text) != 0 &&
			      monotonic_now() - sender->told_at >= REASON_INTERVAL);

	if (is_news && answer->verdict == PUSH_ACCEPTED)
		say("the server takes profiles again");
	else if (is_news)
		say("cannot push: %s", answer->trouble);
	if (is_news && *answer->reason.text)
		say("the server says: %s", answer->reason.text);
	if (is_news) {
		sender->told_at = monotonic_now();
		sender->told_reason = answer->reason;
	}
	if (dropped.profiles > (answer->verdict == PUSH_ACCEPTED ? 1 : 2) * sender->told_dropped) {
		say("so far %s samples in %s profiles were dropped",
		    figure_count(dropped.samples).text, figure_count(dropped.profiles).text);
		sender->told_dropped = dropped.profiles;
	}
	sender->last = *answer;
}

/* The clock's low digits serve as jitter, so that many machines do not retry at the same time. */
static uint64_t next_back_off(struct push_sender *sender, enum push_verdict verdict)
{
	if (verdict != PUSH_DEFERRED)
		return sender->back_off = 0;
	sender->back_off = MIN(MAX(2 * sender->back_off, sender->first_back_off), LONGEST_BACK_OFF);
	return sender->back_off - sender->back_off * (monotonic_now() / 1000 % 256) / 512;
}

/* The minimum delay before the next post. NO_DEADLINE means to give up. */
static uint64_t pause_after(const struct push_answer *answer, const struct push_parcel *parcel,
			    bool is_last_chance)
{
	if (answer->verdict != PUSH_DEFERRED)
		return MAX(answer->retry_after,
			   parcel->plain_size * SECOND / PYROSCOPE_BYTES_PER_SECOND);
	if (answer->retry_after || !is_last_chance)
		return answer->retry_after;
	return answer->is_over_limit ? BURST_REFILL : NO_DEADLINE;
}

static void file_away(struct push_sender *sender, struct push_parcel parcel,
		      const struct push_answer *answer)
{
	parcel.refusals += answer->is_over_limit;
	if (answer->verdict == PUSH_ACCEPTED)
		settle(&sender->totals.sent, parcel);
	else if (answer->verdict == PUSH_DEFERRED && parcel.refusals < REFUSALS_IN_ALL &&
		 has_room(sender, parcel.size))
		insert(sender, parcel.refusals < REFUSALS_AT_THE_FRONT ? 0 : sender->count, parcel);
	else
		settle(&sender->totals.dropped, parcel);
}

static void *send_all(void *argument)
{
	struct push_sender *sender = argument;
	uint64_t allowed = 0, preferred = 0;

	pthread_mutex_lock(&sender->lock);
	while (await_turn(sender, allowed, preferred)) {
		const bool is_last_chance = sender->deadline != NO_DEADLINE;
		struct push_parcel parcel = take_oldest(sender);

		pthread_mutex_unlock(&sender->lock);
		const struct push_answer answer = push_http_post(sender->http, &parcel);
		const uint64_t pause = pause_after(&answer, &parcel, is_last_chance);

		allowed = pause == NO_DEADLINE ? NO_DEADLINE : monotonic_now() + pause;
		preferred = monotonic_now() + next_back_off(sender, answer.verdict);

		pthread_mutex_lock(&sender->lock);
		/*
		 * Pauses that keep to the server's rate limit do not count against the final
		 * deadline.
		 */
		if (answer.verdict == PUSH_ACCEPTED && sender->deadline != NO_DEADLINE)
			sender->deadline += pause;
		file_away(sender, parcel, &answer);
		const struct push_count dropped = sender->totals.dropped;

		/*
		 * Print without the lock, so that a slow reader of stderr does not block draining.
		 */
		pthread_mutex_unlock(&sender->lock);
		tell(sender, &answer, dropped);
		pthread_mutex_lock(&sender->lock);
	}
	pthread_mutex_unlock(&sender->lock);
	return NULL;
}

static void free_sender(struct push_sender *sender)
{
	push_http_close(sender->http);
	pthread_cond_destroy(&sender->changed);
	pthread_mutex_destroy(&sender->lock);
	free(sender);
}

struct push_sender *push_sender_start(const struct push_request *request)
{
	struct push_sender *sender = calloc(1, sizeof(*sender));

	if (!sender) {
		say("out of memory");
		return NULL;
	}
	pthread_mutex_init(&sender->lock, NULL);
	pthread_cond_init(&sender->changed, NULL);
	sender->first_back_off = MIN(request->interval, SECOND);
	sender->deadline = NO_DEADLINE;
	sender->http = push_http_open(request, &sender->deadline);
	if (sender->http) {
		int cause = pthread_create(&sender->thread, NULL, send_all, sender);

		if (!cause)
			return sender;
		say("cannot start a thread to push: %s", strerror(cause));
	}
	free_sender(sender);
	return NULL;
}

struct push_totals push_sender_finish(struct push_sender *sender)
{
	pthread_mutex_lock(&sender->lock);
	sender->deadline = monotonic_now() + PATIENCE * MILLISECOND;
	pthread_cond_signal(&sender->changed);
	pthread_mutex_unlock(&sender->lock);
	pthread_join(sender->thread, NULL);
	while (sender->count)
		settle(&sender->totals.dropped, take_oldest(sender));

	const struct push_totals totals = sender->totals;

	free_sender(sender);
	return totals;
}
