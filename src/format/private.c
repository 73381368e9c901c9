#include "format/private.h"

void private_add_identity(struct buffer *buffer, const struct metadata *metadata)
{
	size_t start = record_begin(buffer, RECORD_PRIVATE, PRIVATE_IDENTITY);

	buffer_add_string(buffer, PRIVATE_MAGIC);
	buffer_add_u64(buffer, PRIVATE_VERSION);
	buffer_add(buffer, metadata->present, sizeof(metadata->present));
	record_end(buffer, start, NULL, NULL);
}

void private_add_losses(struct buffer *buffer, const struct losses *losses)
{
	size_t start = record_begin(buffer, RECORD_PRIVATE, PRIVATE_LOSSES);

	buffer_add(buffer, losses, sizeof(*losses));
	record_end(buffer, start, NULL, NULL);
}

void private_put_padding(unsigned char *to, size_t size)
{
	struct perf_event_header header = { RECORD_PRIVATE, PRIVATE_PADDING, (uint16_t)size };

	memset(to, 0, size);
	memcpy(to, &header, MIN(size, sizeof(header)));
}

bool private_read_identity(struct cursor body, struct private_identity *identity)
{
	const char *magic = cursor_string(&body);

	identity->version = cursor_u64(&body);
	for (size_t i = 0; i < COUNT_OF(identity->features); i++)
		identity->features[i] = cursor_u64(&body);
	return !body.failed && strcmp(magic, PRIVATE_MAGIC) == 0;
}

bool private_read_losses(struct cursor body, struct losses *losses)
{
	losses->lost = cursor_u64(&body);
	losses->dropped = cursor_u64(&body);
	losses->lost_sideband = cursor_u64(&body);
	losses->throttled = cursor_u64(&body);
	losses->lost_is_exact = cursor_u64(&body);
	if (body.failed)
		return false;
	losses->rings_had_room = cursor_u64(&body);
	losses->unsampled = cursor_u64(&body);
	losses->clock_time = cursor_u64(&body);
	return true;
}
