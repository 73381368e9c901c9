/* What a perf.data file says besides its records: its header, its events and its features. */
#pragma once

#include "base/buffer.h"
#include "base/build_id.h"
#include "base/cursor.h"
#include "base/vector.h"
#include "format/records.h"

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */

/*
 * The size of the attrs that we write. It is that of Linux 6.1, as perf refuses attrs larger than
 * its own.
 */
enum {
	FILE_ATTR_SIZE = 128
};

enum feature {
	FEATURE_RESERVED = 0,
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_CPU_DESCRIPTION = 8,
	FEATURE_CPU_ID = 9,
	FEATURE_TOTAL_MEMORY = 10,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESCRIPTIONS = 12,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUPS = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_CLOCK_RESOLUTION = 23,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_PIPE_END = 32,
	FEATURE_COUNT = 256,
};

enum {
	CLOCK_DATA_VERSION = 1
};

struct file_section {
	uint64_t offset;
	uint64_t size;
};

struct file_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size; /* the size of an attr plus the section that locates its ids */
	struct file_section attrs;
	struct file_section data;
	struct file_section event_types;
	uint64_t features[FEATURE_COUNT / 64];
};

/* A pipe's header is the first two fields. */
enum {
	PIPE_HEADER_SIZE = 16
};

struct file_event {
	struct perf_event_attr attr;
	struct layout layout;
	char *name; /* may be NULL */
	VECTOR(uint64_t) ids;
};

/* All zeros is empty. It owns all that it points to. */
struct metadata {
	VECTOR(struct file_event *) events;
	size_t ids_read; /* number of ids read from the file, over all events */
	uint64_t present[FEATURE_COUNT / 64];
	struct buffer features[FEATURE_COUNT];
	bool swapped; /* the features are in the other byte order */
};

static inline bool feature_is_in(const uint64_t *set, unsigned feature)
{
	return set[feature / 64] >> feature % 64 & 1;
}

static inline size_t feature_table_size(const uint64_t *set)
{
	size_t count = 0;

	for (size_t i = 0; i < FEATURE_COUNT / 64; i++)
		count += (size_t)__builtin_popcountll(set[i]);
	return count * sizeof(struct file_section);
}

static inline bool metadata_has(const struct metadata *metadata, unsigned feature)
{
	return feature_is_in(metadata->present, feature);
}

/* Marks the feature as present, and returns its emptied contents to be filled. */
struct buffer *metadata_set(struct metadata *metadata, unsigned feature);
/* The contents of a feature, which are empty if it is absent. */
struct cursor metadata_read(const struct metadata *metadata, unsigned feature);
/* `name` may be NULL. Returns NULL if memory ran out. */
struct file_event *metadata_add_event(struct metadata *metadata, const struct perf_event_attr *attr,
				      const char *name);
/* Whether memory ran out while any feature was filled. */
bool metadata_failed(const struct metadata *metadata);
void metadata_release(struct metadata *metadata);

/* Features store a string as a length and padded characters. Reading gives "" on failure. */
void feature_add_text(struct buffer *feature, const char *text);
const char *feature_read_text(struct cursor *feature);

/* Writes FEATURE_EVENT_DESCRIPTIONS from the events, and reads the events' names from it. */
void metadata_describe_events(struct metadata *metadata);
MUST_CHECK bool metadata_name_events(struct metadata *metadata);

/* An entry of FEATURE_BUILD_ID. In a pipe, the same bytes are a record. */
void feature_add_build_id(struct buffer *feature, const char *path, const struct build_id *id,
			  bool in_kernel);
MUST_CHECK bool feature_read_build_id(struct cursor *feature, const char **path,
				      struct build_id *id);
