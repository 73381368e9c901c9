/* Parses the flags of `ringtap stat` into a request. */
#include <string.h>

#include "stat/stat.h"

enum {
	FLAG_APPEND = FLAG_AFTER_SELECTION,
	FLAG_NO_SCALE,
	FLAG_NO_BIG_NUM
};

static const struct flag flags[] = {
	{ 'e', "event", "EVENTS",
	  "These events, as faults,{cycles,instructions}; see 'ringtap list'\n(default: CPU time, switches, faults, cycles and branches)" },
	{ FLAG_FILTER, "filter", "FILTER",
	  "Filter the tracepoints of the -e before it, as 'prev_pid != 0'" },
	{ 'd', "detailed", NULL,
	  "Add the data caches; twice, also the instruction cache and TLBs" },
	{ 'r', "repeat", "N", "Run the command N times, and show the means with their spread" },
	{ 'I', "interval-print", "TIME", "Show what was counted every so many milliseconds" },
	{ 'A', "no-aggr", NULL, "With -a, -C or -G, show each CPU's counts" },
	{ 'n', "null", NULL, "Count nothing, and only time the command" },
	{ FLAG_NO_SCALE, "no-scale", NULL, "Do not scale up events that had to share a counter" },
	{ 0 },
};

static const struct flag output_flags[] = {
	{ 0, NULL, NULL, "Output" },
	{ 'B', "big-num", NULL, "Group thousands as the locale does (the default)" },
	{ FLAG_NO_BIG_NUM, "no-big-num", NULL, "Never group them" },
	{ 'x', "field-separator", "TEXT", "Write fields with TEXT between them" },
	{ 'j', "json", NULL, "Write a JSON object on each line" },
	{ 'j', "json-output", NULL, NULL },
	{ 'o', "output", "FILE", "Write to FILE, or to stdout with - (default: stderr)" },
	{ FLAG_APPEND, "append", NULL, "Add to the end of that file" },
	{ 0 },
};

static const struct usage usage = {
	.command = "stat",
	.synopsis = "[FLAGS] [--] COMMAND [ARGUMENTS]",
	.summary =
		"Counts events for a command and all that it starts, or for another target, and shows\nthem in the layout of perf stat. The exit status is the command's.",
	.flags = { flags, target_flags, output_flags },
	.examples = "ringtap stat -- make\n"
		    "ringtap stat -r 10 -e cycles,instructions -- ./solver\n"
		    "ringtap stat -I 1000 -x , -p 4211",
	.lacking = " -T --control --interval-clear --summary --transaction ",
	.takes_arguments = true,
};

static bool choose_layout(struct stat_request *request, enum stat_layout layout)
{
	if (request->layout && request->layout != layout)
		return refuse("-x and --json are two layouts", "choose one");
	request->layout = layout;
	return true;
}

static bool take_flag(struct stat_request *request, int key)
{
	switch (key) {
	case 'r':
		return parse_count("-r", optarg, 1, 1000000, &request->runs);
	case 'I':
		return parse_duration("-I", optarg, MILLISECOND, &request->interval) &&
		       (request->interval >= MILLISECOND ||
			refuse("-I: that is too short", "give 1 millisecond or more"));
	case 'x':
		request->separator = strcmp(optarg, "\\t") ? optarg : "\t";
		return choose_layout(request, LAYOUT_SEPARATED);
	case 'j':
		return choose_layout(request, LAYOUT_JSON);
	case 'd':
		request->detail++;
		return true;
	case 'A':
		request->is_by_cpu = true;
		return true;
	case 'n':
		request->only_times = true;
		return true;
	case 'B':
	case FLAG_NO_BIG_NUM:
		request->has_plain_numbers = key == FLAG_NO_BIG_NUM;
		return true;
	case 'o':
		request->path = optarg;
		return true;
	case FLAG_APPEND:
		request->appends = true;
		return true;
	case FLAG_NO_SCALE:
		request->is_unscaled = true;
		return true;
	default:
		return selection_take_flag(&request->selection, key);
	}
}

static bool has_tasks(const struct ringtap_session_options *session)
{
	return session->pids || session->tids || session->user;
}

static bool check_request(const struct stat_request *request)
{
	if (!request->command && !selection_has_target(&request->selection))
		return refuse(
			"there is nothing to count",
			"give a command, as in 'ringtap stat -- make', a process with -p PID, or -a for the whole machine");
	/* Time on other CPUs would look like multiplexing, and wrongly scale the counts up. */
	if (has_tasks(&request->session) && request->session.cpus)
		return refuse("stat counts either threads or CPUs",
			      "leave out -a and -C, or -p, -t and -u");
	if (request->is_by_cpu && !request->session.cpus && !request->session.cgroups)
		return refuse("-A shows each CPU, and the target is not CPUs",
			      "add -a, or -C with some CPUs");
	if (request->only_times &&
	    (selection_has_target(&request->selection) || request->selection.latest_events ||
	     request->detail || request->interval || request->layout != LAYOUT_TABLE))
		return refuse("--null only times a command, in a table",
			      "leave it out, or any target, -e, -d, -I, -x and -j");
	if (request->runs > 1 && !request->command)
		return refuse("-r repeats a command, and there is none",
			      "add one, such as 'sleep 1'");
	if (request->runs > 1 && request->interval)
		return refuse("-r shows means over whole runs, and -I parts of one run",
			      "choose one");
	if (request->appends && !request->path)
		return refuse("--append adds to a file, and there is none", "name it with -o");
	return true;
}

static bool add_implied_events(const struct stat_request *request)
{
	static const char usual[] =
		"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses";
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};
	struct ringtap_events *events = request->selection.events;
	const char *clock =
		request->session.cpus || request->session.cgroups ? "cpu-clock" : "task-clock";

	if (!request->selection.latest_events && (failed(ringtap_events_add(events, clock)) ||
						  failed(ringtap_events_add(events, usual))))
		return false;
	for (size_t i = 0; i < request->detail && i < COUNT_OF(details); i++)
		if (failed(ringtap_events_add(events, details[i])))
			return false;
	return true;
}

int stat_parse(int argc, char **argv, struct stat_request *request)
{
	*request = (struct stat_request){
		.session = { .size = sizeof(request->session), .allow_unsupported = true },
		.runs = 1,
	};
	if (!selection_init(&request->selection, &request->session))
		return FLAGS_WRONG;
	for (int key; (key = flags_next(&usage, argc, argv)) != FLAGS_END;) {
		if (key == FLAGS_HELP || key == FLAGS_WRONG)
			return key;
		if (!take_flag(request, key))
			return FLAGS_WRONG;
	}
	request->command = optind < argc ? argv + optind : NULL;
	return selection_check_user(&request->selection, request->command) &&
			       check_request(request) && add_implied_events(request)
		       ? 0
		       : FLAGS_WRONG;
}
