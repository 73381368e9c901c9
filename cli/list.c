/* `ringtap list`: the events that this machine offers. */
#include <fnmatch.h>
#include <string.h>

#include <ringtap/events.h>

#include "flags/flags.h"
#include "terminal/text.h"

enum {
	NAME_WIDTH = 34
};

static const struct kind {
	const char *word;
	const char *long_word;
	const char *heading;
} kinds[] = {
	[RINGTAP_EVENT_HARDWARE] = { "hw", "hardware", "Hardware events" },
	[RINGTAP_EVENT_CACHE] = { "cache", "hwcache", "Cache events" },
	[RINGTAP_EVENT_SOFTWARE] = { "sw", "software", "Software events" },
	[RINGTAP_EVENT_PMU] = { "pmu", "pmus", "Events of PMUs" },
	[RINGTAP_EVENT_PROBE] = { "probe", "probes", "Breakpoints and probes" },
	[RINGTAP_EVENT_TRACEPOINT] = { "tracepoint", "tracepoints", "Tracepoints" },
};

static const struct flag flags[] = { { 0 } };

static const struct usage usage = {
	.command = "list",
	.synopsis = "[PATTERN|hw|sw|cache|pmu|probe|tracepoint]...",
	.summary =
		"Shows the events that this machine offers to 'ringtap record -e': all, those of a\nkind, or those whose names match a pattern.",
	.flags = { flags },
	.examples = "ringtap list sw\n"
		    "ringtap list faults\n"
		    "sudo ringtap list 'sched:*'",
	.lacking = " -d -j -v --deprecated --desc --details --json --long-desc --raw-dump --unit ",
	.takes_arguments = true,
};

struct listing {
	char **words; /* the search words, NULL-terminated */
	const struct kind *kind;
	const struct kind *last_shown;
};

static bool names_kind(const char *word, const struct kind *kind)
{
	return !strcasecmp(word, kind->word) || !strcasecmp(word, kind->long_word);
}

static bool is_pattern(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (names_kind(word, &kinds[i]))
			return false;
	return true;
}

static bool matches(const char *pattern, const char *text)
{
	return strcasestr(text, pattern) || !fnmatch(pattern, text, FNM_CASEFOLD);
}

/* With a NULL name, returns whether any event of the current kind may match. */
static bool is_wanted(const struct listing *listing, const char *name, const char *detail)
{
	for (char **word = listing->words; *word; word++)
		if (names_kind(*word, listing->kind) ||
		    (is_pattern(*word) &&
		     (!name || matches(*word, name) || !strcasecmp(*word, detail))))
			return true;
	return !*listing->words;
}

static void show(void *context, const char *name, const char *detail)
{
	struct listing *listing = context;
	size_t width = strlen(name);

	if (!is_wanted(listing, name, detail))
		return;
	if (listing->last_shown != listing->kind)
		printf("%s%s:\n", listing->last_shown ? "\n" : "", listing->kind->heading);
	listing->last_shown = listing->kind;
	fputs("  ", stdout);
	text_print(stdout, name);
	if (*detail)
		printf("%*s", width < NAME_WIDTH ? (int)(NAME_WIDTH - width) : 1, "");
	text_print(stdout, detail);
	putchar('\n');
}

int command_list(int argc, char **argv)
{
	int key = flags_next(&usage, argc, argv);

	if (key != FLAGS_END)
		return key == FLAGS_HELP ? 0 : STATUS_USAGE;

	struct listing listing = { .words = argv + optind };
	struct ringtap_error *trouble = NULL;

	for (unsigned kind = 0; kind < COUNT_OF(kinds); kind++) {
		listing.kind = &kinds[kind];
		if (!is_wanted(&listing, NULL, NULL))
			continue;
		struct ringtap_error *error = ringtap_events_offered(kind, show, &listing);

		if (trouble)
			ringtap_error_free(error);
		else
			trouble = error;
	}
	fflush(stdout);
	if (!failed(trouble) && !listing.last_shown) {
		say("this machine offers no such event");
		say("'ringtap list' shows all that it has; virtual machines often have no hardware events");
	}
	return listing.last_shown ? 0 : STATUS_FAILED;
}
