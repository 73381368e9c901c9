/* Where files are looked for. With only `shortage` set: this machine's folders, and no server. */
#pragma once

#include "binary/debuginfod.h"
#include "binary/image.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct search {
	struct shortage *shortage; /* of the images that it finds */
	const char *root;	   /* a folder that stands for / */
	const char *path; /* of the binary under that root, if its image knows another; or NULL */
	struct debuginfod *servers;
	bool on_same_kernel; /* the recording's kernel release is the running one */
};

/* These return a descriptor, or -1. The first opens a path under the root. */
PRINTF_LIKE(2) int search_open(const struct search *search, const char *format, ...);
/* DEBUG_FOLDER/.build-id/12/3456SUFFIX */
int search_open_by_id(const struct search *search, const struct build_id *id, const char *suffix);
/* A file that perf keeps for that build in ~/.debug: "elf", "debug" or "vdso". */
int search_open_in_perf_cache(const struct build_id *id, const char *name);

/* Takes over `fd`, which may be -1. NULL unless it is an ELF file with that build id. */
struct image *image_open_build(const struct search *search, int fd, const char *path,
			       const struct build_id *id);
