/* ringtap report --tui: the screen on a recording. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "info/info.h"
#include "report/report.h"
#include "screen/screen.h"
#include "terminal/health.h"

struct tui {
	const struct report *report;
	struct screen_source source;
	struct screen_start start;
};

bool report_check_terminal(void)
{
	const char *obstacle = isatty(STDOUT_FILENO) ? terminal_prepare()
						     : "the standard output is not a terminal";

	if (obstacle) {
		say("--tui: %s", obstacle);
		say("leave it out for text, or run 'ringtap export -o report.html'");
	}
	return !obstacle;
}

static void add_subject(struct tui *tui, uint32_t event)
{
	const struct reading *reading = &tui->report->reading;

	tui->source.subjects[tui->source.subject_count++] = (struct screen_subject){
		.event = event,
		.name = reading_event_name(reading, event),
		.measure = ringtap_recording_measure(reading->recording, event),
	};
}

/* The three views of time, in place of the one that --view has chosen to begin with. */
static void add_views(struct tui *tui, uint32_t chosen)
{
	const struct ringtap_recording *recording = tui->report->reading.recording;
	const struct ringtap_event *event;

	add_subject(tui, RINGTAP_WALL_CLOCK);
	for (uint32_t i = 0; (event = ringtap_recording_event(recording, i)); i++) {
		if (i == chosen)
			tui->start.subject = tui->source.subject_count;
		if (!i || event->is_waiting)
			add_subject(tui, i);
	}
}

static bool find_subjects(struct tui *tui)
{
	const struct reading *reading = &tui->report->reading;
	const size_t most = ringtap_recording_info(reading->recording)->event_count + (size_t)1;
	const struct ringtap_subject *subject;

	if (!(tui->source.subjects = calloc(most, sizeof(*tui->source.subjects))))
		return refuse("out of memory", "free some memory");
	for (uint32_t i = 0; (subject = ringtap_query_subject(reading->query, i)); i++)
		(subject->is_time_view ? add_views : add_subject)(tui, subject->event);
	return true;
}

static void describe(void *context, uint32_t index, struct screen_heading *heading)
{
	const struct tui *tui = context;
	const struct report *report = tui->report;
	const struct screen_subject *subject = &tui->source.subjects[index];
	const struct ringtap_recording *recording = report->reading.recording;
	const struct ringtap_health *health = ringtap_recording_health(recording);
	const struct ringtap_warning *warning = ringtap_recording_warning(recording, 0);
	const uint64_t samples = reading_samples(&report->reading, subject->event);

	line_add_name(heading->summary, subject->name, SIZE_MAX);
	line_add(heading->summary, ": %s %ssample%s", figure_count(samples).text,
		 reading_is_filtered(&report->reading) ? "matching " : "", samples == 1 ? "" : "s");
	if (subject->measure->is_time)
		line_add(heading->summary, ", %s of %s",
			 figure_duration((uint64_t)ringtap_graph_weight(subject->graph)).text,
			 subject->measure->name);
	if (subject->measure->kind == RINGTAP_MEASURE_FIELD) {
		line_add(heading->summary, ", by the ");
		line_add_name(heading->summary, subject->measure->name, SIZE_MAX);
	}
	if (health_stacks(health))
		line_add(heading->summary, ", %s whole or joined",
			 figure_share(health->whole + health->joined, health_stacks(health)).text);
	heading->is_trouble = warning || report->nameless_count;
	if (warning) {
		line_add(heading->notice, "(i for more) %s: ", warning->label);
		line_add_name(heading->notice, warning->text, SIZE_MAX);
	} else if (report->nameless_count) {
		line_add(heading->notice, "(i for more) No symbols: %.1f%% is in ",
			 report->nameless->percent);
		line_add_name(heading->notice, basename(report->nameless->binary->path), SIZE_MAX);
	} else if (report_has_folded(report)) {
		line_add(
			heading->notice,
			"Inlined libraries and runtimes count for their callers (see --all-frames)");
	}
}

/* What the text report begins with. The caller frees it. */
static char *capture_heading(const struct report *report)
{
	const int file = memfd_create("heading", MFD_CLOEXEC), terminal = dup(STDOUT_FILENO);
	char *text = NULL;

	if (file >= 0 && terminal >= 0 && !fflush(stdout) && dup2(file, STDOUT_FILENO) >= 0) {
		report_print_heading(report);
		putchar('\n');
		info_print_machine(&report->reading);
		fflush(stdout);
		dup2(terminal, STDOUT_FILENO);

		const size_t size = (size_t)lseek(file, 0, SEEK_END);

		if ((text = calloc(size + 1, 1)) && pread(file, text, size, 0) < 0)
			*text = '\0';
	}
	if (!text)
		say("cannot hold the recording's description: %s", strerror(errno));
	if (file >= 0)
		close(file);
	if (terminal >= 0)
		close(terminal);
	return text;
}

/* Returns the exit status. */
static int take_keys(struct screen *screen, int signals)
{
	while (screen_draw(screen)) {
		struct pollfd ready[] = { { .fd = terminal_keyboard(), .events = POLLIN },
					  { .fd = signals, .events = POLLIN } };
		struct signalfd_siginfo signal;

		poll(ready, COUNT_OF(ready), -1);
		if (ready[1].revents && read(signals, &signal, sizeof(signal)) == sizeof(signal) &&
		    signal.ssi_signo != SIGWINCH)
			return 128 + (int)signal.ssi_signo;
		if (ready[0].revents & ~POLLIN)
			return 128 + SIGHUP;
		for (int key; (key = terminal_key()) != PRESS_NONE;) {
			const enum screen_wish wish = screen_press(screen, key);

			if (wish != WISH_NONE)
				return wish == WISH_LEAVE ? 0 : STATUS_FAILED;
		}
	}
	return STATUS_FAILED;
}

static int explore(struct screen *screen)
{
	static const int heeded[] = { SIGWINCH, SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	int status = STATUS_FAILED;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(heeded); i++)
		sigaddset(&set, heeded[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);

	const int signals = signalfd(-1, &set, SFD_CLOEXEC);

	if (signals >= 0 && terminal_open())
		status = take_keys(screen, signals);
	else
		refuse("cannot take over the terminal", "leave out --tui");
	terminal_close();
	if (signals >= 0)
		close(signals);
	return status;
}

static struct screen_start start_of(const struct report_style *style)
{
	return (struct screen_start){
		.rows = { .by_total = style->totals == TOTALS_FIRST,
			  .hides_total = style->totals == TOTALS_HIDDEN,
			  .shows_samples = style->show_samples,
			  .limit = style->limit },
		.has_order = style->totals != TOTALS_SHOWN,
		.order = style->order,
		.tree_limit = style->has_tree_limit ? style->tree_limit : style->limit,
		.tab = style->show_threads ? TAB_THREADS
		       : style->show_tree  ? TAB_TREE
					   : TAB_FUNCTIONS,
	};
}

int report_explore(const struct report *report, const struct screen_annotating *annotating)
{
	struct tui tui = { .report = report, .start = start_of(&report->style) };
	char *about = capture_heading(report);
	struct screen *screen = NULL;
	int status = STATUS_FAILED;

	if (annotating)
		tui.start.annotating = *annotating;
	tui.source = (struct screen_source){ .profile = report->reading.profile,
					     .recording = report->reading.recording,
					     .about = about,
					     .describe = describe,
					     .context = &tui };
	if (about && find_subjects(&tui) && (screen = screen_new(&tui.source, &tui.start)))
		status = explore(screen);
	screen_free(screen);
	for (uint32_t i = 0; i < tui.source.subject_count; i++)
		ringtap_graph_free(tui.source.subjects[i].graph);
	free(tui.source.subjects);
	free(about);
	return status;
}
