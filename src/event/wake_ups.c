#include "event/wake_ups.h"

#include <stdio.h>
#include <sys/syscall.h>
/* glibc's sys/mount.h has these only since 2.36. */
#include <linux/mount.h>

#include "base/file.h"
#include "base/procfs.h"
#include "event/tracepoint.h"

#define FORMAT "events/sched/sched_wakeup/format"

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

uint32_t wake_up_tid_offset(const char *format)
{
	static const char label[] = " pid;\toffset:";
	const char *found = strstr(format, label);

	return found ? (uint32_t)strtoul(found + strlen(label), NULL, 10) : 0;
}

bool wake_ups_find(struct wake_ups *wake_ups)
{
	static const char id_label[] = "\nID: ";

	if (!procfs_in_first_namespace())
		return false;
	AUTO_FREE char *format = read_format();
	const char *id = format ? strstr(format, id_label) : NULL;

	if (!id)
		return false;
	wake_ups->id = strtoull(id + strlen(id_label), NULL, 10);
	wake_ups->tid_at = wake_up_tid_offset(format);
	return wake_ups->tid_at;
}
