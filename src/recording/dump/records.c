/* The layout of every type of record. Names are those of perf_event_open(2). */
#include <inttypes.h>

#include "format/stack_end.h"
#include "recording/dump/dump.h"

struct record_kind {
	const char *name;
	const char *layout;
	const char *repeated; /* as often as the last field of `layout` says */
};

#define MAPPING "pid:i tid:i addr:x len:x pgoff:x "
#define TASK "pid:i ppid:i tid:i ptid:i time:u"

static const struct record_kind kinds[RECORD_LAST_KNOWN + 1] = {
	[1] = { "MMAP", MAPPING "filename:s", NULL },
	[2] = { "LOST", "id:u lost:u", NULL },
	[3] = { "COMM", "pid:i tid:i comm:s", NULL },
	[4] = { "EXIT", TASK, NULL },
	[5] = { "THROTTLE", "time:u id:u stream_id:u", NULL },
	[6] = { "UNTHROTTLE", "time:u id:u stream_id:u", NULL },
	[7] = { "FORK", TASK, NULL },
	[8] = { "READ", "pid:i tid:i", NULL },
	[9] = { "SAMPLE", "", NULL },
	[10] = { "MMAP2", MAPPING "maj:w min:w ino:u ino_generation:u prot:y flags:y filename:s",
		 NULL },
	[11] = { "AUX", "aux_offset:x aux_size:u flags:x", NULL },
	[12] = { "ITRACE_START", "pid:i tid:i", NULL },
	[13] = { "LOST_SAMPLES", "lost:u", NULL },
	[14] = { "SWITCH", "", NULL },
	[15] = { "SWITCH_CPU_WIDE", "next_prev_pid:i next_prev_tid:i", NULL },
	[16] = { "NAMESPACES", "pid:i tid:i namespaces:u", "dev:x inode:u" },
	[17] = { "KSYMBOL", "addr:x len:w ksym_type:h flags:h name:s", NULL },
	[18] = { "BPF_EVENT", "type:h flags:h id:w tag:x", NULL },
	[19] = { "CGROUP", "id:u path:s", NULL },
	[20] = { "TEXT_POKE", "addr:x old_len:h new_len:h", NULL },
	[21] = { "AUX_OUTPUT_HW_ID", "hw_id:x", NULL },
	[22] = { "CALLCHAIN_DEFERRED", "cookie:x chain_length:u", "chain:x" },
	[64] = { "ATTR", "", NULL },
	[65] = { "EVENT_TYPE", "config:x name:s", NULL },
	[66] = { "TRACING_DATA", "size:w", NULL },
	[67] = { "BUILD_ID", "pid:i build_id:B build_id_size:b :b :h filename:s", NULL },
	[68] = { "FINISHED_ROUND", "", NULL },
	[69] = { "ID_INDEX", "entries:u", "id:u idx:u cpu:x tid:x" },
	[70] = { "AUXTRACE_INFO", "type:w :w", NULL },
	[71] = { "AUXTRACE", "size:u offset:x reference:x idx:w tid:i cpu:i :w", NULL },
	[72] = { "AUXTRACE_ERROR", "type:w code:w cpu:i pid:i tid:i fmt:w ip:x", NULL },
	[73] = { "THREAD_MAP", "threads:u", "pid:x comm:s" },
	[74] = { "CPU_MAP", "type:h", NULL },
	[75] = { "STAT_CONFIG", "terms:u", "tag:u value:u" },
	[76] = { "STAT", "id:u cpu:w thread:w value:u enabled:u running:u", NULL },
	[77] = { "STAT_ROUND", "type:u time:u", NULL },
	[78] = { "EVENT_UPDATE", "", NULL },
	[79] = { "TIME_CONV",
		 "time_shift:u time_mult:u time_zero:u time_cycles:u time_mask:x "
		 "cap_user_time_zero:b cap_user_time_short:b",
		 NULL },
	[80] = { "FEATURE", "", NULL },
	[82] = { "FINISHED_INIT", "", NULL },
	[84] = { "BPF_METADATA", "", NULL },
	[85] = { "SCHEDSTAT_CPU", "timestamp:u cpu:w version:h", NULL },
	[86] = { "SCHEDSTAT_DOMAIN", "timestamp:u cpu:w version:h domain:h", NULL },
};

/* From PRIVATE_IDENTITY on. */
static const struct record_kind private_kinds[] = {
	{ "RINGTAP_IDENTITY", "magic:s version:u features:x features:x features:x features:x",
	  NULL },
	{ "RINGTAP_LOSSES",
	  "lost:u dropped:u lost_sideband:u throttled:u lost_is_exact:u rings_had_room:u unsampled:u clock_time:u",
	  NULL },
	{ "RINGTAP_CHECKPOINT", "", NULL },
	{ "RINGTAP_FINISHED", "", NULL },
	{ "RINGTAP_PADDING", "", NULL },
	{ "RINGTAP_SPAN", "time:u :w :w mark:u", NULL },
	{ "RINGTAP_BLOCKED", "time:u pid:w tid:w end:u", NULL },
	{ "RINGTAP_UNFOLLOWED", "time:u pid:w :w cause:u name:s", NULL },
	{ "RINGTAP_WOKEN", "time:u pid:w tid:w :u", NULL },
	{ "RINGTAP_MANAGED", "time:u :w :w number:u", NULL },
	{ "RINGTAP_TALLY", "time:u :w :w last_time:u", NULL },
	{ "RINGTAP_CHAPTER", "digest:x end:x first_time:u last_time:u", NULL },
	{ "RINGTAP_DIGEST", "size:u", NULL },
};

static const struct record_kind *kind_of(const struct perf_event_header *header)
{
	static const struct record_kind unknown = { "UNKNOWN", "", NULL };
	static const struct record_kind mapping_with_build_id = {
		"MMAP2", MAPPING "build_id_size:b :b :h build_id:B prot:y flags:y filename:s", NULL
	};
	const size_t private = (size_t)header->misc - PRIVATE_IDENTITY;

	if (header->type == RECORD_PRIVATE && header->misc)
		return private < COUNT_OF(private_kinds) ? &private_kinds[private] : &unknown;
	if (header->type == PERF_RECORD_MMAP2 && header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		return &mapping_with_build_id;
	return header->type < COUNT_OF(kinds) && kinds[header->type].name ? &kinds[header->type]
									  : &unknown;
}

static void dump_heading(FILE *stream, const struct perf_file *file,
			 const struct file_record *record)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		"", " kernel", " user", " hypervisor", " guest_kernel", " guest_user", "", ""
	};
	const struct perf_event_header *header = record->raw.header;
	const bool is_kernels = header->type < RECORD_FIRST_OF_FILES;
	const char *cause =
		header->type == PERF_RECORD_SAMPLE && file->outline.is_ours
			? stack_end_cause((header->misc & STACK_END_MASK) >> STACK_END_SHIFT)
			: NULL;

	fprintf(stream, "\n0x%" PRIx64 " %s type=%u size=%u misc=0x%x%s", record->raw.offset,
		kind_of(header)->name, header->type, header->size, header->misc,
		is_kernels ? modes[header->misc & PERF_RECORD_MISC_CPUMODE_MASK] : "");
	if (record->event != NO_EVENT)
		fprintf(stream, " event=%u", record->event);
	if (cause)
		fprintf(stream, " cut=%s", cause);
	putc('\n', stream);
}

static void dump_update(struct dump *dump)
{
	static const char *const layouts[] = { "unit:s", "scale:x", "name:s" };
	const uint64_t kind = dump_fields(dump, "type:u");

	dump_fields(dump, "id:u");
	dump_fields(dump, kind < COUNT_OF(layouts) ? layouts[kind] : "");
}

/* The file has just added the event, unless the record is damaged. */
static void dump_new_event(struct dump *dump, const struct perf_file *file)
{
	struct cursor ahead = dump->bytes;

	if (!file->metadata.events.count || file->part->stream.damage)
		return;
	dump_attr(dump->stream, &(*vector_last(&file->metadata.events))->attr);
	cursor_u32(&ahead);
	cursor_bytes(&dump->bytes, cursor_u32(&ahead) ?: PERF_ATTR_SIZE_VER0);
	dump_array(dump, UINT64_MAX, "id:u");
}

static void dump_body(struct dump *dump, const struct perf_file *file,
		      const struct perf_event_header *header, const struct layout *layout)
{
	const struct record_kind *kind = kind_of(header);
	const uint64_t last = dump_fields(dump, kind->layout);

	if (header->type == PERF_RECORD_SAMPLE && layout)
		dump_sample(dump, layout);
	else if (header->type == PERF_RECORD_READ && layout)
		dump_counts(dump, layout->read_format);
	else if (header->type == RECORD_ATTR)
		dump_new_event(dump, file);
	else if (header->type == RECORD_FEATURE)
		dump_feature(dump, dump_fields(dump, "feature:u"));
	else if (header->type == RECORD_EVENT_UPDATE)
		dump_update(dump);
	else if (header->type == RECORD_AUXTRACE_INFO)
		dump_array(dump, UINT64_MAX, "private:x");
	else if (kind->repeated)
		dump_array(dump, last, kind->repeated);
	dump_rest(dump);
}

void dump_record(FILE *stream, const struct perf_file *file, const struct file_record *record)
{
	const struct perf_event_header *header = record->raw.header;
	const struct layout *layout = record->event == NO_EVENT
					      ? NULL
					      : &file->metadata.events.items[record->event]->layout;
	struct dump body = { stream, (const void *)header, perf_file_body(file, header) };
	struct dump trailer = body;
	const bool has_trailer = layout && header->type != PERF_RECORD_SAMPLE &&
				 layout->trailer_size <= cursor_left(&body.bytes);

	if (has_trailer)
		trailer.bytes.at = body.bytes.end -= layout->trailer_size;
	dump_heading(stream, file, record);
	dump_body(&body, file, header, layout);
	if (has_trailer)
		dump_trailer(&trailer, layout->sample_type);
}
