/* What the unwinder must know of an architecture. Every build can unwind all of them. */
#pragma once

#include "binary/image.h"
#include "unwind/go_frames.h"
#include "unwind/row.h"

enum {
	REGISTER_NONE = 0xff,
	REGISTER_PC = 0xfe
};

/* Where instructions are read: in an image or, without one, in a living thread's memory. */
struct code {
	const struct image *image;
	int32_t tid;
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
	/*
	 * A call leaves the return address in a register, and the frame record may lie anywhere in
	 * the frame. Otherwise the call pushes it, and the record lies at the frame's top.
	 */
	bool has_link_register;
	uint64_t address_mask; /* clears what is not address in a return address */

	/*
	 * Makes a row for code that has no tables, where the code itself shows what it must be.
	 * `is_exact` says that the thread stands at `address`, and did not call from there.
	 */
	bool (*infer_row)(const struct image *image, uint64_t address, bool is_exact,
			  struct row *row);
	/* The same for code that a program has generated, which can only be followed. */
	bool (*follow_code)(struct code code, uint64_t address, bool is_exact, struct row *row);
	/* Whether code that shows no way out treats the frame pointer as its own. May be NULL. */
	bool (*uses_frame_record)(struct code code, uint64_t return_address);
	/* Whether the instruction that ends at `address` is a call. True if it cannot be read. */
	bool (*follows_call)(struct code code, uint64_t address);
	/* The size of the code that runs on from `address` or is branched to, up to `room`. */
	uint64_t (*measure_code)(const struct image *image, uint64_t address, uint64_t room);
	/*
	 * How far above the stack pointer the prologue at `start` leaves the frame pointer, by the
	 * time that `address` is reached. May be NULL.
	 */
	bool (*measure_frame)(const struct image *image, uint64_t start, uint64_t address,
			      uint64_t *distance);
	/* Whether a function may leave by a jump, as a tail call does. It errs towards true. */
	bool (*may_jump_out)(const struct image *image, uint64_t start, uint64_t size);
	/* Whether the instruction before a return address calls a fixed address, and which. */
	bool (*find_callee)(const struct image *image, uint64_t return_address, uint64_t *callee);
	/* Whether Go planted this return address, in runtime.goexit, at the base of a goroutine. */
	bool (*is_goroutine_base)(const struct image *image, uint64_t return_address);
	/* Whether glibc's makecontext() planted this return address. May be NULL. */
	bool (*is_context_base)(const struct image *image, uint64_t return_address);
	void (*row_of_go_frame)(const struct go_frame *frame, struct row *row);
	/*
	 * Whether `address`, in glibc, is where main() or a thread's start routine returns to. May
	 * be NULL.
	 */
	bool (*follows_first_call)(const struct image *glibc, uint64_t address);
};

extern const struct architecture architecture_x86_64;
extern const struct architecture architecture_arm64;

/* NULL if we cannot unwind it. */
const struct architecture *architecture_named(const char *name);
const struct architecture *architecture_native(void);
const struct architecture *architecture_of(const struct image *image);

/* For infer_row(): */
bool code_read(const struct image *image, uint64_t address, void *bytes, size_t size);
/* Reads up to the end of the segment. Returns how much that was. */
size_t code_read_some(const struct image *image, uint64_t address, void *bytes, size_t size);
/* The same from either source. */
size_t code_fetch(struct code code, uint64_t address, void *bytes, size_t size);
/* Makes a row that cuts the stack, for code in which the frame pointer would lead astray. */
bool row_without_way_out(struct row *row);
/* The procedure linkage table that holds the address, or NULL. */
const struct image_part *code_linkage_table(const struct image *image, uint64_t address);
