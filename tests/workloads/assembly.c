/* assembly WAY: main() calls a function of that name, which keeps a library's assembly busy. */
#include <cblas.h>
#include <gmp.h>
#include <openssl/sha.h>
#include <string.h>
#include <zstd.h>

#include "burn.h"

enum {
	N = 300
};

static double a[N * N], b[N * N], c[N * N];
static unsigned char text[1 << 16], packed[1 << 17];

DISTINCT static void matrices(void)
{
	cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, b, N, 0, c, N);
	cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, (float *)a, N,
		    (float *)b, N, 0, (float *)c, N);
}

DISTINCT static void numbers(void)
{
	mpz_t number, root;

	mpz_inits(number, root, NULL);
	mpz_fac_ui(number, 5000);
	mpz_sqrt(root, number);
	mpz_gcd(root, root, number);
	mpz_clears(number, root, NULL);
}

DISTINCT static void hashes(void)
{
	SHA1(text, sizeof(text), packed);
	SHA256(text, sizeof(text), packed);
	SHA512(text, sizeof(text), packed);
}

DISTINCT static void unpacking(void)
{
	static size_t size;

	size = size ?: ZSTD_compress(packed, sizeof(packed), text, sizeof(text), 1);
	ZSTD_decompress(text, sizeof(text), packed, size);
}

int main(int argc, char **argv)
{
	static void (*const ways[])(
		void) = { ['m'] = matrices, ['n'] = numbers, ['h'] = hashes, ['u'] = unpacking };

	for (unsigned i = 0, seed = 1; i < sizeof(text); i++)
		text[i] = (unsigned char)((seed = seed * 1664525 + 1013904223) >> 26);
	while (argc > 1 && thread_milliseconds() < 600)
		ways[(int)*argv[1]]();
	return 0;
}
