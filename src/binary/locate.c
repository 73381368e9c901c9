#include "binary/locate.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/procfs.h"
#include "base/thread.h"
#include "binary/archive.h"
#include "binary/edition.h"

#define VDSO_SIZE_LIMIT (256 * KIB)

/* Devices are not compared, as overlay file systems report two for one file. */
static bool is_same(const struct image *image, const struct build_id *id, uint64_t inode)
{
	return id->size ? build_id_equal(id, &image->build_id) : !inode || inode == image->inode;
}

static bool is_after(struct timespec time, uint64_t date)
{
	const uint64_t nanoseconds = (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;

	/* A time in the future is another machine's, and says nothing. */
	return date && nanoseconds > date && nanoseconds <= clock_now(CLOCK_REALTIME);
}

struct attempt {
	const struct mapped_file *mapped;
	struct shortage *shortage;
	int32_t id; /* of its thread in /proc */
	bool seeks_member;
	bool has_seen_archive;
	bool has_changed;
};

static struct image *try_archive(struct attempt *attempt, int fd, bool is_by_name)
{
	const struct mapped_file *mapped = attempt->mapped;
	AUTO_CLOSE int archive = fd;
	struct stat status;

	if (!shortage_check_errno(attempt->shortage, archive >= 0) || fstat(archive, &status) ||
	    status.st_ino != mapped->inode || attempt->has_seen_archive ||
	    is_after(is_by_name ? status.st_ctim : status.st_mtim, mapped->date))
		return NULL;
	attempt->has_seen_archive = true;
	return archive_find_member(archive, mapped->path, mapped->offset,
				   mapped->end - mapped->start, attempt->shortage);
}

/* Takes over `fd`. A file that was found by its name may also have been renamed to it since. */
static struct image *try_file(struct attempt *attempt, int fd, bool is_by_name)
{
	if (attempt->seeks_member)
		return try_archive(attempt, fd, is_by_name);
	const struct mapped_file *mapped = attempt->mapped;
	AUTO(image_release) struct image *image = image_open(fd, mapped->path, attempt->shortage);
	struct stat status;

	if (!image || !is_same(image, &mapped->build_id, mapped->inode) ||
	    fstat(image->fd, &status))
		return NULL;
	if (!is_after(is_by_name ? status.st_ctim : status.st_mtim, mapped->date))
		return take(image);
	attempt->has_changed = true;
	return NULL;
}

/* A library that was loaded from a memfd, or deleted, may still be open in the process. */
static struct image *locate_among_descriptors(struct attempt *attempt)
{
	char path[PATH_MAX], target[PATH_MAX];
	struct image *image = NULL;

	snprintf(path, sizeof(path), "/proc/%d/fd", attempt->id);
	DIR *folder = opendir(path);

	if (!folder) {
		shortage_check_errno(attempt->shortage, false);
		return NULL;
	}
	for (const struct dirent *entry; !image && (entry = readdir(folder));) {
		ssize_t length =
			readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1);

		target[MAX(length, 0)] = '\0';
		if (strcmp(target, attempt->mapped->path) != 0)
			continue;
		snprintf(path, sizeof(path), "/proc/%d/fd/%s", attempt->id, entry->d_name);
		image = try_file(attempt, file_open_regular(path), false);
	}
	closedir(folder);
	return image;
}

/* Paths go through the thread and not the process, whose main thread may have exited. */
static int32_t id_in_procfs(const struct mapped_file *mapped)
{
	return procfs_id(mapped->tid) ?: procfs_id(mapped->pid);
}

static struct image *try_all(struct attempt *attempt)
{
	const struct mapped_file *mapped = attempt->mapped;
	struct image *image;
	char path[96];

	snprintf(path, sizeof(path), "/proc/%d/root", attempt->id);
	if ((image = try_file(attempt, file_open_inside(path, mapped->path), true)))
		return image;

	/* This one takes privilege, and is the mapped file whatever has become of its name. */
	snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, attempt->id,
		 mapped->start, mapped->end);
	if ((image = try_file(attempt, file_open_regular(path), false)))
		return image;

	/* The rest are guesses, which need something to be checked against. */
	if (!mapped->build_id.size && !mapped->inode)
		return NULL;
	snprintf(path, sizeof(path), "/proc/%d/exe", attempt->id);
	if ((image = try_file(attempt, file_open_regular(path), false)))
		return image;
	return ends_with(mapped->path, " (deleted)")
		       ? locate_among_descriptors(attempt)
		       : try_file(attempt, file_open_regular(mapped->path), true);
}

struct image *locate_through_process(const struct mapped_file *mapped, struct shortage *shortage,
				     bool *has_changed)
{
	struct attempt attempt = { .mapped = mapped,
				   .shortage = shortage,
				   .id = id_in_procfs(mapped) };
	struct image *image = try_all(&attempt);

	*has_changed = !image && attempt.has_changed;
	return image;
}

struct image *locate_member(const struct mapped_file *mapped, struct shortage *shortage)
{
	return try_all(&(struct attempt){ .mapped = mapped,
					  .shortage = shortage,
					  .id = id_in_procfs(mapped),
					  .seeks_member = true });
}

struct image *locate_vdso_in_process(const struct mapped_file *mapped, struct shortage *shortage)
{
	const size_t size = MIN(mapped->end - mapped->start, VDSO_SIZE_LIMIT);
	AUTO_CLOSE int memory =
		procfs_open(procfs_id(mapped->tid) ? mapped->tid : mapped->pid, "mem");
	AUTO_FREE void *bytes = malloc(VDSO_SIZE_LIMIT);

	if (!shortage_check(shortage, bytes) || memory < 0 ||
	    !file_read_at(memory, bytes, size, mapped->start))
		return NULL;
	AUTO(image_release)
	struct image *image = image_open(file_from_memory(bytes, size), mapped->path, shortage);

	/* After an exec() a library may lie there, whose section headers are not mapped. */
	return image && image->build_id.size && image_section(image, ".dynsym") ? take(image)
										: NULL;
}

uint64_t locate_stamp(const struct mapped_file *mapped)
{
	char path[PATH_MAX + 32];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/root%s", id_in_procfs(mapped), mapped->path);
	return (stat(path, &status) && stat(mapped->path, &status)) ||
			       is_after(status.st_ctim, mapped->date)
		       ? 0
		       : file_stamp(&status);
}

static struct image *locate_by_id(const struct binary *binary, const struct search *search)
{
	const struct build_id *id = &binary->build_id;
	const char *path = binary->path;

	return image_open_build(search, search_open_in_perf_cache(id, "elf"), path, id)
		?: image_open_build(search, search_open_by_id(search, id, ""), path, id)
		?: image_open_build(search, search->root ? search_open(search, "/%s", binary->name) : -1, path, id)
		?: image_open_build(search, debuginfod_fetch(search->servers, DEBUGINFOD_EXECUTABLE, id), path, id);
}

static struct image *locate_vdso(const struct binary *binary, const struct search *search)
{
	AUTO(image_release) struct image *ours = image_open_vdso(search->shortage);
	const struct build_id *id = &binary->build_id;

	if (ours && (id->size ? build_id_equal(&ours->build_id, id)
			      : search->on_same_kernel && !binary->mapped_low))
		return take(ours);
	return image_open_build(search, search_open_in_perf_cache(id, "vdso"), binary->path, id);
}

/* What lies under another root is a copy, whose inode and times say nothing. */
static bool fits(const struct binary *binary, const struct search *search,
		 const struct image *image)
{
	if (search->root && !binary->build_id.size)
		return binary->edition != EDITION_LOST;
	return is_same(image, &binary->build_id, binary->inode) &&
	       edition_fits(binary->edition, image);
}

/* A JIT's file is mapped as code too, and has neither build id nor edition. */
static enum absence why_unfit(const struct binary *binary, const struct search *search)
{
	AUTO_CLOSE int fd = search_open(search, "%s", binary->path);
	char magic[SELFMAG];
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return ABSENCE_MISSING;
	if (binary->build_id.size || binary->edition ||
	    (binary->inode && !search->root && binary->inode != status.st_ino) ||
	    (file_read_at(fd, magic, sizeof(magic), 0) && memcmp(magic, ELFMAG, SELFMAG) == 0))
		return ABSENCE_REPLACED;
	return ABSENCE_NOT_ELF;
}

struct image *locate_by_path(const struct binary *binary, const struct search *search,
			     enum absence *absence)
{
	AUTO(image_release) struct image *image = NULL;

	if (binary->kind == BINARY_VDSO) {
		image = locate_vdso(binary, search);
		*absence = image ? ABSENCE_NONE : ABSENCE_MISSING;
		return take(image);
	}
	image = image_open(search_open(search, "%s", binary->path), binary->path, search->shortage)
			?: archive_open_member(search, binary->path);
	if (!image || !fits(binary, search, image)) {
		image_release(&image);
		image = locate_by_id(binary, search);
	}
	if (image && fits(binary, search, image))
		return take(image);
	const int cause = errno;

	*absence = why_unfit(binary, search);
	errno = cause;
	return NULL;
}
