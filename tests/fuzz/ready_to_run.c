/* A .NET assembly: its PE headers, its ReadyToRun tables and its metadata, as they are read for
 * names. */
#include "symbol/ready_to_run.h"

#include "base/file.h"
#include "fuzz.h"
#include "symbol/demangle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct shortage shortage = { 0 };
	AUTO(image_release)
	struct image *image = image_open(file_from_memory(data, size), "a.dll", &shortage);
	AUTO(symbol_table_release) struct symbol_table table = { 0 };

	if (!image || !image->is_pe)
		return 0;
	REQUIRE(ready_to_run_load(image, &table));
	/* Methods that share a name or a signature must not multiply it without end. */
	REQUIRE(table.names.size <= 300 * size);
	vector_for_each(symbol, &table.symbols) {
		AUTO_FREE char *name = NULL;
		AUTO_FREE char *signature = NULL;

		REQUIRE(symbol->start < size);
		REQUIRE(symbol_table_find(&table, symbol->start) == symbol);
		REQUIRE(demangle(symbol_name(&table, symbol), &name));
		REQUIRE(demangle_signature(symbol_name(&table, symbol), &signature));
		REQUIRE(!name || (signature && starts_with(signature, name)));
	}
	return 0;
}
