/*
 * A file to write, under the rules of ringtap/file.h. It is either written in place, or as a draft:
 * a temporary file that then replaces it atomically. Functions that return bool set errno on
 * failure.
 */
#pragma once

#include <ringtap/file.h>

#include "base/error.h"
#include "base/resolved_path.h"

struct destination {
	struct resolved_path resolved;
	struct ringtap_owner owner; /* all zeros for the current user */
	int fd;
	char draft_name[32]; /* empty for a nameless draft, which a kill cannot leave behind */
};

#define DESTINATION_NONE                                                                           \
	{                                                                                          \
		.resolved = RESOLVED_PATH_NONE, .fd = -1                                           \
	}

/* `owner` may be NULL. Release the destination even after a failure. */
MUST_CHECK struct ringtap_error *destination_find(struct destination *destination, const char *path,
						  const struct ringtap_owner *owner);
/* A draft that was never published is removed. */
void destination_release(struct destination *destination);

/* Whether the existing file belongs to root, the current user or `owner`. */
bool destination_is_trusted(const struct destination *destination);
/* Devices, pipes and the shell's redirections cannot be replaced. */
bool destination_is_replaceable(const struct destination *destination);

/* Tries flock() of that kind on the existing file. Returns whether a recorder holds its lock. */
bool destination_is_locked(struct destination *destination, int fd, int kind);
/* Fails with destination_busy() if a recorder is writing the existing file. */
MUST_CHECK struct ringtap_error *destination_check_free(struct destination *destination);
ERROR_MAKER struct ringtap_error *destination_busy(const struct destination *destination);

/* Opens the destination in place, with the flags of open(2). `mode` is for O_CREAT. */
MUST_CHECK struct ringtap_error *destination_open(struct destination *destination, int flags,
						  mode_t mode);
/* Makes a private folder at the destination, unless one exists. */
MUST_CHECK struct ringtap_error *destination_make_folder(struct destination *destination);
/* Opens a draft in the same folder. The caller must have taken or closed any earlier `fd`. */
MUST_CHECK bool destination_draft(struct destination *destination, mode_t mode);
/* The same, with the owner and mode of the existing file, unless that is an untrusted user's. */
MUST_CHECK bool destination_draft_alike(struct destination *destination, mode_t mode);
/* Gives the draft the destination's name. Without `replaces`, an existing file gives EEXIST. */
MUST_CHECK bool destination_publish(struct destination *destination, bool replaces);

/* The error, with advice, for a failure to write to `path`. */
ERROR_MAKER struct ringtap_error *destination_failure(const char *path, int cause);
