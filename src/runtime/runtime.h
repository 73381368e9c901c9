/*
 * What a language's runtime needs in order to have its frames shown: one `struct runtime_type`.
 *
 * A runtime is read from outside while it runs, and some time after each sample. So it takes what
 * it can from the sample's own stack, and checks whatever it reads later. The process's memory is
 * untrusted. Only descriptions of code are read, and never the program's data.
 *
 * One thread at a time calls the runtimes. If memory runs out, they set the process's `shortage`.
 */
#pragma once

#include "base/buffer.h"
#include "format/managed.h"
#include "unwind/walk.h"

struct catalog;

/* One runtime in one process. */
struct runtime_process {
	const struct runtime_type *type;
	const struct architecture *architecture;
	struct shortage *shortage;
	struct catalog *catalog;
	struct image *image; /* that holds the runtime */
	const char *home;    /* its binary's name */
	uint64_t bias;	     /* from the image's addresses to the process's */
	int32_t pid;

	int32_t tid;	     /* of the sample at hand; memory is read through it */
	uint64_t now;	     /* by the samples' clock */
	uint64_t sampled_at; /* by the same clock */
	void *state;	     /* the runtime's own */
};

/* A sample's user frames, while a runtime puts its own among them. */
struct runtime_stack {
	/*
	 * Its arrays are innermost first. Frames from `walked` on were joined, and have an address
	 * and nothing else, but see `outer`. An address may be that of another runtime's frame: see
	 * is_managed_address().
	 */
	const struct walk *walk;
	uint32_t walked;
	bool is_cut;
	struct rule_cache *rules;

	/* Set by the runtime. */
	bool is_recalled;  /* some frames are from the process, and not from the sample itself */
	bool lacks_frames; /* some could not be had, so the stack counts as cut */

	struct runtime_edits *edits;
};

enum attachment {
	ATTACHED,
	ATTACH_LATER, /* it has yet to set itself up */
	ATTACH_NEVER, /* see runtime_refuse() */
};

struct runtime_type {
	const char *language; /* as in struct managed_frame */
	/* The longest that a sample should wait to be read, in nanoseconds; 0 for one period. */
	uint64_t patience;

	/* Whether an image holds this runtime. Every sampled binary is asked, so it is quick. */
	bool (*is_in)(struct image *image);
	/* Sets `state`. detach() is called after every attempt that has set it. */
	enum attachment (*attach)(struct runtime_process *process);
	void (*detach)(struct runtime_process *process);
	/*
	 * May be NULL. For a frame whose code has no certain rule: makes `frame` its caller and
	 * returns true, or leaves it to the unwinder. A caller's address is its return address - 1.
	 * It may also set the frame's `end` and return true, if it knows that the walk must stop.
	 */
	bool (*step)(struct runtime_process *process, const struct walk *walk, struct frame *frame);
	/*
	 * May be NULL. Whether a frame lasts as long as its thread, so that its callers can be read
	 * at any time. It is asked of the last of a walk that has run out of window.
	 */
	bool (*is_lasting)(const struct runtime_process *process, const struct frame *frame);
	/* Puts its frames into a stack, by runtime_replace(). */
	void (*describe)(struct runtime_process *process, struct runtime_stack *stack);
};

/* Reads all of it, or returns false. */
MUST_CHECK bool runtime_read(const struct runtime_process *process, uint64_t address, void *bytes,
			     size_t size);
/* A word of the process, or 0. */
uint64_t runtime_read_word(const struct runtime_process *process, uint64_t address);
/* Appends a name of `size` bytes, up to any NUL, in place of the NUL that `text` ends with. */
MUST_CHECK bool runtime_read_text(const struct runtime_process *process, uint64_t address,
				  uint64_t size, struct buffer *text);
/* The address in the process of a symbol that the runtime exports, or 0. */
uint64_t runtime_export(const struct runtime_process *process, const char *name);
/* Zeroed memory that lasts for the session, one for each image and runtime. NULL if it ran out. */
void *runtime_shared(const struct runtime_process *process, size_t size);
/* Says once for each binary why it keeps its native frames: "Python 3.7 is not supported". */
PRINTF_LIKE(2)
enum attachment runtime_refuse(const struct runtime_process *process, const char *format, ...);

/*
 * The address that stands for a frame in chains, or 0 if there is no room for another. It lasts for
 * the session. The frame's `language` and `home` are filled in, and a NULL text counts as "".
 */
uint64_t runtime_frame(const struct runtime_process *process, struct managed_frame frame);
/*
 * Puts `count` addresses, innermost first, in place of the walk's frame at `index`. They may
 * include that frame's own, and zeros count as frames that are lacking. Indexes must rise from call
 * to call.
 */
void runtime_replace(struct runtime_stack *stack, uint32_t index, const uint64_t *addresses,
		     size_t count);
