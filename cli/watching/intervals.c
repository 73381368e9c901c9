#include "watching/intervals.h"

#include <stdlib.h>
#include <string.h>

struct interval_choice interval_choice_of(enum ringtap_interval_kind kind)
{
	RINGTAP_OPTIONS(ringtap_interval_options, options, .kind = kind);

	return (struct interval_choice){ .options = options };
}

void interval_choice_release(struct interval_choice *choice)
{
	free((void *)choice->options.calls);
}

static bool add_call(struct interval_choice *choice, const char *name)
{
	const char *before = choice->options.calls;
	char *longer;

	if (before && *name == '!')
		return refuse("-e: ! applies to the whole list of system calls",
			      "write it once, at the start, as in -e '!read,write'");
	if (asprintf(&longer, "%s%s%s", before ?: "", before ? "," : "", name) < 0)
		return refuse("out of memory", "free some memory");
	interval_choice_release(choice);
	choice->options.calls = longer;
	return true;
}

/* An event has a colon, as a tracepoint does, or terms between slashes. */
bool interval_choice_take_calls(struct interval_choice *choice, struct selection *selection,
				const char *list)
{
	if (strchr(list, '/')) {
		choice->has_events = true;
		return selection_add_events(selection, selection->events, list);
	}
	for (char item[256]; list;) {
		list = split_at_comma(list, item, sizeof(item));
		choice->has_events |= strchr(item, ':') != NULL;
		if (!(strchr(item, ':') ? selection_add_events(selection, selection->events, item)
					: add_call(choice, item)))
			return false;
	}
	return true;
}

bool interval_choice_add_events(struct interval_choice *choice, struct selection *selection)
{
	struct ringtap_session_options *session = selection->session;
	struct ringtap_interval_options *options = &choice->options;
	const bool is_machine = session->cpus && !session->pids && !session->tids &&
				!session->user && !session->cgroups;

	if (options->kind == RINGTAP_INTERVAL_CPU_WAIT ||
	    options->kind == RINGTAP_INTERVAL_LOCK_WAIT)
		session->call_graph = session->call_graph ?: RINGTAP_CALL_GRAPH_DWARF;
	session->switch_events |= options->kind == RINGTAP_INTERVAL_CPU_WAIT && !is_machine;
	options->outside_wakers = !is_machine && !session->per_thread;
	options->no_descriptors = session->tids || session->no_inherit || session->per_thread;
	options->leaves_out_self = options->kind == RINGTAP_INTERVAL_SYSTEM_CALL &&
				   (session->cpus || session->cgroups || session->user);
	return !options->kind || !failed(ringtap_events_add_intervals(selection->events, options));
}
