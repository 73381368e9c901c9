#include "export/escape.h"

#include "base/text.h"
#include "export/stream_writer.h"

/* The escape sequence of each ASCII character that needs one, by syntax. */
static const char *const replacements[][128] = {
	[SYNTAX_JSON] = { ['"'] = "\\\"", ['\\'] = "\\\\" },
	[SYNTAX_FOLDED] = { [';'] = ":" },
	[SYNTAX_XML] = { ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;" },
	[SYNTAX_JSON_IN_XML] = { ['<'] = "&lt;",
				 ['>'] = "&gt;",
				 ['&'] = "&amp;",
				 ['"'] = "\\\"",
				 ['\\'] = "\\\\" },
};

static void add_span(struct buffer *buffer, enum syntax syntax, const char *text, const char *end)
{
	const char *plain = text;

	while (text < end) {
		size_t length = text_printable_length(text);
		unsigned char byte = (unsigned char)*text;

		if (length > 1 || (length == 1 && !replacements[syntax][byte])) {
			text += length;
			continue;
		}
		buffer_add(buffer, plain, (size_t)(text - plain));
		if (length)
			add_text(buffer, replacements[syntax][byte]);
		else
			buffer_printf(buffer, "%sx%02x", replacements[syntax]['\\'] ? "\\\\" : "\\",
				      byte);
		plain = ++text;
	}
	buffer_add(buffer, plain, (size_t)(text - plain));
}

void add_escaped(struct buffer *buffer, enum syntax syntax, const char *text)
{
	add_span(buffer, syntax, text, text + strlen(text));
}

/* Returns the end of the longest prefix that fits `columns`. */
static const char *fit(const char *text, size_t columns)
{
	/*
	 * Columns by UTF-8 length. Length 0 is a byte shown as \xNN, and longer characters are
	 * mostly wide.
	 */
	static const size_t widths[] = { 4, 1, 1, 2, 2 };

	while (*text) {
		size_t length = text_printable_length(text);

		if (widths[length] > columns)
			break;
		columns -= widths[length];
		text += MAX(length, 1);
	}
	return text;
}

void add_shortened(struct buffer *buffer, enum syntax syntax, const char *text, size_t columns)
{
	const char *end = fit(text, columns);

	if (!*end) {
		add_span(buffer, syntax, text, end);
	} else if (columns) {
		add_span(buffer, syntax, text, fit(text, columns - 1));
		add_text(buffer, "…");
	}
}
