/* Limits on a recording, far above what real ones need. docs/limits.md lists them. */
#pragma once

#include "base/error.h"

enum {
	EVENT_LIMIT = 16384,
	ID_LIMIT = 4 << 20, /* of all events together */
	PART_LIMIT = 8192,
	/*
	 * Bytes of all the features in a header together, and of each feature that comes in
	 * records.
	 */
	FEATURE_SIZE_LIMIT = 512 << 20,
	/*
	 * Number of records among the samples that make the reader redo the recording's
	 * description.
	 */
	LATE_DESCRIPTION_LIMIT = 256,
	/*
	 * Bytes of each data structure that can grow faster than the records that it is built from.
	 */
	MODEL_SIZE_LIMIT = 512 << 20,

	/*
	 * Any input may decompress to UNPACKING_GRACE bytes, plus a multiple of its compressed
	 * size.
	 */
	UNPACKING_GRACE = 64 << 20,
	GZIP_RATIO_LIMIT = 500,
	ZSTD_RATIO_LIMIT = 8000,
};

/* The error "the recording has over LIMIT WHAT", with advice. */
ERROR_MAKER struct ringtap_error *error_past_limit(uint64_t limit, const char *what);
