/* The kinds of record in rings and files, and the layout that an event gives them. */
#pragma once

#include <linux/perf_event.h>

#include "base/base.h"

/* Record types that occur only in files, and kernel types newer than our headers. */
enum {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_FIRST_OF_FILES = 64,
	RECORD_ATTR = 64,
	RECORD_PRIVATE = 65, /* obsolete, so every reader skips it: see private.h */
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONVERSION = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST_KNOWN = 86,
};

/* The largest size that is 8-aligned and fits a record's header. */
enum {
	RECORD_SIZE_MAX = 65528
};

/* In our files, the event that samples a thread as it leaves its CPU. */
#define WAITING_EVENT_NAME "off-cpu"

/* A bit of branch_sample_type that is newer than our headers. */
#define BRANCH_COUNTERS (UINT64_C(1) << 19)
#define READ_FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* A RECORD_AUXTRACE. Its payload follows, and is not counted in the header's size. */
struct auxtrace_record {
	struct perf_event_header header;
	uint64_t size; /* of the payload, padded to 8 */
	uint64_t offset;
	uint64_t reference;
	uint32_t index;
	int32_t tid;
	int32_t cpu;
	uint32_t reserved;
};

/* What is needed to decode an event's records. */
struct layout {
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t branch_type;
	uint64_t user_registers;
	uint64_t interrupt_registers;
	uint64_t period;	   /* for samples without a period field */
	uint16_t sample_head_size; /* the size of the fields up to the period */
	/* Offsets from the start of a sample; 0 if the field is absent. */
	uint16_t sample_time_at;
	uint16_t sample_id_at;
	/* Other kernel records end in a trailer. Offsets count back from the record's end. */
	uint16_t trailer_size;
	uint16_t trailer_time_at;
	uint16_t trailer_id_at;
};

struct layout layout_of(const struct perf_event_attr *attr);

/* Reads a field through one of the pairs of offsets above. Gives 0 if it is absent. */
static inline uint64_t record_field(const struct perf_event_header *record, size_t in_sample,
				    size_t in_trailer)
{
	const unsigned char *bytes = (const void *)record;

	if (likely(record->type == PERF_RECORD_SAMPLE))
		return in_sample && in_sample + 8 <= record->size ? load_u64(bytes + in_sample) : 0;
	if (record->type >= RECORD_FIRST_OF_FILES || !in_trailer ||
	    sizeof(*record) + in_trailer > record->size)
		return 0;
	return load_u64(bytes + record->size - in_trailer);
}

static inline uint64_t record_time(const struct layout *layout,
				   const struct perf_event_header *record)
{
	return record_field(record, layout->sample_time_at, layout->trailer_time_at);
}

static inline uint64_t record_id(const struct layout *layout,
				 const struct perf_event_header *record)
{
	return record_field(record, layout->sample_id_at, layout->trailer_id_at);
}

/* The decoded sample_id trailer of a record. */
struct trailer {
	int32_t pid;
	int32_t tid;
	uint32_t cpu;
	uint64_t time;
	uint64_t id;
};

struct buffer;

/* Appends a header, and returns its offset for record_end(). The body follows. */
size_t record_begin(struct buffer *buffer, uint32_t type, uint16_t misc);
/* Pads the body, appends the trailer unless `layout` is NULL, and fills in the size. */
void record_end(struct buffer *buffer, size_t start, const struct layout *layout,
		const struct trailer *trailer);

/* The thread, time and CPU in the trailer of one of the kernel's records. Absent fields are 0. */
struct trailer record_trailer(const struct layout *layout, const struct perf_event_header *record);
/* The count in a PERF_RECORD_LOST or PERF_RECORD_LOST_SAMPLES. */
uint64_t record_lost_count(const struct perf_event_header *record);
