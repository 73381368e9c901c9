/* A recording's life: opening it, giving it out as a source, and closing it. */
#include "recording/recording.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#include "base/options.h"
#include "symbol/stored_reading.h"

enum {
	STRETCH = 4096 /* records */
};

static struct ringtap_recording *recording_of(struct ringtap_source *source)
{
	return (struct ringtap_recording *)source;
}

static struct ringtap_error *read_file(struct ringtap_source *source, enum ringtap_reach reach,
				       ringtap_visit_fn *visit, void *context)
{
	struct ringtap_recording *recording = recording_of(source);
	size_t left = reach == RINGTAP_REACH_SETTLED ? STRETCH : SIZE_MAX;

	while (left-- && !source->has_ended) {
		const struct ringtap_record *record;
		struct ringtap_error *error = ringtap_recording_next(recording, &record);

		if (error || !record || !visit(context, record))
			return error;
	}
	return NULL;
}

static bool has_more(struct ringtap_source *source)
{
	return !source->has_ended;
}

static struct ringtap_event *find_event(struct ringtap_source *source, uint32_t index)
{
	const struct ringtap_recording *recording = recording_of(source);

	return index < recording->events.count ? recording->events.items[index] : NULL;
}

static const struct ringtap_health *find_health(struct ringtap_source *source)
{
	return &recording_of(source)->health;
}

static bool wants_nothing(void *context, uint64_t first_time, uint64_t last_time)
{
	(void)context, (void)first_time, (void)last_time;
	return false;
}

/* The end is not known before it is reached, so this takes a pass of its own. */
static struct ringtap_error *find_span(struct ringtap_source *source, uint64_t *first,
				       uint64_t *last)
{
	struct ringtap_recording *again = NULL;
	const struct ringtap_record *record;
	struct ringtap_error *error =
		ringtap_recording_open(recording_of(source)->path, NULL, &again);

	if (!again)
		return error;
	again->source.wants = wants_nothing;
	while (!(error = ringtap_recording_next(again, &record)) && record)
		;
	*first = again->info.first_time;
	*last = again->info.last_time;
	ringtap_recording_close(again);
	return error;
}

static const struct source_operations of_file = { read_file,   has_more,  find_event,
						  find_health, find_span, NULL };
static const struct source_operations of_stream = { read_file,	 has_more, find_event,
						    find_health, NULL,	   NULL };

struct ringtap_source *ringtap_recording_source(struct ringtap_recording *recording)
{
	return &recording->source;
}

const struct ringtap_measure *ringtap_recording_measure(const struct ringtap_recording *recording,
							uint32_t event)
{
	return ringtap_source_measure((struct ringtap_source *)&recording->source, event);
}

/* A pipe describes itself in records, which come before the kernel's first. That one is held. */
static struct ringtap_error *read_preamble(struct ringtap_recording *recording)
{
	struct file_record *held = &recording->held;
	struct perf_file *file = &recording->file;
	struct ringtap_error *error = NULL;

	while (file->is_pipe && !(error = perf_file_next(file, held)) && held->raw.header &&
	       held->raw.header->type >= RECORD_FIRST_OF_FILES &&
	       held->raw.header->type != RECORD_FINISHED_ROUND &&
	       (held->raw.header->type != RECORD_PRIVATE ||
		(held->raw.header->misc != PRIVATE_LOSSES && !record_is_note(held->raw.header))))
		recording->info.unknown_records += held->raw.header->type > RECORD_LAST_KNOWN;
	if (!error && !file->metadata.events.count)
		return error_advise(error_new(RINGTAP_ERROR_FORMAT,
					      "%s ends before it has described any event",
					      file->name),
				    "see whether the recorder that wrote it has failed");
	return error;
}

static bool read_stored_names(struct ringtap_recording *recording)
{
	struct perf_file *file = &recording->file;
	struct stored_names names = {
		.locations = symbolizer_locations(recording->source.symbolizer),
		.frames = symbolizer_stored_frames(recording->source.symbolizer),
		.give = symbolizer_adopt_names,
		.context = recording->source.symbolizer
	};

	if (!stored_names_read(file->parts.items[0].stream.fd, file->outline.file_size, &names))
		return false;
	file->has_damaged_tables |= names.flaw != NULL;
	if (names.flaw)
		log_warning(&file->log,
			    "the names that %s stores at offset %" PRIu64
			    " are %s; those that are missing come from this machine's binaries",
			    file->name, names.offset, names.flaw);
	return true;
}

static bool set_up_model(struct ringtap_recording *recording,
			 const struct ringtap_recording_options *options)
{
	const struct perf_file *file = &recording->file;

	recording->source =
		(struct ringtap_source){ .operations = recording->path ? &of_file : &of_stream,
					 .name = file->name,
					 .log = &file->log,
					 .processes = &recording->processes,
					 .metadata = &file->metadata,
					 .layout = &file->metadata.events.items[0]->layout };
	if (!(recording->binaries = binary_store_new(false)) ||
	    !binary_store_search_widely(recording->binaries, options->symfs, &file->log) ||
	    !process_table_init(&recording->processes, recording->binaries) ||
	    !dialect_begin(recording) || !recording_describe(recording) ||
	    !source_start_naming(&recording->source, !options->no_inline, options->source_lines))
		return false;
	if (file->outline.is_ours)
		binary_store_merge_copies(recording->binaries);
	struct locations *locations = symbolizer_locations(recording->source.symbolizer);
	const struct perf_event_attr *attr = &file->metadata.events.items[0]->attr;

	locations->jit.has_other_clock = !attr->use_clockid || attr->clockid != CLOCK_MONOTONIC;
	return !file->outline.is_ours || file->is_pipe || read_stored_names(recording);
}

static bool keep_path(struct ringtap_recording *recording, const char *path)
{
	struct stat status;

	return strcmp(path, "-") == 0 || stat(path, &status) ||
	       !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) ||
	       (recording->path = strdup(path));
}

struct ringtap_error *ringtap_recording_open(const char *path,
					     const struct ringtap_recording_options *given,
					     struct ringtap_recording **result)
{
	struct ringtap_recording_options options;
	struct ringtap_error *error = options_import(&options, given);

	if (error)
		return error;
	struct ringtap_recording *recording = calloc(1, sizeof(*recording));

	if (!recording)
		return error_no_memory();
	recording->no_join = options.no_join;
	error = perf_file_open(&recording->file, path,
			       &(struct log){ options.log, options.log_context })
			?: read_preamble(recording);
	if (!error && (!keep_path(recording, path) || !set_up_model(recording, &options)))
		error = error_no_memory();
	error = error ?: dialect_replay_mappings(recording);
	if (error)
		ringtap_recording_close(recording);
	else
		*result = recording;
	return error;
}

void ringtap_recording_close(struct ringtap_recording *recording)
{
	if (!recording)
		return;
	forerunner_release(&recording->forerunner);
	chunk_release(recording->chunk);
	order_release(&recording->order);
	perf_file_release(&recording->file);
	source_release(&recording->source);
	free(recording->path);
	deferred_release(&recording->deferred);
	dialect_release(&recording->dialect);
	unwinder_free(recording->unwinder);
	process_table_release(&recording->processes);
	binary_store_free(recording->binaries);
	map_release(&recording->last_counts);
	overflow_release(&recording->deep_stacks);
	vector_release(&recording->events);
	vector_release(&recording->unfollowed);
	vector_release(&recording->warnings);
	intern_release(&recording->texts);
	arena_release(&recording->memory);
	free(recording);
}
