/*
 * Reducing a profile to the frames that its reader has written or calls. It works on whole stacks,
 * after they have been gathered: by then all names are at hand, and each stack is judged once.
 */
#include "profile/rewrite.h"
#include "profile/table.h"
#include "query/library_code.h"
#include "query/query.h"

struct reduction {
	struct ringtap_query *query;
	struct symbolizer *symbolizer;
	struct toolchains toolchains;
};

/* A function that the query names stays in sight. */
static bool is_asked_for(struct ringtap_query *query, const struct ringtap_frame *frame)
{
	struct clause *function = &query->filter.clauses[RINGTAP_CLAUSE_FUNCTION],
		      *focus = &query->filter.clauses[RINGTAP_CLAUSE_FOCUS];

	return (function->has_matched && clause_has_frame(function, frame)) ||
	       (focus->has_matched && clause_has_frame(focus, frame));
}

static bool is_kept(void *context, const struct ringtap_frame *frame)
{
	struct reduction *reduction = context;

	return frame->kind != RINGTAP_KIND_INLINED ||
	       !is_library_code(&reduction->toolchains, frame) ||
	       is_asked_for(reduction->query, frame);
}

static bool drop_inlined_libraries(struct reduction *reduction, location_list *stack)
{
	struct ringtap_query *query = reduction->query;

	vector_for_each(location, stack) {
		if (!vector_extend(&query->reduced, *location + (size_t)1))
			return false;
		uint32_t *known = &query->reduced.items[*location];

		if (*known)
			*location = *known - 1;
		else if (!symbolizer_narrow(reduction->symbolizer, location, is_kept, reduction))
			return false;
		*known = *location + 1;
	}
	return !query->filter.clauses[RINGTAP_CLAUSE_FUNCTION].ran_out_of_memory &&
	       !query->filter.clauses[RINGTAP_CLAUSE_FOCUS].ran_out_of_memory;
}

static const struct ringtap_frame *outermost_at(struct reduction *reduction, uint32_t location)
{
	const struct frames frames = symbolizer_frames(reduction->symbolizer, location);

	return &frames.items[frames.count - 1];
}

static bool is_of_runtime(struct reduction *reduction, const struct ringtap_frame *frame)
{
	return !(frame->flags & RINGTAP_FRAME_MANAGED) && !is_asked_for(reduction->query, frame) &&
	       (frame->kind == RINGTAP_KIND_GENERATED ||
		managed_names_have_home(symbolizer_locations(reduction->symbolizer)->managed,
					frame->binary));
}

/* Under a managed function, what its runtime does counts as that function's own work. */
static void drop_runtimes(struct reduction *reduction, location_list *stack)
{
	bool is_managed = false;
	size_t kept = 0;

	vector_for_each(location, stack)
		is_managed |= outermost_at(reduction, *location)->flags & RINGTAP_FRAME_MANAGED;
	if (!is_managed)
		return;
	vector_for_each(location, stack)
		if (!is_of_runtime(reduction, outermost_at(reduction, *location)))
			stack->items[kept++] = *location;
	stack->count = kept;
}

static bool reduce_stack(void *reduction, location_list *stack)
{
	drop_runtimes(reduction, stack);
	return drop_inlined_libraries(reduction, stack);
}

/* Also sets `*has_work` if any stack can change. Returns false if memory ran out. */
static bool survey_frames(struct reduction *reduction, bool *has_work)
{
	const size_t count = symbolizer_locations(reduction->symbolizer)->all.count;

	if (!symbolizer_name_all(reduction->symbolizer))
		return false;
	for (uint32_t location = 0; location < count; location++) {
		const struct frames frames = symbolizer_frames(reduction->symbolizer, location);

		toolchains_learn(&reduction->toolchains, &frames.items[frames.count - 1]);
		*has_work |= frames.count > 1 || frames.items->flags & RINGTAP_FRAME_MANAGED;
	}
	return true;
}

struct ringtap_error *ringtap_query_keep_own_frames(struct ringtap_query *query,
						    struct ringtap_profile *profile,
						    uint64_t *changed)
{
	struct reduction reduction = { .query = query, .symbolizer = profile->symbolizer };
	struct ringtap_error *error = profile_check(profile, 0);
	bool has_work = false;

	*changed = 0;
	if (error || !profile->source)
		return error;
	if (profile->source != query->source)
		return error_advise(error_new(RINGTAP_ERROR_INVALID,
					      "the profile holds samples of another source"),
				    "give a profile that the query has gathered");
	if (query->reduced_naming != profile->naming)
		vector_release(&query->reduced);
	query->reduced_naming = profile->naming;
	return survey_frames(&reduction, &has_work) &&
			       (!has_work ||
				profile_rewrite(profile, reduce_stack, &reduction, changed))
		       ? NULL
		       : error_no_memory();
}

static bool is_own(void *toolchains, const struct ringtap_frame *frame)
{
	return is_own_code(toolchains, frame);
}

struct ringtap_error *ringtap_profile_own_table(struct ringtap_profile *profile, uint32_t event,
						struct ringtap_table **table)
{
	struct reduction reduction = { .symbolizer = profile->symbolizer };
	struct ringtap_error *error = profile_check(profile, event);
	bool has_work = false;

	if (error || (profile->source && !survey_frames(&reduction, &has_work)))
		return error ?: error_no_memory();
	return table_of_chosen_rows(profile, event, RINGTAP_KEY_BINARY | RINGTAP_KEY_FUNCTION,
				    (struct row_choice){ is_own, &reduction.toolchains }, table);
}
