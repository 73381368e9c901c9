#include "format/tracing_data.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"

static bool has_id(struct cursor format, uint64_t id)
{
	static const char label[] = "\nID: ";
	const unsigned char *at = memmem(format.at, cursor_left(&format), label, strlen(label));
	uint64_t found = 0;

	if (!at)
		return false;
	for (at += strlen(label); at < format.end && *at >= '0' && *at <= '9'; at++)
		found = found * 10 + (uint64_t)(*at - '0');
	return found == id;
}

static void search_system(struct cursor *feature, const char *system, uint64_t id,
			  struct tracepoint_description *found)
{
	for (uint32_t left = cursor_u32(feature); left && !feature->failed; left--) {
		struct cursor format = cursor_slice(feature, cursor_u64(feature));

		if (!cursor_left(&found->format) && has_id(format, id)) {
			found->format = format;
			found->system = system;
		}
	}
}

bool tracing_data_find(struct cursor feature, uint64_t id,
		       struct tracepoint_description *description)
{
	const void *magic = cursor_bytes(&feature, strlen(TRACING_MAGIC));

	if (!magic || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0)
		return false;
	cursor_string(&feature); /* its version */
	description->format = cursor_over(NULL, 0);
	description->is_big_endian = cursor_u8(&feature);
	description->long_size = cursor_u8(&feature);
	feature.swapped = description->is_big_endian != HOST_IS_BIG_ENDIAN;
	cursor_u32(&feature);	      /* the size of a page */
	for (int i = 0; i < 2; i++) { /* header_page and header_event */
		cursor_string(&feature);
		cursor_bytes(&feature, cursor_u64(&feature));
	}
	search_system(&feature, "ftrace", id, description);
	for (uint32_t left = cursor_u32(&feature); left && !feature.failed; left--)
		search_system(&feature, cursor_string(&feature), id, description);
	cursor_bytes(&feature, cursor_u32(&feature)); /* kallsyms */
	description->strings = cursor_slice(&feature, cursor_u32(&feature));
	return cursor_left(&description->format) > 0;
}
