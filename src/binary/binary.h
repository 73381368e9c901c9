/*
 * Binaries: whatever code was mapped from. A store has one for each path, build id and edition,
 * however many processes map it, and finds the file behind it. A file is used only if it is the
 * one that ran, and only while it stays so.
 *
 * A binary lives until its store drops it. Any thread may call any function here.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "binary/jit_files.h"
#include "binary/search.h"

/* These numbers are stored in recordings: add, and never change. */
enum binary_kind {
	BINARY_FILE = 0,
	BINARY_VDSO = 1,
	BINARY_KERNEL = 2,
	BINARY_MODULE = 3,
	BINARY_ANONYMOUS = 4, /* one process's memory without a file: code made at run time */
	BINARY_OTHER = 5,     /* [stack], [vsyscall], [unknown] and the like */
};

/* What a mapping says of the file behind it. */
struct mapped_file {
	const char *path;
	struct build_id build_id;
	uint64_t inode;	  /* tells files without a build id apart; 0 if unknown */
	uint32_t edition; /* see edition.h */
	bool in_kernel;
	/* The mapping itself, through which a live process's file can be reached. */
	int32_t pid;
	int32_t tid;
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t date; /* when it was made, in nanoseconds since 1970; 0 if it was made just now */
};

/* Why a binary has no ELF file. */
enum absence {
	ABSENCE_NONE, /* it has one, or has not been looked for */
	ABSENCE_MISSING,
	ABSENCE_REPLACED,
	ABSENCE_NOT_ELF,
};

struct binary {
	uint32_t index; /* counts from 0 in its store */
	enum binary_kind kind;
	const char *path;
	const char *name; /* the path's last part */
	struct build_id build_id;
	uint64_t inode;
	uint32_t edition;
	/* In a live store: where it starts in the file that was mapped. See archive.h. */
	uint64_t archive_offset;
	int32_t pid; /* of the process that made it, if its code may be a JIT's; or 0 */
	/* Of one function that the kernel made, such as a BPF program. The path is its name. */
	uint64_t function_start;
	uint64_t function_size;
	/* Of the kernel: a symbol such as "_text", and its address then; 0 if it was hidden. */
	char anchor[16];
	uint64_t anchor_address;

	/* Of generated code: the unwinder has met a function in it that has no frame record. */
	atomic_bool lacks_records;
	/* A bit for each runtime that it holds, once it has been asked. */
	atomic_bool is_probed;
	_Atomic uint32_t runtimes;

	/* Under the store's lock. */
	struct image *image;
	uint64_t last_use;
	uint64_t checked_in;	/* the round in which the image was last seen to be intact */
	uint64_t hash_of_names; /* in a live store: see edition.h */
	struct binary *twin;	/* another with its build id; they form a list */
	enum absence absence;
	unsigned vain_searches; /* for a member in its file, in a row */
	bool is_assembly;	/* its image is, or was until it was closed, a PE file */
	bool is_sampled;
	bool mapped_low; /* below 4 GB, as the vDSO of a 32-bit process is */
};

/* Places in a file are known by their offset in it, and all others by their address. */
static inline bool binary_has_file(const struct binary *binary)
{
	return binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO;
}

struct binary_store;

/* A live store opens files through the processes that map them, as soon as it hears of them. */
struct binary_store *binary_store_new(bool live);
void binary_store_free(struct binary_store *store);

/*
 * For a store that reads a recording, before any other call. Lets it ask debuginfod, and warn in
 * `log`. `root` stands for /, or is NULL. Returns false if memory ran out.
 */
MUST_CHECK bool binary_store_search_widely(struct binary_store *store, const char *root,
					   const struct log *log);
/* For a recording whose copies of one build share a binary, as in files without editions. */
void binary_store_merge_copies(struct binary_store *store);
/* Says which kernel was recorded, as uname(2) has it. Either text may be NULL. */
void binary_store_expect_kernel(struct binary_store *store, const char *release,
				const char *machine);
const struct search *binary_store_search(const struct binary_store *store);
/* Whether a file, or something in one, may have been missed for lack of memory: see shortage.h. */
bool binary_store_ran_out_of_memory(const struct binary_store *store);

/* Says which build lay at a path, for mappings that do not say so themselves. */
MUST_CHECK bool binary_store_expect(struct binary_store *store, const char *path,
				    const struct build_id *id);
/*
 * The binary for a mapping, or NULL if memory ran out. To a live store, a mapping that has an
 * edition is one of a binary that it has found before.
 */
struct binary *binary_store_find(struct binary_store *store, const struct mapped_file *given);
/*
 * Frees the binaries whose addresses are not keys of `kept`, whose indexes will be used again. No
 * other thread may be using the store. Returns false if memory ran out.
 */
MUST_CHECK bool binary_store_keep_only(struct binary_store *store, const struct map *kept);
struct jit_files *binary_store_jit_files(const struct binary_store *store);
/* For the one thread that finds binaries. */
size_t binary_store_count(const struct binary_store *store);
/* NULL if none has that index. */
struct binary *binary_store_at(struct binary_store *store, uint32_t index);
/* A reference to the binary's ELF file, or NULL if that cannot be had. */
struct image *binary_store_image(struct binary_store *store, struct binary *binary);
/* The same, or the file of another copy of that build if this one is stripped and that is not. */
struct image *binary_store_richest_image(struct binary_store *store, struct binary *binary);
/* A reference to the binary's file if that is a .NET assembly, or NULL. */
struct image *binary_store_assembly(struct binary_store *store, struct binary *binary);
/* Its names will be needed, so a live store keeps its file safe from being overwritten. */
void binary_store_note_sampled(struct binary_store *store, struct binary *binary);
/* Has each file checked again when it is next used. For the one thread that finds binaries. */
void binary_store_next_round(struct binary_store *store);
/* Warns, once each, of a shortage of descriptors and of a refused JIT file. One thread. */
void binary_store_tell_troubles(struct binary_store *store, const struct log *log);
/* The same to the log of a store that reads a recording. Does nothing for a live one. */
void binary_store_tell_reader(struct binary_store *store);
/* While other threads use such a store, its warnings must wait for the one that calls this. */
void binary_store_hold_warnings(struct binary_store *store, bool holds);
/* Tells that log of a file that was overwritten while its DWARF was being read. */
void binary_store_tell_of_change(struct binary_store *store, const char *path);
