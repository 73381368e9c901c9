/* The unwind tables in a jitdump, asked about each address near those that its seeds describe. */
#include "unwind/jit_tables.h"
#include "base/file.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(jit_tables_release) struct jit_tables tables = { 0 };
	AUTO_CLOSE int fd = file_from_memory(data, size);
	struct shortage shortage = { 0 };

	for (uint64_t address = 0xf0; address < 0x150; address += 3) {
		const struct rule rule = jit_tables_find_rule(&tables, &architecture_x86_64,
							      &shortage, fd, address, 20);

		REQUIRE(rule.kind == RULE_NO_TABLES || tables.functions.count);
	}
	REQUIRE(!shortage.ran_out_of_memory);
	return 0;
}
