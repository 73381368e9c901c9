/* Go's table of functions, as it is read for names and lines, and as it is read for frames. */
#include "base/file.h"
#include "fuzz.h"
#include "symbol/go_names.h"
#include "unwind/architecture.h"

enum {
	TEXT = 0x401000,
	TEXT_SIZE = 0x100,
	TABLE = 0x500000,
	STRIDE = 13
};

/* The first byte says how the image holds the rest. */
enum {
	SWAPPED = 1,
	MERGED = 2
};

static void look_up(const struct go_table *go, struct image *image, uint64_t address)
{
	struct go_frame frame;
	struct go_function function;
	struct go_inlined_call call;
	const char *file;
	struct row row;
	uint32_t line, delta;
	uint64_t site;

	if (go_table_find(go, address, &function)) {
		if (go_table_line(go, &function, address, &file, &line))
			REQUIRE(strlen(file) < image->file_size);
		if (go_table_stack_delta(go, &function, address, &delta))
			REQUIRE(delta <= INT32_MAX);
		if (go_table_inlined_call(go, image, &function, address, &call))
			REQUIRE(call.site >= function.entry && call.site < function.end);
	}
	if (go_frame_find(&architecture_x86_64, image, address, address % 2, &frame)) {
		architecture_x86_64.row_of_go_frame(&frame, &row);
		architecture_arm64.row_of_go_frame(&frame, &row);
	}
	if (go_find_call_of_switch(&architecture_x86_64, image,
				   (uint64_t[]){ address, TEXT, address }, &site))
		REQUIRE(site);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size--)
		return 0;
	unsigned flags = *data++;
	struct image_part parts[] = {
		{ .name = ".text", .address = TEXT, .offset = size, .size = TEXT_SIZE },
		{ .name = flags & MERGED ? ".data.rel.ro" : ".gopclntab",
		  .address = TABLE,
		  .size = size },
		{ .name = ".go.buildinfo" },
		{ .name = ".noptrdata", .address = TABLE, .size = size },
		{ .name = ".rela.dyn", .size = size },
	};
	AUTO_CLOSE int fd = file_from_memory(data, size);
	struct shortage shortage = { 0 };
	struct image image = { .fd = fd,
			       .is_go = true,
			       .shortage = &shortage,
			       .unwind_lock = PTHREAD_MUTEX_INITIALIZER,
			       .swapped = flags & SWAPPED,
			       .file_size = size,
			       .segments = { parts, 2, 2 },
			       .sections = { parts, 5, 5 } };
	AUTO(symbol_table_release) struct symbol_table table = { 0 };
	AUTO(go_table_release) struct go_table go = { 0 };

	go_table_open(&go, &image);
	REQUIRE(go_names_load(&go, &image, &table));
	REQUIRE(table.symbols.count <= go.count);
	/* Functions that share a name must not multiply it. */
	REQUIRE(table.names.size <= 4 * size);
	for (uint64_t address = TEXT - 1; address <= TEXT + TEXT_SIZE; address += STRIDE)
		look_up(&go, &image, address);
	if (image.unwind_tables)
		image.free_unwind_tables(image.unwind_tables);
	return 0;
}
