#include "recorder/trace_info.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "capture/tap.h"
#include "event/trace_pmu.h"

struct id_entry {
	uint64_t id;
	uint64_t ring; /* the index in its RECORD_AUXTRACEs */
	int64_t cpu;
	int64_t tid;
};

enum {
	IDS_PER_RECORD = (RECORD_SIZE_MAX - 16) / sizeof(struct id_entry)
};

/* How an Intel PT decoder is to learn which thread a CPU runs. */
enum switch_source {
	SWITCHES_NONE = 0,
	SWITCHES_OF_TASKS = 2,
	SWITCHES_OF_CPUS = 3,
};

struct intel_pt_info {
	uint64_t pmu_type;
	uint64_t time_shift;
	uint64_t time_multiplier;
	uint64_t time_zero;
	uint64_t time_is_known;
	uint64_t tsc_bit; /* this and the other bits are those of the attr's config */
	uint64_t noretcomp_bit;
	uint64_t switch_source;
	uint64_t is_snapshot;
	uint64_t is_per_cpu;
	uint64_t mtc_bit;
	uint64_t mtc_period_bits;
	uint64_t crystal_numerator; /* the counter's ticks for each of the crystal's */
	uint64_t crystal_denominator;
	uint64_t cyc_bit;
	uint64_t nonturbo_ratio;
	uint64_t filter_length; /* the text follows, unless it is empty */
};

static uint64_t index_of(const struct ring_set *rings, const struct station *station)
{
	uint64_t index = 0;

	while (rings->stations.items[index] != station)
		index++;
	return index;
}

static void add_id_index(const struct tap *tap, const struct open_event *event,
			 struct buffer *records)
{
	for (size_t done = 0; done < event->descriptors.count;) {
		size_t count = MIN(event->descriptors.count - done, IDS_PER_RECORD);
		size_t start = record_begin(records, RECORD_ID_INDEX, 0);

		buffer_add_u64(records, count);
		for (; count; count--) {
			const struct descriptor *descriptor = &event->descriptors.items[done++];
			const struct station *station = descriptor->station;
			struct id_entry entry = { descriptor->id, index_of(&tap->rings, station),
						  station->cpu, station->tid };

			buffer_add(records, &entry, sizeof(entry));
		}
		record_end(records, start, NULL, NULL);
	}
}

static void add_time_conversion(const struct time_conversion *time, struct buffer *records)
{
	size_t start = record_begin(records, RECORD_TIME_CONVERSION, 0);

	buffer_add(records, time, sizeof(*time));
	record_end(records, start, NULL, NULL);
}

static void find_crystal_ratio(struct intel_pt_info *info)
{
	unsigned denominator = 0, numerator = 0;
#if defined(__x86_64__)
	const unsigned timing_leaf = 0x15;
	unsigned unused;

	__get_cpuid(timing_leaf, &denominator, &numerator, &unused, &unused);
#endif
	info->crystal_numerator = numerator;
	info->crystal_denominator = denominator;
}

static void add_intel_pt(const struct tap *tap, const struct event_spec *spec,
			 const struct time_conversion *time, struct buffer *records)
{
	struct intel_pt_info info = {
		.pmu_type = spec->attr.type,
		.time_shift = time->shift,
		.time_multiplier = time->multiplier,
		.time_zero = time->zero,
		.time_is_known = time->is_known,
		.tsc_bit = INTEL_PT_TSC,
		.noretcomp_bit = INTEL_PT_NORETCOMP,
		.switch_source = !tap->has_switches		 ? SWITCHES_NONE
				 : target_is_tasks(&tap->target) ? SWITCHES_OF_TASKS
								 : SWITCHES_OF_CPUS,
		.is_snapshot = tap->rings.aux_snapshots,
		.is_per_cpu = !tap->is_per_thread,
		.mtc_bit = INTEL_PT_MTC,
		.mtc_period_bits = INTEL_PT_MTC_PERIOD,
		.cyc_bit = INTEL_PT_CYC,
		.nonturbo_ratio = intel_pt_number("max_nonturbo_ratio", 10),
		.filter_length = spec->filter ? strlen(spec->filter) : 0,
	};

	find_crystal_ratio(&info);
	buffer_add(records, &info, sizeof(info));
	if (info.filter_length)
		buffer_add_string(records, spec->filter);
	buffer_align(records, 8);
	buffer_add_u64(records, intel_pt_number("caps/event_trace", 16));
}

static void add_decoder_info(const struct tap *tap, const struct event_spec *spec,
			     struct buffer *records)
{
	struct time_conversion time = trace_clock_conversion(&tap->trace_clock);
	enum trace_kind kind = trace_kind_of(spec->pmu);

	/* perf refuses a file that names a decoder which it lacks. */
	if (kind == TRACE_UNKNOWN)
		return;
	if (time.is_known)
		add_time_conversion(&time, records);
	size_t start = record_begin(records, RECORD_AUXTRACE_INFO, 0);

	buffer_add_u32(records, kind);
	buffer_add_u32(records, 0);
	if (kind == TRACE_INTEL_PT) {
		add_intel_pt(tap, spec, &time, records);
	} else {
		buffer_add_u64(records, spec->attr.type);
		buffer_add_u64(records, !tap->is_per_thread);
	}
	record_end(records, start, NULL, NULL);
}

void trace_info_encode(const struct tap *tap, struct buffer *records)
{
	vector_for_each(tracer, &tap->set.events) {
		if (tracer->role != RING_AUX)
			continue;
		vector_for_each(event, &tap->set.events)
			if (event->role != RING_SIDEBAND)
				add_id_index(tap, event, records);
		add_decoder_info(tap, &tracer->spec, records);
	}
}
