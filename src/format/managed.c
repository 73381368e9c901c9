#include "format/managed.h"

static void add_text(struct buffer *payload, const char *text)
{
	if (text && *text)
		buffer_add(payload, text, strnlen(text, MANAGED_TEXT_LIMIT));
	buffer_add_zeros(payload, 1);
}

void managed_frame_encode(const struct managed_frame *frame, struct buffer *payload)
{
	buffer_add_uleb(payload, frame->is_compiled);
	buffer_add_uleb(payload, frame->first_line);
	buffer_add_uleb(payload, frame->line);
	add_text(payload, frame->language);
	add_text(payload, frame->home);
	add_text(payload, frame->name);
	add_text(payload, frame->signature);
	add_text(payload, frame->file);
}

bool managed_frame_decode(struct cursor payload, struct managed_frame *frame)
{
	frame->is_compiled = cursor_uleb(&payload) & 1;
	frame->first_line = (uint32_t)cursor_uleb(&payload);
	frame->line = (uint32_t)cursor_uleb(&payload);
	frame->language = cursor_string(&payload);
	frame->home = cursor_string(&payload);
	frame->name = cursor_string(&payload);
	frame->signature = cursor_string(&payload);
	frame->file = cursor_string(&payload);
	return !payload.failed && *frame->name;
}
