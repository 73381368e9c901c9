#include "unwind/calls.h"

#include "unwind/tables.h"

/* A program's stubs lead to libraries. A library's may lead back to itself. */
static bool is_program(const struct binary *binary, const struct image *image)
{
	return image_section(image, ".interp") && !strstr(binary->name, ".so");
}

static bool may_have_called(const struct rule_source *source, const struct walk *walk,
			    uint64_t call, uint64_t within)
{
	const struct mapping *caller = address_space_find(walk->space, call, walk->time);
	const struct mapping *callee = address_space_find(walk->space, within, walk->time);
	AUTO(image_release)
	struct image *image = caller ? binary_store_image(source->binaries, caller->binary) : NULL;
	uint64_t target, start, size;

	if (!image || !callee || !image_address_of(image, mapping_place(caller, call), &call) ||
	    !source->architecture->find_callee(image, call + 1, &target))
		return true;
	const bool is_local = callee->binary == caller->binary &&
			      image_address_of(image, mapping_place(callee, within), &within);

	if (code_linkage_table(image, target))
		return !is_local || !is_program(caller->binary, image);
	return !tables_find_function(image, target, &start, &size) || start != target ||
	       (is_local && within - start < size) ||
	       source->architecture->may_jump_out(image, start, size);
}

bool call_is_possible(struct rule_cache *cache, const struct walk *walk, uint64_t call,
		      uint64_t within)
{
	const uint64_t tag = hash_u64(call ^ address_space_salt(walk->space, walk->time)) + within;
	struct cached_rule *entry = rule_cache_entry(cache, tag);

	if (entry->tag != tag) {
		entry->tag = tag;
		entry->rule.kind = may_have_called(&cache->source, walk, call, within);
	}
	return entry->rule.kind;
}
