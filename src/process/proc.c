#include "process/proc.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/uio.h>

#include "base/file.h"
#include "base/procfs.h"

static bool list_numbers(const char *path, id_list *ids)
{
	DIR *folder = opendir(path);
	bool stored = true;

	if (!folder)
		return errno != ENOMEM;
	for (const struct dirent *entry; stored && (entry = readdir(folder));) {
		int32_t id = (int32_t)strtol(entry->d_name, NULL, 10);

		stored = id <= 0 || vector_push(ids, id);
	}
	closedir(folder);
	return stored;
}

/*
 * Replaces the ids from `first` on with those of our namespace, and drops what is outside it.
 * Returns false if memory ran out.
 */
static bool translate(id_list *ids, size_t first, bool are_processes)
{
	size_t kept = first;

	if (procfs_is_ours())
		return true;
	for (size_t i = first; i < ids->count; i++) {
		errno = 0;
		const int32_t id = procfs_our_id(ids->items[i]);

		if (!id && errno == ENOMEM)
			return false;
		if (id && (!are_processes || procfs_id(id) == ids->items[i]))
			ids->items[kept++] = id;
	}
	ids->count = kept;
	return true;
}

bool proc_list_processes(id_list *pids)
{
	const size_t first = pids->count;

	return list_numbers("/proc", pids) && translate(pids, first, true);
}

bool proc_list_threads(int32_t pid, id_list *tids)
{
	const size_t first = tids->count;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", procfs_id(pid));
	return list_numbers(path, tids) && translate(tids, first, false);
}

static int32_t id_in_status(const char *status, const char *field)
{
	const int32_t id = (int32_t)strtol(procfs_field(status, field), NULL, 10);

	return !id || procfs_is_ours() ? id : procfs_our_id(id);
}

bool proc_identify(int32_t tid, int32_t *pid, uid_t *user)
{
	char status[PROCFS_HEAD_SIZE];

	procfs_head(tid, "status", status);
	*user = (uid_t)strtoul(procfs_field(status, "Uid"), NULL, 10);
	return (*pid = id_in_status(status, "Tgid"));
}

/* Without CONFIG_PROC_CHILDREN, only each process's own status says whose child it is. */
static bool find_children(int32_t pid, id_list *children)
{
	AUTO_VECTOR id_list all = { 0 };

	if (!proc_list_processes(&all))
		return false;
	vector_for_each(other, &all) {
		char status[PROCFS_HEAD_SIZE];

		procfs_head(*other, "status", status);
		if (id_in_status(status, "PPid") == pid && !vector_push(children, *other))
			return false;
	}
	return true;
}

bool proc_list_children(int32_t pid, id_list *children)
{
	AUTO_VECTOR id_list tids = { 0 };
	const size_t first = children->count;

	if (access("/proc/thread-self/children", F_OK))
		return find_children(pid, children);
	if (!proc_list_threads(pid, &tids))
		return false;
	vector_for_each(tid, &tids) {
		AUTO_FREE char *list = procfs_text(*tid, "children");
		int32_t child;

		if (!list && errno == ENOMEM)
			return false;
		for (char *at = list; at && (child = (int32_t)strtol(at, &at, 10));)
			if (!vector_push(children, child))
				return false;
	}
	return translate(children, first, true);
}

size_t proc_read_memory(int32_t tid, uint64_t address, void *bytes, size_t size)
{
	const struct iovec here = { bytes, size }, there = { (void *)address, size };
	ssize_t copied = process_vm_readv(tid, &here, 1, &there, 1, 0);

	return copied > 0 ? (size_t)copied : 0;
}

/* The right to trace a process does not include that to open its files. */
size_t proc_probe_memory(int32_t tid, uint64_t address, void *bytes, size_t size)
{
	AUTO_CLOSE int fd = procfs_open(tid, "mem");

	if (fd < 0)
		return proc_read_memory(tid, address, bytes, size);
	const ssize_t copied = pread(fd, bytes, size, (off_t)address);

	if (copied <= 0)
		errno = copied ? EFAULT : ESRCH;
	return copied > 0 ? (size_t)copied : 0;
}

/* The file has the system call and its arguments, and ends in these two. */
bool proc_blocked_at(int32_t tid, uint64_t *pc, uint64_t *sp)
{
	char text[PROCFS_HEAD_SIZE];
	char *last = strrchr(procfs_head(tid, "syscall", text), ' ');

	if (!last)
		return false;
	*last = '\0';
	*pc = strtoull(last + 1, NULL, 16);
	last = strrchr(text, ' ');
	*sp = last ? strtoull(last, NULL, 16) : 0;
	return *pc && *sp;
}

uint64_t proc_thread_run_time(int32_t tid)
{
	char text[PROCFS_HEAD_SIZE];

	return strtoull(procfs_head(tid, "schedstat", text), NULL, 10);
}

/* The state follows the thread's name, which may itself hold parentheses. */
char proc_thread_state(int32_t tid)
{
	char status[PROCFS_HEAD_SIZE];
	const char *end_of_name = strrchr(procfs_head(tid, "stat", status), ')');

	return end_of_name && end_of_name[1] ? end_of_name[2] : '\0';
}

/* Reads a number, and steps over the one character that follows it. */
static uint64_t read_field(char **text, int base)
{
	uint64_t value = strtoull(*text, text, base);

	*text += **text != '\0';
	return value;
}

/* A line is: START-END rwxp OFFSET MAJOR:MINOR INODE NAME. Returns false if it is not. */
static bool read_mapping(char *line, struct sideband *mapping)
{
	mapping->start = read_field(&line, 16);
	mapping->size = read_field(&line, 16) - mapping->start;
	if (strnlen(line, 5) < 5)
		return false;
	mapping->is_data = line[2] != 'x';
	line += 5;
	mapping->offset = read_field(&line, 16);
	mapping->device_major = (uint32_t)read_field(&line, 16);
	mapping->device_minor = (uint32_t)read_field(&line, 16);
	mapping->inode = read_field(&line, 10);
	line += strspn(line, " ");
	mapping->name = *line ? line : "//anon";
	if (!*line)
		mapping->offset = mapping->start;
	return true;
}

/* A main thread that has exited shows no mappings, so any thread will do that shows some. */
static bool describe_mappings(struct sideband mapping, const id_list *tids, sideband_fn *tell,
			      void *context)
{
	mapping.kind = SIDEBAND_MAPPING;
	vector_for_each(tid, tids) {
		AUTO_FREE char *maps = procfs_text(*tid, "maps");
		char *rest = maps;

		if (!maps && errno == ENOMEM)
			return false;
		if (!maps || !*maps)
			continue;
		mapping.tid = *tid;
		for (char *line; (line = strsep(&rest, "\n"));)
			if (read_mapping(line, &mapping) && !tell(context, &mapping))
				return false;
		break;
	}
	return true;
}

bool proc_describe_process(int32_t pid, uint64_t time, sideband_fn *tell, void *context)
{
	AUTO_VECTOR id_list tids = { 0 };

	if (!proc_list_threads(pid, &tids))
		return false;
	vector_for_each(tid, &tids) {
		AUTO_FREE char *name = procfs_text(*tid, "comm");
		struct sideband comm = {
			.kind = SIDEBAND_COMM, .time = time, .pid = pid, .tid = *tid, .name = name
		};

		if (name ? !tell(context, &comm) : errno == ENOMEM)
			return false;
	}
	return describe_mappings((struct sideband){ .time = time, .pid = pid }, &tids, tell,
				 context);
}

bool proc_describe_mappings(int32_t pid, sideband_fn *tell, void *context)
{
	AUTO_VECTOR id_list tids = { 0 };

	return proc_list_threads(pid, &tids) &&
	       describe_mappings((struct sideband){ .pid = pid }, &tids, tell, context);
}

/* A line is: NAME SIZE USERS DEPENDENCIES STATE 0xADDRESS. */
bool proc_describe_modules(sideband_fn *tell, void *context)
{
	AUTO_FREE char *modules = file_text("/proc/modules");
	char *rest = modules, name[96];

	if (!modules)
		return errno != ENOMEM;
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct sideband module = {
			.kind = SIDEBAND_MAPPING, .pid = -1, .in_kernel = true, .name = name
		};
		const char *address = strstr(line, " 0x");

		snprintf(name, sizeof(name), "[%s]", strsep(&line, " "));
		if (!line || !address)
			continue;
		module.size = strtoull(line, NULL, 10);
		module.start = strtoull(address, NULL, 16);
		if (module.start && !tell(context, &module))
			return false;
	}
	return true;
}
