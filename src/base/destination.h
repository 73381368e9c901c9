/*
 * A file to write, under the rules of ringtap/file.h. It is either written in place, or as a draft
 * that takes the place in one step. Functions that return bool set errno on failure.
 */
#pragma once

#include <ringtap/file.h>

#include "base/error.h"
#include "base/resolved_path.h"

struct destination {
	struct resolved_path resolved;
	struct ringtap_owner owner; /* zeros for ourselves */
	int fd;
	char draft_name[32]; /* empty if it has none, and so leaves nothing behind after a kill */
};

#define DESTINATION_NONE                                                                           \
	{                                                                                          \
		.resolved = RESOLVED_PATH_NONE, .fd = -1                                           \
	}

/* `owner` may be NULL. The destination is to be released in any case. */
MUST_CHECK struct ringtap_error *destination_find(struct destination *destination, const char *path,
						  const struct ringtap_owner *owner);
/* A draft that was never published is removed. */
void destination_release(struct destination *destination);

/* Whether what was found there is root's, ours or the owner's. */
bool destination_is_trusted(const struct destination *destination);
/* Devices, pipes and the shell's redirections cannot be replaced. */
bool destination_is_replaceable(const struct destination *destination);

/* Tries flock() of that kind on the file that is there now. Returns whether a recorder has it. */
bool destination_is_locked(struct destination *destination, int fd, int kind);
/* Fails with destination_busy() if a recorder is writing what was found. */
MUST_CHECK struct ringtap_error *destination_check_free(struct destination *destination);
ERROR_MAKER struct ringtap_error *destination_busy(const struct destination *destination);

/* Opens what is there, with the flags of open(2). `mode` is for O_CREAT. */
MUST_CHECK struct ringtap_error *destination_open(struct destination *destination, int flags,
						  mode_t mode);
/* Makes a private folder there, unless there is one. */
MUST_CHECK struct ringtap_error *destination_make_folder(struct destination *destination);
/* Opens a new file in the same folder, after the caller has taken or closed any earlier `fd`. */
MUST_CHECK bool destination_draft(struct destination *destination, mode_t mode);
/* Gives the draft its name. Unless it `replaces`, a name that is taken gives EEXIST. */
MUST_CHECK bool destination_publish(struct destination *destination, bool replaces);

/* The cause and the cure of a failure to write to `path`. */
ERROR_MAKER struct ringtap_error *destination_failure(const char *path, int cause);
