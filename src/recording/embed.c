/* Rewrites a recording with a footer that has all that this machine knows of its places. */
#include <fcntl.h>

#include "base/destination.h"
#include "base/file.h"
#include "base/options.h"
#include "recording/recording.h"
#include "symbol/stored.h"

#define PIECE_SIZE (1 * MIB)

static void close_recording(struct ringtap_recording **recording)
{
	ringtap_recording_close(*recording);
}

struct gathering {
	struct locations *locations;
	bool ran_out_of_memory;
};

static bool gather(void *context, const struct ringtap_record *record)
{
	struct gathering *gathering = context;

	gathering->ran_out_of_memory =
		record->sample &&
		(!locations_find_stack(gathering->locations, sample_of(record->sample)) ||
		 !locations_find_ip(gathering->locations, sample_of(record->sample)));
	return !gathering->ran_out_of_memory;
}

static struct ringtap_error *refuse(const struct perf_file *file, const char *reason)
{
	return error_advise(error_new(RINGTAP_ERROR_FORMAT, "nothing can be stored in %s: %s",
				      file->name, reason),
			    "copy its binaries along with it, and read it with `symfs`");
}

/* Sets `*kept` to the size of all that comes before the footer. */
static struct ringtap_error *make_footer(struct ringtap_recording *recording,
					 const struct ringtap_embed_options *options,
					 struct buffer *footer, uint64_t *kept)
{
	const struct perf_file *file = &recording->file;
	struct gathering gathering = { symbolizer_locations(recording->source.symbolizer), false };
	struct stored_renewal renewal = { .locations = gathering.locations,
					  .tell = options->visit,
					  .context = options->context,
					  .footer = footer };

	if (file->is_pipe)
		return refuse(file, "it has the layout of a pipe");
	if (!file->outline.is_ours)
		return refuse(file, "ringtap did not write it");
	struct ringtap_error *error =
		ringtap_source_read(&recording->source, RINGTAP_REACH_ALL, gather, &gathering);

	if (error)
		return error;
	if (gathering.ran_out_of_memory)
		return error_no_memory();
	if (!perf_file_is_finished(file))
		return refuse(file, "it is unfinished or damaged");
	if (!stored_names_renew(file->parts.items[0].stream.fd, file->outline.file_size, &renewal))
		return error_no_memory();
	*kept = renewal.offset;
	return renewal.flaw ? refuse(file, "its stored names cannot be read") : NULL;
}

/* The copy is synced, as it may take the place of the only one. */
static bool write_copy(int from, uint64_t kept, const struct buffer *footer, int to)
{
	AUTO_FREE void *piece = malloc(PIECE_SIZE);

	if (!piece)
		return false;
	for (uint64_t at = 0; at < kept; at += PIECE_SIZE) {
		const size_t size = MIN(PIECE_SIZE, kept - at);

		if (!file_read_at(from, piece, size, at) || !file_write(to, piece, size))
			return false;
	}
	return file_write(to, footer->bytes, footer->size) && fsync(to) == 0;
}

static bool is_open_at(int fd, const struct stat *other)
{
	struct stat status;

	return fstat(fd, &status) == 0 && is_same_file(&status, other);
}

static struct ringtap_error *check_place(struct destination *destination, bool is_in_place, int fd)
{
	const char *path = destination->resolved.path;

	if (!destination_is_replaceable(destination))
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "%s is not a regular file", path),
			"name a file with `output`");
	/* A gzipped recording is read from an unpacked copy. */
	if (is_in_place && !is_open_at(fd, &destination->resolved.status))
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "%s cannot be changed in place", path),
			"name a new file with `output`");
	return destination_check_free(destination);
}

struct ringtap_error *ringtap_recording_embed(const char *path,
					      const struct ringtap_embed_options *given)
{
	AUTO(destination_release) struct destination destination = DESTINATION_NONE;
	AUTO(close_recording) struct ringtap_recording *recording = NULL;
	AUTO(buffer_release) struct buffer footer = { 0 };
	struct ringtap_embed_options options;
	struct ringtap_error *error = options_import(&options, given);
	uint64_t kept = 0;

	if (error)
		return error;
	const char *output = options.output ?: path;
	RINGTAP_OPTIONS(ringtap_recording_options, reading, .log = options.log,
			.log_context = options.context, .symfs = options.symfs);

	if (strcmp(output, "-") == 0)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "the result cannot go down a pipe"),
			"name a file with `output`");
	if ((error = ringtap_recording_open(path, &reading, &recording)))
		return error;
	const int fd = recording->file.parts.items[0].stream.fd;

	error = destination_find(&destination, output, options.owner)
			?: check_place(&destination, !options.output, fd)
			?: make_footer(recording, &options, &footer, &kept)
			?: destination_check_free(&destination);
	if (error)
		return error;
	if (!destination_draft_alike(&destination, 0600) ||
	    !write_copy(fd, kept, &footer, destination.fd))
		return destination_failure(output, errno);
	return destination_publish(&destination, true) ? NULL : destination_failure(output, errno);
}
