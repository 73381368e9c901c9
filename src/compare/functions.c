/*
 * Matching the functions of two sides. Those that agree in all of their identity go first, and each
 * later round asks less of those that are left. So namesakes stay apart, and a function that is
 * alone in its name matches whatever else has changed.
 */
#include "base/buffer.h"
#include "compare/model.h"

/* What must agree besides the name, and what becomes of those that do. */
enum {
	BY_BINARY = 1 << 0,
	BY_SIGNATURE = 1 << 1,
	BY_FILE = 1 << 2,
	BY_FILE_NAME = 1 << 3, /* the file's last part, as trees are built in different folders */
	MERGES = 1 << 4,       /* several on a side become one, as nothing says which is which */
};

static const unsigned rounds[] = {
	BY_BINARY | BY_SIGNATURE | BY_FILE | MERGES,
	BY_BINARY | BY_SIGNATURE | BY_FILE_NAME,
	BY_BINARY | BY_SIGNATURE | MERGES,
	BY_BINARY | BY_FILE_NAME,
	BY_BINARY | MERGES,
	BY_SIGNATURE | BY_FILE_NAME,
	BY_SIGNATURE,
	0,
};

/* The unmatched functions that agree in a round. */
struct namesakes {
	uint32_t count[SIDES];
	uint32_t function;
};

struct round {
	struct intern_table keys;
	VECTOR(struct namesakes) namesakes; /* by key */
	VECTOR(uint32_t) key_numbers;	    /* + 1, by side_function */
	struct buffer key;
};

static void round_release(struct round *round)
{
	intern_release(&round->keys);
	vector_release(&round->namesakes);
	vector_release(&round->key_numbers);
	buffer_release(&round->key);
}

static const struct side_binary *binary_of(const struct ringtap_diff *diff,
					   const struct side_function *function)
{
	return &diff->binaries.items[function->binary];
}

/* The same number for a binary and its partner. */
static uint32_t pair_of(const struct ringtap_diff *diff, const struct side_function *function)
{
	return MIN(function->binary, binary_of(diff, function)->partner);
}

static void make_key(struct buffer *key, const struct ringtap_diff *diff,
		     const struct side_function *function, unsigned rule)
{
	const struct ringtap_function *identity = &function->identity;
	const char *file = identity->file ?: "", *slash = strrchr(file, '/');

	key->size = 0;
	buffer_add_u32(key, rule & BY_BINARY || !identity->name ? pair_of(diff, function) : 0);
	buffer_add_string(key, identity->name ?: "");
	buffer_add_string(key, rule & BY_SIGNATURE ? identity->signature ?: "" : "");
	if (rule & (BY_FILE | BY_FILE_NAME))
		buffer_add_string(key, rule & BY_FILE_NAME && slash ? slash + 1 : file);
}

static bool sort_into_namesakes(struct round *round, const struct ringtap_diff *diff, unsigned rule)
{
	if (!vector_extend(&round->key_numbers, diff->side_functions.count))
		return false;
	for (size_t i = 0; i < diff->side_functions.count; i++) {
		const struct side_function *function = &diff->side_functions.items[i];
		uint32_t number;

		if (function->function)
			continue;
		make_key(&round->key, diff, function, rule);
		if (round->key.failed ||
		    !intern(&round->keys, round->key.bytes, round->key.size, &number) ||
		    !vector_extend(&round->namesakes, number + (size_t)1))
			return false;
		round->namesakes.items[number].count[binary_of(diff, function)->side]++;
		round->key_numbers.items[i] = number + 1;
	}
	return true;
}

/* Makes the side's function a member of the diff's function `*number`, which is new if it is 0. */
static bool enrol(struct ringtap_diff *diff, struct side_function *member, uint32_t *number)
{
	const struct side_binary *binary = binary_of(diff, member);

	if (!*number) {
		*number = (uint32_t)diff->functions.count;
		if (!vector_extend(&diff->functions, *number + (size_t)1))
			return false;
	}
	struct diff_function *function = &diff->functions.items[*number];

	/* The earlier side's members come first, so the later side gives the example. */
	member->function = *number;
	function->example = member;
	function->is_on[binary->side] = true;
	function->binary[binary->side] = member->binary;
	if (!function->is_on[other_side(binary->side)])
		function->binary[other_side(binary->side)] = binary->partner;
	return true;
}

/* With `takes_all`, functions that only one side has are enrolled too. */
static bool match(struct ringtap_diff *diff, unsigned rule, bool takes_all)
{
	AUTO(round_release) struct round round = { 0 };

	if (!sort_into_namesakes(&round, diff, rule))
		return false;
	for (size_t i = 0; i < round.key_numbers.count; i++) {
		if (!round.key_numbers.items[i])
			continue;
		struct namesakes *namesakes =
			&round.namesakes.items[round.key_numbers.items[i] - 1];
		uint32_t before = namesakes->count[BEFORE], after = namesakes->count[AFTER];

		if ((takes_all || (before && after && (rule & MERGES || before + after == 2))) &&
		    !enrol(diff, &diff->side_functions.items[i], &namesakes->function))
			return false;
	}
	return true;
}

/* A side that knows no files has merged file-local namesakes, so the other must too. */
static void forget_lopsided_files(struct ringtap_diff *diff)
{
	vector_for_each(function, &diff->side_functions) {
		const struct side_binary *binary = binary_of(diff, function);

		if (binary->partner != NO_NUMBER &&
		    binary->knows_files != diff->binaries.items[binary->partner].knows_files)
			function->identity.file = NULL;
	}
}

/* A function that a stripped partner does not name lies in that partner's unnamed code. */
static bool forget_lopsided_names(struct ringtap_diff *diff)
{
	AUTO(round_release) struct round round = { 0 };

	if (!sort_into_namesakes(&round, diff, BY_BINARY))
		return false;
	for (size_t i = 0; i < round.key_numbers.count; i++) {
		struct side_function *function = &diff->side_functions.items[i];
		const struct side_binary *binary = binary_of(diff, function);
		const struct namesakes *namesakes =
			&round.namesakes.items[round.key_numbers.items[i] - 1];

		if (binary->partner != NO_NUMBER &&
		    diff->binaries.items[binary->partner].lacks_names &&
		    !namesakes->count[other_side(binary->side)])
			function->identity = (struct ringtap_function){ 0 };
	}
	vector_for_each(binary, &diff->binaries)
		if (binary->lacks_names &&
		    !diff_note(diff, "names", "Left out", "names in %s that the %s recording lacks",
			       binary->example->binary, side_name(binary->side)))
			return false;
	return true;
}

bool diff_match_functions(struct ringtap_diff *diff)
{
	static const char *const labels[FUNCTION_FIRST_REAL] = { "all", "[cut]", "[waiting]" };

	for (size_t i = 0; i < COUNT_OF(labels); i++)
		if (!vector_push(&diff->functions,
				 (struct diff_function){ .label = labels[i],
							 .binary = { NO_NUMBER, NO_NUMBER },
							 .is_on = { true, true } }))
			return false;
	forget_lopsided_files(diff);
	if (!forget_lopsided_names(diff))
		return false;
	for (size_t i = 0; i < COUNT_OF(rounds); i++)
		if (!match(diff, rounds[i], false))
			return false;
	return match(diff, rounds[0], true);
}
