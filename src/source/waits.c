#include "source/waits.h"

static struct wait *wait_of(struct waits *waits, int32_t tid)
{
	struct wait *wait = map_pointer(&waits->by_thread, (uint32_t)tid);

	if (wait)
		return wait;
	wait = calloc(1, sizeof(*wait));
	if (wait && !map_set_pointer(&waits->by_thread, (uint32_t)tid, wait))
		free(take(wait));
	return wait;
}

/* Only what a profile needs is kept, so the record becomes a bare header. */
static void keep(struct wait *wait, const struct ringtap_sample *fields, uint16_t misc)
{
	wait->header = (struct perf_event_header){ PERF_RECORD_SAMPLE, misc, sizeof(wait->header) };
	wait->sample = (struct sample){
		.fields = { .pid = fields->pid,
			    .tid = fields->tid,
			    .cpu = fields->cpu,
			    .ip = fields->ip,
			    .chain = wait->chain.items,
			    .chain_length = fields->chain_length,
			    .is_wait = true },
		.record = &wait->header,
	};
}

static bool reserve_chain(struct waits *waits, struct wait *wait, size_t length)
{
	const size_t capacity = wait->chain.capacity;

	if (!vector_reserve(&wait->chain, length))
		return false;
	waits->size += (wait->chain.capacity - capacity) * sizeof(uint64_t);
	return true;
}

bool waits_note_stack(struct waits *waits, const struct sample *sample)
{
	const struct ringtap_sample *fields = &sample->fields;
	struct wait *wait = wait_of(waits, fields->tid);

	if (!wait || !reserve_chain(waits, wait, fields->chain_length))
		return false;
	if (fields->chain_length)
		memcpy(wait->chain.items, fields->chain, fields->chain_length * sizeof(uint64_t));
	keep(wait, fields, sample->record->misc);
	sample_set_end(&wait->sample, sample->end);
	wait->has_stack = true;
	wait->has_begun = false;
	return true;
}

static void begin_wait(struct wait *wait, uint64_t time, bool is_runnable)
{
	wait->sample.fields.time = time;
	wait->sample.fields.is_runnable = is_runnable;
	wait->has_begun = true;
}

/* Has the part of a wait up to that time delivered. */
static void split_wait(struct waits *waits, struct wait *wait, uint64_t time)
{
	if (wait->has_begun && time > wait->sample.fields.time) {
		waits->ended = wait->sample;
		waits->ended.fields.period = time - wait->sample.fields.time;
		waits->has_ended = true;
		wait->sample.fields.time = time;
	}
}

static void end_wait(struct waits *waits, struct wait *wait, uint64_t time)
{
	split_wait(waits, wait, time);
	wait->has_begun = wait->has_stack = false;
}

bool waits_note_switch(struct waits *waits, const struct perf_event_header *record,
		       const struct trailer *thread, uint64_t born)
{
	const struct ringtap_sample bare = { .pid = thread->pid,
					     .tid = thread->tid,
					     .cpu = (int32_t)thread->cpu };
	const bool is_new = !map_pointer(&waits->by_thread, (uint32_t)thread->tid);

	if (waits->is_paused)
		return true;
	struct wait *wait = wait_of(waits, thread->tid);

	if (!wait)
		return false;
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		/* If a wait seems to be under way, its end was lost, and its stack is not this
		 * one's. */
		if (!wait->has_stack || wait->has_begun)
			keep(wait, &bare, PERF_RECORD_MISC_USER);
		begin_wait(wait, thread->time, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
		return true;
	}
	/* A thread that is first seen getting a CPU has waited since the span began, or it did. */
	if (is_new && waits->span_start) {
		keep(wait, &bare, PERF_RECORD_MISC_USER);
		begin_wait(wait, MAX(waits->span_start, born), born > waits->span_start);
	}
	end_wait(waits, wait, thread->time);
	return true;
}

/* A thread that has switched since the span began has said more of itself than the note can. */
static bool note_blocked(struct waits *waits, const struct note *note, uint64_t born)
{
	struct cursor chain = note->payload;
	const struct ringtap_sample fields = {
		.pid = note->pid,
		.tid = note->tid,
		.cpu = -1,
		.chain_length = (uint32_t)(cursor_left(&chain) / sizeof(uint64_t)),
	};

	if (!waits->span_start || map_pointer(&waits->by_thread, (uint32_t)note->tid))
		return true;
	struct wait *wait = wait_of(waits, note->tid);

	if (!wait || !reserve_chain(waits, wait, fields.chain_length))
		return false;
	for (uint32_t i = 0; i < fields.chain_length; i++)
		wait->chain.items[i] = cursor_u64(&chain);
	keep(wait, &fields, PERF_RECORD_MISC_USER);
	wait->sample.fields.ip = fields.chain_length > 1 ? wait->chain.items[1] : 0;
	sample_set_end(&wait->sample, note->value % STACK_END_COUNT);
	begin_wait(wait, MAX(waits->span_start, born), false);
	return true;
}

bool waits_note(struct waits *waits, const struct note *note, uint64_t born)
{
	if (note->kind == PRIVATE_BLOCKED)
		return note_blocked(waits, note, born);
	if (note->value == SPAN_BEGINS || note->value == SPAN_BEGINS_IN_PART) {
		waits_release(waits);
		*waits =
			(struct waits){ .span_start = note->value == SPAN_BEGINS ? note->time : 0 };
	} else if (note->value == SPAN_ENDS) {
		waits_end_all(waits, note->time);
	}
	return true;
}

static void wait_free(struct wait *wait)
{
	if (wait)
		vector_release(&wait->chain);
	free(wait);
}

void waits_forget_thread(struct waits *waits, int32_t tid)
{
	struct wait *wait = map_pointer(&waits->by_thread, (uint32_t)tid);

	waits->size -= wait ? wait->chain.capacity * sizeof(uint64_t) : 0;
	wait_free(wait);
	map_remove(&waits->by_thread, (uint32_t)tid);
}

void waits_end_all(struct waits *waits, uint64_t time)
{
	if (waits->is_paused)
		return;
	waits->is_paused = true;
	waits->span_start = waits->swept = 0;
	waits->ending_at = time;
}

void waits_split_all(struct waits *waits, uint64_t time)
{
	if (waits->is_paused)
		return;
	waits->swept = 0;
	waits->ending_at = time;
}

struct sample *waits_take(struct waits *waits)
{
	while (!waits->has_ended && waits->ending_at) {
		const struct map_slot *slot = map_next(&waits->by_thread, waits->swept);

		if (!slot) {
			waits->ending_at = 0;
			break;
		}
		waits->swept = (size_t)(slot - waits->by_thread.slots) + 1;
		(waits->is_paused ? end_wait : split_wait)(waits, slot->pointer, waits->ending_at);
	}
	if (!waits->has_ended)
		return NULL;
	waits->has_ended = false;
	return &waits->ended;
}

void waits_release(struct waits *waits)
{
	map_for_each(slot, &waits->by_thread)
		wait_free(slot->pointer);
	map_release(&waits->by_thread);
}
