/* Parses the flags of `ringtap stat` into a request. */
#include <string.h>

#include "stat/stat.h"

enum {
	FLAG_APPEND = FLAG_AFTER_SELECTION,
	FLAG_NO_SCALE,
	FLAG_NO_BIG_NUM,
	FLAG_TIMEOUT,
	FLAG_INTERVAL_COUNT,
	FLAG_PER_THREAD,
	FLAG_PER_CORE,
	FLAG_PER_DIE,
	FLAG_PER_SOCKET,
	FLAG_PER_NODE
};

static const struct flag flags[] = {
	{ 'e', "event", "EVENTS",
	  "These events, as faults,{cycles,instructions}; see 'ringtap list'\n(default: CPU time, switches, faults, cycles and branches)" },
	{ FLAG_FILTER, "filter", "FILTER",
	  "Filter the tracepoints of the -e before it, as 'prev_pid != 0'" },
	{ 'd', "detailed", NULL,
	  "Add the data caches; twice, also the instruction cache and TLBs" },
	{ 'r', "repeat", "N", "Run the command N times, and show the means with their spread" },
	{ 'n', "null", NULL, "Count nothing, and only time the command" },
	{ FLAG_NO_SCALE, "no-scale", NULL, "Do not scale up events that had to share a counter" },
	{ 0 },
};

static const struct flag time_flags[] = {
	{ 0, NULL, NULL, "When to count" },
	{ 'D', "delay", "TIME", "Begin after so many milliseconds" },
	{ FLAG_TIMEOUT, "timeout", "TIME", "Stop after so many milliseconds, and end the command" },
	{ 'I', "interval-print", "TIME", "Show what was counted every so many milliseconds" },
	{ FLAG_INTERVAL_COUNT, "interval-count", "N", "Stop after N of those; a command runs on" },
	{ 0 },
};

static const struct flag split_flags[] = {
	{ 0, NULL, NULL, "Splitting the counts" },
	{ FLAG_PER_THREAD, "per-thread", NULL, "With -p, -t, -u or -a, show each thread's counts" },
	{ 'A', "no-aggr", NULL, "With -a, -C or -G, show each CPU's counts" },
	{ FLAG_PER_CORE, "per-core", NULL, "Likewise each core's" },
	{ FLAG_PER_DIE, "per-die", NULL, "Likewise each die's" },
	{ FLAG_PER_SOCKET, "per-socket", NULL, "Likewise each socket's" },
	{ FLAG_PER_NODE, "per-node", NULL, "Likewise each NUMA node's" },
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
	.flags = { flags, target_flags, time_flags, split_flags, output_flags },
	.examples = "ringtap stat -- make\n"
		    "ringtap stat -r 10 -e cycles,instructions -- ./solver\n"
		    "ringtap stat -I 1000 -x , -p 4211\n"
		    "ringtap stat --per-thread --timeout 5s -p 4211",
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

static bool choose_split(struct stat_request *request, enum split split)
{
	if (request->split && request->split != split) {
		say("%s and %s split the counts in two ways", split_styles[request->split].flag,
		    split_styles[split].flag);
		say("choose one");
		return false;
	}
	request->split = split;
	request->session.per_thread = split == SPLIT_THREAD;
	return true;
}

static bool parse_span(const char *flag, uint64_t *nanoseconds)
{
	if (!parse_duration(flag, optarg, MILLISECOND, nanoseconds))
		return false;
	if (*nanoseconds >= MILLISECOND)
		return true;
	say("%s: that is too short", flag);
	say("give 1 millisecond or more");
	return false;
}

static bool take_flag(struct stat_request *request, int key)
{
	switch (key) {
	case 'r':
		return parse_count("-r", optarg, 1, 1000000, &request->runs);
	case 'I':
		return parse_span("-I", &request->interval);
	case FLAG_INTERVAL_COUNT:
		return parse_count("--interval-count", optarg, 1, INT64_MAX,
				   &request->interval_limit);
	case FLAG_TIMEOUT:
		return parse_span("--timeout", &request->timeout);
	case 'D':
		if (is_word(optarg, "-1"))
			return refuse(
				"-D -1 waits for --control, which ringtap stat does not have",
				"give a time, or start the program and count it later with -p PID");
		return parse_duration("-D", optarg, MILLISECOND, &request->delay);
	case 'x':
		request->separator = strcmp(optarg, "\\t") ? optarg : "\t";
		return choose_layout(request, LAYOUT_SEPARATED);
	case 'j':
		return choose_layout(request, LAYOUT_JSON);
	case 'd':
		request->detail++;
		return true;
	case 'A':
		return choose_split(request, SPLIT_CPU);
	case FLAG_PER_THREAD:
		return choose_split(request, SPLIT_THREAD);
	case FLAG_PER_CORE:
		return choose_split(request, SPLIT_CORE);
	case FLAG_PER_DIE:
		return choose_split(request, SPLIT_DIE);
	case FLAG_PER_SOCKET:
		return choose_split(request, SPLIT_SOCKET);
	case FLAG_PER_NODE:
		return choose_split(request, SPLIT_NODE);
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

static bool check_split(const struct stat_request *request)
{
	const struct ringtap_session_options *session = &request->session;
	const struct split_style *style = &split_styles[request->split];

	if (request->split == SPLIT_THREAD)
		return (!session->cgroups &&
			(has_tasks(session) || (session->cpus && is_word(session->cpus, "all")))) ||
		       refuse("--per-thread shows the threads that a target has at the start, so it takes -p, -t, -u or -a",
			      "start the program, and count it with -p PID");
	if (!request->split || session->cpus || session->cgroups)
		return true;
	say("%s shows each %s, and the target is not CPUs", style->flag, style->noun);
	say("add -a, or -C with some CPUs");
	return false;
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
	if (!check_split(request))
		return false;
	if (request->interval_limit && !request->interval)
		return refuse("--interval-count counts intervals, and there are none",
			      "give their length with -I, or stop after a time with --timeout");
	if (request->interval_limit && request->timeout)
		return refuse("--interval-count and --timeout both say when to stop", "choose one");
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
	bool is_of_cpus = request->session.cpus || request->session.cgroups;
	const char *clock =
		is_of_cpus && request->split != SPLIT_THREAD ? "cpu-clock" : "task-clock";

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
