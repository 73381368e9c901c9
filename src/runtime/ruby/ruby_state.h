/* What is known of one Ruby process. */
#pragma once

#include "runtime/heap/heap_look.h"
#include "runtime/heap/heap_state.h"

/* Where one version keeps what differs between versions. All but the first are in bytes. */
struct ruby_layout {
	uint32_t version; /* 301 for 3.1 */
	uint32_t frame_size;
	int32_t body_lines;	/* its table of instructions' lines */
	uint32_t embedded_text; /* where a short string lies in its object */
};

struct ruby {
	struct heap heap;
	const struct ruby_layout *layout;
	struct heap_look look;
};

/* Members of a control frame. */
enum {
	RUBY_FRAME_INSTRUCTION = 0,
	RUBY_FRAME_CODE = 16,
	RUBY_FRAME_ENVIRONMENT = 32
};
