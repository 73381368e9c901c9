/* The program's own functions, for a table that is led by libraries. */
#include <string.h>

#include "report/report.h"
#include "terminal/health.h"
#include "terminal/names.h"

/* In percent: of such libraries among the table's first rows, and of a function that is listed. */
#define CROWDING_LIMIT 20.0
#define LEAST_SHARE 2.0

enum {
	FIRST_ROWS = 10,
	MOST_FUNCTIONS = 5
};

static bool is_managed(const struct ringtap_frame *frame)
{
	return frame->flags & RINGTAP_FRAME_MANAGED;
}

/*
 * Templates, generics and static libraries share a binary with own functions, and are none. To a
 * managed function, all other code is as foreign as those.
 */
static bool is_library_within(const struct ringtap_table *own, const struct ringtap_frame *frame)
{
	const struct ringtap_row *row;
	bool shares_binary = false;

	for (size_t i = 0; (row = ringtap_table_row(own, i)); i++) {
		if (row->frame->identity == frame->identity)
			return false;
		shares_binary |=
			is_managed(row->frame) || strcmp(row->frame->path, frame->path) == 0;
	}
	return shares_binary;
}

static bool has_managed_rows(const struct ringtap_table *table)
{
	const struct ringtap_row *row;

	for (size_t i = 0; (row = ringtap_table_row(table, i)); i++)
		if (is_managed(row->frame))
			return true;
	return false;
}

/* Without `own` it counts every function that may be such, which gives an upper bound. */
static bool is_crowded_out(const struct report_subject *subject, const struct ringtap_table *own)
{
	const bool has_managed = has_managed_rows(subject->table);
	const struct ringtap_row *row;
	struct ringtap_cost libraries = { 0 };

	for (size_t i = 0; i < FIRST_ROWS && (row = ringtap_table_row(subject->table, i)); i++)
		if ((has_managed || strchr(row->frame->identity->file ?: "", '/')) &&
		    (!own || is_library_within(own, row->frame)))
			cost_add(&libraries, row->self);
	return report_percent(subject, libraries) >= CROWDING_LIMIT;
}

bool report_print_own_code(const struct report_subject *subject, const struct report_style *style)
{
	const struct ringtap_row *row;
	struct ringtap_table *own;

	if (!is_crowded_out(subject, NULL))
		return true;
	if (failed(ringtap_profile_own_table(subject->profile, subject->event, &own)))
		return false;
	const size_t most = is_crowded_out(subject, own) ? MOST_FUNCTIONS : 0;

	for (size_t i = 0; i < most && (row = ringtap_table_row(own, i)) &&
			   report_percent(subject, row->self) >= LEAST_SHARE;
	     i++) {
		if (!i) {
			report_embolden(style, true);
			fputs("\n  Share  Your function, with the library and kernel code that it calls",
			      stdout);
			report_embolden(style, false);
			putchar('\n');
		}
		const int used = report_print_percent(style, report_percent(subject, row->self));

		fputs("  ", stdout);
		name_print_function(row->frame, room_left(style->width, (size_t)used + 2));
		putchar('\n');
	}
	ringtap_table_free(own);
	return true;
}
