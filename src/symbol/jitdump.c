#include "symbol/jitdump.h"

struct reading {
	struct jitdump *dump;
	struct jit_code *code;
};

static bool add_load(struct jitdump *dump, struct cursor *body, uint64_t time,
		     struct jit_code *code)
{
	uint64_t start = cursor_u64(body), size = cursor_u64(body), index = cursor_u64(body);
	const char *name = (const char *)body->at;
	size_t number = code->functions.count;

	return jit_code_add(code, start, size, time, name, strnlen(name, cursor_left(body))) &&
	       (code->functions.count == number ||
		map_set_number(&dump->loaded, index, number + 1));
}

static bool add_move(const struct jitdump *dump, struct cursor *body, uint64_t time,
		     struct jit_code *code)
{
	cursor_bytes(body, 8); /* where it was */
	uint64_t start = cursor_u64(body), size = cursor_u64(body);
	uintptr_t number = map_number(&dump->loaded, cursor_u64(body));

	return body->failed || !number || jit_code_add_again(code, start, size, time, number - 1);
}

static bool add_record(void *context, const struct jitdump_record *record)
{
	const struct reading *reading = context;
	struct jitdump *dump = reading->dump;
	struct cursor body = record->body;
	const uint64_t time =
		dump->file.has_other_clock ? JIT_OTHER_CLOCK : MAX(record->time, JIT_UNDATED + 1);

	cursor_bytes(&body, 16); /* the pid, the tid, and an address that a later field repeats */
	if (record->type == JITDUMP_LOAD)
		return add_load(dump, &body, time, reading->code);
	return record->type != JITDUMP_MOVE || add_move(dump, &body, time, reading->code);
}

bool jitdump_read(struct jitdump *dump, int fd, struct jit_code *code)
{
	return jitdump_file_walk(&dump->file, fd, add_record, &(struct reading){ dump, code });
}

void jitdump_release(struct jitdump *dump)
{
	map_release(&dump->loaded);
}
