#include "unwind/far_stacks.h"

#include "process/proc.h"
#include "unwind/calls.h"
#include "unwind/switches.h"

enum {
	/* Two callers that take turns pass for one about once in 30,000 times. */
	AGREEMENTS = 16,
	/* A goroutine's stack ends at a multiple of this, so the remainder stands for a depth. */
	STACK_UNIT = 2048,
	FIRST_SIZE = 2048,
	SIZE_LIMIT = 1 << 20,
	/* Go may call C that calls Go, again and again. */
	SWITCH_LIMIT = 8,
	CROSSING_LIMIT = 4096,
};

struct crossing {
	VECTOR(uint64_t) callers;
	uint64_t since; /* the first of the readings that have shown them */
	uint64_t read_at;
	size_t shared; /* number of the first callers that all readings have shown */
	uint32_t agreements;
	int32_t tid;	   /* of the last reading */
	uint64_t run_time; /* that thread's, then */
	bool is_fickle;
};

void far_stacks_release(struct far_stacks *far)
{
	map_for_each(slot, &far->crossings) {
		vector_release(&((struct crossing *)slot->pointer)->callers);
		free(slot->pointer);
	}
	map_release(&far->crossings);
	buffer_release(&far->bytes);
}

/* NULL if memory ran out. */
static struct crossing *crossing_of(struct far_stacks *far, struct rule_cache *cache,
				    const struct walk *walk)
{
	const uint64_t facts[] = {
		walk->space->serial, walk->last.fp % STACK_UNIT, walk->last.address,
		walk->count > 1 ? call_function_of(cache, walk, walk->addresses[walk->count - 2])
				: 0
	};
	const uint64_t key = hash_bytes(facts, sizeof(facts));
	struct crossing *known = map_pointer(&far->crossings, key);

	if (known)
		return known;
	if (far->crossings.count == CROSSING_LIMIT)
		far_stacks_release(far);
	AUTO_FREE struct crossing *crossing = calloc(1, sizeof(*crossing));

	return crossing && map_set_pointer(&far->crossings, key, crossing) ? take(crossing) : NULL;
}

static enum stack_end read_and_cross(struct far_stacks *far, struct rule_cache *cache,
				     struct walk *walk)
{
	uint64_t top = 0;

	/* A goroutine's descriptor begins with the bounds of its stack. */
	if (walk->goroutine && !proc_read_memory(walk->tid, walk->goroutine + 8, &top, sizeof(top)))
		return STACK_END_UNREADABLE;
	walk->last.fp += top;
	const struct walk before = *walk;

	for (size_t size = FIRST_SIZE;; size *= 8) {
		far->bytes.size = 0;
		if (!shortage_check(rule_cache_shortage(cache), buffer_extend(&far->bytes, size)))
			return STACK_END_UNREADABLE;
		const size_t got =
			proc_read_memory(walk->tid, before.last.fp, far->bytes.bytes, size);

		*walk = before;
		const enum stack_end end = switch_cross(
			cache, walk,
			(struct window){ far->bytes.bytes, before.last.fp, got, .is_full = true });

		if (end != STACK_END_WINDOW || walk->count == before.count ||
		    walk_has_switched(walk) || got < size || size >= SIZE_LIMIT)
			return end;
	}
}

/* Appends the callers that the process has now. Remains of earlier calls may lie among them. */
static bool read_callers(struct far_stacks *far, struct rule_cache *cache, struct walk *walk)
{
	const uint32_t known = walk->count;
	enum stack_end end = STACK_END_WINDOW;

	for (int left = SWITCH_LIMIT; left-- && end == STACK_END_WINDOW && walk_has_switched(walk);)
		end = read_and_cross(far, cache, walk);
	for (uint32_t i = known; end == STACK_END_ENTRY && i < walk->count; i++)
		if (!call_is_possible(cache, walk, walk->addresses[i], walk->addresses[i - 1]))
			return false;
	return end == STACK_END_ENTRY &&
	       (known < 2 || call_may_have_passed(cache, walk, walk->addresses[known],
						  walk->addresses[known - 2]));
}

/* Returns false if memory ran out. */
static bool note_reading(struct crossing *crossing, const uint64_t *callers, size_t count,
			 uint64_t now, bool has_run)
{
	if (count == crossing->callers.count &&
	    memcmp(callers, crossing->callers.items, count * sizeof(*callers)) == 0) {
		crossing->agreements = MIN(crossing->agreements + has_run, AGREEMENTS);
		return true;
	}
	size_t shared = 0;

	while (shared < MIN(count, crossing->shared) &&
	       callers[shared] == crossing->callers.items[shared])
		shared++;
	crossing->shared = crossing->agreements ? shared : count;
	crossing->is_fickle |= crossing->agreements && crossing->agreements < AGREEMENTS;
	crossing->agreements = 1;
	crossing->since = now;
	crossing->callers.count = 0;
	if (!vector_extend(&crossing->callers, count))
		return false;
	memcpy(crossing->callers.items, callers, count * sizeof(*callers));
	return true;
}

/*
 * A thread that lacks a CPU shows the same callers to any number of readings, which prove nothing.
 */
static bool has_run_since_reading(struct crossing *crossing, const struct walk *walk)
{
	if (crossing->is_fickle || crossing->agreements == AGREEMENTS)
		return true;
	const uint64_t run_time = proc_thread_run_time(walk->tid);
	const bool has_run = crossing->read_at < walk->time ||
			     (crossing->tid == walk->tid && run_time > crossing->run_time);

	crossing->tid = walk->tid;
	crossing->run_time = run_time;
	return has_run;
}

bool far_stacks_complete(struct far_stacks *far, struct rule_cache *cache, struct walk *walk,
			 uint64_t now, uint64_t interval)
{
	struct shortage *shortage = rule_cache_shortage(cache);
	struct crossing *crossing = crossing_of(far, cache, walk);
	struct walk reading = *walk;

	if (!shortage_check(shortage, crossing))
		return false;
	if (crossing->read_at < walk->time || now - crossing->read_at >= interval) {
		const bool has_run = has_run_since_reading(crossing, walk);

		crossing->read_at = now;
		if (read_callers(far, cache, &reading) &&
		    !shortage_check(shortage,
				    note_reading(crossing, walk->addresses + walk->count,
						 reading.count - walk->count, now, has_run)))
			return false;
	}
	const bool is_known = !crossing->is_fickle && crossing->agreements == AGREEMENTS &&
			      crossing->since <= walk->time;
	const size_t count = is_known		   ? crossing->callers.count
			     : crossing->is_fickle ? crossing->shared
						   : 0;

	if (walk->count + count > walk->limit)
		return false;
	for (size_t i = 0; i < count; i++)
		walk->addresses[walk->count++] = crossing->callers.items[i];
	walk->is_plain = false;
	return is_known;
}
