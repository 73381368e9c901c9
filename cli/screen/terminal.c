#include "screen/terminal.h"

#include <dlfcn.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "terminal/pager.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <term.h>

/* clang-format off */
#define CURSES_FUNCTIONS(X) \
	X(cbreak) X(curs_set) X(del_curterm) X(endwin) X(getmaxx) X(getmaxy) X(keypad) X(newterm) \
	X(newwin) X(nodelay) X(noecho) X(resizeterm) X(set_curterm) X(set_escdelay) X(setupterm) \
	X(tigetstr) X(waddnstr) X(wattrset) X(werase) X(wgetch) X(wmove) X(wrefresh) X(wresize) \
	X(init_pair) X(start_color) X(tigetnum) X(use_default_colors)
/* clang-format on */
#define AS_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define AS_IMPORT(name) { #name, &curses.name },

enum {
	ESCAPE_DELAY = 25 /* milliseconds */
};

static struct {
	CURSES_FUNCTIONS(AS_MEMBER)
} curses;
static WINDOW *window; /* NULL unless the terminal is open */
static FILE *keyboard;
static int attributes[LOOK_COUNT] = {
	[LOOK_BOLD] = A_BOLD,
	[LOOK_REVERSED] = A_REVERSE,
	[LOOK_MATCH] = A_BOLD | A_UNDERLINE,
	[LOOK_HOT_TEXT] = A_BOLD,
};

static bool load_curses(void)
{
	static const struct {
		const char *name;
		void *slot;
	} imports[] = { CURSES_FUNCTIONS(AS_IMPORT) };
	void *library = dlopen("libncursesw.so.6", RTLD_NOW);

	for (size_t i = 0; library && i < COUNT_OF(imports); i++) {
		void *address = dlsym(library, imports[i].name);

		if (!address)
			return false;
		memcpy(imports[i].slot, (const void *)&address, sizeof(address));
	}
	return library;
}

const char *terminal_prepare(void)
{
	int verdict;

	if (!load_curses())
		return "the interactive view takes libncursesw.so.6, and a ringtap that is not static";
	if (curses.setupterm(NULL, STDOUT_FILENO, &verdict) != OK)
		return "TERM does not name a known terminal";
	bool moves_cursor = curses.tigetstr("cup");

	curses.del_curterm(curses.set_curterm(NULL));
	return moves_cursor ? NULL : "TERM names a terminal that cannot move its cursor";
}

void terminal_close(void)
{
	if (window)
		curses.endwin();
	window = NULL;
}

/* endwin() is not meant for a handler, but the process is about to die either way. */
static void close_and_die(int number)
{
	terminal_close();
	raise(number);
}

static void close_on_fatal_signals(void)
{
	static const int fatal[] = { SIGABRT, SIGALRM, SIGBUS,	SIGFPE, SIGILL,
				     SIGSEGV, SIGUSR1, SIGUSR2, SIGXCPU };
	const struct sigaction action = { .sa_handler = close_and_die,
					  .sa_flags = (int)SA_RESETHAND };
	struct sigaction before;

	for (size_t i = 0; i < COUNT_OF(fatal); i++)
		if (!sigaction(fatal[i], NULL, &before) && before.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, NULL);
}

static void choose_colours(void)
{
	enum {
		USUAL = -1
	};
	static const struct {
		short text;
		short of_8; /* the ground, by the terminal's number of colours */
		short of_256;
	} colours[LOOK_COUNT] = {
		[LOOK_MATCH] = { COLOR_BLACK, COLOR_MAGENTA, 213 },
		[LOOK_HOT_TEXT] = { COLOR_RED, USUAL, USUAL },
		[LOOK_WARM_TEXT] = { COLOR_GREEN, USUAL, USUAL },
		[LOOK_SOURCE_TEXT] = { COLOR_CYAN, USUAL, USUAL },
		[LOOK_GREY] = { COLOR_BLACK, COLOR_CYAN, 246 },
		[LOOK_BLUE] = { COLOR_BLACK, COLOR_CYAN, 110 },
		[LOOK_GREEN] = { COLOR_BLACK, COLOR_GREEN, 114 },
		[LOOK_WARM] = { COLOR_BLACK, COLOR_YELLOW, 209 },
		[LOOK_WARM + 1] = { COLOR_BLACK, COLOR_YELLOW, 215 },
		[LOOK_WARM + 2] = { COLOR_BLACK, COLOR_YELLOW, 221 },
	};
	const int count = curses.tigetnum("colors");

	if (!output_has_colour() || count < 8 || curses.start_color() != OK ||
	    curses.use_default_colors() != OK)
		return;
	for (int look = LOOK_MATCH; look < LOOK_COUNT; look++)
		if (curses.init_pair((short)look, colours[look].text,
				     (short)(count == 256 ? colours[look].of_256
							  : colours[look].of_8)) == OK)
			attributes[look] = (int)NCURSES_BITS(look, 0);
}

int terminal_keyboard(void)
{
	return fileno(keyboard);
}

bool terminal_open(void)
{
	keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	setlocale(LC_CTYPE, "");
	if (!keyboard || !curses.newterm(NULL, stdout, keyboard))
		return false;
	if (!(window = curses.newwin(0, 0, 0, 0))) {
		curses.endwin();
		return false;
	}
	close_on_fatal_signals();
	before_saying = terminal_close;
	choose_colours();
	curses.cbreak();
	curses.noecho();
	curses.curs_set(0);
	curses.keypad(window, true);
	curses.nodelay(window, true);
	curses.set_escdelay(ESCAPE_DELAY);
	return true;
}

void terminal_begin(size_t *height, size_t *width)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col &&
	    (size.ws_row != curses.getmaxy(window) || size.ws_col != curses.getmaxx(window))) {
		curses.resizeterm(size.ws_row, size.ws_col);
		curses.wresize(window, size.ws_row, size.ws_col);
	}
	curses.werase(window);
	*height = (size_t)curses.getmaxy(window);
	*width = (size_t)curses.getmaxx(window);
}

/* What stands for a UTF-8 character that the locale lacks. Sets its size. */
static const char *stand_in(const char *text, size_t *size)
{
	static const char *const drawings[][2] = {
		{ "│", "|" }, { "─", "-" }, { "→", ">" },
		{ "↑", "^" }, { "↓", "v" }, { "┌┐└┘├┤┬┴┼", "+" }
	};

	for (*size = 1; (text[*size] & 0xc0) == 0x80;)
		++*size;
	for (size_t i = 0; i < COUNT_OF(drawings); i++)
		if (*size == strlen("─") &&
		    memmem(drawings[i][0], strlen(drawings[i][0]), text, *size))
			return drawings[i][1];
	return "?";
}

void terminal_put(size_t row, enum look look, const char *text)
{
	terminal_put_within(row, 0, SIZE_MAX, look, text);
}

void terminal_put_within(size_t row, size_t column, size_t most, enum look look, const char *text)
{
	if (curses.wmove(window, (int)row, (int)column) != OK)
		return;
	int room = curses.getmaxx(window) - (int)column;

	room = most < (size_t)room ? (int)most : room;
	curses.wattrset(window, attributes[look]);
	while (*text) {
		wchar_t character;
		size_t size = mbrtowc(&character, text, strlen(text), &(mbstate_t){ 0 });
		int width = size <= MB_LEN_MAX ? wcwidth(character) : -1;
		bool is_shown = width >= 0; /* in this locale */

		if (room < abs(width))
			break;
		room -= abs(width);
		if (is_shown)
			curses.waddnstr(window, text, (int)size);
		else
			curses.waddnstr(window, stand_in(text, &size), 1);
		text += size;
	}
	for (; room > 0; room--)
		curses.waddnstr(window, " ", 1);
}

void terminal_show(void)
{
	curses.wrefresh(window);
}

int terminal_key(void)
{
	static const int meanings[][2] = {
		{ ERR, PRESS_NONE },
		{ KEY_UP, PRESS_UP },
		{ KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },
		{ KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP },
		{ KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },
		{ KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB },
		{ KEY_F(1), PRESS_F1 },
		{ KEY_ENTER, PRESS_ENTER },
		{ '\r', PRESS_ENTER },
		{ KEY_BACKSPACE, PRESS_BACKSPACE },
		{ '\b', PRESS_BACKSPACE },
	};
	int key = curses.wgetch(window);

	for (size_t i = 0; i < COUNT_OF(meanings); i++)
		if (meanings[i][0] == key)
			return meanings[i][1];
	return key < KEY_MIN ? key : PRESS_OTHER;
}
