/* Annotations for people: a heading, the hottest source lines, and the listing. */
#include <stdlib.h>
#include <string.h>

#include "annotate/annotate.h"
#include "terminal/health.h"
#include "terminal/names.h"
#include "terminal/pager.h"
#include "terminal/text.h"

/* In percent of the function, as in perf. */
#define HOT 5.0
#define WARM 0.5

enum {
	HOTTEST_COUNT = 5,
	/* A longer listing keeps only so many lines around each cost. */
	LONGEST_WHOLE = 120,
	USUAL_CONTEXT = 4
};

static void print_heading(const struct annotating *annotating, const struct ringtap_row *row,
			  const struct ringtap_annotation *annotation)
{
	const struct ringtap_annotation_facts *facts = ringtap_annotation_info(annotation);
	const struct ringtap_cost all = ringtap_table_cost(annotating->table);
	const struct ringtap_measure *measure =
		ringtap_recording_measure(annotating->reading.recording, annotating->options.event);
	const struct ringtap_annotation_note *note;

	print_label("Function");
	name_print_function(row->frame, SIZE_MAX);
	fputs(" in ", stdout);
	text_print(stdout, annotating->shows_paths ? row->frame->path : row->frame->binary);
	putchar('\n');
	print_label("Cost");
	printf("%.2f%% of all %s (%s), ", ringtap_cost_percent(facts->self, all),
	       row->frame->flags & RINGTAP_FRAME_MANAGED ? "in it and its native calls"
							 : "in its own code",
	       ringtap_measure_figure(measure, facts->self.weight).text);
	printf("%.2f%% with all that it calls (%s)\n", ringtap_cost_percent(facts->total, all),
	       ringtap_measure_figure(measure, facts->total.weight).text);
	for (size_t i = 0; (note = ringtap_annotation_note(annotation, i)); i++) {
		const struct ringtap_annotation_note *next =
			ringtap_annotation_note(annotation, i + 1);

		print_field("Note", note->text);
		if (*listing_cure(note) && (!next || strcmp(next->kind, note->kind) != 0) &&
		    !(annotating->options.changed_sources && strcmp(note->kind, "changed") == 0))
			print_field("", listing_cure(note));
	}
}

static int compare_selves(const void *first, const void *second)
{
	const struct ringtap_line *a = *(const struct ringtap_line *const *)first,
				  *b = *(const struct ringtap_line *const *)second;

	return (a->self.weight < b->self.weight) - (a->self.weight > b->self.weight);
}

/* The instructions of one source line may lie in many places. */
static void print_hottest_lines(const struct ringtap_annotation *source)
{
	const struct ringtap_line *line, *best[HOTTEST_COUNT + 1];
	size_t count = 0;

	for (size_t i = 0; (line = ringtap_annotation_line(source, i)); i++) {
		if (line->kind != RINGTAP_LINE_SOURCE || !line->self.samples || !line->line)
			continue;
		best[count] = line;
		qsort((void *)best, count + 1, sizeof(*best), compare_selves);
		count += count < HOTTEST_COUNT;
	}
	for (size_t i = 0; i < count; i++) {
		print_label(i ? "" : "Hottest");
		printf("%6.2f%%  ",
		       ringtap_cost_percent(best[i]->self, ringtap_annotation_info(source)->self));
		text_print(stdout, basename(best[i]->file));
		printf(":%u%s  ", best[i]->line, best[i]->depth ? " (inlined)" : "");
		text_print(stdout, best[i]->text + strspn(best[i]->text, " "));
		putchar('\n');
	}
}

static const char *colour_of(const struct listing *listing, const struct ringtap_line *line)
{
	const double share = listing_share(listing, line);

	if (line->kind == RINGTAP_LINE_PART || line->kind == RINGTAP_LINE_INLINED)
		return "1";
	if (line->kind == RINGTAP_LINE_SOURCE && listing->address_width)
		return "36";
	return share >= HOT ? "31" : share >= WARM ? "32" : NULL;
}

static bool print_line(char *text, const char *colour)
{
	if (!text)
		return refuse("out of memory", "annotate fewer functions, or give --context");
	for (char *end = strchr(text, '\0'); end > text && end[-1] == ' ';)
		*--end = '\0';
	if (colour)
		printf("\033[%sm%s\033[m\n", colour, text);
	else
		puts(text);
	free(text);
	return true;
}

static bool print_listing(const struct annotating *annotating,
			  const struct ringtap_annotation *annotation, bool has_colour)
{
	struct listing listing = { annotation, annotating->shows_samples,
				   .shows_bytes = annotating->shows_bytes };
	const struct ringtap_line *line;

	listing_measure(&listing);
	if (!annotating->is_quiet &&
	    (putchar('\n'), !print_line(listing_titles(&listing), has_colour ? "1" : NULL)))
		return false;
	for (size_t i = 0; (line = ringtap_annotation_line(annotation, i)); i++)
		if (!print_line(listing_format(&listing, line),
				has_colour ? colour_of(&listing, line) : NULL))
			return false;
	return true;
}

static bool print_function(const struct annotating *annotating, const struct ringtap_row *row,
			   bool has_colour)
{
	struct ringtap_profile *profile = annotating->reading.profile;
	struct ringtap_annotation_options options = annotating->options;
	struct ringtap_annotation *annotation = NULL, *source = NULL;
	bool is_made = !failed(ringtap_annotation_new(profile, row->frame, &options, &annotation));

	if (is_made && !annotating->has_context &&
	    ringtap_annotation_info(annotation)->line_count > LONGEST_WHOLE) {
		options.context = USUAL_CONTEXT;
		ringtap_annotation_free(annotation);
		annotation = NULL;
		is_made =
			!failed(ringtap_annotation_new(profile, row->frame, &options, &annotation));
	}
	options.view = RINGTAP_ANNOTATION_SOURCE;
	is_made =
		is_made && !failed(ringtap_annotation_new(profile, row->frame, &options, &source));
	if (is_made && !annotating->is_quiet) {
		print_heading(annotating, row, annotation);
		if (ringtap_annotation_info(annotation)->view != RINGTAP_ANNOTATION_SOURCE)
			print_hottest_lines(source);
		if (options.context != annotating->options.context)
			print_field("Folded",
				    "lines far from any sample (--context all shows them)");
	}
	is_made = is_made && print_listing(annotating, annotation, has_colour);
	ringtap_annotation_free(annotation);
	ringtap_annotation_free(source);
	return is_made;
}

bool annotate_print_text(const struct annotating *annotating, bool has_colour)
{
	if (!annotating->is_quiet) {
		health_print_troubles(annotating->reading.recording);
		reading_print_matches(&annotating->reading);
	}
	for (size_t i = 0; i < annotating->count; i++) {
		if (i)
			putchar('\n');
		if (!print_function(annotating, annotating->rows[i], has_colour))
			return false;
	}
	return true;
}
