#include "event/nearest.h"

#include <stdio.h>

void nearest_offer_as(struct nearest *nearest, const char *part, const char *name)
{
	size_t length = strlen(nearest->word), limit = MIN(length / 4 + 1, 4);

	if (length >= NEAREST_NAME_SIZE || strlen(name) >= NEAREST_NAME_SIZE)
		return;
	size_t distance = ringtap_edit_distance(nearest->word, part);

	if (length >= 3 && strcasestr(part, nearest->word))
		distance = MIN(distance, limit);
	if (distance > limit || (nearest->count && distance > nearest->distance))
		return;
	if (distance < nearest->distance)
		nearest->count = 0;
	nearest->distance = distance;
	for (size_t i = 0; i < nearest->count; i++)
		if (!strcmp(nearest->names[i], name))
			return;
	if (nearest->count < NEAREST_COUNT)
		snprintf(nearest->names[nearest->count++], NEAREST_NAME_SIZE, "%s", name);
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	nearest_offer_as(nearest, name, name);
}

struct ringtap_error *nearest_advise(const struct nearest *nearest, struct ringtap_error *error,
				     const char *otherwise)
{
	const char(*names)[NEAREST_NAME_SIZE] = nearest->names;

	switch (nearest->count) {
	case 0:
		return error_advise(error, "%s", otherwise);
	case 1:
		return error_advise(error, "did you mean %s?", names[0]);
	case 2:
		return error_advise(error, "did you mean %s or %s?", names[0], names[1]);
	default:
		return error_advise(error, "did you mean %s, %s or %s?", names[0], names[1],
				    names[2]);
	}
}
