/* The pages of the functions, and of one function's callers and callees. */
#include <stdlib.h>

#include "screen/state.h"

struct functions {
	struct list list;
	struct row *rows;
	/* The cursor stays with its function while rows change places. NULL is the first row. */
	const struct ringtap_frame *selected;
	enum row_role role;
};

static size_t find_cursor(const struct functions *page)
{
	for (size_t i = 0; page->selected && i < page->list.count; i++)
		if (page->rows[i].role == page->role &&
		    !ringtap_graph_compare(page->rows[i].function, page->selected))
			return i;
	return 0;
}

static bool draw(struct screen *screen, void *state)
{
	struct functions *page = state;
	struct row_choice choice = screen->view.rows;
	char line[LINE_SIZE];

	choice.centre = screen->place.function;
	free(page->rows);
	if (!(page->rows = rows_of(screen->graph, &choice, &page->list.count)))
		return false;
	if (screen->arrival || screen->is_typing || (!screen->has_moved && !choice.centre)) {
		page->selected = screen->arrival;
		page->role = ROLE_FUNCTION;
	}
	page->list.cursor = find_cursor(page);
	rows_format_titles(&choice, screen->width, line);
	screen_put_titles(screen, line);

	const size_t end = list_settle(&page->list, screen);

	for (size_t i = page->list.scroll; i < end; i++) {
		const bool is_centre = choice.centre && page->rows[i].role == ROLE_FUNCTION;

		rows_format(&choice, &page->rows[i], screen->width, line);
		list_put(&page->list, screen, i, is_centre ? LOOK_BOLD : LOOK_PLAIN, line);
	}
	if (!end) {
		screen_put_empty(screen);
		return true;
	}
	const struct row *row = &page->rows[page->list.cursor];

	screen->choice = (struct choice){ .function = row->function,
					  .name = row->function->function,
					  .self = row->call->self,
					  .total = row->call->total };
	return true;
}

static void select_row(struct functions *page)
{
	page->selected = page->rows[page->list.cursor].function;
	page->role = page->rows[page->list.cursor].role;
}

static bool press(struct screen *screen, void *state, int key)
{
	struct functions *page = state;

	if (key == 's' && !screen->place.function) {
		screen->view.rows.by_total = !screen->view.rows.by_total;
		screen->view.has_order = true;
		return true;
	}
	if (!page->list.count)
		return false;
	if (list_press(&page->list, screen, key)) {
		select_row(page);
		page->selected = page->list.cursor ? page->selected : NULL;
		return true;
	}
	/* The way back from these leads to the same function, wherever it is by then. */
	if (key == PRESS_ENTER || key == PRESS_RIGHT || key == 'a')
		select_row(page);
	return false;
}

static void release(void *state)
{
	free(((struct functions *)state)->rows);
}

const struct page functions_page = {
	.state_size = sizeof(struct functions),
	.hints = "Enter calls  a annotate  / filter  f focus  s sort",
	.draw = draw,
	.press = press,
	.release = release,
};

const struct page calls_page = {
	.state_size = sizeof(struct functions),
	.hints = "Callers and callees  Enter follow  Esc back  a annotate",
	.draw = draw,
	.press = press,
	.release = release,
};
