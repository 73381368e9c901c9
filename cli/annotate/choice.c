/* Which functions to annotate. */
#include <string.h>

#include "annotate/annotate.h"
#include "terminal/text.h"

enum {
	/* By default, so many are shown, unless the first is so many times as hot as they are. */
	USUAL_COUNT = 3,
	USUAL_RANGE = 20,
	/* The kernel's code can seldom be shown, so by default it must be so many times as hot. */
	KERNEL_HANDICAP = 8,
	MOST_SUGGESTED = 5,
	LONGEST_NAME = 1024
};

/* A label such as "[unread frames]" has no lines. */
static bool is_function(const struct ringtap_frame *frame)
{
	return frame->kind != RINGTAP_KIND_STATE &&
	       (!(frame->flags & RINGTAP_FRAME_MANAGED) || frame->identity->file);
}

static uint64_t hottest_of_user(const struct ringtap_table *table)
{
	const struct ringtap_row *row;

	for (size_t i = 0; (row = ringtap_table_row(table, i)); i++)
		if (is_function(row->frame) && !(row->frame->flags & RINGTAP_FRAME_KERNEL))
			return row->self.weight;
	return 0;
}

static void choose_hottest(struct annotating *annotating)
{
	const struct ringtap_cost all = ringtap_table_cost(annotating->table);
	const size_t most = annotating->has_limit ? MOST_ANNOTATED : USUAL_COUNT;
	const uint64_t rival = annotating->has_limit ? 0 : hottest_of_user(annotating->table);
	const struct ringtap_row *row;

	for (size_t i = 0;
	     annotating->count < most && (row = ringtap_table_row(annotating->table, i)); i++)
		if (row->self.samples && is_function(row->frame) &&
		    ringtap_cost_percent(row->self, all) >= annotating->limit &&
		    (!(row->frame->flags & RINGTAP_FRAME_KERNEL) ||
		     row->self.weight / KERNEL_HANDICAP >= rival) &&
		    (annotating->has_limit || !annotating->count ||
		     row->self.weight >= annotating->rows[0]->self.weight / USUAL_RANGE))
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

static void leave_out_arguments(const char *name, char bare[LONGEST_NAME])
{
	size_t length = 0, depth = 0;

	for (; *name && length + 1 < LONGEST_NAME; name++) {
		depth += *name == '<';
		if (!depth)
			bare[length++] = *name;
		depth -= depth && *name == '>';
	}
	bare[length] = '\0';
}

/* Whether a name is the last part of a qualified one, as `total` is of `shop::Till<int>::total`. */
static bool ends_name(const struct ringtap_frame *frame, const char *name)
{
	char whole[LONGEST_NAME], end[LONGEST_NAME];

	leave_out_arguments(frame->identity->name, whole);
	leave_out_arguments(name, end);
	const size_t before = strlen(whole) - strlen(end);

	return *end && strlen(whole) >= strlen(end) &&
	       (!before || strchr(":.\\", whole[before - 1])) && strcmp(whole + before, end) == 0;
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
