#include "runtime/hotspot/hotspot_blobs.h"

enum {
	FREE_SEGMENT = 0xff,
	MAP_CHUNK = 1024,
	MAP_CHUNK_LIMIT = 256,
	TABLE_LIMIT = 4 << 20,
	FRAME_WORDS_LIMIT = 1 << 16
};

bool hotspot_heaps_read(struct hotspot_jvm *jvm)
{
	const struct runtime_process *process = jvm->process;
	const struct hotspot_layout *layout = &jvm->layout;
	const uint64_t array = hotspot_word(process, layout->heaps_at);
	const uint64_t items = hotspot_word(process, array + layout->array_items);
	const uint32_t count = hotspot_u32(process, array + layout->array_length);

	jvm->heap_count = MIN(count, COUNT_OF(jvm->heaps));
	for (size_t i = 0; i < jvm->heap_count; i++) {
		const uint64_t heap = hotspot_word(process, items + i * 8);

		jvm->heaps[i] = (struct hotspot_heap){
			hotspot_word(process, heap + layout->heap_memory + layout->space_start),
			hotspot_word(process, heap + layout->heap_memory + layout->space_end),
			hotspot_word(process, heap + layout->heap_map + layout->space_start),
			hotspot_u32(process, heap + layout->heap_shift) % 32
		};
	}
	return jvm->heap_count;
}

const struct hotspot_heap *hotspot_heap_of(const struct hotspot_jvm *jvm, uint64_t address)
{
	for (const struct hotspot_heap *it = jvm->heaps; it < jvm->heaps + jvm->heap_count; it++)
		if (address >= it->start && address < it->end)
			return it;
	return NULL;
}

/* The address of the block that holds an address, or 0. */
static uint64_t find_block(const struct hotspot_jvm *jvm, uint64_t address)
{
	const struct hotspot_heap *heap = hotspot_heap_of(jvm, address);
	uint64_t segment = heap ? (address - heap->start) >> heap->shift : 0;
	unsigned char steps[MAP_CHUNK];

	for (int i = 0; heap && i < MAP_CHUNK_LIMIT; i++) {
		const uint64_t first = segment - MIN(segment, MAP_CHUNK - 1);

		if (!hotspot_read(jvm->process, heap->map + first, steps, segment - first + 1))
			return 0;
		for (uint8_t step; segment >= first; segment -= step) {
			step = steps[segment - first];
			if (step == FREE_SEGMENT || step > segment)
				return 0;
			if (!step)
				return heap->start + (segment << heap->shift);
		}
	}
	return 0;
}

static struct hotspot_span span(uint64_t start, uint64_t end)
{
	return (struct hotspot_span){ start, end - start };
}

static void parse_nmethod(const struct hotspot_layout *layout, const unsigned char *header,
			  struct hotspot_blob *blob)
{
	const uint64_t points = load_u32(header + layout->nmethod_points);

	blob->method = load_u64(header + layout->nmethod_method);
	blob->stubs = blob->start + load_u32(header + layout->nmethod_stubs);
	blob->original_pc = load_u32(header + layout->nmethod_original_pc);
	if (hotspot_has_side_data(layout)) {
		const uint64_t data = load_u64(header + layout->side_data);
		const uint64_t scopes = data + load_u32(header + layout->nmethod_scopes);
		const uint64_t mutable = load_u64(header + layout->mutable_data);

		blob->entry = blob->code + (uint16_t)load_u32(header + layout->nmethod_entry);
		blob->deopt_handlers[0] = blob->start + load_u32(header + layout->nmethod_deopt);
		blob->deopt_handlers[1] =
			blob->start + load_u32(header + layout->nmethod_handle_deopt);
		blob->points = span(data + points, scopes);
		blob->scopes = span(scopes, data + load_u32(header + layout->side_data_size));
		blob->metadata = span(mutable + load_u32(header + layout->relocation_size),
				      mutable + load_u32(header + layout->mutable_data_size));
		return;
	}
	const uint64_t scopes = load_u64(header + layout->nmethod_scopes);

	blob->entry = load_u64(header + layout->nmethod_entry);
	blob->deopt_handlers[0] = load_u64(header + layout->nmethod_deopt);
	blob->deopt_handlers[1] = load_u64(header + layout->nmethod_handle_deopt);
	blob->points = span(blob->start + points,
			    blob->start + load_u32(header + layout->nmethod_points_end));
	blob->scopes = span(scopes, blob->points.start);
	blob->metadata = span(blob->start + load_u32(header + layout->nmethod_metadata), scopes);
}

static bool copy_tables(struct hotspot_jvm *jvm, struct hotspot_blob *blob)
{
	const struct hotspot_span spans[] = { blob->points, blob->scopes, blob->metadata };
	size_t size = 0;

	for (size_t i = 0; i < COUNT_OF(spans); size += spans[i++].size)
		if (spans[i].size > TABLE_LIMIT)
			return false;
	if (!shortage_check(jvm->process->shortage, (blob->tables = malloc(size + 1))))
		return false;
	jvm->cached_size += size;
	size = 0;
	for (size_t i = 0; i < COUNT_OF(spans); size += spans[i++].size)
		if (!hotspot_read(jvm->process, spans[i].start, blob->tables + size, spans[i].size))
			return false;
	return true;
}

static bool read_blob(struct hotspot_jvm *jvm, struct hotspot_blob *blob)
{
	const struct runtime_process *process = jvm->process;
	const struct hotspot_layout *layout = &jvm->layout;
	const uint64_t used = blob->start - layout->block_size + layout->block_used;
	unsigned char header[HOTSPOT_HEADER_LIMIT] = { 0 };

	if (!(uint8_t)hotspot_witness(process, &blob->witnesses, used) ||
	    !hotspot_read(process, blob->start, header, layout->nmethod_size))
		return false;
	const uint32_t words = load_u32(header + layout->blob_frame_size);
	const uint32_t complete = load_u32(header + layout->blob_frame_complete);

	hotspot_text(process, load_u64(header + layout->blob_name), blob->name, sizeof(blob->name));
	blob->end = blob->start + load_u32(header + layout->blob_size);
	blob->frame_size = words >= 2 && words < FRAME_WORDS_LIMIT ? words * 8 : 0;
	blob->code = hotspot_has_side_data(layout)
			     ? blob->start + load_u32(header + layout->blob_code)
			     : load_u64(header + layout->blob_code);
	blob->complete =
		blob->code + (hotspot_has_side_data(layout) ? (uint16_t)complete : complete);
	if (strcmp(blob->name, "nmethod") != 0 && strcmp(blob->name, "native nmethod") != 0)
		return hotspot_witness(process, &blob->witnesses, blob->start + layout->blob_name);
	/* Each compilation has a number of its own. The word that ends in it never changes. */
	const uint64_t id = layout->nmethod_id - MIN(layout->nmethod_id, 4);

	parse_nmethod(layout, header, blob);
	return blob->method && copy_tables(jvm, blob) &&
	       hotspot_witness(process, &blob->witnesses, blob->start + id) ==
		       load_u64(header + id);
}

static void blob_release(struct hotspot_blob **blob)
{
	if (*blob)
		free((*blob)->tables);
	free(*blob);
}

static bool renew(const struct hotspot_jvm *jvm, struct hotspot_blob *blob)
{
	if (!hotspot_witnesses_hold(jvm->process, &blob->witnesses))
		return false;
	blob->lease.checked_at = jvm->process->now;
	return true;
}

const struct hotspot_blob *hotspot_blob_find(struct hotspot_jvm *jvm, uint64_t address)
{
	const uint64_t block = find_block(jvm, address), start = block + jvm->layout.block_size;
	struct hotspot_blob *known = block ? map_pointer(&jvm->blobs, start) : NULL;

	if (!block)
		return NULL;
	if (!known || !renew(jvm, known)) {
		AUTO(blob_release) struct hotspot_blob *blob = calloc(1, sizeof(*blob));

		if (!shortage_check(jvm->process->shortage, blob))
			return NULL;
		blob->start = start;
		blob->serial = known ? known->serial + 1 : 0;
		blob->lease = hotspot_lease_new(jvm, known ? &known->lease : NULL);
		if (!read_blob(jvm, blob) ||
		    !shortage_check(jvm->process->shortage,
				    map_set_pointer(&jvm->blobs, start, blob)))
			return NULL;
		jvm->cached_size += sizeof(*blob);
		blob_release(&known);
		known = take(blob);
	}
	return address >= known->code && address < known->end && jvm->time >= known->lease.since
		       ? known
		       : NULL;
}

const struct hotspot_blob *hotspot_blob_again(struct hotspot_jvm *jvm, uint64_t start,
					      uint64_t serial)
{
	struct hotspot_blob *blob = map_pointer(&jvm->blobs, start);

	return blob && blob->serial == serial && jvm->time >= blob->lease.since &&
			       (!hotspot_is_due(jvm, blob->lease) || renew(jvm, blob))
		       ? blob
		       : NULL;
}

void hotspot_blobs_forget(struct hotspot_jvm *jvm)
{
	map_for_each(slot, &jvm->blobs)
		blob_release(&(struct hotspot_blob *){ slot->pointer });
	map_release(&jvm->blobs);
}
