/* Reading the files of hiperf and simpleperf, which are perf.data with additions of their own. */
#pragma once

#include "format/hiperf.h"
#include "format/simpleperf.h"
#include "format/stream.h"
#include "recording/foreign/lexicon.h"

struct ringtap_recording;
struct perf_file;

enum dialect_kind {
	DIALECT_NONE,
	DIALECT_HIPERF,
	DIALECT_SIMPLEPERF,
};

/* All zeros is for a file of perf's or ours. */
struct dialect {
	enum dialect_kind kind;
	struct lexicon lexicon;
	struct hiperf_stacks stacks;
	struct buffer split;	  /* the pieces of a record so far */
	struct map entries_by_id; /* simpleperf's number for a file -> its lexicon entry + 1 */
};

/*
 * Tells the dialect, restates its metadata as perf would have it, and loads its features. It comes
 * before the recording is described. Returns false if memory ran out.
 */
MUST_CHECK bool dialect_begin(struct ringtap_recording *recording);
void dialect_release(struct dialect *dialect);

bool dialect_knows_feature(const struct dialect *dialect, unsigned feature);
/* Whether the writer has moved the user callers in chains of this layout back into their calls. */
bool dialect_adjusts_callers(const struct ringtap_recording *recording,
			     const struct layout *layout);

/* These are for files with a dialect, and for false see recording_failure(). */
MUST_CHECK bool dialect_apply(struct ringtap_recording *recording,
			      const struct perf_event_header *record, struct sideband *sideband);
MUST_CHECK bool dialect_complete_sample(struct ringtap_recording *recording, struct sample *sample);

/* simpleperf_records.c: replays what was mapped before the first record, once it is described. */
MUST_CHECK struct ringtap_error *dialect_replay_mappings(struct ringtap_recording *recording);
/* Takes in a record of SIMPLEPERF_RECORD_FIRST or above, right after the file has given it. */
MUST_CHECK struct ringtap_error *dialect_absorb(struct ringtap_recording *recording,
						const struct perf_event_header *record);

/* `what` is what the feature is a table of. */
void dialect_warn_of_damage(struct perf_file *file, unsigned feature, const char *what);
