#include "runtime/hotspot/hotspot_memory.h"

#include <sys/uio.h>

#include "process/proc.h"

static size_t read_some(const struct runtime_process *process, uint64_t address, void *bytes,
			size_t size)
{
	return proc_read_memory(process->tid, address, bytes, size)
		       ?: proc_read_memory(process->pid, address, bytes, size);
}

bool hotspot_read(const struct runtime_process *process, uint64_t address, void *bytes, size_t size)
{
	return read_some(process, address, bytes, size) == size;
}

uint64_t hotspot_word(const struct runtime_process *process, uint64_t address)
{
	uint64_t value;

	return hotspot_read(process, address, &value, sizeof(value)) ? value : 0;
}

uint32_t hotspot_u32(const struct runtime_process *process, uint64_t address)
{
	uint32_t value;

	return hotspot_read(process, address, &value, sizeof(value)) ? value : 0;
}

void hotspot_text(const struct runtime_process *process, uint64_t address, char *text, size_t size)
{
	text[read_some(process, address, text, size - 1)] = '\0';
}

/* Each byte weighs 64 times the one before, and one below 192 is the last, as is the fifth. */
uint32_t hotspot_number(struct cursor *stream, uint32_t version)
{
	uint32_t sum = 0, byte = UINT8_MAX;

	for (uint32_t shift = 0; shift <= 24 && byte >= 192; shift += 6) {
		byte = cursor_u8(stream);
		sum += (byte - (version >= 21)) << shift;
	}
	return sum;
}

struct hotspot_pages *hotspot_pages_new(const struct runtime_process *process)
{
	struct hotspot_pages *pages = calloc(1, sizeof(*pages));

	if (shortage_check(process->shortage, pages))
		pages->process = process;
	return pages;
}

/* NULL if it cannot be read. */
static const unsigned char *byte_at(struct hotspot_pages *pages, uint64_t address)
{
	const size_t size = sizeof(pages->slots->bytes);
	const uint64_t number = address / size;
	__auto_type slot = &pages->slots[number % COUNT_OF(pages->slots)];

	if (slot->number != number + 1 &&
	    (pages->has_failed ||
	     !hotspot_read(pages->process, number * size, slot->bytes, size))) {
		pages->has_failed = true;
		return NULL;
	}
	slot->number = number + 1;
	return slot->bytes + address % size;
}

bool hotspot_pages_read(struct hotspot_pages *pages, uint64_t address, void *bytes, size_t size)
{
	const unsigned char *byte;

	for (size_t i = 0; i < size; i++) {
		if (!(byte = byte_at(pages, address + i)))
			return false;
		((unsigned char *)bytes)[i] = *byte;
	}
	return true;
}

void hotspot_pages_text(struct hotspot_pages *pages, uint64_t address, char *text, size_t size)
{
	const unsigned char *byte;
	size_t length = 0;

	while (address && length + 1 < size && (byte = byte_at(pages, address + length)) && *byte)
		text[length++] = (char)*byte;
	text[length] = '\0';
}

uint64_t hotspot_witness(const struct runtime_process *process, struct hotspot_witnesses *witnesses,
			 uint64_t address)
{
	const uint64_t value = hotspot_word(process, address);

	if (witnesses->count < COUNT_OF(witnesses->values)) {
		witnesses->addresses[witnesses->count] = address;
		witnesses->values[witnesses->count++] = value;
	}
	return value;
}

bool hotspot_witnesses_hold(const struct runtime_process *process,
			    const struct hotspot_witnesses *witnesses)
{
	uint64_t values[COUNT_OF(witnesses->values)];
	struct iovec there[COUNT_OF(witnesses->values)];
	const struct iovec here = { values, witnesses->count * sizeof(*values) };

	for (size_t i = 0; i < witnesses->count; i++)
		there[i] = (struct iovec){ (void *)witnesses->addresses[i], sizeof(*values) };
	ssize_t size = process_vm_readv(process->tid, &here, 1, there, witnesses->count, 0);

	if (size < 0 && errno == ESRCH)
		size = process_vm_readv(process->pid, &here, 1, there, witnesses->count, 0);
	if (size < 0)
		return errno == ESRCH;
	return (size_t)size == here.iov_len && !memcmp(values, witnesses->values, here.iov_len);
}
