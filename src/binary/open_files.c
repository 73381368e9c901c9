/* The files of a store's binaries: holding a bounded number open, and noticing when one changes. */
#include <sys/resource.h>

#include "binary/edition.h"
#include "binary/locate.h"
#include "binary/store.h"

enum {
	/* Beyond this many, the file unused for longest is closed. Its path may find it again. */
	OPEN_IMAGE_LIMIT = 768,
	/* The limit falls so as to leave these for other work, but not below the next. */
	SPARE_DESCRIPTORS = 16,
	LEAST_OPEN_IMAGES = 4,

	/* Copies of one build that are tried for better names. */
	TWIN_LIMIT = 16,

	/* The largest file that is copied into memory, and the most of them together. */
	DETACHED_FILE_LIMIT = 32 << 20,
	DETACHED_LIMIT = 256 << 20,
	/* The same with the members of archives, which can be read in no other way. */
	MEMBERS_LIMIT = 1 << 30,
};

/* The kernel hands out the lowest free number, so a high one shows that few are left. */
static bool is_among_last_descriptors(int fd)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_NOFILE, &limit) &&
	       (rlim_t)fd + SPARE_DESCRIPTORS >= limit.rlim_cur;
}

void binary_store_tell_troubles(struct binary_store *store, const struct log *log)
{
	jit_files_tell_refusal(store->jit_files, log);
	if (!store->shortage.lacked_descriptors || store->told_of_descriptors)
		return;
	store->told_of_descriptors = true;
	log_warning(
		log,
		"descriptors ran out, so stacks may be cut and names missing: raise the limit (ulimit -n)");
}

void binary_store_tell_reader(struct binary_store *store)
{
	if (store->log.write && !store->holds_warnings)
		binary_store_tell_troubles(store, &store->log);
}

void binary_store_hold_warnings(struct binary_store *store, bool holds)
{
	if (store->live)
		return;
	store->holds_warnings = holds;
	debuginfod_hold_warning(store->search.servers, holds);
	binary_store_tell_reader(store);
}

void binary_store_tell_of_change(struct binary_store *store, const char *path)
{
	log_warning(
		&store->log,
		"%s changed while it was being read, so some inlined frames and lines are missing: put it back, and read again",
		path);
}

void open_files_close(struct binary_store *store, size_t position)
{
	struct image **image = &store->open.items[position]->image;

	store->detached_size -= (*image)->real_path ? (*image)->file_size : 0;
	image_release(image);
	store->open.items[position] = store->open.items[--store->open.count];
}

void open_files_add(struct binary_store *store, struct binary *binary, struct image *image)
{
	if (!image) {
		shortage_note_unopened(&store->shortage);
		return;
	}
	const size_t copied = image->real_path ? image->file_size : 0;

	if (copied && store->detached_size + copied > MEMBERS_LIMIT) {
		binary->absence = ABSENCE_MISSING;
		image_release(&image);
		return;
	}
	if (is_among_last_descriptors(image->fd))
		store->open_limit = MAX(store->open.count, LEAST_OPEN_IMAGES);
	if (store->open.count >= (store->open_limit ?: OPEN_IMAGE_LIMIT)) {
		size_t oldest = 0;

		for (size_t i = 1; i < store->open.count; i++)
			if (store->open.items[i]->last_use < store->open.items[oldest]->last_use)
				oldest = i;
		open_files_close(store, oldest);
	}
	if (!shortage_check(&store->shortage, vector_push(&store->open, binary))) {
		image_release(&image);
		return;
	}
	store->detached_size += copied;
	binary->image = image;
	binary->absence = image->is_pe ? ABSENCE_NOT_ELF : ABSENCE_NONE;
	binary->is_assembly = image->is_pe;
	binary->is_sampled = false;
}

void binary_store_next_round(struct binary_store *store)
{
	pthread_mutex_lock(&store->lock);
	store->round++;
	pthread_mutex_unlock(&store->lock);
}

static void close_if_changed(struct binary_store *store, struct binary *binary)
{
	const bool is_due = binary->image && binary->checked_in != store->round;

	binary->checked_in = store->round;
	if (!is_due || image_is_intact(binary->image))
		return;
	size_t position = 0;

	while (store->open.items[position] != binary)
		position++;
	open_files_close(store, position);
}

/* Package managers put a new file in the old one's place, which leaves ours as it is. */
static bool may_be_overwritten(const char *path)
{
	static const char *const managed[] = { "/usr/", "/lib", "/bin/", "/sbin/", "/nix/" };

	for (size_t i = 0; i < COUNT_OF(managed); i++)
		if (starts_with(path, managed[i]))
			return starts_with(path, "/usr/local/");
	return !ends_with(path, " (deleted)");
}

static void keep_safe(struct binary_store *store, struct binary *binary)
{
	struct image *image = binary->image;

	if (!store->live || !image || binary->is_sampled)
		return;
	binary->is_sampled = true;
	if (binary->kind == BINARY_FILE && !image->real_path && may_be_overwritten(binary->path) &&
	    image->file_size <= DETACHED_FILE_LIMIT &&
	    store->detached_size + image->file_size <= DETACHED_LIMIT && image_detach(image))
		store->detached_size += image->file_size;
}

void binary_store_note_sampled(struct binary_store *store, struct binary *binary)
{
	pthread_mutex_lock(&store->lock);
	keep_safe(store, binary);
	pthread_mutex_unlock(&store->lock);
}

static struct image *hold_file(struct binary_store *store, struct binary *binary, bool is_pe)
{
	pthread_mutex_lock(&store->lock);
	close_if_changed(store, binary);
	if (!binary->image && (!binary->absence || (is_pe && binary->is_assembly)) &&
	    binary_has_file(binary)) {
		binary->is_assembly = false;
		errno = 0;
		open_files_add(store, binary,
			       locate_by_path(binary, &store->search, &binary->absence));
	}
	keep_safe(store, binary);
	binary->last_use = ++store->uses;
	struct image *image = binary->is_assembly == is_pe ? image_hold(binary->image) : NULL;

	pthread_mutex_unlock(&store->lock);
	binary_store_tell_reader(store);
	return image;
}

struct image *binary_store_image(struct binary_store *store, struct binary *binary)
{
	return hold_file(store, binary, false);
}

struct image *binary_store_assembly(struct binary_store *store, struct binary *binary)
{
	return hold_file(store, binary, true);
}

static struct binary *next_twin(struct binary_store *store, const struct binary *binary,
				const struct binary *after)
{
	pthread_mutex_lock(&store->lock);
	struct binary *twin = after ? after->twin
				    : map_pointer(&store->by_build_id,
						  hash_bytes(binary->build_id.bytes, BUILD_ID_MAX));

	pthread_mutex_unlock(&store->lock);
	return twin;
}

struct image *binary_store_richest_image(struct binary_store *store, struct binary *binary)
{
	AUTO(image_release) struct image *own = binary_store_image(store, binary);

	if (!binary->build_id.size || (own && image_section(own, ".symtab")))
		return take(own);
	struct binary *twin = next_twin(store, binary, NULL);

	for (int tries = TWIN_LIMIT; twin && tries--; twin = next_twin(store, binary, twin)) {
		AUTO(image_release)
		struct image *other = twin == binary ? NULL : binary_store_image(store, twin);

		if (other && (!own || image_section(other, ".symtab")) &&
		    build_id_equal(&other->build_id, &binary->build_id) &&
		    edition_fits(own ? edition_of(own) : binary->edition, other))
			return take(other);
	}
	return take(own);
}
