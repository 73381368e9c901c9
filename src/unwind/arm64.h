/* What the files on arm64 share. */
#pragma once

#include "unwind/code.h"

/* As DWARF numbers them. */
enum {
	FP = 29,
	LR = 30,
	SP = 31,
	PC = 32
};

/* It is the architecture's decode(). */
bool arm64_describe(struct code_reader *reader, uint64_t address, struct effect *effect);
