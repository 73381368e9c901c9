/* What a diff says of itself beside its figures. */
#include <stdarg.h>

#include "compare/model.h"

bool diff_note(struct ringtap_diff *diff, const char *kind, const char *label, const char *format,
	       ...)
{
	AUTO_FREE char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	struct ringtap_warning note = { kind, label,
					text ? intern_text(&diff->texts, text) : NULL };

	return note.text && vector_push(&diff->notes, note);
}
