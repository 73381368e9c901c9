#include "symbol/managed_names.h"

static uint64_t hash_of(const char *text)
{
	return hash_bytes(text, strlen(text));
}

bool managed_names_take(struct managed_names *names, const struct note *note)
{
	struct managed_frame frame, *copy;
	const char **texts[] = { &frame.language, &frame.home, &frame.name, &frame.signature,
				 &frame.file };

	if (note->value >= MANAGED_FRAME_LIMIT || map_pointer(&names->frames, note->value) ||
	    !managed_frame_decode(note->payload, &frame))
		return true;
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (!(*texts[i] = intern_text(&names->texts, *texts[i])))
			return false;
	return (copy = arena_copy(&names->memory, &frame, sizeof(frame))) &&
	       map_set_number(&names->homes, hash_of(frame.home), 1) &&
	       map_set_pointer(&names->frames, note->value, copy);
}

bool managed_names_have_home(const struct managed_names *names, const char *binary)
{
	return map_number(&names->homes, hash_of(binary));
}

void managed_names_release(struct managed_names *names)
{
	map_release(&names->frames);
	map_release(&names->homes);
	intern_release(&names->texts);
	arena_release(&names->memory);
}
