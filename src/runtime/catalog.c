#include "runtime/catalog.h"

#define SIZE_LIMIT (256 * MIB)

bool catalog_add(struct catalog *catalog, const struct managed_frame *frame, uint64_t *address)
{
	struct buffer *payload = &catalog->scratch;
	const size_t count = catalog->frames.entries.count;
	uint32_t number;

	if (count == MANAGED_FRAME_LIMIT || catalog->size > SIZE_LIMIT || !frame->name ||
	    !*frame->name)
		return true;
	payload->size = 0;
	managed_frame_encode(frame, payload);
	if (payload->failed || !intern(&catalog->frames, payload->bytes, payload->size, &number))
		return false;
	catalog->size += number == count ? payload->size : 0;
	*address = MANAGED_BASE + number;
	return true;
}

void catalog_describe(const struct catalog *catalog, uint64_t address, uint64_t time,
		      struct buffer *notes)
{
	const struct interned *payload = &catalog->frames.entries.items[address - MANAGED_BASE];

	note_encode(&(struct note){ .kind = PRIVATE_MANAGED,
				    .time = time,
				    .value = address - MANAGED_BASE,
				    .payload = cursor_over(payload->bytes, payload->size) },
		    notes);
}

void catalog_release(struct catalog *catalog)
{
	intern_release(&catalog->frames);
	buffer_release(&catalog->scratch);
	intern_release(&catalog->troubles);
	map_for_each(slot, &catalog->shared)
		free(slot->pointer);
	map_release(&catalog->shared);
}
