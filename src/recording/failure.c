/* The limits on what a recording may make us hold. */
#include "recording/recording.h"

struct ringtap_error *recording_failure(const struct ringtap_recording *recording)
{
	const uint64_t limit = MODEL_SIZE_LIMIT / MIB;

	if (recording->processes.size > MODEL_SIZE_LIMIT)
		return error_past_limit(limit, "MiB of threads and mappings at once");
	if (recording->source.lives.size > MODEL_SIZE_LIMIT)
		return error_past_limit(limit, "MiB of waiting stacks at once");
	if (recording->dialect.lexicon.published_size > MODEL_SIZE_LIMIT)
		return error_past_limit(limit, "MiB of names for its binaries");
	if (recording->late_descriptions > LATE_DESCRIPTION_LIMIT)
		return error_past_limit(LATE_DESCRIPTION_LIMIT,
					"descriptions of itself among its samples");
	return error_no_memory();
}
