/*
 * A tracepoint's format, and its samples as text. libtraceevent parses the format. Its printer is
 * slow, trusts its input and knows no signs, so the parsed form is compiled into terms that we
 * evaluate with C's types and every read checked. That gives the text of nearly all events, and
 * shows whether it is safe to leave the others to the library. One thread uses a format.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vector.h"
#include "format/tracing_data.h"
#include "tracepoint/integer.h"

struct tep_format_field;

enum term_kind {
	TERM_CONSTANT, /* `number`, and `text` if it was written as a word */
	TERM_FIELD,    /* of fixed size, or an array that lies behind the others */
	TERM_LENGTH,   /* of such an array */
	TERM_ELEMENT,  /* field[right] */
	TERM_CAST,     /* left as `type`; to the library, left & number */
	TERM_OPERATOR, /* left and right, joined by the characters in `number` */
	TERM_CHOICE,   /* condition ? left : right */
	TERM_FLAGS,    /* the names of the bits of left, with `text` between them */
	TERM_SYMBOL,   /* the name of left */
	TERM_FOREIGN,  /* the library prints `left` things of `right` bytes each */
};

struct term_name {
	uint64_t value;
	const char *text;
	const struct term_name *next;
};

struct term {
	enum term_kind kind;
	struct integer_type type;
	bool is_inexact; /* the library may take it for another number than we do */
	uint64_t number;
	const char *text;
	const struct tep_format_field *field;
	const struct term *condition;
	const struct term *left;
	const struct term *right;
	const struct term_name *names;
};

#define OPERATOR(first, second) ((first) | (second) << 8)

static inline bool is_shift(uint64_t operation)
{
	return operation == OPERATOR('<', '<') || operation == OPERATOR('>', '>');
}

/* Some text, and then one conversion unless `value` is NULL. */
struct tracepoint_step {
	size_t text_size;
	const struct term *value;
	const struct term *star; /* a width or precision that is an argument */
	char conversion;
	char extension; /* the first letter after %p */
	uint8_t bits;
	bool is_left_aligned;
	bool is_zero_filled;
	bool is_alternate;
	uint32_t width;
	int32_t precision; /* -1 if there is none */
};

struct tracepoint_format {
	struct tep_handle *library;
	struct tep_event *event;
	bool swapped;
	uint8_t long_size;
	bool ran_out_of_memory; /* while it was parsed or compiled, so it must not be used */
	bool is_compiled;	/* otherwise its fields are listed by name */
	bool would_mislead;	/* our checks do not vouch for what the library would do with it */
	VECTOR(struct tracepoint_step) steps;
	struct buffer texts; /* those of the steps, one after the other */
	struct arena memory;
};

/* Gives the name of the kernel's function at an address, and the offset in it; or NULL. */
typedef const char *tracepoint_function_fn(void *context, uint64_t address, uint64_t *offset);

/* One sample's fields while they are read. */
struct tracepoint_record {
	const struct tracepoint_format *format;
	struct cursor bytes;
	tracepoint_function_fn *find_function;
	void *context;
	bool reads_as_library; /* every number has 64 bits and no sign */
	bool needs_library;
	bool is_unsound; /* a read was out of bounds, or a divisor was zero */
};

/* format.c: `format` is all zeros, and is to be released even if it cannot be parsed. */
MUST_CHECK bool tracepoint_format_parse(struct tracepoint_format *format,
					const struct tracepoint_description *description);
void tracepoint_format_release(struct tracepoint_format *format);

/* compile.c: makes the steps. False if the print format is beyond us, or if memory ran out. */
MUST_CHECK bool tracepoint_compile(struct tracepoint_format *format);

/* value.c */
uint64_t tracepoint_number(struct tracepoint_record *record, const struct term *term);
struct cursor tracepoint_field(struct tracepoint_record *record,
			       const struct tep_format_field *field);

/* print.c: appends the record's text, without a terminator. */
void tracepoint_print(struct tracepoint_record *record, struct buffer *text);
/* The same for one of its fields. */
void tracepoint_print_field(struct tracepoint_record *record, const struct tep_format_field *field,
			    struct buffer *text);
