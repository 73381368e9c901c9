#include "symbol/kernel_symbols.h"

#include <fcntl.h>

#include "base/file.h"
#include "symbol/kallsyms.h"
#include "symbol/kernel_cache.h"

static int open_kallsyms(void)
{
	return open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
}

struct build_id kernel_build_id(void)
{
	AUTO_CLOSE int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	unsigned char notes[4096];
	ssize_t size = fd < 0 ? -1 : file_read(fd, notes, sizeof(notes));

	return size > 0 ? build_id_from_notes(notes, (size_t)size, 4, false)
			: (struct build_id){ 0 };
}

uint64_t kernel_anchor_address(const char *anchor)
{
	AUTO_CLOSE int fd = open_kallsyms();

	return fd < 0 ? 0 : kallsyms_address(fd, anchor);
}

/* False if this boot cannot be told from another. */
static bool identify_boot(struct kernel_identity *identity)
{
	AUTO_FREE char *boot_id = file_text("/proc/sys/kernel/random/boot_id");
	struct build_id id = kernel_build_id();

	if (!boot_id || strlen(boot_id) != sizeof(identity->boot_id))
		return false;
	memcpy(identity->boot_id, boot_id, sizeof(identity->boot_id));
	memcpy(identity->build_id, id.bytes, sizeof(identity->build_id));
	return true;
}

/* Without addresses, it loads nothing or everything. */
static bool load(int kallsyms, const uint64_t *addresses, size_t count, struct symbol_table *table)
{
	/* Every architecture lists _stext near the top; not all list _text. */
	struct kernel_identity identity = { .text_start = kallsyms_address(kallsyms, "_stext") };
	enum kernel_cache_result cached = KERNEL_CACHE_OUTSIDE;
	uint64_t text_end;

	/* What the kernel hides from this process, the cache must not tell it. */
	if (!identity.text_start)
		return true;
	if (identify_boot(&identity))
		cached = kernel_cache_find(&identity, addresses, count, table);
	if (cached == KERNEL_CACHE_ANSWERED) {
		symbol_table_sort(table);
		return true;
	}
	if (!kallsyms_load(kallsyms, table, &text_end))
		return false;
	if (cached == KERNEL_CACHE_UNUSABLE)
		kernel_cache_store(&identity, text_end, table);
	return true;
}

bool kernel_symbols_load_from(int kallsyms, const uint64_t *addresses, size_t count,
			      struct symbol_table *table)
{
	return !count || load(kallsyms, addresses, count, table);
}

bool kernel_symbols_load_uncached(struct symbol_table *table)
{
	AUTO_CLOSE int fd = open_kallsyms();

	return fd < 0 || load(fd, NULL, 0, table);
}

bool kernel_symbols_load(const uint64_t *addresses, size_t count, struct symbol_table *table)
{
	AUTO_CLOSE int fd = open_kallsyms();

	return fd < 0 || kernel_symbols_load_from(fd, addresses, count, table);
}
