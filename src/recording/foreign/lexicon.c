#include "recording/foreign/lexicon.h"

#include "format/limits.h"
#include "symbol/kallsyms.h"

#define KERNEL_NAME "[kernel.kallsyms]"

/* A symbol without a size runs up to the next, but no further than the limit. */
#define UNSIZED UINT32_MAX
enum {
	UNSIZED_LIMIT = 64 * 1024
};

/* A module is "/vendor/modules/wifi.ko" in one place, and "wifi" in another. */
static bool find_entry(struct lexicon *lexicon, const char *path, size_t length, bool in_kernel,
		       uint32_t *entry)
{
	const char *slash = in_kernel ? memrchr(path, '/', length) : NULL;

	if (slash) {
		length -= (size_t)(slash + 1 - path);
		path = slash + 1;
	}
	if (in_kernel && length > 3 && memcmp(path + length - 3, ".ko", 3) == 0)
		length -= 3;
	return intern(&lexicon->paths, path, length, entry) &&
	       vector_extend(&lexicon->entries, (size_t)*entry + 1);
}

static bool find_kernel_entry(struct lexicon *lexicon, uint32_t *entry)
{
	return find_entry(lexicon, KERNEL_NAME, strlen(KERNEL_NAME), true, entry);
}

static bool mark_changed(struct lexicon *lexicon, uint32_t index)
{
	struct lexicon_entry *entry = &lexicon->entries.items[index];

	if (!entry->changed && !vector_push(&lexicon->changed_entries, index))
		return false;
	lexicon->changed = entry->changed = true;
	return true;
}

static bool mark_pending(struct lexicon *lexicon, uint32_t index)
{
	struct lexicon_use *use = &lexicon->uses.items[index];

	if (!use->is_pending && !vector_push(&lexicon->pending_uses, index))
		return false;
	lexicon->changed = use->is_pending = true;
	return true;
}

static size_t text_length(struct cursor text)
{
	return strnlen((const char *)text.at, cursor_left(&text));
}

bool lexicon_add_symbol(struct lexicon *lexicon, uint32_t entry,
			const struct embedded_symbol *symbol)
{
	struct lexicon_entry *to = &lexicon->entries.items[entry];

	return mark_changed(lexicon, entry) &&
	       symbol_table_add(&to->table, symbol->start & ~(uint64_t)lexicon->has_thumb_code,
				symbol->size ?: UNSIZED, (const char *)symbol->name.at,
				text_length(symbol->name));
}

bool lexicon_add_file(struct lexicon *lexicon, struct embedded_file *file, uint32_t *entry)
{
	struct embedded_symbol symbol;

	if (!find_entry(lexicon, (const char *)file->path.at, text_length(file->path),
			file->in_kernel, entry))
		return false;
	lexicon->entries.items[*entry].basis = file->basis;
	lexicon->entries.items[*entry].shift = file->offset - file->address;
	while (file->read_symbol(&file->symbols, &symbol))
		if (!lexicon_add_symbol(lexicon, *entry, &symbol))
			return false;
	return true;
}

bool lexicon_add_kallsyms(struct lexicon *lexicon, int fd)
{
	uint64_t text_end;
	uint32_t kernel;

	return find_kernel_entry(lexicon, &kernel) && mark_changed(lexicon, kernel) &&
	       kallsyms_load(fd, &lexicon->entries.items[kernel].table, &text_end);
}

static bool add_use(struct lexicon *lexicon, struct lexicon_use use)
{
	struct lexicon_entry *entry = &lexicon->entries.items[use.entry];
	const uint32_t index = use.mapping.binary->index;

	if (!vector_extend(&lexicon->uses, (size_t)index + 1))
		return false;
	if (lexicon->uses.items[index].mapping.binary)
		return true;
	use.previous = entry->last_use;
	entry->last_use = index + 1;
	lexicon->uses.items[index] = use;
	return mark_pending(lexicon, index);
}

bool lexicon_map(struct lexicon *lexicon, struct process_table *processes,
		 struct sideband *sideband, bool is_absolute)
{
	struct lexicon_use use = { .is_absolute = is_absolute };

	if (!find_entry(lexicon, sideband->name, strlen(sideband->name), sideband->in_kernel,
			&use.entry))
		return false;
	const struct lexicon_entry *entry = &lexicon->entries.items[use.entry];
	const bool has_names = entry->table.symbols.count;

	/*
	 * Many such mappings may share a path and an offset, which would make their places clash.
	 */
	if (!sideband->in_kernel &&
	    (is_absolute || (has_names && entry->basis == EMBEDDED_ABSOLUTE)))
		sideband->offset = sideband->start;
	/* Interpreted code is mapped as data. */
	if (has_names && entry->basis != EMBEDDED_IN_MAPPING)
		sideband->is_data = false;
	if (!process_table_apply(processes, sideband))
		return false;
	const struct thread *thread =
		process_table_thread(processes, sideband->pid, sideband->tid, sideband->time);
	const struct address_space *space = thread ? thread->space : NULL;
	const struct mapping *mapping =
		address_space_find(sideband->in_kernel ? processes->kernel_space : space,
				   sideband->start, sideband->time);

	if (!mapping || sideband->is_data || mapping->binary->kind == BINARY_ANONYMOUS ||
	    mapping->binary->kind == BINARY_KERNEL)
		return true;
	use.mapping = *mapping;
	return add_use(lexicon, use);
}

/* Adds the symbols that start from `first` to `last`, moved by `shift`. `from` is sorted. */
static bool copy_symbols(const struct symbol_table *from, uint64_t first, uint64_t last,
			 uint64_t shift, struct symbol_table *to)
{
	vector_for_each(symbol, &from->symbols) {
		if (symbol->start < first || symbol->start > last)
			continue;
		const char *name = symbol_name(from, symbol);
		uint64_t gap = symbol == vector_last(&from->symbols)
				       ? UNSIZED_LIMIT
				       : symbol[1].start - symbol->start;
		uint64_t size =
			symbol->size == UNSIZED ? MIN(gap, (uint64_t)UNSIZED_LIMIT) : symbol->size;

		if (!symbol_table_add(to, symbol->start + shift, size, name, strlen(name)))
			return false;
	}
	return true;
}

/* From the start of a symbol to its place in the binary. */
static uint64_t shift_of(const struct lexicon_entry *entry, const struct lexicon_use *use)
{
	const struct mapping *mapping = &use->mapping;
	uint64_t to_address = mapping->start + entry->shift;

	if (use->is_absolute || entry->basis == EMBEDDED_ABSOLUTE)
		to_address = 0;
	else if (entry->basis == EMBEDDED_IN_FILE)
		to_address -= mapping->offset;
	return mapping_place(mapping, to_address);
}

static bool publish_use(struct lexicon *lexicon, const struct lexicon_use *use,
			const struct lexicon_entry *kernel, struct symbolizer *symbolizer)
{
	AUTO(symbol_table_release) struct symbol_table table = { 0 };
	const struct lexicon_entry *entry = &lexicon->entries.items[use->entry];
	const struct mapping *mapping = &use->mapping;
	/* The kernel's list takes in its modules. */
	const bool is_module = mapping->binary->kind == BINARY_MODULE;

	if (!copy_symbols(&entry->table, 0, UINT64_MAX, shift_of(entry, use), &table) ||
	    (is_module &&
	     !copy_symbols(&kernel->table, mapping->start, mapping->end - 1, 0, &table)))
		return false;
	lexicon->published_size += table.symbols.count * sizeof(struct symbol) + table.names.size;
	if (lexicon->published_size > MODEL_SIZE_LIMIT)
		return false;
	symbol_table_sort(&table);
	return symbolizer_adopt_names(symbolizer, mapping->binary, &table);
}

/* Sorts a changed entry, and marks every use that takes names from it. */
static bool spread_change(struct lexicon *lexicon, struct lexicon_entry *entry, bool is_kernel)
{
	symbol_table_sort(&entry->table);
	entry->changed = false;
	for (uint32_t use = entry->last_use; use; use = lexicon->uses.items[use - 1].previous)
		if (!mark_pending(lexicon, use - 1))
			return false;
	for (uint32_t i = 0; is_kernel && i < lexicon->uses.count; i++) {
		const struct binary *binary = lexicon->uses.items[i].mapping.binary;

		if (binary && binary->kind == BINARY_MODULE && !mark_pending(lexicon, i))
			return false;
	}
	return true;
}

bool lexicon_publish(struct lexicon *lexicon, struct binary_store *store,
		     struct symbolizer *symbolizer)
{
	const struct mapped_file mapped = { .path = KERNEL_NAME, .in_kernel = true };
	struct lexicon_use kernel = { .mapping.binary = binary_store_find(store, &mapped),
				      .is_absolute = true };

	if (!kernel.mapping.binary || !find_kernel_entry(lexicon, &kernel.entry) ||
	    !add_use(lexicon, kernel))
		return false;
	vector_for_each(index, &lexicon->changed_entries)
		if (!spread_change(lexicon, &lexicon->entries.items[*index],
				   *index == kernel.entry))
			return false;
	vector_for_each(index, &lexicon->pending_uses) {
		struct lexicon_use *use = &lexicon->uses.items[*index];

		if (!publish_use(lexicon, use, &lexicon->entries.items[kernel.entry], symbolizer))
			return false;
		use->is_pending = false;
	}
	lexicon->changed_entries.count = lexicon->pending_uses.count = 0;
	lexicon->changed = false;
	return true;
}

void lexicon_release(struct lexicon *lexicon)
{
	vector_for_each(entry, &lexicon->entries)
		symbol_table_release(&entry->table);
	vector_release(&lexicon->entries);
	vector_release(&lexicon->uses);
	vector_release(&lexicon->changed_entries);
	vector_release(&lexicon->pending_uses);
	intern_release(&lexicon->paths);
}
