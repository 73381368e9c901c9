#include "ring/ring.h"

#include <sys/mman.h>

struct ringtap_error *ringtap_ring_adopt(void *mapping, size_t size, enum ringtap_ring_mode mode,
					 struct ringtap_ring **result)
{
	size_t page = page_size();

	if (size <= page || !is_power_of_two(size - page) || size - page < 8)
		return error_advise(error_new(RINGTAP_ERROR_INVALID, "%zu bytes is no ring", size),
				    "a ring is one control page and a power of two of data");
	struct ringtap_ring *ring = calloc(1, sizeof(*ring));
	unsigned char *joined = malloc(MIN(size - page, (size_t)UINT16_MAX + 1));

	if (!ring || !joined) {
		free(ring);
		free(joined);
		return error_no_memory();
	}
	ring->control = mapping;
	ring->data = (unsigned char *)mapping + page;
	ring->size = size - page;
	ring->joined = joined;
	ring->fd = -1;
	ring->overwrites = mode == RINGTAP_RING_OVERWRITE;
	ring->head = ring->position = ring->tail = ring->control->data_tail;
	*result = ring;
	return NULL;
}

struct ringtap_error *ringtap_ring_map(int fd, size_t pages, enum ringtap_ring_mode mode,
				       struct ringtap_ring **ring)
{
	if (!is_power_of_two(pages) || pages > SIZE_MAX / 2 / page_size())
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "no ring has %zu pages", pages),
			"give a power of two");
	size_t size = (pages + 1) * page_size();
	/* A read-only mapping tells the kernel to overwrite old records. */
	void *mapping = mmap(NULL, size,
			     mode == RINGTAP_RING_OVERWRITE ? PROT_READ : PROT_READ | PROT_WRITE,
			     MAP_SHARED, fd, 0);

	if (mapping == MAP_FAILED) {
		int cause = errno;
		struct ringtap_error *error =
			error_system(cause, "cannot map a ring of %zu pages", pages);

		if (cause != EPERM)
			return error;
		return error_advise(
			error, "use fewer pages, or raise the locked-memory limit (ulimit -l)");
	}
	struct ringtap_error *error = ringtap_ring_adopt(mapping, size, mode, ring);

	if (error) {
		munmap(mapping, size);
		return error;
	}
	(*ring)->fd = fd;
	return NULL;
}

void ringtap_ring_free(struct ringtap_ring *ring)
{
	if (!ring)
		return;
	if (ring->fd >= 0)
		munmap(ring->control, page_size() + ring->size);
	free(ring->joined);
	free(ring);
}

void ring_copy(const struct ringtap_ring *ring, uint64_t position, void *to, size_t size)
{
	size_t offset = position & (ring->size - 1), first = MIN(size, ring->size - offset);

	memcpy(to, ring->data + offset, first);
	memcpy((unsigned char *)to + first, ring->data, size - first);
}

size_t ring_whole_records(const struct ringtap_ring *ring, size_t room)
{
	size_t size = 0;

	while (size < room) {
		const struct perf_event_header *header =
			ring_header_at(ring, ring->position + size);

		if (!ring_header_is_sound(header, room - size))
			break;
		/*
		 * Adjacent records mostly have the same size. Stepping by that size, and only
		 * comparing each header with it, lets the CPU load many headers in parallel.
		 */
		size_t step = header->size;

		do
			size += step;
		while (step <= room - size &&
		       ring_header_at(ring, ring->position + size)->size == step);
	}
	return size;
}
