#include "format/hiperf.h"

enum {
	FILE_KERNEL = 0,
	FILE_MODULE = 1,
};

/*
 * A node's bit fields, from the lowest: an address, its caller's index, and a flag to extend the
 * address.
 */
enum {
	ADDRESS_BITS = 40,
	INDEX_BITS = 23,
	INDEX_MASK = (1 << INDEX_BITS) - 1,
	DEPTH_LIMIT = RECORD_SIZE_MAX / 8,
};

static struct cursor read_text(struct cursor *cursor)
{
	return cursor_slice(cursor, cursor_u32(cursor));
}

static struct build_id read_build_id(struct cursor *cursor)
{
	struct cursor text = read_text(cursor);
	const char *digits = cursor_string(&text);
	size_t count = strspn(digits, "0123456789abcdefABCDEF") / 2;
	struct build_id id = { .size = (uint8_t)MIN(count, (size_t)BUILD_ID_MAX) };

	for (size_t i = 0; i < id.size; i++)
		id.bytes[i] =
			(uint8_t)strtoul((char[]){ digits[2 * i], digits[2 * i + 1], 0 }, NULL, 16);
	return id;
}

static bool read_symbol(struct cursor *symbols, struct embedded_symbol *symbol)
{
	symbol->start = cursor_u64(symbols);
	symbol->size = cursor_u32(symbols);
	symbol->name = read_text(symbols);
	return !symbols->failed;
}

bool hiperf_read_file(struct cursor *feature, struct embedded_file *file)
{
	struct embedded_symbol symbol;

	if (!cursor_left(feature))
		return false;
	*file = (struct embedded_file){ .path = read_text(feature), .read_symbol = read_symbol };
	uint32_t type = cursor_u32(feature);

	file->address = cursor_u64(feature);
	file->offset = cursor_u64(feature);
	file->build_id = read_build_id(feature);
	file->in_kernel = type == FILE_KERNEL || type == FILE_MODULE;
	/*
	 * hiperf has renumbered its other file types, so recognise an ELF file by its text address.
	 */
	if (!file->in_kernel && file->address != UINT64_MAX) {
		file->basis = EMBEDDED_IN_FILE;
	} else {
		file->basis = type == FILE_MODULE ? EMBEDDED_IN_MAPPING : EMBEDDED_ABSOLUTE;
		file->address = file->offset = 0;
	}
	uint32_t count = cursor_u32(feature);

	file->symbols = *feature;
	while (count && read_symbol(feature, &symbol))
		count--;
	file->symbols.end = feature->at;
	return !feature->failed;
}

static uint64_t node_key(uint32_t pid, uint64_t index)
{
	return (uint64_t)pid << 32 | (index & INDEX_MASK);
}

bool hiperf_stacks_load(struct hiperf_stacks *stacks, struct cursor *feature)
{
	for (uint32_t tables = cursor_u32(feature); tables && !feature->failed; tables--) {
		uint32_t pid = cursor_u32(feature);

		cursor_u32(feature); /* the size of the recorder's hash table */
		for (uint32_t nodes = cursor_u32(feature); nodes && !feature->failed; nodes--) {
			uint32_t index = cursor_u32(feature);
			uint64_t node = cursor_u64(feature);

			/* Index 0 stands for "no caller". */
			if (index & INDEX_MASK && node &&
			    !map_set_number(&stacks->nodes, node_key(pid, index), node))
				return false;
		}
	}
	return true;
}

bool hiperf_stacks_expand(struct hiperf_stacks *stacks, struct sample *sample)
{
	const uint64_t address_mask = (UINT64_C(1) << ADDRESS_BITS) - 1;
	const struct perf_event_header *record = sample->record;
	struct ringtap_sample *fields = &sample->fields;

	if (fields->chain_length || record->size != sample->user_part.end + sizeof(uint64_t))
		return true;
	uint64_t index = load_u64((const char *)record + sample->user_part.end), node;
	const uint64_t depth = MIN(index >> INDEX_BITS, (uint64_t)DEPTH_LIMIT);

	stacks->chain.count = 0;
	while (stacks->chain.count < depth &&
	       (node = map_number(&stacks->nodes, node_key((uint32_t)fields->pid, index)))) {
		if (!vector_push(&stacks->chain,
				 node >> 63 ? node | ~address_mask : node & address_mask))
			return false;
		index = node >> ADDRESS_BITS;
	}
	fields->chain = stacks->chain.items;
	fields->chain_length = (uint32_t)stacks->chain.count;
	return true;
}

void hiperf_stacks_release(struct hiperf_stacks *stacks)
{
	map_release(&stacks->nodes);
	vector_release(&stacks->chain);
}
