/* `ringtap trace`: system calls, one by one or summed up. */
#include <string.h>

#include "intervals/tables.h"
#include "terminal/text.h"

enum {
	FLAG_DURATION = FLAG_AFTER_WATCH,
	FLAG_FAILURE,
	FLAG_ALREADY_SO
};

struct trace {
	struct watch watch; /* first, so that its pointer converts */
	bool has_summary;
	bool has_only_summary;
	bool shows_clock;
	uint64_t first_time;
};

static const struct flag flags[] = {
	{ 'e', "event", "NAMES",
	  "Only these calls, as fsync,open*,%file,%desc,%net; ! first\nmeans all others. A tracepoint is shown among them" },
	{ FLAG_DURATION, "duration", "TIME",
	  "Only calls that take so many milliseconds, or as 50us" },
	{ FLAG_FAILURE, "failure", NULL, "Only calls that fail" },
	{ 'g', NULL, NULL, "Show each call's stack" },
	{ 's', "summary", NULL, "Show counts, errors and times in place of the calls" },
	{ 'S', "with-summary", NULL, "Show both" },
	{ 'T', "time-stamps", NULL, "Give times by the clock, and not from the first call" },
	{ FLAG_ALREADY_SO, "errno-summary", NULL, NULL },
	{ FLAG_ALREADY_SO, "comm", NULL, NULL },
	{ 0 },
};

static const struct usage usage = {
	.command = "trace",
	.synopsis = "[record] [FLAGS] [--] [COMMAND [ARGUMENTS]]",
	.summary =
		"Shows the system calls of a command or another target, and never stops it. A command\nkeeps the standard output, and gives its exit status.\n'trace record' takes -e and the flags of 'ringtap record', and writes a file for -i.",
	.flags = { flags, watch_flags, watch_target_flags },
	.examples = "sudo ringtap trace -- cat /etc/hosts\n"
		    "sudo ringtap trace -s -p 4211\n"
		    "sudo ringtap trace -e fsync --duration 10 -g -p 4211\n"
		    "sudo ringtap trace record -g -e fsync -- ./server\n"
		    "ringtap export --view syscalls -o fsync.svg",
	.lacking = " -C -D -F --cpu --delay --filter --filter-pids --kernel-syscall-graph"
		   " --libtraceevent_print --max-events --min-stack --no-syscalls --pf --sched"
		   " --sort-events --switch-off --switch-on --syscalls --tool_stats ",
	.takes_arguments = true,
};

static bool take_flag(struct watch *watch, int key)
{
	struct trace *trace = (struct trace *)watch;

	switch (key) {
	case 'e':
		return interval_choice_take_calls(&watch->choice, &watch->selection, optarg);
	case FLAG_DURATION:
		return parse_duration("--duration", optarg, MILLISECOND,
				      &watch->choice.options.least_duration);
	case FLAG_FAILURE:
		return watch->choice.options.only_failures = true;
	case 'g':
		return selection_take_sampling_flag(&watch->selection, key);
	case 's':
		return trace->has_summary = trace->has_only_summary = true;
	case 'S':
		return trace->has_summary = true;
	case 'T':
		return trace->shows_clock = true;
	default:
		return true;
	}
}

static bool prepare(struct watch *watch)
{
	struct trace *trace = (struct trace *)watch;
	struct ringtap_interval_options *options = &watch->choice.options;
	const bool has_stacks = watch->session_options.call_graph > RINGTAP_CALL_GRAPH_NONE;

	if (!watch_is_live(watch) && !watch->reading.path)
		return refuse(
			"there is nothing to trace",
			"give a command, a process with -p PID, -a for the whole machine, or a recording with -i FILE");
	if (watch->choice.has_events && !watch_is_live(watch))
		return refuse("-e: of a recording, only system calls can be chosen",
			      "'ringtap script -e EVENT' prints the samples of an event");
	if (watch->choice.has_events && !options->calls) {
		if (trace->has_summary || options->least_duration || options->only_failures)
			return refuse(
				"-s, -S, --duration and --failure are about system calls, and -e names none",
				"add some, or * for all; 'ringtap stat' counts other events");
		options->kind = RINGTAP_INTERVAL_NONE;
	}
	if (watch->shows_histograms && !trace->has_summary)
		return refuse("--histogram belongs to the summary", "add -s or -S");
	if (watch->max_stack)
		selection_take_sampling_flag(&watch->selection, 'g');
	watch->has_lines = !trace->has_only_summary;
	options->no_paths = !watch->has_lines;
	return !trace->has_summary ||
	       (watch_add_tally(watch, false,
				(has_stacks || watch->max_stack) && !watch->has_lines) &&
		watch_add_tally(watch, true, false));
}

static void print_start(struct trace *trace, const struct ringtap_sample *sample, bool has_length)
{
	trace->first_time = trace->first_time ?: sample->time;
	printf("%10.3f ",
	       (double)(int64_t)(sample->time - (trace->shows_clock ? 0 : trace->first_time)) /
		       1e6);
	if (has_length)
		printf("(%8.3f ms) ", (double)sample->period / 1e6);
	else
		printf("(%11s) ", "");
	thread_print(sample->comm, sample->tid);
	putchar(' ');
}

static json_t *describe_call(const struct ringtap_sample *sample,
			     const struct ringtap_call_text *text)
{
	const struct ringtap_interval *call = ringtap_sample_interval(sample);
	const bool has_result = call->state <= RINGTAP_INTERVAL_NO_START;
	json_t *arguments = json_array();

	for (const char *const *word = text->arguments; *word; word++)
		arguments = array_with(arguments, string_of(*word));
	json_t *object = object_with(json_of_interval(sample), "arguments", arguments);

	object = object_with(object, "result",
			     has_result ? json_integer(call->result) : json_null());
	return object_with(
		object, "error",
		string_of(call->error ? ringtap_interval_error_name(call->error) ?: text->result
				      : NULL));
}

static bool print_call(struct trace *trace, const struct ringtap_sample *sample)
{
	const struct ringtap_interval *call = ringtap_sample_interval(sample);
	const struct ringtap_call_text *text;

	if (failed(ringtap_interval_call_text(sample, &text)))
		return false;
	if (trace->watch.json)
		return json_print_line(json_with_stack(describe_call(sample, text), sample,
						       trace->watch.max_stack, false));
	print_start(trace, sample,
		    call->state == RINGTAP_INTERVAL_WHOLE || call->state == RINGTAP_INTERVAL_OPEN);
	printf("%s(", call->name);
	for (size_t i = 0; text->arguments[i]; i++)
		printf("%s%s", i ? ", " : "", text->arguments[i]);
	printf(") = %s%s\n", text->result,
	       call->state == RINGTAP_INTERVAL_OPEN ? " (still going on)" : "");
	return stack_print_of(sample, trace->watch.max_stack, false);
}

static bool print_event(struct trace *trace, const struct ringtap_sample *sample)
{
	const struct watch *watch = &trace->watch;
	const struct ringtap_event *event =
		watch->session ? ringtap_session_event(watch->session, sample->event)
			       : ringtap_recording_event(watch->reading.recording, sample->event);
	const char *text;

	if (failed(ringtap_sample_trace_text(sample, &text)))
		return false;
	if (watch->json) {
		const struct field fields[] = {
			{ "time", number_of(sample->time) },  { "pid", json_integer(sample->pid) },
			{ "tid", json_integer(sample->tid) }, { "comm", string_of(sample->comm) },
			{ "cpu", json_integer(sample->cpu) }, { "event", string_of(event->name) },
			{ "text", string_of(text) },
		};

		return json_print_line(json_with_stack(object_of(fields, COUNT_OF(fields)), sample,
						       watch->max_stack, false));
	}
	print_start(trace, sample, false);
	text_print(stdout, event->name);
	fputs(text ? ": " : "", stdout);
	text_print(stdout, text ?: "");
	putchar('\n');
	return stack_print_of(sample, watch->max_stack, false);
}

static bool take_sample(struct watch *watch, const struct ringtap_sample *sample, bool *is_counted)
{
	*is_counted = ringtap_sample_interval(sample);
	return !watch->has_lines ||
	       (*is_counted ? print_call : print_event)((struct trace *)watch, sample);
}

static void print_thread(const struct ringtap_tally_row *row)
{
	fputs("Thread ", stdout);
	thread_print(row->comm, row->tid);
	printf(" of process %d\n", row->pid);
}

static bool has_several_threads(struct ringtap_tally *threads)
{
	const struct ringtap_tally_row *row;

	for (size_t i = 1; (row = ringtap_tally_row(threads, i)); i++)
		if (row->tid != ringtap_tally_row(threads, 0)->tid)
			return true;
	return false;
}

static bool sum_up(struct watch *watch)
{
	const struct tally_table table = { "System call", "Calls", .counts_ends = true };

	if (!watch->totals)
		return true;
	if (watch->json) {
		const struct field fields[] = {
			{ "calls", json_of_rows(watch, &table, watch->totals) },
			{ "threads", json_of_rows(watch, &table, watch->threads) },
		};

		return json_print_summary(watch, fields, COUNT_OF(fields));
	}
	fputs(watch->has_lines ? "\n" : "", stdout);
	if (!table_print(watch, &table, watch->totals))
		puts("No system call was made that passes the flags.");
	table_print_stacks(watch, &table, watch->totals);
	return !has_several_threads(watch->threads) ||
	       table_print_threads(watch, table, print_thread);
}

int command_trace(int argc, char **argv)
{
	struct trace trace = { .watch = { .usage = &usage,
					  .take_flag = take_flag,
					  .prepare = prepare,
					  .take_sample = take_sample,
					  .sum_up = sum_up,
					  .writes_to_stderr = true,
					  .choice = interval_choice_of(
						  RINGTAP_INTERVAL_SYSTEM_CALL) } };

	if (argc > 1 && !strcmp(argv[1], "record"))
		return record_intervals(argc, argv, 1, RINGTAP_INTERVAL_SYSTEM_CALL);
	return watch_run(&trace.watch, argc, argv);
}
