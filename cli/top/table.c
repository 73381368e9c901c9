/* The heading that the screen and the plain tables share, and the plain tables. */
#include <errno.h>
#include <stdlib.h>

#include "terminal/health.h"
#include "terminal/names.h"
#include "top/top.h"

enum {
	PLAIN_ENTRIES = 20
};

static void add_summary(const struct top *top, uint32_t subject, char *line)
{
	const struct top_count *event = &top->counts[subject];
	const struct ringtap_health *health = &top->health;
	uint64_t stacks = health_stacks(health);
	char name[256], whole[64] = "";

	ringtap_printable(name, sizeof(name), top->source.subjects[subject].name);
	if (stacks)
		snprintf(whole, sizeof(whole), ", %s whole or joined",
			 figure_share(health->whole + health->joined, stacks).text);
	line_add(line, "%s: %s sample%s (%s/s), %s%s lost%s", name,
		 figure_count(event->samples).text, event->samples == 1 ? "" : "s",
		 figure_count(event->rate).text,
		 health->lost && !health->lost_is_exact ? "at least " : "",
		 figure_count(health->lost).text, whole);
}

static void format_losses(const struct top *top, char *line)
{
	const struct ringtap_health *health = &top->health;

	*line = '\0';
	if (health->lost)
		snprintf(line, LINE_SIZE, "%s of the samples were lost: sample less often",
			 figure_share(health->lost, health->lost + health->samples).text);
	else if (health->unsampled)
		snprintf(
			line, LINE_SIZE,
			"%s of the CPU time has no samples, as threads ended between two: raise -F",
			figure_share(health->unsampled, health->clock_time).text);
	else if (health->throttled)
		snprintf(line, LINE_SIZE,
			 "The kernel throttled sampling %s times: sample less often",
			 figure_count(health->throttled).text);
	else if (health->lost_sideband)
		snprintf(line, LINE_SIZE,
			 "%s records of threads and mappings were lost: names may be missing",
			 figure_count(health->lost_sideband).text);
	for (enum ringtap_clause clause = RINGTAP_CLAUSE_FOCUS;
	     !*line && clause <= RINGTAP_CLAUSE_FOLD; clause++)
		if (ringtap_query_miss(top->request.reading.query, clause))
			snprintf(line, LINE_SIZE, "No function has matched %s so far",
				 clause_flag(clause));
}

static void format_reduction(const struct top *top, char *line)
{
	snprintf(
		line, LINE_SIZE, "%s",
		top->reduced > top->health.samples / 100
			? "Inlined libraries and runtimes count for their callers (see --all-frames)"
			: "");
}

void top_describe(void *context, uint32_t subject, struct screen_heading *heading)
{
	const struct top *top = context;

	if (top->has_ended || top->is_paused)
		line_add(heading->summary, top->has_ended ? "[ended] " : "[paused] ");
	add_summary(top, subject, heading->summary);
	format_losses(top, heading->notice);
	heading->is_trouble = *heading->notice;
	if (!heading->is_trouble)
		line_add(heading->notice, "%s", top->notice);
	if (!*heading->notice)
		format_reduction(top, heading->notice);
}

static bool print_table(const struct top *top, uint32_t subject)
{
	struct row_choice choice = top->request.view.rows;
	char line[LINE_SIZE] = "";
	size_t count;

	choice.most = choice.most ?: PLAIN_ENTRIES;

	struct row *rows = rows_of(top->source.subjects[subject].graph, &choice, &count);

	if (!rows)
		return false;
	add_summary(top, subject, line);
	puts(line);
	format_losses(top, line);
	if (*line)
		puts(line);
	format_reduction(top, line);
	if (*line)
		puts(line);
	rows_format_titles(&choice, output_width(), line);
	puts(line);
	for (size_t i = 0; i < count; i++) {
		rows_format(&choice, &rows[i], output_width(), line);
		puts(line);
	}
	putchar('\n');
	free(rows);
	return true;
}

bool top_print_tables(struct top *top)
{
	for (uint32_t subject = 0; subject < top->source.subject_count; subject++)
		if (!print_table(top, subject))
			return false;
	if (!fflush(stdout) && !ferror(stdout))
		return true;
	/* A reader that has seen enough is no failure. main() tells of any other. */
	if (errno == EPIPE)
		clearerr(stdout);
	top->is_leaving = true;
	return true;
}
