/* The numbers that both forms of a report show. */
#include <stdlib.h>
#include <string.h>

#include "report/report.h"
#include "terminal/health.h"

/* Nearly every profile touches a stripped library, so a few samples are not worth a word. */
#define NAMELESS_LIMIT 1.0

static bool add_subject(struct report *report, uint32_t number, const struct ringtap_subject *given)
{
	const uint32_t index = given->event;
	const struct ringtap_recording *recording = report->reading.recording;
	const struct ringtap_event *event =
		ringtap_recording_event(recording, index == RINGTAP_WALL_CLOCK ? 0 : index);
	struct report_subject subject = {
		.profile = report->reading.profile,
		.event = index,
		.name = given->name,
		.measure = given->measure,
		.has_stacks = event->attr->sample_type & PERF_SAMPLE_CALLCHAIN ||
			      health_stacks(ringtap_recording_health(recording)),
	};

	if (!report_check_keys(&report->style, event) ||
	    failed(ringtap_query_table(report->reading.query, subject.profile, number,
				       &subject.table)))
		return false;
	subject.cost = ringtap_table_cost(subject.table);
	report->subjects[report->subject_count++] = subject;
	return true;
}

static bool weigh_nameless(struct report *report, const struct report_subject *subject)
{
	const uint32_t count = (uint32_t)report->nameless_count;
	struct ringtap_cost *costs = calloc(count, sizeof(*costs));
	const bool is_weighed = costs && !failed(ringtap_profile_weigh_nameless(
						 subject->profile, subject->event, costs, count));

	if (!costs)
		say("out of memory");
	for (uint32_t i = 0; is_weighed && i < count; i++)
		if (report_percent(subject, costs[i]) > report->nameless[i].percent)
			report->nameless[i].percent = report_percent(subject, costs[i]);
	free(costs);
	return is_weighed;
}

static int by_falling_percent(const void *left, const void *right)
{
	const struct report_nameless *a = left;
	const struct report_nameless *b = right;

	if (a->percent != b->percent)
		return a->percent < b->percent ? 1 : -1;
	return strcmp(a->binary->path, b->binary->path);
}

static bool find_nameless(struct report *report)
{
	const struct ringtap_recording *recording = report->reading.recording;
	uint32_t count = 0;

	while (ringtap_recording_nameless(recording, count))
		count++;
	if (!count || !(report->style.show_tree ||
			report->style.key_set & (RINGTAP_KEY_FUNCTION | RINGTAP_KEY_LINE)))
		return true;
	report->nameless = calloc(count, sizeof(*report->nameless));
	if (!report->nameless) {
		say("out of memory");
		return false;
	}
	for (uint32_t i = 0; i < count; i++)
		report->nameless[report->nameless_count++].binary =
			ringtap_recording_nameless(recording, i);
	for (size_t i = 0; i < report->subject_count; i++) {
		if (!weigh_nameless(report, &report->subjects[i]))
			return false;
	}
	qsort(report->nameless, count, sizeof(*report->nameless), by_falling_percent);
	while (report->nameless_count &&
	       report->nameless[report->nameless_count - 1].percent < NAMELESS_LIMIT)
		report->nameless_count--;
	return true;
}

bool report_sum_up(struct report *report)
{
	uint32_t count = ringtap_recording_info(report->reading.recording)->event_count;

	report->subjects = calloc(count + (size_t)1, sizeof(*report->subjects));
	if (!report->subjects) {
		say("out of memory");
		return false;
	}
	const struct ringtap_subject *subject;

	if (report->reading.frames == FRAMES_OWN &&
	    failed(ringtap_query_keep_own_frames(report->reading.query, report->reading.profile,
						 &report->reduced)))
		return false;
	ringtap_query_set_keys(report->reading.query, report->style.key_set);
	for (uint32_t i = 0; (subject = ringtap_query_subject(report->reading.query, i)); i++)
		if (subject->samples && !add_subject(report, i, subject))
			return false;
	return find_nameless(report);
}

bool report_has_folded(const struct report *report)
{
	/* Nearly every profile has a few such samples. */
	return report->reduced > reading_all_samples(&report->reading) / 100;
}

void report_release(struct report *report)
{
	for (size_t i = 0; i < report->subject_count; i++)
		ringtap_table_free(report->subjects[i].table);
	free(report->subjects);
	free(report->nameless);
	reading_close(&report->reading);
}

const struct ringtap_row **report_order_rows(const struct report_subject *subject,
					     const struct report_style *style)
{
	size_t count = 0;

	ringtap_table_sort(subject->table, style->totals == TOTALS_FIRST ? RINGTAP_TABLE_BY_TOTAL
									 : RINGTAP_TABLE_BY_SELF);
	while (ringtap_table_row(subject->table, count))
		count++;

	const struct ringtap_row **rows =
		(const struct ringtap_row **)calloc(count + 1, sizeof(*rows));

	for (size_t i = 0; rows && i < count; i++)
		rows[i] = ringtap_table_row(subject->table, i);
	return rows;
}

bool report_row_reaches_limit(const struct report_subject *subject,
			      const struct report_style *style, const struct ringtap_row *row)
{
	struct ringtap_cost cost = style->totals == TOTALS_FIRST ? row->total : row->self;

	return report_percent(subject, cost) >= style->limit &&
	       (cost.samples || style->totals != TOTALS_HIDDEN);
}
