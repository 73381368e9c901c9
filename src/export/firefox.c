/*
 * The Firefox Profiler's processed format. The profiler upgrades older versions as it loads them,
 * so the version here need not follow its latest.
 */
#include <inttypes.h>

#include "export/firefox_samples.h"
#include "export/firefox_tables.h"
#include "export/formats.h"
#include "export/subject.h"

enum {
	PROCESSED_VERSION = 49,
	GECKO_VERSION = 24
};

struct firefox {
	struct ringtap_profile *profile;
	struct stream_writer *writer;
	struct subject subject;
	struct firefox_samples samples;
	struct map process_names; /* pid -> the last name of its main thread */
	struct intern_table libraries;
	struct map files;
};

static void firefox_release(struct firefox *firefox)
{
	vector_release(&firefox->samples.all);
	map_release(&firefox->process_names);
	intern_release(&firefox->libraries);
	map_release(&firefox->files);
}

static bool name_processes(struct firefox *firefox)
{
	vector_for_each(sample, &firefox->samples.all) {
		const struct attributes *attributes = sample->bucket->attributes;

		if (attributes->pid == attributes->tid &&
		    !map_set_pointer(&firefox->process_names, (uint32_t)attributes->pid,
				     (void *)attributes->comm))
			return false;
	}
	return true;
}

/* From integers, because printf's decimal point follows the locale. */
static void add_milliseconds(struct buffer *json, const char *before, uint64_t nanoseconds)
{
	buffer_printf(json, "%s%" PRIu64 ".%06" PRIu64, before, nanoseconds / MILLISECOND,
		      nanoseconds % MILLISECOND);
}

enum sample_column {
	COLUMN_STACK,
	COLUMN_TIME,
	COLUMN_WEIGHT,
	COLUMN_CPU,
};

static void write_column(struct firefox *firefox, enum sample_column column,
			 const struct firefox_sample *samples, size_t count)
{
	static const char *const names[] = { "stack", "time", "weight", "threadCPUDelta" };
	struct buffer *json = &firefox->writer->text;

	buffer_printf(json, ",\"%s\":[", names[column]);
	for (size_t i = 0; i < count; i++) {
		const struct firefox_sample *sample = &samples[i];

		if (i)
			add_text(json, ",");
		if (column == COLUMN_STACK)
			add_number(json, sample->stack);
		else if (column == COLUMN_TIME)
			add_milliseconds(json, "", sample->time - firefox->samples.start);
		else if (column == COLUMN_WEIGHT && firefox->subject.measure->is_time)
			add_milliseconds(json, "", sample->weight);
		else if (column == COLUMN_WEIGHT)
			add_number(json, sample->weight);
		else
			add_number(json, sample->bucket->attributes->is_wait ? 0 : sample->weight);
		stream_writer_drain(firefox->writer);
	}
	add_text(json, "]");
}

/* The format has no unit for event counts, so they are labelled as samples. */
static void write_samples(struct firefox *firefox, const struct firefox_sample *samples,
			  size_t count)
{
	const struct ringtap_measure *measure = firefox->subject.measure;
	const bool has_weights = firefox->samples.has_weights;
	struct buffer *json = &firefox->writer->text;

	buffer_printf(json, ",\n\"samples\":{\"length\":%zu", count);
	write_column(firefox, COLUMN_STACK, samples, count);
	write_column(firefox, COLUMN_TIME, samples, count);
	if (has_weights && measure->is_time && measure->kind != RINGTAP_MEASURE_WAITING_TIME)
		write_column(firefox, COLUMN_CPU, samples, count);
	if (has_weights)
		write_column(firefox, COLUMN_WEIGHT, samples, count);
	else
		add_text(json, ",\"weight\":null");
	buffer_printf(json, ",\"weightType\":\"%s\"}",
		      has_weights && measure->is_time ? "tracing-ms" : "samples");
}

static bool write_thread(struct firefox *firefox, const struct attributes *thread,
			 struct firefox_sample *samples, size_t count)
{
	AUTO(firefox_tables_release)
	struct firefox_tables tables = { .profile = firefox->profile,
					 .libraries = &firefox->libraries,
					 .files = &firefox->files };
	const char *process = map_pointer(&firefox->process_names, (uint32_t)thread->pid);
	struct buffer *json = &firefox->writer->text;

	for (size_t i = 0; i < count; i++)
		if (!firefox_tables_stack(&tables, samples[i].bucket, &samples[i].stack))
			return false;
	firefox_add_string(json, "{\"name\":", *thread->comm ? thread->comm : "[unnamed]");
	firefox_add_string(json, ",\"processName\":", process ?: thread->comm);
	buffer_printf(json, ",\"pid\":\"%d\",\"tid\":%d,\"isMainThread\":%s", thread->pid,
		      thread->tid, thread->pid == thread->tid ? "true" : "false");
	add_text(json,
		 ",\"processType\":\"default\",\"processStartupTime\":0,"
		 "\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,"
		 "\"pausedRanges\":[],\"markers\":{\"length\":0,\"category\":[],\"data\":[],"
		 "\"name\":[],\"phase\":[],\"startTime\":[],\"endTime\":[]},\"nativeSymbols\":{"
		 "\"length\":0,\"address\":[],\"functionSize\":[],\"libIndex\":[],\"name\":[]}");
	write_samples(firefox, samples, count);
	if (!firefox_tables_write(&tables, firefox->writer))
		return false;
	add_text(json, "}");
	return true;
}

/* The profiler refuses a profile without threads, so an empty one gets a thread without samples. */
static bool write_threads(struct firefox *firefox)
{
	struct firefox_sample *samples = firefox->samples.all.items;
	const size_t count = firefox->samples.all.count;

	if (!count)
		return write_thread(firefox, &(struct attributes){ .comm = "[no samples]" }, NULL,
				    0);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && samples[end].thread == samples[first].thread)
			end++;
		add_text(&firefox->writer->text, first ? ",\n" : "\n");
		if (!write_thread(firefox, samples[end - 1].bucket->attributes, samples + first,
				  end - first))
			return false;
	}
	return true;
}

static void add_library(struct buffer *json, const struct binary *binary)
{
	/* Breakpad reads the start of a build id as a little-endian GUID, and appends an age. */
	static const uint8_t order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	char build_id[BUILD_ID_TEXT_SIZE];

	build_id_format(&binary->build_id, build_id);
	firefox_add_string(json, "{\"name\":", binary->name);
	firefox_add_string(json, ",\"debugName\":", binary->name);
	firefox_add_string(json, ",\"path\":", binary->path);
	firefox_add_string(json, ",\"debugPath\":", binary->path);
	if (*build_id)
		firefox_add_string(json, ",\"codeId\":", build_id);
	else
		add_text(json, ",\"codeId\":null");
	add_text(json, ",\"arch\":\"\",\"breakpadId\":\"");
	for (size_t i = 0; i < COUNT_OF(order); i++)
		buffer_printf(json, "%02X", binary->build_id.bytes[order[i]]);
	add_text(json, "0\"}");
}

/* The date of the profile's time 0. A filter may have dropped the recording's first samples. */
static uint64_t start_date(const struct firefox *firefox,
			   const struct ringtap_export_options *options)
{
	const uint64_t date = firefox->subject.date;

	if (!date || options->start_time || !firefox->samples.all.count)
		return date;
	return date + firefox->samples.start -
	       ringtap_recording_info(options->recording)->first_time;
}

static void add_entry(struct buffer *json, const char *before, const char *label, const char *text)
{
	add_text(json, before);
	firefox_add_string(json, "{\"format\":\"string\",\"label\":", label);
	firefox_add_string(json, ",\"value\":", text);
	add_text(json, "}");
}

/* The profiler shows these sections in its panel of information on the profile. */
static void add_extra(struct firefox *firefox, const struct ringtap_export_options *options)
{
	const struct subject *subject = &firefox->subject;
	struct buffer *json = &firefox->writer->text;
	const struct ringtap_warning *warning;

	add_text(json, ",\"extra\":[{\"label\":\"Recording\",\"entries\":[");
	add_entry(json, "", "Samples", options->subtitle ?: subject->event ?: "events");
	if (firefox->samples.has_weights)
		add_entry(json, ",", "Weights",
			  subject->measure->is_time ? subject->measure->name
						    : subject->measure->unit);
	for (uint32_t i = 0; (warning = subject_warning(options, i)); i++)
		add_entry(json, i ? "," : "]},{\"label\":\"Warnings\",\"entries\":[",
			  warning->label, warning->text);
	add_text(json, "]}]");
}

static void add_meta(struct firefox *firefox, const struct ringtap_export_options *options)
{
	static const char *const categories[FIREFOX_CATEGORIES][2] = {
		[FIREFOX_OTHER] = { "Other", "grey" },	     [FIREFOX_USER] = { "User", "yellow" },
		[FIREFOX_KERNEL] = { "Kernel", "orange" },   [FIREFOX_JIT] = { "JIT", "green" },
		[FIREFOX_MANAGED] = { "Managed", "purple" },
	};
	struct buffer *json = &firefox->writer->text;

	buffer_printf(json, "{\"meta\":{\"version\":%d,\"preprocessedProfileVersion\":%d",
		      GECKO_VERSION, PROCESSED_VERSION);
	firefox_add_string(json, ",\"product\":", options->title ?: "ringtap");
	add_milliseconds(json, ",\"startTime\":", start_date(firefox, options));
	add_milliseconds(json, ",\"interval\":", firefox->samples.interval);
	/* Without samples, the profiler needs an explicit time range. */
	if (!firefox->samples.all.count)
		add_milliseconds(json, ",\"profilingStartTime\":0,\"profilingEndTime\":",
				 MAX(options->duration, MILLISECOND));
	add_extra(firefox, options);
	add_text(json,
		 ",\"importedFrom\":\"ringtap\",\"processType\":0,\"stackwalk\":1,"
		 "\"symbolicated\":true,\"symbolicationNotSupported\":true,\"markerSchema\":[],"
		 "\"usesOnlyOneStackType\":true,\"doesNotUseFrameImplementation\":true,"
		 "\"sourceCodeIsNotOnSearchfox\":true,\"sampleUnits\":{\"time\":\"ms\","
		 "\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"},\"categories\":[");
	for (size_t i = 0; i < FIREFOX_CATEGORIES; i++)
		buffer_printf(json,
			      "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			      i ? "," : "", categories[i][0], categories[i][1]);
	add_text(json, "]}");
}

bool export_firefox(struct ringtap_profile *profile, const struct ringtap_export_options *options,
		    struct stream_writer *writer)
{
	AUTO(firefox_release)
	struct firefox firefox = { .profile = profile,
				   .writer = writer,
				   .subject = subject_of(profile, options) };

	if (!firefox_samples_gather(&firefox.samples, profile, options->event, &firefox.subject) ||
	    !name_processes(&firefox) || !firefox_find_files(profile, &firefox.files))
		return false;
	add_meta(&firefox, options);
	add_text(&writer->text, ",\n\"threads\":[");
	if (!write_threads(&firefox))
		return false;
	add_text(&writer->text, "],\n\"libs\":[");
	for (size_t i = 0; i < firefox.libraries.entries.count; i++) {
		add_text(&writer->text, i ? ",\n" : "\n");
		add_library(&writer->text, firefox_library(&firefox.libraries, i));
	}
	add_text(&writer->text, "]}\n");
	return true;
}
