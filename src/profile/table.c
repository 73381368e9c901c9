#include "profile/table.h"

#include "profile/groups.h"

struct entry {
	struct ringtap_row row;
	uint32_t group;
	bool is_left_out;
	/* The last to add to its total, which recursion must not repeat. */
	const struct bucket *counted;
};

struct ringtap_table {
	VECTOR(struct entry) entries;
};

struct builder {
	const struct ringtap_profile *profile;
	struct ringtap_table *table;
	struct groups groups;
	struct row_choice choice;
	struct intern_table attribute_sets; /* with only the fields that the keys cover */
	struct map entry_numbers;	    /* attributes and group -> index + 1 */
};

static void builder_release(struct builder *builder)
{
	ringtap_table_free(builder->table);
	groups_release(&builder->groups);
	intern_release(&builder->attribute_sets);
	map_release(&builder->entry_numbers);
}

static struct entry *entry_of(struct builder *builder, uint32_t set_number, uint32_t group)
{
	struct ringtap_table *table = builder->table;
	uint64_t key = pair_key(set_number, group);
	uintptr_t number = map_number(&builder->entry_numbers, key);

	if (number)
		return &table->entries.items[number - 1];
	const struct attributes *attributes = intern_at(&builder->attribute_sets, set_number);
	struct entry entry = {
		.row = { .comm = attributes->comm,
			 .pid = attributes->pid,
			 .tid = attributes->tid,
			 .cpu = attributes->cpu },
		.group = group,
		.is_left_out = builder->choice.keeps &&
			       !builder->choice.keeps(builder->choice.context,
						      builder->groups.examples.items[group]),
	};

	for (size_t i = 0; i < RINGTAP_FIELD_KEY_LIMIT; i++)
		entry.row.fields[i] = attributes->fields[i] ?: "-";
	if (!vector_push(&table->entries, entry) ||
	    !map_set_number(&builder->entry_numbers, key, table->entries.count))
		return NULL;
	return vector_last(&table->entries);
}

static bool add_bucket(struct builder *builder, const struct bucket *bucket)
{
	const struct trie_node *stacks = builder->profile->stacks.nodes.items;
	const uint32_t keys = builder->groups.keys;
	struct attributes attributes = {
		.comm = keys & RINGTAP_KEY_COMM ? bucket->attributes->comm : "",
		.pid = keys & RINGTAP_KEY_PID ? bucket->attributes->pid : -1,
		.tid = keys & RINGTAP_KEY_TID ? bucket->attributes->tid : -1,
		.cpu = keys & RINGTAP_KEY_CPU ? bucket->attributes->cpu : -1,
	};
	uint32_t set_number;
	bool is_innermost = true;

	for (size_t i = 0; i < RINGTAP_FIELD_KEY_LIMIT; i++)
		if (keys & (uint32_t)RINGTAP_KEY_FIELD << i)
			attributes.fields[i] = bucket->attributes->fields[i];
	if (!intern(&builder->attribute_sets, &attributes, sizeof(attributes), &set_number))
		return false;
	for (uint32_t stack = bucket->stack; stack; stack = stacks[stack].parent) {
		struct grouped groups = groups_find(&builder->groups, stacks[stack].label);

		if (!groups.count)
			return false;
		for (uint32_t i = 0; i < groups.count; i++) {
			struct entry *entry = entry_of(builder, set_number, groups.items[i]);

			if (!entry)
				return false;
			if (entry->is_left_out)
				continue;
			if (is_innermost)
				cost_add(&entry->row.self, bucket->cost);
			is_innermost = false;
			if (entry->counted != bucket)
				cost_add(&entry->row.total, bucket->cost);
			entry->counted = bucket;
		}
	}
	return true;
}

static int compare_entries(const void *first, const void *second)
{
	const struct ringtap_row *a = first, *b = second;

	return COMPARE(b->self.weight, a->self.weight) ?: COMPARE(b->total.weight, a->total.weight)
	       ?: strcmp(a->frame->function, b->frame->function) ?: strcmp(a->comm, b->comm)
	       ?: COMPARE(a->tid, b->tid) ?: strverscmp(a->fields[0], b->fields[0]);
}

static int compare_totals(const void *first, const void *second)
{
	const struct ringtap_row *a = first, *b = second;

	return COMPARE(b->total.weight, a->total.weight) ?: compare_entries(first, second);
}

void ringtap_table_sort(struct ringtap_table *table, enum ringtap_table_order order)
{
	vector_sort(&table->entries,
		    order == RINGTAP_TABLE_BY_TOTAL ? compare_totals : compare_entries);
}

struct ringtap_error *table_of_chosen_rows(struct ringtap_profile *profile, uint32_t event,
					   uint32_t keys, struct row_choice choice,
					   struct ringtap_table **table)
{
	AUTO(builder_release)
	struct builder builder = {
		.profile = profile,
		.table = calloc(1, sizeof(**table)),
		.groups = { .symbolizer = profile->symbolizer, .keys = keys },
		.choice = choice,
	};
	struct ringtap_error *error = profile_check(profile, event);

	if (error || !builder.table)
		return error ?: error_no_memory();
	vector_for_each(bucket, &profile->buckets)
		if (bucket_is_of(bucket, event) && !add_bucket(&builder, bucket))
			return error_no_memory();
	size_t kept = 0;

	vector_for_each(entry, &builder.table->entries) {
		entry->row.frame = builder.groups.examples.items[entry->group];
		if (!entry->is_left_out)
			builder.table->entries.items[kept++] = *entry;
	}
	builder.table->entries.count = kept;
	vector_sort(&builder.table->entries, compare_entries);
	*table = take(builder.table);
	return NULL;
}

struct ringtap_error *ringtap_table_new(struct ringtap_profile *profile, uint32_t event,
					uint32_t keys, struct ringtap_table **table)
{
	return table_of_chosen_rows(profile, event, keys, (struct row_choice){ 0 }, table);
}

void ringtap_table_free(struct ringtap_table *table)
{
	if (table)
		vector_release(&table->entries);
	free(table);
}

const struct ringtap_row *ringtap_table_row(const struct ringtap_table *table, size_t index)
{
	return index < table->entries.count ? &table->entries.items[index].row : NULL;
}

struct ringtap_cost ringtap_table_cost(const struct ringtap_table *table)
{
	struct ringtap_cost sum = { 0 };

	vector_for_each(entry, &table->entries)
		cost_add(&sum, entry->row.self);
	return sum;
}
