/* Keeping the memory of a session level while programs come and go. */
#include "capture/session.h"

struct in_use {
	struct map spaces;
	struct map binaries; /* by address */
	struct map pids;
};

static void in_use_release(struct in_use *in_use)
{
	map_release(&in_use->spaces);
	map_release(&in_use->binaries);
	map_release(&in_use->pids);
}

static bool mark_binary(struct in_use *in_use, const struct binary *binary)
{
	return !binary || (map_set_number(&in_use->binaries, (uintptr_t)binary, 1) &&
			   map_set_number(&in_use->pids, (uint32_t)binary->pid, 1));
}

static bool mark_mappings(struct in_use *in_use, const struct address_space *space)
{
	mapping_tree_for_each(mapping, &space->current)
		if (!mark_binary(in_use, mapping->binary))
			return false;
	vector_for_each(mapping, &space->replaced)
		if (!mark_binary(in_use, mapping->binary))
			return false;
	return true;
}

static bool mark_space(struct in_use *in_use, const struct address_space *space)
{
	return map_number(&in_use->spaces, (uintptr_t)space) ||
	       (map_set_number(&in_use->spaces, (uintptr_t)space, 1) &&
		mark_mappings(in_use, space));
}

static bool mark(struct in_use *in_use, const struct process_table *processes)
{
	map_for_each(slot, &processes->threads)
		for (const struct thread *thread = slot->pointer; thread; thread = thread->earlier)
			if (!mark_space(in_use, thread->space) ||
			    !map_set_number(&in_use->pids, (uint32_t)thread->pid, 1))
				return false;
	return mark_space(in_use, processes->kernel_space);
}

/* What a recorder has yet to name, when its file ends. */
static bool mark_sampled(struct in_use *in_use, struct reader *reader, struct binary_store *store)
{
	const struct locations *locations = reader->locations;

	reader_settle_locations(reader);
	if (!locations)
		return true;
	for (uint32_t index = 0; index < locations->by_binary.count; index++)
		if (locations->by_binary.items[index].count &&
		    !mark_binary(in_use, binary_store_at(store, index)))
			return false;
	return mark_binary(in_use, locations->unknown) && mark_binary(in_use, locations->kernel);
}

bool session_forget_binaries(struct ringtap_session *session)
{
	AUTO(in_use_release) struct in_use in_use = { 0 };

	vector_for_each(reader, &session->pool.readers)
		if (!mark_sampled(&in_use, reader, session->tracker.binaries))
			return false;
	return mark(&in_use, &session->tracker.processes) &&
	       binary_store_keep_only(session->tracker.binaries, &in_use.binaries) &&
	       jit_files_keep_only(binary_store_jit_files(session->tracker.binaries), &in_use.pids);
}

struct ringtap_error *ringtap_session_forget(struct ringtap_session *session)
{
	if (!session->is_read_by_caller)
		return NULL;
	if (session->pool.readers.items->sink)
		return error_new(RINGTAP_ERROR_INVALID,
				 "a session cannot forget from within its own callback");
	source_forget_names(&session->source);
	return session_forget_binaries(session) ? NULL : error_no_memory();
}
