/* Folded stacks: a line of COMM;outermost;...;innermost NUMBER for each distinct stack. */
#include "export/escape.h"
#include "export/formats.h"
#include "export/subject.h"
#include "export/walk.h"
#include "profile/merged.h"

struct link {
	uint64_t value; /* of the stacks that end here */
	uint32_t first_child;
	uint32_t next_sibling;
};

struct name {
	uint32_t offset;
	uint32_t size;
};

struct folder {
	struct merged merged;
	struct link *links;	   /* by branch */
	struct buffer texts;	   /* each function's name, escaped, with a ; after it */
	VECTOR(struct name) names; /* in `texts`, by label */
	struct buffer stack;	   /* the names down to the current branch */
	VECTOR(size_t) sizes;	   /* the size of `stack` before each of its names */
};

static void folder_release(struct folder *folder)
{
	merged_release(&folder->merged);
	free(folder->links);
	buffer_release(&folder->texts);
	vector_release(&folder->names);
	buffer_release(&folder->stack);
	vector_release(&folder->sizes);
}

/* Whether all samples have the same weight, so that counts give the same shares as weights. */
static bool samples_weigh_alike(const struct ringtap_profile *profile, uint32_t event)
{
	const struct ringtap_cost *first = NULL;

	vector_for_each(bucket, &profile->buckets) {
		const struct ringtap_cost *cost = &bucket->cost;

		if (!bucket_is_of(bucket, event))
			continue;
		first = first ?: cost;
		if (cost->weight % cost->samples ||
		    cost->weight / cost->samples != first->weight / first->samples)
			return false;
	}
	return true;
}

static bool link_branches(struct folder *folder, bool uses_weights)
{
	const struct merged *merged = &folder->merged;
	struct link *links = folder->links = calloc(merged->branches.nodes.count, sizeof(*links));

	if (!links)
		return false;
	for (size_t i = 0; i < merged->leaves.count; i++) {
		struct ringtap_cost cost = merged->profile->buckets.items[i].cost;

		links[merged->leaves.items[i]].value += uses_weights ? cost.weight : cost.samples;
	}
	for (uint32_t branch = (uint32_t)merged->branches.nodes.count - 1; branch; branch--) {
		struct link *parent = &links[merged->branches.nodes.items[branch].parent];

		links[branch].next_sibling = parent->first_child;
		parent->first_child = branch;
	}
	return true;
}

static void add_name(struct buffer *text, const struct merged *merged,
		     const struct trie_node *branch)
{
	struct ringtap_node node = { 0 };

	merged_describe(merged, branch, &node);
	add_escaped(text, SYNTAX_FOLDED, node_name(&node));
	add_text(text, ";");
}

static bool enter(struct folder *folder, const struct trie_node *branch)
{
	if (!vector_push(&folder->sizes, folder->stack.size))
		return false;
	if (!branch->parent || branch->label == LABEL_CUT) {
		add_name(&folder->stack, &folder->merged, branch);
		return !folder->stack.failed;
	}
	struct name *name = &folder->names.items[branch->label];

	if (!name->size) {
		name->offset = (uint32_t)folder->texts.size;
		add_name(&folder->texts, &folder->merged, branch);
		name->size = (uint32_t)folder->texts.size - name->offset;
		if (folder->texts.failed || folder->texts.size > UINT32_MAX)
			return false;
	}
	buffer_add(&folder->stack, folder->texts.bytes + name->offset, name->size);
	return !folder->stack.failed;
}

/* Leaves a branch, and each ancestor that has no further child. Returns the next branch, or 0. */
static uint32_t leave(struct folder *folder, uint32_t branch)
{
	for (; branch; branch = folder->merged.branches.nodes.items[branch].parent) {
		folder->stack.size = folder->sizes.items[--folder->sizes.count];
		if (folder->links[branch].next_sibling)
			return folder->links[branch].next_sibling;
	}
	return 0;
}

bool export_folded(struct ringtap_profile *profile, const struct ringtap_export_options *options,
		   struct stream_writer *writer)
{
	AUTO(folder_release) struct folder folder = { 0 };
	const uint32_t event = options->event;
	const struct ringtap_measure *measure = subject_of(profile, options).measure;
	const bool has_waits =
		profile_has_waits(profile, event) || measure->kind == RINGTAP_MEASURE_INTERVALS;
	const bool uses_weights =
		has_waits || (!options->counts_samples && (measure->kind == RINGTAP_MEASURE_FIELD ||
							   !samples_weigh_alike(profile, event)));
	const bool is_time = has_waits || (uses_weights && measure->is_time);

	if (!merged_build(&folder.merged, profile, event, RINGTAP_TREE_CALLERS_FIRST) ||
	    !link_branches(&folder, uses_weights) ||
	    !vector_extend(&folder.names, folder.merged.groups.examples.count))
		return false;
	for (uint32_t branch = folder.links[0].first_child; branch && !writer->failure;
	     branch = folder.links[branch].first_child ?: leave(&folder, branch)) {
		uint64_t value = folder.links[branch].value;

		if (!enter(&folder, &folder.merged.branches.nodes.items[branch]))
			return false;
		if (!value)
			continue;
		buffer_add(&writer->text, folder.stack.bytes, folder.stack.size - strlen(";"));
		add_text(&writer->text, " ");
		add_number(&writer->text,
			   is_time ? MAX((value + MICROSECOND / 2) / MICROSECOND, 1) : value);
		add_text(&writer->text, "\n");
		stream_writer_drain(writer);
	}
	return true;
}
