#include "symbol/named_binaries.h"

#include <sys/resource.h>

/* A binary with jobs holds descriptors that its store cannot take back, so few have any. */
enum {
	EARLY_BINARY_LIMIT = 128,
	DESCRIPTORS_PER_EARLY_BINARY = 16,
	UNTOUCHED_DESCRIPTORS = 128
};

static struct binary_store *store_of(const struct named_binaries *set)
{
	return set->locations->processes->binaries;
}

static struct named_binary *entry_of(struct named_binaries *set, struct binary *binary)
{
	if (!vector_extend(&set->all, binary->index + (size_t)1))
		return NULL;
	struct named_binary **named = &set->all.items[binary->index];

	if (*named || !(*named = malloc(sizeof(**named))))
		return *named;
	const struct sources sources = { .store = store_of(set),
					 .binary = binary,
					 .jit = &set->locations->jit,
					 .options = { true, true, set->dwarf.texts } };

	**named = (struct named_binary){
		.names = { .store = sources.store, .binary = binary, .jit = sources.jit },
		.labels = { .texts = set->dwarf.texts, .binary = binary },
		.sources = sources,
		.full_sources = sources,
	};
	return *named;
}

/* A recording may have gone on to map a copy of the binary that has more names. */
static void discard_if_outdone(struct named_binary *named)
{
	struct names *names = &named->names;
	AUTO(image_release) struct image *first = take(named->image);
	AUTO(image_release)
	struct image *richest = binary_store_richest_image(names->store, names->binary);

	if (richest && richest->stamp != first->stamp) {
		names_release(names);
		*names = (struct names){ .store = names->store,
					 .binary = names->binary,
					 .jit = names->jit };
		sources_release(&named->sources);
	}
}

static void wait_for_jobs(struct named_binaries *set)
{
	if (likely(!set->is_busy))
		return;
	jobs_finish(&set->jobs);
	set->is_busy = false;
	binary_store_hold_warnings(store_of(set), false);
	vector_for_each(named, &set->all)
		if (*named && (*named)->image)
			discard_if_outdone(*named);
}

static bool add_job(struct named_binaries *set, void (*run)(void *argument), void *argument)
{
	if (!set->is_busy)
		binary_store_hold_warnings(store_of(set), true);
	set->is_busy = true;
	return jobs_add(&set->jobs, run, argument);
}

struct named_binary *named_binaries_find(struct named_binaries *set, struct binary *binary)
{
	wait_for_jobs(set);
	struct named_binary *named = entry_of(set, binary);

	if (named)
		named->sources.options = set->dwarf;
	return named;
}

static void load_names(void *argument)
{
	struct names *names = argument;

	shortage_check(binary_store_search(names->store)->shortage, names_load(names));
}

static void open_sources(void *argument)
{
	struct named_binary *named = argument;

	shortage_check(binary_store_search(named->sources.store)->shortage,
		       sources_open(&named->sources, named->first_place));
}

static bool lacks_frames(const struct named_binaries *set, const struct location *location)
{
	return (set->dwarf.calls || set->dwarf.lines) && binary_has_file(location->binary) &&
	       !stored_frames_find(set->stored, location->binary, location->place);
}

static bool has_room_for_another(const struct named_binaries *set)
{
	struct rlimit limit;

	return set->early_count < EARLY_BINARY_LIMIT && !getrlimit(RLIMIT_NOFILE, &limit) &&
	       limit.rlim_cur >=
		       UNTOUCHED_DESCRIPTORS + DESCRIPTORS_PER_EARLY_BINARY * set->early_count;
}

/* Whether jobs may read the binary's file. */
static bool hold_image(struct named_binaries *set, struct named_binary *named)
{
	if (!named->image && has_room_for_another(set) &&
	    (named->image = binary_store_richest_image(store_of(set), named->names.binary)))
		set->early_count++;
	return named->image;
}

static bool foresee(struct named_binaries *set, const struct location *location)
{
	struct binary *binary = location->binary;
	struct named_binary *named = entry_of(set, binary);

	if (!named)
		return false;
	const bool wants_names = !named->names_are_taken && !named->stored.symbols.count &&
				 names_are_due(&named->names);
	const bool wants_sources = !named->sources_are_taken && !named->sources.has_sought_go &&
				   lacks_frames(set, location);

	named->names_are_taken = true;
	if (likely(!wants_names && !wants_sources))
		return true;
	if (binary_has_file(binary) && !hold_image(set, named)) {
		named->sources_are_taken = true;
		return true;
	}
	if (wants_sources) {
		named->sources_are_taken = true;
		named->sources.options = set->dwarf;
		named->first_place = location->place;
	}
	return (!wants_sources || add_job(set, open_sources, named)) &&
	       (!wants_names || add_job(set, load_names, &named->names));
}

bool named_binaries_foresee(struct named_binaries *set)
{
	if (jobs_width(&set->jobs) == 1)
		return true;
	for (; set->foreseen < set->locations->all.count; set->foreseen++)
		if (!foresee(set, &set->locations->all.items[set->foreseen]))
			return false;
	return true;
}

static bool decode_units(struct named_binaries *set)
{
	bool is_expected = false;

	for (; set->prepared < set->locations->all.count; set->prepared++) {
		const struct location *location = &set->locations->all.items[set->prepared];
		struct sources *sources = &set->all.items[location->binary->index]->sources;

		if (!sources_use_dwarf(sources, location->place) || !lacks_frames(set, location))
			continue;
		if (!inlines_expect(sources->dwarf, location->place))
			return false;
		is_expected = true;
	}
	for (size_t i = 0; is_expected && i < set->all.count; i++) {
		struct inlines *dwarf = set->all.items[i] ? set->all.items[i]->sources.dwarf : NULL;

		for (size_t left = dwarf ? inlines_plan(dwarf, jobs_width(&set->jobs)) : 0; left--;)
			if (!add_job(set, inlines_decode, dwarf))
				return false;
	}
	return true;
}

bool named_binaries_prepare(struct named_binaries *set)
{
	if (jobs_width(&set->jobs) == 1)
		return true;
	bool has_memory = named_binaries_foresee(set);

	wait_for_jobs(set);
	has_memory = has_memory && decode_units(set);
	wait_for_jobs(set);
	return has_memory;
}

void named_binaries_release(struct named_binaries *set)
{
	jobs_drop(&set->jobs);
	if (set->is_busy)
		binary_store_hold_warnings(store_of(set), false);
	vector_for_each(entry, &set->all) {
		struct named_binary *named = *entry;

		if (!named)
			continue;
		image_release(&named->image);
		symbol_table_release(&named->stored);
		names_release(&named->names);
		symbol_labels_release(&named->labels);
		sources_release(&named->sources);
		sources_release(&named->full_sources);
		free(named);
	}
	vector_release(&set->all);
}
