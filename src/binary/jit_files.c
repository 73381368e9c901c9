#include "binary/jit_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/map.h"
#include "base/procfs.h"
#include "base/thread.h"
#include "binary/binary.h"

enum {
	/* Beyond this many descriptors the oldest is closed. A path may find its file again. */
	HELD_LIMIT = 128,
	/* Seconds by which file times and the clock may disagree. */
	CLOCK_SLACK = 2
};

/* A map is looked at less often the longer it has stayed the same. */
#define SHORTEST_WATCH (5 * MILLISECOND)
#define LONGEST_WATCH SECOND
#define WATCHES_PER_SILENCE 16

struct held {
	int fd;
	uint64_t ticket; /* 0 if the slot is empty */
	dev_t device;
	ino_t inode;
};

struct jit_process {
	int32_t own_pid; /* as the process knows itself */
	uid_t user;
	time_t started; /* an older map was left by another holder of the pid */
	bool was_seen_alive;
	bool has_own_folder;	/* its /tmp is not ours */
	uint64_t folder_ticket; /* of that /tmp */
	uint64_t dump_ticket;
	const char *dump_path;
	struct map_growth growth;
	uint64_t watched_at;
};

struct jit_files {
	pthread_mutex_t lock;
	bool live;
	time_t created;
	jit_clock_fn *clock; /* NULL until the maps are watched */
	const void *clock_context;
	uint64_t next_watch;
	struct map processes; /* by pid */
	struct held held[HELD_LIMIT];
	uint64_t tickets;
	struct arena memory;
	_Atomic(const char *) refusal; /* why the first file was not trusted */
	int32_t refused_pid;
	bool told_refusal;
};

struct jit_files *jit_files_new(bool live)
{
	struct jit_files *files = calloc(1, sizeof(*files));

	if (files) {
		pthread_mutex_init(&files->lock, NULL);
		files->live = live;
		files->created = live ? time(NULL) : 0;
	}
	return files;
}

void jit_files_free(struct jit_files *files)
{
	if (!files)
		return;
	for (size_t i = 0; i < HELD_LIMIT; i++)
		if (files->held[i].ticket)
			close(files->held[i].fd);
	map_for_each(slot, &files->processes)
		map_growth_release(&((struct jit_process *)slot->pointer)->growth);
	map_release(&files->processes);
	arena_release(&files->memory);
	pthread_mutex_destroy(&files->lock);
	free(files);
}

bool jit_files_are_live(const struct jit_files *files)
{
	return files->live;
}

/* Takes over the descriptor, and returns a ticket for it or 0. One file is held only once. */
static uint64_t hold(struct jit_files *files, int given)
{
	AUTO_CLOSE int fd = given;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return 0;
	for (const struct held *held = files->held; held < files->held + HELD_LIMIT; held++)
		if (held->ticket && held->device == status.st_dev && held->inode == status.st_ino)
			return held->ticket;
	struct held *slot = &files->held[++files->tickets % HELD_LIMIT];

	if (slot->ticket)
		close(slot->fd);
	*slot = (struct held){ take_descriptor(&fd), files->tickets, status.st_dev, status.st_ino };
	return slot->ticket;
}

static int redeem(const struct jit_files *files, uint64_t ticket)
{
	const struct held *slot = &files->held[ticket % HELD_LIMIT];

	return ticket && slot->ticket == ticket ? fcntl(slot->fd, F_DUPFD_CLOEXEC, 0) : -1;
}

static int open_folder_of(int32_t tid)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/root/tmp", procfs_id(tid));
	return open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool is_our_folder(int fd)
{
	struct stat theirs, ours;

	return !fstat(fd, &theirs) && !stat("/tmp", &ours) && theirs.st_dev == ours.st_dev &&
	       theirs.st_ino == ours.st_ino;
}

/* The last number on a line of /proc/PID/status. */
static int64_t last_number(const char *status, const char *label, int64_t otherwise)
{
	const char *line = strstr(status, label);
	const char *tab =
		line ? memrchr(line, '\t', (size_t)(strchrnul(line + 1, '\n') - line)) : NULL;

	return tab ? strtoll(tab, NULL, 10) : otherwise;
}

static time_t start_time_of(int32_t pid, time_t otherwise)
{
	char line[PROCFS_HEAD_SIZE];
	const char *at = strrchr(procfs_head(pid, "stat", line), ')');

	for (int field = 2; at && field < 22; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return otherwise;
	return time(NULL) - (time_t)(clock_now(CLOCK_BOOTTIME) / SECOND) +
	       strtoll(at, NULL, 10) / sysconf(_SC_CLK_TCK);
}

/* Returns false if memory ran out. */
static bool look_at(struct jit_files *files, struct jit_process *process, int32_t pid, int32_t tid)
{
	AUTO_FREE char *status = procfs_text(tid, "status");

	if (!status)
		return errno != ENOMEM;
	AUTO_CLOSE int folder = open_folder_of(tid);

	process->was_seen_alive = true;
	process->own_pid = (int32_t)last_number(status, "\nNStgid:", pid);
	process->user = (uid_t)last_number(status, "\nUid:", process->user);
	process->started = start_time_of(pid, process->started);
	process->has_own_folder = folder >= 0 && !is_our_folder(folder);
	if (process->has_own_folder)
		process->folder_ticket = hold(files, take_descriptor(&folder));
	return true;
}

/* What must be assumed of a process that cannot be looked at. */
static struct jit_process stranger(const struct jit_files *files, int32_t pid)
{
	return (struct jit_process){ .own_pid = pid, .user = geteuid(), .started = files->created };
}

static struct jit_process *process_of(struct jit_files *files, const struct mapped_file *mapped)
{
	struct jit_process *process = map_pointer(&files->processes, (uint32_t)mapped->pid);

	if (process)
		return process;
	process = arena_allocate(&files->memory, sizeof(*process));
	if (!process || !map_set_pointer(&files->processes, (uint32_t)mapped->pid, process))
		return NULL;
	*process = stranger(files, mapped->pid);
	files->next_watch = 0;
	return !files->live || look_at(files, process, mapped->pid, mapped->tid) ? process : NULL;
}

static bool is_dump(const char *path)
{
	const char *name = strrchr(path, '/');

	if (!name || !starts_with(name, "/jit-"))
		return false;
	name += strlen("/jit-");
	return starts_with(name + strspn(name, "0123456789"), ".dump");
}

static bool note_dump(struct jit_files *files, struct jit_process *process,
		      const struct mapped_file *mapped)
{
	char root[32];

	if (process->dump_path && strcmp(process->dump_path, mapped->path) == 0)
		return true;
	snprintf(root, sizeof(root), "/proc/%d/root", procfs_id(mapped->tid));
	/* The kernel gives a path without links, so any that is there now was planted since. */
	if (process->was_seen_alive)
		process->dump_ticket =
			hold(files, file_open_through(root, mapped->path, LINKS_NONE));
	process->dump_path = arena_copy(&files->memory, mapped->path, strlen(mapped->path));
	return process->dump_path;
}

bool jit_files_note(struct jit_files *files, const struct mapped_file *mapped, bool may_be_code)
{
	bool announces = is_dump(mapped->path);

	if (!announces && !may_be_code)
		return true;
	pthread_mutex_lock(&files->lock);
	struct jit_process *process = process_of(files, mapped);
	bool noted = process && (!announces || note_dump(files, process, mapped));

	pthread_mutex_unlock(&files->lock);
	return noted;
}

static bool copy_process(const struct map_slot *slot, struct map *processes, struct arena *memory)
{
	struct jit_process *copy = arena_copy(memory, slot->pointer, sizeof(*copy));

	return copy && map_set_pointer(processes, slot->key, copy) &&
	       (!copy->dump_path ||
		(copy->dump_path = arena_copy(memory, copy->dump_path, strlen(copy->dump_path))));
}

static void close_unwanted(struct jit_files *files)
{
	bool is_wanted[HELD_LIMIT] = { 0 };

	map_for_each(slot, &files->processes) {
		const struct jit_process *process = slot->pointer;

		is_wanted[process->folder_ticket % HELD_LIMIT] |= process->folder_ticket != 0;
		is_wanted[process->dump_ticket % HELD_LIMIT] |= process->dump_ticket != 0;
	}
	for (size_t i = 0; i < HELD_LIMIT; i++) {
		if (files->held[i].ticket && !is_wanted[i]) {
			close(files->held[i].fd);
			files->held[i].ticket = 0;
		}
	}
}

bool jit_files_keep_only(struct jit_files *files, const struct map *pids)
{
	struct map processes = { 0 };
	struct arena memory = { 0 };
	bool copied = true;

	pthread_mutex_lock(&files->lock);
	map_for_each(slot, &files->processes)
		if (copied && map_number(pids, slot->key))
			copied = copy_process(slot, &processes, &memory);
	map_for_each(slot, &files->processes)
		if (copied && !map_number(pids, slot->key))
			map_growth_release(&((struct jit_process *)slot->pointer)->growth);
	map_release(copied ? &files->processes : &processes);
	arena_release(copied ? &files->memory : &memory);
	if (copied) {
		files->processes = processes;
		files->memory = memory;
		close_unwanted(files);
	}
	pthread_mutex_unlock(&files->lock);
	return copied;
}

/*
 * A copy of what is known, and descriptors of the caller's own: files are opened without the lock.
 */
static struct jit_process recall(struct jit_files *files, int32_t pid, int *folder, int *dump)
{
	pthread_mutex_lock(&files->lock);
	const struct jit_process *known = map_pointer(&files->processes, (uint32_t)pid);
	struct jit_process process = known ? *known : stranger(files, pid);

	if (folder)
		*folder = redeem(files, process.folder_ticket);
	if (dump)
		*dump = redeem(files, process.dump_ticket);
	pthread_mutex_unlock(&files->lock);
	return process;
}

/* NULL if it can be trusted. */
static const char *doubt_about(const struct stat *status, const struct jit_process *process)
{
	if (S_ISLNK(status->st_mode) || (S_ISREG(status->st_mode) && status->st_nlink > 1))
		return "is a link";
	if (!S_ISREG(status->st_mode))
		return "is not a regular file";
	if (status->st_uid != process->user && status->st_uid != 0)
		return "belongs to another user";
	if (process->started && status->st_mtime + CLOCK_SLACK < process->started)
		return "is older than the process";
	return NULL;
}

static bool is_trusted(struct jit_files *files, int fd, const struct jit_process *process)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return false;
	const char *doubt = doubt_about(&status, process);

	pthread_mutex_lock(&files->lock);
	if (doubt && !files->refusal) {
		files->refused_pid = process->own_pid;
		files->refusal = doubt;
	}
	pthread_mutex_unlock(&files->lock);
	return !doubt;
}

void jit_files_tell_refusal(struct jit_files *files, const struct log *log)
{
	if (!files->refusal || files->told_refusal)
		return;
	files->told_refusal = true;
	log_warning(
		log,
		"the perf map or jitdump of process %d %s, so it was not read, and that code has no names",
		files->refused_pid, files->refusal);
}

/* A handle that cannot be read. `folder` is the process's held /tmp, or -1. */
static int find_map(const struct jit_process *process, int32_t pid, int folder)
{
	AUTO_CLOSE int opened = folder >= 0 ? -1
				: process->has_own_folder
					? open_folder_of(pid)
					: open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	char name[32];

	snprintf(name, sizeof(name), "perf-%d.map", process->own_pid);
	return folder < 0 && opened < 0
		       ? -1
		       : openat(MAX(folder, opened), name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

static int open_handle(int handle)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	return file_open_regular(path);
}

int jit_files_open_map(struct jit_files *files, int32_t pid)
{
	AUTO_CLOSE int folder = -1;
	struct jit_process process = recall(files, pid, &folder, NULL);
	AUTO_CLOSE int handle = find_map(&process, pid, folder);

	return is_trusted(files, handle, &process) ? open_handle(handle) : -1;
}

/* Under the lock. A look that fails is no evidence, and leaves `looked_at` as it was. */
static bool watch_map(struct jit_files *files, struct jit_process *process, int32_t pid)
{
	struct map_growth *growth = &process->growth;
	const uint64_t before = files->clock(files->clock_context);
	AUTO_CLOSE int folder = redeem(files, process->folder_ticket);
	AUTO_CLOSE int handle = find_map(process, pid, folder);
	struct stat status;

	growth->changed_at = growth->changed_at ?: before;
	process->watched_at = before;
	if (handle < 0 || fstat(handle, &status) || doubt_about(&status, process))
		return true;
	if (map_growth_has_news(growth, &status)) {
		AUTO_CLOSE int fd = open_handle(handle);

		if (!map_growth_note(growth, fd, &status, files->clock(files->clock_context)))
			return false;
	}
	if (!map_growth_has_news(growth, &status))
		growth->looked_at = before;
	return true;
}

static uint64_t next_watch_of(const struct jit_process *process)
{
	uint64_t silence =
		process->watched_at - MIN(process->watched_at, process->growth.changed_at);

	return process->watched_at +
	       MIN(MAX(silence / WATCHES_PER_SILENCE, SHORTEST_WATCH), LONGEST_WATCH);
}

bool jit_files_watch(struct jit_files *files, jit_clock_fn *clock, const void *context)
{
	const uint64_t now = clock(context);
	bool noted = true;

	pthread_mutex_lock(&files->lock);
	files->clock = clock;
	files->clock_context = context;
	if (now >= files->next_watch) {
		files->next_watch = UINT64_MAX;
		map_for_each(slot, &files->processes) {
			if (now >= next_watch_of(slot->pointer))
				noted &= watch_map(files, slot->pointer, (int32_t)slot->key);
			files->next_watch = MIN(files->next_watch, next_watch_of(slot->pointer));
		}
	}
	pthread_mutex_unlock(&files->lock);
	return noted;
}

uint64_t jit_files_now(struct jit_files *files)
{
	pthread_mutex_lock(&files->lock);
	uint64_t now = files->clock ? files->clock(files->clock_context) : 0;

	pthread_mutex_unlock(&files->lock);
	return now;
}

bool jit_files_growth(struct jit_files *files, int32_t pid, uint64_t version, uint64_t offset,
		      struct map_growth *copy)
{
	pthread_mutex_lock(&files->lock);
	struct jit_process *process = map_pointer(&files->processes, (uint32_t)pid);
	bool copied = true;

	*copy = (struct map_growth){ .version = version };
	if (process && files->clock) {
		const struct map_growth *growth = &process->growth;

		copied = watch_map(files, process, pid);
		files->next_watch = MIN(files->next_watch, next_watch_of(process));
		copy->version = growth->version;
		copy->looked_at = growth->looked_at;
		for (const struct map_step *step =
			     map_growth_step(growth, growth->version == version ? offset : 0);
		     copied && step && step <= vector_last(&growth->steps); step++)
			copied = vector_push(&copy->steps, *step);
	}
	pthread_mutex_unlock(&files->lock);
	return copied;
}

int jit_files_open_dump(struct jit_files *files, int32_t pid)
{
	AUTO_CLOSE int fd = -1;
	struct jit_process process = recall(files, pid, NULL, &fd);

	/* The process named this file itself, so its age is no matter. */
	process.started = 0;
	if (fd >= 0)
		return is_trusted(files, fd, &process) ? take_descriptor(&fd) : -1;
	if (!process.dump_path || process.has_own_folder)
		return -1;
	fd = file_open_through(NULL, process.dump_path, LINKS_TRUSTED);
	return is_trusted(files, fd, &process) ? take_descriptor(&fd) : -1;
}
