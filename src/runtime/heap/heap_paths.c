#include "runtime/heap/heap_paths.h"

/* Looks that follow one another faster than this see the same call, and count as one. */
#define SIGHTING_INTERVAL (50 * MICROSECOND)

enum {
	STEP_LIMIT = 1 << 18,
	MEMORY_LIMIT = 1 << 19,
	/* From so many sightings on, the older ones count less. */
	SIGHTING_LIMIT = 1024
};

static uint64_t combine(uint64_t first, uint64_t second)
{
	return hash_u64(hash_u64(first) + second);
}

/* A generator's frame lies in the generator, and its place says nothing. */
struct heap_keys heap_keys_of(struct heap_setting setting, uint64_t code_serial, uint64_t frame,
			      uint32_t size)
{
	const uint64_t near =
		combine(combine(setting.code_serial + setting.is_resumed, code_serial),
			size ? frame - setting.top : 0);

	return (struct heap_keys){ near, combine(setting.far_key, near) };
}

struct heap_setting heap_setting_after(struct heap_setting setting, uint64_t code_serial,
				       uint64_t frame, uint32_t size)
{
	return (struct heap_setting){ code_serial, size ? frame + size : setting.top,
				      .far_key =
					      heap_keys_of(setting, code_serial, frame, size).far };
}

bool heap_paths_place(const struct heap_paths *paths, uint64_t code_serial, uint64_t frame)
{
	const uint64_t place = combine(code_serial, frame);

	return paths->places[place % COUNT_OF(paths->places)] == ((uint32_t)(place >> 32) | 1);
}

static bool take_step(struct heap_paths *paths, uint32_t *step, const struct heap_frame *frame)
{
	const uint64_t key = (uint64_t)*step << 32 | (uint64_t)frame->is_entry << 31 |
			     (frame->managed ? frame->managed - MANAGED_BASE + 1 : 0);
	const uintptr_t known = map_number(&paths->step_numbers, key + 1);

	if (!known && (!vector_push(&paths->steps,
				    (struct heap_step){ frame->managed, *step, frame->is_entry }) ||
		       !map_set_number(&paths->step_numbers, key + 1, paths->steps.count)))
		return false;
	*step = (uint32_t)(known ?: paths->steps.count);
	return true;
}

static bool remember(struct heap_paths *paths, uint64_t key, const struct heap_trail *trail,
		     uint64_t functions)
{
	size_t number = map_number(&paths->memory_numbers, key);

	if (!number &&
	    (!vector_push(&paths->memories, (struct heap_memory){ .functions = functions }) ||
	     !map_set_number(&paths->memory_numbers, key, number = paths->memories.count)))
		return false;
	struct heap_memory *memory = &paths->memories.items[number - 1];

	memory->changes += memory->functions != functions;
	memory->sightings += trail->now - memory->seen_at >= SIGHTING_INTERVAL;
	memory->functions = functions;
	memory->seen_at = trail->now;
	memory->step = trail->step;
	if (memory->sightings == SIGHTING_LIMIT) {
		memory->sightings /= 2;
		memory->changes /= 2;
	}
	return true;
}

bool heap_paths_extend(struct heap_paths *paths, struct heap_trail *trail,
		       const struct heap_frame *frame)
{
	const uint64_t place = combine(frame->code_serial, frame->address);

	paths->places[place % COUNT_OF(paths->places)] = (uint32_t)(place >> 32) | 1;
	if (frame->is_entry || !trail->step) {
		trail->setting = trail->next;
		trail->setting.is_resumed = !frame->size;
		trail->near_functions = 0;
	}
	const struct heap_keys keys =
		heap_keys_of(trail->setting, frame->code_serial, frame->address, frame->size);

	trail->next = (struct heap_setting){ frame->code_serial,
					     frame->size ? frame->address + frame->size
							 : trail->setting.top,
					     .far_key = keys.far };
	trail->near_functions = combine(trail->near_functions, frame->code_serial);
	trail->far_functions = combine(trail->far_functions, frame->code_serial);
	return take_step(paths, &trail->step, frame) &&
	       remember(paths, keys.near, trail, trail->near_functions) &&
	       remember(paths, keys.far, trail, trail->far_functions);
}

bool heap_paths_observe(struct heap_paths *paths, struct heap_trail trail,
			const heap_frames *frames, const struct heap_frame *mark,
			struct heap_trail *before_mark)
{
	if (paths->steps.count > STEP_LIMIT || paths->memories.count > MEMORY_LIMIT)
		heap_paths_release(paths);
	vector_for_each(frame, frames) {
		if (frame == mark)
			*before_mark = trail;
		if (!heap_paths_extend(paths, &trail, frame))
			return false;
	}
	return true;
}

const struct heap_memory *heap_paths_recall(const struct heap_paths *paths, uint64_t key)
{
	const size_t number = map_number(&paths->memory_numbers, key);

	return number ? &paths->memories.items[number - 1] : NULL;
}

void heap_paths_release(struct heap_paths *paths)
{
	vector_release(&paths->steps);
	map_release(&paths->step_numbers);
	vector_release(&paths->memories);
	map_release(&paths->memory_numbers);
}
