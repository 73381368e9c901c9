#include "runtime/hotspot/hotspot_methods.h"

#include "process/proc.h"
#include "runtime/hotspot/hotspot_names.h"

enum {
	SYMBOL_LIMIT = 1024,
	/* A table takes at most this much for each bytecode. */
	LINE_ENTRY_LIMIT = 7
};

struct line {
	uint32_t index, number;
};

struct hotspot_method {
	struct hotspot_lease lease;
	struct hotspot_witnesses witnesses;
	uint64_t code;
	uint32_t code_size;
	uint32_t first_line;
	struct hotspot_names names;
	VECTOR(struct line) lines;
	struct map frames; /* by bytecode, and whether it is compiled */
};

static void method_release(struct hotspot_method **method)
{
	if (!*method)
		return;
	buffer_release(&(*method)->names.texts);
	vector_release(&(*method)->lines);
	map_release(&(*method)->frames);
	free(*method);
}

static uint16_t u16_at(const unsigned char *bytes)
{
	return (uint16_t)load_u32(bytes);
}

/* Names hold no control characters, which is what freed memory mostly has. */
static bool read_symbol(const struct hotspot_jvm *jvm, uint64_t symbol, char text[SYMBOL_LIMIT])
{
	const size_t whole =
		(uint16_t)hotspot_u32(jvm->process, symbol + jvm->layout.symbol_length);
	const size_t length = MIN(whole, SYMBOL_LIMIT - 1);

	if (!length || !hotspot_read(jvm->process, symbol + jvm->layout.symbol_text, text, length))
		return false;
	text[length] = '\0';
	for (size_t i = 0; i < length; i++)
		if ((unsigned char)text[i] < ' ')
			return false;
	return true;
}

/* A symbol's first word has a random hash, which tells it from a later one at its address. */
static bool follow_symbol(const struct hotspot_jvm *jvm, struct hotspot_method *method,
			  uint64_t pointer, char text[SYMBOL_LIMIT])
{
	const uint64_t symbol = hotspot_witness(jvm->process, &method->witnesses, pointer);

	/* The count of references, which changes, lies before the hash from JDK 17 on. */
	hotspot_witness(jvm->process, &method->witnesses,
			symbol + (jvm->layout.version >= 17 ? 2 : 4));
	return read_symbol(jvm, symbol, text);
}

static uint32_t signed_number(struct cursor *table, uint32_t version)
{
	const uint32_t folded = hotspot_number(table, version);

	return folded >> 1 ^ -(folded & 1);
}

/* A byte holds small steps of the index and the line. 0xff precedes large ones, and 0 ends. */
static bool read_lines(const struct hotspot_jvm *jvm, struct hotspot_method *method)
{
	const size_t size = MIN((size_t)method->code_size * LINE_ENTRY_LIMIT + 16, 64 * KIB);
	AUTO_FREE unsigned char *bytes = malloc(size);

	if (!shortage_check(jvm->process->shortage, bytes))
		return false;
	struct cursor table =
		cursor_over(bytes, proc_read_memory(jvm->process->pid,
						    method->code + method->code_size, bytes, size));
	struct line line = { 0 };

	for (uint8_t byte; (byte = cursor_u8(&table));) {
		line.index += byte == 0xff ? signed_number(&table, jvm->layout.version) : byte >> 3;
		line.number += byte == 0xff ? signed_number(&table, jvm->layout.version) : byte & 7;
		if (!shortage_check(jvm->process->shortage, vector_push(&method->lines, line)))
			return false;
		method->first_line = MIN(method->first_line - 1, line.number - 1) + 1;
	}
	if (table.failed)
		method->lines.count = method->first_line = 0;
	return true;
}

static bool read_method(const struct hotspot_jvm *jvm, uint64_t address,
			struct hotspot_method *method)
{
	const struct runtime_process *process = jvm->process;
	const struct hotspot_layout *layout = &jvm->layout;
	struct hotspot_witnesses *witnesses = &method->witnesses;
	const uint64_t body = hotspot_witness(process, witnesses, address + layout->method_body);
	unsigned char header[HOTSPOT_HEADER_LIMIT] = { 0 };
	char class[SYMBOL_LIMIT], name[SYMBOL_LIMIT], type[SYMBOL_LIMIT], file[SYMBOL_LIMIT];

	if (!body || !hotspot_read(process, body, header, layout->body_size))
		return false;
	const uint64_t pool = hotspot_witness(process, witnesses, body + layout->body_pool);
	const uint64_t holder = hotspot_witness(process, witnesses, pool + layout->pool_class);
	const uint64_t slots = pool + layout->pool_size;
	const uint64_t file_slot =
		(uint16_t)hotspot_u32(process, layout->version >= 17 ? pool + layout->pool_file
								     : holder + layout->class_file);

	/* This word has the indexes of the name and the type too. */
	hotspot_witness(process, witnesses, body + layout->body_code_size);
	if (!follow_symbol(jvm, method, holder + layout->class_name, class) ||
	    !follow_symbol(jvm, method, slots + u16_at(header + layout->body_name) * UINT64_C(8),
			   name) ||
	    !read_symbol(jvm,
			 hotspot_word(process, slots + u16_at(header + layout->body_signature) *
							       UINT64_C(8)),
			 type) ||
	    *type != '(')
		return false;
	if (!file_slot || !read_symbol(jvm, hotspot_word(process, slots + file_slot * 8), file))
		*file = '\0';
	method->code = body + layout->body_size;
	method->code_size = u16_at(header + layout->body_code_size);
	hotspot_names_make(&method->names, class, name, type, file);
	return shortage_check(process->shortage, !method->names.texts.failed) &&
	       (!(u16_at(header + layout->body_flags) & layout->has_lines) ||
		read_lines(jvm, method));
}

struct hotspot_method *hotspot_method_at(struct hotspot_jvm *jvm, uint64_t address)
{
	struct hotspot_method *known = map_pointer(&jvm->methods, address);

	if (known && hotspot_is_due(jvm, known->lease) &&
	    hotspot_witnesses_hold(jvm->process, &known->witnesses))
		known->lease.checked_at = jvm->process->now;
	if (known && !hotspot_is_due(jvm, known->lease))
		return jvm->time >= known->lease.since ? known : NULL;
	AUTO(method_release) struct hotspot_method *method = calloc(1, sizeof(*method));

	if (!shortage_check(jvm->process->shortage, method) || address % 8 ||
	    !read_method(jvm, address, method) ||
	    !shortage_check(jvm->process->shortage,
			    map_set_pointer(&jvm->methods, address, method)))
		return NULL;
	method->lease = hotspot_lease_new(jvm, known ? &known->lease : NULL);
	method_release(&known);
	jvm->cached_size += sizeof(*method) + method->names.texts.capacity +
			    method->lines.capacity * sizeof(struct line);
	known = take(method);
	return jvm->time >= known->lease.since ? known : NULL;
}

int32_t hotspot_method_index(const struct hotspot_method *method, uint64_t address)
{
	/* A native method has no bytecodes. */
	if (!method->code_size)
		return !address || address == method->code ? 0 : -1;
	return address - method->code < method->code_size ? (int32_t)(address - method->code) : -1;
}

/* The table need not be sorted. */
static uint32_t line_at(const struct hotspot_method *method, int32_t index)
{
	struct line best = { 0 };

	vector_for_each(line, &method->lines)
		if (index >= 0 && line->index <= (uint32_t)index && line->index >= best.index)
			best = *line;
	return best.number;
}

uint64_t hotspot_method_frame(struct hotspot_jvm *jvm, struct hotspot_method *method, int32_t index,
			      bool is_compiled)
{
	const uint64_t key = (uint64_t)(uint32_t)index << 1 | is_compiled;
	const char *texts = (const char *)method->names.texts.bytes;
	uint64_t frame = map_number(&method->frames, key);

	if (frame)
		return frame;
	frame = runtime_frame(jvm->process,
			      (struct managed_frame){ .name = texts,
						      .signature = texts + method->names.signature,
						      .file = texts + method->names.file,
						      .first_line = method->first_line,
						      .line = line_at(method, index),
						      .is_compiled = is_compiled });
	if (frame)
		shortage_check(jvm->process->shortage, map_set_number(&method->frames, key, frame));
	jvm->cached_size += 4 * sizeof(struct map_slot);
	return frame;
}

void hotspot_methods_forget(struct hotspot_jvm *jvm)
{
	map_for_each(slot, &jvm->methods)
		method_release(&(struct hotspot_method *){ slot->pointer });
	map_release(&jvm->methods);
}
