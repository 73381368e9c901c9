/* The call tree, drawn from its outline. */
#include <langinfo.h>
#include <locale.h>
#include <string.h>

#include "report/report.h"
#include "terminal/names.h"

#define USUAL_LIMIT 2.0
/* The guides of deeper levels push the outer ones off the left edge. */
enum {
	MOST_GUIDES = 40,
	MOST_LEVELS = 4096,
	GUIDE_WIDTH = 2
};

struct guides {
	const char *branch;
	const char *last_branch;
	const char *passing;
};

struct drawing {
	const struct report_subject *subject;
	const struct report_style *style;
	struct guides guides;
	size_t guide_room;
	bool continues[MOST_LEVELS]; /* whether another branch follows at each level */
	bool has_lines;
};

static struct guides choose_guides(void)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
	bool unicode = locale && !strcmp(nl_langinfo_l(CODESET, locale), "UTF-8");

	if (locale)
		freelocale(locale);
	return unicode ? (struct guides){ "├ ", "└ ", "│ " } : (struct guides){ "+ ", "` ", "| " };
}

/* Returns the columns used. */
static size_t print_guides(struct drawing *drawing, const struct ringtap_outline_line *line)
{
	const struct guides *guides = &drawing->guides;
	size_t level = 1;
	size_t used = 0;

	if (line->opens_branch)
		drawing->continues[line->level % MOST_LEVELS] = !line->is_last_branch;
	/* The edge moves in large steps, so that most neighbours still line up. */
	if (line->level > drawing->guide_room) {
		size_t step = drawing->guide_room / 2;

		level += (line->level - step - 1) / step * step;
		used += (size_t)printf("<%zu ", level - 1);
	}
	for (; level <= line->level; level++, used += GUIDE_WIDTH) {
		bool continues = drawing->continues[level % MOST_LEVELS];

		if (level == line->level && line->opens_branch)
			fputs(continues ? guides->branch : guides->last_branch, stdout);
		else
			fputs(continues ? guides->passing : "  ", stdout);
	}
	return used;
}

/* With callees first, a line's own cost would be that of the stacks which happen to end there. */
static bool shows_self(const struct report_style *style)
{
	return style->order == RINGTAP_TREE_CALLERS_FIRST;
}

static size_t print_costs(const struct drawing *drawing, const struct ringtap_outline_line *line)
{
	const struct ringtap_cost whole = drawing->style->shape == SHAPE_FRACTAL
						  ? line->parent_total
						  : drawing->subject->cost;
	int used = report_print_percent(drawing->style, ringtap_cost_percent(line->total, whole));

	if (drawing->style->show_samples)
		used += printf(" %10s", figure_count(line->total.samples).text);
	if (shows_self(drawing->style) && line->self.samples)
		used += printf(" %6.2f%%", report_percent(drawing->subject, line->self));
	else if (shows_self(drawing->style))
		used += printf("%8s", "");
	used += printf("  ");
	return (size_t)used;
}

static void print_line(void *context, const struct ringtap_outline_line *line)
{
	struct drawing *drawing = context;
	const struct ringtap_node *node = line->node;
	bool is_thread = node && node->kind == RINGTAP_NODE_COMM;
	char note[64] = "";

	if (drawing->has_lines && (is_thread || (!node && !line->level)))
		putchar('\n');
	drawing->has_lines = true;

	size_t used = print_costs(drawing, line);

	used += print_guides(drawing, line);
	if (!node) {
		printf("(%s smaller)\n", figure_count(line->folded).text);
		return;
	}
	if (is_thread)
		snprintf(note, sizeof(note), " (thread)");
	else if (line->recursion > 1)
		snprintf(note, sizeof(note), " (up to %s deep)",
			 figure_count(line->recursion).text);

	size_t room = room_left(drawing->style->width, used + strlen(note));

	if (node->frame)
		name_print_function(node->frame, room);
	else
		name_print(node->name, room);
	puts(note);
}

static double choose_limit(const struct report_style *style)
{
	if (style->has_tree_limit)
		return style->tree_limit;
	return style->has_limit ? style->limit : USUAL_LIMIT;
}

bool report_print_tree(const struct report_subject *subject, const struct report_style *style)
{
	double limit = choose_limit(style);
	size_t guide_room = room_left(style->width, 0) / 3 / GUIDE_WIDTH;
	struct drawing drawing = {
		.subject = subject,
		.style = style,
		.guides = choose_guides(),
		.guide_room = guide_room < MOST_GUIDES ? guide_room : MOST_GUIDES,
	};
	struct ringtap_tree *tree;

	if (failed(ringtap_tree_new(subject->profile, subject->event, style->order, &tree)))
		return false;
	putchar('\n');
	report_embolden(style, true);
	printf("  Total%s%s  Call tree, %s first", style->show_samples ? "    Samples" : "",
	       shows_self(style) ? "    Self" : "", shows_self(style) ? "callers" : "callees");
	if (style->shape == SHAPE_FRACTAL)
		printf(", totals as shares of the parent's");
	if (limit > 0)
		printf(", down to %g%%", limit);
	report_embolden(style, false);
	putchar('\n');

	bool printed = !failed(ringtap_tree_outline(tree, limit, print_line, &drawing));

	ringtap_tree_free(tree);
	return printed;
}
