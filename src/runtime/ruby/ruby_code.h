/* Ruby's instruction sequences, as heap_codes.h takes them. */
#pragma once

#include "runtime/ruby/ruby_state.h"

uint64_t ruby_code_read_header(const struct runtime_process *process, uint64_t address,
			       struct heap_header *header);
bool ruby_code_fill(const struct runtime_process *process, struct heap_code *code,
		    const struct heap_header *header);
uint32_t ruby_code_line_at(const struct runtime_process *process, const struct heap_code *code,
			   uint32_t offset);
void ruby_code_search(struct heap_codes *codes, uint64_t instruction, uint64_t frame);
