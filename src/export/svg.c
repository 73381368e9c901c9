/*
 * A flame graph in one SVG file. The root is at the top, so that the widest frames come first and
 * the few very deep stacks trail off below. The file holds a static picture, for viewers that run
 * no script, and the tree itself, from which web/flame_graph/ draws the interactive one.
 *
 * Every number is written as an integer, because printf's decimal point follows the locale.
 */
#include "base/vector.h"
#include "compare/diff.h"
#include "export/escape.h"
#include "export/flame_data.h"
#include "export/formats.h"
#include "export/palette.h"
#include "export/subject.h"
#include "export/walk.h"

/* The files in web/, embedded by the build. */
extern const char web_flame_graph_css[], web_flame_graph_js[];

/* In pixels. web/flame_graph/graph.js lays out the interactive picture in the same way. */
enum {
	WIDTH = 1200,
	MARGIN = 16,
	HEADER = 88, /* without warnings, each of which adds a row */
	FOOTER = 32,
	ROW = 18,
	PADDING = 4
};
enum {
	GRAPH_WIDTH = WIDTH - 2 * MARGIN
};
static const double character_width = 6.65;

/*
 * Past USUAL_ROWS, the static picture continues only while a row holds a twentieth of the weight.
 * If that makes more than TALL_ROWS, a function that calls itself is drawn once.
 */
enum {
	USUAL_ROWS = 40,
	TALL_ROWS = 100,
	MOST_ROWS = 256,
	NOTABLE_WIDTH = GRAPH_WIDTH / 20
};

struct box {
	const struct ringtap_node *node;
	size_t row;
	double left, width;
};

struct picture {
	const struct ringtap_node *root;
	const struct ringtap_diff *diff;
	struct flame_style style;
	struct buffer warnings; /* the header's SVG elements for the warnings */
	VECTOR(struct box) boxes;
	size_t rows;
	bool is_cropped;
	bool is_folded;
	bool has_kind[KIND_COUNT];
};

static void picture_release(struct picture *picture)
{
	buffer_release(&picture->warnings);
	vector_release(&picture->boxes);
}

/*
 * Hides the sample count of waits, which says nothing about time, and a weight that only repeats
 * the count.
 */
static struct flame_style style_of(const struct subject *subject, struct ringtap_cost whole)
{
	const struct ringtap_measure *measure = subject->measure;
	const bool shows_weight =
		whole.weight &&
		(measure->is_time || (subject->event && whole.weight != whole.samples));

	return (struct flame_style){ .header = HEADER,
				     .shows_samples = !shows_weight || !measure->has_waits,
				     .measure = shows_weight ? measure : NULL };
}

/* Adds a row for a warning to the header. `prefix` starts the row. */
static void add_warning(struct picture *picture, const char *prefix,
			const struct ringtap_warning *warning)
{
	struct buffer *text = &picture->warnings;

	buffer_printf(text, "<text class=\"warning\" x=\"%d\" y=\"%zu\">", MARGIN,
		      picture->style.header + 8);
	add_escaped(text, SYNTAX_XML, prefix);
	add_escaped(text, SYNTAX_XML, warning->label);
	add_text(text, ": ");
	add_escaped(text, SYNTAX_XML, warning->text);
	add_text(text, "</text>\n");
	picture->style.header += ROW;
}

/* `recording` may be NULL. */
static void add_warnings(struct picture *picture, const char *prefix,
			 const struct ringtap_recording *recording)
{
	for (uint32_t i = 0; recording && ringtap_recording_warning(recording, i); i++)
		add_warning(picture, prefix, ringtap_recording_warning(recording, i));
}

static void add_warnings_of_diff(struct picture *picture, const struct ringtap_diff *diff)
{
	add_warnings(picture, "Before · ", diff_options(diff)->recording_before);
	add_warnings(picture, "After · ", diff_options(diff)->recording_after);
	for (size_t i = 0; ringtap_diff_note(diff, i); i++)
		add_warning(picture, "", ringtap_diff_note(diff, i));
}

static double share_of(const struct picture *picture, const struct ringtap_node *node)
{
	uint64_t whole = flame_weight(picture->root, picture->root->total);

	return whole ? (double)flame_weight(picture->root, node->total) / (double)whole : 0;
}

static bool calls_itself(const struct ringtap_node *node)
{
	const struct ringtap_frame *caller = node->parent ? node->parent->frame : NULL;

	return caller && node->frame && caller->identity == node->frame->identity;
}

/* Places every frame that is at least a pixel wide. */
static bool lay_out(struct picture *picture, bool folds)
{
	double next_left[MOST_ROWS + 1] = { MARGIN }, filled[MOST_ROWS] = { 0 };
	size_t depths[MOST_ROWS], row = 0; /* in the tree, of the boxes above `row` */

	picture->boxes.count = picture->rows = 0;
	picture->is_cropped = false;
	for (struct tree_walk walk = { .node = picture->root }; walk.node;) {
		while (row && depths[row - 1] >= walk.depth)
			row--;
		struct box box = { walk.node, row, next_left[row],
				   share_of(picture, walk.node) * GRAPH_WIDTH };

		if (box.width < 1 || row == MOST_ROWS) {
			picture->is_cropped |= box.width >= 1;
			tree_walk_skip_siblings(&walk);
			continue;
		}
		if (folds && calls_itself(walk.node)) {
			picture->is_folded = true;
		} else {
			if (!vector_push(&picture->boxes, box))
				return false;
			next_left[row + 1] = box.left;
			next_left[row] += box.width;
			filled[row] += box.width;
			depths[row++] = walk.depth;
		}
		tree_walk_next(&walk);
	}
	while (picture->rows < MOST_ROWS &&
	       filled[picture->rows] >= (picture->rows < USUAL_ROWS ? 1 : NOTABLE_WIDTH))
		picture->rows++;
	picture->is_cropped |= picture->rows < MOST_ROWS && filled[picture->rows] > 0;
	return true;
}

static void find_kinds(struct picture *picture)
{
	for (struct tree_walk walk = { .node = picture->root }; walk.node; tree_walk_next(&walk))
		picture->has_kind[frame_look_of(picture->diff, walk.node).kind] = true;
}

static void add_tenths(struct buffer *text, const char *before, double value)
{
	uint64_t tenths = (uint64_t)(value * 10 + 0.5);

	add_text(text, before);
	add_number(text, tenths / 10);
	add_text(text, ".");
	add_number(text, tenths % 10);
}

/* Appends the same text as describe() in web/flame_graph/tip.js, without the share. */
static void add_cost(struct buffer *text, const struct flame_style *style, struct ringtap_cost cost)
{
	if (style->shows_samples)
		buffer_printf(text, "%s sample%s%s", ringtap_figure_count(cost.samples).text,
			      cost.samples == 1 ? "" : "s", style->measure ? ", " : "");
	if (!style->measure)
		return;
	add_text(text, ringtap_measure_figure(style->measure, cost.weight).text);
	if (!style->measure->is_time)
		add_text(text, cost.weight == 1 ? " event" : " events");
}

static void add_box(struct buffer *text, const struct picture *picture, const struct box *box)
{
	const struct ringtap_node *node = box->node;
	size_t top = picture->style.header + box->row * ROW;
	double columns = (box->width - 2 * PADDING) / character_width;
	bool can_be_pointed_at = box->width >= 3;

	if (can_be_pointed_at) {
		add_text(text, "<g><title>");
		add_shortened(text, SYNTAX_XML, node_name(node), 200);
		add_text(text, " (");
		add_cost(text, &picture->style, node->total);
		add_tenths(text, ", ", 100 * share_of(picture, node));
		add_text(text, picture->diff ? "%)\n" : "%)");
		if (picture->diff)
			flame_describe_change(text, picture->diff, &picture->style, node);
		add_text(text, "</title>");
	}
	add_tenths(text, "<rect x=\"", box->left);
	add_tenths(text, "\" width=\"", box->width - MIN(1, box->width / 4));
	buffer_printf(text, "\" y=\"%zu\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>", top, ROW - 1,
		      frame_look_of(picture->diff, node).colour);
	if (columns >= 3) {
		add_tenths(text, "<text x=\"", box->left + PADDING);
		buffer_printf(text, "\" y=\"%zu\">", top + 12);
		add_shortened(text, SYNTAX_XML, node_name(node), (size_t)columns);
		add_text(text, "</text>");
	}
	add_text(text, can_be_pointed_at ? "</g>\n" : "\n");
}

static void add_frames(struct stream_writer *writer, const struct picture *picture)
{
	const char *note = !picture->rows	 ? "There are no samples."
			   : picture->is_cropped ? "Open this file in a browser for deeper frames."
			   : picture->is_folded	 ? "A function that calls itself is drawn once."
						 : NULL;

	add_text(&writer->text, "<g id=\"frames\">\n");
	vector_for_each(box, &picture->boxes) {
		if (box->row < picture->rows)
			add_box(&writer->text, picture, box);
		stream_writer_drain(writer);
	}
	if (note)
		buffer_printf(&writer->text, "<text class=\"note\" x=\"%d\" y=\"%zu\">%s</text>\n",
			      MARGIN, picture->style.header + (picture->rows + 1) * ROW, note);
	add_text(&writer->text, "</g>\n");
}

static void add_legend(struct buffer *text, const struct picture *picture)
{
	size_t left = MARGIN;

	add_text(text, "<g id=\"legend\">\n");
	for (enum frame_kind kind = 0; kind < KIND_COUNT; kind++) {
		if (!picture->has_kind[kind])
			continue;
		buffer_printf(text,
			      "<rect x=\"%zu\" y=\"64\" width=\"11\" height=\"11\" rx=\"2\" "
			      "fill=\"#%06x\"/><text x=\"%zu\" y=\"74\">%s</text>\n",
			      left, frame_kind_colour(kind), left + 16, frame_kind_name(kind));
		left += 30 + 8 * strlen(frame_kind_name(kind));
	}
	add_text(text, "</g>\n");
}

static void add_header(struct buffer *text, const struct picture *picture, const char *title,
		       const char *subtitle, uint64_t date)
{
	buffer_printf(text,
		      "<g id=\"header\">\n<rect class=\"paper\" width=\"100%%\" height=\"%zu\"/>\n"
		      "<text id=\"title\" x=\"%d\" y=\"30\">",
		      picture->style.header - PADDING, MARGIN);
	add_shortened(text, SYNTAX_XML, title, 100);
	buffer_printf(text, "</text>\n<text id=\"subtitle\" x=\"%d\" y=\"50\">", MARGIN);
	add_shortened(text, SYNTAX_XML, subtitle, 150);
	if (date)
		buffer_printf(text, "%s%s", *subtitle ? " · " : "", ringtap_figure_date(date).text);
	add_text(text, "</text>\n");
	if (picture->warnings.size)
		buffer_add(text, picture->warnings.bytes, picture->warnings.size);
	add_legend(text, picture);
	add_text(text, "</g>\n");
}

static void add_opening(struct buffer *text, const struct picture *picture, const char *title)
{
	size_t height = picture->style.header + picture->rows * ROW + FOOTER;

	buffer_printf(text,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		      "viewBox=\"0 0 %d %zu\">\n<title>",
		      WIDTH, height, WIDTH, height);
	add_escaped(text, SYNTAX_XML, title);
	buffer_printf(text,
		      "</title>\n<style><![CDATA[\n%s]]></style>\n"
		      "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n",
		      web_flame_graph_css);
}

bool export_svg(const struct ringtap_profile *profile, const struct ringtap_node *root,
		const struct ringtap_export_options *options, struct stream_writer *writer)
{
	const struct subject subject = subject_of(profile, options);
	AUTO(picture_release)
	struct picture picture = { .root = root,
				   .diff = options->diff,
				   .style = style_of(&subject, root->total) };
	const char *title = options->title ? options->title : "Flame graph";

	if (options->diff)
		add_warnings_of_diff(&picture, options->diff);
	else
		add_warnings(&picture, "", options->recording);
	if (picture.warnings.failed || !lay_out(&picture, false) ||
	    (picture.rows > TALL_ROWS && !lay_out(&picture, true)))
		return false;
	find_kinds(&picture);
	add_opening(&writer->text, &picture, title);
	add_frames(writer, &picture);
	add_header(&writer->text, &picture, title, options->subtitle ?: "", subject.date);
	add_text(&writer->text, "<metadata id=\"data\">");
	if (!flame_data_write(root, options->diff, &picture.style, writer))
		return false;
	buffer_printf(&writer->text,
		      "</metadata>\n<script><![CDATA[\n\"use strict\";\n%s]]></script>\n</svg>\n",
		      web_flame_graph_js);
	return true;
}
