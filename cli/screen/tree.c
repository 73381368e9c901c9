/* The page of the call tree, whose lines open and close. */
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>

#include "screen/state.h"

#define OPEN_SHARE 5.0	 /* in percent: smaller lines are closed at first */
#define LEAST_SHARE 0.01 /* and these would show as nothing */
#define NO_LINE SIZE_MAX

struct line {
	struct ringtap_outline_line outline;
	size_t parent;
	size_t end;    /* of the lines that it leads to */
	uint64_t path; /* a hash of its name and its callers', the same in the next tree */
	bool is_open;
	bool was_set; /* by the user */
};

struct lines {
	struct line *items;
	size_t count;
	size_t capacity;
	bool ran_out_of_memory;
};

struct tree {
	struct ringtap_tree *tree;
	struct lines lines;
	uint64_t edition;
	size_t *shown; /* the line in each row */
	struct list list;
	size_t selected;
};

static size_t find_parent(const struct lines *lines, const struct ringtap_outline_line *outline)
{
	if (!outline->level && (!outline->node || outline->node->kind == RINGTAP_NODE_COMM))
		return NO_LINE;
	size_t parent = lines->count - 1;

	while (lines->items[parent].outline.level > outline->level - outline->opens_branch)
		parent = lines->items[parent].parent;
	return parent;
}

static void add_line(void *context, const struct ringtap_outline_line *outline)
{
	struct lines *lines = context;

	if (!lines->ran_out_of_memory && lines->count == lines->capacity) {
		lines->capacity = 2 * lines->capacity + 256;

		struct line *items = reallocarray(lines->items, lines->capacity, sizeof(*items));

		lines->ran_out_of_memory = !items;
		lines->items = items ?: lines->items;
	}
	if (lines->ran_out_of_memory)
		return;
	struct line line = { .outline = *outline,
			     .parent = find_parent(lines, outline),
			     .end = lines->count + 1 };

	line.path = line.parent == NO_LINE ? 1 : lines->items[line.parent].path + 1;
	for (const char *at = outline->node ? outline->node->name : "\n"; *at; at++)
		line.path = (line.path ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
	lines->items[lines->count++] = line;
}

static int by_path(const void *first, const void *second)
{
	const struct line *a = first, *b = second;

	return (a->path > b->path) - (a->path < b->path);
}

/* The new lines take over the cursor, and what the user has opened and closed. */
static void inherit(const struct screen *screen, struct tree *page, struct lines *old)
{
	const uint64_t selected = page->selected ? old->items[page->selected].path : 0;

	if (old->count)
		qsort(old->items, old->count, sizeof(*old->items), by_path);
	page->selected = 0;
	for (size_t i = page->lines.count; i--;) {
		struct line *line = &page->lines.items[i];
		const struct line *before =
			old->count ? bsearch(line, old->items, old->count, sizeof(*line), by_path)
				   : NULL;

		line->was_set = before && before->was_set;
		line->is_open =
			line->was_set
				? before->is_open
				: screen_percent(screen, (double)line->outline.total.weight) >=
					  OPEN_SHARE;
		if (line->path == selected)
			page->selected = i;
		if (line->parent != NO_LINE && page->lines.items[line->parent].end < line->end)
			page->lines.items[line->parent].end = line->end;
	}
}

static void release(void *state)
{
	struct tree *page = state;

	ringtap_tree_free(page->tree);
	free(page->lines.items);
	free(page->shown);
}

static bool load(const struct screen *screen, struct tree *page)
{
	const double limit = screen->view.tree_limit > 0 ? screen->view.tree_limit : LEAST_SHARE;
	struct tree old = *page;

	if (page->edition == screen->edition)
		return true;
	*page = (struct tree){ .edition = screen->edition,
			       .list = old.list,
			       .selected = old.selected };

	bool is_loaded =
		!failed(ringtap_graph_tree(screen->graph, screen->view.order, &page->tree)
				?: ringtap_tree_outline(page->tree, limit, add_line, &page->lines));

	if (is_loaded && (page->lines.ran_out_of_memory ||
			  !(page->shown = calloc(page->lines.count + 1, sizeof(*page->shown)))))
		is_loaded = refuse("out of memory", "free some memory");
	if (is_loaded)
		inherit(screen, page, &old.lines);
	release(&old);
	return is_loaded;
}

static void set_open(struct tree *page, size_t first, size_t end, bool is_open)
{
	for (size_t i = first; i < end; i++) {
		page->lines.items[i].is_open = is_open;
		page->lines.items[i].was_set = true;
	}
}

static void reveal(struct tree *page, size_t index)
{
	page->selected = index;
	while ((index = page->lines.items[index].parent) != NO_LINE)
		set_open(page, index, index + 1, true);
}

static void reveal_heaviest(struct tree *page, const struct ringtap_frame *function)
{
	const struct line *best = NULL;

	for (size_t i = 0; i < page->lines.count; i++) {
		const struct line *line = &page->lines.items[i];

		if (line->outline.node &&
		    !ringtap_graph_compare(line->outline.node->frame, function) &&
		    (!best || line->outline.total.weight > best->outline.total.weight))
			best = line;
	}
	if (best)
		reveal(page, (size_t)(best - page->lines.items));
}

static void reveal_match(struct screen *screen, struct tree *page)
{
	const size_t count = page->lines.count;

	for (size_t i = 1; i <= count; i++) {
		const size_t at =
			(page->selected + (screen->search_step > 0 ? i : count - i)) % count;

		if (screen_node_matches(screen, page->lines.items[at].outline.node)) {
			reveal(page, at);
			return;
		}
	}
	screen_say_no_match(screen);
}

/* The cursor comes to rest on the closed line that hides its own. */
static void find_shown(struct tree *page)
{
	page->list.count = page->list.cursor = 0;
	for (size_t i = 0; i < page->lines.count;) {
		if (i <= page->selected)
			page->list.cursor = page->list.count;
		page->shown[page->list.count++] = i;
		i = page->lines.items[i].is_open ? i + 1 : page->lines.items[i].end;
	}
	page->selected = page->shown[page->list.cursor];
}

/* The guides of deep levels push the outer ones off the left edge, in large steps. */
static void add_guides(const struct tree *page, size_t index, size_t width, char *text)
{
	enum {
		MOST_GUIDES = 40
	};
	static const char *const sets[][4] = { { "| ", "  ", "|-", "`-" },
					       { "│ ", "  ", "├ ", "└ " } };
	const char *const *set = sets[!strcmp(nl_langinfo(CODESET), "UTF-8")];
	const struct line *lines = page->lines.items;
	const size_t level = lines[index].outline.level;
	const size_t step = width / 12 < MOST_GUIDES / 2 ? (width / 12) + 1 : MOST_GUIDES / 2;
	const size_t hidden = level > 2 * step ? (level - step - 1) / step * step : 0;
	const char *guides[MOST_GUIDES];
	size_t count = 0;

	for (size_t i = index; count < level - hidden; i = lines[i].parent)
		if (lines[i].outline.opens_branch)
			guides[count++] =
				set[(i == index ? 2 : 0) + lines[i].outline.is_last_branch];
	if (hidden)
		line_add(text, "<%zu ", hidden);
	while (count)
		line_add(text, "%s", guides[--count]);
}

static bool shows_self(const struct screen *screen)
{
	return screen->view.order == RINGTAP_TREE_CALLERS_FIRST;
}

static void format_line(const struct screen *screen, const struct tree *page, size_t index,
			char *text)
{
	const struct line *line = &page->lines.items[index];
	const struct ringtap_outline_line *outline = &line->outline;
	char note[64] = "";

	snprintf(text, LINE_SIZE, "%6.2f%%", screen_percent(screen, (double)outline->total.weight));
	if (screen->view.rows.shows_samples)
		line_add(text, " %10s", figure_count(outline->total.samples).text);
	if (shows_self(screen) && outline->self.weight)
		line_add(text, " %6.2f%%", screen_percent(screen, (double)outline->self.weight));
	else if (shows_self(screen))
		line_add(text, "%8s", "");
	line_add(text, " %c ", !line->is_open && line->end > index + 1 ? '+' : ' ');
	add_guides(page, index, screen->width, text);
	if (!outline->node) {
		line_add(text, "(%s smaller)", figure_count(outline->folded).text);
		return;
	}
	if (outline->node->kind == RINGTAP_NODE_COMM)
		snprintf(note, sizeof(note), " (thread)");
	else if (outline->recursion > 1)
		snprintf(note, sizeof(note), " (up to %s deep)",
			 figure_count(outline->recursion).text);

	const size_t width = screen->width > strlen(note) ? screen->width - strlen(note) : 0;

	if (outline->node->frame)
		line_add_function(text, outline->node->frame, width);
	else
		line_add_name(text, outline->node->name, width);
	line_add(text, "%s", note);
}

static bool draw(struct screen *screen, void *state)
{
	struct tree *page = state;
	char text[LINE_SIZE];

	if (!load(screen, page))
		return false;
	if (screen->arrival)
		reveal_heaviest(page, screen->arrival);
	if (screen->search_step)
		reveal_match(screen, page);
	find_shown(page);
	snprintf(text, sizeof(text), "  Total%s%s   Call tree, %s first",
		 screen->view.rows.shows_samples ? "    Samples" : "",
		 shows_self(screen) ? "    Self" : "", shows_self(screen) ? "callers" : "callees");
	screen_put_titles(screen, text);

	const size_t end = list_settle(&page->list, screen);

	for (size_t i = page->list.scroll; i < end; i++) {
		const struct ringtap_outline_line *line =
			&page->lines.items[page->shown[i]].outline;

		format_line(screen, page, page->shown[i], text);
		list_put(&page->list, screen, i,
			 screen_node_matches(screen, line->node) ? LOOK_MATCH : LOOK_PLAIN, text);
		if (i == page->list.cursor && line->node)
			screen_choose_node(screen, line->node,
					   shows_self(screen) ? line->self
							      : (struct ringtap_cost){ 0 },
					   line->total);
	}
	if (!end)
		screen_put_empty(screen);
	return true;
}

static bool press(struct screen *screen, void *state, int key)
{
	struct tree *page = state;
	const size_t at = page->selected;

	if (!page->list.count)
		return false;
	const struct line *line = &page->lines.items[at];
	const bool has_children = line->end > at + 1;

	if (list_press(&page->list, screen, key))
		page->selected = page->shown[page->list.cursor];
	else if (key == PRESS_RIGHT && line->is_open)
		page->selected += has_children;
	else if (key == PRESS_LEFT && !(line->is_open && has_children))
		page->selected = line->parent == NO_LINE ? at : line->parent;
	else if (key == PRESS_RIGHT || key == PRESS_LEFT || key == '+')
		set_open(page, at, at + 1, !line->is_open);
	else if (key == 'e' || key == 'c')
		set_open(page, at, line->end, key == 'e');
	else if (key == 'E' || key == 'C')
		set_open(page, 0, page->lines.count, key == 'E');
	else
		return false;
	return true;
}

const struct page tree_page = {
	.state_size = sizeof(struct tree),
	.hints = "Right open  Left close  r reverse  / search  f focus",
	.is_searched = true,
	.draw = draw,
	.press = press,
	.release = release,
};
