#include "runtime/snapshot.h"

#include <sys/uio.h>

static bool add_page(struct snapshot *snapshot, uint64_t page)
{
	return shortage_check(
		snapshot->process->shortage,
		vector_push(&snapshot->pages, page) &&
			map_set_number(&snapshot->slots, page, snapshot->pages.count));
}

void snapshot_take(struct snapshot *snapshot, const struct runtime_process *process,
		   const page_list *pages)
{
	const size_t size = pages->count * SNAPSHOT_PAGE;
	struct iovec remote[SNAPSHOT_PAGE_LIMIT];

	vector_for_each(page, &snapshot->pages)
		map_remove(&snapshot->slots, *page);
	snapshot->process = process;
	snapshot->pages.count = snapshot->bytes.size = 0;
	memset(snapshot->used, 0, sizeof(snapshot->used));
	if (!size || !shortage_check(process->shortage, buffer_extend(&snapshot->bytes, size)))
		return;
	for (size_t i = 0; i < pages->count; i++)
		remote[i] = (struct iovec){ (void *)(uintptr_t)pages->items[i], SNAPSHOT_PAGE };
	const ssize_t got =
		process_vm_readv(process->tid, &(struct iovec){ snapshot->bytes.bytes, size }, 1,
				 remote, pages->count, 0);

	while ((ssize_t)snapshot->pages.count < got / SNAPSHOT_PAGE &&
	       add_page(snapshot, pages->items[snapshot->pages.count]))
		;
	snapshot->bytes.size = snapshot->pages.count * SNAPSHOT_PAGE;
}

static size_t fetch_page(struct snapshot *snapshot, uint64_t page)
{
	const size_t count = snapshot->pages.count;

	snapshot->bytes.size = count * SNAPSHOT_PAGE;
	void *room =
		count < SNAPSHOT_PAGE_LIMIT ? buffer_extend(&snapshot->bytes, SNAPSHOT_PAGE) : NULL;

	shortage_check(snapshot->process->shortage, !snapshot->bytes.failed);
	return room && runtime_read(snapshot->process, page, room, SNAPSHOT_PAGE) &&
			       add_page(snapshot, page)
		       ? count + 1
		       : 0;
}

uint64_t snapshot_word(struct snapshot *snapshot, uint64_t address)
{
	const uint64_t page = address & -(uint64_t)SNAPSHOT_PAGE;
	size_t slot = page && address % 8 == 0
			      ? map_number(&snapshot->slots, page) ?: fetch_page(snapshot, page)
			      : 0;

	if (!slot--)
		return 0;
	snapshot->used[slot / 64] |= UINT64_C(1) << slot % 64;
	return load_u64(snapshot->bytes.bytes + slot * SNAPSHOT_PAGE + (address - page));
}

void snapshot_list_used(const struct snapshot *snapshot, page_list *pages)
{
	pages->count = 0;
	for (size_t slot = 0; slot < snapshot->pages.count; slot++)
		if (snapshot->used[slot / 64] >> slot % 64 & 1)
			shortage_check(snapshot->process->shortage,
				       vector_push(pages, snapshot->pages.items[slot]));
}

void snapshot_release(struct snapshot *snapshot)
{
	map_release(&snapshot->slots);
	vector_release(&snapshot->pages);
	buffer_release(&snapshot->bytes);
}
