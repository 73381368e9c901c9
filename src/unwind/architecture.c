#include "unwind/architecture.h"

#include "base/file.h"
#include "process/proc.h"

const struct architecture *architecture_named(const char *name)
{
	if (strcmp(name, architecture_x86_64.name) == 0)
		return &architecture_x86_64;
	if (strcmp(name, architecture_arm64.name) == 0 || strcmp(name, "arm64") == 0)
		return &architecture_arm64;
	return NULL;
}

const struct architecture *architecture_native(void)
{
#if defined(__x86_64__)
	return &architecture_x86_64;
#elif defined(__aarch64__)
	return &architecture_arm64;
#else
	return NULL;
#endif
}

const struct architecture *architecture_of(const struct image *image)
{
	if (image->swapped)
		return NULL;
	return image->machine == architecture_x86_64.machine  ? &architecture_x86_64
	       : image->machine == architecture_arm64.machine ? &architecture_arm64
							      : NULL;
}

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
