/* Finding a function in Rust source. The first byte is the line, and the rest is the text. */
#include "symbol/rust_source.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "run", "run<u8>", "{closure#0}" };
	AUTO_FREE char *source = size ? strndup((const char *)data + 1, size - 1) : NULL;

	for (size_t i = 0; source && i < COUNT_OF(names); i++) {
		AUTO(buffer_release) struct buffer name = { 0 };
		uint32_t line = rust_source_qualify(source, data[0], names[i], &name);

		REQUIRE(line <= data[0]);
		REQUIRE(line ? ends_with((char *)name.bytes, names[i]) : !name.size);
	}
	return 0;
}
