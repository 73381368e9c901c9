/* A recording of tracepoints: paired by each kind's rules, tallied and put in words. */
#include <ringtap/tally.h>

#include "recordings.h"

enum {
	MOST_INTERVALS = 2000
};

struct sums {
	struct ringtap_tally *tally;
	uint64_t intervals;
};

static bool take_record(void *context, const struct ringtap_record *record)
{
	const struct ringtap_interval *interval =
		record->sample ? ringtap_sample_interval(record->sample) : NULL;
	const struct ringtap_call_text *text;
	struct sums *sums = context;

	if (!interval)
		return true;
	REQUIRE(interval->state == RINGTAP_INTERVAL_WHOLE ||
		interval->state == RINGTAP_INTERVAL_OPEN || !record->sample->period);
	if (interval->kind == RINGTAP_INTERVAL_SYSTEM_CALL) {
		REQUIRE(!ringtap_interval_call_text(record->sample, &text));
		for (const char *const *word = text->arguments; *word; word++)
			REQUIRE(**word && !strpbrk(*word, "\a\b\n\r\x1b"));
	}
	REQUIRE(!ringtap_tally_add(sums->tally, record->sample));
	return ++sums->intervals < MOST_INTERVALS;
}

static void check_rows(const struct sums *sums)
{
	const struct ringtap_tally_row *row;
	uint64_t intervals = 0;

	for (size_t i = 0; (row = ringtap_tally_row(sums->tally, i)); i++) {
		const uint64_t median = ringtap_tally_percentile(row, 50);
		uint64_t binned = 0;

		for (unsigned power = 0; power < 64; power++)
			binned += ringtap_tally_bin(row, power);
		for (size_t state = 0; state < COUNT_OF(row->counts); state++)
			intervals += row->counts[state];
		REQUIRE(binned == row->counts[RINGTAP_INTERVAL_WHOLE]);
		REQUIRE(row->least <= median && median <= row->most && row->most <= row->total);
	}
	REQUIRE(intervals == sums->intervals);
}

static void read_kind(const char *path, enum ringtap_interval_kind kind)
{
	RINGTAP_OPTIONS(ringtap_interval_options, options, .kind = kind);
	RINGTAP_OPTIONS(ringtap_tally_options, keys, .by_thread = true, .stacks = true);
	struct ringtap_recording *recording;
	struct ringtap_query *query;
	struct sums sums = { 0 };

	if (is_refused(ringtap_recording_open(path, NULL, &recording)))
		return;
	REQUIRE(!ringtap_query_new(&query) && !ringtap_query_set_intervals(query, &options));
	REQUIRE(!ringtap_tally_new(&keys, &sums.tally));
	ringtap_error_free(ringtap_query_read(query, ringtap_recording_source(recording),
					      RINGTAP_REACH_SETTLED, take_record, &sums));
	check_rows(&sums);
	ringtap_tally_free(sums.tally);
	ringtap_query_free(query);
	ringtap_recording_close(recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(placed_release) struct placed placed = place_input(data, size);

	for (int kind = RINGTAP_INTERVAL_SYSTEM_CALL; kind <= RINGTAP_INTERVAL_VM_MEMORY; kind++)
		read_kind(placed.path, (enum ringtap_interval_kind)kind);
	return 0;
}
