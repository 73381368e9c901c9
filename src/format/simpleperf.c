#include "format/simpleperf.h"

#include <inttypes.h>
#include <stdio.h>

enum file_type {
	FILE_KERNEL,
	FILE_MODULE,
	FILE_ELF,
	FILE_DEX,
};

#define NO_OFFSET UINT64_MAX

/* `offset` is the file offset of `file->address`. Early versions leave it out. */
static void set_basis(struct embedded_file *file, uint64_t type, uint64_t offset)
{
	file->in_kernel = type == FILE_KERNEL || type == FILE_MODULE;
	file->offset = offset == NO_OFFSET ? 0 : offset;
	if (type == FILE_ELF) {
		file->basis = offset == NO_OFFSET ? EMBEDDED_IN_MAPPING : EMBEDDED_IN_FILE;
	} else if (type == FILE_MODULE) {
		file->basis = EMBEDDED_IN_MAPPING;
	} else {
		file->basis = type == FILE_DEX ? EMBEDDED_IN_FILE : EMBEDDED_ABSOLUTE;
		file->address = file->offset = 0;
	}
}

static struct cursor read_text(struct cursor *cursor)
{
	const char *text = cursor_string(cursor);

	return cursor_over(text, strlen(text));
}

static bool read_symbol(struct cursor *symbols, struct embedded_symbol *symbol)
{
	symbol->start = cursor_u64(symbols);
	symbol->size = cursor_u32(symbols);
	symbol->name = read_text(symbols);
	return !symbols->failed;
}

bool simpleperf_read_file(struct cursor *feature, struct embedded_file *file)
{
	if (!cursor_left(feature))
		return false;
	struct cursor entry = cursor_slice(feature, cursor_u32(feature));
	struct embedded_symbol symbol;

	*file = (struct embedded_file){ .path = read_text(&entry), .read_symbol = read_symbol };
	uint32_t type = cursor_u32(&entry);

	file->address = cursor_u64(&entry);
	uint32_t count = cursor_u32(&entry);

	file->symbols = entry;
	while (count && read_symbol(&entry, &symbol))
		count--;
	file->symbols.end = entry.at;
	set_basis(file, type, cursor_left(&entry) >= 8 ? cursor_u64(&entry) : NO_OFFSET);
	if (entry.failed)
		cursor_fail(feature);
	return !feature->failed;
}

/* A protocol buffer field. It has either a value or contents; the other is empty. */
struct field {
	uint64_t number;
	uint64_t value;
	struct cursor contents;
};

enum wire_type {
	WIRE_VARYING = 0,
	WIRE_64_BITS = 1,
	WIRE_CONTENTS = 2,
	WIRE_32_BITS = 5,
};

enum file_field {
	FIELD_PATH = 1,
	FIELD_TYPE = 2,
	FIELD_ADDRESS = 3,
	FIELD_SYMBOL = 4,
	FIELD_ELF = 6,
	FIELD_MODULE = 7,
};

enum inner_field {
	FIELD_SYMBOL_START = 1,
	FIELD_SYMBOL_SIZE = 2,
	FIELD_SYMBOL_NAME = 3,
	FIELD_OFFSET = 1, /* in FIELD_ELF and FIELD_MODULE */
};

static bool read_field(struct cursor *message, struct field *field)
{
	if (!cursor_left(message))
		return false;
	uint64_t tag = cursor_uleb(message), wire = tag & 7;

	*field = (struct field){ .number = tag >> 3, .contents = cursor_over(NULL, 0) };
	if (wire == WIRE_VARYING)
		field->value = cursor_uleb(message);
	else if (wire == WIRE_CONTENTS)
		field->contents = cursor_slice(message, cursor_uleb(message));
	else if (wire == WIRE_64_BITS || wire == WIRE_32_BITS)
		field->value = wire == WIRE_64_BITS ? cursor_u64(message) : cursor_u32(message);
	else
		cursor_fail(message);
	return !message->failed;
}

/* Steps to the next field with that number. One that is absent counts as empty. */
static struct field next_field(struct cursor *message, uint64_t number)
{
	for (struct field field; read_field(message, &field);)
		if (field.number == number)
			return field;
	return (struct field){ .contents = cursor_over(NULL, 0) };
}

static struct field find_field(struct cursor message, uint64_t number)
{
	return next_field(&message, number);
}

static bool read_symbol2(struct cursor *symbols, struct embedded_symbol *symbol)
{
	struct field entry = next_field(symbols, FIELD_SYMBOL);

	symbol->start = find_field(entry.contents, FIELD_SYMBOL_START).value;
	symbol->size = find_field(entry.contents, FIELD_SYMBOL_SIZE).value;
	symbol->name = find_field(entry.contents, FIELD_SYMBOL_NAME).contents;
	return entry.number;
}

bool simpleperf_read_file2(struct cursor *feature, struct embedded_file *file)
{
	if (!cursor_left(feature))
		return false;
	struct cursor message = cursor_slice(feature, cursor_u32(feature));
	uint64_t type = FILE_KERNEL, offset = NO_OFFSET;

	*file = (struct embedded_file){ .path = cursor_over(NULL, 0),
					.symbols = message,
					.read_symbol = read_symbol2 };
	for (struct field field; read_field(&message, &field);) {
		if (field.number == FIELD_PATH)
			file->path = field.contents;
		else if (field.number == FIELD_TYPE)
			type = field.value;
		else if (field.number == FIELD_ADDRESS)
			file->address = field.value;
		else if (field.number == FIELD_ELF || field.number == FIELD_MODULE)
			offset = find_field(field.contents, FIELD_OFFSET).value;
	}
	set_basis(file, type, offset);
	if (message.failed)
		cursor_fail(feature);
	return !feature->failed;
}

bool simpleperf_decode_file(struct cursor body, uint64_t *id, struct embedded_file *file)
{
	uint64_t type = cursor_u64(&body);

	*id = cursor_u64(&body);
	*file = (struct embedded_file){ .address = cursor_u64(&body),
					.symbols = cursor_over(NULL, 0),
					.read_symbol = read_symbol };
	file->path = read_text(&body);
	set_basis(file, type, NO_OFFSET);
	return !body.failed;
}

bool simpleperf_decode_symbol(struct cursor body, uint64_t *id, struct embedded_symbol *symbol)
{
	symbol->start = cursor_u64(&body);
	symbol->size = cursor_u64(&body);
	*id = cursor_u64(&body);
	symbol->name = read_text(&body);
	return !body.failed;
}

bool simpleperf_maps_compiled_method(const struct perf_event_header *record)
{
	enum {
		PROTECTION_AT = 64,
		PROTECTION_COMPILED_METHOD = 0x4000
	};
	struct cursor bytes = cursor_over(record, record->size);

	cursor_bytes(&bytes, PROTECTION_AT);
	return record->type == PERF_RECORD_MMAP2 && cursor_u32(&bytes) & PROTECTION_COMPILED_METHOD;
}

const char *simpleperf_meta_info(const struct metadata *metadata, const char *key)
{
	struct cursor pairs = metadata_read(metadata, SIMPLEPERF_FEATURE_META_INFO);

	while (cursor_left(&pairs)) {
		const char *name = cursor_string(&pairs), *value = cursor_string(&pairs);

		if (strcmp(name, key) == 0)
			return value;
	}
	return "";
}

/* Each line is "name,type,config". */
static bool name_event(struct file_event *event, const char *lines)
{
	char ending[48];
	size_t size = (size_t)snprintf(ending, sizeof(ending), ",%u,%" PRIu64, event->attr.type,
				       (uint64_t)event->attr.config);

	for (const char *end; *lines; lines = end + (*end != '\0')) {
		end = strchrnul(lines, '\n');
		if ((size_t)(end - lines) > size && memcmp(end - size, ending, size) == 0)
			return (event->name = strndup(lines, (size_t)(end - lines) - size));
	}
	return true;
}

bool simpleperf_name_events(struct metadata *metadata)
{
	const char *lines = simpleperf_meta_info(metadata, "event_type_info");

	vector_for_each(event, &metadata->events)
		if (!(*event)->name && !name_event(*event, lines))
			return false;
	return true;
}
