/* The order of an annotation's work, and its public face. */
#include "annotation/spots.h"
#include "annotation/views.h"
#include "base/options.h"
#include "profile/table.h"

static bool has_own_code(void *context, const struct ringtap_frame *frame)
{
	(void)context;
	return !(frame->flags & RINGTAP_FRAME_INLINED);
}

struct ringtap_error *ringtap_profile_outer_table(struct ringtap_profile *profile, uint32_t event,
						  struct ringtap_table **table)
{
	return table_of_chosen_rows(profile, event, RINGTAP_KEY_BINARY | RINGTAP_KEY_FUNCTION,
				    (struct row_choice){ has_own_code, NULL }, table);
}

static void find_hottest(struct ringtap_annotation *annotation)
{
	const struct ringtap_line *lines = annotation->lines.items;
	const enum ringtap_line_kind kind = annotation->facts.view == RINGTAP_ANNOTATION_SOURCE
						    ? RINGTAP_LINE_SOURCE
						    : RINGTAP_LINE_INSTRUCTION;
	size_t *best = &annotation->facts.hottest;

	for (size_t i = 0; i < annotation->lines.count; i++)
		if (lines[i].kind == kind &&
		    (lines[*best].kind != kind ||
		     (COMPARE(lines[i].self.weight, lines[*best].self.weight)
			      ?: COMPARE(lines[i].total.weight, lines[*best].total.weight)) > 0))
			*best = i;
}

static bool make_lines(struct ringtap_annotation *annotation)
{
	const struct ringtap_annotation_options *options = &annotation->options;
	const bool has_code = !(annotation->function->flags & RINGTAP_FRAME_MANAGED) &&
			      annotation->function->kind != RINGTAP_KIND_STATE;

	annotation->files = (struct source_files){
		date_of_build(symbolizer_locations(annotation->symbolizer)->processes->binaries,
			      annotation->spots.items->location.binary),
		options->recording ? ringtap_recording_info(options->recording)->date : 0,
		options->source_prefix, options->source_strip, .is_shared = options->is_shared
	};
	if (has_code && options->view != RINGTAP_ANNOTATION_SOURCE &&
	    !list_instructions(annotation))
		return false;
	if (!has_code && options->view == RINGTAP_ANNOTATION_INSTRUCTIONS &&
	    !annotation_note(annotation, "no_code", "a runtime's function has only source lines"))
		return false;
	if (!annotation->lines.count)
		annotation->facts.view = RINGTAP_ANNOTATION_SOURCE;
	const bool is_of_source = annotation->facts.view == RINGTAP_ANNOTATION_SOURCE;

	if ((is_of_source && !list_source(annotation)) ||
	    (options->context && !fold_lines(annotation)) ||
	    (!is_of_source && !draw_arrows(annotation)))
		return false;
	annotation->facts.line_count = annotation->lines.count;
	find_hottest(annotation);
	return true;
}

struct ringtap_error *ringtap_annotation_new(struct ringtap_profile *profile,
					     const struct ringtap_frame *function,
					     const struct ringtap_annotation_options *options,
					     struct ringtap_annotation **result)
{
	struct ringtap_annotation_options chosen;
	struct ringtap_error *error = options_import(&chosen, options);

	if (error || (error = profile_check(profile, chosen.event)))
		return error;
	if (chosen.view > RINGTAP_ANNOTATION_SOURCE)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "there is no view %d", (int)chosen.view),
			"choose one of enum ringtap_annotation_view");
	struct ringtap_annotation *annotation = malloc(sizeof(*annotation));

	if (!annotation)
		return error_no_memory();
	*annotation = (struct ringtap_annotation){
		.facts.view = chosen.view, .options = chosen, profile->symbolizer, function
	};
	if (profile->source &&
	    (!spots_gather(annotation, profile) ||
	     (annotation->spots.count && !make_lines(annotation)) ||
	     binary_store_ran_out_of_memory(
		     symbolizer_locations(profile->symbolizer)->processes->binaries))) {
		ringtap_annotation_free(annotation);
		return error_no_memory();
	}
	*result = annotation;
	return NULL;
}

void ringtap_annotation_free(struct ringtap_annotation *annotation)
{
	if (!annotation)
		return;
	vector_release(&annotation->lines);
	vector_release(&annotation->notes);
	intern_release(&annotation->texts);
	vector_release(&annotation->spots);
	map_release(&annotation->callees);
	source_files_release(&annotation->files);
	vector_release(&annotation->chain.all);
	free(annotation);
}

const struct ringtap_annotation_facts *
ringtap_annotation_info(const struct ringtap_annotation *annotation)
{
	return &annotation->facts;
}

const struct ringtap_line *ringtap_annotation_line(const struct ringtap_annotation *annotation,
						   size_t index)
{
	return index < annotation->lines.count ? &annotation->lines.items[index] : NULL;
}

const struct ringtap_annotation_note *
ringtap_annotation_note(const struct ringtap_annotation *annotation, size_t index)
{
	return index < annotation->notes.count ? &annotation->notes.items[index] : NULL;
}

const struct ringtap_frame *ringtap_annotation_callee(const struct ringtap_annotation *annotation,
						      const struct ringtap_line *line)
{
	const uint64_t start = map_number(&annotation->callees, line->address + 1) - 1;
	const struct locations *locations = symbolizer_locations(annotation->symbolizer);

	for (uint32_t i = 0; start != UINT64_MAX && i < locations->all.count; i++) {
		const struct location at = locations->all.items[i];
		const struct frames frames =
			at.binary == annotation->spots.items->location.binary && at.place >= start
				? symbolizer_labelled_frames(annotation->symbolizer, i)
				: (struct frames){ 0 };

		if (frames.count && at.place - frames.items->function_offset == start)
			return &frames.items[frames.count - 1];
	}
	return NULL;
}
