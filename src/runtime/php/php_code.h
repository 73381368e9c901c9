/*
 * PHP's functions, as heap_codes.h takes them. Each closure has a copy of its function's struct, so
 * the bytecode serves as the header, and the `owner` is the struct that it was last seen with.
 */
#pragma once

#include "runtime/php/php_state.h"

enum php_function_kind {
	PHP_UNREADABLE,
	PHP_IN_C,
	PHP_IN_PHP,
	PHP_FIBER_BASE
};

/* Sets `*code` for a function in PHP. */
enum php_function_kind php_read_function(struct php *php, uint64_t address,
					 struct heap_code **code);

uint64_t php_code_read_header(const struct runtime_process *process, uint64_t address,
			      struct heap_header *header);
bool php_code_fill(const struct runtime_process *process, struct heap_code *code,
		   const struct heap_header *header);
uint32_t php_code_line_at(const struct runtime_process *process, const struct heap_code *code,
			  uint32_t offset);
void php_code_search(struct heap_codes *codes, uint64_t instruction, uint64_t frame);
bool php_is_at_call(const struct heap *heap, const struct heap_anchor *anchor);
