/*
 * Turns a sample's registers and raw stack into a call chain. One thread uses an unwinder. If
 * memory runs out, a stack is cut and binary_store_ran_out_of_memory() says so.
 */
#pragma once

#include "format/sample.h"
#include "unwind/join.h"

struct unwinder;

/* Whoever adds the frames of runtimes to the walks of living processes. */
struct unwinder_guest {
	/* Sets the binary's `is_probed` and `runtimes`, and returns whether it holds any. */
	bool (*probe)(struct unwinder_guest *guest, struct binary *binary);
	/* Gives the walk a guide if it will take part. `is_news` says that the process has a
	 * runtime. */
	void (*begin)(struct unwinder_guest *guest, const struct sample *sample, struct walk *walk,
		      bool is_news);
	/*
	 * Ends a walk that has a guide. It changes nothing if `walked` is 0. Returns the new end.
	 */
	enum stack_end (*finish)(struct unwinder_guest *guest, struct rule_cache *rules,
				 struct walk *walk, uint32_t walked, enum stack_end end);
};

/*
 * With `joins`, a stack that is deeper than its window is completed from frame pointers, or else
 * by `joiner`, which may be NULL. Returns NULL if memory ran out.
 */
struct unwinder *unwinder_new(struct rule_source source, bool joins, struct joiner *joiner);
void unwinder_free(struct unwinder *unwinder);
/*
 * From now on, appends each place in a file that it meets to `fresh`, at least once. That covers a
 * sample's `noted_frames`, at next to no cost, since only a miss of the rule cache is a new place.
 */
void unwinder_note_places(struct unwinder *unwinder, struct fresh_places *fresh);
/* `guest` may be NULL. */
void unwinder_invite(struct unwinder *unwinder, struct unwinder_guest *guest);
struct rule_cache *unwinder_rules(struct unwinder *unwinder);

/*
 * Sets the sample's chain, which is valid until the next call, and the end of its stack. The
 * sample's thread is set. Frames of the kernel stay on top.
 */
void unwinder_unwind(struct unwinder *unwinder, struct sample *sample);

/*
 * The same for a sample whose chain the kernel made from frame pointers. Its innermost functions
 * may have no frame records, so it comes with just enough of its stack to unwind those.
 */
void unwinder_adopt_chain(struct unwinder *unwinder, struct sample *sample);
/*
 * The same for a living thread that is blocked now, from its memory. The chain is empty if that
 * cannot be read. Returns false if our own memory ran out.
 */
MUST_CHECK bool unwinder_unwind_blocked(struct unwinder *unwinder, struct sample *sample);
