#include "tracepoint/grouping.h"

#include <ctype.h>
#include <limits.h>

#define MARK "\nprint fmt:"
#define TYPE_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ *"

enum {
	DEPTH_LIMIT = 400,
	CHOICE_RANK = 1
};

struct grouper {
	const char *at;
	struct buffer *text;
	unsigned depth;
};

struct operation {
	const char *sign;
	unsigned rank; /* a higher one binds first */
};

static void copy_expression(struct grouper *grouper, unsigned least_rank);

static const struct operation *operation_at(const char *at)
{
	static const struct operation operations[] = {
		{ "||", 2 }, { "&&", 3 }, { "==", 7 }, { "!=", 7 },	     { "<=", 8 },
		{ ">=", 8 }, { "<<", 9 }, { ">>", 9 }, { "|", 4 },	     { "^", 5 },
		{ "&", 6 },  { "<", 8 },  { ">", 8 },  { "+", 10 },	     { "-", 10 },
		{ "*", 11 }, { "/", 11 }, { "%", 11 }, { "?", CHOICE_RANK },
	};

	for (size_t i = 0; i < COUNT_OF(operations); i++)
		if (starts_with(at, operations[i].sign))
			return &operations[i];
	return NULL;
}

static void copy(struct grouper *grouper, size_t length)
{
	length = strnlen(grouper->at, length);
	buffer_add(grouper->text, grouper->at, length);
	grouper->at += length;
}

static void insert(struct buffer *text, size_t offset, const char *addition)
{
	const size_t length = strlen(addition), moved = text->size - offset;

	if (!buffer_extend(text, length))
		return;
	memmove(text->bytes + offset + length, text->bytes + offset, moved);
	buffer_patch(text, offset, addition, length);
}

static size_t quoted_length(const char *at)
{
	size_t length = 1;

	while (at[length] && at[length] != *at)
		length += at[length] == '\\' && at[length + 1] ? 2 : 1;
	return length + 1;
}

/* Of a type in brackets, or 0. */
static size_t type_length(const char *at)
{
	const char *name = at + 1 + strspn(at + 1, " "), *end = name + strspn(name, TYPE_LETTERS);
	const char *star = memchr(name, '*', (size_t)(end - name));

	return *at == '(' && *end == ')' && (isalpha((unsigned char)*name) || *name == '_') &&
			       (!star || star + strspn(star, "* ") == end)
		       ? (size_t)(end + 1 - at)
		       : 0;
}

/* Up to a closing bracket, and that too. */
static void copy_list(struct grouper *grouper)
{
	bool is_closed = false;

	while (*grouper->at && !is_closed) {
		copy_expression(grouper, CHOICE_RANK);
		is_closed = strchr(")]}", *grouper->at);
		copy(grouper, 1);
	}
}

/* The library would read `(int)-a` as a subtraction. Returns false if there is no sign. */
static bool copy_signed_operand(struct grouper *grouper)
{
	copy(grouper, strspn(grouper->at, " "));
	if (!strspn(grouper->at, "!~+-"))
		return false;
	buffer_add(grouper->text, "(", 1);
	copy_expression(grouper, UINT_MAX);
	buffer_add(grouper->text, ")", 1);
	return true;
}

/* With its casts, signs, arguments and indexes. */
static void copy_operand(struct grouper *grouper)
{
	bool has_value = false;

	while (!strchr(")]},:;\n", *grouper->at)) {
		const char *at = grouper->at;

		if (starts_with(at, "->")) {
			copy(grouper, strlen("->"));
		} else if (has_value && operation_at(at)) {
			return;
		} else if (type_length(at)) {
			copy(grouper, type_length(at));
			if (!has_value && copy_signed_operand(grouper))
				return;
		} else {
			copy(grouper, strchr("\"'", *at) ? quoted_length(at) : 1);
			if (strchr("([{", *at))
				copy_list(grouper);
			has_value |= !strchr(" !~+-*&", *at);
		}
	}
}

static void copy_right_operand(struct grouper *grouper, unsigned least_rank)
{
	copy(grouper, strspn(grouper->at, " "));
	const size_t start = grouper->text->size;

	copy_expression(grouper, least_rank);
	if (start < grouper->text->size && grouper->text->bytes[start] == '(')
		insert(grouper->text, start, "(" GROUPING_TYPE ")");
}

static void copy_ways(struct grouper *grouper)
{
	copy_expression(grouper, CHOICE_RANK);
	copy(grouper, *grouper->at == ':');
	copy_expression(grouper, CHOICE_RANK);
}

static void copy_expression(struct grouper *grouper, unsigned least_rank)
{
	const size_t start = grouper->text->size;
	const unsigned outer_depth = grouper->depth;
	const struct operation *operation;

	if (++grouper->depth > DEPTH_LIMIT)
		copy(grouper, strlen(grouper->at));
	copy_operand(grouper);
	while ((operation = operation_at(grouper->at)) && operation->rank >= least_rank) {
		insert(grouper->text, start, "(");
		copy(grouper, strlen(operation->sign));
		if (operation->rank == CHOICE_RANK)
			copy_ways(grouper);
		else
			copy_right_operand(grouper, operation->rank + 1);
		buffer_add(grouper->text, ")", 1);
		grouper->depth++;
	}
	grouper->depth = outer_depth;
}

void grouping_spell_out(const char *format, struct buffer *text)
{
	struct grouper grouper = { .at = format, .text = text };
	const char *mark = strstr(format, MARK);

	copy(&grouper, mark ? (size_t)(mark - format) + strlen(MARK) : strlen(format));
	while (*grouper.at)
		copy_list(&grouper);
}
