#include "recorder/features.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/intern.h"
#include "base/thread.h"
#include "capture/tap.h"
#include "event/event_features.h"

enum {
	COMPRESSION_ZSTD = 1
};

/* The first event stands in for ringtap's own, which have no samples and are not listed. */
static void take_over_sideband(struct perf_event_attr *attr, const struct tap *tap)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->mmap_data = tap->set.events.items[SIDEBAND_EVENT].spec.attr.mmap_data;
	attr->context_switch = tap->has_switches;
}

static struct perf_event_attr attr_in_file(const struct tap *tap, size_t index)
{
	const struct event_spec *spec = &tap_event(tap, index)->spec;
	struct perf_event_attr attr = spec->attr;

	attr.size = FILE_ATTR_SIZE;
	if (spec->probe)
		attr.config1 = 0;
	if (!index)
		take_over_sideband(&attr, tap);
	if (!tap->keeps_raw_stacks) {
		attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
		attr.sample_regs_user = attr.sample_stack_user = attr.exclude_callchain_user = 0;
	}
	return attr;
}

static void add_groups(struct metadata *metadata, const struct tap *tap)
{
	AUTO(buffer_release) struct buffer groups = { 0 };
	uint32_t count = 0;

	for (uint32_t leader = 0, end; leader < tap->event_count; leader = end) {
		for (end = leader + 1;
		     end < tap->event_count && tap_event(tap, end)->spec.follows_leader;)
			end++;
		if (end - leader < 2)
			continue;
		feature_add_text(&groups, "{anon_group}");
		buffer_add_u32(&groups, leader);
		buffer_add_u32(&groups, end - leader);
		count++;
	}
	if (!count)
		return;
	struct buffer *feature = metadata_set(metadata, FEATURE_GROUPS);

	buffer_add_u32(feature, count);
	buffer_add(feature, groups.bytes, groups.size);
	feature->failed |= groups.failed;
}

bool features_add_events(struct metadata *metadata, const struct tap *tap)
{
	for (size_t i = FIRST_EVENT; i < tap->set.events.count; i++) {
		const struct open_event *event = &tap->set.events.items[i];
		size_t index = i - FIRST_EVENT;

		if (index < tap->event_count) {
			struct perf_event_attr attr = attr_in_file(tap, index);

			if (!metadata_add_event(metadata, &attr, event->spec.name))
				return false;
			if (attr.branch_sample_type)
				metadata_set(metadata, FEATURE_BRANCH_STACK);
		}
		struct file_event *listed =
			metadata->events.items[index < tap->event_count ? index : 0];

		vector_for_each(descriptor, &event->descriptors)
			if (event->role != RING_SIDEBAND &&
			    !vector_push(&listed->ids, descriptor->id))
				return false;
	}
	metadata_describe_events(metadata);
	add_groups(metadata, tap);
	feature_add_tracing_data(metadata, &tap->set);
	feature_add_pmu_mappings(metadata, &tap->set);
	return true;
}

/* Only the first lines are read, since the whole file takes long to make on a large machine. */
static void add_cpu_description(struct metadata *metadata)
{
	AUTO_CLOSE int fd = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
	char text[512] = "";
	char *model = fd >= 0 && read(fd, text, sizeof(text) - 1) > 0
			      ? strstr(text, "model name\t: ")
			      : NULL;

	if (model) {
		model += strlen("model name\t: ");
		feature_add_text(metadata_set(metadata, FEATURE_CPU_DESCRIPTION),
				 strsep(&model, "\n"));
	}
}

static void add_clock(struct metadata *metadata, clockid_t clock)
{
	struct buffer *feature = metadata_set(metadata, FEATURE_CLOCK_DATA);
	struct timespec resolution = { 0 };

	buffer_add_u32(feature, CLOCK_DATA_VERSION);
	buffer_add_u32(feature, (uint32_t)clock);
	buffer_add_u64(feature, clock_now(CLOCK_REALTIME));
	buffer_add_u64(feature, clock_now(clock));
	clock_getres(clock, &resolution);
	buffer_add_u64(metadata_set(metadata, FEATURE_CLOCK_RESOLUTION),
		       (uint64_t)resolution.tv_nsec);
}

void features_renew_clock(struct metadata *metadata)
{
	struct cursor earlier = metadata_read(metadata, FEATURE_CLOCK_DATA);

	cursor_u32(&earlier); /* the version */
	const clockid_t clock = (clockid_t)cursor_u32(&earlier);

	if (!earlier.failed)
		add_clock(metadata, clock);
}

void features_add_machine(struct metadata *metadata, const char *const *command_line,
			  clockid_t clock)
{
	struct buffer *feature = metadata_set(metadata, FEATURE_CPU_COUNT);
	struct utsname names = { 0 };
	uint32_t count = 0;

	buffer_add_u32(feature, (uint32_t)sysconf(_SC_NPROCESSORS_CONF));
	buffer_add_u32(feature, (uint32_t)sysconf(_SC_NPROCESSORS_ONLN));
	uname(&names);
	feature_add_text(metadata_set(metadata, FEATURE_HOSTNAME), names.nodename);
	feature_add_text(metadata_set(metadata, FEATURE_OS_RELEASE), names.release);
	feature_add_text(metadata_set(metadata, FEATURE_ARCH), names.machine);
	feature_add_text(metadata_set(metadata, FEATURE_VERSION), "ringtap " RINGTAP_VERSION);
	buffer_add_u64(metadata_set(metadata, FEATURE_TOTAL_MEMORY),
		       (uint64_t)sysconf(_SC_PHYS_PAGES) * page_size() / KIB);
	add_cpu_description(metadata);
	if (clock != CLOCK_OF_TRACES)
		add_clock(metadata, clock);

	while (command_line && command_line[count])
		count++;
	feature = metadata_set(metadata, FEATURE_COMMAND_LINE);
	buffer_add_u32(feature, count);
	for (uint32_t i = 0; i < count; i++)
		feature_add_text(feature, command_line[i]);
}

void features_add_compression(struct metadata *metadata, int level, size_t largest_block)
{
	struct buffer *feature = metadata_set(metadata, FEATURE_COMPRESSED);

	buffer_add_u32(feature, 0); /* the version */
	buffer_add_u32(feature, COMPRESSION_ZSTD);
	buffer_add_u32(feature, (uint32_t)level);
	buffer_add_u32(feature, 0); /* the ratio, which is not known yet */
	buffer_add_u32(feature, (uint32_t)largest_block);
}

/* This list goes by path, so it has one build for each. The mappings themselves have them all. */
void features_add_build_ids(struct metadata *metadata, struct locations *const *sets, size_t count)
{
	AUTO(intern_release) struct intern_table paths = { 0 };
	AUTO(map_release) struct map seen = { 0 };
	struct buffer *feature = metadata_set(metadata, FEATURE_BUILD_ID);

	for (size_t i = 0; i < count; i++) {
		vector_for_each(location, &sets[i]->all) {
			const struct binary *binary = location->binary;
			size_t known = paths.entries.count;

			if (!binary->build_id.size || map_number(&seen, binary->index))
				continue;
			feature->failed |= !map_set_number(&seen, binary->index, 1) ||
					   !intern_text(&paths, binary->path);
			if (paths.entries.count > known)
				feature_add_build_id(feature, binary->path, &binary->build_id,
						     location->in_kernel);
		}
	}
}

void features_add_trace_index(struct metadata *metadata, const struct file_section *traces,
			      size_t count)
{
	struct buffer *feature = metadata_set(metadata, FEATURE_AUXTRACE);

	buffer_add_u64(feature, count);
	buffer_add(feature, traces, count * sizeof(*traces));
}
