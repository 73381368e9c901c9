/* Where one build of CPython keeps what we read. */
#pragma once

#include "runtime/runtime.h"

/* In place of an offset: where in _Py_DebugOffsets the process says it. */
#define TOLD_AT(place) (1 << 24 | (place))

/* From 3.12 on, each native call of the interpreter makes a frame with this owner or a later. */
enum {
	PYTHON_OWNED_BY_INTERPRETER = 3
};

/* All but the first two and the last are offsets in bytes. */
struct python_layout {
	int32_t version; /* the 11 of 3.11 */
	int32_t is_free_threaded;

	int32_t first_interpreter, next_interpreter, first_thread, next_thread;
	/* In 3.11 and 3.12, a thread leads to its frame through a struct on the native stack. */
	int32_t current_frame, frame_of_cframe;
	int32_t thread_chunk; /* of its frames; the next word says where those end */
	int32_t frame_caller, frame_code, frame_instruction, frame_owner, frame_locals;
	/* Without the GIL, each thread of 3.14 may run a copy of the bytecode. */
	int32_t frame_copy, code_copies;
	int32_t code_name, code_file, code_lines, code_bytecode, code_first_line;
	int32_t flags_from_first_line, locals_from_first_line, stack_from_first_line;
	int32_t object_type, object_size, bytes_data;
	int32_t text_length, text_state, ascii_data, wide_from_ascii;

	int32_t call_opcodes[16]; /* 16 bits each, for the opcodes that call */
};

/* Before 3.11, each call of a Python function is a native call of the interpreter too. */
static inline bool python_inlines_calls(const struct python_layout *layout)
{
	return layout->version >= 11;
}

/* The address of a member. */
static inline uint64_t python_member(uint64_t object, int32_t offset)
{
	return object + (uint64_t)offset;
}

enum attachment python_layout_find(const struct runtime_process *process,
				   struct python_layout *layout);
