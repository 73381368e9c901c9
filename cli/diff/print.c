/* A comparison as tables for people. */
#include "diff/diff.h"
#include "terminal/health.h"
#include "terminal/names.h"
#include "terminal/pager.h"
#include "terminal/text.h"

enum {
	SHOWN_CALLERS = 3,
	VERDICT_COLUMNS = 21 /* the width of a row's change and verdict */
};

const char *diff_verdict(const struct ringtap_change *change)
{
	return change->is_noise ? "noise" : change->growth > 0 ? "slower" : "faster";
}

static struct ringtap_figure figure_of(const struct comparison *comparison,
				       struct ringtap_cost cost)
{
	return cost.samples ? ringtap_measure_figure(comparison->measure, cost.weight)
			    : (struct ringtap_figure){ "-" };
}

static int figure_width(const struct comparison *comparison)
{
	return comparison->measure->is_time ? 9 : 15;
}

static void print_side(const char *label, const struct comparison *comparison,
		       const struct reading *reading, struct ringtap_cost cost)
{
	const struct ringtap_recording_facts *facts = ringtap_recording_info(reading->recording);

	print_label(label);
	text_print(stdout, reading->path);
	printf(": %s sample%s, %s", figure_count(cost.samples).text, cost.samples == 1 ? "" : "s",
	       figure_of(comparison, cost).text);
	if (!comparison->measure->is_time) {
		putchar(' ');
		text_print(stdout, comparison->measure->unit);
	}
	if (facts->elapsed)
		printf(", %s elapsed", figure_duration(facts->elapsed).text);
	if (facts->date)
		printf(", %s", ringtap_figure_date(facts->date).text);
	putchar('\n');
	health_print_troubles(reading->recording);
}

static void print_columns(const struct comparison *comparison, const char *last)
{
	int width = figure_width(comparison);

	printf("%*s %*s %9s  %-8s%s\n", width, "Before", width, "After", "Change", "", last);
}

static void print_row(const struct comparison *comparison, const struct ringtap_change *change)
{
	bool has_colour = output_has_colour();
	int width = figure_width(comparison);
	int used = printf("%*s %*s ", width, figure_of(comparison, change->before).text, width,
			  figure_of(comparison, change->after).text);

	if (has_colour)
		fputs(change->is_noise	   ? "\033[2m"
		      : change->growth > 0 ? "\033[31m"
					   : "\033[32m",
		      stdout);
	used += printf("%+8.2f%%  %-8s", 100 * change->growth, diff_verdict(change));
	if (has_colour)
		fputs("\033[m", stdout);
	name_print(change->function, room_left(output_width(), (size_t)used));
	putchar('\n');
}

/* Prints a line below a cause's name, with as many of its nearest callers as fit. */
static void print_callers(const struct ringtap_node *caller, int indent)
{
	size_t width = output_width(), used = (size_t)printf("%*sunder ", indent, "");

	used += name_print(caller->name, room_left(width, used));
	for (int shown = 1; (caller = caller->parent)->parent && shown < SHOWN_CALLERS; shown++) {
		if (used + strlen(" < ") + name_width(caller->name) > width)
			break;
		used += (size_t)printf(" < ");
		used += name_print(caller->name, SIZE_MAX);
	}
	putchar('\n');
}

static void print_cause(const struct comparison *comparison, const struct ringtap_change *cause)
{
	int indent = 2 * (figure_width(comparison) + 1) + VERDICT_COLUMNS;

	print_row(comparison, cause);
	if (!cause->path)
		printf("%*sunder several callers\n", indent, "");
	else if (cause->path->parent->parent)
		print_callers(cause->path->parent, indent);
	if (diff_lies_deeper(cause)) {
		size_t used = (size_t)printf("%*smostly in ", indent, "");

		name_print(cause->innermost, room_left(output_width(), used));
		putchar('\n');
	}
}

static const char *basis_of(const struct comparison *comparison)
{
	return comparison->options.by_share ? "in points of its share"
					    : "as a share of the whole before";
}

static void print_causes(const struct comparison *comparison)
{
	const struct ringtap_diff *diff = comparison->diff;

	if (!diff_lists(comparison, ringtap_diff_cause(diff, 0)))
		return;
	printf("\nThe outermost function that explains each change, %s.\n", basis_of(comparison));
	print_columns(comparison, "Cause");
	for (size_t i = 0; diff_lists(comparison, ringtap_diff_cause(diff, i)); i++)
		print_cause(comparison, ringtap_diff_cause(diff, i));
}

static void print_functions(const struct comparison *comparison)
{
	const struct ringtap_change *change;
	size_t listed = 0;

	printf("\nEach change is of a function's %s, %s.\n",
	       comparison->options.by_total ? "total" : "own cost", basis_of(comparison));
	print_columns(comparison, "Function");
	for (; diff_lists(comparison, change = ringtap_diff_change(comparison->diff, listed));
	     listed++)
		print_row(comparison, change);
	if (change)
		printf("%s changed by less than %g%% (--percent-limit 0 shows all)\n",
		       listed ? "The others" : "Every function", comparison->limit);
}

void diff_print_text(const struct comparison *comparison)
{
	const struct ringtap_change *total = ringtap_diff_total(comparison->diff);
	const struct ringtap_warning *note;

	print_field("Event", comparison->event);
	print_side("Before", comparison, &comparison->before, total->before);
	print_side("After", comparison, &comparison->after, total->after);
	print_label("In all");
	printf("%+.2f%%, %s\n", 100 * total->growth,
	       total->is_noise ? "which is within sampling noise" : diff_verdict(total));
	for (size_t i = 0; (note = ringtap_diff_note(comparison->diff, i)); i++)
		print_field(note->label, note->text);
	print_causes(comparison);
	print_functions(comparison);
}
