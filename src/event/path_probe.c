#include "event/path_probe.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/error.h"
#include "base/file.h"
#include "event/tracefs.h"

#define PROBE_AT(function) "p:ringtap/path " function " name=$arg1 __name_val=+0($arg1):ustring\n"

/* Opening the file without O_APPEND would delete everyone's probes. */
static bool tell(const char *file, const char *line)
{
	AUTO_CLOSE int fd = open(file, O_WRONLY | O_APPEND | O_CLOEXEC);

	return fd >= 0 && file_write(fd, line, strlen(line));
}

bool path_probe_define(char **file)
{
	AUTO_FREE char *root = NULL;

	ringtap_error_free(tracefs_find(NULL, &root));
	if (*file || !root)
		return *file;
	if (asprintf(file, "%s/kprobe_events", root) < 0) {
		*file = NULL;
		return false;
	}
	/* Either function may have been inlined into the other. */
	tell(*file, PROBE_AT("getname_flags"));
	tell(*file, PROBE_AT("getname"));
	return true;
}

void path_probe_remove(char *file)
{
	if (file)
		tell(file, "-:ringtap/path\n");
	free(file);
}
