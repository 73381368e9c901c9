/* The three layouts of `perf stat`, column for column. */
#include <stdlib.h>
#include <string.h>

#include "stat/stat.h"
#include "terminal/names.h"
#include "terminal/text.h"

enum {
	NAME_WIDTH = 32,
	THREAD_NAME_WIDTH = 16,
	METRIC_WIDTH = 38,
	INTERVALS_PER_HEADING = 25
};

/* The fields that every layout prints for one event. */
struct line {
	const struct counted_event *event;
	const struct tally *tally;
	const char *absence; /* the text to print in place of the value, or NULL */
	double value;
	int decimals;
	const char *unit;
	double percent_running;
	bool has_spread;
	struct metric metric;
};

/* The column is as wide as the longest unit. */
static int unit_width(const struct stat_results *results)
{
	size_t width = strlen("unit");

	for (size_t i = 0; i < results->event_count; i++)
		if (name_width(results->events[i].unit) > width)
			width = name_width(results->events[i].unit);
	return (int)width;
}

static bool is_whole(double number)
{
	return number >= 0x1p53 || number == (double)(uint64_t)number;
}

static struct line line_of(const struct stat_results *results, const struct part *part,
			   size_t index)
{
	const struct counted_event *event = &results->events[index];
	const struct tally *tally = &part->tallies[index];
	struct line line = {
		.event = event,
		.tally = tally,
		.value = tally->value.mean * event->scale,
		.decimals = is_whole(event->scale) ? 0 : 2,
		.unit = event->unit,
		.percent_running = tally->enabled.mean > 0
					   ? 100 * (tally->running.mean / tally->enabled.mean)
					   : 100,
		.has_spread = results->elapsed.length > 1,
		.metric = metric_of(results, part, index),
	};

	if (!tally->value.length)
		line.absence = event->is_supported ? "<not counted>" : "<not supported>";
	return line;
}

static void print_table_line(FILE *stream, const struct line *line, int unit_room)
{
	const struct metric *metric = &line->metric;
	size_t width = name_width(line->event->name);
	double spread = series_spread(&line->tally->value);

	if (line->absence)
		fprintf(stream, "%18s ", line->absence);
	else
		fprintf(stream, "%'18.*f ", line->decimals, line->value);
	fprintf(stream, "%s%*s ", line->unit, unit_room - (int)name_width(line->unit), "");
	text_print(stream, line->event->name);
	fprintf(stream, "%*s", width < NAME_WIDTH ? NAME_WIDTH - (int)width : 0, "");
	if (!metric->unit)
		fprintf(stream, "%*s", METRIC_WIDTH, "");
	else if (metric->kind == METRIC_RATE)
		fprintf(stream, " # %8.3f %-26s", metric->value, metric->unit);
	else
		fprintf(stream, " # %7.2f%c %-26s", metric->value,
			metric->kind == METRIC_PERCENT ? '%' : ' ', metric->unit);
	if (spread > 0)
		fprintf(stream, "  ( +-%6.2f%% )", spread);
	if (line->percent_running < 100)
		fprintf(stream, "  (%.2f%%)", line->percent_running);
	fputc('\n', stream);
}

static void print_separated_line(FILE *stream, const struct line *line, const char *separator)
{
	const struct metric *metric = &line->metric;

	if (line->absence)
		fputs(line->absence, stream);
	else
		fprintf(stream, "%.*f", line->decimals, line->value);
	fprintf(stream, "%s%s%s", separator, line->unit, separator);
	text_print(stream, line->event->name);
	if (line->has_spread)
		fprintf(stream, "%s%.2f%%", separator, series_spread(&line->tally->value));
	fprintf(stream, "%s%.0f%s%.2f%s", separator, line->tally->running.mean, separator,
		line->percent_running, separator);
	if (metric->unit)
		fprintf(stream, "%.*f", metric->kind == METRIC_RATE ? 3 : 2, metric->value);
	fprintf(stream, "%s%s\n", separator, metric->unit ?: "");
}

static void print_json_text(FILE *stream, const char *text)
{
	char *printable = text_printable(text);

	for (const char *at = printable ?: ""; *at; at++)
		fprintf(stream, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
	free(printable);
}

static void print_json_members(FILE *stream, const struct line *line)
{
	if (line->absence)
		fprintf(stream, "\"counter-value\" : \"%s\"", line->absence);
	else
		fprintf(stream, "\"counter-value\" : \"%f\"", line->value);
	fputs(", \"unit\" : \"", stream);
	print_json_text(stream, line->unit);
	fputs("\", \"event\" : \"", stream);
	print_json_text(stream, line->event->name);
	fputc('"', stream);
	if (line->has_spread)
		fprintf(stream, ", \"variance\" : %.2f", series_spread(&line->tally->value));
	fprintf(stream, ", \"event-runtime\" : %.0f, \"pcnt-running\" : %.2f",
		line->tally->running.mean, line->percent_running);
	fprintf(stream, ", \"metric-value\" : \"%f\", \"metric-unit\" : \"%s\"", line->metric.value,
		line->metric.unit ?: "");
}

/* A thread's name ends, and its id begins, in a fixed column. */
static void print_table_label(FILE *stream, enum split split, const char *label)
{
	const char *id = split == SPLIT_THREAD ? strrchr(label, '-') : NULL;
	int width = split_styles[split].width;

	if (!id) {
		fprintf(stream, "%-*s ", width, label);
		return;
	}
	int indent = THREAD_NAME_WIDTH - (int)(name_width(label) - strlen(id));

	fprintf(stream, "%*s%.*s%-*s ", indent > 0 ? indent : 0, "", (int)(id - label), label,
		width - THREAD_NAME_WIDTH, id);
}

struct printing {
	FILE *stream;
	const struct stat_request *request;
	const struct stat_results *results;
	const double *seconds; /* when an interval ended, or NULL */
	int unit_room;
};

static void print_label(const struct printing *printing, const char *label, unsigned cpus)
{
	const struct stat_request *request = printing->request;
	bool has_cpus = split_sums_cpus(request->split);
	FILE *stream = printing->stream;

	switch (request->layout) {
	case LAYOUT_TABLE:
		print_table_label(stream, request->split, label);
		if (has_cpus)
			fprintf(stream, "%4u ", cpus);
		break;
	case LAYOUT_SEPARATED:
		fprintf(stream, "%s%s", label, request->separator);
		if (has_cpus)
			fprintf(stream, "%u%s", cpus, request->separator);
		break;
	case LAYOUT_JSON:
		fprintf(stream, "\"%s\" : \"", split_styles[request->split].member);
		print_json_text(stream,
				label + (request->split == SPLIT_CPU ? strspn(label, "CPU") : 0));
		fputs("\", ", stream);
		if (has_cpus)
			fprintf(stream, "\"aggregate-number\" : %u, ", cpus);
		break;
	}
}

/* `label` is NULL if the counts are not split. */
static void print_line(const struct printing *printing, const struct line *line, const char *label)
{
	const struct stat_request *request = printing->request;
	FILE *stream = printing->stream;

	if (request->layout == LAYOUT_JSON)
		fputc('{', stream);
	if (printing->seconds && request->layout == LAYOUT_TABLE)
		fprintf(stream, "%16.9f ", *printing->seconds);
	else if (printing->seconds && request->layout == LAYOUT_SEPARATED)
		fprintf(stream, "%.9f%s", *printing->seconds, request->separator);
	else if (printing->seconds)
		fprintf(stream, "\"interval\" : %.9f, ", *printing->seconds);
	if (label)
		print_label(printing, label, line->event->is_supported ? line->tally->cpus : 0);
	switch (request->layout) {
	case LAYOUT_TABLE:
		print_table_line(stream, line, printing->unit_room);
		break;
	case LAYOUT_SEPARATED:
		print_separated_line(stream, line, request->separator);
		break;
	case LAYOUT_JSON:
		print_json_members(stream, line);
		fputs("}\n", stream);
		break;
	}
}

/*
 * An event that is not split has the line of the whole: in every part if it is not supported, and
 * else in the first. Of all the machine's threads, those that counted nothing are left out.
 */
static void print_in_part(const struct printing *printing, size_t part_index, size_t index)
{
	const struct stat_results *results = printing->results;
	const struct counted_event *event = &results->events[index];
	const struct part *part = &results->parts[part_index];
	bool is_brief = printing->request->split == SPLIT_THREAD && printing->request->session.cpus;

	if (event->is_split ? !part_tally(part, index)
			    : part_index && (event->is_supported || is_brief))
		return;
	struct line line = line_of(results, event->is_split ? part : &results->whole, index);

	if (!is_brief || !event->is_split || line.value > 0)
		print_line(printing, &line, part->label);
}

/* `seconds` is when an interval ended, or NULL. */
static void print_lines(FILE *stream, const struct stat_request *request,
			const struct stat_results *results, const double *seconds)
{
	const struct printing printing = { stream, request, results, seconds, unit_width(results) };
	const size_t events = results->event_count, parts = results->part_count;

	for (size_t i = 0; !parts && i < events; i++) {
		struct line line = line_of(results, &results->whole, i);

		print_line(&printing, &line, request->split ? "all" : NULL);
	}
	/* A core's or socket's lines stand together, and otherwise an event's do. */
	for (size_t i = 0; i < parts * events; i++) {
		if (split_sums_cpus(request->split))
			print_in_part(&printing, i / events, i % events);
		else
			print_in_part(&printing, i % parts, i / parts);
	}
}

static void print_target(FILE *stream, const struct stat_request *request)
{
	const struct ringtap_session_options *session = &request->session;
	bool is_machine = session->cpus && !strcmp(session->cpus, "all");
	const struct {
		const char *opening, *text;
	} targets[] = {
		{ "process id '", session->pids },
		{ "thread id '", session->tids },
		{ "user '", session->user },
		{ "cgroup '", session->cgroups },
		{ "'", is_machine ? "system wide" : NULL },
		{ "'CPU(s) ", session->cpus },
	};

	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		if (targets[i].text) {
			fputs(targets[i].opening, stream);
			text_print(stream, targets[i].text);
			return;
		}
	}
	for (char **word = request->command; *word; word++) {
		fputc(word == request->command ? '\'' : ' ', stream);
		text_print(stream, *word);
	}
}

/* Prints enough decimals to show three digits of the error. */
static void print_mean_time(FILE *stream, const struct series *elapsed)
{
	double error = series_error(elapsed) / 1e9, shifted = error;
	int decimals = 2;

	for (; shifted < 1 && decimals < 9; decimals++)
		shifted *= 10;
	fprintf(stream, "%18.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n", decimals,
		elapsed->mean / 1e9, decimals, error, series_spread(elapsed));
}

static void print_times(FILE *stream, const struct stat_request *request,
			const struct stat_results *results)
{
	if (results->elapsed.length > 1) {
		print_mean_time(stream, &results->elapsed);
		return;
	}
	fprintf(stream, "%18.9f seconds time elapsed\n", results->elapsed.mean / 1e9);
	if (!selection_has_target(&request->selection))
		fprintf(stream, "\n%18.9f seconds user\n%18.9f seconds sys\n\n",
			results->user_time / 1e9, results->system_time / 1e9);
}

void stat_print_summary(FILE *stream, const struct stat_request *request,
			const struct stat_results *results)
{
	if (request->layout != LAYOUT_TABLE) {
		print_lines(stream, request, results, NULL);
		return;
	}
	fputs("\n Performance counter stats for ", stream);
	print_target(stream, request);
	fputc('\'', stream);
	if (results->elapsed.length > 1)
		fprintf(stream, " (%s runs)", figure_count(results->elapsed.length).text);
	fputs(":\n\n", stream);
	print_lines(stream, request, results, NULL);
	if (results->event_count)
		fputc('\n', stream);
	print_times(stream, request, results);
	fputc('\n', stream);
}

static void print_heading(FILE *stream, enum split split, int unit_room)
{
	const struct split_style *style = &split_styles[split];

	fputs("#           time ", stream);
	if (split == SPLIT_THREAD)
		fprintf(stream, "%20s     ", "comm-pid");
	else if (split)
		fprintf(stream, "%-*s %s", style->width, style->noun,
			split_sums_cpus(split) ? "cpus " : "");
	fprintf(stream, "            counts %*s events\n", unit_room, "unit");
}

void stat_print_interval(FILE *stream, const struct stat_request *request,
			 const struct stat_results *results, uint64_t number, uint64_t time)
{
	if (request->layout == LAYOUT_TABLE && number % INTERVALS_PER_HEADING == 0)
		print_heading(stream, request->split, unit_width(results));
	print_lines(stream, request, results, &(double){ (double)time / 1e9 });
}
