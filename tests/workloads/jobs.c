/*
 * jobs ROUNDS: two jobs call one recursion of 1 KB frames. import_job() goes down at once and does
 * three quarters of the work; export_job() goes deeper step by step.
 */
#include <stdlib.h>

#include "burn.h"

DISTINCT static void walk(int depth, double milliseconds)
{
	volatile double frame[125];

	frame[0] = milliseconds;
	if (depth)
		walk(depth - 1, milliseconds);
	else
		burn(milliseconds);
	frame[1] = frame[0];
}

DISTINCT static void import_job(void)
{
	walk(100, 30);
}

DISTINCT static void export_job(void)
{
	for (int depth = 0; depth <= 100; depth += 10)
		walk(depth, depth < 100 ? 0.4 : 5);
}

int main(int argc, char **argv)
{
	for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 1; round > 0; round--) {
		import_job();
		export_job();
	}
	return 0;
}
