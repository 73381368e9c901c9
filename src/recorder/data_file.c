#include "recorder/data_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/thread.h"

enum {
	OTHERS = S_IRWXG | S_IRWXO,
	CLAIM_ATTEMPTS = 100
};

/* Another name for the file: its own, and a suffix. */
struct alias {
	char suffix[32];
	char name[NAME_MAX + 32];
};

struct ringtap_error *data_file_failure(const struct data_file *file, int cause)
{
	struct ringtap_error *error = destination_failure(file->destination.resolved.path, cause);
	const char *kept = file->is_file && !file->is_published ? "" : "what fitted is readable; ";

	switch (cause) {
	case ENOSPC:
	case EDQUOT:
		return error_advise(
			error,
			"%sfree some space, choose another place with `path`, or compress with `compression_level`",
			kept);
	case EFBIG:
		return error_advise(
			error,
			"%sraise the limit on file size (ulimit -f), or compress with `compression_level`",
			kept);
	case EPIPE:
		return error_advise(error, "the program that was reading the recording has ended");
	default:
		return error;
	}
}

static struct ringtap_error *open_draft(struct data_file *file)
{
	if (!destination_draft(&file->destination, 0600))
		return data_file_failure(file, errno);
	/* Where there are no locks, two recorders still never share a file. */
	flock(file->destination.fd, LOCK_EX | LOCK_NB);
	file->is_file = true;
	return NULL;
}

static struct ringtap_error *open_path(struct data_file *file,
				       const struct ringtap_recorder_options *options)
{
	struct destination *destination = &file->destination;

	if (strcmp(options->path, "-") == 0) {
		snprintf(destination->resolved.path, PATH_MAX, "standard output");
		file->is_stream = true;
		destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		return destination->fd < 0 ? data_file_failure(file, errno) : NULL;
	}
	struct ringtap_error *error = destination_find(destination, options->path, options->owner);

	if (error)
		return error;
	if (destination_is_replaceable(destination))
		return open_draft(file);
	return destination_open(destination, O_WRONLY | O_TRUNC, 0);
}

struct ringtap_error *data_file_open(struct data_file *file,
				     const struct ringtap_recorder_options *options)
{
	*file = (struct data_file){ .destination = DESTINATION_NONE,
				    .earlier = -1,
				    .most_kept = options->kept_files };
	struct ringtap_error *error = open_path(file, options);
	int fd = file->destination.fd;
	struct stat status;

	if (error)
		return error;
	if (isatty(fd))
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "a recording is not for a terminal"),
			"pipe it into a reader such as 'perf script', or name a file with `path`");
	/* A file that the shell made for us is as private as one of our own. */
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && status.st_mode & OTHERS)
		fchmod(fd, status.st_mode & S_IRWXU);
	file->is_stream |= lseek(fd, 0, SEEK_CUR) < 0;
	return NULL;
}

static bool is_at_path(const struct data_file *file, int fd)
{
	const struct resolved_path *resolved = &file->destination.resolved;
	struct stat ours, there;

	return !fstat(fd, &ours) &&
	       !fstatat(resolved->folder, resolved->name, &there, AT_SYMLINK_NOFOLLOW) &&
	       is_same_file(&ours, &there);
}

static struct alias alias_of(const struct data_file *file, const char *suffix)
{
	struct alias alias;

	snprintf(alias.suffix, sizeof(alias.suffix), "%s", suffix);
	snprintf(alias.name, sizeof(alias.name), "%s%s", file->destination.resolved.name,
		 alias.suffix);
	return alias;
}

/* In a sticky folder, only root and the owners of the file and of the folder may. */
static bool may_move(const struct resolved_path *resolved, const char *name)
{
	struct stat folder, file;
	uid_t user = geteuid();

	return !user || fstat(resolved->folder, &folder) || !(folder.st_mode & S_ISVTX) ||
	       folder.st_uid == user ||
	       fstatat(resolved->folder, name, &file, AT_SYMLINK_NOFOLLOW) || file.st_uid == user;
}

static struct ringtap_error *cannot_keep_earlier(const struct resolved_path *resolved, int cause)
{
	return error_advise(error_system(cause, "cannot keep the earlier %s as %s.old",
					 resolved->path, resolved->path),
			    "move them away, or choose another file with `path`");
}

struct ringtap_error *data_file_claim(struct data_file *file)
{
	struct destination *destination = &file->destination;
	const struct resolved_path *resolved = &destination->resolved;

	if (!file->is_file)
		return NULL;
	for (int attempt = 0;; attempt++) {
		if ((file->is_at_path = destination_publish(destination, false)))
			return NULL;
		if (errno != EEXIST)
			return data_file_failure(file, errno);
		file->earlier = resolved_path_open_to_lock(resolved);
		/* An earlier file that we may not read is still renamed. */
		if (file->earlier < 0 && errno != ENOENT)
			break;
		if (attempt == CLAIM_ATTEMPTS ||
		    (file->earlier >= 0 &&
		     destination_is_locked(destination, file->earlier, LOCK_EX)))
			return destination_busy(destination);
		if (is_at_path(file, file->earlier))
			break;
		release_descriptor(&file->earlier);
	}
	if (may_move(resolved, resolved->name) && may_move(resolved, alias_of(file, ".old").name))
		return NULL;
	return cannot_keep_earlier(resolved, EPERM);
}

/* The stamp is perf's: down to hundredths of a second. */
static struct alias stamped(const struct data_file *file, uint64_t stamp)
{
	time_t seconds = (time_t)(stamp / 100);
	struct tm local;
	char suffix[32];
	size_t length =
		strftime(suffix, sizeof(suffix), ".%Y%m%d%H%M%S", localtime_r(&seconds, &local));

	snprintf(suffix + length, sizeof(suffix) - length, "%02u", (unsigned)(stamp % 100));
	return alias_of(file, suffix);
}

/*
 * Gives the file at the path a name that is free. With `stays` it keeps the path too if it can, so
 * that there is no moment at which another recorder would find that unclaimed.
 */
static bool give_name(const struct data_file *file, const char *name, bool stays)
{
	const struct resolved_path *resolved = &file->destination.resolved;

	return (stays && !linkat(resolved->folder, resolved->name, resolved->folder, name, 0)) ||
	       !renameat(resolved->folder, resolved->name, resolved->folder, name);
}

static struct ringtap_error *keep_earlier(const struct data_file *file)
{
	const struct resolved_path *resolved = &file->destination.resolved;
	struct alias old = alias_of(file, ".old");
	struct stat status;

	if (fstatat(resolved->folder, resolved->name, &status, AT_SYMLINK_NOFOLLOW) ||
	    !status.st_size)
		return NULL;
	/* In a sticky folder, a link to another's file would be one that we could not remove. */
	bool stays = !geteuid() || status.st_uid == geteuid();

	if (stays)
		unlinkat(resolved->folder, old.name, 0);
	if (give_name(file, old.name, stays) || errno == ENOENT)
		return NULL;
	return cannot_keep_earlier(resolved, errno);
}

struct ringtap_error *data_file_publish(struct data_file *file)
{
	if (file->is_file && !file->is_at_path) {
		struct ringtap_error *error = file->is_published ? NULL : keep_earlier(file);

		if (error || !destination_publish(&file->destination, true))
			return error ?: data_file_failure(file, errno);
		file->is_at_path = true;
	}
	release_descriptor(&file->earlier);
	file->is_published = true;
	return NULL;
}

static struct ringtap_error *remove_oldest(struct data_file *file)
{
	const struct resolved_path *resolved = &file->destination.resolved;

	if (!file->most_kept)
		return NULL;
	if (!vector_push(&file->stamps, file->last_stamp))
		return error_no_memory();
	if (file->stamps.count <= file->most_kept)
		return NULL;
	uint64_t *stamps = file->stamps.items;
	struct alias oldest = stamped(file, stamps[0]);

	memmove(stamps, stamps + 1, --file->stamps.count * sizeof(*stamps));
	if (!unlinkat(resolved->folder, oldest.name, 0) || errno == ENOENT)
		return NULL;
	return error_advise(
		error_system(errno, "cannot remove %s%s", resolved->path, oldest.suffix),
		"make it removable, or leave out `kept_files`");
}

struct ringtap_error *data_file_retire(struct data_file *file, bool is_last, char **name)
{
	const struct resolved_path *resolved = &file->destination.resolved;
	struct alias alias;

	if (!is_at_path(file, file->destination.fd))
		return error_advise(error_new(RINGTAP_ERROR_SYSTEM,
					      "%s was moved or replaced while it was being written",
					      resolved->path),
				    "take only the finished files, whose names end in a time");
	do {
		file->last_stamp =
			MAX(file->last_stamp + 1, clock_now(CLOCK_REALTIME) / (10 * MILLISECOND));
		alias = stamped(file, file->last_stamp);
	} while (!fstatat(resolved->folder, alias.name, &(struct stat){ 0 }, AT_SYMLINK_NOFOLLOW));
	if (!give_name(file, alias.name, !is_last))
		return data_file_failure(file, errno);
	if (asprintf(name, "%s%s", resolved->path, alias.suffix) < 0)
		*name = NULL;
	if (!is_last) {
		file->earlier = take_descriptor(&file->destination.fd);
		file->is_at_path = false;
	}
	struct ringtap_error *error = remove_oldest(file);

	if (error || !*name)
		return error ?: error_no_memory();
	return is_last ? NULL : open_draft(file);
}

struct ringtap_error *data_file_confirm(const struct data_file *file)
{
	struct stat status;

	if (!file->is_file || fstat(file->destination.fd, &status) || status.st_nlink)
		return NULL;
	return error_advise(error_new(RINGTAP_ERROR_SYSTEM,
				      "%s was removed or replaced while it was being written",
				      file->destination.resolved.path),
			    "record again, to a file that nothing else uses");
}

void data_file_close(struct data_file *file)
{
	const struct resolved_path *resolved = &file->destination.resolved;
	/* The second is a retired file that got no successor, and has its other name. */
	int unwanted = file->is_published ? file->earlier : file->destination.fd;

	if (file->is_file && is_at_path(file, unwanted))
		unlinkat(resolved->folder, resolved->name, 0);
	release_descriptor(&file->earlier);
	destination_release(&file->destination);
	vector_release(&file->stamps);
}
