#include "interval/kinds.h"

#include <stdio.h>

#include "base/options.h"
#include "base/procfs.h"
#include "event/tracepoint.h"
#include "interval/calls/choice.h"

static struct ringtap_error *import(struct ringtap_interval_options *options,
				    const struct ringtap_interval_options *given,
				    const struct rules **rules)
{
	static const struct rules *const by_kind[] = {
		[RINGTAP_INTERVAL_SYSTEM_CALL] = &system_call_rules,
		[RINGTAP_INTERVAL_CPU_WAIT] = &cpu_wait_rules,
		[RINGTAP_INTERVAL_LOCK_WAIT] = &lock_wait_rules,
		[RINGTAP_INTERVAL_VM_EXIT] = &vm_exit_rules,
		[RINGTAP_INTERVAL_VM_PORT] = &vm_exit_rules,
		[RINGTAP_INTERVAL_VM_MEMORY] = &vm_exit_rules,
	};
	struct ringtap_error *error = options_import(options, given);

	if (error)
		return error;
	if ((unsigned)options->kind >= COUNT_OF(by_kind) || !(*rules = by_kind[options->kind]))
		return error_advise(error_new(RINGTAP_ERROR_INVALID, "%d is no kind of interval",
					      (int)options->kind),
				    "see enum ringtap_interval_kind");
	if (*rules != &system_call_rules && (options->calls || options->only_failures))
		return error_advise(error_new(RINGTAP_ERROR_INVALID,
					      "only system calls have names to choose, or fail"),
				    "leave out `calls` and `only_failures`");
	return options->calls ? choice_check(options->calls) : NULL;
}

struct ringtap_error *pairing_choose(struct pairing *pairing,
				     const struct ringtap_interval_options *given)
{
	struct ringtap_interval_options options;
	const struct rules *rules = NULL;
	struct ringtap_error *error = import(&options, given, &rules);

	if (error)
		return error;
	if (options.calls && !(options.calls = strdup(options.calls)))
		return error_no_memory();
	pairing_release(pairing);
	*pairing = (struct pairing){ .rules = rules, .options = options };
	return NULL;
}

struct ringtap_error *ringtap_events_add_intervals(struct ringtap_events *events,
						   const struct ringtap_interval_options *given)
{
	const size_t first = events->specs.count;
	struct ringtap_interval_options options;
	const struct rules *rules = NULL;
	struct ringtap_error *error = import(&options, given, &rules);
	char filter[32];

	if (error || !rules)
		return error;
	error = events_settle(events, first, rules->add_events(events, &options));
	if (error || !options.leaves_out_self || !procfs_in_first_namespace())
		return error;
	snprintf(filter, sizeof(filter), "common_pid != %d", gettid());
	return events_settle(events, first, ringtap_events_set_filter(events, filter));
}
