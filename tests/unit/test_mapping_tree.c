/* Copy-on-write trees of mappings, against plain arrays. */
#include "process/mapping_tree.h"
#include "unit.h"

enum {
	TREES = 4,
	SLOTS = 3000
};

static bool insert(struct mapping_tree *tree, uint64_t slot, uint64_t offset, size_t *footprint)
{
	struct mapping mapping = { .start = 2 * slot, .end = 2 * slot + 1, .offset = offset };

	return mapping_tree_insert(tree, &mapping, footprint);
}

/* An offset of 0 stands for an empty slot. */
static void check(const struct mapping_tree *tree, const uint64_t *offsets)
{
	const struct mapping *next = mapping_tree_next(tree, 0);

	for (uint64_t slot = 0; slot < SLOTS; slot++) {
		assert_ptr_equal(mapping_tree_next(tree, 2 * slot), next);
		if (!offsets[slot])
			continue;
		assert_non_null(next);
		assert_int_equal(next->start, 2 * slot);
		assert_int_equal(next->offset, offsets[slot]);
		next = mapping_tree_next(tree, next->end);
	}
	assert_null(next);
}

static void copies_change_independently(void **state)
{
	static uint64_t offsets[TREES][SLOTS];
	struct mapping_tree trees[TREES] = { 0 };
	size_t footprint = 0;
	uint64_t seed = 1;

	(void)state;
	for (uint64_t step = 1; step <= 2000; step++) {
		size_t one = random_next(&seed) % TREES, other = random_next(&seed) % TREES;
		uint64_t first = random_next(&seed) % SLOTS, length = random_next(&seed) % 600;
		bool fills = random_next(&seed) % 2;

		if (step % 5 == 0 && one != other) {
			mapping_tree_release(&trees[one], &footprint);
			trees[one] = mapping_tree_copy(&trees[other]);
			memcpy(offsets[one], offsets[other], sizeof(offsets[one]));
		}
		for (uint64_t i = 0; i < length; i++) {
			uint64_t slot = (step % 2 ? first + i : first + SLOTS - i) % SLOTS;

			if (offsets[one][slot])
				assert_true(mapping_tree_remove(&trees[one], 2 * slot, &footprint));
			offsets[one][slot] = fills ? step : 0;
			assert_true(!fills || insert(&trees[one], slot, step, &footprint));
		}
		check(&trees[other], offsets[other]);
	}
	for (size_t i = 0; i < TREES; i++)
		mapping_tree_release(&trees[i], &footprint);
	assert_int_equal(footprint, 0);
}

/* The bytes that one insertion into a copy of a tree of `count` mappings allocates. */
static size_t cost_of_fork(uint64_t count)
{
	struct mapping_tree parent = { 0 };
	size_t footprint = 0;

	for (uint64_t slot = count; slot; slot--)
		assert_true(insert(&parent, slot, 1, &footprint));
	struct mapping_tree child = mapping_tree_copy(&parent);
	const size_t before = footprint;

	assert_true(insert(&child, 0, 1, &footprint));
	const size_t cost = footprint - before;

	mapping_tree_release(&parent, &footprint);
	mapping_tree_release(&child, &footprint);
	return cost;
}

static void a_change_copies_only_one_path(void **state)
{
	(void)state;
	assert_true(cost_of_fork(100000) <= 2 * cost_of_fork(10000));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(copies_change_independently),
		cmocka_unit_test(a_change_copies_only_one_path),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
