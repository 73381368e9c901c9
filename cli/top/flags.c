/* From the flags of `ringtap top` to a request. */
#include <string.h>

#include "top/top.h"

enum {
	FLAG_STDIO = FLAG_AFTER_SELECTION,
	FLAG_TUI,
	FLAG_ITERATIONS,
	FLAG_MATCH,
	FLAG_OFF_CPU,
	FLAG_NO_INLINE
};

static const struct flag flags[] = {
	{ 'd', "delay", "TIME", "Update every so many seconds, or as 200ms (default: 1)" },
	{ 'E', "entries", "N", "List at most N functions (default: all, or 20 in plain tables)" },
	{ 's', "sort", "self|total",
	  "Order by a function's own cost (the default), or with its callees" },
	{ FLAG_MATCH, "match", "TEXT",
	  "List only functions with TEXT in their name or their binary's" },
	{ FLAG_OFF_CPU, "off-cpu", NULL,
	  "Show wall time: where threads wait, as well as where they run" },
	{ FLAG_NO_INLINE, "no-inline", NULL,
	  "Read no DWARF, and so show no inlined functions\n(the default for whole CPUs, users and cgroups)" },
	{ 'z', "zero", NULL, "Show only the samples since the update before" },
	{ FLAG_STDIO, "stdio", NULL, "Print plain tables, as when not on a terminal" },
	{ FLAG_TUI, "tui", NULL, "Show the interactive screen, as is the default on a terminal" },
	{ FLAG_ITERATIONS, "iterations", "N", "Stop after N updates" },
	{ 0 },
};

static const struct usage usage = {
	.command = "top",
	.synopsis = "[FLAGS] [[--] COMMAND [ARGUMENTS]]",
	.summary =
		"Shows the hottest functions live, for a command, another target or, with neither, the\nwhole machine. Press ? for the keys. Leaving ends the command.",
	.flags = { flags, frame_flags, pattern_flags, target_flags, sampling_flags },
	.examples = "ringtap top -- ./server --port 80\n"
		    "ringtap top -p 4211 -s total\n"
		    "sudo ringtap top --stdio -d 5 -E 10 --iterations 3",
	.lacking = " -b -D -f -j -k -K -m -M -r -U -v -w --comms --count-filter --dsos --fields"
		   " --hide_kernel_symbols --hide_user_symbols --hierarchy --max-stack"
		   " --mmap-pages --overwrite --percent-limit --realtime --sym-annotate"
		   " --symbols --verbose --vmlinux ",
	.takes_arguments = true,
};

static bool take_flag(struct top_request *request, int key)
{
	struct row_choice *view = &request->view.rows;
	int order;

	switch (key) {
	case 'd':
		return parse_duration("-d", optarg, SECOND, &request->delay) &&
		       (request->delay >= 10 * MILLISECOND ||
			refuse("-d: that is too short", "give 10ms or more"));
	case 'E':
		return parse_count("-E", optarg, 1, INT32_MAX, &view->most);
	case FLAG_ITERATIONS:
		return parse_count("--iterations", optarg, 1, INT64_MAX, &request->updates);
	case 's':
		if (!parse_choice("-s", optarg, (const char *const[]){ "self", "total", NULL },
				  &order))
			return false;
		request->view.has_order = true;
		view->by_total = order;
		return true;
	case FLAG_MATCH:
		return snprintf(view->filter, sizeof(view->filter), "%s", optarg) <
			       (int)sizeof(view->filter) ||
		       refuse("--match: that is too long", "give a part of the name");
	case 'z':
		request->forgets = true;
		return true;
	case FLAG_STDIO:
	case FLAG_TUI:
		request->is_plain = key == FLAG_STDIO;
		return true;
	case FLAG_OFF_CPU:
		return request->session.off_cpu = true;
	case FLAG_NO_INLINE:
		return request->reading.no_inline = true;
	default:
		if (is_pattern_flag(key) || is_frame_flag(key))
			return reading_take_flag(&request->reading, key);
		return selection_take_flag(&request->selection, key) &&
		       selection_take_sampling_flag(&request->selection, key);
	}
}

int top_parse(int argc, char **argv, struct top_request *request)
{
	*request = (struct top_request){ .session = { .size = sizeof(request->session) },
					 .delay = SECOND };
	if (!selection_init(&request->selection, &request->session))
		return FLAGS_WRONG;
	for (int key; (key = flags_next(&usage, argc, argv)) != FLAGS_END;) {
		if (key == FLAGS_HELP || key == FLAGS_WRONG)
			return key;
		if (!take_flag(request, key))
			return FLAGS_WRONG;
	}
	/* Every wait ends in the scheduler, so what matters is who led there. */
	request->view.rows.by_total |= request->session.off_cpu && !request->view.has_order;
	request->command = optind < argc ? argv + optind : NULL;
	if (!request->command && !selection_has_target(&request->selection))
		request->session.cpus = "all";
	/* The DWARF of every program on a machine takes too long to read between two updates. */
	request->session.inline_frames =
		!request->reading.no_inline &&
		(request->reading.frames || request->session.pids || request->session.tids ||
		 (request->command && !selection_has_target(&request->selection)));
	return selection_check_user(&request->selection, request->command) ? 0 : FLAGS_WRONG;
}
