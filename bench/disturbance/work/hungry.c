/* For each line of input, follows a million random links through 12 MB, and prints a line. */
#include <stdint.h>
#include <stdio.h>

enum {
	LINES = (12 << 20) / 64,
	STEPS = 1000000
};

static struct {
	_Alignas(64) uint32_t next;
} lines[LINES];

int main(void)
{
	uint64_t seed = 1;
	uint32_t at = 0;

	for (uint32_t i = 1; i < LINES; i++) {
		seed = seed * 6364136223846793005U + 1442695040888963407U;
		const uint32_t before = (uint32_t)(seed >> 33) % i;

		lines[i].next = lines[before].next;
		lines[before].next = i;
	}
	while (getchar() != EOF) {
		for (int i = 0; i < STEPS; i++)
			at = lines[at].next;
		printf("%u\n", at);
		fflush(stdout);
	}
	return 0;
}
