#include "unwind/tables.h"

#include <dwarf.h>

#include "base/file.h"
#include "binary/debug_file.h"
#include "unwind/cfi.h"

/* As in .eh_frame_hdr: both count from the table's base. */
struct index_entry {
	int32_t start;
	int32_t entry;
};

struct table {
	struct cfi_section section;
	struct cfi_common common;
	uint64_t start_base;
	uint64_t entry_base; /* as an offset in the section */
	VECTOR(struct index_entry) index;
	/*
	 * For each stretch of code, the last entry that starts no later. It spares most of a
	 * search.
	 */
	uint32_t *signposts;
	unsigned stretch_bits;
};

struct tables {
	struct table eh_frame;
	struct table debug_frame;
	struct inference inference;
	struct go_table go;
	bool has_looked_for_debug_frame;
};

static void free_tables(void *pointer)
{
	struct tables *tables = pointer;

	cfi_section_release(&tables->eh_frame.section);
	cfi_section_release(&tables->debug_frame.section);
	vector_release(&tables->eh_frame.index);
	vector_release(&tables->debug_frame.index);
	free(tables->eh_frame.signposts);
	free(tables->debug_frame.signposts);
	inference_release(&tables->inference);
	go_table_release(&tables->go);
	free(tables);
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct index_entry *)a)->start,
		       ((const struct index_entry *)b)->start);
}

static void build_index(struct table *table, const struct image *image)
{
	struct cfi_function function;

	table->start_base = image->segments.count ? image->segments.items[0].address : 0;
	for (size_t offset = 0, at = 0; at <= INT32_MAX; at = offset) {
		enum cfi_entry kind =
			cfi_read_entry(&table->section, &offset, &table->common, &function);

		if (kind == CFI_END)
			break;
		/* Linkers leave the entries of functions that they discard at address 0. */
		if (kind != CFI_FUNCTION || !function.start || !function.size ||
		    function.start - table->start_base > INT32_MAX)
			continue;
		struct index_entry entry = { (int32_t)(function.start - table->start_base),
					     (int32_t)at };

		if (!shortage_check(image->shortage, vector_push(&table->index, entry)))
			break;
	}
	vector_sort(&table->index, compare_starts);
}

static bool open_section(struct table *table, const struct image *image, uint64_t offset,
			 size_t size, uint64_t address)
{
	const bool is_open = cfi_section_open(&table->section, image->fd, offset, size, address);

	table->section.is_narrow = !image->is_64_bit;
	return shortage_check(image->shortage, is_open);
}

/* Sections may have been stripped, so this goes by the segment that holds the address. */
static bool open_loaded_section(struct table *table, const struct image *image, uint64_t address)
{
	vector_for_each(segment, &image->segments) {
		uint64_t skipped = address - segment->address, offset = segment->offset + skipped;

		if (skipped >= segment->size || offset >= image->file_size)
			continue;
		uint64_t size = MIN(segment->size - skipped, image->file_size - offset);

		return open_section(table, image, offset,
				    MIN(size, MIN(image->read_limit, INT32_MAX)), address);
	}
	return false;
}

/* Uses the index that the linker made, in the one encoding that linkers use. */
static bool open_with_linker_index(struct table *table, const struct image *image)
{
	const struct image_part *part = &image->unwind_index;
	unsigned char bytes[20];
	struct cfi_section header = { .bytes = bytes, .address = part->address };
	struct cursor cursor = cursor_over(bytes, MIN(sizeof(bytes), part->size));

	if (!file_read_at(image->fd, bytes, cursor_left(&cursor), part->offset) ||
	    cursor_u8(&cursor) != 1)
		return false;
	uint8_t address_encoding = cursor_u8(&cursor), count_encoding = cursor_u8(&cursor);
	uint8_t index_encoding = cursor_u8(&cursor);
	uint64_t address = cfi_read_address(&header, &cursor, address_encoding);
	uint64_t count = cfi_read_address(&header, &cursor, count_encoding);
	size_t skipped = (size_t)(cursor.at - bytes);

	if (cursor.failed || index_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
	    count > (part->size - skipped) / sizeof(struct index_entry) ||
	    !shortage_check(image->shortage, vector_reserve(&table->index, count)) ||
	    !file_read_at(image->fd, table->index.items, count * sizeof(struct index_entry),
			  part->offset + skipped) ||
	    !open_loaded_section(table, image, address))
		return false;
	table->index.count = count;
	table->start_base = part->address;
	table->entry_base = part->address - address;
	return true;
}

static void open_eh_frame(struct table *table, const struct image *image)
{
	const struct image_part *part = image_section(image, ".eh_frame");

	if (!open_with_linker_index(table, image) && part &&
	    open_section(table, image, part->offset, part->size, part->address))
		build_index(table, image);
}

static void open_debug_frame(struct table *table, struct image *image)
{
	AUTO(image_release)
	struct image *holder = debug_file_find(&(struct search){ .shortage = image->shortage },
					       image, ".debug_frame");

	if (!holder)
		return;
	table->section.is_debug_frame = true;
	table->section.is_narrow = !image->is_64_bit;
	table->section.bytes = image_read_section(holder, ".debug_frame", &table->section.size);
	if (table->section.bytes)
		build_index(table, image);
}

/* There are about as many stretches as a quarter of the functions. */
static bool put_up_signposts(struct table *table)
{
	const struct index_entry *index = table->index.items;
	uint64_t extent = (uint32_t)vector_last(&table->index)->start - (uint32_t)index->start;

	while (extent >> table->stretch_bits > table->index.count / 4)
		table->stretch_bits++;
	size_t count = (extent >> table->stretch_bits) + 2;

	if (!(table->signposts = reallocarray(NULL, count, sizeof(*table->signposts))))
		return false;
	for (size_t stretch = 0, at = 0; stretch < count; stretch++) {
		while (at + 1 < table->index.count &&
		       index[at + 1].start <=
			       index->start + (int64_t)(stretch << table->stretch_bits))
			at++;
		table->signposts[stretch] = (uint32_t)at;
	}
	return true;
}

static bool find_function(const struct image *image, struct table *table, uint64_t address,
			  struct cfi_function *function)
{
	int64_t wanted = (int64_t)(address - table->start_base);
	const struct index_entry *entry = table->index.items;

	if (!table->index.count ||
	    (!table->signposts && !shortage_check(image->shortage, put_up_signposts(table))))
		return false;
	wanted = MIN(wanted, vector_last(&table->index)->start);
	if (entry->start > wanted)
		return false;
	const uint32_t *signpost =
		&table->signposts[(uint64_t)(wanted - entry->start) >> table->stretch_bits];

	entry += signpost[0];
	for (size_t half, count = signpost[1] - signpost[0] + (size_t)1; (half = count / 2);
	     count -= half)
		entry += entry[half].start <= wanted ? half : 0;
	size_t offset = table->entry_base + (uint64_t)(int64_t)entry->entry;

	return cfi_read_entry(&table->section, &offset, &table->common, function) == CFI_FUNCTION &&
	       address - function->start < function->size;
}

/* This and the next are called under the image's lock. NULL if memory ran out. */
static struct tables *tables_of(struct image *image)
{
	if (image->unwind_tables)
		return image->unwind_tables;
	struct tables *tables = image->unwind_tables = calloc(1, sizeof(*tables));

	if (!shortage_check(image->shortage, tables))
		return NULL;
	image->free_unwind_tables = free_tables;
	open_eh_frame(&tables->eh_frame, image);
	if (image->is_go)
		go_table_open(&tables->go, image);
	return tables;
}

/* The function that holds the address, and the table that describes it. */
static struct table *find_holder(struct image *image, uint64_t address,
				 struct cfi_function *function)
{
	struct tables *tables = tables_of(image);

	if (!tables)
		return NULL;
	if (find_function(image, &tables->eh_frame, address, function))
		return &tables->eh_frame;
	if (!tables->has_looked_for_debug_frame) {
		tables->has_looked_for_debug_frame = true;
		open_debug_frame(&tables->debug_frame, image);
	}
	return find_function(image, &tables->debug_frame, address, function) ? &tables->debug_frame
									     : NULL;
}

bool tables_find_row(struct image *image, uint64_t address, struct row *row)
{
	struct cfi_function function;

	pthread_mutex_lock(&image->unwind_lock);
	const struct table *table = find_holder(image, address, &function);
	bool found = table;

	if (found) {
		*row = table->common.first_row;
		found = cfi_run(&table->section, &table->common, function.program, function.start,
				address, row);
		row->is_at_end = address + 1 - function.start == function.size;
	}
	pthread_mutex_unlock(&image->unwind_lock);
	return found;
}

bool tables_find_function(struct image *image, uint64_t address, uint64_t *start, uint64_t *size)
{
	struct cfi_function function = { 0 };

	pthread_mutex_lock(&image->unwind_lock);
	bool found = find_holder(image, address, &function);

	pthread_mutex_unlock(&image->unwind_lock);
	*start = function.start;
	*size = function.size;
	return found;
}

static uint64_t next_start(const struct table *table, uint64_t address)
{
	const int64_t wanted = (int64_t)(address - table->start_base);
	size_t low = 0, high = table->index.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->index.items[middle].start <= wanted)
			low = middle + 1;
		else
			high = middle;
	}
	return low < table->index.count
		       ? table->start_base + (uint64_t)(int64_t)table->index.items[low].start
		       : UINT64_MAX;
}

uint64_t tables_next_function(struct image *image, uint64_t address)
{
	struct cfi_function function;
	uint64_t next = UINT64_MAX;

	pthread_mutex_lock(&image->unwind_lock);
	find_holder(image, address, &function);
	const struct tables *tables = image->unwind_tables;

	if (tables)
		next = MIN(next_start(&tables->eh_frame, address),
			   next_start(&tables->debug_frame, address));
	pthread_mutex_unlock(&image->unwind_lock);
	return next;
}

struct inference *tables_lock_inference(struct image *image)
{
	pthread_mutex_lock(&image->unwind_lock);
	struct tables *tables = tables_of(image);

	return tables ? &tables->inference : NULL;
}

void tables_unlock(struct image *image)
{
	pthread_mutex_unlock(&image->unwind_lock);
}

const struct go_table *tables_of_go(struct image *image)
{
	if (!image->is_go)
		return NULL;
	pthread_mutex_lock(&image->unwind_lock);
	const struct tables *tables = tables_of(image);

	pthread_mutex_unlock(&image->unwind_lock);
	return tables && tables->go.count ? &tables->go : NULL;
}
