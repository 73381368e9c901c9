/* The report for people: a heading, then a table and a call tree for each event. */
#include <string.h>

#include "report/report.h"
#include "terminal/health.h"
#include "terminal/names.h"
#include "terminal/text.h"

enum {
	MOST_NAMELESS = 5
};

static void print_generated(const struct ringtap_nameless_binary *binary)
{
	static const char *const cures[][2] = {
		{ "node", "run node with --perf-prof --interpreted-frames-native-stack" },
		{ "jvm", "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit" },
		{ "dotnet", "run it with DOTNET_PerfMapEnabled=1" },
	};
	const char *cure = "have its runtime write a perf map or a jitdump";

	for (size_t i = 0; binary->runtime && i < COUNT_OF(cures); i++)
		if (!strcmp(binary->runtime, cures[i][0]))
			cure = cures[i][1];
	printf("[jit], code that process %d made at run time\n", binary->pid);
	print_field("", cure);
}

static void print_nameless(const struct report *report)
{
	static const struct {
		const char *cause;
		const char *cure;
	} advice[] = {
		[RINGTAP_NAMELESS_MISSING] = { "is missing",
					       "put it back, or give --symfs a folder that holds it" },
		[RINGTAP_NAMELESS_REPLACED] = { "has been replaced",
						"give --symfs a folder that holds the recorded build" },
		[RINGTAP_NAMELESS_STRIPPED] = { "is stripped",
						"install its debug package, or build it without stripping" },
		[RINGTAP_NAMELESS_OTHER_KERNEL] = { "is not known to be the running kernel",
						    "read a finished file where it was made, with access to /proc/kallsyms" },
		[RINGTAP_NAMELESS_NOT_ELF] = { "is not an ELF file",
					       "have its runtime compile the code instead; for a composite .NET image, set DOTNET_ReadyToRun=0" },
	};

	for (size_t i = 0; i < report->nameless_count && i < MOST_NAMELESS; i++) {
		const struct report_nameless *nameless = &report->nameless[i];
		const enum ringtap_nameless_cause cause = nameless->binary->cause;

		print_label("No symbols");
		printf("%.1f%% is in ", nameless->percent);
		if (cause == RINGTAP_NAMELESS_GENERATED) {
			print_generated(nameless->binary);
			continue;
		}
		text_print(stdout, nameless->binary->path);
		printf(", which %s\n", advice[cause].cause);
		print_field("", advice[cause].cure);
	}
	if (report->nameless_count > MOST_NAMELESS) {
		print_label("No symbols");
		printf("in %zu more, which --json lists\n", report->nameless_count - MOST_NAMELESS);
	}
}

void report_print_heading(const struct report *report)
{
	const struct ringtap_recording *recording = report->reading.recording;
	const char *command = ringtap_recording_info(recording)->command_line;
	const struct ringtap_health *health = ringtap_recording_health(recording);

	if (command) {
		print_label("Command");
		name_print(command, room_left(report->style.width, LABEL_WIDTH));
		putchar('\n');
	}
	health_print_date(recording);
	if (health->samples)
		health_print_stacks(health);
	health_print_troubles(recording);
	print_nameless(report);
	if (report_has_folded(report))
		print_field("Folded", "inlined libraries and runtimes, which --all-frames shows");
	reading_print_matches(&report->reading);
}

static void print_sum(const struct report_subject *subject)
{
	fputs(", whose ", stdout);
	text_print(stdout, subject->measure->unit);
	printf(" adds up to %s", figure_count(subject->cost.weight).text);
}

static void print_event_heading(const struct report_subject *subject)
{
	print_label("Event");
	text_print(stdout, subject->name);
	printf(": %s sample%s", figure_count(subject->cost.samples).text,
	       subject->cost.samples == 1 ? "" : "s");
	if (subject->measure->kind == RINGTAP_MEASURE_INTERVALS)
		printf(", %s in all threads", figure_duration(subject->cost.weight).text);
	else if (subject->measure->is_time && subject->cost.weight)
		printf(", %s %s", figure_duration(subject->cost.weight).text,
		       !subject->measure->has_waits ? "of CPU time"
		       : subject->event == RINGTAP_WALL_CLOCK
			       ? "of running and waiting in all threads (see --view)"
			       : "of waiting in all threads");
	else if (subject->measure->kind == RINGTAP_MEASURE_FIELD)
		print_sum(subject);
	else if (subject->cost.weight > subject->cost.samples)
		printf(" of about %s events", figure_count(subject->cost.weight).text);
	putchar('\n');
}

static bool print_threads(struct report_subject subject, struct report_style style)
{
	style.field_count = style.key_count = style.key_set = 0;
	style.has_only_fields = false;
	style.totals = TOTALS_HIDDEN;
	style.has_limit = style.show_samples = true;
	if (!report_add_keys(&style, "pid,tid,comm") ||
	    failed(ringtap_table_new(subject.profile, subject.event, style.key_set,
				     &subject.table)))
		return false;

	bool printed = report_print_table(&subject, &style);

	ringtap_table_free(subject.table);
	return printed;
}

static bool print_subject(const struct report_subject *subject, const struct report_style *style)
{
	if (!style->is_quiet) {
		fputs(style->separator ? "# " : "", stdout);
		print_event_heading(subject);
	}
	if (style->show_own_code && subject->has_stacks && !report_print_own_code(subject, style))
		return false;
	bool printed = style->show_tree && style->shape >= SHAPE_FOLDED
			       ? report_print_stacks(subject, style)
			       : (style->is_hierarchy ? report_print_hierarchy
						      : report_print_table)(subject, style) &&
					 (!style->show_tree || report_print_tree(subject, style));

	return printed && (!style->show_threads || print_threads(*subject, *style));
}

bool report_print_text(const struct report *report)
{
	if (!report->style.is_quiet && !report->style.separator)
		report_print_heading(report);
	else
		health_say_troubles(report->reading.recording);
	for (size_t i = 0; i < report->subject_count; i++) {
		const struct report_subject *subject = &report->subjects[i];
		struct report_style style = report->style;

		/* Every wait ends in the scheduler, so what matters is who led there. */
		if (subject->measure->has_waits && style.totals == TOTALS_SHOWN)
			style.totals = TOTALS_FIRST;
		if (!subject->has_stacks) {
			style.totals = TOTALS_HIDDEN;
			style.show_tree = false;
		}
		if (i)
			putchar('\n');
		if (!print_subject(subject, &style))
			return false;
	}
	return true;
}
