/*
 * Instructions as text, by LLVM's library. It alone of Debian's knows all of x86-64 and arm64, and
 * its C interface is the same in every version.
 */
#pragma once

#include "base/base.h"

#define DISASSEMBLER_PACKAGE "libllvm14 or a later one"

enum reference {
	REFERS_NOWHERE,
	REFERS_BY_JUMP,
	REFERS_BY_CALL,
	REFERS_TO_SLOT, /* it jumps or calls through a word at a fixed address */
	REFERS_TO_DATA,
};

struct disassembled {
	size_t size;	/* 0 if the bytes are no instruction */
	char text[192]; /* without the target of a jump or a call */
	enum reference reference;
	uint64_t target;
};

/* All zeros is a closed one. It may not move while it is open. */
struct disassembler {
	void *library, *context;
	size_t (*decode)(void *context, const uint8_t *bytes, uint64_t size, uint64_t address,
			 char *text, size_t text_size);
	void (*dispose)(void *context);
	struct disassembled *current;
};

/* `machine` is as ELF gives it. False if there is no library, or it does not know the machine. */
MUST_CHECK bool disassembler_open(struct disassembler *disassembler, uint16_t machine,
				  bool intel_syntax);
void disassemble(struct disassembler *disassembler, const uint8_t *bytes, size_t size,
		 uint64_t address, struct disassembled *result);
void disassembler_close(struct disassembler *disassembler);
