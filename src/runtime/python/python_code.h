/* Python's code objects, as heap_codes.h takes them. */
#pragma once

#include "runtime/python/python_state.h"

uint64_t python_code_read_header(const struct runtime_process *process, uint64_t address,
				 struct heap_header *header);
bool python_code_fill(const struct runtime_process *process, struct heap_code *code,
		      const struct heap_header *header);
uint32_t python_code_line_at(const struct runtime_process *process, const struct heap_code *code,
			     uint32_t offset);
void python_code_search(struct heap_codes *codes, uint64_t instruction, uint64_t frame);
bool python_is_at_call(const struct heap *heap, const struct heap_anchor *anchor);
/* Makes one of its threads' copies of the bytecode known. Returns that copy's address, or 0. */
uint64_t python_code_copy(struct python *python, const struct heap_code *code, uint32_t index);
