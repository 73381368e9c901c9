#include "reading/reading.h"

#include <ringtap/interval.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reading/misses.h"
#include "terminal/descriptors.h"
#include "terminal/health.h"
#include "terminal/progress.h"

/* Clear of the keys of any command. */
enum {
	FLAG_INLINE = FLAG_LONG_ONLY + 900,
	FLAG_NO_INLINE,
	FLAG_ALL_FRAMES,
	FLAG_OWN_FRAMES,
	FLAG_DEMANGLE,
	FLAG_SYMFS,
	FLAG_NO_JOIN,
	FLAG_PID,
	FLAG_TID,
	FLAG_TIME,
	FLAG_VIEW,
	FLAG_SUM,
	FLAG_FOCUS,
	FLAG_IGNORE,
	FLAG_FOLD
};

const struct flag reading_flags[] = {
	{ 'i', "input", "FILE",
	  "Read this recording, or - for the standard input\n(default: that if it is a pipe, or else perf.data)" },
	{ FLAG_NO_INLINE, "no-inline", NULL, "Leave out the frames of inlined functions" },
	{ FLAG_INLINE, "inline", NULL, "Show all of them" },
	{ FLAG_DEMANGLE, "demangle", NULL, NULL }, /* perf's flag for what is always done */
	{ FLAG_SYMFS, "symfs", "FOLDER", "Look for binaries and debug files under this folder" },
	{ FLAG_NO_JOIN, "no-join", NULL, "Never complete a raw stack by its frame pointers" },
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

const struct flag pid_letter_flags[] = {
	{ 'p', NULL, "IDS", "The same as --pid" },
	{ 0 },
};

const struct flag view_flags[] = {
	{ FLAG_VIEW, "view", "TIME",
	  "Of a recording made with --off-cpu, show cpu, waiting\nor wall time (default: wall); of one by trace, sched, lock or\nkvm: syscalls, cpu-waits, locks or vm-exits" },
	{ FLAG_SUM, "sum", "FIELD", "Weigh a tracepoint's samples by this field of theirs" },
	{ 0 },
};

const struct flag pattern_flags[] = {
	{ FLAG_FOCUS, "focus", "PATTERN",
	  "Use only stacks through a function whose name holds\nthis text, or matches this regular expression" },
	{ FLAG_IGNORE, "ignore", "PATTERN", "Leave out the stacks through such a function" },
	{ FLAG_FOLD, "fold", "PATTERN",
	  "Leave out such functions, and give their cost to their callers" },
	{ 0 },
};

const struct flag frame_flags[] = {
	{ FLAG_ALL_FRAMES, "all-frames", NULL, "Give inlined library code rows of its own" },
	{ FLAG_OWN_FRAMES, "own-frames", NULL,
	  "Count it for the function that it was inlined into" },
	{ 0 },
};

static const int clause_keys[CLAUSE_COUNT] = {
	FLAG_TIME, 'e', FLAG_PID, FLAG_TID, 'C', 'c', 'd', 'S', FLAG_FOCUS, FLAG_IGNORE, FLAG_FOLD,
};

static bool take_view(struct reading *reading)
{
	static const char *const views[] = { "cpu",	  "waiting", "wall",	 "syscalls",
					     "cpu-waits", "locks",   "vm-exits", NULL };
	const int times = 3;
	int choice = 0;

	if (!parse_choice("--view", optarg, views, &choice))
		return false;
	if (choice < times) {
		ringtap_query_set_time(reading->query, (enum ringtap_measure_kind)(
							       RINGTAP_MEASURE_CPU_TIME + choice));
		return true;
	}
	RINGTAP_OPTIONS(ringtap_interval_options, options,
			.kind = (enum ringtap_interval_kind)(RINGTAP_INTERVAL_SYSTEM_CALL + choice -
							     times));

	return !failed(ringtap_query_set_intervals(reading->query, &options));
}

bool is_pattern_flag(int key)
{
	return key >= FLAG_FOCUS && key <= FLAG_FOLD;
}

bool is_frame_flag(int key)
{
	return key == FLAG_ALL_FRAMES || key == FLAG_OWN_FRAMES;
}

bool reading_has_query(struct reading *reading)
{
	return reading->query || !failed(ringtap_query_new(&reading->query));
}

bool reading_take_symfs(struct reading *reading)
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

bool reading_add_clause(struct reading *reading, enum ringtap_clause clause, const char *text)
{
	reading->clauses |= 1U << clause;
	return reading_has_query(reading) && clause_parse(reading->query, clause, text);
}

bool reading_take_flag(struct reading *reading, int key)
{
	key = key == 'p' ? FLAG_PID : key;
	for (enum ringtap_clause clause = 0; clause <= RINGTAP_CLAUSE_FOLD; clause++)
		if (key == clause_keys[clause])
			return reading_add_clause(reading, clause, optarg);
	if (key == FLAG_SUM)
		return reading_has_query(reading) &&
		       !failed(ringtap_query_set_field(reading->query, optarg));
	if (key == FLAG_NO_JOIN) {
		reading->no_join = true;
		return true;
	}
	if (key == FLAG_VIEW)
		return reading_has_query(reading) && take_view(reading);
	if (key == FLAG_SYMFS)
		return reading_take_symfs(reading);
	if (key == FLAG_INLINE || key == FLAG_NO_INLINE) {
		reading->no_inline = key == FLAG_NO_INLINE;
		reading->frames = reading->frames ?: FRAMES_ALL;
		return true;
	}
	if (is_frame_flag(key)) {
		reading->frames = key == FLAG_ALL_FRAMES ? FRAMES_ALL : FRAMES_OWN;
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

bool reading_open(struct reading *reading)
{
	RINGTAP_OPTIONS(ringtap_recording_options, options, .log = say_logged,
			.no_inline = reading->no_inline, .no_join = reading->no_join,
			.source_lines = reading->source_lines, .symfs = reading->symfs);

	if (reading->recording)
		return true;
	allow_all_descriptors();
	progress_start();
	return reading_has_query(reading) &&
	       !failed(ringtap_recording_open(reading_path(reading), &options,
					      &reading->recording));
}

struct visitor {
	ringtap_visit_fn *visit; /* NULL to count the samples, or to gather them */
	void *context;
	bool has_given_up;
};

static bool pass_on(void *context, const struct ringtap_record *record)
{
	struct visitor *visitor = context;

	visitor->has_given_up = visitor->visit && !visitor->visit(visitor->context, record);
	return !visitor->has_given_up;
}

/* In a pipe, the header is the records before the first sample. */
static bool is_of_header(void *context, const struct ringtap_record *record)
{
	return !record->sample && pass_on(context, record);
}

static bool read_records(struct reading *reading, struct visitor visitor)
{
	const enum ringtap_reach stretch = RINGTAP_REACH_SETTLED;
	struct ringtap_source *source = ringtap_recording_source(reading->recording);
	const struct ringtap_recording_facts *facts = ringtap_recording_info(reading->recording);
	struct ringtap_query *query = reading->query;

	if (reading->stops_at_samples)
		return !failed(ringtap_source_read(source, RINGTAP_REACH_ALL, is_of_header,
						   &visitor)) &&
		       !visitor.has_given_up;
	while (ringtap_source_wait(source)) {
		progress_set(facts->position, facts->file_size);
		if (failed(reading->profile
				   ? ringtap_query_gather(query, source, stretch, reading->profile)
				   : ringtap_query_read(query, source, stretch, pass_on,
							&visitor)) ||
		    visitor.has_given_up)
			return false;
	}
	progress_set_naming();
	say_idle_patterns(query);
	if (!reading_all_samples(reading) && (reading->clauses || !reading->may_be_empty))
		say_why_nothing_passed(
			query, ringtap_source_health(source)->samples ? reading->clauses : 0,
			facts);
	return true;
}

bool reading_each_record(struct reading *reading, ringtap_visit_fn *visit, void *context)
{
	if (!reading_open(reading))
		return false;
	progress_yield_to_output();
	return read_records(reading, (struct visitor){ visit, context, false });
}

bool reading_scan(struct reading *reading)
{
	return reading_open(reading) && read_records(reading, (struct visitor){ 0 });
}

bool reading_load(struct reading *reading)
{
	if (failed(ringtap_profile_new(&reading->profile)))
		return false;
	if (reading->keeps_times)
		ringtap_profile_keep_times(reading->profile);
	if (!reading_scan(reading))
		return false;
	const struct ringtap_subject *first = ringtap_query_subject(reading->query, 0);

	if (first && !first->samples && reading_all_samples(reading))
		say("the samples hold no %s: choose another --view", first->measure->name);
	return true;
}

const char *reading_event_name(const struct reading *reading, uint32_t index)
{
	const struct ringtap_event *event = ringtap_recording_event(reading->recording, index);
	const struct ringtap_subject *view = ringtap_query_subject(reading->query, 0);

	if (view && view->event == index)
		return view->name;
	return index == RINGTAP_WALL_CLOCK ? "wall-clock" : event ? event->name : NULL;
}

void reading_close(struct reading *reading)
{
	progress_stop();
	ringtap_query_free(reading->query);
	ringtap_profile_free(reading->profile);
	ringtap_recording_close(reading->recording);
	*reading = (struct reading){ 0 };
}

uint64_t reading_samples(const struct reading *reading, uint32_t event)
{
	return ringtap_query_samples(reading->query, event);
}

bool reading_is_filtered(const struct reading *reading)
{
	return reading->clauses & ~(1U << RINGTAP_CLAUSE_FOLD);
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
	if (!reading_is_filtered(reading))
		return;
	print_label("Filter");
	printf("%s of %s samples match\n", figure_count(reading_all_samples(reading)).text,
	       figure_count(ringtap_recording_health(reading->recording)->samples).text);
}

uint32_t reading_choose_event(const struct reading *reading)
{
	const struct ringtap_subject *subject = ringtap_query_subject(reading->query, 0);

	if (!subject || subject->is_time_view)
		return subject ? subject->event : 0;
	const uint32_t chosen = subject->event;

	for (uint32_t i = 1; (subject = ringtap_query_subject(reading->query, i)); i++)
		say("showing %s; the recording also has %s, which -e chooses",
		    reading_event_name(reading, chosen), subject->name);
	return chosen;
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
