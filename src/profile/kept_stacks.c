#include "profile/kept_stacks.h"

/* Far below FADED, or a function with many rare stacks would fade faster than one with few. */
#define FORGOTTEN 0.01

static const struct ringtap_function cut_function = { .name = "[cut]", .signature = "[cut]" };
const struct ringtap_frame cut_frame = { .function = "[cut]",
					 .binary = "",
					 .path = "",
					 .identity = &cut_function,
					 .kind = RINGTAP_KIND_STATE };

int ringtap_graph_compare(const struct ringtap_frame *a, const struct ringtap_frame *b)
{
	if (!a || !b)
		return (a != NULL) - (b != NULL);
	if (a->identity == b->identity)
		return 0;
	return strcmp(a->function, b->function) ?: strcmp(a->path, b->path);
}

void kept_release(struct kept_stacks *kept)
{
	trie_release(&kept->branches);
	intern_release(&kept->labels);
	vector_release(&kept->leaves);
	map_release(&kept->leaf_numbers);
	vector_release(&kept->threads);
}

uint32_t kept_branch(struct kept_stacks *kept, uint32_t parent, const void *label)
{
	uint32_t number;

	if (!trie_init(&kept->branches) ||
	    !intern(&kept->labels, (const void *)&label, sizeof(label), &number))
		return 0;
	return trie_child(&kept->branches, parent, number);
}

bool kept_add(struct kept_stacks *kept, struct kept_leaf leaf)
{
	const uint64_t key = pair_key(leaf.branch, (uint32_t)leaf.thread.tid);
	const uintptr_t number = map_number(&kept->leaf_numbers, key);

	if (!number)
		return vector_push(&kept->leaves, leaf) &&
		       map_set_number(&kept->leaf_numbers, key, kept->leaves.count);
	kept->leaves.items[number - 1].thread.weight += leaf.thread.weight;
	kept->leaves.items[number - 1].thread.samples += leaf.thread.samples;
	return true;
}

/* What a copy knows of a branch of the original. */
struct mark {
	uint32_t copy;
	bool is_in_focus;
	bool is_needed;
};

static void mark_focus(const struct kept_stacks *kept, const struct ringtap_frame *function,
		       struct mark *marks)
{
	for (size_t i = 1; i < kept->branches.nodes.count; i++) {
		const struct trie_node *branch = &kept->branches.nodes.items[i];

		marks[i].is_in_focus =
			marks[branch->parent].is_in_focus ||
			(branch->parent &&
			 !ringtap_graph_compare(kept_label(kept, branch->label), function));
	}
}

static bool passes(const struct kept_stacks *kept, const struct kept_leaf *leaf,
		   const struct ringtap_zoom *zoom, const struct mark *marks)
{
	const struct ringtap_frame *innermost =
		kept_label(kept, kept->branches.nodes.items[leaf->branch].label);

	return (!zoom->function || marks[leaf->branch].is_in_focus) &&
	       (!zoom->path || !strcmp(zoom->path, innermost->path)) &&
	       (!zoom->comm || !strcmp(zoom->comm, leaf->thread.comm)) &&
	       (!zoom->has_tid || zoom->tid == leaf->thread.tid);
}

bool kept_copy(struct kept_stacks *to, const struct kept_stacks *from,
	       const struct ringtap_zoom *zoom, double factor)
{
	const struct trie_node *branches = from->branches.nodes.items;
	AUTO_FREE struct mark *marks = calloc(from->branches.nodes.count + 1, sizeof(*marks));
	AUTO_VECTOR VECTOR(struct kept_leaf) leaves = { 0 };

	if (!marks)
		return false;
	if (zoom->function)
		mark_focus(from, zoom->function, marks);
	vector_for_each(leaf, &from->leaves) {
		if (leaf->thread.samples * factor < FORGOTTEN || !passes(from, leaf, zoom, marks))
			continue;
		if (!vector_push(&leaves, *leaf))
			return false;
		for (uint32_t i = leaf->branch; i && !marks[i].is_needed; i = branches[i].parent)
			marks[i].is_needed = true;
	}
	for (size_t i = 1; i < from->branches.nodes.count; i++)
		if (marks[i].is_needed &&
		    !(marks[i].copy = kept_branch(to, marks[branches[i].parent].copy,
						  kept_label(from, branches[i].label))))
			return false;
	vector_for_each(leaf, &leaves) {
		leaf->branch = marks[leaf->branch].copy;
		leaf->thread.weight *= factor;
		leaf->thread.samples *= factor;
		if (!kept_add(to, *leaf))
			return false;
	}
	return true;
}

static int by_thread(const void *first, const void *second)
{
	const struct ringtap_graph_thread *a = first, *b = second;

	return COMPARE(a->tid, b->tid) ?: strcmp(a->comm, b->comm);
}

static int by_falling_weight(const void *first, const void *second)
{
	const struct ringtap_graph_thread *a = first, *b = second;

	return COMPARE(b->weight, a->weight) ?: by_thread(a, b);
}

bool kept_sum_threads(struct kept_stacks *kept)
{
	size_t count = 0;

	kept->threads.count = 0;
	vector_for_each(leaf, &kept->leaves)
		if (!vector_push(&kept->threads, leaf->thread))
			return false;
	vector_sort(&kept->threads, by_thread);
	for (size_t i = 0; i < kept->threads.count;) {
		struct ringtap_graph_thread *all = kept->threads.items, sum = all[i];

		while (++i < kept->threads.count && !by_thread(&sum, &all[i])) {
			sum.weight += all[i].weight;
			sum.samples += all[i].samples;
		}
		if (sum.samples >= FADED)
			all[count++] = sum;
	}
	kept->threads.count = count;
	vector_sort(&kept->threads, by_falling_weight);
	return true;
}
