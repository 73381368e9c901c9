/* The main flow of `ringtap stat`. */
#include "stat/stat.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "terminal/descriptors.h"
#include "terminal/result.h"
#include "terminal/sudo.h"
#include "watching/launch.h"

enum {
	STATUS_TERMINATED = 128 + SIGTERM,
	LOOK_AGAIN = 100 /* milliseconds between checks that a target still exists */
};

struct stat_run {
	struct stat_request request;
	struct launch launch;
	struct ringtap_counters *counters;
	struct stat_results results;
	FILE *stream;
	bool has_opened; /* in this run or an earlier one */
	/* Of the present run: */
	uint64_t began;
	uint64_t last_read;
	uint64_t intervals;
	int64_t followed_time; /* the index of a time event that is read at every look, or -1 */
};

/* stderr gets a buffered stream, so that the command's output does not land inside our lines. */
static bool open_output(struct stat_run *run)
{
	const char *path = run->request.path;
	bool is_file = path && !names_standard_output(path);
	enum ringtap_file_use use = run->request.appends ? RINGTAP_FILE_APPEND : RINGTAP_FILE_WRITE;
	int fd;
	char date[32];

	if (!is_file)
		fd = fcntl(path ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (failed(ringtap_file_open(path, use, sudo_owner(), &fd)))
		return false;
	if (!(run->stream = fdopen(fd, "w"))) {
		say("cannot write to %s: %s", path ?: "stderr", strerror(errno));
		say("name another place with -o");
		return false;
	}
	if (is_file && run->request.layout != LAYOUT_JSON)
		fprintf(run->stream, "# started on %s\n", ctime_r(&(time_t){ time(NULL) }, date));
	return true;
}

static bool flush_output(struct stat_run *run)
{
	if (!fflush(run->stream) && !ferror(run->stream))
		return true;
	if (errno != EPIPE) {
		say("cannot write the counts: %s", strerror(errno));
		say("check that the place they are sent to is open and has room");
	}
	return false;
}

/* A pidfd tells a zombie from a live process, which kill() cannot. Threads have no pidfd. */
static bool has_exited(pid_t id, bool is_process)
{
	int fd = is_process ? (int)syscall(SYS_pidfd_open, id, 0) : -1;

	if (fd < 0)
		return kill(id, 0) && errno == ESRCH;
	bool exited = is_readable(fd, 0);

	close(fd);
	return exited;
}

static bool have_exited(const char *ids, bool are_processes)
{
	char id[32];

	while (ids) {
		ids = split_at_comma(ids, id, sizeof(id));
		if (!has_exited((pid_t)strtol(id, NULL, 10), are_processes))
			return false;
	}
	return true;
}

static bool is_over(const struct stat_run *run)
{
	const struct ringtap_session_options *session = &run->request.session;

	if (run->request.command || run->launch.was_interrupted)
		return launch_is_over(&run->launch);
	return (session->pids || session->tids) && have_exited(session->pids, true) &&
	       have_exited(session->tids, false);
}

static bool take_reading(struct stat_run *run)
{
	uint64_t now = monotonic_now();

	series_add(&run->results.elapsed, (double)(now - run->last_read));
	run->last_read = now;
	if (run->counters && !results_read(&run->results, run->counters, &run->request))
		return false;
	if (!run->request.interval)
		return true;
	stat_print_interval(run->stream, &run->request, &run->results, run->intervals++,
			    now - run->began);
	results_clear(&run->results);
	return flush_output(run);
}

/* Intervals end at fixed multiples of their length. A missed one is merged into the next. */
static uint64_t next_reading(const struct stat_run *run)
{
	uint64_t interval = run->request.interval;

	return interval ? run->last_read + interval - ((run->last_read - run->began) % interval)
			: UINT64_MAX;
}

/* Waits for a signal, for the time `due`, or for the next look at the target. */
static void pause_until(struct stat_run *run, uint64_t due)
{
	uint64_t now = monotonic_now(), wait = due > now ? ((due - now) / MILLISECOND) + 1 : 0;

	if (is_readable(run->launch.signals, wait < LOOK_AGAIN ? (int)wait : LOOK_AGAIN))
		launch_take_signal(&run->launch);
}

static uint64_t time_after(uint64_t start, uint64_t span)
{
	return span < UINT64_MAX - start ? start + span : UINT64_MAX;
}

/* Returns whether that much time has passed, and the run is still not over. */
static bool outlasts(struct stat_run *run, uint64_t span)
{
	uint64_t due = time_after(monotonic_now(), span);

	while (!is_over(run) && monotonic_now() < due)
		pause_until(run, due);
	return !is_over(run);
}

static bool enable(struct stat_run *run, bool enabled)
{
	return !run->counters || !failed(ringtap_counters_enable(run->counters, enabled));
}

/* With -D, waits and then starts the counters and the clock. */
static bool sit_out_delay(struct stat_run *run)
{
	if (!run->request.delay)
		return true;
	bool begins = outlasts(run, run->request.delay);

	if (!begins && run->request.layout == LAYOUT_TABLE)
		say("the run ended within the delay of -D, so nothing was counted");
	run->began = run->last_read = monotonic_now();
	return !begins || enable(run, true);
}

/* A process that is not our child takes its CPU time with it, so that is read at every look. */
static bool find_followed_time(struct stat_run *run)
{
	const struct ringtap_session_options *session = &run->request.session;
	const struct ringtap_count *count;

	if (!session->pids && !session->tids && !session->user && !session->per_thread)
		return true;
	for (uint32_t i = 0; !failed(ringtap_counters_read(run->counters, i, &count)); i++) {
		if (!count)
			return true;
		if (count->is_time && count->is_supported)
			run->followed_time = i;
	}
	return false;
}

static bool follow_time(struct stat_run *run)
{
	const struct ringtap_count *count;

	return run->followed_time < 0 ||
	       !failed(ringtap_counters_read(run->counters, (uint32_t)run->followed_time, &count));
}

enum ending {
	ENDING_FAILURE,
	ENDING_NATURAL, /* the target ended, or a signal came */
	ENDING_TIMEOUT,
	ENDING_LAST_INTERVAL
};

static enum ending count_to_end(struct stat_run *run)
{
	const struct stat_request *request = &run->request;
	uint64_t deadline = time_after(run->began, request->timeout ?: UINT64_MAX);

	while (!is_over(run)) {
		uint64_t now = monotonic_now(), due = next_reading(run);

		if (now >= deadline)
			return enable(run, false) && take_reading(run) ? ENDING_TIMEOUT
								       : ENDING_FAILURE;
		if (!(now >= due ? take_reading(run) : follow_time(run)))
			return ENDING_FAILURE;
		if (request->interval_limit && run->intervals == request->interval_limit)
			return enable(run, false) ? ENDING_LAST_INTERVAL : ENDING_FAILURE;
		pause_until(run, due < deadline ? due : deadline);
	}
	return ENDING_NATURAL;
}

/* Unlike launch_interrupt(), this lets the further runs of -r take place. */
static void end_command(struct stat_run *run)
{
	if (!run->request.command)
		return;
	pid_t pid = ringtap_command_pid(run->launch.command);

	kill(pid, SIGTERM);
	if (outlasts(run, PATIENCE * MILLISECOND))
		say("%s (process %d) has not ended on the SIGTERM of --timeout: waiting for it",
		    run->launch.name, pid);
}

static bool open_counters(struct stat_run *run)
{
	struct stat_request *request = &run->request;
	struct ringtap_session_options *session = &request->session;
	RINGTAP_OPTIONS(ringtap_command_options, options, .user = request->selection.as_user);

	ringtap_counters_close(run->counters);
	run->counters = NULL;
	run->followed_time = -1;
	results_restart(&run->results);
	if (request->command && !launch_spawn(&run->launch, request->command, &options))
		return false;
	if (request->only_times)
		return true;
	bool has_target = selection_has_target(&request->selection);

	session->starts_paused = has_target || request->delay;
	session->command = has_target ? NULL : run->launch.command;
	/*
	 * Log only for the table layout. A program that parses the output sees the same in the
	 * events' names.
	 */
	session->log = request->layout == LAYOUT_TABLE && !run->has_opened ? say_logged : NULL;
	run->has_opened = true;
	return !failed(ringtap_counters_open(session, &run->counters)) && find_followed_time(run) &&
	       (!has_target || request->delay || enable(run, true));
}

static uint64_t nanoseconds_of(struct timeval time)
{
	return ((uint64_t)time.tv_sec * SECOND) + ((uint64_t)time.tv_usec * 1000);
}

static void take_usage(struct stat_run *run)
{
	uint64_t user = nanoseconds_of(run->launch.usage.ru_utime);
	uint64_t system = nanoseconds_of(run->launch.usage.ru_stime);

	run->results.user_time = (double)user;
	run->results.system_time = (double)system;
	if (run->counters && run->launch.has_ended)
		ringtap_counters_command_ended(run->counters, user, system);
}

/* Returns whether there are counts. */
static bool count_once(struct stat_run *run, int *status)
{
	*status = STATUS_RECORD_FAILED;
	if (!open_counters(run))
		return false;
	run->began = run->last_read = monotonic_now();
	if ((*status = launch_run(&run->launch)))
		return false;
	enum ending ending = sit_out_delay(run) ? count_to_end(run) : ENDING_FAILURE;

	if (ending == ENDING_TIMEOUT)
		end_command(run);
	*status = launch_await(&run->launch);
	/* A command that ends as it was told to has not failed. */
	if (ending == ENDING_TIMEOUT && *status == STATUS_TERMINATED &&
	    !run->launch.was_interrupted)
		*status = 0;
	take_usage(run);
	if (ending != ENDING_FAILURE && (ending != ENDING_NATURAL || take_reading(run)))
		return true;
	*status = STATUS_RECORD_FAILED;
	return false;
}

static int count(struct stat_run *run)
{
	int first_failure = 0;

	if (!open_output(run) || !launch_heed_signals(&run->launch, (const int[]){ 0 }))
		return STATUS_RECORD_FAILED;
	if (run->request.layout == LAYOUT_TABLE) {
		setlocale(LC_NUMERIC, run->request.has_plain_numbers ? "C" : "");
		selection_offer_user(&run->request.selection, run->request.command);
	}
	for (uint64_t i = 0; i < run->request.runs && !run->launch.was_interrupted &&
			     !run->launch.saw_interrupt_key;
	     i++) {
		int status;

		if (!count_once(run, &status))
			return status;
		first_failure = first_failure ?: status;
	}
	if (!run->request.interval)
		stat_print_summary(run->stream, &run->request, &run->results);
	return flush_output(run) ? first_failure : STATUS_RECORD_FAILED;
}

int command_stat(int argc, char **argv)
{
	struct stat_run run = { .launch = { .signals = -1 } };
	int status = STATUS_RECORD_FAILED;

	fill_standard_descriptors();

	int outcome = stat_parse(argc, argv, &run.request);

	if (outcome != FLAGS_WRONG)
		status = outcome == FLAGS_HELP ? 0 : count(&run);
	if (run.stream)
		fclose(run.stream);
	ringtap_counters_close(run.counters);
	results_release(&run.results);
	launch_release(&run.launch);
	selection_release(&run.request.selection);
	return status;
}
