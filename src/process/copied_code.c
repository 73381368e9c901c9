#include "process/copied_code.h"

#include <limits.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/procfs.h"
#include "binary/edition.h"
#include "binary/locate.h"
#include "process/proc.h"

enum {
	PROBE_SIZE = 4096,
	/* A larger range is judged by this many probes at even distances. */
	PROBES_PER_RANGE = 512,
	/* One search makes at most so many probes, and opens so many files. */
	PROBE_LIMIT = 32768,
	FILE_LIMIT = 256,
	/* Breakpoints and patches change less than one byte in so many. */
	PATCH_RATIO = 32,
	SHIFT_LIMIT = 8,
};

enum likeness {
	UNLIKE,
	PLAUSIBLE, /* padding or patched code, which counts only beside what is alike */
	ALIKE,
};

/* A line of /proc/PID/maps. */
struct region {
	struct mapped_file file;
	bool is_code;
};

/* A file that a copy may be of. */
struct original {
	struct mapped_file file;
	struct image *image;
	bool was_tried;
	/* What may have been added to the file's own addresses. */
	uint64_t shifts[SHIFT_LIMIT];
	size_t shift_count;
};

struct survey {
	struct binary_store *store;
	struct shortage *shortage;
	VECTOR(struct region) regions;
	struct arena names;
	int memory;
	int page_map;
	int probes_left;
	int files_left;
	struct original program, below, above;
	code_copies trial, best;
};

static void survey_release(struct survey *survey)
{
	vector_release(&survey->regions);
	arena_release(&survey->names);
	release_descriptor(&survey->memory);
	release_descriptor(&survey->page_map);
	image_release(&survey->program.image);
	image_release(&survey->below.image);
	image_release(&survey->above.image);
	vector_release(&survey->trial);
	vector_release(&survey->best);
}

/* Memfds, shared memory and MAP_HUGETLB all show as deleted files. */
bool may_hold_copied_code(const char *name)
{
	return starts_with(name, "//anon") || starts_with(name, "[anon") ||
	       starts_with(name, "[heap]") || starts_with(name, "/dev/") ||
	       ends_with(name, " (deleted)");
}

static bool add_region(void *context, const struct sideband *line)
{
	struct survey *survey = context;
	const struct region region = {
		.file = { .path = arena_copy(&survey->names, line->name, strlen(line->name)),
			  .inode = line->inode,
			  .pid = line->pid,
			  .tid = line->tid,
			  .start = line->start,
			  .end = line->start + line->size,
			  .offset = line->offset },
		.is_code = !line->is_data,
	};

	return region.file.path && vector_push(&survey->regions, region);
}

/* Reading anonymous memory before its owner has written it could cost the owner its huge page. */
static bool is_untouched(const struct survey *survey, const struct region *region, uint64_t address)
{
	const uint64_t present_or_swapped = UINT64_C(3) << 62;
	uint64_t entry;

	return !region->file.inode &&
	       file_read_at(survey->page_map, &entry, sizeof(entry),
			    address / page_size() * sizeof(entry)) &&
	       !(entry & present_or_swapped);
}

static enum likeness probe(struct survey *survey, const struct region *region, uint64_t address,
			   const struct image *image, uint64_t offset, size_t size)
{
	unsigned char found[PROBE_SIZE], expected[PROBE_SIZE];
	size_t differences = 0, changes = 0;

	if (survey->probes_left-- <= 0 || is_untouched(survey, region, address) ||
	    !file_read_at(survey->memory, found, size, address) ||
	    !file_read_at(image->fd, expected, size, offset))
		return UNLIKE;
	for (size_t i = 0; i < size; i++) {
		differences += found[i] != expected[i];
		changes += i && expected[i] != expected[i - 1];
	}
	if (differences)
		return differences * PATCH_RATIO < changes ? PLAUSIBLE : UNLIKE;
	return changes ? ALIKE : PLAUSIBLE;
}

/* Adds to `trial` the parts of the region that hold the segment, if that lies at `start`. */
static bool compare_segment(struct survey *survey, const struct region *region,
			    const struct image *image, const struct image_part *segment,
			    uint64_t start)
{
	const uint64_t from = MAX(start, region->file.start),
		       to = MIN(start + segment->size, region->file.end);

	if (from >= to)
		return true;
	const uint64_t step = align_up((to - from) / PROBES_PER_RANGE + 1, PROBE_SIZE);
	struct code_copy run = { .start = from - from % PROBE_SIZE };
	bool is_proven = false;

	for (uint64_t page = run.start; page < to && survey->probes_left > 0; page += step) {
		const uint64_t at = MAX(page, from);
		const enum likeness likeness =
			probe(survey, region, at, image, at - start + segment->offset,
			      MIN(page + PROBE_SIZE, to) - at);

		if (likeness != UNLIKE)
			run.end = MIN(page + step, align_up(to, PROBE_SIZE));
		is_proven |= likeness == ALIKE;
		if (likeness != UNLIKE && page + step < to)
			continue;
		run.offset = run.start - start + segment->offset;
		if (is_proven && !vector_push(&survey->trial, run))
			return false;
		run.start = page + step;
		is_proven = false;
	}
	return true;
}

static uint64_t size_of(const code_copies *copies)
{
	uint64_t size = 0;

	vector_for_each(copy, copies)
		size += copy->end - copy->start;
	return size;
}

/* Makes `trial` the best, as copies of that file. */
static bool adopt_trial(struct survey *survey, const struct original *original)
{
	struct mapped_file file = original->file;

	file.offset = survey->trial.items->offset;
	const struct binary *binary = binary_store_find(survey->store, &file);

	if (!binary || !edition_fits(binary->edition ?: EDITION_LOST, original->image))
		return binary;
	survey->best.count = 0;
	vector_for_each(copy, &survey->trial) {
		copy->binary = binary;
		if (!vector_push(&survey->best, *copy))
			return false;
	}
	return true;
}

static bool compare_file(struct survey *survey, const struct region *region,
			 const struct original *original)
{
	for (size_t i = 0; i < original->shift_count; i++) {
		survey->trial.count = 0;
		vector_for_each(segment, &original->image->segments)
			if (segment->executable &&
			    !compare_segment(survey, region, original->image, segment,
					     segment->address + original->shifts[i]))
				return false;
		if (size_of(&survey->trial) > size_of(&survey->best) &&
		    !adopt_trial(survey, original))
			return false;
	}
	return true;
}

static void add_shift(struct original *original, uint64_t shift)
{
	for (size_t i = 0; i < original->shift_count; i++)
		if (original->shifts[i] == shift)
			return;
	if (original->shift_count < SHIFT_LIMIT && shift % PROBE_SIZE == 0)
		original->shifts[original->shift_count++] = shift;
}

static void open_original(struct survey *survey, struct original *original, struct mapped_file file)
{
	bool has_changed;

	image_release(&original->image);
	*original = (struct original){ .file = file, .was_tried = true };
	if (survey->files_left-- > 0)
		original->image = locate_through_process(&file, survey->shortage, &has_changed);
}

/* A page of a file can belong to two segments, and a gap between segments to none. */
static void open_neighbour(struct survey *survey, struct original *original,
			   const struct region *neighbour)
{
	const struct mapped_file *file = &neighbour->file;

	if (original->was_tried && original->file.start == file->start)
		return;
	open_original(survey, original, *file);
	if (!original->image)
		return;
	vector_for_each(segment, &original->image->segments)
		if (segment == original->image->segments.items ||
		    (file->offset + page_size() > segment->offset &&
		     file->offset < segment->offset + segment->size))
			add_shift(original, file->start - file->offset -
						    (segment->address - segment->offset));
}

/* A program may have moved all its segments. Its entry point still says where it was loaded. */
static void open_program(struct survey *survey, const struct region *region)
{
	struct original *program = &survey->program;
	struct mapped_file file = { .pid = region->file.pid, .tid = region->file.tid };
	char exe[32], *target = arena_allocate(&survey->names, PATH_MAX);
	unsigned char vector[1024];
	struct stat status;

	snprintf(exe, sizeof(exe), "/proc/%d/exe", procfs_id(file.tid));
	if (!shortage_check(survey->shortage, target) || stat(exe, &status))
		return;
	const ssize_t length = readlink(exe, target, PATH_MAX - 1);

	target[MAX(length, 0)] = '\0';
	file.path = target;
	file.inode = status.st_ino;
	file.end = page_size();
	open_original(survey, program, file);
	AUTO_CLOSE int fd = procfs_open(file.tid, "auxv");
	const ssize_t size = file_read(fd, vector, sizeof(vector));

	for (struct cursor cursor = cursor_over(vector, (size_t)MAX(size, 0));
	     program->image && !cursor.failed;) {
		const bool is_wide = program->image->is_64_bit;
		const uint64_t type = is_wide ? cursor_u64(&cursor) : cursor_u32(&cursor);
		const uint64_t value = is_wide ? cursor_u64(&cursor) : cursor_u32(&cursor);

		if (type == AT_ENTRY)
			add_shift(program, value - program->image->entry);
	}
}

static bool is_candidate(const struct region *region)
{
	return region->is_code && may_hold_copied_code(region->file.path);
}

/* The next mapping of a file in that direction, or NULL. */
static const struct region *neighbour_of(const struct survey *survey, const struct region *region,
					 ptrdiff_t direction)
{
	const ptrdiff_t reach = 64;
	ptrdiff_t at = region - survey->regions.items;

	for (ptrdiff_t i = 0; i < reach && (size_t)(at += direction) < survey->regions.count; i++)
		if (survey->regions.items[at].file.inode &&
		    !is_candidate(&survey->regions.items[at]))
			return &survey->regions.items[at];
	return NULL;
}

/* Sets `best` to the copies in one region. */
static bool examine(struct survey *survey, const struct region *region)
{
	const struct region *below = neighbour_of(survey, region, -1),
			    *above = neighbour_of(survey, region, 1);

	survey->best.count = 0;
	if (!survey->program.was_tried) {
		survey->memory = procfs_open(region->file.tid, "mem");
		survey->page_map = procfs_open(region->file.tid, "pagemap");
		survey->program.was_tried = true;
		if (survey->memory >= 0)
			open_program(survey, region);
	}
	if (survey->memory < 0)
		return true;
	if (below)
		open_neighbour(survey, &survey->below, below);
	if (above)
		open_neighbour(survey, &survey->above, above);
	const struct original *originals[] = { &survey->program, &survey->below, &survey->above };

	/* A deleted library is its own neighbour, and no copy. */
	for (size_t i = 0; i < COUNT_OF(originals); i++)
		if (originals[i]->file.inode != region->file.inode &&
		    size_of(&survey->best) < region->file.end - region->file.start &&
		    !compare_file(survey, region, originals[i]))
			return false;
	return true;
}

bool copied_code_find(struct binary_store *store, int32_t pid, uint64_t from, uint64_t to,
		      code_copies *copies)
{
	AUTO(survey_release)
	struct survey survey = { .store = store,
				 .shortage = binary_store_search(store)->shortage,
				 .memory = -1,
				 .page_map = -1,
				 .probes_left = PROBE_LIMIT,
				 .files_left = FILE_LIMIT };

	copies->count = 0;
	if (!proc_describe_mappings(pid, add_region, &survey))
		return false;
	vector_for_each(region, &survey.regions) {
		if (!is_candidate(region) || region->file.end <= from || region->file.start >= to)
			continue;
		if (!examine(&survey, region))
			return false;
		vector_for_each(copy, &survey.best)
			if (!vector_push(copies, *copy))
				return false;
	}
	return true;
}
