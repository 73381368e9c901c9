/* A cursor in rows that scroll. */
#include "screen/state.h"

bool list_press(struct list *list, const struct screen *screen, int key)
{
	switch (key) {
	case PRESS_UP:
		list->cursor -= list->cursor > 0;
		break;
	case PRESS_DOWN:
		list->cursor++;
		break;
	case PRESS_PAGE_UP:
		list->cursor -= list->cursor < screen->rows ? list->cursor : screen->rows;
		break;
	case PRESS_PAGE_DOWN:
		list->cursor += screen->rows;
		break;
	case PRESS_HOME:
		list->cursor = 0;
		break;
	case PRESS_END:
		list->cursor = list->count;
		break;
	default:
		return false;
	}
	list_settle(list, screen);
	return true;
}

size_t list_settle(struct list *list, const struct screen *screen)
{
	const size_t rows = screen->rows;

	if (list->cursor >= list->count)
		list->cursor = list->count - (list->count > 0);
	/* After a leap, what lies around the cursor matters as much. */
	if (list->cursor + 1 < list->scroll || list->cursor > list->scroll + rows)
		list->scroll = list->cursor > rows / 2 ? list->cursor - (rows / 2) : 0;
	if (list->scroll + rows > list->count)
		list->scroll = list->count > rows ? list->count - rows : 0;
	if (list->cursor < list->scroll)
		list->scroll = list->cursor;
	if (list->cursor >= list->scroll + rows)
		list->scroll = list->cursor + 1 - rows;
	return list->scroll + rows < list->count ? list->scroll + rows : list->count;
}

void list_put(const struct list *list, const struct screen *screen, size_t index, enum look look,
	      const char *line)
{
	terminal_put(screen->first_row + index - list->scroll,
		     index == list->cursor ? LOOK_REVERSED : look, line);
}
