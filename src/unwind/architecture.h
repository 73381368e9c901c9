/* What the unwinder must know of an architecture. Every build can unwind all of them. */
#pragma once

#include "unwind/code.h"
#include "unwind/go_frames.h"
#include "unwind/row.h"

enum {
	REGISTER_NONE = 0xff,
	REGISTER_PC = 0xfe,
	PRESERVED_LIMIT = 13
};

struct architecture {
	const char *name; /* as uname gives it */
	uint16_t machine; /* as ELF gives it */

	uint64_t register_mask;	   /* those to ask the kernel for */
	uint64_t frame_mask;	   /* those of them that a walk by frame pointers needs */
	uint8_t dwarf_numbers[33]; /* for each bit of such a mask */

	uint8_t stack_register;
	uint8_t frame_register;
	uint8_t return_column;
	uint8_t pc_register; /* by which expressions know the pc, or REGISTER_NONE */
	/* What a caller gets back: the stack pointer, the return column, and then the others. */
	uint8_t preserved[PRESERVED_LIMIT];
	uint8_t preserved_count;
	/* In bytes. */
	uint8_t word_size;
	uint8_t instruction_unit;
	uint8_t direct_call_size;
	/*
	 * A call leaves the return address in a register, and the frame record may lie anywhere in
	 * the frame. Otherwise the call pushes it, and the record lies at the frame's top.
	 */
	bool has_link_register;
	uint64_t address_mask; /* clears what is not address in a return address */

	/* The architecture of its 32-bit programs, or NULL. */
	const struct architecture *narrow;

	/* Fills in an effect that starts as zeros. Returns false for what is no instruction. */
	bool (*decode)(struct code_reader *reader, uint64_t address, struct effect *effect);
	/*
	 * Makes the row for code that is known by its looks, such as a stub or a return from a
	 * signal. `is_exact` says that the thread stands at `address`, and did not call from there.
	 */
	bool (*recognise)(const struct image *image, uint64_t address, bool is_exact,
			  struct row *row);

	/* The rest may be NULL. */
	/* Whether the kernel has built a signal's frame at `start`, and `address` lies in it. */
	bool (*is_in_signal_frame)(const struct window *window, uint64_t start, uint64_t address);
	/* Whether Go planted this return address, in runtime.goexit, at the base of a goroutine. */
	bool (*is_goroutine_base)(const struct image *image, uint64_t return_address);
	void (*row_of_go_frame)(const struct go_frame *frame, struct row *row);
	/*
	 * Whether `address`, in glibc, is where main() or a thread's start routine returns to.
	 */
	bool (*follows_first_call)(const struct image *glibc, uint64_t address);
};

extern const struct architecture architecture_x86_64;
extern const struct architecture architecture_arm64;
extern const struct architecture architecture_i386;

/* NULL if we cannot unwind it. */
const struct architecture *architecture_named(const char *name);
const struct architecture *architecture_native(void);
const struct architecture *architecture_of(const struct image *image);
