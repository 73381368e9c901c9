/* ringtap report: its flags, and the order of its work. */
#include "report/report.h"

#include <ctype.h>
#include <string.h>

#include "info/info.h"
#include "terminal/health.h"
#include "terminal/names.h"
#include "terminal/pager.h"
#include "terminal/progress.h"

enum {
	FLAG_PERCENT_LIMIT = FLAG_LONG_ONLY,
	FLAG_CHILDREN,
	FLAG_NO_CHILDREN,
	FLAG_NO_CALL_GRAPH,
	FLAG_STDIO,
	FLAG_TUI,
	FLAG_JSON,
	FLAG_NO_PAGER,
	FLAG_HEADER,
	FLAG_HEADER_ONLY
};

struct request {
	struct report report;
	bool has_chosen_tree;
	bool json;
	bool tui;
	bool no_pager;
	bool shows_header;
};

static const struct flag report_flags[] = {
	{ 's', "sort", "KEYS",
	  "Make a row for each comm, pid, tid, cpu, dso, sym, srcline\nor field of a tracepoint, or several (default: dso,sym)" },
	{ 'F', "fields", "LIST",
	  "Show these columns: overhead, overhead_children, sample,\nperiod, and keys of -s; +LIST adds to the usual ones" },
	{ 'H', "hierarchy", NULL,
	  "List each key's rows under the key before\n(default keys: comm,dso,sym)" },
	{ FLAG_PERCENT_LIMIT, "percent-limit", "PERCENT",
	  "Leave out what has a smaller share (default: 0.5\nin the table, 2 in the tree)" },
	{ 'n', "show-nr-samples", NULL, "Show numbers of samples" },
	{ FLAG_CHILDREN, "children", NULL, "Order the table by total share" },
	{ FLAG_NO_CHILDREN, "no-children", NULL, "Leave the total share out of the table" },
	{ 'g', "call-graph", "[=ORDER]",
	  "caller: the tree starts at entry points (default)\n"
	  "callee: it starts at the hottest functions\n"
	  "none: no tree\n"
	  "fractal: its totals are shares of the parent's\n"
	  "folded, flat: each stack by itself\n"
	  "They combine, as in folded,0.5,callee,count" },
	{ FLAG_NO_CALL_GRAPH, "no-call-graph", NULL, "The same as -g none" },
	{ 'G', "inverted", NULL, "The same as -g caller" },
	{ 'T', "threads", NULL, "Add a table of the threads" },
	{ 'v', "verbose", NULL, "Show the whole path of each binary" },
	{ 't', "field-separator", "TEXT", "Print only the table, with TEXT between its fields" },
	{ FLAG_HEADER, "header", NULL, "Begin with where the recording was made" },
	{ FLAG_HEADER_ONLY, "header-only", NULL, "Print only that" },
	{ 'q', "quiet", NULL, "Leave out the headings and the table's titles" },
	{ 'f', "force", NULL, "Read the file whoever owns it, as is the default" },
	{ FLAG_STDIO, "stdio", NULL, "Print text, as is the default" },
	{ FLAG_TUI, "tui", NULL, "Explore it on an interactive screen; ? lists the keys" },
	{ FLAG_JSON, "json", NULL, "Print one JSON object, for scripts" },
	{ FLAG_NO_PAGER, "no-pager", NULL, "Print straight to the terminal" },
	{ 0 },
};

static const struct usage usage = {
	.command = "report",
	.synopsis = "[FLAGS]",
	.summary =
		"Shows where the time went: the hottest functions, then the call tree. Self is the\n"
		"share of a function's own code, and total includes what it calls. [k] marks the\n"
		"kernel, and [cut] stands for the callers that a stack lacks. In the tree, a line\n"
		"that starts no branch belongs to the line above it.",
	.flags = { report_flags, view_flags, reading_flags, frame_flags, pattern_flags },
	.examples =
		"ringtap report                       Read perf.data\n"
		"ringtap report --tui                 Explore it with the keyboard\n"
		"ringtap report -g callee             See who calls the hottest functions\n"
		"ringtap report --children -g none    List functions by their total share\n"
		"ringtap report -s comm,dso           See which threads run which binaries\n"
		"ringtap report --focus '^parse_'     Keep to the stacks through some functions\n"
		"ringtap report --percent-limit 0.1   Show more\n",
	.lacking = " -b -U -w -x --branch-history --branch-stack --column-widths"
		   " --exclude-other --full-source-path --hide-unresolved --ignore-callees"
		   " --itrace --mem-mode --mmaps --modules --no-demangle --percentage"
		   " --pretty --raw-trace --show-cpu-utilization --socket-filter --source"
		   " --stdio-color --tasks ",
};

static bool take_tree_limit(struct report_style *style, const char *word)
{
	if (style->has_tree_limit) {
		say("--call-graph: '%s' would be perf's limit on lines, which ringtap does not have",
		    word);
		say("give one number: the least share to show, in percent");
		return false;
	}
	style->has_tree_limit = true;
	return parse_percent("--call-graph", word, &style->tree_limit);
}

static bool take_call_graph_word(struct report_style *style, const char *word)
{
	/* Each run of words is in the order of its enum. */
	enum {
		ORDERS,
		NONE = ORDERS + 2,
		SHAPES,
		VALUES = SHAPES + 4,
		FUNCTION = VALUES + 3 /* perf's word for what lines stand for anyway */
	};
	static const char *const words[] = { "caller",	"callee", "none",     "graph",
					     "fractal", "folded", "flat",     "percent",
					     "count",	"period", "function", NULL };
	int choice = NONE;

	if (isdigit((unsigned char)word[strspn(word, " .")]))
		return take_tree_limit(style, word);
	if (!is_word(word, "no") && !parse_choice("--call-graph", word, words, &choice))
		return false;
	if (choice < NONE)
		style->order = (enum ringtap_tree_order)choice;
	else if (choice == NONE)
		style->show_tree = false;
	else if (choice < VALUES)
		style->shape = (enum report_shape)(choice - SHAPES);
	else if (choice < FUNCTION)
		style->stack_value = (enum report_stack_value)(choice - VALUES);
	return true;
}

/* Also takes perf's longer form, such as "graph,0.5,caller". */
static bool take_call_graph(struct report_style *style, char *value)
{
	style->show_tree = true;
	style->has_tree_limit = false;
	while (value) {
		if (!take_call_graph_word(style, strsep(&value, ",")))
			return false;
	}
	return true;
}

static bool take_flag(struct request *request, int key)
{
	struct report_style *style = &request->report.style;

	switch (key) {
	case 's':
		return report_add_keys(style, optarg);
	case 'F':
		return report_add_fields(style, optarg);
	case 'H':
		return style->is_hierarchy = true;
	case FLAG_PERCENT_LIMIT:
		style->has_limit = true;
		return parse_percent("--percent-limit", optarg, &style->limit);
	case 'n':
		style->show_samples = true;
		return true;
	case FLAG_CHILDREN:
		style->totals = TOTALS_FIRST;
		return true;
	case FLAG_NO_CHILDREN:
		style->totals = TOTALS_HIDDEN;
		return true;
	case 'g':
		request->has_chosen_tree = true;
		return take_call_graph(style, optarg);
	case 'G':
		request->has_chosen_tree = style->show_tree = true;
		return take_call_graph_word(style, "caller");
	case FLAG_NO_CALL_GRAPH:
		request->has_chosen_tree = true;
		return take_call_graph_word(style, "none");
	case 'T':
		return style->show_threads = true;
	case 'v':
		return style->show_paths = true;
	case 't':
		style->separator = strcmp(optarg, "\\t") ? optarg : "\t";
		return *optarg || refuse("-t: the separator is empty", "give one, as in -t ,");
	case FLAG_STDIO:
	case FLAG_TUI:
	case FLAG_JSON:
		request->tui = key == FLAG_TUI;
		request->json = key == FLAG_JSON;
		return true;
	case FLAG_HEADER_ONLY:
		return request->report.reading.stops_at_samples = request->shows_header = true;
	case FLAG_HEADER:
		return request->shows_header = true;
	case 'q':
		return style->is_quiet = true;
	case 'f':
		return true;
	case FLAG_NO_PAGER:
		request->no_pager = true;
		return true;
	default:
		return reading_take_flag(&request->report.reading, key);
	}
}

static bool check_style(const struct request *request)
{
	const struct report_style *style = &request->report.style;
	bool lists_stacks = style->show_tree && style->shape >= SHAPE_FOLDED;

	if ((style->field_count || style->is_hierarchy) &&
	    (request->json || request->tui || lists_stacks))
		return refuse("-F and --hierarchy shape the text report's table",
			      "leave them out, or --json, --tui, -g folded and -g flat");
	if (style->is_hierarchy &&
	    (style->field_count || style->separator || style->totals == TOTALS_FIRST))
		return refuse(
			"--hierarchy shows each row's own share, without -F, -t or --children",
			"leave those out; -s chooses its levels, and -n adds samples");
	if (request->tui && (request->shows_header || style->is_quiet || style->separator ||
			     style->show_paths || style->shape))
		return refuse("--tui: --header, -q, -t, -v and the shapes of -g are for text",
			      "leave them out; the key i shows the header");
	if (request->tui && style->key_count &&
	    (style->key_set | RINGTAP_KEY_BINARY) != (RINGTAP_KEY_BINARY | RINGTAP_KEY_FUNCTION))
		return refuse("--tui: its table has a row for each function",
			      "leave out -s; the key t shows threads, and d keeps to a binary");
	if (request->json && (request->shows_header || style->is_quiet))
		return refuse("--json: --header, --header-only and --quiet shape only text",
			      "leave them out; 'ringtap info --json' has the header");
	if (request->json && (style->separator || style->show_threads || style->shape))
		return refuse("--json: -t, -T and the shapes of -g are for text",
			      "leave them out; -s tid gives a row for each thread");
	if (style->separator && (style->show_tree || style->show_threads))
		return refuse("-t prints one table, without a tree or the threads of -T",
			      "leave out -g and -T; -s tid gives a row for each thread");
	if (lists_stacks && style->key_set & ~(uint32_t)(RINGTAP_KEY_COMM | RINGTAP_KEY_BINARY |
							 RINGTAP_KEY_FUNCTION))
		return refuse(
			"-g: folded and flat stacks are told apart only by thread name and function",
			"leave out -s; --pid, --tid and --cpu choose samples");
	if (!lists_stacks && style->stack_value == STACK_WEIGHT)
		return refuse("-g: only folded and flat stacks show their periods",
			      "write count for numbers of samples, or use --json");
	return true;
}

/* The first share among the columns of -F orders the table, unless a flag does. */
static enum report_totals totals_of_fields(const struct report_style *style)
{
	for (size_t i = 0; i < style->field_count; i++)
		if (!style->fields[i].key && style->fields[i].figure <= FIGURE_TOTAL)
			return style->fields[i].figure == FIGURE_TOTAL ? TOTALS_FIRST
								       : TOTALS_HIDDEN;
	return TOTALS_HIDDEN;
}

static void settle_style(struct request *request)
{
	struct report_style *style = &request->report.style;

	if (style->has_only_fields && style->totals == TOTALS_SHOWN)
		style->totals = totals_of_fields(style);
	if (!style->key_count && style->is_hierarchy)
		report_add_keys(style, "comm,dso,sym");
	if (!style->key_count)
		report_add_usual_keys(style);
	if (!request->has_chosen_tree)
		style->show_tree = !request->json && !request->tui && !style->separator &&
				   !style->is_hierarchy && !style->has_only_fields &&
				   style->key_set & RINGTAP_KEY_FUNCTION;
	style->show_samples |= style->stack_value == STACK_SAMPLES && style->shape < SHAPE_FOLDED;
	/* What programs read has every frame. */
	if (!request->report.reading.frames)
		request->report.reading.frames =
			request->json || style->separator ||
					(style->show_tree && style->shape >= SHAPE_FOLDED)
				? FRAMES_ALL
				: FRAMES_OWN;
	style->show_own_code = request->report.reading.frames == FRAMES_OWN && !style->is_quiet &&
			       !style->separator && !style->has_only_fields &&
			       style->key_set & RINGTAP_KEY_FUNCTION;
	/* A program reads those fields, and wants every row. */
	style->has_limit |= style->separator != NULL;
	/* A sample has one thread and one CPU, so their totals would repeat their own shares. */
	if (!(style->key_set & (RINGTAP_KEY_BINARY | RINGTAP_KEY_FUNCTION | RINGTAP_KEY_LINE)))
		style->totals = TOTALS_HIDDEN;
	style->width = output_width();
	style->has_colour = output_has_colour();
	request->report.reading.source_lines = request->tui || style->key_set & RINGTAP_KEY_LINE;
}

static bool load_report(struct request *request)
{
	struct report *report = &request->report;

	settle_style(request);
	for (size_t i = 0; i < report->style.field_key_count; i++)
		if (!reading_has_query(&report->reading) ||
		    failed(ringtap_query_add_field_key(report->reading.query,
						       report->style.field_keys[i].name)))
			return false;
	if (!reading_load(&report->reading) || !report_sum_up(report))
		return false;
	progress_stop();
	if (!ringtap_recording_health(report->reading.recording)->samples)
		reading_say_empty(&report->reading);
	return true;
}

static bool print_report(struct request *request)
{
	struct report *report = &request->report;

	if (request->json)
		return report_print_json(report);

	int terminal = request->no_pager ? -1 : pager_collect();

	if (request->shows_header) {
		info_print_machine(&report->reading);
		putchar('\n');
	}
	bool printed = report_print_text(report);

	pager_show(terminal);
	return printed;
}

static bool print_header(struct reading *reading)
{
	const struct ringtap_event *event;

	if (!reading_scan(reading))
		return false;
	progress_stop();
	info_print_machine(reading);
	for (uint32_t i = 0; (event = ringtap_recording_event(reading->recording, i)); i++)
		print_field("Event", event->name);
	return true;
}

static int run(struct request *request, int argc, char **argv)
{
	for (int key; (key = flags_next(&usage, argc, argv)) != FLAGS_END;) {
		if (key == FLAGS_HELP)
			return 0;
		if (!take_flag(request, key))
			return STATUS_USAGE;
	}
	if (!check_style(request))
		return STATUS_USAGE;
	if (request->report.reading.stops_at_samples)
		return print_header(&request->report.reading) ? 0 : STATUS_FAILED;
	if (request->tui && !report_check_terminal())
		return STATUS_USAGE;
	if (!load_report(request))
		return STATUS_FAILED;
	/* Why there are no samples has been said, and a screen would hide that. */
	if (request->tui && reading_all_samples(&request->report.reading))
		return report_explore(&request->report, NULL);
	return print_report(request) ? 0 : STATUS_FAILED;
}

int command_report(int argc, char **argv)
{
	struct request request = { 0 };
	int status = run(&request, argc, argv);

	report_release(&request.report);
	return status;
}
