#include "format/notes.h"

void note_encode(const struct note *note, struct buffer *buffer)
{
	size_t start = record_begin(buffer, RECORD_PRIVATE, (uint16_t)note->kind);

	buffer_add_u64(buffer, note->time);
	buffer_add_u32(buffer, (uint32_t)note->pid);
	buffer_add_u32(buffer, (uint32_t)note->tid);
	buffer_add_u64(buffer, note->value);
	if (cursor_left(&note->payload))
		buffer_add(buffer, note->payload.at, cursor_left(&note->payload));
	record_end(buffer, start, NULL, NULL);
}

bool note_decode(const struct perf_event_header *record, bool swapped, struct note *note)
{
	struct cursor body = cursor_over(record + 1, record->size - sizeof(*record));

	if (!record_is_note(record))
		return false;
	body.swapped = swapped;
	note->kind = record->misc;
	note->time = cursor_u64(&body);
	note->pid = (int32_t)cursor_u32(&body);
	note->tid = (int32_t)cursor_u32(&body);
	note->value = cursor_u64(&body);
	note->payload = body;
	return !body.failed;
}

const char *unfollowed_text(enum unfollowed_cause cause)
{
	switch (cause) {
	case UNFOLLOWED_PRIVILEGED:
		return "gained privileges at its start, so the kernel stopped sampling it: record as root";
	case UNFOLLOWED_LATE:
		return "gained privileges at its start, so the kernel stopped sampling it: its first moments are missing";
	case UNFOLLOWED_FORBIDDEN:
		return "belongs to another user or has privileges, so it was not sampled: record as root";
	default:
		return "could not be attached to, so it was not sampled: check the limit on descriptors (ulimit -n)";
	}
}
