#include "profile/groups.h"

struct group_key {
	const char *path;
	const struct ringtap_function *function;
	const char *file;
	uint64_t line;
};

static struct group_key key_of(const struct ringtap_frame *frame, uint32_t keys)
{
	struct group_key key = { 0 };

	if (keys & (RINGTAP_KEY_BINARY | RINGTAP_KEY_FUNCTION))
		key.path = frame->path;
	/* Without a line, a frame is known by its function. */
	if (keys & RINGTAP_KEY_FUNCTION || (keys & RINGTAP_KEY_LINE && !frame->file))
		key.function = frame->identity;
	if (keys & RINGTAP_KEY_LINE) {
		key.file = frame->file;
		key.line = frame->line;
	}
	return key;
}

/* Names are interned, so their pointers are compared. Equal hashes take the ones that follow. */
static bool find_group(struct groups *groups, const struct ringtap_frame *frame, uint32_t *group)
{
	struct group_key key = key_of(frame, groups->keys);
	uint64_t hash = hash_u64((uintptr_t)key.path) + hash_u64((uintptr_t)key.file + key.line) +
			(uintptr_t)key.function;

	for (uintptr_t number; (number = map_number(&groups->numbers, hash)); hash++) {
		struct group_key known = key_of(groups->examples.items[number - 1], groups->keys);

		*group = (uint32_t)number - 1;
		if (memcmp(&known, &key, sizeof(key)) == 0)
			return true;
	}
	*group = (uint32_t)groups->examples.count;
	return vector_push(&groups->examples, frame) &&
	       map_set_number(&groups->numbers, hash, groups->examples.count);
}

struct grouped groups_find_slowly(struct groups *groups, uint32_t location)
{
	struct frames frames = symbolizer_labelled_frames(groups->symbolizer, location);
	uint32_t *numbers = arena_allocate(&groups->memory, frames.count * sizeof(*numbers));

	if (!numbers || !vector_extend(&groups->by_location, location + (size_t)1))
		return (struct grouped){ 0 };
	for (uint32_t i = 0; i < frames.count; i++) {
		if (!find_group(groups, &frames.items[i], &numbers[i]))
			return (struct grouped){ 0 };
		const struct ringtap_frame **example = &groups->examples.items[numbers[i]];

		/* A function counts as inlined only if it is everywhere. */
		if ((*example)->flags & RINGTAP_FRAME_INLINED)
			*example = &frames.items[i];
	}
	return groups->by_location.items[location] = (struct grouped){ numbers, frames.count };
}

void groups_release(struct groups *groups)
{
	vector_release(&groups->examples);
	vector_release(&groups->by_location);
	map_release(&groups->numbers);
	arena_release(&groups->memory);
}
