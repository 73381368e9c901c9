/* measure plain|peak|rings|orphans FILE COMMAND...: time(1) to the microsecond.
 *
 * Writes "WALL_SECONDS CPU_SECONDS KILOBYTES" to FILE, and exits with COMMAND's status.
 * The CPU time is that of this process and all below it. The mode says what KILOBYTES is:
 *
 *   plain  zero
 *   peak   the peak resident size of COMMAND alone; rusage would give its largest child's
 *   rings  the resident size of the perf_event rings of our parent, which is a recorder
 *
 * `orphans` is as `plain`, but also waits for and counts the children that COMMAND leaves behind.
 */
#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double cpu_seconds(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* Sums the first line that starts with `field` after each line that contains `heading`. */
static long sum_field(pid_t pid, const char *name, const char *heading, const char *field)
{
	char path[64], line[512];
	bool wanted = false;
	long sum = 0;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	FILE *file = fopen(path, "re");
	if (!file)
		err(EXIT_FAILURE, "%s", path);
	while (fgets(line, sizeof(line), file)) {
		if (strstr(line, heading)) {
			wanted = true;
		} else if (wanted && strncmp(line, field, strlen(field)) == 0) {
			sum += atol(line + strlen(field));
			wanted = false;
		}
	}
	fclose(file);
	return sum;
}

static pid_t launch(char **command, bool traced)
{
	pid_t child = fork();

	if (child < 0)
		err(EXIT_FAILURE, "fork");
	if (child > 0)
		return child;
	if (traced && ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0)
		err(EXIT_FAILURE, "ptrace");
	execvp(command[0], command);
	err(127, "%s", command[0]);
}

/* A traced child stops on its way out, at the last moment when it still has its memory. */
static int wait_for(pid_t child, long *peak)
{
	for (;;) {
		int status;

		if (waitpid(child, &status, 0) < 0)
			err(EXIT_FAILURE, "waitpid");
		if (!WIFSTOPPED(status))
			return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		if (status >> 16 == PTRACE_EVENT_EXIT)
			*peak = sum_field(child, "status", "Name:", "VmHWM:");

		long forwarded = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
		ptrace(PTRACE_SETOPTIONS, child, NULL, (long)PTRACE_O_TRACEEXIT);
		ptrace(PTRACE_CONT, child, NULL, forwarded);
	}
}

int main(int argc, char **argv)
{
	long kilobytes = 0;

	if (argc < 4)
		errx(2, "usage: measure plain|peak|rings|orphans FILE COMMAND...");

	bool adopts = strcmp(argv[1], "orphans") == 0;
	if (adopts && prctl(PR_SET_CHILD_SUBREAPER, 1L) < 0)
		err(EXIT_FAILURE, "prctl");

	double start = now();
	int status = wait_for(launch(&argv[3], strcmp(argv[1], "peak") == 0), &kilobytes);
	double wall = now() - start;

	while (adopts && wait(NULL) > 0)
		continue;
	if (strcmp(argv[1], "rings") == 0)
		kilobytes = sum_field(getppid(), "smaps", "[perf_event]", "Rss:");

	FILE *file = fopen(argv[2], "we");
	if (!file)
		err(EXIT_FAILURE, "%s", argv[2]);
	fprintf(file, "%.6f %.6f %ld\n", wall,
		cpu_seconds(RUSAGE_SELF) + cpu_seconds(RUSAGE_CHILDREN), kilobytes);
	if (fclose(file))
		err(EXIT_FAILURE, "%s", argv[2]);
	return status;
}
