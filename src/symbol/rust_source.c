#include "symbol/rust_source.h"

#include <ctype.h>

enum {
	NESTING_LIMIT = 64
};

struct token {
	const char *text;
	int length;
};

struct lexer {
	const char *at;
	uint32_t line;
};

/* What a pair of braces encloses. */
struct item {
	struct token type;     /* of an impl or a trait, also in the functions within it */
	struct token trait;    /* that the impl is of */
	struct token function; /* if it is one */
	uint32_t line;	       /* of its `fn` */
};

static bool is(struct token token, const char *word)
{
	return (size_t)token.length == strlen(word) && starts_with(token.text, word);
}

static bool is_in_word(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_' || !isascii(letter);
}

static const char *end_of_comment(const char *at)
{
	for (size_t depth = 0; *at; at++) {
		if (starts_with(at, "/*"))
			at++, depth++;
		else if (starts_with(at, "*/") && (at++, !--depth))
			return at + 1;
	}
	return at;
}

/* `at` is behind the r of r#"text"#. */
static const char *end_of_raw_string(const char *at)
{
	const size_t hashes = strspn(at, "#");

	for (at += hashes + 1; *at; at++)
		if (*at == '"' && strspn(at + 1, "#") >= hashes)
			return at + 1 + hashes;
	return at;
}

static const char *end_of_quotation(const char *at)
{
	const char quote = *at++;

	while (*at && *at != quote)
		at += *at == '\\' && at[1] ? 2 : 1;
	return *at ? at + 1 : at;
}

/* A word with what is attached to it: a lifetime's mark, or a raw string. */
static const char *end_of_word(const char *start)
{
	const char *at = start + 1;

	while (is_in_word(*at))
		at++;
	struct token word = { start, (int)(at - start) };

	if ((is(word, "r") || is(word, "br") || is(word, "cr")) && at[strspn(at, "#")] == '"')
		return end_of_raw_string(at);
	return *start == '\'' && *at == '\'' ? at + 1 : at;
}

static const char *end_of_token(const char *at)
{
	if (starts_with(at, "//"))
		return at + strcspn(at, "\n");
	if (starts_with(at, "/*"))
		return end_of_comment(at);
	if (is_in_word(*at) || (*at == '\'' && is_in_word(at[1])))
		return end_of_word(at);
	if (*at == '"' || *at == '\'')
		return end_of_quotation(at);
	return at + (starts_with(at, "->") ? 2 : 1);
}

/* The next token that is neither space nor a comment. At the end its length is 0. */
static struct token next_token(struct lexer *lexer)
{
	while (*lexer->at) {
		const char *start = lexer->at;

		lexer->at = end_of_token(start);
		for (const char *at = start; at < lexer->at; at++)
			lexer->line += *at == '\n';
		if (!isspace((unsigned char)*start) && !starts_with(start, "//") &&
		    !starts_with(start, "/*"))
			return (struct token){ start, (int)(lexer->at - start) };
	}
	return (struct token){ "", 0 };
}

/* Reads what follows `impl`, and returns the token that ends it. A path counts by its last word. */
static struct token read_impl(struct lexer *lexer, struct item *item)
{
	bool is_in_bounds = false;
	struct token token;

	*item = (struct item){ 0 };
	for (int depth = 0; (token = next_token(lexer)).length && !strchr("{};", *token.text);) {
		depth += (*token.text == '<') - (*token.text == '>');
		is_in_bounds |= is(token, "where");
		if (depth || is_in_bounds || !is_in_word(*token.text))
			continue;
		if (is(token, "for"))
			item->trait = item->type;
		else
			item->type = token;
	}
	return token;
}

/* Reads on to the next brace, and sets `item` to what it opens. Returns the brace, or 0. */
static char read_head(struct lexer *lexer, const struct item *around, struct item *item)
{
	int depth = 0; /* of square brackets, within which a semicolon ends nothing */

	*item = (struct item){ 0 };
	for (struct token token; (token = next_token(lexer)).length;) {
		if (!item->function.length && is(token, "impl")) {
			token = read_impl(lexer, item);
		} else if (is(token, "trait")) {
			item->type = token = next_token(lexer);
		} else if (!item->function.length && is(token, "fn")) {
			const uint32_t line = lexer->line;

			token = next_token(lexer);
			if (is_in_word(*token.text))
				*item = around->function.length
						? (struct item){ .function = token, .line = line }
						: (struct item){ around->type, around->trait, token,
								 line };
		}
		depth += is(token, "[") - is(token, "]");
		if (is(token, "{") || is(token, "}"))
			return *token.text;
		if (is(token, ";") && depth <= 0)
			*item = (struct item){ 0 };
	}
	return 0;
}

static bool fits(const struct item *item, const char *name)
{
	const size_t length = strcspn(name, "<");

	return *name == '{' || ((size_t)item->function.length == length &&
				strncmp(item->function.text, name, length) == 0);
}

static void spell(const struct item *item, const char *name, struct buffer *qualified)
{
	if (item->trait.length)
		buffer_printf(qualified, "<%.*s as %.*s>::", item->type.length, item->type.text,
			      item->trait.length, item->trait.text);
	else if (item->type.length)
		buffer_printf(qualified, "%.*s::", item->type.length, item->type.text);
	if (*name == '{')
		buffer_printf(qualified, "%.*s::", item->function.length, item->function.text);
	buffer_printf(qualified, "%s", name);
}

uint32_t rust_source_qualify(const char *source, uint32_t line, const char *name,
			     struct buffer *qualified)
{
	struct lexer lexer = { source, 1 };
	struct item open[NESTING_LIMIT + 1] = { 0 }, item, found = { 0 };
	size_t depth = 0, count = 0;

	for (char brace; (brace = read_head(&lexer, &open[depth], &item));) {
		if (brace == '{' ? depth == NESTING_LIMIT : depth == 0)
			return 0;
		if (brace == '{') {
			open[++depth] = item;
			continue;
		}
		const struct item *closed = &open[depth--];

		if (closed->function.length && closed->line <= line && line <= lexer.line &&
		    fits(closed, name)) {
			found = *closed;
			count++;
		}
	}
	if (count != 1)
		return 0;
	spell(&found, name, qualified);
	return found.line;
}
