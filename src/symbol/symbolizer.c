#include "symbol/symbolizer.h"

#include "base/intern.h"
#include "binary/debug_file.h"
#include "symbol/demangle.h"
#include "symbol/named_binaries.h"
#include "symbol/suffix.h"

struct symbolizer {
	struct locations *locations;
	struct log log;
	struct stored_frames stored;
	struct source_frames sources; /* of the location that is being named */
	VECTOR(struct ringtap_nameless_binary *) nameless;
	struct named_binaries binaries;
	VECTOR(struct frames) frames;	/* by location; empty until asked for */
	VECTOR(struct frames) labelled; /* likewise */
	size_t named_count;		/* all locations below this have their frames */
	struct identities identities;
	struct intern_table texts;
	struct arena memory;
};

struct symbolizer *symbolizer_new(const struct process_table *processes, const struct log *log)
{
	AUTO_FREE struct symbolizer *symbolizer = calloc(1, sizeof(*symbolizer));

	if (!symbolizer || !(symbolizer->locations = locations_new(processes)))
		return NULL;
	symbolizer->locations->names_jit = true;
	symbolizer->log = *log;
	symbolizer->identities.texts = &symbolizer->texts;
	symbolizer->stored.texts = &symbolizer->texts;
	symbolizer->binaries = (struct named_binaries){ symbolizer->locations, &symbolizer->stored,
							.dwarf.texts = &symbolizer->texts };
	return take(symbolizer);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	named_binaries_release(&symbolizer->binaries);
	stored_frames_release(&symbolizer->stored);
	vector_release(&symbolizer->frames);
	vector_release(&symbolizer->labelled);
	identities_release(&symbolizer->identities);
	vector_release(&symbolizer->nameless);
	vector_release(&symbolizer->sources.all);
	intern_release(&symbolizer->texts);
	arena_release(&symbolizer->memory);
	locations_free(symbolizer->locations);
	free(symbolizer);
}

struct locations *symbolizer_locations(struct symbolizer *symbolizer)
{
	return symbolizer->locations;
}

struct stored_frames *symbolizer_stored_frames(struct symbolizer *symbolizer)
{
	return &symbolizer->stored;
}

void symbolizer_use_dwarf(struct symbolizer *symbolizer, bool inlines, bool lines)
{
	symbolizer->binaries.dwarf = (struct inlines_options){ inlines, lines, &symbolizer->texts };
	symbolizer->locations->jit.reads_lines = lines;
}

const struct ringtap_nameless_binary *symbolizer_nameless(const struct symbolizer *symbolizer,
							  uint32_t index)
{
	return index < symbolizer->nameless.count ? symbolizer->nameless.items[index] : NULL;
}

bool symbolizer_adopt_names(void *context, struct binary *binary, struct symbol_table *table)
{
	struct symbolizer *symbolizer = context;
	struct named_binary *named = named_binaries_find(&symbolizer->binaries, binary);

	if (!named)
		return false;
	symbol_table_release(&named->stored);
	named->stored = *table;
	*table = (struct symbol_table){ 0 };
	/* The binary may be gone, but no Go program runs without its runtime. */
	vector_for_each(symbol, &named->stored.symbols)
		named->labels.is_go |=
			starts_with(symbol_name(&named->stored, symbol), "runtime.") &&
			!suffixes_of(symbol_name(&named->stored, symbol)).is_clone;
	return true;
}

/* Some JITs map a memfd twice, to write through one and run the other. */
static bool is_generated(const struct named_binary *named)
{
	const struct binary *binary = named->names.binary;

	return binary->kind == BINARY_ANONYMOUS ||
	       (binary->pid && starts_with(binary->path, "/memfd:") && !named->names.image &&
		!named->stored.symbols.count);
}

/* Returns false if memory ran out. */
static bool find_function(struct symbolizer *symbolizer, struct named_binary *binary,
			  uint64_t place, struct function *function)
{
	const struct map *places =
		&symbolizer->locations->by_binary.items[binary->names.binary->index];
	const struct symbol *symbol = symbol_table_find(&binary->stored, place);

	struct function found;

	*function = (struct function){ .start = place, .name = "" };
	if (symbol)
		*function = symbol_function(&binary->stored, symbol);
	/* Where the recorder knew only a function's bounds, a debug file may be at hand by now. */
	if (*function->name)
		return true;
	if (!names_prepare(&binary->names, places, place))
		return false;
	binary->labels.is_go |= binary->names.image && binary->names.image->is_go;
	binary->labels.is_generated = is_generated(binary);
	if (names_find(&binary->names, place, !symbol, &found))
		*function = found;
	return true;
}

static bool list_nameless(struct symbolizer *symbolizer, const struct binary *binary,
			  enum ringtap_nameless_cause cause)
{
	struct ringtap_nameless_binary *entry = arena_allocate(&symbolizer->memory, sizeof(*entry));
	char id[BUILD_ID_TEXT_SIZE];

	if (!entry)
		return false;
	*entry = (struct ringtap_nameless_binary){ .path = binary->path, .cause = cause };
	if (cause == RINGTAP_NAMELESS_GENERATED) {
		const char *runtime = map_pointer(&symbolizer->locations->runtimes, binary->index);

		entry->pid = binary->pid;
		entry->runtime = runtime && *runtime ? runtime : NULL;
	}
	build_id_format(&binary->build_id, id);
	return (!*id || (entry->build_id = intern_text(&symbolizer->texts, id))) &&
	       vector_push(&symbolizer->nameless, entry);
}

/* Lists a binary with an unnamed place, if better files would help. False if memory ran out. */
static bool note_unnamed(struct symbolizer *symbolizer, struct named_binary *named)
{
	static const enum ringtap_nameless_cause causes[] = {
		[ABSENCE_NONE] = RINGTAP_NAMELESS_STRIPPED,
		[ABSENCE_MISSING] = RINGTAP_NAMELESS_MISSING,
		[ABSENCE_REPLACED] = RINGTAP_NAMELESS_REPLACED,
		[ABSENCE_NOT_ELF] = RINGTAP_NAMELESS_NOT_ELF,
	};
	struct binary *binary = named->names.binary;

	if (named->has_unnamed)
		return true;
	named->has_unnamed = true;
	if (binary->kind == BINARY_KERNEL && !named->stored.symbols.count &&
	    !named->names.table.symbols.count)
		return list_nameless(symbolizer, binary, RINGTAP_NAMELESS_OTHER_KERNEL);
	if (named->labels.is_generated)
		return jit_set_has_names(named->names.jit, binary->pid) ||
		       list_nameless(symbolizer, binary, RINGTAP_NAMELESS_GENERATED);
	if (binary->kind != BINARY_FILE)
		return true;
	AUTO(image_release)
	struct image *image = binary_store_richest_image(named->names.store, binary);
	AUTO(image_release)
	struct image *symbols =
		image ? debug_file_find(binary_store_search(named->names.store), image, ".symtab")
		      : NULL;

	return symbols ||
	       list_nameless(symbolizer, binary, causes[image ? ABSENCE_NONE : binary->absence]);
}

/* Sets `sources` to at least one frame. Returns false if memory ran out. */
static bool find_sources(struct symbolizer *symbolizer, struct named_binary *named, uint64_t place)
{
	const struct stored_place *stored =
		stored_frames_find(&symbolizer->stored, named->names.binary, place);

	return stored ? stored_place_copy(stored, &symbolizer->binaries.dwarf, &symbolizer->sources)
		      : sources_find(&named->sources, place, &symbolizer->sources);
}

/*
 * DWARF knows a function's inlined copies and its declaration, so it decides who the symbol's
 * function is, unless it speaks of an alias.
 */
static const struct ringtap_function *identity_of(struct symbolizer *symbolizer,
						  const struct binary *binary,
						  const struct description *by_symbol,
						  const struct description *by_dwarf)
{
	struct description description =
		by_dwarf && (!by_dwarf->name || by_dwarf->name == by_symbol->name) ? *by_dwarf
										   : *by_symbol;

	description.name = by_symbol->name;
	if (by_dwarf && by_dwarf->file)
		description.file = by_dwarf->file;
	return identities_find(&symbolizer->identities, binary, &description, by_symbol->signature);
}

/* One frame for each of `sources`, which are like the outermost in all but function and line. */
static struct frames expand(struct symbolizer *symbolizer, const struct binary *binary,
			    const struct ringtap_frame *outermost, struct symbol_label *label)
{
	size_t count = symbolizer->sources.all.count;
	struct ringtap_frame *frames = arena_allocate(&symbolizer->memory, count * sizeof(*frames));

	for (size_t i = 0; frames && i < count; i++) {
		const struct source_frame *source = &symbolizer->sources.all.items[i];

		frames[i] = *outermost;
		frames[i].file = source->at.file;
		frames[i].line = source->at.line;
		if (i + 1 < count) {
			frames[i].function = source->function->name;
			frames[i].kind = RINGTAP_KIND_INLINED;
			frames[i].flags = RINGTAP_FRAME_INLINED |
					  (outermost->flags & ~(uint32_t)RINGTAP_FRAME_UNNAMED);
		}
		const bool is_plain = i + 1 == count && !source->function;

		if (is_plain && !label->identity)
			label->identity = identity_of(symbolizer, binary, &label->function, NULL);
		frames[i].identity =
			is_plain ? label->identity
				 : identity_of(symbolizer, binary,
					       i + 1 < count ? source->function : &label->function,
					       source->function);
		if (!frames[i].identity)
			return (struct frames){ 0 };
	}
	return (struct frames){ frames, frames ? (uint32_t)count : 0 };
}

static enum ringtap_frame_kind kind_of(const struct location *location,
				       const struct named_binary *named, const char *name)
{
	if (location->is_state)
		return RINGTAP_KIND_STATE;
	if (location->in_kernel)
		return RINGTAP_KIND_KERNEL;
	if (!named->labels.is_generated)
		return RINGTAP_KIND_NATIVE;
	/* CPython names a trampoline after the function that it enters the interpreter for. */
	return starts_with(name, "py::") ? RINGTAP_KIND_INTERPRETED : RINGTAP_KIND_GENERATED;
}

static struct frames name_managed(struct symbolizer *symbolizer, const struct binary *binary,
				  const struct managed_frame *managed)
{
	struct intern_table *texts = &symbolizer->texts;
	struct description function = {
		.name = intern_text(texts, managed->name),
		.signature = *managed->signature ? intern_text(texts, managed->signature) : NULL,
		.variant = hash_bytes(managed->file, strlen(managed->file)) + managed->first_line,
		.file = *managed->file ? intern_text(texts, managed->file) : NULL,
		.line = managed->first_line,
	};
	struct ringtap_frame frame = {
		.function = function.name,
		.binary = binary->name,
		.path = binary->path,
		.file = function.file,
		.line = managed->line,
		.flags = RINGTAP_FRAME_MANAGED,
		.kind = managed->is_compiled ? RINGTAP_KIND_GENERATED : RINGTAP_KIND_INTERPRETED,
	};

	if (!function.name || (*managed->signature && !function.signature) ||
	    (*managed->file && !function.file) ||
	    !(frame.identity = identities_find(&symbolizer->identities, binary, &function, NULL)))
		return (struct frames){ 0 };
	const struct ringtap_frame *copy = arena_copy(&symbolizer->memory, &frame, sizeof(frame));

	return (struct frames){ copy, copy != NULL };
}

static struct frames name_location(struct symbolizer *symbolizer, const struct location *location)
{
	const struct managed_frame *managed =
		location->binary->kind == BINARY_OTHER && !location->is_unmapped
			? managed_names_find(symbolizer->locations->managed, location->place)
			: NULL;

	if (managed)
		return name_managed(symbolizer, location->binary, managed);
	struct named_binary *binary = named_binaries_find(&symbolizer->binaries, location->binary);
	struct symbol_label *label;
	struct function function;

	if (!binary || !find_function(symbolizer, binary, location->place, &function) ||
	    !(label = symbol_labels_find(&binary->labels, &function, location->in_kernel)))
		return (struct frames){ 0 };
	const struct ringtap_frame frame = {
		.function = label->text,
		.binary = location->binary->name,
		.path = location->binary->path,
		.flags = (location->in_kernel ? RINGTAP_FRAME_KERNEL : 0U) |
			 (location->is_unmapped ? RINGTAP_FRAME_UNMAPPED : 0U) |
			 (*function.name ? 0U : RINGTAP_FRAME_UNNAMED) |
			 (location->binary->kind == BINARY_ANONYMOUS ? RINGTAP_FRAME_JIT : 0U),
		.offset = names_offset(&binary->names, location->place),
		.function_offset = location->place - function.start,
		.kind = kind_of(location, binary, function.name),
	};

	if ((!*function.name && !note_unnamed(symbolizer, binary)) ||
	    !find_sources(symbolizer, binary, location->place) ||
	    binary_store_ran_out_of_memory(binary->names.store))
		return (struct frames){ 0 };
	binary_store_tell_reader(binary->names.store);
	return expand(symbolizer, location->binary, &frame, label);
}

struct frames symbolizer_frames(struct symbolizer *symbolizer, uint32_t location)
{
	if (!vector_extend(&symbolizer->frames, symbolizer->locations->all.count))
		return (struct frames){ 0 };
	struct frames *frames = &symbolizer->frames.items[location];

	if (!frames->count)
		*frames = name_location(symbolizer, &symbolizer->locations->all.items[location]);
	return *frames;
}

/* Frames that callers hold never change, so those whose labels are out of date are copied. */
static struct frames relabel(struct symbolizer *symbolizer, struct frames frames)
{
	struct ringtap_frame *copies = NULL;

	for (uint32_t i = 0; i < frames.count; i++) {
		const char *label =
			identities_label(&symbolizer->identities, frames.items[i].identity);

		if (likely(label == frames.items[i].function))
			continue;
		if (!copies)
			frames.items = copies = arena_copy(&symbolizer->memory, frames.items,
							   frames.count * sizeof(*copies));
		if (!label || !copies)
			return (struct frames){ 0 };
		copies[i].function = label;
	}
	return frames;
}

bool symbolizer_foresee(struct symbolizer *symbolizer)
{
	return named_binaries_foresee(&symbolizer->binaries);
}

bool symbolizer_name_all(struct symbolizer *symbolizer)
{
	const size_t count = symbolizer->locations->all.count;

	if (symbolizer->named_count < count && !named_binaries_prepare(&symbolizer->binaries))
		return false;
	for (; symbolizer->named_count < count; symbolizer->named_count++)
		if (!symbolizer_frames(symbolizer, (uint32_t)symbolizer->named_count).count)
			return false;
	return true;
}

struct frames symbolizer_labelled_frames(struct symbolizer *symbolizer, uint32_t location)
{
	if (!symbolizer_name_all(symbolizer) ||
	    !vector_extend(&symbolizer->labelled, symbolizer->locations->all.count))
		return (struct frames){ 0 };
	struct frames *frames = &symbolizer->labelled.items[location];

	return *frames = relabel(symbolizer,
				 frames->count ? *frames : symbolizer->frames.items[location]);
}

bool symbolizer_has_inlines(struct symbolizer *symbolizer, uint32_t location)
{
	const struct location *at = &symbolizer->locations->all.items[location];

	return symbolizer->binaries.dwarf.calls && binary_has_file(at->binary) &&
	       (stored_frames_find(&symbolizer->stored, at->binary, at->place) ||
		sources_know_calls(&named_binaries_find(&symbolizer->binaries, at->binary)->sources,
				   at->place));
}

bool symbolizer_narrow(struct symbolizer *symbolizer, uint32_t *location,
		       bool (*keeps)(void *context, const struct ringtap_frame *frame),
		       void *context)
{
	const struct frames all = symbolizer_frames(symbolizer, *location);
	struct locations *locations = symbolizer->locations;
	struct ringtap_frame *kept = arena_allocate(&symbolizer->memory, all.count * sizeof(*kept));
	uint32_t count = 0;

	if (!all.count || !kept)
		return false;
	for (uint32_t i = 0; i < all.count; i++)
		if (keeps(context, &all.items[i]))
			kept[count++] = all.items[i];
	if (!count)
		*location = NO_LOCATION;
	if (!count || count == all.count)
		return true;
	/* The outermost that is left stands for the code at the address. */
	kept[count - 1].flags &= ~(uint32_t)RINGTAP_FRAME_INLINED;
	kept[count - 1].kind = all.items[all.count - 1].kind;

	const struct location copy = locations->all.items[*location];

	*location = (uint32_t)locations->all.count;
	if (!vector_extend(&symbolizer->frames, *location + (size_t)1) ||
	    !vector_push(&locations->all, copy))
		return false;
	symbolizer->frames.items[*location] = (struct frames){ kept, count };
	return true;
}

const struct names *symbolizer_names(struct symbolizer *symbolizer, struct binary *binary,
				     uint64_t place)
{
	struct named_binary *named = named_binaries_find(&symbolizer->binaries, binary);

	return named && names_prepare(&named->names,
				      &symbolizer->locations->by_binary.items[binary->index], place)
		       ? &named->names
		       : NULL;
}

const char *symbolizer_function_at(struct symbolizer *symbolizer, const struct location *location,
				   struct function *bounds)
{
	struct named_binary *named = named_binaries_find(&symbolizer->binaries, location->binary);
	const struct symbol_label *label =
		named && find_function(symbolizer, named, location->place, bounds)
			? symbol_labels_find(&named->labels, bounds, location->in_kernel)
			: NULL;

	return label ? label->text : NULL;
}

bool symbolizer_name_data(struct symbolizer *symbolizer, const struct location *location,
			  uint64_t address, const char **name)
{
	struct names *names =
		(struct names *)symbolizer_names(symbolizer, location->binary, location->place);
	AUTO_FREE char *demangled = NULL;

	return names && names_find_data(names, address, name) &&
	       (!*name || (demangle(*name, &demangled) &&
			   (*name = intern_text(&symbolizer->texts, demangled ?: *name))));
}

bool symbolizer_find_sources(struct symbolizer *symbolizer, struct binary *binary, uint64_t place,
			     struct source_frames *frames)
{
	const struct inlines_options all = { true, true, &symbolizer->texts };
	const struct stored_place *stored = stored_frames_find(&symbolizer->stored, binary, place);
	struct named_binary *named = named_binaries_find(&symbolizer->binaries, binary);

	if (!named)
		return false;
	struct sources *sources =
		symbolizer->binaries.dwarf.calls && symbolizer->binaries.dwarf.lines
			? &named->sources
			: &named->full_sources;

	/* What is stored covers only the sampled places, and would not match their neighbours. */
	return sources_find(sources, place, frames) &&
	       (!stored || sources_know_calls(sources, place) ||
		stored_place_copy(stored, &all, frames));
}
