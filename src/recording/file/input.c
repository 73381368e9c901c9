#include "recording/file/input.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/file.h"
#include "format/header.h"

enum {
	PIECE_SIZE = 256 * 1024,
	GZIP_WINDOW_BITS = 16 + MAX_WBITS
};

/* What has been read of a file in order to tell what it is. */
struct start {
	unsigned char bytes[PIPE_HEADER_SIZE];
	ssize_t size;
};

static struct ringtap_error *cannot_read(int cause, const char *name)
{
	struct ringtap_error *error = error_system(cause, "cannot read %s", name);

	if (cause == ENOENT)
		return error_advise(
			error,
			"name a recording that exists, or make one with: ringtap record -- COMMAND");
	if (cause == EACCES)
		return error_advise(
			error,
			"recordings are private to their owner: read it as that user, or chown it");
	return error_advise(error, "give a file that ringtap record or perf record wrote");
}

static int open_scratch_file(void)
{
	int fd = open(secure_getenv("TMPDIR") ?: "/var/tmp",
		      O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);

	return fd >= 0 ? fd : memfd_create("ringtap", MFD_CLOEXEC);
}

struct copy {
	int fd;
	const char *name; /* of the original */
	z_stream zip;
	uint64_t taken; /* by `zip`, over all members, and what that has made of it */
	uint64_t made;
	bool has_whole_member;
	bool has_ended; /* what follows cannot be unpacked */
};

static void copy_release(struct copy *copy)
{
	inflateEnd(&copy->zip);
	release_descriptor(&copy->fd);
}

static struct ringtap_error *add_to_copy(const struct copy *copy, const void *bytes, size_t size)
{
	if (copy->fd >= 0 && file_write(copy->fd, bytes, size))
		return NULL;
	return error_advise(error_system(errno, "cannot make a temporary copy of %s", copy->name),
			    "set TMPDIR to a folder with room, or give a plain file");
}

/* Damage ends the output, which then reads as a file that was cut. */
static struct ringtap_error *unzip(struct copy *copy, unsigned char *piece, size_t size,
				   unsigned char *room)
{
	struct ringtap_error *error = NULL;
	z_stream *zip = &copy->zip;

	zip->next_in = piece;
	zip->avail_in = (unsigned)size;
	do {
		const unsigned char *start = zip->next_in;

		zip->next_out = room;
		zip->avail_out = PIECE_SIZE;
		int result = inflate(zip, Z_NO_FLUSH);

		copy->taken += (size_t)(zip->next_in - start);
		copy->made += PIECE_SIZE - zip->avail_out;
		if (copy->made > UNPACKING_GRACE + GZIP_RATIO_LIMIT * copy->taken)
			return error_past_limit(GZIP_RATIO_LIMIT, "bytes for each gzipped one");
		if (result == Z_MEM_ERROR)
			return error_no_memory();
		error = add_to_copy(copy, room, PIECE_SIZE - zip->avail_out);
		copy->has_whole_member |= result == Z_STREAM_END;
		if (result == Z_STREAM_END)
			result = inflateReset(zip);
		copy->has_ended = result != Z_OK && result != Z_BUF_ERROR;
	} while (!error && !copy->has_ended && (zip->avail_in || !zip->avail_out));
	return error;
}

/* A member that ends well resets zlib's count, so padding behind it is no damage. */
static bool gzip_is_damaged(const struct copy *copy)
{
	return copy->zip.total_out || !copy->has_whole_member;
}

/* `log` is NULL unless the input is gzipped. */
static struct ringtap_error *copy_to_scratch(struct input *input, struct start *start,
					     const char *name, const struct log *log)
{
	AUTO_FREE unsigned char *piece = malloc(2 * (size_t)PIECE_SIZE);
	AUTO(copy_release) struct copy copy = { .fd = open_scratch_file(), .name = name };
	struct ringtap_error *error;
	ssize_t size = start->size;

	if (!piece || inflateInit2(&copy.zip, GZIP_WINDOW_BITS) != Z_OK)
		return error_no_memory();
	for (memcpy(piece, start->bytes, (size_t)size); size > 0 && !copy.has_ended;
	     size = file_read(input->fd, piece, PIECE_SIZE))
		if ((error = log ? unzip(&copy, piece, (size_t)size, piece + PIECE_SIZE)
				 : add_to_copy(&copy, piece, (size_t)size)))
			return error;
	if (size < 0 || lseek(copy.fd, 0, SEEK_SET) ||
	    (start->size = file_read(copy.fd, start->bytes, sizeof(start->bytes))) < 0)
		return cannot_read(errno, name);
	input->has_damaged_gzip |= log && gzip_is_damaged(&copy);
	if (log && input->has_damaged_gzip && copy.made < sizeof(start->bytes))
		return error_advise(
			error_new(RINGTAP_ERROR_FORMAT,
				  "the gzip around %s is cut, or damaged by offset %" PRIu64
				  ", before any of the recording",
				  name, copy.taken),
			"copy the file again, or record again");
	if (log && input->has_damaged_gzip)
		log_warning(log,
			    "the gzip around %s is cut, or damaged by offset %" PRIu64
			    "; what it gave was read, and may be wrong",
			    name, copy.taken);
	input->gzip_ratio = MAX(copy.made / MAX(copy.taken, 1), 1);
	close(input->fd);
	input->fd = take_descriptor(&copy.fd);
	return NULL;
}

static int is_part(const struct dirent *entry)
{
	const char *number = entry->d_name + strlen("data.");

	return starts_with(entry->d_name, "data.") && *number &&
	       !number[strspn(number, "0123456789")];
}

static struct ringtap_error *add_part(struct input *input, int folder, const char *part_name,
				      const char *name)
{
	AUTO_CLOSE int part = openat(folder, part_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (part < 0 || fstat(part, &status) || !vector_push(&input->parts, part))
		return cannot_read(errno, name);
	input->size += (uint64_t)status.st_size;
	take_descriptor(&part);
	return NULL;
}

/* Puts the folder's `data` in its place, and opens the parts that lie beside that. */
static struct ringtap_error *enter_folder(struct input *input, const char *name)
{
	AUTO_CLOSE int folder = take_descriptor(&input->fd);
	struct ringtap_error *error = NULL;
	struct dirent **entries = NULL;
	struct stat status;

	if ((input->fd = openat(folder, "data", O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0)
		return cannot_read(errno == ENOENT ? EISDIR : errno, name);
	input->size = fstat(input->fd, &status) ? 0 : (uint64_t)status.st_size;
	int count = scandirat(folder, ".", &entries, is_part, versionsort);

	if (count > PART_LIMIT)
		error = error_past_limit(PART_LIMIT, "parts");
	for (int i = 0; i < count; i++) {
		error = error ?: add_part(input, folder, entries[i]->d_name, name);
		free(entries[i]);
	}
	free(entries);
	return count < 0 ? cannot_read(errno, name) : error;
}

struct ringtap_error *input_open(struct input *input, const char *path, const char *name,
				 const struct log *log)
{
	struct ringtap_error *error = NULL;
	struct start start;
	struct stat status;

	*input = (struct input){ .fd = strcmp(path, "-") == 0
					       ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					       : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY),
				 .gzip_ratio = 1 };
	if (input->fd < 0 || fstat(input->fd, &status))
		return cannot_read(errno, name);
	if (isatty(input->fd))
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "%s is a terminal, not a recording", name),
			"pipe a recording in, or name a file");
	input->size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
	if (S_ISDIR(status.st_mode) && (error = enter_folder(input, name)))
		return error;
	if ((start.size = file_read(input->fd, start.bytes, sizeof(start.bytes))) < 0)
		return cannot_read(errno, name);
	if (start.size >= 2 && memcmp(start.bytes, "\x1f\x8b", 2) == 0)
		error = copy_to_scratch(input, &start, name, log);
	if (error || (error = header_identify(start.bytes, (size_t)start.size, name,
					      &input->is_pipe, &input->swapped)))
		return error;
	if (!input->is_pipe && lseek(input->fd, 0, SEEK_CUR) != PIPE_HEADER_SIZE)
		return copy_to_scratch(input, &start, name, NULL);
	return NULL;
}

void input_release(struct input *input)
{
	release_descriptor(&input->fd);
	vector_for_each(part, &input->parts)
		release_descriptor(part);
	vector_release(&input->parts);
}
