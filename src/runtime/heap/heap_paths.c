#include "runtime/heap/heap_paths.h"

#include "base/intern.h"

enum {
	STEP_LIMIT = 1 << 18
};

/* A generator's frame lies in the generator, and its place says nothing. */
static uint64_t key_of(struct heap_setting setting, uint64_t code_serial, uint64_t frame,
		       uint32_t size)
{
	const uint64_t facts[] = { setting.code_serial, setting.is_resumed, code_serial,
				   size ? frame - setting.top : 0 };

	return hash_bytes(facts, sizeof(facts));
}

static uint64_t place_of(uint64_t code_serial, uint64_t frame)
{
	return hash_u64(hash_u64(code_serial) ^ frame);
}

bool heap_paths_place(const struct heap_paths *paths, uint64_t code_serial, uint64_t frame)
{
	const uint64_t place = place_of(code_serial, frame);

	return paths->places[place % COUNT_OF(paths->places)] == ((uint32_t)(place >> 32) | 1);
}

static bool take_step(struct heap_paths *paths, uint32_t *step, uint64_t managed)
{
	const uint64_t key = (uint64_t)*step << 32 | (managed - MANAGED_BASE);
	const uintptr_t known = map_number(&paths->step_numbers, key);

	if (!known && (!vector_push(&paths->steps, (struct heap_step){ managed, *step }) ||
		       !map_set_number(&paths->step_numbers, key, paths->steps.count)))
		return false;
	*step = (uint32_t)(known ?: paths->steps.count);
	return true;
}

bool heap_paths_extend(struct heap_paths *paths, struct heap_trail *trail,
		       const struct heap_frame *frame)
{
	const uint64_t place = place_of(frame->code_serial, frame->address);

	paths->places[place % COUNT_OF(paths->places)] = (uint32_t)(place >> 32) | 1;
	if (frame->is_entry) {
		*trail = (struct heap_trail){ .setting = trail->next_setting };
		trail->setting.is_resumed = !frame->size;
	}
	trail->next_setting =
		heap_setting_after(trail->setting, frame->code_serial, frame->address, frame->size);
	return map_set_number(
		       &paths->callers,
		       key_of(trail->setting, frame->code_serial, frame->address, frame->size),
		       trail->step + (uintptr_t)1) &&
	       (!frame->managed || take_step(paths, &trail->step, frame->managed));
}

void heap_paths_trim(struct heap_paths *paths)
{
	if (paths->steps.count > STEP_LIMIT || paths->callers.count > STEP_LIMIT)
		heap_paths_release(paths);
}

bool heap_paths_recall(const struct heap_paths *paths, struct heap_setting setting,
		       uint64_t code_serial, uint64_t frame, uint32_t size, uint32_t *step)
{
	const uintptr_t known =
		map_number(&paths->callers, key_of(setting, code_serial, frame, size));

	*step = (uint32_t)known - 1;
	return known;
}

void heap_paths_release(struct heap_paths *paths)
{
	vector_release(&paths->steps);
	map_release(&paths->step_numbers);
	map_release(&paths->callers);
}
