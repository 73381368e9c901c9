/*
 * The place that a recording goes to. A file is made as a draft, so an earlier one is untouched
 * until there is something to record. From the claim on, whichever file is at the path is locked,
 * and that is how other writers know to keep off.
 *
 *	step	  at the path		  ours
 *	open	  whatever was there	  a draft without a name
 *	claim	  that file, locked	  still a draft; or at the path, if that was free
 *	publish	  ours			  the earlier file has become PATH.old
 *	retire	  the finished file	  a new draft; the finished one is also PATH.TIMESTAMP
 *	publish	  ours			  ...and so on
 */
#pragma once

#include <ringtap/recorder.h>

#include "base/destination.h"
#include "base/vector.h"

struct data_file {
	struct destination destination;
	bool is_stream; /* a pipe, or the like: it cannot be written out of order */
	bool is_file;	/* of our own making, which can be renamed */
	bool is_at_path;
	bool is_published;
	int earlier; /* the file at the path, held for its lock until ours replaces it */
	VECTOR(uint64_t) stamps; /* of the retired files that may yet be removed, oldest first */
	uint64_t last_stamp;
	uint32_t most_kept;
};

/* `output` is to be closed even after a failure. */
MUST_CHECK struct ringtap_error *data_file_open(struct data_file *file,
						const struct ringtap_recorder_options *options);
/* Fails if the path cannot be had. The file may appear there, so write its header first. */
MUST_CHECK struct ringtap_error *data_file_claim(struct data_file *file);
/* Puts the file at the path. An earlier one that was not retired becomes PATH.old. */
MUST_CHECK struct ringtap_error *data_file_publish(struct data_file *file);
/*
 * Names the file PATH.TIMESTAMP, and gives that name, to be freed. Unless it was the last, the next
 * file is opened, and is to be published.
 */
MUST_CHECK struct ringtap_error *data_file_retire(struct data_file *file, bool is_last,
						  char **name);
/* Fails if the finished file has no name any more, and so will vanish. */
MUST_CHECK struct ringtap_error *data_file_confirm(const struct data_file *file);
/* A file that was never published is removed. */
void data_file_close(struct data_file *file);

/* The cause and the cure of a failed write. */
ERROR_MAKER struct ringtap_error *data_file_failure(const struct data_file *file, int cause);
