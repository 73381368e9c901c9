/*
 * The columns of each event: perf's defaults, changed by -F, without those that were not recorded.
 */
#include "flags/flags.h"
#include "script/script.h"
#include "terminal/text.h"

enum {
	FIELDS_OF_ORIGIN = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT,
	FIELDS_OF_CODE = FIELD_IP | FIELD_SYMBOL | FIELD_SYMBOL_OFFSET | FIELD_BINARY,
};

static const struct known_field {
	const char *name;
	unsigned field;
	uint64_t sample_type; /* the bits that an event needs for this field */
	const char *cure;
} known_fields[] = {
	{ "comm", FIELD_COMM, 0, NULL },
	{ "tid", FIELD_TID, PERF_SAMPLE_TID, NULL },
	{ "pid", FIELD_PID, PERF_SAMPLE_TID, NULL },
	{ "time", FIELD_TIME, PERF_SAMPLE_TIME, NULL },
	{ "cpu", FIELD_CPU, PERF_SAMPLE_CPU, "--sample-cpu" },
	{ "event", FIELD_EVENT, 0, NULL },
	{ "trace", FIELD_TRACE, 0, NULL },
	{ "ip", FIELD_IP, PERF_SAMPLE_IP, NULL },
	{ "sym", FIELD_SYMBOL, 0, NULL },
	{ "symoff", FIELD_SYMBOL_OFFSET, 0, NULL },
	{ "dso", FIELD_BINARY, 0, NULL },
	{ "dsoff", FIELD_BINARY_OFFSET, 0, NULL },
	{ "addr", FIELD_ADDRESS, PERF_SAMPLE_ADDR, "-d" },
	{ "period", FIELD_PERIOD, 0, NULL },
	{ "srcline", FIELD_SOURCE_LINE, 0, NULL },
	{ "brstack", FIELD_BRANCHES, PERF_SAMPLE_BRANCH_STACK, "-b" },
	{ "misc", FIELD_MISC, 0, NULL },
};

static const char *const lacking_fields[] = {
	"bpf-output",	  "brcntr",
	"brstackdisasm",  "brstackinsn",
	"brstackinsnlen", "brstackoff",
	"brstacksym",	  "callindent",
	"cgroup",	  "code_page_size",
	"data_page_size", "data_src",
	"disasm",	  "flags",
	"ins_lat",	  "insn",
	"insnlen",	  "ipc",
	"iregs",	  "machine_pid",
	"metric",	  "phys_addr",
	"retire_lat",	  "srccode",
	"synth",	  "tod",
	"uregs",	  "vcpu",
	"weight",
};

static const char *const kind_names[EVENT_KIND_COUNT] = {
	[PERF_TYPE_HARDWARE] = "hw:",	   [PERF_TYPE_SOFTWARE] = "sw:",
	[PERF_TYPE_TRACEPOINT] = "trace:", [PERF_TYPE_RAW] = "raw:",
	[PERF_TYPE_BREAKPOINT] = "break:",
};

static void say_no_field(const char *name)
{
	struct suggestion suggestion = { .word = name };
	bool is_lacking = false;

	for (size_t i = 0; i < COUNT_OF(lacking_fields); i++)
		is_lacking |= !strcmp(lacking_fields[i], name);
	for (size_t i = 0; i < COUNT_OF(known_fields); i++)
		suggestion_offer(&suggestion, known_fields[i].name);
	if (is_lacking)
		say("-F: ringtap lacks perf's field '%s'", name);
	else
		say("-F: '%s' is not a field", name);
	if (suggestion.name && !is_lacking)
		say("did you mean '%s'?", suggestion.name);
	else
		say("'ringtap help script' lists the fields; 'ringtap dump' shows all that a sample holds");
}

/* Prints an error and returns 0 if there is no such field. */
static unsigned find_field(const char *word, size_t length)
{
	char name[64];

	snprintf(name, sizeof(name), "%.*s", (int)length, word);
	for (size_t i = 0; i < COUNT_OF(known_fields); i++)
		if (is_word(name, known_fields[i].name))
			return known_fields[i].field;
	say_no_field(name);
	return 0;
}

/* After a + or a -, a name without a sign is added too. */
static bool parse_list(struct field_choice *choice, const char *list)
{
	list += strspn(list, " ");

	const bool replaces = *list != '+' && *list != '-';

	if (replaces)
		*choice = (struct field_choice){ .replaces_default = true };
	for (; *list; list += strspn(list, ", ")) {
		const bool removes = *list == '-';

		list += removes || *list == '+';
		size_t length = strcspn(list, ",");
		unsigned field = find_field(list, length);

		if (!field)
			return false;
		choice->added = removes ? choice->added & ~field : choice->added | field;
		choice->removed = removes ? choice->removed | field : choice->removed & ~field;
		list += length;
	}
	return true;
}

bool field_choices_parse(struct field_choices *choices, const char *text)
{
	const char *colon = strchr(text, ':');

	if (!*text) {
		say("-F: the list of fields is empty");
		say("name some, such as -F comm,tid,ip,sym");
		return false;
	}
	for (size_t kind = 0; kind < EVENT_KIND_COUNT; kind++) {
		const char *name = kind_names[kind];

		if (!colon && !parse_list(&choices->kinds[kind], text))
			return false;
		if (colon && name && !strncmp(text, name, strlen(name)))
			return parse_list(&choices->kinds[kind], colon + 1);
	}
	if (colon) {
		say("-F: '%.*s' is not a type of event", (int)(colon - text), text);
		say("use hw, sw, trace, raw or break, as in -F sw:comm,ip");
	}
	return !colon;
}

bool field_choices_include(const struct field_choices *choices, enum script_field field)
{
	for (size_t kind = 0; kind < EVENT_KIND_COUNT; kind++)
		if (choices->kinds[kind].added & field)
			return true;
	return false;
}

static unsigned default_fields(uint32_t type)
{
	if (type == PERF_TYPE_TRACEPOINT)
		return FIELDS_OF_ORIGIN | FIELD_TRACE;
	return FIELDS_OF_ORIGIN | FIELDS_OF_CODE | FIELD_PERIOD |
	       (type == PERF_TYPE_RAW ? FIELD_ADDRESS : 0);
}

static void say_not_recorded(const struct ringtap_event *event, const struct known_field *known)
{
	say("-F: the samples of %s do not hold '%s'", event->name, known->name);
	if (known->cure)
		say("leave it out, or record again with %s", known->cure);
	else
		say("leave it out");
}

bool field_choices_apply(const struct field_choices *choices, const struct ringtap_event *event,
			 bool hides_stacks, unsigned *fields)
{
	const struct perf_event_attr *attr = event->attr;
	const struct field_choice *choice =
		&choices->kinds[attr->type < EVENT_KIND_COUNT ? attr->type : EVENT_KIND_COUNT - 1];
	const bool has_stack = !hides_stacks &&
			       attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);

	*fields = choice->replaces_default ? 0 : default_fields(attr->type);
	/* Like perf, show a tracepoint's stack only if -F did not change its fields. */
	if (has_stack && !choice->replaces_default && !(choice->added | choice->removed))
		*fields |= FIELDS_OF_CODE;
	*fields = (*fields | choice->added) & ~choice->removed;
	for (size_t i = 0; i < COUNT_OF(known_fields); i++) {
		const struct known_field *known = &known_fields[i];

		if (!known->sample_type || attr->sample_type & known->sample_type)
			continue;
		if (choice->added & known->field && event->samples) {
			say_not_recorded(event, known);
			return false;
		}
		*fields &= ~known->field;
	}
	if (attr->type != PERF_TYPE_TRACEPOINT)
		*fields &= ~(unsigned)FIELD_TRACE;
	if (*fields & FIELD_BINARY_OFFSET)
		*fields |= FIELD_BINARY;
	if (has_stack && *fields & FIELD_IP)
		*fields |= FIELD_STACK;
	return true;
}
