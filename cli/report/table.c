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
	struct report_column columns[REPORT_COLUMNS];
	size_t widths[REPORT_COLUMNS]; /* of those with a key */
	size_t count;
};

static void add_column(struct layout *layout, struct report_column column)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i].key == column.key &&
		    layout->columns[i].figure == column.figure)
			return;
	layout->columns[layout->count++] = column;
}

static void choose_columns(struct layout *layout)
{
	const struct report_style *style = layout->style;

	if (!style->has_only_fields) {
		add_column(layout, (struct report_column){ .figure = FIGURE_SELF });
		if (style->show_samples)
			add_column(layout, (struct report_column){ .figure = FIGURE_SAMPLES });
		if (style->totals != TOTALS_HIDDEN)
			add_column(layout, (struct report_column){ .figure = FIGURE_TOTAL });
	}
	for (size_t i = 0; i < style->field_count; i++)
		if (style->has_only_fields || !style->fields[i].key)
			add_column(layout, style->fields[i]);
	if (style->show_samples)
		add_column(layout, (struct report_column){ .figure = FIGURE_SAMPLES });
	for (size_t i = 0; i < style->key_count; i++)
		add_column(layout, (struct report_column){ .key = style->keys[i] });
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
	for (size_t column = 0; column + 1 < layout->count; column++) {
		const struct report_key *key = layout->columns[column].key;

		if (!key)
			continue;
		size_t widest = widest_column(layout->style, key);
		size_t width = strlen(key->title);

		for (size_t i = 0; i < count; i++) {
			size_t needed =
				report_cell_width(report_cell_of(layout->style, rows[i], key));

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

static const char *const figure_titles[] = {
	[FIGURE_SELF] = "Self",
	[FIGURE_TOTAL] = "Total",
	[FIGURE_SAMPLES] = "Samples",
	[FIGURE_WEIGHT] = "Period",
};

static bool is_share(enum report_figure figure)
{
	return figure == FIGURE_SELF || figure == FIGURE_TOTAL;
}

/* Unless -F has chosen the columns, a share is followed by the time or the sum that it is. */
static int amount_width(const struct layout *layout)
{
	const struct ringtap_measure *measure = layout->subject->measure;

	if (layout->style->has_only_fields)
		return 0;
	return measure->is_time ? 9 : measure->kind == RINGTAP_MEASURE_FIELD ? 16 : 0;
}

static int count_width(enum report_figure figure)
{
	return figure == FIGURE_SAMPLES ? 10 : 17;
}

static int print_gap(const struct layout *layout, size_t index)
{
	const struct report_column *column = &layout->columns[index];

	return index ? printf("%*s", column->key || is_share(column->figure) ? GAP : 1, "") : 0;
}

static void print_titles(const struct layout *layout)
{
	const char *amount = layout->subject->measure->is_time ? "Time" : "Sum";

	putchar('\n');
	report_embolden(layout->style, true);
	for (size_t i = 0; i < layout->count; i++) {
		const struct report_column *column = &layout->columns[i];

		print_gap(layout, i);
		if (column->key)
			printf("%-*s", (int)layout->widths[i], column->key->title);
		else if (is_share(column->figure))
			printf("%7s%*s", figure_titles[column->figure], amount_width(layout),
			       amount_width(layout) ? amount : "");
		else
			printf("%*s", count_width(column->figure), figure_titles[column->figure]);
	}
	report_embolden(layout->style, false);
	putchar('\n');
}

static uint64_t count_of(enum report_figure figure, struct ringtap_cost self)
{
	return figure == FIGURE_SAMPLES ? self.samples : self.weight;
}

static int print_figure(const struct layout *layout, enum report_figure figure,
			struct ringtap_cost cost)
{
	if (!is_share(figure))
		return printf("%*s", count_width(figure),
			      figure_count(count_of(figure, cost)).text);
	int used = report_print_percent(layout->style, report_percent(layout->subject, cost));

	if (amount_width(layout) && layout->subject->measure->is_time)
		used += printf(" %8s", cost.weight ? figure_duration(cost.weight).text : "-");
	else if (amount_width(layout))
		used += printf(" %15s", figure_count(cost.weight).text);
	return used;
}

static struct ringtap_cost cost_of(const struct ringtap_row *row, enum report_figure figure)
{
	return figure == FIGURE_TOTAL ? row->total : row->self;
}

static void print_row(const struct layout *layout, const struct ringtap_row *row)
{
	const struct report_style *style = layout->style;
	int used = 0;

	for (size_t i = 0; i < layout->count; i++) {
		const struct report_column *column = &layout->columns[i];

		used += print_gap(layout, i);
		if (!column->key) {
			used += print_figure(layout, column->figure, cost_of(row, column->figure));
			continue;
		}
		const bool is_last = i + 1 == layout->count;
		const size_t room =
			is_last ? room_left(style->width, (size_t)used) : layout->widths[i];
		const size_t filled =
			report_print_cell(report_cell_of(style, row, column->key), room);

		if (!is_last)
			used += (int)filled + printf("%*s", (int)(room - filled), "");
	}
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
	print_figure(layout, FIGURE_SELF, rest);
	if (layout->style->show_samples) {
		putchar(' ');
		print_figure(layout, FIGURE_SAMPLES, rest);
	}
	printf("  in %s more %s%s (--percent-limit 0 shows all)\n", figure_count(others).text,
	       has_functions ? "function" : "row", others == 1 ? "" : "s");
}

static void print_separated_titles(const struct layout *layout)
{
	for (size_t i = 0; i < layout->count; i++) {
		const struct report_column *column = &layout->columns[i];

		printf("%s%s", i ? layout->style->separator : "# ",
		       column->key ? column->key->title : figure_titles[column->figure]);
	}
	putchar('\n');
}

static void print_separated_row(const struct layout *layout, const struct ringtap_row *row)
{
	const char *separator = layout->style->separator;

	for (size_t i = 0; i < layout->count; i++) {
		const struct report_column *column = &layout->columns[i];

		fputs(i ? separator : "", stdout);
		if (column->key) {
			const struct report_cell cell =
				report_cell_of(layout->style, row, column->key);

			report_print_field(cell.name, separator);
			report_print_field(cell.number, separator);
		} else if (is_share(column->figure)) {
			printf("%.2f",
			       report_percent(layout->subject, cost_of(row, column->figure)));
		} else {
			printf("%" PRIu64, count_of(column->figure, row->self));
		}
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

	choose_columns(&layout);
	measure(&layout, rows, shown);
	if (!style->is_quiet && style->separator)
		print_separated_titles(&layout);
	else if (!style->is_quiet)
		print_titles(&layout);
	for (size_t i = 0; i < shown; i++)
		(style->separator ? print_separated_row : print_row)(&layout, rows[i]);
	if (!style->is_quiet && !style->separator)
		print_rest(&layout, rows + shown);
	free((void *)rows);
	return true;
}
