#include "binary/archive.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "base/cursor.h"
#include "base/file.h"

#define MARK "!0x"
#define MEMBER_SIZE_LIMIT (512 * MIB)
/* How far before its code a member may start. */
#define SEARCH_LIMIT (128 * MIB)

enum {
	SMALLEST_PAGE = 4096,
	CANDIDATE_LIMIT = 16,
	HEADER_LIMIT = 4096, /* of segments, and of sections */
	NAME_SIZE = 1024,
	/* A zip's local header, which a name and extra fields of up to 64 KB follow. */
	ZIP_HEADER_SIZE = 30,
	ZIP_LENGTHS_AT = 26,
};

/* Where a member lies. The offsets of its code count from its own start. */
struct extent {
	uint64_t start;
	uint64_t size;
	uint64_t code_start;
	uint64_t code_end;
};

/* One ELF header of any kind and either class, in this machine's byte order. */
union header {
	union {
		Elf32_Ehdr file;
		Elf32_Phdr segment;
		Elf32_Shdr section;
	} narrow;
	union {
		Elf64_Ehdr file;
		Elf64_Phdr segment;
		Elf64_Shdr section;
	} wide;
};

#define FIELD(header, kind, name)                                                                  \
	(is_wide ? (uint64_t)(header).wide.kind.name : (uint64_t)(header).narrow.kind.name)
#define SIZE_OF(header, kind) (is_wide ? sizeof((header).wide.kind) : sizeof((header).narrow.kind))

static bool extend(struct extent *extent, uint64_t offset, uint64_t size)
{
	extent->size = MAX(extent->size, offset + size);
	return offset <= MEMBER_SIZE_LIMIT && size <= MEMBER_SIZE_LIMIT - offset;
}

static bool read_part(int fd, struct extent *extent, uint64_t offset, size_t size,
		      union header *header)
{
	return extend(extent, offset, size) &&
	       file_read_at(fd, header, size, extent->start + offset);
}

/* An ELF file does not state its size, which is the end of whatever its headers point to. */
static bool measure(int fd, uint64_t start, struct extent *extent)
{
	union header file, part;

	*extent = (struct extent){ .start = start, .code_start = UINT64_MAX };
	if (!read_part(fd, extent, 0, sizeof(file.wide.file), &file) ||
	    memcmp(file.wide.file.e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	const bool is_wide = file.wide.file.e_ident[EI_CLASS] == ELFCLASS64;

	for (uint64_t i = 0; i < MIN(FIELD(file, file, e_phnum), HEADER_LIMIT); i++) {
		const size_t size = SIZE_OF(part, segment);

		if (!read_part(fd, extent, FIELD(file, file, e_phoff) + i * size, size, &part))
			return false;
		const uint64_t offset = FIELD(part, segment, p_offset),
			       length = FIELD(part, segment, p_filesz);

		if (!extend(extent, offset, length))
			return false;
		if (FIELD(part, segment, p_type) == PT_LOAD &&
		    FIELD(part, segment, p_flags) & PF_X) {
			extent->code_start = MIN(extent->code_start, offset);
			extent->code_end = MAX(extent->code_end, offset + length);
		}
	}
	for (uint64_t i = 0; i < MIN(FIELD(file, file, e_shnum), HEADER_LIMIT); i++) {
		const size_t size = SIZE_OF(part, section);

		if (!read_part(fd, extent, FIELD(file, file, e_shoff) + i * size, size, &part) ||
		    (FIELD(part, section, sh_type) != SHT_NOBITS &&
		     !extend(extent, FIELD(part, section, sh_offset),
			     FIELD(part, section, sh_size))))
			return false;
	}
	return true;
}

static struct image *copy_member(int fd, const struct extent *extent, const char *path,
				 struct shortage *shortage)
{
	AUTO_CLOSE int copy = memfd_create("ringtap-binary", MFD_CLOEXEC);
	off_t offset = (off_t)extent->start;
	struct stat before, after;
	char link[32];

	if (!shortage_check_errno(shortage, copy >= 0) || fstat(fd, &before) ||
	    sendfile(copy, fd, &offset, extent->size) != (ssize_t)extent->size ||
	    fstat(fd, &after) || file_stamp(&before) != file_stamp(&after))
		return NULL;
	AUTO(image_release)
	struct image *image = image_open(take_descriptor(&copy), path, shortage);

	if (!image)
		return NULL;
	image->archive_offset = extent->start;
	image->inode = before.st_ino;
	image->modified = before.st_mtim;
	image->stamp = file_stamp(&before);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	errno = 0;
	image->real_path = realpath(link, NULL) ?: errno == ENOMEM ? NULL : strdup(path);
	return shortage_check(shortage, image->real_path) ? take(image) : NULL;
}

/* In a zip, a jar or an apk, an entry's own header ends where its data starts. */
static bool name_from_zip(int fd, const struct image *member, char name[NAME_SIZE])
{
	const size_t size = MIN(member->archive_offset, ZIP_HEADER_SIZE + NAME_SIZE + UINT16_MAX);
	AUTO_FREE unsigned char *bytes = malloc(size);

	if (!shortage_check(member->shortage, bytes) ||
	    !file_read_at(fd, bytes, size, member->archive_offset - size))
		return false;
	for (size_t distance = ZIP_HEADER_SIZE; distance <= size; distance++) {
		const unsigned char *header = bytes + size - distance;
		const uint32_t lengths = le32toh(load_u32(header + ZIP_LENGTHS_AT));
		const size_t length = lengths & UINT16_MAX;

		if (memcmp(header, "PK\3\4", 4) == 0 &&
		    ZIP_HEADER_SIZE + length + (lengths >> 16) == distance)
			return snprintf(name, NAME_SIZE, "%.*s", (int)length,
					header + ZIP_HEADER_SIZE) > 0;
	}
	return false;
}

static bool name_from_soname(const struct image *member, char name[NAME_SIZE])
{
	size_t size = 0, strings_size = 0;
	AUTO_FREE void *entries = image_read_section(member, ".dynamic", &size);
	AUTO_FREE char *strings = image_read_section(member, ".dynstr", &strings_size);

	if (!entries || !strings)
		return false;
	for (struct cursor cursor = cursor_over(entries, size); !cursor.failed;) {
		const uint64_t tag = member->is_64_bit ? cursor_u64(&cursor) : cursor_u32(&cursor);
		const uint64_t at = member->is_64_bit ? cursor_u64(&cursor) : cursor_u32(&cursor);

		if (tag == DT_SONAME && !cursor.failed && at < strings_size)
			return snprintf(name, NAME_SIZE, "%.*s",
					(int)MIN(strings_size - at, NAME_SIZE), strings + at) > 0;
	}
	return false;
}

static struct image *open_and_name(int fd, const struct extent *extent, const char *path,
				   struct shortage *shortage)
{
	AUTO(image_release) struct image *member = copy_member(fd, extent, path, shortage);
	char name[NAME_SIZE], whole[PATH_MAX];

	if (!member)
		return NULL;
	if (!name_from_zip(fd, member, name) && !name_from_soname(member, name))
		snprintf(name, sizeof(name), "%s@0x%" PRIx64, basename(path), extent->start);
	if (snprintf(whole, sizeof(whole), "%s" MARK "%" PRIx64 "/%s", path, extent->start, name) >=
	    PATH_MAX)
		return NULL;
	member->path = arena_copy(&member->names, whole, strlen(whole));
	return shortage_check(shortage, member->path) ? take(member) : NULL;
}

struct image *archive_find_member(int fd, const char *path, uint64_t offset, uint64_t size,
				  struct shortage *shortage)
{
	int candidates = CANDIDATE_LIMIT;
	struct extent extent;

	for (uint64_t start = offset - offset % SMALLEST_PAGE;
	     start && offset - start < SEARCH_LIMIT && candidates; start -= SMALLEST_PAGE) {
		char magic[SELFMAG];

		if (!file_read_at(fd, magic, sizeof(magic), start))
			break;
		if (memcmp(magic, ELFMAG, SELFMAG) != 0)
			continue;
		candidates--;
		if (measure(fd, start, &extent) && offset - start < extent.code_end &&
		    offset - start + size > extent.code_start)
			return open_and_name(fd, &extent, path, shortage);
	}
	return NULL;
}

struct image *archive_open_member(const struct search *search, const char *path)
{
	const char *mark = strstr(path, MARK);
	struct extent extent;

	if (!mark)
		return NULL;
	AUTO_CLOSE int fd = search_open(search, "%.*s", (int)(mark - path), path);

	return shortage_check_errno(search->shortage, fd >= 0) &&
			       measure(fd, strtoull(mark + 1, NULL, 16), &extent)
		       ? copy_member(fd, &extent, path, search->shortage)
		       : NULL;
}
