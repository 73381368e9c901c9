/* The page of the threads. */
#include <string.h>

#include "screen/state.h"

struct threads {
	struct list list;
	const struct ringtap_graph_thread *all;
	struct ringtap_graph_thread selected; /* without a name, the first row */
	size_t count;
	uint64_t edition;
};

static bool load(struct screen *screen, struct threads *page)
{
	const struct ringtap_graph_thread *threads;

	if (page->edition == screen->edition)
		return true;
	if (failed(ringtap_graph_threads(screen->graph, &threads, &page->count)))
		return false;
	page->edition = screen->edition;
	page->all = threads;
	return true;
}

static bool is_listed(const struct screen *screen, const struct ringtap_graph_thread *thread)
{
	char ids[32];

	snprintf(ids, sizeof(ids), "%d %d", thread->pid, thread->tid);
	return strcasestr(thread->comm, screen->view.rows.filter) ||
	       strstr(ids, screen->view.rows.filter);
}

/* The thread in a row of the list; NULL past the last. */
static const struct ringtap_graph_thread *thread_at(const struct screen *screen,
						    const struct threads *page, size_t row)
{
	for (size_t i = 0; i < page->count; i++)
		if (is_listed(screen, &page->all[i]) && !row--)
			return &page->all[i];
	return NULL;
}

static void find_cursor(const struct screen *screen, struct threads *page)
{
	page->list.count = page->list.cursor = 0;
	for (const struct ringtap_graph_thread *one = page->all;
	     page->count && one < page->all + page->count; one++) {
		if (!is_listed(screen, one))
			continue;
		if (page->selected.comm && one->tid == page->selected.tid &&
		    !strcmp(one->comm, page->selected.comm))
			page->list.cursor = page->list.count;
		page->list.count++;
	}
}

static void format_thread(const struct screen *screen, const struct ringtap_graph_thread *thread,
			  char *line)
{
	snprintf(line, LINE_SIZE, "%6.2f%%", screen_percent(screen, thread->weight));
	if (!screen->source->is_live)
		line_add(line, " %15s %10s", screen_figure(screen, thread->weight).text,
			 figure_count((uint64_t)thread->samples).text);
	line_add(line, " %8d %8d  ", thread->pid, thread->tid);
	line_add_name(line, thread->comm, screen->width);
}

static bool draw(struct screen *screen, void *state)
{
	struct threads *page = state;
	char line[LINE_SIZE] = "  Share";

	if (!load(screen, page))
		return false;
	find_cursor(screen, page);
	if (!screen->source->is_live)
		line_add(line, " %15s %10s",
			 screen_subject(screen)->measure->is_time ? "Time" : "Sum", "Samples");
	line_add(line, " %8s %8s  Thread", "PID", "TID");
	screen_put_titles(screen, line);

	const size_t end = list_settle(&page->list, screen);

	for (size_t i = page->list.scroll; i < end; i++) {
		const struct ringtap_graph_thread *thread = thread_at(screen, page, i);

		format_thread(screen, thread, line);
		list_put(&page->list, screen, i, LOOK_PLAIN, line);
		if (i == page->list.cursor)
			screen->choice = (struct choice){ .name = thread->comm,
							  .total = thread->weight,
							  .is_thread = true,
							  .has_tid = true,
							  .tid = thread->tid };
	}
	if (!end)
		screen_put_empty(screen);
	return true;
}

static bool press(struct screen *screen, void *state, int key)
{
	struct threads *page = state;

	if (!list_press(&page->list, screen, key))
		return false;
	page->selected = page->list.cursor ? *thread_at(screen, page, page->list.cursor)
					   : (struct ringtap_graph_thread){ 0 };
	return true;
}

const struct page threads_page = {
	.state_size = sizeof(struct threads),
	.hints = "Enter focus on the thread  / filter",
	.draw = draw,
	.press = press,
};
