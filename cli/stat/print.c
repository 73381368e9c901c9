/* The three layouts of `perf stat`, column for column. */
#include <stdlib.h>
#include <string.h>

#include "stat/stat.h"
#include "terminal/names.h"
#include "terminal/text.h"

enum {
	NAME_WIDTH = 32,
	METRIC_WIDTH = 38,
	INTERVALS_PER_HEADING = 25
};

/* The fields that every layout prints for one event. */
struct line {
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

	for (size_t i = 0; i < results->count; i++)
		if (name_width(results->tallies[i].unit) > width)
			width = name_width(results->tallies[i].unit);
	return (int)width;
}

static bool is_whole(double number)
{
	return number >= 0x1p53 || number == (double)(uint64_t)number;
}

static struct line line_of(const struct stat_results *results, const struct tally *tally)
{
	struct line line = {
		.tally = tally,
		.value = tally->value.mean * tally->scale,
		.decimals = is_whole(tally->scale) ? 0 : 2,
		.unit = tally->unit,
		.percent_running = tally->enabled.mean > 0
					   ? 100 * (tally->running.mean / tally->enabled.mean)
					   : 100,
		.has_spread = results->elapsed.length > 1,
		.metric = metric_of(results, tally),
	};

	if (!tally->value.length)
		line.absence = tally->is_supported ? "<not counted>" : "<not supported>";
	return line;
}

static void print_table_line(FILE *stream, const struct line *line, int unit_room)
{
	const struct metric *metric = &line->metric;
	size_t width = name_width(line->tally->name);
	double spread = series_spread(&line->tally->value);

	if (line->absence)
		fprintf(stream, "%18s ", line->absence);
	else
		fprintf(stream, "%'18.*f ", line->decimals, line->value);
	fprintf(stream, "%s%*s ", line->unit, unit_room - (int)name_width(line->unit), "");
	text_print(stream, line->tally->name);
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
	text_print(stream, line->tally->name);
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
	print_json_text(stream, line->tally->name);
	fputc('"', stream);
	if (line->has_spread)
		fprintf(stream, ", \"variance\" : %.2f", series_spread(&line->tally->value));
	fprintf(stream, ", \"event-runtime\" : %.0f, \"pcnt-running\" : %.2f",
		line->tally->running.mean, line->percent_running);
	fprintf(stream, ", \"metric-value\" : \"%f\", \"metric-unit\" : \"%s\"", line->metric.value,
		line->metric.unit ?: "");
}

static void print_cpu(FILE *stream, const struct stat_request *request, const struct tally *tally)
{
	char cpu[16] = "all"; /* an event that is not supported has one line */

	if (!request->is_by_cpu)
		return;
	if (tally->cpu >= 0)
		snprintf(cpu, sizeof(cpu), "%s%d", request->layout == LAYOUT_JSON ? "" : "CPU",
			 tally->cpu);
	if (request->layout == LAYOUT_TABLE)
		fprintf(stream, "%-7s ", cpu);
	else if (request->layout == LAYOUT_SEPARATED)
		fprintf(stream, "%s%s", cpu, request->separator);
	else
		fprintf(stream, "\"cpu\" : \"%s\", ", cpu);
}

/* `seconds` is when an interval ended, or NULL. */
static void print_lines(FILE *stream, const struct stat_request *request,
			const struct stat_results *results, const double *seconds)
{
	int unit_room = unit_width(results);

	for (size_t i = 0; i < results->count; i++) {
		struct line line = line_of(results, &results->tallies[i]);

		switch (request->layout) {
		case LAYOUT_TABLE:
			if (seconds)
				fprintf(stream, "%16.9f ", *seconds);
			print_cpu(stream, request, line.tally);
			print_table_line(stream, &line, unit_room);
			break;
		case LAYOUT_SEPARATED:
			if (seconds)
				fprintf(stream, "%.9f%s", *seconds, request->separator);
			print_cpu(stream, request, line.tally);
			print_separated_line(stream, &line, request->separator);
			break;
		case LAYOUT_JSON:
			fputc('{', stream);
			if (seconds)
				fprintf(stream, "\"interval\" : %.9f, ", *seconds);
			print_cpu(stream, request, line.tally);
			print_json_members(stream, &line);
			fputs("}\n", stream);
			break;
		}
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
	if (results->count)
		fputc('\n', stream);
	print_times(stream, request, results);
	fputc('\n', stream);
}

void stat_print_interval(FILE *stream, const struct stat_request *request,
			 const struct stat_results *results, uint64_t number, uint64_t time)
{
	if (request->layout == LAYOUT_TABLE && number % INTERVALS_PER_HEADING == 0)
		fprintf(stream, "#           time %s            counts %*s events\n",
			request->is_by_cpu ? "CPU     " : "", unit_width(results), "unit");
	print_lines(stream, request, results, &(double){ (double)time / 1e9 });
}
