/* Tallies as text. */
#include "intervals/tables.h"

#include <search.h>
#include <string.h>

#include "terminal/names.h"

enum {
	KEY_SIZE = 320,
	WIDEST_KEY = 60,
	BAR_WIDTH = 40,
	POWERS = 64,
	ROWS_WITH_STACKS = 5,
	STACKS_OF_A_ROW = 3,
	USUAL_FRAMES = 16
};

uint64_t row_count(const struct tally_table *table, const struct ringtap_tally_row *row)
{
	const uint64_t *counts = row->counts;

	return counts[RINGTAP_INTERVAL_WHOLE] +
	       (table->counts_ends
			? counts[RINGTAP_INTERVAL_NO_START]
			: counts[RINGTAP_INTERVAL_NO_END] + counts[RINGTAP_INTERVAL_OPEN]);
}

static const char *key_of(const struct tally_table *table, const struct ringtap_tally_row *row,
			  char text[KEY_SIZE])
{
	if (!table->write_key)
		return row->name;
	table->write_key(row, text, KEY_SIZE);
	return text;
}

static void print_notes(const struct ringtap_tally_row *row)
{
	const uint64_t *counts = row->counts;
	const char *between = "  ";
	uint64_t count;

	for (size_t i = 0;; i++, between = ", ") {
		const int32_t error = ringtap_tally_error(row, i, &count);
		const char *name = error ? ringtap_interval_error_name(error) : NULL;

		if (!error)
			break;
		printf("%s%s ", between, figure_count(count).text);
		if (name)
			fputs(name, stdout);
		else
			printf("errno %d", error);
	}
	if (counts[RINGTAP_INTERVAL_OPEN]) {
		printf("%s%s still going on, for %s", between,
		       figure_count(counts[RINGTAP_INTERVAL_OPEN]).text,
		       figure_duration(row->open_time).text);
		between = ", ";
	}
	for (int state = RINGTAP_INTERVAL_NO_START; state <= RINGTAP_INTERVAL_NO_END; state++) {
		if (!counts[state])
			continue;
		printf("%s%s without %s", between, figure_count(counts[state]).text,
		       state == RINGTAP_INTERVAL_NO_START ? "a start" : "an end");
		between = ", ";
	}
}

static void print_histogram(const struct ringtap_tally_row *row)
{
	uint64_t bins[POWERS], most = 0;
	unsigned first = POWERS, last = 0;

	for (unsigned power = 0; power < POWERS; power++) {
		if (!(bins[power] = ringtap_tally_bin(row, power)))
			continue;
		first = first < power ? first : power;
		last = power;
		most = most > bins[power] ? most : bins[power];
	}
	for (unsigned power = first; power <= last; power++) {
		printf("    from %8s %11s", figure_duration(power ? UINT64_C(1) << power : 0).text,
		       figure_count(bins[power]).text);
		for (int i = 0; (double)i * (double)most < (double)bins[power] * BAR_WIDTH; i++)
			fputs(i ? "#" : " #", stdout);
		putchar('\n');
	}
}

static void print_row(const struct tally_table *table, const struct ringtap_tally_row *row,
		      size_t width)
{
	const uint64_t whole = row->counts[RINGTAP_INTERVAL_WHOLE];
	const uint64_t times[] = { row->total,
				   row->least,
				   whole ? row->total / whole : 0,
				   ringtap_tally_percentile(row, 50),
				   ringtap_tally_percentile(row, 99),
				   row->most };
	char text[KEY_SIZE];
	const size_t used = name_print(key_of(table, row, text), width);

	printf("%*s %10s", (int)(width - used), "", figure_count(row_count(table, row)).text);
	for (size_t i = 0; i < COUNT_OF(times); i++)
		printf(" %8s", whole ? figure_duration(times[i]).text : "-");
	print_notes(row);
	putchar('\n');
}

size_t table_print(const struct watch *watch, const struct tally_table *table,
		   struct ringtap_tally *tally)
{
	const size_t limit = watch->entries ?: SIZE_MAX;
	size_t width = strlen(table->key_title), count = 0;
	const struct ringtap_tally_row *row;
	char text[KEY_SIZE];

	for (size_t i = 0; (row = ringtap_tally_row(tally, i)); i++) {
		if ((table->has && !table->has(table, row)) || count++ >= limit)
			continue;
		const size_t own = name_width(key_of(table, row, text));

		width = own < width ? width : own < WIDEST_KEY ? own : WIDEST_KEY;
	}
	if (count)
		printf("%-*s %10s %8s %8s %8s %8s %8s %8s\n", (int)width, table->key_title,
		       table->count_title, "Total", "Min", "Mean", "Median", "p99", "Max");
	for (size_t i = 0, shown = 0; shown < limit && (row = ringtap_tally_row(tally, i)); i++) {
		if (table->has && !table->has(table, row))
			continue;
		shown++;
		print_row(table, row, width);
		if (watch->shows_histograms)
			print_histogram(row);
	}
	if (count > limit)
		printf("... and %s more, which -E shows\n", figure_count(count - limit).text);
	return count;
}

size_t table_count(const struct tally_table *table, struct ringtap_tally *tally)
{
	const struct ringtap_tally_row *row;
	size_t count = 0;

	for (size_t i = 0; (row = ringtap_tally_row(tally, i)); i++)
		count += !table->has || table->has(table, row);
	return count;
}

void table_print_stacks(const struct watch *watch, const struct tally_table *table,
			struct ringtap_tally *tally)
{
	size_t left = watch->entries && watch->entries < ROWS_WITH_STACKS ? watch->entries
									  : ROWS_WITH_STACKS;
	const struct ringtap_tally_stack *stack;
	const struct ringtap_tally_row *row;
	char text[KEY_SIZE];

	for (size_t i = 0; left && (row = ringtap_tally_row(tally, i)); i++) {
		if ((table->has && !table->has(table, row)) ||
		    !(stack = ringtap_tally_stack(row, 0)) || !stack->count)
			continue;
		left--;
		putchar('\n');
		name_print(key_of(table, row, text), SIZE_MAX);
		putchar('\n');
		for (size_t j = 0; j < STACKS_OF_A_ROW && (stack = ringtap_tally_stack(row, j));
		     j++) {
			printf("    %s (%s), %s time%s, in ",
			       figure_duration(stack->cost.weight).text,
			       figure_share(stack->cost.weight, row->total + row->open_time).text,
			       figure_count(stack->cost.samples).text,
			       stack->cost.samples == 1 ? "" : "s");
			name_print(stack->comm, SIZE_MAX);
			putchar('\n');
			stack_print(stack->frames, stack->count, stack->is_cut,
				    watch->max_stack ?: USUAL_FRAMES);
		}
	}
}

static bool is_of_thread(const struct tally_table *table, const struct ringtap_tally_row *row)
{
	return row->tid == table->wanted;
}

static int by_thread(const void *left, const void *right)
{
	const struct ringtap_tally_row *a = left, *b = right;

	return (a->tid > b->tid) - (a->tid < b->tid);
}

static void keep(void *row)
{
	(void)row;
}

bool table_print_threads(const struct watch *watch, struct tally_table table,
			 void (*print_heading)(const struct ringtap_tally_row *row))
{
	const struct ringtap_tally_row *row, *const *first = &row;
	void *seen = NULL;

	table.has = is_of_thread;
	for (size_t i = 0; first && (row = ringtap_tally_row(watch->threads, i)); i++) {
		first = (const struct ringtap_tally_row *const *)tsearch(row, &seen, by_thread);
		if (!first || *first != row)
			continue;
		table.wanted = row->tid;
		putchar('\n');
		print_heading(row);
		table_print(watch, &table, watch->threads);
	}
	tdestroy(seen, keep);
	return first || refuse("out of memory", "free some memory");
}
