#include "export/palette.h"

#include <math.h>

#include "base/base.h"
#include "compare/diff.h"

enum {
	SHADES = 16
};

/* Shades run from `first` to `last`. All are light enough to carry dark text. */
static const struct {
	const char *name;
	uint32_t first, last;
} kinds[KIND_COUNT] = {
	[KIND_THREAD] = { "thread", 0xc3cad9, 0xc3cad9 },
	[KIND_USER] = { "user", 0xf5935c, 0xfcd271 },
	[KIND_INLINED] = { "inlined", 0x7fd3cb, 0xb2e8e0 },
	[KIND_JIT] = { "JIT", 0x97cf6e, 0xc5e595 },
	[KIND_MANAGED] = { "managed", 0xc3a6ee, 0xe0cdf8 },
	[KIND_KERNEL] = { "kernel", 0x7fb0ee, 0xb0d3f8 },
	[KIND_UNNAMED] = { "unnamed", 0xd3c8b8, 0xe8e1d5 },
	[KIND_STATE] = { "state", 0xdfe3ec, 0xdfe3ec },
	[KIND_CUT] = { "cut stack", 0xf2778c, 0xf2778c },
	[KIND_SLOWER] = { "slower", 0xfbd3c9, 0xf06a55 },
	[KIND_FASTER] = { "faster", 0xcfe3fa, 0x5f9ff0 },
	[KIND_UNCHANGED] = { "within noise", 0xe9ebf0, 0xe9ebf0 },
};

enum frame_kind frame_kind_of(const struct ringtap_node *node)
{
	if (node->kind != RINGTAP_NODE_FUNCTION)
		return node->kind == RINGTAP_NODE_CUT ? KIND_CUT : KIND_THREAD;

	uint32_t flags = node->frame->flags;

	if (node->frame->kind == RINGTAP_KIND_STATE)
		return KIND_STATE;
	if (flags & RINGTAP_FRAME_KERNEL)
		return KIND_KERNEL;
	/* One function may be sampled both interpreted and compiled, so the two look alike. */
	if (flags & RINGTAP_FRAME_MANAGED || node->frame->kind == RINGTAP_KIND_INTERPRETED)
		return KIND_MANAGED;
	if (flags & RINGTAP_FRAME_JIT)
		return KIND_JIT;
	if (flags & RINGTAP_FRAME_INLINED)
		return KIND_INLINED;
	return flags & RINGTAP_FRAME_UNNAMED ? KIND_UNNAMED : KIND_USER;
}

const char *frame_kind_name(enum frame_kind kind)
{
	return kinds[kind].name;
}

static uint32_t shade(enum frame_kind kind, uint32_t step)
{
	uint32_t colour = 0;

	for (unsigned shift = 0; shift < 24; shift += 8) {
		uint32_t first = kinds[kind].first >> shift & 0xff;
		uint32_t last = kinds[kind].last >> shift & 0xff;

		colour |= (first * (SHADES - step) + last * step) / SHADES << shift;
	}
	return colour;
}

uint32_t frame_kind_colour(enum frame_kind kind)
{
	return shade(kind, SHADES / 2);
}

uint32_t frame_colour(const struct ringtap_node *node)
{
	uint32_t hash = 0;

	for (const char *at = node->name; *at; at++)
		hash = hash * 31 + (unsigned char)*at;
	return shade(frame_kind_of(node), hash % (SHADES + 1));
}

struct frame_look frame_look_of(const struct ringtap_diff *diff, const struct ringtap_node *node)
{
	if (!diff)
		return (struct frame_look){ frame_kind_of(node), frame_colour(node) };
	const struct ringtap_change *change = diff_change_of(node);

	if (change->is_noise)
		return (struct frame_look){ KIND_UNCHANGED, frame_kind_colour(KIND_UNCHANGED) };
	enum frame_kind kind = change->growth > 0 ? KIND_SLOWER : KIND_FASTER;
	double depth = change->before.weight ? fabs(diff_own_growth(diff, change)) : 1;

	return (struct frame_look){ kind, shade(kind, (uint32_t)(SHADES * MIN(depth, 1))) };
}
