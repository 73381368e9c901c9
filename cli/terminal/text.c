#include "terminal/text.h"

#include <stdlib.h>
#include <string.h>

char *text_printable(const char *text)
{
	char nothing[1];
	size_t size = ringtap_printable(nothing, sizeof(nothing), text) + 1;
	char *copy = malloc(size);

	if (copy)
		ringtap_printable(copy, size, text);
	return copy;
}

void text_print(FILE *stream, const char *text)
{
	char start[1024];
	char *whole = NULL;

	if (ringtap_printable(start, sizeof(start), text) >= sizeof(start))
		whole = text_printable(text);
	fputs(whole ? whole : start, stream);
	free(whole);
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
	size_t typed = strlen(suggestion->word);
	size_t length = strlen(name);
	size_t distance = ringtap_edit_distance(suggestion->word, name);
	bool starts_it = typed >= 3 && !strncmp(suggestion->word, name, typed);

	if (distance > (length + 1) / 3 && !starts_it)
		return;
	if (!suggestion->name || distance < suggestion->distance) {
		suggestion->name = name;
		suggestion->distance = distance;
	}
}
