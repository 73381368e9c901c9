/* The optimal string alignment distance, computed with three rows of the matrix. */
#include <ctype.h>
#include <ringtap/common.h>

#include "base/base.h"

enum {
	LONGEST_TEXT = 127
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t ringtap_edit_distance(const char *a, const char *b)
{
	size_t rows[3][LONGEST_TEXT + 1] = { 0 }, height = strlen(a), width = strlen(b);

	if (height > LONGEST_TEXT || width > LONGEST_TEXT)
		return SIZE_MAX;
	for (size_t i = 0; i <= height; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		for (size_t j = 0; j <= width; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[height % 3][width];
}
