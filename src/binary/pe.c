#include "binary/pe.h"

#include "base/file.h"

#define SECTION_IS_EXECUTABLE 0x20000000u

enum {
	HEADERS_LIMIT = 4096,
	DOS_MAGIC = 0x5a4d,
	PE_OFFSET_AT = 0x3c,
	PE_MAGIC = 0x4550,
	OPTIONAL_MAGIC_64 = 0x20b,
	/* .NET mixes the operating system into the machine's number. */
	MACHINE_LINUX_X86_64 = 0x8664 ^ 0x7b79,
	MACHINE_LINUX_ARM64 = 0xaa64 ^ 0x7b79,
	DIRECTORIES_AT = 112,
	DIRECTORY_OF_EXCEPTIONS = 3,
	DIRECTORY_OF_CLI = 14,
};

static struct pe_range directory(struct cursor optional, size_t number)
{
	cursor_bytes(&optional, DIRECTORIES_AT + number * sizeof(struct pe_range));
	return pe_next_range(&optional);
}

static bool read_section(struct image *image, struct cursor *table)
{
	struct image_part part = { .name = "" };

	cursor_bytes(table, 8); /* the name */
	const uint32_t size_in_memory = cursor_u32(table);

	part.address = cursor_u32(table);
	const uint32_t size_in_file = cursor_u32(table);

	part.size = MIN(size_in_memory, size_in_file);
	part.offset = cursor_u32(table);
	cursor_bytes(table, 12); /* relocations and line numbers */
	part.executable = cursor_u32(table) & SECTION_IS_EXECUTABLE;
	return !table->failed && part.offset + part.size <= image->file_size &&
	       shortage_check(image->shortage, vector_push(&image->segments, part));
}

bool pe_read_headers(struct image *image)
{
	unsigned char bytes[HEADERS_LIMIT];
	struct cursor file = pe_cursor(bytes, MIN(sizeof(bytes), image->file_size)), dos = file;

	if (!file_read_at(image->fd, bytes, cursor_left(&file), 0) || cursor_u16(&dos) != DOS_MAGIC)
		return false;
	cursor_bytes(&dos, PE_OFFSET_AT - sizeof(uint16_t));
	cursor_bytes(&file, cursor_u32(&dos));
	if (cursor_u32(&file) != PE_MAGIC)
		return false;
	const uint16_t machine = cursor_u16(&file), sections = cursor_u16(&file);

	cursor_bytes(&file, 12); /* the date, and COFF's symbols */
	const uint16_t optional_size = cursor_u16(&file);

	cursor_u16(&file); /* flags */
	struct cursor optional = cursor_slice(&file, optional_size);

	image->pe.functions = directory(optional, DIRECTORY_OF_EXCEPTIONS);
	image->pe.cli_header = directory(optional, DIRECTORY_OF_CLI);
	if (cursor_u16(&optional) != OPTIONAL_MAGIC_64 ||
	    (machine != MACHINE_LINUX_X86_64 && machine != MACHINE_LINUX_ARM64))
		return false;
	image->machine = machine == MACHINE_LINUX_X86_64 ? EM_X86_64 : EM_AARCH64;
	image->is_64_bit = image->is_pe = true;
	for (unsigned i = 0; i < sections; i++)
		if (!read_section(image, &file))
			return false;
	return true;
}
