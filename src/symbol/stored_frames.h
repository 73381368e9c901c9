/*
 * The frames that a footer stores for the places of a binary: innermost first, each with its
 * function, file and line. docs/file-format.md has the layout. One thread uses each struct.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "symbol/inlines.h"

enum {
	/* Of a whole footer. Each text, function, place and frame is an item. */
	STORED_ITEM_LIMIT = 8 << 20,
	STORED_DEPTH_LIMIT = 1024
};

/* Makes one binary's part. All zeros is empty. Texts and descriptions must outlive it. */
struct frame_encoder {
	struct buffer texts, functions, places;
	struct map text_numbers, function_numbers; /* by their addresses; they count from 1 */
	uint64_t place_count, frame_count;
	uint64_t last_place;
	bool failed; /* memory ran out */
};

/* Places in rising order take the least room. */
void frame_encoder_add(struct frame_encoder *encoder, uint64_t place,
		       const struct source_frame *frames, size_t count);
/* Appends all the places, or none if they would raise `*items` past the limit. */
void frame_encoder_finish(const struct frame_encoder *encoder, uint64_t *items,
			  struct buffer *entry);
void frame_encoder_release(struct frame_encoder *encoder);

struct stored_place {
	size_t count;
	struct source_frame frames[];
};

/* What a footer has given for all binaries. Set `texts`, and leave the rest zero. */
struct stored_frames {
	struct intern_table *texts;
	VECTOR(struct map) by_binary; /* a place -> its struct stored_place */
	struct arena memory;
	uint64_t items;
};

/*
 * Reads one binary's part. If that is damaged, or raises `items` past the limit, `part` fails and
 * the binary has no frames. Returns false if memory ran out.
 */
MUST_CHECK bool stored_frames_decode(struct stored_frames *stored, const struct binary *binary,
				     struct cursor *part);
/* NULL if nothing is stored for the place. */
const struct stored_place *stored_frames_find(const struct stored_frames *stored,
					      const struct binary *binary, uint64_t place);
/* Replaces `frames` with what inlines_find() gives under these options. False if memory ran out. */
MUST_CHECK bool stored_place_copy(const struct stored_place *place,
				  const struct inlines_options *options,
				  struct source_frames *frames);
void stored_frames_release(struct stored_frames *stored);
