#include <ringtap/graph.h>

#include "base/options.h"
#include "profile/kept_stacks.h"
#include "profile/tree.h"

struct entry {
	struct ringtap_call call;
	size_t nesting; /* how often it is on the path that is being added */
};

/* A function as the graph keeps it, so that it outlives its source's names. */
struct function_copy {
	struct ringtap_frame frame;
	struct ringtap_function identity;
};

struct ringtap_graph {
	VECTOR(struct entry) entries;
	struct map numbers; /* a hash of function and caller -> index + 1 */
	double weight;
	struct intern_table texts;
	struct intern_table keys;	       /* of the functions that it has met */
	VECTOR(struct function_copy *) copies; /* by the number of their key */
	struct arena memory;
	bool keeps_stacks;
	struct kept_stacks stacks;
};

struct ringtap_error *ringtap_graph_new(struct ringtap_graph **graph)
{
	return (*graph = calloc(1, sizeof(**graph))) ? NULL : error_no_memory();
}

void ringtap_graph_free(struct ringtap_graph *graph)
{
	if (!graph)
		return;
	vector_release(&graph->entries);
	map_release(&graph->numbers);
	intern_release(&graph->texts);
	intern_release(&graph->keys);
	vector_release(&graph->copies);
	arena_release(&graph->memory);
	kept_release(&graph->stacks);
	free(graph);
}

void ringtap_graph_keep_stacks(struct ringtap_graph *graph)
{
	graph->keeps_stacks = true;
}

static uintptr_t identity_of(const struct ringtap_frame *frame)
{
	return frame ? (uintptr_t)frame->identity : 0;
}

/* The key at which a call is, or at which it belongs. Equal hashes take the keys that follow. */
static uint64_t key_of(const struct ringtap_graph *graph, const struct ringtap_call *call)
{
	uint64_t key = hash_u64(identity_of(call->function)) + identity_of(call->caller);

	for (uintptr_t number; (number = map_number(&graph->numbers, key)); key++) {
		const struct ringtap_call *known = &graph->entries.items[number - 1].call;

		if (identity_of(known->function) == identity_of(call->function) &&
		    identity_of(known->caller) == identity_of(call->caller))
			break;
	}
	return key;
}

struct ringtap_error *ringtap_graph_fade(struct ringtap_graph *graph, double factor)
{
	const size_t count = graph->entries.count;
	AUTO(kept_release) struct kept_stacks before = graph->stacks;

	graph->stacks = (struct kept_stacks){ 0 };
	if (!kept_copy(&graph->stacks, &before, &(struct ringtap_zoom){ 0 }, factor))
		return error_no_memory();
	graph->weight *= factor;
	graph->entries.count = 0;
	map_release(&graph->numbers);
	for (size_t i = 0; i < count; i++) {
		struct ringtap_call call = graph->entries.items[i].call;

		call.self *= factor;
		call.total *= factor;
		call.samples *= factor;
		call.self_samples *= factor;
		if (call.samples < FADED)
			continue;
		graph->entries.items[graph->entries.count++] = (struct entry){ .call = call };
		if (!map_set_number(&graph->numbers, key_of(graph, &call), graph->entries.count))
			return error_no_memory();
	}
	return NULL;
}

/* Counts a node on the way into it. This and what follows return false if memory ran out. */
static bool pass_call(struct ringtap_graph *graph, const struct ringtap_node *node,
		      struct ringtap_call call, bool enters)
{
	const struct entry fresh = { .call = call };
	const uint64_t key = key_of(graph, &fresh.call);

	if (!map_number(&graph->numbers, key) &&
	    (!vector_push(&graph->entries, fresh) ||
	     !map_set_number(&graph->numbers, key, graph->entries.count)))
		return false;
	struct entry *entry = &graph->entries.items[map_number(&graph->numbers, key) - 1];

	if (!enters) {
		entry->nesting--;
		return true;
	}
	entry->call.self += (double)node->self.weight;
	entry->call.self_samples += (double)node->self.samples;
	if (!entry->nesting++) {
		entry->call.total += (double)node->total.weight;
		entry->call.samples += (double)node->total.samples;
	}
	return true;
}

static bool copy_text(struct ringtap_graph *graph, const char **text)
{
	return !*text || (*text = intern_text(&graph->texts, *text));
}

static bool copy_function(struct ringtap_graph *graph, const struct ringtap_frame *frame,
			  struct function_copy **copy)
{
	struct function_copy fresh = { *frame, *frame->identity };
	uint32_t number;

	if (!copy_text(graph, &fresh.frame.function) || !copy_text(graph, &fresh.frame.binary) ||
	    !copy_text(graph, &fresh.frame.path) || !copy_text(graph, &fresh.frame.file) ||
	    !copy_text(graph, &fresh.identity.name) || !copy_text(graph, &fresh.identity.file) ||
	    !copy_text(graph, &fresh.identity.signature))
		return false;
	/* A label grows when a namesake turns up, but some differ only in their label's number. */
	const uintptr_t key[] = { (uintptr_t)fresh.frame.path, (uintptr_t)fresh.identity.signature,
				  (uintptr_t)fresh.identity.file, fresh.identity.line,
				  strstr(frame->function, " #") ? (uintptr_t)fresh.frame.function
								: 0 };

	if (!intern(&graph->keys, key, sizeof(key), &number) ||
	    !vector_extend(&graph->copies, number + (size_t)1))
		return false;
	if (!graph->copies.items[number])
		graph->copies.items[number] = arena_allocate(&graph->memory, sizeof(fresh));
	if (!(*copy = graph->copies.items[number]))
		return false;
	**copy = fresh;
	(*copy)->frame.identity = &(*copy)->identity;
	return true;
}

/*
 * `known` maps the tree's frames to their copies, and is NULL if they are copies already. Returns
 * NULL if memory ran out.
 */
static const struct ringtap_frame *own_frame(struct ringtap_graph *graph, struct map *known,
					     const struct ringtap_frame *frame)
{
	if (!known)
		return frame;
	struct function_copy *copy = map_pointer(known, (uintptr_t)frame);

	if (!copy && (!copy_function(graph, frame, &copy) ||
		      !map_set_pointer(known, (uintptr_t)frame, copy)))
		return NULL;
	return &copy->frame;
}

static bool pass_node(struct ringtap_graph *graph, struct map *known,
		      const struct ringtap_node *node, bool enters)
{
	if (!node->frame)
		return true;
	struct ringtap_call call = { .function = own_frame(graph, known, node->frame) };

	if (!call.function || !pass_call(graph, node, call, enters))
		return false;
	if (node->parent->kind == RINGTAP_NODE_COMM)
		return true;
	call.caller =
		node->parent->frame ? own_frame(graph, known, node->parent->frame) : &cut_frame;
	return call.caller &&
	       (call.caller == call.function || pass_call(graph, node, call, enters));
}

static bool add_tree(struct ringtap_graph *graph, struct map *known,
		     const struct ringtap_node *node)
{
	graph->weight += (double)node->total.weight;
	for (bool enters = true; node;) {
		if (!pass_node(graph, known, node, enters))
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

/* The tree's nodes have the numbers of the merged branches. */
static bool add_stacks(struct ringtap_graph *graph, struct map *known, const struct merged *merged,
		       const struct ringtap_tree *tree)
{
	AUTO_FREE uint32_t *branches = calloc(tree->count, sizeof(*branches));

	if (!branches)
		return false;
	for (size_t i = 1; i < tree->count; i++) {
		const struct ringtap_node *node = &tree->nodes[i];
		const void *label = &cut_frame;

		if (node->kind == RINGTAP_NODE_COMM)
			label = intern_text(&graph->texts, node->name);
		else if (node->frame)
			label = own_frame(graph, known, node->frame);
		if (!label ||
		    !(branches[i] = kept_branch(&graph->stacks,
						branches[node->parent - tree->nodes], label)))
			return false;
	}
	for (size_t i = 0; i < merged->leaves.count; i++) {
		const struct bucket *bucket = &merged->profile->buckets.items[i];
		struct kept_leaf leaf = { branches[merged->leaves.items[i]],
					  { bucket->attributes->comm, bucket->attributes->pid,
					    bucket->attributes->tid, (double)bucket->cost.weight,
					    (double)bucket->cost.samples } };

		if (leaf.branch &&
		    (!copy_text(graph, &leaf.thread.comm) || !kept_add(&graph->stacks, leaf)))
			return false;
	}
	return true;
}

struct ringtap_error *ringtap_graph_add(struct ringtap_graph *graph,
					struct ringtap_profile *profile, uint32_t event)
{
	AUTO(merged_release) struct merged merged = { 0 };
	AUTO(map_release) struct map known = { 0 };
	struct ringtap_tree tree = { 0 };
	struct ringtap_error *error = profile_check(profile, event);

	if (error)
		return error;
	const bool was_added = merged_build(&merged, profile, event, RINGTAP_TREE_CALLERS_FIRST) &&
			       tree_make_nodes(&tree, &merged) &&
			       add_tree(graph, &known, tree.nodes) &&
			       (!graph->keeps_stacks || add_stacks(graph, &known, &merged, &tree));

	free(tree.nodes);
	return was_added ? NULL : profile_failure(profile);
}

struct ringtap_error *ringtap_graph_tree(const struct ringtap_graph *graph,
					 enum ringtap_tree_order order, struct ringtap_tree **tree)
{
	return kept_tree(&graph->stacks, order, tree);
}

struct ringtap_error *ringtap_graph_threads(struct ringtap_graph *graph,
					    const struct ringtap_graph_thread **threads,
					    size_t *count)
{
	if (!kept_sum_threads(&graph->stacks))
		return error_no_memory();
	*threads = graph->stacks.threads.items;
	*count = graph->stacks.threads.count;
	return NULL;
}

static struct ringtap_error *fill_part(struct ringtap_graph *part,
				       const struct ringtap_graph *graph,
				       const struct ringtap_zoom *zoom)
{
	struct ringtap_tree *tree;

	part->keeps_stacks = true;
	if (!kept_copy(&part->stacks, &graph->stacks, zoom, 1))
		return error_no_memory();
	struct ringtap_error *error = kept_tree(&part->stacks, RINGTAP_TREE_CALLERS_FIRST, &tree);

	if (error)
		return error;
	const bool was_added = add_tree(part, NULL, tree->nodes);

	ringtap_tree_free(tree);
	return was_added ? NULL : error_no_memory();
}

struct ringtap_error *ringtap_graph_zoom(const struct ringtap_graph *graph,
					 const struct ringtap_zoom *given,
					 struct ringtap_graph **part)
{
	struct ringtap_zoom zoom;
	struct ringtap_error *error = options_import(&zoom, given);

	if (error)
		return error;
	struct ringtap_graph *made = calloc(1, sizeof(*made));

	error = made ? fill_part(made, graph, &zoom) : error_no_memory();
	if (error)
		ringtap_graph_free(made);
	else
		*part = made;
	return error;
}

const struct ringtap_call *ringtap_graph_call(const struct ringtap_graph *graph, size_t index)
{
	return index < graph->entries.count ? &graph->entries.items[index].call : NULL;
}

size_t ringtap_graph_size(const struct ringtap_graph *graph)
{
	return graph->entries.count;
}

double ringtap_graph_weight(const struct ringtap_graph *graph)
{
	return graph->weight;
}
