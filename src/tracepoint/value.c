/* The value of a term for one sample. */
#include <event-parse.h>

#include "tracepoint/format.h"

static struct cursor slice(struct tracepoint_record *record, struct cursor from, uint64_t offset,
			   uint64_t size)
{
	cursor_bytes(&from, offset);
	struct cursor bytes = cursor_slice(&from, size);

	record->is_unsound |= bytes.failed;
	return bytes;
}

static uint64_t number_in(struct cursor bytes)
{
	switch (cursor_left(&bytes)) {
	case 1:
		return cursor_u8(&bytes);
	case 2:
		return cursor_u16(&bytes);
	case 4:
		return cursor_u32(&bytes);
	case 8:
		return cursor_u64(&bytes);
	default:
		return 0;
	}
}

struct cursor tracepoint_field(struct tracepoint_record *record,
			       const struct tep_format_field *field)
{
	const uint64_t offset = (unsigned)field->offset, size = (unsigned)field->size;
	/* A field without a size takes the rest. */
	struct cursor bytes =
		slice(record, record->bytes, offset, size ?: cursor_left(&record->bytes) - offset);

	if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
		return bytes;
	uint64_t place = number_in(bytes);

	return slice(record, record->bytes,
		     (place & 0xffff) + (field->flags & TEP_FIELD_IS_RELATIVE ? offset + size : 0),
		     place >> 16);
}

static uint64_t element(struct tracepoint_record *record, const struct term *term)
{
	const uint64_t size = term->field->elementsize ?: record->format->long_size;

	return number_in(slice(record, tracepoint_field(record, term->field),
			       tracepoint_number(record, term->right) * size, size));
}

static uint64_t divide(uint64_t operation, uint64_t left, uint64_t right, bool is_signed)
{
	const bool is_left_negative = is_signed && (int64_t)left < 0;
	const bool is_right_negative = is_signed && (int64_t)right < 0;

	left = is_left_negative ? -left : left;
	right = is_right_negative ? -right : right;
	if (operation == '%')
		return is_left_negative ? -(left % right) : left % right;
	return is_left_negative == is_right_negative ? left / right : -(left / right);
}

static struct integer_type operand_type(const struct tracepoint_record *record,
					const struct term *term)
{
	if (record->reads_as_library)
		return INTEGER_UNKNOWN;
	return is_shift(term->number) ? term->type
				      : integer_common(term->left->type, term->right->type);
}

static uint64_t operate(struct tracepoint_record *record, const struct term *term)
{
	const struct integer_type type = operand_type(record, term);
	const uint64_t left = integer_converted(tracepoint_number(record, term->left), type);

	/* The library evaluates both sides, whatever the first gives. */
	if (term->number == (left ? OPERATOR('|', '|') : OPERATOR('&', '&')) &&
	    !record->reads_as_library)
		return left != 0;
	const uint64_t right = integer_converted(tracepoint_number(record, term->right), type);
	const int order =
		type.is_signed ? COMPARE((int64_t)left, (int64_t)right) : COMPARE(left, right);

	switch (term->number) {
	case '!':
		return !right;
	case '~':
		return ~right;
	case '+':
		return left + right;
	case '-':
		return left - right;
	case '*':
		return left * right;
	case '/':
	case '%':
		if (!right)
			break;
		return divide(term->number, left, right, type.is_signed);
	case '&':
		return left & right;
	case '|':
		return left | right;
	case '^':
		return left ^ right;
	case '<':
		return order < 0;
	case '>':
		return order > 0;
	case OPERATOR('<', '<'):
		return left << right % 64;
	case OPERATOR('>', '>'):
		return type.is_signed ? (uint64_t)((int64_t)left >> right % 64)
				      : left >> right % 64;
	case OPERATOR('<', '='):
		return order <= 0;
	case OPERATOR('>', '='):
		return order >= 0;
	case OPERATOR('=', '='):
		return left == right;
	case OPERATOR('!', '='):
		return left != right;
	case OPERATOR('&', '&'):
		return left && right;
	case OPERATOR('|', '|'):
		return left || right;
	default:
		break;
	}
	record->is_unsound = true;
	return 0;
}

static uint64_t cast(struct tracepoint_record *record, const struct term *term)
{
	const uint64_t value = tracepoint_number(record, term->left);

	if (record->reads_as_library)
		return value & term->number;
	return term->type.bits == INTEGER_BOOL.bits ? value != 0 : value;
}

static uint64_t evaluate(struct tracepoint_record *record, const struct term *term)
{
	struct cursor bytes;

	switch (term->kind) {
	case TERM_CONSTANT:
		return term->number;
	case TERM_FIELD:
		return number_in(tracepoint_field(record, term->field));
	case TERM_LENGTH:
		bytes = tracepoint_field(record, term->field);
		return cursor_left(&bytes);
	case TERM_ELEMENT:
		return element(record, term);
	case TERM_CAST:
		return cast(record, term);
	case TERM_OPERATOR:
		return operate(record, term);
	case TERM_CHOICE:
		return tracepoint_number(record, tracepoint_number(record, term->condition)
							 ? term->left
							 : term->right);
	default:
		return 0;
	}
}

uint64_t tracepoint_number(struct tracepoint_record *record, const struct term *term)
{
	const uint64_t value = evaluate(record, term);

	return record->reads_as_library ? value : integer_converted(value, term->type);
}
