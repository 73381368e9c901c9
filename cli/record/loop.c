/* While recording: draining, signals, control commands, limits and rotation. */
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "record/record.h"

void record_tend_files(struct record_run *run)
{
	for (const char *path; (path = ringtap_recorder_finished_file(run->recorder));)
		if (!run->request->quiet)
			say("wrote %s", path);
}

static bool rotate(struct record_run *run)
{
	run->file_began = monotonic_now();
	return !failed(ringtap_recorder_rotate(run->recorder));
}

static bool take_snapshot(struct record_run *run)
{
	if (run->push)
		return push_cut(run->push);
	return run->request->switches_on_signal ? rotate(run)
						: !failed(ringtap_recorder_snapshot(run->recorder));
}

static void list_events(struct record_run *run)
{
	const struct ringtap_event *event;

	for (uint32_t i = 0; (event = ringtap_session_event(run->session, i)); i++)
		say("%s", event->name);
}

/* An invalid control command is reported, and does not end the recording. */
static bool obey(struct record_run *run, char *line)
{
	char *rest;
	const char *verb = strtok_r(line, " \t\r", &rest), *name = strtok_r(NULL, "\r", &rest);
	bool succeeded = true;

	if (!verb)
		return true;
	if (strcmp(verb, "enable") == 0 || strcmp(verb, "disable") == 0) {
		if (!failed(ringtap_session_enable(run->session, name, verb[0] == 'e')) &&
		    !run->began)
			run->began = monotonic_now();
	} else if (strcmp(verb, "snapshot") == 0) {
		succeeded = take_snapshot(run);
	} else if (strcmp(verb, "stop") == 0) {
		run->is_over = true;
	} else if (strcmp(verb, "evlist") == 0) {
		list_events(run);
	} else if (strcmp(verb, "ping") != 0) {
		say("--control: '%s' is not a command: use enable, disable, snapshot, stop, ping or evlist",
		    verb);
	}
	control_acknowledge(&run->control);
	return succeeded;
}

/* Shortens `*timeout`, in milliseconds, so as to wake when `span` has passed since `start`. */
static bool has_passed(uint64_t start, uint64_t span, int *timeout)
{
	if (!span || !start)
		return false;
	uint64_t passed = monotonic_now() - start;

	if (passed < span && (span - passed) / 1000000 < (uint64_t)*timeout)
		*timeout = (int)((span - passed) / 1000000) + 1;
	return passed >= span;
}

static bool heed_limits(struct record_run *run, uint64_t started, int *timeout)
{
	const struct record_request *request = run->request;
	const struct ringtap_recorder_sizes *status =
		run->recorder ? ringtap_recorder_status(run->recorder) : NULL;

	if (!run->began && has_passed(started, request->delay, timeout)) {
		run->began = monotonic_now();
		if (failed(ringtap_session_enable(run->session, NULL, true)))
			return false;
	}
	if (status && request->max_size && status->total_size >= request->max_size) {
		if (!request->quiet)
			say("the recording has reached %s, the size given with --max-size",
			    figure_bytes(request->max_size).text);
		run->is_over = true;
	}
	if (launch_is_over(&run->launch) || has_passed(run->began, request->duration, timeout) ||
	    (!request->session.command && ringtap_session_ended(run->session)))
		run->is_over = true;
	if (run->is_over || !status)
		return true;
	if (has_passed(run->file_began, request->switch_time, timeout) ||
	    (request->switch_size && status->file_size >= request->switch_size))
		return rotate(run);
	return !ringtap_session_triggered(run->session) || take_snapshot(run);
}

static bool drain(struct record_run *run)
{
	return run->push ? push_drain(run->push) : !failed(ringtap_recorder_drain(run->recorder));
}

bool record_loop(struct record_run *run)
{
	const uint64_t started = run->file_began = monotonic_now();

	if (!run->request->session.starts_paused)
		run->began = started;
	for (int timeout = 0; !run->is_over;) {
		struct pollfd ready[] = {
			{ .fd = ringtap_session_fd(run->session), .events = POLLIN },
			{ .fd = run->launch.signals, .events = POLLIN },
			{ .fd = run->control.commands, .events = POLLIN },
		};

		poll(ready, COUNT_OF(ready), timeout);
		if (!drain(run) ||
		    (ready[1].revents && launch_take_signal(&run->launch) == SIGUSR2 &&
		     !take_snapshot(run)))
			return false;
		if (ready[2].revents)
			control_read(&run->control);
		for (char *line; (line = control_next(&run->control));)
			if (!obey(run, line))
				return false;
		timeout = 1000;
		if (!heed_limits(run, started, &timeout))
			return false;
		if (run->recorder)
			record_tend_files(run);
	}
	return true;
}
