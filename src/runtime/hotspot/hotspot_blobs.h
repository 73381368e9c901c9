/* The code cache: heaps of blobs, each of which is a compiled method (an nmethod) or stubs. */
#pragma once

#include "runtime/hotspot/hotspot_jvm.h"

/* Some bytes of the process. */
struct hotspot_span {
	uint64_t start, size;
};

struct hotspot_blob {
	uint64_t start;
	uint64_t serial; /* no other blob at this address has had it */
	struct hotspot_lease lease;
	struct hotspot_witnesses witnesses;
	char name[64];
	uint64_t code, end;
	uint64_t frame_size; /* in bytes, with the return address; or 0 */
	uint64_t complete;   /* the address from which the frame is built */

	/* The rest is of nmethods. */
	uint64_t method; /* or 0 */
	uint64_t entry;	 /* what lies before it checks the receiver's class, with no frame */
	uint64_t stubs;	 /* they follow the method's own code */
	/*
	 * A deoptimised frame returns to one of these, and holds its return address at an offset.
	 */
	uint64_t deopt_handlers[2];
	uint32_t original_pc;
	/* The debug points, the scopes that they refer to, and the methods that those refer to. */
	struct hotspot_span points, scopes, metadata;
	unsigned char *tables; /* a copy of the three, in that order */
};

/* Returns false if the JVM has no code cache yet. */
bool hotspot_heaps_read(struct hotspot_jvm *jvm);
const struct hotspot_heap *hotspot_heap_of(const struct hotspot_jvm *jvm, uint64_t address);

/* The blob that holds an address now, or NULL. It lasts until the next call. */
const struct hotspot_blob *hotspot_blob_find(struct hotspot_jvm *jvm, uint64_t address);
/* The blob that was found at `start` with that serial, unless it has gone since. */
const struct hotspot_blob *hotspot_blob_again(struct hotspot_jvm *jvm, uint64_t start,
					      uint64_t serial);
void hotspot_blobs_forget(struct hotspot_jvm *jvm);
