/*
 * What the descriptors of each process stand for, followed through its calls. A descriptor has a
 * name only while that is certain. All zeros knows none. Functions that return bool give false if
 * memory ran out.
 */
#pragma once

#include "base/map.h"

/* It is shared, and freed with its last reference. */
struct file_name {
	unsigned references;
	char text[];
};

/* `folder` may be NULL. Returns NULL if memory ran out. */
struct file_name *file_name_new(const char *folder, const char *path);
/* `name` may be NULL. */
void file_name_release(struct file_name *name);

struct descriptors {
	struct map tables;   /* by process */
	struct map given_up; /* processes */
};

bool descriptors_know(const struct descriptors *all, int32_t pid);
/*
 * Reads a living process's from /proc. They count from the time that `clock` gives afterwards, so
 * every change that could have spoilt the reading comes first.
 */
MUST_CHECK bool descriptors_read(struct descriptors *all, int32_t pid,
				 uint64_t (*clock)(const void *), const void *context);
/* A new reference to the name at that time, or NULL. */
struct file_name *descriptors_find(const struct descriptors *all, int32_t pid, int32_t fd,
				   uint64_t time);
/* A name that is NULL forgets the descriptor. Otherwise it gets a new reference. */
MUST_CHECK bool descriptors_set(struct descriptors *all, int32_t pid, int32_t fd,
				struct file_name *name, bool survives_exec);
void descriptors_set_survival(struct descriptors *all, int32_t pid, uint32_t first, uint32_t last,
			      bool survives_exec);
void descriptors_close(struct descriptors *all, int32_t pid, uint32_t first, uint32_t last);
/* From now on the process has no names, as it and others change one table, or its threads two. */
MUST_CHECK bool descriptors_give_up(struct descriptors *all, int32_t pid);
void descriptors_exec(struct descriptors *all, int32_t pid);
MUST_CHECK bool descriptors_fork(struct descriptors *all, int32_t parent, int32_t child,
				 uint64_t time);
void descriptors_forget(struct descriptors *all, int32_t pid);
void descriptors_forget_all(struct descriptors *all);
void descriptors_release(struct descriptors *all);
