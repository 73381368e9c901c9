#include "binary/container.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/map.h"
#include "base/procfs.h"
#include "binary/debug_file.h"

/* Tells mounts apart, and with `by_inode` their folders too. 0 if there is no such folder. */
static uint64_t key_of_folder(const char *path, bool by_inode)
{
	struct statx status = { 0 };

	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID, &status))
		return 0;
	const uint64_t device = makedev(status.stx_dev_major, status.stx_dev_minor);

	return hash_u64(hash_u64(device) + status.stx_mnt_id) + (by_inode ? status.stx_ino : 0);
}

static void free_files(struct container_files *kept)
{
	vector_for_each(file, &kept->files)
		image_release(file);
	vector_release(&kept->files);
	for (size_t i = 0; i < COUNT_OF(kept->folders) && kept->folders[i].path; i++) {
		close(kept->folders[i].fd);
		free(kept->folders[i].path);
	}
	free(kept);
}

struct gathering {
	struct container_files *kept;
	const struct image *binary;
};

/* A debug_file_test that accepts none, so that it is offered all. */
static bool keep_file(struct image *file, void *context)
{
	const struct gathering *gathering = context;

	/* A debuglink may have the binary's own name. */
	if (file->stamp == gathering->binary->stamp)
		return false;
	vector_for_each(known, &gathering->kept->files)
		if ((*known)->stamp == file->stamp)
			return false;
	if (shortage_check(file->shortage, vector_push(&gathering->kept->files, file)))
		image_hold(file);
	return false;
}

static bool keep_folder(struct kept_folder *folder, const char *whole_path, size_t root_length,
			struct shortage *shortage)
{
	AUTO_CLOSE int fd = open(whole_path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 || !shortage_check(shortage, (folder->path = strdup(whole_path + root_length))))
		return false;
	folder->fd = take_descriptor(&fd);
	return true;
}

/* A mount is cut off from its parent when their namespace ends, so the binary's is kept apart. */
static void keep_folders(struct container_files *kept, const char *root, const char *binary,
			 struct shortage *shortage)
{
	char path[PATH_MAX];

	if (!keep_folder(&kept->folders[0], root, strlen(root), shortage) || *binary != '/' ||
	    snprintf(path, sizeof(path), "%s%s", root, binary) >= PATH_MAX)
		return;
	*strrchr(path, '/') = '\0';
	const uint64_t mount = key_of_folder(path, false);

	for (char *slash; strlen(path) > strlen(root) && (slash = strrchr(path, '/'));) {
		*slash = '\0';
		if (key_of_folder(path, false) != mount) {
			*slash = '/';
			keep_folder(&kept->folders[1], path, strlen(root), shortage);
			return;
		}
	}
}

/* Every skeleton unit needs a table of addresses. */
static bool may_be_split(const struct image *debug)
{
	return image_section(debug, ".debug_addr") || image_section(debug, ".zdebug_addr");
}

static void gather(struct container_files *kept, const struct image *image, const char *root,
		   const char *path)
{
	const struct search search = { .shortage = image->shortage, .root = root, .path = path };
	struct gathering gathering = { kept, image };
	bool is_split = may_be_split(image);

	if (!image_section(image, ".debug_info") || !image_section(image, ".symtab"))
		debug_file_list(&search, image, keep_file, &gathering);
	for (size_t i = 0, count = kept->files.count; i < count; i++) {
		is_split |= may_be_split(kept->files.items[i]);
		debug_file_list_shared(&search, kept->files.items[i], keep_file, &gathering);
	}
	debug_file_list_shared(&search, image, keep_file, &gathering);
	if (!is_split)
		return;
	debug_file_list_packages(&search, image, keep_file, &gathering);
	keep_folders(kept, root, path, image->shortage);
}

void container_keep_files(struct image *image, const char *path, int32_t tid)
{
	char root[32];

	if (!image || image->is_pe || image->container_files)
		return;
	snprintf(root, sizeof(root), "/proc/%d/root", procfs_id(tid));
	const uint64_t key = key_of_folder(root, true);

	if (!key || key == image->searched_root)
		return;
	image->searched_root = key;
	if (key == key_of_folder("/", true))
		return;
	struct container_files *kept = calloc(1, sizeof(*kept));

	if (!shortage_check(image->shortage, kept))
		return;
	gather(kept, image, root, path);
	if (!kept->files.count && !kept->folders[0].path) {
		free_files(kept);
		return;
	}
	image->free_container_files = free_files;
	image->container_files = kept;
}
