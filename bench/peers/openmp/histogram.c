// The occurrences of each byte among n, a multiple of 16.
#include <stdint.h>

#include "peer.h"

static long n;
static const uint8_t *data;
static uint32_t counts[256];

static void run(void) {
	const uint8_t *restrict bytes = data;
	memset(counts, 0, sizeof counts);
#pragma omp parallel for schedule(static) reduction(+ : counts)
	for (long i = 0; i < n; i += 16)
		for (int j = 0; j < 16; j++) counts[bytes[i + j]]++;
}

static void save(void) { peer_output("out", counts, sizeof counts); }

int main(void) {
	n = peer_int("n");
	data = peer_input("data", n);
	return peer_serve(peer_wall_ms, run, save);
}
