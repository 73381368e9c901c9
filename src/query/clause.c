#include "query/clause.h"

#include <stdio.h>

enum {
	LONGEST_COMM = 15 /* the kernel cuts a thread's name there */
};

/* As an expression, "[runnable]" would match nearly every name. */
static bool ends_as_label(const char *text)
{
	const char *open = strrchr(text, '[');

	if (!open || !ends_with(text, "]"))
		return false;
	const size_t letters = strspn(open + 1, "abcdefghijklmnopqrstuvwxyz ");

	return open == text ? letters > 2 && open[1 + letters] == ']' : open[-1] == ' ';
}

/* As an expression, "operator|" would match every name, and "operator+" every operator. */
static bool names_operator(const char *text)
{
	const char *word = strstr(text, "operator");

	return word && word[strlen("operator")] && strchr("()[]+*|^", word[strlen("operator")]);
}

static bool compile(struct clause *clause, struct clause_name *name)
{
	AUTO_FREE regex_t *expression = malloc(sizeof(*expression));
	const int trouble =
		expression ? regcomp(expression, name->text, REG_EXTENDED | REG_NOSUB) : REG_ESPACE;

	if (trouble)
		clause->plain_pattern = name->text;
	else
		name->expression = take(expression);
	return trouble != REG_ESPACE;
}

bool clause_add_name(struct clause *clause, const char *text)
{
	AUTO_FREE char *copy = strdup(text);

	if (!copy || !vector_push(&clause->names, (struct clause_name){ 0 }))
		return false;
	vector_last(&clause->names)->text = take(copy);
	clause->is_given = true;
	return clause->kind < RINGTAP_CLAUSE_FOCUS || ends_as_label(text) || names_operator(text) ||
	       compile(clause, vector_last(&clause->names));
}

bool clause_add_range(struct clause *clause, struct number_range range)
{
	clause->is_given = true;
	return vector_push(&clause->ranges, range);
}

static int compare_ranges(const void *first, const void *second)
{
	const struct number_range *a = first, *b = second;

	return COMPARE(a->least, b->least);
}

void clause_merge_ranges(struct clause *clause)
{
	struct number_range *ranges = clause->ranges.items;
	size_t kept = 0;

	vector_sort(&clause->ranges, compare_ranges);
	vector_for_each(range, &clause->ranges) {
		if (kept && range->least <= ranges[kept - 1].most)
			ranges[kept - 1].most = MAX(ranges[kept - 1].most, range->most);
		else
			ranges[kept++] = *range;
	}
	clause->ranges.count = kept;
}

void clause_release(struct clause *clause)
{
	vector_for_each(name, &clause->names) {
		if (name->expression)
			regfree(name->expression);
		free(name->expression);
		free(name->text);
	}
	vector_release(&clause->names);
	vector_release(&clause->ranges);
	for (size_t i = 0; clause->examples[i]; i++)
		free(clause->examples[i]);
}

static bool wants_examples(const struct clause *clause)
{
	return !clause->has_matched && !clause->has_more_examples;
}

static void note_example(struct clause *clause, const char *text)
{
	size_t i = 0;

	if (!wants_examples(clause))
		return;
	for (; clause->examples[i]; i++)
		if (strcmp(clause->examples[i], text) == 0)
			return;
	if (i == CLAUSE_EXAMPLES)
		clause->has_more_examples = true;
	else if (!(clause->examples[i] = strdup(text)))
		clause->ran_out_of_memory = true;
}

bool clause_has_id(struct clause *clause, int32_t id)
{
	char text[16];

	if (id < 0)
		return false;
	vector_for_each(range, &clause->ranges)
		if ((uint64_t)id >= range->least && (uint64_t)id <= range->most)
			return true;
	if (wants_examples(clause)) {
		snprintf(text, sizeof(text), "%d", id);
		note_example(clause, text);
	}
	return false;
}

static bool is_called(enum ringtap_clause kind, const char *name, const char *wanted)
{
	if (kind == RINGTAP_CLAUSE_COMM)
		return !strncmp(name, wanted, LONGEST_COMM);

	size_t length = strlen(wanted);
	/* An event's name may be in any case, but its modifiers may not. */
	size_t loose = kind == RINGTAP_CLAUSE_EVENT ? strcspn(wanted, "/") : 0;
	const char *colon = memrchr(wanted, ':', loose);

	if (colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDe")])
		loose = (size_t)(colon - wanted);
	if (strncasecmp(name, wanted, loose) != 0 ||
	    strncmp(name + loose, wanted + loose, length - loose) != 0)
		return false;
	/* "cycles" also stands for "cycles:u", and "parse" for "parse(char const*)". */
	return !name[length] || (kind == RINGTAP_CLAUSE_EVENT && name[length] == ':') ||
	       (kind == RINGTAP_CLAUSE_FUNCTION && name[length] == '(') ||
	       (kind == RINGTAP_CLAUSE_BINARY && !strcmp(name + length, " (deleted)"));
}

static bool lists(const struct clause *clause, const char *name)
{
	vector_for_each(wanted, &clause->names)
		if (is_called(clause->kind, name, wanted->text))
			return true;
	return false;
}

bool clause_has_name(struct clause *clause, const char *name)
{
	note_example(clause, name);
	return lists(clause, name);
}

/* Whether `wanted` is a label that a report may give the function, as in "step [left.c:12]". */
static bool is_labelled(const struct ringtap_function *function, const char *stem,
			const char *wanted)
{
	const size_t length = strlen(stem);

	if (strncmp(wanted, stem, length) != 0)
		return false;
	if (!wanted[length])
		return true;
	if (!function->file || strncmp(wanted + length, " [", 2) != 0)
		return false;
	const char *file = wanted + length + 2, *end = file + strcspn(file, ":]");
	const char *own =
		memchr(file, '/', (size_t)(end - file)) ? function->file : basename(function->file);

	return strlen(own) == (size_t)(end - file) && !strncmp(own, file, strlen(own)) &&
	       (*end != ':' || strtoul(end + 1, NULL, 10) == function->line);
}

static bool has_label(const struct clause *clause, const struct ringtap_function *function)
{
	vector_for_each(wanted, &clause->names)
		if (is_labelled(function, function->name, wanted->text) ||
		    is_labelled(function, function->signature, wanted->text))
			return true;
	return false;
}

static bool has_pattern(struct clause *clause, const struct ringtap_function *function)
{
	vector_for_each(pattern, &clause->names) {
		if (strstr(strchr(pattern->text, '(') ? function->signature : function->name,
			   pattern->text))
			return true;
		/* glibc reports a failed allocation here as no match. */
		errno = 0;
		if (pattern->expression &&
		    !regexec(pattern->expression, function->name, 0, NULL, 0))
			return true;
		clause->ran_out_of_memory |= errno == ENOMEM;
	}
	return false;
}

bool clause_has_frame(struct clause *clause, const struct ringtap_frame *frame)
{
	const struct ringtap_function *function = frame->identity;

	if (clause->kind == RINGTAP_CLAUSE_BINARY)
		return clause_has_name(clause, frame->binary) || lists(clause, frame->path);
	/* A clone also goes by its own symbol. */
	if (clause->kind == RINGTAP_CLAUSE_FUNCTION)
		return clause_has_name(clause, function->name) || lists(clause, frame->function) ||
		       has_label(clause, function);
	return has_pattern(clause, function) || has_label(clause, function);
}
