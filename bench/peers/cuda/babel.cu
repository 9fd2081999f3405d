// BabelStream's five kernels on arrays of REAL, whose length is a multiple of four.
// Each thread moves 16 bytes at a time. The block size and the grid are tuned at the start.
#include "peer.cuh"
#include "periodic.h"

constexpr int WIDTH = 16 / sizeof(REAL);
struct alignas(16) Pack {
	REAL v[WIDTH];
};

static long n, results, period;
static REAL *out, *x, *y, scalar;
static int threads = 256, rounds = 1;

enum Op { COPY, MUL, ADD, TRIAD };

template <Op op>
__global__ void each(Pack *__restrict__ out, const Pack *__restrict__ x, const Pack *__restrict__ y, REAL s, long packs) {
	long i = blockIdx.x * (long)blockDim.x + threadIdx.x;
	if (i >= packs) return;
	Pack a = x[i], b = op >= ADD ? y[i] : a, o;
	for (int k = 0; k < WIDTH; k++)
		o.v[k] = op == COPY ? a.v[k] : op == MUL ? s * a.v[k] : op == ADD ? a.v[k] + b.v[k] : a.v[k] + s * b.v[k];
	out[i] = o;
}

__device__ REAL warp_sum(REAL v) {
	for (int offset = 16; offset > 0; offset /= 2) v += __shfl_xor_sync(~0u, v, offset);
	return v;
}

__global__ void dot(REAL *out, const Pack *__restrict__ x, const Pack *__restrict__ y, long packs) {
	__shared__ REAL warps[32];
	REAL sum = 0;
	for (long i = blockIdx.x * (long)blockDim.x + threadIdx.x; i < packs; i += gridDim.x * (long)blockDim.x) {
		Pack a = x[i], b = y[i];
		for (int k = 0; k < WIDTH; k++) sum += a.v[k] * b.v[k];
	}
	sum = warp_sum(sum);
	if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
	__syncthreads();
	if (threadIdx.x < 32) {
		sum = warp_sum(threadIdx.x < blockDim.x / 32 ? warps[threadIdx.x] : 0);
		if (threadIdx.x == 0) atomicAdd(out, sum);
	}
}

static int blocks() { return (n / WIDTH + threads * rounds - 1) / (threads * rounds); }

template <Op op> void run_each() { each<op><<<blocks(), threads>>>((Pack *)out, (Pack *)x, (Pack *)y, scalar, n / WIDTH); }

static void run_dot() {
	cudaMemsetAsync(out, 0, sizeof(REAL));
	dot<<<blocks(), threads>>>(out, (Pack *)x, (Pack *)y, n / WIDTH);
}

static void *move(void *dst, const void *src, size_t bytes) {
	PEER_CHECK(cudaMemcpy(dst, src, bytes, cudaMemcpyDefault));
	return dst;
}

static void save() { periodic_output("out", out, results * sizeof(REAL), period, move); }

int main() {
	const char *op = peer_string("op");
	void (*run)() = !strcmp(op, "copy") ? run_each<COPY> : !strcmp(op, "mul") ? run_each<MUL>
		: !strcmp(op, "add") ? run_each<ADD> : !strcmp(op, "triad") ? run_each<TRIAD> : run_dot;
	n = peer_int("n");
	results = run == run_dot ? 1 : n;
	scalar = peer_float("scalar");
	out = peer_device_alloc<REAL>(results);
	x = peer_device_alloc<REAL>(n), y = peer_device_alloc<REAL>(n);
	period = peer_int("period") * sizeof(REAL);
	periodic_input("x", x, n * sizeof(REAL), period, move);
	periodic_input("y", y, n * sizeof(REAL), period, move);

	if (run == run_dot) peer_tune(rounds, {2, 4, 8, 16, 32, 64, 128}, run);
	peer_tune(threads, {128, 256, 512, 1024}, run);
	return peer_serve(peer_busy_ms, run, save);
}
