/* ringtap export: a recording as a flame graph, a report, or a file for another viewer. */
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "info/info.h"
#include "reading/reading.h"
#include "terminal/health.h"
#include "terminal/progress.h"
#include "terminal/result.h"

enum {
	FLAG_TITLE = FLAG_LONG_ONLY,
	FLAG_SOURCES,
	FLAG_ANNOTATE,
	FLAG_COUNT_SAMPLES,
};

static const struct flag export_flags[] = {
	{ 'o', "output", "FILE", "Write to this file (default: the standard output)" },
	{ 'f', "format", "FORMAT",
	  "folded: lines of COMM;outermost;...;innermost NUMBER\n"
	  "svg: a flame graph with hover, zoom and search\n"
	  "html: a report with a flame graph, functions and a timeline, in one file\n"
	  "pprof: for go tool pprof and Pyroscope (.pb.gz, .pprof)\n"
	  "firefox: for the Firefox Profiler (.json, .json.gz)\n"
	  "(default: by the ending of -o, or folded without it)" },
	{ FLAG_TITLE, "title", "TEXT", "Head the flame graph with this (default: the command)" },
	{ FLAG_SOURCES, "sources", NULL, "Copy the hot lines of source files into an HTML report" },
	{ FLAG_ANNOTATE, "annotate", NULL, "Copy the hot instructions of binaries into it" },
	{ FLAG_COUNT_SAMPLES, "count-samples", NULL,
	  "In folded stacks without waits, give numbers of samples\neven if their periods differ" },
	{ 0 },
};

static const struct usage usage = {
	.command = "export",
	.synopsis = "[FLAGS]",
	.summary = "Write a recording as a flame graph or a report, or for another viewer.",
	.flags = { export_flags, view_flags, reading_flags, pid_letter_flags, pattern_flags },
	.examples = "ringtap export -o flame.svg\n"
		    "ringtap export -i before.data --title 'Before the fix' -o before.svg\n"
		    "ringtap export --focus malloc -o malloc.svg",
};

static const char *const format_names[] = {
	[RINGTAP_EXPORT_FOLDED] = "folded",   [RINGTAP_EXPORT_SVG] = "svg",
	[RINGTAP_EXPORT_HTML] = "html",	      [RINGTAP_EXPORT_PPROF] = "pprof",
	[RINGTAP_EXPORT_FIREFOX] = "firefox", NULL,
};

static const struct {
	const char *ending;
	enum ringtap_export_format format;
} endings[] = {
	{ ".svg", RINGTAP_EXPORT_SVG },		{ ".html", RINGTAP_EXPORT_HTML },
	{ ".folded", RINGTAP_EXPORT_FOLDED },	{ ".collapsed", RINGTAP_EXPORT_FOLDED },
	{ ".txt", RINGTAP_EXPORT_FOLDED },	{ ".pb.gz", RINGTAP_EXPORT_PPROF },
	{ ".pprof", RINGTAP_EXPORT_PPROF },	{ ".json", RINGTAP_EXPORT_FIREFOX },
	{ ".json.gz", RINGTAP_EXPORT_FIREFOX },
};

struct request {
	struct reading reading;
	const char *output;
	const char *title;
	bool counts_samples;
	bool annotates;
	int format; /* -1 until it is chosen */
};

static bool take_flag(struct request *request, int key)
{
	switch (key) {
	case 'o':
		request->output = optarg;
		if (!*optarg) {
			say("-o: the file name is empty");
			say("name a file, or leave -o out to write to the standard output");
		}
		return *optarg != '\0';
	case 'f':
		return parse_choice("-f", optarg, format_names, &request->format);
	case FLAG_TITLE:
		request->title = optarg;
		return true;
	case FLAG_SOURCES:
		request->reading.source_lines = true;
		return true;
	case FLAG_ANNOTATE:
		return request->annotates = true;
	case FLAG_COUNT_SAMPLES:
		request->counts_samples = true;
		return true;
	default:
		return reading_take_flag(&request->reading, key);
	}
}

static bool has_ending(const char *path, const char *ending)
{
	return path && strlen(path) >= strlen(ending) &&
	       !strcasecmp(path + strlen(path) - strlen(ending), ending);
}

static bool infer_format(struct request *request)
{
	if (!request->output || names_standard_output(request->output)) {
		request->format = RINGTAP_EXPORT_FOLDED;
		return true;
	}

	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		if (has_ending(request->output, endings[i].ending)) {
			request->format = (int)endings[i].format;
			return true;
		}
	}
	say("cannot tell the format from the name %s", request->output);
	say("end it in .html, .svg, .folded, .pb.gz or .json, or give -f svg or another format");
	return false;
}

static bool settle_format(struct request *request)
{
	if (request->format < 0 && !infer_format(request))
		return false;
	if (request->title && request->format == RINGTAP_EXPORT_FOLDED) {
		say("--title: folded stacks have no title");
		say("leave it out, or make a flame graph with -f svg");
		return false;
	}
	if (request->counts_samples && request->format != RINGTAP_EXPORT_FOLDED) {
		say("--count-samples: only folded stacks have to choose between samples and weights");
		say("leave it out, or give -f folded");
		return false;
	}
	if (request->reading.source_lines && request->format != RINGTAP_EXPORT_HTML) {
		say("--sources: only an HTML report shows source lines");
		say("leave it out, or give -f html");
		return false;
	}
	if (request->annotates && request->format != RINGTAP_EXPORT_HTML)
		return refuse("--annotate: only an HTML report shows instructions",
			      "leave it out, or give -f html");
	if (request->format == RINGTAP_EXPORT_PPROF && names_standard_output(request->output) &&
	    isatty(STDOUT_FILENO)) {
		say("a pprof profile is not text, and the standard output is a terminal");
		say("name a file, as in -o profile.pb.gz");
		return false;
	}
	request->reading.source_lines |= request->format == RINGTAP_EXPORT_PPROF ||
					 request->format == RINGTAP_EXPORT_FIREFOX;
	request->reading.keeps_times =
		request->format == RINGTAP_EXPORT_HTML || request->format == RINGTAP_EXPORT_FIREFOX;
	return true;
}

/* The command that was profiled, or the closest description that the recording has. */
static const char *default_title(const struct reading *reading)
{
	const char *line = ringtap_recording_info(reading->recording)->command_line;
	const char *dashes = line ? strstr(line, " -- ") : NULL;

	if (dashes)
		return dashes + strlen(" -- ");
	return line && *line ? line : reading->path;
}

/* The subtitle. The library adds the recording's date and warnings. */
static void describe(const struct reading *reading, uint32_t index, char *text, size_t size)
{
	const char *event = reading_event_name(reading, index);

	if (!event)
		return;
	const struct ringtap_measure *measure =
		ringtap_recording_measure(reading->recording, index);
	const uint64_t samples = reading_samples(reading, index);

	snprintf(text, size, "%s %ssample%s of %.200s over %s%s%s", figure_count(samples).text,
		 reading_is_filtered(reading) ? "matching " : "", samples == 1 ? "" : "s", event,
		 figure_duration(info_duration(ringtap_recording_info(reading->recording))).text,
		 measure->kind ? " · shares are of " : "", measure->kind ? measure->name : "");
}

static bool write_profile(const struct request *request, uint32_t event)
{
	const struct reading *reading = &request->reading;

	char subtitle[512] = "";

	describe(reading, event, subtitle, sizeof(subtitle));
	RINGTAP_OPTIONS(ringtap_export_options, options, .event = event,
			.format = (enum ringtap_export_format)request->format,
			.recording = reading->recording,
			.gzip = request->format == RINGTAP_EXPORT_PPROF ||
				has_ending(request->output, ".gz"),
			.duration = info_duration(ringtap_recording_info(reading->recording)),
			.sources = request->format == RINGTAP_EXPORT_HTML && reading->source_lines,
			.title = request->title ? request->title : default_title(reading),
			.subtitle = subtitle, .counts_samples = request->counts_samples,
			.annotations = request->annotates);

	return result_export(request->output, reading->profile, &options);
}

static bool export_recording(struct request *request)
{
	struct reading *reading = &request->reading;

	if (!reading_load(reading))
		return false;
	if (result_would_replace(request->output, reading->path)) {
		say("the export would overwrite its own input, %s", reading->path);
		say("name another file with -o");
		return false;
	}
	if (!ringtap_recording_health(reading->recording)->samples)
		reading_say_empty(reading);
	if (request->format == RINGTAP_EXPORT_FOLDED)
		health_say_troubles(reading->recording);
	if (!request->output || names_standard_output(request->output))
		progress_yield_to_output();
	return write_profile(request, reading_choose_event(reading));
}

static int run(struct request *request, int argc, char **argv)
{
	for (int key; (key = flags_next(&usage, argc, argv)) != FLAGS_END;) {
		if (key == FLAGS_HELP)
			return 0;
		if (key == FLAGS_WRONG || !take_flag(request, key))
			return STATUS_USAGE;
	}
	if (!settle_format(request))
		return STATUS_USAGE;
	return export_recording(request) ? 0 : STATUS_FAILED;
}

int command_export(int argc, char **argv)
{
	struct request request = { .format = -1 };
	int status = run(&request, argc, argv);

	reading_close(&request.reading);
	return status;
}
