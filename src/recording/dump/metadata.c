/* The layouts of attrs and features. */
#include <inttypes.h>

#include "recording/dump/dump.h"

static void dump_bits(struct dump *dump, const char *name, const char *bit_names)
{
	const size_t offset = (size_t)(dump->bytes.at - dump->start);
	const uint64_t bits = cursor_u64(&dump->bytes);

	fprintf(dump->stream, "  +0x%-4zx %-21s 0x%" PRIx64, offset, name, bits);
	dump_bit_names(dump->stream, bits, bit_names);
	putc('\n', dump->stream);
}

void dump_attr(FILE *stream, const struct perf_event_attr *attr)
{
	struct dump dump = dump_over(stream, cursor_over(attr, sizeof(*attr)));

	dump_fields(&dump, "type:w :w config:x");
	dump_fields(&dump, attr->freq ? "sample_freq:u" : "sample_period:u");
	dump_bits(&dump, "sample_type",
		  "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK "
		  "REGS_USER STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR "
		  "AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT");
	dump_bits(&dump, "read_format", "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST");
	dump_bits(&dump, "flags",
		  "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv "
		  "exclude_idle mmap comm freq inherit_stat enable_on_exec task watermark "
		  "precise_ip+1 precise_ip+2 mmap_data sample_id_all exclude_host exclude_guest "
		  "exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec use_clockid "
		  "context_switch write_backward namespaces ksymbol bpf_event aux_output cgroup "
		  "text_poke build_id inherit_thread remove_on_exec sigtrap defer_callchain "
		  "defer_output");
	dump_fields(&dump, attr->watermark ? "wakeup_watermark:w" : "wakeup_events:w");
	dump_fields(&dump, "bp_type:w config1:x config2:x");
	dump_bits(
		&dump, "branch_sample_type",
		"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND "
		"CALL_STACK IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS");
	dump_fields(&dump, "sample_regs_user:x sample_stack_user:w clockid:i sample_regs_intr:x "
			   "aux_watermark:w sample_max_stack:h :h aux_sample_size:w aux_action:y "
			   "sig_data:x config3:x");
}

static const struct feature_kind {
	const char *name;
	const char *layout;
	const char *repeated; /* as often as the last field of `layout` says */
} kinds[] = {
	[1] = { "TRACING_DATA", "", NULL },
	[2] = { "BUILD_ID", "", NULL },
	[3] = { "HOSTNAME", "hostname:t", NULL },
	[4] = { "OSRELEASE", "release:t", NULL },
	[5] = { "VERSION", "version:t", NULL },
	[6] = { "ARCH", "architecture:t", NULL },
	[7] = { "NRCPUS", "available:w online:w", NULL },
	[8] = { "CPUDESC", "description:t", NULL },
	[9] = { "CPUID", "id:t", NULL },
	[10] = { "TOTAL_MEM", "kilobytes:u", NULL },
	[11] = { "CMDLINE", "words:w", "word:t" },
	[12] = { "EVENT_DESC", "", NULL },
	[13] = { "CPU_TOPOLOGY", "sockets:w", "socket_cpus:t" },
	[14] = { "NUMA_TOPOLOGY", "nodes:w", "node:w total_kilobytes:u free_kilobytes:u cpus:t" },
	[15] = { "BRANCH_STACK", "", NULL },
	[16] = { "PMU_MAPPINGS", "pmus:w", "type:w name:t" },
	[17] = { "GROUP_DESC", "groups:w", "name:t leader:w members:w" },
	[18] = { "AUXTRACE", "entries:u", "offset:x size:u" },
	[19] = { "STAT", "", NULL },
	[20] = { "CACHE", "version:w caches:w",
		 "level:w line_size:w sets:w ways:w type:t size:t cpus:t" },
	[21] = { "SAMPLE_TIME", "first:u last:u", NULL },
	[22] = { "MEM_TOPOLOGY", "version:u block_size:x nodes:u", NULL },
	[23] = { "CLOCKID", "resolution:u", NULL },
	[24] = { "DIR_FORMAT", "version:u", NULL },
	[25] = { "BPF_PROG_INFO", "programs:w", NULL },
	[26] = { "BPF_BTF", "objects:w", NULL },
	[27] = { "COMPRESSED", "version:w type:w level:w ratio:w mmap_len:w", NULL },
	[28] = { "CPU_PMU_CAPS", "capabilities:w", "name:t value:t" },
	[29] = { "CLOCK_DATA", "version:w clockid:i wall_time:u clock_time:u", NULL },
	[30] = { "HYBRID_TOPOLOGY", "pmus:w", "name:t cpus:t" },
	[31] = { "PMU_CAPS", "", NULL },
};

enum {
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_PMU_CAPABILITIES = 31
};

const char *dump_feature_name(uint64_t feature)
{
	return feature && feature < COUNT_OF(kinds) ? kinds[feature].name : "UNKNOWN";
}

static void dump_build_ids(struct dump *dump)
{
	while (cursor_left(&dump->bytes)) {
		struct dump entry = *dump;
		uint64_t size = dump_fields(&entry, ":w :h :h");

		entry.bytes =
			cursor_slice(&dump->bytes, MAX(size, sizeof(struct perf_event_header)));
		dump_fields(&entry,
			    ":w misc:h :h pid:i build_id:B build_id_size:b :b :h filename:s");
	}
}

/* The attrs here repeat those that have been shown. */
static void dump_descriptions(struct dump *dump)
{
	uint64_t left = dump_fields(dump, "events:w");
	const uint64_t attr_size = dump_fields(dump, "attr_size:w");

	for (; left && cursor_left(&dump->bytes); left--) {
		cursor_bytes(&dump->bytes, attr_size);
		uint64_t ids = dump_fields(dump, "ids:w");

		dump_fields(dump, "name:t");
		dump_array(dump, ids, "id:u");
	}
}

static void dump_capabilities(struct dump *dump)
{
	for (uint64_t left = dump_fields(dump, "pmus:w"); left && cursor_left(&dump->bytes);
	     left--) {
		dump_array(dump, dump_fields(dump, "capabilities:w"), "name:t value:t");
		dump_fields(dump, "pmu:t");
	}
}

/* hiperf stores its command line as one text, and not as a list. */
static bool is_one_text(struct cursor bytes)
{
	uint32_t length = cursor_u32(&bytes);

	return length && length == cursor_left(&bytes);
}

void dump_feature(struct dump *dump, uint64_t feature)
{
	if (!feature || feature >= COUNT_OF(kinds))
		return;
	if (feature == FEATURE_COMMAND_LINE && is_one_text(dump->bytes)) {
		dump_fields(dump, "line:t");
		return;
	}
	const uint64_t last = dump_fields(dump, kinds[feature].layout);

	if (kinds[feature].repeated)
		dump_array(dump, last, kinds[feature].repeated);
	if (feature == FEATURE_BUILD_ID)
		dump_build_ids(dump);
	else if (feature == FEATURE_EVENT_DESCRIPTIONS)
		dump_descriptions(dump);
	else if (feature == FEATURE_CPU_TOPOLOGY)
		dump_array(dump, dump_fields(dump, "cores:w"), "core_cpus:t");
	else if (feature == FEATURE_PMU_CAPABILITIES)
		dump_capabilities(dump);
}
