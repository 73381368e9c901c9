#include "annotation/kernel_text.h"

#include <elf.h>

#include "base/file.h"

bool kernel_text_read(uint64_t address, void *bytes, size_t size)
{
	AUTO_CLOSE int fd = file_open_regular("/proc/kcore");
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	if (fd < 0 || !file_read_at(fd, &header, sizeof(header), 0))
		return false;
	for (size_t i = 0; i < header.e_phnum && file_read_at(fd, &segment, sizeof(segment),
							      header.e_phoff + i * sizeof(segment));
	     i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return file_read_at(fd, bytes, size,
					    segment.p_offset + (address - segment.p_vaddr));
	return false;
}
