#include "binary/map_growth.h"

#include "base/file.h"
#include "base/thread.h"

/* A file's time is that of the last timer tick before a write began. */
#define FILE_TIME_SLACK (30 * MILLISECOND)

enum {
	STEP_LIMIT = 1 << 14
};

static uint64_t size_of(const struct map_growth *growth)
{
	return growth->steps.count ? vector_last(&growth->steps)->end : 0;
}

bool map_growth_has_news(const struct map_growth *growth, const struct stat *status)
{
	return status->st_ino != growth->inode || (uint64_t)status->st_size != size_of(growth) ||
	       status->st_mtim.tv_sec != growth->modified.tv_sec ||
	       status->st_mtim.tv_nsec != growth->modified.tv_nsec;
}

static bool was_appended_to(const struct map_growth *growth, int fd, const struct stat *status)
{
	unsigned char tail[sizeof(growth->tail)];
	uint64_t size = size_of(growth), length = MIN(size, sizeof(tail));

	return !size ||
	       (status->st_ino == growth->inode && file_read_at(fd, tail, length, size - length) &&
		memcmp(tail, growth->tail, length) == 0);
}

/* The time since the last write, at the least. Some file systems keep only whole seconds. */
static uint64_t age_of(const struct stat *status)
{
	uint64_t calendar = clock_now(CLOCK_REALTIME);
	uint64_t written =
		(uint64_t)status->st_mtim.tv_sec * SECOND +
		(status->st_mtim.tv_nsec ? (uint64_t)status->st_mtim.tv_nsec : 2 * SECOND) +
		FILE_TIME_SLACK;

	return calendar - MIN(calendar, written);
}

/* Pairs of the older steps become one each, with a window that covers both. */
static void thin_out(struct map_growth *growth)
{
	struct map_step *steps = growth->steps.items;
	size_t kept = 0;

	for (size_t i = 0; i < growth->steps.count; i++) {
		uint64_t after = steps[i].written.after;

		i += i < STEP_LIMIT / 2;
		steps[kept] = steps[i];
		steps[kept++].written.after = after;
	}
	growth->steps.count = kept;
}

static struct map_window window_of_news(const struct map_growth *growth, uint64_t latest,
					bool is_buffered)
{
	const struct map_window before = growth->steps.count
						 ? vector_last(&growth->steps)->written
						 : (struct map_window){ growth->looked_at, 0 };

	/* A JIT that writes in blocks may have held these lines since its block before. */
	return (struct map_window){ is_buffered ? before.after : growth->looked_at,
				    MAX(latest, before.by + 1) };
}

bool map_growth_note(struct map_growth *growth, int fd, const struct stat *status, uint64_t now)
{
	unsigned char tail[sizeof(growth->tail)] = { 0 };
	const uint64_t size = (uint64_t)status->st_size, length = MIN(size, sizeof(tail));
	const uint64_t latest = now - MIN(now, age_of(status));

	if (!file_read_at(fd, tail, length, size - length))
		return true;
	if (!was_appended_to(growth, fd, status)) {
		growth->steps.count = 0;
		growth->version++;
	} else if (size && size == size_of(growth)) {
		growth->version++;
	}
	const bool ends_within_line =
		length && tail[length - 1] != '\n' && tail[length - 1] != '\r';
	/* A file's time from before the last look is not that of this write. */
	const struct map_step step = {
		size, window_of_news(growth, latest > growth->looked_at ? latest : now,
				     ends_within_line || growth->ends_within_line)
	};

	if (growth->steps.count == STEP_LIMIT)
		thin_out(growth);
	if (size > size_of(growth) && !vector_push(&growth->steps, step))
		return false;
	growth->changed_at = now;
	growth->inode = status->st_ino;
	growth->modified = status->st_mtim;
	growth->ends_within_line = ends_within_line;
	memcpy(growth->tail, tail, sizeof(tail));
	return true;
}

const struct map_step *map_growth_step(const struct map_growth *growth, uint64_t offset)
{
	size_t low = 0, high = growth->steps.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (growth->steps.items[middle].end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < growth->steps.count ? &growth->steps.items[low] : NULL;
}

void map_growth_release(struct map_growth *growth)
{
	vector_release(&growth->steps);
}
