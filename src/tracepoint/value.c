/* The value of a term for one sample. As in libtraceevent, all arithmetic is unsigned. */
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

static uint64_t operate(struct tracepoint_record *record, uint64_t operation, uint64_t left,
			uint64_t right)
{
	switch (operation) {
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
		return operation == '/' ? left / right : left % right;
	case '&':
		return left & right;
	case '|':
		return left | right;
	case '^':
		return left ^ right;
	case '<':
		return left < right;
	case '>':
		return left > right;
	case OPERATOR('<', '<'):
		return left << right % 64;
	case OPERATOR('>', '>'):
		return left >> right % 64;
	case OPERATOR('<', '='):
		return left <= right;
	case OPERATOR('>', '='):
		return left >= right;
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

uint64_t tracepoint_number(struct tracepoint_record *record, const struct term *term)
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
		return tracepoint_number(record, term->left) & term->number;
	case TERM_OPERATOR:
		return operate(record, term->number, tracepoint_number(record, term->left),
			       tracepoint_number(record, term->right));
	case TERM_CHOICE:
		return tracepoint_number(record, tracepoint_number(record, term->condition)
							 ? term->left
							 : term->right);
	default:
		return 0;
	}
}
