/* Getting at a recording's bytes, whether they are a file, a folder, a pipe or gzipped. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct input {
	/*
	 * In the pipe layout it stands just behind the header. Otherwise it can be read at any
	 * offset, for which a pipe or a gzipped file is first copied to a file without a name.
	 */
	int fd;
	bool is_pipe;
	bool swapped;
	bool has_damaged_gzip;
	uint64_t size;	     /* as it was given; 0 for a pipe */
	uint64_t gzip_ratio; /* by which it has been unpacked already, or 1 */
	VECTOR(int) parts;   /* a folder's data.N files */
};

/* "-" is standard input. The input is to be released even after a failure. */
MUST_CHECK struct ringtap_error *input_open(struct input *input, const char *path, const char *name,
					    const struct log *log);
/* Closes the descriptors that the caller has not taken. */
void input_release(struct input *input);
