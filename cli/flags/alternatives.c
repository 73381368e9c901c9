#include "flags/alternatives.h"

#include <string.h>

#include "cli.h"

/* Both lists are separated by spaces. */
static const struct alternative {
	const char *commands;
	const char *words;
	const char *advice;
} alternatives[] = {
	{ "", "inject", "leave that step out: ringtap reads a JIT's dump and perf map itself" },
	{ "", "archive buildid-cache",
	  "a recording holds its functions' names, and 'ringtap embed' adds inlined ones and lines" },
	{ "", "evlist buildid-list",
	  "'ringtap info' shows the events, and 'ringtap dump' all else" },
	{ "", "probe",
	  "name the probe as an event: ringtap record -e kprobe:FUNCTION, or -e uprobe:PATH:FUNCTION" },
	{ "", "timechart",
	  "'ringtap record --off-cpu' shows where threads wait, and for how long" },
	{ "", "ftrace",
	  "record tracepoints, as with -e 'syscalls:*', and print them with 'ringtap script'" },
	{ "", "mem c2c",
	  "'ringtap record -d -W -e EVENT' records accesses to memory, and 'ringtap script -F +addr' prints them" },
	{ "", "data", "'ringtap export' and 'ringtap report --json' write other formats" },

	{ "record", "-n --no-samples", "'ringtap stat' counts without sampling" },
	{ "record", "-B --no-buildid --buildid-all",
	  "leave it out: build ids come with the mappings, and take no pass over the file" },
	{ "record", "-f --force",
	  "leave it out: an earlier file is kept, with .old after its name" },
	{ "record", "--group", "put the events in braces, as in -e '{cycles,instructions}'" },
	{ "record", "--user-callchains", "--all-user leaves out the kernel" },

	{ "report script", "-D --dump-raw-trace", "'ringtap dump' shows every record" },
	{ "report script", "-I --show-info --stats",
	  "'ringtap info' describes the recording and counts its samples" },
	{ "report script", "-k --vmlinux --kallsyms",
	  "leave it out: a recording holds the names of the kernel's functions" },
	{ "report", "--gtk",
	  "--tui explores it in the terminal, and 'ringtap export -o report.html' in a browser" },
	{ "report", "-p --parent",
	  "--focus keeps the stacks through a function, and --pid chooses processes" },
	{ "report", "--show-total-period", "-F +period adds that column" },
	{ "report", "-M --disassembler-style", "leave it out: ringtap does not disassemble" },
	{ "report", "--group", "leave it out: each event gets a table of its own" },
	{ "report", "--symbol-filter", "-S chooses functions by name" },
	{ "report", "--max-stack", "--percent-limit shortens the tree, and -g none leaves it out" },
	{ "script", "report flamegraph stackcollapse gecko",
	  "'ringtap export' writes flame graphs, folded stacks and the Firefox Profiler's format" },

	{ "stat", "--per-cache --per-cluster", "--per-core and --per-die are the nearest" },
	{ "record stat top", "--pfm-events", "-e takes libpfm4's names" },
	{ "stat", "-M --metrics --topdown --metric-only",
	  "ringtap has no vendor's metrics: -d adds the caches, and -e takes the vendor's events" },
	{ "stat", "--all-user --all-kernel", "add :u or :k to the events, as in -e cycles:u" },
	{ "stat", "--pre --post --sync -S",
	  "repeat ringtap stat in a shell's loop, and gather the runs with -o FILE --append" },
	{ "stat", "--table", "leave it out: -r shows the mean and its spread" },
	{ "stat", "--log-fd", "write -o /dev/fd/N" },
	{ "stat", "-v --verbose", "-x , also shows for how long each event had a counter" },

	{ "top", "-n --show-nr-samples --children --no-children",
	  "leave it out; 'ringtap record' and then 'ringtap report' have it" },
};

static bool is_listed(const char *list, const char *word)
{
	for (; *list; list += strspn(list, " ")) {
		size_t length = strcspn(list, " ");

		if (length == strlen(word) && !strncmp(list, word, length))
			return true;
		list += length;
	}
	return false;
}

const char *alternative_to(const char *command, const char *word)
{
	for (const struct alternative *one = alternatives;
	     one < alternatives + COUNT_OF(alternatives); one++)
		if ((command ? is_listed(one->commands, command) : !*one->commands) &&
		    is_listed(one->words, word))
			return one->advice;
	return NULL;
}
