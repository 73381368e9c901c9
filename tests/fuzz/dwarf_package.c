/* The index of a .dwp file. The input is a unit's id, and then the index. */
#include "symbol/dwarf_package.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const unsigned char section[256];
	struct cursor input = cursor_over(data, size);
	const uint64_t id = cursor_u64(&input);
	struct dwarf_parts parts;

	for (size_t i = 0; i < SECTION_COUNT; i++)
		parts.of[i] = cursor_over(section, sizeof(section));
	parts.of[SECTION_CU_INDEX] = input;
	if (!dwarf_package_narrow(&parts, id))
		return 0;
	for (size_t i = 0; i < SECTION_CU_INDEX; i++)
		REQUIRE(parts.of[i].at >= section && parts.of[i].at <= parts.of[i].end &&
			parts.of[i].end <= section + sizeof(section));
	return 0;
}
