#include "unwind/calls.h"

#include "unwind/shapes.h"
#include "unwind/tables.h"

enum {
	GO_WRAPPER_LIMIT = 128
};

/* A program's stubs lead to libraries. A library's may lead back to itself. */
static bool is_program(const struct binary *binary, const struct image *image)
{
	return image_section(image, ".interp") && !strstr(binary->name, ".so");
}

static bool find_go_function(struct image *image, uint64_t address, struct go_function *function)
{
	const struct go_table *go = tables_of_go(image);

	return go && go_table_find(go, address, function);
}

static bool find_function(struct image *image, uint64_t address, uint64_t *start, uint64_t *size)
{
	struct go_function function;

	if (!find_go_function(image, address, &function))
		return tables_find_function(image, address, start, size);
	*start = function.entry;
	*size = function.end - function.entry;
	return true;
}

/* Go's compiler makes tail calls only in wrappers, which are short. */
static bool may_leave(struct code code, struct image *image, uint64_t start, uint64_t size)
{
	struct go_function function;

	return (size <= GO_WRAPPER_LIMIT || !find_go_function(image, start, &function) ||
		function.flags & GO_ASSEMBLY) &&
	       code_may_jump_out(code, start, size);
}

static bool may_have_called(const struct rule_source *source, const struct walk *walk,
			    uint64_t call, uint64_t within)
{
	const struct mapping *caller = address_space_find(walk->space, call, walk->time);
	const struct mapping *callee = address_space_find(walk->space, within, walk->time);
	AUTO(image_release) struct image *image = rule_image_of(source, caller, &call);
	const struct code code = { source->architecture, image, 0 };
	uint64_t target, start, size;

	if (!image || !callee || !code_find_callee(code, call + 1, &target))
		return caller;
	const bool is_local = callee->binary == caller->binary &&
			      image_address_of(image, mapping_place(callee, within), &within);

	if (code_linkage_table(image, target))
		return !is_local || !is_program(caller->binary, image);
	return !find_function(image, target, &start, &size) || start != target ||
	       (is_local && within - start < size) || may_leave(code, image, start, size);
}

bool call_is_possible(struct rule_cache *cache, const struct walk *walk, uint64_t call,
		      uint64_t within)
{
	const uint64_t tag = hash_u64(call ^ address_space_salt(walk->space, walk->time)) + within;
	struct cached_rule *entry = rule_cache_entry(cache, tag);

	if (entry->tag != tag) {
		entry->tag = tag;
		entry->answer = may_have_called(&cache->source, walk, call, within);
	}
	return entry->answer;
}

uint64_t call_function_of(struct rule_cache *cache, const struct walk *walk, uint64_t address)
{
	uint64_t own = address, start, size;
	AUTO(image_release)
	struct image *image = rule_image_of(
		&cache->source, address_space_find(walk->space, address, walk->time), &own);

	return image && find_function(image, own, &start, &size) ? address - (own - start)
								 : address;
}

/* Go names a closure after the function that makes it. */
bool call_may_have_passed(struct rule_cache *cache, const struct walk *walk, uint64_t call,
			  uint64_t within)
{
	const uint64_t distance = within - call;
	AUTO(image_release)
	struct image *image = rule_image_of(
		&cache->source, address_space_find(walk->space, call, walk->time), &call);
	struct go_function maker, closure;

	return !image || !find_go_function(image, call, &maker) ||
	       !find_go_function(image, call + distance, &closure) ||
	       !strstr(closure.name, ".func") || starts_with(closure.name, maker.name);
}
