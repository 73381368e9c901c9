/* One recording from start to finish, in a single call without the GIL. */
#include "native.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct job {
	struct ringtap_session_options sampling;
	struct ringtap_recorder_options output;
	const char *event_names; /* may be NULL */
	char **argv;		 /* empty unless a command is recorded */
	/* A socket. It gets the command's pid, or 0, at the start, and is readable at the end. */
	int channel;

	struct ringtap_events *events;
	struct ringtap_command *command;
	struct ringtap_session *session;
	struct ringtap_recorder *recorder;
};

static __thread bool is_spawning;

/* Python ignores these signals, and a command would inherit that. */
static void restore_signals(void)
{
	if (!is_spawning)
		return;
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
}

static void add_fork_handler(void)
{
	pthread_atfork(NULL, NULL, restore_signals);
}

static struct ringtap_error *spawn(struct job *job)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, add_fork_handler);
	is_spawning = true;
	struct ringtap_error *error = ringtap_command_spawn(job->argv, NULL, &job->command);

	is_spawning = false;
	job->sampling.command = job->command;
	job->output.command_line = (const char *const *)job->argv;
	return error;
}

static struct ringtap_error *open_all(struct job *job)
{
	struct ringtap_error *error = ringtap_events_new(&job->events);

	if (!error && job->event_names)
		error = ringtap_events_add(job->events, job->event_names);
	if (!error && job->argv[0])
		error = spawn(job);
	job->sampling.events = job->events;
	error = error ?: ringtap_session_open(&job->sampling, &job->session);
	return error ?: ringtap_recorder_open(job->session, &job->output, &job->recorder);
}

static void abandon_command(const struct job *job)
{
	if (!job->command)
		return;
	kill(ringtap_command_pid(job->command), SIGKILL);
	while (waitpid(ringtap_command_pid(job->command), NULL, 0) < 0 && errno == EINTR)
		continue;
}

/* A command that cannot run leaves an earlier file in its place. */
static struct ringtap_error *begin(struct job *job)
{
	struct ringtap_error *error = open_all(job) ?: ringtap_session_start(job->session);

	if (error || (job->command && (error = ringtap_command_run(job->command))))
		return error;
	if ((error = ringtap_recorder_start(job->recorder)))
		abandon_command(job);
	return error;
}

static struct ringtap_error *drain_until_stopped(struct job *job)
{
	struct pollfd ready[] = { { .fd = job->channel, .events = POLLIN },
				  { .fd = ringtap_session_fd(job->session), .events = POLLIN } };
	struct ringtap_error *error = NULL;

	while (!error && !ready[0].revents && !ringtap_session_ended(job->session)) {
		poll(ready, sizeof(ready) / sizeof(ready[0]), -1);
		error = ringtap_recorder_drain(job->recorder);
	}
	return error ?: ringtap_recorder_finish(job->recorder);
}

static struct ringtap_error *run(struct job *job)
{
	struct ringtap_error *error = begin(job);

	if (!error) {
		const int32_t pid = job->command ? ringtap_command_pid(job->command) : 0;

		send(job->channel, &pid, sizeof(pid), MSG_NOSIGNAL);
		error = drain_until_stopped(job);
	}
	ringtap_recorder_close(job->recorder);
	ringtap_session_close(job->session);
	ringtap_command_free(job->command);
	ringtap_events_free(job->events);
	return error;
}

static void release_words(struct job *job)
{
	free(job->argv);
}

static bool take_words(struct job *job, PyObject *words)
{
	if (!(job->argv = calloc((size_t)PyTuple_Size(words) + 1, sizeof(*job->argv))))
		return PyErr_NoMemory();
	for (Py_ssize_t i = 0; i < PyTuple_Size(words); i++)
		if (PyBytes_AsStringAndSize(PyTuple_GetItem(words, i), &job->argv[i], NULL))
			return false;
	return true;
}

static PyObject *record(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords)
{
	static char *names[] = { "path",    "command",	 "pids",       "tids",
				 "events",  "frequency", "period",     "call_graph",
				 "off_cpu", "user_only", "ring_pages", "compression_level",
				 "channel", NULL };
	__attribute__((cleanup(release_words))) struct job job = {
		.sampling = { .size = sizeof(job.sampling), .log = log_message },
		.output = { .size = sizeof(job.output) },
	};
	unsigned long long frequency, period, ring_pages;
	int call_graph, off_cpu, user_only;
	PyObject *words;

	if (!PyArg_ParseTupleAndKeywords(
		    arguments, keywords, "yO!zzzKKippKii:record", names, &job.output.path,
		    &PyTuple_Type, &words, &job.sampling.pids, &job.sampling.tids, &job.event_names,
		    &frequency, &period, &call_graph, &off_cpu, &user_only, &ring_pages,
		    &job.output.compression_level, &job.channel) ||
	    !take_words(&job, words))
		return NULL;
	job.sampling.frequency = frequency;
	job.sampling.period = period;
	job.sampling.call_graph = (enum ringtap_call_graph)call_graph;
	job.sampling.off_cpu = off_cpu;
	job.sampling.user_only = user_only;
	job.sampling.ring_pages = (size_t)ring_pages;
	return failed(WITHOUT_GIL(run(&job))) ? NULL : new_none();
}

PyMethodDef record_functions[] = {
	{ "record", (PyCFunction)(void (*)(void))record, METH_VARARGS | METH_KEYWORDS, NULL },
	{ 0 },
};
