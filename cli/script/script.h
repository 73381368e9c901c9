/* The parts of `ringtap script`, whose layout is that of `perf script`, column for column. */
#pragma once

#include <ringtap/recording.h>

#include "script/text.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_TID = 1 << 1,
	FIELD_PID = 1 << 2,
	FIELD_TIME = 1 << 3,
	FIELD_CPU = 1 << 4,
	FIELD_EVENT = 1 << 5,
	FIELD_TRACE = 1 << 6,
	FIELD_IP = 1 << 7,
	FIELD_SYMBOL = 1 << 8,
	FIELD_SYMBOL_OFFSET = 1 << 9,
	FIELD_BINARY = 1 << 10,
	FIELD_BINARY_OFFSET = 1 << 11,
	FIELD_ADDRESS = 1 << 12,
	FIELD_PERIOD = 1 << 13,
	FIELD_SOURCE_LINE = 1 << 14,
	FIELD_BRANCHES = 1 << 15,
	FIELD_MISC = 1 << 16,
	FIELD_STACK = 1 << 17, /* not for -F: the ip comes with its callers, one on each line */
};

enum {
	EVENT_KIND_COUNT = PERF_TYPE_BREAKPOINT + 2 /* by attr.type, and one for all other PMUs */
};

/* The choices of -F for each kind of event. All zeros is the default. */
struct field_choices {
	struct field_choice {
		unsigned added;
		unsigned removed;
		bool replaces_default;
	} kinds[EVENT_KIND_COUNT];
};

/* These two print an error if they return false. */
bool field_choices_parse(struct field_choices *choices, const char *text);
bool field_choices_apply(const struct field_choices *choices, const struct ringtap_event *event,
			 bool hides_stacks, unsigned *fields);
bool field_choices_include(const struct field_choices *choices, enum script_field field);

struct script {
	struct ringtap_recording *recording;
	struct script_text text;
	bool shows_nanoseconds;
	enum script_times {
		TIMES_ABSOLUTE,
		TIMES_SINCE_FIRST,
		TIMES_SINCE_PREVIOUS
	} times;
	uint64_t base_time; /* of the first line that had a time, or of the previous one */
	uint64_t max_stack;
	size_t event_name_width;
	struct frame_label *labels; /* allocated when the first frame is printed */
};

/* The columns from the thread's name to the time. */
void script_add_prefix(struct script *script, unsigned fields, const struct ringtap_sample *origin,
		       const struct perf_event_header *header);
/* These print an error if they return false. */
bool script_add_sample(struct script *script, unsigned fields, const struct ringtap_record *record);
bool script_add_frames(struct script *script, unsigned fields, const struct ringtap_sample *sample);
void script_release_labels(struct script *script);
/* A line for a record of tasks, mappings, switches or losses. */
void script_add_sideband(struct script *script, unsigned fields,
			 const struct ringtap_sample *origin, const struct ringtap_record *record);
