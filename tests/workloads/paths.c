/* paths BITS COUNT: takes COUNT paths of left() and right(), with a page fault at each end. */
#include <stdlib.h>
#include <sys/mman.h>

#include "burn.h"

static volatile char *page;

DISTINCT static void fault(void)
{
	madvise((void *)page, 1, MADV_DONTNEED);
	*page = 1;
}

static void left(int bits, int path);
static void right(int bits, int path);

ALWAYS_INLINE void go_on(int bits, int path)
{
	if (bits)
		(path & 1 ? right : left)(bits - 1, path >> 1);
	else
		fault();
}

DISTINCT static void left(int bits, int path)
{
	go_on(bits, path);
}

DISTINCT static void right(int bits, int path)
{
	go_on(bits, path);
}

int main(int count, char **words)
{
	if (count != 3)
		return 2;
	page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int path = atoi(words[2]); path-- > 0;)
		go_on(atoi(words[1]), path);
	return 0;
}
