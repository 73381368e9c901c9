#include "binary/image.h"

#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/intern.h"
#include "binary/pe.h"

/* So much may be read or unpacked of any file, however little it holds. */
#define FREE_SIZE ((uint64_t)32 * MIB)
#define SECTION_SIZE_LIMIT (UINT64_C(4096) * MIB)

enum {
	NOTES_LIMIT = 4096,
	SEGMENT_LIMIT = 256,	/* those beyond are ignored */
	SECTION_LIMIT = 4096,	/* likewise, except by libelf */
	HEADER_LIMIT = 1 << 18, /* a file with more sections is refused */
	RATIO_LIMIT = 32	/* of all that is unpacked, to the file */
};

/* What the sections that are still to come may take. */
struct allowance {
	uint64_t stored;
	uint64_t unpacked;
};

static bool is_in_file(const struct image *image, uint64_t offset, uint64_t size)
{
	return offset <= image->file_size && size <= image->file_size - offset;
}

static uint64_t size_without_holes(int fd, uint64_t size)
{
	uint64_t data = 0;

	if (size <= FREE_SIZE)
		return size;
	for (off_t start, end = 0; (uint64_t)end < size; data += (uint64_t)(end - start)) {
		if ((start = lseek(fd, end, SEEK_DATA)) < 0)
			return errno == ENXIO ? data : size;
		if ((end = lseek(fd, start, SEEK_HOLE)) <= start)
			break;
	}
	return data;
}

static bool is_swapped(unsigned char encoding)
{
	return (encoding == ELFDATA2LSB) == HOST_IS_BIG_ENDIAN;
}

/* A number in the file, or UINT64_MAX. */
static uint64_t number_at(const struct image *image, uint64_t offset, size_t size, bool swapped)
{
	unsigned char bytes[8];
	struct cursor cursor = cursor_over(bytes, size);

	if (!file_read_at(image->fd, bytes, size, offset))
		return UINT64_MAX;
	cursor.swapped = swapped;
	return size == 8 ? cursor_u64(&cursor) : cursor_u32(&cursor);
}

/* libelf allocates for every header as it opens a file, and extended counts go up to billions. */
static bool has_modest_counts(const struct image *image)
{
	unsigned char bytes[sizeof(Elf64_Ehdr)];
	struct cursor header = cursor_over(bytes, MIN(sizeof(bytes), image->file_size));

	if (cursor_left(&header) < sizeof(Elf32_Ehdr) ||
	    !file_read_at(image->fd, bytes, cursor_left(&header), 0) ||
	    memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return false;
	size_t word = bytes[EI_CLASS] == ELFCLASS64 ? 8 : 4;

	header.swapped = is_swapped(bytes[EI_DATA]);
	cursor_bytes(&header, offsetof(Elf64_Ehdr, e_entry) + 2 * word);
	uint64_t table = word == 8 ? cursor_u64(&header) : cursor_u32(&header);

	cursor_bytes(&header, 8); /* the flags and two sizes */
	uint16_t segments = cursor_u16(&header);

	cursor_u16(&header);
	if (segments == PN_XNUM)
		return false;
	if (cursor_u16(&header) || !table)
		return true;
	/* The count is then the size of section 0. */
	uint64_t count = number_at(image, table + 8 + 3 * word, word, header.swapped);

	return count <= HEADER_LIMIT || count == UINT64_MAX;
}

/* What a compressed section claims to become, or else 0. */
static uint64_t unpacked_size(const struct image *image, const GElf_Shdr *header, const char *name)
{
	size_t word = image->is_64_bit ? 8 : 4;

	if (header->sh_flags & SHF_COMPRESSED)
		return number_at(image, header->sh_offset + word, word, image->swapped);
	if (starts_with(name, ".zdebug"))
		return number_at(image, header->sh_offset + strlen("ZLIB"), 8,
				 is_swapped(ELFDATA2MSB));
	return 0;
}

/* For each string that it is asked for, libelf would search such a table back to its last NUL. */
static bool is_costly_string_table(const struct image *image, const GElf_Shdr *header)
{
	char last = '\0';

	return header->sh_type == SHT_STRTAB && header->sh_size > 4 * KIB &&
	       (!file_read_at(image->fd, &last, 1, header->sh_offset + header->sh_size - 1) ||
		last);
}

/* Charges a section to the allowance. Or hides it, and returns false. */
static bool admit(const struct image *image, Elf_Scn *section, const char *name,
		  struct allowance *left)
{
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
		return true;
	uint64_t unpacked = unpacked_size(image, &header, name);

	if (is_in_file(image, header.sh_offset, header.sh_size) && header.sh_size <= left->stored &&
	    unpacked <= left->unpacked && MAX(header.sh_size, unpacked) <= SECTION_SIZE_LIMIT &&
	    !(unpacked && header.sh_type == SHT_STRTAB) &&
	    !is_costly_string_table(image, &header)) {
		left->stored -= header.sh_size;
		left->unpacked -= unpacked;
		return true;
	}
	header.sh_type = SHT_NOBITS;
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	gelf_update_shdr(section, &header);
	return false;
}

/* Returns whether it hid any. Only the handle's copy of the headers changes. */
static bool hide_costly_sections(const struct image *image, Elf *elf)
{
	struct allowance left = { image->read_limit,
				  FREE_SIZE + RATIO_LIMIT * (image->read_limit - FREE_SIZE) };
	GElf_Shdr header;
	size_t names = 0;

	/* Their names come first, as the others are judged by them. */
	bool hid =
		!elf_getshdrstrndx(elf, &names) && !admit(image, elf_getscn(elf, names), "", &left);

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (elf_ndxscn(section) != names && gelf_getshdr(section, &header))
			hid |= !admit(image, section, elf_strptr(elf, names, header.sh_name) ?: "",
				      &left);
	return hid;
}

static Elf *begin_elf(const struct image *image)
{
	elf_version(EV_CURRENT);
	elf_errno(); /* reading the error clears it */
	errno = 0;
	return has_modest_counts(image) ? elf_begin(image->fd, ELF_C_READ, NULL) : NULL;
}

bool image_check_elf(const struct image *image)
{
	return shortage_check(image->shortage, !elf_errno() || errno != ENOMEM);
}

static void read_notes(struct image *image, uint64_t offset, uint64_t size, uint64_t alignment)
{
	unsigned char notes[NOTES_LIMIT];

	size = MIN(size, sizeof(notes));
	if (!image->build_id.size && file_read_at(image->fd, notes, size, offset))
		image->build_id =
			build_id_from_notes(notes, size, alignment == 8 ? 8 : 4, image->swapped);
}

static bool read_segments(struct image *image, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; i < SEGMENT_LIMIT && gelf_getphdr(elf, i, &header); i++) {
		struct image_part part = {
			.name = "",
			.address = header.p_vaddr,
			.offset = header.p_offset,
			.size = header.p_filesz,
			.executable = header.p_flags & PF_X,
		};

		if (header.p_type == PT_LOAD &&
		    !shortage_check(image->shortage, vector_push(&image->segments, part)))
			return false;
		if (header.p_type == PT_GNU_EH_FRAME && is_in_file(image, part.offset, part.size) &&
		    part.size <= MIN(image->read_limit, SECTION_SIZE_LIMIT))
			image->unwind_index = part;
		if (header.p_type == PT_NOTE)
			read_notes(image, part.offset, part.size, header.p_align);
	}
	return true;
}

static bool read_sections(struct image *image, Elf *elf)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return true;
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && image->sections.count < SECTION_LIMIT;) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS ||
		    !is_in_file(image, header.sh_offset, header.sh_size))
			continue;
		const char *name = elf_strptr(elf, names, header.sh_name);

		if (!name)
			continue;
		struct image_part part = {
			.name = arena_copy(&image->names, name, strnlen(name, 256)),
			.address = header.sh_addr,
			.offset = header.sh_offset,
			.size = header.sh_size,
			.executable = header.sh_flags & SHF_EXECINSTR,
			.compressed = header.sh_flags & SHF_COMPRESSED,
		};

		if (!shortage_check(image->shortage,
				    part.name && vector_push(&image->sections, part)))
			return false;
		image->is_go |= ends_with(part.name, ".gopclntab") ||
				strcmp(part.name, ".go.buildinfo") == 0;
		if (header.sh_type == SHT_NOTE)
			read_notes(image, part.offset, part.size, header.sh_addralign);
	}
	image->has_hidden_sections |= image->sections.count == SECTION_LIMIT;
	return true;
}

uint64_t file_stamp(const struct stat *status)
{
	const uint64_t facts[] = { status->st_dev, status->st_ino, (uint64_t)status->st_size,
				   (uint64_t)status->st_mtim.tv_sec,
				   (uint64_t)status->st_mtim.tv_nsec };

	return hash_bytes(facts, sizeof(facts));
}

static bool read_headers(struct image *image)
{
	struct stat status;
	GElf_Ehdr header;

	if (fstat(image->fd, &status))
		return false;
	image->inode = status.st_ino;
	image->modified = status.st_mtim;
	image->stamp = file_stamp(&status);
	image->file_size = (uint64_t)status.st_size;
	image->read_limit = FREE_SIZE + size_without_holes(image->fd, image->file_size);
	AUTO(image_close_elf) Elf *elf = begin_elf(image);

	if (!elf || !gelf_getehdr(elf, &header))
		return !elf && pe_read_headers(image);
	image->machine = header.e_machine;
	image->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
	image->swapped = is_swapped(header.e_ident[EI_DATA]);
	image->entry = header.e_entry;
	image->has_hidden_sections = hide_costly_sections(image, elf);
	return read_segments(image, elf) && read_sections(image, elf);
}

struct image *image_open(int fd, const char *path, struct shortage *shortage)
{
	AUTO_CLOSE int owned = fd;

	if (!shortage_check_errno(shortage, fd >= 0))
		return NULL;
	AUTO(image_release) struct image *image = calloc(1, sizeof(*image));

	if (!image) {
		shortage_check(shortage, false);
		return NULL;
	}
	atomic_init(&image->references, 1);
	image->shortage = shortage;
	pthread_mutex_init(&image->unwind_lock, NULL);
	image->fd = take_descriptor(&owned);
	image->path = arena_copy(&image->names, path, strlen(path));
	if (!shortage_check(shortage, image->path))
		return NULL;
	const bool is_read = read_headers(image);

	return image_check_elf(image) && is_read ? take(image) : NULL;
}

struct image *image_open_vdso(struct shortage *shortage)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes it as a number. */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;
	/* The kernel maps the whole file, which ends with its section headers. */
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	return image_open(file_from_memory(header, size), "[vdso]", shortage);
}

struct image *image_hold(struct image *image)
{
	if (image)
		atomic_fetch_add(&image->references, 1);
	return image;
}

void image_release(struct image **pointer)
{
	struct image *image = take(*pointer);

	if (!image || atomic_fetch_sub(&image->references, 1) > 1)
		return;
	if (image->unwind_tables)
		image->free_unwind_tables(image->unwind_tables);
	if (image->container_files)
		image->free_container_files(image->container_files);
	pthread_mutex_destroy(&image->unwind_lock);
	close(image->fd);
	free(image->real_path);
	vector_release(&image->segments);
	vector_release(&image->sections);
	arena_release(&image->names);
	free(image);
}

bool image_is_intact(const struct image *image)
{
	struct stat status;

	return image->real_path ||
	       (!fstat(image->fd, &status) && file_stamp(&status) == image->stamp);
}

char *image_real_path(const struct image *image)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", image->fd);
	char *path = image->real_path ? strdup(image->real_path) : realpath(link, NULL);

	shortage_check_errno(image->shortage, path);
	return path;
}

/* The copy takes the place of the descriptor, so threads that are reading notice nothing. */
bool image_detach(struct image *image)
{
	AUTO_CLOSE int copy = memfd_create("ringtap-binary", MFD_CLOEXEC);
	AUTO_FREE char *path = image_real_path(image) ?: strdup(image->path);
	off_t offset = 0;

	if (!shortage_check(image->shortage, path) || copy < 0 ||
	    sendfile(copy, image->fd, &offset, image->file_size) != (ssize_t)image->file_size ||
	    !image_is_intact(image))
		return false;
	image->real_path = take(path);
	return dup3(copy, image->fd, O_CLOEXEC) >= 0;
}

const struct image_part *image_section(const struct image *image, const char *name)
{
	vector_for_each(section, &image->sections)
		if (strcmp(section->name, name) == 0)
			return section;
	return NULL;
}

static void *decompress_section(const struct image *image, uint64_t offset, size_t *size)
{
	AUTO(image_close_elf) Elf *elf = image_open_elf(image);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_offset != offset ||
		    !(header.sh_flags & SHF_COMPRESSED))
			continue;
		Elf_Data *data =
			elf_compress(section, 0, 0) > 0 ? elf_getdata(section, NULL) : NULL;

		if (!data || !data->d_size)
			break;
		void *copy = malloc(data->d_size);

		if (!shortage_check(image->shortage, copy))
			break;
		*size = data->d_size;
		return memcpy(copy, data->d_buf, data->d_size);
	}
	image_check_elf(image);
	return NULL;
}

void *image_read_section(const struct image *image, const char *name, size_t *size)
{
	const struct image_part *section = image_section(image, name);

	if (!section || !section->size)
		return NULL;
	if (section->compressed)
		return decompress_section(image, section->offset, size);
	AUTO_FREE void *bytes = malloc(section->size);

	if (!shortage_check(image->shortage, bytes) ||
	    !file_read_at(image->fd, bytes, section->size, section->offset))
		return NULL;
	*size = section->size;
	return take(bytes);
}

/* The file's owner may have rewritten it, so each handle is checked afresh. */
Elf *image_open_elf(const struct image *image)
{
	AUTO(image_close_elf) Elf *elf = begin_elf(image);
	GElf_Ehdr header;
	const bool is_alike = elf && gelf_getehdr(elf, &header) &&
			      (header.e_ident[EI_CLASS] == ELFCLASS64) == image->is_64_bit &&
			      is_swapped(header.e_ident[EI_DATA]) == image->swapped;

	if (is_alike)
		hide_costly_sections(image, elf);
	/* A failed allocation may have kept a costly section from being hidden. */
	return image_check_elf(image) && is_alike ? take(elf) : NULL;
}

void image_close_elf(Elf **elf)
{
	elf_end(take(*elf));
}

bool image_has_code_in(const struct image *image, uint64_t offset, uint64_t size)
{
	vector_for_each(segment, &image->segments)
		if (segment->executable &&
		    (offset - segment->offset < segment->size || segment->offset - offset < size))
			return true;
	return false;
}

bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address)
{
	vector_for_each(segment, &image->segments) {
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

bool image_offset_of(const struct image *image, uint64_t address, uint64_t *offset)
{
	vector_for_each(segment, &image->segments) {
		if (address - segment->address < segment->size) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}
