/*
 * Reading perf.data files. Threads of the library's read ahead in a file and in its binaries, if
 * they can be started. So a forked child must not read or close its parent's recording.
 */
#ifndef RINGTAP_RECORDING_H
#define RINGTAP_RECORDING_H

#include <ringtap/file.h>
#include <ringtap/source.h>
#include <stdio.h>

struct ringtap_recording;

struct ringtap_recording_options {
	size_t size;
	ringtap_log_fn *log; /* gets warnings of damage, and of binaries that cannot be used */
	void *log_context;
	bool no_join;	   /* when unwinding raw stacks, never complete one by frame pointers */
	bool no_inline;	   /* leave out the frames of inlined functions */
	bool source_lines; /* give frames a file and a line, which takes longer */
	const char *symfs; /* a folder that stands for / when binaries are looked for */
};

/* What a recording says of itself. Text that it does not hold is NULL. */
struct ringtap_recording_facts {
	const char *writer; /* such as "ringtap 0.1.0" or "perf 6.12" */
	const char *command_line;
	const char *hostname;
	const char *kernel;
	const char *architecture;
	const char *cpu;
	uint32_t cpu_count;
	uint32_t event_count;
	uint32_t unknown_features; /* which were skipped */
	uint64_t file_size;	   /* of a pipe, known only at its end */
	uint64_t position;	   /* how much of it has been read */
	/* The rest is complete once the last record has been read. */
	uint64_t first_time; /* of the samples, in nanoseconds */
	uint64_t last_time;
	uint64_t unknown_records; /* which were skipped */
	uint64_t damaged_samples; /* likewise */
	bool finished;		  /* false if the recorder was killed, or the file was cut */
	/*
	 * The date of `first_time`, or without samples that of the file's start, in nanoseconds
	 * since 1970. It is 0 if the file does not say.
	 */
	uint64_t date;
	uint64_t elapsed; /* nanoseconds from the first sample or exec to the last sample or exit */
};

/* `path` is a file, which may be gzipped, a folder, a pipe, or "-" for standard input. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_recording_open(const char *path, const struct ringtap_recording_options *options,
		       struct ringtap_recording **recording);
RINGTAP_API void ringtap_recording_close(struct ringtap_recording *recording);

/*
 * Gives the next record in time order, valid until the next call, or NULL at the end. Damage
 * ends the recording early with a warning, after every record that is sound. A sample that
 * carries its group's counts comes once for each event of the group that has counted.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_recording_next(struct ringtap_recording *recording, const struct ringtap_record **record);

/* The recording as a source. Reading that goes on from ringtap_recording_next(). */
RINGTAP_API struct ringtap_source *ringtap_recording_source(struct ringtap_recording *recording);

/*
 * The event, thread, CPU and time of the last record, in the form of a sample that has nothing
 * else. It is valid as long as the record. NULL if the record did not come from the kernel.
 */
RINGTAP_API const struct ringtap_sample *
ringtap_recording_origin(struct ringtap_recording *recording);

/* These point into the recording, and follow it as it is read. */
RINGTAP_API const struct ringtap_recording_facts *
ringtap_recording_info(const struct ringtap_recording *recording);
RINGTAP_API const struct ringtap_health *
ringtap_recording_health(const struct ringtap_recording *recording);
/* NULL past the last event. */
RINGTAP_API const struct ringtap_event *
ringtap_recording_event(const struct ringtap_recording *recording, uint32_t index);

/* One thing that is missing from a recording, or wrong with it. */
struct ringtap_warning {
	const char *kind;  /* a word for programs, such as "lost", "unfinished" or "damaged" */
	const char *label; /* a word or two for people, such as "Lost" */
	const char *text;  /* goes on from the label; it may hold names: see ringtap_printable() */
};

/* The list is empty until ringtap_recording_next() has given NULL. NULL past the last warning. */
RINGTAP_API const struct ringtap_warning *
ringtap_recording_warning(const struct ringtap_recording *recording, uint32_t index);

/*
 * Why stacks were cut, for each index from 0 until it returns NULL: a word such as "window", and
 * through `samples` how many of those read so far it cut.
 */
RINGTAP_API const char *ringtap_recording_cut_cause(const struct ringtap_recording *recording,
						    uint32_t index, uint64_t *samples);

enum ringtap_nameless_cause {
	RINGTAP_NAMELESS_MISSING,  /* there is no file at its path */
	RINGTAP_NAMELESS_REPLACED, /* another build lies at its path */
	RINGTAP_NAMELESS_STRIPPED, /* it has no full symbol table, and no debug file was found */
	RINGTAP_NAMELESS_OTHER_KERNEL, /* not known to be the running one, or hidden */
	RINGTAP_NAMELESS_NOT_ELF, /* it is a file of another kind, such as a composite .NET image */
	RINGTAP_NAMELESS_GENERATED, /* a process made it at run time, and wrote down no names */
};

/* A binary in which a sampled address has no name. */
struct ringtap_nameless_binary {
	const char *path;     /* the same pointer as in its frames */
	const char *build_id; /* in hexadecimal; NULL if it has none */
	enum ringtap_nameless_cause cause;
	int32_t pid;	     /* of the process that generated the code; otherwise 0 */
	const char *runtime; /* of that process: "node", "jvm" or "dotnet"; NULL if unknown */
};

/* The nameless binaries of the frames named so far. NULL past the last. */
RINGTAP_API const struct ringtap_nameless_binary *
ringtap_recording_nameless(const struct ringtap_recording *recording, uint32_t index);

/* Gets a sampled binary, and whether the frames at all its sampled addresses are stored. */
typedef void ringtap_embed_fn(void *context, const char *path, bool has_frames);

struct ringtap_embed_options {
	size_t size;
	ringtap_log_fn *log;	 /* gets warnings of damage, and of binaries that cannot be used */
	ringtap_embed_fn *visit; /* may be NULL */
	void *context;		 /* of both */
	const char *output;	 /* by default the recording itself is replaced */
	const char *symfs;	 /* a folder that stands for / when binaries are looked for */
	const struct ringtap_owner *owner; /* of a new file; may be NULL */
};

/*
 * Adds to a finished file of ringtap's the names, inlined frames and source lines of its sampled
 * addresses, as far as this machine knows them. What it stores already is kept. The result takes
 * its place in one step, so a failure changes nothing.
 */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_recording_embed(const char *path, const struct ringtap_embed_options *options);

struct ringtap_dump_options {
	size_t size;
	ringtap_log_fn *log; /* gets warnings of damage */
	void *log_context;
	const char *aux_folder; /* gets a file aux-N.bin with the data of each AUX ring */
	const struct ringtap_owner *owner; /* of those; may be NULL */
};

/* Writes a recording's header and records as text for people, in the order of its file. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *
ringtap_recording_dump(const char *path, const struct ringtap_dump_options *options, FILE *stream);

#endif
