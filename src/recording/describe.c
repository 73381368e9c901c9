/* What a recording says of itself, from its features. */
#include <inttypes.h>
#include <stdio.h>

#include "event/generic.h"
#include "format/tracing_data.h"
#include "recording/recording.h"

static bool read_text(struct ringtap_recording *recording, unsigned feature, const char **text)
{
	struct cursor contents = metadata_read(&recording->file.metadata, feature);
	const char *found = feature_read_text(&contents);

	return !*found || (*text = intern_text(&recording->texts, found));
}

/* As it would be typed, so that `sh -c 'a | b'` does not read as a pipeline. */
static void add_word(struct buffer *line, const char *word)
{
	const char *quote = !*word || strpbrk(word, " \t\n'\"\\$`|&;<>()*?") ? "'" : "";

	buffer_printf(line, "%s%s", line->size ? " " : "", quote);
	for (const char *next; (next = strchr(word, '\'')); word = next + 1)
		buffer_printf(line, "%.*s'\\''", (int)(next - word), word);
	buffer_printf(line, "%s%s", word, quote);
}

static bool read_command_line(struct ringtap_recording *recording)
{
	struct cursor contents = metadata_read(&recording->file.metadata, FEATURE_COMMAND_LINE);
	AUTO(buffer_release) struct buffer line = { 0 };

	for (uint32_t left = cursor_u32(&contents); left && !contents.failed; left--)
		add_word(&line, feature_read_text(&contents));
	return !line.failed && (!line.size || (recording->info.command_line = intern_text(
						       &recording->texts, (char *)line.bytes)));
}

static bool read_writer(struct ringtap_recording *recording)
{
	struct cursor contents = metadata_read(&recording->file.metadata, FEATURE_VERSION);
	const char *version = feature_read_text(&contents);
	char writer[128];

	snprintf(writer, sizeof(writer), "%s%s", *version >= '0' && *version <= '9' ? "perf " : "",
		 version);
	return !*writer || (recording->info.writer = intern_text(&recording->texts, writer));
}

static bool read_build_ids(struct ringtap_recording *recording)
{
	struct cursor contents = metadata_read(&recording->file.metadata, FEATURE_BUILD_ID);
	struct build_id id;
	const char *path;

	cursor_bytes(&contents, recording->build_ids_read);
	recording->build_ids_read += cursor_left(&contents);
	while (feature_read_build_id(&contents, &path, &id))
		if (!binary_store_expect(recording->binaries, path, &id))
			return false;
	return true;
}

static bool add_tracepoint_name(struct buffer *name, const struct metadata *metadata, uint64_t id)
{
	struct tracepoint_description tracepoint;

	if (!tracing_data_find(metadata_read(metadata, FEATURE_TRACING_DATA), id, &tracepoint))
		return false;
	cursor_bytes(&tracepoint.format, strlen("name: "));
	const unsigned char *start = tracepoint.format.at;
	const unsigned char *end = memchr(start, '\n', MIN(cursor_left(&tracepoint.format), 256));

	if (end)
		buffer_printf(name, "%s:%.*s", tracepoint.system, (int)(end - start), start);
	return end;
}

static void add_counter_name(struct buffer *name, const struct perf_event_attr *attr)
{
	struct generic_event generic;

	for (size_t i = 0; generic_event_at(i, &generic); i++) {
		if (generic.type == attr->type && generic.config == attr->config) {
			buffer_printf(name, "%s", generic.name);
			return;
		}
	}
	if (attr->type == PERF_TYPE_RAW)
		buffer_printf(name, "r%" PRIx64, (uint64_t)attr->config);
	else
		buffer_printf(name, "%u:0x%" PRIx64, attr->type, (uint64_t)attr->config);
}

static void add_modifiers(struct buffer *name, const struct perf_event_attr *attr)
{
	const bool has_levels = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;
	char letters[16];

	snprintf(letters, sizeof(letters), "%s%s%s%.*s%s",
		 has_levels && !attr->exclude_kernel ? "k" : "",
		 has_levels && !attr->exclude_user ? "u" : "",
		 has_levels && !attr->exclude_hv ? "h" : "", (int)attr->precise_ip, "ppp",
		 attr->exclude_host ? "G" : "");
	if (*letters)
		buffer_printf(name, ":%s", letters);
}

/* An event that its file does not name gets the name that would have asked for it. */
static const char *name_of_event(struct ringtap_recording *recording,
				 const struct file_event *event)
{
	AUTO(buffer_release) struct buffer name = { 0 };

	if (event->name)
		return intern_text(&recording->texts, event->name);
	if (event->attr.type != PERF_TYPE_TRACEPOINT ||
	    !add_tracepoint_name(&name, &recording->file.metadata, event->attr.config)) {
		add_counter_name(&name, &event->attr);
		add_modifiers(&name, &event->attr);
	}
	return name.failed ? NULL : intern_text(&recording->texts, (const char *)name.bytes);
}

static void find_waiting_event(struct ringtap_recording *recording)
{
	for (uint32_t i = 1; recording->file.outline.is_ours && i < recording->events.count; i++) {
		const struct file_event *event = recording->file.metadata.events.items[i];

		if (event->name && strcmp(event->name, WAITING_EVENT_NAME) == 0 &&
		    event->attr.type == PERF_TYPE_SOFTWARE &&
		    event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES) {
			recording->source.waiting_event = i;
			recording->events.items[i]->is_waiting = true;
		}
	}
}

static bool list_events(struct ringtap_recording *recording)
{
	struct metadata *metadata = &recording->file.metadata;

	if (!metadata_name_events(metadata))
		return false;
	while (recording->events.count < metadata->events.count) {
		struct ringtap_event *event = arena_allocate(&recording->memory, sizeof(*event));

		if (!event)
			return false;
		*event = (struct ringtap_event){
			.attr = &metadata->events.items[recording->events.count]->attr
		};
		if (!vector_push(&recording->events, event))
			return false;
	}
	recording->info.event_count = (uint32_t)recording->events.count;
	find_waiting_event(recording);
	for (size_t i = 0; i < recording->events.count; i++)
		if (!(recording->events.items[i]->name =
			      name_of_event(recording, metadata->events.items[i])))
			return false;
	return true;
}

/* The clock data is one instant, as a date and by the clock that the samples were stamped with. */
void recording_find_date(struct ringtap_recording *recording)
{
	const struct metadata *metadata = &recording->file.metadata;
	const struct perf_event_attr *attr = &metadata->events.items[0]->attr;
	struct cursor contents = metadata_read(metadata, FEATURE_CLOCK_DATA);
	const uint32_t version = cursor_u32(&contents);
	const int32_t clock = (int32_t)cursor_u32(&contents);
	const uint64_t date = cursor_u64(&contents);
	const uint64_t time = cursor_u64(&contents);
	struct ringtap_recording_facts *info = &recording->info;

	if (contents.failed || version != CLOCK_DATA_VERSION)
		return;
	info->date = date;
	if (info->first_time && attr->use_clockid && attr->clockid == clock)
		info->date += info->first_time - time;
}

bool recording_describe(struct ringtap_recording *recording)
{
	struct cursor cpus = metadata_read(&recording->file.metadata, FEATURE_CPU_COUNT);
	struct ringtap_recording_facts *info = &recording->info;

	cursor_u32(&cpus); /* those present come before those online */
	info->cpu_count = cursor_u32(&cpus);
	info->file_size = recording->file.size;
	info->unknown_features = 0;
	for (unsigned feature = FEATURE_PIPE_END + 1; feature < FEATURE_COUNT; feature++)
		info->unknown_features += metadata_has(&recording->file.metadata, feature) &&
					  !dialect_knows_feature(&recording->dialect, feature);
	recording->file.changes = 0;
	recording->build_ids_read = 0;
	recording_find_date(recording);
	if (!read_text(recording, FEATURE_OS_RELEASE, &info->kernel) ||
	    !read_text(recording, FEATURE_ARCH, &info->architecture))
		return false;
	binary_store_expect_kernel(recording->binaries, info->kernel, info->architecture);
	return read_text(recording, FEATURE_HOSTNAME, &info->hostname) &&
	       read_text(recording, FEATURE_CPU_DESCRIPTION, &info->cpu) &&
	       read_writer(recording) && read_command_line(recording) &&
	       read_build_ids(recording) && list_events(recording);
}

/* A pipe may hold a build id for each binary and a name for each event, so those must be quick. */
bool recording_follow_changes(struct ringtap_recording *recording)
{
	struct perf_file *file = &recording->file;
	const unsigned changes = file->changes;
	const size_t renamed = file->renamed_event;

	if (changes & CHANGE_ANY)
		return ++recording->late_descriptions <= LATE_DESCRIPTION_LIMIT &&
		       recording_describe(recording);
	file->changes = 0;
	if (changes & CHANGE_NAME && !(recording->events.items[renamed]->name = name_of_event(
					       recording, file->metadata.events.items[renamed])))
		return false;
	return read_build_ids(recording);
}

const struct ringtap_recording_facts *
ringtap_recording_info(const struct ringtap_recording *recording)
{
	return &recording->info;
}

const struct ringtap_health *ringtap_recording_health(const struct ringtap_recording *recording)
{
	return &recording->health;
}

const struct ringtap_event *ringtap_recording_event(const struct ringtap_recording *recording,
						    uint32_t index)
{
	return index < recording->events.count ? recording->events.items[index] : NULL;
}

const char *ringtap_recording_cut_cause(const struct ringtap_recording *recording, uint32_t index,
					uint64_t *samples)
{
	const char *cause =
		index < STACK_END_COUNT ? stack_end_cause(STACK_END_FIRST_CUT + index) : NULL;

	if (cause)
		*samples = recording->stack_ends[STACK_END_FIRST_CUT + index];
	return cause;
}

const struct ringtap_nameless_binary *
ringtap_recording_nameless(const struct ringtap_recording *recording, uint32_t index)
{
	return symbolizer_nameless(recording->source.symbolizer, index);
}
