/* ringtap annotate: its flags, and the order of its work. */
#include "annotate/annotate.h"

#include <unistd.h>

#include "report/report.h"
#include "screen/screen.h"
#include "terminal/health.h"
#include "terminal/pager.h"
#include "terminal/progress.h"

enum {
	FLAG_PERCENT_LIMIT = FLAG_LONG_ONLY,
	FLAG_SOURCE,
	FLAG_NO_SOURCE,
	FLAG_SOURCE_ONLY,
	FLAG_ASM_RAW,
	FLAG_CONTEXT,
	FLAG_PREFIX,
	FLAG_PREFIX_STRIP,
	FLAG_CHANGED_SOURCES,
	FLAG_TUI,
	FLAG_STDIO,
	FLAG_STDIO2,
	FLAG_JSON,
	FLAG_NO_PAGER
};

struct request {
	struct annotating annotating;
	int form; /* the flag that has chosen it, or 0 */
	bool no_pager;
};

static const struct flag annotate_flags[] = {
	{ 's', "symbol", "FUNCTION", "Another way to name the function" },
	{ FLAG_PERCENT_LIMIT, "percent-limit", "PERCENT",
	  "Show the functions with at least this share, up to 20\n(default: the hottest three)" },
	{ FLAG_SOURCE, "source", NULL,
	  "Put source lines among the instructions, as is the default" },
	{ FLAG_NO_SOURCE, "no-source", NULL, "Show only instructions" },
	{ FLAG_SOURCE_ONLY, "source-only", NULL, "Show only source lines" },
	{ 'M', "disassembler-style", "STYLE", "att (default) or intel" },
	{ FLAG_ASM_RAW, "asm-raw", NULL, "Show each instruction's bytes" },
	{ 'n', "show-nr-samples", NULL, "Show numbers of samples in place of shares" },
	{ FLAG_CONTEXT, "context", "LINES",
	  "Keep so many lines around each with samples, or all\n(default: 4 in a long text, and otherwise all)" },
	{ FLAG_PREFIX, "prefix", "FOLDER", "Look for source files under this folder" },
	{ FLAG_PREFIX_STRIP, "prefix-strip", "COUNT",
	  "First take so many leading names from their paths" },
	{ FLAG_CHANGED_SOURCES, "changed-sources", NULL,
	  "Show the text of files that are newer than the code" },
	{ 'P', "full-paths", NULL, "Show the whole path of each binary" },
	{ 'l', "print-line", NULL, NULL }, /* perf's flag for what is always done */
	{ 'q', "quiet", NULL, "Leave out the headings" },
	{ 'f', "force", NULL, "Read the file whoever owns it, as is the default" },
	{ FLAG_TUI, "tui", NULL, "Open the interactive screen, as is the default on a terminal" },
	{ FLAG_STDIO, "stdio", NULL, "Print text" },
	{ FLAG_STDIO2, "stdio2", NULL, NULL },
	{ FLAG_JSON, "json", NULL, "Print one JSON object, for scripts" },
	{ FLAG_NO_PAGER, "no-pager", NULL, "Print straight to the terminal" },
	{ 0 },
};

static const struct usage usage = {
	.command = "annotate",
	.synopsis = "[FLAGS] [FUNCTION]",
	.summary =
		"Shows where a function's time went: its source lines and instructions, each with\n"
		"its share of the function. Self is of the function's own code, and total\n"
		"includes what it calls. Without a FUNCTION, it shows the hottest ones.",
	.flags = { annotate_flags, view_flags, reading_flags, pid_letter_flags, pattern_flags },
	.examples = "ringtap annotate                     The hottest functions of perf.data\n"
		    "ringtap annotate parse_line -M intel One function, in Intel's syntax\n"
		    "ringtap annotate --source-only main  Which lines of main cost the most\n",
	.lacking =
		" -k -m --addr2line --data-type --group --gtk --ignore-vmlinux --itrace --modules"
		" --objdump --percent-type --show-total-period --skip-missing --stdio-color"
		" --vmlinux ",
	.takes_arguments = true,
};

static bool take_number(const char *flag, uint64_t least, uint32_t *number)
{
	uint64_t count = 0;
	const bool is_taken = parse_count(flag, optarg, least, INT32_MAX, &count);

	*number = (uint32_t)count;
	return is_taken;
}

static bool take_name(struct annotating *annotating, const char *name)
{
	if (annotating->name)
		return refuse("annotate takes one function",
			      "put flags before its name, and quote a name that has spaces");
	annotating->name = name;
	return *name || refuse("the function's name is empty", "leave it out for the hottest ones");
}

static bool take_flag(struct request *request, int key)
{
	struct annotating *annotating = &request->annotating;
	struct ringtap_annotation_options *options = &annotating->options;
	int choice = 0;

	switch (key) {
	case 's':
		return take_name(annotating, optarg);
	case FLAG_PERCENT_LIMIT:
		annotating->has_limit = true;
		return parse_percent("--percent-limit", optarg, &annotating->limit);
	case FLAG_SOURCE:
	case FLAG_NO_SOURCE:
	case FLAG_SOURCE_ONLY:
		options->view = (enum ringtap_annotation_view)(key - FLAG_SOURCE);
		return true;
	case 'M':
		if (!parse_choice("-M", optarg, (const char *const[]){ "att", "intel", NULL },
				  &choice))
			return false;
		options->intel_syntax = choice;
		return true;
	case FLAG_ASM_RAW:
		return annotating->shows_bytes = true;
	case 'n':
		return annotating->shows_samples = true;
	case FLAG_CONTEXT:
		annotating->has_context = true;
		options->context = 0;
		return is_word(optarg, "all") || take_number("--context", 1, &options->context);
	case FLAG_PREFIX:
		options->source_prefix = optarg;
		return true;
	case FLAG_PREFIX_STRIP:
		return take_number("--prefix-strip", 0, &options->source_strip);
	case FLAG_CHANGED_SOURCES:
		return options->changed_sources = true;
	case 'P':
		return annotating->shows_paths = true;
	case 'q':
		return annotating->is_quiet = true;
	case 'l':
	case 'f':
		return true;
	case FLAG_TUI:
	case FLAG_STDIO:
	case FLAG_STDIO2:
	case FLAG_JSON:
		request->form = key;
		return true;
	case FLAG_NO_PAGER:
		return request->no_pager = true;
	default:
		return reading_take_flag(&annotating->reading, key);
	}
}

static bool load(struct annotating *annotating)
{
	struct reading *reading = &annotating->reading;
	uint64_t reduced;

	reading->source_lines = true;
	/* The hottest functions are those that `report` lists first. */
	if (!reading_load(reading) ||
	    (!annotating->name &&
	     failed(ringtap_query_keep_own_frames(reading->query, reading->profile, &reduced))))
		return false;
	annotating->options.recording = reading->recording;
	annotating->options.event = reading_choose_event(reading);
	if (!ringtap_recording_health(reading->recording)->samples)
		reading_say_empty(reading);
	if (!annotate_choose(annotating))
		return false;
	progress_stop();
	return true;
}

/* Returns the exit status. Esc leads from the function to the report's table. */
static int explore(struct annotating *annotating)
{
	struct report report = { .reading = annotating->reading };
	const struct screen_annotating start = { annotating->rows[0]->frame,
						 annotating->options,
						 { .shows_samples = annotating->shows_samples,
						   .shows_bytes = annotating->shows_bytes } };

	report_add_usual_keys(&report.style);
	const int status = report_sum_up(&report) ? report_explore(&report, &start) : STATUS_FAILED;

	report.reading = (struct reading){ 0 };
	report_release(&report);
	return status;
}

/* The flags that shape only text ask for that. */
static bool wants_screen(const struct request *request)
{
	const struct annotating *annotating = &request->annotating;

	return request->form ? request->form == FLAG_TUI
			     : !request->no_pager && !annotating->is_quiet &&
				       !annotating->has_limit && !annotating->shows_paths &&
				       isatty(STDOUT_FILENO) && !terminal_prepare();
}

static bool print_text(const struct request *request)
{
	const bool has_colour = output_has_colour();
	const int terminal = request->no_pager ? -1 : pager_collect();
	const bool is_printed = annotate_print_text(&request->annotating, has_colour);

	pager_show(terminal);
	return is_printed;
}

/* As in perf, flags may follow the function's name. */
static int run(struct request *request, int argc, char **argv)
{
	for (int key; (key = flags_next(&usage, argc, argv)) != FLAGS_END || optind < argc;) {
		if (key == FLAGS_HELP)
			return 0;
		if (key == FLAGS_END ? !take_name(&request->annotating, argv[optind++])
				     : key == FLAGS_WRONG || !take_flag(request, key))
			return STATUS_USAGE;
	}
	if (request->annotating.name && request->annotating.has_limit) {
		refuse("--percent-limit chooses functions, and so does a name",
		       "give one of the two");
		return STATUS_USAGE;
	}
	if (request->annotating.options.source_strip &&
	    !request->annotating.options.source_prefix) {
		refuse("--prefix-strip leaves paths that need a folder", "give --prefix too");
		return STATUS_USAGE;
	}
	if (request->form == FLAG_TUI && !report_check_terminal())
		return STATUS_USAGE;
	if (!load(&request->annotating))
		return STATUS_FAILED;
	if (request->annotating.count && wants_screen(request))
		return explore(&request->annotating);
	return (request->form == FLAG_JSON ? annotate_print_json(&request->annotating)
					   : print_text(request))
		       ? 0
		       : STATUS_FAILED;
}

int command_annotate(int argc, char **argv)
{
	struct request request = { .annotating.options.size = sizeof(request.annotating.options) };
	const int status = run(&request, argc, argv);

	ringtap_table_free(request.annotating.table);
	reading_close(&request.annotating.reading);
	return status;
}
