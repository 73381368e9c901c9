/* ringtap info: what a recording holds and how healthy it is. */
#include "info/info.h"

#include <string.h>

#include "terminal/health.h"
#include "terminal/progress.h"
#include "terminal/text.h"

enum {
	FLAG_JSON = FLAG_LONG_ONLY
};

static const struct flag info_flags[] = {
	{ FLAG_JSON, "json", NULL, "Print one JSON object, for scripts" },
	{ 0 },
};

static const struct usage usage = {
	.command = "info",
	.synopsis = "[FLAGS]",
	.summary =
		"Shows what a recording holds and how healthy it is: where it was made, its events,\n"
		"what was lost, and why any stacks were cut.",
	.flags = { reading_flags, pid_letter_flags, pattern_flags, info_flags },
	.examples = "ringtap info                      Describe perf.data\n"
		    "ringtap info --json | jq .lost    Check that no sample was lost\n",
};

const char *info_explain_cut(const char *cause)
{
	static const struct {
		const char *cause;
		const char *explanation;
	} causes[] = {
		{ "window", "the stack is deeper than the part that the kernel copies" },
		{ "unreadable", "a page of the stack was not in memory" },
		{ "no_mapping", "a return address lies in no known mapping" },
		{ "no_binary", "a program or library could not be opened for its unwind tables" },
		{ "no_rule", "code has neither unwind tables nor a frame pointer" },
		{ "bad_frame", "an unwind rule could not be followed, or led nowhere" },
		{ "too_deep", "the stack has more frames than a sample can hold" },
		{ "frame_pointers", "the frame pointers ended early; try --call-graph dwarf" },
		{ "managed", "a runtime's frames had changed before they could be read" },
		{ "switch", "the callers lie on a goroutine's stack, and could not be confirmed" },
		{ "foreign_code", "the code is of an architecture that has no unwinder" },
	};

	for (size_t i = 0; i < COUNT_OF(causes); i++) {
		if (!strcmp(causes[i].cause, cause))
			return causes[i].explanation;
	}
	return NULL;
}

void info_print_machine(const struct reading *reading)
{
	const struct ringtap_recording_facts *info = ringtap_recording_info(reading->recording);

	print_label("File");
	text_print(stdout, reading->path);
	printf(" (%s)\n", figure_bytes(info->file_size).text);
	print_field("Written by", info->writer);
	print_field("Command", info->command_line);
	health_print_date(reading->recording);
	print_field("Host", info->hostname);
	print_field("Kernel", info->kernel);
	print_field("Machine", info->architecture);
	print_field("Processor", info->cpu);
	if (info->cpu_count)
		print_field("CPUs", figure_count(info->cpu_count).text);
}

static void print_event(const struct ringtap_event *event)
{
	const struct perf_event_attr *attr = event->attr;

	print_label("Event");
	text_print(stdout, event->name);
	printf(": %s sample%s", figure_count(event->samples).text, event->samples == 1 ? "" : "s");
	if (attr->freq)
		printf(" at %s Hz", figure_count(attr->sample_freq).text);
	else if (attr->sample_period &&
		 ringtap_event_measure(event)->kind == RINGTAP_MEASURE_CPU_TIME)
		printf(", one every %s", figure_duration(attr->sample_period).text);
	else if (attr->sample_period > 1)
		printf(", one every %s events", figure_count(attr->sample_period).text);
	puts(attr->exclude_kernel ? ", in user space only" : "");
}

static void print_cut_causes(const struct ringtap_recording *recording)
{
	const char *cause;
	uint64_t samples;

	for (uint32_t i = 0; (cause = ringtap_recording_cut_cause(recording, i, &samples)); i++) {
		const char *explanation = info_explain_cut(cause);

		if (!samples)
			continue;
		print_label("");
		printf("%s cut: %s\n", figure_count(samples).text,
		       explanation ? explanation : cause);
	}
}

static void print_contents(const struct ringtap_recording *recording)
{
	const struct ringtap_health *health = ringtap_recording_health(recording);
	uint64_t duration = info_duration(ringtap_recording_info(recording));
	const struct ringtap_event *event;

	for (uint32_t i = 0; (event = ringtap_recording_event(recording, i)); i++)
		print_event(event);
	print_label("Samples");
	fputs(figure_count(health->samples).text, stdout);
	if (duration)
		printf(" over %s", figure_duration(duration).text);
	if (!health->lost && !health->dropped)
		fputs(health->lost_is_exact ? ", none lost" : ", none known to be lost", stdout);
	putchar('\n');
	health_print_stacks(health);
	print_cut_causes(recording);
	health_print_troubles(recording);
}

static void print_skipped(uint64_t count, const char *what)
{
	if (!count)
		return;
	print_label("Skipped");
	printf("%s %s%s that this version does not know\n", figure_count(count).text, what,
	       count == 1 ? "" : "s");
}

static void print_description(const struct reading *reading)
{
	const struct ringtap_recording_facts *info = ringtap_recording_info(reading->recording);

	info_print_machine(reading);
	putchar('\n');
	print_contents(reading->recording);
	print_skipped(info->unknown_records, "record");
	print_skipped(info->unknown_features, "feature");
	reading_print_matches(reading);
}

static int run(struct reading *reading, int argc, char **argv)
{
	bool json = false;

	for (int key; (key = flags_next(&usage, argc, argv)) != FLAGS_END;) {
		if (key == FLAGS_HELP)
			return 0;
		if (key == FLAG_JSON)
			json = true;
		else if (!reading_take_flag(reading, key))
			return STATUS_USAGE;
	}
	if (!reading_scan(reading))
		return STATUS_FAILED;
	progress_stop();
	if (json)
		return info_print_json(reading) ? 0 : STATUS_FAILED;
	print_description(reading);
	return 0;
}

int command_info(int argc, char **argv)
{
	struct reading reading = { 0 };
	int status = run(&reading, argc, argv);

	reading_close(&reading);
	return status;
}
