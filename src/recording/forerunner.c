#include "recording/forerunner.h"

#include "base/thread.h"
#include "recording/recording.h"

enum {
	/* A smaller file is read before a thread would pay. */
	LEAST_RECORDS = 32 * 1024,
	LEAST_BYTES = 8 * MIB,
	/* A batch ends with the round that brings it to either of these. */
	BATCH_RECORDS = 32 * 1024,
	BATCH_CHUNKS = 16
};

static void empty_batch(struct batch *batch)
{
	vector_for_each(record, &batch->records)
		chunk_release(record->chunk);
	batch->records.count = 0;
}

static bool add_ready(struct batch *batch, struct order *order, struct ordered_record direct)
{
	const size_t ready = order->ready - order->next;

	if (!vector_reserve(&batch->records, batch->records.count + 1 + ready)) {
		chunk_release(direct.chunk);
		return false;
	}
	if (direct.header)
		batch->records.items[batch->records.count++] = direct;
	if (ready)
		memcpy(batch->records.items + batch->records.count,
		       order->records.items + order->next, ready * sizeof(direct));
	batch->records.count += ready;
	order->next = order->ready;
	return true;
}

static void fill_batch(struct ringtap_recording *recording)
{
	struct forerunner *forerunner = &recording->forerunner;
	struct batch *batch = &forerunner->coming;
	struct perf_file *file = &recording->file;

	empty_batch(batch);
	const size_t chunk_limit = file->pool.in_use + BATCH_CHUNKS;

	while (!forerunner->error && !file->has_paused && batch->records.count < BATCH_RECORDS &&
	       file->pool.in_use < chunk_limit) {
		struct ordered_record direct = { 0 };

		forerunner->error = intake_read(recording, &direct);
		if (!add_ready(batch, &recording->order, direct))
			forerunner->error = forerunner->error ?: error_no_memory();
	}
	batch->position = perf_file_position(file);
}

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		;
}

static void *run(void *argument)
{
	struct ringtap_recording *recording = argument;
	struct forerunner *forerunner = &recording->forerunner;

	do {
		fill_batch(recording);
		sem_post(&forerunner->is_filled);
		await(&forerunner->is_taken);
	} while (!forerunner->must_end);
	return NULL;
}

/* Without a thread, the file is read all the same. */
static void start_thread(struct ringtap_recording *recording)
{
	struct forerunner *forerunner = &recording->forerunner;

	sem_init(&forerunner->is_filled, 0, 0);
	sem_init(&forerunner->is_taken, 0, 0);
	struct ringtap_error *error =
		thread_start(&forerunner->thread, "ringtap-ahead", run, recording);

	forerunner->state = error ? FORERUNNER_RESTS : FORERUNNER_RUNS;
	ringtap_error_free(error);
}

/* Call it once a batch has been filled. */
static void end_thread(struct forerunner *forerunner)
{
	forerunner->must_end = true;
	sem_post(&forerunner->is_taken);
	pthread_join(forerunner->thread, NULL);
	forerunner->state = FORERUNNER_RESTS;
}

bool forerunner_begin(struct ringtap_recording *recording)
{
	struct perf_file *file = &recording->file;

	if (recording->forerunner.state != FORERUNNER_UNUSED ||
	    (recording->health.samples < LEAST_RECORDS && recording->info.position < LEAST_BYTES) ||
	    !file->part || file->is_pipe || file->parts.count > 1 || recording->dialect.kind ||
	    recording->source.wants)
		return false;
	if (thread_budget() == 1) {
		recording->forerunner.state = FORERUNNER_DONE;
		return false;
	}
	file->is_shared = true;
	start_thread(recording);
	return true;
}

struct ringtap_error *forerunner_advance(struct ringtap_recording *recording)
{
	struct forerunner *forerunner = &recording->forerunner;

	forerunner->next = 0;
	if (forerunner->state == FORERUNNER_RESTS) {
		struct ringtap_error *error = take(forerunner->error);

		forerunner_release(forerunner);
		return error_first(error, perf_file_resume(&recording->file, &recording->held));
	}
	await(&forerunner->is_filled);
	const struct batch taken = forerunner->given;

	forerunner->given = forerunner->coming;
	forerunner->coming = taken;
	recording->info.position = forerunner->given.position;
	if (forerunner->error || recording->file.has_paused)
		end_thread(forerunner);
	else
		sem_post(&forerunner->is_taken);
	return NULL;
}

void forerunner_release(struct forerunner *forerunner)
{
	if (forerunner->state == FORERUNNER_RUNS) {
		await(&forerunner->is_filled);
		end_thread(forerunner);
	}
	empty_batch(&forerunner->given);
	empty_batch(&forerunner->coming);
	vector_release(&forerunner->given.records);
	vector_release(&forerunner->coming.records);
	ringtap_error_free(take(forerunner->error));
	forerunner->state = FORERUNNER_DONE;
}
