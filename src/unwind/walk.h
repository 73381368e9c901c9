/* One walk up one stack. It reads only the words that it needs, where they lie. */
#pragma once

#include "base/buffer.h"
#include "format/stack_end.h"
#include "unwind/inference.h"
#include "unwind/jit_tables.h"

/* A direct-mapped cache, probed before any search for a mapping. One thread uses it. */
enum {
	RULE_CACHE_BITS = 15
};

struct cached_rule {
	uint64_t tag; /* the address, salted by its address space and by any other question */
	union {
		struct rule rule;
		uint64_t answer;
		struct {
			uint32_t hash, period; /* the period is 0 once the code has changed */
		} look;
	};
};

_Static_assert(sizeof(struct cached_rule) == 16, "four rules share a cache line");

struct rule_cache {
	struct rule_source source;
	struct fresh_places *fresh; /* or NULL */
	/* Binaries that walks have entered at a new place, and that may hold a runtime. */
	struct binary *suspects[8];
	uint32_t suspect_count;
	uint64_t work; /* what this walk has cost outside the cache */
	/* What the generated code of a few processes has shown lately. */
	struct {
		uint64_t tag;
		struct inference inference;
		uint64_t owner; /* the serial of the address space whose tables these are */
		struct jit_tables tables;
	} generated[8];
	struct cached_rule entries[1 << RULE_CACHE_BITS];
};

static inline struct shortage *rule_cache_shortage(const struct rule_cache *cache)
{
	return binary_store_search(cache->source.binaries)->shortage;
}

static inline struct cached_rule *rule_cache_entry(struct rule_cache *cache, uint64_t tag)
{
	return &cache->entries[tag * 0x9e3779b97f4a7c15 >> (64 - RULE_CACHE_BITS)];
}

/*
 * Tables can lead in a circle, and make each step on it dear. So a walk is cut once its misses and
 * slow steps have cost so much, in a row's unit. Cached steps only climb, and the window ends them.
 */
enum {
	WORK_LIMIT = 4 << 20
};

/* A frame that a walk has reached. */
struct frame {
	uint64_t address;
	uint64_t sp;
	uint64_t fp;
	bool is_exact;	     /* the thread stood at `address`, rather than in a call from there */
	bool sp_is_bound;    /* the true one may be higher: a frame pointer led here */
	bool sp_is_in_doubt; /* a runtime may have moved it for the call, as HotSpot does for
				arguments */
	bool has_all;	     /* the walk knows the other registers too */
	uint8_t end;	     /* set only by a guide's step: the enum stack_end that stops it here */
};

struct walk;

/* A runtime's help with the frames of its own code: see runtime/runtime.h. */
struct guide {
	bool (*step)(void *context, const struct walk *walk, struct frame *frame); /* or NULL */
	bool (*is_lasting)(void *context, const struct frame *frame);
	void *context;
};

struct walk {
	struct guide guide;
	const struct address_space *space;
	uint64_t time;
	int32_t tid; /* through which generated code is read; 0 if the thread is not living */
	struct window window;
	struct registers first;

	/*
	 * For each frame, innermost first: its address, and its stack pointer. A caller's address
	 * is its return address - 1, which lies in the call even if that never returns.
	 */
	uint64_t *addresses;
	uint64_t *stack_pointers;
	uint64_t *frame_pointers; /* or NULL */
	/* Or NULL. Joining from a copy of the stack puts its bytes here, and sets `outer`. */
	struct buffer *outer_bytes;
	struct window
		outer; /* if not empty, it holds the joined frames, which have both pointers */
	uint64_t outer_time; /* when that copy was made */
	uint32_t limit;
	uint32_t count;
	bool is_plain;		 /* every frame had a cached rule from a file */
	bool lacks_red_zone;	 /* the last rule read just below the window */
	struct rule switch_rule; /* of the last frame, if that has switched stacks; or zeros */
	/* If not 0, that frame's frame pointer counts from the top of its stack. */
	uint64_t goroutine;
	/* The outermost of them or, if the limit ended the walk, the next. */
	struct frame last;
};

static inline bool walk_has_switched(const struct walk *walk)
{
	return walk->switch_rule.kind;
}

/* Fills in the frames. STACK_END_WINDOW means that a word lay outside the window. */
enum stack_end walk_stack(struct rule_cache *cache, struct walk *walk);
/* The same from a frame of an earlier walk, in place of `first`. It adds to the cache's `work`. */
enum stack_end walk_resume(struct rule_cache *cache, struct walk *walk, struct frame from);
