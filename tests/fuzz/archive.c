/* Finding, measuring and naming a member. The input is an archive, whose last page is mapped. */
#include "binary/archive.h"
#include "base/file.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct shortage shortage = { 0 };
	AUTO_CLOSE int fd = file_from_memory(data, size);
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	AUTO(image_release)
	struct image *found =
		archive_find_member(fd, path, (size - 1) & ~(size_t)4095, 4096, &shortage);

	if (!found)
		return 0;
	AUTO(image_release)
	struct image *again =
		archive_open_member(&(struct search){ .shortage = &shortage }, found->path);

	REQUIRE(found->archive_offset + found->file_size <= size);
	REQUIRE(again && again->archive_offset == found->archive_offset &&
		again->file_size == found->file_size);
	return 0;
}
