#include "event/tracefs.h"

#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>

#include "base/file.h"
#include "event/open.h"

#define USUAL_ROOT "/sys/kernel/tracing"
#define MOUNT "sudo mount -t tracefs tracefs " USUAL_ROOT
#define ALLOW "sudo sysctl kernel.perf_event_paranoid=-1"

/* Returns 0 if the path allows that access, or else the errno. */
static int try_access(const char *root, const char *name, int access)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s/%s", root, name) >= (int)sizeof(path))
		return ENAMETOOLONG;
	return faccessat(AT_FDCWD, path, access, AT_EACCESS) ? errno : 0;
}

static int try_root(const char *root)
{
	return try_access(root, "events", R_OK | X_OK);
}

/* Leaves `root` unchanged if no tracefs is mounted. */
static void find_mount(char root[PATH_MAX])
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent mount;
	char line[PATH_MAX];

	if (!mounts)
		return;
	while (try_root(root) && getmntent_r(mounts, &mount, line, sizeof(line)))
		if (!strcmp(mount.mnt_type, "tracefs"))
			snprintf(root, PATH_MAX, "%s", mount.mnt_dir);
	endmntent(mounts);
}

static bool lacks_privilege(void)
{
	return !has_perf_privilege() && kernel_paranoia() > -1;
}

/* A remark on privilege, to end a message about tracefs with. */
struct remark {
	char text[96];
};

static struct remark remark_on_privilege(void)
{
	struct remark remark = { "" };

	if (lacks_privilege())
		snprintf(remark.text, sizeof(remark.text),
			 "; most also take privilege: kernel.perf_event_paranoid is %d",
			 kernel_paranoia());
	return remark;
}

struct ringtap_error *tracefs_unreadable(const char *root)
{
	struct ringtap_error *error =
		error_new(RINGTAP_ERROR_PERMISSION,
			  "tracepoints are described in %s, which this user may not read%s", root,
			  remark_on_privilege().text);

	if (geteuid() == 0)
		return error_advise(
			error,
			"a container or a security policy keeps root out of it: run ringtap on the host");
	return error_advise(
		error,
		"run as root, or open it to your group with: sudo mount -o remount,mode=750,gid=%u %s%s",
		getegid(), root, lacks_privilege() ? " && " ALLOW : "");
}

static struct ringtap_error *unmounted(void)
{
	AUTO_FREE char *known = file_text("/proc/filesystems");

	if (known && !strstr(known, "\ttracefs"))
		return error_advise(error_new(RINGTAP_ERROR_UNSUPPORTED,
					      "tracepoints need tracefs, which this kernel lacks"),
				    "use a kernel built with CONFIG_EVENT_TRACING");
	/* A fresh mount is open only to root. */
	return error_advise(error_new(RINGTAP_ERROR_UNSUPPORTED,
				      "tracepoints need tracefs, which is not mounted%s",
				      remark_on_privilege().text),
			    geteuid() == 0 ? "mount it with: " MOUNT
					   : "run as root, after mounting it with: " MOUNT);
}

struct ringtap_error *tracefs_find(const char *given, char **root)
{
	char mounted[PATH_MAX] = USUAL_ROOT;

	if (!given)
		find_mount(mounted);
	const char *path = given ?: mounted;
	int cause = try_root(path);

	if (cause == EACCES || cause == EPERM)
		return tracefs_unreadable(path);
	if (cause)
		return unmounted();
	return (*root = strdup(path)) ? NULL : error_no_memory();
}

bool tracefs_has_system(const char *given, const char *system)
{
	char mounted[PATH_MAX] = USUAL_ROOT, name[NAME_MAX + sizeof("events/")];

	if (!given)
		find_mount(mounted);
	snprintf(name, sizeof(name), "events/%s", system);
	return !try_access(given ?: mounted, name, F_OK);
}

struct ringtap_error *tracefs_check_contents(const char *root)
{
	/* Every kernel with tracepoints has this one. */
	int cause = try_access(root, "events/sched/sched_switch/id", R_OK);

	return cause == EACCES ? tracefs_unreadable(root) : NULL;
}

struct ringtap_error *tracefs_check_privilege(void)
{
	if (!lacks_privilege())
		return NULL;
	return error_advise(
		error_new(RINGTAP_ERROR_PERMISSION,
			  "most tracepoints take privilege: kernel.perf_event_paranoid is %d",
			  kernel_paranoia()),
		"run as root, grant CAP_PERFMON, or allow them with: " ALLOW);
}
