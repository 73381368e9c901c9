/*
 * Notes: private records that have a time, and say what the recorder has found out by itself.
 * They take their place among the kernel's records, in a live session as in a file.
 */
#pragma once

#include "format/private.h"

/* The value of a PRIVATE_SPAN. A span is a stretch of time with every context switch in it. */
enum span_mark {
	SPAN_BEGINS = 1,
	/* The same on some CPUs alone: a thread that is not seen there need not be waiting. */
	SPAN_BEGINS_IN_PART = 2,
	SPAN_GOES_ON = 3,
	SPAN_ENDS = 4,
	SPAN_LOSES = 5, /* from here to its end, some switch records are missing */
};

/* The value of a PRIVATE_UNFOLLOWED, whose text is the process's name. */
enum unfollowed_cause {
	UNFOLLOWED_PRIVILEGED = 1, /* it gained privileges in exec() */
	UNFOLLOWED_LATE = 2,	   /* likewise, and was attached to again only after a while */
	UNFOLLOWED_FORBIDDEN = 3,  /* it is a descendant that we may not sample */
	UNFOLLOWED_FAILED = 4,	   /* opening its events failed in some other way */
};

/* The value of a PRIVATE_BLOCKED is an enum stack_end, and its payload is a call chain. */
struct note {
	enum private_kind kind;
	uint64_t time;
	int32_t pid;
	int32_t tid;
	uint64_t value;
	struct cursor payload;
};

enum {
	NOTE_PAYLOAD_LIMIT = RECORD_SIZE_MAX - 32
};

static inline bool record_is_note(const struct perf_event_header *record)
{
	return record->type == RECORD_PRIVATE && record->misc >= PRIVATE_SPAN &&
	       record->misc <= PRIVATE_TALLY;
}

void note_encode(const struct note *note, struct buffer *buffer);
/* Returns false for any other record. `swapped` is for a file of the other byte order. */
MUST_CHECK bool note_decode(const struct perf_event_header *record, bool swapped,
			    struct note *note);
/* What happened to a process, to follow its name; and what to do about it. */
const char *unfollowed_text(enum unfollowed_cause cause);
