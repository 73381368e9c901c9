#include "symbol/names.h"

#include "symbol/data_symbols.h"
#include "symbol/debug_symbols.h"
#include "symbol/elf_symbols.h"
#include "symbol/go_names.h"
#include "symbol/kernel_symbols.h"
#include "symbol/plt.h"
#include "symbol/ready_to_run.h"
#include "unwind/architecture.h"
#include "unwind/shapes.h"
#include "unwind/tables.h"

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Whether the running kernel is the one that was recorded. It may have been placed elsewhere. */
static bool find_kernel_shift(struct names *names, const struct binary *kernel)
{
	struct build_id running = kernel_build_id();

	if (!kernel->anchor_address)
		return false;
	/* perf leaves the build id out of compressed and piped recordings. */
	const bool is_proven = kernel->build_id.size;

	if (is_proven ? !build_id_equal(&kernel->build_id, &running)
		      : !binary_store_search(names->store)->on_same_kernel)
		return false;
	uint64_t anchor = kernel_anchor_address(kernel->anchor);

	names->shift = anchor - kernel->anchor_address;
	/* Only within one boot do modules stay in place, and does a release stand for a build. */
	return anchor && (!names->shift || (is_proven && names->binary == kernel));
}

/* The first load is of the expected places alone, which is quick. A second is of everything. */
static bool load_kernel(struct names *names, const struct map *expected)
{
	AUTO_VECTOR VECTOR(uint64_t) addresses = { 0 };
	const struct binary *kernel =
		binary_store_find(names->store, &(struct mapped_file){ .path = "[kernel.kallsyms]",
								       .in_kernel = true });

	if (!kernel)
		return false;
	if (!find_kernel_shift(names, kernel)) {
		names->loads = 2;
		return true;
	}
	map_for_each(slot, expected)
		if (!vector_push(&addresses, slot->key + names->shift))
			return false;
	if (names->loads++ && !vector_push(&addresses, UINT64_MAX))
		return false;
	vector_sort(&addresses, compare_addresses);
	symbol_table_release(&names->table);
	return kernel_symbols_load(addresses.items, addresses.count, &names->table);
}

static bool load_assembly(struct names *names)
{
	AUTO(image_release)
	struct image *image = binary_store_assembly(names->store, names->binary);

	if (image && !ready_to_run_load(image, &names->table))
		return false;
	if (image && !image_is_intact(image))
		names_release(names);
	return true;
}

static bool load_file(struct names *names)
{
	AUTO(go_table_release) struct go_table go = { 0 };

	names->image = binary_store_richest_image(names->store, names->binary);
	if (!names->image)
		return load_assembly(names);
	if (!image_section(names->image, ".symtab"))
		go_table_open(&go, names->image);
	if (!elf_symbols_load(names->image, &names->table) ||
	    !go_names_load(&go, names->image, &names->table) ||
	    !debug_symbols_load(binary_store_search(names->store), names->image, &names->table))
		return false;
	if (!image_is_intact(names->image))
		names_release(names);
	return true;
}

/*
 * A symbol without a size may be followed by functions that have lost theirs. It gets the extent
 * that the unwind tables give it, or else the code that can be reached from it.
 */
static uint64_t size_of_label(struct image *image, uint64_t address, uint64_t room)
{
	const struct architecture *architecture = architecture_of(image);
	uint64_t start, size;

	if (tables_find_function(image, address, &start, &size))
		return MIN(room, start + size - address);
	room = MIN(room, tables_next_function(image, address) - address);
	return architecture ? code_measure((struct code){ architecture, image, 0 }, address, room)
			    : room;
}

static void measure_labels(struct names *names, uint64_t place)
{
	struct symbol *symbol;
	uint64_t address;

	while ((symbol = (struct symbol *)symbol_table_find(&names->table, place)) &&
	       symbol->lacks_size) {
		symbol->lacks_size = false;
		if (image_address_of(names->image, symbol->start, &address))
			symbol->size = (uint32_t)size_of_label(names->image, address, symbol->size);
	}
}

bool names_are_due(struct names *names)
{
	const struct binary *binary = names->binary;

	return !names->loads && !binary->function_size &&
	       (binary->kind == BINARY_KERNEL ? find_kernel_shift(names, binary)
					      : binary_has_file(binary));
}

bool names_load(struct names *names)
{
	if (names->binary->kind != BINARY_KERNEL) {
		names->loads = 1;
		return load_file(names);
	}
	if (!kernel_symbols_load_uncached(&names->table))
		return false;
	if (names->table.symbols.count)
		names->loads = 2;
	return true;
}

bool names_prepare(struct names *names, const struct map *expected, uint64_t place)
{
	enum binary_kind kind = names->binary->kind;

	if (names->binary->function_size)
		return true;
	if (kind == BINARY_KERNEL || kind == BINARY_MODULE)
		return names->loads >= 2 ||
		       symbol_table_find(&names->table, place + names->shift) ||
		       load_kernel(names, expected);
	if (!names->loads && !names_load(names))
		return false;
	if (!names->image)
		return true;
	measure_labels(names, place);
	if (names->has_stubs || !plt_holds(names->image, place))
		return true;
	names->has_stubs = true;
	return !image_is_intact(names->image) ||
	       plt_load(names->image, &names->table, &names->stubs);
}

/* A stripped function still has an entry in the unwind tables, which keeps its samples together. */
static bool find_bounds(struct names *names, uint64_t place, struct function *function)
{
	struct image *image = names->image;
	uint64_t address, start;

	if (!image || !image_address_of(image, place, &address) ||
	    !tables_find_function(image, address, &start, &function->size))
		return false;
	function->start = place - (address - start);
	function->name = "";
	if (map_number(&names->sound_starts, function->start))
		return true;
	return image_is_intact(image) &&
	       shortage_check(image->shortage,
			      map_set_number(&names->sound_starts, function->start, 1));
}

static bool find_jit(const struct names *names, uint64_t place, struct function *function)
{
	const struct jit_function *made =
		jit_set_function(names->jit, names->binary, place, &function->name);

	function->start = place - jit_place_offset(place);
	function->size = made ? made->size : 0;
	return made;
}

static bool find_symbol(const struct symbol_table *table, uint64_t place, uint64_t shift,
			struct function *function)
{
	const struct symbol *symbol = symbol_table_find(table, place + shift);

	if (!symbol)
		return false;
	*function = symbol_function(table, symbol);
	function->start -= shift;
	return true;
}

bool names_find(struct names *names, uint64_t place, bool or_bounds, struct function *function)
{
	const struct binary *binary = names->binary;

	*function = (struct function){ .unit_name = "" };
	if (binary->kind == BINARY_ANONYMOUS)
		return find_jit(names, place, function);
	if (binary->function_size) {
		function->start = binary->function_start;
		function->size = binary->function_size;
		function->name = binary->path;
		return true;
	}
	/* The unwind tables describe all stubs as one function, which would hide their names. */
	return find_symbol(&names->stubs, place, 0, function) ||
	       find_symbol(&names->table, place, names->shift, function) ||
	       (or_bounds && !(names->stubs.symbols.count && plt_holds(names->image, place)) &&
		find_bounds(names, place, function));
}

bool names_find_data(struct names *names, uint64_t address, const char **name)
{
	if (names->image && !names->has_data) {
		if (!plt_load_slots(names->image, &names->table, &names->data) ||
		    !data_symbols_load(names->image, &names->data))
			return false;
		symbol_table_sort(&names->data);
		names->has_data = true;
	}
	const struct symbol *symbol = symbol_table_find(&names->data, address);

	*name = symbol ? symbol_name(&names->data, symbol) : NULL;
	return true;
}

uint64_t names_offset(const struct names *names, uint64_t place)
{
	const char *name;
	const struct jit_function *made = jit_set_function(names->jit, names->binary, place, &name);

	return made ? made->start + jit_place_offset(place) : place;
}

void names_release(struct names *names)
{
	map_release(&names->sound_starts);
	symbol_table_release(&names->stubs);
	symbol_table_release(&names->data);
	image_release(&names->image);
	symbol_table_release(&names->table);
}
