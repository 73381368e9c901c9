/*
 * Recorders: a session's records, written to perf.data.
 *
 * Writing happens on a thread of the recorder's own, behind a bounded queue, so draining never
 * waits for the disk. The file is sound at every moment, and at most a second behind.
 */
#ifndef RINGTAP_RECORDER_H
#define RINGTAP_RECORDER_H

#include <ringtap/file.h>
#include <ringtap/session.h>

struct ringtap_recorder;

struct ringtap_recorder_options {
	size_t size;
	/* By default perf.data. "-" is standard output; any pipe gets perf's pipe layout. */
	const char *path;
	const char *const *command_line; /* to note in the file; ends with NULL */
	int32_t compression_level;	 /* of zstd; 0 for none */
	uint32_t writes_in_flight;	 /* through io_uring; 0 for one at a time without */
	bool rotates;			 /* every finished file is renamed to PATH.TIMESTAMP */
	uint32_t kept_files;		 /* number of the latest rotated files to keep; 0 for all */
	const struct ringtap_owner *owner; /* may be NULL */
};

struct ringtap_recorder_sizes {
	uint64_t file_size;  /* of the file being written */
	uint64_t total_size; /* of all files together */
};

/*
 * Makes sure that the output can be written, and that no other recorder has its path. An earlier
 * file there is not touched yet. The session outlives the recorder, which alone drains it.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_recorder_open(struct ringtap_session *session,
		      const struct ringtap_recorder_options *options,
		      struct ringtap_recorder **recorder);
/*
 * Puts the file in its place, with mode 0600. An earlier one becomes PATH.old. Call this once,
 * before any drain, snapshot, rotation or finish. It does not start the session.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_recorder_start(struct ringtap_recorder *recorder);
/* Call this whenever ringtap_session_fd() is readable. It never waits. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_recorder_drain(struct ringtap_recorder *recorder);
/* Writes what the overwrite rings and AUX snapshot rings have gained since the last snapshot. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_recorder_snapshot(struct ringtap_recorder *recorder);
/* Takes a snapshot, ends the file, and begins one that is complete in itself. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_recorder_rotate(struct ringtap_recorder *recorder);
/* Stops sampling, takes a snapshot, writes all that is left, and waits for it. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_recorder_finish(struct ringtap_recorder *recorder);
/* A recorder that was never started leaves no file. */
RINGTAP_API void ringtap_recorder_close(struct ringtap_recorder *recorder);

/* Points into the recorder, and is current as of this call. */
RINGTAP_API const struct ringtap_recorder_sizes *
ringtap_recorder_status(struct ringtap_recorder *recorder);
/* The path of the next rotated file that is complete, valid until the next call; or NULL. */
RINGTAP_API const char *ringtap_recorder_finished_file(struct ringtap_recorder *recorder);

#endif
