#include "process/process_table.h"

#include <stdio.h>

bool process_table_init(struct process_table *table, struct binary_store *binaries)
{
	*table = (struct process_table){ .binaries = binaries };
	table->kernel_space = address_space_new(NULL, 0, ++table->serials);
	return table->kernel_space;
}

static size_t size_of_version(const struct thread *thread)
{
	return sizeof(*thread) + strlen(thread->comm) + sizeof(struct address_space);
}

static void free_versions(struct process_table *table, struct thread *thread)
{
	for (struct thread *earlier; thread; thread = earlier) {
		earlier = thread->earlier;
		table->size -= size_of_version(thread);
		address_space_release(thread->space, &table->size);
		free(thread);
	}
}

void process_table_release(struct process_table *table)
{
	map_for_each(slot, &table->threads)
		free_versions(table, slot->pointer);
	map_release(&table->threads);
	vector_release(&table->expiries);
	address_space_release(take(table->kernel_space), &table->size);
}

static struct thread *newest(const struct process_table *table, int32_t pid, int32_t tid)
{
	struct thread *thread = map_pointer(&table->threads, (uint32_t)tid);

	return thread && thread->pid == pid ? thread : NULL;
}

static struct address_space *share(struct address_space *space)
{
	space->references++;
	return space;
}

static struct address_space *new_space(struct process_table *table, const struct thread *parent,
				       uint64_t time)
{
	return address_space_new(parent ? parent->space : NULL, time, ++table->serials);
}

/* `thread` is the newest version, so its `next` is the oldest. */
static void link_skip(struct thread *thread)
{
	const uint64_t target = thread_skip_ordinal(thread);

	thread->skipped_since = UINT64_MAX;
	if (target < thread->next->ordinal)
		return;
	for (thread->skip = thread->earlier; thread->skip->ordinal > target;
	     thread->skip = thread->skip->skip)
		thread->skipped_since = MIN(thread->skipped_since,
					    MIN(thread->skip->since, thread->skip->skipped_since));
}

/* Takes over the reference to `space`, which is NULL if memory ran out. `comm` may be NULL. */
static struct thread *add_version(struct process_table *table, const struct sideband *change,
				  const char *comm, struct address_space *space)
{
	struct thread *earlier = map_pointer(&table->threads, (uint32_t)change->tid);
	char unnamed[16];

	snprintf(unnamed, sizeof(unnamed), ":%d", change->tid);
	const char *name = comm ? comm : change->tid ? unnamed : "swapper";
	size_t name_size = strlen(name) + 1;
	struct thread *thread = space ? malloc(sizeof(*thread) + name_size) : NULL;

	if (!thread ||
	    (earlier &&
	     !vector_push(&table->expiries, (struct expiry){ change->time, change->tid })) ||
	    !map_set_pointer(&table->threads, (uint32_t)change->tid, thread)) {
		address_space_release(space, &table->size);
		free(thread);
		return NULL;
	}
	*thread = (struct thread){
		.pid = change->pid,
		.tid = change->tid,
		.serial = ++table->serials,
		.born = earlier && !earlier->exited ? earlier->born : change->time,
		.since = change->time,
		.began_with_exec = change->kind == SIDEBAND_COMM && change->starts_afresh,
		.named = comm,
		.space = space,
		.earlier = earlier,
		.next = earlier ? earlier->next : thread,
	};
	if (earlier) {
		earlier->next = thread;
		thread->ordinal = earlier->ordinal + 1;
		link_skip(thread);
	}
	memcpy(thread->comm, name, name_size);
	table->size += size_of_version(thread);
	return thread;
}

/* The thread that a record speaks of. One that we never saw start is made up, after its leader. */
static struct thread *subject_of(struct process_table *table, const struct sideband *sideband)
{
	struct thread *thread = newest(table, sideband->pid, sideband->tid);
	struct thread *leader = newest(table, sideband->pid, sideband->pid);
	struct sideband first = { .pid = sideband->pid,
				  .tid = sideband->pid,
				  .time = sideband->time };

	if (thread)
		return thread;
	if (!leader)
		leader = add_version(table, &first, NULL, new_space(table, NULL, 0));
	if (!leader || sideband->tid == sideband->pid)
		return leader;
	return add_version(table, sideband, NULL, share(leader->space));
}

static bool apply_fork(struct process_table *table, const struct sideband *fork)
{
	const struct thread *parent = newest(table, fork->parent_pid, fork->parent_tid);
	const struct thread *known = newest(table, fork->pid, fork->tid);
	const char *comm = parent && parent->named ? parent->comm : NULL;

	/* A made-up fork says only that the thread is there. */
	if (fork->starts_afresh && known && !known->exited)
		return true;
	if (fork->pid == fork->tid)
		return add_version(
			table, fork, comm,
			new_space(table, fork->starts_afresh ? NULL : parent, fork->time));
	if (!parent || parent->pid != fork->pid)
		parent = subject_of(table, &(struct sideband){ .pid = fork->pid,
							       .tid = fork->pid,
							       .time = fork->time });
	return parent && add_version(table, fork, comm, share(parent->space));
}

static bool apply_comm(struct process_table *table, const struct sideband *comm)
{
	if (comm->starts_afresh)
		return add_version(table, comm, comm->name, new_space(table, NULL, 0));
	const struct thread *thread = subject_of(table, comm);

	if (!thread || (thread->named && !thread->exited && strcmp(thread->comm, comm->name) == 0))
		return thread;
	struct thread *renamed = add_version(table, comm, comm->name, share(thread->space));

	/* A thread's first known name is the best there is for its earlier samples too. */
	if (renamed && !thread->named)
		renamed->since = thread->since;
	return renamed;
}

static bool apply_exit(struct process_table *table, const struct sideband *exit)
{
	struct thread *thread = newest(table, exit->pid, exit->tid);

	if (!thread)
		return true;
	thread->exited = true;
	thread->exited_at = exit->time;
	return vector_push(&table->expiries, (struct expiry){ exit->time, exit->tid });
}

/* The kernel's mapping is named after a symbol, whose address it gives as its offset. */
static void note_anchor(struct binary *kernel, const struct sideband *sideband)
{
	const char *bracket = strchr(sideband->name, ']');

	if (kernel->anchor_address || !bracket)
		return;
	snprintf(kernel->anchor, sizeof(kernel->anchor), "%s", bracket + 1);
	kernel->anchor_address = sideband->offset;
	if (sideband->build_id.size)
		kernel->build_id = sideband->build_id;
}

static bool map_into(struct process_table *table, struct address_space *space,
		     const struct mapping *mapping)
{
	return address_space_map(space, mapping, table->horizon, &table->size);
}

static bool apply_mapping(struct process_table *table, const struct sideband *sideband)
{
	struct mapping mapping = {
		.start = sideband->start,
		.end = sideband->start + MIN(sideband->size, UINT64_MAX - sideband->start),
		.offset = sideband->offset,
		.since = sideband->in_kernel && !sideband->is_function ? 0 : sideband->time,
	};
	struct mapped_file mapped = {
		.path = sideband->is_withdrawn ? "[kernel.kallsyms]" : sideband->name,
		.build_id = sideband->build_id,
		/* One program can be loaded twice, under one name. */
		.inode = sideband->is_function ? sideband->start : sideband->inode,
		.edition = sideband->edition,
		.in_kernel = sideband->in_kernel,
		.pid = sideband->pid,
		.tid = sideband->tid,
		.start = mapping.start,
		.end = mapping.end,
		.offset = mapping.offset,
		.date = sideband->date,
	};

	if (sideband->is_data)
		return true;
	if (!(mapping.binary = binary_store_find(table->binaries, &mapped)))
		return false;
	mapping.offset -= mapping.binary->archive_offset;
	if (mapping.binary->kind == BINARY_KERNEL) {
		note_anchor(mapping.binary, sideband);
	} else if (sideband->is_function && !mapping.binary->function_size) {
		mapping.binary->function_start = sideband->start;
		mapping.binary->function_size = sideband->size;
	}
	if (mapping.start == mapping.end)
		return true;
	if (sideband->in_kernel)
		return map_into(table, table->kernel_space, &mapping);
	const struct thread *thread = subject_of(table, sideband);

	return thread && map_into(table, thread->space, &mapping);
}

bool process_table_apply(struct process_table *table, const struct sideband *sideband)
{
	switch (sideband->kind) {
	case SIDEBAND_FORK:
		return apply_fork(table, sideband);
	case SIDEBAND_COMM:
		return apply_comm(table, sideband);
	case SIDEBAND_MAPPING:
		return apply_mapping(table, sideband);
	default:
		return apply_exit(table, sideband);
	}
}

static void expire(struct process_table *table, struct expiry expiry)
{
	struct thread *thread = map_pointer(&table->threads, (uint32_t)expiry.tid);

	if (thread_has_exited(thread, expiry.time)) {
		map_remove(&table->threads, (uint32_t)expiry.tid);
		free_versions(table, thread);
		return;
	}
	/* From the oldest on, since a thread that renames itself has thousands of later ones. */
	while (thread && thread->earlier && thread->next->next->since <= expiry.time) {
		thread->next = thread->next->next;
		free_versions(table, take(thread->next->earlier));
	}
}

void process_table_prune(struct process_table *table, uint64_t horizon, size_t keep)
{
	struct expiry *expiries = table->expiries.items;

	while (table->expiries.count - table->expired > keep &&
	       expiries[table->expired].time < horizon) {
		table->horizon = MAX(table->horizon, expiries[table->expired].time);
		expire(table, expiries[table->expired++]);
	}
	if (!keep)
		table->horizon = horizon;
	if (table->expired > table->expiries.count / 2) {
		table->expiries.count -= table->expired;
		memmove(expiries, expiries + table->expired,
			table->expiries.count * sizeof(*expiries));
		table->expired = 0;
	}
}
