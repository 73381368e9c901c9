/* Dispatches to a command, and checks that its output was written. */
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>

#include "flags/alternatives.h"
#include "terminal/text.h"

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
	bool launches; /* it spawns a child, which must inherit our signal state unchanged */
};

static const struct command commands[] = {
	{ "record", command_record, "Run a command and record where its time goes", true },
	{ "report", command_report, "Show the hottest functions and the call tree", false },
	{ "annotate", command_annotate, "Show the hottest lines and instructions", false },
	{ "export", command_export, "Write a flame graph, or stacks for other tools", false },
	{ "top", command_top, "Show the hottest functions live", true },
	{ "stat", command_stat, "Count events, as perf stat does", true },
	{ "trace", command_trace, "Show system calls, without stopping the program", true },
	{ "sched", command_sched, "Show how long threads waited for a CPU", true },
	{ "lock", command_lock, "Show the locks that threads waited for", true },
	{ "kvm", command_kvm, "Show why virtual CPUs left their guests", true },
	{ "info", command_info, "Show what a recording holds and how healthy it is", false },
	{ "diff", command_diff, "Show what got slower or faster between two recordings", false },
	{ "script", command_script, "Print one sample after another, as perf script does", false },
	{ "dump", command_dump, "Show a recording's header and records, field by field", false },
	{ "embed", command_embed, "Store inlined frames and source lines in a recording", false },
	{ "list", command_list, "Show the events that this machine offers", false },
};

static void print_help(FILE *stream)
{
	fputs("Usage: ringtap COMMAND [FLAGS]\n\n"
	      "ringtap shows where a program spends its time, with whole stacks and no need for\n"
	      "frame pointers.\n\n"
	      "Commands:\n",
	      stream);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(stream, "  %-10s%s\n", commands[i].name, commands[i].summary);
	fputs("\nExamples:\n"
	      "  ringtap record -- ./server --port 80   Record a program into perf.data\n"
	      "  ringtap report                         See where the time went\n"
	      "  ringtap export -o flame.svg            Draw it, to open in a browser\n\n"
	      "'ringtap help COMMAND' lists a command's flags. 'ringtap --version' shows the version.\n",
	      stream);
}

/* Prints an error if there is no such command. */
static const struct command *find_command(const char *name)
{
	struct suggestion suggestion = { .word = name + strspn(name, "-") };

	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (!strcmp(commands[i].name, name))
			return &commands[i];
		suggestion_offer(&suggestion, commands[i].name);
	}
	if (alternative_to(NULL, name)) {
		say("%s is a command of perf that ringtap does not have", name);
		say("%s", alternative_to(NULL, name));
		return NULL;
	}
	suggestion_offer(&suggestion, "help");
	suggestion_offer(&suggestion, "version");
	say("'%s' is not a command", name);
	if (suggestion.name)
		say("did you mean 'ringtap %s'?", suggestion.name);
	else if (name[0] == '-')
		say("flags come after the command: 'ringtap --help' lists the commands");
	else
		say("'ringtap --help' lists the commands; to profile a program, use 'ringtap record'");
	return NULL;
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
}

static bool asks_for_version(const char *word)
{
	return !strcmp(word, "version") || !strcmp(word, "--version") || !strcmp(word, "-v") ||
	       !strcmp(word, "-V");
}

static int run_command(int argc, char **argv)
{
	const struct command *command = find_command(argv[0]);

	if (!command)
		return STATUS_USAGE;
	/* `ringtap report | head` ends quietly, even under a parent that ignores the signal. */
	if (!command->launches) {
		signal(SIGPIPE, SIG_DFL);
		/*
		 * Keep freed memory in the heap, so that growing tables reuse it without page
		 * faults.
		 */
		mallopt(M_MMAP_THRESHOLD, 4 << 20);
		mallopt(M_TRIM_THRESHOLD, 32 << 20);
	}
	return command->run(argc, argv);
}

static int run(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	if (asks_for_version(argv[1])) {
		printf("ringtap %s\n", ringtap_version());
		return 0;
	}
	if (!asks_for_help(argv[1]))
		return run_command(argc - 1, argv + 1);
	if (argc > 2 && !asks_for_help(argv[2]) && !asks_for_version(argv[2]))
		return run_command(2, (char *[]){ argv[2], "--help", NULL });
	print_help(stdout);
	return 0;
}

int main(int argc, char **argv)
{
	int status = run(argc, argv);

	return status || output_arrived() ? status : STATUS_FAILED;
}
