/* What is known of one PHP process. */
#pragma once

#include "runtime/heap/heap_look.h"
#include "runtime/heap/heap_state.h"

/* Where one version keeps what differs between versions. All but the first are offsets in bytes. */
struct php_layout {
	uint32_t api; /* ZEND_MODULE_API_NO */
	uint32_t current_frame;
	/* In a function. After `file` comes its first line. */
	int32_t temporaries, variables, length, bytecode, file;
};

struct php {
	struct heap heap;
	const struct php_layout *layout;
	uint64_t globals; /* the address of executor_globals */
	struct heap_look look;
	struct heap_header function; /* the one that was read last */
	bool is_reading;	     /* it is that of the code that is asked for */
};

/* Members of a frame. */
enum {
	PHP_FRAME_INSTRUCTION = 0,
	PHP_FRAME_FUNCTION = 24,
	PHP_FRAME_FLAGS = 40,
	PHP_FRAME_CALLER = 48
};
