/* The tracepoints that show system calls, their paths, and what becomes of descriptors. */
#include <stdio.h>
#include <sys/utsname.h>

#include "event/path_probe.h"
#include "interval/calls/calls.h"
#include "interval/calls/choice.h"
#include "interval/calls/signatures.h"
#include "interval/kinds.h"
#include "interval/tracepoints.h"

struct plan {
	const struct ringtap_interval_options *options;
	enum abi abi;
	bool follows_descriptors;
};

static bool is_chosen(const struct plan *plan, const char *call)
{
	return choice_has(plan->options->calls, call);
}

static bool is_for_descriptors(const struct plan *plan, const char *call)
{
	return plan->follows_descriptors && !is_chosen(plan, call) &&
	       (effect_of(call) || ends_with(signature_of(call), "=p"));
}

static bool shows_descriptors(const struct ringtap_interval_options *options)
{
	const struct call_numbers *call;

	for (size_t i = 0; (call = call_numbers_at(i)); i++)
		if (choice_has(options->calls, call->name) && choice_has("%desc", call->name))
			return !options->no_paths && !options->no_descriptors;
	return false;
}

typedef bool call_test(const struct plan *plan, const char *call);

/* A call that returns from a signal ends with the number -1. */
static void write_filter(const struct plan *plan, enum abi abi, call_test *has,
			 struct buffer *filter)
{
	enum {
		NUMBER_LIMIT = 1024
	};
	bool is_wanted[NUMBER_LIMIT];

	for (int number = 0; number < NUMBER_LIMIT; number++)
		is_wanted[number] = has(plan, call_name(abi, number) ?: "?");
	buffer_printf(filter, "id == -1");
	for (int first = 0, end; first < NUMBER_LIMIT; first = end + 1) {
		for (end = first; end < NUMBER_LIMIT && is_wanted[end];)
			end++;
		if (end == first + 1)
			buffer_printf(filter, " || id == %d", first);
		else if (end > first)
			buffer_printf(filter, " || (id >= %d && id < %d)", first, end);
	}
}

/* `has` is NULL for all calls. */
static struct ringtap_error *add_ends(struct ringtap_events *events, const struct plan *plan,
				      enum abi abi, call_test *has, const char *suffix)
{
	AUTO(buffer_release) struct buffer filter = { 0 };

	if (has)
		write_filter(plan, abi, has, &filter);
	if (filter.failed)
		return error_no_memory();
	return add_tracepoint(events, "raw_syscalls:sys_enter", has == is_for_descriptors ? 0 : USE_STACKS, (char *)filter.bytes)
		       ?: add_suffix(events, suffix)
		       ?: add_tracepoint(events, "raw_syscalls:sys_exit", 0, (char *)filter.bytes)
		       ?: add_suffix(events, suffix);
}

/* Adds a call's own tracepoint if that holds its texts, as newer kernels' do. */
static struct ringtap_error *add_texts_of(struct ringtap_events *events, const char *call)
{
	const size_t before = events->specs.count;
	char name[64];

	snprintf(name, sizeof(name), "syscalls:sys_enter_%s",
		 strcmp(call, "umount2") ? call : "umount");
	struct ringtap_error *error = add_tracepoint(events, name, USE_OPTIONAL, NULL);

	if (!error && events->specs.count > before &&
	    !strstr(vector_last(&events->specs)->format, "_val;"))
		event_spec_release(&events->specs.items[--events->specs.count]);
	return error;
}

static struct ringtap_error *add_paths(struct ringtap_events *events, const struct plan *plan)
{
	const size_t before = events->specs.count;
	struct ringtap_error *error = NULL;
	const struct call_numbers *call;
	bool wants_paths = false;

	for (size_t i = 0; !error && (call = call_numbers_at(i)); i++) {
		if (call->numbers[plan->abi] < 0 || !strpbrk(signature_of(call->name), "pt") ||
		    !(is_chosen(plan, call->name) || is_for_descriptors(plan, call->name)))
			continue;
		wants_paths = true;
		error = add_texts_of(events, call->name);
	}
	if (error || !wants_paths || events->specs.count > before)
		return error;
	if (!path_probe_define(&events->path_probe))
		return error_no_memory();
	return add_tracepoint(events, PATH_PROBE, USE_OPTIONAL, NULL);
}

struct ringtap_error *calls_add_events(struct ringtap_events *events,
				       const struct ringtap_interval_options *options)
{
	struct utsname system;

	uname(&system);
	const struct plan plan = { options, abi_of_machine(system.machine),
				   shows_descriptors(options) };
	const bool filters = options->calls && plan.abi != ABI_UNKNOWN;
	struct ringtap_error *error =
		add_ends(events, &plan, plan.abi, filters ? is_chosen : NULL, "");

	if (!error && filters && plan.abi == ABI_X86_64)
		error = add_ends(events, &plan, ABI_I386, is_chosen, FOR_NARROW);
	if (!error && filters && plan.follows_descriptors)
		error = add_ends(events, &plan, plan.abi, is_for_descriptors, FOR_DESCRIPTORS);
	if (error || options->no_paths || plan.abi == ABI_UNKNOWN)
		return error;
	/* Readers follow descriptors only where this event is, as it comes with all that change
	 * them. */
	if (plan.follows_descriptors)
		error = add_tracepoint(events, "sched:sched_process_exec", USE_OPTIONAL, NULL);
	return error ?: add_paths(events, &plan);
}
