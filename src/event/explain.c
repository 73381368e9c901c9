/* Turns an errno of perf_event_open() into an error with advice. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#include "base/procfs.h"
#include "event/open.h"

static struct ringtap_error *needs_level(struct ringtap_error *error, int level)
{
	return error_advise(
		error,
		"run as root, grant CAP_PERFMON, or allow it with: sudo sysctl kernel.perf_event_paranoid=%d",
		level);
}

static bool belongs_to_another(int task)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", procfs_id(task));
	return task > 0 && stat(path, &status) == 0 && status.st_uid != geteuid();
}

static struct ringtap_error *explain_kernel_access(const struct event_spec *spec, int level,
						   int needed)
{
	return needs_level(
		error_new(
			RINGTAP_ERROR_PERMISSION,
			"%s looks into the kernel, which takes privilege: kernel.perf_event_paranoid is %d",
			spec->name, level),
		needed);
}

static struct ringtap_error *explain_refusal(int cause, const struct event_spec *spec,
					     struct scope scope)
{
	AUTO_CLOSE int probe = event_open_harmless();
	bool privileged = has_perf_privilege(), is_on_cpus = scope.task < 0 || scope.is_cgroup;
	int level = kernel_paranoia(), needed = spec ? event_paranoia_needed(spec) : 2;

	if (spec && spec->format && !privileged && needed < MIN(level, 2) && cause == EACCES)
		return explain_kernel_access(spec, level, is_on_cpus ? MIN(needed, 0) : needed);
	if (probe < 0 && level > 2 && cause == EACCES)
		return error_advise(
			error_new(
				RINGTAP_ERROR_PERMISSION,
				"this kernel keeps perf_event from ordinary users: kernel.perf_event_paranoid is %d",
				level),
			"run with sudo, or allow it with: sudo sysctl kernel.perf_event_paranoid=2");
	if (probe < 0)
		return error_advise(
			error_new(
				RINGTAP_ERROR_PERMISSION,
				"perf_event_open is forbidden here, as by a container's seccomp filter or a security policy"),
			"start the container with --cap-add PERFMON (or --security-opt seccomp=unconfined), or record from the host");
	if (!privileged && is_on_cpus)
		return needs_level(
			error_new(
				RINGTAP_ERROR_PERMISSION,
				"watching whole CPUs or cgroups takes privilege: kernel.perf_event_paranoid is %d",
				level),
			MIN(needed, 0));
	if (!privileged && belongs_to_another(scope.task))
		return error_advise(
			error_new(RINGTAP_ERROR_PERMISSION,
				  "cannot sample process %d: it belongs to another user",
				  scope.task),
			"run as that user, or grant CAP_PERFMON");
	if (spec && spec->probe)
		return error_advise(error_system(cause, "cannot place the probe %s", spec->name),
				    "run as root");
	if (spec && !privileged && needed < MIN(level, 2))
		return explain_kernel_access(spec, level, needed);
	return error_advise(
		error_system(cause, "cannot open %s", spec ? spec->name : "an event"),
		privileged ? "a security policy, or the kernel's lockdown mode, forbids it"
			   : "a program that is setuid or not dumpable takes root, or CAP_PERFMON");
}

static struct ringtap_error *explain_unsupported(int cause, const struct event_spec *spec,
						 struct scope scope)
{
	const struct perf_event_attr *attr = &spec->attr;

	if (attr->freq && attr->sample_freq > kernel_rate_limit())
		return error_advise(error_new(RINGTAP_ERROR_INVALID,
					      "%s asks for more than the kernel's limit of %" PRIu64
					      " samples a second",
					      spec->name, kernel_rate_limit()),
				    "ask for fewer, or raise kernel.perf_event_max_sample_rate");
	if (cause == EINVAL && attr->use_clockid && attr->type != PERF_TYPE_SOFTWARE &&
	    attr->clockid != CLOCK_MONOTONIC && attr->clockid != CLOCK_MONOTONIC_RAW)
		return error_advise(
			error_new(RINGTAP_ERROR_UNSUPPORTED,
				  "the kernel cannot time %s by that clock", spec->name),
			"only software events take any clock: set `clock` to monotonic or monotonic_raw");
	if (attr->branch_sample_type)
		return error_advise(
			error_new(RINGTAP_ERROR_UNSUPPORTED,
				  "this machine cannot record branches with %s", spec->name),
			"that takes a hardware event on a CPU with a branch record (LBR, BRS or BRBE); leave out `branch_filter`");
	if (attr->precise_ip && !spec->wants_most_precise)
		return error_advise(error_new(RINGTAP_ERROR_UNSUPPORTED,
					      "this machine cannot sample %s that precisely",
					      spec->name),
				    "use the modifier P, which takes the best that there is");
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return error_advise(
			error_system(cause, "cannot set the breakpoint %s", spec->name),
			"align the address to its length; a CPU has few breakpoints, and x86 cannot watch reads alone");
	if (spec->probe)
		return error_advise(error_system(cause, "cannot place the probe %s", spec->name),
				    "choose a function that exists, and that may be probed");
	if (spec->is_hardware && cause == ENOENT)
		return error_advise(
			error_new(
				RINGTAP_ERROR_UNSUPPORTED,
				"this machine has no counter for %s; virtual machines often have none",
				spec->name),
			"use cpu-clock, or see what there is with: ringtap list");
	return error_advise(
		error_system(cause, "the kernel cannot sample %s", spec->name),
		spec->follows_leader ? "a group must fit one PMU's counters: try the event alone"
		: scope.task > 0
			? "some PMUs only count, or watch only whole CPUs (`cpus`); see: ringtap list"
			: "some PMUs only count; see: ringtap list");
}

struct ringtap_error *event_explain(int cause, const struct event_spec *spec, struct scope scope)
{
	struct rlimit limit = { 0 };

	switch (cause) {
	case EACCES:
	case EPERM:
		return explain_refusal(cause, spec, scope);
	case ENOSYS:
		return error_advise(
			error_new(
				RINGTAP_ERROR_UNSUPPORTED,
				"this kernel, or a sandbox or container around ringtap, has no perf_event_open"),
			"use a kernel built with CONFIG_PERF_EVENTS, or record from outside the sandbox");
	case EMFILE:
		getrlimit(RLIMIT_NOFILE, &limit);
		return error_advise(
			error_system(
				cause,
				"each thread takes descriptors on each CPU, and the limit is %llu",
				(unsigned long long)limit.rlim_cur),
			"raise the limit on open files (ulimit -n), or record fewer threads or CPUs");
	case ESRCH:
		return error_advise(error_new(RINGTAP_ERROR_NOT_FOUND,
					      "there is no process or thread %d", scope.task),
				    "it may have exited: check with ps");
	case ENOMEM:
		return error_no_memory();
	case EBUSY:
		return error_advise(
			error_system(cause, "cannot open %s", spec ? spec->name : "an event"),
			"another program has the PMU to itself: try again when it is done");
	default:
		if (cause == ENOENT && scope.is_cgroup && !(spec && spec->is_hardware))
			return error_advise(
				error_new(
					RINGTAP_ERROR_NOT_FOUND,
					"the cgroup has been removed, or lacks the perf_event controller"),
				"enabling any controller above it brings that one too: echo +pids >/sys/fs/cgroup/cgroup.subtree_control");
		if (spec)
			return explain_unsupported(cause, spec, scope);
		return error_advise(
			error_system(cause, "cannot open a perf event"),
			"ringtap needs Linux 4.7 or later, and a clock that perf_event offers");
	}
}
