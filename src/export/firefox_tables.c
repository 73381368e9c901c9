#include "export/firefox_tables.h"

#include "export/escape.h"
#include "export/palette.h"

/* Every cell of a row is a uint32_t, and this marks a cell without a value. */
#define ABSENT UINT32_MAX

struct frame_row {
	uint32_t function, line, inline_depth, category;
};

struct function_row {
	uint32_t name, file, resource;
};

struct resource_row {
	uint32_t library, name;
};

void firefox_tables_release(struct firefox_tables *tables)
{
	trie_release(&tables->stacks);
	map_release(&tables->stack_nodes);
	intern_release(&tables->frames);
	intern_release(&tables->functions);
	intern_release(&tables->resources);
	intern_release(&tables->strings);
	vector_release(&tables->path);
}

const struct binary *firefox_library(const struct intern_table *libraries, size_t index)
{
	return *(const struct binary *const *)intern_at(libraries, (uint32_t)index);
}

void firefox_add_string(struct buffer *json, const char *before, const char *text)
{
	add_text(json, before);
	add_text(json, "\"");
	add_escaped(json, SYNTAX_JSON, text);
	add_text(json, "\"");
}

static bool intern_pointer(struct intern_table *table, const void *pointer, uint32_t *index)
{
	*index = ABSENT;
	return !pointer || intern(table, (const void *)&pointer, sizeof(pointer), index);
}

static bool find_resource(struct firefox_tables *tables, const struct binary *binary,
			  uint32_t *index)
{
	struct resource_row row;

	return intern_pointer(tables->libraries, binary, &row.library) &&
	       intern_pointer(&tables->strings, binary->name, &row.name) &&
	       intern(&tables->resources, &row, sizeof(row), index);
}

static bool is_in_own_file(const struct ringtap_frame *frame)
{
	const char *own = frame->identity->file;

	return own && !strcmp(basename(own), basename(frame->file));
}

bool firefox_find_files(struct ringtap_profile *profile, struct map *files)
{
	for (size_t node = 1; node < profile->stacks.nodes.count; node++) {
		struct frames frames =
			profile_frames(profile, profile->stacks.nodes.items[node].label);

		for (uint32_t i = 0; i < frames.count; i++) {
			const struct ringtap_frame *frame = &frames.items[i];
			const uintptr_t key = (uintptr_t)frame->identity;
			const char *known = map_pointer(files, key);

			if (frame->file && frame->file != known &&
			    (!known || is_in_own_file(frame)) &&
			    !map_set_pointer(files, key, (void *)frame->file))
				return false;
		}
	}
	return true;
}

static enum firefox_category category_of(const struct ringtap_frame *frame)
{
	switch (frame_kind_of(
		&(struct ringtap_node){ .kind = RINGTAP_NODE_FUNCTION, .frame = frame })) {
	case KIND_STATE:
		return FIREFOX_OTHER;
	case KIND_KERNEL:
		return FIREFOX_KERNEL;
	case KIND_MANAGED:
		return FIREFOX_MANAGED;
	case KIND_JIT:
		return FIREFOX_JIT;
	default:
		return FIREFOX_USER;
	}
}

/* The child of `node` for the frame, or 0 if memory ran out. */
static uint32_t enter_frame(struct firefox_tables *tables, uint32_t node,
			    const struct ringtap_frame *frame, uint32_t resource, uint32_t depth)
{
	const char *file = map_pointer(tables->files, (uintptr_t)frame->identity);
	struct function_row function = { .resource = resource };
	struct frame_row row = {
		.line = frame->line && frame->file == file ? frame->line : ABSENT,
		.inline_depth = depth,
		.category = resource == ABSENT ? FIREFOX_OTHER : category_of(frame),
	};
	uint32_t index;

	if (!intern_pointer(&tables->strings, frame->function, &function.name) ||
	    !intern_pointer(&tables->strings, file, &function.file) ||
	    !intern(&tables->functions, &function, sizeof(function), &row.function) ||
	    !intern(&tables->frames, &row, sizeof(row), &index))
		return 0;
	return trie_child(&tables->stacks, node, index);
}

static uint32_t enter_location(struct firefox_tables *tables, uint32_t node, uint32_t location)
{
	struct symbolizer *symbolizer = tables->profile->symbolizer;
	struct frames frames = profile_frames(tables->profile, location);
	uint32_t resource;

	if (!frames.count ||
	    !find_resource(tables, symbolizer_locations(symbolizer)->all.items[location].binary,
			   &resource))
		return 0;
	for (uint32_t depth = 0; depth < frames.count; depth++)
		if (!(node = enter_frame(tables, node, &frames.items[frames.count - 1 - depth],
					 resource, depth)))
			return 0;
	return node;
}

bool firefox_tables_stack(struct firefox_tables *tables, const struct bucket *bucket,
			  uint32_t *index)
{
	static const struct ringtap_frame cut = { .function = "[cut]" };
	const struct trie_node *steps = tables->profile->stacks.nodes.items;
	const bool is_cut = bucket->attributes->status == RINGTAP_STACK_CUT;
	uint32_t node = 0;

	if (!trie_init(&tables->stacks))
		return false;
	for (uint32_t stack = bucket->stack; stack && !node; stack = steps[stack].parent) {
		node = (uint32_t)map_number(&tables->stack_nodes, pair_key(stack, is_cut));
		if (!node && !vector_push(&tables->path, stack))
			return false;
	}
	if (!node && is_cut && !(node = enter_frame(tables, 0, &cut, ABSENT, 0)))
		return false;
	while (tables->path.count) {
		uint32_t stack = tables->path.items[--tables->path.count];

		node = enter_location(tables, node, steps[stack].label);
		if (!node || !map_set_number(&tables->stack_nodes, pair_key(stack, is_cut), node))
			return false;
	}
	*index = node - 1;
	return true;
}

struct column {
	const char *name;
	size_t offset;	    /* in a row, or CONSTANT */
	const char *absent; /* the JSON for ABSENT, and for each cell of a constant column */
};

#define CONSTANT SIZE_MAX

struct stack_row {
	uint32_t prefix, frame, category;
};

static const struct column stack_columns[] = {
	{ "prefix", offsetof(struct stack_row, prefix), "null" },
	{ "frame", offsetof(struct stack_row, frame), "null" },
	{ "category", offsetof(struct stack_row, category), "null" },
	{ "subcategory", CONSTANT, "0" },
	{ 0 },
};

static const struct column frame_columns[] = {
	{ "func", offsetof(struct frame_row, function), "null" },
	{ "line", offsetof(struct frame_row, line), "null" },
	{ "inlineDepth", offsetof(struct frame_row, inline_depth), "0" },
	{ "category", offsetof(struct frame_row, category), "null" },
	{ "subcategory", CONSTANT, "0" },
	{ "address", CONSTANT, "-1" },
	{ "column", CONSTANT, "null" },
	{ "nativeSymbol", CONSTANT, "null" },
	{ "innerWindowID", CONSTANT, "null" },
	{ "implementation", CONSTANT, "null" },
	{ 0 },
};

static const struct column function_columns[] = {
	{ "name", offsetof(struct function_row, name), "null" },
	{ "fileName", offsetof(struct function_row, file), "null" },
	{ "resource", offsetof(struct function_row, resource), "-1" },
	{ "isJS", CONSTANT, "false" },
	{ "relevantForJS", CONSTANT, "false" },
	{ "lineNumber", CONSTANT, "null" },
	{ "columnNumber", CONSTANT, "null" },
	{ 0 },
};

static const struct column resource_columns[] = {
	{ "lib", offsetof(struct resource_row, library), "null" },
	{ "name", offsetof(struct resource_row, name), "null" },
	{ "host", CONSTANT, "null" },
	{ "type", CONSTANT, "1" }, /* a library */
	{ 0 },
};

static void write_table(struct stream_writer *writer, const char *name,
			const struct column *columns, const struct interned *rows, size_t count)
{
	buffer_printf(&writer->text, ",\n\"%s\":{\"length\":%zu", name, count);
	for (const struct column *column = columns; column->name; column++) {
		buffer_printf(&writer->text, ",\"%s\":[", column->name);
		for (size_t i = 0; i < count; i++) {
			uint32_t cell =
				column->offset == CONSTANT
					? ABSENT
					: load_u32((const char *)rows[i].bytes + column->offset);

			if (i)
				add_text(&writer->text, ",");
			if (cell == ABSENT)
				add_text(&writer->text, column->absent);
			else
				add_number(&writer->text, cell);
			stream_writer_drain(writer);
		}
		add_text(&writer->text, "]");
	}
	add_text(&writer->text, "}");
}

static bool write_stacks(const struct firefox_tables *tables, struct stream_writer *writer)
{
	/* The root is not a stack, and a thread without samples has no root. */
	size_t count = MAX(tables->stacks.nodes.count, 1) - 1;
	AUTO_FREE struct stack_row *cells = calloc(count + 1, sizeof(*cells));
	AUTO_FREE struct interned *rows = calloc(count + 1, sizeof(*rows));

	if (!cells || !rows)
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct trie_node *node = &tables->stacks.nodes.items[i + 1];
		const struct frame_row *frame = intern_at(&tables->frames, node->label);

		cells[i] = (struct stack_row){ node->parent ? node->parent - 1 : ABSENT,
					       node->label, frame->category };
		rows[i].bytes = &cells[i];
	}
	write_table(writer, "stackTable", stack_columns, rows, count);
	return true;
}

bool firefox_tables_write(struct firefox_tables *tables, struct stream_writer *writer)
{
	write_table(writer, "frameTable", frame_columns, tables->frames.entries.items,
		    tables->frames.entries.count);
	write_table(writer, "funcTable", function_columns, tables->functions.entries.items,
		    tables->functions.entries.count);
	write_table(writer, "resourceTable", resource_columns, tables->resources.entries.items,
		    tables->resources.entries.count);
	add_text(&writer->text, ",\n\"stringArray\":[");
	for (uint32_t i = 0; i < tables->strings.entries.count; i++) {
		firefox_add_string(&writer->text, i ? "," : "",
				   *(const char *const *)intern_at(&tables->strings, i));
		stream_writer_drain(writer);
	}
	add_text(&writer->text, "]");
	return write_stacks(tables, writer);
}
