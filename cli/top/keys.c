/* What keys do in the interactive view. */
#include <stdlib.h>
#include <string.h>

#include "top/terminal.h"
#include "top/top.h"

static void select_function(struct top_screen *screen, const struct ringtap_frame *function)
{
	screen->selected = function;
	screen->selected_is_callee = false;
}

static void type_filter(struct top *top, int key)
{
	char *filter = top->view.filter;
	size_t length = strlen(filter);

	if (key == PRESS_BACKSPACE) {
		/* All the bytes of the last character. */
		while (length && (filter[--length] & 0xc0) == 0x80)
			;
	} else if (key == PRESS_ESCAPE) {
		length = 0;
	} else if (key >= ' ' && key < PRESS_UP && length + 1 < sizeof(top->view.filter)) {
		filter[length++] = (char)key;
	}
	filter[length] = '\0';
	top->screen.is_typing = key != PRESS_ENTER && key != PRESS_ESCAPE;
	select_function(&top->screen, NULL);
}

static void drill_down(struct top *top, const struct ringtap_frame *function)
{
	struct top_screen *screen = &top->screen;

	if (!compare_functions(function, top->view.focus))
		return;
	/* A full trail forgets its latest step, so that it still leads back to the list. */
	if (screen->trail_length < TOP_TRAIL)
		screen->trail[screen->trail_length++] = top->view.focus;
	top->view.focus = function;
	select_function(screen, function);
}

static void go_back(struct top *top)
{
	struct top_screen *screen = &top->screen;

	if (!screen->trail_length) {
		top->view.filter[0] = '\0';
		return;
	}
	const struct ringtap_frame *left = top->view.focus;

	top->view.focus = screen->trail[--screen->trail_length];
	select_function(screen, top->view.focus ?: left);
}

static size_t moved_cursor(int key, size_t cursor, size_t page)
{
	switch (key) {
	case PRESS_UP:
	case 'k':
		return cursor - (cursor > 0);
	case PRESS_DOWN:
	case 'j':
		return cursor + 1;
	case PRESS_PAGE_UP:
		return cursor > page ? cursor - page : 0;
	case PRESS_PAGE_DOWN:
		return cursor + page;
	case PRESS_HOME:
		return 0;
	case PRESS_END:
		return SIZE_MAX;
	default:
		return cursor;
	}
}

static bool navigate(struct top *top, int key)
{
	struct top_screen *screen = &top->screen;
	size_t count;
	struct top_row *rows = top_rows(top, &count);

	if (!rows)
		return false;
	size_t cursor = moved_cursor(key, top_cursor(screen, rows, count), screen->page);

	if (count) {
		const struct top_row *row = &rows[cursor < count ? cursor : count - 1];

		screen->selected = cursor ? row->function : NULL;
		screen->selected_is_callee = row->role == ROLE_CALLEE;
		if (key == PRESS_ENTER || key == PRESS_RIGHT)
			drill_down(top, row->function);
	}
	free(rows);
	return true;
}

static bool obey(struct top *top, int key)
{
	struct top_screen *screen = &top->screen;

	switch (key) {
	case 'q':
		top->is_leaving = true;
		break;
	case '?':
	case 'h':
		screen->shows_help = true;
		break;
	case '/':
		*screen = (struct top_screen){ .page = screen->page, .is_typing = true };
		top->view.focus = NULL;
		break;
	case 's':
		top->view.by_total = !top->view.by_total;
		select_function(screen, top->view.focus);
		break;
	case 'p':
	case ' ':
		top->is_paused = !top->is_paused;
		break;
	case 'z':
		for (uint32_t i = 0; i < top->event_count; i++)
			if (failed(ringtap_graph_fade(top->events[i].graph, 0)))
				return false;
		break;
	case '\t':
		top->view.event = (top->view.event + 1) % top->event_count;
		break;
	case PRESS_ESCAPE:
	case PRESS_LEFT:
	case PRESS_BACKSPACE:
		go_back(top);
		break;
	default:
		return navigate(top, key);
	}
	return true;
}

bool top_press(struct top *top, int key)
{
	if (key == PRESS_OTHER)
		return true;
	if (top->screen.shows_help)
		top->screen.shows_help = false;
	else if (top->screen.is_typing)
		type_filter(top, key);
	else
		return obey(top, key);
	return true;
}
