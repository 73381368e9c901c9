/* The page of the flame graph, which hangs from the top. */
#include <stdlib.h>
#include <string.h>

#include "screen/state.h"
#include "terminal/names.h"

enum {
	READABLE = 12 /* columns */
};

struct box {
	const struct ringtap_node *node;
	double start; /* in columns */
};

struct flame {
	struct ringtap_tree *tree;
	uint64_t edition;
	const struct ringtap_node *top; /* it has the whole width */
	const struct ringtap_node *selected;
	const struct ringtap_node *left; /* the boxes beside that, or NULL */
	const struct ringtap_node *right;
	size_t scroll;
	char searched[FILTER_SIZE];
	double matched; /* the weight under the matches of that text */
};

static size_t depth_below(const struct ringtap_node *node, const struct ringtap_node *ancestor)
{
	size_t depth = 0;

	for (; node && node != ancestor; node = node->parent)
		depth++;
	return node ? depth : SIZE_MAX;
}

/* In the order of callers before callees, and NULL after the last. */
static const struct ringtap_node *next_node(const struct ringtap_node *node, bool descends)
{
	if (descends && node->first_child)
		return node->first_child;
	while (node && !node->next_sibling)
		node = node->parent;
	return node ? node->next_sibling : NULL;
}

/* Replaces a node of an earlier tree with the one that has most of its path. */
static bool carry_over(const struct ringtap_node **node, const struct ringtap_node *root)
{
	size_t depth = 0;

	for (const struct ringtap_node *at = *node; at && at->parent; at = at->parent)
		depth++;

	const char **names = (const char **)calloc(depth + 1, sizeof(*names));

	if (!names) {
		say("out of memory");
		return false;
	}
	for (size_t i = depth; i--; *node = (*node)->parent)
		names[i] = (*node)->name;
	*node = root;
	for (size_t i = 0; i < depth; i++) {
		const struct ringtap_node *child = (*node)->first_child;

		while (child && strcmp(child->name, names[i]) != 0)
			child = child->next_sibling;
		if (!child)
			break;
		*node = child;
	}
	free((void *)names);
	return true;
}

static bool load(const struct screen *screen, struct flame *page)
{
	struct ringtap_tree *old = page->tree;

	if (page->edition == screen->edition)
		return true;
	if (failed(ringtap_graph_tree(screen->graph, screen->view.order, &page->tree)))
		return false;
	const bool is_loaded = carry_over(&page->top, ringtap_tree_root(page->tree)) &&
			       carry_over(&page->selected, ringtap_tree_root(page->tree));

	ringtap_tree_free(old);
	page->edition = screen->edition;
	*page->searched = '\0';
	return is_loaded;
}

/* A total order, so that stepping through matches meets each once. */
static bool is_heavier(const struct ringtap_node *a, const struct ringtap_node *b)
{
	return a->total.weight != b->total.weight ? a->total.weight > b->total.weight : a < b;
}

static void select_heaviest(struct flame *page, const struct ringtap_frame *function)
{
	const struct ringtap_node *best = NULL;

	for (const struct ringtap_node *node = ringtap_tree_root(page->tree); node;
	     node = next_node(node, true))
		if (!ringtap_graph_compare(node->frame, function) &&
		    (!best || is_heavier(node, best)))
			best = node;
	if (best)
		page->selected = best;
}

/* Steps through the outermost matches by falling weight, or back. */
static void select_match(struct screen *screen, struct flame *page)
{
	const bool falls = screen->search_step > 0;
	const bool is_on_match = screen_node_matches(screen, page->selected);
	const struct ringtap_node *first = NULL, *next = NULL;
	bool matches;

	for (const struct ringtap_node *node = ringtap_tree_root(page->tree); node;
	     node = next_node(node, !matches)) {
		if (!(matches = screen_node_matches(screen, node)))
			continue;
		if (!first || is_heavier(node, first) == falls)
			first = node;
		if (is_on_match && node != page->selected &&
		    is_heavier(page->selected, node) == falls &&
		    (!next || is_heavier(node, next) == falls))
			next = node;
	}
	if (first)
		page->selected = next ?: first;
	else
		screen_say_no_match(screen);
}

static void weigh_matches(const struct screen *screen, struct flame *page)
{
	bool matches;

	if (!strcmp(page->searched, screen->view.rows.filter))
		return;
	memcpy(page->searched, screen->view.rows.filter, sizeof(page->searched));
	page->matched = 0;
	for (const struct ringtap_node *node = ringtap_tree_root(page->tree); node;
	     node = next_node(node, !matches))
		if ((matches = screen_node_matches(screen, node)))
			page->matched += (double)node->total.weight;
}

static double columns_of(const struct screen *screen, const struct ringtap_node *node,
			 const struct ringtap_node *top)
{
	return ringtap_cost_percent(node->total, top->total) * (double)screen->width / 100;
}

/* Zooms if the selected box is out of sight, as little as makes it readable. */
static void keep_in_sight(const struct screen *screen, struct flame *page)
{
	if (depth_below(page->selected, page->top) == SIZE_MAX ||
	    columns_of(screen, page->selected, page->top) < 1)
		for (page->top = page->selected;
		     page->top->parent &&
		     columns_of(screen, page->selected, page->top->parent) >= READABLE;)
			page->top = page->top->parent;

	const size_t depth = depth_below(page->selected, page->top);
	const size_t margin = screen->rows / 4;

	if (depth + margin >= page->scroll + screen->rows)
		page->scroll = depth + margin + 1 - screen->rows;
	if (depth < page->scroll + margin)
		page->scroll = depth > margin ? depth - margin : 0;
}

static enum look look_of(const struct screen *screen, const struct flame *page,
			 const struct ringtap_node *node)
{
	unsigned hash = 0;

	if (node == page->selected)
		return LOOK_REVERSED;
	if (screen_node_matches(screen, node))
		return LOOK_MATCH;
	if (!node->frame || node->frame->kind == RINGTAP_KIND_STATE)
		return LOOK_GREY;
	if (node->frame->flags & RINGTAP_FRAME_KERNEL)
		return LOOK_BLUE;
	if (node->frame->flags & (RINGTAP_FRAME_MANAGED | RINGTAP_FRAME_JIT))
		return LOOK_GREEN;
	for (const char *at = node->name; *at; at++)
		hash = hash * 31 + (unsigned char)*at;
	return (enum look)(LOOK_WARM + (hash % WARM_LOOKS));
}

static void put_box(const struct screen *screen, const struct flame *page, size_t row,
		    struct box box)
{
	const size_t start = (size_t)(box.start + 0.5);
	const size_t room =
		(size_t)(box.start + columns_of(screen, box.node, page->top) + 0.5) - start;
	/* The terminal cuts off what a narrow box cannot hold. */
	char *name = name_fit(box.node->name, room > READABLE ? room - 1 : SIZE_MAX);
	char label[LINE_SIZE];

	snprintf(label, sizeof(label), "|%s", name ?: "?");
	free(name);
	terminal_put_within(row, start, room, look_of(screen, page, box.node), label);
}

/* Children come by falling weight, and a box has a column at least, so a row fits its width. */
static size_t lay_out_children(const struct screen *screen, const struct flame *page,
			       const struct box *parents, size_t parent_count, struct box *boxes)
{
	size_t count = 0;

	for (size_t i = 0; i < parent_count; i++)
		for (struct box box = { parents[i].node->first_child, parents[i].start };
		     box.node && count < screen->width; box.node = box.node->next_sibling) {
			const double columns = columns_of(screen, box.node, page->top);

			if (columns < 1)
				break;
			boxes[count++] = box;
			box.start += columns;
		}
	return count;
}

static bool put_boxes(const struct screen *screen, struct flame *page)
{
	struct box *both = calloc(2 * screen->width, sizeof(*both));
	size_t count = 1;

	if (!both)
		return refuse("out of memory", "free some memory");
	both->node = page->top;
	for (size_t depth = 0; count && depth < page->scroll + screen->rows; depth++) {
		const struct box *boxes = both + (depth % 2 * screen->width);

		for (size_t i = 0; depth >= page->scroll && i < count; i++) {
			put_box(screen, page, screen->first_row + depth - page->scroll, boxes[i]);
			if (boxes[i].node != page->selected)
				continue;
			page->left = i ? boxes[i - 1].node : NULL;
			page->right = i + 1 < count ? boxes[i + 1].node : NULL;
		}
		count = lay_out_children(screen, page, boxes, count,
					 both + ((depth + 1) % 2 * screen->width));
	}
	free(both);
	return true;
}

static bool draw(struct screen *screen, void *state)
{
	const bool has_callers_first = screen->view.order == RINGTAP_TREE_CALLERS_FIRST;
	struct flame *page = state;
	char line[LINE_SIZE];

	if (!load(screen, page))
		return false;
	if (screen->arrival)
		select_heaviest(page, screen->arrival);
	if (screen->search_step)
		select_match(screen, page);
	keep_in_sight(screen, page);
	weigh_matches(screen, page);
	snprintf(line, sizeof(line), "Flame graph, %s first",
		 has_callers_first ? "callers" : "callees");
	if (page->top->parent)
		line_add(line, ", zoomed to %.2f%%",
			 screen_percent(screen, (double)page->top->total.weight));
	if (*page->searched)
		line_add(line, "; %.2f%% of all match", screen_percent(screen, page->matched));
	screen_put_titles(screen, line);
	page->left = page->right = NULL;
	if (!ringtap_tree_root(page->tree)->first_child) {
		screen_put_empty(screen);
		return true;
	}
	screen_choose_node(screen, page->selected,
			   has_callers_first ? page->selected->self : (struct ringtap_cost){ 0 },
			   page->selected->total);
	return put_boxes(screen, page);
}

static void move_up(struct flame *page, size_t rows)
{
	for (; rows && page->selected->parent; rows--) {
		if (page->top == page->selected)
			page->top = page->top->parent;
		page->selected = page->selected->parent;
	}
}

/* It stops above a box that is too narrow to see. */
static void move_down(const struct screen *screen, struct flame *page, size_t rows)
{
	for (const struct ringtap_node *child; rows && (child = page->selected->first_child) &&
					       columns_of(screen, child, page->top) >= 1;
	     rows--)
		page->selected = child;
}

static bool press(struct screen *screen, void *state, int key)
{
	struct flame *page = state;

	if (key == PRESS_UP || key == PRESS_PAGE_UP)
		move_up(page, key == PRESS_UP ? 1 : screen->rows);
	else if (key == PRESS_DOWN)
		page->selected = page->selected->first_child ?: page->selected;
	else if (key == PRESS_PAGE_DOWN || key == PRESS_END)
		move_down(screen, page, key == PRESS_END ? SIZE_MAX : screen->rows);
	else if (key == PRESS_HOME)
		page->selected = page->top = ringtap_tree_root(page->tree);
	else if (key == PRESS_LEFT || key == PRESS_RIGHT)
		page->selected = (key == PRESS_LEFT ? page->left : page->right) ?: page->selected;
	else if (key == PRESS_ENTER && page->top != page->selected)
		page->top = page->selected;
	else if (key == PRESS_ESCAPE && page->top->parent)
		for (page->top = ringtap_tree_root(page->tree);
		     page->selected->parent && columns_of(screen, page->selected, page->top) < 1;)
			page->selected = page->selected->parent;
	else
		return false;
	return true;
}

static void release(void *state)
{
	ringtap_tree_free(((struct flame *)state)->tree);
}

const struct page flame_page = {
	.state_size = sizeof(struct flame),
	.hints = "Arrows move  Enter zoom  Esc out  r reverse  / search",
	.is_searched = true,
	.draw = draw,
	.press = press,
	.release = release,
};
