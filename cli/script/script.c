/* ringtap script: one sample after another, in the layout of `perf script`. */
#include "script/script.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "reading/reading.h"
#include "terminal/health.h"

enum {
	WRITE_SIZE = 64 * 1024, /* what a pipe holds */
	/* Above the keys that all reading commands share. */
	FLAG_NANOSECONDS = FLAG_LONG_ONLY + 512,
	FLAG_RELATIVE_TIME,
	FLAG_DELTA_TIME,
	FLAG_HEADER,
	FLAG_HEADER_ONLY,
	FLAG_MAX_STACK,
	FLAG_TASKS,
	FLAG_MAPPINGS,
	FLAG_SWITCHES,
	FLAG_LOSSES,
};

static const struct flag script_flags[] = {
	{ 'F', "fields", "LIST",
	  "Print these: comm, pid, tid, cpu, misc, time, period, event, trace,\n"
	  "addr, ip, sym, symoff, dso, dsoff, srcline, brstack. +NAME and -NAME\n"
	  "change the default; hw:, sw:, trace:, raw: or break: limits the list\n"
	  "to one type of event" },
	{ 'G', "hide-call-graph", NULL, "Print each sample on one line, without its callers" },
	{ FLAG_MAX_STACK, "max-stack", "N", "Print only the innermost N addresses of a stack" },
	{ FLAG_NANOSECONDS, "ns", NULL, "Print times to the nanosecond" },
	{ FLAG_RELATIVE_TIME, "reltime", NULL, "Print times since the first line" },
	{ FLAG_DELTA_TIME, "deltatime", NULL, "Print times since the line before" },
	{ FLAG_HEADER, "header", NULL, "Begin with comments on where the recording was made" },
	{ FLAG_HEADER_ONLY, "header-only", NULL, "Print only those" },
	{ 'f', "force", NULL, "Read the file whoever owns it, as is the default" },
	{ FLAG_TASKS, "show-task-events", NULL, "Also print forks, exits and changes of name" },
	{ FLAG_MAPPINGS, "show-mmap-events", NULL, "Also print what was mapped" },
	{ FLAG_SWITCHES, "show-switch-events", NULL, "Also print context switches" },
	{ FLAG_LOSSES, "show-lost-events", NULL, "Also print where records were lost" },
	{ 0 },
};

static const struct usage usage = {
	.command = "script",
	.synopsis = "[FLAGS]",
	.summary = "Prints one sample after another in time order, in the layout of 'perf script'.",
	.flags = { reading_flags, pid_letter_flags, pattern_flags, script_flags },
	.examples = "ringtap script | less                  Read every sample with its stack\n"
		    "ringtap script -G -F time,ip,sym       One line for each sample\n"
		    "ringtap script -F +pid,+srcline        Add to the default columns\n",
	.lacking = " -s --script -g --gen-script -l --list -L --Latency --itrace --insn-trace"
		   " --call-trace --call-ret-trace --xed --dlfilter"
		   " --per-event-dump --full-source-path --show-round-events"
		   " --show-namespace-events --show-cgroup-events --show-bpf-events"
		   " --show-text-poke-events --show-kernel-path --stitch-lbr -v --verbose"
		   " --no-demangle ",
};

struct run {
	struct reading reading;
	struct script script;
	struct field_choices choices;
	bool hides_stacks;
	bool shows_header;
	uint32_t shown_types; /* a bit for each type of record */

	bool is_watched; /* output goes to a terminal, so write each line at once */
	struct event_columns {
		unsigned fields;
		bool is_settled;
	} * events;
	uint32_t event_count;
};

static bool take_times(struct script *script, enum script_times times)
{
	if (script->times && script->times != times)
		return refuse("--reltime and --deltatime: a line has only one time",
			      "give one of them");
	script->times = times;
	return true;
}

static bool take_flag(struct run *run, int key)
{
	switch (key) {
	case 'F':
		return field_choices_parse(&run->choices, optarg);
	case 'G':
		return run->hides_stacks = true;
	case FLAG_MAX_STACK:
		return parse_count("--max-stack", optarg, 0, UINT32_MAX, &run->script.max_stack);
	case FLAG_NANOSECONDS:
		return run->script.shows_nanoseconds = true;
	case FLAG_RELATIVE_TIME:
		return take_times(&run->script, TIMES_SINCE_FIRST);
	case FLAG_DELTA_TIME:
		return take_times(&run->script, TIMES_SINCE_PREVIOUS);
	case FLAG_HEADER:
		return run->shows_header = true;
	case FLAG_HEADER_ONLY:
		return run->reading.stops_at_samples = run->shows_header = true;
	case 'f':
		return true;
	case FLAG_TASKS:
		run->shown_types |=
			1 << PERF_RECORD_COMM | 1 << PERF_RECORD_FORK | 1 << PERF_RECORD_EXIT;
		return true;
	case FLAG_MAPPINGS:
		run->shown_types |= 1 << PERF_RECORD_MMAP | 1 << PERF_RECORD_MMAP2;
		return true;
	case FLAG_SWITCHES:
		run->shown_types |= 1 << PERF_RECORD_SWITCH | 1 << PERF_RECORD_SWITCH_CPU_WIDE;
		return true;
	case FLAG_LOSSES:
		run->shown_types |= 1 << PERF_RECORD_LOST;
		return true;
	default:
		return reading_take_flag(&run->reading, key);
	}
}

static void put_comment(struct script_text *text, const char *label, const char *value)
{
	if (!value)
		return;
	put_format(text, "# %s ", label);
	put_name(text, value, 0);
	put_text(text, "\n");
}

static void put_header(struct script_text *text, const struct ringtap_recording *recording)
{
	const struct ringtap_recording_facts *info = ringtap_recording_info(recording);
	const bool is_perf = info->writer && !strncmp(info->writer, "perf ", 5);
	const struct ringtap_event *event;

	put_text(text, "# ========\n");
	put_comment(text, "hostname :", info->hostname);
	put_comment(text, "os release :", info->kernel);
	put_comment(text, "perf version :", is_perf ? info->writer + 5 : info->writer);
	put_comment(text, "arch :", info->architecture);
	if (info->cpu_count)
		put_format(text, "# nrcpus online : %u\n", info->cpu_count);
	put_comment(text, "cpudesc :", info->cpu);
	put_comment(text, "cmdline :", info->command_line);
	for (uint32_t i = 0; (event = ringtap_recording_event(recording, i)); i++)
		put_comment(text, "event : name =", event->name);
	put_text(text, "# ========\n#\n");
}

/* Sets up new events: before the first line, and again if a pipe announces more. */
static bool meet_events(struct run *run)
{
	struct script *script = &run->script;

	script->recording = run->reading.recording;
	if (run->shows_header && !run->events)
		put_header(&script->text, script->recording);
	run->event_count = ringtap_recording_info(script->recording)->event_count;
	free(run->events);
	if (!(run->events = calloc(run->event_count, sizeof(*run->events)))) {
		say("out of memory");
		return false;
	}
	for (uint32_t i = 0; i < run->event_count; i++) {
		size_t width = strlen(ringtap_recording_event(script->recording, i)->name);

		if (width > script->event_name_width)
			script->event_name_width = width;
	}
	return true;
}

/* A field that was asked for and not recorded is an error only once the event has a sample. */
static bool find_fields(struct run *run, uint32_t index, unsigned *fields)
{
	if (index >= run->event_count && !meet_events(run))
		return false;
	struct event_columns *columns = &run->events[index];

	if (!columns->is_settled) {
		const struct ringtap_event *event =
			ringtap_recording_event(run->script.recording, index);

		if (!field_choices_apply(&run->choices, event, run->hides_stacks, &columns->fields))
			return false;
		columns->is_settled = event->samples > 0;
	}
	*fields = columns->fields;
	return true;
}

static bool write_text(struct script_text *text)
{
	if (text->failed) {
		say("out of memory");
		return false;
	}
	size_t size = text->size;

	text->size = 0;
	if (!size || fwrite(text->bytes, 1, size, stdout) == size)
		return true;
	if (errno != EPIPE) {
		say("cannot write the output: %s", strerror(errno));
		say("check that the place it is sent to is open and has room");
	}
	return false;
}

static bool print_record(void *context, const struct ringtap_record *record)
{
	struct run *run = context;
	struct script *script = &run->script;
	const struct ringtap_sample *origin = record->sample;
	const uint32_t type = record->header->type;
	unsigned fields;

	if (!origin && type < 32 && run->shown_types >> type & 1)
		origin = ringtap_recording_origin(run->reading.recording);
	if (!origin)
		return true;
	if (!find_fields(run, origin->event, &fields))
		return false;
	if (!record->sample)
		script_add_sideband(script, fields, origin, record);
	else if (fields && !script_add_sample(script, fields, record))
		return false;
	return (script->text.size < WRITE_SIZE && !run->is_watched) || write_text(&script->text);
}

int command_script(int argc, char **argv)
{
	struct run run = { .script.max_stack = UINT64_MAX, .is_watched = isatty(STDOUT_FILENO) };

	for (int key; (key = flags_next(&usage, argc, argv)) != FLAGS_END;) {
		if (key != FLAGS_HELP && take_flag(&run, key))
			continue;
		reading_close(&run.reading);
		return key == FLAGS_HELP ? 0 : STATUS_USAGE;
	}
	run.reading.source_lines = field_choices_include(&run.choices, FIELD_SOURCE_LINE);
	/* Turn off stdio's buffer, so that each flush of ours is one write. */
	setvbuf(stdout, NULL, _IONBF, 0);

	bool printed = reading_each_record(&run.reading, print_record, &run) &&
		       (run.events || meet_events(&run));

	printed &= write_text(&run.script.text);
	if (printed)
		health_say_troubles(run.reading.recording);
	script_release_labels(&run.script);
	free(run.script.text.bytes);
	free(run.events);
	reading_close(&run.reading);
	return printed ? 0 : STATUS_FAILED;
}
