/* Parsing a format with libtraceevent, which is not made for damaged ones. */
#include "tracepoint/format.h"

#include <event-parse.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/file.h"
#include "process/proc.h"
#include "tracepoint/grouping.h"

enum {
	FORMAT_SIZE_LIMIT = 256 * KIB,
	TRIAL_CPU_SECONDS = 2,
	TRIAL_LOOK_MILLISECONDS = 100,
	TRIAL_LIMIT = 8,
	TRIAL_ANSWER = STDERR_FILENO + 1 /* the descriptor to which a trial writes its verdict */
};

enum verdict {
	VERDICT_DAMAGED,
	VERDICT_PARSED,
	VERDICT_NO_MEMORY,
	VERDICT_STUCK
};

/* The library's parser keeps its place in globals of its own, so all recordings take turns. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

/*
 * Each line is `ADDRESS : "TEXT"`. The library's reader of these runs off the end of one that is
 * not, and it looks for a closing \n even before the start of a short text, so that gets one.
 */
static bool add_strings(struct tep_handle *library, struct cursor strings)
{
	AUTO_FREE char *lines = strndup((const char *)strings.at, cursor_left(&strings));

	if (!lines)
		return false;
	for (char *rest = lines, *line, *text; (line = strsep(&rest, "\n"));) {
		uint64_t address = strtoull(line, &text, 16);
		char longer[8];

		if (!starts_with(text, " : \"") || !ends_with(text + strlen(" : \""), "\""))
			continue;
		text += strlen(" : ");
		if (strlen(text) < strlen("\"\\n\"")) {
			snprintf(longer, sizeof(longer), "%.*s\\n\"", (int)strlen(text) - 1, text);
			text = longer;
		}
		if (tep_register_print_string(library, text, address))
			return false;
	}
	return true;
}

static bool parse_text(struct tracepoint_format *format,
		       const struct tracepoint_description *description)
{
	AUTO_FREE char *written =
		strndup((const char *)description->format.at, cursor_left(&description->format));
	AUTO(buffer_release) struct buffer text = { 0 };

	if (!written)
		return false;
	grouping_spell_out(written, &text);
	if (text.failed || !(format->library = tep_alloc()) ||
	    !add_strings(format->library, description->strings))
		return false;
	tep_set_long_size(format->library, description->long_size);
	tep_set_file_bigendian(format->library,
			       description->is_big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	/* Not its real system: for "ftrace", the library would take formats from the samples. */
	return !tep_parse_format(format->library, &format->event, (const char *)text.bytes,
				 text.size, "") &&
	       format->event && !((unsigned)format->event->flags & TEP_EVENT_FL_FAILED);
}

/* The library may take a failed allocation for bad syntax, or pass over it. errno shows it. */
static enum verdict parse(struct tracepoint_format *format,
			  const struct tracepoint_description *description)
{
	errno = 0;
	const bool is_parsed = parse_text(format, description);

	if (errno == ENOMEM)
		return VERDICT_NO_MEMORY;
	return is_parsed ? VERDICT_PARSED : VERDICT_DAMAGED;
}

static _Noreturn void end_trial(enum verdict verdict)
{
	_exit(write(TRIAL_ANSWER, &(uint8_t){ (uint8_t)verdict }, 1) != 1);
}

/* The library does not check all its allocations, so a crash may come from a failed one. */
static void end_crashed_trial(int number)
{
	(void)number;
	/* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): POSIX lets a handler read errno. */
	end_trial(errno == ENOMEM ? VERDICT_NO_MEMORY : VERDICT_DAMAGED);
}

static _Noreturn void run_trial(const struct tracepoint_description *description, int answer)
{
	struct tracepoint_format format = { 0 };
	sigset_t crashes;

	prctl(PR_SET_DUMPABLE, 0);
	setrlimit(RLIMIT_CPU, &(struct rlimit){ TRIAL_CPU_SECONDS, TRIAL_CPU_SECONDS });
	dup2(answer, TRIAL_ANSWER);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	signal(SIGABRT, end_crashed_trial); /* abort() unblocks it */
	signal(SIGSEGV, end_crashed_trial);
	sigemptyset(&crashes);
	sigaddset(&crashes, SIGSEGV);
	pthread_sigmask(SIG_UNBLOCK, &crashes, NULL);
	const enum verdict verdict = parse(&format, description);

	tracepoint_format_release(&format);
	end_trial(verdict);
}

/* The child starts with all signals blocked, so its crash runs none of the program's handlers. */
static pid_t start_trial(const struct tracepoint_description *description, int answer)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t child = fork();

	if (!child)
		run_trial(description, answer);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return child;
}

/*
 * Parsing never sleeps. But not every allocator is ready for a fork, and a lock that another thread
 * held just then stays held in the child.
 */
static bool gets_stuck(pid_t child, int answer)
{
	while (poll(&(struct pollfd){ .fd = answer, .events = POLLIN }, 1,
		    TRIAL_LOOK_MILLISECONDS) < 1)
		if (proc_thread_state(child) == 'S')
			return true;
	return false;
}

/* Some damage makes the parser crash, spin or leak, so a child process tries it first. */
static enum verdict try_in_child(const struct tracepoint_description *description)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return errno == ENOMEM ? VERDICT_NO_MEMORY : VERDICT_DAMAGED;
	pid_t child = start_trial(description, ends[1]);
	uint8_t verdict = child < 0 && errno == ENOMEM ? VERDICT_NO_MEMORY : VERDICT_DAMAGED;

	close(ends[1]);
	if (child > 0 && gets_stuck(child, ends[0])) {
		kill(child, SIGKILL);
		verdict = VERDICT_STUCK;
	} else {
		file_read(ends[0], &verdict, 1);
	}
	close(ends[0]);
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	return verdict;
}

static bool parse_safely(struct tracepoint_format *format,
			 const struct tracepoint_description *description)
{
	enum verdict verdict = VERDICT_STUCK;

	pthread_mutex_lock(&parser_lock);
	for (int i = 0; i < TRIAL_LIMIT && verdict == VERDICT_STUCK; i++)
		verdict = try_in_child(description);
	if (verdict == VERDICT_PARSED)
		verdict = parse(format, description);
	pthread_mutex_unlock(&parser_lock);
	format->ran_out_of_memory |= verdict == VERDICT_NO_MEMORY;
	return verdict == VERDICT_PARSED;
}

/* The fields are still of use when the print format is not. */
static bool parse_fields(struct tracepoint_format *format,
			 struct tracepoint_description description)
{
	static const char empty[] = "\nprint fmt: \"\"\n";
	const unsigned char *start = description.format.at;
	const unsigned char *end =
		memmem(start, cursor_left(&description.format), empty, strlen("\nprint fmt:"));
	AUTO(buffer_release) struct buffer text = { 0 };

	if (!end)
		return false;
	buffer_add(&text, start, (size_t)(end - start));
	buffer_add(&text, empty, strlen(empty));
	description.format = cursor_over(text.bytes, text.size);
	description.strings = cursor_over(NULL, 0);
	format->ran_out_of_memory |= text.failed;
	return !text.failed && parse_safely(format, &description);
}

bool tracepoint_format_parse(struct tracepoint_format *format,
			     const struct tracepoint_description *description)
{
	if (cursor_left(&description->format) > FORMAT_SIZE_LIMIT ||
	    (description->long_size != 4 && description->long_size != 8))
		return false;
	format->swapped = description->format.swapped;
	format->long_size = description->long_size;
	if (!parse_safely(format, description))
		return !format->library && !format->ran_out_of_memory &&
		       parse_fields(format, *description);
	format->is_compiled = tracepoint_compile(format);
	return true;
}

void tracepoint_format_release(struct tracepoint_format *format)
{
	if (format->library)
		tep_free(format->library);
	vector_release(&format->steps);
	buffer_release(&format->texts);
	arena_release(&format->memory);
}
