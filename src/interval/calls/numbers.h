/* The numbers of system calls, errors and flags on each architecture, whichever this one is. */
#pragma once

#include "base/buffer.h"

enum abi {
	ABI_X86_64,
	ABI_ARM64,
	ABI_I386, /* its flags are those of x86-64 */
	ABI_UNKNOWN,
};

struct call_numbers {
	char name[30];
	int16_t numbers[ABI_UNKNOWN]; /* -1 where there is no such call */
};

/* A value of an argument has this name if its bits under `mask` are `value`. */
struct call_constant {
	char set;
	char name[31];
	uint32_t mask[ABI_I386]; /* 0 where there is no such name */
	uint32_t value[ABI_I386];
};

/* `machine` is as uname gives it. */
enum abi abi_of_machine(const char *machine);
/* In the order of their names. NULL past the last. */
const struct call_numbers *call_numbers_at(size_t index);
/* NULL if it is not known. */
const char *call_name(enum abi abi, int64_t number);
/* Appends a value as the names of a set, such as "O_RDWR|O_CREAT", and what is left as a number. */
void constants_print(char set, enum abi abi, uint32_t value, struct buffer *text);
