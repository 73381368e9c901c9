/* The inside of a query, for the files of this folder. */
#pragma once

#include "interval/pairing.h"
#include "query/filter.h"
#include "source/field_keys.h"

struct time_share {
	double from; /* percent */
	double to;
};

struct ringtap_query {
	struct filter filter;
	VECTOR(struct time_share) shares; /* they become ranges when the source is known */
	enum ringtap_measure_kind time;	  /* RINGTAP_MEASURE_COUNT unless one was chosen */
	char *field;
	uint32_t keys;
	struct field_keys field_keys;
	struct pairing pairing; /* without rules unless intervals were chosen */

	struct ringtap_source *source; /* NULL until the first read */
	VECTOR(uint64_t) samples;      /* that have passed, by event */

	uint64_t gathered;	  /* of those, into profiles */
	VECTOR(uint32_t) reduced; /* by location: one with only its own frames + 1, or 0 */
	uint64_t reduced_naming;  /* the source's, when that was filled */

	struct ringtap_subject subject;
	struct ringtap_miss miss;
};
