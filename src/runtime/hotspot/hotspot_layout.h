/* Where a JVM keeps what we read, by the tables that libjvm exports for debuggers. */
#pragma once

#include "runtime/runtime.h"

/* Each is an offset, a size, a flag or the address of a static; or HOTSPOT_ABSENT. */
struct hotspot_layout {
	uint64_t version_at, call_return_at, heaps_at, flags_at, interpreter_at;
	uint64_t flag_size, flag_name, flag_value;
	uint64_t array_length, array_items;
	uint64_t heap_memory, heap_map, heap_shift, space_start, space_end, block_size, block_used;
	uint64_t queue_buffer, queue_end, codelet_size, codelet_name;
	uint64_t blob_name, blob_size, blob_frame_size, blob_frame_complete, blob_code;
	uint64_t nmethod_size, nmethod_method, nmethod_id, nmethod_entry, nmethod_stubs;
	uint64_t nmethod_deopt, nmethod_handle_deopt, nmethod_original_pc;
	uint64_t nmethod_points, nmethod_points_end, nmethod_scopes, nmethod_metadata;
	uint64_t side_data, side_data_size, mutable_data, mutable_data_size, relocation_size;
	uint64_t point_size, point_pc, point_scope;
	uint64_t method_body, body_size, body_pool, body_flags, body_code_size, has_lines;
	uint64_t body_name, body_signature;
	uint64_t pool_size, pool_class, pool_file, class_name, class_file;
	uint64_t symbol_length, symbol_text;

	uint32_t version;
	bool describes_all_code; /* DebugNonSafepoints: each point describes the code before it */
};

#define HOTSPOT_ABSENT UINT64_MAX

enum {
	/* The most that an nmethod's header, or a ConstMethod's, may take. */
	HOTSPOT_HEADER_LIMIT = 512
};

/* From JDK 25 on, an nmethod has offsets for addresses, and its tables lie outside it. */
static inline bool hotspot_has_side_data(const struct hotspot_layout *layout)
{
	return layout->version >= 25;
}

/* `tables` are the addresses of the fields, the types and the integer constants. */
enum attachment hotspot_layout_read(const struct runtime_process *process, const uint64_t tables[3],
				    struct hotspot_layout *layout);
