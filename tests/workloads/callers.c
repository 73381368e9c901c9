/*
 * callers PARSE RENDER [SLEEP]: so many milliseconds of CPU time in checksum() under parse(), and
 * under render(), and then of sleep. -DCHECKSUM=ALWAYS_INLINE inlines that function.
 */
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

#ifndef CHECKSUM
#define CHECKSUM DISTINCT static
#endif

ALWAYS_INLINE void stir(double milliseconds)
{
	burn(milliseconds);
}

CHECKSUM void checksum(double milliseconds)
{
	stir(milliseconds);
}

DISTINCT static void parse(double milliseconds)
{
	checksum(milliseconds);
}

DISTINCT static void render(double milliseconds)
{
	checksum(milliseconds);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	parse(strtod(argv[1], NULL));
	render(strtod(argv[2], NULL));
	return argc > 3 ? usleep((useconds_t)(1000 * strtod(argv[3], NULL))) : 0;
}
