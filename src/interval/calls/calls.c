/* Pairing the entries and exits of system calls. */
#include "interval/calls/calls.h"

#include <event-parse.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "event/path_probe.h"
#include "interval/calls/choice.h"
#include "interval/calls/signatures.h"
#include "interval/kinds.h"

enum {
	ENTER = 1,
	EXIT,
	/* Of one call; it gives the texts, and stands in where there are no raw events. */
	OWN_ENTER,
	OWN_EXIT,
	TEXTS,
	EXEC,
	/* These add to the first two: see calls.h. */
	OF_DESCRIPTORS = 1 << 3,
	OF_NARROW = 1 << 4
};
enum {
	NUMBER,
	VALUES
};
enum {
	ERRNO_LIMIT = 4095
};

static struct ringtap_error *begin(struct pairing *pairing)
{
	const struct ringtap_source *source = pairing->source;
	struct calls *calls = pairing->own = calloc(1, sizeof(*calls));
	struct cursor machine = metadata_read(source->metadata, FEATURE_ARCH);
	struct utsname system;

	if (!calls)
		return error_no_memory();
	uname(&system);
	calls->abi = abi_of_machine(cursor_left(&machine) ? feature_read_text(&machine)
							  : system.machine);
	calls->has_raw_events = pairing_has_event(pairing, "raw_syscalls:sys_enter");
	calls->has_narrow_events = pairing_has_event(pairing, "raw_syscalls:sys_enter" FOR_NARROW);
	calls->follows_descriptors = calls->has_raw_events && !pairing->options.no_descriptors &&
				     pairing_has_event(pairing, "sched:sched_process_exec");
	if (calls->follows_descriptors && source->command &&
	    !descriptors_read(&calls->descriptors, source->command, source->clock,
			      source->clock_context))
		return error_no_memory();
	return NULL;
}

/* A 32-bit program has nothing above 4 GB, where any other has at least its vDSO. */
static enum abi abi_of(const struct calls *calls, struct caller *caller,
		       const struct thread *thread)
{
	const struct address_space *space = thread ? thread->space : NULL;

	if (likely(!space || space->serial == caller->wide_space || !space->current.root))
		return calls->abi;
	if (!mapping_tree_next(&space->current, UINT32_MAX))
		return calls->abi == ABI_ARM64 || calls->abi == ABI_UNKNOWN ? ABI_UNKNOWN
									    : ABI_I386;
	caller->wide_space = space->serial;
	return calls->abi;
}

static const struct call *call_of(struct pairing *pairing, enum abi abi, int64_t number)
{
	struct calls *calls = pairing->own;
	const uint64_t key = (uint64_t)number << 2 | abi;
	struct call *call = map_pointer(&calls->known, key);

	if (likely(call) || !(call = arena_allocate(&calls->memory, sizeof(*call))))
		return call;
	const char *known = call_name(abi, number);
	const char *name = known ? pairing_name(pairing, "%s", known)
				 : pairing_name(pairing, "syscall_%" PRId64, number);

	if (!name)
		return NULL;
	*call = (struct call){
		.name = name,
		.signature = signature_of(name),
		.abi = abi,
		.effect = effect_of(name),
		.is_chosen = choice_has(pairing->options.calls, name),
		.makes_task = choice_has("clone,clone3,fork,vfork", name),
	};
	return map_set_pointer(&calls->known, key, call) ? call : NULL;
}

static void forget_files(struct caller *caller)
{
	for (size_t i = 0; i < ARGUMENT_COUNT; i++)
		file_name_release(take(caller->files[i]));
	file_name_release(take(caller->opened));
}

static struct opening *open_call(struct pairing *pairing, struct caller *caller,
				 const struct call *call, const struct role *role,
				 const struct sample *sample)
{
	const bool was_in_call = caller->track.depth;
	struct opening *opening = pairing_open(pairing, &caller->track, 0);

	if (!opening || !sample_keep(&opening->start, sample, STACK_PART_USER))
		return NULL;
	if (unlikely(was_in_call))
		caller->copy_count = caller->texts.size = 0;
	if (((struct calls *)pairing->own)->follows_descriptors)
		forget_files(caller);
	caller->call = call;
	caller->has_arguments = false;
	opening->interval.fields.name =
		call->is_chosen && !(role->part->job & OF_DESCRIPTORS) ? call->name : NULL;
	return opening;
}

static void read_arguments(struct caller *caller, const struct role *role,
			   const struct sample *sample)
{
	caller->has_arguments = true;
	if (likely(role->part->job != OWN_ENTER)) {
		for (uint32_t i = 0; i < ARGUMENT_COUNT; i++)
			caller->arguments[i] =
				number_field_element(role->fields[VALUES], &sample->fields, i);
		return;
	}
	const struct tep_format_field *field = role->format->event->format.fields;

	for (size_t i = 0; i < ARGUMENT_COUNT; i++) {
		field = field ? field->next : NULL;
		caller->arguments[i] =
			number_field_read(number_field_of(role->format, field), &sample->fields);
	}
}

static bool follows_descriptors(const struct calls *calls, const struct call *call)
{
	return calls->follows_descriptors && (!calls->has_narrow_events || call->abi == calls->abi);
}

static bool enter(struct pairing *pairing, struct caller *caller, const struct role *role,
		  const struct sample *sample)
{
	const struct calls *calls = pairing->own;
	const struct call *call = call_of(pairing, abi_of(calls, caller, sample->thread),
					  (int64_t)role_field(role, sample, NUMBER));

	if (!call || !open_call(pairing, caller, call, role, sample))
		return false;
	read_arguments(caller, role, sample);
	return !follows_descriptors(calls, call) ||
	       effects_enter(pairing, caller, sample->fields.time);
}

/* perf takes a call's stack at its exit. */
static bool adopt_stack(struct opening *opening, const struct sample *sample)
{
	const uint64_t time = opening->start.time;
	const int32_t cpu = opening->start.cpu;

	if (likely(opening->start.chain.count || !sample->fields.chain_length))
		return true;
	const bool is_kept = sample_keep(&opening->start, sample, STACK_PART_USER);

	opening->start.time = time;
	opening->start.cpu = cpu;
	return is_kept;
}

/*
 * A return from a signal ends with the number -1, and an exec with that of the new program's ABI.
 */
static bool leave(struct pairing *pairing, struct caller *caller, const struct role *role,
		  const struct sample *sample)
{
	struct calls *calls = pairing->own;
	const struct ringtap_sample *fields = &sample->fields;
	const int64_t number = (int64_t)role_field(role, sample, NUMBER);
	const int64_t result = (int64_t)role_field(role, sample, VALUES);
	const struct call *call = call_of(pairing, abi_of(calls, caller, sample->thread), number);
	struct opening *opening = track_find(&caller->track, 0);
	const bool has_start = opening && call &&
			       (call->name == caller->call->name || number == -1 ||
				(starts_with(caller->call->name, "execve") && !result));

	if (!call)
		return false;
	if (unlikely(!has_start) && (number == -1 || (call->makes_task && !result)))
		return true;
	if (unlikely(!has_start) && !(opening = open_call(pairing, caller, call, role, sample)))
		return false;
	opening->interval.fields.result = result;
	opening->interval.fields.error =
		result < 0 && result >= -ERRNO_LIMIT ? (int32_t)-result : 0;
	/* The arguments from before a loss may be another call's. */
	if (follows_descriptors(calls, call) &&
	    !pairing_is_unbroken_since(pairing, opening->start.time))
		descriptors_close(&calls->descriptors, fields->pid, 0, UINT32_MAX);
	else if (follows_descriptors(calls, call) && !effects_return(calls, caller, result))
		return false;
	if (!adopt_stack(opening, sample))
		return false;
	if (likely(has_start))
		pairing_close(pairing, opening, fields->time, fields->cpu);
	else
		pairing_abandon(pairing, opening, RINGTAP_INTERVAL_NO_START);
	caller->copy_count = caller->texts.size = 0;
	return true;
}

static struct cursor bytes_of(const struct role *role, const struct sample *sample,
			      const struct tep_format_field *field)
{
	struct tracepoint_record record = { .format = role->format,
					    .bytes = cursor_over(sample->fields.raw,
								 sample->fields.raw_size) };

	record.bytes.swapped = role->format->swapped;
	return tracepoint_field(&record, field);
}

/* The text at the pointer NAME is in the field __NAME_val. Other texts are a call's first path. */
static bool keep_texts(struct caller *caller, const struct role *role, const struct sample *sample)
{
	for (const struct tep_format_field *field = role->format->event->format.fields; field;
	     field = field->next) {
		const char *name = field->name ?: "";
		const bool has_pointer =
			starts_with(name, "__") && ends_with(name + strlen("__"), "_val");
		uint64_t pointer = role->part->job == EXEC ? NEW_PROGRAM : FIRST_PATH;
		char own[64];

		if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
			continue;
		if (has_pointer) {
			snprintf(own, sizeof(own), "%.*s", (int)(strlen(name) - strlen("___val")),
				 name + strlen("__"));
			pointer = number_field_read(number_field_find(role->format, own),
						    &sample->fields);
		}
		if ((pointer || !has_pointer) &&
		    !caller_keep_text(caller, pointer, bytes_of(role, sample, field)))
			return false;
	}
	return true;
}

/* A filter lets a number through, whatever it means to the program. */
static bool is_misfit(const struct calls *calls, struct caller *caller, int job,
		      const struct sample *sample)
{
	return calls->has_narrow_events &&
	       (abi_of(calls, caller, sample->thread) != calls->abi) != !!(job & OF_NARROW);
}

static bool take_sample(struct pairing *pairing, const struct role *role,
			const struct sample *sample)
{
	const struct ringtap_sample *fields = &sample->fields;
	struct calls *calls = pairing->own;
	const bool has_raw_events = calls->has_raw_events;
	const int job = role->part->job;
	struct caller *caller =
		(struct caller *)pairing_track(pairing, fields->pid, fields->tid, fields->cpu);

	if (!caller)
		return false;
	switch (job & ~(OF_DESCRIPTORS | OF_NARROW)) {
	case ENTER:
		return is_misfit(calls, caller, job, sample) ||
		       enter(pairing, caller, role, sample);
	case EXIT:
		return is_misfit(calls, caller, job, sample) ||
		       leave(pairing, caller, role, sample);
	case OWN_ENTER:
		return (has_raw_events || enter(pairing, caller, role, sample)) &&
		       keep_texts(caller, role, sample);
	case OWN_EXIT:
		return has_raw_events || leave(pairing, caller, role, sample);
	case TEXTS:
		return !caller->track.depth || keep_texts(caller, role, sample);
	default:
		descriptors_exec(&calls->descriptors, caller->track.pid);
		return keep_texts(caller, role, sample);
	}
}

static bool take_record(struct pairing *pairing, const struct ringtap_record *record)
{
	struct calls *calls = pairing->own;
	const uint32_t type = record->header->type;

	if (!calls->follows_descriptors || (type != PERF_RECORD_FORK && type != PERF_RECORD_EXIT))
		return true;
	const struct ringtap_sideband *task = ringtap_source_sideband(pairing->source, record);

	if (task->pid != task->tid || !record->time)
		return true;
	if (type == PERF_RECORD_FORK)
		return descriptors_fork(&calls->descriptors, task->parent_pid, task->pid,
					record->time);
	descriptors_forget(&calls->descriptors, task->pid);
	return true;
}

static void release_track(struct track *track)
{
	struct caller *caller = (struct caller *)track;

	forget_files(caller);
	buffer_release(&caller->texts);
}

static void release(struct pairing *pairing)
{
	struct calls *calls = pairing->own;

	descriptors_release(&calls->descriptors);
	map_release(&calls->known);
	arena_release(&calls->memory);
	buffer_release(&calls->words);
	free(calls);
}

static const struct part parts[] = {
	{ "raw_syscalls:sys_enter" FOR_DESCRIPTORS,
	  ENTER | OF_DESCRIPTORS,
	  false,
	  { "id", "args" } },
	{ "raw_syscalls:sys_exit" FOR_DESCRIPTORS, EXIT | OF_DESCRIPTORS, false, { "id", "ret" } },
	{ "raw_syscalls:sys_enter" FOR_NARROW, ENTER | OF_NARROW, false, { "id", "args" } },
	{ "raw_syscalls:sys_exit" FOR_NARROW, EXIT | OF_NARROW, false, { "id", "ret" } },
	{ "raw_syscalls:sys_enter", ENTER, true, { "id", "args" } },
	{ "raw_syscalls:sys_exit", EXIT, false, { "id", "ret" } },
	{ "syscalls:sys_enter_*", OWN_ENTER, true, { "__syscall_nr" } },
	{ "syscalls:sys_exit_*", OWN_EXIT, false, { "__syscall_nr", "ret" } },
	{ PATH_PROBE, TEXTS, false, { NULL } },
	{ "probe:vfs_getname*", TEXTS, false, { NULL } },
	{ "sched:sched_process_exec", EXEC, false, { NULL } },
	{ 0 },
};

const struct rules system_call_rules = {
	.measure = { RINGTAP_MEASURE_INTERVALS, "time in system calls", "nanoseconds", true, true },
	.subject = "system calls",
	.command = "trace",
	.parts = parts,
	.track_size = sizeof(struct caller),
	.add_events = calls_add_events,
	.begin = begin,
	.take_sample = take_sample,
	.take_record = take_record,
	.release_track = release_track,
	.release = release,
};
