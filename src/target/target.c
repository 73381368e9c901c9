#include "target/target.h"

#include <ctype.h>
#include <fcntl.h>

#include "base/procfs.h"
#include "target/cgroup.h"
#include "target/user.h"

static struct ringtap_error *explain_absence(const char *what, int32_t id)
{
	if (!procfs_is_ours() && getpgid(id) >= 0)
		return error_advise(
			error_new(
				RINGTAP_ERROR_UNSUPPORTED,
				"/proc does not show %s %d, as it is not that of this pid namespace",
				what, id),
			"mount a /proc for this namespace, as 'unshare --mount-proc' does");
	return error_advise(error_new(RINGTAP_ERROR_NOT_FOUND, "there is no %s %d", what, id),
			    "it may have exited: check with ps");
}

static struct ringtap_error *parse_ids(struct target *target, const char *list)
{
	const char *what = target->kind == TARGET_PROCESSES ? "process" : "thread";

	for (const char *text = list; *(text += strspn(text, ", \t\r\n")) || !target->ids.count;) {
		char *end;
		long id = strtol(text, &end, 10);
		int32_t pid;
		uid_t user;

		if (!isdigit((unsigned char)*text) || id < 1 || id > INT32_MAX)
			return error_advise(error_new(RINGTAP_ERROR_INVALID,
						      "'%s' is not a list of %s ids", list, what),
					    "write it as 412,4211; pgrep -d, NAME makes one");
		if (!proc_identify((int32_t)id, &pid, &user))
			return explain_absence(what, (int32_t)id);
		if (!vector_push(&target->ids,
				 target->kind == TARGET_PROCESSES ? pid : (int32_t)id))
			return error_no_memory();
		text = end;
	}
	return NULL;
}

static struct ringtap_error *parse_user(struct target *target, const char *name)
{
	AUTO(user_release) struct user user = { 0 };
	struct ringtap_error *error = user_find(&user, name);

	target->user = user.entry.pw_uid;
	return error;
}

/* A cgroup's events cover those below it, so only the outermost are kept. May take `*fd`. */
static bool add_cgroup(id_list *fds, int *fd)
{
	for (size_t i = fds->count; i-- > 0;) {
		if (cgroup_contains(fds->items[i], *fd))
			return true;
		if (cgroup_contains(*fd, fds->items[i])) {
			close(fds->items[i]);
			fds->items[i] = fds->items[--fds->count];
		}
	}
	if (!vector_push(fds, *fd))
		return false;
	*fd = -1;
	return true;
}

static struct ringtap_error *parse_cgroups(struct target *target, const char *list)
{
	AUTO_FREE char *copy = strdup(list);
	char *rest = copy;

	if (!copy)
		return error_no_memory();
	for (const char *name; (name = strsep(&rest, ","));) {
		AUTO_CLOSE int fd = -1;
		struct ringtap_error *error = cgroup_open(name, &fd);

		if (error)
			return error;
		if (!add_cgroup(&target->ids, &fd))
			return error_no_memory();
	}
	return NULL;
}

/*
 * CPUs that are offline count too: a thread's events wait there, and others open on their return.
 */
static struct ringtap_error *parse_cpus(struct target *target, const char *list)
{
	AUTO_VECTOR cpu_set present = { 0 };

	if (!list || strcasecmp(list, "all") == 0)
		return cpu_set_of_machine(&target->cpus, "present");
	struct ringtap_error *error =
		cpu_set_parse(&target->cpus, list) ?: cpu_set_of_machine(&present, "present");

	vector_for_each(cpu, &target->cpus)
		if (!error && !cpu_set_has(&present, *cpu))
			error = error_advise(error_new(RINGTAP_ERROR_NOT_FOUND,
						       "this machine has no CPU %d", *cpu),
					     "its CPUs are %d to %d", present.items[0],
					     *vector_last(&present));
	target->is_on_some_cpus = target->cpus.count < present.count;
	return error;
}

static struct ringtap_error *check_choice(const struct ringtap_session_options *options)
{
	int count = options->self + !!options->command + !!options->pids + !!options->tids +
		    !!options->user + !!options->cgroups;

	if (count > 1 || (!count && !options->cpus))
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID,
				  count ? "there is more than one kind of target"
					: "there is no target"),
			"choose one: a command, processes (`pids`), threads (`tids`), a user (`user`), cgroups (`cgroups`) or CPUs (`cpus`)");
	if (options->per_thread && (options->cpus || options->cgroups))
		return error_advise(error_new(RINGTAP_ERROR_INVALID,
					      "rings for each thread cannot watch CPUs or cgroups"),
				    "leave out `per_thread`");
	return NULL;
}

struct ringtap_error *target_parse(struct target *target,
				   const struct ringtap_session_options *options)
{
	struct ringtap_error *error = parse_cpus(target, options->cpus) ?: check_choice(options);

	if (error)
		return error;
	if (options->command)
		return vector_push(&target->ids, ringtap_command_pid(options->command))
			       ? NULL
			       : error_no_memory();
	if (options->self) {
		target->kind = TARGET_PROCESSES;
		return vector_push(&target->ids, getpid()) ? NULL : error_no_memory();
	}
	target->kind = options->pids	  ? TARGET_PROCESSES
		       : options->tids	  ? TARGET_THREADS
		       : options->user	  ? TARGET_USER
		       : options->cgroups ? TARGET_CGROUPS
					  : TARGET_CPUS;
	target->has_descendants = options->pids && !options->no_inherit && !options->per_thread;
	if (options->pids || options->tids)
		return parse_ids(target, options->pids ?: options->tids);
	if (options->user)
		return parse_user(target, options->user);
	return options->cgroups ? parse_cgroups(target, options->cgroups) : NULL;
}

/* Drops the ids from `first` on that stand in the list twice. */
static bool remove_repeats(id_list *list, size_t first)
{
	AUTO(map_release) struct map seen = { 0 };
	size_t kept = first;

	for (size_t i = first; i < list->count; i++) {
		if (map_number(&seen, (uint32_t)list->items[i]))
			continue;
		if (!map_set_number(&seen, (uint32_t)list->items[i], 1))
			return false;
		list->items[kept++] = list->items[i];
	}
	list->count = kept;
	return true;
}

/* Our own work would feed the rings that make it. */
bool target_list_family(int32_t pid, id_list *pids)
{
	AUTO_VECTOR id_list children = { 0 };
	size_t next = pids->count;

	if (!vector_push(pids, pid))
		return false;
	for (; next < pids->count; next++) {
		children.count = 0;
		if (!proc_list_children(pids->items[next], &children))
			return false;
		vector_for_each(child, &children)
			if (*child != getpid() && !vector_push(pids, *child))
				return false;
	}
	return true;
}

bool target_includes_unasked(const struct target *target, int32_t tid)
{
	int32_t pid = tid;
	uid_t user;

	if (!target->has_descendants)
		return target->kind == TARGET_USER;
	if (proc_identify(tid, &pid, &user))
		vector_for_each(named, &target->ids)
			if (*named == pid)
				return false;
	return true;
}

static bool list_processes_of_user(uid_t wanted, id_list *pids)
{
	AUTO_VECTOR id_list all = { 0 };
	int32_t pid;
	uid_t user;

	if (!proc_list_processes(&all))
		return false;
	/* Not ourselves: our own work would feed the rings that make it. */
	vector_for_each(id, &all)
		if (proc_identify(*id, &pid, &user) && user == wanted && pid != getpid() &&
		    !vector_push(pids, pid))
			return false;
	return true;
}

bool target_list_processes(const struct target *target, id_list *pids)
{
	int32_t pid;
	uid_t user;

	if (target->kind == TARGET_CPUS)
		return proc_list_processes(pids);
	if (target->kind == TARGET_USER)
		return list_processes_of_user(target->user, pids);
	const size_t first = pids->count;

	vector_for_each(id, &target->ids) {
		if (target->kind == TARGET_CGROUPS
			    ? !cgroup_list_processes(*id, pids)
			    : proc_identify(*id, &pid, &user) &&
				      !(target->has_descendants ? target_list_family(pid, pids)
								: vector_push(pids, pid)))
			return false;
	}
	return remove_repeats(pids, first);
}

bool target_list_threads(const struct target *target, id_list *tids)
{
	AUTO_VECTOR id_list pids = { 0 };
	const size_t first = tids->count;

	if (target->kind == TARGET_COMMAND || target->kind == TARGET_THREADS) {
		vector_for_each(tid, &target->ids)
			if (!vector_push(tids, *tid))
				return false;
		return remove_repeats(tids, first);
	}
	if (!target_list_processes(target, &pids))
		return false;
	vector_for_each(pid, &pids)
		if (!proc_list_threads(*pid, tids))
			return false;
	return true;
}

void target_release(struct target *target)
{
	if (target->kind == TARGET_CGROUPS)
		vector_for_each(fd, &target->ids)
			close(*fd);
	vector_release(&target->ids);
	vector_release(&target->cpus);
}
