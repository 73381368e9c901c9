/* What the interactive view looks like. */
#include <stdlib.h>

#include "top/terminal.h"
#include "top/top.h"

enum {
	ROW_SUMMARY,
	ROW_TROUBLE,
	ROW_TITLES,
	ROW_FIRST
};

static const char *const help[] = {
	"Up, Down, k, j     Select a function; also PgUp, PgDn, Home and End",
	"Enter, Right       Show its callers and callees",
	"Left, Esc          Go back",
	"/                  Filter by function or binary; Esc clears it",
	"s                  Sort by self or by total",
	"p, Space           Pause, or go on",
	"z                  Forget the samples so far",
	"Tab                Show the next event",
	"q                  Quit, and end a command that top started",
	"",
	"Self is the share of samples in a function itself, and Total adds all that",
	"it calls. On a \"from\" or \"calls\" row, both count only that call, and Self",
	"is the callee's. Older samples count for less with each update.",
};

size_t top_cursor(const struct top_screen *screen, const struct top_row *rows, size_t count)
{
	for (size_t i = 0; screen->selected && i < count; i++)
		if ((rows[i].role == ROLE_CALLEE) == screen->selected_is_callee &&
		    !compare_functions(rows[i].function, screen->selected))
			return i;
	return 0;
}

static void draw_heading(const struct top *top)
{
	const char *state = top->is_paused ? "[paused] " : "";
	char summary[TOP_LINE], line[TOP_LINE + 16];

	top_format_summary(top, summary);
	snprintf(line, sizeof(line), "%s%s", top->has_ended ? "[ended] " : state, summary);
	terminal_put(ROW_SUMMARY, LOOK_BOLD, line);
	top_format_losses(top, line);
	const bool has_losses = *line;

	if (!has_losses)
		top_format_reduction(top, line);
	terminal_put(ROW_TROUBLE, has_losses ? LOOK_BOLD : LOOK_PLAIN,
		     has_losses || !*top->notice ? line : top->notice);
}

static const char *why_empty(const struct top *top)
{
	if (top->view.focus)
		return "That function has no recent samples.";
	if (ringtap_graph_size(top->events[top->view.event].graph))
		return "No function matches the filter.";
	return top->has_ended ? "There were no samples." : "Waiting for samples...";
}

static bool draw_table(struct top *top, size_t width)
{
	struct top_screen *screen = &top->screen;
	char line[TOP_LINE];
	size_t count;
	struct top_row *rows = top_rows(top, &count);

	if (!rows)
		return false;
	size_t cursor = top_cursor(screen, rows, count);

	if (screen->scroll + screen->page > count)
		screen->scroll = count > screen->page ? count - screen->page : 0;
	if (cursor < screen->scroll)
		screen->scroll = cursor;
	if (cursor >= screen->scroll + screen->page)
		screen->scroll = cursor + 1 - screen->page;
	top_format_titles(top, width, line);
	terminal_put(ROW_TITLES, LOOK_BOLD, line);
	for (size_t i = screen->scroll; i < count && i < screen->scroll + screen->page; i++) {
		enum look look =
			top->view.focus && rows[i].role == ROLE_FUNCTION ? LOOK_BOLD : LOOK_PLAIN;

		top_format_row(&rows[i], width, line);
		terminal_put(ROW_FIRST + i - screen->scroll, i == cursor ? LOOK_REVERSED : look,
			     line);
	}
	if (!count)
		terminal_put(ROW_FIRST, LOOK_PLAIN, why_empty(top));
	free(rows);
	return true;
}

static void format_footer(const struct top *top, char *line)
{
	char filter[4 * sizeof(top->view.filter)];

	ringtap_printable(filter, sizeof(filter), top->view.filter);
	if (top->screen.shows_help)
		snprintf(line, TOP_LINE, "Press any key to go back");
	else if (top->screen.is_typing)
		snprintf(line, TOP_LINE, "Filter: %s_", filter);
	else if (top->view.focus)
		snprintf(
			line, TOP_LINE,
			"Callers and callees   Enter follow   Esc back   p pause   ? help   q quit");
	else if (*filter)
		snprintf(line, TOP_LINE,
			 "Filter: %s   Esc clear   Enter calls   s sort   ? help   q quit", filter);
	else
		snprintf(line, TOP_LINE,
			 "Enter calls   / filter   s sort   p pause   %s? help   q quit",
			 top->event_count > 1 ? "Tab event   " : "");
}

bool top_draw(struct top *top)
{
	char line[TOP_LINE];
	size_t height, width;

	terminal_begin(&height, &width);
	top->screen.page = height > ROW_FIRST + 1 ? height - ROW_FIRST - 1 : 1;
	draw_heading(top);
	for (size_t i = 0; top->screen.shows_help && i < COUNT_OF(help); i++)
		terminal_put(ROW_TITLES + i, LOOK_PLAIN, help[i]);
	if (!top->screen.shows_help && !draw_table(top, width))
		return false;
	format_footer(top, line);
	if (height > ROW_FIRST + 1)
		terminal_put(height - 1, LOOK_REVERSED, line);
	terminal_show();
	return true;
}
