#include <ringtap/tally.h>

#include <math.h>

#include "base/options.h"
#include "interval/histogram.h"
#include "interval/pairing.h"
#include "profile/profile.h"

struct error_count {
	int32_t error;
	uint64_t count;
};

struct row {
	struct ringtap_tally_row fields; /* first, so that a public pointer converts */
	struct histogram histogram;
	VECTOR(struct error_count) errors;
	VECTOR(struct ringtap_tally_stack *) stacks;
};

struct ringtap_tally {
	struct ringtap_tally_options options;
	VECTOR(struct row *) rows;
	bool is_sorted;
	/* By hashes of 64 bits, which stand for what they were made from. */
	struct map rows_by_key;
	struct map stacks_by_key;
	struct intern_table comms;
};

struct ringtap_error *ringtap_tally_new(const struct ringtap_tally_options *given,
					struct ringtap_tally **result)
{
	AUTO_FREE struct ringtap_tally *tally = calloc(1, sizeof(*tally));
	struct ringtap_error *error =
		tally ? options_import(&tally->options, given) : error_no_memory();

	if (!error)
		*result = take(tally);
	return error;
}

void ringtap_tally_free(struct ringtap_tally *tally)
{
	if (!tally)
		return;
	vector_for_each(item, &tally->rows) {
		struct row *row = *item;

		vector_for_each(stack, &row->stacks)
			free(*stack);
		vector_release(&row->stacks);
		vector_release(&row->errors);
		vector_release(&row->histogram.counts);
		free(row);
	}
	vector_release(&tally->rows);
	map_release(&tally->rows_by_key);
	map_release(&tally->stacks_by_key);
	intern_release(&tally->comms);
	free(tally);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
	return hash_u64(hash ^ hash_u64(value));
}

static struct row *row_of(struct ringtap_tally *tally, const struct ringtap_sample *sample,
			  const struct ringtap_interval *interval)
{
	const bool by_thread = tally->options.by_thread;
	const int32_t tid = by_thread ? sample->tid : -1;
	const uint64_t key =
		mix(mix((uintptr_t)interval->name, *interval->type ? (uintptr_t)interval->type : 0),
		    pair_key((uint32_t)interval->owner, (uint32_t)tid));
	struct row *row = map_pointer(&tally->rows_by_key, key);

	if (likely(row))
		return row;
	if (!vector_reserve(&tally->rows, tally->rows.count + 1) ||
	    !(row = calloc(1, sizeof(*row))))
		return NULL;
	tally->rows.items[tally->rows.count++] = row;
	row->fields = (struct ringtap_tally_row){ .name = interval->name,
						  .type = interval->type,
						  .owner = interval->owner,
						  .is_idle = interval->is_idle,
						  .pid = by_thread ? sample->pid : -1,
						  .tid = tid,
						  .vcpu = -1,
						  .comm = "" };
	return map_set_pointer(&tally->rows_by_key, key, row) ? row : NULL;
}

static bool count_error(struct row *row, int32_t error)
{
	row->fields.errors++;
	vector_for_each(known, &row->errors)
		if (known->error == error)
			return ++known->count;
	return vector_push(&row->errors, (struct error_count){ error, 1 });
}

/* The frames of a sample that has no stack are only the place of its tracepoint. */
static bool frames_of(const struct ringtap_sample *sample, struct ringtap_stack *frames)
{
	const struct ringtap_stack *stack = NULL;
	const size_t labels = sample_of(sample)->state != NULL;
	struct ringtap_error *error =
		sample->chain_length ? ringtap_sample_stack(sample, &stack) : NULL;

	ringtap_error_free(error);
	*frames = (struct ringtap_stack){ 0 };
	if (!error && stack)
		*frames = (struct ringtap_stack){ stack->frames + labels, NULL,
						  stack->count - labels };
	return !error;
}

static struct ringtap_tally_stack *stack_of(struct ringtap_tally *tally, struct row *row,
					    const struct ringtap_sample *own,
					    const struct ringtap_interval *interval)
{
	const struct ringtap_sample *sample = interval->waker ?: own;
	const bool is_interrupt = interval->is_woken_by_interrupt;
	struct ringtap_tally_stack head = {
		.comm = intern_text(&tally->comms, is_interrupt ? "" : sample->comm),
		.tid = interval->waker && !is_interrupt ? sample->tid : -1,
		.is_waker = interval->waker,
		.is_interrupt = is_interrupt,
		.is_cut = sample->stack == RINGTAP_STACK_CUT && !is_interrupt,
	};
	struct ringtap_stack frames;

	if (!head.comm || !frames_of(sample, &frames))
		return NULL;
	uint64_t key = mix(mix((uintptr_t)row, (uintptr_t)head.comm),
			   pair_key((uint32_t)head.tid, head.is_cut));

	/* The program that an interrupt has met has no part in it. */
	while (head.count < frames.count &&
	       (!is_interrupt || frames.frames[head.count]->flags & RINGTAP_FRAME_KERNEL))
		key = mix(key, (uintptr_t)frames.frames[head.count++]->identity);
	struct ringtap_tally_stack *stack = map_pointer(&tally->stacks_by_key, key);
	const size_t size = head.count * sizeof(void *);

	if (stack || !vector_reserve(&row->stacks, row->stacks.count + 1) ||
	    !(stack = malloc(sizeof(*stack) + size)))
		return stack;
	row->stacks.items[row->stacks.count++] = stack;
	*stack = head;
	stack->frames = (const void *)(stack + 1);
	if (size)
		memcpy(stack + 1, (const void *)frames.frames, size);
	return map_set_pointer(&tally->stacks_by_key, key, stack) ? stack : NULL;
}

static uint64_t saturating_sum(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static bool add_whole(struct row *row, const struct ringtap_sample *sample,
		      const struct ringtap_tally_stack *stack)
{
	struct ringtap_tally_row *fields = &row->fields;
	const bool is_first = fields->counts[RINGTAP_INTERVAL_WHOLE] == 1;

	fields->total = saturating_sum(fields->total, sample->period);
	if (is_first || sample->period < fields->least)
		fields->least = sample->period;
	if (is_first || sample->period > fields->most) {
		fields->most = sample->period;
		fields->most_at = sample->time;
		fields->most_stack = stack;
	}
	return histogram_add(&row->histogram, sample->period);
}

static bool add(struct ringtap_tally *tally, const struct ringtap_sample *sample,
		const struct ringtap_interval *interval)
{
	const enum ringtap_interval_state state = interval->state;
	struct row *row = row_of(tally, sample, interval);
	struct ringtap_tally_stack *stack = NULL;

	if (!row || (interval->error && !count_error(row, interval->error)))
		return false;
	tally->is_sorted = false;
	row->fields.counts[state]++;
	if (tally->options.by_thread) {
		const char *comm = likely(!strcmp(row->fields.comm, sample->comm))
					   ? row->fields.comm
					   : intern_text(&tally->comms, sample->comm);

		if (!comm)
			return false;
		row->fields.comm = comm;
		row->fields.vcpu = MAX(row->fields.vcpu, interval->vcpu);
	}
	if (state != RINGTAP_INTERVAL_WHOLE && state != RINGTAP_INTERVAL_OPEN)
		return true;
	if (tally->options.stacks) {
		if (!(stack = stack_of(tally, row, sample, interval)))
			return false;
		cost_add(&stack->cost, (struct ringtap_cost){ 1, sample->period });
	}
	if (state == RINGTAP_INTERVAL_WHOLE)
		return add_whole(row, sample, stack);
	row->fields.open_time = saturating_sum(row->fields.open_time, sample->period);
	return true;
}

struct ringtap_error *ringtap_tally_add(struct ringtap_tally *tally,
					const struct ringtap_sample *sample)
{
	const struct ringtap_interval *interval = sample_of(sample)->interval;

	return !interval || add(tally, sample, interval) ? NULL : error_no_memory();
}

static int compare_rows(const void *first, const void *second)
{
	const struct ringtap_tally_row *a = *(const void *const *)first,
				       *b = *(const void *const *)second;

	return COMPARE(saturating_sum(b->total, b->open_time), saturating_sum(a->total, a->open_time))
		       ?: strcmp(a->name, b->name) ?: COMPARE(a->tid, b->tid);
}

static int compare_errors(const void *first, const void *second)
{
	const struct error_count *a = first, *b = second;

	return COMPARE(b->count, a->count) ?: COMPARE(a->error, b->error);
}

static int compare_stacks(const void *first, const void *second)
{
	const struct ringtap_tally_stack *a = *(const void *const *)first,
					 *b = *(const void *const *)second;

	return COMPARE(b->cost.weight, a->cost.weight);
}

const struct ringtap_tally_row *ringtap_tally_row(struct ringtap_tally *tally, size_t index)
{
	if (!tally->is_sorted) {
		vector_sort(&tally->rows, compare_rows);
		vector_for_each(row, &tally->rows) {
			vector_sort(&(*row)->errors, compare_errors);
			vector_sort(&(*row)->stacks, compare_stacks);
		}
		tally->is_sorted = true;
	}
	return index < tally->rows.count ? &tally->rows.items[index]->fields : NULL;
}

uint64_t ringtap_tally_percentile(const struct ringtap_tally_row *row, double percent)
{
	const uint64_t count = row->counts[RINGTAP_INTERVAL_WHOLE];
	const double rank = ceil(percent * (double)count / 100);

	if (!(rank > 1) || rank >= (double)count)
		return rank > 1 ? row->most : row->least;
	const uint64_t length =
		histogram_at_rank(&((const struct row *)row)->histogram, (uint64_t)rank);

	return MIN(MAX(length, row->least), row->most);
}

uint64_t ringtap_tally_bin(const struct ringtap_tally_row *row, unsigned power)
{
	return histogram_bin(&((const struct row *)row)->histogram, power);
}

int32_t ringtap_tally_error(const struct ringtap_tally_row *fields, size_t index, uint64_t *count)
{
	const struct row *row = (const struct row *)fields;

	*count = index < row->errors.count ? row->errors.items[index].count : 0;
	return *count ? row->errors.items[index].error : 0;
}

const struct ringtap_tally_stack *ringtap_tally_stack(const struct ringtap_tally_row *fields,
						      size_t index)
{
	const struct row *row = (const struct row *)fields;

	return index < row->stacks.count ? row->stacks.items[index] : NULL;
}
