#include "tracepoint/grouping.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

#define MARK "\nprint fmt:"
#define DYNAMIC_ARRAY "__print_dynamic_array("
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

/* The library would read `a * -b` as a subtraction, and `-a[0]` as an element of `-a`. */
static void copy_signed_operand(struct grouper *grouper)
{
	buffer_add(grouper->text, "(", 1);
	copy(grouper, 1);
	buffer_add(grouper->text, "(", 1);
	copy_expression(grouper, UINT_MAX);
	buffer_add(grouper->text, "))", 2);
}

/* The library lacks this helper of the kernel's, and has the one that it stands for. */
static bool expand_dynamic_array(struct grouper *grouper)
{
	char field[64], size[16];
	int length = 0;

	if (!starts_with(grouper->at, DYNAMIC_ARRAY) ||
	    sscanf(grouper->at, DYNAMIC_ARRAY "%63[^,],%15[ 0-9])%n", field, size, &length) != 2 ||
	    !length)
		return false;
	buffer_printf(
		grouper->text,
		"__print_array(__get_dynamic_array(%s), (__get_dynamic_array_len(%s) / %s), %s)",
		field, field, size, size);
	grouper->at += length;
	return true;
}

/* With its casts, signs, arguments and indexes. To the library, an index is an operation too. */
static void copy_operand(struct grouper *grouper)
{
	const size_t start = grouper->text->size;
	bool has_value = false;

	while (!strchr(")]},:;\n", *grouper->at)) {
		const char *at = grouper->at;

		if (starts_with(at, "->")) {
			copy(grouper, strlen("->"));
		} else if (has_value && operation_at(at)) {
			return;
		} else if (strchr("!~+-", *at)) {
			copy_signed_operand(grouper);
			return;
		} else if (type_length(at)) {
			copy(grouper, type_length(at));
		} else if (expand_dynamic_array(grouper)) {
			has_value = true;
		} else {
			copy(grouper, strchr("\"'", *at) ? quoted_length(at) : 1);
			if (strchr("([{", *at))
				copy_list(grouper);
			if (*at == '[') {
				insert(grouper->text, start, "(");
				buffer_add(grouper->text, ")", 1);
			}
			has_value |= !strchr(" *&", *at);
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
