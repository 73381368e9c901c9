/* The flags that all commands on intervals have. */
#include <string.h>

#include "intervals/watch.h"
#include "record/values.h"
#include "terminal/result.h"
#include "terminal/text.h"

const struct flag watch_flags[] = {
	{ 'o', "output", "FILE", "Write to this file" },
	{ FLAG_WATCH_JSON, "json", NULL, "Write JSON, with times in nanoseconds" },
	{ FLAG_WATCH_HISTOGRAM, "histogram", NULL, "Draw how the times of each row are spread" },
	{ FLAG_WATCH_MAX_STACK, "max-stack", "N", "Show at most so many frames of a stack" },
	{ 0, NULL, NULL, "Reading a recording" },
	{ 'i', "input", "FILE", "Read this one, or - for the standard input" },
	{ FLAG_WATCH_TIME, "time", "RANGE", "Use what began in START,END in seconds, or 0%-10%" },
	{ FLAG_WATCH_SYMFS, "symfs", "FOLDER",
	  "Look for binaries and debug files under this folder" },
	{ 0 },
};

const struct flag watch_target_flags[] = {
	{ 0, NULL, NULL, "What to watch, other than a command" },
	{ 'p', "pid", "PIDS", "These processes, also of a recording" },
	{ 't', "tid", "TIDS", "These threads, likewise" },
	{ 'u', "uid", "USER", "Every process of a user" },
	{ 'G', "cgroup", "NAMES", "These cgroups" },
	{ 'a', "all-cpus", NULL, "The whole machine" },
	{ 0, NULL, NULL, "While watching" },
	{ FLAG_WATCH_NO_INHERIT, "no-inherit", NULL,
	  "Leave out child processes, and threads that start later" },
	{ FLAG_CALL_GRAPH, "call-graph", "MODE",
	  "dwarf[,BYTES], fp or none, as for 'ringtap record'" },
	{ 'm', "mmap-pages", "N", "The size of each ring, in pages or as 16M" },
	{ FLAG_AS_USER, "as-user", "[=USER]",
	  "As root, run the command as USER (default: who ran sudo)" },
	{ 0 },
};

static bool take_live_flag(struct watch *watch, int key, const char *spelling)
{
	watch->live_flag = spelling;
	if (key == 'm')
		return parse_ring_sizes(&watch->session_options);
	return selection_take_flag(&watch->selection, key == FLAG_WATCH_NO_INHERIT ? 'i' : key) &&
	       selection_take_sampling_flag(&watch->selection, key);
}

static bool take_flag(struct watch *watch, int key)
{
	switch (key) {
	case 'o':
		watch->output = optarg;
		return true;
	case FLAG_WATCH_JSON:
		return watch->json = true;
	case FLAG_WATCH_HISTOGRAM:
		return watch->shows_histograms = true;
	case FLAG_WATCH_MAX_STACK:
		return parse_count("--max-stack", optarg, 1, UINT32_MAX, &watch->max_stack);
	case 'i':
		return reading_take_flag(&watch->reading, key);
	case FLAG_WATCH_TIME:
		return reading_add_clause(&watch->reading, RINGTAP_CLAUSE_TIME, optarg);
	case FLAG_WATCH_SYMFS:
		return reading_take_symfs(&watch->reading);
	case 'p':
	case 't':
		return selection_take_flag(&watch->selection, key);
	case 'u':
		return take_live_flag(watch, key, "-u");
	case 'G':
		return take_live_flag(watch, key, "-G");
	case 'a':
		return take_live_flag(watch, key, "-a");
	case 'm':
		return take_live_flag(watch, key, "-m");
	case FLAG_WATCH_NO_INHERIT:
		return take_live_flag(watch, key, "--no-inherit");
	case FLAG_CALL_GRAPH:
		return take_live_flag(watch, key, "--call-graph");
	case FLAG_AS_USER:
		return take_live_flag(watch, key, "--as-user");
	default:
		return key != FLAGS_WRONG && watch->take_flag(watch, key);
	}
}

bool watch_is_live(const struct watch *watch)
{
	return watch->is_live_only || (!watch->reading.path &&
				       (watch->command || selection_has_target(&watch->selection)));
}

static bool settle_reading(struct watch *watch)
{
	const struct ringtap_session_options *target = &watch->session_options;
	struct reading *reading = &watch->reading;

	if (watch->command || watch->live_flag) {
		say("%s is for watching, and a recording is being read",
		    watch->command ? "a command" : watch->live_flag);
		say("leave out one of the two; 'ringtap %s --help' has examples",
		    watch->usage->command);
		return false;
	}
	if (watch->output && result_would_replace(watch->output, reading_path(reading)))
		return refuse("-o names the recording that is being read", "choose another file");
	return (!target->pids || reading_add_clause(reading, RINGTAP_CLAUSE_PID, target->pids)) &&
	       (!target->tids || reading_add_clause(reading, RINGTAP_CLAUSE_TID, target->tids));
}

int watch_parse(struct watch *watch, int argc, char **argv)
{
	for (int key; (key = flags_next(watch->usage, argc, argv)) != FLAGS_END;) {
		if (key == FLAGS_HELP)
			return key;
		if (!take_flag(watch, key))
			return FLAGS_WRONG;
	}
	const struct reading *reading = &watch->reading;

	watch->command = optind < argc ? argv + optind : NULL;
	if (!selection_check_user(&watch->selection, watch->command) || !watch->prepare(watch))
		return FLAGS_WRONG;
	if (!watch_is_live(watch))
		return settle_reading(watch) ? 0 : FLAGS_WRONG;
	return (!reading->path && !reading->symfs && !reading->clauses) ||
			       refuse("-i, --time and --symfs are for a recording, and this watches live",
				      "leave them out, or record first")
		       ? 0
		       : FLAGS_WRONG;
}

int watch_find_action(const struct usage *usage, const char *const *actions, int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "";
	struct suggestion suggestion = { .word = word };
	char choices[64] = "";

	if (!strcmp(word, "--help") || !strcmp(word, "-h"))
		return flags_next(usage, argc, argv);
	for (int i = 0; actions[i]; i++) {
		if (!strcmp(actions[i], word))
			return i;
		suggestion_offer(&suggestion, actions[i]);
		snprintf(strchr(choices, '\0'), sizeof(choices) - strlen(choices), "%s%s",
			 !i		  ? ""
			 : actions[i + 1] ? ", "
					  : " or ",
			 actions[i]);
	}
	if (*word && *word != '-')
		say("ringtap %s has no action '%s'", usage->command, word);
	else
		say("ringtap %s needs an action before any flag", usage->command);
	if (suggestion.name && *word)
		say("did you mean '%s'?", suggestion.name);
	else
		say("write %s; 'ringtap %s --help' has examples", choices, usage->command);
	return FLAGS_WRONG;
}
