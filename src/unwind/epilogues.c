#include "unwind/epilogues.h"

#include "unwind/shapes.h"

enum {
	/* Of instructions in one search. Generated code is searched again from time to time. */
	FILE_SEARCH_LIMIT = 1 << 16,
	MEMORY_SEARCH_LIMIT = 1 << 12,
	/* Beyond these, findings are forgotten, and no recipe is added. */
	FINDING_LIMIT = 1 << 20,
	RECIPE_LIMIT = 1 << 17,
	/* Of searches within searches, for whether a callee returns. */
	NESTING_LIMIT = 2,
	/* A longer jump may lead to a cold part, whose last call is followed by another's. */
	NEAR_JUMP = 4096,
	FAR_JUMP_DOUBT = 64,
	INSTRUCTION_COST = 16,
	STRAIGHT_LIMIT = 32,
};

#define NO_RECIPE UINT32_MAX

struct finding {
	uint32_t recipe;
	uint32_t
		doubt; /* the calls and far jumps on its way out; from 1, so a finding is never 0 */
};

struct node {
	uint64_t address;
	struct effect effect;
	struct finding finding;
	uint32_t first_edge; /* of those that lead here; edges and nodes count from 1 */
	bool is_queued;
	bool was_known;
};

struct edge {
	uint32_t from;
	uint32_t next;
};

struct survey {
	struct epilogues *known;
	struct code_reader *reader;
	struct shortage *shortage;
	uint32_t *cost;
	int nesting;

	VECTOR(struct node) nodes;
	VECTOR(struct edge) edges;
	VECTOR(uint32_t) queue;
	struct map numbers; /* of the nodes, by address */
};

static void survey_release(struct survey *survey)
{
	vector_release(&survey->nodes);
	vector_release(&survey->edges);
	vector_release(&survey->queue);
	map_release(&survey->numbers);
}

static bool recall(const struct epilogues *known, uint64_t address, struct finding *finding)
{
	const uint64_t packed = map_number(&known->findings, address);

	*finding = packed ? (struct finding){ (uint32_t)packed, (uint32_t)(packed >> 32) }
			  : (struct finding){ NO_RECIPE, UINT32_MAX };
	return packed;
}

/* Adds the instruction at `address`, unless it is there, and an edge to it unless `from` is 0. */
static bool reach(struct survey *survey, uint32_t from, uint64_t address)
{
	const size_t limit = survey->reader->code.image ? FILE_SEARCH_LIMIT : MEMORY_SEARCH_LIMIT;
	size_t number = map_number(&survey->numbers, address);

	if (!number) {
		struct node node = { .address = address };

		if (survey->nodes.count == limit)
			return true;
		node.was_known = recall(survey->known, address, &node.finding);
		number = survey->nodes.count + 1;
		if (!vector_push(&survey->nodes, node) ||
		    !map_set_number(&survey->numbers, address, number))
			return false;
	}
	if (!from)
		return true;
	uint32_t *first = &survey->nodes.items[number - 1].first_edge;

	if (!vector_push(&survey->edges, (struct edge){ from, *first }))
		return false;
	*first = (uint32_t)survey->edges.count;
	return true;
}

static bool explore(struct survey *survey, uint64_t start)
{
	if (!reach(survey, 0, start))
		return false;
	for (uint32_t number = 1; number <= survey->nodes.count; number++) {
		struct node *node = &survey->nodes.items[number - 1];
		const uint64_t address = node->address;

		if (node->was_known)
			continue;
		const struct effect effect = node->effect = code_decode(survey->reader, address);

		if ((effect_goes_on(&effect) && !reach(survey, number, address + effect.size)) ||
		    (effect_jumps(&effect) && !reach(survey, number, effect.target)))
			return false;
	}
	*survey->cost += INSTRUCTION_COST * (uint32_t)survey->nodes.count;
	return true;
}

static const struct recipe *find_recipe(const struct survey *outer, uint64_t address);

/*
 * Whether a call can have been made where `recipe` holds. If the return address is on top of the
 * stack, this is the start of the next function, unless hand-written code calls its own routines.
 */
static bool fits_after_call(const struct survey *survey, const struct recipe *recipe,
			    uint64_t callee, uint64_t next)
{
	const struct architecture *architecture = survey->reader->code.architecture;
	const struct image *image = survey->reader->code.image;
	const struct value top = recipe->values[VALUE_STACK_POINTER];

	if (architecture->has_link_register || top.base != architecture->stack_register ||
	    top.loads || top.offsets[0] > architecture->word_size)
		return true;
	return callee && !code_decode(survey->reader, next).is_padding &&
	       !(image && code_linkage_table(image, callee)) && survey->nesting < NESTING_LIMIT &&
	       find_recipe(survey, callee);
}

/* Gives a node the recipe that holds after it, if that is the best so far. False without memory. */
static bool offer(struct survey *survey, uint32_t number, const struct recipe *after,
		  uint32_t doubt)
{
	struct node *node = &survey->nodes.items[number - 1];
	struct intern_table *recipes = &survey->known->recipes;
	struct recipe recipe = *after;

	doubt += node->effect.flow == FLOW_CALL;
	if (doubt >= node->finding.doubt || recipes->entries.count >= RECIPE_LIMIT ||
	    (node->effect.flow == FLOW_CALL &&
	     !fits_after_call(survey, after, node->effect.target,
			      node->address + node->effect.size)) ||
	    !recipe_undo(survey->reader->code.architecture, &recipe, &node->effect))
		return true;
	node->finding.doubt = doubt;
	if (!intern(recipes, &recipe, sizeof(recipe), &node->finding.recipe) ||
	    (!node->is_queued && !vector_push(&survey->queue, number)))
		return false;
	node->is_queued = true;
	return true;
}

static bool offer_to_predecessors(struct survey *survey, struct node *node)
{
	const struct recipe *recipe = intern_at(&survey->known->recipes, node->finding.recipe);

	node->is_queued = false;
	for (uint32_t at = node->first_edge; at; at = survey->edges.items[at - 1].next) {
		const uint32_t from = survey->edges.items[at - 1].from;
		const uint64_t distance = node->address - survey->nodes.items[from - 1].address;

		if (!offer(survey, from, recipe,
			   node->finding.doubt +
				   (distance + NEAR_JUMP > 2 * NEAR_JUMP ? FAR_JUMP_DOUBT : 0)))
			return false;
	}
	return true;
}

/* A computed jump is a tail call if the frame pointer has just been given back. */
static bool precedes_tail_call(const struct survey *survey, const struct node *node)
{
	const struct architecture *architecture = survey->reader->code.architecture;
	const struct action *first = node->effect.actions;

	return node->effect.action_count && first->kind == ACTION_LOAD &&
	       first->number == architecture->frame_register &&
	       first->base == architecture->stack_register &&
	       code_decode(survey->reader, node->address + node->effect.size).flow == FLOW_COMPUTED;
}

static bool seed(struct survey *survey, uint32_t number)
{
	const struct architecture *architecture = survey->reader->code.architecture;
	const struct node *node = &survey->nodes.items[number - 1];
	struct recipe after;

	if (node->finding.recipe != NO_RECIPE)
		return vector_push(&survey->queue, number);
	if (node->effect.flow == FLOW_RETURN)
		recipe_begin(architecture, &after);
	else if (precedes_tail_call(survey, node))
		recipe_enter(architecture, &after);
	else
		return true;
	return offer(survey, number, &after, 1);
}

static bool spread(struct survey *survey)
{
	for (uint32_t number = 1; number <= survey->nodes.count; number++)
		if (!seed(survey, number))
			return false;
	/* A node comes again whenever a better way out reaches it. */
	for (size_t at = 0; at < MIN(survey->queue.count, 8 * survey->nodes.count); at++)
		if (!offer_to_predecessors(survey,
					   &survey->nodes.items[survey->queue.items[at] - 1]))
			return false;
	return true;
}

/* If the search was cut short, a way out may yet lie beyond any instruction but its first. */
static bool remember(struct survey *survey)
{
	struct map *findings = &survey->known->findings;
	const bool is_complete =
		survey->nodes.count < MEMORY_SEARCH_LIMIT || survey->reader->code.image;

	if (findings->count > FINDING_LIMIT)
		map_release(findings);
	vector_for_each(node, &survey->nodes)
		if ((is_complete || node == survey->nodes.items ||
		     node->finding.recipe != NO_RECIPE) &&
		    !map_set_number(findings, node->address,
				    (uint64_t)node->finding.doubt << 32 | node->finding.recipe))
			return false;
	return true;
}

static const struct recipe *find_recipe(const struct survey *outer, uint64_t address)
{
	AUTO(survey_release)
	struct survey survey = { outer->known, outer->reader, outer->shortage, outer->cost,
				 .nesting = outer->nesting + 1 };
	struct finding finding;

	if (!recall(survey.known, address, &finding) &&
	    *survey.cost < 4 * INSTRUCTION_COST * FILE_SEARCH_LIMIT &&
	    shortage_check(survey.shortage,
			   explore(&survey, address) && spread(&survey) && remember(&survey)) &&
	    survey.nodes.count)
		finding = survey.nodes.items->finding;
	return finding.recipe == NO_RECIPE ? NULL
					   : intern_at(&survey.known->recipes, finding.recipe);
}

static bool find_in_call(const struct survey *survey, uint64_t return_address,
			 struct recipe *recipe)
{
	const struct code code = survey->reader->code;
	const struct recipe *after = find_recipe(survey, return_address);
	struct effect call = { .flow = FLOW_CALL };

	if (!after)
		return false;
	*recipe = *after;
	if (code.architecture->has_link_register)
		effect_spoil(&call, code.architecture->return_column);
	return recipe_undo(code.architecture, recipe, &call) &&
	       (fits_after_call(survey, after, 0, 0) ||
		(code_find_callee(code, return_address, &call.target) &&
		 fits_after_call(survey, after, call.target, return_address)));
}

bool epilogues_find_row(struct epilogues *epilogues, struct code code, struct shortage *shortage,
			uint64_t address, bool is_exact, struct row *row)
{
	struct code_reader reader = { .code = code };
	uint32_t cost = 0;
	const struct survey survey = { epilogues, &reader, shortage, &cost, .nesting = -1 };
	struct recipe in_call;
	const struct recipe *recipe = is_exact ? find_recipe(&survey, address)
				      : find_in_call(&survey, address + 1, &in_call) ? &in_call
										     : NULL;
	const bool found = recipe && recipe_make_row(code.architecture, recipe,
						     &epilogues->expressions, shortage, row);

	row->cost = cost;
	return found;
}

bool epilogues_assume_return(struct epilogues *epilogues, struct code code,
			     struct shortage *shortage, uint64_t address, struct row *row)
{
	struct code_reader reader = { .code = code };
	struct effect effects[STRAIGHT_LIMIT];
	struct recipe recipe;
	size_t count = 0;

	for (; (effects[count] = code_decode(&reader, address)).flow == FLOW_ON; count++) {
		if (count + 1 == STRAIGHT_LIMIT)
			return false;
		address += effects[count].size;
	}
	if (effects[count].flow != FLOW_COMPUTED || effects[count].via == REGISTER_NONE)
		return false;
	recipe_begin(code.architecture, &recipe);
	recipe.values[VALUE_RETURN_ADDRESS].base = effects[count].via;
	while (count--)
		if (!recipe_undo(code.architecture, &recipe, &effects[count]))
			return false;
	return recipe_make_row(code.architecture, &recipe, &epilogues->expressions, shortage, row);
}

void epilogues_release(struct epilogues *epilogues)
{
	map_release(&epilogues->findings);
	intern_release(&epilogues->recipes);
	intern_release(&epilogues->expressions);
}
