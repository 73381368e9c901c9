#include "event/open.h"

#include <linux/capability.h>
#include <sys/syscall.h>

#include "base/file.h"

int event_open(const struct perf_event_attr *given, struct scope scope, int group_fd)
{
	struct perf_event_attr attr = *given;

	attr.size = sizeof(attr);
	return (int)syscall(SYS_perf_event_open, &attr, scope.task, scope.cpu, group_fd,
			    PERF_FLAG_FD_CLOEXEC | (scope.is_cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

int event_open_harmless(void)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_DUMMY,
					      .disabled = 1,
					      .exclude_kernel = 1,
					      .exclude_hv = 1 };

	return event_open(&attr, (struct scope){ .cpu = -1 }, -1);
}

int event_paranoia_needed(const struct event_spec *spec)
{
	bool is_in_kernel = event_is_kernel_tracepoint(spec);

	if (is_in_kernel && spec->attr.sample_type & PERF_SAMPLE_RAW)
		return -1;
	if (spec->attr.exclude_kernel)
		return 2;
	return is_in_kernel || spec->chose_levels || event_is_outside_core(spec) ? 1 : 2;
}

bool has_perf_privilege(void)
{
	return has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN);
}

int kernel_paranoia(void)
{
	return (int)file_number("/proc/sys/kernel/perf_event_paranoid", 2);
}

uint64_t kernel_rate_limit(void)
{
	return (uint64_t)file_number("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
}

bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capget, &header, sets) == 0 &&
	       sets[capability / 32].effective >> capability % 32 & 1;
}
