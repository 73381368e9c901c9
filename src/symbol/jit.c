#include "symbol/jit.h"

#include "symbol/jitdump.h"
#include "symbol/perf_map.h"

enum {
	/* So many lines of a map's new version are compared with those of the old. */
	COMPARED_LINES = 4096
};

struct process_code {
	int32_t pid;
	struct jit_code code;
	struct jitdump dump;
	uint64_t map_offset;
	uint64_t map_version;
	size_t version_start; /* the number of that version's first line */
	uint64_t read_at;
	struct map misses; /* an address that got no name -> its struct miss */
	bool is_complete;
};

/* Numbers of lines, for an address whose samples got no name while the process ran. */
struct miss {
	uint32_t earliest; /* those before it had been replaced by the time of the first sample */
	uint32_t unseen;   /* those from here on came after the last sample */
};

static struct process_code *process_of(struct jit_set *set, const struct binary *binary)
{
	struct process_code *known = map_pointer(&set->processes, binary->index);

	if (known)
		return known;
	AUTO_FREE struct process_code *process = calloc(1, sizeof(*process));

	if (!process || !map_set_pointer(&set->processes, binary->index, process))
		return NULL;
	process->pid = binary->pid;
	process->code.wanted = set->wanted;
	process->dump.reads_lines = set->reads_lines;
	return take(process);
}

static bool is_repeated(struct jit_code *code, const struct jit_function *line, size_t before,
			bool *repeated)
{
	struct jit_holders holders;

	if (!jit_code_holders(code, line->start, &holders))
		return false;
	for (uint32_t i = 0; i < holders.count && holders.numbers[i] < before; i++) {
		const struct jit_function *old = &code->functions.items[holders.numbers[i]];

		*repeated |= old->start == line->start && old->size == line->size &&
			     !strcmp(jit_function_name(code, old), jit_function_name(code, line));
	}
	return true;
}

/*
 * A new version that repeats an old line lists all code afresh, as a JVM's does, and replaces the
 * old. Any other is a log that was emptied, whose earlier lines still hold.
 */
static bool replace_old_lines(struct process_code *process, size_t first_new)
{
	struct jit_code *code = &process->code;
	const size_t start = process->version_start;

	for (size_t i = first_new;
	     code->first_current < start && i < MIN(code->functions.count, start + COMPARED_LINES);
	     i++) {
		bool repeated = false;

		if (!is_repeated(code, &code->functions.items[i], start, &repeated))
			return false;
		if (repeated)
			code->first_current = start;
	}
	return true;
}

static bool read_map(struct jit_files *files, int32_t pid, struct process_code *process)
{
	AUTO(map_growth_release) struct map_growth growth = { 0 };
	struct jit_code *code = &process->code;
	const size_t known = code->functions.count;

	if (!jit_files_growth(files, pid, process->map_version, process->map_offset, &growth))
		return false;
	AUTO_CLOSE int fd = jit_files_open_map(files, pid);

	if (fd < 0)
		return true;
	if (growth.version != process->map_version) {
		process->map_version = growth.version;
		process->map_offset = 0;
		process->version_start = known;
	}
	struct map_step rest = WHOLE_MAP;

	vector_for_each(step, &growth.steps) {
		if (!perf_map_read(fd, &process->map_offset, *step, true, code))
			return false;
		rest.written.after =
			process->map_offset < step->end ? step->written.after : growth.looked_at;
	}
	return (!process->is_complete ||
		perf_map_read(fd, &process->map_offset, rest, false, code)) &&
	       replace_old_lines(process, known);
}

static bool read_files(struct jit_set *set, int32_t pid, struct process_code *process)
{
	struct jit_files *files = binary_store_jit_files(set->store);
	AUTO_CLOSE int dump = jit_files_open_dump(files, pid);

	process->read_at = jit_files_now(files);
	if (!read_map(files, pid, process) ||
	    (dump >= 0 && !jitdump_read(&process->dump, dump, &process->code)))
		return false;
	binary_store_tell_reader(set->store);
	return true;
}

struct jit_code *jit_set_read(struct jit_set *set, const struct binary *binary, uint64_t time)
{
	struct process_code *process = process_of(set, binary);

	if (!process)
		return NULL;
	if (process->is_complete || time < process->read_at)
		return &process->code;
	process->is_complete =
		!jit_files_are_live(binary_store_jit_files(set->store)) || time == UINT64_MAX;
	return read_files(set, binary->pid, process) ? &process->code : NULL;
}

struct jit_code *jit_set_provide(struct jit_set *set, const struct binary *binary)
{
	struct process_code *process = process_of(set, binary);

	if (!process)
		return NULL;
	process->is_complete = true;
	return &process->code;
}

static uint64_t place_in(const struct jit_code *code, uint32_t number, uint64_t address)
{
	return jit_place(number, address - code->functions.items[number].start);
}

static struct miss miss_at(const struct process_code *process, uint64_t address)
{
	uint64_t packed = map_number(&process->misses, address);

	return packed ? (struct miss){ (uint32_t)(packed >> 32) - 1, (uint32_t)packed }
		      : (struct miss){ 0 };
}

static bool note_miss(struct process_code *process, uint64_t address)
{
	if (process->is_complete)
		return true;
	const uint64_t earliest = map_number(&process->misses, address)
					  ? miss_at(process, address).earliest
					  : process->code.first_current;

	return map_set_number(&process->misses, address,
			      (earliest + 1) << 32 | process->code.functions.count);
}

/* The holders that may have been at an address when its samples got no name. */
static struct jit_holders late_holders(const struct process_code *process, uint64_t address,
				       struct jit_holders holders)
{
	const struct miss miss = miss_at(process, address);

	if (!jit_holders_are_lines(&process->code, holders))
		return holders;
	return jit_holders_from(holders, miss.unseen).count
		       ? jit_holders_from(holders, miss.earliest)
		       : (struct jit_holders){ 0 };
}

bool jit_set_locate(struct jit_set *set, const struct binary *binary, uint64_t time,
		    uint64_t *place, bool *varies, bool *is_claimed)
{
	struct jit_code *code = jit_set_read(set, binary, time);
	struct jit_holders holders;
	uint32_t number;

	if (!code || !jit_code_holders(code, *place, &holders))
		return false;
	*is_claimed = holders.count;
	*varies |= holders.count > 1 || jit_files_are_live(binary_store_jit_files(set->store));
	/* The growth of a map is timed by the samples' own clock. */
	if (set->has_other_clock && !jit_holders_are_lines(code, holders))
		time = JIT_OTHER_CLOCK;
	if (!jit_code_choose(code, holders, time, &number))
		return note_miss(map_pointer(&set->processes, binary->index), *place);
	*place = place_in(code, number, *place);
	return true;
}

bool jit_set_catch_up(struct jit_set *set)
{
	map_for_each(slot, &set->processes) {
		struct process_code *process = slot->pointer;

		if (!process->is_complete && !read_files(set, process->pid, process))
			return false;
	}
	return true;
}

bool jit_set_revise(struct jit_set *set, const struct binary *binary, uint64_t *place)
{
	struct process_code *process = map_pointer(&set->processes, binary->index);
	const char *name;
	const struct jit_function *made = jit_set_function(set, binary, *place, &name);
	struct jit_holders holders;

	if (!process || process->is_complete)
		return true;
	struct jit_code *code = &process->code;
	const size_t number = made ? (size_t)(made - code->functions.items) : 0;
	const uint64_t address = made ? made->start + jit_place_offset(*place) : *place;

	if (made && (made->since != JIT_UNDATED || number >= code->first_current))
		return true;
	if (!jit_code_holders(code, address, &holders))
		return false;
	if (!made)
		holders = late_holders(process, address, holders);
	if (!made && holders.count && jit_code_agrees(code, holders))
		*place = place_in(code, holders.numbers[0], address);
	else if (made && jit_holders_are_lines(code, holders) &&
		 !jit_code_agrees(code, jit_holders_from(holders, number)))
		*place = address;
	return true;
}

const struct jit_function *jit_set_function(const struct jit_set *set, const struct binary *binary,
					    uint64_t place, const char **name)
{
	const struct process_code *process = map_pointer(&set->processes, binary->index);
	uint64_t number = (place ^ JIT_NAMED) >> 32;

	if (!process || number >= process->code.functions.count)
		return NULL;
	*name = jit_function_name(&process->code, &process->code.functions.items[number]);
	return &process->code.functions.items[number];
}

bool jit_set_line(const struct jit_set *set, const struct binary *binary, uint64_t place,
		  const char **file, uint32_t *line)
{
	const struct process_code *process = map_pointer(&set->processes, binary->index);

	return process && jit_lines_find(&process->dump.lines, (place ^ JIT_NAMED) >> 32,
					 jit_place_offset(place), file, line);
}

bool jit_set_has_names(const struct jit_set *set, int32_t pid)
{
	map_for_each(slot, &set->processes) {
		const struct process_code *process = slot->pointer;

		if (process->pid == pid && process->code.functions.count)
			return true;
	}
	return false;
}

void jit_set_release(struct jit_set *set)
{
	map_for_each(slot, &set->processes) {
		struct process_code *process = slot->pointer;

		jit_code_release(&process->code);
		jitdump_release(&process->dump);
		map_release(&process->misses);
		free(process);
	}
	map_release(&set->processes);
}
