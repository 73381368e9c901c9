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

/* Only the new functions are sorted. They are then merged in from the end. */
static bool index_functions(struct jit_code *code)
{
	size_t old = code->by_start.count, added = code->functions.count - old;
	AUTO_FREE struct jit_extent *fresh = calloc(added, sizeof(*fresh));
	uint64_t reach = 0;

	if (!fresh || !vector_extend(&code->by_start, code->functions.count))
		return false;
	for (size_t i = 0; i < added; i++)
		fresh[i] = (struct jit_extent){ .start = code->functions.items[old + i].start,
						.number = (uint32_t)(old + i) };
	qsort(fresh, added, sizeof(*fresh), compare_extents);
	for (struct jit_extent *all = code->by_start.items; added;) {
		struct jit_extent *slot = &all[old + added - 1];

		*slot = old && all[old - 1].start > fresh[added - 1].start ? all[--old]
									   : fresh[--added];
	}
	vector_for_each(extent, &code->by_start) {
		reach = MAX(reach, extent->start + code->functions.items[extent->number].size);
		extent->reach = reach;
	}
	forget_lists(code);
	return true;
}

static size_t count_starting_by(const struct jit_code *code, uint64_t address)
{
	size_t low = 0, high = code->by_start.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (code->by_start.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int compare_ages(const void *first, const void *second, void *context)
{
	const struct jit_function *functions = context;
	uint32_t a = load_u32(first), b = load_u32(second);

	return COMPARE(functions[a].since, functions[b].since) ?: COMPARE(a, b);
}

static bool list_holders(struct jit_code *code, uint64_t address)
{
	struct jit_function *functions = code->functions.items;
	const struct jit_extent *extents = code->by_start.items;
	bool has_dated = false;
	size_t count = 0;

	if (code->listed.count > LISTED_LIMIT)
		forget_lists(code);
	size_t head = code->listed.count;

	if (!vector_push(&code->listed, 0))
		return false;
	for (size_t i = count_starting_by(code, address);
	     i-- > 0 && extents[i].reach > address && count <= HOLDER_LIMIT;) {
		uint32_t number = extents[i].number;

		if (address - extents[i].start >= functions[number].size)
			continue;
		if (functions[number].since != JIT_UNDATED && !has_dated) {
			has_dated = true;
			code->listed.count = head + 1;
			count = 0;
		}
		if (has_dated && functions[number].since == JIT_UNDATED)
			continue;
		if (!vector_push(&code->listed, number))
			return false;
		count++;
	}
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
	map_release(&code->lists);
	vector_release(&code->listed);
}
