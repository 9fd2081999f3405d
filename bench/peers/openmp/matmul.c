// The product of two n by n matrices, in packed tiles, with a patch of each tile in registers.
#include "peer.h"
#include "vectors.h"

enum { TILE = 128, DEPTH = 128, VECTORS = 2, ROWS = VECTOR_FLOATS / 2, COLS = VECTORS * VECTOR_FLOATS };

typedef float vector __attribute__((vector_size(VECTOR_FLOATS * sizeof(float))));

static long n;
static float *c, *a, *b;

// add_patch adds the product of ROWS rows of a tile of a and a panel of b to a patch of sums.
static inline void add_patch(float (*sums)[TILE], int col, float (*as)[DEPTH], vector (*panel)[VECTORS]) {
	vector sum[ROWS][VECTORS] = {0};
	for (int k = 0; k < DEPTH; k++)
		for (int i = 0; i < ROWS; i++)
			for (int j = 0; j < VECTORS; j++) sum[i][j] += as[i][k] * panel[k][j];
	for (int i = 0; i < ROWS; i++)
		for (int j = 0; j < VECTORS; j++) ((vector *)&sums[i][col])[j] += sum[i][j];
}

static void run(void) {
#pragma omp parallel for collapse(2) schedule(dynamic)
	for (long top = 0; top < n; top += TILE)
		for (long left = 0; left < n; left += TILE) {
			_Alignas(64) float sums[TILE][TILE] = {0}, as[TILE][DEPTH];
			vector bs[TILE / COLS][DEPTH][VECTORS];
			for (long k0 = 0; k0 < n; k0 += DEPTH) {
				for (int i = 0; i < TILE; i++) memcpy(as[i], &a[(top + i) * n + k0], sizeof as[i]);
				for (int k = 0; k < DEPTH; k++)
					for (int j = 0; j < TILE; j += COLS) memcpy(bs[j / COLS][k], &b[(k0 + k) * n + left + j], sizeof bs[0][0]);
				for (int j = 0; j < TILE; j += COLS)
					for (int i = 0; i < TILE; i += ROWS) add_patch(&sums[i], j, &as[i], bs[j / COLS]);
			}
			for (int i = 0; i < TILE; i++) memcpy(&c[(top + i) * n + left], sums[i], sizeof sums[i]);
		}
}

static void save(void) { peer_output("out", c, n * n * sizeof(float)); }

int main(void) {
	n = peer_int("n");
	size_t bytes = n * n * sizeof(float);
	c = peer_alloc(bytes), a = peer_input("a", bytes), b = peer_input("b", bytes);
	return peer_serve(peer_wall_ms, run, save);
}
