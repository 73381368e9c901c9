#include "terminal/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
	LONGEST_NAME = 40
};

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

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* The fewest insertions, deletions, replacements and swaps of neighbours from one to the other. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				edits[i][j] = i + j;
				continue;
			}
			bool differ = tolower((unsigned char)a[i - 1]) != b[j - 1];
			size_t best = smaller(edits[i - 1][j], edits[i][j - 1]) + 1;

			best = smaller(best, edits[i - 1][j - 1] + differ);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = smaller(best, edits[i - 2][j - 2] + 1);
			edits[i][j] = best;
		}
	}
	return edits[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
	size_t typed = strlen(suggestion->word);
	size_t length = strlen(name);

	if (typed > LONGEST_NAME || length > LONGEST_NAME)
		return;

	size_t distance = edit_distance(suggestion->word, typed, name, length);
	bool starts_it = typed >= 3 && !strncmp(suggestion->word, name, typed);

	if (distance > (length + 1) / 3 && !starts_it)
		return;
	if (!suggestion->name || distance < suggestion->distance) {
		suggestion->name = name;
		suggestion->distance = distance;
	}
}
