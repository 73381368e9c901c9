/* Where one build of V8 keeps things. Offsets are in bytes from the start of an object. */
#pragma once

#include "runtime/runtime.h"

/* What is the same in every supported version. */
enum {
	V8_WORD = 8,
	V8_MAP_TYPE = 12,
	V8_ARRAY_LENGTH = 8,
	V8_ARRAY_ITEMS = 16,

	/* From the frame pointer. */
	V8_FRAME_CONTEXT = -8, /* or an even number, in a frame that is no function's */
	V8_FRAME_FUNCTION = -16,
	V8_FRAME_BYTECODE = -32,
	V8_FRAME_OFFSET = -40,
	V8_RECORD_SIZE = 16,

	V8_CLOSURE_REGISTER = 5, /* by DWARF's numbers */
};

struct v8_layout {
	uint32_t shared_type, scope_type, script_type, bytecode_type, code_type, stream_type;
	uint32_t baseline_kind; /* optimised code has the kinds above it */

	uint32_t function_shared;
	uint32_t shared_name, shared_script;
	uint32_t shared_steady_size; /* the fields beyond it change as the function ages */
	uint32_t scope_flags, scope_variables;
	uint32_t scope_start; /* 0 if it follows the names */
	uint32_t bytecode_positions, bytecode_start;
	uint32_t stream_start; /* an instruction stream holds the machine code of a Code object */
	uint32_t code_data, code_positions, code_flags, code_size;
	uint32_t safepoint_count; /* in a table of safepoints */
	/* Indexes into the deoptimisation data. */
	uint32_t literals_index, shared_index, inlinings_index;
};

enum attachment v8_layout_read(const struct runtime_process *process, struct v8_layout *layout);
/* The constants of a version, without those that its binary gives. NULL if it is not supported. */
const struct v8_layout *v8_layout_of_version(uint32_t major, uint32_t minor);
