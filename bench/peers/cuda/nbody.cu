// The acceleration of each of n bodies, a multiple of 8, under the gravity of all. A thread for
// each body would leave most of a large GPU idle, so a warp takes a few bodies and its lanes share
// out the others. How few, and the block size, are tuned at the start.
#include "peer.cuh"

static int n, threads = 256;
static float *out, *x, *y, *z, *mass, softening;

template <int BODIES>
__global__ void gravity(float *__restrict__ out, const float *__restrict__ x, const float *__restrict__ y,
	const float *__restrict__ z, const float *__restrict__ mass, float softening, int n) {
	int first = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * BODIES, lane = threadIdx.x % 32;
	if (first >= n) return;
	float p[BODIES][3], a[BODIES][3] = {};
	for (int i = 0; i < BODIES; i++) p[i][0] = x[first + i], p[i][1] = y[first + i], p[i][2] = z[first + i];
#pragma unroll 4
	for (int j = lane; j < n; j += 32) {
		float qx = x[j], qy = y[j], qz = z[j], m = mass[j];
		for (int i = 0; i < BODIES; i++) {
			float dx = qx - p[i][0], dy = qy - p[i][1], dz = qz - p[i][2];
			float r = rsqrtf(softening + dx * dx + dy * dy + dz * dz), f = m * r * r * r;
			a[i][0] += f * dx, a[i][1] += f * dy, a[i][2] += f * dz;
		}
	}
	for (int i = 0; i < BODIES; i++)
		for (int k = 0; k < 3; k++) {
			for (int offset = 16; offset > 0; offset /= 2) a[i][k] += __shfl_xor_sync(~0u, a[i][k], offset);
			if (lane == 0) out[3 * (first + i) + k] = a[i][k];
		}
}

template <int BODIES> void launch() {
	gravity<BODIES><<<(n / BODIES * 32 + threads - 1) / threads, threads>>>(out, x, y, z, mass, softening, n);
}

static void (*variant)();
static void run() { variant(); }
static void save() { peer_device_output("out", out, 3 * n); }

int main() {
	n = peer_int("n");
	softening = peer_float("softening");
	out = peer_device_alloc<float>(3 * n);
	x = peer_device_input<float>("x", n), y = peer_device_input<float>("y", n), z = peer_device_input<float>("z", n);
	mass = peer_device_input<float>("mass", n);
	peer_tune(variant, {launch<1>, launch<2>, launch<4>, launch<8>}, run);
	peer_tune(threads, {64, 128, 256, 512}, run);
	return peer_serve(peer_busy_ms, run, save);
}
