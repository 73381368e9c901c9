/* The pieces that the table, the tree and the lists of stacks are drawn with. */
#include <stdlib.h>
#include <string.h>

#include "report/report.h"
#include "terminal/text.h"

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

int report_print_percent(const struct report_style *style, double percent)
{
	bool is_coloured = style->has_colour && percent >= WARM_PERCENT;

	if (is_coloured)
		fputs(percent >= HOT_PERCENT ? "\033[31m" : "\033[32m", stdout);

	int used = printf("%6.2f%%", percent);

	if (is_coloured)
		fputs("\033[m", stdout);
	return used;
}

void report_embolden(const struct report_style *style, bool is_bold)
{
	if (style->has_colour)
		fputs(is_bold ? "\033[1m" : "\033[m", stdout);
}

void report_print_field(const char *name, const char *separator)
{
	char *printable = text_printable(name);
	const char *rest = printable ?: "?";

	for (const char *found; (found = strstr(rest, separator)); rest = found + strlen(separator))
		printf("%.*s.", (int)(found - rest), rest);
	fputs(rest, stdout);
	free(printable);
}
