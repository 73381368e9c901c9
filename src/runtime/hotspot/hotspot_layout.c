#include "runtime/hotspot/hotspot_layout.h"

#include <stdio.h>

#include "runtime/hotspot/hotspot_memory.h"

enum {
	ENTRY_LIMIT = 4096,
	NAME_SIZE = 64
};

enum need {
	ALWAYS,
	BEFORE_17,
	FROM_17,
	BEFORE_25,
	FROM_25
};

#define AT(member) offsetof(struct hotspot_layout, member)

/* A member has a row for each name that it has had. A field's name has a dot after its type's. */
static const struct wanted {
	const char *name;
	size_t member;
	enum need need;
} wanted[] = {
	{ "Abstract_VM_Version._vm_major_version", AT(version_at), ALWAYS },
	{ "StubRoutines._call_stub_return_address", AT(call_return_at), ALWAYS },
	{ "CodeCache._heaps", AT(heaps_at), ALWAYS },
	{ "AbstractInterpreter._code", AT(interpreter_at), ALWAYS },
	{ "JVMFlag.flags", AT(flags_at), ALWAYS },
	{ "JVMFlag", AT(flag_size), ALWAYS },
	{ "JVMFlag._name", AT(flag_name), ALWAYS },
	{ "JVMFlag._addr", AT(flag_value), ALWAYS },
	{ "GenericGrowableArray._len", AT(array_length), BEFORE_17 },
	{ "GrowableArrayBase._len", AT(array_length), FROM_17 },
	{ "GrowableArray<int>._data", AT(array_items), ALWAYS },
	{ "CodeHeap._memory", AT(heap_memory), ALWAYS },
	{ "CodeHeap._segmap", AT(heap_map), ALWAYS },
	{ "CodeHeap._log2_segment_size", AT(heap_shift), ALWAYS },
	{ "VirtualSpace._low_boundary", AT(space_start), ALWAYS },
	{ "VirtualSpace._high_boundary", AT(space_end), ALWAYS },
	{ "HeapBlock", AT(block_size), ALWAYS },
	{ "HeapBlock::Header._used", AT(block_used), ALWAYS },
	{ "StubQueue._stub_buffer", AT(queue_buffer), ALWAYS },
	{ "StubQueue._queue_end", AT(queue_end), ALWAYS },
	{ "InterpreterCodelet._size", AT(codelet_size), ALWAYS },
	{ "InterpreterCodelet._description", AT(codelet_name), ALWAYS },
	{ "CodeBlob._name", AT(blob_name), ALWAYS },
	{ "CodeBlob._size", AT(blob_size), ALWAYS },
	{ "CodeBlob._frame_size", AT(blob_frame_size), ALWAYS },
	{ "CodeBlob._frame_complete_offset", AT(blob_frame_complete), ALWAYS },
	{ "CodeBlob._code_begin", AT(blob_code), BEFORE_25 },
	{ "CodeBlob._code_offset", AT(blob_code), FROM_25 },
	{ "CodeBlob._mutable_data", AT(mutable_data), FROM_25 },
	{ "CodeBlob._mutable_data_size", AT(mutable_data_size), FROM_25 },
	{ "CodeBlob._relocation_size", AT(relocation_size), FROM_25 },
	{ "nmethod", AT(nmethod_size), ALWAYS },
	{ "CompiledMethod._method", AT(nmethod_method), BEFORE_25 },
	{ "nmethod._method", AT(nmethod_method), FROM_25 },
	{ "nmethod._compile_id", AT(nmethod_id), ALWAYS },
	{ "nmethod._verified_entry_point", AT(nmethod_entry), BEFORE_25 },
	{ "nmethod._verified_entry_offset", AT(nmethod_entry), FROM_25 },
	{ "nmethod._stub_offset", AT(nmethod_stubs), ALWAYS },
	{ "CompiledMethod._deopt_handler_begin", AT(nmethod_deopt), BEFORE_25 },
	{ "nmethod._deopt_handler_offset", AT(nmethod_deopt), FROM_25 },
	{ "CompiledMethod._deopt_mh_handler_begin", AT(nmethod_handle_deopt), BEFORE_25 },
	{ "nmethod._deopt_mh_handler_offset", AT(nmethod_handle_deopt), FROM_25 },
	{ "nmethod._orig_pc_offset", AT(nmethod_original_pc), ALWAYS },
	{ "nmethod._scopes_pcs_offset", AT(nmethod_points), ALWAYS },
	{ "nmethod._dependencies_offset", AT(nmethod_points_end), BEFORE_25 },
	{ "CompiledMethod._scopes_data_begin", AT(nmethod_scopes), BEFORE_25 },
	{ "nmethod._scopes_data_offset", AT(nmethod_scopes), FROM_25 },
	{ "nmethod._metadata_offset", AT(nmethod_metadata), BEFORE_25 },
	{ "nmethod._immutable_data", AT(side_data), FROM_25 },
	{ "nmethod._immutable_data_size", AT(side_data_size), FROM_25 },
	{ "PcDesc", AT(point_size), ALWAYS },
	{ "PcDesc._pc_offset", AT(point_pc), ALWAYS },
	{ "PcDesc._scope_decode_offset", AT(point_scope), ALWAYS },
	{ "Method._constMethod", AT(method_body), ALWAYS },
	{ "ConstMethod", AT(body_size), ALWAYS },
	{ "ConstMethod._constants", AT(body_pool), ALWAYS },
	{ "ConstMethod._flags", AT(body_flags), ALWAYS },
	{ "ConstMethod._flags._flags", AT(body_flags), ALWAYS },
	{ "ConstMethod._code_size", AT(body_code_size), ALWAYS },
	{ "ConstMethod._name_index", AT(body_name), ALWAYS },
	{ "ConstMethod._signature_index", AT(body_signature), ALWAYS },
	{ "ConstMethod::_has_linenumber_table", AT(has_lines), ALWAYS },
	{ "ConstMethodFlags::_misc_has_linenumber_table", AT(has_lines), ALWAYS },
	{ "ConstantPool", AT(pool_size), ALWAYS },
	{ "ConstantPool._pool_holder", AT(pool_class), ALWAYS },
	{ "ConstantPool._source_file_name_index", AT(pool_file), FROM_17 },
	{ "InstanceKlass._source_file_name_index", AT(class_file), BEFORE_17 },
	{ "Klass._name", AT(class_name), ALWAYS },
	{ "Symbol._length", AT(symbol_length), ALWAYS },
	{ "Symbol._body", AT(symbol_text), ALWAYS },
};

/* The entries of the three tables. Each starts with a name, which is NULL in the last. */
union entry {
	struct {
		uint64_t type, name, declared_type;
		int32_t is_static;
		uint64_t offset, address;
	} field;
	struct {
		uint64_t name, parent;
		int32_t traits[3];
		uint64_t size;
	} type;
	struct {
		uint64_t name;
		int32_t value;
	} constant;
};

static uint64_t *member_of(struct hotspot_layout *layout, const struct wanted *row)
{
	return (uint64_t *)((char *)layout + row->member);
}

static void note(struct hotspot_layout *layout, const char *name, uint64_t value)
{
	for (const struct wanted *row = wanted; row < wanted + COUNT_OF(wanted); row++)
		if (!strcmp(row->name, name))
			*member_of(layout, row) = value;
}

static void read_table(struct hotspot_pages *pages, uint64_t at, size_t kind,
		       struct hotspot_layout *layout)
{
	union entry entry;
	const size_t sizes[] = { sizeof(entry.field), sizeof(entry.type), sizeof(entry.constant) };
	char name[NAME_SIZE], field[NAME_SIZE], both[2 * NAME_SIZE];

	for (size_t i = 0; i < ENTRY_LIMIT; i++, at += sizes[kind]) {
		if (!hotspot_pages_read(pages, at, &entry, sizes[kind]) || !entry.type.name)
			return;
		hotspot_pages_text(pages, entry.type.name, name, sizeof(name));
		if (kind) {
			note(layout, name,
			     kind == 1 ? entry.type.size : (uint32_t)entry.constant.value);
			continue;
		}
		hotspot_pages_text(pages, entry.field.name, field, sizeof(field));
		snprintf(both, sizeof(both), "%s.%s", name, field);
		note(layout, both,
		     entry.field.is_static ? entry.field.address : entry.field.offset);
	}
}

static bool is_needed(enum need need, uint32_t version)
{
	return need == BEFORE_17   ? version < 17
	       : need == FROM_17   ? version >= 17
	       : need == BEFORE_25 ? version < 25
				   : need == ALWAYS || version >= 25;
}

/* Every offset is small enough to be followed within a header's buffer. */
static const struct wanted *find_lacking(struct hotspot_layout *layout)
{
	for (const struct wanted *row = wanted; row < wanted + COUNT_OF(wanted); row++) {
		const uint64_t most = row->member <= AT(interpreter_at) ? HOTSPOT_ABSENT - 1
									: HOTSPOT_HEADER_LIMIT - 8;

		if (is_needed(row->need, layout->version) && *member_of(layout, row) > most)
			return row;
	}
	return NULL;
}

static bool has_flag(struct hotspot_pages *pages, const struct hotspot_layout *layout,
		     const char *sought)
{
	uint64_t flag = hotspot_word(pages->process, layout->flags_at), address;
	char name[NAME_SIZE];

	for (size_t i = 0;
	     i < ENTRY_LIMIT &&
	     hotspot_pages_read(pages, flag + layout->flag_name, &address, sizeof(address)) &&
	     address;
	     i++, flag += layout->flag_size) {
		hotspot_pages_text(pages, address, name, sizeof(name));
		if (!strcmp(name, sought))
			return (uint8_t)hotspot_u32(
				pages->process,
				hotspot_word(pages->process, flag + layout->flag_value));
	}
	return false;
}

enum attachment hotspot_layout_read(const struct runtime_process *process, const uint64_t tables[3],
				    struct hotspot_layout *layout)
{
	AUTO_FREE struct hotspot_pages *pages = hotspot_pages_new(process);

	memset(layout, 0xff, sizeof(*layout));
	for (size_t kind = 0; pages && kind < 3; kind++)
		read_table(pages, tables[kind], kind, layout);
	/* The tables are whole once the JVM has made its first code. */
	if (!pages || pages->has_failed || !hotspot_word(process, layout->call_return_at))
		return ATTACH_LATER;
	const uint32_t version = hotspot_u32(process, layout->version_at);

	layout->version = version;
	if (!version)
		return ATTACH_LATER;
	/* JDK 8 calls its JVM 25, and has a single heap of code. */
	if (layout->heaps_at == HOTSPOT_ABSENT)
		return runtime_refuse(process, "Java before 11 is not supported");
	if (version != 11 && version != 17 && version != 21 && version != 25)
		return runtime_refuse(process, "Java %u is not supported", version);
	const struct wanted *lacking = find_lacking(layout);

	if (lacking)
		return runtime_refuse(process, "this JVM does not describe %s", lacking->name);
	layout->describes_all_code = has_flag(pages, layout, "DebugNonSafepoints");
	return ATTACHED;
}
