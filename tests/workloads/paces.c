/* Faults pages in at two paces, so that sampling at a frequency gives very different periods. */
#include <stddef.h>
#include <sys/mman.h>

#include "burn.h"

enum {
	PAGE_STRIDE = 4096
};

ALWAYS_INLINE void touch_pages(size_t count, double milliseconds_each)
{
	volatile char *pages = mmap(NULL, count * PAGE_STRIDE, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)pages, count * PAGE_STRIDE, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++) {
		pages[i * PAGE_STRIDE] = 1;
		if (milliseconds_each > 0)
			burn(milliseconds_each);
	}
}

DISTINCT static void slowly(void)
{
	touch_pages(500, 0.1);
}

DISTINCT static void quickly(void)
{
	touch_pages(30000, 0);
}

int main(void)
{
	slowly();
	quickly();
	return 0;
}
