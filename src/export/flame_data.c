#include "export/flame_data.h"

#include <inttypes.h>
#include <math.h>

#include "base/intern.h"
#include "export/escape.h"
#include "export/palette.h"
#include "export/walk.h"
#include "profile/diff.h"

/* A frame takes about four bytes. Beyond this many, the lightest are merged. */
enum {
	MOST_FRAMES = 250000
};

struct writer {
	const struct ringtap_node *root;
	const struct ringtap_diff *diff;
	const struct flame_style *style;
	struct output *output;
	uint64_t unit;		       /* divides every weight */
	struct intern_table functions; /* their JSON */
	struct map numbers;	       /* a frame's or a name's address -> its function + 1 */
	struct intern_table changes;   /* their JSON */
	struct buffer frame_changes;   /* the number of each listed frame's, as JSON */
	struct buffer scratch;
	bool stack_is_open;
	size_t stack_count;
};

static void writer_release(struct writer *writer)
{
	intern_release(&writer->functions);
	map_release(&writer->numbers);
	intern_release(&writer->changes);
	buffer_release(&writer->frame_changes);
	buffer_release(&writer->scratch);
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

/* The weights' greatest common divisor. With a fixed period, it leaves only small numbers. */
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

static bool number_function(struct writer *writer, const struct ringtap_node *node,
			    uint32_t *number)
{
	uintptr_t key = node->frame ? (uintptr_t)node->frame : (uintptr_t)node->name;
	uintptr_t known = map_number(&writer->numbers, key);
	struct buffer *json = &writer->scratch;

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
	return !json->failed && intern(&writer->functions, json->bytes, json->size, number) &&
	       map_set_number(&writer->numbers, key, (uintptr_t)*number + 1);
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

static bool list_change(struct writer *writer, const struct ringtap_node *node)
{
	struct frame_look look = frame_look_of(writer->diff, node);
	struct buffer *json = &writer->scratch;
	uint32_t number;

	json->size = 0;
	buffer_printf(json, "[\"%s\",\"#%06x\",\"", frame_kind_name(look.kind), look.colour);
	flame_describe_change(json, writer->diff, writer->style, node);
	add_text(json, "\"]");
	if (json->failed || !intern(&writer->changes, json->bytes, json->size, &number))
		return false;
	buffer_printf(&writer->frame_changes, "%s%u", node->parent ? "," : "", number);
	return !writer->frame_changes.failed;
}

/* Makes way for a frame at `depth`. */
static void continue_stack(struct writer *writer, size_t depth)
{
	struct buffer *text = &writer->output->text;

	if (!writer->stack_is_open) {
		add_text(text, writer->stack_count++ ? ",\n[" : "[");
		add_number(text, depth);
		writer->stack_is_open = true;
	}
	add_text(text, ",");
}

static void close_stack(struct writer *writer, struct ringtap_cost cost)
{
	struct buffer *text = &writer->output->text;

	add_text(text, ",");
	add_number(text, cost.samples);
	add_text(text, ",");
	add_number(text, flame_weight(writer->root, cost) / writer->unit);
	add_text(text, "]");
	writer->stack_is_open = false;
	output_drain(writer->output);
}

/* One frame stands for the node and its later siblings. */
static void merge_siblings(struct writer *writer, const struct ringtap_node *node)
{
	struct ringtap_cost cost = { 0 };

	for (; node; node = node->next_sibling) {
		cost.samples += node->total.samples;
		cost.weight += node->total.weight;
	}
	add_text(&writer->output->text, "-1");
	close_stack(writer, cost);
}

static bool write_stacks(struct writer *writer)
{
	uint64_t threshold = find_threshold(writer->root);

	for (struct tree_walk walk = { .node = writer->root }; walk.node;) {
		const struct ringtap_node *node = walk.node;
		uint32_t number;

		continue_stack(writer, walk.depth);
		if (walk.depth && flame_weight(writer->root, node->total) < threshold) {
			merge_siblings(writer, node);
			tree_walk_skip_siblings(&walk);
			continue;
		}
		if (!number_function(writer, node, &number) ||
		    (writer->diff && !list_change(writer, node)))
			return false;
		add_number(&writer->output->text, number);
		if (node->self.samples || !node->first_child)
			close_stack(writer, node->self);
		tree_walk_next(&walk);
	}
	return true;
}

static void write_entries(struct output *output, const struct intern_table *table)
{
	vector_for_each(entry, &table->entries) {
		add_text(&output->text, entry == table->entries.items ? "\n" : ",\n");
		buffer_add(&output->text, entry->bytes, entry->size);
		output_drain(output);
	}
}

bool flame_data_write(const struct ringtap_node *root, const struct ringtap_diff *diff,
		      const struct flame_style *style, struct output *output)
{
	AUTO(writer_release)
	struct writer writer = { .root = root,
				 .diff = diff,
				 .style = style,
				 .output = output,
				 .unit = find_unit(root) };

	buffer_printf(&output->text,
		      "{\"header\":%zu,\"showsSamples\":%s,\"unit\":\"%s\",\"scale\":%" PRIu64
		      ",\"stacks\":[\n",
		      style->header, style->shows_samples ? "true" : "false",
		      style->measure ? style->measure->unit : "", writer.unit);
	if (!write_stacks(&writer))
		return false;
	add_text(&output->text, "],\"functions\":[");
	write_entries(output, &writer.functions);
	if (diff) {
		add_text(&output->text, "],\"changes\":[");
		write_entries(output, &writer.changes);
		add_text(&output->text, "],\"frameChanges\":[");
		buffer_add(&output->text, writer.frame_changes.bytes, writer.frame_changes.size);
	}
	add_text(&output->text, "]}");
	return true;
}
