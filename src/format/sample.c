#include "format/sample.h"

#include "base/cursor.h"

/* hiperf's extension: the processes that served a call on a microkernel. */
#define SAMPLE_SERVER_PIDS (UINT64_C(1) << 31)

static uint32_t offset_in(const struct sample *sample, const struct cursor *cursor)
{
	return (uint32_t)(cursor->at - (const unsigned char *)sample->record);
}

static void skip_counts(struct cursor *cursor, uint64_t format)
{
	int per_count = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;

	cursor_array(cursor, (uint64_t)__builtin_popcountll(format & READ_FORMAT_TIMES), 8);
	cursor_array(cursor, count, (size_t)per_count * 8);
}

static void decode_branches(struct cursor *cursor, uint64_t type, struct ringtap_sample *fields)
{
	uint64_t count = cursor_u64(cursor);

	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(cursor);
	fields->branches = cursor_array(cursor, count, sizeof(*fields->branches));
	fields->branch_count = (uint32_t)count;
	if (type & BRANCH_COUNTERS)
		cursor_array(cursor, count, 8);
}

static void decode_user_context(struct cursor *cursor, const struct layout *layout,
				struct sample *sample)
{
	if (layout->sample_type & PERF_SAMPLE_REGS_USER) {
		sample->register_abi = (uint32_t)cursor_u64(cursor);
		sample->register_mask = layout->user_registers;
		if (sample->register_abi)
			sample->registers = cursor_array(
				cursor, (uint64_t)__builtin_popcountll(layout->user_registers), 8);
	}
	if (unlikely(layout->sample_type & SAMPLE_SERVER_PIDS))
		cursor_array(cursor, cursor_u64(cursor), 8);
	sample->stack_at = offset_in(sample, cursor);
	if (layout->sample_type & PERF_SAMPLE_STACK_USER) {
		uint64_t window = cursor_u64(cursor);

		sample->stack = cursor_bytes(cursor, window);
		/* Only dyn_size bytes are valid. The rest is stale data from the ring. */
		uint64_t real = window ? cursor_u64(cursor) : 0;

		sample->window = (uint32_t)window;
		sample->stack_size = (uint32_t)MIN(real, window);
	}
}

/* Decodes the fields of variable size. Those after the user stack are not needed. */
static void decode_tail(struct cursor *cursor, const struct layout *layout, struct sample *sample)
{
	struct ringtap_sample *fields = &sample->fields;
	const uint64_t type = layout->sample_type;

	sample->counts_part.start = offset_in(sample, cursor);
	if (type & PERF_SAMPLE_READ)
		skip_counts(cursor, layout->read_format);
	sample->chain_part.start = sample->counts_part.end = offset_in(sample, cursor);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		uint64_t length = cursor_u64(cursor);

		fields->chain = cursor_array(cursor, length, 8);
		fields->chain_length = (uint32_t)length;
	}
	sample->chain_part.end = offset_in(sample, cursor);
	if (type & PERF_SAMPLE_RAW) {
		fields->raw_size = cursor_u32(cursor);
		fields->raw = cursor_bytes(cursor, fields->raw_size);
		/* The size should include the padding. Some old writers leave it out. */
		cursor_bytes(cursor, MIN((4U - fields->raw_size) % 8, cursor_left(cursor)));
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		decode_branches(cursor, layout->branch_type, fields);
	sample->user_part.start = offset_in(sample, cursor);
	if (type & (PERF_SAMPLE_REGS_USER | SAMPLE_SERVER_PIDS | PERF_SAMPLE_STACK_USER))
		decode_user_context(cursor, layout, sample);
	sample->user_part.end = offset_in(sample, cursor);
}

/* Decodes the one-word fields. The caller has checked that the record is long enough. */
static void decode_head(const uint64_t *word, const struct layout *layout, struct sample *sample)
{
	struct ringtap_sample *fields = &sample->fields;
	const uint64_t type = layout->sample_type;

	if (type & PERF_SAMPLE_IDENTIFIER)
		sample->id = *word++;
	if (type & PERF_SAMPLE_IP)
		fields->ip = *word++;
	if (type & PERF_SAMPLE_TID) {
		fields->pid = (int32_t)load_u32(word);
		fields->tid = (int32_t)load_u32((const char *)word++ + 4);
	}
	if (type & PERF_SAMPLE_TIME)
		fields->time = *word++;
	if (type & PERF_SAMPLE_ADDR)
		fields->address = *word++;
	if (type & PERF_SAMPLE_ID)
		sample->id = *word++;
	if (type & PERF_SAMPLE_STREAM_ID)
		word++;
	if (type & PERF_SAMPLE_CPU)
		fields->cpu = (int32_t)load_u32(word++);
	fields->period = type & PERF_SAMPLE_PERIOD ? *word : layout->period;
}

bool sample_decode(const struct layout *layout, const struct perf_event_header *record,
		   struct sample *sample)
{
	struct cursor cursor = cursor_over(record + 1, record->size - sizeof(*record));
	const uint64_t *head = cursor_bytes(&cursor, layout->sample_head_size);

	sample_clear(sample);
	sample->record = record;
	if (unlikely(!head))
		return false;
	decode_head(head, layout, sample);
	decode_tail(&cursor, layout, sample);
	return !cursor.failed;
}

static size_t extent_size(struct extent extent)
{
	return extent.end - extent.start;
}

/* The size of an unwound sample without its chain's entries, but with the chain's length. */
static size_t size_without_chain(const struct sample *sample)
{
	return sample->record->size - extent_size(sample->chain_part) -
	       extent_size(sample->user_part) + 8;
}

uint32_t sample_chain_limit(const struct sample *sample)
{
	size_t rest = size_without_chain(sample);

	return rest < RECORD_SIZE_MAX ? (uint32_t)(RECORD_SIZE_MAX - rest) / 8 : 0;
}

size_t sample_encoded_size(const struct sample *sample, enum sample_form form)
{
	if (form == SAMPLE_UNWOUND)
		return size_without_chain(sample) + (size_t)sample->fields.chain_length * 8;
	if (form == SAMPLE_TRIMMED && sample->window)
		return sample->record->size - sample->window + align_up(sample->stack_size, 8) -
		       (sample->stack_size ? 0 : 8);
	return sample->record->size;
}

static unsigned char *put(unsigned char *to, const void *bytes, size_t size)
{
	if (size)
		memcpy(to, bytes, size);
	return to + size;
}

static unsigned char *put_u64(unsigned char *to, uint64_t value)
{
	return put(to, &value, sizeof(value));
}

static unsigned char *put_trimmed_stack(unsigned char *to, const struct sample *sample)
{
	static const unsigned char zeros[8];
	size_t padded = align_up(sample->stack_size, 8);

	to = put_u64(to, padded);
	if (!padded)
		return to;
	to = put(to, sample->stack, sample->stack_size);
	to = put(to, zeros, padded - sample->stack_size);
	return put_u64(to, sample->stack_size);
}

void sample_encode(const struct sample *sample, enum sample_form form, unsigned char *to)
{
	const unsigned char *from = (const void *)sample->record;
	struct perf_event_header header = *sample->record;
	unsigned char *at = to;
	size_t copied = 0;

	if (form == SAMPLE_UNWOUND) {
		at = put(at, from, sample->chain_part.start);
		at = put_u64(at, sample->fields.chain_length);
		at = put(at, sample->fields.chain, (size_t)sample->fields.chain_length * 8);
		at = put(at, from + sample->chain_part.end,
			 sample->user_part.start - sample->chain_part.end);
		copied = sample->user_part.end;
	} else if (form == SAMPLE_TRIMMED && sample->window) {
		at = put_trimmed_stack(put(at, from, sample->stack_at), sample);
		copied = sample->user_part.end;
	}
	at = put(at, from + copied, header.size - copied);

	header.size = (uint16_t)(at - to);
	header.misc = (uint16_t)((header.misc & ~(unsigned)(STACK_END_MASK | SAMPLE_HAS_OVERFLOW)) |
				 (unsigned)sample->end << STACK_END_SHIFT);
	memcpy(to, &header, sizeof(header));
}
