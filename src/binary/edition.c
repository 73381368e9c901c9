#include "binary/edition.h"

#include <zlib.h>

#include "base/file.h"

enum {
	BLOCK_SIZE = 16384,
	CODE_BLOCKS = 32,
	SYMBOL_BLOCKS = 256
};

static uLong add_number(uLong sum, uint64_t number)
{
	const uint64_t bytes = htole64(number);

	return crc32(sum, (const Bytef *)&bytes, sizeof(bytes));
}

/* Takes in a small part whole, and a large one in blocks at even distances. */
static uLong add_part(uLong sum, const struct image *image, const struct image_part *part,
		      uint64_t blocks)
{
	/* Stripping rewrites the ELF header. */
	const uint64_t start = MAX(part->offset, sizeof(Elf64_Ehdr)),
		       end = part->offset + part->size;
	const uint64_t stride = MAX(part->size / blocks, BLOCK_SIZE);
	unsigned char block[BLOCK_SIZE];

	for (uint64_t at = start; at < end; at += stride) {
		const size_t size = MIN(sizeof(block), end - at);

		if (!file_read_at(image->fd, block, size, at))
			break;
		sum = crc32(sum, block, (uInt)size);
	}
	return add_number(sum, part->size);
}

/* A file with a build id may be stripped, copied or fetched. Any other must be the very same. */
uint32_t edition_of(const struct image *image)
{
	uLong sum = 0;

	vector_for_each(segment, &image->segments)
		if (segment->executable && image->build_id.size)
			sum = add_part(sum, image, segment, CODE_BLOCKS);
	if (!image->build_id.size)
		sum = add_number(add_number(add_number(sum, image->file_size),
					    (uint64_t)image->modified.tv_sec),
				 (uint64_t)image->modified.tv_nsec);
	return (uint32_t)(1 + sum % UINT16_MAX) * EDITION_COPIES;
}

uint64_t edition_hash_of_names(const struct image *image)
{
	const struct image_part *names =
		image_section(image, ".strtab") ?: image_section(image, ".dynstr");
	const struct image_part *symbols =
		image_section(image, ".symtab") ?: image_section(image, ".dynsym");
	uLong sum = names ? add_part(0, image, names, CODE_BLOCKS) : 0;

	if (symbols)
		sum = add_part(sum, image, symbols, SYMBOL_BLOCKS);
	return image->file_size << 32 | sum;
}
