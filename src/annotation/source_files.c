#include "annotation/source_files.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define SIZE_LIMIT (16 * MIB)
#define TOTAL_LIMIT (64 * MIB)

enum {
	TAB_COLUMNS = 4
};

/* Leaves out the last name. Returns false if no folder is left. */
static bool go_up(char *path)
{
	char *slash = strrchr(path, '/');

	if (slash)
		*slash = '\0';
	return slash && slash != path;
}

bool may_be_shared(int fd)
{
	char entry[32], target[PATH_MAX] = "";
	struct stat status;

	if (geteuid())
		return true;
	snprintf(entry, sizeof(entry), "/proc/self/fd/%d", fd);
	if (fstat(fd, &status) || !(status.st_mode & S_IROTH) ||
	    readlink(entry, target, sizeof(target) - 1) < 0)
		return false;
	while (go_up(target))
		if (stat(target, &status) || !(status.st_mode & S_IXOTH))
			return false;
	return true;
}

static uint64_t nanoseconds_of(struct timespec time)
{
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

uint64_t date_of_build(struct binary_store *store, struct binary *binary)
{
	AUTO(image_release) struct image *image = binary_store_image(store, binary);

	return image ? nanoseconds_of(image->modified) : 0;
}

/* Whether a link on the way to a file has been made since then, as when a release is switched. */
static bool has_newer_link(const char *whole_path, uint64_t date)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s", whole_path);
	do {
		if (!lstat(path, &status) && S_ISLNK(status.st_mode) &&
		    nanoseconds_of(status.st_ctim) > date)
			return true;
	} while (go_up(path));
	return false;
}

static bool split_lines(struct source_file *file, const char *at, const char *end)
{
	struct buffer *text = &file->text;

	at += end - at >= 3 && memcmp(at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
	for (; at < end; at++) {
		const size_t start = text->size;

		if (!vector_push(&file->lines, (uint32_t)start))
			return false;
		for (; at < end && *at != '\n'; at++)
			if (*at == '\t')
				buffer_add(text, "    ",
					   TAB_COLUMNS - (text->size - start) % TAB_COLUMNS);
			else if (*at != '\r' || (at + 1 < end && at[1] != '\n'))
				buffer_add(text, at, 1);
		buffer_add_zeros(text, 1);
	}
	return !text->failed;
}

/* Reads only as many bytes as the file's size says, which in /proc is none. */
static bool load(const struct source_files *files, struct source_file *file)
{
	AUTO_CLOSE int fd = file_open_regular(file->path);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || !status.st_size ||
	    (uint64_t)status.st_size > SIZE_LIMIT || files->size > TOTAL_LIMIT ||
	    (files->is_shared && !may_be_shared(fd)))
		return fd >= 0 || errno != ENOMEM;
	const size_t size = (size_t)status.st_size;
	AUTO_FREE char *bytes = malloc(size);

	/* An older file may have been moved into its place, which changes only the second time. */
	file->is_changed = (files->built && nanoseconds_of(status.st_mtim) > files->built) ||
			   (files->recorded && (nanoseconds_of(status.st_ctim) > files->recorded ||
						has_newer_link(file->path, files->recorded)));
	return bytes && (!file_read_at(fd, bytes, size, 0) || memchr(bytes, '\0', size) ||
			 split_lines(file, bytes, bytes + size));
}

static char *path_of(const struct source_files *files, const char *name)
{
	char *path;

	for (uint32_t left = files->prefix ? files->strip : 0;
	     left && strchr(name + (*name == '/'), '/'); left--)
		name = strchr(name + (*name == '/'), '/') + 1;
	return asprintf(&path, "%s%s%s", files->prefix ?: "",
			files->prefix && *name != '/' ? "/" : "", name) < 0
		       ? NULL
		       : path;
}

const struct source_file *source_files_find(struct source_files *files, const char *name)
{
	struct source_file *file = map_pointer(&files->by_name, (uintptr_t)name);

	if (file)
		return file;
	file = calloc(1, sizeof(*file));
	if (!file || !map_set_pointer(&files->by_name, (uintptr_t)name, file)) {
		free(file);
		return NULL;
	}
	file->is_relative = *name != '/' && !files->prefix;
	if (!(file->path = path_of(files, name)) || (!file->is_relative && !load(files, file)))
		return NULL;
	files->size += file->text.size + file->lines.count * sizeof(*file->lines.items);
	return file;
}

const char *source_file_line(const struct source_file *file, uint32_t number)
{
	return number && number <= file->lines.count
		       ? (const char *)file->text.bytes + file->lines.items[number - 1]
		       : NULL;
}

void source_files_release(struct source_files *files)
{
	map_for_each(slot, &files->by_name) {
		struct source_file *file = slot->pointer;

		free(file->path);
		buffer_release(&file->text);
		vector_release(&file->lines);
		free(file);
	}
	map_release(&files->by_name);
}
