#include "runtime/v8/v8_exits.h"

enum {
	MAGLEV_HEADER_SIZE = 16,
	COUNT_LIMIT = 1 << 16,
	EXIT_SIZE = 4,
	JUMP_SIZE = 6,

	/*
	 * Relocations are written backwards. A note is four of them, each with a kind and a step:
	 * the offset in the script, the inlined call, the reason, and the number of the exit.
	 */
	NOTE_SIZE = 21,
	NOTE_NUMBER = 0,
	NOTE_INLINING = 9,
	NOTE_OFFSET = 15,
	NOTE_KIND = 5, /* from a number */
	NEXT_KIND = 4
};

static uint32_t number_at(const unsigned char *bytes, size_t size)
{
	uint32_t number = 0;

	memcpy(&number, bytes, MIN(size, sizeof(number)));
	return number;
}

static bool add(struct v8_heap *heap, struct v8_exits *exits, struct v8_anchor anchor)
{
	heap->cached_size += sizeof(anchor);
	return shortage_check(heap->process->shortage, vector_push(&exits->anchors, anchor));
}

bool v8_exits_read_calls(struct v8_heap *heap, struct v8_exits *exits, uint64_t table,
			 bool is_maglev)
{
	struct {
		uint32_t count;
		uint32_t has_exits : 1, registers_size : 3, offset_size : 3, index_size : 3;
	} head;

	if (!v8_read(heap, table + heap->layout.safepoint_count, &head, sizeof(head)))
		return false;
	if (!head.has_exits || !head.offset_size || head.count - 1 >= COUNT_LIMIT)
		return true;
	/* An entry has the return address, an index, the exit + 1 or 0, and what registers hold. */
	const size_t width = head.offset_size, exit_field = width + head.index_size;
	const size_t size = exit_field + width + is_maglev + head.registers_size;
	const uint64_t first = table + (is_maglev ? MAGLEV_HEADER_SIZE
						  : heap->layout.safepoint_count + sizeof(head));
	AUTO_FREE unsigned char *entries = malloc(head.count * size);

	if (!shortage_check(heap->process->shortage, entries) ||
	    !v8_read(heap, first, entries, head.count * size))
		return false;
	for (const unsigned char *entry = entries; entry < entries + head.count * size;
	     entry += size) {
		const uint32_t exit = number_at(entry + exit_field, width);

		if (exit &&
		    !add(heap, exits, (struct v8_anchor){ number_at(entry, width) - 1, exit - 1 }))
			return false;
	}
	return true;
}

bool v8_exits_add_checks(struct v8_heap *heap, struct v8_exits *exits,
			 const struct buffer *instructions)
{
	for (uint32_t end = JUMP_SIZE; end <= MIN(exits->start, instructions->size); end++) {
		const unsigned char *jump = instructions->bytes + end - JUMP_SIZE;
		const uint32_t target = end + load_u32(jump + 2);

		if (jump[0] == 0x0f && jump[1] >> 4 == 8 && target >= exits->start &&
		    target < instructions->size && (target - exits->start) % EXIT_SIZE == 0 &&
		    !add(heap, exits, (struct v8_anchor){ end - 1, target }))
			return false;
	}
	return true;
}

static uint32_t backwards(const unsigned char *bytes)
{
	return __builtin_bswap32(load_u32(bytes));
}

bool v8_exits_position(const struct v8_exits *exits, uint32_t exit, struct v8_position *position)
{
	const uint32_t number = (exit - exits->start) / EXIT_SIZE;

	if (exits->notes.size < NOTE_SIZE)
		return false;
	const size_t index = backwards(exits->notes.bytes + NOTE_NUMBER) - number;

	if (index >= exits->notes.size / NOTE_SIZE)
		return false;
	const unsigned char *note = exits->notes.bytes + index * NOTE_SIZE;

	*position = (struct v8_position){ (int32_t)backwards(note + NOTE_OFFSET),
					  (int32_t)backwards(note + NOTE_INLINING) };
	return backwards(note + NOTE_NUMBER) == number &&
	       note[NOTE_INLINING + NOTE_KIND] == note[NOTE_OFFSET + NOTE_KIND] + NEXT_KIND;
}

void v8_exits_release(struct v8_exits *exits)
{
	vector_release(&exits->anchors);
	buffer_release(&exits->notes);
}
