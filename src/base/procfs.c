#include "base/procfs.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/file.h"

enum {
	PATH_SIZE = 96
};

/* PIDFD_THREAD, of Linux 6.9. Before that, only a process's first thread has a pidfd. */
#define ANY_THREAD O_EXCL

const char *procfs_field(const char *status, const char *name)
{
	const size_t length = strlen(name);

	for (const char *at = status; at && (at = strchr(at, '\n'));)
		if (strncmp(++at, name, length) == 0 && at[length] == ':')
			return at + length + 1;
	return "";
}

bool procfs_is_ours(void)
{
	char id[16] = "";

	return readlink("/proc/self", id, sizeof(id) - 1) > 0 && strtol(id, NULL, 10) == getpid();
}

int32_t procfs_id(int32_t tid)
{
	if (procfs_is_ours())
		return tid;
	AUTO_CLOSE int handle = (int)syscall(SYS_pidfd_open, tid, ANY_THREAD);

	if (handle < 0)
		handle = (int)syscall(SYS_pidfd_open, tid, 0);
	if (handle < 0)
		return 0;
	char path[32], facts[PROCFS_HEAD_SIZE];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", handle);
	const long id =
		strtol(procfs_field(file_head(path, facts, sizeof(facts)), "Pid"), NULL, 10);

	return id > 0 ? (int32_t)id : 0;
}

/* NSpid lists a thread's ids from /proc's namespace down to its own. */
int32_t procfs_our_id(int32_t id)
{
	AUTO_FREE char *ours = file_text("/proc/self/status");
	AUTO_FREE char *theirs = file_text("/proc/%d/status", id);
	char *our_ids = (char *)procfs_field(ours, "NSpid");
	char *their_ids = (char *)procfs_field(theirs, "NSpid");
	long found = 0;

	while (*our_ids == '\t' && strtol(our_ids, &our_ids, 10))
		found = *their_ids == '\t' ? strtol(their_ids, &their_ids, 10) : 0;
	return (int32_t)found;
}

char *procfs_text(int32_t tid, const char *name)
{
	const int32_t id = procfs_id(tid);

	return file_text("/proc/%d/task/%d/%s", id, id, name);
}

static char *path_of(int32_t tid, const char *name, char path[PATH_SIZE])
{
	const int32_t id = procfs_id(tid);

	snprintf(path, PATH_SIZE, "/proc/%d/task/%d/%s", id, id, name);
	return path;
}

char *procfs_head(int32_t tid, const char *name, char head[PROCFS_HEAD_SIZE])
{
	char path[PATH_SIZE];

	return file_head(path_of(tid, name, path), head, PROCFS_HEAD_SIZE);
}

bool procfs_in_first_namespace(void)
{
	const ino_t first = 0xeffffffc;
	struct stat namespace;

	return !stat("/proc/self/ns/pid", &namespace) && namespace.st_ino == first;
}

int procfs_open(int32_t tid, const char *name)
{
	char path[PATH_SIZE];

	return open(path_of(tid, name, path), O_RDONLY | O_CLOEXEC);
}
