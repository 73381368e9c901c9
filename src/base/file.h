/* Reading and writing files. Functions that return bool or a descriptor set errno on failure. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/resolved_path.h"

/* Opens a regular file to read. It never opens, and so never waits on, a FIFO or a device. */
int file_open_regular(const char *path);
/* The same, with `path` and every link in it resolved inside the folder `root`. */
int file_open_inside(const char *root, const char *path);
/* The same, following only the links that `links` allows. `root` may be NULL. */
int file_open_through(const char *root, const char *path, enum links links);

/* Reads exactly `size` bytes. A file that is too short gives ENODATA. */
MUST_CHECK bool file_read_at(int fd, void *bytes, size_t size, uint64_t offset);
/* Reads until there are `size` bytes or the file ends. Returns how many, or -1. */
ssize_t file_read(int fd, void *bytes, size_t size);
MUST_CHECK bool file_write_at(int fd, const void *bytes, size_t size, uint64_t offset);
MUST_CHECK bool file_write(int fd, const void *bytes, size_t size);
/* Opens an anonymous file that holds a copy of the bytes. */
int file_from_memory(const void *bytes, size_t size);

/* Appends the rest of the file. A NUL follows it that the buffer's size does not count. */
MUST_CHECK bool file_read_rest(int fd, struct buffer *contents);
/*
 * The text of a small file, as in /proc and /sys, without trailing space, or NULL with errno set.
 * The caller frees it.
 */
PRINTF_LIKE(1) char *file_text(const char *format, ...);
/* As much of that text as fits in `size` bytes, or "". It allocates nothing. Returns `head`. */
char *file_head(const char *path, char *head, size_t size);
/* The number in such a file, or `otherwise`. */
int64_t file_number(const char *path, int64_t otherwise);
