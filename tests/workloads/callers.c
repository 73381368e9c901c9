/*
 * callers PARSE RENDER [SLEEP]: so many milliseconds of CPU time in checksum() under parse(), and
 * under render(), and then of sleep in rest(). -DCHECKSUM=ALWAYS_INLINE or -DSTIR=DISTINCT changes
 * what is inlined.
 */
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

#ifndef CHECKSUM
#define CHECKSUM DISTINCT static
#endif
#ifndef STIR
#define STIR ALWAYS_INLINE
#endif

STIR void stir(double milliseconds)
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

DISTINCT static int rest(double milliseconds)
{
	return usleep((useconds_t)(1000 * milliseconds));
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	parse(strtod(argv[1], NULL));
	render(strtod(argv[2], NULL));
	return argc > 3 ? rest(strtod(argv[3], NULL)) : 0;
}
