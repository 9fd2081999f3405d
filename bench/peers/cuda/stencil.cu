// The mean of each inner cell of an n by n grid and its four neighbours. A thread walks down
// a column and keeps it in registers. The length of the walk and the block size are tuned at the start.
#include "peer.cuh"

static int n, threads = 256;
static float *out, *in;

template <int ROWS> __global__ void stencil(float *__restrict__ out, const float *__restrict__ in, int n) {
	int col = blockIdx.x * blockDim.x + threadIdx.x, first = blockIdx.y * ROWS + 1;
	if (col < 1 || col >= n - 1) return;
	float column[ROWS + 2];
#pragma unroll
	for (int r = 0; r < ROWS + 2; r++) column[r] = in[min(first - 1 + r, n - 1) * n + col];
#pragma unroll
	for (int r = 0; r < ROWS; r++) {
		int i = (first + r) * n + col;
		if (first + r < n - 1) out[i] = 0.2f * (column[r] + in[i - 1] + column[r + 1] + in[i + 1] + column[r + 2]);
	}
}

template <int ROWS> void launch() {
	stencil<ROWS><<<dim3((n + threads - 1) / threads, (n - 2 + ROWS - 1) / ROWS), threads>>>(out, in, n);
}

static void (*variant)();
static void run() { variant(); }
static void save() { peer_device_output("out", out, n * n); }

int main() {
	n = peer_int("n");
	out = peer_device_alloc<float>(n * n), in = peer_device_input<float>("in", n * n);
	peer_tune(variant, {launch<1>, launch<2>, launch<4>, launch<8>, launch<16>}, run);
	peer_tune(threads, {128, 256, 512}, run);
	return peer_serve(peer_busy_ms, run, save);
}
