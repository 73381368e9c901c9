#include "interval/futexes.h"

#include <inttypes.h>

#include "binary/image.h"

enum {
	/* Number of frames, from the innermost, among which a lock's own functions lie. */
	OWN_FRAMES = 16
};

/* The functions of C libraries and runtimes that wait on futexes. */
static const struct use {
	const char *function; /* a part of its name */
	const char *type;
	bool is_idle;
} uses[] = {
	{ "pthread_mutex_", "mutex", false },
	{ "lll_lock_wait", "mutex", false },
	{ "Mutex::lock", "mutex", false },
	{ "runtime.lock2", "mutex", false },
	{ "pthread_rwlock_", "rwlock", false },
	{ "RwLock::", "rwlock", false },
	{ "pthread_once", "once", false },
	{ "ReentrantLock", "Java lock", false },
	{ "ReentrantReadWriteLock", "Java lock", false },
	{ "LWLockAcquire", "LWLock", false },
	{ "take_gil", "GIL", false },
	{ "ObjectMonitor::enter", "monitor", false },
	{ "sem_wait", "semaphore", true },
	{ "sem_timedwait", "semaphore", true },
	{ "sem_clockwait", "semaphore", true },
	{ "pthread_cond_", "condition", true },
	{ "Condvar::", "condition", true },
	{ "Parker::park", "condition", true },
	{ "runtime.notesleep", "condition", true },
	{ "runtime.notetsleep", "condition", true },
	{ "pthread_barrier_", "barrier", true },
	{ "pthread_join", "join", true },
	{ "pthread_clockjoin", "join", true },
}, unknown_use = { "", "futex", false }, joining = { "", "join", true }, gil = { "", "GIL", false };

/* The innermost match decides, unless a lock is built on that condition or semaphore. */
static const struct use *use_in(const struct ringtap_stack *stack)
{
	const struct use *found = &unknown_use;

	for (size_t i = 0; i < MIN(stack->count, OWN_FRAMES); i++)
		for (const struct use *use = uses; use < uses + COUNT_OF(uses); use++)
			if (strstr(stack->frames[i]->function, use->function) &&
			    (found == &unknown_use || (found->is_idle && !use->is_idle)))
				found = use;
	return found;
}

/* Only code is known to be mapped, and a file's variables follow its code. */
static bool find_variable(const struct sample *sample, uint64_t address, const char **name)
{
	struct ringtap_source *source = sample->source;
	const struct mapping *below = NULL;
	uint64_t start;

	*name = NULL;
	mapping_tree_for_each(mapping, &sample->thread->space->current) {
		if (mapping->start > address)
			break;
		below = binary_has_file(mapping->binary) ? mapping : below;
	}
	AUTO(image_release)
	struct image *image =
		below ? binary_store_image(source->processes->binaries, below->binary) : NULL;

	if (!image || !image_address_of(image, below->offset, &start))
		return !binary_store_ran_out_of_memory(source->processes->binaries);
	return symbolizer_name_data(
		source->symbolizer,
		&(struct location){ .binary = below->binary, .place = below->offset },
		address - below->start + start, name);
}

static const char *name_of(struct futexes *futexes, struct pairing *pairing,
			   const struct sample *sample, uint64_t address)
{
	const struct address_space *space = sample->thread ? sample->thread->space : NULL;
	const uint64_t key = hash_u64(space ? space->serial : 0) ^ address;
	const char *name = map_pointer(&futexes->names, key), *variable = NULL;

	if (name)
		return name;
	if (space && !find_variable(sample, address, &variable))
		return NULL;
	name = variable ? pairing_name(pairing, "%.200s (%#" PRIx64 ")", variable, address)
			: pairing_name(pairing, "%#" PRIx64, address);
	return name && map_set_pointer(&futexes->names, key, (void *)name) ? name : NULL;
}

/* The kernel clears a word that holds a thread's id as the thread ends. */
static bool is_other_thread(const struct sample *sample, int32_t tid)
{
	const struct thread *thread =
		process_table_version(sample->source->processes, tid, sample->fields.time);

	return tid > 2 && tid != sample->fields.tid && thread && thread->pid == sample->fields.pid;
}

bool futexes_describe(struct futexes *futexes, struct opening *opening, uint64_t address,
		      int32_t expected)
{
	struct interval *interval = &opening->interval;
	struct pairing *pairing = interval->pairing;
	const struct use *use = &unknown_use;
	const struct ringtap_stack *stack;
	struct sample sample;

	pairing_revive(pairing, &opening->start, &sample);
	if (sample.fields.chain_length) {
		struct ringtap_error *error = ringtap_sample_stack(&sample.fields, &stack);

		ringtap_error_free(error);
		if (error)
			return false;
		use = use_in(stack);
	}
	if (use == &unknown_use && is_other_thread(&sample, expected))
		use = &joining;
	/* The C library's condition has two futexes side by side, and takes turns with them. */
	if (!strcmp(use->type, "condition") || !strcmp(use->type, gil.type))
		address &= ~UINT64_C(7);
	if (!(interval->fields.name = name_of(futexes, pairing, &sample, address)))
		return false;
	/* A stripped Python names no function there, but its only conditions are the GIL's. */
	if (!strcmp(use->type, "condition") && starts_with(interval->fields.name, "_PyRuntime "))
		use = &gil;
	interval->fields.owner = sample.fields.pid;
	interval->fields.is_idle = use->is_idle;
	return (interval->fields.type = interval->label = pairing_name(pairing, "%s", use->type));
}

void futexes_release(struct futexes *futexes)
{
	map_release(&futexes->names);
}
