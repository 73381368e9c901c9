#include "process/history.h"

struct history {
	uint64_t since;
	VECTOR(struct sideband) entries;
	struct map told_spaces;
	struct arena names;
};

static void history_release(struct history *history)
{
	vector_release(&history->entries);
	map_release(&history->told_spaces);
	arena_release(&history->names);
}

static bool add(struct history *history, struct sideband entry)
{
	return entry.time < history->since || vector_push(&history->entries, entry);
}

static bool add_mapping(struct history *history, const struct address_space *space,
			const struct mapping *mapping, struct sideband entry)
{
	const struct binary *binary = mapping->binary;

	entry.time = address_space_since(space, mapping);
	entry.name = binary->kind == BINARY_ANONYMOUS ? "//anon" : binary->path;
	entry.start = mapping->start;
	entry.size = mapping->end - mapping->start;
	entry.offset = mapping->offset;
	entry.build_id = binary->build_id;
	entry.inode = binary->inode;
	entry.edition = binary->edition;
	entry.is_function = binary->function_size;
	if (binary->kind == BINARY_KERNEL) {
		char *name = arena_allocate(&history->names,
					    strlen(binary->path) + sizeof(binary->anchor));

		/* Modules split the kernel's mapping, and only its first piece is told. */
		if (mapping->start != binary->anchor_address)
			return true;
		if (!name)
			return false;
		stpcpy(stpcpy(name, binary->path), binary->anchor);
		entry.name = name;
	}
	return add(history, entry);
}

/* Of the kernel's replaced mappings, only those of single functions are added. */
static bool add_mappings(struct history *history, const struct address_space *space,
			 struct sideband entry)
{
	vector_for_each(old, &space->replaced)
		if ((!entry.in_kernel || old->binary->function_size) &&
		    !add_mapping(history, space, old, entry))
			return false;
	mapping_tree_for_each(mapping, &space->current)
		if (!add_mapping(history, space, mapping, entry))
			return false;
	return true;
}

static bool add_version(struct history *history, const struct thread *thread)
{
	const struct thread *earlier = thread->earlier;
	bool is_new = !earlier || earlier->exited || earlier->pid != thread->pid;
	struct sideband entry = { .time = thread->since,
				  .pid = thread->pid,
				  .tid = thread->tid,
				  .parent_pid = thread->pid,
				  .parent_tid = thread->pid,
				  .name = thread->comm };
	struct sideband fork = entry, comm = entry, exit = entry, mapping = entry;

	fork.kind = SIDEBAND_FORK;
	comm.kind = SIDEBAND_COMM;
	comm.start = thread->ordinal; /* so that of two names with one time, the later one holds */
	comm.starts_afresh =
		thread->tid == thread->pid && (is_new || earlier->space != thread->space);
	exit.kind = SIDEBAND_EXIT;
	exit.time = thread->exited_at;
	if ((is_new && thread->tid != thread->pid && !add(history, fork)) || !add(history, comm) ||
	    (thread->exited && !add(history, exit)))
		return false;
	if (map_number(&history->told_spaces, (uintptr_t)thread->space))
		return true;
	mapping.kind = SIDEBAND_MAPPING;
	mapping.tid = thread->pid;
	return map_set_number(&history->told_spaces, (uintptr_t)thread->space, 1) &&
	       add_mappings(history, thread->space, mapping);
}

/* At one time, a process comes before its threads, and those before what they map. */
static int compare_entries(const void *first, const void *second)
{
	const struct sideband *a = first, *b = second;

	return COMPARE(a->time, b->time) ?: COMPARE(b->starts_afresh, a->starts_afresh)
	       ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->start, b->start);
}

bool history_tell(const struct process_table *table, uint64_t since, sideband_fn *tell,
		  void *context)
{
	AUTO(history_release) struct history history = { .since = since };
	struct sideband kernel = { .kind = SIDEBAND_MAPPING, .pid = -1, .in_kernel = true };

	if (!add_mappings(&history, table->kernel_space, kernel))
		return false;
	map_for_each(slot, &table->threads)
		for (const struct thread *thread = slot->pointer; thread; thread = thread->earlier)
			if (!add_version(&history, thread))
				return false;
	vector_sort(&history.entries, compare_entries);
	vector_for_each(entry, &history.entries)
		if (!tell(context, entry))
			return false;
	return true;
}
