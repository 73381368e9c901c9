#include "unwind/frame_chain.h"

#include "unwind/switches.h"
#include "unwind/tables.h"
#include "unwind/untabled.h"

/* What the frame pointer is worth at some address. */
enum link {
	LINK_UNMAPPED, /* the address is no code */
	LINK_BROKEN,   /* it is an outer frame's, or may hold anything */
	LINK_SOUND,    /* it points to this function's frame record */
	LINK_SKIPS,    /* it is Go without a frame, whose caller has a record */
	LINK_UNTABLED, /* the code has no tables to say */
	LINK_LAST,     /* nothing of the program lies beyond */
	LINK_PLANTED,  /* likewise, and it is no frame */
};

static bool is_first_call(const struct architecture *architecture, const struct binary *binary,
			  const struct image *image, uint64_t place)
{
	uint64_t address;

	return architecture->follows_first_call && image &&
	       (starts_with(binary->name, "libc.so.") || starts_with(binary->name, "libc-2.")) &&
	       image_address_of(image, place, &address) &&
	       architecture->follows_first_call(image, address + 1);
}

static bool is_go(struct image *image, uint64_t place)
{
	const struct go_table *go = tables_of_go(image);
	struct go_function function;
	uint64_t address;

	return go && image_address_of(image, place, &address) &&
	       go_table_find(go, address, &function);
}

/* GCC realigns a stack by making a record with a copy of the return address. */
static bool row_has_record(const struct architecture *architecture, const struct row *row)
{
	return !row->is_signal_frame &&
	       (row->frame_is_expression
			? row->columns[architecture->frame_register].how == RECOVER_AT_EXPRESSION &&
				  row->columns[architecture->return_column].how == RECOVER_AT_OFFSET
			: row->frame_register == architecture->frame_register);
}

static enum link find_link(const struct rule_source *source, const struct mapping *mapping,
			   uint64_t address)
{
	const struct architecture *architecture = source->architecture;
	AUTO(image_release) struct image *image = NULL;
	struct row row;
	struct rule rule = rule_find(source, mapping, address, false, &row, &image);

	if (rule.kind == RULE_PLANTED)
		return LINK_PLANTED;
	if (rule.kind == RULE_ENTRY ||
	    is_first_call(architecture, mapping->binary, image, mapping_place(mapping, address)))
		return LINK_LAST;
	if (rule.kind == RULE_NO_TABLES)
		return LINK_UNTABLED;
	if (rule.kind == RULE_FROM_FRAME_POINTER ||
	    (rule.kind == RULE_SWITCH && rule.frame_pointer_slot) ||
	    (rule.kind == RULE_ROW && row_has_record(architecture, &row)))
		return LINK_SOUND;
	if (!architecture->has_link_register && !rule.frame_pointer_slot &&
	    (rule.kind == RULE_SWITCH || (rule.kind == RULE_FROM_STACK_POINTER &&
					  is_go(image, mapping_place(mapping, address)))))
		return LINK_SKIPS;
	if (rule.kind != RULE_FROM_STACK_POINTER)
		return LINK_BROKEN;
	/*
	 * In Go, and with a link register, tables go by the stack pointer even where there is a
	 * record.
	 */
	return rule.frame_pointer_slot == rule.return_slot + 1 &&
			       (architecture->has_link_register ||
				is_go(image, mapping_place(mapping, address)))
		       ? LINK_SOUND
		       : LINK_BROKEN;
}

static enum link link_at(struct link_cache *cache, const struct rule_source *source,
			 const struct walk *walk, uint64_t address)
{
	uint64_t tag = address ^ address_space_salt(walk->space, walk->time);
	size_t slot = tag * 0x9e3779b97f4a7c15 >> (64 - LINK_CACHE_BITS);

	if (unlikely(cache->entries[slot].tag != tag)) {
		const struct mapping *mapping =
			address_space_find(walk->space, address, walk->time);

		if (!mapping)
			return LINK_UNMAPPED;
		cache->entries[slot].tag = tag;
		cache->entries[slot].link =
			source->architecture ? find_link(source, mapping, address) : LINK_BROKEN;
	}
	return (enum link)cache->entries[slot].link;
}

static bool insert_skipped(struct rule_cache *rules, struct walk *walk, uint32_t after)
{
	uint64_t *at = &walk->addresses[after], skipped;

	if (after + 1 == walk->count || walk->count >= walk->limit ||
	    !switch_find_skipped(rules, walk, after ? at[-1] : 0, at[0], at[1], &skipped))
		return false;
	memmove(at + 2, at + 1, (walk->count++ - after - 1) * sizeof(*at));
	at[1] = skipped;
	return true;
}

bool frame_chain_check(struct link_cache *links, struct rule_cache *rules, struct walk *walk,
		       uint32_t first, uint32_t known)
{
	bool is_sound = true;

	for (uint32_t i = first; i < walk->count; i++) {
		enum link link = link_at(links, &rules->source, walk, walk->addresses[i]);

		/*
		 * Past a function without a frame pointer, the kernel follows any words it finds.
		 */
		if (link == LINK_UNMAPPED && i >= known) {
			walk->count = i;
			return false;
		}
		if (link >= LINK_LAST) {
			walk->count = i + (link == LINK_LAST || !i);
			return is_sound;
		}
		if (is_sound && i + 1 >= known && link == LINK_SKIPS)
			is_sound = insert_skipped(rules, walk, i++);
		else if (is_sound && i + 1 >= known && link != LINK_SOUND)
			is_sound = link == LINK_UNTABLED &&
				   untabled_has_record(rules, walk, walk->addresses[i]);
	}
	return false;
}
