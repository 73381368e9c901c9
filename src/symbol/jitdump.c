#include "symbol/jitdump.h"

#include "base/file.h"

#define LINES_RECORD_LIMIT (4 * MIB)

struct reading {
	struct jitdump *dump;
	struct jit_code *code;
	int fd;
};

static bool add_load(struct jitdump *dump, struct cursor *body, uint64_t time,
		     struct jit_code *code)
{
	uint64_t start = cursor_u64(body), size = cursor_u64(body), index = cursor_u64(body);
	const char *name = (const char *)body->at;
	size_t number = code->functions.count;

	if (!jit_code_add(code, start, size, time, name, strnlen(name, cursor_left(body))))
		return false;
	if (code->functions.count == number)
		return true;
	name = jit_function_name(code, vector_last(&code->functions));
	if (!map_set_number(&dump->loaded, index, number + 1) ||
	    (dump->reads_lines && dump->file.is_from_v8 &&
	     !v8_lines_announce(&dump->v8, name, &dump->lines)) ||
	    !jit_lines_claim(&dump->lines, start, number))
		return false;
	jit_lines_discard(&dump->lines, start);
	return true;
}

static bool add_move(struct jitdump *dump, struct cursor *body, uint64_t time,
		     struct jit_code *code)
{
	cursor_bytes(body, 8); /* where it was */
	uint64_t start = cursor_u64(body), size = cursor_u64(body);
	uintptr_t loaded = map_number(&dump->loaded, cursor_u64(body));
	size_t number = code->functions.count;

	if (body->failed || !loaded)
		return true;
	return jit_code_add_again(code, start, size, time, loaded - 1) &&
	       (code->functions.count == number ||
		jit_lines_share(&dump->lines, loaded - 1, number));
}

static bool add_lines(struct jitdump *dump, int fd, const struct jitdump_record *record)
{
	const size_t size = record->size - JITDUMP_RECORD_HEADER_SIZE;
	struct cursor body = record->body;
	AUTO_FREE unsigned char *whole = NULL;

	if (size > cursor_left(&body) && size <= LINES_RECORD_LIMIT) {
		if (!(whole = malloc(size)))
			return false;
		if (file_read_at(fd, whole, size, record->offset + JITDUMP_RECORD_HEADER_SIZE))
			body = (struct cursor){ whole, whole + size, body.swapped, false };
	}
	return dump->file.is_from_v8 ? v8_lines_hold(&dump->v8, body)
				     : jit_lines_announce(&dump->lines, body, 0);
}

static bool add_record(void *context, const struct jitdump_record *record)
{
	const struct reading *reading = context;
	struct jitdump *dump = reading->dump;
	struct cursor body = record->body;
	const uint64_t time =
		dump->file.has_other_clock ? JIT_OTHER_CLOCK : MAX(record->time, JIT_UNDATED + 1);

	if (record->type == JITDUMP_DEBUG_INFO)
		return !dump->reads_lines || add_lines(dump, reading->fd, record);
	cursor_bytes(&body, 16); /* the pid, the tid, and an address that a later field repeats */
	if (record->type == JITDUMP_LOAD)
		return add_load(dump, &body, time, reading->code);
	return record->type != JITDUMP_MOVE || add_move(dump, &body, time, reading->code);
}

bool jitdump_read(struct jitdump *dump, int fd, struct jit_code *code)
{
	return jitdump_file_walk(&dump->file, fd, add_record, &(struct reading){ dump, code, fd });
}

void jitdump_release(struct jitdump *dump)
{
	map_release(&dump->loaded);
	jit_lines_release(&dump->lines);
	v8_lines_release(&dump->v8);
}
