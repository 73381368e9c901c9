/* The text of one tracepoint sample: libtraceevent's words, with the kernel's numbers. */
#include <event-parse.h>

#include "tracepoint/format.h"

enum {
	STAR_LIMIT = 4096,
	/* The library reads addresses and the like without asking how much of them is there. */
	LIBRARY_SLACK = 2 * STAR_LIMIT
};

static const struct tracepoint_step plain_hex = { .conversion = 'x', .bits = 64, .precision = -1 };

static void add_text(struct buffer *text, const char *more)
{
	buffer_add(text, more, strlen(more));
}

static void add_fill(struct buffer *text, size_t used, size_t width, char fill)
{
	char *to = used < width ? buffer_extend(text, width - used) : NULL;

	if (to)
		memset(to, fill, width - used);
}

/* Writes backwards from `end`, and returns the first digit. */
static char *write_digits(char *end, uint64_t number, char conversion)
{
	const char *digits = conversion == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
	const unsigned shift = conversion == 'o'			? 3
			       : conversion == 'x' || conversion == 'X' ? 4
									: 0;

	do {
		*--end = digits[shift ? number & ((1U << shift) - 1) : number % 10];
		number = shift ? number >> shift : number / 10;
	} while (number);
	return end;
}

static void add_number(struct buffer *text, const struct tracepoint_step *step, uint64_t number)
{
	const uint64_t mask = UINT64_MAX >> (64 - step->bits);
	const char conversion = step->conversion;
	const char *prefix = "";
	char digits[24], *end = digits + sizeof(digits);

	number &= mask;
	if ((conversion == 'd' || conversion == 'i') && number > mask / 2) {
		number = -number & mask;
		prefix = "-";
	} else if (step->is_alternate && number) {
		prefix = conversion == 'x'   ? "0x"
			 : conversion == 'X' ? "0X"
			 : conversion == 'o' ? "0"
					     : "";
	}
	const char *first = write_digits(end, number, conversion);
	size_t length = (size_t)(end - first), prefix_length = strlen(prefix);
	size_t filled = MAX(length, (size_t)MAX(step->precision, 0));

	if (step->is_zero_filled && !step->is_left_aligned && step->precision < 0)
		filled = MAX(prefix_length + length, step->width) - prefix_length;
	add_fill(text, prefix_length + filled, step->is_left_aligned ? 0 : step->width, ' ');
	if (prefix_length)
		buffer_add(text, prefix, prefix_length);
	add_fill(text, length, filled, '0');
	buffer_add(text, first, length);
	add_fill(text, prefix_length + filled, step->is_left_aligned ? step->width : 0, ' ');
}

static void add_hex(struct buffer *text, const char *prefix, uint64_t number)
{
	add_text(text, prefix);
	add_number(text, &plain_hex, number);
}

static void add_string(struct buffer *text, const struct tracepoint_step *step, const void *string,
		       size_t limit)
{
	size_t length = strnlen(string, MIN(limit, (uint32_t)step->precision));

	add_fill(text, length, step->is_left_aligned ? 0 : step->width, ' ');
	buffer_add(text, string, length);
	add_fill(text, length, step->is_left_aligned ? step->width : 0, ' ');
}

static void add_flags(struct buffer *text, const struct tracepoint_step *step,
		      const struct term *term, uint64_t value)
{
	const char *between = "";

	for (const struct term_name *name = term->names; name && value; name = name->next) {
		if ((int64_t)name->value <= 0 || (value & name->value) != name->value)
			continue;
		add_text(text, between);
		add_string(text, step, name->text, SIZE_MAX);
		between = term->text;
		value &= ~name->value;
	}
	if (value) {
		add_text(text, between);
		add_hex(text, "0x", value);
	}
}

static void add_symbol(struct buffer *text, const struct tracepoint_step *step,
		       const struct term *term, uint64_t value)
{
	const struct term_name *name = term->names;

	while (name && name->value != value)
		name = name->next;
	if (name)
		add_string(text, step, name->text, SIZE_MAX);
	else
		add_hex(text, "0x", value);
}

static void check_foreign(struct tracepoint_record *record, const struct term *term)
{
	struct cursor array = tracepoint_field(record, term->field);
	uint64_t size = tracepoint_number(record, term->right);

	cursor_array(&array, tracepoint_number(record, term->left), size);
	record->is_unsound |= array.failed || !is_integer_size(size);
	record->needs_library = true;
}

static void add_term_as_string(struct tracepoint_record *record, struct buffer *text,
			       const struct tracepoint_step *step, const struct term *term)
{
	while (term->kind == TERM_CHOICE)
		term = tracepoint_number(record, term->condition) ? term->left : term->right;
	if (term->kind == TERM_CONSTANT && term->text) {
		add_string(text, step, term->text, SIZE_MAX);
	} else if (term->kind == TERM_FIELD) {
		struct cursor bytes = tracepoint_field(record, term->field);

		/* A pointer to one of the kernel's constant strings. */
		record->needs_library |=
			!(term->field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC));
		add_string(text, step, bytes.at, cursor_left(&bytes));
	} else if (term->kind == TERM_FLAGS || term->kind == TERM_SYMBOL) {
		record->needs_library |= term->number != 0;
		(term->kind == TERM_FLAGS ? add_flags : add_symbol)(
			text, step, term, tracepoint_number(record, term->left));
	} else if (term->kind == TERM_FOREIGN) {
		check_foreign(record, term);
	}
}

static void add_pointer(struct tracepoint_record *record, struct buffer *text, char extension,
			uint64_t address)
{
	const bool is_function = extension && strchr("FfSs", extension);
	uint64_t offset = 0;
	const char *name =
		is_function ? record->find_function(record->context, address, &offset) : NULL;

	record->needs_library |= extension && !is_function;
	if (name)
		add_text(text, name);
	else if (address || extension)
		add_hex(text, "0x", address);
	else
		add_text(text, "(nil)");
	if (name && (extension == 'F' || extension == 'S'))
		add_hex(text, "+0x", offset);
}

static void add_conversion(struct tracepoint_record *record, struct buffer *text,
			   struct tracepoint_step step)
{
	uint64_t star = step.star ? tracepoint_number(record, step.star) : 0;

	if (star > STAR_LIMIT)
		record->is_unsound = true;
	else if (step.star && step.precision >= 0)
		step.precision = (int32_t)star;
	else if (step.star)
		step.width = (uint32_t)star;
	if (step.conversion == 's') {
		add_term_as_string(record, text, &step, step.value);
		return;
	}
	uint64_t value = tracepoint_number(record, step.value);

	if (step.conversion == 'p')
		add_pointer(record, text, step.extension, value);
	else if (step.conversion == 'c')
		add_string(text, &step, &(char){ (char)value }, 1);
	else
		add_number(text, &step, value);
}

static void add_steps(struct tracepoint_record *record, struct buffer *text)
{
	size_t done = 0;

	vector_for_each(step, &record->format->steps) {
		if (step->text_size)
			buffer_add(text, record->format->texts.bytes + done, step->text_size);
		done += step->text_size;
		if (step->value)
			add_conversion(record, text, *step);
	}
}

// NOLINTNEXTLINE(readability-non-const-parameter): the library sets the signature.
static char *resolve_function(void *context, unsigned long long *address, char **module)
{
	const struct tracepoint_record *record = context;
	uint64_t offset = 0;
	const char *name = record->find_function(record->context, *address, &offset);

	*address -= offset;
	*module = NULL;
	return (char *)name;
}

/* The library finds the format again by the first field of the record. */
static bool names_its_format(struct tracepoint_record *record)
{
	const struct tep_event *event = record->format->event;
	const struct term type = { .kind = TERM_FIELD, .field = event->format.common_fields };

	return type.field && type.field->name && strcmp(type.field->name, "common_type") == 0 &&
	       !(type.field->flags & TEP_FIELD_IS_DYNAMIC) &&
	       tracepoint_number(record, &type) == (uint64_t)event->id && !record->is_unsound;
}

static void add_by_library(struct tracepoint_record *record, struct buffer *text)
{
	struct tep_handle *library = record->format->library;
	const size_t size = cursor_left(&record->bytes);
	AUTO_FREE void *copy = calloc(1, size + LIBRARY_SLACK);
	struct trace_seq words;

	if (!copy || tep_set_function_resolver(library, resolve_function, record)) {
		text->failed = true;
		return;
	}
	struct tep_record theirs = { .data = memcpy(copy, record->bytes.at, size),
				     .size = (int)size };

	errno = 0;
	trace_seq_init(&words);
	tep_print_event(library, &words, &theirs, "%s", TEP_PRINT_INFO);
	/* The library leaves out what it has no memory for, and only errno shows that. */
	if (words.state == TRACE_SEQ__GOOD && errno != ENOMEM)
		buffer_add(text, words.buffer, words.len);
	else
		text->failed = true;
	trace_seq_destroy(&words);
}

void tracepoint_print_field(struct tracepoint_record *record, const struct tep_format_field *field,
			    struct buffer *text)
{
	record->bytes.swapped = record->format->swapped;
	const size_t size = (unsigned)field->size;
	struct tracepoint_step step = { .conversion =
						field->flags & TEP_FIELD_IS_SIGNED ? 'd' : 'u',
					.bits = (uint8_t)(8 * size),
					.precision = -1 };
	const struct term term = { .kind = TERM_FIELD, .field = field };
	struct cursor bytes = tracepoint_field(record, field);

	if (bytes.failed) {
		add_text(text, "?");
	} else if (field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char")) {
		add_string(text, &step, bytes.at, cursor_left(&bytes));
	} else if (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) ||
		   !is_integer_size(size)) {
		add_text(text, "ARRAY[");
		for (const char *between = ""; cursor_left(&bytes); between = ", ")
			buffer_printf(text, "%s%02x", between, cursor_u8(&bytes));
		add_text(text, "]");
	} else if (field->flags & TEP_FIELD_IS_POINTER ||
		   (field->flags & TEP_FIELD_IS_LONG && !(field->flags & TEP_FIELD_IS_SIGNED))) {
		add_hex(text, "0x", tracepoint_number(record, &term));
	} else {
		add_number(text, &step, tracepoint_number(record, &term));
	}
}

static void list_fields(struct tracepoint_record *record, struct buffer *text)
{
	add_text(text, "[FAILED TO PARSE]");
	for (const struct tep_format_field *field = record->format->event->format.fields; field;
	     field = field->next) {
		buffer_printf(text, " %s=", field->name ?: "");
		tracepoint_print_field(record, field, text);
	}
}

/*
 * Whether the library's arithmetic is safe on this sample, and leads to the words that `text` has
 * from `start` on. It adds to those.
 */
static bool library_agrees(const struct tracepoint_record *record, struct buffer *text,
			   size_t start)
{
	struct tracepoint_record theirs = *record;
	const size_t length = text->size - start;

	theirs.reads_as_library = true;
	add_steps(&theirs, text);
	return !theirs.is_unsound && text->size == start + 2 * length &&
	       (!length || memcmp(text->bytes + start, text->bytes + start + length, length) == 0);
}

void tracepoint_print(struct tracepoint_record *record, struct buffer *text)
{
	const size_t start = text->size;

	record->bytes.swapped = record->format->swapped;
	record->is_unsound = !record->format->is_compiled;
	if (!record->is_unsound)
		add_steps(record, text);
	if (!record->is_unsound && !record->needs_library)
		return;
	const bool trusts_library = !record->is_unsound && !record->format->would_mislead &&
				    names_its_format(record) && library_agrees(record, text, start);

	text->size = start;
	if (trusts_library)
		add_by_library(record, text);
	else
		list_fields(record, text);
}
