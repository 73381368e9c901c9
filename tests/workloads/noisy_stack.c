/* noisy_stack: for 100 ms, keeps refilling a large frame with bytes that compress only a little. */
#include <stdint.h>
#include <time.h>

int main(void)
{
	volatile uint64_t frame[8000] = { 0 };
	uint64_t state = 1;

	while (clock() < CLOCKS_PER_SEC / 10)
		for (int i = 0; i < 8000; i++) {
			state ^= state << 13;
			state ^= state >> 7;
			state ^= state << 17;
			frame[i] = state & 0x3f3f3f3f3f3f3f3f;
		}
	return frame[0] == 1;
}
