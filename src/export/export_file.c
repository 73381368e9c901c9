/* Exports to a path. An earlier file stays there until the new one is complete. */
#include <fcntl.h>
#include <ringtap/profile.h>

#include "base/destination.h"
#include "base/options.h"

static struct ringtap_error *write_export(struct ringtap_profile *profile,
					  const struct ringtap_export_options *options,
					  const struct destination *destination)
{
	const char *path = destination->resolved.path;
	AUTO_CLOSE int fd = fcntl(destination->fd, F_DUPFD_CLOEXEC, 0);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");

	if (!stream)
		return destination_failure(path, errno);
	take_descriptor(&fd);
	struct ringtap_error *error = ringtap_profile_export(profile, options, stream);

	if (error && ferror(stream))
		error = error_first(destination_failure(path, ringtap_error_errno(error)), error);
	/* A network file system may report a write error only on close. */
	return error_first(error, fclose(stream) ? destination_failure(path, errno) : NULL);
}

struct ringtap_error *ringtap_profile_export_file(struct ringtap_profile *profile,
						  const struct ringtap_export_options *given,
						  const char *path)
{
	AUTO(destination_release) struct destination destination = DESTINATION_NONE;
	struct ringtap_export_options options;
	struct ringtap_error *error =
		options_import(&options, given)
			?: destination_find(&destination, path, options.owner);

	if (error)
		return error;
	if (!destination_is_replaceable(&destination))
		return destination_open(&destination, O_WRONLY | O_APPEND, 0)
			       ?: write_export(profile, &options, &destination);
	if ((error = destination_check_free(&destination)))
		return error;
	if (!destination_draft_alike(&destination, 0666))
		return destination_failure(path, errno);
	if ((error = write_export(profile, &options, &destination)))
		return error;
	return destination_publish(&destination, true) ? NULL : destination_failure(path, errno);
}
