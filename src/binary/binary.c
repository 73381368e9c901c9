/* A store's binaries: one for each key, found again from any mapping of it. */
#include <stdio.h>
#include <sys/utsname.h>

#include "binary/container.h"
#include "binary/edition.h"
#include "binary/locate.h"
#include "binary/store.h"

#define KERNEL_PATH "[kernel.kallsyms]"

/* A JIT may map thousands of pieces of one file, which are not worth a search each. */
enum {
	VAIN_SEARCH_LIMIT = 8
};

/* What tells binaries apart. The inode counts only without a build id. */
struct key {
	uint64_t inode;
	int32_t pid;
	uint32_t kind;
	uint32_t edition;
	uint8_t build_id[BUILD_ID_MAX];
	char path[4096];
};

struct binary_store *binary_store_new(bool live)
{
	AUTO_FREE struct binary_store *store = calloc(1, sizeof(*store));

	if (!store || !(store->jit_files = jit_files_new(live)))
		return NULL;
	pthread_mutex_init(&store->lock, NULL);
	store->search.shortage = &store->shortage;
	store->live = live;
	store->merges_copies = live;
	return take(store);
}

void binary_store_free(struct binary_store *store)
{
	if (!store)
		return;
	vector_for_each(binary, &store->open)
		image_release(&(*binary)->image);
	vector_for_each(binary, &store->binaries)
		free(*binary);
	vector_release(&store->open);
	vector_release(&store->by_key);
	vector_release(&store->binaries);
	vector_release(&store->expected_ids);
	map_release(&store->by_stamp);
	map_release(&store->by_build_id);
	debuginfod_free(store->search.servers);
	intern_release(&store->keys);
	intern_release(&store->expected_paths);
	jit_files_free(store->jit_files);
	arena_release(&store->memory);
	pthread_mutex_destroy(&store->lock);
	free(store);
}

bool binary_store_search_widely(struct binary_store *store, const char *root, const struct log *log)
{
	store->log = *log;
	return (!root || (store->search.root = arena_copy(&store->memory, root, strlen(root)))) &&
	       (store->search.servers = debuginfod_new(log));
}

void binary_store_merge_copies(struct binary_store *store)
{
	store->merges_copies = true;
}

void binary_store_expect_kernel(struct binary_store *store, const char *release,
				const char *machine)
{
	struct utsname ours;

	store->search.on_same_kernel = release && machine && !uname(&ours) &&
				       strcmp(release, ours.release) == 0 &&
				       strcmp(machine, ours.machine) == 0;
}

const struct search *binary_store_search(const struct binary_store *store)
{
	return &store->search;
}

bool binary_store_ran_out_of_memory(const struct binary_store *store)
{
	return store->shortage.ran_out_of_memory;
}

static enum binary_kind kind_of(const struct mapped_file *mapped)
{
	static const char *const anonymous[] = { "//anon", "/dev/zero", "/anon_hugepage", "[heap]",
						 "[anon:", "/SYSV",	"[anon_shmem:" };
	const char *path = mapped->path;

	if (mapped->in_kernel)
		return starts_with(path, "[kernel.") || strstr(path, "vmlinux") ? BINARY_KERNEL
										: BINARY_MODULE;
	for (size_t i = 0; i < COUNT_OF(anonymous); i++)
		if (!*path || starts_with(path, anonymous[i]))
			return BINARY_ANONYMOUS;
	if (strcmp(path, "[vdso]") == 0)
		return BINARY_VDSO;
	return path[0] == '[' ? BINARY_OTHER : BINARY_FILE;
}

/* The position of a path among those expected, with room for its id. */
static bool expect_path(struct binary_store *store, const char *path, uint32_t *number)
{
	if (starts_with(path, KERNEL_PATH))
		path = KERNEL_PATH;
	return intern(&store->expected_paths, path, strlen(path), number) &&
	       vector_extend(&store->expected_ids, (size_t)*number + 1);
}

bool binary_store_expect(struct binary_store *store, const char *path, const struct build_id *id)
{
	uint32_t number;

	pthread_mutex_lock(&store->lock);
	bool stored = expect_path(store, path, &number);

	if (stored)
		store->expected_ids.items[number] = *id;
	pthread_mutex_unlock(&store->lock);
	return stored;
}

/* Some JITs map a memfd or an unlinked file twice, to write through one and run the other. */
static bool may_be_jit(const struct mapped_file *mapped, enum binary_kind kind)
{
	return kind == BINARY_ANONYMOUS ||
	       (kind == BINARY_FILE && !mapped->build_id.size &&
		(ends_with(mapped->path, " (deleted)") || starts_with(mapped->path, "/memfd:")));
}

static struct binary *new_binary(const struct mapped_file *mapped, const struct key *key)
{
	const char *path = key->kind == BINARY_KERNEL ? KERNEL_PATH : mapped->path;
	char jit_path[32];

	if (key->kind == BINARY_ANONYMOUS) {
		snprintf(jit_path, sizeof(jit_path), "/tmp/perf-%d.map", mapped->pid);
		path = jit_path;
	}
	size_t path_size = strlen(path) + 1;
	struct binary *binary = malloc(sizeof(*binary) + path_size);

	if (!binary)
		return NULL;
	path = memcpy(binary + 1, path, path_size);
	const char *slash = strrchr(path, '/');

	*binary = (struct binary){
		.kind = key->kind,
		.path = path,
		.name = key->kind == BINARY_ANONYMOUS ? "[jit]"
			: slash && slash[1]	      ? slash + 1
						      : path,
		.build_id = mapped->build_id,
		.inode = key->inode,
		.edition = key->edition,
		.pid = may_be_jit(mapped, key->kind) ? mapped->pid : 0,
	};
	return binary;
}

/* Takes over the binary, which may be NULL. */
static struct binary *give_index(struct binary_store *store, struct binary *given)
{
	AUTO_FREE struct binary *binary = given;

	while (store->first_gap < store->binaries.count && store->binaries.items[store->first_gap])
		store->first_gap++;
	if (!binary || !vector_extend(&store->binaries, store->first_gap + 1))
		return NULL;
	binary->index = (uint32_t)store->first_gap;
	return store->binaries.items[store->first_gap] = take(binary);
}

static bool add_twin(struct binary_store *store, struct binary *binary)
{
	const uint64_t key = hash_bytes(binary->build_id.bytes, BUILD_ID_MAX);

	if (binary->kind != BINARY_FILE || !binary->build_id.size)
		return true;
	binary->twin = map_pointer(&store->by_build_id, key);
	return map_set_pointer(&store->by_build_id, key, binary);
}

static struct binary *find_or_add(struct binary_store *store, const struct mapped_file *mapped)
{
	const enum binary_kind kind = kind_of(mapped);
	const bool is_named = kind != BINARY_KERNEL && kind != BINARY_ANONYMOUS;
	const bool by_id = is_named && mapped->build_id.size;
	const bool by_path = is_named && (!by_id || mapped->edition ||
					  (kind == BINARY_FILE && !store->merges_copies));
	size_t path_size = by_path ? strnlen(mapped->path, sizeof(((struct key *)0)->path)) : 0;
	struct key key;
	uint32_t index;

	key.kind = kind;
	key.pid = kind == BINARY_ANONYMOUS ? mapped->pid : 0;
	key.inode = is_named && !by_id ? mapped->inode : 0;
	key.edition =
		kind == BINARY_FILE || kind == BINARY_VDSO ? mapped->edition : EDITION_UNKNOWN;
	memset(key.build_id, 0, BUILD_ID_MAX);
	if (by_id)
		memcpy(key.build_id, mapped->build_id.bytes, BUILD_ID_MAX);
	memcpy(key.path, mapped->path, path_size);
	if (!intern(&store->keys, &key, offsetof(struct key, path) + path_size, &index) ||
	    !vector_extend(&store->by_key, (size_t)index + 1))
		return NULL;
	struct binary **binary = &store->by_key.items[index];

	if (*binary)
		return *binary;
	*binary = give_index(store, new_binary(mapped, &key));
	return *binary && add_twin(store, *binary) ? *binary : NULL;
}

/* The first edition that is new, or that has been this file's. */
static struct binary *find_edition(struct binary_store *store, struct mapped_file mapped,
				   const struct image *image)
{
	const uint64_t hash = edition_hash_of_names(image);
	struct binary *binary;

	mapped.build_id = image->build_id;
	mapped.edition = edition_of(image);
	while ((binary = find_or_add(store, &mapped)) && binary->hash_of_names &&
	       binary->hash_of_names != hash && ++mapped.edition % EDITION_COPIES)
		;
	if (binary)
		binary->hash_of_names = hash;
	return binary;
}

static uint64_t key_of_stamp(uint64_t stamp, const char *path)
{
	return stamp ^ hash_bytes(path, strlen(path));
}

/* A file that is known, and has not changed since, is not read again. */
static struct binary *find_by_stamp(struct binary_store *store, const struct mapped_file *mapped)
{
	struct binary *binary =
		map_pointer(&store->by_stamp, key_of_stamp(locate_stamp(mapped), mapped->path));

	if (!binary || !binary->image)
		return NULL;
	return (mapped->build_id.size ? build_id_equal(&mapped->build_id, &binary->build_id)
				      : mapped->inode == binary->image->inode)
		       ? binary
		       : NULL;
}

/* Takes over the image. `key` is the one by which `by_stamp` will find the binary. */
static struct binary *adopt_image(struct binary_store *store, const struct mapped_file *mapped,
				  struct image *given, uint64_t key)
{
	AUTO(image_release) struct image *image = given;
	struct binary *binary = find_edition(store, *mapped, image);

	if (!binary || !map_set_pointer(&store->by_stamp, key, binary))
		return NULL;
	binary->archive_offset = image->archive_offset;
	if (!binary->image)
		open_files_add(store, binary, take(image));
	return binary;
}

static struct binary *find_whole_file(struct binary_store *store, struct mapped_file mapped)
{
	struct binary *binary = find_by_stamp(store, &mapped);
	bool has_changed;

	if (binary)
		return binary;
	errno = 0;
	struct image *image = locate_through_process(&mapped, &store->shortage, &has_changed);

	if (image)
		return adopt_image(store, &mapped, image, key_of_stamp(image->stamp, mapped.path));
	open_files_add(store, NULL, NULL);
	mapped.edition = has_changed ? EDITION_LOST : EDITION_UNKNOWN;
	return find_or_add(store, &mapped);
}

/* The member of `whole` that the mapping is of, or else `whole` itself. */
static struct binary *find_member(struct binary_store *store, struct mapped_file mapped,
				  struct binary *whole)
{
	const uint64_t place = hash_u64(mapped.offset);
	struct binary *known = map_pointer(
		&store->by_stamp, key_of_stamp(locate_stamp(&mapped), mapped.path) ^ place);

	if (whole->image)
		mapped.inode = whole->image->inode;
	if (known && known->image && known->image->inode == mapped.inode)
		return known;
	if (whole->vain_searches == VAIN_SEARCH_LIMIT)
		return whole;
	struct image *image = locate_member(&mapped, &store->shortage);

	whole->vain_searches = image ? 0 : whole->vain_searches + 1;
	if (!image)
		return whole;
	const uint64_t key = key_of_stamp(image->stamp, mapped.path) ^ place;

	mapped.path = image->path;
	return adopt_image(store, &mapped, image, key);
}

static struct binary *find_live_file(struct binary_store *store, const struct mapped_file *mapped)
{
	if (mapped->edition)
		return find_or_add(store, mapped);
	struct binary *whole = find_whole_file(store, *mapped);

	if (!whole || !mapped->offset ||
	    (whole->image &&
	     image_has_code_in(whole->image, mapped->offset, mapped->end - mapped->start)))
		return whole;
	return find_member(store, *mapped, whole);
}

/* A 32-bit process has another vDSO than ours. One that has ended had that of the others. */
static struct binary *find_low_vdso(struct binary_store *store, struct mapped_file mapped)
{
	errno = 0;
	AUTO(image_release) struct image *image = locate_vdso_in_process(&mapped, &store->shortage);

	if (image && !image->is_64_bit && image->machine != EM_X86_64)
		store->low_vdso = image->build_id;
	mapped.build_id = image ? image->build_id : store->low_vdso;
	mapped.edition = mapped.build_id.size ? EDITION_UNKNOWN : EDITION_LOST;
	struct binary *binary = find_or_add(store, &mapped);

	if (binary && !binary->image)
		open_files_add(store, binary, take(image));
	return binary;
}

static struct binary *find_live(struct binary_store *store, const struct mapped_file *mapped)
{
	if (kind_of(mapped) == BINARY_FILE) {
		struct binary *file = find_live_file(store, mapped);

		if (file)
			container_keep_files(file->image, mapped->path, mapped->tid ?: mapped->pid);
		return file;
	}
	if (kind_of(mapped) == BINARY_VDSO && mapped->start <= UINT32_MAX)
		return find_low_vdso(store, *mapped);
	struct binary *binary = find_or_add(store, mapped);

	if (binary && binary->kind == BINARY_VDSO && !binary->image) {
		errno = 0;
		open_files_add(store, binary, image_open_vdso(&store->shortage));
		if (binary->image && !binary->build_id.size)
			binary->build_id = binary->image->build_id;
	}
	return binary;
}

/* Gives a mapping without a build id the one expected at its path. False if memory ran out. */
static bool complete_build_id(struct binary_store *store, struct mapped_file *mapped)
{
	uint32_t number;

	if (mapped->build_id.size || mapped->edition || !store->expected_ids.count)
		return true;
	if (!expect_path(store, mapped->path, &number))
		return false;
	mapped->build_id = store->expected_ids.items[number];
	return true;
}

struct binary *binary_store_find(struct binary_store *store, const struct mapped_file *given)
{
	struct mapped_file mapped = *given;

	pthread_mutex_lock(&store->lock);
	struct binary *binary = complete_build_id(store, &mapped)
					? (store->live ? find_live : find_or_add)(store, &mapped)
					: NULL;

	if (binary) {
		binary->last_use = ++store->uses;
		binary->mapped_low |= mapped.start && mapped.start <= UINT32_MAX;
	}
	pthread_mutex_unlock(&store->lock);
	return binary && jit_files_note(store->jit_files, &mapped, binary->pid) ? binary : NULL;
}

bool binary_store_keep_only(struct binary_store *store, const struct map *kept)
{
	struct intern_table keys = { 0 };
	size_t count = 0;
	uint32_t index;

	for (size_t i = 0; i < store->by_key.count; i++) {
		const struct interned *key = &store->keys.entries.items[i];

		if (map_number(kept, (uintptr_t)store->by_key.items[i]) &&
		    !intern(&keys, key->bytes, key->size, &index)) {
			intern_release(&keys);
			return false;
		}
	}
	intern_release(&store->keys);
	store->keys = keys;
	for (size_t i = store->open.count; i-- > 0;)
		if (!map_number(kept, (uintptr_t)store->open.items[i]))
			open_files_close(store, i);
	map_release(&store->by_stamp);
	map_release(&store->by_build_id);
	vector_for_each(binary, &store->by_key) {
		if (map_number(kept, (uintptr_t)*binary)) {
			store->by_key.items[count++] = *binary;
		} else if (*binary) {
			store->binaries.items[(*binary)->index] = NULL;
			free(*binary);
		}
	}
	store->by_key.count = count;
	store->first_gap = 0;
	vector_for_each(binary, &store->by_key)
		if (!add_twin(store, *binary))
			return false;
	return true;
}

size_t binary_store_count(const struct binary_store *store)
{
	return store->by_key.count;
}

struct jit_files *binary_store_jit_files(const struct binary_store *store)
{
	return store->jit_files;
}

struct binary *binary_store_at(struct binary_store *store, uint32_t index)
{
	struct binary *binary = NULL;

	pthread_mutex_lock(&store->lock);
	if (index < store->binaries.count)
		binary = store->binaries.items[index];
	pthread_mutex_unlock(&store->lock);
	return binary;
}
