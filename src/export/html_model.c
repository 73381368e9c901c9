/* One call tree for all events. It has the shape of ringtap_tree_new()'s, but can keep lines. */
#include "export/html.h"

#include "annotation/source_files.h"
#include "profile/graft.h"

struct builder {
	struct html_model *model;
	struct graft graft;
	VECTOR(uint32_t) first_sites; /* by location: an index into `sites` + 1 */
	VECTOR(uint32_t) sites;	      /* of each location's frames, innermost first */
};

static void builder_release(struct builder *builder)
{
	graft_release(&builder->graft);
	vector_release(&builder->first_sites);
	vector_release(&builder->sites);
}

static bool number_site(struct html_model *model, struct html_function function,
			const struct ringtap_frame *frame, uint32_t *number)
{
	struct html_site site = { 0 };

	if (model->has_lines && frame && frame->file && frame->line)
		site = (struct html_site){ .file = frame->file, .line = frame->line };
	return intern(&model->functions, &function, sizeof(function), &site.function) &&
	       intern(&model->sites, &site, sizeof(site), number);
}

static bool note_build(struct html_model *model, uint32_t location, const char *file)
{
	const struct locations *locations = symbolizer_locations(model->profile->symbolizer);
	const uint64_t known = map_number(&model->built, (uintptr_t)file);
	const uint64_t date = date_of_build(locations->processes->binaries,
					    locations->all.items[location].binary);

	return !date || (known && known <= date) ||
	       map_set_number(&model->built, (uintptr_t)file, date);
}

/* The sites of a location's frames, valid until the next call; or NULL. */
static const uint32_t *find_sites(struct builder *builder, uint32_t location, struct grouped groups)
{
	if (!groups.count || !vector_extend(&builder->first_sites, location + (size_t)1))
		return NULL;
	uint32_t *first = &builder->first_sites.items[location];

	if (*first)
		return &builder->sites.items[*first - 1];
	struct frames frames = profile_frames(builder->model->profile, location);

	*first = (uint32_t)builder->sites.count + 1;
	for (uint32_t i = 0, site; i < frames.count; i++) {
		struct html_function function = { .kind = RINGTAP_NODE_FUNCTION,
						  .group = groups.items[i] };

		if (!number_site(builder->model, function, &frames.items[i], &site) ||
		    !vector_push(&builder->sites, site) ||
		    (builder->model->has_lines && frames.items[i].file &&
		     !note_build(builder->model, location, frames.items[i].file)))
			return NULL;
	}
	return frames.count ? &builder->sites.items[*first - 1] : NULL;
}

/* Like the next two functions, this returns a node, or 0 if memory ran out. */
static uint32_t add_location(void *context, uint32_t node, uint32_t location)
{
	struct builder *builder = context;
	struct html_model *model = builder->model;
	struct grouped groups = groups_find(&model->groups, location);
	const uint32_t *sites = find_sites(builder, location, groups);

	if (!sites)
		return 0;
	for (uint32_t i = groups.count; node && i--;) {
		if (model->tree.nodes.items[node].label != sites[i] ||
		    !groups_counts_once(&model->groups, groups.items[i]))
			node = trie_child(&model->tree, node, sites[i]);
	}
	return node;
}

static uint32_t add_mark(struct html_model *model, uint32_t node, enum ringtap_node_kind kind,
			 const char *name)
{
	uint32_t site;

	if (!number_site(model, (struct html_function){ .name = name, .kind = kind }, NULL, &site))
		return 0;
	return trie_child(&model->tree, node, site);
}

static uint32_t add_bucket(struct builder *builder, const struct bucket *bucket)
{
	uint32_t node = add_mark(builder->model, 0, RINGTAP_NODE_COMM, bucket->attributes->comm);

	if (node && bucket->attributes->status == RINGTAP_STACK_CUT)
		node = add_mark(builder->model, node, RINGTAP_NODE_CUT, NULL);
	return node ? graft_stack(&builder->graft, node, bucket->stack, add_location, builder) : 0;
}

bool html_model_build(struct html_model *model)
{
	struct ringtap_profile *profile = model->profile;
	AUTO(builder_release) struct builder builder = { .model = model };
	uint32_t root_site; /* site 0, the label of the trie's root */

	model->groups.symbolizer = profile->symbolizer;
	model->groups.keys = RINGTAP_KEY_FUNCTION;
	if (!graft_init(&builder.graft, &profile->stacks) || !trie_init(&model->tree) ||
	    !number_site(model, (struct html_function){ .kind = RINGTAP_NODE_ROOT }, NULL,
			 &root_site))
		return false;
	vector_for_each(bucket, &profile->buckets) {
		struct html_leaf leaf = { .node = add_bucket(&builder, bucket) };
		struct attributes attributes = *bucket->attributes;

		attributes.cpu = 0;
		if (!leaf.node || !profile_has_room(profile, &model->tree) ||
		    !intern(&model->attribute_sets, &attributes, sizeof(attributes),
			    &leaf.attributes) ||
		    !vector_push(&model->leaves, leaf))
			return false;
	}
	return true;
}

void html_model_release(struct html_model *model)
{
	groups_release(&model->groups);
	intern_release(&model->functions);
	intern_release(&model->sites);
	map_release(&model->built);
	intern_release(&model->attribute_sets);
	trie_release(&model->tree);
	vector_release(&model->leaves);
}
