// Per-item helpers shared by openmp.c and cuda.cu, as in bench/plain. FN and TABLE are their qualifiers.
#include <math.h>
#include <stdint.h>
#define R __restrict__
typedef struct {
	float x, y, z;
} V3;
typedef struct {
	double x, y, z;
} D3;
typedef struct {
	double e, xs[5];
} Point;
typedef struct {
	double w[5];
} W5;
TABLE int cx[19] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0},
		  cy[19] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1},
		  cz[19] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};
TABLE float wq[19] = {1.f / 3,	1.f / 18, 1.f / 18, 1.f / 18, 1.f / 18, 1.f / 18, 1.f / 18, 1.f / 36, 1.f / 36, 1.f / 36,
					  1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};
FN void collide(float *f, float omega) {
	float rho = 0, ux = 0, uy = 0, uz = 0;
	for (int q = 0; q < 19; q++) {
		rho += f[q];
		ux += cx[q] * f[q];
		uy += cy[q] * f[q];
		uz += cz[q] * f[q];
	}
	ux /= rho;
	uy /= rho;
	uz /= rho;
	float usq = 1.5f * (ux * ux + uy * uy + uz * uz);
	for (int q = 0; q < 19; q++) {
		float cu = 3 * (cx[q] * ux + cy[q] * uy + cz[q] * uz), feq = wq[q] * rho * (1 + cu + 0.5f * cu * cu - usq);
		f[q] += omega * (feq - f[q]);
	}
}
FN V3 v3(float x, float y, float z) {
	V3 r = {x, y, z};
	return r;
}
FN V3 add(V3 a, V3 b) { return v3(a.x + b.x, a.y + b.y, a.z + b.z); }
FN V3 sub(V3 a, V3 b) { return v3(a.x - b.x, a.y - b.y, a.z - b.z); }
FN V3 scale(V3 a, float s) { return v3(a.x * s, a.y * s, a.z * s); }
FN float dot(V3 a, V3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
FN V3 cross(V3 a, V3 b) { return v3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x); }
FN V3 gather(const V3 *R f, int g, float x, float y, float z) {
	int i = x, j = y, k = z;
	float fx = x - i, fy = y - j, fz = z - k, wx[2] = {1 - fx, fx}, wy[2] = {1 - fy, fy}, wz[2] = {1 - fz, fz};
	V3 r = {0, 0, 0};
	for (int c = 0; c < 2; c++)
		for (int b = 0; b < 2; b++)
			for (int a = 0; a < 2; a++) r = add(r, scale(f[((k + c) * g + j + b) * g + i + a], wx[a] * wy[b] * wz[c]));
	return r;
}
FN float wrap(float x, float l) {
	if (x < 0) x += l;
	if (x >= l) x -= l;
	return x;
}
FN float cnd(float x) { return 0.5f * (1 + erff(x * 0.70710678f)); }
FN double next(uint64_t *s) {
	*s = (2806196910506780709ull * *s + 1) & (~0ull >> 1);
	return (double)*s / 9223372036854775808.0;
}
FN uint64_t skip(uint64_t seed, uint64_t n) {
	uint64_t a = 2806196910506780709ull, c = 1, an = 1, cn = 0;
	for (; n > 0; n >>= 1) {
		if (n & 1) {
			an *= a;
			cn = cn * a + c;
		}
		c *= a + 1;
		a *= a;
	}
	return (an * seed + cn) & (~0ull >> 1);
}
FN int search(const Point *g, int n, double e) {
	int lo = 0, hi = n - 1;
	while (hi - lo > 1) {
		int mid = lo + (hi - lo) / 2;
		if (g[mid].e > e)
			hi = mid;
		else
			lo = mid;
	}
	return lo;
}
