#include "symbol/locations.h"

#include <stdio.h>

#include "symbol/runtime.h"

struct locations *locations_new(const struct process_table *processes)
{
	AUTO_FREE struct locations *locations = calloc(1, sizeof(*locations));

	if (!locations)
		return NULL;
	locations->processes = processes;
	locations->jit.store = processes->binaries;
	locations->unknown = binary_store_find(processes->binaries,
					       &(struct mapped_file){ .path = "[unknown]" });
	return locations->unknown ? take(locations) : NULL;
}

void locations_free(struct locations *locations)
{
	if (!locations)
		return;
	vector_for_each(map, &locations->by_binary)
		map_release(map);
	vector_release(&locations->by_binary);
	vector_release(&locations->all);
	vector_release(&locations->frames);
	jit_set_release(&locations->jit);
	map_release(&locations->runtimes);
	free(locations);
}

static uint32_t number_of(struct locations *locations, struct location location)
{
	if (!location.binary ||
	    !vector_extend(&locations->by_binary, location.binary->index + (size_t)1))
		return NO_LOCATION;
	struct map *places = &locations->by_binary.items[location.binary->index];
	uintptr_t number = map_number(places, location.place);

	if (number)
		return (uint32_t)number - 1;
	if (!places->count)
		binary_store_note_sampled(locations->processes->binaries, location.binary);
	if (!vector_push(&locations->all, location) ||
	    !map_set_number(places, location.place, locations->all.count))
		return NO_LOCATION;
	return (uint32_t)locations->all.count - 1;
}

bool locations_add(struct locations *locations, struct location location)
{
	return number_of(locations, location) != NO_LOCATION;
}

bool locations_revise(struct locations *locations, uint32_t *number)
{
	struct location location = locations->all.items[*number];

	if (location.binary->kind != BINARY_ANONYMOUS)
		return true;
	return jit_set_revise(&locations->jit, location.binary, &location.place) &&
	       (*number = number_of(locations, location)) != NO_LOCATION;
}

/* Code that the kernel made at run time, such as BPF programs, lies in no mapping. */
static struct binary *the_kernel(struct locations *locations)
{
	struct mapped_file mapped = { .path = "[kernel.kallsyms]", .in_kernel = true };

	if (!locations->kernel)
		locations->kernel = binary_store_find(locations->processes->binaries, &mapped);
	return locations->kernel;
}

/* A run of addresses in a chain, between two markers. */
struct context {
	const struct address_space *space;
	uint64_t salt;
	bool in_kernel;
	bool has_return_addresses;
};

static struct context context_of(const struct locations *locations, const struct sample *sample,
				 uint64_t marker)
{
	struct context context = { .in_kernel = marker == PERF_CONTEXT_KERNEL };

	if (context.in_kernel)
		context.space = locations->processes->kernel_space;
	else if (marker == PERF_CONTEXT_USER && sample->thread)
		context.space = sample->thread->space;
	context.salt = address_space_salt(context.space, sample->fields.time);
	context.has_return_addresses = context.in_kernel ? !sample->has_exact_kernel_callers
							 : sample->has_return_addresses;
	return context;
}

static uint64_t marker_of_ip(const struct sample *sample)
{
	switch (sample->record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		return PERF_CONTEXT_KERNEL;
	case PERF_RECORD_MISC_USER:
	case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
		return PERF_CONTEXT_USER;
	default:
		return PERF_CONTEXT_GUEST;
	}
}

/* Moves `location` to a function of the process, if one is known to have been at the address. */
static bool try_jit(struct locations *locations, int32_t pid, uint64_t address, uint64_t time,
		    struct location *location, bool *varies, bool *is_claimed)
{
	struct mapped_file mapped = { .path = "//anon", .pid = pid, .tid = pid };
	struct location code = { .binary = location->binary, .place = address };

	if (code.binary->kind != BINARY_ANONYMOUS || code.binary->pid != pid)
		code.binary = binary_store_find(locations->processes->binaries, &mapped);
	if (!locations->names_jit)
		return locations_add(locations, code);
	if (!code.binary ||
	    !jit_set_locate(&locations->jit, code.binary, time, &code.place, varies, is_claimed))
		return false;
	if (code.place != address)
		*location = code;
	return true;
}

/* A forked child runs what its parent had made by then, unless it says otherwise itself. */
static bool locate_jit(struct locations *locations, const struct sample *sample,
		       const struct address_space *space, const struct mapping *mapping,
		       uint64_t address, struct location *location, bool *varies)
{
	int32_t pid = sample->fields.pid, maker = mapping->binary->pid;
	const uint32_t index = mapping->binary->index;
	bool is_claimed = false;

	if (locations->names_jit && !map_pointer(&locations->runtimes, index) &&
	    !map_set_pointer(&locations->runtimes, index, (void *)runtime_of(space)))
		return false;
	return try_jit(locations, pid, address, sample->fields.time, location, varies,
		       &is_claimed) &&
	       (pid == maker || is_claimed ||
		try_jit(locations, maker, address, address_space_since(space, mapping), location,
			varies, &is_claimed));
}

/* Each language has a binary, such as "[python]", whose places are managed addresses. */
static struct binary *binary_of_language(struct locations *locations, const char *language)
{
	char path[32];

	snprintf(path, sizeof(path), "[%.24s]", language);
	return binary_store_find(locations->processes->binaries,
				 &(struct mapped_file){ .path = path });
}

static bool locate_afresh(struct locations *locations, const struct context *context,
			  const struct sample *sample, struct located_frame *frame)
{
	uint64_t address = frame->tag ^ context->salt;
	const struct mapping *mapping =
		address_space_find(context->space, address, sample->fields.time);
	struct location location = { locations->unknown, address, context->in_kernel, true, false };
	bool varies = !mapping && !context->in_kernel; /* a mapping may yet come */

	const struct managed_frame *managed = managed_names_find(locations->managed, address);

	/* A recorder has no use for the place, and its cache may keep any answer. */
	if (is_managed_address(address) && !locations->names_jit) {
		location.place = 0;
		varies = false;
	} else if (managed && !context->in_kernel) {
		location = (struct location){
			.binary = binary_of_language(locations, managed->language), .place = address
		};
		varies = false;
	} else if (mapping)
		location = (struct location){ mapping->binary, mapping_place(mapping, address),
					      context->in_kernel, false, false };
	else if (context->in_kernel)
		location.binary = the_kernel(locations);
	if (mapping && mapping->binary->pid &&
	    !locate_jit(locations, sample, context->space, mapping, address, &location, &varies))
		return false;
	if (varies)
		frame->tag = 0;
	frame->location = number_of(locations, location);
	return frame->location != NO_LOCATION;
}

static size_t slot_of(uint64_t tag)
{
	return tag * 0x9e3779b97f4a7c15 >> (64 - LOCATION_CACHE_BITS);
}

static bool locate(struct locations *locations, const struct context *context,
		   const struct sample *sample, struct located_frame *frame)
{
	__auto_type cached = &locations->cache[slot_of(frame->tag)];

	if (likely(cached->tag == frame->tag && cached->number)) {
		frame->location = (uint32_t)cached->number - 1;
		return true;
	}
	if (!locate_afresh(locations, context, sample, frame))
		return false;
	if (frame->tag) {
		cached->tag = frame->tag;
		cached->number = frame->location + 1;
	}
	return true;
}

/* Adds a run of addresses, outermost first, after the `*count` frames that are there. */
static bool add_run(struct locations *locations, const struct sample *sample, uint64_t marker,
		    const uint64_t *addresses, size_t length, size_t *count)
{
	const struct context context = context_of(locations, sample, marker);
	struct located_frame *frames = locations->frames.items;
	size_t at = *count, shared = locations->shared, earlier = locations->frames.count;

	/* The innermost frames are the ones that change, so their misses may as well overlap. */
	for (size_t i = 0; i < MIN(length, 16); i++)
		__builtin_prefetch(&locations->cache[slot_of(
			(addresses[i] - (i && context.has_return_addresses)) ^ context.salt)]);
	while (length--) {
		uint64_t address = addresses[length];
		uint64_t tag = (address - (length && context.has_return_addresses)) ^ context.salt;

		/* Chains from frame pointers can end in a zero. */
		if (unlikely(!address && length))
			continue;
		if (shared == at && at < earlier && frames[at].tag == tag && tag) {
			frames[at++].address = address;
			shared++;
			continue;
		}
		frames[at] = (struct located_frame){ .address = address, .tag = tag };
		if (!locate(locations, &context, sample, &frames[at++]))
			return false;
	}
	locations->shared = shared;
	*count = at;
	return true;
}

/* A frame that is no code, and says what kind of wait a sample is. */
static bool add_label(struct locations *locations, const char *label, size_t *count)
{
	struct mapped_file mapped = { .path = label };
	struct location location = { .binary = binary_store_find(locations->processes->binaries,
								 &mapped),
				     .is_state = true };
	struct located_frame *frame = &locations->frames.items[(*count)++];

	*frame = (struct located_frame){ .location = number_of(locations, location) };
	return frame->location != NO_LOCATION;
}

static bool find_chain(struct locations *locations, const struct sample *sample,
		       const uint64_t *chain, size_t end)
{
	bool found = vector_reserve(&locations->frames, end + 2);
	size_t count = 0;

	locations->shared = 0;
	while (found && end) {
		size_t start = end;

		while (start && !chain_is_marker(chain[start - 1]))
			start--;
		found = add_run(locations, sample, start ? chain[start - 1] : marker_of_ip(sample),
				chain + start, end - start, &count);
		end = start - (start > 0);
	}
	if (found && sample->state)
		found = add_label(locations, sample->state, &count);
	else if (found && !count)
		found = add_run(locations, sample, marker_of_ip(sample), &sample->fields.ip, 1,
				&count);
	locations->frames.count = found ? count : 0;
	return found;
}

static bool copy_folded(struct locations *locations, const struct sample *sample, size_t count)
{
	locations->frames.count = locations->shared = 0;
	if (!vector_extend(&locations->frames, count))
		return false;
	memcpy(locations->frames.items, sample->folded + sample->folded_count - count,
	       count * sizeof(*sample->folded));
	return true;
}

bool locations_find_inner(struct locations *locations, const struct sample *sample, uint32_t length)
{
	return find_chain(locations, sample, sample->fields.chain, length);
}

bool locations_find_stack(struct locations *locations, const struct sample *sample)
{
	if (unlikely(sample->folded))
		return copy_folded(locations, sample, sample->folded_count);
	return find_chain(locations, sample, sample->fields.chain, sample->fields.chain_length);
}

bool locations_find_ip(struct locations *locations, const struct sample *sample)
{
	return sample->folded ? copy_folded(locations, sample, 1)
			      : find_chain(locations, sample, NULL, 0);
}

uint64_t locations_tag_of_ip(const struct locations *locations, const struct sample *sample)
{
	return sample->fields.ip ^ context_of(locations, sample, marker_of_ip(sample)).salt;
}
