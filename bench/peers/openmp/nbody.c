// The acceleration of each of n bodies under the gravity of all.
#include <math.h>

#include "peer.h"
#include "vectors.h"

static int n;
static float *out, *x, *y, *z, *mass, softening;

static void run(void) {
#pragma omp parallel for schedule(static)
	for (int i = 0; i < n; i++) {
		float px = x[i], py = y[i], pz = z[i], ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
		for (int j = 0; j < n; j++) {
			float dx = x[j] - px, dy = y[j] - py, dz = z[j] - pz;
			float r = 1 / sqrtf(softening + dx * dx + dy * dy + dz * dz);
			float f = mass[j] * r * r * r;
			ax += f * dx, ay += f * dy, az += f * dz;
		}
		out[3 * i] = ax, out[3 * i + 1] = ay, out[3 * i + 2] = az;
	}
}

static void save(void) { peer_output("out", out, 3 * n * sizeof(float)); }

int main(void) {
	n = peer_int("n");
	softening = peer_float("softening");
	size_t bytes = n * sizeof(float);
	out = peer_alloc(3 * bytes);
	x = peer_input("x", bytes), y = peer_input("y", bytes), z = peer_input("z", bytes);
	mass = peer_input("mass", bytes);
	return peer_serve(peer_wall_ms, run, save);
}
