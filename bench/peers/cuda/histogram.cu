// The occurrences of each byte among n, a multiple of 16. Each block counts in shared memory.
// The grid and the block size are tuned at the start.
#include "peer.cuh"

static long n;
static unsigned char *data;
static unsigned *counts;
static int blocks, threads = 256;

__global__ void histogram(unsigned *counts, const uint4 *__restrict__ data, long packs) {
	__shared__ unsigned local[256];
	for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) local[bin] = 0;
	__syncthreads();
	for (long i = blockIdx.x * (long)blockDim.x + threadIdx.x; i < packs; i += gridDim.x * (long)blockDim.x) {
		uint4 pack = data[i];
		unsigned words[] = {pack.x, pack.y, pack.z, pack.w};
		for (int k = 0; k < 16; k++) atomicAdd(&local[words[k / 4] >> k % 4 * 8 & 255], 1);
	}
	__syncthreads();
	for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&counts[bin], local[bin]);
}

static void run() {
	cudaMemsetAsync(counts, 0, 256 * sizeof(unsigned));
	histogram<<<blocks, threads>>>(counts, (uint4 *)data, n / 16);
}

static void save() { peer_device_output("out", counts, 256); }

int main() {
	n = peer_int("n");
	counts = peer_device_alloc<unsigned>(256), data = peer_device_input<unsigned char>("data", n);
	int processors;
	PEER_CHECK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
	peer_tune(blocks, {2 * processors, 4 * processors, 8 * processors, 16 * processors, 32 * processors}, run);
	peer_tune(threads, {128, 256, 512, 1024}, run);
	return peer_serve(peer_busy_ms, run, save);
}
