#include "reading/reading.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "terminal/health.h"
#include "terminal/progress.h"

/* Clear of the keys of any command. */
enum {
	FLAG_INLINE = FLAG_LONG_ONLY + 900,
	FLAG_NO_INLINE,
	FLAG_DEMANGLE,
	FLAG_SYMFS,
	FLAG_NO_JOIN,
	FLAG_PID,
	FLAG_TID,
	FLAG_TIME,
	FLAG_VIEW
};

const struct flag reading_flags[] = {
	{ 'i', "input", "FILE",
	  "Read this recording, or - for the standard input\n(default: that if it is a pipe, or else perf.data)" },
	{ FLAG_NO_INLINE, "no-inline", NULL, "Leave out the frames of inlined functions" },
	{ FLAG_INLINE, "inline", NULL, "Show them (the default)" },
	{ FLAG_DEMANGLE, "demangle", NULL, NULL }, /* perf's flag for what is always done */
	{ FLAG_SYMFS, "symfs", "FOLDER", "Look for binaries and debug files under this folder" },
	{ FLAG_NO_JOIN, "no-join", NULL, "When unwinding raw stacks, leave cut ones cut" },
	{ 'e', "event", "NAMES", "Use only samples of these events" },
	{ 'c', "comms", "NAMES", "... of threads with these names" },
	{ FLAG_PID, "pid", "IDS", "... of these processes" },
	{ FLAG_TID, "tid", "IDS", "... of these threads" },
	{ 'C', "cpu", "CPUS", "... on these CPUs, as 0,2-3" },
	{ 'd', "dsos", "NAMES", "... taken in these binaries" },
	{ 'S', "symbols", "NAMES", "... taken in these functions" },
	{ FLAG_TIME, "time", "RANGE",
	  "... in this time: START,END in seconds, 0%-10%,\nor 10%/2 for the second tenth" },
	{ 0 },
};

const struct flag view_flags[] = {
	{ FLAG_VIEW, "view", "TIME",
	  "Of a recording made with --off-cpu, show cpu, waiting\nor wall time (default: wall)" },
	{ 0 },
};

static bool take_view(struct reading *reading)
{
	int choice = 0;
	bool is_known = parse_choice(
		"--view", optarg, (const char *const[]){ "cpu", "waiting", "wall", NULL }, &choice);

	reading->view = (enum view)(VIEW_CPU + choice);
	return is_known;
}

static const int filter_keys[FILTER_KINDS] = {
	[FILTER_TIME] = FLAG_TIME, [FILTER_EVENT] = 'e',    [FILTER_PID] = FLAG_PID,
	[FILTER_TID] = FLAG_TID,   [FILTER_CPU] = 'C',	    [FILTER_COMM] = 'c',
	[FILTER_BINARY] = 'd',	   [FILTER_FUNCTION] = 'S',
};

static bool take_symfs(struct reading *reading)
{
	struct stat status;

	if (stat(optarg, &status) || !S_ISDIR(status.st_mode)) {
		say("--symfs: '%s' is not a folder", optarg);
		say("name a folder that holds the binaries at their recorded paths");
		return false;
	}
	reading->symfs = optarg;
	return true;
}

bool reading_take_flag(struct reading *reading, int key)
{
	for (enum filter_kind kind = 0; kind < FILTER_KINDS; kind++) {
		if (key == filter_keys[kind])
			return filter_parse(&reading->filter, kind, optarg);
	}
	if (key == FLAG_NO_JOIN) {
		reading->no_join = true;
		return true;
	}
	if (key == FLAG_VIEW)
		return take_view(reading);
	if (key == FLAG_SYMFS)
		return take_symfs(reading);
	if (key == FLAG_INLINE || key == FLAG_NO_INLINE) {
		reading->no_inline = key == FLAG_NO_INLINE;
		return true;
	}
	if (key != 'i')
		return key == FLAG_DEMANGLE;
	if (!*optarg) {
		say("-i: the file name is empty");
		say("name a recording, or leave -i out to read perf.data");
		return false;
	}
	reading->path = optarg;
	return true;
}

const char *reading_path(struct reading *reading)
{
	struct stat status;

	if (!reading->path)
		reading->path = !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode)
					? "-"
					: "perf.data";
	return reading->path;
}

static bool next_record(struct ringtap_recording *recording, bool shows_progress,
			const struct ringtap_record **record)
{
	if (shows_progress) {
		const struct ringtap_recording_facts *info = ringtap_recording_info(recording);

		progress_set(info->position, info->file_size);
	}
	return !failed(ringtap_recording_next(recording, record));
}

/*
 * Percentages of time need the end of the recording before its start, and so a pass of their own.
 */
static bool place_shares(struct reading *reading, bool shows_progress)
{
	RINGTAP_OPTIONS(ringtap_recording_options, options, .symfs = reading->symfs);
	struct ringtap_recording *recording;
	const struct ringtap_record *record;
	struct stat status;
	bool is_sound;

	if (!strcmp(reading->path, "-") ||
	    (!stat(reading->path, &status) && S_ISFIFO(status.st_mode))) {
		say("--time: percentages need a file, since a stream can be read only once");
		say("save the recording and name it with -i, or give START,END in seconds");
		return false;
	}
	if (failed(ringtap_recording_open(reading->path, &options, &recording)))
		return false;
	do
		is_sound = next_record(recording, shows_progress, &record);
	while (is_sound && record);

	const struct ringtap_recording_facts *info = ringtap_recording_info(recording);

	filter_place_shares(&reading->filter, info->first_time, info->last_time);
	ringtap_recording_close(recording);
	return is_sound;
}

/* A stream can bring new events at any time. */
static bool count_match(struct reading *reading, uint32_t event)
{
	if (event >= reading->match_count) {
		uint64_t *matches =
			reallocarray(reading->matches, event + (size_t)1, sizeof(*matches));

		if (!matches) {
			say("out of memory");
			return false;
		}
		while (reading->match_count <= event)
			matches[reading->match_count++] = 0;
		reading->matches = matches;
	}
	reading->matches[event]++;
	return true;
}

static bool visit_if_passing(struct reading *reading, const struct ringtap_record *record,
			     reading_record_fn *visit, void *context)
{
	bool passes;

	if (!reading->filter.is_used || !record->sample)
		return visit(context, record);
	if (!filter_test(&reading->filter, reading->recording, record->sample, &passes))
		return false;
	return !passes || (count_match(reading, record->sample->event) && visit(context, record));
}

static bool read_records(struct reading *reading, reading_record_fn *visit, void *context)
{
	RINGTAP_OPTIONS(ringtap_recording_options, options, .log = say_logged,
			.no_inline = reading->no_inline, .no_join = reading->no_join,
			.source_lines = reading->source_lines, .symfs = reading->symfs);
	const char *path = reading_path(reading);
	const bool shows_progress = progress_is_running();
	const struct ringtap_record *record;

	if (reading->filter.has_shares && !place_shares(reading, shows_progress))
		return false;
	if (failed(ringtap_recording_open(path, &options, &reading->recording)))
		return false;
	for (;;) {
		if (!next_record(reading->recording, shows_progress, &record))
			return false;
		if (!record)
			break;
		/* In a pipe, the header is the records before the first sample. */
		if (record->sample && reading->stops_at_samples)
			return true;
		if (!visit_if_passing(reading, record, visit, context))
			return false;
	}
	progress_set_naming();
	if (ringtap_recording_health(reading->recording)->samples && !reading_all_samples(reading))
		filter_explain(&reading->filter, reading->recording);
	return true;
}

bool reading_each_record(struct reading *reading, reading_record_fn *visit, void *context)
{
	progress_start();
	progress_yield_to_output();
	return read_records(reading, visit, context);
}

static bool add_to_profile(void *profile, const struct ringtap_record *record)
{
	return !record->sample || !profile || !failed(ringtap_profile_add(profile, record->sample));
}

bool reading_scan(struct reading *reading)
{
	progress_start();
	return read_records(reading, add_to_profile, reading->profile);
}

/* 0 if there is none. */
static uint32_t waiting_event(const struct reading *reading)
{
	const struct ringtap_event *event;

	for (uint32_t i = 0; (event = ringtap_recording_event(reading->recording, i)); i++)
		if (event->is_waiting)
			return i;
	return 0;
}

static bool can_show_view(const struct reading *reading)
{
	if (reading->view <= VIEW_CPU || waiting_event(reading))
		return true;
	say("--view: %s does not hold waiting time", reading->path);
	say("record it with: ringtap record --off-cpu");
	return false;
}

bool reading_has_view(const struct reading *reading, uint32_t *event)
{
	uint32_t waiting = waiting_event(reading);

	/* A filter may have left only one of the two, or neither. */
	if (!waiting || (!reading->view &&
			 (!reading_samples(reading, 0) || !reading_samples(reading, waiting))))
		return false;
	*event = reading->view == VIEW_CPU	 ? 0
		 : reading->view == VIEW_WAITING ? waiting
						 : RINGTAP_WALL_CLOCK;
	return true;
}

const char *reading_event_name(const struct reading *reading, uint32_t index)
{
	const struct ringtap_event *event = ringtap_recording_event(reading->recording, index);

	return index == RINGTAP_WALL_CLOCK ? "wall-clock" : event ? event->name : NULL;
}

bool reading_weighs_time(const struct reading *reading, uint32_t index)
{
	return ringtap_recording_measure(reading->recording, index)->is_time;
}

bool reading_load(struct reading *reading)
{
	if (failed(ringtap_profile_new(&reading->profile)))
		return false;
	if (reading->keeps_times)
		ringtap_profile_keep_times(reading->profile);
	return reading_scan(reading) && can_show_view(reading);
}

void reading_close(struct reading *reading)
{
	progress_stop();
	filter_release(&reading->filter);
	free(reading->matches);
	if (reading->profile)
		ringtap_profile_free(reading->profile);
	if (reading->recording)
		ringtap_recording_close(reading->recording);
	*reading = (struct reading){ 0 };
}

static uint64_t samples_of(const struct reading *reading, uint32_t event)
{
	if (!reading->filter.is_used)
		return ringtap_recording_event(reading->recording, event)->samples;
	return event < reading->match_count ? reading->matches[event] : 0;
}

uint64_t reading_samples(const struct reading *reading, uint32_t event)
{
	if (event == RINGTAP_WALL_CLOCK)
		return samples_of(reading, 0) + samples_of(reading, waiting_event(reading));
	return samples_of(reading, event);
}

uint64_t reading_all_samples(const struct reading *reading)
{
	uint64_t samples = 0;

	for (uint32_t i = 0; ringtap_recording_event(reading->recording, i); i++)
		samples += reading_samples(reading, i);
	return samples;
}

void reading_print_matches(const struct reading *reading)
{
	if (!reading->filter.is_used)
		return;
	print_label("Filter");
	printf("%s of %s samples match\n", figure_count(reading_all_samples(reading)).text,
	       figure_count(ringtap_recording_health(reading->recording)->samples).text);
}

uint32_t reading_choose_event(const struct reading *reading)
{
	const struct ringtap_event *event;
	const struct ringtap_event *chosen = NULL;
	uint32_t index = 0;

	if (reading_has_view(reading, &index))
		return index;
	for (uint32_t i = 0; (event = ringtap_recording_event(reading->recording, i)); i++) {
		if (!reading_samples(reading, i))
			continue;
		if (chosen) {
			say("showing %s; the recording also has %s, which -e chooses", chosen->name,
			    event->name);
		} else {
			chosen = event;
			index = i;
		}
	}
	return index;
}

void reading_say_empty(const struct reading *reading)
{
	const struct ringtap_health *health = ringtap_recording_health(reading->recording);
	const struct ringtap_recording_facts *facts = ringtap_recording_info(reading->recording);

	say("%s has no samples", reading->path);
	if (health->lost || health->dropped)
		say("all of them were lost: record again with a lower -F or a larger -m");
	else if (facts->damaged_samples)
		say("all of them are damaged: copy the file again, or record again");
	else if (!facts->finished)
		say("it ends before the first one: record again, and stop with Ctrl-C or SIGTERM");
	else
		say("the program slept or ended at once: record a longer run, or raise -F");
}

bool event_is_clock(const struct ringtap_event *event)
{
	return ringtap_event_measure(event)->kind == RINGTAP_MEASURE_CPU_TIME;
}
