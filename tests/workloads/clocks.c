/* clocks MILLISECONDS: reads the clock through the vDSO for that much CPU time. */
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
	const long milliseconds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	struct timespec now;

	while (clock() / (CLOCKS_PER_SEC / 1000) < milliseconds)
		for (int i = 0; i < 100000; i++)
			clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return 0;
}
