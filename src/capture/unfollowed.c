#include "capture/unfollowed.h"

#include <stdio.h>

#include "base/procfs.h"
#include "process/proc.h"

enum {
	UNFOLLOWED_LIMIT = 256
};

/* Of all the runs of one program, the first stands for the rest. */
bool unfollowed_add(struct unfollowed *unfollowed, int32_t tid, const char *name,
		    enum unfollowed_cause cause)
{
	struct unfollowed_process process = { .pid = tid, .cause = cause };
	uid_t user;

	if (!name && !proc_identify(tid, &process.pid, &user))
		return true;
	AUTO_FREE char *found = name ? NULL : procfs_text(process.pid, "comm");

	if (!name && !found && errno == ENOMEM)
		return false;
	snprintf(process.name, sizeof(process.name), "%s", name ?: found ?: "[unknown]");
	vector_for_each(known, &unfollowed->processes)
		if (known->cause == cause && strcmp(known->name, process.name) == 0)
			return true;
	return unfollowed->processes.count == UNFOLLOWED_LIMIT ||
	       vector_push(&unfollowed->processes, process);
}

void unfollowed_tell(struct unfollowed *unfollowed, uint64_t time, struct buffer *notes,
		     const struct log *log)
{
	for (; unfollowed->told < unfollowed->processes.count; unfollowed->told++) {
		const struct unfollowed_process *process =
			&unfollowed->processes.items[unfollowed->told];

		note_encode(&(struct note){ PRIVATE_UNFOLLOWED, time, process->pid, process->pid,
					    process->cause,
					    cursor_over(process->name, sizeof(process->name)) },
			    notes);
		if (unfollowed->told >= unfollowed->logged)
			log_warning(log, "%s (process %d) %s", process->name, process->pid,
				    unfollowed_text(process->cause));
	}
	unfollowed->logged = unfollowed->told;
}

void unfollowed_renew(struct unfollowed *unfollowed)
{
	size_t kept = 0;

	vector_for_each(process, &unfollowed->processes)
		if (process->cause != UNFOLLOWED_LATE && proc_thread_state(process->pid))
			unfollowed->processes.items[kept++] = *process;
	unfollowed->processes.count = unfollowed->logged = kept;
	unfollowed->told = 0;
}
