/* The lines of the records that are not samples. */
#include <inttypes.h>
#include <sys/mman.h>

#include "script/script.h"

static void put_comm(struct script_text *text, const struct perf_event_header *header,
		     const struct ringtap_sideband *comm)
{
	put_text(text, header->misc & PERF_RECORD_MISC_COMM_EXEC ? "COMM exec: " : "COMM: ");
	put_name(text, comm->name, 0);
	put_format(text, ":%d/%d", comm->pid, comm->tid);
}

static void put_mapping(struct script_text *text, const struct perf_event_header *header,
			const struct ringtap_sideband *mapping)
{
	const bool is_second = header->type == PERF_RECORD_MMAP2;

	put_format(text, "%s %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64,
		   is_second ? "MMAP2" : "MMAP", mapping->pid, mapping->tid, mapping->start,
		   mapping->size, mapping->offset);
	if (mapping->build_id)
		put_format(text, " <%s>", mapping->build_id);
	else if (is_second)
		put_format(text, " %02x:%02x %" PRIu64 " %" PRIu64, mapping->device_major,
			   mapping->device_minor, mapping->inode, mapping->generation);
	if (is_second)
		put_format(text, "]: %c%c%c%c ", mapping->protection & PROT_READ ? 'r' : '-',
			   mapping->protection & PROT_WRITE ? 'w' : '-',
			   mapping->protection & PROT_EXEC ? 'x' : '-',
			   mapping->flags & MAP_SHARED ? 's' : 'p');
	else
		put_text(text, header->misc & PERF_RECORD_MISC_MMAP_DATA ? "]: r " : "]: x ");
	put_name(text, mapping->name, 0);
}

static void put_switch(struct script_text *text, const struct perf_event_header *header,
		       const struct ringtap_sideband *other)
{
	const bool is_out = header->misc & PERF_RECORD_MISC_SWITCH_OUT;

	put_text(text, header->type == PERF_RECORD_SWITCH ? "SWITCH " : "SWITCH_CPU_WIDE ");
	if (!is_out)
		put_text(text, "IN         ");
	else if (header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		put_text(text, "OUT preempt");
	else
		put_text(text, "OUT        ");
	if (header->type == PERF_RECORD_SWITCH_CPU_WIDE)
		put_format(text, "  %s pid/tid: %5d/%-5d", is_out ? "next" : "prev", other->pid,
			   other->tid);
}

void script_add_sideband(struct script *script, unsigned fields,
			 const struct ringtap_sample *origin, const struct ringtap_record *record)
{
	const struct ringtap_sideband *sideband =
		ringtap_source_sideband(ringtap_recording_source(script->recording), record);
	const struct perf_event_header *header = record->header;
	struct script_text *text = &script->text;

	script_add_prefix(script, fields, origin, header);
	put_text(text, "PERF_RECORD_");
	switch (header->type) {
	case PERF_RECORD_COMM:
		put_comm(text, header, sideband);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		put_format(text, "%s(%d:%d):(%d:%d)",
			   header->type == PERF_RECORD_FORK ? "FORK" : "EXIT", sideband->pid,
			   sideband->tid, sideband->parent_pid, sideband->parent_tid);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		put_mapping(text, header, sideband);
		break;
	case PERF_RECORD_LOST:
		put_format(text, "LOST lost %" PRIu64, sideband->lost);
		break;
	default:
		put_switch(text, header, sideband);
	}
	put_text(text, "\n");
}
