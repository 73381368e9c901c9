/* Leaving out the lines that are far from any cost. */
#include "annotation/views.h"

enum {
	SHORTEST_GAP = 4
};

static bool is_leaf(const struct ringtap_annotation *annotation, const struct ringtap_line *line)
{
	return line->kind == (annotation->facts.view == RINGTAP_ANNOTATION_SOURCE
				      ? RINGTAP_LINE_SOURCE
				      : RINGTAP_LINE_INSTRUCTION);
}

static void keep_near(const struct ringtap_annotation *annotation, bool is_backwards, size_t *kept)
{
	const size_t count = annotation->lines.count;
	uint64_t left = 0;

	for (size_t step = 0; step < count; step++) {
		const size_t i = is_backwards ? count - 1 - step : step;
		const struct ringtap_line *line = &annotation->lines.items[i];

		if (line->kind == RINGTAP_LINE_PART)
			left = 0;
		if (!is_leaf(annotation, line))
			continue;
		if (line->total.samples)
			left = annotation->options.context + (uint64_t)1;
		kept[i] |= left > 0;
		left -= left > 0;
	}
}

/* A gap takes a line itself, so a short one saves nothing. */
static void keep_short_gaps(const struct ringtap_annotation *annotation, size_t *kept)
{
	size_t start = 0, length = 0;

	for (size_t i = 0; i < annotation->lines.count; i++) {
		if (!is_leaf(annotation, &annotation->lines.items[i]))
			continue;
		if (!kept[i]) {
			start = length++ ? start : i;
			continue;
		}
		for (; length && length < SHORTEST_GAP && start < i; start++)
			kept[start] = is_leaf(annotation, &annotation->lines.items[start]);
		length = 0;
	}
}

/* A line that is kept needs its source line, and the calls that that is inlined by. */
static void keep_headings(const struct ringtap_annotation *annotation, size_t *kept)
{
	uint64_t wanted = 0; /* in halves of a level of inlining: lines above this one are */

	for (size_t i = annotation->lines.count; i-- > 0;) {
		const struct ringtap_line *line = &annotation->lines.items[i];
		const uint64_t level = line->kind == RINGTAP_LINE_PART
					       ? 0
					       : 2 * (uint64_t)line->depth + 1 +
							 (line->kind != RINGTAP_LINE_INLINED);

		if (is_leaf(annotation, line)) {
			if (kept[i])
				wanted = level + (line->kind == RINGTAP_LINE_INSTRUCTION);
		} else if (line->kind != RINGTAP_LINE_GAP && (level < wanted || !level)) {
			kept[i] = true;
			wanted = level;
		}
	}
}

bool fold_lines(struct ringtap_annotation *annotation)
{
	line_list *lines = &annotation->lines;
	/* First whether each is kept, and then 1 + its new index. */
	AUTO_FREE size_t *kept = calloc(lines->count + 1, sizeof(*kept));
	size_t count = 0;

	if (!kept)
		return false;
	keep_near(annotation, false, kept);
	keep_near(annotation, true, kept);
	keep_short_gaps(annotation, kept);
	keep_headings(annotation, kept);
	for (size_t i = 0; i < lines->count; i++) {
		if (kept[i]) {
			lines->items[count] = lines->items[i];
			kept[i] = ++count;
		} else if (count && lines->items[count - 1].kind != RINGTAP_LINE_GAP &&
			   (is_leaf(annotation, &lines->items[i]) ||
			    lines->items[i].kind == RINGTAP_LINE_GAP)) {
			lines->items[count++] =
				(struct ringtap_line){ RINGTAP_LINE_GAP, .text = "", .arrows = "",
						       .target = RINGTAP_NO_LINE };
		}
	}
	lines->count = count;
	vector_for_each(line, lines)
		if (line->target != RINGTAP_NO_LINE)
			line->target = kept[line->target] - 1;
	return true;
}
