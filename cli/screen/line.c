#include "screen/line.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "terminal/names.h"

void line_add(char *line, const char *format, ...)
{
	const size_t length = strlen(line);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + length, LINE_SIZE - length, format, arguments);
	va_end(arguments);
}

void line_add_name(char *line, const char *name, size_t width)
{
	/* A column can take four bytes. */
	char *fitted = name_fit(
		name, room_left(width < LINE_SIZE / 5 ? width : LINE_SIZE / 5, name_width(line)));

	line_add(line, "%s", fitted ?: "?");
	free(fitted);
}

void line_add_function(char *line, const struct ringtap_frame *function, size_t width)
{
	if (function->flags & RINGTAP_FRAME_KERNEL)
		line_add(line, "[k] ");
	line_add_name(line, function->function, width);
}

const char *line_wrap(char *line, const char *text, size_t width)
{
	size_t length = 0, gap = 0;

	for (size_t columns = 0; text[length] && text[length] != '\n'; length++) {
		gap = text[length] == ' ' ? length : gap;
		columns += (text[length] & 0xc0) != 0x80;
		if (columns > width || length + 1 == LINE_SIZE) {
			length = gap > length / 2 ? gap : length;
			break;
		}
	}
	snprintf(line, LINE_SIZE, "%.*s", (int)length, text);
	return text + length + (text[length] == ' ' || text[length] == '\n');
}
