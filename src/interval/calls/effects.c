/* What system calls do to their process's descriptors. */
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "interval/calls/calls.h"

/* The constants here are the same on every architecture that has tables. */
enum {
	CLOSE_RANGE_ON_EXEC = 1 << 2
};

enum effect effect_of(const char *call)
{
	static const struct {
		char name[12];
		enum effect effect;
	} effects[] = {
		{ "close", EFFECT_CLOSE },     { "close_range", EFFECT_CLOSE_RANGE },
		{ "dup", EFFECT_DUPLICATE },   { "dup2", EFFECT_DUPLICATE },
		{ "dup3", EFFECT_DUPLICATE },  { "fcntl", EFFECT_FCNTL },
		{ "fcntl64", EFFECT_FCNTL },   { "ioctl", EFFECT_IOCTL },
		{ "unshare", EFFECT_UNSHARE }, { "clone", EFFECT_CLONE },
	};

	for (size_t i = 0; i < COUNT_OF(effects); i++)
		if (!strcmp(effects[i].name, call))
			return effects[i].effect;
	return EFFECT_NONE;
}

/* A lost call may have closed any descriptor. */
static bool prepare_table(struct pairing *pairing, int32_t pid, uint64_t time)
{
	struct calls *calls = pairing->own;
	const struct ringtap_source *source = pairing->source;

	if (unlikely(!pairing_is_unbroken_since(pairing, calls->followed_since))) {
		descriptors_forget_all(&calls->descriptors);
		calls->followed_since = time;
	}
	return !source->clock || source->is_in_gap || descriptors_know(&calls->descriptors, pid) ||
	       descriptors_read(&calls->descriptors, pid, source->clock, source->clock_context);
}

/* Another thread may get a descriptor's number before the call that closes it has returned. */
static void close_early(struct descriptors *descriptors, const struct caller *caller)
{
	const int32_t pid = caller->track.pid;
	const uint32_t first = (uint32_t)caller->arguments[0],
		       second = (uint32_t)caller->arguments[1];
	const enum effect effect = caller->call->effect;

	if (effect == EFFECT_CLOSE)
		descriptors_close(descriptors, pid, first, first);
	else if (effect == EFFECT_DUPLICATE && caller->call->signature[1] == 'f' && first != second)
		descriptors_close(descriptors, pid, second, second);
	else if (effect == EFFECT_CLOSE_RANGE && caller->arguments[2] & CLOSE_RANGE_ON_EXEC)
		descriptors_set_survival(descriptors, pid, first, second, false);
	else if (effect == EFFECT_CLOSE_RANGE)
		descriptors_close(descriptors, pid, first, second);
	else if ((effect == EFFECT_FCNTL && second == F_SETFD) ||
		 (effect == EFFECT_IOCTL && (second == FIOCLEX || second == FIONCLEX)))
		descriptors_set_survival(descriptors, pid, first, first,
					 effect == EFFECT_IOCTL
						 ? second == FIONCLEX
						 : !(caller->arguments[2] & FD_CLOEXEC));
}

/* Otherwise a table of descriptors belongs to exactly the threads of one process. */
static bool splits_or_shares(const struct caller *caller)
{
	const uint64_t flags = caller->arguments[0];

	if (caller->call->effect == EFFECT_UNSHARE)
		return flags & CLONE_FILES;
	return caller->call->effect == EFFECT_CLONE &&
	       !(flags & CLONE_FILES) != !(flags & CLONE_THREAD);
}

bool effects_enter(struct pairing *pairing, struct caller *caller, uint64_t time)
{
	struct calls *calls = pairing->own;
	const char *signature = caller->call->signature;

	if (!prepare_table(pairing, caller->track.pid, time))
		return false;
	for (size_t i = 0; signature[i] && signature[i] != '='; i++)
		if (signature[i] == 'f' || signature[i] == 'd')
			caller->files[i] = descriptors_find(&calls->descriptors, caller->track.pid,
							    (int32_t)caller->arguments[i], time);
	close_early(&calls->descriptors, caller);
	return !splits_or_shares(caller) ||
	       descriptors_give_up(&calls->descriptors, caller->track.pid);
}

/* A path within a folder that has no name gets none either, and nor does a temporary file. */
static bool name_opened(struct caller *caller, bool *survives_exec)
{
	const char *signature = caller->call->signature;
	const size_t at = signature[0] == 'd';
	const char *path = caller_text(caller, at);
	const bool is_within =
		path && at && *path != '/' && (int32_t)caller->arguments[0] != AT_FDCWD;

	*survives_exec = signature[at + 1] == 'o' ||
			 (signature[at + 1] == 'O' && !(caller->arguments[at + 1] & O_CLOEXEC));
	return !path || (signature[at + 1] == 'O' && caller->arguments[at + 1] & OPEN_TEMPORARY) ||
	       (is_within && !caller->files[0]) ||
	       (caller->opened = file_name_new(is_within ? caller->files[0]->text : NULL, path));
}

bool effects_return(struct calls *calls, struct caller *caller, int64_t result)
{
	const struct call *call = caller->call;
	const uint32_t command = (uint32_t)caller->arguments[1];
	const bool duplicates = call->effect == EFFECT_DUPLICATE ||
				(call->effect == EFFECT_FCNTL && caller->has_arguments &&
				 (command == F_DUPFD || command == F_DUPFD_CLOEXEC));
	bool survives_exec = false;

	if (result < 0 || result > INT32_MAX ||
	    !(duplicates || ends_with(call->signature, "=f") || ends_with(call->signature, "=p")))
		return true;
	if (duplicates && (caller->opened = caller->files[0])) {
		caller->opened->references++;
		if (result == (int32_t)caller->arguments[0])
			return true;
		survives_exec = call->effect == EFFECT_FCNTL
					? command == F_DUPFD
					: !strchr(call->signature, 'Z') ||
						  !(caller->arguments[2] & O_CLOEXEC);
	}
	if (caller->has_arguments && ends_with(call->signature, "=p") &&
	    !name_opened(caller, &survives_exec))
		return false;
	return descriptors_set(&calls->descriptors, caller->track.pid, (int32_t)result,
			       caller->opened, survives_exec);
}
