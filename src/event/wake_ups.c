#include "event/wake_ups.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
/* glibc's sys/mount.h has these only since 2.36. */
#include <linux/mount.h>

#include "base/file.h"
#include "event/tracepoint.h"

#define FORMAT "events/sched/sched_wakeup/format"
#define FIRST_PID_NAMESPACE 0xeffffffc /* its inode */

/* A mount that is attached nowhere: no other process sees it, and it ends with its descriptor. */
static int open_private_tracefs(void)
{
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

static char *read_format(void)
{
	AUTO_FREE char *root = NULL;

	ringtap_error_free(tracefs_find(NULL, &root));
	if (root)
		return file_text("%s/" FORMAT, root);
	AUTO_CLOSE int mount = open_private_tracefs();

	return mount < 0 ? NULL : file_text("/proc/self/fd/%d/" FORMAT, mount);
}

bool wake_ups_find(struct wake_ups *wake_ups)
{
	static const char id_label[] = "\nID: ", tid_label[] = " pid;\toffset:";
	struct stat namespace;

	/* A tracepoint's fields hold the ids of the first pid namespace. */
	if (stat("/proc/self/ns/pid", &namespace) || namespace.st_ino != FIRST_PID_NAMESPACE)
		return false;
	AUTO_FREE char *format = read_format();
	const char *id = format ? strstr(format, id_label) : NULL;
	const char *tid = format ? strstr(format, tid_label) : NULL;

	if (!id || !tid)
		return false;
	wake_ups->id = strtoull(id + strlen(id_label), NULL, 10);
	wake_ups->tid_at = (uint32_t)strtoul(tid + strlen(tid_label), NULL, 10);
	return true;
}
