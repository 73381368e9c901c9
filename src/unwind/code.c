#include "unwind/code.h"

#include "base/file.h"
#include "process/proc.h"
#include "unwind/architecture.h"

bool code_read(const struct image *image, uint64_t address, void *bytes, size_t size)
{
	uint64_t offset;

	return image_offset_of(image, address, &offset) &&
	       file_read_at(image->fd, bytes, size, offset);
}

size_t code_fetch(struct code code, uint64_t address, void *bytes, size_t size)
{
	if (!code.image)
		return code.tid ? proc_read_memory(code.tid, address, bytes, size) : 0;
	vector_for_each(segment, &code.image->segments)
		if (address - segment->address < segment->size)
			size = MIN(size, segment->size - (address - segment->address));
	return code_read(code.image, address, bytes, size) ? size : 0;
}

const struct image_part *code_linkage_table(const struct image *image, uint64_t address)
{
	vector_for_each(section, &image->sections)
		if (section->executable && address - section->address < section->size &&
		    (starts_with(section->name, ".plt") || starts_with(section->name, ".iplt")))
			return section;
	return NULL;
}

static bool fill(struct code_reader *reader, struct code_block *block, uint64_t start,
		 uint64_t wanted)
{
	block->address = start;
	block->size = code_fetch(reader->code, start, block->bytes, sizeof(block->bytes));
	return wanted - start < block->size;
}

struct cursor code_at(struct code_reader *reader, uint64_t address)
{
	struct code_block *block =
		&reader->blocks[address / CODE_BLOCK_SIZE % COUNT_OF(reader->blocks)];

	/* A segment may begin within a block. */
	if (address - block->address >= MIN(block->size, CODE_BLOCK_SIZE) &&
	    !fill(reader, block, address & -(uint64_t)CODE_BLOCK_SIZE, address) &&
	    !(reader->code.image && fill(reader, block, address, address)))
		return cursor_over(NULL, 0);
	const size_t skipped = address - block->address;

	return cursor_over(block->bytes + skipped, block->size - skipped);
}

struct effect code_decode(struct code_reader *reader, uint64_t address)
{
	const struct architecture *architecture = reader->code.architecture;
	struct effect effect = { 0 };

	if (architecture->decode(reader, address, &effect))
		return effect;
	return (struct effect){ .size = architecture->instruction_unit, .flow = FLOW_STOP };
}
