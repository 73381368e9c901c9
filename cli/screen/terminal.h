/*
 * The whole terminal, through ncursesw. That is loaded only here, so that other commands neither
 * need it nor wait for it. There is one terminal, and it is for the main thread.
 */
#pragma once

#include "cli.h"

/* Other keys are their bytes. */
enum press {
	PRESS_NONE = -1,
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 27,
	PRESS_BACKSPACE = 127,
	PRESS_UP = 256,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_F1,
	PRESS_OTHER,
};

enum {
	WARM_LOOKS = 3
};

enum look {
	LOOK_PLAIN,
	LOOK_BOLD,
	LOOK_REVERSED,
	/* These have colours, if the terminal does. */
	LOOK_MATCH,
	LOOK_HOT_TEXT,
	LOOK_WARM_TEXT,
	LOOK_SOURCE_TEXT,
	LOOK_GREY,
	LOOK_BLUE,
	LOOK_GREEN,
	LOOK_WARM, /* the first of WARM_LOOKS */
	LOOK_COUNT = LOOK_WARM + WARM_LOOKS
};

/* Returns NULL if the terminal can be used, or else why not. It comes before the rest. */
const char *terminal_prepare(void);
bool terminal_open(void);
/* Puts the terminal back as it was, if it is open. A fatal signal and say() do so too. */
void terminal_close(void);

/* Takes on the terminal's present size, and blanks the picture. */
void terminal_begin(size_t *height, size_t *width);
/* Fills a row with printable text, and cuts off what does not fit. */
void terminal_put(size_t row, enum look look, const char *text);
/* The same for at most that many columns of a row. */
void terminal_put_within(size_t row, size_t column, size_t most, enum look look, const char *text);
void terminal_show(void);
/* The descriptor that keys come from. It is not stdin if that holds a recording. */
int terminal_keyboard(void);
/* Never waits for one. */
int terminal_key(void);
