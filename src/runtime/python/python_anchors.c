#include "runtime/python/python_anchors.h"

enum {
	/* In bytes: how far the next instruction may lie from the one that a frame has noted. */
	NEAR = 48,
	/* A variable may still hold an earlier instruction of the same function, which counts less.
	 */
	SAME_PLACE = 4,
	SAME_FUNCTION = 1,
	/* A local is tried only if its score is this fraction of the best. */
	RIVALRY = 4,
	TRIES = 3,
	/* The score from which a site's local is trusted without a check. */
	PROVEN = 3 * SAME_PLACE
};

/* A site takes the place of another only if it has the same hash, and never that of site 0. */
static struct python_scores *scores_at(struct python_lessons *lessons, uint64_t site)
{
	struct python_scores *scores =
		&lessons->by_site[site ? 1 + hash_u64(site) % (PYTHON_SITE_COUNT - 1) : 0];

	if (scores->site != site)
		*scores = (struct python_scores){ .site = site };
	return scores;
}

static void credit(uint16_t scores[LOCAL_LIMIT], size_t local, unsigned points)
{
	for (size_t i = 0; scores[local] > UINT16_MAX / 2 && i < LOCAL_LIMIT; i++)
		scores[(local + 1 + i) % LOCAL_LIMIT] /= 2;
	scores[local] = (uint16_t)(scores[local] + points);
}

static unsigned points_for(struct python_codes *codes, const struct python_code *code,
			   const struct python_frame *frame, uint64_t word)
{
	/* Before 3.11 the object itself is in a variable, which holds for the whole call. */
	if (!python_inlines_calls(codes->layout))
		return word == code->address ? SAME_PLACE : 0;
	const uint64_t offset = word - (frame->instruction - frame->offset);

	return offset >= code->size		? 0
	       : offset - frame->offset <= NEAR ? SAME_PLACE
						: SAME_FUNCTION;
}

static bool holds(const struct locals *locals, uint64_t word)
{
	for (size_t i = 0; i < locals->count; i++)
		if (locals->words[i] == word)
			return true;
	return false;
}

/* A reading is of another moment, so it is only the first clue. check_anchor() teaches the sites.
 */
void python_learn(struct python_lessons *lessons, struct python_codes *codes,
		  const struct locals *locals, uint64_t site, const struct python_frame *frame)
{
	const struct python_code *code =
		holds(locals, frame->address) ? python_code_at(codes, frame->code_address) : NULL;

	for (size_t i = 0; code && i < locals->count; i++) {
		const unsigned points = points_for(codes, code, frame, locals->words[i]);

		if (points)
			credit(lessons->anywhere.of_code, i, points);
		if (points && (!site || !python_inlines_calls(codes->layout)))
			credit(scores_at(lessons, site)->of_code, i, points);
	}
}

/*
 * A local earns credit if it points to a frame of the anchor's function. Up to 3.12 the interpreter
 * publishes that address in a word of its native frame, which holds at more sites than a register.
 */
static void learn_frame(struct python_scores *here, struct python_scores *anywhere,
			const struct locals *locals, const struct python_code *code,
			const struct python_paths *paths, bool is_published)
{
	for (size_t i = 0; i < locals->count; i++) {
		if (locals->words[i] % 8 ||
		    !python_paths_place(paths, code->serial, locals->words[i]))
			continue;
		credit(here->of_frame, i, SAME_PLACE);
		if (i >= LOCAL_REGISTERS || !is_published)
			credit(anywhere->of_frame, i, SAME_PLACE);
	}
}

/* The best score anywhere weighs as much as two agreements at the site. */
static uint64_t rank_of(const uint16_t *here, const uint16_t *anywhere, uint16_t best, size_t local)
{
	return (uint64_t)here[local] * best + 2 * SAME_PLACE * (uint64_t)anywhere[local];
}

/* Fills `order` with the best locals, and returns how many have any claim. */
static size_t choose(const uint16_t *here, const uint16_t *anywhere, size_t count,
		     size_t order[TRIES])
{
	size_t chosen = 0;
	uint16_t best = 0;

	for (size_t local = 0; local < count; local++)
		best = MAX(best, anywhere[local]);
	for (size_t local = 0; local < count; local++) {
		const uint64_t rank = rank_of(here, anywhere, best, local);
		size_t at = chosen;

		for (; rank && at && rank > rank_of(here, anywhere, best, order[at - 1]); at--)
			if (at < TRIES)
				order[at] = order[at - 1];
		if (rank && at < TRIES) {
			order[at] = local;
			chosen = MIN(chosen + 1, TRIES);
		}
	}
	while (chosen > 1 && RIVALRY * rank_of(here, anywhere, best, order[chosen - 1]) <
				     rank_of(here, anywhere, best, order[0]))
		chosen--;
	return chosen;
}

/* Registers come first, and are the likeliest to be up to date. */
static uint32_t find_offset(const struct python_code *code, const struct locals *locals)
{
	for (size_t i = 0; i < locals->count; i++)
		if (locals->words[i] - code->bytecode - 1 < code->size)
			return (uint32_t)(locals->words[i] - code->bytecode - 1);
	return PYTHON_NO_OFFSET;
}

static uint64_t find_frame(const struct python_scores *here, const struct python_scores *anywhere,
			   const struct locals *locals)
{
	size_t order[TRIES];

	return choose(here->of_frame, anywhere->of_frame, locals->count, order)
		       ? locals->words[order[0]]
		       : 0;
}

/*
 * The likeliest local may be stale at this site. Another takes its place if its function has been
 * seen with its frame at the anchor's address. `score` is that of the likeliest.
 */
static void check_anchor(struct python_scores *here, struct python_codes *codes,
			 const struct locals *locals, const struct python_paths *paths,
			 unsigned score, struct python_anchor *anchor)
{
	bool is_placed =
		anchor->code && python_paths_place(paths, anchor->code->serial, anchor->frame);

	if (is_placed && score >= PROVEN)
		return;
	if (!is_placed && score < PROVEN)
		anchor->code = NULL;
	for (size_t i = 0; i < locals->count; i++) {
		uint32_t offset;
		struct python_code *code =
			score < PROVEN || 2 * here->of_code[i] >= score
				? python_code_around(codes, locals->words[i], false, &offset)
				: NULL;

		if (!code || !python_paths_place(paths, code->serial, anchor->frame))
			continue;
		credit(here->of_code, i, offset == PYTHON_NO_OFFSET ? SAME_FUNCTION : SAME_PLACE);
		if (!is_placed)
			*anchor = (struct python_anchor){ code, PYTHON_NO_OFFSET, anchor->frame };
		is_placed = true;
	}
}

struct python_anchor python_find_anchor(struct python_lessons *lessons, struct python_codes *codes,
					const struct locals *locals, uint64_t site,
					const struct python_paths *paths)
{
	struct python_scores *here = scores_at(lessons, site), *anywhere = &lessons->anywhere;
	struct python_anchor anchor = { .offset = PYTHON_NO_OFFSET };
	size_t order[TRIES], tried = 0;
	const size_t count = choose(here->of_code, anywhere->of_code, locals->count, order);

	while (tried < count && !anchor.code)
		anchor.code = python_code_around(codes, locals->words[order[tried++]], true,
						 &anchor.offset);
	if (!python_inlines_calls(codes->layout)) {
		anchor.offset = anchor.code ? find_offset(anchor.code, locals) : PYTHON_NO_OFFSET;
		return anchor;
	}
	if (anchor.code)
		learn_frame(here, anywhere, locals, anchor.code, paths,
			    codes->layout->version <= 12);
	anchor.frame = find_frame(here, anywhere, locals);
	check_anchor(here, codes, locals, paths, anchor.code ? here->of_code[order[tried - 1]] : 0,
		     &anchor);
	return anchor;
}

static struct python_entrance *entrance_at(struct python_lessons *lessons, uint64_t address)
{
	struct python_entrance *entrance = lessons->entrances;

	while (entrance->address && entrance->address != address &&
	       entrance + 1 < lessons->entrances + PYTHON_ENTRANCE_COUNT)
		entrance++;
	if (entrance->address != address)
		*entrance = (struct python_entrance){ .address = address };
	return entrance;
}

bool python_resumes(struct python_lessons *lessons, uint64_t caller)
{
	return entrance_at(lessons, caller)->resumptions > 0;
}

void python_note_entrance(struct python_lessons *lessons, uint64_t caller, bool has_resumed)
{
	entrance_at(lessons, caller)->resumptions += has_resumed ? 1 : -1;
}
