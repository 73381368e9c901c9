/*
 * Finding the files in which a JIT names its code: /tmp/perf-PID.map, and a jit-PID.dump that the
 * process has announced by mapping it. They are read long after they are heard of, when the process
 * and its namespaces may be gone, so a way to them is kept open. Any thread may call these.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "binary/map_growth.h"

struct mapped_file;
struct jit_files;

struct jit_files *jit_files_new(bool live);
void jit_files_free(struct jit_files *files);
/* Whether the processes are running now, so that their files may yet grow. */
bool jit_files_are_live(const struct jit_files *files);

/* Hears of a mapping, which may hold a JIT's code. Returns false if memory ran out. */
MUST_CHECK bool jit_files_note(struct jit_files *files, const struct mapped_file *mapped,
			       bool may_be_code);

/* The time now, by the samples' clock. Any thread may call it. */
typedef uint64_t jit_clock_fn(const void *context);

/*
 * Notes how far the perf maps have grown. Call it often while the processes run, and always with
 * the same clock. Returns false if memory ran out.
 */
MUST_CHECK bool jit_files_watch(struct jit_files *files, jit_clock_fn *clock, const void *context);
/* That clock's time, or 0 if the maps are not watched. */
uint64_t jit_files_now(struct jit_files *files);
/*
 * Looks at one map now, and gives the caller a copy of its growth: the steps beyond `offset` if it
 * still has that `version`, and otherwise all. Returns false if memory ran out.
 */
MUST_CHECK bool jit_files_growth(struct jit_files *files, int32_t pid, uint64_t version,
				 uint64_t offset, struct map_growth *copy);

/* Forgets the processes that are not keys of `pids`. Returns false if memory ran out. */
MUST_CHECK bool jit_files_keep_only(struct jit_files *files, const struct map *pids);

/*
 * These open a process's file to read, or return -1. Anyone can write to /tmp, so a file counts
 * only if it is regular, is no link, and belongs to the process's user or to root.
 */
int jit_files_open_map(struct jit_files *files, int32_t pid);
int jit_files_open_dump(struct jit_files *files, int32_t pid);
/* Warns, once, if a file did not count. For one thread. */
void jit_files_tell_refusal(struct jit_files *files, const struct log *log);
