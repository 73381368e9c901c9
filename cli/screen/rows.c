#include "screen/rows.h"

#include <stdlib.h>
#include <string.h>

#include "terminal/names.h"

#define LEAST_OWN_WAIT 0.5 /* percent */

enum {
	BINARY_WIDTH = 20,
	NARROW = 70 /* with fewer columns, binaries make way for functions */
};

static int compare_rows(const void *first, const void *second)
{
	const struct row *a = first, *b = second;

	if (a->role != b->role)
		return (int)a->role - (int)b->role;
	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return ringtap_graph_compare(a->function, b->function);
}

bool function_matches(const struct ringtap_frame *function, const char *text)
{
	return strcasestr(function->function, text) || strcasestr(function->binary, text);
}

static bool is_listed(const struct row_choice *choice, const struct row *row)
{
	if (choice->hides_way_to_waits && choice->by_total && !*choice->filter &&
	    row->function->flags & RINGTAP_FRAME_KERNEL && row->self < LEAST_OWN_WAIT)
		return false;
	return !row->call->caller && row->rank >= choice->limit &&
	       function_matches(row->function, choice->filter);
}

/* Gives a row its role beside the centre, if it has one. */
static bool find_role(const struct ringtap_frame *centre, struct row *row)
{
	if (ringtap_graph_compare(row->function, centre)) {
		row->role = ROLE_CALLEE;
		return !ringtap_graph_compare(row->call->caller, centre);
	}
	if (row->call->caller) {
		row->function = row->call->caller;
		row->role = ROLE_CALLER;
	}
	return true;
}

struct row *rows_of(const struct ringtap_graph *graph, const struct row_choice *choice,
		    size_t *count)
{
	struct row *rows = calloc(ringtap_graph_size(graph) + 1, sizeof(*rows));
	double scale = ringtap_graph_weight(graph) > 0 ? 100 / ringtap_graph_weight(graph) : 0;

	*count = 0;
	if (!rows) {
		say("out of memory");
		return NULL;
	}
	for (size_t i = 0; i < ringtap_graph_size(graph); i++) {
		const struct ringtap_call *call = ringtap_graph_call(graph, i);
		struct row *row = &rows[*count];

		*row = (struct row){ .function = call->function,
				     .call = call,
				     .self = call->self * scale,
				     .total = call->total * scale,
				     .role = ROLE_FUNCTION };
		row->rank = choice->by_total || choice->centre ? row->total : row->self;
		*count += choice->centre ? find_role(choice->centre, row) : is_listed(choice, row);
	}
	qsort(rows, *count, sizeof(*rows), compare_rows);
	if (!choice->centre && choice->most && *count > choice->most)
		*count = choice->most;
	return rows;
}

static void add_binary(char *line, const char *binary, size_t width)
{
	char *name = width < NARROW ? NULL : name_fit(binary, BINARY_WIDTH);

	line_add(line, "  %s%*s", name ?: "", name ? BINARY_WIDTH + 2 - (int)name_width(name) : 0,
		 "");
	free(name);
}

static bool is_by_total(const struct row_choice *choice)
{
	return choice->by_total || choice->centre;
}

void rows_format_titles(const struct row_choice *choice, size_t width, char *line)
{
	snprintf(line, LINE_SIZE, "%7s", is_by_total(choice) ? "Self" : "*Self");
	if (choice->shows_samples)
		line_add(line, " %10s", "Samples");
	if (is_by_total(choice) || !choice->hides_total)
		line_add(line, " %7s", is_by_total(choice) ? "*Total" : "Total");
	add_binary(line, "Binary", width);
	line_add(line, "Function");
}

void rows_format(const struct row_choice *choice, const struct row *row, size_t width, char *line)
{
	static const char *const roles[] = {
		[ROLE_CALLER] = "from ", [ROLE_FUNCTION] = "", [ROLE_CALLEE] = "  calls "
	};

	snprintf(line, LINE_SIZE, "%6.2f%%", row->self);
	if (choice->shows_samples)
		line_add(line, " %10s", figure_count((uint64_t)row->call->self_samples).text);
	if (is_by_total(choice) || !choice->hides_total)
		line_add(line, " %6.2f%%", row->total);
	add_binary(line, row->function->binary, width);
	line_add(line, "%s", roles[row->role]);
	line_add_function(line, row->function, width);
}
