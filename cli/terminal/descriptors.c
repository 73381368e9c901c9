#include "terminal/descriptors.h"

#include <fcntl.h>
#include <unistd.h>

void fill_standard_descriptors(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
		;
	if (fd >= 0)
		close(fd);
}

struct rlimit allow_all_descriptors(void)
{
	struct rlimit files = { 0 };

	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	return files;
}
