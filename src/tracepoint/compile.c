/* From libtraceevent's tree and a printf() format to terms and steps. NULL means failure. */
#include <ctype.h>
#include <event-parse.h>

#include "tracepoint/format.h"
#include "tracepoint/grouping.h"

enum {
	DEPTH_LIMIT = 200,
	WIDTH_LIMIT = 4096
};

static const struct term *compile(struct tracepoint_format *format,
				  const struct tep_print_arg *argument, int depth);

static const struct term *keep(struct tracepoint_format *format, struct term term)
{
	struct term *kept = arena_allocate(&format->memory, sizeof(*kept));

	format->ran_out_of_memory |= !kept;
	if (kept)
		*kept = term;
	return kept;
}

static const struct term *constant(struct tracepoint_format *format, uint64_t number)
{
	return keep(format,
		    (struct term){ .kind = TERM_CONSTANT, .type = INTEGER_INT, .number = number });
}

static const struct term *literal(struct tracepoint_format *format, const char *text)
{
	return keep(format, (struct term){ .kind = TERM_CONSTANT,
					   .type = integer_of_literal(text, format->long_size),
					   .number = strtoull(text, NULL, 0),
					   .text = text });
}

/* For a number that decides what the library divides by, reads or repeats. */
static const struct term *relied_on(struct tracepoint_format *format, const struct term *term)
{
	format->would_mislead |= term && term->is_inexact;
	return term;
}

/* `is_dynamic` is how the library will read the field, whatever that was declared to be. */
static const struct term *of_field(struct tracepoint_format *format, enum term_kind kind,
				   const struct tep_format_field *field, bool is_dynamic)
{
	if (!field)
		return NULL;
	const bool is_number = !(field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC));

	format->would_mislead |= is_dynamic != !!(field->flags & TEP_FIELD_IS_DYNAMIC);
	return keep(format,
		    (struct term){ .kind = kind,
				   .type = integer_of_size(is_number ? (unsigned)field->size : 0,
							   field->flags & TEP_FIELD_IS_SIGNED),
				   .is_inexact = kind == TERM_FIELD && (is_dynamic || !field->size),
				   .field = field });
}

static const struct term *field_named(struct tracepoint_format *format, const char *name,
				      bool is_dynamic)
{
	return name ? of_field(format, TERM_FIELD, tep_find_any_field(format->event, name),
			       is_dynamic)
		    : NULL;
}

/* The library's casts only cut a value short, and only these do. */
static uint64_t mask_of(const char *type)
{
	static const char *const types[][3] = { { "u8", "s8", "char" },
						{ "u16", "s16", "short" },
						{ "u32", "s32", "int" } };

	const bool is_unsigned = starts_with(type, "unsigned ");

	type += is_unsigned ? strlen("unsigned ") : 0;
	for (size_t size = 0; size < COUNT_OF(types); size++)
		for (size_t i = is_unsigned ? 2 : 0; i < COUNT_OF(types[size]); i++)
			if (strcmp(type, types[size][i]) == 0)
				return (UINT64_C(1) << (8 << size)) - 1;
	return UINT64_MAX;
}

static const struct term *compile_cast(struct tracepoint_format *format,
				       const struct tep_print_arg_typecast *cast, int depth)
{
	struct term term = { .kind = TERM_CAST, .left = compile(format, cast->item, depth) };

	if (!term.left || !cast->type)
		return NULL;
	if (strcmp(cast->type, GROUPING_TYPE) == 0)
		return term.left;
	term.type = integer_named(cast->type, format->long_size);
	/* The kernel's other types, such as gfp_t, hold flags or sizes. */
	if (!term.type.bits)
		term.type.bits = integer_promoted(term.left->type).bits;
	term.number = mask_of(cast->type);
	term.is_inexact = term.left->is_inexact;
	return keep(format, term);
}

static const struct term *compile_choice(struct tracepoint_format *format, struct term choice)
{
	const struct term *ways = choice.right;

	if (ways->kind != TERM_OPERATOR || ways->number != ':')
		return NULL;
	if (ways->left->kind != TERM_CONSTANT || ways->right->kind != TERM_CONSTANT)
		relied_on(format, choice.left);
	return keep(format, (struct term){ .kind = TERM_CHOICE,
					   .type = ways->type,
					   .is_inexact = choice.is_inexact,
					   .condition = choice.left,
					   .left = ways->left,
					   .right = ways->right });
}

/* The library binds a cast to the array, where C binds it to the element. */
static const struct term *compile_element(struct tracepoint_format *format, struct term element)
{
	const struct term *written = element.left;

	element.is_inexact |= written->kind == TERM_CAST;
	while (element.left->kind == TERM_CAST)
		element.left = element.left->left;
	if (element.left->kind != TERM_FIELD)
		return NULL;
	element.kind = TERM_ELEMENT;
	element.field = element.left->field;
	element.type = integer_of_size(element.field->elementsize ?: format->long_size,
				       element.field->flags & TEP_FIELD_IS_SIGNED);
	const struct term *kept = keep(format, element);

	if (!kept || written->kind != TERM_CAST)
		return kept;
	return keep(format, (struct term){ .kind = TERM_CAST,
					   .type = written->type,
					   .is_inexact = true,
					   .number = UINT64_MAX,
					   .left = kept });
}

static struct integer_type result_type(const struct term *term)
{
	switch (term->number) {
	case '!':
	case '<':
	case '>':
	case OPERATOR('<', '='):
	case OPERATOR('>', '='):
	case OPERATOR('=', '='):
	case OPERATOR('!', '='):
	case OPERATOR('&', '&'):
	case OPERATOR('|', '|'):
		return INTEGER_INT;
	default:
		return is_shift(term->number) ? integer_promoted(term->left->type)
					      : integer_common(term->left->type, term->right->type);
	}
}

/* An operator of two constants becomes one, if the library would reach the same number. */
static const struct term *folded(struct tracepoint_format *format, struct term term)
{
	struct tracepoint_record ours = { .format = format };
	struct tracepoint_record theirs = { .format = format, .reads_as_library = true };
	const uint64_t number = tracepoint_number(&ours, &term);

	if (ours.is_unsound)
		return NULL;
	if (number != tracepoint_number(&theirs, &term) || theirs.is_unsound)
		return keep(format, term);
	return keep(format, (struct term){ .kind = TERM_CONSTANT,
					   .type = term.type,
					   .is_inexact = term.is_inexact,
					   .number = number });
}

static const struct term *compile_operator(struct tracepoint_format *format,
					   const struct tep_print_arg_op *operation, int depth)
{
	struct term term = { .kind = TERM_OPERATOR };

	if (!operation->op || !*operation->op ||
	    !(term.left = compile(format, operation->left, depth)) ||
	    !(term.right = compile(format, operation->right, depth)))
		return NULL;
	term.number = OPERATOR((uint8_t)operation->op[0], (uint64_t)(uint8_t)operation->op[1]);
	term.type = result_type(&term);
	term.is_inexact = term.left->is_inexact || term.right->is_inexact || term.number == '^';
	if (term.number == '/' || term.number == '%' || term.number == '[')
		relied_on(format, term.right);
	if (term.number == '?')
		return compile_choice(format, term);
	if (term.number == '[')
		return compile_element(format, term);
	if (term.number == ':' || term.left->kind != TERM_CONSTANT ||
	    term.right->kind != TERM_CONSTANT)
		return keep(format, term);
	return folded(format, term);
}

static const struct term *compile_names(struct tracepoint_format *format, struct term term,
					const struct tep_print_flag_sym *names)
{
	const struct term_name **end = &term.names;

	term.is_inexact = true;
	for (; names; names = names->next) {
		struct term_name *name = arena_allocate(&format->memory, sizeof(*name));

		format->ran_out_of_memory |= !name;
		if (!name || !names->value || !names->str)
			return NULL;
		/* Older kernels leave the names of enumerators, some of which the library knows. */
		bool is_number = isdigit((unsigned char)names->value[*names->value == '-']);

		term.number |= !is_number;
		*name = (struct term_name){ is_number ? strtoull(names->value, NULL, 0)
						      : UINT64_MAX,
					    names->str, NULL };
		*end = name;
		end = &name->next;
	}
	return term.left ? keep(format, term) : NULL;
}

static const struct term *compile_foreign(struct tracepoint_format *format,
					  const struct term *array, const struct term *count,
					  const struct term *size)
{
	if (!array || array->kind != TERM_FIELD || !count || !size)
		return NULL;
	return keep(format, (struct term){ .kind = TERM_FOREIGN,
					   .is_inexact = true,
					   .field = array->field,
					   .left = relied_on(format, count),
					   .right = relied_on(format, size) });
}

/* The library follows a null pointer for any other kind of array. */
static const struct term *compile_array(struct tracepoint_format *format,
					const struct tep_print_arg *array, int depth)
{
	return array && (array->type == TEP_PRINT_FIELD || array->type == TEP_PRINT_DYNAMIC_ARRAY)
		       ? compile(format, array, depth)
		       : NULL;
}

static const struct term *compile(struct tracepoint_format *format,
				  const struct tep_print_arg *argument, int depth)
{
	if (!argument || ++depth > DEPTH_LIMIT)
		return NULL;
	switch (argument->type) {
	case TEP_PRINT_NULL:
		return constant(format, 0);
	case TEP_PRINT_ATOM:
		return argument->atom.atom ? literal(format, argument->atom.atom) : NULL;
	case TEP_PRINT_FIELD:
		return field_named(format, argument->field.name, false);
	case TEP_PRINT_STRING:
		return field_named(format, argument->string.string, true);
	case TEP_PRINT_DYNAMIC_ARRAY:
		return of_field(format, TERM_FIELD, argument->dynarray.field, true);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return of_field(format, TERM_LENGTH, argument->dynarray.field, true);
	case TEP_PRINT_TYPE:
		return compile_cast(format, &argument->typecast, depth);
	case TEP_PRINT_OP:
		return compile_operator(format, &argument->op, depth);
	case TEP_PRINT_FLAGS:
		return compile_names(
			format,
			(struct term){ .kind = TERM_FLAGS,
				       .text = argument->flags.delim ?: "",
				       .left = compile(format, argument->flags.field, depth) },
			argument->flags.flags);
	case TEP_PRINT_SYMBOL:
		return compile_names(
			format,
			(struct term){ .kind = TERM_SYMBOL,
				       .left = compile(format, argument->symbol.field, depth) },
			argument->symbol.symbols);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return compile_foreign(format, compile_array(format, argument->hex.field, depth),
				       compile(format, argument->hex.size, depth),
				       constant(format, 1));
	case TEP_PRINT_INT_ARRAY:
		return compile_foreign(format,
				       compile_array(format, argument->int_array.field, depth),
				       compile(format, argument->int_array.count, depth),
				       compile(format, argument->int_array.el_size, depth));
	case TEP_PRINT_BITMASK:
		return compile_foreign(format, field_named(format, argument->bitmask.bitmask, true),
				       constant(format, 0), constant(format, 1));
	default:
		return NULL;
	}
}

/* Copies text up to the next conversion or the end, and returns that place. */
static const char *take_text(const char *at, struct buffer *texts)
{
	for (; *at && (*at != '%' || at[1] == '%'); at++) {
		bool is_escaped = (*at == '%' || *at == '\\') && at[1];

		at += is_escaped;
		if (is_escaped && (*at == 'n' || *at == 't'))
			buffer_add(texts, *at == 'n' ? "\n" : "\t", 1);
		else
			buffer_add(texts, at, 1);
	}
	return at;
}

static uint32_t take_width(const char **at)
{
	uint32_t width = 0;

	for (; isdigit((unsigned char)**at); ++*at)
		width = MIN(width * 10 + (uint32_t)(**at - '0'), WIDTH_LIMIT);
	return width;
}

/* Reads what follows a %, and returns the place after it. */
static const char *take_conversion(const char *at, uint8_t long_size, struct tracepoint_step *step,
				   bool *has_star)
{
	for (; *at && strchr("-0#", *at); at++) {
		step->is_left_aligned |= *at == '-';
		step->is_zero_filled |= *at == '0';
		step->is_alternate |= *at == '#';
	}
	step->width = take_width(&at);
	if (*at == '.') {
		at++;
		step->precision = (int32_t)take_width(&at);
	}
	if ((*has_star = *at == '*'))
		at++;
	for (step->bits = 32; *at && strchr("hlLzZ", *at); at++) {
		if (*at == 'h')
			step->bits = at[-1] == 'h' ? 8 : 16;
		else
			step->bits = *at == 'L' || at[-1] == 'l' ? 64 : (uint8_t)(8 * long_size);
	}
	if (!*at || !strchr("diuxXocsp", *at) || step->width == WIDTH_LIMIT ||
	    step->precision == WIDTH_LIMIT)
		return NULL;
	step->conversion = *at++;
	if (step->conversion == 'p' && *at && strchr("FfSsMmIiUh", *at))
		step->extension = *at++;
	return at;
}

static const struct term *take_argument(struct tracepoint_format *format,
					const struct tep_print_arg **arguments)
{
	const struct term *term = compile(format, *arguments, 0);

	if (term)
		*arguments = (*arguments)->next;
	return term;
}

bool tracepoint_compile(struct tracepoint_format *format)
{
	const struct tep_print_arg *arguments = format->event->print_fmt.args;
	const char *at = format->event->print_fmt.format;

	if (!at)
		return false;
	while (*at) {
		struct tracepoint_step step = { .precision = -1 };
		size_t start = format->texts.size;
		bool has_star;

		at = take_text(at, &format->texts);
		step.text_size = format->texts.size - start;
		if (*at && (!(at = take_conversion(at + 1, format->long_size, &step, &has_star)) ||
			    (has_star &&
			     !(step.star = relied_on(format, take_argument(format, &arguments)))) ||
			    !(step.value = take_argument(format, &arguments))))
			return false;
		if (!vector_push(&format->steps, step)) {
			format->ran_out_of_memory = true;
			return false;
		}
	}
	format->ran_out_of_memory |= format->texts.failed;
	return !format->texts.failed;
}
