#include "source/field_keys.h"

#include <event-parse.h>

#include "source/source.h"

struct ringtap_error *field_keys_add(struct field_keys *keys, const char *name)
{
	if (keys->count == RINGTAP_FIELD_KEY_LIMIT)
		return error_advise(error_new(RINGTAP_ERROR_INVALID,
					      "a table has at most %d fields as keys",
					      RINGTAP_FIELD_KEY_LIMIT),
				    "leave out '%s'", name);
	if (!(keys->names[keys->count] = intern_text(&keys->texts, name)))
		return error_no_memory();
	keys->count++;
	return NULL;
}

/* `key` is FIELD or EVENT.FIELD, where the event may lack its system. */
static const struct tep_format_field *find_field(const struct tracepoint_format *format,
						 const char *event, const char *key)
{
	const char *dot = strrchr(key, '.'), *colon = strchr(event, ':');
	const size_t length = dot ? (size_t)(dot - key) : 0;

	if (colon && !memchr(key, ':', length))
		event = colon + 1;
	if (!format || (dot && (strncmp(event, key, length) != 0 || !strchr("/:", event[length]))))
		return NULL;
	return tep_find_any_field(format->event, dot ? dot + 1 : key);
}

/* A pipe can describe more events at any time. */
static bool follow_events(struct field_keys *keys, struct ringtap_source *source)
{
	const struct ringtap_event *event;

	while ((event = ringtap_source_event(source, (uint32_t)keys->events.count))) {
		struct keyed_event keyed = { 0 };

		if (!source_find_format(source, (uint32_t)keys->events.count, &keyed.format))
			return false;
		for (size_t i = 0; i < keys->count; i++)
			keyed.fields[i] = find_field(keyed.format, event->name, keys->names[i]);
		if (!vector_push(&keys->events, keyed))
			return false;
	}
	return true;
}

static struct ringtap_error *check_key(const struct field_keys *keys, size_t key,
				       const char *source)
{
	AUTO(buffer_release) struct buffer names = { 0 };

	vector_for_each(event, &keys->events) {
		if (event->fields[key])
			return NULL;
		if (!event->format || names.size)
			continue;
		for (const struct tep_format_field *field = event->format->event->format.fields;
		     field; field = field->next)
			buffer_printf(&names, "%s%s", names.size ? ", " : "", field->name ?: "");
	}
	struct ringtap_error *error = error_new(
		RINGTAP_ERROR_NOT_FOUND, "'%s' is not a key, or a field of a tracepoint of %s",
		keys->names[key], source);

	return error_advise(error, "choose from comm, pid, tid, cpu, dso, sym and srcline%s%s",
			    names.size && !names.failed ? ", or the fields " : "",
			    names.size && !names.failed ? (char *)names.bytes : "");
}

struct ringtap_error *field_keys_bind(struct field_keys *keys, struct ringtap_source *source)
{
	struct ringtap_error *error = follow_events(keys, source) ? NULL : error_no_memory();

	for (size_t i = 0; !error && i < keys->count; i++)
		error = check_key(keys, i, source->name);
	return error;
}

bool field_keys_read(struct field_keys *keys, const struct ringtap_sample *sample,
		     const char *values[RINGTAP_FIELD_KEY_LIMIT])
{
	if (sample->event >= keys->events.count && !follow_events(keys, sample_of(sample)->source))
		return false;
	const struct keyed_event *event = &keys->events.items[sample->event];

	for (size_t i = 0; i < keys->count; i++) {
		struct tracepoint_record record = {
			.format = event->format, .bytes = cursor_over(sample->raw, sample->raw_size)
		};

		keys->text.size = 0;
		if (event->fields[i] && sample->raw)
			tracepoint_print_field(&record, event->fields[i], &keys->text);
		else
			buffer_add(&keys->text, "-", 1);
		buffer_add_zeros(&keys->text, 1);
		if (keys->text.failed ||
		    !(values[i] = intern_text(&keys->texts, (char *)keys->text.bytes)))
			return false;
	}
	return true;
}

void field_keys_release(struct field_keys *keys)
{
	intern_release(&keys->texts);
	vector_release(&keys->events);
	buffer_release(&keys->text);
}
