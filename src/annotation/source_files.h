/* The text of source files, and whether it can still be that of the code that was sampled. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"
#include "binary/binary.h"

struct source_file {
	char *path;
	bool is_changed;
	bool is_relative; /* so it is not read: it may be another program's from here */
	struct buffer text;
	VECTOR(uint32_t) lines; /* where each begins in `text`; none if it cannot be read */
};

/* Set what is needed of the first five members, and leave the rest zero. */
struct source_files {
	/* In nanoseconds since 1970, or 0 if unknown. */
	uint64_t built, recorded;
	const char *prefix; /* see struct ringtap_annotation_options */
	uint32_t strip;
	bool is_shared;

	struct map by_name; /* the address of an interned name -> its file */
	size_t size;	    /* of them all, in bytes */
};

/* NULL if memory ran out. */
const struct source_file *source_files_find(struct source_files *files, const char *name);
/* With spaces for tabs. NULL if the file has no such line. They count from 1. */
const char *source_file_line(const struct source_file *file, uint32_t number);
void source_files_release(struct source_files *files);

/* Whoever built a program has chosen its paths. So root shares only what every user may read. */
bool may_be_shared(int fd);
/* When a binary was written, for `built`. */
uint64_t date_of_build(struct binary_store *store, struct binary *binary);
