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
	[RINGTAP_EVENT_TIME] = { "tool", "time", "Times, for 'ringtap stat' only" },
	[RINGTAP_EVENT_VENDOR] = { "pfm", "vendor", "The vendor's events, from libpfm4" },
};

static const struct flag flags[] = { { 0 } };

static const struct usage usage = {
	.command = "list",
	.synopsis = "[PATTERN|hw|sw|cache|pmu|probe|tracepoint|tool|vendor]...",
	.summary =
		"Shows the events that this machine offers to the flag -e: all, those of a\nkind, or those whose names match a pattern.",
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
	bool has_offered; /* the library has offered an event of that kind */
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

/* Only the names of tracepoints and probes hold a colon. */
static bool may_match(const char *pattern, const struct kind *kind)
{
	return !strchr(pattern, ':') || kind == &kinds[RINGTAP_EVENT_TRACEPOINT] ||
	       kind == &kinds[RINGTAP_EVENT_PROBE];
}

/* With a NULL name, returns whether any event of the current kind may match. */
static bool is_wanted(const struct listing *listing, const char *name, const char *detail)
{
	for (char **word = listing->words; *word; word++)
		if (names_kind(*word, listing->kind) ||
		    (is_pattern(*word) && may_match(*word, listing->kind) &&
		     (!name || matches(*word, name) || !strcasecmp(*word, detail))))
			return true;
	return !*listing->words;
}

static void show(void *context, const char *name, const char *detail)
{
	struct listing *listing = context;
	size_t width = strlen(name);

	listing->has_offered = true;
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

static bool is_named(const struct listing *listing)
{
	for (char **word = listing->words; *word; word++)
		if (names_kind(*word, listing->kind))
			return true;
	return false;
}

/* Whether what stood in the way of the current kind of event bears on the request. */
static bool is_worth_saying(const struct listing *listing, const struct ringtap_error *error)
{
	if (is_named(listing) || ringtap_error_code(error) == RINGTAP_ERROR_NO_MEMORY)
		return true;
	if (listing->kind == &kinds[RINGTAP_EVENT_VENDOR])
		return false;
	/* A kind that was listed in spite of the trouble matters only if some of it matched. */
	return !listing->has_offered || listing->last_shown == listing->kind;
}

/* Says each distinct trouble once, and frees them. Returns whether there was any. */
static bool say_troubles(struct ringtap_error **troubles, size_t count)
{
	bool has_any = false;

	for (size_t i = 0; i < count; i++) {
		for (size_t j = i + 1; troubles[i] && j < count; j++) {
			if (troubles[j] && !strcmp(ringtap_error_message(troubles[i]),
						   ringtap_error_message(troubles[j]))) {
				ringtap_error_free(troubles[j]);
				troubles[j] = NULL;
			}
		}
		has_any |= failed(troubles[i]);
	}
	return has_any;
}

int command_list(int argc, char **argv)
{
	int key = flags_next(&usage, argc, argv);

	if (key != FLAGS_END)
		return key == FLAGS_HELP ? 0 : STATUS_USAGE;

	struct listing listing = { .words = argv + optind };
	struct ringtap_error *troubles[COUNT_OF(kinds)] = { 0 };

	for (unsigned kind = 0; kind < COUNT_OF(kinds); kind++) {
		listing.kind = &kinds[kind];
		listing.has_offered = false;
		if (!is_wanted(&listing, NULL, NULL))
			continue;
		struct ringtap_error *error = ringtap_events_offered(kind, show, &listing);

		if (error && is_worth_saying(&listing, error))
			troubles[kind] = error;
		else
			ringtap_error_free(error);
	}
	fflush(stdout);
	if (!say_troubles(troubles, COUNT_OF(troubles)) && !listing.last_shown) {
		say("this machine offers no such event");
		say("'ringtap list' shows all that it has; virtual machines often have no hardware events");
	}
	return listing.last_shown ? 0 : STATUS_FAILED;
}
