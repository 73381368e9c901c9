/* The lines of the records that are not samples. */
#include <inttypes.h>
#include <sys/mman.h>

#include "script/script.h"

struct mapping_body {
	int32_t pid, tid;
	uint64_t start, size, offset;
	/* Only PERF_RECORD_MMAP2 has the rest. */
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		} file;
		struct {
			uint8_t size, reserved[3], bytes[20];
		} build_id;
	};
	uint32_t protection, flags;
};

/* Fields beyond the end of a short record are left unchanged. */
static void read_body(const struct perf_event_header *header, void *body, size_t size)
{
	size_t available = header->size - sizeof(*header);

	memcpy(body, header + 1, size < available ? size : available);
}

static void put_name_at(struct script_text *text, const struct perf_event_header *header,
			size_t offset)
{
	const char *body = (const char *)(header + 1);
	size_t size = header->size - sizeof(*header);

	if (offset < size && memchr(body + offset, 0, size - offset))
		put_name(text, body + offset, 0);
}

static void put_comm(struct script_text *text, const struct perf_event_header *header)
{
	int32_t ids[2] = { 0 };

	read_body(header, ids, sizeof(ids));
	put_text(text, header->misc & PERF_RECORD_MISC_COMM_EXEC ? "COMM exec: " : "COMM: ");
	put_name_at(text, header, sizeof(ids));
	put_format(text, ":%d/%d", ids[0], ids[1]);
}

static void put_task(struct script_text *text, const struct perf_event_header *header)
{
	struct {
		int32_t pid, parent_pid, tid, parent_tid;
	} task = { 0 };

	read_body(header, &task, sizeof(task));
	put_format(text, "%s(%d:%d):(%d:%d)", header->type == PERF_RECORD_FORK ? "FORK" : "EXIT",
		   task.pid, task.tid, task.parent_pid, task.parent_tid);
}

static void put_file_identity(struct script_text *text, const struct mapping_body *body,
			      bool has_build_id)
{
	if (!has_build_id) {
		put_format(text, " %02x:%02x %" PRIu64 " %" PRIu64, body->file.major,
			   body->file.minor, body->file.inode, body->file.generation);
		return;
	}
	put_text(text, " <");
	for (size_t i = 0; i < body->build_id.size && i < sizeof(body->build_id.bytes); i++)
		put_format(text, "%02x", body->build_id.bytes[i]);
	put_text(text, ">");
}

static void put_mapping(struct script_text *text, const struct perf_event_header *header)
{
	const bool is_second = header->type == PERF_RECORD_MMAP2;
	struct mapping_body body = { 0 };
	const size_t size = is_second ? sizeof(body) : offsetof(struct mapping_body, file);

	read_body(header, &body, size);
	put_format(text, "%s %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64,
		   is_second ? "MMAP2" : "MMAP", body.pid, body.tid, body.start, body.size,
		   body.offset);
	if (is_second) {
		put_file_identity(text, &body, header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID);
		put_format(text, "]: %c%c%c%c ", body.protection & PROT_READ ? 'r' : '-',
			   body.protection & PROT_WRITE ? 'w' : '-',
			   body.protection & PROT_EXEC ? 'x' : '-',
			   body.flags & MAP_SHARED ? 's' : 'p');
	} else {
		put_text(text, header->misc & PERF_RECORD_MISC_MMAP_DATA ? "]: r " : "]: x ");
	}
	put_name_at(text, header, size);
}

static void put_switch(struct script_text *text, const struct perf_event_header *header)
{
	const bool is_out = header->misc & PERF_RECORD_MISC_SWITCH_OUT;
	int32_t other[2] = { 0 };

	put_text(text, header->type == PERF_RECORD_SWITCH ? "SWITCH " : "SWITCH_CPU_WIDE ");
	if (!is_out)
		put_text(text, "IN         ");
	else if (header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		put_text(text, "OUT preempt");
	else
		put_text(text, "OUT        ");
	if (header->type == PERF_RECORD_SWITCH)
		return;
	read_body(header, other, sizeof(other));
	put_format(text, "  %s pid/tid: %5d/%-5d", is_out ? "next" : "prev", other[0], other[1]);
}

static void put_loss(struct script_text *text, const struct perf_event_header *header)
{
	struct {
		uint64_t id, count;
	} loss = { 0 };

	read_body(header, &loss, sizeof(loss));
	put_format(text, "LOST lost %" PRIu64, loss.count);
}

void script_add_sideband(struct script *script, unsigned fields,
			 const struct ringtap_sample *origin,
			 const struct perf_event_header *header)
{
	struct script_text *text = &script->text;

	script_add_prefix(script, fields, origin, header);
	put_text(text, "PERF_RECORD_");
	switch (header->type) {
	case PERF_RECORD_COMM:
		put_comm(text, header);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		put_task(text, header);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		put_mapping(text, header);
		break;
	case PERF_RECORD_LOST:
		put_loss(text, header);
		break;
	default:
		put_switch(text, header);
	}
	put_text(text, "\n");
}
