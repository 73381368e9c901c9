/* The bounded queue: against a model of it, and between threads. */
#include "recorder/queue.h"
#include "unit.h"

enum {
	LIMIT = 8, /* blocks */
	SAMPLE_LIMIT = 6,
	STEPS = 2000,
	PRODUCERS = 3,
	BLOCKS_EACH = 500
};

struct model {
	struct block *submitted[STEPS];
	size_t first, end;
	size_t in_use, waiting;
};

static void submit_one(struct queue *queue, struct model *model, uint64_t *seed)
{
	static const enum need needs[] = { NEED_SAMPLES, NEED_SAMPLES, NEED_SIDEBAND, NEED_SIDEBAND,
					   NEED_ABSOLUTE };
	enum need need = needs[random_next(seed) % COUNT_OF(needs)];
	bool fits = need == NEED_ABSOLUTE ||
		    model->in_use < (need == NEED_SAMPLES ? SAMPLE_LIMIT : LIMIT);

	assert_int_equal(queue_has_room(queue, need), fits);
	struct block *block = queue_take(queue, random_next(seed) % BLOCK_SIZE, -1, need);

	assert_int_equal(block != NULL, fits);
	if (!block)
		return;
	assert_int_equal(block->capacity, BLOCK_SIZE);
	assert_false(block->size || block->next || block->ends_round);
	assert_int_equal(block->is_reserve, model->in_use >= SAMPLE_LIMIT);
	block->ends_round = true;
	model->waiting += block->size = random_next(seed) % BLOCK_SIZE;
	model->in_use++;
	model->submitted[model->end++] = block;
	queue_submit(queue, block);
}

static void fetch_one(struct queue *queue, struct model *model)
{
	struct block *block = queue_fetch(queue, false);

	assert_ptr_equal(block, model->first < model->end ? model->submitted[model->first] : NULL);
	if (!block)
		return;
	model->first++;
	model->in_use--;
	model->waiting -= block->size;
	queue_recycle(queue, block);
}

static void it_keeps_order_and_refuses_samples_first(void **state)
{
	(void)state;
	for (uint64_t run = 0; run < 20; run++) {
		struct model model = { 0 };
		struct queue queue;
		uint64_t seed = run;

		queue_init(&queue, (size_t)LIMIT * BLOCK_SIZE);
		for (int step = 0; step < STEPS; step++) {
			if (random_next(&seed) % 5 < 3)
				submit_one(&queue, &model, &seed);
			else
				fetch_one(&queue, &model);
			assert_int_equal(queue_waiting(&queue), model.waiting);
		}
		queue_release(&queue);
	}
}

static void a_block_larger_than_the_queue_goes_alone(void **state)
{
	const size_t size = (size_t)2 * LIMIT * BLOCK_SIZE;
	struct queue queue;

	(void)state;
	queue_init(&queue, size / 2);
	struct block *block = queue_take(&queue, size, -1, NEED_SAMPLES);

	assert_true(block && block->capacity == size);
	assert_null(queue_take(&queue, size, -1, NEED_SAMPLES));
	queue_recycle(&queue, block);
	assert_true(queue_has_room(&queue, NEED_SAMPLES));
	queue_release(&queue);
}

struct producer {
	pthread_t thread;
	struct queue *queue;
	unsigned char number;
};

static void *produce(void *argument)
{
	const struct producer *producer = argument;

	for (size_t i = 0; i < BLOCKS_EACH; i++) {
		struct block *block = queue_take(producer->queue, 0, -1, NEED_PATIENT);

		block->bytes[0] = producer->number;
		block->size = i;
		queue_submit(producer->queue, block);
	}
	return NULL;
}

static void patient_threads_lose_nothing(void **state)
{
	struct producer producers[PRODUCERS];
	size_t expected[PRODUCERS] = { 0 };
	struct queue queue;

	(void)state;
	queue_init(&queue, (size_t)LIMIT * BLOCK_SIZE);
	for (size_t i = 0; i < PRODUCERS; i++) {
		producers[i] = (struct producer){ .queue = &queue, .number = (unsigned char)i };
		assert_int_equal(pthread_create(&producers[i].thread, NULL, produce, &producers[i]),
				 0);
	}
	for (int i = 0; i < PRODUCERS * BLOCKS_EACH; i++) {
		struct block *block = queue_fetch(&queue, true);

		assert_int_equal(block->size, expected[block->bytes[0]]++);
		queue_recycle(&queue, block);
	}
	for (size_t i = 0; i < PRODUCERS; i++)
		pthread_join(producers[i].thread, NULL);
	queue_close(&queue);
	assert_null(queue_fetch(&queue, true));
	queue_release(&queue);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_keeps_order_and_refuses_samples_first),
		cmocka_unit_test(a_block_larger_than_the_queue_goes_alone),
		cmocka_unit_test(patient_threads_lose_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
