/* The numbers that both forms of a report show. */
#include <stdlib.h>
#include <string.h>

#include "report/report.h"
#include "terminal/health.h"

/* Nearly every profile touches a stripped library, so a few samples are not worth a word. */
#define NAMELESS_LIMIT 1.0

static bool add_subject(struct report *report, uint32_t index)
{
	const struct ringtap_recording *recording = report->reading.recording;
	const struct ringtap_event *event =
		ringtap_recording_event(recording, index == RINGTAP_WALL_CLOCK ? 0 : index);
	struct report_subject subject = {
		.profile = report->reading.profile,
		.event = index,
		.name = reading_event_name(&report->reading, index),
		.measure = ringtap_recording_measure(recording, index),
		.has_stacks = event->attr->sample_type & PERF_SAMPLE_CALLCHAIN ||
			      health_stacks(ringtap_recording_health(recording)),
	};
	const struct ringtap_row *row;

	if (!report_check_keys(&report->style, event) ||
	    failed(ringtap_table_new(subject.profile, index, report->style.key_set,
				     &subject.table)))
		return false;
	for (size_t i = 0; (row = ringtap_table_row(subject.table, i)); i++)
		cost_add(&subject.cost, row->self);
	report->subjects[report->subject_count++] = subject;
	return true;
}

static int by_path(const void *left, const void *right)
{
	uintptr_t a = (uintptr_t)((const struct report_nameless *)left)->binary->path;
	uintptr_t b = (uintptr_t)((const struct report_nameless *)right)->binary->path;

	return (a > b) - (a < b);
}

/* The binaries are sorted by_path(), since there can be one for each function of a JIT. */
static bool weigh_nameless(struct report *report, const struct report_subject *subject)
{
	struct ringtap_table *own = NULL;
	const struct ringtap_row *row;

	if (!(report->style.key_set & RINGTAP_KEY_FUNCTION) &&
	    failed(ringtap_table_new(subject->profile, subject->event, RINGTAP_KEY_FUNCTION, &own)))
		return false;
	for (size_t i = 0; (row = ringtap_table_row(own ? own : subject->table, i)); i++) {
		const struct report_nameless key = { .binary = &(struct ringtap_nameless_binary){
							     .path = row->frame->path } };
		struct report_nameless *nameless = bsearch(
			&key, report->nameless, report->nameless_count, sizeof(key), by_path);

		if (nameless && row->frame->flags & RINGTAP_FRAME_UNNAMED)
			cost_add(&nameless->cost, row->self);
	}
	for (size_t i = 0; i < report->nameless_count; i++) {
		struct report_nameless *nameless = &report->nameless[i];
		double percent = report_percent(subject, nameless->cost);

		if (percent > nameless->percent)
			nameless->percent = percent;
		nameless->cost = (struct ringtap_cost){ 0 };
	}
	ringtap_table_free(own);
	return true;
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
	qsort(report->nameless, count, sizeof(*report->nameless), by_path);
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
	uint32_t viewed;
	bool has_view = reading_has_view(&report->reading, &viewed);

	if (has_view && reading_samples(&report->reading, viewed) && !add_subject(report, viewed))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		/* The view stands for the clock and the waits. */
		if (has_view &&
		    (!i || ringtap_recording_event(report->reading.recording, i)->is_waiting))
			continue;
		if (reading_samples(&report->reading, i) && !add_subject(report, i))
			return false;
	}
	return find_nameless(report);
}

void report_release(struct report *report)
{
	for (size_t i = 0; i < report->subject_count; i++)
		ringtap_table_free(report->subjects[i].table);
	free(report->subjects);
	free(report->nameless);
	reading_close(&report->reading);
}

/* Rows of equal total keep the table's order. */
static int by_falling_total(const void *left, const void *right)
{
	const struct ringtap_row *a = *(const struct ringtap_row *const *)left;
	const struct ringtap_row *b = *(const struct ringtap_row *const *)right;

	if (a->total.weight != b->total.weight)
		return a->total.weight > b->total.weight ? -1 : 1;
	return (a > b) - (a < b);
}

const struct ringtap_row **report_order_rows(const struct report_subject *subject,
					     const struct report_style *style)
{
	size_t count = 0;

	while (ringtap_table_row(subject->table, count))
		count++;

	const struct ringtap_row **rows =
		(const struct ringtap_row **)calloc(count + 1, sizeof(*rows));

	for (size_t i = 0; rows && i < count; i++)
		rows[i] = ringtap_table_row(subject->table, i);
	if (rows && style->totals == TOTALS_FIRST)
		qsort((void *)rows, count, sizeof(*rows), by_falling_total);
	return rows;
}

bool report_row_reaches_limit(const struct report_subject *subject,
			      const struct report_style *style, const struct ringtap_row *row)
{
	struct ringtap_cost cost = style->totals == TOTALS_FIRST ? row->total : row->self;

	return report_percent(subject, cost) >= style->limit &&
	       (cost.samples || style->totals != TOTALS_HIDDEN);
}
