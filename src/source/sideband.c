/* The fields of records that are not samples, as the caller gets them. */
#include "source/source.h"

const struct ringtap_sideband *ringtap_source_sideband(struct ringtap_source *source,
						       const struct ringtap_record *record)
{
	const struct perf_event_header *header = record->header;
	struct sideband decoded;

	/* A record that is damaged, or is a guest's, still gives the fields that it has. */
	if (!sideband_decode(header, record->time, &decoded) &&
	    header->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		struct cursor body = cursor_over(header + 1, header->size - sizeof(*header));

		decoded.pid = (int32_t)cursor_u32(&body);
		decoded.tid = (int32_t)cursor_u32(&body);
	}
	const bool has_build_id =
		header->type == PERF_RECORD_MMAP2 && header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID;

	build_id_format(&decoded.build_id, source->build_id);
	source->sideband = (struct ringtap_sideband){
		.pid = decoded.pid,
		.tid = decoded.tid,
		.parent_pid = decoded.parent_pid,
		.parent_tid = decoded.parent_tid,
		.name = decoded.name,
		.start = decoded.start,
		.size = decoded.size,
		.offset = decoded.offset,
		.protection = decoded.protection,
		.flags = decoded.flags,
		.device_major = decoded.device_major,
		.device_minor = decoded.device_minor,
		.inode = decoded.inode,
		.generation = decoded.generation,
		.build_id = has_build_id ? source->build_id : NULL,
		.lost = header->type == PERF_RECORD_LOST ? record_lost_count(header) : 0,
	};
	return &source->sideband;
}
