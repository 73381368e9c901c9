#include "top/graph.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static const double faded = 0.1; /* samples */
static const struct ringtap_function cut_function = { .name = "[cut]", .signature = "[cut]" };
static const struct ringtap_frame cut = {
	.function = "[cut]", .binary = "", .path = "", .identity = &cut_function
};

static int compare_names(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a, b);
}

int compare_functions(const struct ringtap_frame *a, const struct ringtap_frame *b)
{
	if (!a || !b)
		return (a != NULL) - (b != NULL);
	if (a->identity == b->identity)
		return 0;
	return compare_names(a->identity->name, b->identity->name) ?: compare_names(a->path, b->path)
		?: ((uintptr_t)a->identity > (uintptr_t)b->identity ? 1 : -1);
}

static int compare_entries(const void *first, const void *second)
{
	const struct graph_entry *a = first, *b = second;

	return compare_functions(a->function, b->function)
		       ?: compare_functions(a->caller, b->caller);
}

void graph_decay(struct graph *graph, double factor)
{
	graph->weight *= factor;
	for (struct graph_entry **link = &graph->first, *entry; (entry = *link);) {
		entry->self *= factor;
		entry->total *= factor;
		entry->samples *= factor;
		if (entry->samples >= faded) {
			link = &entry->next;
			continue;
		}
		*link = entry->next;
		tdelete(entry, &graph->index, compare_entries);
		free(entry);
		graph->count--;
	}
}

/* Makes it if it is new. NULL means that memory ran out. */
static struct graph_entry *entry_of(struct graph *graph, const struct ringtap_frame *function,
				    const struct ringtap_frame *caller)
{
	struct graph_entry key = { .function = function, .caller = caller, .next = graph->first };
	struct graph_entry *const *known = tfind(&key, &graph->index, compare_entries);

	/* A label grows when a namesake turns up. */
	if (known) {
		(*known)->function = function;
		(*known)->caller = caller;
		return *known;
	}
	struct graph_entry *entry = malloc(sizeof(*entry));

	if (!entry || !tsearch(memcpy(entry, &key, sizeof(key)), &graph->index, compare_entries)) {
		free(entry);
		return NULL;
	}
	graph->count++;
	return graph->first = entry;
}

static bool pass_entry(struct graph_entry *entry, const struct ringtap_node *node, bool enters)
{
	if (!entry)
		return false;
	if (!enters) {
		entry->nesting--;
		return true;
	}
	entry->self += (double)node->self.weight;
	if (!entry->nesting++) {
		entry->total += (double)node->total.weight;
		entry->samples += (double)node->total.samples;
	}
	return true;
}

static bool pass_node(struct graph *graph, const struct ringtap_node *node, bool enters)
{
	if (!node->frame)
		return true;
	const struct ringtap_frame *caller =
		node->parent->kind == RINGTAP_NODE_CUT ? &cut : node->parent->frame;

	if (!pass_entry(entry_of(graph, node->frame, NULL), node, enters))
		return false;
	return !caller || !compare_functions(caller, node->frame) ||
	       pass_entry(entry_of(graph, node->frame, caller), node, enters);
}

static bool add_tree(struct graph *graph, const struct ringtap_node *node)
{
	graph->weight += (double)node->total.weight;
	for (bool enters = true; node;) {
		if (!pass_node(graph, node, enters))
			return false;
		if (enters) {
			enters = node->first_child;
			node = node->first_child ?: node;
		} else {
			enters = node->next_sibling;
			node = node->next_sibling ?: node->parent;
		}
	}
	return true;
}

bool graph_add(struct graph *graph, struct ringtap_profile *profile, uint32_t event)
{
	struct ringtap_tree *tree;

	if (failed(ringtap_tree_new(profile, event, RINGTAP_TREE_CALLERS_FIRST, &tree)))
		return false;
	bool succeeded = add_tree(graph, ringtap_tree_root(tree));

	ringtap_tree_free(tree);
	if (!succeeded)
		say("out of memory");
	return succeeded;
}
