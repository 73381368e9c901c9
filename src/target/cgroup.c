#include "target/cgroup.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"

/* A version 1 hierarchy with the controller takes it away from version 2. */
static bool find_root(char root[PATH_MAX])
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char strings[2 * PATH_MAX];
	struct mntent mount;

	root[0] = '\0';
	while (mounts && getmntent_r(mounts, &mount, strings, sizeof(strings))) {
		bool is_first_version =
			strcmp(mount.mnt_type, "cgroup") == 0 && hasmntopt(&mount, "perf_event");

		if (is_first_version || (!root[0] && strcmp(mount.mnt_type, "cgroup2") == 0))
			snprintf(root, PATH_MAX, "%s", mount.mnt_dir);
		if (is_first_version)
			break;
	}
	if (mounts)
		endmntent(mounts);
	return root[0];
}

struct ringtap_error *cgroup_open(const char *name, int *fd)
{
	AUTO(buffer_release) struct buffer path = { 0 };
	char root[PATH_MAX];

	if (!*name)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "a cgroup's name is empty"),
			"every event is recorded in each cgroup that is named; the root is /");
	if (!find_root(root))
		return error_advise(
			error_new(RINGTAP_ERROR_NOT_FOUND, "no cgroup hierarchy is mounted"),
			"mount one with: mount -t cgroup2 none /sys/fs/cgroup");
	buffer_printf(&path, "%s/%s", root, starts_with(name, root) ? name + strlen(root) : name);
	if (path.failed)
		return error_no_memory();
	if ((*fd = open((char *)path.bytes, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		return error_advise(error_system(errno, "cannot open the cgroup %s", name),
				    "name a folder below %s; /proc/PID/cgroup shows a process's",
				    root);
	return NULL;
}

bool cgroup_contains(int outer, int inner)
{
	AUTO_CLOSE int folder = openat(inner, ".", O_PATH | O_CLOEXEC);
	struct stat wanted, at;

	if (fstat(outer, &wanted))
		return false;
	/* The root of all mounts is its own parent. */
	for (ino_t below = 0;
	     !fstat(folder, &at) && at.st_dev == wanted.st_dev && at.st_ino != below;
	     below = at.st_ino) {
		if (at.st_ino == wanted.st_ino)
			return true;
		int parent = openat(folder, "..", O_PATH | O_CLOEXEC);

		close(folder);
		folder = parent;
	}
	return false;
}

static bool list_members(int fd, id_list *pids)
{
	AUTO(buffer_release) struct buffer text = { 0 };
	AUTO_CLOSE int members = openat(fd, "cgroup.procs", O_RDONLY | O_CLOEXEC);

	if (members < 0 || !file_read_rest(members, &text))
		return !text.failed;
	for (char *at = (char *)text.bytes, *end;; at = end) {
		int32_t pid = (int32_t)strtol(at, &end, 10);

		if (end == at)
			return true;
		if (pid && !vector_push(pids, pid))
			return false;
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the hierarchy, with a descriptor for each level. */
bool cgroup_list_processes(int fd, id_list *pids)
{
	AUTO_CLOSE int copy = openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = copy < 0 ? NULL : fdopendir(copy);
	bool stored = list_members(fd, pids);

	if (!folder)
		return stored;
	copy = -1;
	for (const struct dirent *entry; stored && (entry = readdir(folder));) {
		if (entry->d_type != DT_DIR || strcmp(entry->d_name, ".") == 0 ||
		    strcmp(entry->d_name, "..") == 0)
			continue;
		AUTO_CLOSE int below =
			openat(fd, entry->d_name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		stored = below < 0 || cgroup_list_processes(below, pids);
	}
	closedir(folder);
	return stored;
}
