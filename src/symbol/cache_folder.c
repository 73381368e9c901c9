#include "symbol/cache_folder.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/file.h"

enum {
	FOLDER_FLAGS = O_PATH | O_DIRECTORY | O_CLOEXEC,
	OTHERS = S_IRWXG | S_IRWXO
};

static bool is_ours(int fd, mode_t type, mode_t forbidden)
{
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
	       (status.st_mode & S_IFMT) == type && !(status.st_mode & forbidden);
}

static int open_own_folder(int parent, const char *name, bool create, mode_t forbidden)
{
	if (create && is_ours(parent, S_IFDIR, 0))
		mkdirat(parent, name, 0700);
	AUTO_CLOSE int fd = parent < 0 ? -1 : openat(parent, name, FOLDER_FLAGS | O_NOFOLLOW);

	return is_ours(fd, S_IFDIR, forbidden) ? take_descriptor(&fd) : -1;
}

static int open_folder(bool create)
{
	const char *chosen = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
	char path[PATH_MAX];
	AUTO(resolved_path_release) struct resolved_path resolved = RESOLVED_PATH_NONE;
	int length = -1;

	if (chosen && chosen[0] == '/')
		length = snprintf(path, sizeof(path), "%s", chosen);
	else if (home && home[0] == '/')
		length = snprintf(path, sizeof(path), "%s/.cache", home);
	if (length < 0 || length >= PATH_MAX || !path_resolve(&resolved, NULL, path, LINKS_TRUSTED))
		return -1;
	AUTO_CLOSE int caches = open_own_folder(resolved.folder, resolved.name, create, 0);

	return open_own_folder(caches, "ringtap", create, OTHERS);
}

int cache_folder_open(const char *name)
{
	AUTO_CLOSE int folder = open_folder(false);

	if (folder < 0)
		return -1;
	AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

	return is_ours(fd, S_IFREG, OTHERS) ? take_descriptor(&fd) : -1;
}

void cache_folder_replace(const char *name, const struct buffer *contents)
{
	char temporary[NAME_MAX];
	struct rlimit limit;

	/* A write past the limit would raise SIGXFSZ. */
	if (contents->failed || getrlimit(RLIMIT_FSIZE, &limit) || contents->size > limit.rlim_cur)
		return;
	AUTO_CLOSE int folder = open_folder(true);

	if (folder < 0)
		return;
	snprintf(temporary, sizeof(temporary), "%s.%d", name, gettid());
	unlinkat(folder, temporary, 0);
	AUTO_CLOSE int fd =
		openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0 && (!file_write(fd, contents->bytes, contents->size) ||
			renameat(folder, temporary, folder, name)))
		unlinkat(folder, temporary, 0);
}
