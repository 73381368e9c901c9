/* Scripts: their files and lines. V8 counts lines only on demand, so they are counted here. */
#pragma once

#include "base/vector.h"
#include "runtime/v8/v8_heap.h"

struct v8_script {
	int32_t first_line;
	VECTOR(uint32_t) line_starts; /* empty if the source is out of reach */
	char file[];
};

/* The result belongs to `scripts`. NULL if it cannot be read. */
const struct v8_script *v8_script_find(struct v8_heap *heap, struct map *scripts, uint64_t pointer);
/* The line of a position in the source, or 0. */
uint32_t v8_script_line(const struct v8_script *script, int32_t position);
void v8_scripts_release(struct map *scripts);
