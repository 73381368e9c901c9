/* The rows and lines that the screen and the plain tables share, and the plain tables. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "terminal/health.h"
#include "terminal/names.h"
#include "top/top.h"

enum {
	BINARY_WIDTH = 20,
	NARROW = 70, /* with fewer columns, binaries make way for functions */
	PLAIN_ENTRIES = 20
};

int compare_functions(const struct ringtap_frame *a, const struct ringtap_frame *b)
{
	if (!a || !b)
		return (a != NULL) - (b != NULL);
	if (a->identity == b->identity)
		return 0;
	/* Each event has a graph of its own, and so its own copy of a function. */
	return strcmp(a->function, b->function) ?: strcmp(a->path, b->path);
}

static int compare_rows(const void *first, const void *second)
{
	const struct top_row *a = first, *b = second;

	if (a->role != b->role)
		return (int)a->role - (int)b->role;
	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return compare_functions(a->function, b->function);
}

/* Gives the row its function and role, if the view has a row for the entry. */
static bool find_role(const struct top_view *view, const struct ringtap_call *entry,
		      struct top_row *row)
{
	*row = (struct top_row){ .function = entry->function, .role = ROLE_FUNCTION };
	if (!view->focus)
		return !entry->caller && (strcasestr(entry->function->function, view->filter) ||
					  strcasestr(entry->function->binary, view->filter));
	if (compare_functions(entry->function, view->focus)) {
		row->role = ROLE_CALLEE;
		return !compare_functions(entry->caller, view->focus);
	}
	if (entry->caller)
		*row = (struct top_row){ .function = entry->caller, .role = ROLE_CALLER };
	return true;
}

struct top_row *top_rows(const struct top *top, size_t *count)
{
	const struct top_view *view = &top->view;
	const struct ringtap_graph *graph = top->events[view->event].graph;
	struct top_row *rows = calloc(ringtap_graph_size(graph) + 1, sizeof(*rows));
	double scale = ringtap_graph_weight(graph) > 0 ? 100 / ringtap_graph_weight(graph) : 0;

	*count = 0;
	if (!rows) {
		say("out of memory");
		return NULL;
	}
	for (size_t i = 0; i < ringtap_graph_size(graph); i++) {
		const struct ringtap_call *entry = ringtap_graph_call(graph, i);
		struct top_row *row = &rows[*count];

		*count += find_role(view, entry, row);
		row->self = entry->self * scale;
		row->total = entry->total * scale;
		row->rank = view->by_total || view->focus ? row->total : row->self;
	}
	qsort(rows, *count, sizeof(*rows), compare_rows);
	if (!view->focus && top->request.entries && *count > top->request.entries)
		*count = top->request.entries;
	return rows;
}

void top_format_summary(const struct top *top, char *line)
{
	const struct top_event *event = &top->events[top->view.event];
	const struct ringtap_health *health = &top->health;
	uint64_t stacks = health_stacks(health);
	char name[256], whole[64] = "";

	ringtap_printable(name, sizeof(name),
			  event->index == RINGTAP_WALL_CLOCK
				  ? "wall-clock"
				  : ringtap_session_event(top->session, event->index)->name);
	if (stacks)
		snprintf(whole, sizeof(whole), ", %s whole stacks",
			 figure_share(health->whole + health->joined, stacks).text);
	snprintf(line, TOP_LINE, "%s: %s sample%s (%s/s), %s%s lost%s", name,
		 figure_count(event->samples).text, event->samples == 1 ? "" : "s",
		 figure_count(event->rate).text,
		 health->lost && !health->lost_is_exact ? "at least " : "",
		 figure_count(health->lost).text, whole);
}

void top_format_losses(const struct top *top, char *line)
{
	const struct ringtap_health *health = &top->health;

	*line = '\0';
	if (health->lost)
		snprintf(line, TOP_LINE, "%s of the samples were lost: sample less often",
			 figure_share(health->lost, health->lost + health->samples).text);
	else if (health->throttled)
		snprintf(line, TOP_LINE,
			 "The kernel throttled sampling %s times: sample less often",
			 figure_count(health->throttled).text);
	else if (health->lost_sideband)
		snprintf(line, TOP_LINE,
			 "%s records of threads and mappings were lost: names may be missing",
			 figure_count(health->lost_sideband).text);
	for (enum ringtap_clause clause = RINGTAP_CLAUSE_FOCUS;
	     !*line && clause <= RINGTAP_CLAUSE_FOLD; clause++)
		if (ringtap_query_miss(top->request.reading.query, clause))
			snprintf(line, TOP_LINE, "No function has matched %s so far",
				 clause_flag(clause));
}

void top_format_reduction(const struct top *top, char *line)
{
	snprintf(
		line, TOP_LINE, "%s",
		top->reduced > top->health.samples / 100
			? "Inlined libraries and runtimes count for their callers (see --all-frames)"
			: "");
}

static void format_columns(char *line, const char *shares, const char *binary, size_t width)
{
	char *name = width < NARROW ? NULL : name_fit(binary, BINARY_WIDTH);

	snprintf(line, TOP_LINE, "%s  %s%*s", shares, name ?: "",
		 name ? BINARY_WIDTH + 2 - (int)name_width(name) : 0, "");
	free(name);
}

void top_format_titles(const struct top *top, size_t width, char *line)
{
	bool by_total = top->view.by_total || top->view.focus;

	format_columns(line, by_total ? "   Self  *Total" : "  *Self   Total", "Binary", width);
	size_t length = strlen(line);

	snprintf(line + length, TOP_LINE - length, "Function");
}

void top_format_row(const struct top_row *row, size_t width, char *line)
{
	static const char *const roles[] = {
		[ROLE_CALLER] = "from ", [ROLE_FUNCTION] = "", [ROLE_CALLEE] = "  calls "
	};
	const char *mark = row->function->flags & RINGTAP_FRAME_KERNEL ? "[k] " : "";
	char shares[32];

	snprintf(shares, sizeof(shares), "%6.2f%% %6.2f%%", row->self, row->total);
	format_columns(line, shares, row->function->binary, width);

	size_t length = strlen(line);
	size_t used = name_width(line) + strlen(roles[row->role]) + strlen(mark);
	/* A column can take four bytes. */
	char *function = name_fit(row->function->function,
				  room_left(width < TOP_LINE / 5 ? width : TOP_LINE / 5, used));

	snprintf(line + length, TOP_LINE - length, "%s%s%s", roles[row->role], mark,
		 function ?: "?");
	free(function);
}

static bool print_table(const struct top *top)
{
	char line[TOP_LINE];
	size_t count;
	struct top_row *rows = top_rows(top, &count);

	if (!rows)
		return false;
	top_format_summary(top, line);
	puts(line);
	top_format_losses(top, line);
	if (*line)
		puts(line);
	top_format_reduction(top, line);
	if (*line)
		puts(line);
	top_format_titles(top, output_width(), line);
	puts(line);
	for (size_t i = 0; i < count && i < (top->request.entries ?: PLAIN_ENTRIES); i++) {
		top_format_row(&rows[i], output_width(), line);
		puts(line);
	}
	putchar('\n');
	free(rows);
	return true;
}

bool top_print_tables(struct top *top)
{
	for (top->view.event = 0; top->view.event < top->event_count; top->view.event++)
		if (!print_table(top))
			return false;
	if (!fflush(stdout) && !ferror(stdout))
		return true;
	/* A reader that has seen enough is no failure. main() tells of any other. */
	if (errno == EPIPE)
		clearerr(stdout);
	top->is_leaving = true;
	return true;
}
