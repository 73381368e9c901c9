#include "unwind/join.h"

#include "base/intern.h"
#include "base/procfs.h"
#include "format/overflow.h"
#include "unwind/calls.h"
#include "unwind/far_stacks.h"
#include "unwind/stack_copy.h"

#define SHORTEST_INTERVAL (250 * MICROSECOND)
#define LONGEST_INTERVAL (10 * MILLISECOND)

enum {
	OVERLAP_SIZE = 2048,
	/* Number of copies that must agree before a thread's first stack is joined. */
	PROBATION = 16,
	PARDON_LIMIT = 16,
	/* In intervals: the age of a copy that is too old. */
	OLDEST_COPY = 400,
	/* Rounds that a watch outlasts its last deep sample. Each adds some, up to a limit. */
	LINGER_PER_SAMPLE = 6,
	MOST_LINGER = 400,
	/* Copying takes at most 1/DUTY of the recorder's time. */
	DUTY = 4,

	COPY_COUNT = 6,
	COPY_SIZE_LIMIT = 4 << 20,
	SIGHTING_SLOTS = 64,
	ACTIVE_LIMIT = 16,
	WATCH_LIMIT = 1024,
};

struct overlap {
	uint64_t start;
	struct frame caller; /* the frame in which it ends, at that frame's stack pointer */
	uint64_t key;	     /* a hash of its place and its bytes */
};

/* The callers that an overlap has had in copies. */
struct sighting {
	uint64_t key;
	uint64_t callers;    /* a hash of their addresses */
	uint64_t changed_at; /* when a copy first showed others; or 0 */
};

struct watch {
	int32_t pid;
	int32_t tid;
	uint64_t born;
	bool is_hopeless; /* it makes one overlap under several callers, or its memory is closed */
	uint32_t agreements;
	uint32_t pardons;
	struct sighting sightings[SIGHTING_SLOTS];

	/* While it is active. */
	bool is_active;
	int activity; /* its /proc/TID/syscall, or -1 */
	uint32_t linger;
	uint32_t idle_rounds;
	struct overlap latest;
	struct guide guide; /* of that sample; it lasts as long as the address space has threads */
	uint64_t space_serial;
	uint64_t low, high; /* what is copied */
	uint32_t copy_count;
	struct stack_copy copies[COPY_COUNT]; /* the newest first */
};

struct joiner {
	pthread_mutex_t lock;
	uint64_t interval;
	joiner_clock_fn *clock;
	const void *clock_context;
	struct far_stacks far_stacks;
	/* Rounds that are still to come for the sake of others, and the longest delay that suits
	 * them. */
	uint32_t prompt_rounds;
	uint64_t patience;
	uint64_t busy_time; /* of the last round of copies */
	uint64_t rounds;
	struct map watches; /* by tid */
	VECTOR(struct watch *) active;
	uint64_t addresses[CHAIN_LIMIT];
	uint64_t stack_pointers[CHAIN_LIMIT];
	uint64_t frame_pointers[CHAIN_LIMIT];
};

struct joiner *joiner_new(uint64_t period, joiner_clock_fn *clock, const void *context)
{
	struct joiner *joiner = calloc(1, sizeof(*joiner));

	if (joiner) {
		pthread_mutex_init(&joiner->lock, NULL);
		joiner->clock = clock;
		joiner->clock_context = context;
		joiner->interval = MIN(MAX(period, SHORTEST_INTERVAL), LONGEST_INTERVAL);
	}
	return joiner;
}

static uint64_t now(const struct joiner *joiner)
{
	return joiner->clock(joiner->clock_context);
}

static void drop_copies(struct watch *watch)
{
	for (size_t i = 0; i < COPY_COUNT; i++)
		stack_copy_release(&watch->copies[i]);
	watch->copy_count = 0;
	release_descriptor(&watch->activity);
}

static void forget_watches(struct joiner *joiner)
{
	map_for_each(slot, &joiner->watches) {
		drop_copies(slot->pointer);
		free(slot->pointer);
	}
	map_release(&joiner->watches);
	vector_release(&joiner->active);
}

void joiner_free(struct joiner *joiner)
{
	if (!joiner)
		return;
	forget_watches(joiner);
	far_stacks_release(&joiner->far_stacks);
	pthread_mutex_destroy(&joiner->lock);
	free(joiner);
}

/* NULL if memory ran out. */
static struct watch *watch_of(struct joiner *joiner, const struct thread *thread, int32_t tid)
{
	struct watch *watch = map_pointer(&joiner->watches, (uint32_t)tid);

	if (watch && (watch->born == thread->born || watch->is_active))
		return watch;
	if (!watch && joiner->watches.count == WATCH_LIMIT)
		forget_watches(joiner);
	if (!watch && (!(watch = malloc(sizeof(*watch))) ||
		       !map_set_pointer(&joiner->watches, (uint32_t)tid, watch))) {
		free(watch);
		return NULL;
	}
	*watch = (struct watch){
		.pid = thread->pid, .tid = tid, .born = thread->born, .activity = -1
	};
	return watch;
}

/* 0 unless the window holds all of it. */
static uint64_t key_in(const struct window *window, const struct overlap *overlap)
{
	const uint64_t offset = overlap->start - window->start;
	const uint64_t size = overlap->caller.sp - overlap->start;

	if (offset > window->size || size > window->size - offset)
		return 0;
	return (hash_u64(overlap->start) ^ hash_bytes(window->bytes + offset, size)) | 1;
}

/*
 * It ends at a round address, so that samples at similar depths have the same overlap. Returns the
 * index of its caller, or 0 if the walk has no frames for one.
 */
static uint32_t find_overlap(struct rule_cache *cache, const struct walk *walk,
			     struct overlap *overlap)
{
	const uint64_t *tops = walk->stack_pointers;
	const uint64_t step = UINT64_C(1) << (63 - __builtin_clzll(walk->window.size / 4 | 8));
	uint32_t caller = walk->count - 1;

	while (caller > 2 && tops[caller - 1] >= (tops[walk->count - 1] & -step))
		caller--;
	uint32_t first = caller - 1;

	if (caller < 2)
		return 0;
	while (first > 1 && tops[caller] - tops[first] < OVERLAP_SIZE)
		first--;
	struct walk again = *walk;

	again.limit = caller;
	if (tops[first] >= tops[caller] || walk_stack(cache, &again) != STACK_END_TOO_DEEP)
		return 0;
	*overlap = (struct overlap){ .start = tops[first], .caller = again.last };
	overlap->caller.has_all = false;
	overlap->key = key_in(&walk->window, overlap);
	return overlap->key ? caller : 0;
}

static struct sighting *sighting_of(struct watch *watch)
{
	return &watch->sightings[hash_u64(watch->latest.key) % SIGHTING_SLOTS];
}

static bool calls_are_possible(struct rule_cache *cache, const struct walk *walk,
			       const struct copied_frame *frames, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (!call_is_possible(cache, walk, frames[i - 1].address, frames[i].address))
			return false;
	return true;
}

/* Later copies take in the stack's top, and no more. */
static void fit_range(struct watch *watch, const struct stack_copy *copy, enum stack_end end)
{
	const uint64_t size = watch->high - watch->low;

	if (end == STACK_END_WINDOW && copy->start + copy->bytes.size == watch->high)
		watch->high = watch->low + MIN(2 * size, COPY_SIZE_LIMIT);
	else if (end == STACK_END_ENTRY && copy->frames.items->sp - watch->low < size)
		watch->high = MIN(watch->high, copy->frames.items->sp + page_size());
}

/*
 * Looks for the latest overlap in a copy, and notes its callers. Returns how many of the copy's
 * frames they are, or 0 if it is not there or they are cut.
 */
static size_t sight(struct joiner *joiner, struct rule_cache *cache, struct watch *watch,
		    struct stack_copy *copy, struct walk walk)
{
	const struct window window = stack_copy_window(copy);
	struct sighting *sighting = sighting_of(watch);
	size_t count;

	if (key_in(&window, &watch->latest) != watch->latest.key)
		return 0;
	walk.addresses = joiner->addresses;
	walk.stack_pointers = joiner->stack_pointers;
	walk.frame_pointers = walk.guide.step ? joiner->frame_pointers : NULL;
	walk.limit = CHAIN_LIMIT;
	enum stack_end end = stack_copy_walk(copy, cache, &walk, watch->latest.caller, &count);

	fit_range(watch, copy, end);
	if (end != STACK_END_ENTRY)
		return 0;
	const uint64_t callers = copy->frames.items[count - 1].hash;

	if (callers != sighting->callers &&
	    !calls_are_possible(cache, &walk, copy->frames.items, count))
		return 0;
	if (sighting->key != watch->latest.key)
		*sighting = (struct sighting){ watch->latest.key, callers, 0 };
	else if (callers != sighting->callers && !sighting->changed_at)
		sighting->changed_at = copy->ended;
	return count;
}

/* Moves the watch to the stack that the overlap lies in. Returns false if there are too many. */
static bool activate(struct joiner *joiner, struct watch *watch, const struct walk *walk,
		     struct shortage *shortage)
{
	const uint64_t low = watch->latest.start -
			     MIN(walk->window.size / 2, watch->latest.start - walk->window.start);

	if (!watch->is_active && (joiner->active.count == ACTIVE_LIMIT ||
				  !shortage_check(shortage, vector_push(&joiner->active, watch))))
		return false;
	if (!watch->is_active || watch->high - low > COPY_SIZE_LIMIT) {
		watch->low = low;
		watch->high = low + 4 * MAX(walk->window.size, 64 * KIB);
	}
	if (!watch->is_active)
		watch->is_hopeless = (watch->activity = procfs_open(watch->tid, "syscall")) < 0;
	watch->low = MIN(watch->low, low);
	watch->is_active = true;
	watch->linger = MIN(watch->linger + LINGER_PER_SAMPLE, MOST_LINGER);
	watch->idle_rounds = 0;
	return true;
}

/*
 * The two copies before the sample must show the same callers, and no later one may show others.
 * Returns the copy just before the sample, with the number of its frames that they are; or NULL.
 */
static const struct stack_copy *consult_copies(struct joiner *joiner, struct rule_cache *cache,
					       struct watch *watch, const struct walk *walk,
					       size_t *count)
{
	struct stack_copy *copies = watch->copies;
	size_t counts[COPY_COUNT], before = 0;

	while (before < watch->copy_count && copies[before].ended >= walk->time)
		before++;
	if (before + 2 > watch->copy_count ||
	    walk->time - copies[before].began > OLDEST_COPY * joiner->interval)
		return NULL;
	for (size_t i = before + 2; i-- > 0;)
		counts[i] = sight(joiner, cache, watch, &copies[i], *walk);
	*count = counts[before];
	return *count && counts[before + 1] && !sighting_of(watch)->changed_at ? &copies[before]
									       : NULL;
}

/* A runtime needs the contents of frames, and the copy may be gone once the lock is. */
static void share_copy(struct rule_cache *cache, const struct stack_copy *copy, size_t count,
		       struct walk *walk)
{
	struct buffer *bytes = walk->outer_bytes;

	for (size_t i = 0; i < count; i++) {
		walk->stack_pointers[walk->count + i] = copy->frames.items[count - 1 - i].sp;
		walk->frame_pointers[walk->count + i] = copy->frames.items[count - 1 - i].fp;
	}
	walk->outer_time = copy->ended;
	bytes->size = 0;
	buffer_add(bytes, copy->bytes.bytes, copy->bytes.size);
	if (shortage_check(rule_cache_shortage(cache), !bytes->failed))
		walk->outer = (struct window){ bytes->bytes, copy->start, .size = bytes->size };
}

/* A runtime that compiles a caller anew changes its address. The thread then starts afresh. */
static bool pardon(struct watch *watch, const struct walk *walk)
{
	if (!walk->guide.step || watch->pardons == PARDON_LIMIT)
		return false;
	watch->pardons++;
	watch->agreements = watch->copy_count = 0;
	memset(watch->sightings, 0, sizeof(watch->sightings));
	return true;
}

static bool complete(struct joiner *joiner, struct rule_cache *cache, struct watch *watch,
		     struct walk *walk, uint32_t caller)
{
	size_t count = 0;
	const struct stack_copy *copy = consult_copies(joiner, cache, watch, walk, &count);
	const struct sighting *sighting = sighting_of(watch);

	/*
	 * Bytes that a thread has left behind can lie under new callers, but cannot be live again.
	 */
	if (sighting->key == watch->latest.key && sighting->changed_at &&
	    sighting->changed_at < walk->time)
		watch->is_hopeless |= !pardon(watch, walk);
	if (!copy || watch->agreements < PROBATION || caller + count < walk->count ||
	    caller + count > walk->limit)
		return false;
	for (uint32_t i = caller; i < walk->count; i++)
		if (walk->addresses[i] != copy->frames.items[--count].address)
			return false;
	if (walk->outer_bytes)
		share_copy(cache, copy, count, walk);
	while (count)
		walk->addresses[walk->count++] = copy->frames.items[--count].address;
	walk->is_plain = false;
	return true;
}

bool joiner_complete(struct joiner *joiner, struct rule_cache *cache, const struct thread *thread,
		     struct walk *walk)
{
	struct overlap overlap;
	const uint32_t caller = find_overlap(cache, walk, &overlap);
	bool is_complete = false;

	if (!caller)
		return false;
	pthread_mutex_lock(&joiner->lock);
	struct watch *watch = watch_of(joiner, thread, walk->tid);

	if (shortage_check(rule_cache_shortage(cache), watch) && !watch->is_hopeless) {
		watch->latest = overlap;
		watch->guide = walk->guide;
		watch->space_serial = walk->space->serial;
		is_complete = activate(joiner, watch, walk, rule_cache_shortage(cache)) &&
			      complete(joiner, cache, watch, walk, caller);
	}
	pthread_mutex_unlock(&joiner->lock);
	return is_complete;
}

void joiner_hurry(struct joiner *joiner, uint64_t patience)
{
	pthread_mutex_lock(&joiner->lock);
	joiner->patience = joiner->prompt_rounds ? MIN(joiner->patience, patience) : patience;
	joiner->prompt_rounds = MIN(joiner->prompt_rounds + LINGER_PER_SAMPLE, MOST_LINGER);
	pthread_mutex_unlock(&joiner->lock);
}

bool joiner_cross(struct joiner *joiner, struct rule_cache *cache, struct walk *walk)
{
	pthread_mutex_lock(&joiner->lock);
	const bool is_complete = far_stacks_complete(&joiner->far_stacks, cache, walk, now(joiner),
						     joiner->interval / 2);

	pthread_mutex_unlock(&joiner->lock);
	joiner_hurry(joiner, 0);
	return is_complete;
}

/* Replaces the oldest copy. Returns the new one, or NULL if it is empty. */
static struct stack_copy *take_copy(const struct joiner *joiner, struct watch *watch)
{
	struct stack_copy copy = watch->copies[COPY_COUNT - 1];

	memmove(watch->copies + 1, watch->copies, (COPY_COUNT - 1) * sizeof(copy));
	copy.began = now(joiner);
	if (!stack_copy_take(&copy, watch->tid, watch->low, watch->high - watch->low))
		watch->is_hopeless = errno != EFAULT;
	copy.ended = now(joiner);
	watch->copies[0] = copy;
	watch->copy_count = MIN(watch->copy_count + 1, COPY_COUNT);
	return copy.bytes.size ? watch->copies : NULL;
}

/* The file says "running" of any other thread. If it cannot be read, nor can the stack. */
static bool is_blocked(const struct watch *watch)
{
	char first;

	return pread(watch->activity, &first, 1, 0) == 1 && first != 'r';
}

/* A recorder that shares a CPU with the thread runs when that sleeps, which is no random moment. */
static void observe(struct joiner *joiner, struct rule_cache *cache, struct watch *watch,
		    const struct process_table *processes)
{
	struct stack_copy *copy = is_blocked(watch) ? NULL : take_copy(joiner, watch);
	const struct thread *thread =
		copy ? process_table_thread(processes, watch->pid, watch->tid, copy->ended) : NULL;

	shortage_check(rule_cache_shortage(cache), !watch->copies->bytes.failed);
	if (thread && thread->space->serial == watch->space_serial &&
	    sight(joiner, cache, watch, copy,
		  (struct walk){ .guide = watch->guide,
				 .space = thread->space,
				 .time = copy->ended,
				 .tid = watch->tid }))
		watch->agreements = MIN(watch->agreements + 1, PROBATION);
}

void joiner_copy_stacks(struct joiner *joiner, struct rule_cache *cache,
			const struct process_table *processes)
{
	const uint64_t began = now(joiner);

	for (size_t i = joiner->active.count; i-- > 0;) {
		struct watch *watch = joiner->active.items[i];

		if (!watch->is_hopeless && watch->idle_rounds++ < watch->linger) {
			observe(joiner, cache, watch, processes);
			continue;
		}
		drop_copies(watch);
		watch->is_active = false;
		watch->linger = 0;
		joiner->active.items[i] = joiner->active.items[--joiner->active.count];
	}
	joiner->prompt_rounds -= joiner->prompt_rounds > 0;
	joiner->busy_time = now(joiner) - began;
}

/* The delay varies, so that copies cannot fall in step with the program. */
uint64_t joiner_next_delay(struct joiner *joiner)
{
	const uint64_t mean =
		MAX(joiner->interval,
		    MIN(joiner->active.count ? (DUTY - 1) * joiner->busy_time : joiner->patience,
			LONGEST_INTERVAL));

	return joiner->active.count || joiner->prompt_rounds
		       ? mean / 2 + hash_u64(hash_u64(++joiner->rounds)) % mean
		       : 0;
}
