/* loops ROUNDS: nearly all its time goes to divisions, which are inlined into a loop. */
#include <stdlib.h>
#include <string.h>

enum {
	COUNT = 100000
};

static volatile long sink;

/* Some CPUs give all of a division's samples to the next instruction, which must lie here too. */
static inline long scale(long value, long by)
{
	return (value * 3 / (by | 1) ^ by) / (by | 3) ^ by;
}

__attribute__((noinline)) static void work(long *values, long rounds)
{
	for (long round = 0; round < rounds; round++) {
		long sum = 1;

		for (long i = 0; i < COUNT; i++)
			sum += scale(values[i] + sum, round);
		memset(values, (int)round, COUNT * sizeof(*values));
		sink = sum;
	}
}

int main(int argc, char **argv)
{
	static long values[COUNT];

	work(values, argc > 1 ? strtol(argv[1], NULL, 10) : 0);
	return 0;
}
