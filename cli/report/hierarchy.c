/* ringtap report --hierarchy: each key's rows, under the row of the key before. */
#include <string.h>

#include "report/report.h"
#include "terminal/names.h"

#define USUAL_LIMIT 0.5
enum {
	INDENT = 3
};

struct hierarchy {
	const struct report_subject *subject;
	const struct report_style *style;
	struct ringtap_table *tables[REPORT_KEYS]; /* by the first key, the first two, and so on */
};

static bool has_same_code(uint32_t keys, const struct ringtap_frame *a,
			  const struct ringtap_frame *b)
{
	if (keys & (RINGTAP_KEY_BINARY | RINGTAP_KEY_FUNCTION) && strcmp(a->path, b->path) != 0)
		return false;
	if ((keys & RINGTAP_KEY_FUNCTION || (keys & RINGTAP_KEY_LINE && !a->file)) &&
	    a->identity != b->identity)
		return false;
	return !(keys & RINGTAP_KEY_LINE) ||
	       (a->line == b->line && !strcmp(a->file ?: "", b->file ?: ""));
}

static bool is_part_of(const struct ringtap_row *row, const struct ringtap_row *parent,
		       uint32_t keys)
{
	for (size_t i = 0; i < RINGTAP_FIELD_KEY_LIMIT; i++)
		if (keys & (uint32_t)RINGTAP_KEY_FIELD << i &&
		    strcmp(row->fields[i], parent->fields[i]) != 0)
			return false;
	return (!(keys & RINGTAP_KEY_PID) || row->pid == parent->pid) &&
	       (!(keys & RINGTAP_KEY_TID) || row->tid == parent->tid) &&
	       (!(keys & RINGTAP_KEY_CPU) || row->cpu == parent->cpu) &&
	       (!(keys & RINGTAP_KEY_COMM) || !strcmp(row->comm, parent->comm)) &&
	       has_same_code(keys, parent->frame, row->frame);
}

/* Returns the columns used. */
static size_t print_cost(const struct hierarchy *hierarchy, size_t level, struct ringtap_cost cost)
{
	int used = printf("%*s", (int)level * INDENT, "");

	used += report_print_percent(hierarchy->style, report_percent(hierarchy->subject, cost));
	if (hierarchy->style->show_samples)
		used += printf(" %10s", figure_count(cost.samples).text);
	used += printf("  ");
	return (size_t)used;
}

/* `keys` are those of the levels above. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes as deep as there are keys. */
static void print_level(const struct hierarchy *hierarchy, size_t level,
			const struct ringtap_row *parent, uint32_t keys)
{
	const struct report_style *style = hierarchy->style;
	const double limit = style->has_limit ? style->limit : USUAL_LIMIT;
	const struct report_key *key = style->keys[level];
	uint64_t left = parent ? parent->self.samples : UINT64_MAX;
	const struct ringtap_row *row;
	struct ringtap_cost rest = { 0 };
	size_t others = 0;

	for (size_t i = 0; left && (row = ringtap_table_row(hierarchy->tables[level], i)); i++) {
		if (!row->self.samples || (parent && !is_part_of(row, parent, keys)))
			continue;
		left -= row->self.samples;
		if (report_percent(hierarchy->subject, row->self) < limit) {
			cost_add(&rest, row->self);
			others++;
			continue;
		}
		const size_t used = print_cost(hierarchy, level, row->self);

		report_print_cell(report_cell_of(style, row, key), room_left(style->width, used));
		putchar('\n');
		if (level + 1 < style->key_count)
			print_level(hierarchy, level + 1, row, keys | key->bit);
	}
	if (others && !style->is_quiet) {
		print_cost(hierarchy, level, rest);
		printf("(%s smaller)\n", figure_count(others).text);
	}
}

static void print_titles(const struct report_style *style)
{
	putchar('\n');
	report_embolden(style, true);
	printf("   Self%s ", style->show_samples ? "    Samples" : "");
	for (size_t i = 0; i < style->key_count; i++)
		printf("%s %s", i ? " /" : "", style->keys[i]->title);
	report_embolden(style, false);
	putchar('\n');
}

bool report_print_hierarchy(const struct report_subject *subject, const struct report_style *style)
{
	struct hierarchy hierarchy = { .subject = subject, .style = style };
	bool has_tables = true;
	uint32_t keys = 0;

	for (size_t i = 0; has_tables && i < style->key_count; i++) {
		keys |= style->keys[i]->bit;
		has_tables = !failed(ringtap_table_new(subject->profile, subject->event, keys,
						       &hierarchy.tables[i]));
	}
	if (has_tables && !style->is_quiet)
		print_titles(style);
	if (has_tables)
		print_level(&hierarchy, 0, NULL, 0);
	for (size_t i = 0; i < style->key_count; i++)
		ringtap_table_free(hierarchy.tables[i]);
	return has_tables;
}
