/* What is wrong with the line records in V8's jitdumps, and how much of it can be mended. */
#pragma once

#include "base/buffer.h"
#include "symbol/jit_lines.h"

/* All zeros is a dump's start. V8 writes a function's line record just before its load. */
struct v8_lines {
	struct buffer record; /* the body of the last one */
	bool swapped;
	struct map scripts; /* the length of a script's path -> its hash, or a mark for several */
};

/* These return false if memory ran out. The second gives the record to a function, by its name. */
MUST_CHECK bool v8_lines_hold(struct v8_lines *v8, struct cursor body);
MUST_CHECK bool v8_lines_announce(struct v8_lines *v8, const char *name, struct jit_lines *lines);
void v8_lines_release(struct v8_lines *v8);
