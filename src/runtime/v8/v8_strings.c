#include "runtime/v8/v8_strings.h"

enum {
	/* Bits of a type. */
	SHAPE_MASK = 7,
	IS_ONE_BYTE = 8,
	IS_UNCACHED = 16,
	FIRST_NON_STRING = 128,

	LENGTH = 12,
	FIRST_FIELD = 16,
	SECOND_FIELD = 24,

	DEPTH_LIMIT = 48,
	PIECE_LIMIT = 256
};

enum shape {
	FLAT = 0,
	JOINED = 1,
	EXTERNAL = 2,
	SLICED = 3
};

static int32_t length_in(const struct v8_object *string)
{
	return string->type < FIRST_NON_STRING ? (int32_t)load_u32(string->bytes + LENGTH) : -1;
}

bool v8_string_locate(struct v8_heap *heap, uint64_t string, struct v8_characters *found)
{
	struct v8_object object;
	uint64_t skipped = 0;

	*found = (struct v8_characters){ 0 };
	for (int depth = 0; depth < DEPTH_LIMIT && !v8_is_integer(string); depth++) {
		if (!v8_read_object(heap, string, &object))
			return false;
		const enum shape shape = object.type & SHAPE_MASK;
		const uint64_t second = v8_field(&object, SECOND_FIELD);

		found->count = depth ? found->count : (uint32_t)MAX(length_in(&object), 0);
		found->are_narrow = object.type & IS_ONE_BYTE;
		if (length_in(&object) < (int64_t)(skipped + found->count) ||
		    (shape == EXTERNAL && object.type & IS_UNCACHED))
			break;
		if (shape == FLAT || shape == EXTERNAL) {
			found->address = (shape == FLAT ? string - 1 + FIRST_FIELD : second) +
					 (skipped << !found->are_narrow);
			break;
		}
		skipped += shape == SLICED ? (uint32_t)v8_integer(second) : 0;
		string = v8_field(&object, FIRST_FIELD);
	}
	return true;
}

bool v8_characters_read(struct v8_heap *heap, struct v8_characters characters, uint32_t from,
			uint32_t count, uint16_t *units)
{
	if (!characters.are_narrow)
		return v8_read(heap, characters.address + 2 * (uint64_t)from, units,
			       2 * (size_t)count);
	unsigned char *narrow = (unsigned char *)units + count;

	if (!v8_read(heap, characters.address + from, narrow, count))
		return false;
	for (uint32_t i = 0; i < count; i++)
		units[i] = narrow[i];
	return true;
}

/* Appends as much as fits. An inferred name is a tree of joined strings. */
static bool gather(struct v8_heap *heap, uint64_t string, uint16_t units[V8_TEXT_SIZE],
		   uint32_t *count)
{
	uint64_t pending[DEPTH_LIMIT] = { string };
	struct v8_characters piece;
	struct v8_object object;

	for (size_t left = 1, steps = 0; left && *count < V8_TEXT_SIZE; steps++) {
		string = pending[--left];
		if (steps == PIECE_LIMIT || !v8_string_locate(heap, string, &piece))
			return false;
		const uint32_t taken = MIN(piece.count, V8_TEXT_SIZE - *count);

		if (taken && piece.address) {
			if (!v8_characters_read(heap, piece, 0, taken, units + *count))
				return false;
			*count += taken;
		} else if (taken) {
			if (left + 2 > DEPTH_LIMIT || !v8_read_object(heap, string, &object) ||
			    (object.type & SHAPE_MASK) != JOINED)
				return false;
			pending[left++] = v8_field(&object, SECOND_FIELD);
			pending[left++] = v8_field(&object, FIRST_FIELD);
		}
	}
	return true;
}

static char *put_utf8(char *at, uint32_t point)
{
	static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

	*at++ = (char)(leads[more] | point >> 6 * more);
	while (more--)
		*at++ = (char)(0x80 | (point >> 6 * more & 0x3f));
	return at;
}

bool v8_string_text(struct v8_heap *heap, uint64_t string, char text[V8_TEXT_SIZE])
{
	uint16_t units[V8_TEXT_SIZE];
	uint32_t count = 0;
	char *at = text;

	if (!gather(heap, string, units, &count))
		return false;
	for (uint32_t i = 0; i < count && at < text + V8_TEXT_SIZE - 4; i++) {
		uint32_t point = units[i];

		if (point >> 10 == 0x36 && i + 1 < count && units[i + 1] >> 10 == 0x37)
			point = 0x10000 + ((point & 0x3ff) << 10 | (units[++i] & 0x3ffU));
		at = put_utf8(at, !point || point >> 11 == 0x1b ? 0xfffd : point);
	}
	*at = '\0';
	return true;
}
