/* The pieces that the table, the tree and the lists of stacks are drawn with. */
#include <stdlib.h>
#include <string.h>

#include "report/report.h"
#include "terminal/names.h"
#include "terminal/text.h"

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

static struct report_cell number_cell(int32_t number)
{
	struct report_cell cell = { .name = "" };

	snprintf(cell.number, sizeof(cell.number), "%d", number);
	return cell;
}

static struct report_cell function_cell(const struct ringtap_frame *frame)
{
	return (struct report_cell){ .function = frame, .name = frame->function };
}

static struct report_cell line_cell(const struct ringtap_frame *frame)
{
	if (!frame->file)
		return function_cell(frame);

	const char *slash = strrchr(frame->file, '/');
	struct report_cell cell = { .name = slash ? slash + 1 : frame->file };

	snprintf(cell.number, sizeof(cell.number), ":%u", frame->line);
	return cell;
}

struct report_cell report_cell_of(const struct report_style *style, const struct ringtap_row *row,
				  const struct report_key *key)
{
	switch (key->bit) {
	case RINGTAP_KEY_COMM:
		return (struct report_cell){ .name = row->comm };
	case RINGTAP_KEY_PID:
		return number_cell(row->pid);
	case RINGTAP_KEY_TID:
		return number_cell(row->tid);
	case RINGTAP_KEY_CPU:
		return number_cell(row->cpu);
	case RINGTAP_KEY_BINARY:
		return (struct report_cell){ .name = style->show_paths ? row->frame->path
								       : row->frame->binary };
	case RINGTAP_KEY_LINE:
		return line_cell(row->frame);
	case RINGTAP_KEY_FUNCTION:
		return function_cell(row->frame);
	default:
		return (struct report_cell){ .name = row->fields[report_field_of(key)] };
	}
}

size_t report_cell_width(struct report_cell cell)
{
	return cell.function ? name_function_width(cell.function)
			     : name_width(cell.name) + strlen(cell.number);
}

size_t report_print_cell(struct report_cell cell, size_t room)
{
	if (cell.function)
		return name_print_function(cell.function, room);

	size_t used = name_print(cell.name, room - strlen(cell.number));

	fputs(cell.number, stdout);
	return used + strlen(cell.number);
}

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
