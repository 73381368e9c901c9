/* Each distinct stack by itself, under its thread's name: perf's folded and flat call graphs. */
#include <inttypes.h>
#include <stdlib.h>

#include "report/report.h"
#include "terminal/text.h"

struct listing {
	const struct report_subject *subject;
	const struct report_style *style;
	double limit;
	const struct ringtap_node **path; /* from a child of the thread to the node at hand */
	size_t depth;
	size_t room;
};

static bool descend(struct listing *listing, const struct ringtap_node *node)
{
	if (listing->depth == listing->room) {
		size_t room = (2 * listing->room) + 64;
		void *path = reallocarray((void *)listing->path, room, sizeof(*listing->path));

		if (!path)
			return false;
		listing->path = (const struct ringtap_node **)path;
		listing->room = room;
	}
	listing->path[listing->depth++] = node;
	return true;
}

static void print_stack(const struct listing *listing, struct ringtap_cost cost)
{
	const struct report_style *style = listing->style;
	double percent = report_percent(listing->subject, cost);

	if (!cost.samples || percent < listing->limit)
		return;
	if (style->stack_value == STACK_PERCENT)
		printf("%.2f%%", percent);
	else
		printf("%" PRIu64,
		       style->stack_value == STACK_SAMPLES ? cost.samples : cost.weight);
	for (size_t i = 0; i < listing->depth; i++) {
		if (style->shape == SHAPE_FLAT) {
			fputs("\n\t", stdout);
			text_print(stdout, listing->path[i]->name);
		} else {
			putchar(i ? ';' : ' ');
			report_print_field(listing->path[i]->name, ";");
		}
	}
	putchar('\n');
}

static bool print_thread(struct listing *listing, const struct ringtap_node *thread)
{
	printf(" %7.2f%%", report_percent(listing->subject, thread->total));
	if (listing->style->show_samples)
		printf(" %10" PRIu64, thread->total.samples);
	fputs("  ", stdout);
	text_print(stdout, thread->name);
	putchar('\n');
	for (const struct ringtap_node *node = thread->first_child; node;) {
		if (!descend(listing, node))
			return false;
		print_stack(listing, node->self);
		for (node = node->first_child; !node && listing->depth;)
			node = listing->path[--listing->depth]->next_sibling;
	}
	return true;
}

bool report_print_stacks(const struct report_subject *subject, const struct report_style *style)
{
	struct listing listing = {
		.subject = subject,
		.style = style,
		.limit = style->has_tree_limit ? style->tree_limit : style->limit,
	};
	struct ringtap_tree *tree;
	bool has_memory = true;

	if (failed(ringtap_tree_new(subject->profile, subject->event, style->order, &tree)))
		return false;
	for (const struct ringtap_node *thread = ringtap_tree_root(tree)->first_child;
	     thread && has_memory; thread = thread->next_sibling)
		if (report_percent(subject, thread->total) >= style->limit)
			has_memory = print_thread(&listing, thread);
	if (!has_memory)
		say("out of memory");
	free((void *)listing.path);
	ringtap_tree_free(tree);
	return has_memory;
}
