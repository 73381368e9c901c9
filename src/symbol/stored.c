#include "symbol/stored.h"

#include <zstd.h>

#include "format/private.h"
#include "symbol/names.h"
#include "symbol/sort.h"
#include "symbol/sources.h"

enum {
	COMPRESSION_LEVEL = 3
};

/* A footer in the making. */
struct encoding {
	struct binary_store *store;
	struct buffer plain;
	struct intern_table texts;
	struct source_frames found; /* at one place */
	uint64_t items;		    /* see STORED_ITEM_LIMIT */
	/* What the footer that is being renewed has. */
	VECTOR(struct symbol_table) earlier_functions; /* by the index of their binary */
	struct stored_frames earlier_frames;
};

static void encoding_release(struct encoding *encoding)
{
	buffer_release(&encoding->plain);
	intern_release(&encoding->texts);
	vector_release(&encoding->found.all);
	vector_for_each(table, &encoding->earlier_functions)
		symbol_table_release(table);
	vector_release(&encoding->earlier_functions);
	stored_frames_release(&encoding->earlier_frames);
}

/* Where the frames of a file's places may come from. */
enum reach {
	NO_FRAMES,
	WITHOUT_DWARF,
	WITH_DWARF
};

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct function *)a)->start, ((const struct function *)b)->start);
}

/* What is stored of one binary. */
struct entry {
	VECTOR(struct function) functions;
	struct map starts;   /* of those, for a binary that is no JIT's */
	struct buffer times; /* of a JIT's functions */
	struct frame_encoder frames;
};

static void entry_release(struct entry *entry)
{
	vector_release(&entry->functions);
	map_release(&entry->starts);
	buffer_release(&entry->times);
	frame_encoder_release(&entry->frames);
}

/* Numbers come before all the names, since like things compress better together. */
static void encode_entry(struct encoding *encoding, const struct binary *binary,
			 const struct entry *entry)
{
	struct buffer *plain = &encoding->plain;
	const struct function *functions = entry->functions.items;
	size_t count = entry->functions.count, size_at = plain->size;

	if (!count)
		return;
	buffer_add_u64(plain, 0);
	buffer_add_uleb(plain, binary->kind);
	buffer_add_string(plain, binary->path);
	buffer_add_uleb(plain, binary->build_id.size);
	buffer_add(plain, binary->build_id.bytes, binary->build_id.size);
	buffer_add_uleb(plain, binary->inode);
	buffer_add_uleb(plain, (uint32_t)binary->pid);
	buffer_add_uleb(plain, count);
	for (size_t i = 0; i < count; i++) {
		buffer_add_uleb(plain, functions[i].start - (i ? functions[i - 1].start : 0));
		buffer_add_uleb(plain, functions[i].size);
	}
	for (size_t i = 0; i < count; i++)
		buffer_add_string(plain, functions[i].name);
	if (entry->times.size)
		buffer_add(plain, entry->times.bytes, entry->times.size);
	for (size_t i = 0; binary_has_file(binary) && i < count; i++) {
		buffer_add_uleb(plain, functions[i].unit);
		if (functions[i].unit)
			buffer_add_string(plain, functions[i].unit_name);
	}
	if (binary_has_file(binary))
		buffer_add_uleb(plain, binary->edition);
	frame_encoder_finish(&entry->frames, &encoding->items, plain);
	uint64_t size = plain->size - size_at - sizeof(size);

	buffer_patch(plain, size_at, &size, sizeof(size));
}

/* In order, one look-up finds in the cache what the last one touched. */
static bool sort_places(const struct map *places, struct symbol_table *sorted)
{
	map_for_each(slot, places)
		if (!vector_push(&sorted->symbols, (struct symbol){ .start = slot->key }))
			return false;
	symbols_sort(sorted->symbols.items, sorted->symbols.count);
	return true;
}

static bool add_function(struct entry *entry, struct function function)
{
	return map_number(&entry->starts, function.start) ||
	       (map_set_number(&entry->starts, function.start, 1) &&
		vector_push(&entry->functions, function));
}

/* As for a reader, an earlier name goes first, and earlier bounds go last. */
static bool add_functions(struct names *names, const struct map *places,
			  const struct symbol_table *sorted, const struct symbol_table *earlier,
			  struct entry *entry)
{
	struct function function;

	/*
	 * The kernel's functions are loaded for all places at once, and a file's as they are met.
	 */
	if (places->count && !names_prepare(names, places, map_next(places, 0)->key))
		return false;
	vector_for_each(place, &sorted->symbols) {
		const struct symbol *known = symbol_table_find(earlier, place->start);

		if (known && *symbol_name(earlier, known))
			continue;
		if (binary_has_file(names->binary) && !names_prepare(names, places, place->start))
			return false;
		if (names_find(names, place->start, !known, &function) &&
		    !add_function(entry, function))
			return false;
	}
	vector_for_each(symbol, &earlier->symbols)
		if (!add_function(entry, symbol_function(earlier, symbol)))
			return false;
	vector_sort(&entry->functions, compare_starts);
	return true;
}

/* Earlier frames stay unless those at hand say more: a part of the DWARF may be gone by now. */
static bool add_frames(struct encoding *encoding, struct sources *sources, uint64_t place,
		       struct entry *entry)
{
	const struct stored_place *earlier =
		stored_frames_find(&encoding->earlier_frames, sources->binary, place);
	struct source_frames *found = &encoding->found;

	if (!sources_find(sources, place, found))
		return false;
	const bool is_known = sources_know_calls(sources, place);

	if (earlier &&
	    (!is_known || earlier->count > found->all.count || !vector_last(&found->all)->function))
		frame_encoder_add(&entry->frames, place, earlier->frames, earlier->count);
	else if (is_known)
		frame_encoder_add(&entry->frames, place, found->all.items, found->all.count);
	return true;
}

/* Sets `*has_frames`, unless that is NULL, to whether every place got its frames. */
static bool encode_binary(struct encoding *encoding, struct binary *binary,
			  const struct map *places, enum reach reach, bool *has_frames)
{
	AUTO(names_release) struct names names = { .store = encoding->store, .binary = binary };
	AUTO(sources_release)
	struct sources sources = { .store = encoding->store,
				   .binary = binary,
				   .options = { true, true, &encoding->texts },
				   .skips_dwarf = reach != WITH_DWARF };
	AUTO(entry_release) struct entry entry = { 0 };
	AUTO(symbol_table_release) struct symbol_table sorted = { 0 };
	const struct symbol_table none = { 0 };
	const struct symbol_table *earlier =
		binary->index < encoding->earlier_functions.count
			? &encoding->earlier_functions.items[binary->index]
			: &none;
	const uint64_t items_before = encoding->items;

	if (!sort_places(places, &sorted) ||
	    !add_functions(&names, places, &sorted, earlier, &entry))
		return false;
	vector_for_each(place, &sorted.symbols)
		if (reach != NO_FRAMES && binary_has_file(binary) &&
		    !add_frames(encoding, &sources, place->start, &entry))
			return false;
	encode_entry(encoding, binary, &entry);
	if (has_frames)
		*has_frames =
			encoding->items > items_before && entry.frames.place_count == places->count;
	return true;
}

/* Sets the marks of the functions that were ever at the addresses to 1 + their number as stored. */
static bool mark_holders(struct jit_code *code, const struct symbol_table *addresses,
			 uint32_t *marks)
{
	struct jit_holders holders;
	uint32_t marked = 0;

	vector_for_each(address, &addresses->symbols) {
		if (!jit_code_holders(code, address->start, &holders))
			return false;
		for (uint32_t i = 0; i < holders.count; i++)
			marks[holders.numbers[i]] = 1;
	}
	for (size_t i = 0; i < code->functions.count; i++)
		marks[i] = marks[i] ? ++marked : 0;
	return true;
}

static bool add_jit_lines(struct encoding *encoding, struct sources *sources, struct jit_code *code,
			  uint64_t address, const uint32_t *marks, struct entry *entry)
{
	struct source_frames *found = &encoding->found;
	struct jit_holders holders;

	if (!jit_code_holders(code, address, &holders))
		return false;
	for (uint32_t i = 0; i < holders.count; i++) {
		const uint32_t number = holders.numbers[i];
		const uint64_t offset = address - code->functions.items[number].start;

		if (!sources_find(sources, jit_place(number, offset), found))
			return false;
		if (found->all.items->at.file)
			frame_encoder_add(&entry->frames, jit_place(marks[number] - 1, offset),
					  found->all.items, found->all.count);
	}
	return true;
}

/* In the order in which the JIT told of them. */
static bool add_jit_functions(const struct jit_code *code, const uint32_t *marks,
			      struct entry *entry)
{
	AUTO(buffer_release) struct buffer windows = { 0 };
	struct map_window written = MAP_WINDOW_UNKNOWN;
	uint64_t time = 0;

	vector_for_each(made, &code->functions) {
		struct function function = { .start = made->start,
					     .size = made->size,
					     .name = jit_function_name(code, made) };

		if (!marks[made - code->functions.items])
			continue;
		if (!vector_push(&entry->functions, function))
			return false;
		buffer_add_uleb(&entry->times, made->since - time);
		time = made->since;
		if (made->since != JIT_UNDATED)
			continue;
		buffer_add_uleb(&windows, made->written.after - written.after);
		buffer_add_uleb(&windows, made->written.by - written.by);
		written = made->written;
	}
	if (windows.size)
		buffer_add(&entry->times, windows.bytes, windows.size);
	return !entry->times.failed && !windows.failed;
}

static bool encode_jit(struct encoding *encoding, struct binary *binary,
		       const struct map *addresses)
{
	AUTO(symbol_table_release) struct symbol_table sorted = { 0 };
	AUTO(jit_set_release)
	struct jit_set set = { .store = encoding->store, .reads_lines = true, .wanted = &sorted };
	AUTO(sources_release)
	struct sources sources = { .store = encoding->store,
				   .binary = binary,
				   .jit = &set,
				   .options = { true, true, &encoding->texts } };
	AUTO(entry_release) struct entry entry = { 0 };
	struct jit_code *code =
		sort_places(addresses, &sorted) ? jit_set_read(&set, binary, UINT64_MAX) : NULL;
	AUTO_FREE uint32_t *marks = code ? calloc(code->functions.count + 1, sizeof(*marks)) : NULL;

	if (!marks || !mark_holders(code, &sorted, marks) ||
	    !add_jit_functions(code, marks, &entry))
		return false;
	vector_for_each(address, &sorted.symbols)
		if (!add_jit_lines(encoding, &sources, code, address->start, marks, &entry))
			return false;
	encode_entry(encoding, binary, &entry);
	return true;
}

/* The other sets' places are added to the first's. */
static bool encode_all(struct encoding *encoding, struct locations *const *sets, size_t count,
		       const struct dwarf_budget *budget)
{
	AUTO(map_release) struct map chosen = { 0 };

	for (size_t i = 1; i < count; i++)
		vector_for_each(location, &sets[i]->all)
			if (!locations_add(sets[0], *location))
				return false;
	if (count && budget && !dwarf_budget_choose(budget, encoding->store, sets[0], &chosen))
		return false;
	for (uint32_t index = 0; count && index < sets[0]->by_binary.count; index++) {
		const struct map *places = &sets[0]->by_binary.items[index];
		struct binary *binary = binary_store_at(encoding->store, index);
		const enum reach reach = map_number(&chosen, index) ? WITH_DWARF
					 : budget		    ? WITHOUT_DWARF
								    : NO_FRAMES;

		if (places->count &&
		    !(binary->kind == BINARY_ANONYMOUS
			      ? encode_jit(encoding, binary, places)
			      : encode_binary(encoding, binary, places, reach, NULL)))
			return false;
	}
	return true;
}

/* With a checksum, since a damaged name would otherwise pass for a real one. */
static size_t compress(void *frame, size_t room, const struct buffer *plain)
{
	ZSTD_CCtx *packer = ZSTD_createCCtx();

	if (!packer)
		return 0;
	ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, 1);
	size_t size = ZSTD_compress2(packer, frame, room, plain->bytes, plain->size);

	ZSTD_freeCCtx(packer);
	return ZSTD_isError(size) ? 0 : size;
}

static void add_footer(const struct buffer *plain, struct buffer *footer)
{
	struct private_footer end = { .version = PRIVATE_VERSION, .magic = PRIVATE_MAGIC };
	size_t room = ZSTD_compressBound(plain->size);
	void *frame = buffer_extend(footer, room);

	if (plain->failed || !frame || !(end.frame_size = compress(frame, room, plain))) {
		footer->failed = true;
		return;
	}
	footer->size -= room - end.frame_size;
	buffer_add(footer, &end, sizeof(end));
}

void stored_names_encode(struct binary_store *store, struct locations *const *sets, size_t count,
			 const struct dwarf_budget *budget, struct buffer *footer)
{
	AUTO(encoding_release) struct encoding encoding = { .store = store };
	/* The recorder reports an earlier shortage itself, and its file still gets names. */
	const bool had_run_out = binary_store_ran_out_of_memory(store);

	/* After a shortage, DWARF might give only a part of its frames without saying so. */
	footer->failed |= !encode_all(&encoding, sets, count, had_run_out ? NULL : budget) ||
			  binary_store_ran_out_of_memory(store) != had_run_out;
	add_footer(&encoding.plain, footer);
}

static bool keep_earlier(void *context, struct binary *binary, struct symbol_table *table)
{
	struct encoding *encoding = context;

	if (!vector_extend(&encoding->earlier_functions, binary->index + (size_t)1))
		return false;
	symbol_table_release(&encoding->earlier_functions.items[binary->index]);
	encoding->earlier_functions.items[binary->index] = *table;
	*table = (struct symbol_table){ 0 };
	return true;
}

static bool renew_files(struct encoding *encoding, const struct stored_renewal *renewal)
{
	struct locations *sampled = renewal->locations;

	if (!vector_extend(&sampled->by_binary, encoding->earlier_functions.count))
		return false;
	for (uint32_t index = 0; index < sampled->by_binary.count; index++) {
		const struct map *places = &sampled->by_binary.items[index];
		struct binary *binary = binary_store_at(encoding->store, index);
		bool has_frames;

		if (!binary || !binary_has_file(binary))
			continue;
		if (!encode_binary(encoding, binary, places, WITH_DWARF, &has_frames))
			return false;
		if (places->count && renewal->tell && binary->kind == BINARY_FILE && !binary->pid)
			renewal->tell(renewal->context, binary->path, has_frames);
	}
	return !binary_store_ran_out_of_memory(encoding->store);
}

bool stored_names_renew(int fd, uint64_t file_size, struct stored_renewal *renewal)
{
	AUTO(encoding_release)
	struct encoding encoding = { .store = renewal->locations->processes->binaries,
				     .earlier_frames.texts = &encoding.texts };
	struct stored_names earlier = { .locations = renewal->locations,
					.frames = &encoding.earlier_frames,
					.give = keep_earlier,
					.context = &encoding,
					.fileless = &encoding.plain };

	if (!stored_names_read(fd, file_size, &earlier))
		return false;
	renewal->flaw = earlier.is_present ? earlier.flaw : "missing";
	renewal->offset = earlier.offset;
	if (renewal->flaw)
		return true;
	if (!renew_files(&encoding, renewal))
		return false;
	add_footer(&encoding.plain, renewal->footer);
	return !renewal->footer->failed;
}
