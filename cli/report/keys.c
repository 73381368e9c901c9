/* The keys that tell a table's rows apart, and the columns of -F. */
#include <string.h>
#include <strings.h>

#include "report/report.h"

/* As in perf, the start of a name is enough, and the first that fits wins. */
static const struct report_key keys[] = {
	{ "pid", "tgid", "PID", RINGTAP_KEY_PID, PERF_SAMPLE_TID, "" },
	{ "comm", "command", "Thread", RINGTAP_KEY_COMM, PERF_SAMPLE_TID, "" },
	{ "dso", "binary", "Binary", RINGTAP_KEY_BINARY, 0, "" },
	{ "symbol", "function", "Function", RINGTAP_KEY_FUNCTION, 0, "" },
	{ "cpu", "cpu", "CPU", RINGTAP_KEY_CPU, PERF_SAMPLE_CPU, " with --sample-cpu" },
	{ "srcline", "line", "Line", RINGTAP_KEY_LINE, 0, "" },
	{ "tid", "tid", "TID", RINGTAP_KEY_TID, PERF_SAMPLE_TID, "" },
};

_Static_assert(COUNT_OF(keys) == REPORT_OWN_KEYS, "a style has room for every key");

static const char separators[] = ", ";

static const struct report_key *find_key(const char *word, size_t length)
{
	for (const struct report_key *key = keys; key < keys + COUNT_OF(keys); key++)
		if (!strncasecmp(key->name, word, length) || !strncasecmp(key->alias, word, length))
			return key;
	return NULL;
}

/* Whether a tracepoint has the field is known only once the recording is open. */
static const struct report_key *find_field_key(struct report_style *style, const char *word,
					       size_t length)
{
	struct report_field_key *field = style->field_keys;

	for (; field < style->field_keys + style->field_key_count; field++)
		if (strlen(field->name) == length && !strncmp(field->name, word, length))
			return &field->key;
	if (style->field_key_count == COUNT_OF(style->field_keys))
		return NULL;
	snprintf(field->name, sizeof(field->name), "%.*s", (int)length, word);
	field->key = (struct report_key){ .name = field->name,
					  .title = field->name,
					  .bit = RINGTAP_KEY_FIELD << style->field_key_count++ };
	return &field->key;
}

static bool add_key(struct report_style *style, const char *word, size_t length)
{
	/* perf's name for the share, which orders every table anyway. */
	if (length == strlen("overhead") && !strncasecmp(word, "overhead", length))
		return true;
	const struct report_key *key =
		find_key(word, length) ?: find_field_key(style, word, length);

	if (!key)
		return refuse("--sort: a table has at most four fields of tracepoints as keys",
			      "leave some out");
	if (!(style->key_set & key->bit))
		style->keys[style->key_count++] = key;
	style->key_set |= key->bit;
	return true;
}

void report_add_usual_keys(struct report_style *style)
{
	add_key(style, "dso", strlen("dso"));
	add_key(style, "symbol", strlen("symbol"));
}

bool report_add_keys(struct report_style *style, const char *list)
{
	if (!list[strspn(list, separators)]) {
		say("--sort: the list of keys is empty");
		say("choose from comm, pid, tid, cpu, dso, sym and srcline");
		return false;
	}
	if (*list == '+')
		report_add_usual_keys(style);
	for (list += *list == '+'; *(list += strspn(list, separators));) {
		size_t length = strcspn(list, separators);

		if (!add_key(style, list, length))
			return false;
		list += length;
	}
	return true;
}

static bool refuse_field(const char *word, size_t length)
{
	say("--fields: '%.*s' is not a field that ringtap has", (int)length, word);
	say("choose from overhead, overhead_children, sample, period and the keys of --sort");
	return false;
}

static bool add_field(struct report_style *style, const char *word, size_t length)
{
	static const char *const figures[][2] = {
		[FIGURE_SELF] = { "overhead", "self" },
		[FIGURE_TOTAL] = { "overhead_children", "total" },
		[FIGURE_SAMPLES] = { "sample", "samples" },
		[FIGURE_WEIGHT] = { "period", "weight" },
	};
	struct report_column field = { .key = find_key(word, length) };

	while (!field.key && strncasecmp(figures[field.figure][0], word, length) != 0 &&
	       strncasecmp(figures[field.figure][1], word, length) != 0) {
		if (field.figure == FIGURE_WEIGHT)
			return refuse_field(word, length);
		field.figure++;
	}
	for (size_t i = 0; i < style->field_count; i++)
		if (style->fields[i].key == field.key && style->fields[i].figure == field.figure)
			return true;
	style->fields[style->field_count++] = field;
	return !field.key || add_key(style, word, length);
}

bool report_add_fields(struct report_style *style, const char *list)
{
	const bool adds = *list == '+';

	list += adds;
	if (!list[strspn(list, separators)])
		return refuse_field(list, 0);
	style->has_only_fields |= !adds;
	if (adds && !style->key_count)
		report_add_usual_keys(style);
	while (*(list += strspn(list, separators))) {
		const size_t length = strcspn(list, separators);

		if (!add_field(style, list, length))
			return false;
		list += length;
	}
	return true;
}

bool report_check_keys(const struct report_style *style, const struct ringtap_event *event)
{
	for (size_t i = 0; i < style->key_count; i++) {
		const struct report_key *key = style->keys[i];

		if ((event->attr->sample_type & key->field) == key->field)
			continue;
		say("--sort %s: the samples of %s do not hold it", key->name, event->name);
		say("run 'ringtap record' again%s", key->record_flag);
		return false;
	}
	return true;
}
