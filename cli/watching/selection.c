#include "watching/selection.h"

#include <stdlib.h>
#include <string.h>

#include "terminal/sudo.h"

/* pidof separates ids with spaces, and pgrep with newlines. */
#define BETWEEN_IDS ", \t\r\n"

enum {
	WINDOW_LIMIT = 65528
};
enum {
	LIST_PIDS,
	LIST_TIDS,
	LIST_CGROUPS,
	LIST_CPUS
};

const struct flag target_flags[] = {
	{ 0, NULL, NULL, "What to watch, other than a command" },
	{ 'p', "pid", "PIDS", "These processes, as 412,4211" },
	{ 't', "tid", "TIDS", "These threads" },
	{ 'u', "uid", "USER", "Every process of a user" },
	{ 'G', "cgroup", "NAMES", "These cgroups" },
	{ 'a', "all-cpus", NULL, "The whole machine" },
	{ 'C', "cpu", "CPUS", "These CPUs, as 0,2-3" },
	{ 'i', "no-inherit", NULL, "Leave out child processes, and threads that start later" },
	{ 0, NULL, NULL, "As root" },
	{ FLAG_AS_USER, "as-user", "[=USER]",
	  "Run the command as USER (default: the one who ran sudo)" },
	{ 0 },
};

const struct flag sampling_flags[] = {
	{ 0, NULL, NULL, "What to sample" },
	{ 'e', "event", "EVENTS",
	  "These events, as cycles:u,sched:sched_switch; see 'ringtap list'\n(default: cycles, or cpu-clock without counters)" },
	{ FLAG_FILTER, "filter", "FILTER",
	  "Filter the tracepoints of the -e before it, as 'prev_pid != 0'" },
	{ FLAG_ALL_USER, "all-user", NULL, "Only user space, for events without :u or :k" },
	{ FLAG_ALL_KERNEL, "all-kernel", NULL, "Only the kernel, likewise" },
	{ 'F', "freq", "HZ", "Samples a second, or max (default: 4000)" },
	{ 'c', "count", "PERIOD", "Sample once in so many events" },
	{ 'g', NULL, NULL, "Record stacks for every event, not only clocks and counters" },
	{ FLAG_CALL_GRAPH, "call-graph", "MODE",
	  "dwarf[,BYTES]: unwind up to BYTES of stack (the default)\nfp: follow frame pointers\nnone: no stacks" },
	{ 0 },
};

bool selection_init(struct selection *selection, struct ringtap_session_options *session)
{
	*selection = (struct selection){ .session = session };
	if (failed(ringtap_events_new(&selection->events)))
		return false;
	session->events = selection->events;
	return true;
}

void selection_release(struct selection *selection)
{
	ringtap_events_free(selection->events);
	for (size_t i = 0; i < COUNT_OF(selection->lists); i++)
		free(selection->lists[i]);
}

bool selection_add_events(struct selection *selection, struct ringtap_events *events,
			  const char *text)
{
	selection->latest_events = events;
	return !failed(ringtap_events_add(events, text));
}

/*
 * Rewrites a list whose items end at any of `separators` with single commas and no space around
 * them.
 */
static void tidy_list(char *list, const char *separators)
{
	char *end = list;

	for (const char *item = list; *(item += strspn(item, ", \t\r\n"));) {
		size_t span = strcspn(item, separators), length = span;

		while (strchr(" \t\r\n", item[length - 1]))
			length--;
		if (end != list)
			*end++ = ',';
		end = (char *)memmove(end, item, length) + length;
		item += span;
	}
	*end = '\0';
}

/* A flag that is given again adds to its list. */
static bool extend_list(char **list, const char *separators, const char **field)
{
	char *longer;

	if (!optarg[strspn(optarg, BETWEEN_IDS)])
		return refuse("a list of processes, threads, cgroups or CPUs is empty",
			      "if a command such as pgrep made it, check that it finds something");
	if (asprintf(&longer, "%s,%s", *list ?: "", optarg) < 0)
		return refuse("out of memory", "free some memory");
	tidy_list(longer, separators);
	free(*list);
	*field = *list = longer;
	return true;
}

bool selection_take_flag(struct selection *selection, int key)
{
	struct ringtap_session_options *session = selection->session;

	switch (key) {
	case 'e':
		return selection_add_events(selection, selection->events, optarg);
	case FLAG_FILTER:
		return !failed(ringtap_events_set_filter(
			selection->latest_events ?: selection->events, optarg));
	case 'p':
		return extend_list(&selection->lists[LIST_PIDS], BETWEEN_IDS, &session->pids);
	case 't':
		return extend_list(&selection->lists[LIST_TIDS], BETWEEN_IDS, &session->tids);
	case 'G':
		return extend_list(&selection->lists[LIST_CGROUPS], ",", &session->cgroups);
	case 'C':
		return extend_list(&selection->lists[LIST_CPUS], ",", &session->cpus);
	case 'a':
		session->cpus = session->cpus ?: "all";
		break;
	case 'u':
		session->user = optarg;
		break;
	case FLAG_AS_USER:
		selection->as_user = optarg ?: sudo_user();
		return selection->as_user ||
		       refuse("--as-user: ringtap was not run through sudo, so there is no default user",
			      "write --as-user=NAME, without a space");
	case 'i':
		session->no_inherit = true;
		break;
	default:
		break;
	}
	return true;
}

const char *split_at_comma(const char *text, char *first, size_t size)
{
	size_t length = strcspn(text, ",");

	snprintf(first, size, "%.*s", (int)length, text);
	return text[length] ? text + length + 1 : NULL;
}

static bool parse_call_graph(struct ringtap_session_options *session)
{
	static const char *const modes[] = { "none", "dwarf", "fp", "no", NULL };
	char mode[32];
	const char *size = split_at_comma(optarg, mode, sizeof(mode));
	uint64_t window = 0;
	int index;

	if (is_word(mode, "lbr"))
		return refuse("--call-graph: perf's lbr mode is not supported",
			      "use dwarf, which gives whole stacks, or fp");
	if (!parse_choice("--call-graph", mode, modes, &index) ||
	    (size && !parse_size("--call-graph", size, &window, NULL)))
		return false;
	session->call_graph = RINGTAP_CALL_GRAPH_NONE + (unsigned)index % 3;
	if (size && session->call_graph != RINGTAP_CALL_GRAPH_DWARF)
		return refuse(
			"--call-graph: only dwarf takes a size",
			"leave out the comma and what follows it; kernel.perf_event_max_stack limits fp");
	/* 64K means the most, which is 8 bytes less. */
	if (size && (window < 8 || window > 65536))
		return refuse("--call-graph: the kernel copies from 8 to 65528 bytes of a stack",
			      "give a size in that range, or none for the most");
	session->stack_window = (uint32_t)(window < WINDOW_LIMIT ? window : WINDOW_LIMIT);
	return true;
}

bool selection_take_sampling_flag(struct selection *selection, int key)
{
	struct ringtap_session_options *session = selection->session;

	switch (key) {
	case 'F':
		session->frequency = UINT64_MAX;
		return is_word(optarg, "max") ||
		       parse_frequency("-F", optarg, 1, INT32_MAX, &session->frequency);
	case 'c':
		return parse_count("-c", optarg, 1, INT64_MAX, &session->period);
	case FLAG_CALL_GRAPH:
		return parse_call_graph(session);
	case 'g':
		session->call_graph = session->call_graph ?: RINGTAP_CALL_GRAPH_DWARF;
		break;
	case FLAG_ALL_USER:
		session->user_only = true;
		break;
	case FLAG_ALL_KERNEL:
		session->kernel_only = true;
		break;
	default:
		break;
	}
	return true;
}

bool selection_has_target(const struct selection *selection)
{
	const struct ringtap_session_options *session = selection->session;

	return session->pids || session->tids || session->user || session->cgroups || session->cpus;
}

bool selection_check_user(const struct selection *selection, char *const *command)
{
	if (selection->as_user && !command)
		return refuse("--as-user says who runs a command, and there is none",
			      "to watch a user's processes, use -u USER");
	if (!selection->as_user || strcmp(command[-1], "--as-user") != 0)
		return true;
	for (char *const *word = command; *word; word++) {
		if (strcmp(*word, "--") == 0) {
			say("--as-user takes its value without a space, so '%s' would be the command",
			    *command);
			say("write --as-user=%s, or put -- before a command of that name",
			    *command);
			return false;
		}
	}
	return true;
}

void selection_offer_user(const struct selection *selection, char *const *command)
{
	if (command && sudo_owner() && !selection->as_user && !selection_has_target(selection))
		say("%s runs as root; add --as-user to run it as %s", *command,
		    secure_getenv("SUDO_USER") ?: "yourself");
}
