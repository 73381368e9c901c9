/*
 * Managed frames: those of a language such as Python or Java, as its runtime describes them. In a
 * chain, each stands as its number in an address that no process has. A PRIVATE_MANAGED note says
 * what the number means, before the first sample that has it.
 */
#pragma once

#include "format/notes.h"

#define MANAGED_BASE UINT64_C(0x7f00000000000000)

enum {
	MANAGED_FRAME_LIMIT = 1 << 22,
	MANAGED_TEXT_LIMIT = 4096
};

/* Its texts are never NULL, and are "" where nothing is known. */
struct managed_frame {
	const char *language;  /* a word in lower case, such as "python" */
	const char *home;      /* the name of the binary that holds the runtime */
	const char *name;      /* qualified, and without parameters */
	const char *signature; /* the name with whatever tells overloads apart */
	const char *file;
	uint32_t first_line; /* of the function; it tells namesakes in one file apart */
	uint32_t line;
	bool is_compiled;
};

static inline bool is_managed_address(uint64_t address)
{
	return address - MANAGED_BASE < MANAGED_FRAME_LIMIT;
}

/* Appends the payload of a note. */
void managed_frame_encode(const struct managed_frame *frame, struct buffer *payload);
/* The texts point into the payload. */
MUST_CHECK bool managed_frame_decode(struct cursor payload, struct managed_frame *frame);
