/* The table with a column for each key, hottest row first. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/report.h"
#include "terminal/names.h"

/* Without a limit: the rows above this share, and enough others to show a flat profile. */
#define USUAL_LIMIT 0.5
enum {
	LEAST_ROWS = 10,
	NARROWEST_NAME = 16,
	WIDEST_NAME = 22,
	GAP = 2
};

struct layout {
	const struct report_subject *subject;
	const struct report_style *style;
	size_t widths[REPORT_KEYS];
};

/* A key's value in one row. */
struct cell {
	const struct ringtap_frame *function; /* for its marks; NULL if the name is no function's */
	const char *name;
	char number[16]; /* follows the name */
};

static struct cell number_cell(int32_t number)
{
	struct cell cell = { .name = "" };

	snprintf(cell.number, sizeof(cell.number), "%d", number);
	return cell;
}

static struct cell function_cell(const struct ringtap_frame *frame)
{
	return (struct cell){ .function = frame, .name = frame->function };
}

static struct cell line_cell(const struct ringtap_frame *frame)
{
	if (!frame->file)
		return function_cell(frame);

	const char *slash = strrchr(frame->file, '/');
	struct cell cell = { .name = slash ? slash + 1 : frame->file };

	snprintf(cell.number, sizeof(cell.number), ":%u", frame->line);
	return cell;
}

static struct cell cell_of(const struct report_style *style, const struct ringtap_row *row,
			   size_t column)
{
	switch (style->keys[column]->bit) {
	case RINGTAP_KEY_COMM:
		return (struct cell){ .name = row->comm };
	case RINGTAP_KEY_PID:
		return number_cell(row->pid);
	case RINGTAP_KEY_TID:
		return number_cell(row->tid);
	case RINGTAP_KEY_CPU:
		return number_cell(row->cpu);
	case RINGTAP_KEY_BINARY:
		return (struct cell){ .name = style->show_paths ? row->frame->path
								: row->frame->binary };
	case RINGTAP_KEY_LINE:
		return line_cell(row->frame);
	default:
		return function_cell(row->frame);
	}
}

static size_t cell_width(struct cell cell)
{
	return cell.function ? name_function_width(cell.function)
			     : name_width(cell.name) + strlen(cell.number);
}

static size_t print_cell(struct cell cell, size_t room)
{
	if (cell.function)
		return name_print_function(cell.function, room);

	size_t used = name_print(cell.name, room - strlen(cell.number));

	fputs(cell.number, stdout);
	return used + strlen(cell.number);
}

/* On a terminal, functions and lines need the room more than the other names do. */
static size_t widest_column(const struct report_style *style, const struct report_key *key)
{
	size_t fifth = style->width / 5;

	if (style->width == SIZE_MAX || (style->show_paths && key->bit == RINGTAP_KEY_BINARY))
		return SIZE_MAX;
	if (key->bit & (RINGTAP_KEY_FUNCTION | RINGTAP_KEY_LINE))
		return room_left(style->width / 3, 0);
	if (fifth < NARROWEST_NAME)
		return NARROWEST_NAME;
	return fifth < WIDEST_NAME ? fifth : WIDEST_NAME;
}

static void measure(struct layout *layout, const struct ringtap_row **rows, size_t count)
{
	for (size_t column = 0; column + 1 < layout->style->key_count; column++) {
		const struct report_key *key = layout->style->keys[column];
		size_t widest = widest_column(layout->style, key);
		size_t width = strlen(key->title);

		for (size_t i = 0; i < count; i++) {
			size_t needed = cell_width(cell_of(layout->style, rows[i], column));

			width = needed > width ? needed : width;
		}
		layout->widths[column] = width < widest ? width : widest;
	}
}

static bool is_shown(const struct layout *layout, const struct ringtap_row *row, size_t rank)
{
	struct ringtap_cost cost = layout->style->totals == TOTALS_FIRST ? row->total : row->self;

	if (layout->style->has_limit)
		return report_row_reaches_limit(layout->subject, layout->style, row);
	return cost.samples &&
	       (report_percent(layout->subject, cost) >= USUAL_LIMIT || rank < LEAST_ROWS);
}

/* Every wait passes through the same few kernel functions, which would crowd out the program's. */
static bool is_on_the_way_to_a_wait(const struct layout *layout, const struct ringtap_row *row)
{
	const struct report_style *style = layout->style;

	return layout->subject->measure->has_waits && style->totals == TOTALS_FIRST &&
	       !style->has_limit && style->key_set & RINGTAP_KEY_FUNCTION &&
	       row->frame->flags & RINGTAP_FRAME_KERNEL &&
	       report_percent(layout->subject, row->self) < USUAL_LIMIT;
}

/* Moves the rows to show to the front, in their order, and counts them. */
static size_t choose_rows(const struct layout *layout, const struct ringtap_row **rows)
{
	size_t shown = 0;

	for (size_t i = 0; rows[i] && is_shown(layout, rows[i], shown); i++) {
		const struct ringtap_row *row = rows[i];

		if (is_on_the_way_to_a_wait(layout, row))
			continue;
		rows[i] = rows[shown];
		rows[shown++] = row;
	}
	return shown;
}

static bool is_sum(const struct layout *layout)
{
	return layout->subject->measure->kind == RINGTAP_MEASURE_FIELD;
}

static void print_titles(const struct layout *layout)
{
	const struct report_style *style = layout->style;
	const char *time = layout->subject->measure->is_time ? "     Time"
			   : is_sum(layout)		     ? "             Sum"
							     : "";

	putchar('\n');
	report_embolden(style, true);
	printf("   Self%s%s", time, style->show_samples ? "    Samples" : "");
	if (style->totals != TOTALS_HIDDEN)
		printf("    Total%s", time);
	for (size_t i = 0; i < style->key_count; i++)
		printf("%*s%-*s", GAP, "", (int)layout->widths[i], style->keys[i]->title);
	report_embolden(style, false);
	putchar('\n');
}

static int print_cost(const struct layout *layout, struct ringtap_cost cost)
{
	int used = report_print_percent(layout->style, report_percent(layout->subject, cost));

	if (layout->subject->measure->is_time)
		used += printf(" %8s", cost.weight ? figure_duration(cost.weight).text : "-");
	else if (is_sum(layout))
		used += printf(" %15s", figure_count(cost.weight).text);
	return used;
}

static int print_self(const struct layout *layout, struct ringtap_cost self)
{
	int used = print_cost(layout, self);

	if (layout->style->show_samples)
		used += printf(" %10s", figure_count(self.samples).text);
	return used;
}

static void print_row(const struct layout *layout, const struct ringtap_row *row)
{
	const struct report_style *style = layout->style;
	size_t last = style->key_count - 1;
	int used = print_self(layout, row->self);

	if (style->totals != TOTALS_HIDDEN) {
		used += printf("%*s", GAP, "");
		used += print_cost(layout, row->total);
	}
	used += printf("%*s", GAP, "");
	for (size_t i = 0; i < last; i++) {
		size_t filled = print_cell(cell_of(style, row, i), layout->widths[i]);

		used += (int)filled + printf("%*s", (int)(layout->widths[i] - filled) + GAP, "");
	}
	print_cell(cell_of(style, row, last), room_left(style->width, (size_t)used));
	putchar('\n');
}

static void print_rest(const struct layout *layout, const struct ringtap_row **rows)
{
	bool has_functions = layout->style->key_set == (RINGTAP_KEY_BINARY | RINGTAP_KEY_FUNCTION);
	struct ringtap_cost rest = { 0 };
	size_t others = 0;

	for (; *rows; rows++) {
		cost_add(&rest, (*rows)->self);
		others += (*rows)->self.samples != 0;
	}
	if (!others)
		return;
	print_self(layout, rest);
	printf("  in %s more %s%s (--percent-limit 0 shows all)\n", figure_count(others).text,
	       has_functions ? "function" : "row", others == 1 ? "" : "s");
}

static void print_separated_titles(const struct report_style *style)
{
	const char *separator = style->separator;

	fputs("# Self", stdout);
	if (style->show_samples)
		printf("%sSamples", separator);
	if (style->totals != TOTALS_HIDDEN)
		printf("%sTotal", separator);
	for (size_t i = 0; i < style->key_count; i++)
		printf("%s%s", separator, style->keys[i]->title);
	putchar('\n');
}

static void print_separated_row(const struct layout *layout, const struct ringtap_row *row)
{
	const struct report_style *style = layout->style;
	const char *separator = style->separator;

	printf("%.2f", report_percent(layout->subject, row->self));
	if (style->show_samples)
		printf("%s%" PRIu64, separator, row->self.samples);
	if (style->totals != TOTALS_HIDDEN)
		printf("%s%.2f", separator, report_percent(layout->subject, row->total));
	for (size_t i = 0; i < style->key_count; i++) {
		struct cell cell = cell_of(style, row, i);

		fputs(separator, stdout);
		report_print_field(cell.name, separator);
		report_print_field(cell.number, separator);
	}
	putchar('\n');
}

bool report_print_table(const struct report_subject *subject, const struct report_style *style)
{
	struct layout layout = { .subject = subject, .style = style };
	const struct ringtap_row **rows = report_order_rows(subject, style);

	if (!rows) {
		say("out of memory");
		return false;
	}
	size_t shown = choose_rows(&layout, rows);

	measure(&layout, rows, shown);
	if (!style->is_quiet && style->separator)
		print_separated_titles(style);
	else if (!style->is_quiet)
		print_titles(&layout);
	for (size_t i = 0; i < shown; i++)
		(style->separator ? print_separated_row : print_row)(&layout, rows[i]);
	if (!style->is_quiet && !style->separator)
		print_rest(&layout, rows + shown);
	free((void *)rows);
	return true;
}
