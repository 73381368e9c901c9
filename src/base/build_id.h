/* The build id that a linker gives a binary. Size 0 means none. */
#pragma once

#include "base/base.h"

/* perf.data has room for 20 bytes, so longer ids are truncated. */
enum {
	BUILD_ID_MAX = 20,
	BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_MAX + 1
};

struct build_id {
	uint8_t size;
	uint8_t bytes[BUILD_ID_MAX]; /* zeros after `size` */
};

struct build_id build_id_from_bytes(const void *bytes, size_t size);
/* Finds the build id in ELF notes whose fields are padded to `alignment`. */
struct build_id build_id_from_notes(const void *notes, size_t size, size_t alignment, bool swapped);
/* Old writers pad an id with zeros and do not give its size, so sizes are not compared. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
void build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
