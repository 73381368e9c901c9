/* Which binary of the later side stands for which of the earlier, though its name has changed. */
#include <math.h>

#include "compare/model.h"

/* Two builds with the same symbols differ by less than this in their share of unnamed code. */
#define UNNAMED_MARGIN 0.05

static void pair(struct ringtap_diff *diff, uint32_t first, uint32_t second)
{
	diff->binaries.items[first].partner = second;
	diff->binaries.items[second].partner = first;
}

/* The binaries of each side that share a key. */
struct candidates {
	uint32_t count[SIDES];
	uint32_t binary[SIDES];
};

struct index {
	struct intern_table keys;
	VECTOR(struct candidates) candidates; /* by key */
};

static void index_release(struct index *index)
{
	intern_release(&index->keys);
	vector_release(&index->candidates);
}

/* Binaries that have a partner are passed over. */
static bool index_add(struct index *index, const struct ringtap_diff *diff, uint32_t binary,
		      const char *key, size_t length)
{
	enum side side = diff->binaries.items[binary].side;
	uint32_t number;

	if (diff->binaries.items[binary].partner != NO_NUMBER)
		return true;
	if (!intern(&index->keys, key, length, &number) ||
	    !vector_extend(&index->candidates, number + (size_t)1))
		return false;
	struct candidates *candidates = &index->candidates.items[number];

	candidates->count[side] += !candidates->count[side] || candidates->binary[side] != binary;
	candidates->binary[side] = binary;
	return true;
}

static bool is_one_of_each(const struct candidates *candidates)
{
	return candidates->count[BEFORE] == 1 && candidates->count[AFTER] == 1;
}

enum clue {
	CLUE_PATH,
	CLUE_NAME,
	CLUE_STEM,   /* "libfoo" of libfoo.so.1 and libfoo-2.0.so */
	CLUE_PROGRAM /* each side has one program left */
};

static bool pair_by(struct ringtap_diff *diff, enum clue clue)
{
	AUTO(index_release) struct index index = { 0 };

	for (uint32_t i = 0; i < diff->binaries.count; i++) {
		const struct side_binary *binary = &diff->binaries.items[i];
		const char *key =
			clue == CLUE_PATH ? binary->example->path : binary->example->binary;
		size_t length = clue == CLUE_PROGRAM ? 0
				: clue == CLUE_STEM  ? strcspn(key, ".-0123456789")
						     : strlen(key);

		if ((clue == CLUE_PROGRAM ? binary->is_program : length > 0) &&
		    !index_add(&index, diff, i, key, length))
			return false;
	}
	vector_for_each(candidates, &index.candidates)
		if (is_one_of_each(candidates))
			pair(diff, candidates->binary[BEFORE], candidates->binary[AFTER]);
	return true;
}

struct vote {
	uint64_t binaries; /* the earlier and the later, as a pair_key() */
	uintptr_t count;
};

static int compare_votes(const void *first, const void *second)
{
	const struct vote *a = first, *b = second;

	return COMPARE(b->count, a->count) ?: COMPARE(a->binaries, b->binaries);
}

/* A function's name that one binary of each side has is a vote for that pair. */
static bool pair_by_functions(struct ringtap_diff *diff)
{
	AUTO(index_release) struct index index = { 0 };
	AUTO(map_release) struct map counts = { 0 };
	AUTO_VECTOR VECTOR(struct vote) votes = { 0 };

	vector_for_each(function, &diff->side_functions) {
		const char *name = function->identity.name;

		if (name && !index_add(&index, diff, function->binary, name, strlen(name)))
			return false;
	}
	vector_for_each(candidates, &index.candidates) {
		uint64_t key = pair_key(candidates->binary[BEFORE], candidates->binary[AFTER]);

		if (is_one_of_each(candidates) &&
		    !map_set_number(&counts, key, map_number(&counts, key) + 1))
			return false;
	}
	map_for_each(slot, &counts)
		if (!vector_push(&votes, (struct vote){ slot->key, slot->number }))
			return false;
	vector_sort(&votes, compare_votes);
	vector_for_each(vote, &votes) {
		uint32_t before = (uint32_t)(vote->binaries >> 32),
			 after = (uint32_t)vote->binaries;

		if (diff->binaries.items[before].partner == NO_NUMBER &&
		    diff->binaries.items[after].partner == NO_NUMBER)
			pair(diff, before, after);
	}
	return true;
}

/* Whether the share without names is far greater than in `other`, and not by chance. */
static bool is_barer(struct naming naming, struct naming other)
{
	if (naming.all <= 0 || other.all <= 0)
		return false;
	double share = naming.unnamed / naming.all, other_share = other.unnamed / other.all;
	double pooled = (naming.unnamed + other.unnamed) / (naming.all + other.all);
	double variance = pooled * (1 - pooled) * (1 / naming.all + 1 / other.all);

	return share > 2 * other_share + UNNAMED_MARGIN &&
	       share - other_share > NOISE_DEVIATIONS * sqrt(variance);
}

/* Samples shift with the work, so they count only against a partner that names nearly all. */
static bool lacks_names(const struct side_binary *binary, const struct side_binary *partner)
{
	return binary->lacks_inlines &&
	       (is_barer(binary->locations, partner->locations) ||
		(partner->locations.unnamed <= UNNAMED_MARGIN * partner->locations.all &&
		 is_barer(binary->samples, partner->samples)));
}

bool diff_pair_binaries(struct ringtap_diff *diff)
{
	if (!pair_by(diff, CLUE_PATH) || !pair_by(diff, CLUE_NAME) || !pair_by_functions(diff) ||
	    !pair_by(diff, CLUE_STEM) || !pair_by(diff, CLUE_PROGRAM))
		return false;
	vector_for_each(binary, &diff->binaries)
		binary->lacks_names = binary->partner != NO_NUMBER &&
				      lacks_names(binary, &diff->binaries.items[binary->partner]);
	return true;
}
