#include "flags/flags.h"

#include <ctype.h>
#include <string.h>

#include "flags/alternatives.h"
#include "terminal/text.h"

enum {
	MOST_FLAGS = 128,
	HELP_COLUMN = 31,
	LONGEST_SPELLING = 64
};

/* A command's flags in one list, with getopt's view of them. */
struct parser {
	const struct usage *usage;
	const struct flag *flags[MOST_FLAGS + 1];
	struct option options[MOST_FLAGS + 1];
	char letters[(3 * MOST_FLAGS) + 3];
};

static const struct flag help_flag = { 'h', "help", NULL, "Show this help" };

static bool has_letter(const struct flag *flag)
{
	return flag->key && flag->key < FLAG_LONG_ONLY;
}

static int argument_kind(const struct flag *flag)
{
	if (!flag->value)
		return no_argument;
	return flag->value[0] == '[' ? optional_argument : required_argument;
}

static void parser_init(struct parser *parser, const struct usage *usage)
{
	/* "+" stops at the first argument, and ":" turns off getopt's own messages. */
	*parser = (struct parser){ .usage = usage, .letters = "+:" };

	size_t count = 0;
	struct option *option = parser->options;
	char *letter = strchr(parser->letters, '\0');

	for (size_t i = 0; i < COUNT_OF(usage->flags) && usage->flags[i]; i++) {
		const struct flag *flag = usage->flags[i];

		for (; (flag->key || flag->help) && count < MOST_FLAGS - 1; flag++)
			parser->flags[count++] = flag;
	}
	parser->flags[count++] = &help_flag;
	for (size_t i = 0; i < count; i++) {
		const struct flag *flag = parser->flags[i];
		int kind = argument_kind(flag);

		if (flag->key && flag->name)
			*option++ = (struct option){ flag->name, kind, NULL, flag->key };
		if (!has_letter(flag))
			continue;
		*letter++ = (char)flag->key;
		if (kind != no_argument)
			*letter++ = ':';
		if (kind == optional_argument)
			*letter++ = ':';
	}
}

static const struct flag *find_key(const struct parser *parser, int key)
{
	for (const struct flag *const *flag = parser->flags; key && *flag; flag++) {
		if ((*flag)->key == key)
			return *flag;
	}
	return NULL;
}

static bool has_name(const struct parser *parser, const char *name)
{
	for (const struct option *option = parser->options; option->name; option++) {
		if (!strcmp(option->name, name))
			return true;
	}
	return false;
}

/* Indents each line to `column`. The first line already has `used` columns. */
static void print_lines(const char *text, int column, int used)
{
	for (; *text; used = 0) {
		int length = (int)strcspn(text, "\n");

		printf("%*s%.*s\n", length ? column - used : 0, "", length, text);
		text += length + (text[length] == '\n');
	}
}

static void print_flag(const struct flag *flag)
{
	int used = has_letter(flag) ? printf("  -%c", flag->key) : printf("    ");

	if (flag->name)
		used += printf("%s --%s", has_letter(flag) ? "," : " ", flag->name);
	if (flag->value)
		used += printf("%s%s", flag->value[0] == '[' ? "" : " ", flag->value);
	if (used > HELP_COLUMN - 2) {
		putchar('\n');
		used = 0;
	}
	print_lines(flag->help, HELP_COLUMN, used);
}

static void print_help(const struct parser *parser)
{
	const struct usage *usage = parser->usage;

	printf("Usage: ringtap %s %s\n\n", usage->command, usage->synopsis);
	print_lines(usage->summary, 0, 0);
	if (parser->flags[0]->key)
		printf("\nFlags:\n");
	for (const struct flag *const *flag = parser->flags; *flag; flag++) {
		const char *help = (*flag)->help;

		if (help && (*flag)->key)
			print_flag(*flag);
		else if (help)
			printf("\n%s%s\n", help, strchr(help, ':') ? "" : ":");
	}
	if (usage->examples) {
		printf("\nExamples:\n");
		print_lines(usage->examples, 2, 0);
	}
}

/* `word` is the flag or argument that was rejected. */
static int advise(const struct usage *usage, const char *word)
{
	const char *alternative = alternative_to(usage->command, word);

	if (alternative)
		say("%s", alternative);
	else
		say("'ringtap %s --help' lists the flags that it takes", usage->command);
	return FLAGS_WRONG;
}

static bool is_lacking(const struct usage *usage, const char *spelling)
{
	char word[LONGEST_SPELLING + 2];

	snprintf(word, sizeof(word), " %s ", spelling);
	return (usage->lacking && strstr(usage->lacking, word)) ||
	       alternative_to(usage->command, spelling);
}

static int refuse_unknown(const struct parser *parser, const char *spelling)
{
	const struct usage *usage = parser->usage;
	struct suggestion suggestion = { .word = spelling + strspn(spelling, "-") };

	if (is_lacking(usage, spelling)) {
		say("%s is a flag of perf %s that ringtap does not have", spelling, usage->command);
		return advise(usage, spelling);
	}
	say("%s has no flag %s", usage->command, spelling);
	for (const struct option *option = parser->options; option->name; option++)
		suggestion_offer(&suggestion, option->name);
	if (!suggestion.name)
		return advise(usage, spelling);
	say("did you mean --%s?", suggestion.name);
	return FLAGS_WRONG;
}

/* `spelling` is the long flag that getopt rejected, or empty for a short flag. */
static int refuse_flag(const struct parser *parser, const char *spelling)
{
	const struct flag *flag = find_key(parser, optopt);
	const char letter[] = { '-', (char)optopt, '\0' };

	if (!*spelling)
		spelling = letter;
	if (!flag)
		return refuse_unknown(parser, spelling);
	if (flag->value) {
		say("%s needs a value", spelling);
		say("write %s %s", spelling, flag->value);
	} else {
		say("%s takes no value", spelling);
		say("write %s alone", spelling);
	}
	return FLAGS_WRONG;
}

static int refuse_argument(const struct parser *parser, const char *argument)
{
	say("%s takes only flags, and '%s' is not one", parser->usage->command, argument);
	if (!has_name(parser, "input") || alternative_to(parser->usage->command, argument))
		return advise(parser->usage, argument);
	say("to read that file, write -i %s", argument);
	return FLAGS_WRONG;
}

/* Whether the word has a typographic dash for a hyphen, as when it was copied from a web page. */
static bool has_false_dash(const char *word)
{
	static const char *const dashes[] = { "\u2010", "\u2011", "\u2013", "\u2014", "\u2212" };

	for (size_t i = 0; i < COUNT_OF(dashes); i++) {
		if (strncmp(word, dashes[i], strlen(dashes[i])) != 0)
			continue;
		say("'%s' starts with a typographic dash, so it is not a flag", word);
		say("type the dash again as - or --");
		return true;
	}
	return false;
}

static bool is_among(const char *word, const char *const *words)
{
	while (*words && strcmp(*words, word) != 0)
		words++;
	return *words;
}

/*
 * Whether the shell split a value at a space, leaving the rest in `next`. If so, prints an error.
 */
static bool was_cut(const struct flag *flag, const char *next)
{
	static const char *const amounts[] = { "HZ", "SIZE", "TIME", "N[,AUX]", NULL };
	static const char *const numbers[] = { "PIDS", "TIDS", "IDS", "CPUS", NULL };
	static const char *const names[] = { "EVENTS", "NAMES", "KEYS", "LIST", "KINDS", NULL };

	if (!next || !*next || *next == '-' || !optarg || !*optarg)
		return false;

	char last = optarg[strlen(optarg) - 1];
	bool is_numbers = is_among(flag->value, numbers);
	const char *joint = "";

	if (last == ',') {
		if (!is_numbers && !is_among(flag->value, names))
			return false;
	} else if (is_numbers && !next[strspn(next, "0123456789,-")]) {
		joint = *next == ',' ? "" : ",";
	} else if (!is_among(flag->value, amounts) || !isdigit((unsigned char)last) ||
		   !is_unit(next)) {
		return false;
	}
	say("--%s: a space has cut '%s' off the value '%s'", flag->name, next, optarg);
	say("write %s%s%s, or put the whole value in quotes", optarg, joint, next);
	return true;
}

int flags_next(const struct usage *usage, int argc, char **argv)
{
	struct parser parser;
	char spelling[LONGEST_SPELLING] = "";
	const char *word = optind < argc ? argv[optind ? optind : 1] : NULL;

	parser_init(&parser, usage);
	if (word && !strncmp(word, "--", 2))
		snprintf(spelling, sizeof(spelling), "%.*s", (int)strcspn(word, "="), word);
	/* getopt would mistake one of perf's flags for an abbreviation of one of ours. */
	if (*spelling && is_lacking(usage, spelling) && !has_name(&parser, spelling + 2))
		return refuse_unknown(&parser, spelling);

	int key = getopt_long(argc, argv, parser.letters, parser.options, NULL);

	if (key == -1 && word && argv[optind] == word && has_false_dash(word))
		return FLAGS_WRONG;
	if (key == -1 && optind < argc && !usage->takes_arguments)
		return refuse_argument(&parser, argv[optind]);
	if (key == -1)
		return FLAGS_END;

	const struct flag *flag = find_key(&parser, key);

	if (!flag)
		return refuse_flag(&parser, spelling);
	if (flag == &help_flag) {
		print_help(&parser);
		return FLAGS_HELP;
	}
	if (argument_kind(flag) == required_argument && was_cut(flag, argv[optind]))
		return FLAGS_WRONG;
	/* If the command takes no arguments, the next word is this flag's optional value. */
	if (argument_kind(flag) == optional_argument && !optarg && !usage->takes_arguments &&
	    optind < argc && argv[optind][0] != '-')
		optarg = argv[optind++];
	return key;
}
