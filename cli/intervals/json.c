/* Intervals and tallies as JSON. docs/intervals.md lists the fields. */
#include "intervals/tables.h"

static const char *const states[] = {
	[RINGTAP_INTERVAL_WHOLE] = "whole",
	[RINGTAP_INTERVAL_NO_START] = "no_start",
	[RINGTAP_INTERVAL_NO_END] = "no_end",
	[RINGTAP_INTERVAL_OPEN] = "open",
};

static json_t *with_frames(json_t *object, const struct ringtap_frame *const *frames, size_t count,
			   bool is_cut, uint64_t most)
{
	const size_t first = stack_overhead(frames, count);
	json_t *list = json_array();

	for (size_t i = first; i < count && (!most || i - first < most); i++) {
		const struct field fields[] = {
			{ "function", string_of(frames[i]->function) },
			{ "binary", string_of(frames[i]->binary) },
		};

		list = array_with(list, object_of(fields, COUNT_OF(fields)));
	}
	return object_with(object_with(object, "stack", list), "cut", json_boolean(is_cut));
}

json_t *json_with_stack(json_t *object, const struct ringtap_sample *sample, uint64_t most,
			bool kernel_only)
{
	struct ringtap_stack stack;

	if (!stack_of(sample, kernel_only, &stack)) {
		json_decref(object);
		return NULL;
	}
	return stack.count ? with_frames(object, stack.frames, stack.count,
					 !kernel_only && sample->stack == RINGTAP_STACK_CUT, most)
			   : object;
}

json_t *json_of_interval(const struct ringtap_sample *sample)
{
	const struct ringtap_interval *interval = ringtap_sample_interval(sample);
	const bool has_length = interval->state == RINGTAP_INTERVAL_WHOLE ||
				interval->state == RINGTAP_INTERVAL_OPEN;
	const struct field fields[] = {
		{ "time", number_of(sample->time) },
		{ "duration", has_length ? number_of(sample->period) : json_null() },
		{ "state", json_string(states[interval->state]) },
		{ "pid", json_integer(sample->pid) },
		{ "tid", json_integer(sample->tid) },
		{ "comm", string_of(sample->comm) },
		{ "cpu", json_integer(sample->cpu) },
		{ "name", string_of(interval->name) },
	};

	return object_of(fields, COUNT_OF(fields));
}

static json_t *describe_stack(const struct ringtap_tally_stack *stack, uint64_t most)
{
	const struct field fields[] = {
		{ "count", number_of(stack->cost.samples) },
		{ "total", number_of(stack->cost.weight) },
		{ "of", json_string(stack->is_interrupt ? "interrupt"
				    : stack->is_waker	? "waker"
							: "self") },
		{ "comm", string_of(stack->is_interrupt ? NULL : stack->comm) },
		{ "tid", stack->tid < 0 ? json_null() : json_integer(stack->tid) },
	};

	return with_frames(object_of(fields, COUNT_OF(fields)), stack->frames, stack->count,
			   stack->is_cut, most);
}

static json_t *describe_errors(const struct ringtap_tally_row *row)
{
	json_t *object = json_object();
	uint64_t count;
	int32_t error;

	for (size_t i = 0; (error = ringtap_tally_error(row, i, &count)); i++) {
		char number[16];

		snprintf(number, sizeof(number), "%d", error);
		object = object_with(object, ringtap_interval_error_name(error) ?: number,
				     number_of(count));
	}
	return object;
}

static json_t *describe_histogram(const struct ringtap_tally_row *row)
{
	json_t *list = json_array();

	for (unsigned power = 0; power < 64 && (!power || row->most >> power); power++) {
		const uint64_t count = ringtap_tally_bin(row, power);

		if (!count)
			continue;
		const struct field fields[] = {
			{ "from", number_of(power ? UINT64_C(1) << power : 0) },
			{ "count", number_of(count) },
		};

		list = array_with(list, object_of(fields, COUNT_OF(fields)));
	}
	return list;
}

static json_t *time_of(const struct ringtap_tally_row *row, uint64_t time)
{
	return row->counts[RINGTAP_INTERVAL_WHOLE] ? number_of(time) : json_null();
}

static json_t *describe_key(const struct ringtap_tally_row *row)
{
	json_t *object = object_with(json_object(), "name", string_of(row->name));

	if (*row->type) {
		object = object_with(object, "type", string_of(row->type));
		object = object_with(object, "idle", json_boolean(row->is_idle));
	}
	if (row->tid >= 0 || row->owner >= 0)
		object = object_with(object, "pid",
				     json_integer(row->tid < 0 ? row->owner : row->pid));
	if (row->tid >= 0) {
		object = object_with(object, "tid", json_integer(row->tid));
		object = object_with(object, "comm", string_of(row->comm));
	}
	return row->vcpu < 0 ? object : object_with(object, "vcpu", json_integer(row->vcpu));
}

static json_t *describe_row(const struct watch *watch, const struct tally_table *table,
			    const struct ringtap_tally_row *row)
{
	const struct field fields[] = {
		{ "count", number_of(row_count(table, row)) },
		{ "errors", describe_errors(row) },
		{ "total", number_of(row->total) },
		{ "min", time_of(row, row->least) },
		{ "p50", time_of(row, ringtap_tally_percentile(row, 50)) },
		{ "p90", time_of(row, ringtap_tally_percentile(row, 90)) },
		{ "p99", time_of(row, ringtap_tally_percentile(row, 99)) },
		{ "p999", time_of(row, ringtap_tally_percentile(row, 99.9)) },
		{ "max", time_of(row, row->most) },
		{ "max_at", time_of(row, row->most_at) },
		{ "open_time", number_of(row->open_time) },
		{ "histogram", describe_histogram(row) },
	};
	const struct ringtap_tally_stack *stack;
	json_t *object = describe_key(row);

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		object = object_with(object, fields[i].name, fields[i].value);
	for (size_t i = 0; i < COUNT_OF(states); i++)
		object = object_with(object, states[i], number_of(row->counts[i]));
	if (row->most_stack)
		object = object_with(object, "max_stack",
				     describe_stack(row->most_stack, watch->max_stack));
	if (!ringtap_tally_stack(row, 0))
		return object;
	json_t *stacks = json_array();

	for (size_t i = 0; (stack = ringtap_tally_stack(row, i)); i++)
		stacks = array_with(stacks, describe_stack(stack, watch->max_stack));
	return object_with(object, "stacks", stacks);
}

json_t *json_of_rows(const struct watch *watch, const struct tally_table *table,
		     struct ringtap_tally *tally)
{
	const struct ringtap_tally_row *row;
	json_t *list = json_array();

	for (size_t i = 0;
	     (!watch->entries || i < watch->entries) && (row = ringtap_tally_row(tally, i)); i++)
		list = array_with(list, describe_row(watch, table, row));
	return list;
}

bool json_print_line(json_t *value)
{
	const bool printed = !json_dumpf(value, stdout, JSON_ENSURE_ASCII);

	json_decref(value);
	putchar('\n');
	return printed || ferror(stdout) || refuse("out of memory", "free some memory");
}

bool json_print_summary(const struct watch *watch, const struct field *fields, size_t count)
{
	const struct ringtap_health *health = watch_health(watch);
	json_t *object = object_with(json_object(), "version", json_integer(1));

	object = object_with(object, "lost",
			     number_of(health->lost + health->dropped + health->lost_sideband));
	for (size_t i = 0; i < count; i++)
		object = object_with(object, fields[i].name, fields[i].value);
	return watch->has_lines || watch->period ? json_print_line(object) : print_json(object);
}
