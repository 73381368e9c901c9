/* What one address in the code cache means: how its frame lies, and which methods it stands for. */
#pragma once

#include "runtime/hotspot/hotspot_jvm.h"

enum hotspot_shape {
	SHAPE_UNKNOWN,	 /* the code itself must show it */
	SHAPE_WHOLE,	 /* the blob's frame, with the caller's frame pointer in it */
	SHAPE_RESERVED,	 /* the same, but the frame pointer is still in its register */
	SHAPE_PUSHED,	 /* the return address and the frame pointer */
	SHAPE_FRAMELESS, /* only the return address */
	SHAPE_ADAPTER,	 /* arguments are being moved between interpreted and compiled code */
};

struct hotspot_site {
	uint64_t blob, serial;
	enum hotspot_shape shape;
	uint32_t frame_size;
	bool is_method;
	bool is_return;	     /* a call can return to it */
	bool is_deoptimised; /* then the frame has its true return address at `original_pc` */
	uint32_t original_pc;
	uint32_t count;
	uint64_t frames[]; /* innermost first; zeros are unknown */
};

/* `address` and `is_exact` are as in a frame. The site lasts until the next call, or is NULL. */
const struct hotspot_site *hotspot_site_at(struct hotspot_jvm *jvm, uint64_t address,
					   bool is_exact);
void hotspot_sites_forget(struct hotspot_jvm *jvm);
