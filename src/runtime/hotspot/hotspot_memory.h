/* Ways to read a JVM: single values, many small ones, and values that are to be read again. */
#pragma once

#include "base/cursor.h"
#include "runtime/runtime.h"

/* Like runtime_read(), but it also works after the sample's thread has ended. */
MUST_CHECK bool hotspot_read(const struct runtime_process *process, uint64_t address, void *bytes,
			     size_t size);
/* These give 0 for what cannot be read. */
uint64_t hotspot_word(const struct runtime_process *process, uint64_t address);
uint32_t hotspot_u32(const struct runtime_process *process, uint64_t address);
/* As much of a C string as fits and can be read. */
void hotspot_text(const struct runtime_process *process, uint64_t address, char *text, size_t size);

/* A number of HotSpot's compressed streams. From JDK 21 on, they have no zero bytes. */
uint32_t hotspot_number(struct cursor *stream, uint32_t version);

/* A cache of pages, for the many small reads of attaching. It is freed by free(). */
struct hotspot_pages {
	const struct runtime_process *process;
	bool has_failed;
	struct {
		uint64_t number; /* + 1 */
		unsigned char bytes[4096];
	} slots[61];
};

struct hotspot_pages *hotspot_pages_new(const struct runtime_process *process);
MUST_CHECK bool hotspot_pages_read(struct hotspot_pages *pages, uint64_t address, void *bytes,
				   size_t size);
void hotspot_pages_text(struct hotspot_pages *pages, uint64_t address, char *text, size_t size);

/* Words that were read on the way to some fact, which stands as long as they do. */
struct hotspot_witnesses {
	uint32_t count;
	uint64_t addresses[10];
	uint64_t values[10];
};

/* Reads a word and notes it. */
uint64_t hotspot_witness(const struct runtime_process *process, struct hotspot_witnesses *witnesses,
			 uint64_t address);
/* It takes one system call. A process that has gone has changed nothing. */
bool hotspot_witnesses_hold(const struct runtime_process *process,
			    const struct hotspot_witnesses *witnesses);
