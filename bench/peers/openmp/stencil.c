// The mean of each inner cell of an n by n grid and its four neighbours.
#include "peer.h"
#include "vectors.h"

static long n;
static float *out, *in;

static void stencil(float *restrict out, const float *restrict in, long n) {
#pragma omp parallel for schedule(static)
	for (long row = 1; row < n - 1; row++) {
#pragma omp simd
		for (long i = row * n + 1; i < (row + 1) * n - 1; i++)
			out[i] = 0.2f * (in[i - n] + in[i - 1] + in[i] + in[i + 1] + in[i + n]);
	}
}

static void run(void) { stencil(out, in, n); }
static void save(void) { peer_output("out", out, n * n * sizeof(float)); }

int main(void) {
	n = peer_int("n");
	out = peer_alloc(n * n * sizeof(float));
	in = peer_input("in", n * n * sizeof(float));
	return peer_serve(peer_wall_ms, run, save);
}
