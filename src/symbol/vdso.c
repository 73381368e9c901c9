#include "symbol/vdso.h"

#include "base/cursor.h"
#include "base/file.h"
#include "unwind/tables.h"

enum {
	STUB_LIMIT = 16
};

static bool decode_x86_jump(struct cursor *code, int64_t *distance)
{
	const unsigned char *start = code->at;

	if (cursor_left(code) > 4 && memcmp(start, "\xf3\x0f\x1e", 3) == 0) /* endbr */
		cursor_bytes(code, 4);
	uint8_t opcode = cursor_u8(code);

	*distance = opcode == 0xeb ? (int8_t)cursor_u8(code) : (int32_t)cursor_u32(code);
	*distance += code->at - start;
	return (opcode == 0xeb || opcode == 0xe9) && !code->failed;
}

static bool decode_arm64_jump(struct cursor *code, int64_t *distance)
{
	uint32_t instruction = cursor_u32(code);

	*distance = 0;
	if (instruction == 0xd503245f) { /* bti c */
		instruction = cursor_u32(code);
		*distance = 4;
	}
	*distance += (int32_t)(instruction << 6) / 16;
	return instruction >> 26 == 5;
}

/* Where the function jumps to, if that is all it does; else 0. */
static uint64_t jump_target(const struct image *image, const struct symbol *symbol)
{
	unsigned char bytes[STUB_LIMIT];
	int64_t distance;

	if (symbol->size > sizeof(bytes) ||
	    !file_read_at(image->fd, bytes, symbol->size, symbol->start))
		return 0;
	struct cursor code = cursor_over(bytes, symbol->size);
	bool is_x86 = image->machine == EM_X86_64 || image->machine == EM_386;

	if ((is_x86 && decode_x86_jump(&code, &distance)) ||
	    (image->machine == EM_AARCH64 && decode_arm64_jump(&code, &distance)))
		return symbol->start + (uint64_t)distance;
	return 0;
}

static uint32_t body_size(struct image *image, const struct symbol_table *table, uint64_t start)
{
	uint64_t size = 0, next = UINT64_MAX, address;

	/* The unwind tables list the nameless functions too. */
	if (image_address_of(image, start, &address) &&
	    !image_offset_of(image, tables_next_function(image, address), &next))
		next = UINT64_MAX;
	vector_for_each(section, &image->sections)
		if (section->executable && start - section->offset < section->size)
			size = section->offset + section->size - start;
	vector_for_each(symbol, &table->symbols)
		if (symbol->start > start)
			next = MIN(next, symbol->start);
	return (uint32_t)MIN(size, next - start);
}

bool vdso_name_bodies(struct image *image, struct symbol_table *table)
{
	AUTO_VECTOR VECTOR(struct symbol) bodies = { 0 };

	vector_for_each(symbol, &table->symbols) {
		struct symbol body = { .start = jump_target(image, symbol), .name = symbol->name };

		if (body.start && !symbol_table_find(table, body.start) &&
		    !vector_push(&bodies, body))
			return false;
	}
	vector_for_each(body, &bodies) {
		size_t callers = 0;

		vector_for_each(other, &bodies)
			callers += other->start == body->start;
		body->size = body_size(image, table, body->start);
		if (callers == 1 && body->size && !vector_push(&table->symbols, *body))
			return false;
	}
	symbol_table_sort(table);
	return true;
}
