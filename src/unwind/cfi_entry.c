#include <dwarf.h>

#include "base/file.h"
#include "unwind/cfi.h"

enum {
	BLOCK_SIZE = 16 * 1024,
	/* In bytes. A longer entry ends the table, and a longer common one is ignored. */
	ENTRY_LIMIT = 1024 * 1024,
	COMMON_LIMIT = 1024
};

bool cfi_section_open(struct cfi_section *section, int fd, uint64_t file_offset, size_t size,
		      uint64_t address)
{
	*section = (struct cfi_section){
		.bytes = calloc(size + 1, 1),
		.size = size,
		.address = address,
		.fd = fd,
		.file_offset = file_offset,
		.present = calloc(size / BLOCK_SIZE + 1, sizeof(bool)),
	};
	if (!section->bytes || !section->present)
		cfi_section_release(section);
	return section->bytes;
}

void cfi_section_release(struct cfi_section *section)
{
	free(section->bytes);
	free(section->present);
	*section = (struct cfi_section){ 0 };
}

/* A cursor over part of the section. It has failed if that part cannot be had. */
static struct cursor fetch(struct cfi_section *section, size_t offset, uint64_t size)
{
	struct cursor whole = cursor_over(section->bytes, section->size);

	cursor_bytes(&whole, offset);
	struct cursor part = cursor_slice(&whole, size);

	if (part.failed || !section->present)
		return part;
	for (size_t block = offset / BLOCK_SIZE; block * BLOCK_SIZE < offset + size; block++) {
		size_t start = block * BLOCK_SIZE;

		if (!section->present[block] &&
		    !(section->present[block] = file_read_at(section->fd, section->bytes + start,
							     MIN(BLOCK_SIZE, section->size - start),
							     section->file_offset + start)))
			cursor_fail(&part);
	}
	return part;
}

struct entry {
	struct cursor body;
	size_t next;
	bool is_common;
	size_t common_offset;
};

static bool read_header(struct cfi_section *section, size_t offset, struct entry *entry)
{
	struct cursor head = fetch(section, offset, 4);
	uint64_t length = cursor_u32(&head);
	bool is_wide = length == UINT32_MAX;

	offset += 4;
	if (is_wide) {
		head = fetch(section, offset, 8);
		length = cursor_u64(&head);
		offset += 8;
	}
	if (length > ENTRY_LIMIT)
		return false;
	entry->body = fetch(section, offset, length);
	entry->next = offset + length;
	if (!section->is_debug_frame) {
		uint32_t distance = cursor_u32(&entry->body);

		entry->is_common = distance == 0;
		entry->common_offset = offset - distance;
	} else {
		entry->common_offset =
			is_wide ? cursor_u64(&entry->body) : cursor_u32(&entry->body);
		entry->is_common = entry->common_offset == (is_wide ? UINT64_MAX : UINT32_MAX);
	}
	return !entry->body.failed;
}

static bool read_augmentation(const struct cfi_section *section, const char *letters,
			      struct cursor *body, struct cfi_common *common)
{
	if (letters[0] != 'z')
		return letters[0] == '\0';
	struct cursor data = cursor_slice(body, cursor_uleb(body));

	common->has_augmentation = true;
	for (const char *letter = letters + 1; *letter; letter++) {
		if (*letter == 'R')
			common->address_encoding = cursor_u8(&data);
		else if (*letter == 'P')
			cfi_read_address(section, &data, cursor_u8(&data));
		else if (*letter == 'L')
			cursor_u8(&data);
		else if (*letter == 'S')
			common->first_row.is_signal_frame = true;
	}
	return !data.failed;
}

static bool read_common(struct cfi_section *section, size_t offset, struct cfi_common *common)
{
	struct entry entry;
	struct cursor *body = &entry.body;

	*common = (struct cfi_common){ .first_row.frame_register = REGISTER_COUNT };
	if (!read_header(section, offset, &entry) || !entry.is_common ||
	    cursor_left(body) > COMMON_LIMIT)
		return false;
	uint8_t version = cursor_u8(body);
	const char *augmentation = cursor_string(body);

	if (version >= 4)
		cursor_bytes(body, 2); /* the sizes of addresses and segments */
	common->code_factor = cursor_uleb(body);
	common->data_factor = cursor_sleb(body);
	common->first_row.return_column =
		version == 1 ? cursor_u8(body) : (uint32_t)cursor_uleb(body);
	common->first_row.section = cursor_over(section->bytes, section->size);
	if (!read_augmentation(section, augmentation, body, common) || body->failed ||
	    !cfi_run(section, common, *body, 0, UINT64_MAX, &common->first_row))
		return false;
	common->offset = offset + 1;
	return true;
}

enum cfi_entry cfi_read_entry(struct cfi_section *section, size_t *offset,
			      struct cfi_common *common, struct cfi_function *function)
{
	struct entry entry;
	struct cursor *body = &entry.body;

	if (!read_header(section, *offset, &entry))
		return CFI_END;
	*offset = entry.next;
	if (entry.is_common || entry.common_offset >= section->size ||
	    (common->offset != entry.common_offset + 1 &&
	     !read_common(section, entry.common_offset, common)))
		return CFI_OTHER;
	function->start = cfi_read_address(section, body, common->address_encoding);
	function->size = cfi_read_address(section, body, common->address_encoding & 0x0f);
	if (common->has_augmentation)
		cursor_bytes(body, cursor_uleb(body));
	function->program = *body;
	return body->failed ? CFI_OTHER : CFI_FUNCTION;
}
