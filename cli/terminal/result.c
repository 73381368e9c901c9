#include "terminal/result.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "terminal/sudo.h"

static bool is_file_at(const struct stat *file, const char *path)
{
	struct stat there;

	return !stat(path, &there) && file->st_dev == there.st_dev && file->st_ino == there.st_ino;
}

bool names_standard_output(const char *path)
{
	struct stat status;

	if (!path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		return true;
	return !lstat(path, &status) && S_ISLNK(status.st_mode) && !fstat(STDOUT_FILENO, &status) &&
	       is_file_at(&status, path);
}

bool result_would_replace(const char *path, const char *other)
{
	struct stat ours;

	if ((names_standard_output(path) ? fstat(STDOUT_FILENO, &ours) : stat(path, &ours)) != 0)
		return false;
	return S_ISREG(ours.st_mode) && is_file_at(&ours, other);
}

bool result_export(const char *path, struct ringtap_profile *profile,
		   struct ringtap_export_options *options)
{
	/* Exceeding the file size limit then gives an error to report, not a signal. */
	signal(SIGXFSZ, SIG_IGN);
	options->owner = sudo_owner();
	if (!names_standard_output(path))
		return !failed(ringtap_profile_export_file(profile, options, path));
	bool succeeded = !failed(ringtap_profile_export(profile, options, stdout));

	/* The failure has been reported, so keep the check at exit from reporting it again. */
	if (!succeeded && ferror(stdout))
		say("check that the place it is sent to is open and has room");
	clearerr(stdout);
	return succeeded;
}
