#include "symbol/dwarf_shelf.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/file.h"

static bool read_stretch(struct dwarf_shelf *shelf, uint64_t start, uint64_t end)
{
	return file_read_at(shelf->fd, shelf->bytes + start, end - start, shelf->offset + start);
}

/* A unit begins with its length. One that is damaged is the last, as it is for libdw. */
static bool read_heads(struct dwarf_shelf *shelf, const struct image *image)
{
	for (uint64_t start = 0, end, read = 0; start < shelf->size; start = end) {
		if (read < MIN(start + SHELF_HEAD, shelf->size)) {
			const uint64_t from = MAX(read, start);

			/* Reading on a little serves many small units at once. */
			read = MIN(start + UINT64_C(2) * SHELF_HEAD, shelf->size);
			if (!read_stretch(shelf, from, read))
				return false;
		}
		struct cursor unit = cursor_over(shelf->bytes + start, shelf->size - start);

		unit.swapped = image->swapped;
		const uint32_t short_length = cursor_u32(&unit);
		const uint64_t length =
			short_length == UINT32_MAX ? cursor_u64(&unit) : short_length;

		end = length && cursor_bytes(&unit, length) ? shelf->size - cursor_left(&unit)
							    : shelf->size;
		if (!shortage_check(
			    image->shortage,
			    vector_push(&shelf->units, (struct shelved_unit){ end, end <= read })))
			return false;
	}
	return true;
}

struct dwarf_shelf *dwarf_shelf_open(const struct image *image, const struct image_part *section)
{
	struct dwarf_shelf *shelf = malloc(sizeof(*shelf));
	struct stat status;

	if (!shortage_check(image->shortage, shelf))
		return NULL;
	*shelf = (struct dwarf_shelf){
		.bytes = mmap(NULL, section->size + SHELF_HEAD, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
		.size = section->size,
		.fd = fcntl(image->fd, F_DUPFD_CLOEXEC, 0),
		.offset = section->offset,
		.build_id = image->build_id,
	};
	if (shortage_check(image->shortage, shelf->bytes != MAP_FAILED) &&
	    !fstat(shelf->fd, &status)) {
		shelf->stamp = file_stamp(&status);
		shelf->file_size = status.st_size;
		madvise(shelf->bytes, shelf->size, MADV_NOHUGEPAGE);
		if (read_heads(shelf, image) && image_is_intact(image))
			return shelf;
	}
	dwarf_shelf_free(shelf);
	return NULL;
}

/* A file that was only touched has its size and, among its first notes, its build id. */
static bool is_unchanged(const struct dwarf_shelf *shelf)
{
	const struct build_id *id = &shelf->build_id;
	unsigned char start[4 * KIB];
	struct stat status;

	if (fstat(shelf->fd, &status))
		return false;
	return file_stamp(&status) == shelf->stamp ||
	       (status.st_size == shelf->file_size && id->size &&
		file_read_at(shelf->fd, start, sizeof(start), 0) &&
		memmem(start, sizeof(start), id->bytes, id->size));
}

bool dwarf_shelf_fetch(struct dwarf_shelf *shelf, const void *address)
{
	const uint64_t at = (uintptr_t)address - (uintptr_t)shelf->bytes;
	struct shelved_unit *units = shelf->units.items;
	size_t index = 0;

	if (at >= shelf->size)
		return false;
	for (size_t end = shelf->units.count; index < end;) {
		const size_t middle = index + (end - index) / 2;

		if (units[middle].end <= at)
			index = middle + 1;
		else
			end = middle;
	}
	if (!units[index].is_fetched)
		units[index].is_fetched =
			is_unchanged(shelf) &&
			read_stretch(shelf, (index ? units[index - 1].end : 0) + SHELF_HEAD,
				     units[index].end) &&
			is_unchanged(shelf);
	return units[index].is_fetched;
}

void dwarf_shelf_free(struct dwarf_shelf *shelf)
{
	if (!shelf)
		return;
	if (shelf->bytes != MAP_FAILED)
		munmap(shelf->bytes, shelf->size + SHELF_HEAD);
	release_descriptor(&shelf->fd);
	vector_release(&shelf->units);
	free(shelf);
}
