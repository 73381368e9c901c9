#include "runtime/heap/heap_codes.h"

#include "base/intern.h"

#define LONGEST_TRUST (100 * MILLISECOND)
#define SHORTEST_DOUBT (10 * MILLISECOND)
#define LONGEST_DOUBT (1000 * MILLISECOND)
#define SIZE_LIMIT (32 * MIB)

enum {
	CODE_LIMIT = 1 << 16,
	/* So many first checks of a function read it whole, and so does each after its age has
	 * doubled. */
	THOROUGH_CHECKS = 5
};

/* The first range that ends above an address. */
static size_t range_after(const struct heap_codes *codes, uint64_t address)
{
	size_t low = 0, high = codes->ranges.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (codes->ranges.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* It takes the place of whatever it overlaps. The next instruction may be the one past the last. */
bool heap_code_add_copy(struct heap_codes *codes, const struct heap_code *code, uint64_t bytecode)
{
	const struct heap_range range = { bytecode, bytecode + code->size + 1, code->address,
					  code->fingerprint };
	size_t first = range_after(codes, range.start), last = first;

	if (range.end <= range.start)
		return false;
	if (!shortage_check(codes->process->shortage,
			    vector_reserve(&codes->ranges, codes->ranges.count + 1)))
		return false;
	struct heap_range *ranges = codes->ranges.items;

	while (last < codes->ranges.count && ranges[last].start < range.end)
		last++;
	memmove(ranges + first + 1, ranges + last, (codes->ranges.count - last) * sizeof(range));
	ranges[first] = range;
	codes->ranges.count += 1 - (last - first);
	return true;
}

/* It keeps its serial if it is the same function as before. */
static bool fill(struct heap_codes *codes, struct heap_code *code, const struct heap_header *header)
{
	const size_t before = code->lines.capacity;

	code->name.size = code->file.size = code->lines.size = 0;
	code->filled_at = codes->process->now;
	const bool is_filled = codes->type->fill(codes->process, code, header);

	codes->size += code->lines.capacity - before;
	if (!is_filled || code->size > HEAP_BYTECODE_LIMIT)
		return false;
	const uint64_t facts[] = { hash_bytes(code->name.bytes, code->name.size),
				   hash_bytes(code->file.bytes, code->file.size), code->first_line,
				   code->frame_size };

	code->serial = hash_bytes(facts, sizeof(facts)) | 1;
	return true;
}

/*
 * Samples from before now may belong to either function. One change is usual, as after imports.
 * An address that keeps changing may have had several functions since any sample, and a recorder
 * that is kept waiting sees few of them. So each change that soon follows another adds more doubt.
 */
static void note_change(struct heap_code *code, uint64_t now)
{
	const uint64_t doubt = now < code->doubted_until + LONGEST_TRUST ? code->next_doubt : 0;

	code->next_doubt = doubt ? LONGEST_TRUST : SHORTEST_DOUBT;
	code->doubted_until = MIN(MAX(code->doubted_until, now) + doubt, now + LONGEST_DOUBT);
}

/* A header can come again with other names, since those too are freed and their memory reused. */
static void check(struct heap_codes *codes, struct heap_code *code, uint64_t fingerprint,
		  const struct heap_header *header)
{
	const uint64_t now = codes->process->now, serial = code->serial;
	const bool looks_same = code->fingerprint == fingerprint;

	code->checked_at = now;
	if (looks_same &&
	    (!header->is_whole || (code->checks++ >= THOROUGH_CHECKS &&
				   now - code->filled_at < code->filled_at - code->found_at)))
		return;
	code->fingerprint = fill(codes, code, header) ? fingerprint : 0;
	if (code->fingerprint && looks_same && code->serial == serial)
		return;
	if (serial && code->serial != serial)
		note_change(code, now);
	code->found_at = now;
	code->checks = 0;
	map_release(&code->frames);
	if (code->fingerprint && !heap_code_add_copy(codes, code, code->bytecode))
		code->fingerprint = 0;
}

static struct heap_code *add_code(struct heap_codes *codes, uint64_t address)
{
	AUTO_FREE struct heap_code *code = calloc(1, sizeof(*code));

	if (!shortage_check(codes->process->shortage,
			    code && map_set_pointer(&codes->all, address, code)))
		return NULL;
	code->address = address;
	return take(code);
}

struct heap_code *heap_code_at(struct heap_codes *codes, uint64_t address)
{
	struct heap_code *code = map_pointer(&codes->all, address);
	const uint64_t now = codes->process->now;

	if (!code || !code->fingerprint ||
	    now - code->checked_at > MIN((code->checked_at - code->found_at) / 4, LONGEST_TRUST)) {
		struct heap_header header = { .is_whole = true };
		const uint64_t fingerprint =
			codes->type->read_header(codes->process, address, &header);

		/* One that is gone may have been there until just now. */
		if (!fingerprint && (!code || code->checked_at + LONGEST_TRUST < now))
			return NULL;
		if (!code && (codes->size > 2 * SIZE_LIMIT || !(code = add_code(codes, address))))
			return NULL;
		if (fingerprint)
			check(codes, code, fingerprint, &header);
	}
	return code->fingerprint && codes->process->sampled_at >= code->doubted_until ? code : NULL;
}

struct heap_code *heap_code_around(struct heap_codes *codes, uint64_t word, uint32_t *offset)
{
	const size_t index = range_after(codes, word);

	if (index == codes->ranges.count || codes->ranges.items[index].start > word)
		return NULL;
	const struct heap_range range = codes->ranges.items[index];
	struct heap_code *code = heap_code_at(codes, range.code);

	*offset = word > range.start ? (uint32_t)(word - range.start - 1) : HEAP_NO_OFFSET;
	return code && code->fingerprint == range.fingerprint ? code : NULL;
}

uint64_t heap_code_frame(const struct heap_codes *codes, struct heap_code *code, uint32_t offset)
{
	uint64_t address = map_number(&code->frames, offset);

	if (address)
		return address;
	const uint32_t line =
		offset < code->size ? codes->type->line_at(codes->process, code, offset) : 0;

	address = runtime_frame(
		codes->process,
		(struct managed_frame){ .name = *code->name.bytes ? (const char *)code->name.bytes
								  : "(no name)",
					.file = (const char *)code->file.bytes,
					.first_line = code->first_line,
					.line = line });
	if (address)
		shortage_check(codes->process->shortage,
			       map_set_number(&code->frames, offset, address));
	return address;
}

void heap_code_describe(const struct heap_codes *codes, struct heap_code *code, uint64_t offset,
			struct heap_frame *frame)
{
	frame->code_address = code->address;
	frame->code_serial = code->serial;
	frame->size = code->frame_size;
	frame->offset = offset < code->size ? (uint32_t)offset : HEAP_NO_OFFSET;
	frame->managed = code->is_hidden ? 0 : heap_code_frame(codes, code, frame->offset);
}

void heap_codes_trim(struct heap_codes *codes)
{
	if (codes->all.count > CODE_LIMIT || codes->size > SIZE_LIMIT ||
	    codes->ranges.count > 4 * (size_t)CODE_LIMIT)
		heap_codes_release(codes);
}

void heap_codes_release(struct heap_codes *codes)
{
	map_for_each(slot, &codes->all) {
		struct heap_code *code = slot->pointer;

		buffer_release(&code->name);
		buffer_release(&code->file);
		buffer_release(&code->lines);
		map_release(&code->frames);
		free(code);
	}
	map_release(&codes->all);
	vector_release(&codes->ranges);
	codes->size = 0;
}
