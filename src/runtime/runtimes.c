#include "runtime/runtimes.h"

#include "runtime/catalog.h"
#include "runtime/edits.h"
#include "runtime/known.h"

#define TIDYING_INTERVAL SECOND
#define SEARCH_INTERVAL (20 * MILLISECOND)
#define ATTACH_INTERVAL (2 * MILLISECOND)

enum {
	/* In one process. */
	RUNTIME_LIMIT = 4
};

struct hosted {
	struct runtime_process process;
	enum attachment attachment;
	uint64_t tried_at;
	uint64_t mapped_size; /* of the mapping that gave the bias */
	char home[64];
};

/* A process that has been sampled since some runtime was met. */
struct host {
	int32_t pid;
	uint64_t searched_at; /* when its mappings were last looked through, or 0 */
	size_t count;
	struct hosted runtimes[RUNTIME_LIMIT];
};

struct runtimes {
	struct unwinder_guest guest; /* first, so that it converts */
	struct binary_store *binaries;
	struct joiner *joiner;
	joiner_clock_fn *clock;
	const void *clock_context;
	atomic_bool has_met_any;

	/* It is held from the start to the end of each walk that has a guide. */
	pthread_mutex_t lock;
	struct map hosts; /* by the serial of their address space */
	struct catalog catalog;
	size_t troubles_told;
	uint64_t tidied_at;
	struct runtime_edits edits;
};

static struct shortage *shortage_of(const struct runtimes *runtimes)
{
	return binary_store_search(runtimes->binaries)->shortage;
}

static void detach(struct runtime_process *process)
{
	if (process->state)
		process->type->detach(process);
	process->state = NULL;
}

static void host_free(struct host *host)
{
	for (size_t i = 0; i < host->count; i++) {
		detach(&host->runtimes[i].process);
		image_release(&host->runtimes[i].process.image);
	}
	free(host);
}

static bool probe(struct unwinder_guest *guest, struct binary *binary)
{
	struct runtimes *runtimes = (struct runtimes *)guest;
	AUTO(image_release) struct image *image = binary_store_image(runtimes->binaries, binary);
	uint32_t found = 0;

	for (size_t i = 0; image && image->is_64_bit && known_runtimes[i]; i++)
		found |= (uint32_t)known_runtimes[i]->is_in(image) << i;
	binary->runtimes = found;
	binary->is_probed = true;
	runtimes->has_met_any |= found != 0;
	return found;
}

/* V8 maps a part of its library again, elsewhere. The largest mapping is the loader's. */
static void add_runtime(struct runtimes *runtimes, struct host *host,
			const struct runtime_type *type, const struct mapping *mapping)
{
	struct hosted *hosted = host->runtimes;
	uint64_t address = mapping->start;

	while (hosted < host->runtimes + host->count && hosted->process.type != type)
		hosted++;
	const bool is_known = hosted < host->runtimes + host->count;
	const uint64_t size = mapping->end - mapping->start;

	if (is_known ? hosted->attachment != ATTACH_LATER || size <= hosted->mapped_size
		     : host->count == RUNTIME_LIMIT)
		return;
	const struct rule_source source = { architecture_native(), runtimes->binaries, true };
	/* A mapping starts at a page, which may lie before its segment. */
	struct image *image = NULL;
	uint64_t inside = mapping->start;

	for (; !image && inside < mapping->end && inside - mapping->start <= 64 * KIB;
	     inside += 4 * KIB) {
		address = inside;
		image = rule_image_of(&source, mapping, &address);
	}
	if (!image)
		return;
	const uint64_t bias = inside - 4 * KIB - address;

	if (is_known) {
		if (image == hosted->process.image) {
			hosted->process.bias = bias;
			hosted->mapped_size = size;
		}
		image_release(&image);
		return;
	}
	*hosted = (struct hosted){ .process = { .type = type,
						.architecture = source.architecture,
						.shortage = shortage_of(runtimes),
						.catalog = &runtimes->catalog,
						.image = image,
						.home = hosted->home,
						.bias = bias,
						.pid = host->pid },
				   .attachment = ATTACH_LATER,
				   .mapped_size = size };
	strncpy(hosted->home, mapping->binary->name, sizeof(hosted->home) - 1);
	host->count++;
}

/* NULL if memory ran out. */
static struct host *host_of(struct runtimes *runtimes, const struct walk *walk, int32_t pid)
{
	struct host *known = map_pointer(&runtimes->hosts, walk->space->serial);

	if (known)
		return known;
	AUTO_FREE struct host *host = calloc(1, sizeof(*host));

	if (!host || !map_set_pointer(&runtimes->hosts, walk->space->serial, host))
		return NULL;
	host->pid = pid;
	return take(host);
}

static void search_mappings(struct runtimes *runtimes, struct host *host,
			    const struct address_space *space)
{
	mapping_tree_for_each(mapping, &space->current)
		for (size_t i = 0; mapping->binary->runtimes >> i; i++)
			if (mapping->binary->runtimes >> i & 1)
				add_runtime(runtimes, host, known_runtimes[i], mapping);
}

/* A process may also have ended, or be about to, which is nothing to speak of. */
static enum attachment try_attaching(struct runtime_process *process)
{
	const uint64_t start = process->image->segments.items->address + process->bias;
	char byte;

	if (!runtime_read(process, start, &byte, 1))
		return errno != EPERM
			       ? ATTACH_LATER
			       : runtime_refuse(
					 process,
					 "its memory may not be read; record as root, "
					 "or as its user with kernel.yama.ptrace_scope at 0");
	const enum attachment attachment = process->type->attach(process);

	if (attachment != ATTACHED)
		detach(process);
	return attachment;
}

static bool step(void *context, const struct walk *walk, struct frame *frame)
{
	struct host *host = context;

	for (struct hosted *it = host->runtimes; it < host->runtimes + host->count; it++)
		if (it->attachment == ATTACHED && it->process.type->step &&
		    it->process.type->step(&it->process, walk, frame))
			return true;
	return false;
}

static bool is_lasting(void *context, const struct frame *frame)
{
	struct host *host = context;

	for (struct hosted *it = host->runtimes; it < host->runtimes + host->count; it++)
		if (it->attachment == ATTACHED && it->process.type->is_lasting &&
		    it->process.type->is_lasting(&it->process, frame))
			return true;
	return false;
}

static void begin(struct unwinder_guest *guest, const struct sample *sample, struct walk *walk,
		  bool is_news)
{
	struct runtimes *runtimes = (struct runtimes *)guest;

	if (likely(!runtimes->has_met_any))
		return;
	pthread_mutex_lock(&runtimes->lock);
	struct host *host = host_of(runtimes, walk, sample->fields.pid);
	const uint64_t now = runtimes->clock(runtimes->clock_context);

	if (shortage_check(shortage_of(runtimes), host) &&
	    (!host->searched_at ||
	     (is_news && (!host->count || now - host->searched_at > SEARCH_INTERVAL)))) {
		host->searched_at = now;
		search_mappings(runtimes, host, walk->space);
	}
	for (size_t i = 0; host && i < host->count; i++) {
		struct hosted *it = &host->runtimes[i];

		it->process.tid = walk->tid;
		it->process.now = now;
		it->process.sampled_at = walk->time;
		if (it->attachment == ATTACH_LATER && now - it->tried_at >= ATTACH_INTERVAL) {
			it->tried_at = now;
			it->attachment = try_attaching(&it->process);
		}
		if (it->attachment != ATTACH_NEVER) {
			walk->guide = (struct guide){ step, is_lasting, host };
			if (runtimes->joiner)
				joiner_hurry(runtimes->joiner, it->process.type->patience);
		}
	}
	if (!walk->guide.step)
		pthread_mutex_unlock(&runtimes->lock);
}

static enum stack_end finish(struct unwinder_guest *guest, struct rule_cache *rules,
			     struct walk *walk, uint32_t walked, enum stack_end end)
{
	struct runtimes *runtimes = (struct runtimes *)guest;
	struct host *host = walk->guide.context;
	struct runtime_stack stack = { .walk = walk,
				       .walked = walked,
				       .is_cut = stack_end_status(end) == RINGTAP_STACK_CUT,
				       .rules = rules,
				       .edits = &runtimes->edits };

	for (size_t i = 0; walked && i < host->count; i++) {
		if (host->runtimes[i].attachment != ATTACHED)
			continue;
		edits_begin(stack.edits, stack.walked);
		host->runtimes[i].process.type->describe(&host->runtimes[i].process, &stack);
		stack.walked = edits_apply(stack.edits, walk);
		end = stack.edits->has_overflowed ? STACK_END_TOO_DEEP : end;
	}
	walk->guide = (struct guide){ 0 };
	pthread_mutex_unlock(&runtimes->lock);
	if (end != STACK_END_ENTRY && end != STACK_END_JOINED)
		return end;
	return stack.lacks_frames ? STACK_END_MANAGED : stack.is_recalled ? STACK_END_JOINED : end;
}

struct runtimes *runtimes_new(struct binary_store *binaries, struct joiner *joiner,
			      joiner_clock_fn *clock, const void *context)
{
	struct runtimes *runtimes = calloc(1, sizeof(*runtimes));

	if (!runtimes)
		return NULL;
	runtimes->guest = (struct unwinder_guest){ probe, begin, finish };
	runtimes->binaries = binaries;
	runtimes->joiner = joiner;
	runtimes->clock = clock;
	runtimes->clock_context = context;
	pthread_mutex_init(&runtimes->lock, NULL);
	return runtimes;
}

void runtimes_free(struct runtimes *runtimes)
{
	if (!runtimes)
		return;
	map_for_each(slot, &runtimes->hosts)
		host_free(slot->pointer);
	map_release(&runtimes->hosts);
	catalog_release(&runtimes->catalog);
	pthread_mutex_destroy(&runtimes->lock);
	free(runtimes);
}

struct unwinder_guest *runtimes_as_guest(struct runtimes *runtimes)
{
	return runtimes ? &runtimes->guest : NULL;
}

void runtimes_describe(struct runtimes *runtimes, uint64_t address, uint64_t time,
		       struct buffer *notes)
{
	pthread_mutex_lock(&runtimes->lock);
	catalog_describe(&runtimes->catalog, address, time, notes);
	pthread_mutex_unlock(&runtimes->lock);
}

static void forget_ended(struct runtimes *runtimes, const struct process_table *processes)
{
	AUTO(map_release) struct map living = { 0 };
	AUTO_VECTOR VECTOR(uint64_t) ended = { 0 };
	bool has_room = true;

	map_for_each(slot, &processes->threads)
		has_room =
			has_room &&
			map_set_number(&living, ((struct thread *)slot->pointer)->space->serial, 1);
	map_for_each(slot, &runtimes->hosts)
		has_room = has_room &&
			   (map_number(&living, slot->key) || vector_push(&ended, slot->key));
	for (size_t i = 0; has_room && i < ended.count; i++) {
		host_free(map_pointer(&runtimes->hosts, ended.items[i]));
		map_remove(&runtimes->hosts, ended.items[i]);
	}
}

void runtimes_tidy(struct runtimes *runtimes, const struct process_table *processes,
		   const struct log *log)
{
	if (!runtimes || !runtimes->has_met_any)
		return;
	const struct intern_table *troubles = &runtimes->catalog.troubles;
	const uint64_t now = runtimes->clock(runtimes->clock_context);

	while (runtimes->troubles_told < troubles->entries.count)
		log_warning(log, "%s",
			    (const char *)intern_at(troubles, (uint32_t)runtimes->troubles_told++));
	if (now - runtimes->tidied_at >= TIDYING_INTERVAL) {
		runtimes->tidied_at = now;
		forget_ended(runtimes, processes);
	}
}
