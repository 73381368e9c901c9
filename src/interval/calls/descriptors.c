#include "interval/calls/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "base/procfs.h"
#include "base/vector.h"

enum {
	/* Descriptors from here on have no names. */
	DESCRIPTOR_LIMIT = 1 << 16
};

struct entry {
	struct file_name *name;
	uint64_t since;
	bool survives_exec;
};

typedef VECTOR(struct entry) table;

struct file_name *file_name_new(const char *folder, const char *path)
{
	const size_t size = (folder ? strlen(folder) + 1 : 0) + strlen(path) + 1;
	struct file_name *name = malloc(sizeof(*name) + size);

	if (!name)
		return NULL;
	name->references = 1;
	snprintf(name->text, size, "%s%s%s", folder ?: "",
		 folder && !ends_with(folder, "/") ? "/" : "", path);
	return name;
}

void file_name_release(struct file_name *name)
{
	if (name && !--name->references)
		free(name);
}

static table *find_table(const struct descriptors *all, int32_t pid)
{
	return map_pointer(&all->tables, (uint32_t)pid);
}

static table *table_of(struct descriptors *all, int32_t pid)
{
	table *entries = find_table(all, pid);

	if (!entries && (entries = calloc(1, sizeof(*entries))) &&
	    !map_set_pointer(&all->tables, (uint32_t)pid, entries))
		free(take(entries));
	return entries;
}

bool descriptors_know(const struct descriptors *all, int32_t pid)
{
	return find_table(all, pid);
}

bool descriptors_set(struct descriptors *all, int32_t pid, int32_t fd, struct file_name *name,
		     bool survives_exec)
{
	if (fd < 0 || fd >= DESCRIPTOR_LIMIT)
		return true;
	descriptors_close(all, pid, (uint32_t)fd, (uint32_t)fd);
	if (!name || map_number(&all->given_up, (uint32_t)pid))
		return true;
	table *entries = table_of(all, pid);

	if (!entries || !vector_extend(entries, (size_t)fd + 1))
		return false;
	name->references++;
	entries->items[fd] = (struct entry){ .name = name, .survives_exec = survives_exec };
	return true;
}

static bool read_one(struct descriptors *all, int32_t pid, DIR *folder, const char *number)
{
	char path[PATH_MAX], head[PROCFS_HEAD_SIZE], info[PATH_MAX];
	const ssize_t length = readlinkat(dirfd(folder), number, path, sizeof(path) - 1);

	if (length <= 0)
		return true;
	path[length] = '\0';
	snprintf(info, sizeof(info), "fdinfo/%s", number);
	const char *flags = procfs_field(procfs_head(pid, info, head), "flags");
	struct file_name *name = file_name_new(NULL, path);
	const bool is_set =
		name && descriptors_set(all, pid, (int32_t)strtol(number, NULL, 10), name,
					*flags && !(strtoul(flags, NULL, 8) & O_CLOEXEC));

	file_name_release(name);
	return is_set;
}

bool descriptors_read(struct descriptors *all, int32_t pid, uint64_t (*clock)(const void *),
		      const void *context)
{
	table *entries = table_of(all, pid);
	AUTO_CLOSE int fd = entries ? procfs_open(pid, "fd") : -1;
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	bool is_read = true;

	if (!folder)
		return entries && fd < 0;
	take_descriptor(&fd);
	for (const struct dirent *item; is_read && (item = readdir(folder));)
		is_read = read_one(all, pid, folder, item->d_name);
	closedir(folder);
	const uint64_t now = clock(context);

	vector_for_each(entry, entries)
		entry->since = now;
	return is_read;
}

struct file_name *descriptors_find(const struct descriptors *all, int32_t pid, int32_t fd,
				   uint64_t time)
{
	const table *entries = find_table(all, pid);
	const struct entry *entry =
		entries && (size_t)fd < entries->count ? &entries->items[fd] : NULL;

	if (!entry || !entry->name || time < entry->since)
		return NULL;
	entry->name->references++;
	return entry->name;
}

void descriptors_set_survival(struct descriptors *all, int32_t pid, uint32_t first, uint32_t last,
			      bool survives_exec)
{
	table *entries = find_table(all, pid);

	for (size_t fd = first; entries && fd < entries->count && fd <= last; fd++)
		entries->items[fd].survives_exec = survives_exec;
}

void descriptors_close(struct descriptors *all, int32_t pid, uint32_t first, uint32_t last)
{
	table *entries = find_table(all, pid);

	for (size_t fd = first; entries && fd < entries->count && fd <= last; fd++)
		file_name_release(take(entries->items[fd].name));
}

bool descriptors_give_up(struct descriptors *all, int32_t pid)
{
	descriptors_close(all, pid, 0, UINT32_MAX);
	return map_set_number(&all->given_up, (uint32_t)pid, 1);
}

void descriptors_exec(struct descriptors *all, int32_t pid)
{
	table *entries = find_table(all, pid);

	map_remove(&all->given_up, (uint32_t)pid);
	for (size_t fd = 0; entries && fd < entries->count; fd++)
		if (!entries->items[fd].survives_exec)
			file_name_release(take(entries->items[fd].name));
}

bool descriptors_fork(struct descriptors *all, int32_t parent, int32_t child, uint64_t time)
{
	descriptors_forget(all, child);
	if (map_number(&all->given_up, (uint32_t)parent))
		return descriptors_give_up(all, child);
	const table *entries = find_table(all, parent);

	for (size_t fd = 0; entries && fd < entries->count; fd++) {
		const struct entry *entry = &entries->items[fd];

		if (entry->since <= time &&
		    !descriptors_set(all, child, (int32_t)fd, entry->name, entry->survives_exec))
			return false;
	}
	return true;
}

static void table_free(table *entries)
{
	if (!entries)
		return;
	vector_for_each(entry, entries)
		file_name_release(entry->name);
	vector_release(entries);
	free(entries);
}

void descriptors_forget(struct descriptors *all, int32_t pid)
{
	table_free(find_table(all, pid));
	map_remove(&all->tables, (uint32_t)pid);
	map_remove(&all->given_up, (uint32_t)pid);
}

void descriptors_forget_all(struct descriptors *all)
{
	map_for_each(slot, &all->tables)
		table_free(slot->pointer);
	map_release(&all->tables);
}

void descriptors_release(struct descriptors *all)
{
	descriptors_forget_all(all);
	map_release(&all->given_up);
}
