/* The keys that mean the same on every page. */
#include <string.h>

#include "screen/state.h"

static void type_text(struct screen *screen, int key)
{
	char *text = screen->view.rows.filter;
	size_t length = strlen(text);

	if (key == PRESS_BACKSPACE) {
		/* All the bytes of the last character. */
		while (length && (text[--length] & 0xc0) == 0x80)
			;
	} else if (key == PRESS_ESCAPE) {
		length = 0;
	} else if (key >= ' ' && key < PRESS_UP && length + 1 < sizeof(screen->view.rows.filter)) {
		text[length++] = (char)key;
	}
	text[length] = '\0';
	screen->is_typing = key != PRESS_ENTER && key != PRESS_ESCAPE;
	screen->search_step = key == PRESS_ENTER && length;
	screen->has_moved |= length > 0;
}

static void scroll_text(struct screen *screen, int key)
{
	if (key == PRESS_DOWN || key == PRESS_PAGE_DOWN)
		screen->text_scroll += key == PRESS_DOWN ? 1 : screen->rows;
	else if (key == PRESS_UP)
		screen->text_scroll -= screen->text_scroll > 0;
	else if (key == PRESS_PAGE_UP)
		screen->text_scroll = 0;
	else
		screen->text = NULL;
}

/* A function that the user has chosen stays under the cursor. */
static void open_tab(struct screen *screen, enum screen_tab tab)
{
	screen->arrival =
		screen->has_moved || screen->trail_length ? screen->choice.function : NULL;
	screen->has_moved = screen->arrival;
	screen->view.tab = tab;
	screen_move(screen, (struct place){ .page = tab });
	screen->trail_length = 0;
}

static void narrow(struct screen *screen, struct ringtap_zoom zoom)
{
	const struct ringtap_zoom *now = &screen->zooms[screen->zoom_depth];

	if (zoom.function == now->function && zoom.path == now->path && zoom.comm == now->comm &&
	    zoom.has_tid == now->has_tid && zoom.tid == now->tid)
		return;
	screen->zoom_depth += screen->zoom_depth + 1 < MOST_STEPS;
	screen->zooms[screen->zoom_depth] = zoom;
	/* The filter has served to find what is now in focus, and would hide all around it. */
	*screen->view.rows.filter = '\0';
	screen_outdate(screen);
}

static void focus(struct screen *screen, bool on_binary)
{
	const struct choice *choice = &screen->choice;
	struct ringtap_zoom zoom = screen->zooms[screen->zoom_depth];

	if (choice->function && on_binary) {
		zoom.path = choice->function->path;
	} else if (choice->function) {
		zoom.function = choice->function;
	} else if (choice->is_thread && !on_binary) {
		zoom.comm = choice->name;
		zoom.has_tid = choice->has_tid;
		zoom.tid = choice->tid;
	}
	narrow(screen, zoom);
	if (screen->place.page == TAB_THREADS && choice->is_thread && !on_binary)
		open_tab(screen, TAB_FUNCTIONS);
}

static void go_back(struct screen *screen)
{
	if (screen->trail_length) {
		screen_move(screen, screen->trail[--screen->trail_length]);
		screen->arrival = screen->place.page == PAGE_CALLS ? screen->place.function : NULL;
	} else if (*screen->view.rows.filter) {
		*screen->view.rows.filter = '\0';
	} else if (screen->zoom_depth) {
		screen->zoom_depth--;
		screen_outdate(screen);
	}
}

static void visit_choice(struct screen *screen, int page)
{
	if (screen->choice.function)
		screen_visit(screen,
			     (struct place){ page, screen->choice.function, RINGTAP_NO_LINE });
}

static void obey(struct screen *screen, int key)
{
	const uint32_t subjects = screen->source->subject_count;

	switch (key) {
	case '?':
	case 'h':
	case PRESS_F1:
	case 'i':
		screen->text = key == 'i' ? screen->source->about : screen_help(screen);
		screen->text_scroll = 0;
		break;
	case '1':
	case '2':
	case '3':
	case '4':
	case 't':
		open_tab(screen, key == 't' ? TAB_THREADS : (enum screen_tab)(key - '1'));
		break;
	case '\t':
	case PRESS_BACK_TAB:
		screen->view.subject += key == '\t' ? 1 : subjects - 1;
		screen->view.subject %= subjects;
		screen_outdate(screen);
		break;
	case '/':
		if (screen->place.page == PAGE_CALLS)
			open_tab(screen, TAB_FUNCTIONS);
		*screen->view.rows.filter = '\0';
		screen->is_typing = true;
		break;
	case 'n':
	case 'N':
		screen->search_step = key == 'n' ? 1 : -1;
		break;
	case 'r':
		if (screen->place.page != TAB_TREE && screen->place.page != TAB_FLAME)
			break;
		screen->view.order = screen->view.order == RINGTAP_TREE_CALLERS_FIRST
					     ? RINGTAP_TREE_CALLEES_FIRST
					     : RINGTAP_TREE_CALLERS_FIRST;
		screen->edition++;
		break;
	case 'a':
		visit_choice(screen, PAGE_ANNOTATION);
		break;
	case 'f':
	case 'd':
		focus(screen, key == 'd');
		break;
	case PRESS_ENTER:
	case PRESS_RIGHT:
		if (screen->choice.is_thread)
			focus(screen, false);
		else
			visit_choice(screen, PAGE_CALLS);
		break;
	case PRESS_ESCAPE:
	case PRESS_LEFT:
		go_back(screen);
		break;
	default:
		break;
	}
}

static int usual_key(const struct screen *screen, int key)
{
	switch (key) {
	case 'k':
		return PRESS_UP;
	case 'j':
		return PRESS_DOWN;
	case PRESS_BACKSPACE:
		return PRESS_ESCAPE;
	case ' ':
		return screen->source->is_live ? 'p' : PRESS_PAGE_DOWN;
	default:
		return key;
	}
}

/* Home and a new order put the cursor where the user has chosen nothing. */
static void note_move(struct screen *screen, int key)
{
	if (!screen->trail_length)
		screen->has_moved = key != 's' && key != PRESS_HOME;
}

enum screen_wish screen_press(struct screen *screen, int key)
{
	if (key == PRESS_OTHER)
		return WISH_NONE;
	/* Keys can come faster than pictures, and each acts on what the one before has left. */
	if (!screen_compose(screen))
		return WISH_FAILED;
	*screen->message = '\0';
	if (screen->is_typing) {
		type_text(screen, key);
		return WISH_NONE;
	}
	key = usual_key(screen, key);
	if (screen->text)
		scroll_text(screen, key);
	else if (screen_page(screen)->press(screen, screen->states[screen->place.page], key))
		note_move(screen, key);
	else if (key == 'q')
		return WISH_LEAVE;
	else if (screen->source->is_live && (key == 'p' || key == 'z'))
		return key == 'p' ? WISH_PAUSE : WISH_FORGET;
	else
		obey(screen, key);
	return WISH_NONE;
}
