#include <inttypes.h>
#include <stdio.h>

#include "recording/recording.h"

static bool has_any(const uint64_t *features, unsigned first, unsigned last)
{
	while (first <= last && !feature_is_in(features, first))
		first++;
	return first <= last;
}

/* Both run only on little-endian machines, and neither writes to pipes. */
static enum dialect_kind recognise(const struct perf_file *file)
{
	const uint64_t *features = file->outline.header.features;
	struct cursor words = metadata_read(&file->metadata, FEATURE_COMMAND_LINE);

	if (file->outline.is_ours || file->is_pipe || file->metadata.swapped)
		return DIALECT_NONE;
	if (has_any(features, HIPERF_FEATURE_SYMBOLS, HIPERF_FEATURE_LAST))
		return DIALECT_HIPERF;
	/* The first versions of simpleperf had no features of their own. */
	cursor_u32(&words);
	if (has_any(features, SIMPLEPERF_FEATURE_FILE, SIMPLEPERF_FEATURE_LAST) ||
	    ends_with(feature_read_text(&words), "simpleperf"))
		return DIALECT_SIMPLEPERF;
	return DIALECT_NONE;
}

bool dialect_knows_feature(const struct dialect *dialect, unsigned feature)
{
	if (dialect->kind == DIALECT_HIPERF)
		return feature >= HIPERF_FEATURE_SYMBOLS && feature <= HIPERF_FEATURE_LAST;
	return dialect->kind == DIALECT_SIMPLEPERF && feature >= SIMPLEPERF_FEATURE_FILE &&
	       feature <= SIMPLEPERF_FEATURE_LAST;
}

void dialect_warn_of_damage(struct perf_file *file, unsigned feature, const char *what)
{
	file->has_damaged_tables = true;
	log_warning(&file->log,
		    "%s has a damaged table of %s at offset %" PRIu64 "; some will be missing",
		    file->name, what, file->outline.feature_offsets[feature]);
}

static bool load_names(struct ringtap_recording *recording, unsigned number,
		       embedded_reader_fn *read_file)
{
	struct cursor feature = metadata_read(&recording->file.metadata, number);
	struct embedded_file file;
	uint32_t entry;

	if (number == HIPERF_FEATURE_SYMBOLS && cursor_left(&feature))
		cursor_u32(&feature); /* the number of files, which the feature's size implies */
	while (read_file(&feature, &file)) {
		AUTO_FREE char *path = strndup((const char *)file.path.at, cursor_left(&file.path));

		if (!path || !lexicon_add_file(&recording->dialect.lexicon, &file, &entry) ||
		    (file.build_id.size &&
		     !binary_store_expect(recording->binaries, path, &file.build_id)))
			return false;
	}
	if (feature.failed)
		dialect_warn_of_damage(&recording->file, number, "names");
	return true;
}

/* hiperf has one string where perf has a list of words. */
static bool split_command_line(struct metadata *metadata)
{
	struct cursor text = metadata_read(metadata, FEATURE_COMMAND_LINE);
	AUTO_FREE char *line = strdup(feature_read_text(&text));
	struct buffer *words = metadata_set(metadata, FEATURE_COMMAND_LINE);
	uint32_t count = 0;

	buffer_add_u32(words, count);
	for (char *rest = line, *word; rest && (word = strtok_r(rest, " ", &rest)); count++) {
		buffer_add_u32(words, (uint32_t)strlen(word) + 1);
		buffer_add_string(words, word);
	}
	buffer_patch(words, 0, &count, sizeof(count));
	return line;
}

static bool begin_hiperf(struct ringtap_recording *recording)
{
	struct metadata *metadata = &recording->file.metadata;
	struct cursor stacks = metadata_read(metadata, HIPERF_FEATURE_STACKS);

	/* Whatever the attrs say, the records that it makes up have no trailer to order them by. */
	vector_for_each(event, &metadata->events) {
		struct layout *layout = &(*event)->layout;

		layout->trailer_size = layout->trailer_time_at = layout->trailer_id_at = 0;
	}
	feature_add_text(metadata_set(metadata, FEATURE_VERSION), "hiperf");
	if (cursor_left(&stacks) && !hiperf_stacks_load(&recording->dialect.stacks, &stacks))
		return false;
	if (stacks.failed)
		dialect_warn_of_damage(&recording->file, HIPERF_FEATURE_STACKS, "stacks");
	return split_command_line(metadata) &&
	       load_names(recording, HIPERF_FEATURE_SYMBOLS, hiperf_read_file);
}

static bool begin_simpleperf(struct ringtap_recording *recording)
{
	struct metadata *metadata = &recording->file.metadata;
	const char *version = simpleperf_meta_info(metadata, "simpleperf_version");
	char writer[128];

	snprintf(writer, sizeof(writer), "simpleperf%s%s", *version ? " " : "", version);
	feature_add_text(metadata_set(metadata, FEATURE_VERSION), writer);
	return simpleperf_name_events(metadata) &&
	       load_names(recording, SIMPLEPERF_FEATURE_FILE, simpleperf_read_file) &&
	       load_names(recording, SIMPLEPERF_FEATURE_FILE2, simpleperf_read_file2);
}

bool dialect_begin(struct ringtap_recording *recording)
{
	struct cursor contents = metadata_read(&recording->file.metadata, FEATURE_ARCH);
	const char *machine = feature_read_text(&contents);
	struct dialect *dialect = &recording->dialect;

	if (!(dialect->kind = recognise(&recording->file)))
		return true;
	dialect->lexicon.has_thumb_code =
		starts_with(machine, "arm") || starts_with(machine, "aarch64");
	return (dialect->kind == DIALECT_HIPERF ? begin_hiperf : begin_simpleperf)(recording) &&
	       !metadata_failed(&recording->file.metadata);
}

void dialect_release(struct dialect *dialect)
{
	lexicon_release(&dialect->lexicon);
	hiperf_stacks_release(&dialect->stacks);
	buffer_release(&dialect->split);
	map_release(&dialect->entries_by_id);
}

bool dialect_adjusts_callers(const struct ringtap_recording *recording, const struct layout *layout)
{
	if (recording->dialect.kind == DIALECT_HIPERF)
		return layout->sample_type & PERF_SAMPLE_STACK_USER; /* only its unwinder does */
	return recording->dialect.kind == DIALECT_SIMPLEPERF &&
	       metadata_has(&recording->file.metadata, SIMPLEPERF_FEATURE_META_INFO);
}

bool dialect_apply(struct ringtap_recording *recording, const struct perf_event_header *record,
		   struct sideband *sideband)
{
	if (sideband->kind != SIDEBAND_MAPPING)
		return process_table_apply(&recording->processes, sideband);
	return lexicon_map(&recording->dialect.lexicon, &recording->processes, sideband,
			   recording->dialect.kind == DIALECT_SIMPLEPERF &&
				   simpleperf_maps_compiled_method(record));
}

bool dialect_complete_sample(struct ringtap_recording *recording, struct sample *sample)
{
	struct dialect *dialect = &recording->dialect;

	/* The file has the names of the addresses as they stand, and maybe not of those before. */
	sample->has_exact_kernel_callers = true;
	return (!dialect->lexicon.changed || lexicon_publish(&dialect->lexicon, recording->binaries,
							     recording->source.symbolizer)) &&
	       (!dialect->stacks.nodes.count || hiperf_stacks_expand(&dialect->stacks, sample));
}
