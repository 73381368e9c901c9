/* ringtap diff: its flags, and the comparison. */
#include "diff/diff.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "terminal/progress.h"
#include "terminal/result.h"

#define USUAL_LIMIT 0.5

enum {
	FLAG_THRESHOLD = FLAG_LONG_ONLY,
	FLAG_PERCENT_LIMIT,
	FLAG_CHILDREN,
	FLAG_SHARES,
	FLAG_JSON
};

/* As in diff(1). */
enum {
	STATUS_REGRESSION = 1,
	STATUS_TROUBLE = 2
};

struct request {
	struct comparison comparison;
	const char *output;
	bool json;
	bool has_limit;
	bool has_threshold;
	double threshold;
};

static const struct flag diff_flags[] = {
	{ 'o', "output", "FILE", "Draw a differential flame graph into this SVG file too" },
	{ FLAG_THRESHOLD, "threshold", "PERCENT",
	  "Exit with 1 if the whole, a function or a call path has\ngrown by more than this share of the whole, beyond noise" },
	{ FLAG_CHILDREN, "children", NULL, "Compare functions with all that they call" },
	{ FLAG_SHARES, "shares", NULL,
	  "Compare shares, for runs that did different amounts of work" },
	{ FLAG_PERCENT_LIMIT, "percent-limit", "PERCENT",
	  "Leave out smaller changes (default: 0.5)" },
	{ FLAG_JSON, "json", NULL, "Print one JSON object, for scripts" },
	{ 0 },
};

static const struct usage usage = {
	.command = "diff",
	.synopsis = "[FLAGS] [BEFORE [AFTER]]",
	.summary =
		"Shows which functions and call paths got slower or faster between two recordings, by\n"
		"default perf.data.old and perf.data. The builds may differ. A change that sampling alone\n"
		"could explain is marked as noise. The status is 1 for a regression, and 2 for trouble.",
	.flags = { diff_flags, view_flags, reading_flags + 1, pattern_flags }, /* all but -i */
	.examples = "ringtap diff                                     The last two recordings\n"
		    "ringtap diff -o change.svg old.data new.data     Draw the difference\n"
		    "ringtap diff --threshold 5 main.data patch.data  A gate for CI\n",
	.lacking =
		" -b -f -F -m -O -p -q -s -t -v --baseline-only --compute --cycles-hist --field-separator --force"
		" --formula --kallsyms --modules --order --percentage --period --quiet --sort --stream --verbose ",
	.takes_arguments = true,
};

static bool take_flag(struct request *request, int key)
{
	struct comparison *comparison = &request->comparison;

	switch (key) {
	case 'o':
		request->output = optarg;
		return true;
	case FLAG_THRESHOLD:
		request->has_threshold = true;
		return parse_percent("--threshold", optarg, &request->threshold);
	case FLAG_PERCENT_LIMIT:
		request->has_limit = true;
		return parse_percent("--percent-limit", optarg, &comparison->limit);
	case FLAG_CHILDREN:
		comparison->options.by_total = true;
		return true;
	case FLAG_SHARES:
		comparison->options.by_share = true;
		return true;
	case FLAG_JSON:
		request->json = true;
		return true;
	default:
		return reading_take_flag(&comparison->before, key) &&
		       reading_take_flag(&comparison->after, key);
	}
}

/* A recording without samples is an error, so that --threshold cannot pass on nothing. */
static bool load(struct reading *reading, uint32_t *event)
{
	if (strcmp(reading->path, "-") != 0 && access(reading->path, F_OK) && errno == ENOENT) {
		say("cannot read %s: %s", reading->path, strerror(errno));
		say("name two recordings, as in: ringtap diff before.data after.data");
		return false;
	}
	if (!reading_load(reading))
		return false;
	*event = reading_choose_event(reading);
	if (!ringtap_recording_health(reading->recording)->samples)
		reading_say_empty(reading);
	return reading_all_samples(reading) > 0;
}

/*
 * Changes are shares of the earlier total, so it must not be zero. The later total may be, as when
 * waits disappear.
 */
static bool has_baseline(const struct comparison *comparison)
{
	const struct reading *before = &comparison->before;
	uint32_t event = comparison->options.event_before;

	if (reading_samples(before, event))
		return true;
	say("%s has no samples of %s to compare with", before->path,
	    reading_event_name(before, event));
	say("choose another --view, or a wider filter");
	return false;
}

static bool is_cpu_time(const struct ringtap_event *event)
{
	return ringtap_event_measure(event)->kind == RINGTAP_MEASURE_CPU_TIME;
}

static bool are_alike(const struct comparison *comparison)
{
	const struct ringtap_diff_options *options = &comparison->options;
	const char *before = reading_event_name(&comparison->before, options->event_before);
	const char *after = comparison->event;

	if (options->event_before == RINGTAP_WALL_CLOCK ||
	    options->event_after == RINGTAP_WALL_CLOCK) {
		if (options->event_before == options->event_after)
			return true;
	} else {
		const struct ringtap_event *a = ringtap_recording_event(
			comparison->before.recording, options->event_before);
		const struct ringtap_event *b =
			ringtap_recording_event(comparison->after.recording, options->event_after);

		if (strcmp(before, after) == 0 || (is_cpu_time(a) && is_cpu_time(b)) ||
		    (a->attr->type == b->attr->type && a->attr->config == b->attr->config &&
		     a->attr->type != PERF_TYPE_TRACEPOINT))
			return true;
	}
	say("the recordings measure different things: %s and %s", before, after);
	say("choose what both have with -e or --view, or compare only their shapes with --shares");
	return false;
}

static bool draw(const struct request *request)
{
	const struct comparison *comparison = &request->comparison;

	char title[512], subtitle[256];

	if (result_would_replace(request->output, comparison->before.path) ||
	    result_would_replace(request->output, comparison->after.path)) {
		say("the picture would overwrite a recording, %s", request->output);
		say("name another file with -o");
		return false;
	}
	snprintf(title, sizeof(title), "%.200s against %.200s", comparison->after.path,
		 comparison->before.path);
	snprintf(subtitle, sizeof(subtitle),
		 "%+.1f%% of %.100s in all · widths are those of the later recording",
		 100 * ringtap_diff_total(comparison->diff)->growth, comparison->event);
	RINGTAP_OPTIONS(ringtap_export_options, options, .format = RINGTAP_EXPORT_SVG,
			.event = comparison->options.event_after, .title = title,
			.subtitle = subtitle, .recording = comparison->after.recording,
			.diff = comparison->diff);

	return result_export(request->output, comparison->after.profile, &options);
}

static bool compare(struct request *request)
{
	struct comparison *comparison = &request->comparison;
	struct ringtap_diff_options *options = &comparison->options;

	if (!load(&comparison->before, &options->event_before) || !has_baseline(comparison) ||
	    !load(&comparison->after, &options->event_after))
		return false;
	comparison->event = reading_event_name(&comparison->after, options->event_after);
	comparison->measure =
		ringtap_recording_measure(comparison->after.recording, options->event_after);
	options->recording_before = comparison->before.recording;
	options->recording_after = comparison->after.recording;
	if ((!options->by_share && !are_alike(comparison)) ||
	    failed(ringtap_diff_new(comparison->before.profile, comparison->after.profile, options,
				    &comparison->diff)))
		return false;
	progress_stop();
	if (!ringtap_diff_total(comparison->diff)->before.samples)
		return refuse(
			"the recordings share nothing: one has only the kernel, and one only user space",
			"record both with the same event, such as -e cpu-clock");
	if (request->output && !draw(request))
		return false;
	if (request->json && !diff_print_json(comparison))
		return false;
	if (!request->json && !(request->output && names_standard_output(request->output)))
		diff_print_text(comparison);
	return true;
}

/* As with perf, flags may come after the recordings too. */
static int run(struct request *request, int argc, char **argv)
{
	const char *paths[2] = { NULL };
	size_t count = 0;

	for (int key; (key = flags_next(&usage, argc, argv)) != FLAGS_END || optind < argc;) {
		if (key == FLAGS_HELP)
			return output_arrived() ? 0 : STATUS_TROUBLE;
		if (key == FLAGS_END && count == COUNT_OF(paths)) {
			say("diff compares two recordings, and '%s' is a third", argv[optind]);
			say("give the earlier one, then the later");
			return STATUS_TROUBLE;
		}
		if (key == FLAGS_END)
			paths[count++] = argv[optind++];
		else if (key == FLAGS_WRONG || !take_flag(request, key))
			return STATUS_TROUBLE;
	}
	request->comparison.before.path = paths[0] ?: "perf.data.old";
	request->comparison.after.path = paths[1] ?: "perf.data";
	if (!request->has_limit && !request->json)
		request->comparison.limit = USUAL_LIMIT;
	if (!compare(request) || !output_arrived())
		return STATUS_TROUBLE;
	if (!request->has_threshold)
		return 0;
	if (!diff_can_be_judged(&request->comparison))
		return STATUS_TROUBLE;
	return diff_passes_gate(&request->comparison, request->threshold) ? 0 : STATUS_REGRESSION;
}

int command_diff(int argc, char **argv)
{
	struct request request = { .comparison.options.size = sizeof(struct ringtap_diff_options) };
	int status = run(&request, argc, argv);

	ringtap_diff_free(request.comparison.diff);
	reading_close(&request.comparison.before);
	reading_close(&request.comparison.after);
	return status;
}
