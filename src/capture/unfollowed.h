/* The processes that belong to a target and cannot be sampled. All zeros is an empty list. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "format/notes.h"

struct unfollowed_process {
	int32_t pid;
	enum unfollowed_cause cause;
	char name[16];
};

struct unfollowed {
	VECTOR(struct unfollowed_process) processes;
	size_t told; /* number of processes that the current file has a note of */
	size_t logged;
};

/* Adds a thread's process. `name` is NULL to look it up. Returns false if memory ran out. */
MUST_CHECK bool unfollowed_add(struct unfollowed *unfollowed, int32_t tid, const char *name,
			       enum unfollowed_cause cause);
/* Appends a note, and gives a warning, for each that is new. */
void unfollowed_tell(struct unfollowed *unfollowed, uint64_t time, struct buffer *notes,
		     const struct log *log);
/* For a new file: forgets the processes that have ended, and notes the others again. */
void unfollowed_renew(struct unfollowed *unfollowed);
