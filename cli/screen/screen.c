/* The screen's pages, and the lines around them. */
#include <stdlib.h>
#include <string.h>

#include "screen/state.h"
#include "terminal/names.h"

enum {
	ROW_SUMMARY,
	ROW_NOTICE,
	ROW_TABS,
	ROW_FOCUS, /* while there is one */
	FOOTER_ROWS = 2
};

static const struct page *const pages[PAGE_COUNT] = {
	[TAB_FUNCTIONS] = &functions_page, [TAB_TREE] = &tree_page,
	[TAB_FLAME] = &flame_page,	   [TAB_THREADS] = &threads_page,
	[PAGE_CALLS] = &calls_page,	   [PAGE_ANNOTATION] = &annotation_page,
};

const struct page *screen_page(const struct screen *screen)
{
	return pages[screen->place.page];
}

struct screen *screen_new(struct screen_source *source, const struct screen_start *start)
{
	struct screen *screen = calloc(1, sizeof(*screen));

	for (size_t i = 0; screen && i < PAGE_COUNT; i++) {
		if ((screen->states[i] = calloc(1, pages[i]->state_size)))
			continue;
		screen_free(screen);
		screen = NULL;
	}
	if (!screen) {
		say("out of memory");
		return NULL;
	}
	screen->source = source;
	screen->view = *start;
	screen->place.page = start->tab;
	screen->zooms->size = sizeof(*screen->zooms);
	screen_outdate(screen);
	if (start->annotating.function)
		screen_visit(screen, (struct place){ PAGE_ANNOTATION, start->annotating.function,
						     RINGTAP_NO_LINE });
	return screen;
}

void screen_free(struct screen *screen)
{
	if (!screen)
		return;
	for (size_t i = 0; i < PAGE_COUNT && screen->states[i]; i++) {
		if (pages[i]->release)
			pages[i]->release(screen->states[i]);
		free(screen->states[i]);
	}
	ringtap_graph_free(screen->part);
	free(screen);
}

static void draw_tabs(const struct screen *screen)
{
	static const char *const tabs[] = { " 1 Functions ", " 2 Tree ", " 3 Flame graph ",
					    " 4 Threads " };
	const struct screen_source *source = screen->source;
	char line[LINE_SIZE] = " Tab ";
	size_t column = 0;

	for (size_t i = 0; i < COUNT_OF(tabs); column += strlen(tabs[i++]))
		terminal_put_within(ROW_TABS, column, strlen(tabs[i]),
				    i == screen->view.tab ? LOOK_REVERSED : LOOK_PLAIN, tabs[i]);
	if (source->subject_count < 2)
		return;
	line_add_name(line,
		      source->subjects[(screen->view.subject + 1) % source->subject_count].name, 0);
	terminal_put_within(ROW_TABS, column, SIZE_MAX, LOOK_PLAIN, line);
}

static void draw_focus(const struct screen *screen)
{
	const struct ringtap_zoom *zoom = &screen->zooms[screen->zoom_depth];
	const double whole = ringtap_graph_weight(screen_subject(screen)->graph);
	const double part = ringtap_graph_weight(screen->graph);
	char line[LINE_SIZE];

	snprintf(line, sizeof(line),
		 "Focus on %.2f%%:", whole > 0 ? 100 * (part < whole ? part : whole) / whole : 0);
	if (zoom->comm) {
		line_add(line, " thread ");
		line_add_name(line, zoom->comm, 0);
	}
	if (zoom->has_tid)
		line_add(line, " %d", zoom->tid);
	if (zoom->path) {
		line_add(line, " in ");
		line_add_name(line, basename(zoom->path), 0);
	}
	if (zoom->function) {
		line_add(line, " through ");
		line_add_function(line, zoom->function, screen->width);
	}
	terminal_put(ROW_FOCUS, LOOK_BOLD, line);
}

static void draw_heading(const struct screen *screen)
{
	struct screen_heading heading = { 0 };

	screen->source->describe(screen->source->context, screen->view.subject, &heading);
	terminal_put(ROW_SUMMARY, LOOK_BOLD, heading.summary);
	terminal_put(ROW_NOTICE, heading.is_trouble ? LOOK_BOLD : LOOK_PLAIN, heading.notice);
	draw_tabs(screen);
	if (screen->zoom_depth)
		draw_focus(screen);
}

/* The row under the cursor has more room here for its name. */
static void format_choice(const struct screen *screen, char *line)
{
	const struct choice *choice = &screen->choice;

	*line = '\0';
	if (!choice->name)
		return;
	line_add(line, "%.2f%%", screen_percent(screen, choice->total));
	if (!screen->source->is_live)
		line_add(line, ", %s", screen_figure(screen, choice->total).text);
	if (!screen->source->is_live && choice->self > 0)
		line_add(line, " (self %s)", screen_figure(screen, choice->self).text);
	line_add(line, ": ");
	if (!choice->function) {
		line_add_name(line, choice->name, screen->width);
		return;
	}
	line_add_function(line, choice->function, screen->width);
	if (choice->function->flags & RINGTAP_FRAME_INLINED)
		line_add(line, " (inlined)");
	if (*choice->function->binary &&
	    name_width(line) + strlen(" in ") + name_width(choice->function->binary) <=
		    screen->width) {
		line_add(line, " in ");
		line_add_name(line, choice->function->binary, screen->width);
	}
}

static void format_keys(const struct screen *screen, char *line)
{
	const struct page *page = screen_page(screen);
	const char *label = page->is_searched ? "Search" : "Filter";
	const char *ending =
		screen->source->is_live ? "  p pause  ? help  q quit" : "  ? help  q quit";
	char text[4 * sizeof(screen->view.rows.filter)];

	ringtap_printable(text, sizeof(text), screen->view.rows.filter);
	if (screen->is_typing) {
		snprintf(line, LINE_SIZE, "%s: %s_", label, text);
		return;
	}
	if (*text && screen->place.page != PAGE_CALLS)
		snprintf(line, LINE_SIZE, "%s: %s  %sEsc %s", label, text,
			 page->is_searched ? "n next  N previous  " : "",
			 screen->trail_length ? "back" : "clear");
	else
		snprintf(line, LINE_SIZE, "%s", page->hints);
	/* The last hints make way for the key that lists them all. */
	for (size_t end = strlen(line); end && name_width(line) + strlen(ending) > screen->width;
	     end--)
		if (!strncmp(line + end, "  ", 2))
			line[end] = '\0';
	line_add(line, "%s", ending);
}

static void draw_text(struct screen *screen, size_t height)
{
	const size_t rows = height > 1 ? height - 1 : 1;
	const char *text = screen->text;
	char line[LINE_SIZE];
	size_t count = 0;

	for (const char *at = text; *at; at = line_wrap(line, at, screen->width))
		count++;
	if (screen->text_scroll + rows > count)
		screen->text_scroll = count > rows ? count - rows : 0;
	for (size_t i = 0; i < count; i++) {
		text = line_wrap(line, text, screen->width);
		if (i >= screen->text_scroll && i < screen->text_scroll + rows)
			terminal_put(i - screen->text_scroll, LOOK_PLAIN, line);
	}
	terminal_put(rows, LOOK_REVERSED,
		     screen->text_scroll + rows < count ? "Down shows more; any other key goes back"
							: "Press any key to go back");
}

bool screen_compose(struct screen *screen)
{
	char line[LINE_SIZE];
	size_t height;

	if (!screen_find_graph(screen))
		return false;
	terminal_begin(&height, &screen->width);
	screen->first_row = ROW_FOCUS + (screen->zoom_depth ? 2 : 1);

	const bool has_footer = height > screen->first_row + FOOTER_ROWS;

	screen->rows = has_footer ? height - screen->first_row - FOOTER_ROWS : 1;
	if (screen->text) {
		draw_text(screen, height);
		return true;
	}
	draw_heading(screen);
	screen->choice = (struct choice){ 0 };
	if (!screen_page(screen)->draw(screen, screen->states[screen->place.page]))
		return false;
	screen->arrival = NULL;
	screen->search_step = 0;
	if (!has_footer)
		return true;
	format_choice(screen, line);
	terminal_put(height - 2, LOOK_BOLD, *screen->message ? screen->message : line);
	format_keys(screen, line);
	terminal_put(height - 1, LOOK_REVERSED, line);
	return true;
}

bool screen_draw(struct screen *screen)
{
	if (!screen_compose(screen))
		return false;
	terminal_show();
	return true;
}
