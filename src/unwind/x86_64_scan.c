#include "unwind/x86_64_scan.h"

#include "unwind/x86_64_decode.h"

enum {
	INSTRUCTION_LIMIT = 2048,
	BRANCH_LIMIT = 96,
	BLOCK_BYTES = 512,
	/* After a call, a longer jump may be another function's cold part going home. */
	NEAR_JUMP = 4096
};

/* A value in terms of the registers where the scan began. */
struct value {
	enum {
		UNKNOWN,
		FIRST_SP,
		FIRST_FP
	} base;
	bool is_loaded; /* from that address */
	int64_t offset;
};

struct path {
	uint64_t address;
	struct value sp;
	struct value fp;
	struct value spill_slot; /* where the path itself has saved the frame pointer */
	struct value spilled;
	bool took_sp_from_elsewhere; /* as a function does that has realigned its stack */
	bool has_called;
	struct value sp_at_call;
};

struct scan {
	struct code code;
	int budget;
	bool uses_frame_pointer;
	uint64_t block_address;
	size_t block_size;
	unsigned char block[BLOCK_BYTES];
	size_t branch_count;
	uint64_t branches[BRANCH_LIMIT]; /* each is passed once */
	size_t path_count;
	struct path paths[BRANCH_LIMIT + 1];
};

static struct value plus(struct value value, int64_t offset)
{
	if (value.is_loaded || value.base == UNKNOWN)
		return (struct value){ .base = UNKNOWN };
	value.offset += offset;
	return value;
}

static bool is_same(struct value a, struct value b)
{
	return a.base == b.base && a.is_loaded == b.is_loaded && a.offset == b.offset;
}

static struct value value_of(const struct path *path, uint8_t number)
{
	if (number == ENCODED_RSP)
		return path->sp;
	return number == ENCODED_RBP ? path->fp : (struct value){ .base = UNKNOWN };
}

static void assign(struct path *path, uint8_t number, struct value value)
{
	if (number == ENCODED_RSP)
		path->sp = plus(value, 0);
	else if (number == ENCODED_RBP)
		path->fp = value;
}

static struct value load(const struct path *path, struct value address)
{
	if (address.base != UNKNOWN && is_same(address, path->spill_slot))
		return path->spilled;
	address.is_loaded = true;
	return address;
}

static void store(struct path *path, struct value address, uint8_t number)
{
	if (number == ENCODED_RBP && path->spill_slot.base == UNKNOWN) {
		path->spill_slot = address;
		path->spilled = path->fp;
	}
}

static void pop(struct path *path, uint8_t number)
{
	struct value value = load(path, path->sp);

	path->sp = plus(path->sp, 8);
	assign(path, number, value);
}

/* Moves, and sums with a constant. Returns false for any other instruction. */
static bool apply_move(struct path *path, const struct instruction *it)
{
	struct value memory = plus(value_of(path, it->base), it->displacement);
	bool is_sum = it->opcode == 0x81 || it->opcode == 0x83;

	if (it->opcode == 0x8d && it->reg == ENCODED_RSP)
		path->took_sp_from_elsewhere = it->base < ENCODED_RIP && it->base != ENCODED_RSP &&
					       it->base != ENCODED_RBP;
	if (it->opcode == 0x8d)
		assign(path, it->reg, memory);
	else if (it->opcode == 0x8b)
		assign(path, it->reg,
		       it->rm == ENCODED_NONE ? load(path, memory) : value_of(path, it->rm));
	else if (it->opcode == 0x89 && it->rm == ENCODED_NONE)
		store(path, memory, it->reg);
	else if (it->opcode == 0x89)
		assign(path, it->rm, value_of(path, it->reg));
	else if (is_sum && (it->reg & 7) == 0)
		assign(path, it->rm, plus(value_of(path, it->rm), it->immediate));
	else if (is_sum && (it->reg & 7) == 5)
		assign(path, it->rm, plus(value_of(path, it->rm), -it->immediate));
	else
		return false;
	return true;
}

static void apply(struct path *path, const struct instruction *it)
{
	uint16_t opcode = it->opcode;

	if (opcode >> 3 == 0x50 >> 3) {
		path->sp = plus(path->sp, -8);
		store(path, path->sp, it->reg);
		/* V8 drops its arguments so, and then puts the return address back. */
		path->took_sp_from_elsewhere = false;
	} else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
		   (opcode == 0xff && (it->reg & 7) == 6)) { /* the other pushes */
		path->sp = plus(path->sp, -8);
	} else if (opcode >> 3 == 0x58 >> 3) {
		pop(path, it->reg);
	} else if (opcode == 0x8f || opcode == 0x9d) {
		pop(path, it->rm);
	} else if (opcode == 0xc9) { /* leave */
		assign(path, ENCODED_RSP, path->fp);
		pop(path, ENCODED_RBP);
	} else if ((opcode == 0x39 || opcode == 0x3b) && it->rm != ENCODED_NONE &&
		   (it->reg == ENCODED_RSP || it->rm == ENCODED_RSP)) {
		/* Comparing it with a register ends a loop that moves it, which we pass only once.
		 */
		path->sp.base = UNKNOWN;
	} else if (!it->is_wide || !apply_move(path, it)) {
		if (it->written >> ENCODED_RSP & 1)
			path->sp = (struct value){ .base = UNKNOWN };
		if (it->written >> ENCODED_RBP & 1)
			path->fp = (struct value){ .base = UNKNOWN };
	}
}

static bool fetch(struct scan *scan, uint64_t *address, struct instruction *instruction)
{
	uint64_t skipped = *address - scan->block_address;

	if (skipped >= scan->block_size || scan->block_size - skipped < LONGEST_INSTRUCTION) {
		skipped = 0;
		scan->block_address = *address;
		scan->block_size = code_fetch(scan->code, *address, scan->block, BLOCK_BYTES);
	}
	struct cursor code = cursor_over(scan->block + skipped, scan->block_size - skipped);

	if (!x86_64_decode(&code, instruction))
		return false;
	*address = scan->block_address + (uint64_t)(code.at - scan->block);
	return true;
}

static bool is_new_branch(struct scan *scan, uint64_t address)
{
	for (size_t i = 0; i < scan->branch_count; i++)
		if (scan->branches[i] == address)
			return false;
	if (scan->branch_count == BRANCH_LIMIT)
		return false;
	scan->branches[scan->branch_count++] = address;
	return true;
}

/* Queues the way that a branch takes. Returns false if the path has been here before. */
static bool branch(struct scan *scan, const struct path *path, int64_t distance)
{
	if (!is_new_branch(scan, path->address))
		return false;
	if (!path->has_called || llabs(distance) < NEAR_JUMP) {
		scan->paths[scan->path_count] = *path;
		scan->paths[scan->path_count++].address += (uint64_t)distance;
	}
	return true;
}

/*
 * A call that never returns may be followed by the next function. That one takes the stack to hold
 * a return address more than it does, so its calls and its return break the ABI's alignment.
 */
static bool is_aligned_as_at_call(const struct path *path, int64_t remainder)
{
	return path->sp.base == UNKNOWN || path->sp.base != path->sp_at_call.base ||
	       ((path->sp.offset - path->sp_at_call.offset) & 15) == remainder;
}

static bool is_conditional_jump(uint16_t opcode)
{
	return opcode >> 4 == 0x7 || opcode >> 4 == 0x18 || (opcode >= 0xe0 && opcode <= 0xe3);
}

static bool pass_call(struct path *path)
{
	if (!is_aligned_as_at_call(path, 0))
		return false;
	path->has_called = true;
	if (path->sp.base != UNKNOWN)
		path->sp_at_call = path->sp;
	return true;
}

/* Whether the instruction uses the first frame pointer for a local, or restores the one before. */
static bool reaches_frame(const struct path *path, const struct instruction *it)
{
	return it->base == ENCODED_RBP &&
	       (it->displacement < 0 ||
		(it->opcode == 0x8b && it->reg == ENCODED_RBP && !it->displacement)) &&
	       is_same(path->fp, (struct value){ .base = FIRST_FP });
}

/* For opcode 0xff: 2 and 3 call, 4 and 5 jump, and 6 pushes. 0 for any other opcode. */
static unsigned indirect_form(const struct instruction *it)
{
	return it->opcode == 0xff ? it->reg & 7 : 0;
}

/* Returns true if the path gets to a return, or to a tail call through the linkage table. */
static bool follow(struct scan *scan, struct path *path)
{
	for (struct instruction it; scan->budget-- > 0 && fetch(scan, &path->address, &it);) {
		const unsigned indirect = indirect_form(&it);

		scan->uses_frame_pointer |= reaches_frame(path, &it);
		if (it.opcode == 0xc3 || (indirect == 4 && it.base == ENCODED_RIP))
			return true;
		/* A return that drops arguments leaves the caller's stack pointer in doubt. */
		if (it.opcode == 0xc2)
			return path->sp.base == FIRST_FP;
		if (indirect >= 3 && indirect != 6)
			return false;
		if (it.opcode == 0xe8 || indirect == 2) {
			if (!pass_call(path))
				return false;
		} else if (it.opcode == 0xe9 || it.opcode == 0xeb) {
			branch(scan, path, it.immediate);
			return false;
		} else if (is_conditional_jump(it.opcode)) {
			if (!branch(scan, path, it.immediate))
				return false;
		} else {
			apply(path, &it);
		}
	}
	return false;
}

static bool is_plausible(const struct path *path)
{
	if (path->sp.base == UNKNOWN || path->sp.offset < 0 || !is_aligned_as_at_call(path, 8))
		return false;
	if (!path->fp.is_loaded)
		return is_same(path->fp, (struct value){ .base = FIRST_FP });
	return path->fp.base == path->sp.base && path->fp.offset < path->sp.offset;
}

bool x86_64_scan(struct code code, uint64_t address, bool follows_call, struct scanned_frame *frame)
{
	struct scan scan = { .code = code, .budget = INSTRUCTION_LIMIT, .path_count = 1 };
	struct path found = { 0 };

	*frame = (struct scanned_frame){ 0 };
	scan.paths[0] =
		(struct path){ .address = address,
			       .sp = { .base = FIRST_SP },
			       .fp = { .base = FIRST_FP },
			       .has_called = follows_call,
			       .sp_at_call = { .base = follows_call ? FIRST_SP : UNKNOWN } };
	/* A way out without a call is certain. Those that pass calls must all agree. */
	while (scan.path_count && (found.sp.base == UNKNOWN || found.has_called)) {
		struct path path = scan.paths[--scan.path_count];

		const bool returns = follow(&scan, &path);

		frame->uses_frame_pointer = scan.uses_frame_pointer;
		if (!returns)
			continue;
		frame->lacks_record |= path.sp.base == UNKNOWN &&
				       (path.took_sp_from_elsewhere || !path.fp.is_loaded);
		if (!is_plausible(&path))
			continue;
		if (path.has_called && found.sp.base == path.sp.base && !is_same(found.sp, path.sp))
			return false;
		if (found.sp.base == UNKNOWN || !path.has_called)
			found = path;
	}
	frame->is_from_frame_pointer = found.sp.base == FIRST_FP;
	frame->return_offset = found.sp.offset;
	frame->has_saved_frame_pointer = found.fp.is_loaded;
	frame->frame_pointer_offset = found.fp.offset;
	return found.sp.base != UNKNOWN;
}

bool x86_64_follows_call(struct code code, uint64_t address)
{
	unsigned char bytes[7]; /* the longest call, without prefixes */
	struct instruction it;

	if (code_fetch(code, address - sizeof(bytes), bytes, sizeof(bytes)) != sizeof(bytes))
		return true;
	for (size_t length = 2; length <= sizeof(bytes); length++) {
		struct cursor call = cursor_over(bytes + sizeof(bytes) - length, length);

		if (x86_64_decode(&call, &it) && !cursor_left(&call) &&
		    (it.opcode == 0xe8 || (it.opcode == 0xff && (it.reg & 7) == 2)))
			return true;
	}
	return false;
}

static bool is_direct_jump(const struct instruction *it)
{
	return is_conditional_jump(it->opcode) || it->opcode == 0xe9 || it->opcode == 0xeb;
}

bool x86_64_may_jump_out(const struct image *image, uint64_t start, uint64_t size)
{
	struct scan scan = { .code.image = image, .budget = INSTRUCTION_LIMIT };
	struct instruction it;

	for (uint64_t at = start; at - start < size;)
		if (!scan.budget-- || !fetch(&scan, &at, &it) ||
		    (it.opcode == 0xff && (it.reg & 7) == 4) ||
		    (is_direct_jump(&it) && at + (uint64_t)it.immediate - start >= size))
			return true;
	return false;
}

/* A jump through a register may be a switch, whose cases follow it. */
static bool ends_flow(const struct instruction *it)
{
	return it->opcode == 0xc3 || it->opcode == 0xc2 || it->opcode == 0xe9 ||
	       it->opcode == 0xeb ||
	       (it->opcode == 0xff && (it->reg & 7) == 4 && it->base == ENCODED_RIP);
}

uint64_t x86_64_measure(const struct image *image, uint64_t address, uint64_t room)
{
	struct scan scan = { .code.image = image };
	uint64_t at = address, reach = 0; /* the offset of the furthest target of a branch */

	for (struct instruction it; at - address < room;) {
		if (!fetch(&scan, &at, &it)) {
			if (reach <= at - address)
				break;
			at = address + reach;
			continue;
		}
		uint64_t target = at + (uint64_t)it.immediate - address;

		if (is_direct_jump(&it) && target < room)
			reach = MAX(reach, target);
		if (ends_flow(&it) && reach < at - address)
			break;
	}
	return MIN(MAX(at - address, 1), room);
}

/* The prologue is over by the first call after the frame pointer is set. Early exits are passed. */
bool x86_64_measure_frame(const struct image *image, uint64_t start, uint64_t address,
			  uint64_t *distance)
{
	struct scan scan = { .code.image = image, .budget = INSTRUCTION_LIMIT };
	struct path path = { .address = start, .sp = { .base = FIRST_SP } };

	for (struct instruction it; path.address < address;) {
		struct path next = path;

		if (!scan.budget-- || !fetch(&scan, &next.address, &it))
			return false;
		if (path.fp.base == FIRST_SP &&
		    (it.opcode == 0xe8 || (it.opcode == 0xff && (it.reg & 7) == 2)))
			break;
		apply(&next, &it);
		if (next.sp.base != FIRST_SP && it.opcode != 0xc9)
			return false;
		if (next.sp.base == FIRST_SP && next.sp.offset <= path.sp.offset)
			path = next;
		path.address = next.address;
	}
	*distance = (uint64_t)(path.fp.offset - path.sp.offset);
	return path.fp.base == FIRST_SP && !path.fp.is_loaded && path.fp.offset >= path.sp.offset;
}
