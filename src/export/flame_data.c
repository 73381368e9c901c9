#include "export/flame_data.h"

#include <inttypes.h>
#include <math.h>

#include "base/intern.h"
#include "compare/diff.h"
#include "export/escape.h"
#include "export/palette.h"
#include "export/walk.h"

/* A frame takes about four bytes. Beyond this many, the lightest are merged. */
enum {
	MOST_FRAMES = 250000
};

struct encoder {
	const struct ringtap_node *root;
	const struct ringtap_diff *diff;
	const struct flame_style *style;
	struct stream_writer *writer;
	uint64_t unit;		       /* the greatest common divisor of the weights */
	struct intern_table functions; /* the JSON of each function */
	/* A frame's or a name's address -> its function's number + 1. */
	struct map numbers;
	struct intern_table changes; /* the JSON of each change */
	struct buffer frame_changes; /* the number of each listed frame's change, as JSON */
	struct buffer scratch;
	bool stack_is_open;
	size_t stack_count;
};

static void encoder_release(struct encoder *encoder)
{
	intern_release(&encoder->functions);
	map_release(&encoder->numbers);
	intern_release(&encoder->changes);
	buffer_release(&encoder->frame_changes);
	buffer_release(&encoder->scratch);
}

/* The least weight that a frame must have to be listed: 0 or a power of two. */
static uint64_t find_threshold(const struct ringtap_node *root)
{
	size_t counts[65] = { 0 }; /* by the number of bits in the weight */
	size_t kept = 0;

	for (struct tree_walk walk = { .node = root }; walk.node; tree_walk_next(&walk)) {
		uint64_t weight = flame_weight(root, walk.node->total);

		counts[weight ? 64 - __builtin_clzll(weight) : 0]++;
	}
	for (int bits = 64; bits >= 0; bits--) {
		kept += counts[bits];
		if (kept > MOST_FRAMES)
			return UINT64_C(1) << MIN(bits, 63);
	}
	return 0;
}

/*
 * The greatest common divisor of the weights. With a fixed period, dividing by it leaves small
 * numbers.
 */
static uint64_t find_unit(const struct ringtap_node *root)
{
	uint64_t unit = 0;

	for (struct tree_walk walk = { .node = root }; walk.node && unit != 1;
	     tree_walk_next(&walk)) {
		for (uint64_t other = flame_weight(root, walk.node->self); other;) {
			uint64_t rest = unit % other;

			unit = other;
			other = rest;
		}
	}
	return MAX(unit, 1);
}

static bool number_function(struct encoder *encoder, const struct ringtap_node *node,
			    uint32_t *number)
{
	uintptr_t key = node->frame ? (uintptr_t)node->frame : (uintptr_t)node->name;
	uintptr_t known = map_number(&encoder->numbers, key);
	struct buffer *json = &encoder->scratch;

	if (known) {
		*number = (uint32_t)(known - 1);
		return true;
	}
	json->size = 0;
	add_text(json, "[\"");
	add_escaped(json, SYNTAX_JSON_IN_XML, node_name(node));
	add_text(json, "\",\"");
	add_escaped(json, SYNTAX_JSON_IN_XML, node->frame ? node->frame->binary : "");
	buffer_printf(json, "\",\"%s\",\"#%06x\"]",
		      node->parent ? frame_kind_name(frame_kind_of(node)) : "", frame_colour(node));
	return !json->failed && intern(&encoder->functions, json->bytes, json->size, number) &&
	       map_set_number(&encoder->numbers, key, (uintptr_t)*number + 1);
}

static void add_signed_percent(struct buffer *text, double fraction)
{
	uint64_t tenths = (uint64_t)MIN(1000 * fabs(fraction) + 0.5, 1e18);

	buffer_printf(text, "%c%" PRIu64 ".%" PRIu64 "%%", fraction < 0 ? '-' : '+', tenths / 10,
		      tenths % 10);
}

static struct ringtap_figure figure_of(const struct flame_style *style, struct ringtap_cost cost)
{
	return style->measure ? ringtap_measure_figure(style->measure, cost.weight)
			      : ringtap_figure_count(cost.weight);
}

void flame_describe_change(struct buffer *text, const struct ringtap_diff *diff,
			   const struct flame_style *style, const struct ringtap_node *node)
{
	const struct ringtap_change *change = diff_change_of(node);
	const bool by_share = diff_options(diff)->by_share && node->parent;

	buffer_printf(text,
		      "Before: %s · After: %s · Change%s: ", figure_of(style, change->before).text,
		      figure_of(style, change->after).text, by_share ? " of share" : "");
	if (change->before.weight)
		add_signed_percent(text, diff_own_growth(diff, change));
	else
		add_text(text, "new");
	add_text(text, " (");
	add_signed_percent(text, change->growth);
	add_text(text, " of the whole)");
}

static bool list_change(struct encoder *encoder, const struct ringtap_node *node)
{
	struct frame_look look = frame_look_of(encoder->diff, node);
	struct buffer *json = &encoder->scratch;
	uint32_t number;

	json->size = 0;
	buffer_printf(json, "[\"%s\",\"#%06x\",\"", frame_kind_name(look.kind), look.colour);
	flame_describe_change(json, encoder->diff, encoder->style, node);
	add_text(json, "\"]");
	if (json->failed || !intern(&encoder->changes, json->bytes, json->size, &number))
		return false;
	buffer_printf(&encoder->frame_changes, "%s%u", node->parent ? "," : "", number);
	return !encoder->frame_changes.failed;
}

/* Writes what precedes a frame at `depth`: the start of a stack if none is open, and a comma. */
static void continue_stack(struct encoder *encoder, size_t depth)
{
	struct buffer *text = &encoder->writer->text;

	if (!encoder->stack_is_open) {
		add_text(text, encoder->stack_count++ ? ",\n[" : "[");
		add_number(text, depth);
		encoder->stack_is_open = true;
	}
	add_text(text, ",");
}

static void close_stack(struct encoder *encoder, struct ringtap_cost cost)
{
	struct buffer *text = &encoder->writer->text;

	add_text(text, ",");
	add_number(text, cost.samples);
	add_text(text, ",");
	add_number(text, flame_weight(encoder->root, cost) / encoder->unit);
	add_text(text, "]");
	encoder->stack_is_open = false;
	stream_writer_drain(encoder->writer);
}

/* Writes the node and its later siblings as one merged frame. */
static void merge_siblings(struct encoder *encoder, const struct ringtap_node *node)
{
	struct ringtap_cost cost = { 0 };

	for (; node; node = node->next_sibling) {
		cost.samples += node->total.samples;
		cost.weight += node->total.weight;
	}
	add_text(&encoder->writer->text, "-1");
	close_stack(encoder, cost);
}

static bool write_stacks(struct encoder *encoder)
{
	uint64_t threshold = find_threshold(encoder->root);

	for (struct tree_walk walk = { .node = encoder->root }; walk.node;) {
		const struct ringtap_node *node = walk.node;
		uint32_t number;

		continue_stack(encoder, walk.depth);
		if (walk.depth && flame_weight(encoder->root, node->total) < threshold) {
			merge_siblings(encoder, node);
			tree_walk_skip_siblings(&walk);
			continue;
		}
		if (!number_function(encoder, node, &number) ||
		    (encoder->diff && !list_change(encoder, node)))
			return false;
		add_number(&encoder->writer->text, number);
		if (node->self.samples || !node->first_child)
			close_stack(encoder, node->self);
		tree_walk_next(&walk);
	}
	return true;
}

static void write_entries(struct stream_writer *writer, const struct intern_table *table)
{
	vector_for_each(entry, &table->entries) {
		add_text(&writer->text, entry == table->entries.items ? "\n" : ",\n");
		buffer_add(&writer->text, entry->bytes, entry->size);
		stream_writer_drain(writer);
	}
}

bool flame_data_write(const struct ringtap_node *root, const struct ringtap_diff *diff,
		      const struct flame_style *style, struct stream_writer *writer)
{
	AUTO(encoder_release)
	struct encoder encoder = { .root = root,
				   .diff = diff,
				   .style = style,
				   .writer = writer,
				   .unit = find_unit(root) };

	buffer_printf(&writer->text,
		      "{\"header\":%zu,\"showsSamples\":%s,\"unit\":\"%s\",\"scale\":%" PRIu64
		      ",\"stacks\":[\n",
		      style->header, style->shows_samples ? "true" : "false",
		      style->measure ? style->measure->unit : "", encoder.unit);
	if (!write_stacks(&encoder))
		return false;
	add_text(&writer->text, "],\"functions\":[");
	write_entries(writer, &encoder.functions);
	if (diff) {
		add_text(&writer->text, "],\"changes\":[");
		write_entries(writer, &encoder.changes);
		add_text(&writer->text, "],\"frameChanges\":[");
		buffer_add(&writer->text, encoder.frame_changes.bytes, encoder.frame_changes.size);
	}
	add_text(&writer->text, "]}");
	return true;
}
