/* What a diff says of itself beside its figures. */
#include <stdarg.h>

#include "compare/model.h"

bool diff_note(struct ringtap_diff *diff, const char *kind, const char *label, const char *format,
	       ...)
{
	struct ringtap_warning note = { kind, label, NULL };
	va_list arguments;

	va_start(arguments, format);
	note.text = intern_vformat(&diff->texts, format, arguments);
	va_end(arguments);
	return note.text && vector_push(&diff->notes, note);
}
