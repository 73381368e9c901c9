#include "base/resolved_path.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>

enum {
	MOST_LINKS = 40, /* as in the kernel */
	PROC_ROOT_INODE = 1,
	HANDLE = O_PATH | O_CLOEXEC
};

struct walk {
	struct resolved_path *resolved;
	enum links links;
	unsigned followed;
	int root;
	const char *rest; /* the unresolved part of the path, within `text` */
	char text[PATH_MAX];
};

static void walk_release(struct walk *walk)
{
	release_descriptor(&walk->root);
}

int resolved_path_open_to_lock(const struct resolved_path *resolved)
{
	return openat(resolved->folder, resolved->name,
		      O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

void resolved_path_release(struct resolved_path *resolved)
{
	release_descriptor(&resolved->folder);
	release_descriptor(&resolved->found);
}

static bool fail(int cause)
{
	errno = cause;
	return false;
}

/* Takes over `fd`. */
static bool replace(int *slot, int fd)
{
	release_descriptor(slot);
	return (*slot = fd) >= 0;
}

static bool is_in_proc(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && system.f_type == PROC_SUPER_MAGIC;
}

bool resolved_path_is_trusted(const struct resolved_path *resolved)
{
	uid_t owner = resolved->status.st_uid, user = geteuid();
	struct stat folder, root;

	if (!owner || owner == user)
		return true;
	if (fstat(resolved->folder, &folder) || stat("/", &root))
		return false;
	/* In a user namespace, the host's root has another uid, and still owns /proc/self. */
	if (owner == root.st_uid ||
	    (folder.st_ino == PROC_ROOT_INODE && is_in_proc(resolved->folder)))
		return true;
	return user && !(folder.st_mode & S_ISVTX);
}

static bool is_at_root(const struct walk *walk)
{
	struct stat folder, root;

	return !fstat(walk->resolved->folder, &folder) && !fstat(walk->root, &root) &&
	       is_same_file(&folder, &root);
}

static bool take_name(struct walk *walk)
{
	char *name = walk->resolved->name;

	walk->rest += strspn(walk->rest, "/");
	size_t length = strcspn(walk->rest, "/");

	if (length > NAME_MAX)
		return fail(ENAMETOOLONG);
	memcpy(name, walk->rest, length);
	name[length] = '\0';
	walk->rest += length;
	if (!length || (strcmp(name, "..") == 0 && is_at_root(walk)))
		memcpy(name, ".", sizeof("."));
	return true;
}

static bool look_up(struct resolved_path *resolved, int flags)
{
	/* Only an open with O_DIRECTORY triggers an automount. */
	int fd = openat(resolved->folder, resolved->name, HANDLE | O_DIRECTORY | flags);

	if (fd < 0 && errno == ENOTDIR)
		fd = openat(resolved->folder, resolved->name, HANDLE | flags);
	return replace(&resolved->found, fd) && !fstat(fd, &resolved->status);
}

/* Puts the link's text in front of the rest of the path. */
static bool follow_text(struct walk *walk)
{
	struct resolved_path *resolved = walk->resolved;
	char target[PATH_MAX];
	ssize_t length = readlinkat(resolved->found, "", target, sizeof(target));
	size_t rest_size = strlen(walk->rest) + 1;

	if (length <= 0 || (size_t)length + rest_size > sizeof(target))
		return fail(length < 0 ? errno : ENAMETOOLONG);
	memcpy(target + length, walk->rest, rest_size);
	if (!*walk->rest) {
		const char *slash = target[0] == '/' ? NULL : strrchr(resolved->path, '/');
		size_t kept = slash ? (size_t)(slash + 1 - resolved->path) : 0;

		if (kept + (size_t)length >= sizeof(resolved->path))
			return fail(ENAMETOOLONG);
		memcpy(resolved->path + kept, target, (size_t)length + 1);
	}
	walk->rest = memcpy(walk->text, target, (size_t)length + rest_size);
	return target[0] != '/' ||
	       replace(&resolved->folder, fcntl(walk->root, F_DUPFD_CLOEXEC, 0));
}

/* The kernel must follow a magic link in /proc, because its text may not be a path. */
static bool follow_in_proc(struct walk *walk)
{
	struct resolved_path *resolved = walk->resolved;

	resolved->is_descriptor = !*walk->rest;
	return look_up(resolved, 0) &&
	       (strcmp(resolved->name, "root") != 0 ||
		replace(&walk->root, fcntl(resolved->found, F_DUPFD_CLOEXEC, 0)));
}

/* Looks up the next component of the path, and follows it while it is a link. */
static bool step(struct walk *walk)
{
	struct resolved_path *resolved = walk->resolved;

	while (take_name(walk)) {
		if (!look_up(resolved, O_NOFOLLOW))
			return errno == ENOENT && !*walk->rest;
		if (!S_ISLNK(resolved->status.st_mode))
			return true;
		if (walk->links == LINKS_NONE ||
		    (walk->links == LINKS_TRUSTED && !resolved_path_is_trusted(resolved)))
			return fail(EPERM);
		if (++walk->followed > MOST_LINKS)
			return fail(ELOOP);
		if (walk->links == LINKS_TRUSTED && is_in_proc(resolved->folder))
			return follow_in_proc(walk);
		if (!follow_text(walk))
			break;
	}
	return false;
}

bool path_resolve(struct resolved_path *resolved, const char *root, const char *path,
		  enum links links)
{
	AUTO(walk_release) struct walk walk = { .resolved = resolved, .links = links, .root = -1 };
	size_t size = strlen(path) + 1;

	*resolved = (struct resolved_path)RESOLVED_PATH_NONE;
	if (!*path || size > PATH_MAX)
		return fail(*path ? ENAMETOOLONG : ENOENT);
	memcpy(resolved->path, path, size);
	walk.rest = memcpy(walk.text, path, size);
	if ((walk.root = open(root ?: "/", HANDLE | O_DIRECTORY)) < 0 ||
	    (resolved->folder = openat(root || *path == '/' ? walk.root : AT_FDCWD, ".", HANDLE)) <
		    0)
		return false;
	while (step(&walk)) {
		if (!*walk.rest)
			return true;
		replace(&resolved->folder, take_descriptor(&resolved->found));
	}
	return false;
}
