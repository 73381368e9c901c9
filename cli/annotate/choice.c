/* Which functions to annotate. */
#include <string.h>

#include "annotate/annotate.h"
#include "terminal/text.h"

/* In percent. */
#define USUAL_LIMIT 2.0

enum {
	USUAL_COUNT = 3,
	MOST_SUGGESTED = 5
};

static void choose_hottest(struct annotating *annotating)
{
	const struct ringtap_cost all = ringtap_table_cost(annotating->table);
	const size_t most = annotating->has_limit ? MOST_ANNOTATED : USUAL_COUNT;
	const double limit = annotating->has_limit ? annotating->limit : USUAL_LIMIT;
	const struct ringtap_row *row;

	for (size_t i = 0;
	     annotating->count < most && (row = ringtap_table_row(annotating->table, i)); i++)
		if (row->self.samples && (ringtap_cost_percent(row->self, all) >= limit ||
					  (!annotating->count && !annotating->has_limit)))
			annotating->rows[annotating->count++] = row;
}

/* A name may also be copied from a report, with its marks. */
static bool is_called(const struct ringtap_frame *frame, const char *name)
{
	const char *names[] = { frame->function, frame->identity->name,
				frame->identity->signature };

	name += strncmp(name, "[k] ", 4) == 0 ? 4 : 0;
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const size_t length = strlen(names[i]);

		if (strncmp(name, names[i], length) == 0 &&
		    (!name[length] || strcmp(name + length, " (inlined)") == 0))
			return true;
	}
	return false;
}

/* Whether a name is the last part of a qualified one, as `total` is of `shop::Till::total`. */
static bool ends_name(const struct ringtap_frame *frame, const char *name)
{
	const char *whole = frame->identity->name;
	const size_t before = strlen(whole) - strlen(name);

	return strlen(whole) > strlen(name) && strchr(":.\\", whole[before - 1]) &&
	       strcmp(whole + before, name) == 0;
}

static void choose_by(struct annotating *annotating,
		      bool (*matches)(const struct ringtap_frame *, const char *))
{
	const struct ringtap_row *row;

	for (size_t i = 0;
	     annotating->count < MOST_ANNOTATED && (row = ringtap_table_row(annotating->table, i));
	     i++)
		if (matches(row->frame, annotating->name))
			annotating->rows[annotating->count++] = row;
}

static bool refuse_name(const struct annotating *annotating)
{
	struct suggestion suggestion = { .word = annotating->name };
	const struct ringtap_row *row;
	size_t suggested = 0;

	say("no sample is in or under a function called '%s'", annotating->name);
	for (size_t i = 0; (row = ringtap_table_row(annotating->table, i)); i++) {
		suggestion_offer(&suggestion, row->frame->function);
		if (strcasestr(row->frame->function, annotating->name) &&
		    suggested++ < MOST_SUGGESTED)
			say("did you mean '%s'?", row->frame->function);
	}
	if (!suggested && suggestion.name)
		say("did you mean '%s'?", suggestion.name);
	else if (!suggested)
		say("'ringtap report --percent-limit 0' lists the functions");
	return false;
}

bool annotate_choose(struct annotating *annotating)
{
	struct ringtap_profile *profile = annotating->reading.profile;
	const uint32_t event = annotating->options.event;

	if (failed(annotating->name
			   ? ringtap_table_new(profile, event,
					       RINGTAP_KEY_BINARY | RINGTAP_KEY_FUNCTION,
					       &annotating->table)
			   : ringtap_profile_outer_table(profile, event, &annotating->table)))
		return false;
	if (!annotating->name) {
		choose_hottest(annotating);
		if (!annotating->count && annotating->has_limit)
			say("no function has %g%% of the samples: lower --percent-limit",
			    annotating->limit);
		return true;
	}
	ringtap_table_sort(annotating->table, RINGTAP_TABLE_BY_TOTAL);
	choose_by(annotating, is_called);
	if (!annotating->count)
		choose_by(annotating, ends_name);
	return annotating->count || refuse_name(annotating);
}
