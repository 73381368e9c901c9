/* The units of a large .debug_info. The input is that section, and each of its bytes is fetched. */
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "fuzz.h"
#include "symbol/dwarf_shelf.h"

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
	return 0;
}
