/* Reading intervals, live or from a recording, into a command's lines and tallies. */
#include "intervals/watch.h"

#include <poll.h>
#include <unistd.h>

#include "terminal/descriptors.h"
#include "terminal/health.h"
#include "terminal/progress.h"
#include "terminal/result.h"
#include "terminal/sudo.h"

/* How often a session forgets the programs that have ended. */
#define FORGETTING_TIME (120 * SECOND)

static struct ringtap_tally **tally_at(struct watch *watch, size_t index)
{
	return index ? &watch->threads : &watch->totals;
}

bool watch_add_tally(struct watch *watch, bool by_thread, bool stacks)
{
	RINGTAP_OPTIONS(ringtap_tally_options, options, .by_thread = by_thread, .stacks = stacks);

	watch->tally_options[by_thread] = options;
	ringtap_tally_free(*tally_at(watch, by_thread));
	*tally_at(watch, by_thread) = NULL;
	return !failed(ringtap_tally_new(&options, tally_at(watch, by_thread)));
}

static bool empty_tallies(struct watch *watch)
{
	for (size_t i = 0; i < COUNT_OF(watch->tally_options); i++)
		if (*tally_at(watch, i) &&
		    !watch_add_tally(watch, i, watch->tally_options[i].stacks))
			return false;
	return true;
}

const struct ringtap_health *watch_health(const struct watch *watch)
{
	return watch->session ? ringtap_session_health(watch->session)
			      : ringtap_recording_health(watch->reading.recording);
}

static bool take_record(void *context, const struct ringtap_record *record)
{
	struct watch *watch = context;
	const struct ringtap_sample *sample = record->sample;
	bool is_counted = true;

	if (!sample)
		return true;
	watch->has_failed =
		(watch->take_sample && !watch->take_sample(watch, sample, &is_counted)) ||
		(is_counted &&
		 ((watch->totals && failed(ringtap_tally_add(watch->totals, sample))) ||
		  (watch->threads && failed(ringtap_tally_add(watch->threads, sample)))));
	return !watch->has_failed;
}

static bool set_query(struct watch *watch)
{
	return reading_has_query(&watch->reading) &&
	       (!watch->choice.options.kind ||
		!failed(ringtap_query_set_intervals(watch->reading.query, &watch->choice.options)));
}

/* A command has been forked by now, and so keeps its own standard output. */
static bool redirect_output(struct watch *watch)
{
	int fd = -1;

	if (!watch->output && watch->command && watch->writes_to_stderr && !watch->json)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (!names_standard_output(watch->output)) {
		if (failed(ringtap_file_open(watch->output, RINGTAP_FILE_WRITE, sudo_owner(), &fd)))
			return false;
		dup2(fd, STDOUT_FILENO);
		close(fd);
	}
	setvbuf(stdout, NULL, _IOFBF, 0);
	return true;
}

static bool read_session(struct watch *watch, enum ringtap_reach reach)
{
	return !failed(ringtap_query_read(watch->reading.query,
					  ringtap_session_source(watch->session), reach,
					  take_record, watch)) &&
	       !watch->has_failed && output_arrived();
}

static bool open_session(struct watch *watch)
{
	struct ringtap_session_options *session = &watch->session_options;
	RINGTAP_OPTIONS(ringtap_command_options, options, .user = watch->selection.as_user,
			.stdout_to_stderr = watch->json && names_standard_output(watch->output));

	if (!interval_choice_add_events(&watch->choice, &watch->selection) || !set_query(watch) ||
	    (watch->command && !launch_spawn(&watch->launch, watch->command, &options)))
		return false;
	selection_offer_user(&watch->selection, watch->command);
	if (!selection_has_target(&watch->selection))
		session->command = watch->launch.command;
	session->inline_frames = true;
	session->log = say_logged;
	ask_for_prompt_wake_ups();
	/* The first read finds the descriptors that a command begins with. */
	return launch_heed_signals(&watch->launch, (const int[]){ 0 }) &&
	       !failed(ringtap_session_open(session, &watch->session)) && redirect_output(watch) &&
	       !failed(ringtap_session_start(watch->session)) &&
	       read_session(watch, RINGTAP_REACH_SETTLED);
}

static bool is_over(const struct watch *watch)
{
	return launch_is_over(&watch->launch) ||
	       (!watch->session_options.command && ringtap_session_ended(watch->session));
}

static bool follow(struct watch *watch)
{
	const bool keeps_frames = watch->tally_options[0].stacks || watch->tally_options[1].stacks;
	uint64_t summed_at = monotonic_now(), forgot_at = summed_at;

	if (!watch->command && !watch->has_lines && isatty(STDERR_FILENO))
		say("watching; press Ctrl-C to stop");
	while (!is_over(watch)) {
		struct pollfd ready[] = {
			{ .fd = ringtap_session_fd(watch->session), .events = POLLIN },
			{ .fd = watch->launch.signals, .events = POLLIN },
		};

		poll(ready, COUNT_OF(ready), -1);
		if (!read_session(watch, RINGTAP_REACH_SETTLED))
			return false;
		if (ready[1].revents)
			launch_take_signal(&watch->launch);
		const uint64_t now = monotonic_now();

		if (watch->period && now - summed_at >= watch->period) {
			summed_at = now;
			if (!watch->sum_up(watch) || !empty_tallies(watch))
				return false;
		}
		if (!keeps_frames && now - forgot_at >= FORGETTING_TIME) {
			forgot_at = now;
			if (failed(ringtap_session_forget(watch->session)))
				return false;
		}
	}
	return read_session(watch, RINGTAP_REACH_ALL);
}

static void say_losses(const struct ringtap_health *health)
{
	if (!health->lost && !health->lost_sideband)
		return;
	say("%s%s events were lost, so some counts are too low and some times are missing",
	    health->lost_is_exact ? "" : "at least ",
	    figure_count(health->lost + health->lost_sideband).text);
	say(health_stacks(health)
		    ? "each stack takes 64 KB of a ring: add --call-graph dwarf,8192, enlarge the rings with -m, or watch less"
		    : "enlarge the rings with -m, watch less, or record first");
}

static int watch_live(struct watch *watch)
{
	const int failure = watch->command ? STATUS_RECORD_FAILED : STATUS_FAILED;

	if (!open_session(watch))
		return failure;
	const int refusal = launch_run(&watch->launch);

	if (refusal)
		return refusal;
	const bool succeeded = follow(watch) && watch->sum_up(watch) && output_arrived();

	if (succeeded)
		say_losses(watch_health(watch));
	ringtap_session_close(watch->session);
	watch->session = NULL;
	const int status = launch_await(&watch->launch);

	return succeeded ? status : failure;
}

static int read_recording(struct watch *watch)
{
	signal(SIGPIPE, SIG_DFL);
	watch->reading.may_be_empty = true;
	if (!set_query(watch) || !reading_open(&watch->reading) || !redirect_output(watch) ||
	    !reading_each_record(&watch->reading, take_record, watch))
		return STATUS_FAILED;
	progress_stop();
	if (!watch->sum_up(watch) || !output_arrived())
		return STATUS_FAILED;
	health_say_troubles(watch->reading.recording);
	return 0;
}

int watch_run(struct watch *watch, int argc, char **argv)
{
	int status = STATUS_USAGE, outcome = FLAGS_WRONG;

	fill_standard_descriptors();
	watch->launch.signals = -1;
	watch->session_options.size = sizeof(watch->session_options);
	if (selection_init(&watch->selection, &watch->session_options))
		outcome = watch_parse(watch, argc, argv);
	if (outcome == FLAGS_HELP)
		status = 0;
	else if (!outcome)
		status = watch_is_live(watch) ? watch_live(watch) : read_recording(watch);
	ringtap_tally_free(watch->totals);
	ringtap_tally_free(watch->threads);
	reading_close(&watch->reading);
	ringtap_session_close(watch->session);
	launch_release(&watch->launch);
	selection_release(&watch->selection);
	interval_choice_release(&watch->choice);
	return status;
}
