/* Jumps, drawn in lanes beside the lines. Loops get theirs first, and then the shortest jumps. */
#include "annotation/views.h"

enum {
	LANE_COUNT = 5,
	/* In lines: a longer jump is drawn only if it closes a loop that has samples. */
	LONGEST_JUMP = 60,
	MOST_LONG_LOOPS = 64
};

/* The sides of a cell that a stroke touches. */
enum {
	UP = 1,
	DOWN = 2,
	LEFT = 4,
	RIGHT = 8
};

struct row_of_cells {
	uint8_t cells[LANE_COUNT]; /* the first is next to the line */
	bool is_target;
	bool leaves;
};

struct arrow {
	size_t from, to;
	bool is_hot_loop;
};

static size_t length_of(const struct arrow *arrow)
{
	return MAX(arrow->from, arrow->to) - MIN(arrow->from, arrow->to);
}

static int compare_arrows(const void *first, const void *second)
{
	const struct arrow *a = first, *b = second;

	return COMPARE(b->is_hot_loop, a->is_hot_loop) ?: COMPARE(length_of(a), length_of(b))
	       ?: COMPARE(a->from, b->from);
}

/* Returns the number of lanes that it needs, or 0 if none is free. */
static size_t draw(struct row_of_cells *rows, const struct arrow *arrow)
{
	const size_t top = MIN(arrow->from, arrow->to), bottom = MAX(arrow->from, arrow->to);

	for (size_t lane = 0; lane < LANE_COUNT; lane++) {
		size_t at = top;

		while (at <= bottom && !(rows[at].cells[lane] & (UP | DOWN)))
			at++;
		if (at <= bottom)
			continue;
		for (at = top; at <= bottom; at++)
			rows[at].cells[lane] |= (at > top ? UP : 0) | (at < bottom ? DOWN : 0) |
						(at == top || at == bottom ? RIGHT : 0);
		for (size_t inner = 0; inner < lane; inner++) {
			rows[top].cells[inner] |= LEFT | RIGHT;
			rows[bottom].cells[inner] |= LEFT | RIGHT;
		}
		rows[arrow->to].is_target = rows[arrow->from].leaves = true;
		return lane + 1;
	}
	return 0;
}

static bool spell(struct ringtap_annotation *annotation, const struct row_of_cells *row,
		  size_t lanes, struct ringtap_line *line)
{
	static const char *const strokes[] = { " ", "│", "│", "│", "─", "┘", "┐", "┤",
					       "─", "└", "┌", "├", "─", "┴", "┬", "┼" };
	char text[4 * (LANE_COUNT + 1) + 1], *end = text;

	while (lanes--)
		end = stpcpy(end, strokes[row->cells[lanes]]);
	stpcpy(end, row->is_target		      ? "→"
		    : row->leaves		      ? "─"
		    : line->target == RINGTAP_NO_LINE ? " "
		    : line->closes_loop		      ? "↑"
						      : "↓");
	return (line->arrows = intern_text(&annotation->texts, text));
}

bool draw_arrows(struct ringtap_annotation *annotation)
{
	struct ringtap_line *lines = annotation->lines.items;
	const size_t count = annotation->lines.count;
	AUTO_FREE struct row_of_cells *rows = calloc(count + 1, sizeof(*rows));
	AUTO_VECTOR VECTOR(struct arrow) arrows = { 0 };
	size_t lanes = 0, last_hot = 0, long_loops = 0;

	for (size_t i = 0; i < count; i++) {
		if (lines[i].kind == RINGTAP_LINE_INSTRUCTION && lines[i].total.samples)
			last_hot = i;
		if (lines[i].target == RINGTAP_NO_LINE)
			continue;
		lines[i].closes_loop = lines[i].target <= i;
		const struct arrow arrow = { i, lines[i].target,
					     lines[i].closes_loop && lines[i].target <= last_hot };

		if ((arrow.is_hot_loop || length_of(&arrow) <= LONGEST_JUMP) &&
		    !vector_push(&arrows, arrow))
			return false;
	}
	if (!rows)
		return false;
	vector_sort(&arrows, compare_arrows);
	vector_for_each(arrow, &arrows) {
		const size_t needed =
			length_of(arrow) <= LONGEST_JUMP || long_loops++ < MOST_LONG_LOOPS
				? draw(rows, arrow)
				: 0;

		lanes = MAX(lanes, needed);
	}
	for (size_t i = 0; i < count; i++)
		if (!spell(annotation, &rows[i], lanes, &lines[i]))
			return false;
	return true;
}
