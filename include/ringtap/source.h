/*
 * Sources: records in time order, from a live session or from a recording. A wait comes when it
 *ends. The same code reads either: see ringtap_session_source() and ringtap_recording_source().
 *
 *	while (ringtap_source_wait(source))
 *		ringtap_source_read(source, RINGTAP_REACH_SETTLED, visit, context);
 *	ringtap_source_read(source, RINGTAP_REACH_ALL, visit, context);
 */
#ifndef RINGTAP_SOURCE_H
#define RINGTAP_SOURCE_H

#include <ringtap/sample.h>

/* A source belongs to its session or recording, and ends with it. */
struct ringtap_source;

/* How far one read goes. */
enum ringtap_reach {
	/* Of a session, all but the newest records, which may not be in order yet. Of a file, the
	 * next few thousand.
	 */
	RINGTAP_REACH_SETTLED,
	/*
	 * Every record that there is. A wait that is still going on is delivered as far as it has
	 * got, and the rest of it comes as another sample.
	 */
	RINGTAP_REACH_ALL,
	/* Those, and then what overwrite rings have gained since the last. */
	RINGTAP_REACH_SNAPSHOT,
};

/*
 * Gets a record that is valid during the call. It may name samples and add them to a profile, but
 * not read or close the source. Returning false ends the read: a recording can be read on from
 * there, and a session discards the other records of that read.
 */
typedef bool ringtap_visit_fn(void *context, const struct ringtap_record *record);

/* Delivers records on the calling thread. A session never waits for more. */
RINGTAP_API RINGTAP_CHECK struct ringtap_error *ringtap_source_read(struct ringtap_source *source,
								    enum ringtap_reach reach,
								    ringtap_visit_fn *visit,
								    void *context);
/*
 * Sleeps until a read is due, which takes a tenth of a second at most. Returns false once the
 * recording, or the session's target, has ended.
 */
RINGTAP_API bool ringtap_source_wait(struct ringtap_source *source);

/* NULL past the last. Both results point into the source, and are current as of these calls. */
RINGTAP_API const struct ringtap_event *ringtap_source_event(struct ringtap_source *source,
							     uint32_t index);
RINGTAP_API const struct ringtap_health *ringtap_source_health(struct ringtap_source *source);

/* The fields of a record that is no sample. Those that its type lacks are 0, or "" for the name. */
struct ringtap_sideband {
	int32_t pid; /* of a PERF_RECORD_SWITCH_CPU_WIDE, the other thread's */
	int32_t tid;
	int32_t parent_pid;
	int32_t parent_tid;
	const char *name; /* of the thread, or of what was mapped */
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	uint32_t protection; /* PROT_* */
	uint32_t flags;	     /* MAP_* */
	uint32_t device_major;
	uint32_t device_minor;
	uint64_t inode;
	uint64_t generation;
	const char *build_id; /* in hexadecimal, in place of the last four; or NULL */
	uint64_t lost;
};

/* Decodes a record of tasks, mappings, switches or losses. The result lives until the next call. */
RINGTAP_API const struct ringtap_sideband *
ringtap_source_sideband(struct ringtap_source *source, const struct ringtap_record *record);

#endif
