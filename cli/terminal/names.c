#include "terminal/names.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "terminal/text.h"

enum {
	USUAL_WIDTH = 80,
	LEAST_ROOM = 24,
	DEEPEST_KEPT = 2
};

static const char dots[] = "..";

size_t output_width(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return SIZE_MAX;
	return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

size_t room_left(size_t width, size_t used)
{
	return width > used + LEAST_ROOM ? width - used : LEAST_ROOM;
}

static bool continues_character(char byte)
{
	return ((unsigned char)byte & 0xc0) == 0x80;
}

static size_t count_columns(const char *text)
{
	size_t columns = 0;

	for (; *text; text++)
		columns += !continues_character(*text);
	return columns;
}

static char *skip_columns(char *text, size_t columns)
{
	for (; columns && *text; columns--) {
		for (text++; continues_character(*text);)
			text++;
	}
	return text;
}

/* The length of a token at `text` whose brackets enclose no arguments, such as operator<, or 0. */
static size_t false_brackets(const char *text)
{
	static const char *const words[] = {
		"operator<=>", "operator<<", "operator>>", "operator<",
		"operator>",   "operator()", "->",	   "(anonymous namespace)",
	};

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (!strncmp(text, words[i], strlen(words[i])))
			return strlen(words[i]);
	}
	return 0;
}

/* The bracket that closes the one at `text`, or NULL. */
static const char *find_closing(const char *text)
{
	for (size_t depth = 0; *text;) {
		size_t skip = false_brackets(text);

		if (!skip && (*text == '<' || *text == '('))
			depth++;
		else if (!skip && (*text == '>' || *text == ')') && --depth == 0)
			return text;
		text += skip ? skip : 1;
	}
	return NULL;
}

/* Turns whatever lies within more than `kept` pairs of brackets into dots, in place. */
static void drop_arguments(char *name, size_t kept)
{
	size_t depth = 0;

	for (char *at = name; *at;) {
		size_t skip = false_brackets(at);

		if (!skip && (*at == '<' || *at == '(') && ++depth > kept) {
			const char *closing = find_closing(at);

			if (!closing)
				return;
			/* Rust's <T as Trait>::method starts with brackets that are its name. */
			if (at != name && (size_t)(closing - at) > sizeof(dots)) {
				memcpy(at + 1, dots, sizeof(dots) - 1);
				memmove(at + sizeof(dots), closing, strlen(closing) + 1);
			}
		} else if (!skip && (*at == '>' || *at == ')') && depth) {
			depth--;
		}
		at += skip ? skip : 1;
	}
}

/*
 * Keeps more of the end than of the start, since the end of a qualified name is the most specific.
 */
static void drop_middle(char *name, size_t room)
{
	size_t kept = room - (sizeof(dots) - 1);
	char *gap = skip_columns(name, kept / 3);
	const char *end = skip_columns(gap, count_columns(name) - kept);

	memcpy(gap, dots, sizeof(dots) - 1);
	memmove(gap + sizeof(dots) - 1, end, strlen(end) + 1);
}

char *name_fit(const char *name, size_t room)
{
	char *text = text_printable(name);

	if (!text)
		return NULL;
	for (size_t kept = DEEPEST_KEPT + 1; kept-- && count_columns(text) > room;)
		drop_arguments(text, kept);
	if (count_columns(text) > room)
		drop_middle(text, room);
	return text;
}

size_t name_print(const char *name, size_t room)
{
	char *text = name_fit(name, room);

	if (!text) {
		text_print(stdout, name);
		return count_columns(name);
	}
	fputs(text, stdout);

	size_t columns = count_columns(text);

	free(text);
	return columns;
}

size_t name_width(const char *name)
{
	char *text = text_printable(name);
	size_t columns = count_columns(text ? text : name);

	free(text);
	return columns;
}

static const char *mark_before(const struct ringtap_frame *frame)
{
	return frame->flags & RINGTAP_FRAME_KERNEL ? "[k] " : "";
}

static const char *mark_after(const struct ringtap_frame *frame)
{
	return frame->flags & RINGTAP_FRAME_INLINED ? " (inlined)" : "";
}

size_t name_print_function(const struct ringtap_frame *frame, size_t room)
{
	size_t used = strlen(mark_before(frame)) + strlen(mark_after(frame));

	fputs(mark_before(frame), stdout);
	used += name_print(frame->function, room - used);
	fputs(mark_after(frame), stdout);
	return used;
}

size_t name_function_width(const struct ringtap_frame *frame)
{
	return strlen(mark_before(frame)) + name_width(frame->function) + strlen(mark_after(frame));
}
