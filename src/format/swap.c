#include "format/swap.h"

struct swapper {
	unsigned char *at;
	unsigned char *end;
};

static void skip(struct swapper *swapper, uint64_t size)
{
	swapper->at += MIN(size, (size_t)(swapper->end - swapper->at));
}

/* Swaps one field of 2, 4 or 8 bytes, and returns its value. */
static uint64_t swap_field(struct swapper *swapper, size_t size)
{
	unsigned char *at = swapper->at;

	skip(swapper, size);
	if ((size_t)(swapper->at - at) < size)
		return 0;
	for (size_t i = 0; i < size / 2; i++) {
		unsigned char byte = at[i];

		at[i] = at[size - 1 - i];
		at[size - 1 - i] = byte;
	}
	return size == 8 ? load_u64(at) : size == 4 ? load_u32(at) : 0;
}

/* Each digit is the size of a field. */
static void swap_fields(struct swapper *swapper, const char *sizes)
{
	for (; *sizes; sizes++)
		swap_field(swapper, (size_t)(*sizes - '0'));
}

static void swap_words(struct swapper *swapper, uint64_t count)
{
	while (count-- && swapper->at < swapper->end)
		swap_field(swapper, 8);
}

static void swap_words_for(struct swapper *swapper, uint64_t bits)
{
	swap_words(swapper, (uint64_t)__builtin_popcountll(bits));
}

/* The other byte order also allocates bit fields from the other end of each byte. */
static void mirror_bits(struct swapper *swapper)
{
	for (int i = 0; i < 8 && swapper->at < swapper->end; i++, swapper->at++) {
		unsigned mirrored = 0;

		for (int bit = 0; bit < 8; bit++)
			mirrored = mirrored << 1 | ((unsigned)*swapper->at >> bit & 1U);
		*swapper->at = (unsigned char)mirrored;
	}
}

void swap_attr(struct perf_event_attr *attr)
{
	struct swapper swapper = { (unsigned char *)attr, (unsigned char *)(attr + 1) };

	swap_fields(&swapper, "448888");
	mirror_bits(&swapper);
	/* Mirroring also swapped the two bits of precise_ip, so swap them back. */
	attr->precise_ip = ((unsigned)attr->precise_ip >> 1 | (unsigned)attr->precise_ip << 1) & 3;
	swap_fields(&swapper, "448888448422448");
}

/* Swaps the fields that samples and trailers have in common, except the first and the last. */
static void swap_identity(struct swapper *swapper, uint64_t type)
{
	if (type & PERF_SAMPLE_TID)
		swap_fields(swapper, "44");
	swap_words_for(swapper, type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
					PERF_SAMPLE_STREAM_ID));
	if (type & PERF_SAMPLE_CPU)
		swap_fields(swapper, "44");
}

static void swap_counts(struct swapper *swapper, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? swap_field(swapper, 8) : 1;

	swap_words_for(swapper, format & READ_FORMAT_TIMES);
	swap_words(swapper,
		   count * (uint64_t)(1 + __builtin_popcountll(
						  format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))));
}

static void swap_sample(struct swapper *swapper, const struct layout *layout)
{
	const uint64_t type = layout->sample_type;

	swap_words_for(swapper, type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP));
	swap_identity(swapper, type);
	swap_words_for(swapper, type & PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ)
		swap_counts(swapper, layout->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		swap_words(swapper, swap_field(swapper, 8));
	if (type & PERF_SAMPLE_RAW)
		skip(swapper, align_up(swap_field(swapper, 4) + 4, 8) - 4);
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		uint64_t count = swap_field(swapper, 8);

		swap_words_for(swapper, layout->branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
		for (uint64_t i = 0; i < count && swapper->at < swapper->end; i++) {
			swap_words(swapper, 2);
			mirror_bits(swapper);
		}
		if (layout->branch_type & BRANCH_COUNTERS)
			swap_words(swapper, count);
	}
	if (type & PERF_SAMPLE_REGS_USER && swap_field(swapper, 8))
		swap_words_for(swapper, layout->user_registers);
	if (type & PERF_SAMPLE_STACK_USER)
		skip(swapper, swap_field(swapper, 8));
	swap_words(swapper, UINT64_MAX);
}

/* The sizes of the numbers at the start of a record's body, or NULL if all are 8 bytes. */
static const char *fields_of(const struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
		return "44888";
	case PERF_RECORD_MMAP2:
		return record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID ? "44888" : "44888448844";
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return "44448";
	case PERF_RECORD_COMM:
	case PERF_RECORD_READ:
	case PERF_RECORD_ITRACE_START:
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_NAMESPACES:
		return "44";
	case PERF_RECORD_KSYMBOL:
		return "8422";
	case PERF_RECORD_BPF_EVENT:
		return "224";
	case PERF_RECORD_CGROUP:
		return "8";
	case PERF_RECORD_TEXT_POKE:
		return "822";
	default:
		return NULL;
	}
}

void swap_record(const struct layout *layout, struct perf_event_header *record)
{
	unsigned char *start = (unsigned char *)(record + 1),
		      *end = (unsigned char *)record + record->size;
	struct swapper body = { start, end };

	if (record->type == PERF_RECORD_SAMPLE) {
		swap_sample(&body, layout);
		return;
	}
	body.end -= MIN((size_t)layout->trailer_size, (size_t)(end - start));

	struct swapper trailer = { body.end, end };
	const char *fields = fields_of(record);

	swap_identity(&trailer, layout->sample_type & ~(uint64_t)PERF_SAMPLE_ADDR);
	swap_words(&trailer, 1);
	if (fields)
		swap_fields(&body, fields);
	else
		swap_words(&body, UINT64_MAX);
}
