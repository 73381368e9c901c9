/* A jitdump: binary records that say when a JIT placed each function, and when it moved one. */
#pragma once

#include "binary/jitdump_file.h"
#include "symbol/jit_code.h"
#include "symbol/v8_lines.h"

/* How far a file has been read. All zeros is its start. */
struct jitdump {
	struct jitdump_file file;
	struct map loaded; /* the JIT's index of a function -> 1 + its number */
	bool reads_lines;
	struct jit_lines lines;
	struct v8_lines v8;
};

/* Adds the whole records that are new since the last call. Returns false if memory ran out. */
MUST_CHECK bool jitdump_read(struct jitdump *dump, int fd, struct jit_code *code);
void jitdump_release(struct jitdump *dump);
