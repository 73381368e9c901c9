/*
 * What is read of large DWARF without libdw. The input is a .debug_info, each byte of which is
 * fetched, and also a .debug_line and a .debug_aranges.
 */
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "fuzz.h"
#include "symbol/dwarf_peek.h"
#include "symbol/dwarf_shelf.h"

static void peek(struct cursor section)
{
	struct cursor aranges = section;
	struct ranges ranges = { 0 };

	for (uint32_t offset = 0; offset < 64; offset++) {
		const struct cursor heading = dwarf_peek_line_heading(section, offset);

		REQUIRE(heading.failed ||
			(heading.at == section.at + offset && cursor_left(&heading) >= 12 &&
			 heading.end <= section.end));
		REQUIRE(dwarf_peek_unit_ranges(&aranges, offset, offset, &ranges));
	}
	REQUIRE(ranges.all.count <= cursor_left(&section) / 16);
	ranges_release(&ranges);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("section", MFD_CLOEXEC);
	struct shortage shortage = { 0 };
	struct stat status;

	REQUIRE(file_write(fd, data, size) && !fstat(fd, &status));
	const struct image image = {
		.fd = fd, .stamp = file_stamp(&status), .swapped = size % 2, .shortage = &shortage
	};
	struct dwarf_shelf *shelf = dwarf_shelf_open(&image, &(struct image_part){ .size = size });

	REQUIRE(shelf && !dwarf_shelf_fetch(shelf, shelf->bytes + size));
	for (size_t at = size; at-- > 0;)
		REQUIRE(dwarf_shelf_fetch(shelf, shelf->bytes + at) &&
			shelf->bytes[at] == data[at]);
	dwarf_shelf_free(shelf);
	peek(cursor_over(data, size));
	return 0;
}
