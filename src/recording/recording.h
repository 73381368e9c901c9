/* The inside of a recording, for the files of this folder. */
#pragma once

#include <ringtap/recording.h>

#include "base/intern.h"
#include "format/overflow.h"
#include "recording/deferred.h"
#include "recording/file/file.h"
#include "recording/foreign/dialect.h"
#include "recording/forerunner.h"
#include "source/source.h"
#include "unwind/unwinder.h"

struct ringtap_recording {
	struct ringtap_source source; /* first, so that a source converts to its recording */
	struct perf_file file;
	struct file_record held; /* read while opening, and not yet dealt with */
	struct order order;
	bool has_read_loss; /* and no record with a time since */
	struct forerunner forerunner;
	struct deferred deferred;
	uint64_t latest_time; /* of any record */
	uint64_t began;	      /* the time from which `info.elapsed` counts; 0 until there is one */
	struct dialect dialect;
	struct binary_store *binaries;
	struct process_table processes;
	struct unwinder *unwinder; /* made for the first raw stack */
	bool no_join;
	char *path;		/* NULL for a stream, which cannot be read twice */
	struct map deep_stacks; /* see overflow.h */

	struct ringtap_recording_facts info;
	struct ringtap_health health;
	VECTOR(struct ringtap_event *) events;
	VECTOR(struct ringtap_warning) warnings;
	uint64_t stack_ends[STACK_END_COUNT];
	struct intern_table texts;
	struct arena memory;
	size_t build_ids_read; /* bytes of that feature */
	unsigned late_descriptions;

	VECTOR(const char *) unfollowed; /* the texts of those warnings */
	size_t more_unfollowed;

	/* Three counts of the same losses, which must not be added up. */
	uint64_t lost_in_rings;
	uint64_t lost_by_events;
	struct losses losses;
	uint64_t first_damaged; /* offset of the first damaged sample, until it is reported */

	/* The record that the caller holds. */
	struct ringtap_record record;
	struct sample sample;
	struct sample origin;
	struct chunk *chunk;
	/* The counts of its group that are still to be delivered, and each counter's last value. */
	struct cursor counts;
	uint32_t counts_event;
	struct map last_counts;
};

static inline bool recording_decode_note(const struct ringtap_recording *recording,
					 const struct perf_event_header *record, struct note *note)
{
	return record_is_note(record) && recording->file.outline.is_ours &&
	       note_decode(record, perf_file_body(&recording->file, record).swapped, note);
}

/* intake.c: reads until some record is ready. A record without a time is put in `direct`. */
MUST_CHECK struct ringtap_error *intake_read(struct ringtap_recording *recording,
					     struct ordered_record *direct);

/* warnings.c: remembers a process that was not sampled. Returns false if memory ran out. */
MUST_CHECK bool recording_note_unfollowed(struct ringtap_recording *recording,
					  const struct note *note);

/* Brings the info, the events and the expected build ids up to date with the file's metadata. */
MUST_CHECK bool recording_describe(struct ringtap_recording *recording);
/* The same for the file's `changes` alone. */
MUST_CHECK bool recording_follow_changes(struct ringtap_recording *recording);
/* Brings the info's date up to date with its first time. */
void recording_find_date(struct ringtap_recording *recording);
/* warnings.c: makes the list, once the last record has been read. */
MUST_CHECK bool recording_list_warnings(struct ringtap_recording *recording);
/* failure.c: why a function here returned false. A limit was passed, or memory ran out. */
ERROR_MAKER struct ringtap_error *recording_failure(const struct ringtap_recording *recording);

/*
 * deliver.c: these set `record` unless there is nothing to show, and return false if they
 * fail. The second is for samples that follow from earlier records.
 */
MUST_CHECK bool deliver(struct ringtap_recording *recording, const struct ordered_record *ordered);
MUST_CHECK bool deliver_pending(struct ringtap_recording *recording);
/* Only changes the model. */
MUST_CHECK bool deliver_sideband(struct ringtap_recording *recording,
				 const struct perf_event_header *record, struct sideband *sideband);
