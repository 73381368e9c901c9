/* The page of one function's source and instructions. */
#include <stdlib.h>
#include <string.h>

#include "annotate/listing.h"
#include "screen/state.h"

/* In percent of the function. */
#define HOT 5.0
#define WARM 0.5

enum {
	MOST_NOTE_ROWS = 4
};

struct annotated {
	struct ringtap_annotation *annotation; /* NULL if the function has no samples */
	const struct ringtap_frame *function;  /* a graph's */
	uint64_t edition;
	struct ringtap_annotation_options options;
	struct listing listing;
	struct list list;
	/* Of the line under the cursor, to find it in the next annotation. */
	uint64_t address;
	uint32_t source_line;
	uint32_t depth;
};

static const struct ringtap_line *line_at(const struct annotated *page, size_t index)
{
	return ringtap_annotation_line(page->annotation, index);
}

static const struct ringtap_annotation_facts *facts_of(const struct annotated *page)
{
	return ringtap_annotation_info(page->annotation);
}

/* Other lines only sum these up. */
static bool bears_costs(const struct annotated *page, const struct ringtap_line *line)
{
	return line->kind == (facts_of(page)->view == RINGTAP_ANNOTATION_SOURCE
				      ? RINGTAP_LINE_SOURCE
				      : RINGTAP_LINE_INSTRUCTION);
}

static bool is_hotter(const struct annotated *page, size_t first, size_t second)
{
	const struct ringtap_line *a = line_at(page, first), *b = line_at(page, second);

	if (a->self.weight != b->self.weight)
		return a->self.weight > b->self.weight;
	return a->total.weight != b->total.weight ? a->total.weight > b->total.weight
						  : first < second;
}

/* The same instruction, or else the hottest of what the same source line has become. */
static size_t find_again(const struct annotated *page)
{
	const struct ringtap_line *line;
	size_t best = RINGTAP_NO_LINE;

	for (size_t i = 0; (line = line_at(page, i)); i++) {
		if (!bears_costs(page, line))
			continue;
		if (line->kind == RINGTAP_LINE_INSTRUCTION && line->address == page->address)
			return i;
		if (line->line && line->line == page->source_line && line->depth == page->depth &&
		    (best == RINGTAP_NO_LINE || is_hotter(page, i, best)))
			best = i;
	}
	return best == RINGTAP_NO_LINE ? facts_of(page)->hottest : best;
}

static bool has_same_definition(const struct ringtap_frame *a, const struct ringtap_frame *b)
{
	return !strcmp(a->identity->signature, b->identity->signature) &&
	       !strcmp(a->path, b->path) &&
	       !strcmp(a->identity->file ?: "", b->identity->file ?: "") &&
	       a->identity->line == b->identity->line;
}

/* A graph has copies of frames. A session may have labelled their namesakes anew since. */
static const struct ringtap_frame *find_original(const struct ringtap_table *table,
						 const struct ringtap_frame *copy)
{
	const struct ringtap_frame *found = NULL;
	const struct ringtap_row *row;

	for (size_t i = 0; (row = ringtap_table_row(table, i)); i++)
		if (has_same_definition(row->frame, copy) &&
		    (!found || !ringtap_graph_compare(row->frame, copy)))
			found = row->frame;
	return found;
}

static bool annotate(const struct screen *screen, struct annotated *page)
{
	struct ringtap_profile *profile = screen->source->profile;
	struct ringtap_table *table;

	page->options.size = sizeof(page->options);
	page->options.event = screen_subject(screen)->event;
	page->options.recording = screen->source->recording;
	if (failed(ringtap_table_new(profile, page->options.event,
				     RINGTAP_KEY_BINARY | RINGTAP_KEY_FUNCTION, &table)))
		return false;
	const struct ringtap_frame *original = find_original(table, page->function);
	const bool is_made =
		!original || !failed(ringtap_annotation_new(profile, original, &page->options,
							    &page->annotation));

	ringtap_table_free(table);
	return is_made;
}

static bool load(struct screen *screen, struct annotated *page)
{
	const bool is_same = page->function == screen->place.function;

	if (is_same && page->edition == screen->edition)
		return true;
	if (!page->function) {
		page->options = screen->view.annotating.options;
		page->listing = screen->view.annotating.listing;
	}
	ringtap_annotation_free(page->annotation);
	page->annotation = NULL;
	page->function = screen->place.function;
	page->edition = screen->edition;
	if (!annotate(screen, page))
		return false;
	if (!page->annotation)
		return true;
	page->listing.annotation = page->annotation;
	listing_measure(&page->listing);
	if (is_same && screen->place.line != RINGTAP_NO_LINE)
		screen->place.line = find_again(page);
	return true;
}

static bool matches(const struct screen *screen, const struct ringtap_line *line)
{
	return *screen->view.rows.filter && strcasestr(line->text, screen->view.rows.filter);
}

static void go_to_match(struct screen *screen, struct annotated *page)
{
	const size_t count = page->list.count;

	for (size_t i = 1; i <= count; i++) {
		const size_t at =
			(page->list.cursor + (screen->search_step > 0 ? i : count - i)) % count;

		if (matches(screen, line_at(page, at))) {
			page->list.cursor = at;
			return;
		}
	}
	screen_say_no_match(screen);
}

static enum look look_of(const struct screen *screen, const struct annotated *page,
			 const struct ringtap_line *line)
{
	const double share = listing_share(&page->listing, line);

	if (matches(screen, line))
		return LOOK_MATCH;
	if (line->kind == RINGTAP_LINE_PART || line->kind == RINGTAP_LINE_INLINED)
		return LOOK_BOLD;
	if (line->kind == RINGTAP_LINE_SOURCE && !bears_costs(page, line))
		return LOOK_SOURCE_TEXT;
	return share >= HOT ? LOOK_HOT_TEXT : share >= WARM ? LOOK_WARM_TEXT : LOOK_PLAIN;
}

/* Notes take rows from the page. */
static bool put_heading(struct screen *screen, const struct annotated *page)
{
	const struct ringtap_annotation_note *note;
	char *titles = listing_titles(&page->listing);
	char line[LINE_SIZE], notes[LINE_SIZE] = "";
	const char *rest = notes;

	if (!titles)
		return refuse("out of memory", "free some memory");
	for (size_t i = 0; (note = ringtap_annotation_note(page->annotation, i)); i++) {
		ringtap_printable(line, sizeof(line), note->text);
		line_add(notes, "Note: %s\n", line);
	}
	for (size_t i = 0; *rest && i < MOST_NOTE_ROWS && screen->rows > 1;
	     i++, screen->first_row++, screen->rows--) {
		rest = line_wrap(line, rest, screen->width);
		terminal_put(screen->first_row - 1, LOOK_PLAIN, line);
	}
	snprintf(line, sizeof(line), "%s  %s %s sample%s%s", titles,
		 page->listing.shows_samples ? "Of the function's" : "Shares of the function's",
		 figure_count(facts_of(page)->total.samples).text,
		 facts_of(page)->total.samples == 1 ? "" : "s",
		 screen->zoom_depth ? ", in focus or not" : "");
	screen_put_titles(screen, line);
	free(titles);
	return true;
}

/* The graph's entry for a function that passes the test, the heaviest of several; or NULL. */
static const struct ringtap_call *find_call(const struct screen *screen, const void *wanted,
					    bool (*passes)(const struct ringtap_frame *,
							   const void *))
{
	const struct ringtap_call *call, *best = NULL;

	for (size_t i = 0; (call = ringtap_graph_call(screen->graph, i)); i++)
		if (!call->caller && passes(call->function, wanted) &&
		    (!best || call->total > best->total))
			best = call;
	return best;
}

static bool is_function(const struct ringtap_frame *function, const void *wanted)
{
	return !ringtap_graph_compare(function, wanted);
}

/* A call through a stub leads to the function that the stub is named after. */
static bool has_name(const struct ringtap_frame *function, const void *name)
{
	const char *names[] = { function->function, function->identity->name,
				function->identity->signature };
	const size_t length = strcspn(name, "@");

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!strncmp(names[i], name, length) && !names[i][length])
			return true;
	return false;
}

static bool put_lines(const struct screen *screen, struct annotated *page)
{
	const size_t end = list_settle(&page->list, screen);

	for (size_t i = page->list.scroll; i < end; i++) {
		char *text = listing_format(&page->listing, line_at(page, i));

		if (!text)
			return refuse("out of memory", "free some memory");
		list_put(&page->list, screen, i, look_of(screen, page, line_at(page, i)), text);
		free(text);
	}
	return true;
}

static bool draw(struct screen *screen, void *state)
{
	const struct ringtap_call *call = find_call(screen, screen->place.function, is_function);
	struct annotated *page = state;

	screen->choice = (struct choice){ .function = screen->place.function,
					  .name = screen->place.function->function,
					  .self = call ? call->self : 0,
					  .total = call ? call->total : 0 };
	if (!load(screen, page) || (page->annotation && !put_heading(screen, page)))
		return false;
	page->list.count = page->annotation ? facts_of(page)->line_count : 0;
	if (!page->list.count) {
		terminal_put(screen->first_row, LOOK_PLAIN,
			     page->annotation		  ? "That function has no lines to show."
			     : screen->source->is_growing ? "Waiting for its next samples..."
							  : "That function has no samples here.");
		return true;
	}
	page->list.cursor = screen->place.line;
	if (screen->place.line == RINGTAP_NO_LINE) {
		page->list.cursor = facts_of(page)->hottest;
		page->list.scroll = SIZE_MAX / 2; /* far away, so that the line is centred */
	}
	if (screen->search_step)
		go_to_match(screen, page);
	if (!put_lines(screen, page))
		return false;
	const struct ringtap_line *line = line_at(page, page->list.cursor);

	screen->place.line = page->list.cursor;
	page->address = line->address;
	page->source_line = line->line;
	page->depth = line->depth;
	return true;
}

/* The next line with samples, by falling or rising cost, and round again. */
static size_t next_hot(const struct annotated *page, bool falls)
{
	const size_t now = page->list.cursor;
	const bool is_on_one = bears_costs(page, line_at(page, now));
	size_t first = RINGTAP_NO_LINE, next = RINGTAP_NO_LINE;

	for (size_t i = 0; i < page->list.count; i++) {
		if (!bears_costs(page, line_at(page, i)) || !line_at(page, i)->total.samples)
			continue;
		if (first == RINGTAP_NO_LINE || is_hotter(page, i, first) == falls)
			first = i;
		if (is_on_one && i != now && is_hotter(page, now, i) == falls &&
		    (next == RINGTAP_NO_LINE || is_hotter(page, i, next) == falls))
			next = i;
	}
	return next == RINGTAP_NO_LINE ? first : next;
}

/* Returns whether the line leads anywhere. */
static bool follow(struct screen *screen, const struct annotated *page)
{
	const struct ringtap_line *line = line_at(page, page->list.cursor);

	if (line->kind != RINGTAP_LINE_INSTRUCTION ||
	    (line->target == RINGTAP_NO_LINE && !line->callee))
		return false;
	if (line->target != RINGTAP_NO_LINE) {
		screen_visit(screen,
			     (struct place){ PAGE_ANNOTATION, page->function, line->target });
		return true;
	}
	const struct ringtap_frame *direct = ringtap_annotation_callee(page->annotation, line);
	const bool is_linked = strchr(line->callee, '@') || strstr(line->text, "  # ");
	const struct ringtap_call *callee = is_linked ? find_call(screen, line->callee, has_name)
					    : direct  ? find_call(screen, direct, is_function)
						      : NULL;

	if (callee) {
		screen_visit(screen,
			     (struct place){ PAGE_ANNOTATION, callee->function, RINGTAP_NO_LINE });
		return true;
	}
	line_add(screen->message, "No sample is in ");
	line_add_name(screen->message, line->callee, screen->width);
	return true;
}

static bool change_view(struct annotated *page, int key)
{
	if (key == 's')
		page->options.view = (page->options.view + 1) % (RINGTAP_ANNOTATION_SOURCE + 1);
	else if (key == 'M')
		page->options.intel_syntax = !page->options.intel_syntax;
	else if (key == 'o')
		page->listing.shows_bytes = !page->listing.shows_bytes;
	else if (key == 't')
		page->listing.shows_samples = !page->listing.shows_samples;
	else
		return false;
	page->edition = 0;
	return true;
}

static bool press(struct screen *screen, void *state, int key)
{
	struct annotated *page = state;

	if (change_view(page, key) || key == 'a')
		return true;
	if (!page->list.count)
		return false;
	if (list_press(&page->list, screen, key))
		screen->place.line = page->list.cursor;
	else if (key == '\t' || key == PRESS_BACK_TAB)
		screen->place.line = next_hot(page, key == '\t');
	else if (key == 'H')
		screen->place.line = facts_of(page)->hottest;
	else
		return (key == PRESS_ENTER || key == PRESS_RIGHT) && follow(screen, page);
	return true;
}

static void release(void *state)
{
	ringtap_annotation_free(((struct annotated *)state)->annotation);
}

const struct page annotation_page = {
	.state_size = sizeof(struct annotated),
	.hints = "Tab next hot line  Enter follow  s source  Esc back  M syntax",
	.is_searched = true,
	.draw = draw,
	.press = press,
	.release = release,
};
