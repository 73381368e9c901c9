/* Rows that are found in the code of large, real binaries, against those of their tables. */
#include "real_binary.h"
#include "unwind/tables.h"

enum {
	BYTES_TO_TRY = 400000
};

struct tally {
	size_t tried, found, wrong;
};

struct trial {
	struct subject *subject;
	struct code_reader reader;
	struct inference inference;
	struct tally by_epilogue, by_prologue;
};

/* With a frame pointer there are two right answers, and with a link register two places for it. */
static bool contradicts(const struct row *ours, const struct row *known)
{
	const struct column *a = &ours->columns[known->return_column];
	const struct column *b = &known->columns[known->return_column];

	return (!ours->frame_is_expression && ours->frame_register == known->frame_register &&
		ours->frame_value != known->frame_value) ||
	       (a->how == b->how && a->how == RECOVER_AT_OFFSET && a->value != b->value);
}

static void try_address(struct trial *trial, uint64_t address, bool is_exact)
{
	struct image *image = trial->subject->image;
	const struct code code = trial->reader.code;
	struct tally *tally = &trial->by_epilogue;
	struct row known, ours;
	struct prologue frame;

	if (!tables_find_row(image, address, &known) || known.frame_is_expression ||
	    rule_of_row(code.architecture, &known).kind > RULE_FROM_FRAME_POINTER)
		return;
	tally->tried++;
	if (!epilogues_find_row(&trial->inference.epilogues, code, image->shortage, address,
				is_exact, &ours)) {
		tally = &trial->by_prologue;
		tally->tried++;
		if (!prologues_guess(&trial->inference.prologues, code, image->shortage, address,
				     is_exact, &ours.cost, &frame))
			return;
		prologue_make_row(code.architecture, &frame, &ours);
	}
	tally->found++;
	if (contradicts(&ours, &known) && tally->wrong++ < 8)
		print_message("at %#lx (%d, %d) the frame has %ld bytes, not %ld\n", address,
			      is_exact, tally == &trial->by_prologue, known.frame_value,
			      ours.frame_value);
}

/* From the end backwards, so that later searches meet what earlier ones have found. */
static void try_function(struct trial *trial, uint64_t start, uint64_t size)
{
	AUTO_VECTOR VECTOR(uint64_t) addresses = { 0 };

	for (uint64_t at = start; at < start + size; at += code_decode(&trial->reader, at).size)
		assert_true(vector_push(&addresses, at));
	while (addresses.count--) {
		const uint64_t at = addresses.items[addresses.count];
		const struct effect effect = code_decode(&trial->reader, at);

		if (!effect.is_padding && effect.flow != FLOW_STOP)
			try_address(trial, at, true);
		if (effect.flow == FLOW_CALL)
			try_address(trial, at + effect.size - 1, false);
	}
}

/* A cold part has no start of its own, and seldom an end. It seldom runs, either. */
static bool is_cold_part(const struct subject *subject, uint64_t start)
{
	struct row row;

	return !tables_find_row(subject->image, start, &row) || row.frame_value > 8;
}

static void rows_found_in_code_are_those_of_the_tables(void **state)
{
	struct subject *subject = *state;
	struct trial trial = { subject,
			       .reader.code = { subject->source.architecture, subject->image, 0 } };
	const struct tally *sure = &trial.by_epilogue, *guessed = &trial.by_prologue;
	const struct image_part *text = subject->text;
	uint64_t seed = 1, start, size;

	for (uint64_t at = text->address; at - text->address < text->size;
	     at = tables_next_function(subject->image, at))
		if (random_next(&seed) % text->size < BYTES_TO_TRY &&
		    tables_find_function(subject->image, at, &start, &size) &&
		    !is_cold_part(subject, start))
			try_function(&trial, start, size);
	inference_release(&trial.inference);
	print_message("of %zu: %zu by epilogues, %zu wrong; %zu by prologues, %zu wrong\n",
		      sure->tried, sure->found, sure->wrong, guessed->found, guessed->wrong);
	assert_true(sure->found > sure->tried * 9 / 10);
	assert_true(sure->wrong <= sure->found / 1000);
	/*
	 * A walk checks where a guess leads. Most wrong ones are for handlers of exceptions.
	 */
	assert_true(guessed->found - guessed->wrong > guessed->tried / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ON(rows_found_in_code_are_those_of_the_tables,
			"g++ -print-file-name=libc.so.6"),
		TEST_ON(rows_found_in_code_are_those_of_the_tables,
			"g++ -print-file-name=libzstd.so"),
		TEST_ON(rows_found_in_code_are_those_of_the_tables, "g++ -print-prog-name=cc1plus"),
		TEST_ON(rows_found_in_code_are_those_of_the_tables,
			"aarch64-linux-gnu-gcc -print-file-name=libc.so.6"),
		TEST_ON(rows_found_in_code_are_those_of_the_tables,
			"aarch64-linux-gnu-gcc -print-file-name=libasan.so"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
