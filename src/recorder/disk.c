#include "recorder/disk.h"

#include <fcntl.h>
#include <liburing.h>
#include <poll.h>
#include <stdio.h>

#include "base/file.h"
#include "format/private.h"

/* A smaller file stays in the page cache, from where it is reported on at once. */
#define DIRECT_FROM (32 * MIB)
/* With this much waiting, the device is too slow, and the page cache must take up the slack. */
#define DIRECT_BACKLOG (8 * MIB)
enum {
	DIRECT_ALIGNMENT = 4096
};

bool disk_use_io_uring(struct disk *disk, uint32_t depth)
{
	AUTO_FREE struct io_uring *ring = malloc(sizeof(*ring));
	int result = ring ? io_uring_queue_init(depth, ring, 0) : -ENOMEM;

	if (result < 0) {
		errno = -result;
		return false;
	}
	disk->ring = take(ring);
	disk->depth = depth;
	return true;
}

static void leave_io_uring(struct disk *disk)
{
	if (disk->ring)
		io_uring_queue_exit(disk->ring);
	free(take(disk->ring));
}

void disk_rewind(struct disk *disk)
{
	if (disk->direct == DIRECT_OPEN)
		close(disk->direct_fd);
	disk->direct = DIRECT_UNTRIED;
	disk->size = 0;
}

void disk_release(struct disk *disk)
{
	leave_io_uring(disk);
	disk_rewind(disk);
}

/* A pipe may have been made non-blocking by whoever shares it. */
static bool write_stream(int fd, const unsigned char *bytes, size_t size)
{
	while (size) {
		ssize_t written = write(fd, bytes, size);

		if (written < 0 && errno != EAGAIN && errno != EINTR)
			return false;
		if (written < 0)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		bytes += MAX(written, 0);
		size -= (size_t)MAX(written, 0);
	}
	return true;
}

static void write_now(struct disk *disk, const void *bytes, size_t size, uint64_t offset)
{
	const struct data_file *output = disk->output;

	if (!disk->failure &&
	    !(output->is_stream ? write_stream(output->destination.fd, bytes, size)
				: file_write_at(output->destination.fd, bytes, size, offset)))
		disk->failure = errno;
}

/* Whatever a write left undone is done in the plain way, which also finds the reason. */
static void finish_write(struct disk *disk, struct block *block, size_t done)
{
	write_now(disk, block->bytes + done, block->size - done, block->offset + done);
	queue_recycle(disk->queue, block);
}

static void await_one(struct disk *disk)
{
	struct io_uring_cqe *completion;

	while (io_uring_wait_cqe(disk->ring, &completion))
		;
	finish_write(disk, io_uring_cqe_get_data(completion), (size_t)MAX(completion->res, 0));
	io_uring_cqe_seen(disk->ring, completion);
	disk->in_flight--;
}

void disk_settle(struct disk *disk)
{
	while (disk->in_flight)
		await_one(disk);
}

static bool submit(struct disk *disk, int fd, struct block *block)
{
	if (disk->in_flight == disk->depth)
		await_one(disk);
	struct io_uring_sqe *request = io_uring_get_sqe(disk->ring);

	io_uring_prep_write(request, fd, block->bytes, (unsigned)MIN(block->size, INT32_MAX),
			    block->offset);
	io_uring_sqe_set_data(request, block);
	if (io_uring_submit(disk->ring) == 1) {
		disk->in_flight++;
		return true;
	}
	/* The request is still in the ring, where it must not outlive its block. */
	disk_settle(disk);
	leave_io_uring(disk);
	return false;
}

static void append_through(struct disk *disk, int fd, struct block *block)
{
	ssize_t done = 0;

	block->offset = disk->size;
	disk->size += block->size;
	if (disk->ring && !disk->failure && block->size && submit(disk, fd, block))
		return;
	if (fd != disk->output->destination.fd && !disk->failure)
		done = pwrite(fd, block->bytes, block->size, (off_t)block->offset);
	finish_write(disk, block, (size_t)MAX(done, 0));
}

void disk_append_block(struct disk *disk, struct block *block)
{
	append_through(disk, disk->output->destination.fd, block);
}

static bool can_go_direct(struct disk *disk, const struct block *block)
{
	char path[32];

	if (!disk->output->is_file || disk->size < DIRECT_FROM || block->size < BLOCK_SIZE / 2 ||
	    queue_waiting(disk->queue) > DIRECT_BACKLOG)
		return false;
	if (disk->direct == DIRECT_UNTRIED) {
		snprintf(path, sizeof(path), "/proc/self/fd/%d", disk->output->destination.fd);
		disk->direct_fd = open(path, O_WRONLY | O_DIRECT | O_CLOEXEC);
		disk->direct = disk->direct_fd < 0 ? DIRECT_REFUSED : DIRECT_OPEN;
	}
	return disk->direct == DIRECT_OPEN;
}

void disk_append_bulk(struct disk *disk, struct block *block)
{
	unsigned char padding[DIRECT_ALIGNMENT];
	size_t before = -disk->size % DIRECT_ALIGNMENT, after = -block->size % DIRECT_ALIGNMENT;

	if (!can_go_direct(disk, block)) {
		disk_append_block(disk, block);
		return;
	}
	private_put_padding(padding, before);
	write_now(disk, padding, before, disk->size);
	disk->size += before;
	private_put_padding(block->bytes + block->size, after);
	block->size += after;
	append_through(disk, disk->direct_fd, block);
}

void disk_overwrite(struct disk *disk, const void *bytes, size_t size, uint64_t offset)
{
	disk_settle(disk);
	write_now(disk, bytes, size, offset);
}

void disk_append(struct disk *disk, const void *bytes, size_t size)
{
	disk_overwrite(disk, bytes, size, disk->size);
	disk->size += size;
}

void disk_confirm(struct disk *disk)
{
	int copy = fcntl(disk->output->destination.fd, F_DUPFD_CLOEXEC, 0);

	disk_settle(disk);
	if (copy >= 0 && close(copy) && errno != EINTR && !disk->failure)
		disk->failure = errno;
}
