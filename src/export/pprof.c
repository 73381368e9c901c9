/*
 * pprof's profile.proto. The fields of a message may come in any order, so each string, function
 * and location is written when it is first needed.
 *
 * A profile stores offsets in binaries, not addresses in processes. Each binary is therefore one
 * mapping that starts at 0, and a location's address is its offset in the file.
 */
#include "export/pprof.h"

#include <ctype.h>

#include "export/escape.h"
#include "export/formats.h"
#include "export/pprof_wire.h"
#include "export/subject.h"

/* Field numbers, message by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,

	TYPE_NAME = 1,
	TYPE_UNIT = 2,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,

	LABEL_KEY = 1,
	LABEL_TEXT = 2,
	LABEL_NUMBER = 3,

	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILES = 8,
	MAPPING_HAS_LINES = 9,
	MAPPING_HAS_INLINES = 10,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,

	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

/* The numbers of placeholder frames. */
#define CUT_LOCATION UINT32_MAX
#define GAP_LOCATION (UINT32_MAX - 1)

#define ELLIPSIS "…"

enum {
	/* An upper bound on the size of a mapping's message. */
	MAPPING_SIZE = 48
};

void pprof_release(struct pprof *pprof)
{
	intern_release(&pprof->strings);
	map_release(&pprof->string_numbers);
	map_release(&pprof->function_ids);
	map_release(&pprof->location_ids);
	map_release(&pprof->mapping_ids);
	vector_release(&pprof->mappings);
	buffer_release(&pprof->sample);
	buffer_release(&pprof->location);
	buffer_release(&pprof->part);
	buffer_release(&pprof->packed);
	buffer_release(&pprof->text);
}

/* Truncates UTF-8 at a character boundary. */
static void shorten(struct buffer *text, size_t limit)
{
	if (!limit || text->size <= limit)
		return;
	text->size = limit - strlen(ELLIPSIS);
	while ((text->bytes[text->size] & 0xc0) == 0x80)
		text->size--;
	add_text(text, ELLIPSIS);
}

static uint32_t string_by_content(struct pprof *pprof, const char *text)
{
	size_t known = pprof->strings.entries.count;
	uint32_t number = 0;

	pprof->file->failed |= !intern(&pprof->strings, text, strlen(text), &number);
	if (pprof->strings.entries.count > known) {
		add_escaped(&pprof->text, SYNTAX_PLAIN, text);
		shorten(&pprof->text, pprof->text_limit);
		wire_move(pprof->file, PROFILE_STRING, &pprof->text);
	}
	return number;
}

/*
 * Looks up text by its address, which must be stable. That avoids hashing a long name repeatedly.
 */
static uint32_t string_of(struct pprof *pprof, const char *text)
{
	uintptr_t number = map_number(&pprof->string_numbers, (uintptr_t)text);

	if (!number) {
		number = string_by_content(pprof, text) + (uintptr_t)1;
		pprof->file->failed |=
			!map_set_number(&pprof->string_numbers, (uintptr_t)text, number);
	}
	return (uint32_t)number - 1;
}

/* Ids count from 1. Returns whether the key is new. */
static bool assign_id(struct pprof *pprof, struct map *ids, uint64_t key, uint64_t *id)
{
	if ((*id = map_number(ids, key)))
		return false;
	*id = ids->count + 1;
	pprof->file->failed |= !map_set_number(ids, key, *id);
	return true;
}

/* system_name is left out. With it, pprof would shorten the name, unlike our other views. */
static uint64_t function_of(struct pprof *pprof, const struct ringtap_frame *frame)
{
	uint32_t name = string_of(pprof, frame->function);
	uint32_t file = frame->file ? string_of(pprof, frame->file) : 0;
	uint64_t id;

	if (assign_id(pprof, &pprof->function_ids, pair_key(name, file), &id)) {
		wire_number(&pprof->part, FUNCTION_ID, id);
		wire_number(&pprof->part, FUNCTION_NAME, name);
		wire_number(&pprof->part, FUNCTION_FILE, file);
		wire_move(pprof->file, PROFILE_FUNCTION, &pprof->part);
	}
	return id;
}

static void add_line(struct pprof *pprof, const struct ringtap_frame *frame)
{
	uint64_t function = function_of(pprof, frame);

	wire_number(&pprof->part, LINE_FUNCTION, function);
	wire_number(&pprof->part, LINE_NUMBER, frame->line);
	wire_move(&pprof->location, LOCATION_LINE, &pprof->part);
}

static bool is_program(const struct binary *binary)
{
	return binary_has_file(binary) && binary->path[0] == '/' &&
	       !ends_with(binary->path, ".so") && !strstr(binary->path, ".so.");
}

static struct pprof_mapping mapping_of(struct pprof *pprof, const struct binary *binary)
{
	struct pprof_mapping mapping = { .path = string_of(pprof, binary->path),
					 .is_program = is_program(binary) };
	char build_id[BUILD_ID_TEXT_SIZE];

	build_id_format(&binary->build_id, build_id);
	mapping.build_id = string_by_content(pprof, build_id);
	return mapping;
}

static void describe_location(struct pprof *pprof, uint32_t number)
{
	struct symbolizer *symbolizer = pprof->profile->symbolizer;

	if (!locations_revise(symbolizer_locations(symbolizer), &number)) {
		pprof->file->failed = true;
		return;
	}
	struct frames frames = profile_frames(pprof->profile, number);
	const struct location *location = &symbolizer_locations(symbolizer)->all.items[number];
	/*
	 * Without a file, the place is an address, which would leak where the kernel or a heap
	 * lies.
	 */
	uint64_t address = binary_has_file(location->binary) ? location->place : 0, id;

	const bool is_new = assign_id(pprof, &pprof->mapping_ids, location->binary->index, &id);

	if (!frames.count || !vector_extend(&pprof->mappings, id)) {
		pprof->file->failed = true;
		return;
	}
	struct pprof_mapping *mapping = &pprof->mappings.items[id - 1];

	if (is_new)
		*mapping = mapping_of(pprof, location->binary);
	mapping->limit = MAX(mapping->limit, address + 1);
	mapping->has_lines |= frames.items->line != 0;
	mapping->has_inlines |= frames.count > 1;
	wire_number(&pprof->location, LOCATION_MAPPING, id);
	wire_number(&pprof->location, LOCATION_ADDRESS, address);
	for (uint32_t i = 0; i < frames.count; i++)
		add_line(pprof, &frames.items[i]);
}

static uint64_t location_of(struct pprof *pprof, uint32_t number)
{
	uint64_t id;

	if (!assign_id(pprof, &pprof->location_ids, number, &id))
		return id;
	wire_number(&pprof->location, LOCATION_ID, id);
	if (number == CUT_LOCATION)
		add_line(pprof, &(struct ringtap_frame){ .function = "[cut]" });
	else if (number == GAP_LOCATION)
		add_line(pprof, &(struct ringtap_frame){ .function = "[frames left out]" });
	else
		describe_location(pprof, number);
	wire_move(pprof->file, PROFILE_LOCATION, &pprof->location);
	return id;
}

static void add_label(struct pprof *pprof, const char *key, unsigned field, int64_t value)
{
	if (value <= 0)
		return;
	wire_number(&pprof->part, LABEL_KEY, string_of(pprof, key));
	wire_number(&pprof->part, field, (uint64_t)value);
	wire_move(&pprof->sample, SAMPLE_LABEL, &pprof->part);
}

/* A stack that is too deep keeps both of its ends. */
static void add_stack(struct pprof *pprof, const struct bucket *bucket)
{
	const struct trie_node *nodes = pprof->profile->stacks.nodes.items;
	const bool is_cut = bucket->attributes->status == RINGTAP_STACK_CUT;
	const size_t limit = pprof->depth_limit, gap_start = limit / 2;
	size_t depth = is_cut, at = 0;

	for (uint32_t stack = bucket->stack; limit && stack; stack = nodes[stack].parent)
		depth++;
	const size_t gap_end = limit && depth > limit ? gap_start + depth - limit + 1 : gap_start;

	for (uint32_t stack = bucket->stack; stack; stack = nodes[stack].parent, at++) {
		if (at < gap_start || at >= gap_end)
			buffer_add_uleb(&pprof->packed, location_of(pprof, nodes[stack].label));
		else if (at == gap_start)
			buffer_add_uleb(&pprof->packed, location_of(pprof, GAP_LOCATION));
	}
	if (is_cut)
		buffer_add_uleb(&pprof->packed, location_of(pprof, CUT_LOCATION));
}

void pprof_add_sample(struct pprof *pprof, const struct bucket *bucket)
{
	const struct attributes *attributes = bucket->attributes;

	add_stack(pprof, bucket);
	wire_move(&pprof->sample, SAMPLE_LOCATIONS, &pprof->packed);
	buffer_add_uleb(&pprof->packed, bucket->cost.samples);
	buffer_add_uleb(&pprof->packed, bucket->cost.weight);
	wire_move(&pprof->sample, SAMPLE_VALUES, &pprof->packed);
	add_label(pprof, "thread", LABEL_TEXT,
		  string_of(pprof, *attributes->comm ? attributes->comm : "[unnamed]"));
	if (!pprof->omits_ids) {
		add_label(pprof, "pid", LABEL_NUMBER, attributes->pid);
		add_label(pprof, "tid", LABEL_NUMBER, attributes->tid);
	}
	wire_move(pprof->file, PROFILE_SAMPLE, &pprof->sample);
}

bool pprof_try_sample(struct pprof *pprof, const struct bucket *bucket, size_t limit)
{
	const size_t size = pprof->file->size, mappings = pprof->mappings.count;

	pprof_add_sample(pprof, bucket);
	if (!pprof->file->failed &&
	    pprof->file->size + pprof->mappings.count * MAPPING_SIZE <= limit)
		return true;
	pprof->file->size = size;
	pprof->mappings.count = mappings;
	return false;
}

static void add_mapping(struct pprof *pprof, const struct pprof_mapping *mapping)
{
	struct buffer *part = &pprof->part;

	wire_number(part, MAPPING_ID, (uint64_t)(mapping - pprof->mappings.items) + 1);
	wire_number(part, MAPPING_LIMIT, mapping->limit);
	wire_number(part, MAPPING_FILE, mapping->path);
	wire_number(part, MAPPING_BUILD_ID, mapping->build_id);
	wire_number(part, MAPPING_HAS_FUNCTIONS, true);
	wire_number(part, MAPPING_HAS_FILES, mapping->has_lines);
	wire_number(part, MAPPING_HAS_LINES, mapping->has_lines);
	wire_number(part, MAPPING_HAS_INLINES, mapping->has_inlines);
	wire_move(pprof->file, PROFILE_MAPPING, part);
}

/* Readers assume that the first mapping is the main program. */
void pprof_end(struct pprof *pprof)
{
	vector_for_each(mapping, &pprof->mappings)
		if (mapping->is_program)
			add_mapping(pprof, mapping);
	vector_for_each(mapping, &pprof->mappings)
		if (!mapping->is_program)
			add_mapping(pprof, mapping);
}

static void add_type(struct pprof *pprof, unsigned field, const char *name, const char *unit)
{
	wire_number(&pprof->part, TYPE_NAME, string_by_content(pprof, name));
	wire_number(&pprof->part, TYPE_UNIT, string_by_content(pprof, unit));
	wire_move(pprof->file, field, &pprof->part);
}

/* The name that pprof's users know the measure by. */
static const char *type_of(struct subject subject)
{
	switch (subject.measure->kind) {
	case RINGTAP_MEASURE_CPU_TIME:
		return "cpu";
	case RINGTAP_MEASURE_WAITING_TIME:
		return "off_cpu";
	case RINGTAP_MEASURE_WALL_TIME:
		return "wall";
	case RINGTAP_MEASURE_FIELD:
	case RINGTAP_MEASURE_INTERVALS:
		return subject.measure->name;
	default:
		return subject.event ?: "events";
	}
}

static void add_types(struct pprof *pprof, struct subject subject)
{
	const char *unit = subject.measure->is_time ? subject.measure->unit : "count";
	char name[256];

	snprintf(name, sizeof(name), "%s", type_of(subject));
	/* Pyroscope joins types with colons, and derives a metric's name from this type. */
	for (char *at = name; *at; at++)
		if (!isascii(*at) || !(at == name ? isalpha(*at) : isalnum(*at)))
			*at = '_';
	add_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	add_type(pprof, PROFILE_SAMPLE_TYPE, name, unit);
	add_type(pprof, PROFILE_PERIOD_TYPE, name, unit);
	wire_number(pprof->file, PROFILE_PERIOD, subject.period);
}

static void add_warnings(struct pprof *pprof, const struct ringtap_export_options *options)
{
	const struct ringtap_warning *warning;

	for (uint32_t i = 0; (warning = subject_warning(options, i)); i++) {
		AUTO(buffer_release) struct buffer line = { 0 };

		buffer_printf(&line, "%s: %s", warning->label, warning->text);
		pprof->file->failed |= line.failed;
		if (!line.failed)
			wire_number(pprof->file, PROFILE_COMMENT,
				    string_by_content(pprof, (const char *)line.bytes));
	}
}

void pprof_begin(struct pprof *pprof, const struct ringtap_export_options *options)
{
	string_of(pprof, ""); /* the format's string 0 */
	add_types(pprof, subject_of(pprof->profile, options));
	wire_number(pprof->file, PROFILE_TIME, subject_of(pprof->profile, options).date);
	wire_number(pprof->file, PROFILE_DURATION, options->duration);
	if (options->title)
		wire_number(pprof->file, PROFILE_COMMENT, string_of(pprof, options->title));
	if (options->subtitle)
		wire_number(pprof->file, PROFILE_COMMENT, string_of(pprof, options->subtitle));
	add_warnings(pprof, options);
}

bool pprof_catch_up(struct ringtap_profile *profile)
{
	return !profile->symbolizer ||
	       jit_set_catch_up(&symbolizer_locations(profile->symbolizer)->jit);
}

bool export_pprof(struct ringtap_profile *profile, const struct ringtap_export_options *options,
		  struct stream_writer *writer)
{
	AUTO(pprof_release) struct pprof pprof = { .profile = profile, .file = &writer->text };

	if (!pprof_catch_up(profile))
		return false;
	pprof_begin(&pprof, options);
	vector_for_each(bucket, &profile->buckets) {
		if (pprof.file->failed)
			return false;
		if (bucket_is_of(bucket, options->event))
			pprof_add_sample(&pprof, bucket);
		stream_writer_drain(writer);
	}
	pprof_end(&pprof);
	return !pprof.file->failed;
}
