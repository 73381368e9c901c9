// usage: ledger MILLISECONDS. Nearly all of its time is in library code that is inlined into
// checksum() and tally(), which are themselves inlined into main().
#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <vector>

#include "burn.h"

ALWAYS_INLINE unsigned long checksum(const std::vector<unsigned long> &values)
{
	return std::accumulate(values.begin(), values.end(), 1UL, std::multiplies<>());
}

ALWAYS_INLINE unsigned long tally(const std::vector<unsigned long> &values, unsigned long wanted)
{
	return static_cast<unsigned long>(std::count(values.begin(), values.end(), wanted));
}

int main(int argc, char **argv)
{
	std::vector<unsigned long> values(100000, 3);

	while (argc > 1 && thread_milliseconds() < std::strtod(argv[1], nullptr)) {
		values[0] = checksum(values);
		values[1] = tally(values, values[0]);
	}
	return values[1] > values.size();
}
