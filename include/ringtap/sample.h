/* Records, samples and frames: what both a live session and a recording deliver. */
#ifndef RINGTAP_SAMPLE_H
#define RINGTAP_SAMPLE_H

#include <linux/perf_event.h>
#include <ringtap/error.h>

enum ringtap_stack_status {
	RINGTAP_STACK_NONE,	 /* the event has no stacks */
	RINGTAP_STACK_WHOLE,	 /* it reaches its thread's entry point */
	RINGTAP_STACK_JOINED,	 /* its outer frames are from frame pointers or the live stack */
	RINGTAP_STACK_CUT,	 /* its outer frames are missing */
	RINGTAP_STACK_UNCHECKED, /* another tool made it, and did not say */
};

/*
 * A decoded sample. It and its pointers live as long as its record. Absent fields are 0 or NULL.
 * Functions take only the pointer that was delivered, and count as a use of its session or
 * recording.
 */
struct ringtap_sample {
	uint32_t event; /* an index into the events of its session or recording */
	int32_t pid;	/* -1 if not recorded, and so are tid and cpu */
	int32_t tid;
	int32_t cpu;
	uint64_t time; /* nanoseconds */
	uint64_t period;
	uint64_t ip;
	uint64_t address; /* of the data that was touched */
	const char *comm; /* the thread's name at that time; never NULL */
	/* Innermost first, with PERF_CONTEXT_* markers, as in perf_event_open(2). */
	const uint64_t *chain;
	uint32_t chain_length;
	enum ringtap_stack_status stack;
	const void *raw; /* a tracepoint's fields */
	uint32_t raw_size;
	uint32_t branch_count;
	const struct perf_branch_entry *branches;
	/*
	 * Its thread was off the CPU from `time` on, for `period` nanoseconds. A wait is delivered
	 * when it ends.
	 */
	bool is_wait;
	bool is_runnable; /* of a wait: for a CPU alone. Its innermost frame is "[runnable]". */
};

/* One record of any type, laid out as in perf_event_open(2), in this machine's byte order. */
struct ringtap_record {
	const struct perf_event_header *header;
	uint64_t time;			     /* 0 if it has none */
	const struct ringtap_sample *sample; /* NULL unless it is a sample */
};

enum ringtap_frame_flags {
	RINGTAP_FRAME_KERNEL = 1 << 0,
	RINGTAP_FRAME_UNNAMED = 1 << 1, /* `function` is a label such as "libz.so.1+0x3f10" */
	RINGTAP_FRAME_INLINED = 1 << 2, /* the compiler inlined it into the next frame */
	RINGTAP_FRAME_JIT = 1 << 3,
	RINGTAP_FRAME_UNMAPPED = 1 << 4, /* no mapping that was recorded holds its address */
	/* A function of Python, Java or the like, whose binary is its language: "[python]". */
	RINGTAP_FRAME_MANAGED = 1 << 5,
};

enum ringtap_frame_kind {
	RINGTAP_KIND_NATIVE, /* compiled code in user space */
	RINGTAP_KIND_KERNEL,
	RINGTAP_KIND_INLINED,	  /* into the next frame */
	RINGTAP_KIND_GENERATED,	  /* code that was made at run time */
	RINGTAP_KIND_INTERPRETED, /* a function that an interpreter runs, as its runtime names it */
	RINGTAP_KIND_STATE,	  /* no code, but a label such as "[waiting]" or "[runnable]" */
};

/*
 * A function of one binary. All its frames point to the same one: those of its clones (.cold,
 * .isra.0), and those of its inlined copies. It lives as long as they do.
 */
struct ringtap_function {
	const char *name;      /* demangled, without parameters or a clone's suffix; never NULL */
	const char *signature; /* with parameters, where a symbol gives them; otherwise `name` */
	const char *file;      /* its source file or that file's base name, or NULL if unknown */
	uint32_t line;	       /* in or near its definition, or 0 if unknown */
};

/* An address with its names. It lives as long as the session or recording that it came from. */
struct ringtap_frame {
	/*
	 * Demangled; never NULL. In tables, trees and exports it is the name of `identity`, with
	 * the parameters or file that set it apart from namesakes.
	 */
	const char *function;
	const char *binary;	  /* a short name such as "libc.so.6"; never NULL */
	const char *path;	  /* the binary's path as it was mapped; never NULL */
	const char *file;	  /* the source file, or NULL */
	uint32_t line;		  /* 0 if unknown */
	uint32_t flags;		  /* enum ringtap_frame_flags */
	uint64_t offset;	  /* in the binary's file; the address itself if there is no file */
	uint64_t function_offset; /* from the start of the symbol that holds it */
	const struct ringtap_function *identity; /* never NULL */
	enum ringtap_frame_kind kind;
};

/* Gets one frame, and the address that it had in the process. */
typedef void ringtap_frame_fn(void *context, uint64_t address, const struct ringtap_frame *frame);

enum ringtap_extent {
	RINGTAP_EXTENT_STACK, /* its whole stack, or its ip if it has none */
	RINGTAP_EXTENT_IP,
};

/* Names the sample's addresses, innermost first. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_sample_frames(const struct ringtap_sample *sample, enum ringtap_extent extent,
		      ringtap_frame_fn *visit, void *context);

/* A sample's frames, innermost first. There is at least one. */
struct ringtap_stack {
	const struct ringtap_frame *const *frames;
	const uint64_t *addresses; /* that each had in the process */
	size_t count;
};

/* The same as an array, which lives until the next call for that session or recording. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_sample_stack(const struct ringtap_sample *sample, const struct ringtap_stack **stack);

/*
 * The fields of a tracepoint's sample as its format words them, or NULL for a sample without any.
 * The text is valid until the next call for that session or recording. See ringtap_printable().
 * An event's first sample starts a child process, which ends before the call does, to see whether
 * the format is safe to parse. The program gets a SIGCHLD for it, and a wait() for any child on
 * another thread may reap it.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_sample_trace_text(const struct ringtap_sample *sample, const char **text);

struct ringtap_measure;

/* An event of a session or a recording. */
struct ringtap_event {
	const char *name;
	const struct perf_event_attr *attr; /* read no more than attr->size bytes */
	uint64_t samples;		    /* delivered so far */
	bool is_waiting;		    /* its samples are waits */
	/* NULL unless its samples weigh a field or an interval: see ringtap_event_measure(). */
	const struct ringtap_measure *field_measure;
};

/* How healthy a session or a recording is. */
struct ringtap_health {
	uint64_t samples;	/* delivered so far */
	uint64_t lost;		/* samples that the kernel could not store */
	uint64_t dropped;	/* samples that ringtap shed because the output was too slow */
	uint64_t lost_sideband; /* records of names and mappings, lost or shed */
	uint64_t throttled;	/* times that the kernel held an event back */
	uint64_t whole;		/* the samples by their stack's status */
	uint64_t joined;
	uint64_t cut;
	uint64_t unchecked;
	bool lost_is_exact; /* otherwise `lost` is a lower bound */
	/* No ring came near being full, so larger ones would not have lowered `lost`. */
	bool rings_had_room;
	/*
	 * Nanoseconds of the first event, a clock, that got no sample because threads ended between
	 * two; and all that it counted. Both are 0 unless that is a notable part. With waits, that
	 * time has the frame "[unsampled]" instead.
	 */
	uint64_t unsampled;
	uint64_t clock_time;
};

#endif
