/*
 * pprof's profile.proto. The fields of a message may come in any order, so each string, function
 * and location is written when it is first needed.
 *
 * A profile knows places in binaries and not addresses in processes. Each binary is therefore one
 * mapping that starts at 0, and a location's address is its offset in the file.
 */
#include "export/escape.h"
#include "export/formats.h"
#include "export/pprof_wire.h"
#include "export/subject.h"
#include "profile/profile.h"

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

struct pprof_mapping {
	const struct binary *binary;
	uint64_t limit;
	bool has_lines;
	bool has_inlines;
};

struct pprof {
	struct ringtap_profile *profile;
	struct buffer *file; /* its `failed` stands for every lack of memory here */
	struct intern_table strings;
	struct map string_numbers; /* a text's address -> its number + 1 */
	struct map function_ids;   /* by the numbers of its name and file */
	struct map location_ids;   /* by the symbolizer's number, or CUT_LOCATION */
	struct map mapping_ids;	   /* by the binary's index */
	VECTOR(struct pprof_mapping) mappings;
	/* Messages in the making. One of each kind can be under way at a time. */
	struct buffer sample, location, part, packed, text;
};

#define CUT_LOCATION UINT32_MAX

static void pprof_release(struct pprof *pprof)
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

static uint32_t string_by_content(struct pprof *pprof, const char *text)
{
	size_t known = pprof->strings.entries.count;
	uint32_t number = 0;

	pprof->file->failed |= !intern(&pprof->strings, text, strlen(text), &number);
	if (pprof->strings.entries.count > known) {
		add_escaped(&pprof->text, SYNTAX_PLAIN, text);
		wire_move(pprof->file, PROFILE_STRING, &pprof->text);
	}
	return number;
}

/* For text that stays where it is, which spares hashing a long name again and again. */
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

/* It has no system name, or pprof would shorten the name that all our other views show. */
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

static void describe_location(struct pprof *pprof, uint32_t number)
{
	struct symbolizer *symbolizer = pprof->profile->symbolizer;
	struct frames frames = profile_frames(pprof->profile, number);
	const struct location *location = &symbolizer_locations(symbolizer)->all.items[number];
	/* Other places are addresses, which would tell where the kernel or a heap lies. */
	uint64_t address = binary_has_file(location->binary) ? location->place : 0, id;

	assign_id(pprof, &pprof->mapping_ids, location->binary->index, &id);
	if (!frames.count || !vector_extend(&pprof->mappings, id)) {
		pprof->file->failed = true;
		return;
	}
	struct pprof_mapping *mapping = &pprof->mappings.items[id - 1];

	mapping->binary = location->binary;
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

static void add_sample(struct pprof *pprof, const struct tally *tally)
{
	const struct trie_node *nodes = pprof->profile->stacks.nodes.items;
	const struct origin *origin = tally->origin;

	for (uint32_t stack = tally->stack; stack; stack = nodes[stack].parent)
		buffer_add_uleb(&pprof->packed, location_of(pprof, nodes[stack].label));
	if (origin->status == RINGTAP_STACK_CUT)
		buffer_add_uleb(&pprof->packed, location_of(pprof, CUT_LOCATION));
	wire_move(&pprof->sample, SAMPLE_LOCATIONS, &pprof->packed);
	buffer_add_uleb(&pprof->packed, tally->cost.samples);
	buffer_add_uleb(&pprof->packed, tally->cost.weight);
	wire_move(&pprof->sample, SAMPLE_VALUES, &pprof->packed);
	/* Ids are numbers, since Pyroscope starts a series for each value of a label of text. */
	add_label(pprof, "thread", LABEL_TEXT,
		  string_of(pprof, *origin->comm ? origin->comm : "[unnamed]"));
	add_label(pprof, "pid", LABEL_NUMBER, origin->pid);
	add_label(pprof, "tid", LABEL_NUMBER, origin->tid);
	wire_move(pprof->file, PROFILE_SAMPLE, &pprof->sample);
}

static void add_mapping(struct pprof *pprof, const struct pprof_mapping *mapping)
{
	struct buffer *part = &pprof->part;
	char build_id[BUILD_ID_TEXT_SIZE];

	build_id_format(&mapping->binary->build_id, build_id);
	wire_number(part, MAPPING_ID, (uint64_t)(mapping - pprof->mappings.items) + 1);
	wire_number(part, MAPPING_LIMIT, mapping->limit);
	wire_number(part, MAPPING_FILE, string_of(pprof, mapping->binary->path));
	wire_number(part, MAPPING_BUILD_ID, string_by_content(pprof, build_id));
	wire_number(part, MAPPING_HAS_FUNCTIONS, true);
	wire_number(part, MAPPING_HAS_FILES, mapping->has_lines);
	wire_number(part, MAPPING_HAS_LINES, mapping->has_lines);
	wire_number(part, MAPPING_HAS_INLINES, mapping->has_inlines);
	wire_move(pprof->file, PROFILE_MAPPING, part);
}

static bool is_program(const struct binary *binary)
{
	return binary_has_file(binary) && binary->path[0] == '/' &&
	       !ends_with(binary->path, ".so") && !strstr(binary->path, ".so.");
}

/* Readers take the first mapping for the program. */
static void add_mappings(struct pprof *pprof)
{
	vector_for_each(mapping, &pprof->mappings)
		if (is_program(mapping->binary))
			add_mapping(pprof, mapping);
	vector_for_each(mapping, &pprof->mappings)
		if (!is_program(mapping->binary))
			add_mapping(pprof, mapping);
}

static void add_type(struct pprof *pprof, unsigned field, const char *name, const char *unit)
{
	wire_number(&pprof->part, TYPE_NAME, string_by_content(pprof, name));
	wire_number(&pprof->part, TYPE_UNIT, string_by_content(pprof, unit));
	wire_move(pprof->file, field, &pprof->part);
}

static void add_types(struct pprof *pprof, struct subject subject)
{
	static const char *const times[] = { [RINGTAP_MEASURE_CPU_TIME] = "cpu",
					     [RINGTAP_MEASURE_WAITING_TIME] = "off_cpu",
					     [RINGTAP_MEASURE_WALL_TIME] = "wall" };
	const char *unit = subject.measure->is_time ? subject.measure->unit : "count";
	char name[256];

	snprintf(name, sizeof(name), "%s", times[subject.measure->kind] ?: subject.event ?: "events");
	/* Pyroscope joins types with colons, and makes a metric's name of this one. */
	for (char *at = name; (at = strpbrk(at, ":-/=,.")); at++)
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

bool export_pprof(struct ringtap_profile *profile, const struct ringtap_export_options *options,
		  struct output *output)
{
	AUTO(pprof_release) struct pprof pprof = { .profile = profile, .file = &output->text };

	string_of(&pprof, ""); /* the format's string 0 */
	add_types(&pprof, subject_of(options));
	wire_number(pprof.file, PROFILE_TIME, subject_of(options).date);
	wire_number(pprof.file, PROFILE_DURATION, options->duration);
	if (options->title)
		wire_number(pprof.file, PROFILE_COMMENT, string_of(&pprof, options->title));
	if (options->subtitle)
		wire_number(pprof.file, PROFILE_COMMENT, string_of(&pprof, options->subtitle));
	add_warnings(&pprof, options);
	vector_for_each(tally, &profile->tallies) {
		if (pprof.file->failed)
			return false;
		if (tally_is_of(tally, options->event))
			add_sample(&pprof, tally);
		output_drain(output);
	}
	if (!pprof.file->failed)
		add_mappings(&pprof);
	return !pprof.file->failed;
}
