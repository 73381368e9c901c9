#include "reading/filter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	LONGEST_COMM = 15 /* the kernel cuts a thread's name there */
};

static bool wants_examples(const struct criterion *criterion)
{
	return !criterion->has_matched && criterion->example_count < COUNT_OF(criterion->examples);
}

static void note_example(struct criterion *criterion, const char *name, uint64_t number)
{
	for (size_t i = 0; i < criterion->example_count; i++) {
		const struct filter_value *known = &criterion->examples[i];

		if (name ? !strcmp(known->name, name) : known->least == number)
			return;
	}

	char *copy = name ? strdup(name) : NULL;

	if (copy || !name)
		criterion->examples[criterion->example_count++] =
			(struct filter_value){ .name = copy, .least = number };
}

static bool has_number(const struct criterion *criterion, uint64_t number)
{
	for (size_t i = 0; i < criterion->count; i++) {
		if (number >= criterion->values[i].least && number <= criterion->values[i].most)
			return true;
	}
	return false;
}

/* A negative id was not recorded. */
static bool has_id(struct criterion *criterion, int32_t id)
{
	if (id < 0)
		return false;
	if (wants_examples(criterion))
		note_example(criterion, NULL, (uint64_t)id);
	return has_number(criterion, (uint64_t)id);
}

static bool is_called(enum filter_kind kind, const char *name, const char *wanted)
{
	if (kind == FILTER_COMM)
		return !strncmp(name, wanted, LONGEST_COMM);

	size_t length = strlen(wanted);
	/* An event's name may be in any case, but its modifiers may not. */
	size_t loose = kind == FILTER_EVENT ? strcspn(wanted, "/") : 0;
	const char *colon = memrchr(wanted, ':', loose);

	if (colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDe")])
		loose = (size_t)(colon - wanted);
	if (strncasecmp(name, wanted, loose) != 0 ||
	    strncmp(name + loose, wanted + loose, length - loose) != 0)
		return false;
	/* "cycles" also stands for "cycles:u", and "parse" for "parse(char const*)". */
	return !name[length] || (kind == FILTER_EVENT && name[length] == ':') ||
	       (kind == FILTER_FUNCTION && name[length] == '(') ||
	       (kind == FILTER_BINARY && !strcmp(name + length, " (deleted)"));
}

static bool has_name(struct criterion *criterion, enum filter_kind kind, const char *name,
		     const char *alias)
{
	if (wants_examples(criterion))
		note_example(criterion, alias ? alias : name, 0);
	for (size_t i = 0; i < criterion->count; i++) {
		const char *wanted = criterion->values[i].name;

		if (is_called(kind, name, wanted) || (alias && is_called(kind, alias, wanted)))
			return true;
	}
	return false;
}

/* Where the verdict on a name or a function is kept, by an address that outlives the filter. */
static struct verdict *verdict_on(struct criterion *criterion, const void *subject)
{
	uint64_t hash = (uintptr_t)subject * UINT64_C(0x9e3779b97f4a7c15) >> 32;

	return &criterion->verdicts[hash % FILTER_VERDICTS];
}

/* A thread's name is freed with its thread, so it cannot go through here. */
static bool has_lasting_name(struct criterion *criterion, enum filter_kind kind, const char *name,
			     const char *alias)
{
	struct verdict *verdict = verdict_on(criterion, name);

	if (verdict->subject != name)
		*verdict = (struct verdict){ name, has_name(criterion, kind, name, alias) };
	return verdict->matches;
}

/* Whether `wanted` is a label that a report may give the function, as in "step [left.c:12]". */
static bool is_labelled(const struct ringtap_function *function, const char *stem,
			const char *wanted)
{
	const size_t length = strlen(stem);

	if (strncmp(wanted, stem, length) != 0)
		return false;
	if (!wanted[length])
		return true;
	if (!function->file || strncmp(wanted + length, " [", 2) != 0)
		return false;
	const char *file = wanted + length + 2, *end = file + strcspn(file, ":]");
	const char *own =
		memchr(file, '/', (size_t)(end - file)) ? function->file : basename(function->file);

	return strlen(own) == (size_t)(end - file) && !strncmp(own, file, strlen(own)) &&
	       (*end != ':' || strtoul(end + 1, NULL, 10) == function->line);
}

static bool has_function(struct criterion *criterion, const struct ringtap_frame *frame)
{
	const struct ringtap_function *function = frame->identity;
	/* A clone also goes by its own symbol. */
	const void *subject = frame->function == function->name ? (const void *)function : frame;
	struct verdict *verdict = verdict_on(criterion, subject);

	if (verdict->subject == subject)
		return verdict->matches;
	*verdict = (struct verdict){ subject, has_name(criterion, FILTER_FUNCTION, frame->function,
						       function->name) };
	for (size_t i = 0; i < criterion->count; i++)
		verdict->matches |=
			is_labelled(function, function->name, criterion->values[i].name) ||
			is_labelled(function, function->signature, criterion->values[i].name);
	return verdict->matches;
}

struct frame_search {
	struct criterion *criterion;
	enum filter_kind kind;
	bool found;
};

static void test_frame(void *context, uint64_t address, const struct ringtap_frame *frame)
{
	struct frame_search *search = context;

	(void)address;
	search->found |= search->kind == FILTER_BINARY
				 ? has_lasting_name(search->criterion, FILTER_BINARY, frame->path,
						    frame->binary)
				 : has_function(search->criterion, frame);
}

static bool has_field(struct criterion *criterion, enum filter_kind kind,
		      const struct ringtap_recording *recording,
		      const struct ringtap_sample *sample)
{
	switch (kind) {
	case FILTER_TIME:
		return sample->time && has_number(criterion, sample->time);
	case FILTER_EVENT:
		return has_lasting_name(criterion, kind,
					ringtap_recording_event(recording, sample->event)->name,
					NULL);
	case FILTER_PID:
		return has_id(criterion, sample->pid);
	case FILTER_TID:
		return has_id(criterion, sample->tid);
	case FILTER_CPU:
		return has_id(criterion, sample->cpu);
	default:
		return has_name(criterion, kind, sample->comm, NULL);
	}
}

bool filter_test(struct filter *filter, const struct ringtap_recording *recording,
		 const struct ringtap_sample *sample, bool *passes)
{
	*passes = true;
	for (enum filter_kind kind = 0; kind < FILTER_KINDS && *passes; kind++) {
		struct frame_search search = { filter->criteria[kind], kind, false };

		if (!search.criterion)
			continue;
		if (kind < FILTER_BINARY)
			search.found = has_field(search.criterion, kind, recording, sample);
		else if (failed(ringtap_sample_frames(sample, RINGTAP_EXTENT_IP, test_frame,
						      &search)))
			return false;
		search.criterion->has_matched |= search.found;
		*passes = search.found;
	}
	return true;
}

static void say_times(const struct ringtap_recording_facts *info)
{
	const uint64_t second = 1000000000;

	if (!info->last_time)
		say("the samples have no times: record again with -T");
	else
		say("the samples run from %" PRIu64 ".%09" PRIu64 " to %" PRIu64 ".%09" PRIu64,
		    info->first_time / second, info->first_time % second, info->last_time / second,
		    info->last_time % second);
}

static void say_examples(const struct criterion *criterion)
{
	char *list = NULL;
	size_t size;
	FILE *stream = open_memstream(&list, &size);

	if (!stream)
		return;
	for (size_t i = 0; i < criterion->example_count; i++) {
		const struct filter_value *example = &criterion->examples[i];

		fputs(i ? ", " : "", stream);
		if (i == FILTER_EXAMPLES)
			fputs("and more, which 'ringtap report --sort' lists", stream);
		else if (example->name)
			fprintf(stream, "'%s'", example->name);
		else
			fprintf(stream, "%" PRIu64, example->least);
	}
	if (!fclose(stream))
		say("the samples have %s", list);
	free(list);
}

void filter_explain(const struct filter *filter, const struct ringtap_recording *recording)
{
	const char *earlier = NULL;

	for (enum filter_kind kind = 0; kind < FILTER_KINDS; kind++) {
		const struct criterion *criterion = filter->criteria[kind];

		if (criterion && criterion->has_matched)
			earlier = filter_flag(kind);
		if (!criterion || criterion->has_matched)
			continue;
		if (earlier)
			say("no sample that matches %s also matches %s", earlier,
			    filter_flag(kind));
		else
			say("no sample matches %s", filter_flag(kind));
		if (kind == FILTER_TIME)
			say_times(ringtap_recording_info(recording));
		else if (criterion->example_count)
			say_examples(criterion);
		else if (kind == FILTER_CPU)
			say("the samples have no CPU: record again with --sample-cpu");
		else
			say("the samples do not say which thread they are of: record again");
		return;
	}
}
