#include "base/file.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static bool is_regular(const struct stat *status)
{
	if (!S_ISREG(status->st_mode))
		errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
	return S_ISREG(status->st_mode);
}

/* Reopens an O_PATH descriptor, so that the file that is used is the one that was checked. */
static int reopen_regular(int handle)
{
	struct stat status;
	char path[32];

	if (handle < 0 || fstat(handle, &status) || !is_regular(&status))
		return -1;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int file_open_regular(const char *path)
{
	AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
	int fd = reopen_regular(handle);

	/* The file is regular, and /proc is not mounted. */
	if (fd < 0 && handle >= 0 && errno == ENOENT)
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return fd;
}

int file_open_inside(const char *root, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	AUTO_CLOSE int folder = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0)
		return -1;
	AUTO_CLOSE int handle = (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));

	/*
	 * Resolve it by hand if openat2() is missing (before Linux 5.6), is filtered out, or raced
	 * with a rename.
	 */
	if (handle < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
		return file_open_through(root, path, LINKS_ALL);
	return reopen_regular(handle);
}

int file_open_through(const char *root, const char *path, enum links links)
{
	AUTO(resolved_path_release) struct resolved_path resolved;

	return path_resolve(&resolved, root, path, links) ? reopen_regular(resolved.found) : -1;
}

/* Counts one read or write of a loop that must transfer every byte. False ends the loop. */
static bool advance(ssize_t moved, size_t *done)
{
	if (moved > 0)
		*done += (size_t)moved;
	else if (moved == 0)
		errno = ENODATA;
	return moved > 0 || errno == EINTR;
}

bool file_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;)
		if (!advance(pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done)),
			     &done))
			return false;
	return true;
}

ssize_t file_read(int fd, void *bytes, size_t size)
{
	size_t done = 0;

	while (done < size)
		if (!advance(read(fd, (char *)bytes + done, size - done), &done))
			return errno == ENODATA ? (ssize_t)done : -1;
	return (ssize_t)done;
}

bool file_write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
	const char *from = bytes;

	for (size_t done = 0; done < size;)
		if (!advance(pwrite(fd, from + done, size - done, (off_t)(offset + done)), &done))
			return false;
	return true;
}

bool file_write(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;)
		if (!advance(write(fd, (const char *)bytes + done, size - done), &done))
			return false;
	return true;
}

int file_from_memory(const void *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("ringtap", MFD_CLOEXEC);

	return fd >= 0 && file_write_at(fd, bytes, size, 0) ? take_descriptor(&fd) : -1;
}

bool file_read_rest(int fd, struct buffer *contents)
{
	for (size_t step = 4 * KIB;; step = MIN(step * 2, MIB)) {
		char *space = buffer_extend(contents, step);

		if (!space) {
			errno = ENOMEM;
			return false;
		}
		ssize_t got = file_read(fd, space, step);

		contents->size -= step - (size_t)MAX(got, 0);
		if (got < 0)
			return false;
		if ((size_t)got < step) {
			space[got] = '\0';
			return true;
		}
	}
}

char *file_text(const char *format, ...)
{
	AUTO(buffer_release) struct buffer text = { 0 };
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0 || !file_read_rest(fd, &text))
		return NULL;
	while (text.size && isspace(text.bytes[text.size - 1]))
		text.bytes[--text.size] = '\0';
	return (char *)take(text.bytes);
}

char *file_head(const char *path, char *head, size_t size)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	ssize_t length = fd < 0 ? 0 : file_read(fd, head, size - 1);

	while (length > 0 && isspace((unsigned char)head[length - 1]))
		length--;
	head[MAX(length, 0)] = '\0';
	return head;
}

int64_t file_number(const char *path, int64_t otherwise)
{
	char text[64], *end;
	long long number = strtoll(file_head(path, text, sizeof(text)), &end, 0);

	return end == text ? otherwise : number;
}
