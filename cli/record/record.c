/* The main flow of `ringtap record`. */
#include "record/record.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "flags/flags.h"
#include "terminal/descriptors.h"
#include "terminal/health.h"
#include "terminal/result.h"
#include "terminal/sudo.h"

static void say_warnings(void *context, enum ringtap_log_level level, const char *message)
{
	if (level == RINGTAP_LOG_WARNING)
		say_logged(context, level, message);
}

static bool run_in_real_time(uint64_t priority)
{
	if (!sched_setscheduler(0, SCHED_FIFO,
				&(struct sched_param){ .sched_priority = (int)priority }))
		return true;
	say("-r: cannot take a real-time priority: %s", strerror(errno));
	say("run as root, raise its limit (ulimit -r), or leave out -r");
	return false;
}

/* Runs after the command has been forked, so that the command inherits none of these settings. */
static bool prepare_process(struct record_run *run)
{
	if (!launch_heed_signals(&run->launch, (const int[]){ SIGUSR2, 0 }))
		return false;
	if (run->request->priority && !run_in_real_time(run->request->priority))
		return false;
	ask_for_prompt_wake_ups();
	if (record_start_watchdog(run))
		return true;
	say("cannot get ready to record: %s", strerror(errno));
	return false;
}

static bool open_output(struct record_run *run)
{
	const struct record_request *request = run->request;

	if (request->push.url) {
		run->push = push_open(&request->push, run->session);
		return run->push;
	}
	return !failed(ringtap_recorder_open(run->session, &request->recorder, &run->recorder));
}

static bool open_all(struct record_run *run, struct record_request *request)
{
	struct ringtap_session_options *session = &request->session;
	RINGTAP_OPTIONS(ringtap_command_options, options, .user = request->selection.as_user,
			.stdout_to_stderr = names_standard_output(request->recorder.path));

	if (request->control && !control_open(&run->control, request->control))
		return false;
	if (request->command && !launch_spawn(&run->launch, request->command, &options))
		return false;
	/* If a flag names the target, the command only sets how long to record. */
	if (!selection_has_target(&request->selection))
		session->command = run->launch.command;
	session->log = request->quiet ? say_warnings : say_logged;
	if (!prepare_process(run) || failed(ringtap_session_open(session, &run->session)))
		return false;
	/*
	 * Stacks gain from a higher compression level. Samples without them come at high rates,
	 * where speed matters more.
	 */
	if (request->chooses_level &&
	    ringtap_session_event(run->session, 0)->attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		request->recorder.compression_level = 3;
	return open_output(run) && !failed(ringtap_session_start(run->session));
}

static void describe_events(struct ringtap_session *session)
{
	const struct ringtap_event *event;

	for (uint32_t i = 0; (event = ringtap_session_event(session, i)); i++) {
		const struct perf_event_attr *attr = event->attr;

		say("%s: type %u, config %#llx, %s %llu, sample_type %#llx, sample_stack_user %u, precise_ip %d%s%s%s",
		    event->name, attr->type, attr->config,
		    attr->freq ? "sample_freq" : "sample_period", attr->sample_period,
		    attr->sample_type, attr->sample_stack_user, attr->precise_ip,
		    attr->inherit ? ", inherit" : "", attr->exclude_user ? ", exclude_user" : "",
		    attr->exclude_kernel ? ", exclude_kernel" : "");
	}
}

static void announce(const struct record_run *run)
{
	const struct record_request *request = run->request;

	if (request->ready_fd >= 0 && write(request->ready_fd, "ready\n", strlen("ready\n")) < 0)
		say("--ready-fd: cannot write: %s", strerror(errno));
	if (request->ready_fd > STDERR_FILENO)
		close(request->ready_fd);
	if (!request->quiet && !run->launch.command && !request->duration && isatty(STDERR_FILENO))
		say("recording; press Ctrl-C to stop");
}

static void summarise(const struct record_run *run)
{
	const struct ringtap_health *health = ringtap_session_health(run->session);
	const char *path = run->request->recorder.path;
	uint64_t stacks = health_stacks(health);
	char dropped[64] = "", whole[96] = "";

	if (health->dropped)
		snprintf(dropped, sizeof(dropped), ", %s dropped",
			 figure_count(health->dropped).text);
	if (stacks)
		snprintf(whole, sizeof(whole), ", %s whole%s stacks",
			 figure_share(health->whole + health->joined, stacks).text,
			 health->joined ? " or joined" : "");
	say("%s sample%s of %s%s, %s%s lost%s%s, %s in %s%s", figure_count(health->samples).text,
	    health->samples == 1 ? "" : "s", ringtap_session_event(run->session, 0)->name,
	    ringtap_session_event(run->session, 1) ? " and others" : "",
	    health->lost_is_exact ? "" : "at least ", figure_count(health->lost).text, dropped,
	    whole, figure_bytes(ringtap_recorder_status(run->recorder)->total_size).text,
	    strcmp(path, "-") ? path : "the pipe", run->request->recorder.rotates ? ".*" : "");
	if (health->lost && run->request->session.overwrite)
		say("samples are lost while the rings pause for a snapshot; smaller ones (-m) pause for less");
	else if (health->lost)
		health_advise_on_losses(health);
	if (health->dropped)
		say("the output could not keep up: write to a faster place, compress with -z, or sample less often");
	health_say_unsampled(health);
	if (health->lost_sideband)
		say("%s records of %sthreads and mappings were lost; what still ran was read from /proc",
		    figure_count(health->lost_sideband).text,
		    run->request->session.off_cpu ? "context switches, " : "");
}

static bool finish_output(struct record_run *run)
{
	if (run->push)
		return push_finish(run->push, run->request->quiet);
	bool succeeded = !failed(ringtap_recorder_finish(run->recorder));

	record_tend_files(run);
	return succeeded;
}

static void close_capture(struct record_run *run)
{
	push_close(run->push);
	ringtap_recorder_close(run->recorder);
	ringtap_session_close(run->session);
	run->push = NULL;
	run->recorder = NULL;
	run->session = NULL;
	record_dismiss_watchdog(run);
}

static int record(struct record_run *run, struct record_request *request)
{
	if (!open_all(run, request))
		return STATUS_RECORD_FAILED;
	if (!request->quiet)
		selection_offer_user(&request->selection, request->command);
	if (request->verbose && !request->quiet)
		describe_events(run->session);
	int refusal = launch_run(&run->launch);

	if (refusal)
		return refusal;
	bool succeeded = run->push || !failed(ringtap_recorder_start(run->recorder));

	if (succeeded) {
		announce(run);
		succeeded = record_loop(run);
		succeeded = finish_output(run) && succeeded;
	}
	if (succeeded && run->recorder && !request->quiet)
		summarise(run);
	if (succeeded && request->session.no_unwind)
		say("%s holds raw stacks, which are the contents of memory: keep it private",
		    strcmp(request->recorder.path, "-") ? request->recorder.path : "the recording");
	close_capture(run);
	if (run->launch.command && !launch_is_over(&run->launch) && !request->quiet)
		say("recording has stopped, and %s (process %d) runs on: waiting for it to end",
		    request->command[0], ringtap_command_pid(run->launch.command));
	int status = launch_await(&run->launch);

	return succeeded ? status : STATUS_RECORD_FAILED;
}

int record_intervals(int argc, char **argv, int action, enum ringtap_interval_kind kind)
{
	struct record_request request;
	struct record_run run = { .request = &request,
				  .control = { .commands = -1, .answers = -1 },
				  .launch = { .signals = -1 } };
	const char **line = calloc((size_t)argc + 2, sizeof(*line));
	int status = STATUS_RECORD_FAILED;

	if (!line) {
		say("out of memory");
		return status;
	}
	line[0] = "ringtap";
	memcpy(line + 1, argv, (size_t)argc * sizeof(*line));
	fill_standard_descriptors();

	int outcome = record_parse(argc - action, argv + action, kind, &request);

	request.recorder.command_line = line;
	request.recorder.owner = sudo_owner();
	if (outcome != FLAGS_WRONG)
		status = outcome == FLAGS_HELP ? 0 : record(&run, &request);
	close_capture(&run);
	launch_release(&run.launch);
	record_request_release(&request);
	free(line);
	return status;
}

int command_record(int argc, char **argv)
{
	return record_intervals(argc, argv, 0, RINGTAP_INTERVAL_NONE);
}
