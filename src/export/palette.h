/* The kinds of frame that a flame graph tells apart, and their colours as 0xRRGGBB. */
#pragma once

#include <ringtap/profile.h>

enum frame_kind {
	KIND_THREAD,
	KIND_USER,
	KIND_INLINED,
	KIND_JIT,
	KIND_MANAGED,
	KIND_KERNEL,
	KIND_UNNAMED,
	KIND_STATE,
	KIND_CUT,
	KIND_SLOWER,
	KIND_FASTER,
	KIND_UNCHANGED,
	KIND_COUNT,
};

enum frame_kind frame_kind_of(const struct ringtap_node *node);
/* For the legend. */
const char *frame_kind_name(enum frame_kind kind);
uint32_t frame_kind_colour(enum frame_kind kind);
/* A shade of the colour of the node's kind. A function has the same shade in every graph. */
uint32_t frame_colour(const struct ringtap_node *node);

/*
 * In a differential graph, the nodes belong to `diff` and their change decides the look. Otherwise
 * `diff` is NULL.
 */
struct frame_look {
	enum frame_kind kind;
	uint32_t colour;
};

struct frame_look frame_look_of(const struct ringtap_diff *diff, const struct ringtap_node *node);
