#include "symbol/jit_code.h"

#define NAMES_LIMIT (1024 * MIB)

enum {
	FUNCTION_LIMIT = 1 << 24,
	HOLDER_LIMIT = 1 << 16, /* an address that more functions claim has no name */
	LISTED_LIMIT = 1 << 22	/* beyond this, the lists are forgotten and made again */
};

static bool has_room_for(const struct jit_code *code, uint64_t start, uint64_t size)
{
	return size && size <= UINT32_MAX && size <= UINT64_MAX - start &&
	       code->functions.count < FUNCTION_LIMIT;
}

static bool add_named(struct jit_code *code, struct jit_function function, uint64_t size,
		      const char *name, size_t name_length)
{
	if (!has_room_for(code, function.start, size) || !name_length ||
	    code->names.size > NAMES_LIMIT)
		return true;
	function.size = (uint32_t)size;
	function.name = (uint32_t)code->names.size;
	buffer_add(&code->names, name, name_length);
	buffer_add_zeros(&code->names, 1);
	return !code->names.failed && vector_push(&code->functions, function);
}

bool jit_code_add(struct jit_code *code, uint64_t start, uint64_t size, uint64_t since,
		  const char *name, size_t name_length)
{
	return add_named(code,
			 (struct jit_function){
				 .start = start, .since = since, .written = MAP_WINDOW_UNKNOWN },
			 size, name, name_length);
}

bool jit_code_add_line(struct jit_code *code, uint64_t start, uint64_t size,
		       struct map_window written, const char *name, size_t name_length)
{
	if (code->wanted && !symbol_table_starts_in(code->wanted, start, size))
		return true;
	return add_named(
		code,
		(struct jit_function){ .start = start, .since = JIT_UNDATED, .written = written },
		size, name, name_length);
}

bool jit_code_add_again(struct jit_code *code, uint64_t start, uint64_t size, uint64_t since,
			size_t number)
{
	struct jit_function function = { start, since, MAP_WINDOW_UNKNOWN, (uint32_t)size,
					 code->functions.items[number].name };

	return !has_room_for(code, start, size) || vector_push(&code->functions, function);
}

static void forget_lists(struct jit_code *code)
{
	map_release(&code->lists);
	code->listed.count = 0;
}

static int compare_extents(const void *a, const void *b)
{
	return COMPARE(((const struct jit_extent *)a)->start,
		       ((const struct jit_extent *)b)->start);
}

/*
 * Sets `reach` throughout the subtree of the extents from `low` up to `high`. Returns its root's.
 */
static uint64_t compute_reach(struct jit_code *code, size_t low, size_t high)
{
	if (low == high)
		return 0;
	const size_t middle = low + (high - low) / 2;
	struct jit_extent *root = &code->by_start.items[middle];
	uint64_t left = compute_reach(code, low, middle),
		 right = compute_reach(code, middle + 1, high);

	root->reach = root->start + code->functions.items[root->number].size;
	return root->reach = MAX(root->reach, MAX(left, right));
}

/* The new functions become a run, which absorbs the earlier runs that are not much longer. */
static bool index_functions(struct jit_code *code)
{
	const size_t indexed = code->by_start.count, end = code->functions.count;
	size_t start = indexed;

	if (!vector_extend(&code->by_start, end))
		return false;
	for (size_t i = indexed; i < end; i++)
		code->by_start.items[i] =
			(struct jit_extent){ .start = code->functions.items[i].start,
					     .number = (uint32_t)i };
	while (code->run_count &&
	       start - code->run_bounds[code->run_count - 1] <= 2 * (end - start))
		start = code->run_bounds[--code->run_count];
	code->run_bounds[++code->run_count] = (uint32_t)end;
	qsort(code->by_start.items + start, end - start, sizeof(struct jit_extent),
	      compare_extents);
	compute_reach(code, start, end);
	forget_lists(code);
	return true;
}

static int compare_ages(const void *first, const void *second, void *context)
{
	const struct jit_function *functions = context;
	uint32_t a = load_u32(first), b = load_u32(second);

	return COMPARE(functions[a].since, functions[b].since) ?: COMPARE(a, b);
}

/* The list that is being built at the end of `listed`. */
struct holder_search {
	uint64_t address;
	size_t first; /* the index in `listed` of its first number */
	bool has_dated;
};

/* Dated functions take precedence over the lines of a perf map. */
static bool add_holder(struct jit_code *code, struct holder_search *search, uint32_t number)
{
	const bool is_dated = code->functions.items[number].since != JIT_UNDATED;

	if (is_dated && !search->has_dated) {
		search->has_dated = true;
		code->listed.count = search->first;
	}
	return is_dated != search->has_dated || vector_push(&code->listed, number);
}

static bool search_subtree(struct jit_code *code, struct holder_search *search, size_t low,
			   size_t high)
{
	while (low < high && code->listed.count - search->first <= HOLDER_LIMIT) {
		const size_t middle = low + (high - low) / 2;
		const struct jit_extent *root = &code->by_start.items[middle];

		if (root->reach <= search->address)
			break;
		if (root->start <= search->address) {
			bool holds = search->address - root->start <
				     code->functions.items[root->number].size;

			if (!search_subtree(code, search, middle + 1, high) ||
			    (holds && !add_holder(code, search, root->number)))
				return false;
		}
		high = middle;
	}
	return true;
}

static bool list_holders(struct jit_code *code, uint64_t address)
{
	struct jit_function *functions = code->functions.items;

	if (code->listed.count > LISTED_LIMIT)
		forget_lists(code);
	const size_t head = code->listed.count;
	struct holder_search search = { .address = address, .first = head + 1 };

	if (!vector_push(&code->listed, 0))
		return false;
	for (size_t run = code->run_count; run-- > 0;)
		if (!search_subtree(code, &search, code->run_bounds[run],
				    code->run_bounds[run + 1]))
			return false;
	size_t count = code->listed.count - search.first;

	if (count > HOLDER_LIMIT)
		code->listed.count = head + 1;
	count = code->listed.count - head - 1;
	qsort_r(code->listed.items + head + 1, count, sizeof(uint32_t), compare_ages, functions);
	code->listed.items[head] = (uint32_t)count;
	return map_set_number(&code->lists, address, head + 1);
}

bool jit_code_holders(struct jit_code *code, uint64_t address, struct jit_holders *holders)
{
	*holders = (struct jit_holders){ 0 };
	if (!code->functions.count)
		return true;
	if ((code->by_start.count != code->functions.count && !index_functions(code)) ||
	    (!map_number(&code->lists, address) && !list_holders(code, address)))
		return false;
	const uint32_t *numbers = code->listed.items + map_number(&code->lists, address);

	*holders = (struct jit_holders){ numbers, numbers[-1] };
	return true;
}

bool jit_code_agrees(const struct jit_code *code, struct jit_holders holders)
{
	const struct jit_function *functions = code->functions.items;

	for (uint32_t i = 1; i < holders.count; i++)
		if (functions[holders.numbers[i]].name != functions[holders.numbers[0]].name &&
		    strcmp(jit_function_name(code, &functions[holders.numbers[i]]),
			   jit_function_name(code, &functions[holders.numbers[0]])) != 0)
			return false;
	return holders.count;
}

struct jit_holders jit_holders_from(struct jit_holders holders, size_t number)
{
	while (holders.count && *holders.numbers < number) {
		holders.numbers++;
		holders.count--;
	}
	return holders;
}

/*
 * The last line that is known to have been written by `time` holds, unless a later one may have
 * been. A JIT may describe code that is running already, so the lines that were seen first also
 * stand for all time before.
 */
static bool choose_line(const struct jit_code *code, struct jit_holders lines, uint64_t time,
			uint32_t *number)
{
	const struct jit_function *functions = code->functions.items;
	uint32_t low = 0, high = lines.count;

	if (!lines.count)
		return false;
	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;
		uint64_t by = functions[lines.numbers[middle]].written.by;

		if (by <= time && by != UINT64_MAX)
			low = middle;
		else
			high = middle;
	}
	*number = lines.numbers[low];
	while (high < lines.count &&
	       (functions[lines.numbers[high]].written.after <= time ||
		functions[lines.numbers[high]].written.by == functions[*number].written.by))
		high++;
	return jit_code_agrees(code, (struct jit_holders){ lines.numbers + low, high - low });
}

bool jit_code_choose(const struct jit_code *code, struct jit_holders holders, uint64_t time,
		     uint32_t *number)
{
	const struct jit_function *functions = code->functions.items;
	uint32_t low = 0, high = holders.count;

	if (!holders.count)
		return false;
	if (jit_holders_are_lines(code, holders))
		return choose_line(code, jit_holders_from(holders, code->first_current), time,
				   number);
	/*
	 * A JIT may describe code that is running already, so the first also holds before its time.
	 */
	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (functions[holders.numbers[middle]].since <= time)
			low = middle;
		else
			high = middle;
	}
	*number = holders.numbers[low];
	return (time != JIT_OTHER_CLOCK && functions[*number].since != JIT_OTHER_CLOCK) ||
	       jit_code_agrees(code, holders);
}

void jit_code_release(struct jit_code *code)
{
	vector_release(&code->functions);
	buffer_release(&code->names);
	vector_release(&code->by_start);
	code->run_count = 0;
	map_release(&code->lists);
	vector_release(&code->listed);
}
