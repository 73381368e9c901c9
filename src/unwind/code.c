/* Reading machine code, for each architecture's own file. */
#include "base/file.h"
#include "process/proc.h"
#include "unwind/architecture.h"

bool code_read(const struct image *image, uint64_t address, void *bytes, size_t size)
{
	uint64_t offset;

	return image_offset_of(image, address, &offset) &&
	       file_read_at(image->fd, bytes, size, offset);
}

size_t code_read_some(const struct image *image, uint64_t address, void *bytes, size_t size)
{
	vector_for_each(segment, &image->segments)
		if (address - segment->address < segment->size)
			size = MIN(size, segment->size - (address - segment->address));
	return code_read(image, address, bytes, size) ? size : 0;
}

size_t code_fetch(struct code code, uint64_t address, void *bytes, size_t size)
{
	if (code.image)
		return code_read_some(code.image, address, bytes, size);
	return code.tid ? proc_read_memory(code.tid, address, bytes, size) : 0;
}

bool row_without_way_out(struct row *row)
{
	*row = (struct row){ .return_column = REGISTER_COUNT };
	return true;
}

const struct image_part *code_linkage_table(const struct image *image, uint64_t address)
{
	vector_for_each(section, &image->sections)
		if (section->executable && address - section->address < section->size &&
		    (starts_with(section->name, ".plt") || starts_with(section->name, ".iplt")))
			return section;
	return NULL;
}
