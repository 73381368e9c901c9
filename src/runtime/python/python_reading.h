/*
 * A reading: a thread's Python frames as they are now. The thread runs on meanwhile, so they are
 * copied twice, and only those count that both copies have under the same callers.
 */
#pragma once

#include "runtime/python/python_code.h"
#include "runtime/snapshot.h"

struct python_frame {
	uint64_t address;
	uint64_t code_address, code_serial;
	uint64_t instruction; /* as the frame has it */
	uint64_t managed;     /* for that instruction; 0 for a hidden frame */
	uint32_t offset;      /* in the bytecode */
	uint32_t size;	      /* as in struct python_code */
	bool is_entry;	      /* a native call of the interpreter has begun with it */
};

/* Outermost first. */
typedef VECTOR(struct python_frame) python_frames;

/* Scratch space. All zeros is empty. */
struct python_reader {
	struct snapshot first, second;
};

/* `pages` are those of the thread's last reading, and become this one's. */
void python_read_frames(struct python_reader *reader, struct python_codes *codes, uint64_t thread,
			page_list *pages, python_frames *frames);
void python_reader_release(struct python_reader *reader);
