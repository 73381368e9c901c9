/*
 * The samples of a Firefox profile. The profiler treats a sample as an instant, which is either
 * inside or outside a selected range. So a long wait is split into a run of short samples.
 */
#pragma once

#include "export/subject.h"
#include "profile/profile.h"

struct firefox_sample {
	uint64_t thread; /* pid and tid */
	uint64_t time;
	uint64_t weight;
	const struct bucket *bucket;
	uint32_t stack; /* for the caller to fill in */
};

/* Start from all zeros, and release `all` afterwards. */
struct firefox_samples {
	VECTOR(struct firefox_sample) all; /* by thread, then time */
	uint64_t start;			   /* the earliest time */
	uint64_t interval;		   /* the usual time between samples */
	bool has_weights;		   /* false if the event has no periods */
};

/* Returns false if memory ran out. */
MUST_CHECK bool firefox_samples_gather(struct firefox_samples *samples,
				       const struct ringtap_profile *profile, uint32_t event,
				       const struct subject *subject);
