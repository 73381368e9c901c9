/*
 * Flags and their values. One table for each command drives both parsing and --help. A function
 * that returns false has printed what is wrong and what to write instead.
 */
#pragma once

#include "cli.h"

/* Keys from here on are flags without a letter. */
enum {
	FLAG_LONG_ONLY = 256,
	FLAGS_END = -1,
	FLAGS_HELP = -2,
	FLAGS_WRONG = -3
};

struct flag {
	int key;	   /* its letter, or FLAG_LONG_ONLY + n; 0 for a heading */
	const char *name;  /* without dashes; may be NULL */
	const char *value; /* NULL for none, "FILE" if required, "[=N]" if optional */
	const char *help;  /* may hold newlines; NULL hides the flag */
};

struct usage {
	const char *command;  /* "report" */
	const char *synopsis; /* what follows "ringtap report " */
	const char *summary;
	/* Tables that each end with an entry of zeros; the rest of the array is NULL. */
	const struct flag *flags[6];
	const char *examples; /* one on each line */
	/*
	 * perf's flags for this command that ringtap lacks, each surrounded by spaces: " -x --long
	 * "
	 */
	const char *lacking;
	bool takes_arguments; /* otherwise anything after the flags is an error */
};

/*
 * Returns the key of the next flag, with its value in optarg. At FLAGS_END, optind is the first
 * argument. FLAGS_HELP and FLAGS_WRONG mean that the help or an error has been printed.
 */
int flags_next(const struct usage *usage, int argc, char **argv);

/* `flag` is for messages. A count may end in k, M or G, which are powers of 1000. */
bool parse_count(const char *flag, const char *text, uint64_t least, uint64_t most,
		 uint64_t *count);
/* The same, and it may end in Hz, kHz or MHz. */
bool parse_frequency(const char *flag, const char *text, uint64_t least, uint64_t most,
		     uint64_t *hertz);
/* Bytes, or with B, K, M or G, which are powers of 1024. `has_unit` may be NULL. */
bool parse_size(const char *flag, const char *text, uint64_t *bytes, bool *has_unit);
/* With ns, us, ms, s, m, h or d, or several as in 1m30s. A bare number counts in `unit`
 * nanoseconds. */
bool parse_duration(const char *flag, const char *text, uint64_t unit, uint64_t *nanoseconds);
/* From 0 to 100, with or without %. */
bool parse_percent(const char *flag, const char *text, double *percent);
/* The index of the word in the NULL-terminated `choices`, ignoring case and surrounding space. */
bool parse_choice(const char *flag, const char *text, const char *const *choices, int *index);

/*
 * The remaining functions print nothing. Whether the text is that word, ignoring case and
 * surrounding space.
 */
bool is_word(const char *text, const char *word);
/* Whether it is a unit of frequency, size or time. */
bool is_unit(const char *word);
/* For a flag that takes a size or a time. As in perf, 5m is minutes and 5M is megabytes. */
bool has_unit_of_time(const char *text);
