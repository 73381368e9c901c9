#include "source/lives.h"

#include <math.h>

#include "process/process_table.h"

enum state {
	STATE_UNKNOWN,
	STATE_RUNNING,
	STATE_BLOCKED,
	STATE_RUNNABLE,
	STATE_LOST,
};

/* Where a thread left its CPU. */
struct departure {
	VECTOR(uint64_t) chain;
	uint64_t ip;
	enum stack_end end;
	bool in_kernel;
	bool is_known; /* for the wait that is about to begin, or has */
};

struct life {
	int32_t pid;
	int32_t tid;
	int32_t cpu;
	enum state state;
	uint64_t since;
	int64_t unsampled; /* its running time less its samples' periods */
	uint64_t samples;
	struct departure departure;
};

static struct life *life_of(struct lives *lives, int32_t pid, int32_t tid)
{
	struct life *life = map_pointer(&lives->by_thread, (uint32_t)tid);

	if (life || !(life = malloc(sizeof(*life))))
		return life;
	*life = (struct life){ .pid = pid, .tid = tid, .cpu = -1 };
	if (!map_set_pointer(&lives->by_thread, (uint32_t)tid, life))
		free(take(life));
	return life;
}

static void life_free(struct life *life)
{
	if (life)
		vector_release(&life->departure.chain);
	free(life);
}

static void enter(struct life *life, enum state state, uint64_t time)
{
	life->state = state;
	life->since = MAX(life->since, time);
}

/* A damaged file can have any times, so sums of them saturate. */
static void add_unsampled(struct life *life, uint64_t plus, uint64_t minus)
{
	const int64_t limit = INT64_MAX / 4;
	const int64_t sum = life->unsampled + (int64_t)MIN(plus, (uint64_t)limit) -
			    (int64_t)MIN(minus, (uint64_t)limit);

	life->unsampled = MAX(-limit, MIN(sum, limit));
}

/* A sample without a stack. Its record is a bare header. */
static struct sample *make(struct lives *lives, const struct life *life, const char *state,
			   uint64_t time, uint64_t length)
{
	static const struct perf_event_header user = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
						       sizeof(user) };

	lives->has_made = true;
	lives->made = (struct sample){ .fields = { .pid = life->pid,
						   .tid = life->tid,
						   .cpu = life->cpu,
						   .time = time,
						   .period = length },
				       .record = &user,
				       .state = state };
	return &lives->made;
}

static void make_wait(struct lives *lives, const struct life *life, uint64_t length)
{
	static const struct perf_event_header kernel = { PERF_RECORD_SAMPLE,
							 PERF_RECORD_MISC_KERNEL, sizeof(kernel) };
	const struct departure *departure = &life->departure;
	const bool is_runnable = life->state == STATE_RUNNABLE;
	struct sample *wait =
		make(lives, life, is_runnable ? "[runnable]" : "[waiting]", life->since, length);

	wait->fields.is_wait = true;
	wait->fields.is_runnable = is_runnable;
	if (!departure->is_known)
		return;
	wait->fields.ip = departure->ip;
	wait->fields.chain = departure->chain.items;
	wait->fields.chain_length = (uint32_t)departure->chain.count;
	sample_set_end(wait, departure->end);
	if (departure->in_kernel)
		wait->record = &kernel;
	if (!is_runnable && (departure->ip || departure->chain.count))
		wait->state = NULL;
}

/* Accounts for the time up to `time` in the thread's present state, which goes on. */
static void advance(struct lives *lives, struct life *life, uint64_t time)
{
	if (time <= life->since || life->state == STATE_UNKNOWN)
		return;
	if (life->state == STATE_BLOCKED || life->state == STATE_RUNNABLE)
		make_wait(lives, life, time - life->since);
	else
		add_unsampled(life, time - life->since, 0);
	if (life->state == STATE_LOST && life->unsampled > 0) {
		make(lives, life, "[lost]", life->since, (uint64_t)life->unsampled)
			->fields.is_wait = true;
		life->unsampled = 0;
	}
	life->since = time;
}

/*
 * The kernel hands a clock's remaining period from one thread to the next, so a thread's samples
 * vary about its running time. Only what exceeds that is delivered before the thread ends.
 */
static void settle_excess(struct lives *lives, struct life *life, uint64_t time)
{
	const double noise = (double)lives->period * (2 + 4 * sqrt((double)life->samples));

	if (!lives->span_start || life->state == STATE_LOST || (double)life->unsampled <= 2 * noise)
		return;
	make(lives, life, "[unsampled]", time, (uint64_t)(life->unsampled - (int64_t)noise));
	life->unsampled = (int64_t)noise;
}

/* A thread that got more samples than its due took them from others, so the total stays right. */
static void settle_all(struct lives *lives, struct life *life, uint64_t time)
{
	if (life->unsampled < 0) {
		lives->surplus += (uint64_t)-life->unsampled;
	} else if (lives->span_start) {
		const uint64_t covered = MIN(lives->surplus, (uint64_t)life->unsampled);

		lives->surplus -= covered;
		if (covered < (uint64_t)life->unsampled)
			make(lives, life, "[unsampled]", time, (uint64_t)life->unsampled - covered);
	}
	life->unsampled = 0;
	life->samples = 0;
}

bool lives_note_clock(struct lives *lives, const struct sample *sample)
{
	const struct ringtap_sample *fields = &sample->fields;

	if (lives->is_paused || !lives->span_start || fields->tid <= 0 ||
	    thread_has_exited(sample->thread, fields->time))
		return true;
	struct life *life = life_of(lives, fields->pid, fields->tid);

	if (!life)
		return false;
	if (life->state == STATE_UNKNOWN)
		enter(life, lives->lost_since ? STATE_LOST : STATE_RUNNING,
		      MAX(fields->time - MIN(fields->period, fields->time), lives->span_start));
	add_unsampled(life, 0, fields->period);
	life->samples++;
	return true;
}

static bool resize_chain(struct lives *lives, struct departure *departure, size_t length)
{
	const size_t capacity = departure->chain.capacity;

	if (!vector_reserve(&departure->chain, length))
		return false;
	lives->size += (departure->chain.capacity - capacity) * sizeof(uint64_t);
	departure->chain.count = length;
	departure->is_known = true;
	return true;
}

bool lives_note_stack(struct lives *lives, const struct sample *sample)
{
	const struct ringtap_sample *fields = &sample->fields;

	if (lives->is_paused || lives->lost_since || fields->tid <= 0)
		return true;
	struct life *life = life_of(lives, fields->pid, fields->tid);

	if (!life || !resize_chain(lives, &life->departure, fields->chain_length))
		return false;
	if (fields->chain_length)
		memcpy(life->departure.chain.items, fields->chain,
		       fields->chain_length * sizeof(uint64_t));
	life->departure.ip = fields->ip;
	life->departure.end = sample->end;
	life->departure.in_kernel = sample_in_kernel(sample);
	if (life->state != STATE_RUNNING)
		enter(life, STATE_RUNNING, fields->time);
	return true;
}

static void leave_cpu(struct lives *lives, struct life *life, uint64_t time, bool is_preempted)
{
	/* If it seems to be waiting, the end of that was lost, and the stack is not this wait's. */
	if (life->state == STATE_RUNNING)
		advance(lives, life, time);
	else
		life->departure.is_known = false;
	settle_excess(lives, life, time);
	enter(life, is_preempted ? STATE_RUNNABLE : STATE_BLOCKED, time);
}

/* A thread that is first seen getting a CPU has waited since the span began, or since it did. */
static void get_cpu(struct lives *lives, struct life *life, uint64_t time, uint64_t born)
{
	if (life->state == STATE_UNKNOWN && lives->span_start)
		enter(life, born > lives->span_start ? STATE_RUNNABLE : STATE_BLOCKED,
		      MAX(lives->span_start, born));
	if (life->state != STATE_RUNNING)
		advance(lives, life, time);
	life->departure.is_known = false;
	enter(life, STATE_RUNNING, time);
}

bool lives_note_switch(struct lives *lives, const struct perf_event_header *record,
		       const struct trailer *thread, uint64_t born)
{
	if (lives->is_paused)
		return true;
	struct life *life = life_of(lives, thread->pid, thread->tid);

	if (!life)
		return false;
	if (lives->lost_since) {
		if (life->state == STATE_UNKNOWN)
			enter(life, STATE_LOST, MAX(lives->lost_since, born));
	} else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		life->cpu = (int32_t)thread->cpu;
		leave_cpu(lives, life, thread->time,
			  record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	} else {
		life->cpu = life->cpu < 0 ? (int32_t)thread->cpu : life->cpu;
		get_cpu(lives, life, thread->time, born);
	}
	return true;
}

/* If the thread has switched since the span began, the note is out of date. */
static bool note_blocked(struct lives *lives, const struct note *note, uint64_t born)
{
	struct cursor chain = note->payload;
	const size_t length = cursor_left(&chain) / sizeof(uint64_t);

	if (lives->is_paused || !lives->span_start ||
	    map_pointer(&lives->by_thread, (uint32_t)note->tid))
		return true;
	struct life *life = life_of(lives, note->pid, note->tid);

	if (!life || !resize_chain(lives, &life->departure, length))
		return false;
	vector_for_each(entry, &life->departure.chain)
		*entry = cursor_u64(&chain);
	life->departure.ip = length > 1 ? life->departure.chain.items[1] : 0;
	life->departure.end = note->value % STACK_END_COUNT;
	enter(life, STATE_BLOCKED, MAX(lives->span_start, born));
	return true;
}

static void note_woken(struct lives *lives, const struct note *note)
{
	struct life *life = map_pointer(&lives->by_thread, (uint32_t)note->tid);

	if (!life || life->state != STATE_BLOCKED)
		return;
	advance(lives, life, note->time);
	life->state = STATE_RUNNABLE;
}

static void begin_sweep(struct lives *lives, uint64_t time, bool ends)
{
	if (lives->is_paused)
		return;
	lives->sweep_time = time;
	lives->sweep_ends = ends;
	lives->swept = 0;
}

static void note_span(struct lives *lives, const struct note *note)
{
	if (note->value == SPAN_BEGINS || note->value == SPAN_BEGINS_IN_PART) {
		lives_release(lives);
		*lives = (struct lives){ .span_start = note->value == SPAN_BEGINS ? note->time : 0,
					 .period = lives->period };
	} else if (note->value == SPAN_ENDS) {
		lives_end_all(lives, note->time);
	} else if (note->value == SPAN_LOSES && !lives->lost_since) {
		begin_sweep(lives, note->time, true);
		lives->lost_since = note->time;
	}
}

bool lives_note(struct lives *lives, const struct note *note, uint64_t born)
{
	if (note->kind == PRIVATE_BLOCKED)
		return note_blocked(lives, note, born);
	if (note->kind == PRIVATE_WOKEN)
		note_woken(lives, note);
	else if (note->kind == PRIVATE_SPAN)
		note_span(lives, note);
	return true;
}

void lives_note_exit(struct lives *lives, int32_t tid, uint64_t time)
{
	struct life *life = map_pointer(&lives->by_thread, (uint32_t)tid);

	if (!life)
		return;
	if (life->state == STATE_RUNNING || life->state == STATE_LOST)
		advance(lives, life, time);
	if (!lives->has_made)
		settle_all(lives, life, time);
	lives->size -= life->departure.chain.capacity * sizeof(uint64_t);
	life_free(life);
	map_remove(&lives->by_thread, (uint32_t)tid);
}

void lives_end_all(struct lives *lives, uint64_t time)
{
	begin_sweep(lives, time, true);
	lives->is_paused = true;
}

void lives_split_all(struct lives *lives, uint64_t time)
{
	begin_sweep(lives, time, false);
}

/* A thread can owe two samples. Returns false after the first, to be called again. */
static bool sweep_life(struct lives *lives, struct life *life)
{
	advance(lives, life, lives->sweep_time);
	if (lives->has_made)
		return false;
	(lives->sweep_ends ? settle_all : settle_excess)(lives, life, lives->sweep_time);
	if (lives->sweep_ends)
		enter(life, lives->is_paused ? STATE_UNKNOWN : STATE_LOST, lives->sweep_time);
	return true;
}

struct sample *lives_take(struct lives *lives)
{
	while (!lives->has_made && lives->sweep_time) {
		const struct map_slot *slot = map_next(&lives->by_thread, lives->swept);

		if (!slot)
			lives->sweep_time = 0;
		else if (sweep_life(lives, slot->pointer))
			lives->swept = (size_t)(slot - lives->by_thread.slots) + 1;
	}
	if (!lives->has_made)
		return NULL;
	lives->has_made = false;
	return &lives->made;
}

void lives_release(struct lives *lives)
{
	map_for_each(slot, &lives->by_thread)
		life_free(slot->pointer);
	map_release(&lives->by_thread);
}
