// The product of two n by n matrices, n a multiple of 128. A block stages slabs of both in shared
// memory, and each thread keeps 8 by 8 sums in registers, as four squares that avoid bank conflicts.
// The depth of a slab is tuned at the start.
#include "peer.cuh"

constexpr int TILE = 128, THREADS = 256;

static int n;
static float *c, *a, *b;

__device__ float4 &four(const float &first) { return (float4 &)first; }

template <int DEPTH>
__global__ void __launch_bounds__(THREADS, 2)
	matmul(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b, int n) {
	__shared__ alignas(16) float as[DEPTH][TILE], bs[DEPTH][TILE];
	int top = blockIdx.y * TILE, left = blockIdx.x * TILE, row = threadIdx.x / 16 * 4, col = threadIdx.x % 16 * 4;
	alignas(16) float sum[8][8] = {}, x[8], y[8];
	for (int k0 = 0; k0 < n; k0 += DEPTH) {
#pragma unroll
		for (int round = 0; round < DEPTH * TILE / 4 / THREADS; round++) {
			int i = round * THREADS + threadIdx.x, r = i / 2 % TILE, k = i / (2 * TILE) * 8 + i % 2 * 4;
			float4 v = four(a[(top + r) * n + k0 + k]);
			as[k][r] = v.x, as[k + 1][r] = v.y, as[k + 2][r] = v.z, as[k + 3][r] = v.w;
			four(bs[4 * i / TILE][4 * i % TILE]) = four(b[(k0 + 4 * i / TILE) * n + left + 4 * i % TILE]);
		}
		__syncthreads();
#pragma unroll
		for (int k = 0; k < DEPTH; k++) {
			four(x[0]) = four(as[k][row]), four(x[4]) = four(as[k][row + 64]);
			four(y[0]) = four(bs[k][col]), four(y[4]) = four(bs[k][col + 64]);
			for (int i = 0; i < 8; i++)
				for (int j = 0; j < 8; j++) sum[i][j] += x[i] * y[j];
		}
		__syncthreads();
	}
	for (int i = 0; i < 8; i++)
		for (int half = 0; half < 2; half++)
			four(c[(top + row + i / 4 * 64 + i % 4) * n + left + col + half * 64]) = four(sum[i][4 * half]);
}

template <int DEPTH> void launch() { matmul<DEPTH><<<dim3(n / TILE, n / TILE), THREADS>>>(c, a, b, n); }

static void (*variant)();
static void run() { variant(); }
static void save() { peer_device_output("out", c, n * n); }

int main() {
	n = peer_int("n");
	c = peer_device_alloc<float>(n * n);
	a = peer_device_input<float>("a", n * n), b = peer_device_input<float>("b", n * n);
	peer_tune(variant, {launch<8>, launch<16>, launch<32>}, run);
	return peer_serve(peer_busy_ms, run, save);
}
