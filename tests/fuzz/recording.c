/* A recording of any layout or dialect: read, named, summed in a profile, and exported. */
#include <ringtap/annotation.h>
#include <ringtap/diff.h>
#include <ringtap/query.h>

#include "recordings.h"

/* A packed input can stand for millions of records and frames, which only slow the search. */
enum {
	MOST_RECORDS = 2000,
	MOST_FRAMES = 20000
};

static void check_frame(void *count, uint64_t address, const struct ringtap_frame *frame)
{
	(void)address;
	REQUIRE(strlen(frame->function) + strlen(frame->binary) + strlen(frame->path) < SIZE_MAX);
	++*(size_t *)count;
}

/* Records share a large allocation, so ASan would not see a read past the end of one. */
static bool lies_within(const struct perf_event_header *record, const void *bytes, size_t size)
{
	size_t offset = (uintptr_t)bytes - (uintptr_t)record;

	return !size || (offset <= record->size && size <= record->size - offset);
}

static void take_sample(const struct ringtap_record *record, struct ringtap_profile *profile,
			size_t *frames)
{
	const struct ringtap_sample *sample = record->sample;
	const size_t before = *frames;
	const char *text;

	REQUIRE(lies_within(record->header, sample->raw, sample->raw_size));
	REQUIRE(lies_within(record->header, sample->branches,
			    sample->branch_count * sizeof(*sample->branches)));
	REQUIRE(!ringtap_sample_frames(sample, RINGTAP_EXTENT_STACK, check_frame, frames));
	REQUIRE(*frames > before);
	REQUIRE(!ringtap_sample_trace_text(sample, &text));
	REQUIRE(!ringtap_profile_add(profile, sample));
}

/* Returns the event of the last sample. */
static uint32_t read_records(struct ringtap_recording *recording, struct ringtap_profile *profile)
{
	const struct ringtap_record *record;
	uint32_t event = 0;

	for (size_t count = 0, frames = 0; count < MOST_RECORDS && frames < MOST_FRAMES; count++) {
		if (is_refused(ringtap_recording_next(recording, &record)) || !record)
			break;
		const struct ringtap_sample *origin = ringtap_recording_origin(recording);

		REQUIRE(!origin ||
			(origin->comm && ringtap_recording_event(recording, origin->event)->name));
		if (record->sample) {
			take_sample(record, profile, &frames);
			event = record->sample->event;
		}
	}
	return event;
}

/* A function's parts must hold all its samples. */
static void check_annotation(struct ringtap_profile *profile, uint32_t event,
			     const struct ringtap_frame *function)
{
	RINGTAP_OPTIONS(ringtap_annotation_options, options, .event = event,
			.view = RINGTAP_ANNOTATION_SOURCE, .context = 2, .no_source_text = true);
	struct ringtap_annotation *annotation;
	const struct ringtap_line *line;
	uint64_t samples = 0;

	REQUIRE(!ringtap_annotation_new(profile, function, &options, &annotation));
	for (size_t i = 0; (line = ringtap_annotation_line(annotation, i)); i++)
		samples += line->kind == RINGTAP_LINE_PART ? line->total.samples : 0;
	REQUIRE(samples == ringtap_annotation_info(annotation)->total.samples);
	ringtap_annotation_free(annotation);
}

/* A table and a tree are made in different ways, and must hold the same samples. */
static void check_sums(struct ringtap_profile *profile, uint32_t event, uint32_t keys)
{
	struct ringtap_table *table;
	struct ringtap_tree *tree;
	const struct ringtap_row *row;
	uint64_t samples = 0;

	REQUIRE(!ringtap_table_new(profile, event, keys, &table));
	REQUIRE(!ringtap_tree_new(profile, event, RINGTAP_TREE_CALLEES_FIRST, &tree));
	for (size_t i = 0; (row = ringtap_table_row(table, i)); i++)
		samples += row->self.samples;
	REQUIRE(samples == ringtap_tree_root(tree)->total.samples);
	if ((row = ringtap_table_row(table, 0)))
		check_annotation(profile, event, row->frame);
	ringtap_tree_free(tree);
	ringtap_table_free(table);
}

static void export_all(const struct ringtap_recording *recording, struct ringtap_profile *profile,
		       uint32_t event, bool with_diff)
{
	RINGTAP_OPTIONS(ringtap_diff_options, sides, .event_after = event, .by_share = true);
	RINGTAP_OPTIONS(ringtap_export_options, options, .event = event, .recording = recording,
			.title = ringtap_recording_info(recording)->command_line);
	struct ringtap_diff *diff = NULL;

	REQUIRE(!with_diff || !ringtap_diff_new(profile, profile, &sides, &diff));
	options.diff = diff;
	for (; options.format <= RINGTAP_EXPORT_FIREFOX; options.format++) {
		AUTO(sink_release)
		struct sink sink = { .is_text = options.format != RINGTAP_EXPORT_PPROF };

		if (is_refused(ringtap_profile_export(profile, &options, sink_open(&sink))))
			REQUIRE(ferror(sink.stream));
	}
	ringtap_diff_free(diff);
}

static bool count_record(void *count, const struct ringtap_record *record)
{
	REQUIRE(!record->sample || record->sample->time >= 15);
	return ++*(size_t *)count < MOST_RECORDS;
}

/* A range of time passes over chapters. */
static void read_range(const char *path)
{
	struct ringtap_recording *recording;
	struct ringtap_query *query;
	size_t count = 0;

	REQUIRE(!ringtap_recording_open(path, NULL, &recording) && !ringtap_query_new(&query));
	REQUIRE(!ringtap_query_add_range(query, RINGTAP_CLAUSE_TIME, 15, UINT64_MAX));
	is_refused(ringtap_query_read(query, ringtap_recording_source(recording), RINGTAP_REACH_ALL,
				      count_record, &count));
	ringtap_query_free(query);
	ringtap_recording_close(recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(placed_release) struct placed placed = place_input(data, size);
	struct ringtap_recording *recording;
	struct ringtap_profile *profile;

	if (is_refused(ringtap_recording_open(placed.path, NULL, &recording)))
		return 0;
	if (memmem(data, size, "ringtap", 8))
		read_range(placed.path);
	REQUIRE(!ringtap_profile_new(&profile));
	ringtap_profile_keep_times(profile);
	uint32_t event = read_records(recording, profile);
	/* The input has no byte to spare for choices. */
	const uint64_t choice = size + ringtap_recording_info(recording)->last_time;

	if (choice % 3 == 0 && ringtap_recording_event(recording, event)->is_waiting &&
	    ringtap_recording_measure(recording, 0)->kind == RINGTAP_MEASURE_CPU_TIME)
		event = RINGTAP_WALL_CLOCK;
	check_sums(profile, event, (uint32_t)(choice % (RINGTAP_KEY_LINE << 1)));
	export_all(recording, profile, event, choice % 4 == 0);
	ringtap_profile_free(profile);
	ringtap_recording_close(recording);
	return 0;
}
