#include "source/source.h"

#include "event/sampling.h"
#include "format/limits.h"

bool source_start_naming(struct ringtap_source *source, bool inlines, bool lines)
{
	if (!(source->symbolizer = symbolizer_new(source->processes, source->log)))
		return false;
	symbolizer_locations(source->symbolizer)->managed = &source->managed;
	symbolizer_use_dwarf(source->symbolizer, inlines, lines);
	return true;
}

void source_forget_names(struct ringtap_source *source)
{
	symbolizer_free(take(source->symbolizer));
	source->naming++;
}

void source_release(struct ringtap_source *source)
{
	source_forget_names(source);
	managed_names_release(&source->managed);
	field_sum_release(&source->sum);
	tracepoint_catalog_release(&source->tracepoints);
	lives_release(&source->lives);
	vector_release(&source->frames);
	vector_release(&source->addresses);
	buffer_release(&source->text);
}

bool source_find_format(struct ringtap_source *source, uint32_t index,
			const struct tracepoint_format **format)
{
	const struct ringtap_event *event = ringtap_source_event(source, index);
	bool was_new;

	if (!tracepoint_catalog_find(&source->tracepoints, source->metadata, index, event->attr,
				     format, &was_new))
		return false;
	if (was_new && !*format && event->attr->type == PERF_TYPE_TRACEPOINT)
		log_warning(source->log,
			    "%s holds no usable format of %s, so its fields are left out",
			    source->name, event->name);
	return true;
}

/* A pipe can describe more events at any time. */
static bool find_fields(struct ringtap_source *source)
{
	const struct tracepoint_format *format;
	struct ringtap_event *event;

	for (uint32_t i = (uint32_t)source->sum.events.count;
	     (event = source->operations->event(source, i)); i++)
		if (!source_find_format(source, i, &format) ||
		    !field_sum_add_event(&source->sum, event, format))
			return false;
	return true;
}

struct ringtap_error *source_sum_field(struct ringtap_source *source, const char *field)
{
	if (source->sum.field && strcmp(source->sum.field, field) != 0)
		return error_advise(error_new(RINGTAP_ERROR_INVALID, "the samples weigh %s already",
					      source->sum.field),
				    "read another source for another field");
	if ((!source->sum.field && !field_sum_init(&source->sum, field)) || !find_fields(source))
		return error_no_memory();
	struct ringtap_error *error = field_sum_check(&source->sum, source->name);

	if (error) {
		field_sum_release(&source->sum);
		source->sum = (struct field_sum){ 0 };
	}
	return error;
}

bool source_take_sample_slowly(struct ringtap_source *source, struct sample *sample)
{
	if (source_holds_back(source, sample))
		return lives_note_stack(&source->lives, sample) &&
		       source->lives.size <= MODEL_SIZE_LIMIT;
	if (source->waiting_event && !sample->fields.event &&
	    !lives_note_clock(&source->lives, sample))
		return false;
	if (!source->sum.field)
		return true;
	if (sample->fields.event >= source->sum.events.count && !find_fields(source))
		return false;
	field_sum_weigh(&source->sum, &sample->fields);
	return true;
}

/* The idle task does not wait, and nor does a thread that leaves its CPU for the last time. */
bool source_take_record(struct ringtap_source *source, const struct perf_event_header *record)
{
	if (!source->waiting_event ||
	    (record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_SWITCH_CPU_WIDE &&
	     record->type != PERF_RECORD_EXIT))
		return true;
	struct trailer trailer = record_trailer(source->layout, record);
	const struct thread *thread =
		process_table_version(source->processes, trailer.tid, trailer.time);
	const bool has_exited =
		record->type == PERF_RECORD_EXIT || thread_has_exited(thread, trailer.time);

	if (trailer.tid > 0 && !has_exited)
		return lives_note_switch(&source->lives, record, &trailer,
					 thread ? thread->born : 0);
	lives_note_exit(&source->lives, trailer.tid, trailer.time);
	return true;
}

/* Where only some CPUs are recorded, a thread may at any time be on another. */
static void follow_span(struct ringtap_source *source, const struct note *note)
{
	if (note->value == SPAN_BEGINS && source->is_in_gap)
		source->last_gap = note->time;
	if (note->value == SPAN_GOES_ON || note->value == SPAN_ENDS)
		source->seen_until = note->time;
	if (note->value != SPAN_GOES_ON)
		source->is_in_gap = note->value != SPAN_BEGINS;
}

bool source_take_note(struct ringtap_source *source, const struct note *note)
{
	const struct thread *thread =
		process_table_version(source->processes, note->tid, note->time);

	if (note->kind == PRIVATE_MANAGED)
		return managed_names_take(&source->managed, note);
	if (note->kind == PRIVATE_SPAN)
		follow_span(source, note);
	if (!source->waiting_event)
		return true;
	if (!source->lives.period)
		source->lives.period = sampling_clock_period(ringtap_source_event(source, 0)->attr);
	return lives_note(&source->lives, note, thread ? thread->born : 0) &&
	       source->lives.size <= MODEL_SIZE_LIMIT;
}

struct sample *source_next_made(struct ringtap_source *source)
{
	struct sample *sample = lives_take(&source->lives);

	if (sample) {
		sample->fields.event = sample->fields.is_wait ? source->waiting_event : 0;
		sample->source = source;
		process_table_attribute(source->processes, sample);
	}
	return sample;
}

struct ringtap_error *ringtap_source_read(struct ringtap_source *source, enum ringtap_reach reach,
					  ringtap_visit_fn *visit, void *context)
{
	return source->operations->read(source, reach, visit, context);
}

bool ringtap_source_wait(struct ringtap_source *source)
{
	return source->operations->wait(source);
}

const struct ringtap_event *ringtap_source_event(struct ringtap_source *source, uint32_t index)
{
	return source->operations->event(source, index);
}

const struct ringtap_health *ringtap_source_health(struct ringtap_source *source)
{
	return source->operations->health(source);
}
