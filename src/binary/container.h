/*
 * The debug files of a process with a root of its own. That root may be gone when names are needed,
 * so they are opened as soon as the binary is mapped, and kept with its image. The mount namespace
 * is not held, since that would keep all its volumes busy.
 */
#pragma once

#include "binary/image.h"

struct kept_folder {
	char *path; /* in the container, without a slash at its end; NULL if none is kept */
	int fd;
};

/* It does not change once an image has it. */
struct container_files {
	VECTOR(struct image *) files; /* not yet checked */
	/* For .dwo files, whose names only the DWARF has: the root, and the binary's own mount. */
	struct kept_folder folders[2];
};

/* `path` is where the thread `tid` has mapped the image from. One thread at a time may call it. */
void container_keep_files(struct image *image, const char *path, int32_t tid);
