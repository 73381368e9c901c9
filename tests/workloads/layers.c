/*
 * layers: page faults in known numbers, for a recording of every one.
 *
 *   main > parse_head > guard > touch   100      main > render > guard > touch   400
 *   main > parse_body > touch           200      main > render > touch           800
 *
 * guard is inlined.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

static volatile char *memory;
static long page;

DISTINCT static void touch(int pages)
{
	for (; pages; pages--, memory += page)
		*memory = 1;
}

ALWAYS_INLINE void guard(int pages)
{
	touch(pages);
}

DISTINCT static void parse_head(void)
{
	guard(100);
}

DISTINCT static void parse_body(void)
{
	touch(200);
}

DISTINCT static void render(void)
{
	guard(400);
	touch(800);
}

DISTINCT int main(void)
{
	page = sysconf(_SC_PAGESIZE);
	void *all = mmap(NULL, 1500 * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (all == MAP_FAILED)
		return 1;
	madvise(all, 1500 * page, MADV_NOHUGEPAGE);
	memory = all;
	parse_head();
	parse_body();
	render();
	return 0;
}
