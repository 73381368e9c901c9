#include "base/destination.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/random.h>

#include "base/thread.h"

struct ringtap_error *destination_failure(const char *path, int cause)
{
	struct ringtap_error *error = error_system(cause, "cannot write %s", path);

	switch (cause) {
	case ENOENT:
		return error_advise(error, "make its folder first, or name another file");
	case ENOSPC:
	case EDQUOT:
		return error_advise(error, "free some space, or name a file on another disk");
	case EFBIG:
		return error_advise(error, "raise the limit on file size (ulimit -f)");
	case EMFILE:
	case ENOMEM:
		return error;
	case EIO:
		return error_advise(error, "check the disk (dmesg), or name a file on another one");
	default:
		return error_advise(error,
				    "name a file that you can write, in a folder that you can");
	}
}

static struct ringtap_error *refusal(const struct resolved_path *resolved, const char *what,
				     const char *cure)
{
	return error_advise(error_new(RINGTAP_ERROR_PERMISSION,
				      "will not write %s: '%s' is a %s that belongs to user %u",
				      resolved->path, resolved->name, what,
				      resolved->status.st_uid),
			    "%s", cure);
}

struct ringtap_error *destination_find(struct destination *destination, const char *path,
				       const struct ringtap_owner *owner)
{
	struct resolved_path *resolved = &destination->resolved;

	*destination = (struct destination)DESTINATION_NONE;
	if (owner && !geteuid())
		destination->owner = *owner;
	if (path_resolve(resolved, NULL, path, LINKS_TRUSTED))
		return NULL;
	if (errno == EPERM && S_ISLNK(resolved->status.st_mode))
		return refusal(resolved, "link",
			       "if it leads where you want, name that place itself");
	return destination_failure(path, errno);
}

void destination_release(struct destination *destination)
{
	if (*destination->draft_name)
		unlinkat(destination->resolved.folder, destination->draft_name, 0);
	*destination->draft_name = '\0';
	release_descriptor(&destination->fd);
	resolved_path_release(&destination->resolved);
}

bool destination_is_trusted(const struct destination *destination)
{
	const struct resolved_path *resolved = &destination->resolved;

	return resolved->is_descriptor || resolved->status.st_uid == destination->owner.user ||
	       resolved_path_is_trusted(resolved);
}

bool destination_is_replaceable(const struct destination *destination)
{
	const struct resolved_path *resolved = &destination->resolved;

	return resolved->found < 0 ||
	       (S_ISREG(resolved->status.st_mode) && !resolved->is_descriptor);
}

/* Any reader can lock a file, so a lock counts only on a file that is private to its owner. */
bool destination_is_locked(struct destination *destination, int fd, int kind)
{
	struct stat *status = &destination->resolved.status;

	return flock(fd, kind | LOCK_NB) && errno == EWOULDBLOCK && !fstat(fd, status) &&
	       !(status->st_mode & (S_IRWXG | S_IRWXO)) && destination_is_trusted(destination);
}

struct ringtap_error *destination_busy(const struct destination *destination)
{
	return error_advise(error_new(RINGTAP_ERROR_BUSY, "a recorder is already writing %s",
				      destination->resolved.path),
			    "stop it, or name another file with `path`");
}

struct ringtap_error *destination_check_free(struct destination *destination)
{
	const struct resolved_path *resolved = &destination->resolved;

	if (resolved->found < 0 || !destination_is_replaceable(destination))
		return NULL;
	AUTO_CLOSE int fd = resolved_path_open_to_lock(resolved);

	if (fd >= 0 && destination_is_locked(destination, fd, LOCK_SH))
		return destination_busy(destination);
	return NULL;
}

/* Gives the file to its intended owner. Returns whether it is open: a failed chown is no error. */
static bool hand_over(const struct destination *destination)
{
	const struct ringtap_owner *owner = &destination->owner;

	if (destination->fd >= 0 && owner->user)
		(void)!fchown(destination->fd, owner->user, owner->group);
	return destination->fd >= 0;
}

/* Truncates the file only after confirming that it is the one that passed the checks. */
static bool open_found(struct destination *destination, int flags)
{
	const struct resolved_path *resolved = &destination->resolved;
	struct stat opened;

	destination->fd = openat(resolved->folder, resolved->name,
				 (flags & ~(O_CREAT | O_TRUNC)) | O_NOCTTY | O_CLOEXEC |
					 (resolved->is_descriptor ? 0 : O_NOFOLLOW));
	if (destination->fd < 0 || fstat(destination->fd, &opened))
		return false;
	errno = ESTALE;
	return is_same_file(&opened, &resolved->status) &&
	       !(flags & O_TRUNC && S_ISREG(opened.st_mode) && ftruncate(destination->fd, 0));
}

struct ringtap_error *destination_open(struct destination *destination, int flags, mode_t mode)
{
	const struct resolved_path *resolved = &destination->resolved;
	mode_t type = resolved->status.st_mode;

	if (resolved->found < 0) {
		destination->fd = openat(resolved->folder, resolved->name,
					 flags | O_EXCL | O_NOFOLLOW | O_CLOEXEC, mode);
		return hand_over(destination) ? NULL : destination_failure(resolved->path, errno);
	}
	if (!S_ISDIR(type) && !destination_is_trusted(destination))
		return refusal(resolved, S_ISFIFO(type) ? "FIFO" : "file",
			       "remove it, or name another file");
	/*
	 * A hard link shows the file's owner, not who made the link, so it may have been planted.
	 */
	if (!geteuid() && destination_is_replaceable(destination) && resolved->status.st_nlink > 1)
		return refusal(resolved, "hard link to a file", "remove it, or name another file");
	struct ringtap_error *error = destination_check_free(destination);

	if (error || open_found(destination, flags))
		return error;
	return destination_failure(resolved->path, errno);
}

struct ringtap_error *destination_make_folder(struct destination *destination)
{
	const struct resolved_path *resolved = &destination->resolved;

	if (resolved->found >= 0)
		return S_ISDIR(resolved->status.st_mode)
			       ? NULL
			       : destination_failure(resolved->path, ENOTDIR);
	if (!mkdirat(resolved->folder, resolved->name, 0700))
		destination->fd = openat(resolved->folder, resolved->name,
					 O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return hand_over(destination) ? NULL : destination_failure(resolved->path, errno);
}

static const char *choose_draft_name(struct destination *destination)
{
	uint64_t number;

	if (getrandom(&number, sizeof(number), GRND_NONBLOCK) != sizeof(number))
		number = clock_now(CLOCK_REALTIME);
	snprintf(destination->draft_name, sizeof(destination->draft_name), ".ringtap-%" PRIx64,
		 number);
	return destination->draft_name;
}

bool destination_draft(struct destination *destination, mode_t mode)
{
	int folder = destination->resolved.folder;

	/* An O_TMPFILE file can be linked into a folder only through /proc. */
	if (access("/proc/self/fd", F_OK) == 0)
		destination->fd = openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (destination->fd < 0)
		destination->fd = openat(folder, choose_draft_name(destination),
					 O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
	if (destination->fd < 0)
		*destination->draft_name = '\0';
	return hand_over(destination);
}

static bool name_draft(const struct destination *destination, const char *name)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", destination->fd);
	return !linkat(AT_FDCWD, path, destination->resolved.folder, name, AT_SYMLINK_FOLLOW);
}

bool destination_draft_alike(struct destination *destination, mode_t mode)
{
	const struct resolved_path *resolved = &destination->resolved;
	const struct stat *earlier = &resolved->status;

	if (resolved->found < 0 || !destination_is_trusted(destination))
		return destination_draft(destination, mode);
	/* Renaming over a read-only file would bypass its permissions. */
	if (faccessat(resolved->folder, resolved->name, W_OK, 0))
		return false;
	if (!geteuid())
		destination->owner = (struct ringtap_owner){ earlier->st_uid, earlier->st_gid };
	if (!destination_draft(destination, 0600))
		return false;
	/* This fails on a file system without modes, which is no reason to fail. */
	fchmod(destination->fd, earlier->st_mode & 0777);
	return true;
}

bool destination_publish(struct destination *destination, bool replaces)
{
	const struct resolved_path *resolved = &destination->resolved;
	char *draft = destination->draft_name;

	if (!*draft && !replaces)
		return name_draft(destination, resolved->name);
	if (!*draft && !name_draft(destination, choose_draft_name(destination))) {
		*draft = '\0';
		return false;
	}
	/* Some network file systems lack RENAME_NOREPLACE. */
	if (renameat2(resolved->folder, draft, resolved->folder, resolved->name,
		      replaces ? 0 : RENAME_NOREPLACE) &&
	    (errno != EINVAL ||
	     renameat(resolved->folder, draft, resolved->folder, resolved->name)))
		return false;
	*draft = '\0';
	return true;
}

struct ringtap_error *ringtap_file_open(const char *path, enum ringtap_file_use use,
					const struct ringtap_owner *owner, int *fd)
{
	static const int flags[] = {
		[RINGTAP_FILE_WRITE] = O_WRONLY | O_CREAT | O_TRUNC,
		[RINGTAP_FILE_APPEND] = O_WRONLY | O_CREAT | O_APPEND,
		[RINGTAP_FILE_FIFO] = O_RDWR | O_NONBLOCK,
	};

	if ((size_t)use >= COUNT_OF(flags))
		return error_new(RINGTAP_ERROR_INVALID, "%d is not a way to use a file", use);
	AUTO(destination_release) struct destination destination;
	struct ringtap_error *error = destination_find(&destination, path, owner);

	if (!error && use == RINGTAP_FILE_FIFO && destination.resolved.found >= 0 &&
	    !S_ISFIFO(destination.resolved.status.st_mode))
		error = error_advise(error_new(RINGTAP_ERROR_INVALID, "%s is not a FIFO", path),
				     "make one with mkfifo");
	error = error ?: destination_open(&destination, flags[use], 0666);

	if (!error)
		*fd = take_descriptor(&destination.fd);
	return error;
}
