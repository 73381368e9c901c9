/* `ringtap top`, from start to end. */
#include "top/top.h"

#include <stdlib.h>
#include <unistd.h>

#include "terminal/descriptors.h"

static void take_notice(void *context, enum ringtap_log_level level, const char *message)
{
	struct top *top = context;

	if (top->is_interactive)
		ringtap_printable(top->notice, sizeof(top->notice), message);
	/* Once the loop runs, the screen is in the way. */
	if (!top->is_interactive || !top->updated)
		say_logged(NULL, level, message);
}

static bool can_interact(const struct top_request *request)
{
	if (request->is_plain || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return false;
	const char *obstacle = terminal_prepare();

	if (obstacle)
		say("printing plain tables: %s", obstacle);
	return !obstacle;
}

static bool add_subject(struct top *top, uint32_t event)
{
	struct screen_subject *subject = &top->source.subjects[top->source.subject_count++];

	*subject = (struct screen_subject){
		.event = event,
		.name = event == RINGTAP_WALL_CLOCK
				? "wall-clock"
				: ringtap_session_event(top->session, event)->name,
		.measure = ringtap_source_measure(ringtap_session_source(top->session), event),
	};
	if (failed(ringtap_graph_new(&subject->graph)))
		return false;
	if (top->is_interactive)
		ringtap_graph_keep_stacks(subject->graph);
	return true;
}

static bool make_subjects(struct top *top)
{
	uint32_t count = 1;

	while (ringtap_session_event(top->session, count))
		count++;
	const bool has_waits = ringtap_session_event(top->session, count - 1)->is_waiting;

	top->source = (struct screen_source){
		.subjects = calloc(count + 1, sizeof(*top->source.subjects)),
		.is_live = true,
		.is_growing = true,
		.describe = top_describe,
		.context = top,
	};
	if (!top->source.subjects || !(top->counts = calloc(count + 1, sizeof(*top->counts))))
		return refuse("out of memory", "free some memory");
	if (has_waits && !add_subject(top, RINGTAP_WALL_CLOCK))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		/* Only the screen shows the two parts of wall time by themselves. */
		const bool is_part = has_waits && (!i || i == count - 1);

		if ((!is_part || top->is_interactive) && !add_subject(top, i))
			return false;
	}
	return reading_has_query(&top->request.reading) &&
	       !failed(ringtap_profile_new(&top->profile)) &&
	       (!top->is_interactive || !failed(ringtap_profile_new(&top->source.profile))) &&
	       (!top->is_interactive ||
		(top->screen = screen_new(&top->source, &top->request.view)));
}

static bool open_all(struct top *top)
{
	struct top_request *request = &top->request;
	RINGTAP_OPTIONS(ringtap_command_options, options, .user = request->selection.as_user);

	selection_offer_user(&request->selection, request->command);
	top->is_interactive = can_interact(request);
	if (request->command &&
	    !(top->is_interactive ? top_spawn_aside(top, &options)
				  : launch_spawn(&top->launch, request->command, &options)))
		return false;
	if (!selection_has_target(&request->selection))
		request->session.command = top->launch.command;
	request->session.source_lines = top->is_interactive && request->session.inline_frames;
	request->session.log = take_notice;
	request->session.log_context = top;
	ask_for_prompt_wake_ups();
	return launch_heed_signals(&top->launch, (const int[]){ SIGWINCH, 0 }) &&
	       !failed(ringtap_session_open(&request->session, &top->session)) &&
	       make_subjects(top) && !failed(ringtap_session_start(top->session));
}

/* A command that is on its way out may have more to write than its pipe holds. */
static void let_command_finish(struct top *top)
{
	const uint64_t limit = monotonic_now() + (PATIENCE * MILLISECOND);

	while (top->output.pipe >= 0 && !top->launch.has_ended && monotonic_now() < limit)
		if (is_readable(top->launch.signals, top_hold_output(&top->output) ? 0 : 10))
			launch_take_signal(&top->launch);
	top_replay_output(&top->output);
}

/* If top ends the command, its status is 0. */
static int end_command(struct top *top)
{
	bool is_our_doing = !launch_is_over(&top->launch);

	if (is_our_doing)
		launch_interrupt(&top->launch, SIGTERM);
	let_command_finish(top);
	int status = launch_await(&top->launch);

	return is_our_doing ? 0 : status;
}

static int watch(struct top *top)
{
	if (!open_all(top))
		return STATUS_RECORD_FAILED;
	int refusal = launch_run(&top->launch);

	if (refusal)
		return refusal;
	bool succeeded = (!top->is_interactive || terminal_open() ||
			  refuse("cannot take over the terminal", "use --stdio")) &&
			 top_loop(top);

	terminal_close();
	int status = end_command(top);

	return succeeded ? status : STATUS_RECORD_FAILED;
}

int command_top(int argc, char **argv)
{
	struct top top = { .launch = { .signals = -1 }, .output = { .pipe = -1 } };
	int status = STATUS_RECORD_FAILED;

	fill_standard_descriptors();

	int outcome = top_parse(argc, argv, &top.request);

	if (outcome != FLAGS_WRONG)
		status = outcome == FLAGS_HELP ? 0 : watch(&top);
	screen_free(top.screen);
	for (uint32_t i = 0; i < top.source.subject_count; i++)
		ringtap_graph_free(top.source.subjects[i].graph);
	free(top.source.subjects);
	free(top.counts);
	ringtap_profile_free(top.profile);
	ringtap_profile_free(top.source.profile);
	reading_close(&top.request.reading);
	ringtap_session_close(top.session);
	launch_release(&top.launch);
	selection_release(&top.request.selection);
	return status;
}
