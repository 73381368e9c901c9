#include "push/batch.h"

#include <stdlib.h>
#include <string.h>

#include "push/pyroscope.h"
#include "watching/selection.h"

#define TIME_STEP (2 * MILLISECOND)
/* If a lane is further ahead than this, the system clock has been set back. */
#define LONGEST_LEAD (60 * SECOND)

struct delivery {
	struct push_lane *lane;
	uint64_t duration;
	bool ran_out_of_memory;
};

struct ringtap_error *push_batch_add(struct push_batch *batch, const struct ringtap_sample *sample)
{
	struct ringtap_error *error = batch->profile ? NULL : ringtap_profile_new(&batch->profile);

	return error ?: ringtap_profile_add(batch->profile, sample);
}

static void deliver(void *context, const struct ringtap_piece *piece)
{
	struct delivery *delivery = context;
	const struct push_parcel parcel = { .bytes = malloc(piece->size),
					    .size = piece->size,
					    .plain_size = piece->plain_size,
					    .from = piece->start_time / SECOND,
					    .until = (piece->start_time + delivery->duration) /
						     SECOND,
					    .samples = piece->samples };

	delivery->lane->next_time = piece->start_time + TIME_STEP;
	if (!parcel.bytes) {
		delivery->ran_out_of_memory = true;
		return;
	}
	memcpy(parcel.bytes, piece->bytes, piece->size);
	push_sender_add(delivery->lane->sender, parcel);
}

static uint64_t first_time(const struct push_lane *lane, uint64_t start)
{
	const uint64_t time = start - start % TIME_STEP - lane->parity * MILLISECOND;

	return lane->next_time > time && lane->next_time - time < LONGEST_LEAD ? lane->next_time
									       : time;
}

bool push_batch_send(struct push_batch *batch, struct push_lane *lane)
{
	if (!batch->profile)
		return true;
	RINGTAP_OPTIONS(ringtap_export_options, options, .format = RINGTAP_EXPORT_PPROF,
			.gzip = true, .live_event = lane->event,
			.start_time = first_time(lane, batch->start), .duration = batch->duration);
	/* Half of the burst leaves room for the labels, and for the tenant's other senders. */
	RINGTAP_OPTIONS(ringtap_piece_options, limits, .bytes = PYROSCOPE_BURST / 2,
			.stacks = PYROSCOPE_STACKS, .depth = PYROSCOPE_DEPTH,
			.text = PYROSCOPE_TEXT, .time_step = TIME_STEP);
	struct delivery delivery = { .lane = lane, .duration = batch->duration };
	bool was_written = !failed(ringtap_profile_export_pieces(batch->profile, &options, &limits,
								 deliver, &delivery));

	ringtap_profile_free(batch->profile);
	batch->profile = NULL;
	if (delivery.ran_out_of_memory)
		say("out of memory");
	return was_written && !delivery.ran_out_of_memory;
}
