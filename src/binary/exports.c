#include "binary/exports.h"

#include <elf.h>

#include "base/file.h"

enum {
	NAME_LIMIT = 256,
	CHAIN_LENGTH_LIMIT = 1024
};

static bool read_part(const struct image *image, const struct image_part *part, uint64_t offset,
		      void *bytes, size_t size)
{
	return part && offset <= part->size && size <= part->size - offset &&
	       file_read_at(image->fd, bytes, size, part->offset + offset);
}

static bool take_symbol(const Elf64_Sym *symbol, struct exported *found)
{
	*found = (struct exported){ symbol->st_value, symbol->st_size };
	return symbol->st_shndx != SHN_UNDEF;
}

static bool is_export(const struct image *image, uint64_t index, const char *name,
		      struct exported *found)
{
	const size_t size = strlen(name) + 1;
	char text[NAME_LIMIT];
	Elf64_Sym symbol;

	return size <= sizeof(text) &&
	       read_part(image, image_section(image, ".dynsym"), index * sizeof(symbol), &symbol,
			 sizeof(symbol)) &&
	       read_part(image, image_section(image, ".dynstr"), symbol.st_name, text, size) &&
	       memcmp(text, name, size) == 0 && take_symbol(&symbol, found);
}

/* The table has a header, a Bloom filter, buckets, and the hashes of the symbols in their order. */
static bool find_by_gnu_hash(const struct image *image, const struct image_part *table,
			     const char *name, struct exported *found)
{
	struct {
		uint32_t buckets, first_symbol, filter_words, shift;
	} header;
	uint32_t hash = 5381, index, other = 0;

	for (const char *at = name; *at; at++)
		hash = hash * 33 + (unsigned char)*at;
	if (!read_part(image, table, 0, &header, sizeof(header)) || !header.buckets)
		return false;
	const uint64_t buckets = sizeof(header) + 8 * (uint64_t)header.filter_words;
	const uint64_t hashes = buckets + 4 * (uint64_t)header.buckets;

	if (!read_part(image, table, buckets + 4 * (uint64_t)(hash % header.buckets), &index, 4) ||
	    !index)
		return false;
	for (int left = CHAIN_LENGTH_LIMIT;
	     left-- && !(other & 1) &&
	     read_part(image, table, hashes + 4 * (uint64_t)(index - header.first_symbol), &other,
		       4);
	     index++)
		if ((other ^ hash) <= 1 && is_export(image, index, name, found))
			return true;
	return false;
}

/* The older table has two counts, buckets, and for each symbol the next in its bucket. */
static bool find_by_elf_hash(const struct image *image, const struct image_part *table,
			     const char *name, struct exported *found)
{
	uint32_t buckets, index;

	if (!read_part(image, table, 0, &buckets, 4) || !buckets)
		return false;
	uint64_t at = 2 + elf_hash(name) % buckets;

	for (int left = CHAIN_LENGTH_LIMIT;
	     left-- && read_part(image, table, 4 * at, &index, 4) && index;
	     at = 2 + (uint64_t)buckets + index)
		if (is_export(image, index, name, found))
			return true;
	return false;
}

bool exports_find(const struct image *image, const char *name, struct exported *found)
{
	const struct image_part *table = image_section(image, ".gnu.hash");

	if (!image->is_64_bit || image->swapped)
		return false;
	return table ? find_by_gnu_hash(image, table, name, found)
		     : find_by_elf_hash(image, image_section(image, ".hash"), name, found);
}

bool exports_find_private(const struct image *image, const char *name, struct exported *found)
{
	if (exports_find(image, name, found))
		return true;
	size_t symbols_size = 0, names_size = 0;
	AUTO_FREE Elf64_Sym *symbols = image_read_section(image, ".symtab", &symbols_size);
	AUTO_FREE char *names = symbols ? image_read_section(image, ".strtab", &names_size) : NULL;
	const size_t size = strlen(name) + 1;

	for (size_t i = 0; names && image->is_64_bit && i < symbols_size / sizeof(*symbols); i++)
		if (symbols[i].st_name + size <= names_size &&
		    memcmp(names + symbols[i].st_name, name, size) == 0 &&
		    take_symbol(&symbols[i], found))
			return true;
	return false;
}
