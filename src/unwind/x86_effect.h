/* The effects of x86 instructions, in 64-bit and in 32-bit code. */
#pragma once

#include "unwind/code.h"

/* It is the decode() of both architectures. */
bool x86_describe(struct code_reader *reader, uint64_t address, struct effect *effect);
