#include "runtime/joined_callers.h"

enum {
	/* So many copies must agree. */
	PROBATION = 12,
	COUNT_BITS = 4,
	PLACE_LIMIT = 1 << 18
};

void joined_callers_begin(struct joined_callers *callers, const struct walk *walk)
{
	if (callers->places.count > PLACE_LIMIT)
		joined_callers_release(callers);
	callers->is_new_copy = walk->outer.size && walk->outer_time > callers->copied_at;
	if (callers->is_new_copy)
		callers->copied_at = walk->outer_time;
}

bool joined_callers_confirm(struct joined_callers *callers, const struct runtime_process *process,
			    uint64_t sp, uint64_t callee, uint64_t caller)
{
	const uint64_t key = hash_u64(sp) ^ callee, known = map_number(&callers->places, key);
	const uint64_t mark = hash_u64(caller) << COUNT_BITS;
	const uint64_t copies = known ? known - mark + callers->is_new_copy : 1;
	const bool has_had_another = known && known - mark > PROBATION;
	const uint64_t next = has_had_another ? UINT64_MAX : mark + MIN(copies, PROBATION);

	if (next != known)
		shortage_check(process->shortage, map_set_number(&callers->places, key, next));
	return next == mark + PROBATION;
}

void joined_callers_release(struct joined_callers *callers)
{
	map_release(&callers->places);
}
