/* Samples: decoding one in place, and encoding it again without its raw stack. */
#pragma once

#include <ringtap/sample.h>

#include "format/records.h"
#include "format/stack_end.h"

/* A bit of header.misc in our files: see overflow.h. */
enum {
	SAMPLE_HAS_OVERFLOW = 1 << 7
};

/* A range of offsets in a record. */
struct extent {
	uint32_t start;
	uint32_t end;
};

struct sample {
	struct ringtap_sample fields; /* first, so that a public pointer converts to this struct */
	const struct perf_event_header *record;
	uint64_t id;
	enum stack_end end;

	uint32_t register_abi; /* PERF_SAMPLE_REGS_ABI_* */
	uint64_t register_mask;
	const uint64_t *registers;  /* one for each bit of the mask; NULL without a user context */
	const unsigned char *stack; /* a copy of the user stack, from the stack pointer up */
	uint32_t stack_size;	    /* number of valid bytes in `stack` */
	uint32_t window;	    /* number of bytes that the kernel tried to copy */

	struct extent counts_part;
	struct extent chain_part;
	struct extent user_part; /* the registers, then the stack */
	uint32_t stack_at;

	/* Set by the layers above. */
	/* Number of outer frames already noted: see unwinder_note_places(). */
	uint32_t noted_frames;
	/*
	 * The user callers are return addresses, which point past the call, as the kernel gives
	 * them.
	 */
	bool has_return_addresses;
	bool has_managed_frames;       /* it may have; set by the unwinder */
	bool has_exact_kernel_callers; /* look up kernel callers without adjusting them */
	const struct thread *thread;   /* NULL if unknown */
	const char *state; /* a label such as "[runnable]" that is its innermost frame; or NULL */
	struct ringtap_source *source;
	/* In a query's copy of a sample, the frames that are left after folding; or NULL. */
	const struct located_frame *folded;
	uint32_t folded_count;
	const char *const *field_keys; /* likewise, the values of its keys that are fields */
	const struct ringtap_interval *interval; /* that it stands for, or NULL */
};

static inline void sample_clear(struct sample *sample)
{
	static const struct sample blank = {
		.fields = { .pid = -1, .tid = -1, .cpu = -1, .comm = "" }
	};
	const struct sample *start = &blank;

	/*
	 * Hide the zeros from GCC, which would otherwise clear the struct with a string
	 * instruction that is slow to start.
	 */
	__asm__("" : "+r"(start));
	*sample = *start;
}

static inline const struct sample *sample_of(const struct ringtap_sample *fields)
{
	return (const struct sample *)fields;
}

static inline bool sample_in_kernel(const struct sample *sample)
{
	return (sample->record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

static inline void sample_set_end(struct sample *sample, enum stack_end end)
{
	sample->end = end;
	sample->fields.stack = stack_end_status(end);
}

static inline bool chain_is_marker(uint64_t entry)
{
	return entry >= (uint64_t)PERF_CONTEXT_MAX;
}

/* `record` is 8-aligned. Returns false if it is shorter than its fields. */
MUST_CHECK bool sample_decode(const struct layout *layout, const struct perf_event_header *record,
			      struct sample *sample);

/* The most entries that a chain may have if it replaces the raw stack in the record. */
uint32_t sample_chain_limit(const struct sample *sample);

enum sample_form {
	SAMPLE_AS_IS,
	SAMPLE_UNWOUND, /* with fields.chain, and without registers or stack */
	SAMPLE_TRIMMED, /* with only the valid part of its stack */
};

size_t sample_encoded_size(const struct sample *sample, enum sample_form form);
/* Writes sample_encoded_size() bytes to `to`: the sample, marked with why its stack ended. */
void sample_encode(const struct sample *sample, enum sample_form form, unsigned char *to);
