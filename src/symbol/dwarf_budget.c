#include "symbol/dwarf_budget.h"

#include <sys/auxv.h>

#include "base/file.h"
#include "base/thread.h"
#include "binary/debug_file.h"

/* Bytes of DWARF. A megabyte of it takes from 2 ms in C to 13 ms in Rust. */
#define AT_FIRST (5 * MIB)
#define EACH_SECOND (1 * MIB)
#define AT_MOST (32 * MIB)

enum {
	/* A compressed byte unpacks to about three, and unpacking outweighs all other work. */
	COMPRESSED_WEIGHT = 16
};

struct candidate {
	struct binary *binary;
	size_t places;
};

static int by_falling_places(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;

	return COMPARE(b->places, a->places) ?: COMPARE(a->binary->index, b->binary->index);
}

/*
 * A recorder may have privileges, and libdw is not safe from a hostile file. A container's files
 * are a stranger's whoever owns them, so the file must lie at `path` in the recorder's own view.
 */
static bool is_trusted(const struct dwarf_budget *budget, const struct image *image,
		       const char *path)
{
	AUTO_CLOSE int fd = file_open_through(NULL, path, LINKS_TRUSTED);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || file_stamp(&status) != image->stamp)
		return false;
	return !status.st_uid || (!getauxval(AT_SECURE) && (status.st_uid == geteuid() ||
							    status.st_uid == budget->trusted_user));
}

/* What reading a binary's DWARF would take. */
struct bill {
	const struct dwarf_budget *budget;
	uint64_t cost;
	bool has_stranger;
};

/* A debug_file_test that accepts no file, and so is offered all. */
static bool add_file(struct image *file, void *context)
{
	struct bill *bill = context;

	vector_for_each(section, &file->sections) {
		const uint64_t size = MIN(section->size, AT_MOST + 1);

		if (starts_with(section->name, ".zdebug_"))
			bill->cost += size * COMPRESSED_WEIGHT;
		else if (starts_with(section->name, ".debug_"))
			bill->cost += section->compressed ? size * COMPRESSED_WEIGHT : size;
	}
	return false;
}

static bool add_other_file(struct image *file, void *context)
{
	struct bill *bill = context;

	bill->has_stranger |= !is_trusted(bill->budget, file, file->path);
	return add_file(file, bill);
}

/* UINT64_MAX if there is no DWARF that may be read. Only the DWARF itself tells of .dwo files. */
static uint64_t cost_of(const struct dwarf_budget *budget, struct binary_store *store,
			struct binary *binary)
{
	AUTO(image_release) struct image *image = binary_store_richest_image(store, binary);
	const struct search *search = binary_store_search(store);
	struct bill bill = { .budget = budget };

	if (!image || image->container_files || !is_trusted(budget, image, binary->path))
		return UINT64_MAX;
	AUTO(image_release) struct image *debug = debug_file_find(search, image, ".debug_info");

	if (!debug)
		return UINT64_MAX;
	(debug == image ? add_file : add_other_file)(debug, &bill);
	debug_file_list_packages(search, image, add_other_file, &bill);
	if (bill.cost <= AT_MOST && debug_file_is_partial(debug)) {
		AUTO(image_release)
		struct image *shared = debug_file_find_shared(search, image, debug);

		if (!shared)
			return UINT64_MAX;
		add_other_file(shared, &bill);
	}
	return bill.has_stranger ? UINT64_MAX : bill.cost;
}

bool dwarf_budget_choose(const struct dwarf_budget *budget, struct binary_store *store,
			 const struct locations *sampled, struct map *chosen)
{
	AUTO_VECTOR VECTOR(struct candidate) candidates = { 0 };
	uint64_t left =
		MIN(AT_MOST, AT_FIRST + budget->duration / (SECOND / 1000) * (EACH_SECOND / 1000));

	for (uint32_t index = 0; index < sampled->by_binary.count; index++) {
		const struct candidate candidate = { binary_store_at(store, index),
						     sampled->by_binary.items[index].count };

		if (candidate.places && candidate.binary->kind == BINARY_FILE &&
		    !vector_push(&candidates, candidate))
			return false;
	}
	vector_sort(&candidates, by_falling_places);
	vector_for_each(candidate, &candidates) {
		const uint64_t cost = cost_of(budget, store, candidate->binary);

		if (cost > left)
			continue;
		left -= cost;
		if (!map_set_number(chosen, candidate->binary->index, 1))
			return false;
	}
	return true;
}
