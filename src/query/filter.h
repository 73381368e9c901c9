/* The clauses of a query, applied to one sample. Each location is judged once. */
#pragma once

#include "query/clause.h"
#include "source/source.h"

struct filter {
	struct clause clauses[CLAUSE_COUNT];
	bool is_used;
	uint64_t naming; /* of the source, when `verdicts` and `folded` were filled */
	VECTOR(uint8_t) verdicts[CLAUSE_COUNT]; /* enum verdict, by location or by event */
	VECTOR(uint64_t) folded;		/* by location: what is left of it + 1, or 0 */
	VECTOR(struct located_frame) frames;	/* of the last sample that was folded */
};

/* Tests the sample by every clause. This and the next return false if memory ran out. */
MUST_CHECK bool filter_test(struct filter *filter, const struct sample *sample, bool *passes);
/* Takes the frames that are to be folded out of a copy of a sample. */
MUST_CHECK bool filter_fold(struct filter *filter, struct sample *copy);
/* Cuts a copy of a wait down to its parts within the ranges of time. False if it has none. */
bool filter_clip(const struct filter *filter, struct ringtap_sample *sample);
void filter_release(struct filter *filter);
