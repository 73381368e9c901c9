/* What OpenHarmony's hiperf adds to perf.data. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "format/embedded.h"
#include "format/sample.h"

enum {
	HIPERF_FEATURE_SYMBOLS = 192,
	HIPERF_FEATURE_STACKS = 197,
	HIPERF_FEATURE_LAST = 198,
};

/* An embedded_reader_fn for HIPERF_FEATURE_SYMBOLS. */
bool hiperf_read_file(struct cursor *feature, struct embedded_file *file);

/* The trees of frames that samples refer to after `--dedup_stack`. All zeros is empty. */
struct hiperf_stacks {
	struct map nodes; /* pid and index -> a frame, and the index of its caller */
	VECTOR(uint64_t) chain;
};

/* These return false if memory ran out. Damage fails the cursor. */
MUST_CHECK bool hiperf_stacks_load(struct hiperf_stacks *stacks, struct cursor *feature);
/* Gives a sample the chain that it refers to, if any. The chain is valid until the next call. */
MUST_CHECK bool hiperf_stacks_expand(struct hiperf_stacks *stacks, struct sample *sample);
void hiperf_stacks_release(struct hiperf_stacks *stacks);
