/* System calls as intervals: what the files of this folder share. */
#pragma once

#include "interval/calls/descriptors.h"
#include "interval/calls/numbers.h"
#include "interval/pairing.h"

enum {
	ARGUMENT_COUNT = 6,
	OPEN_TEMPORARY = 020000000 /* the bit that O_TMPFILE adds to O_DIRECTORY */
};

/* In place of a text's pointer. */
#define FIRST_PATH UINT64_C(0)
#define NEW_PROGRAM UINT64_MAX

/*
 * Where calls are chosen, the tracepoints have these further copies, each with a filter of its own:
 * for other calls that change descriptors, and for the numbers of 32-bit programs.
 */
#define FOR_DESCRIPTORS ":descriptors"
#define FOR_NARROW ":32-bit"

/* What a call does to descriptors, besides what its signature says. */
enum effect {
	EFFECT_NONE,
	EFFECT_CLOSE,
	EFFECT_CLOSE_RANGE,
	EFFECT_DUPLICATE,
	EFFECT_FCNTL,
	EFFECT_IOCTL,
	EFFECT_UNSHARE,
	EFFECT_CLONE,
};

struct call {
	const char *name;
	const char *signature;
	enum abi abi;
	enum effect effect;
	bool is_chosen;
	bool makes_task; /* the new one returns from it too */
};

/* A thread, and the call that it is in. */
struct caller {
	struct track track;
	uint64_t wide_space; /* the serial of an address space that is known to have 64 bits */
	const struct call *call;
	bool has_arguments;
	uint64_t arguments[ARGUMENT_COUNT];
	struct file_name *files[ARGUMENT_COUNT]; /* what those that are descriptors stood for */
	struct file_name *opened;		 /* what its result stands for */
	/* What the kernel has read for the call. */
	struct copied_text {
		uint64_t pointer;
		size_t at;
	} copies[ARGUMENT_COUNT];
	size_t copy_count;
	struct buffer texts;
};

struct calls {
	enum abi abi;
	struct map known; /* by ABI and number */
	struct arena memory;
	bool has_raw_events;
	bool has_narrow_events;
	bool follows_descriptors;
	struct descriptors descriptors;
	uint64_t followed_since;

	struct buffer words; /* of `text` */
	struct ringtap_call_text text;
};

/* events.c */
MUST_CHECK struct ringtap_error *calls_add_events(struct ringtap_events *events,
						  const struct ringtap_interval_options *options);

/* effects.c. Functions that return bool give false if memory ran out. */
enum effect effect_of(const char *call);
MUST_CHECK bool effects_enter(struct pairing *pairing, struct caller *caller, uint64_t time);
MUST_CHECK bool effects_return(struct calls *calls, struct caller *caller, int64_t result);

/* text.c */
/* Keeps a text that the kernel has read from `pointer`. Returns false if memory ran out. */
MUST_CHECK bool caller_keep_text(struct caller *caller, uint64_t pointer, struct cursor text);
/* The text of an argument, or NULL. */
const char *caller_text(const struct caller *caller, size_t argument);
