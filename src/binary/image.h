/*
 * An open ELF file: its segments, sections and build id. A .NET assembly with precompiled code is
 * an image too, which has only segments: see pe.h.
 *
 * An image is read with pread() and never mapped, so a file that shrinks under us gives a failed
 * read and not a signal. It does not change once it is open, and any thread may use it.
 *
 * Anyone may have made the file, so what is read of it is bounded by the data that it really holds.
 * Sections that ask for more, through holes, overlaps or compression, are hidden.
 *
 * A function here that fails for lack of memory sets the image's shortage.
 */
#pragma once

#include <libelf.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/build_id.h"
#include "base/vector.h"
#include "binary/shortage.h"

/* A segment or a section. Addresses are the file's own, as in its symbols. */
struct image_part {
	const char *name; /* "" for a segment */
	uint64_t address;
	uint64_t offset;
	uint64_t size;
	bool executable;
	bool compressed;
};

/* Addresses in a PE file are relative to where it is loaded. */
struct pe_range {
	uint32_t address;
	uint32_t size;
};

/* A hash of what changes when a file is written, or another takes its place. */
uint64_t file_stamp(const struct stat *status);

struct image {
	atomic_uint references;
	struct shortage *shortage;
	int fd;
	char *path;		 /* where it was found */
	char *_Atomic real_path; /* once it is detached: where its file lay, without links */
	uint16_t machine;
	bool is_64_bit;
	bool swapped;
	bool is_go; /* the Go linker made some of it */
	bool has_hidden_sections;
	bool is_pe;
	struct {
		struct pe_range functions, cli_header;
	} pe;
	uint64_t entry;
	uint64_t inode;
	uint64_t archive_offset; /* of a member: see archive.h */
	uint64_t file_size;
	struct timespec modified;
	uint64_t stamp;
	uint64_t read_limit; /* its size without holes, and some more */
	struct build_id build_id;
	VECTOR(struct image_part) segments; /* those that are loaded */
	VECTOR(struct image_part) sections; /* those that have bytes in the file */
	struct image_part unwind_index;	    /* PT_GNU_EH_FRAME; size 0 if there is none */
	struct arena names;

	/* See container.h. The files are set at most once. */
	struct container_files *_Atomic container_files;
	void (*free_container_files)(struct container_files *files);
	uint64_t searched_root;

	/* The unwinder keeps its tables here, so that they go with the image. */
	pthread_mutex_t unwind_lock;
	void *unwind_tables;
	void (*free_unwind_tables)(void *tables);
};

/*
 * Takes over `fd`, which may be -1 with errno set. Returns NULL for another kind of file.
 * `shortage` outlives every use of the image.
 */
struct image *image_open(int fd, const char *path, struct shortage *shortage);
/* The vDSO of this process, which is the running kernel's. Or NULL. */
struct image *image_open_vdso(struct shortage *shortage);
struct image *image_hold(struct image *image);
/* Gives up one reference, and sets the pointer to NULL. For AUTO(). */
void image_release(struct image **pointer);

/*
 * Whether the file is as it was when it was opened. If not, what was read of it may be another's.
 */
bool image_is_intact(const struct image *image);
/* Where its file lies, without links; to be freed. Or NULL. */
char *image_real_path(const struct image *image);
/* Goes on with a copy in memory, which nobody can overwrite. Returns whether that worked. */
bool image_detach(struct image *image);

const struct image_part *image_section(const struct image *image, const char *name);
/* The contents of a section, decompressed; to be freed. Or NULL. */
void *image_read_section(const struct image *image, const char *name, size_t *size);
/* A libelf handle of the caller's own, valid while the image is, or NULL. Hidden is SHT_NOBITS. */
Elf *image_open_elf(const struct image *image);
/*
 * Sets the shortage, and returns false, if a libelf call has run out of memory since this thread
 * opened its last handle. Call it after a run of libelf calls, before anything else changes errno.
 */
bool image_check_elf(const struct image *image);
void image_close_elf(Elf **elf);

/* Whether a part of an executable segment lies in that part of the file. */
bool image_has_code_in(const struct image *image, uint64_t offset, uint64_t size);
/* Between offsets in the file and the file's addresses. False if no segment holds it. */
bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address);
bool image_offset_of(const struct image *image, uint64_t address, uint64_t *offset);
