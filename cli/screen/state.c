#include "screen/state.h"

#include <string.h>

void screen_outdate(struct screen *screen)
{
	screen->graph = NULL;
	screen->edition++;
}

static bool fill_subject(struct screen_subject *subject, struct ringtap_profile *profile)
{
	if (failed(ringtap_graph_new(&subject->graph)))
		return false;
	ringtap_graph_keep_stacks(subject->graph);
	return !failed(ringtap_graph_add(subject->graph, profile, subject->event));
}

bool screen_find_graph(struct screen *screen)
{
	struct screen_subject *subject = screen_subject(screen);

	if (screen->graph)
		return true;
	ringtap_graph_free(screen->part);
	screen->part = NULL;
	if ((!subject->graph && !fill_subject(subject, screen->source->profile)) ||
	    (screen->zoom_depth &&
	     failed(ringtap_graph_zoom(subject->graph, &screen->zooms[screen->zoom_depth],
				       &screen->part))))
		return false;
	screen->graph = screen->part ?: subject->graph;
	/* Every wait ends in the scheduler, so what matters is who led there. */
	screen->view.rows.hides_way_to_waits = subject->measure->has_waits;
	if (!screen->view.has_order)
		screen->view.rows.by_total = subject->measure->has_waits;
	return true;
}

double screen_percent(const struct screen *screen, double weight)
{
	const double whole = ringtap_graph_weight(screen->graph);

	/* A tree's faded weights are rounded. */
	return whole > 0 ? 100 * (weight < whole ? weight : whole) / whole : 0;
}

struct ringtap_figure screen_figure(const struct screen *screen, double weight)
{
	return ringtap_measure_figure(screen_subject(screen)->measure,
				      weight < (double)UINT64_MAX ? (uint64_t)weight : UINT64_MAX);
}

void screen_move(struct screen *screen, struct place place)
{
	char *filter = screen->view.rows.filter;

	if (!screen_is_annotating(screen) && place.page == PAGE_ANNOTATION) {
		memcpy(screen->outer_filter, filter, sizeof(screen->outer_filter));
		*filter = '\0';
	} else if (screen_is_annotating(screen) && place.page != PAGE_ANNOTATION) {
		memcpy(filter, screen->outer_filter, sizeof(screen->outer_filter));
	}
	screen->place = place;
}

void screen_visit(struct screen *screen, struct place place)
{
	if (place.page == screen->place.page && place.line == screen->place.line &&
	    !ringtap_graph_compare(place.function, screen->place.function))
		return;
	/* A full trail forgets its latest step, so that it still leads back to the tab. */
	if (screen->trail_length < MOST_STEPS)
		screen->trail[screen->trail_length++] = screen->place;
	screen_move(screen, place);
	screen->arrival = place.function;
}

bool screen_is_annotating(const struct screen *screen)
{
	return screen->place.page == PAGE_ANNOTATION;
}

void screen_choose_node(struct screen *screen, const struct ringtap_node *node,
			struct ringtap_cost self, struct ringtap_cost total)
{
	screen->choice = (struct choice){ .function = node->frame,
					  .name = node->name,
					  .self = (double)self.weight,
					  .total = (double)total.weight,
					  .is_thread = node->kind == RINGTAP_NODE_COMM };
}

bool screen_node_matches(const struct screen *screen, const struct ringtap_node *node)
{
	const char *text = screen->view.rows.filter;

	if (!*text || !node || node->kind == RINGTAP_NODE_ROOT)
		return false;
	return strcasestr(node->name, text);
}

void screen_say_no_match(struct screen *screen)
{
	snprintf(screen->message, LINE_SIZE, "%s",
		 *screen->view.rows.filter ? "Nothing here matches." : "Press / to search.");
}

void screen_put_titles(const struct screen *screen, const char *titles)
{
	terminal_put(screen->first_row - 1, LOOK_BOLD, titles);
}

static const char *why_empty(const struct screen *screen)
{
	if (!ringtap_graph_size(screen_subject(screen)->graph))
		return screen->source->is_growing ? "Waiting for samples..."
						  : "There were no samples.";
	if (!ringtap_graph_size(screen->graph))
		return "No samples are in focus. Esc widens it.";
	if (screen->place.function)
		return "That function has no samples here.";
	return *screen->view.rows.filter && screen->place.page != TAB_TREE
		       ? "Nothing matches the filter."
		       : "Nothing reaches the limit.";
}

void screen_put_empty(const struct screen *screen)
{
	terminal_put(screen->first_row, LOOK_PLAIN, why_empty(screen));
}
