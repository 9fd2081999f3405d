// The kernels of bench/plain that arithmetic limits, in plain ISPC.
#include "dialect.h"

struct V3 { float x, y, z; };
struct D3 { double x, y, z; };
struct Point { double e, xs[5]; };

static const U int cx[19] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
static const U int cy[19] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
static const U int cz[19] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};
static const U float wq[19] = {1.f / 3, 1.f / 18, 1.f / 18, 1.f / 18, 1.f / 18, 1.f / 18, 1.f / 18, 1.f / 36, 1.f / 36, 1.f / 36,
							   1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

FN void collide(float f[19], U float omega) {
	float rho = 0, ux = 0, uy = 0, uz = 0;
	for (U int q = 0; q < 19; q++) rho += f[q], ux += cx[q] * f[q], uy += cy[q] * f[q], uz += cz[q] * f[q];
	ux /= rho, uy /= rho, uz /= rho;
	float usq = 1.5f * (ux * ux + uy * uy + uz * uz);
	for (U int q = 0; q < 19; q++) {
		float cu = 3 * (cx[q] * ux + cy[q] * uy + cz[q] * uz);
		float feq = wq[q] * rho * (1 + cu + 0.5f * cu * cu - usq);
		f[q] += omega * (feq - f[q]);
	}
}

export void run_lbm_ghost(float *R dst, const float *R src, U int n, U float omega) {
	U int cells = n * n * n;
	for (U int z = 1; z < n - 1; z++)
		for (U int y = 1; y < n - 1; y++)
			foreach (x = 1 ... n - 1) {
				float f[19];
				for (U int q = 0; q < 19; q++) f[q] = src[q * cells + ((z - cz[q]) * n + y - cy[q]) * n + x - cx[q]];
				collide(f, omega);
				for (U int q = 0; q < 19; q++) dst[q * cells + (z * n + y) * n + x] = f[q];
			}
}

GRID3(lbm_periodic, n, n, n, (float *R dst, const float *R src, U int n, U float omega), (dst, src, n, omega)) {
	U int cells = n * n * n;
	float f[19];
	for (U int q = 0; q < 19; q++) f[q] = src[q * cells + ((z - cz[q] + n) % n * n + (y - cy[q] + n) % n) * n + (x - cx[q] + n) % n];
	collide(f, omega);
	for (U int q = 0; q < 19; q++) dst[q * cells + (z * n + y) * n + x] = f[q];
}

FN V3 v3(float x, float y, float z) {
	V3 r = {x, y, z};
	return r;
}
FN V3 add(V3 a, V3 b) { return v3(a.x + b.x, a.y + b.y, a.z + b.z); }
FN V3 scale(V3 a, float s) { return v3(a.x * s, a.y * s, a.z * s); }
FN float dot(V3 a, V3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
FN V3 cross(V3 a, V3 b) { return v3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x); }

FN V3 gather(const V3 *R f, U int g, float x, float y, float z) {
	int i = x, j = y, k = z;
	float fx = x - i, fy = y - j, fz = z - k;
	float wx[2] = {1 - fx, fx}, wy[2] = {1 - fy, fy}, wz[2] = {1 - fz, fz};
	V3 r = {0, 0, 0};
	for (U int c = 0; c < 2; c++)
		for (U int b = 0; b < 2; b++)
			for (U int a = 0; a < 2; a++) r = add(r, scale(f[((k + c) * g + j + b) * g + i + a], wx[a] * wy[b] * wz[c]));
	return r;
}

FN float wrap(float x, U float l) {
	if (x < 0) x += l;
	if (x >= l) x -= l;
	return x;
}

GRID(push, n,
	 (U int n, float *R px, float *R py, float *R pz, float *R ux, float *R uy, float *R uz, const V3 *R e, const V3 *R b, U int g, U float qm,
	  U float dt),
	 (n, px, py, pz, ux, uy, uz, e, b, g, qm, dt)) {
	U float l = g - 1, h = 0.5f * qm * dt;
	float x = px[i], y = py[i], z = pz[i];
	V3 E = gather(e, g, x, y, z), B = gather(b, g, x, y, z);
	V3 um = add(v3(ux[i], uy[i], uz[i]), scale(E, h));
	V3 tv = scale(B, h / sqrt(1 + dot(um, um)));
	V3 sv = scale(tv, 2 / (1 + dot(tv, tv)));
	V3 u = add(add(um, cross(add(um, cross(um, tv)), sv)), scale(E, h));
	float s = dt / sqrt(1 + dot(u, u));
	ux[i] = u.x, uy[i] = u.y, uz[i] = u.z;
	px[i] = wrap(x + u.x * s, l), py[i] = wrap(y + u.y * s, l), pz[i] = wrap(z + u.z * s, l);
}

GRID(lj, n, (U int n, D3 *R force, const D3 *R pos, const int *R count, const int *R neigh, U int si, U int sk, U double cut2),
	 (n, force, pos, count, neigh, si, sk, cut2)) {
	D3 p = pos[i], f = {0, 0, 0};
	for (int k = 0, end = count[i]; k < end; k++) {
		D3 o = pos[neigh[i * si + k * sk]];
		double dx = p.x - o.x, dy = p.y - o.y, dz = p.z - o.z;
		double r2 = dx * dx + dy * dy + dz * dz;
		if (r2 < cut2) {
			double s2 = 1 / r2;
			double s6 = s2 * s2 * s2;
			double c = 48 * s6 * (s6 - 0.5d) * s2;
			f.x += dx * c, f.y += dy * c, f.z += dz * c;
		}
	}
	force[i] = f;
}

// ISPC's library has no erf. This is formula 7.1.26 of Abramowitz and Stegun, whose error of 1.5e-7
// is absolute: it does less than Suri's Erf, which is also accurate near zero.
FN float cnd(float x) {
	float a = abs(x * 0.70710678f);
	float t = 1 / (1 + 0.3275911f * a);
	float tail = t * (0.254829592f + t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f)))) * exp(-a * a);
	return x < 0 ? 0.5f * tail : 1 - 0.5f * tail;
}

GRID(bs, n, (U int n, float *R price, const float *R spot, const float *R strike, const float *R years, const int *R put, U float r, U float v),
	 (n, price, spot, strike, years, put, r, v)) {
	float s = spot[i], k = strike[i], y = years[i];
	float vs = v * sqrt(y);
	float d1 = (log(s / k) + (r + 0.5f * v * v) * y) / vs;
	float d2 = d1 - vs;
	float ke = k * exp(-r * y), n1 = cnd(d1), n2 = cnd(d2);
	if (put[i] != 0)
		price[i] = ke * (1 - n2) - s * (1 - n1);
	else
		price[i] = s * n1 - ke * n2;
}

GRID(bude, n, (U int n, U int m, float *R energy, const V3 *R pose, const V3 *R atom, const float *R charge), (n, m, energy, pose, atom, charge)) {
	V3 p = pose[i];
	float e = 0;
	for (U int j = 0; j < m; j++) {
		V3 d = v3(p.x - atom[j].x, p.y - atom[j].y, p.z - atom[j].z);
		float r = sqrt(dot(d, d) + 0.01f);
		if (r < 2) e += 2 - r;
		e += charge[j] * exp(-0.3f * r) / r;
	}
	energy[i] = e;
}

#define LOW_63 0x7fffffffffffffffull

FN double next(uint64_t &s) {
	s = (2806196910506780709ull * s + 1) & LOW_63;
	return (double)s / 9223372036854775808.0d;
}

FN uint64_t skip(U uint64_t seed, uint64_t n) {
	uint64_t a = 2806196910506780709ull, c = 1, an = 1, cn = 0;
	for (; n > 0; n >>= 1) {
		if (n & 1) an *= a, cn = cn * a + c;
		c *= a + 1;
		a *= a;
	}
	return (an * seed + cn) & LOW_63;
}

FN int search(const Point *R grid, int first, U int n, double e) {
	int lo = 0, hi = n - 1;
	while (hi - lo > 1) {
		int mid = lo + (hi - lo) / 2;
		if (grid[first + mid].e > e)
			hi = mid;
		else
			lo = mid;
	}
	return first + lo;
}

GRID(lookup, n, (U int n, double *R out, const Point *R grid, U int points, const int *R nnuc, const int *R mats, const double *R conc, U int width),
	 (n, out, grid, points, nnuc, mats, conc, width)) {
	uint64_t s = skip(1070, 2 * (uint64_t)i);
	double e = next(s), macro[5] = {0, 0, 0, 0, 0};
	int m = next(s) * 12;
	for (int j = 0, end = nnuc[m]; j < end; j++) {
		int k = search(grid, mats[m * width + j] * points, points, e);
		Point lo = grid[k], hi = grid[k + 1];
		double f = (hi.e - e) / (hi.e - lo.e), share = conc[m * width + j];
		for (U int x = 0; x < 5; x++) macro[x] += share * (hi.xs[x] - f * (hi.xs[x] - lo.xs[x]));
	}
	out[i] = macro[0] + macro[1] + macro[2] + macro[3] + macro[4];
}

GRID2(mandel, n, n, (int *R out, U int n, U int limit), (out, n, limit)) {
	U double step = 2.5d / n;
	U double ci = -1.25d + y * step;
	double cr = -2 + x * step, zr = 0, zi = 0;
	int it = 0;
	while (it < limit && zr * zr + zi * zi <= 4) {
		double t = zr * zr - zi * zi + cr;
		zi = 2 * zr * zi + ci;
		zr = t;
		it++;
	}
	out[y * n + x] = it;
}
