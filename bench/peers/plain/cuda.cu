// The kernels of bench/plain in plain CUDA C++.
#define FN __device__ inline
#define TABLE __device__ const
#include "physics.h"
#define ATOMIC(p, v) atomicAdd(&p, v)

__global__ void lbm_ghost(float *R dst, const float *R src, int n, float omega) {
	int x = blockIdx.x * blockDim.x + threadIdx.x + 1, y = blockIdx.y * blockDim.y + threadIdx.y + 1, z = blockIdx.z + 1;
	if (x < n - 1 && y < n - 1) {
		int cells = n * n * n;
		float f[19];
		for (int q = 0; q < 19; q++) f[q] = src[q * cells + ((z - cz[q]) * n + y - cy[q]) * n + x - cx[q]];
		collide(f, omega);
		for (int q = 0; q < 19; q++) dst[q * cells + (z * n + y) * n + x] = f[q];
	}
}
void run_lbm_ghost(float *R dst, const float *R src, int n, float omega) {
	lbm_ghost<<<dim3(((n - 1 - 1) + 31) / 32, ((n - 1 - 1) + 7) / 8, (n - 1 - 1)), dim3(32, 8)>>>(dst, src, n, omega);
}

__global__ void lbm_periodic(float *R dst, const float *R src, int n, float omega) {
	int x = blockIdx.x * blockDim.x + threadIdx.x + 0, y = blockIdx.y * blockDim.y + threadIdx.y + 0, z = blockIdx.z + 0;
	if (x < n && y < n) {
		int cells = n * n * n;
		float f[19];
		for (int q = 0; q < 19; q++) {
			int xs = (x - cx[q] + n) % n, ys = (y - cy[q] + n) % n, zs = (z - cz[q] + n) % n;
			f[q] = src[q * cells + (zs * n + ys) * n + xs];
		}
		collide(f, omega);
		for (int q = 0; q < 19; q++) dst[q * cells + (z * n + y) * n + x] = f[q];
	}
}
void run_lbm_periodic(float *R dst, const float *R src, int n, float omega) {
	lbm_periodic<<<dim3(((n - 0) + 31) / 32, ((n - 0) + 7) / 8, (n - 0)), dim3(32, 8)>>>(dst, src, n, omega);
}

__global__ void push(int n, float *R px, float *R py, float *R pz, float *R ux, float *R uy, float *R uz, const V3 *R e, const V3 *R b,
					 int g, float qm, float dt) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) {
		float l = g - 1, h = 0.5f * qm * dt, x = px[i], y = py[i], z = pz[i];
		V3 E = gather(e, g, x, y, z), B = gather(b, g, x, y, z), um = add(v3(ux[i], uy[i], uz[i]), scale(E, h));
		V3 tv = scale(B, h / sqrtf(1 + dot(um, um))), sv = scale(tv, 2 / (1 + dot(tv, tv)));
		V3 u = add(add(um, cross(add(um, cross(um, tv)), sv)), scale(E, h));
		float s = dt / sqrtf(1 + dot(u, u));
		ux[i] = u.x;
		uy[i] = u.y;
		uz[i] = u.z;
		px[i] = wrap(x + u.x * s, l);
		py[i] = wrap(y + u.y * s, l);
		pz[i] = wrap(z + u.z * s, l);
	}
}
void run_push(int n, float *R px, float *R py, float *R pz, float *R ux, float *R uy, float *R uz, const V3 *R e, const V3 *R b, int g,
			  float qm, float dt) {
	push<<<(n + 255) / 256, 256>>>(n, px, py, pz, ux, uy, uz, e, b, g, qm, dt);
}

__global__ void deposit(int n, const float *R px, const float *R py, const float *R pz, const float *R ux, const float *R uy,
						const float *R uz, float *R rho, V3 *R cur, int g, float q) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) {
		float x = px[i], y = py[i], z = pz[i];
		V3 u = v3(ux[i], uy[i], uz[i]), v = scale(u, 1 / sqrtf(1 + dot(u, u)));
		int ix = x, j = y, k = z;
		float fx = x - ix, fy = y - j, fz = z - k, wx[2] = {1 - fx, fx}, wy[2] = {1 - fy, fy}, wz[2] = {1 - fz, fz};
		for (int c = 0; c < 2; c++)
			for (int b = 0; b < 2; b++)
				for (int a = 0; a < 2; a++) {
					int at = ((k + c) * g + j + b) * g + ix + a;
					float w = q * wx[a] * wy[b] * wz[c];
					ATOMIC(rho[at], w);
					ATOMIC(cur[at].x, w * v.x);
					ATOMIC(cur[at].y, w * v.y);
					ATOMIC(cur[at].z, w * v.z);
				}
	}
}
void run_deposit(int n, const float *R px, const float *R py, const float *R pz, const float *R ux, const float *R uy, const float *R uz,
				 float *R rho, V3 *R cur, int g, float q) {
	deposit<<<(n + 255) / 256, 256>>>(n, px, py, pz, ux, uy, uz, rho, cur, g, q);
}

__global__ void spmv(int n, double *R y, const int *R ptr, const int *R col, const double *R val, const double *R x) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) {
		double sum = 0;
		for (int k = ptr[i]; k < ptr[i + 1]; k++) sum += val[k] * x[col[k]];
		y[i] = sum;
	}
}
void run_spmv(int n, double *R y, const int *R ptr, const int *R col, const double *R val, const double *R x) {
	spmv<<<(n + 255) / 256, 256>>>(n, y, ptr, col, val, x);
}

__global__ void lj(int n, D3 *R force, const D3 *R pos, const int *R count, const int *R neigh, int si, int sk, double cut2) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) {
		D3 p = pos[i], f = {0, 0, 0};
		for (int k = 0; k < count[i]; k++) {
			D3 o = pos[neigh[i * si + k * sk]];
			double dx = p.x - o.x, dy = p.y - o.y, dz = p.z - o.z, r2 = dx * dx + dy * dy + dz * dz;
			if (r2 < cut2) {
				double s2 = 1 / r2, s6 = s2 * s2 * s2, c = 48 * s6 * (s6 - 0.5) * s2;
				f.x += dx * c;
				f.y += dy * c;
				f.z += dz * c;
			}
		}
		force[i] = f;
	}
}
void run_lj(int n, D3 *R force, const D3 *R pos, const int *R count, const int *R neigh, int si, int sk, double cut2) {
	lj<<<(n + 255) / 256, 256>>>(n, force, pos, count, neigh, si, sk, cut2);
}

__global__ void bs(int n, float *R price, const float *R spot, const float *R strike, const float *R years, const int *R put, float r,
				   float v) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) {
		float s = spot[i], k = strike[i], y = years[i], vs = v * sqrtf(y), d1 = (logf(s / k) + (r + 0.5f * v * v) * y) / vs, d2 = d1 - vs,
			  ke = k * expf(-r * y), n1 = cnd(d1), n2 = cnd(d2);
		if (put[i])
			price[i] = ke * (1 - n2) - s * (1 - n1);
		else
			price[i] = s * n1 - ke * n2;
	}
}
void run_bs(int n, float *R price, const float *R spot, const float *R strike, const float *R years, const int *R put, float r, float v) {
	bs<<<(n + 255) / 256, 256>>>(n, price, spot, strike, years, put, r, v);
}

__global__ void bude(int n, int m, float *R energy, const V3 *R pose, const V3 *R atom, const float *R charge) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) {
		V3 p = pose[i];
		float e = 0;
		for (int j = 0; j < m; j++) {
			V3 d = v3(p.x - atom[j].x, p.y - atom[j].y, p.z - atom[j].z);
			float r = sqrtf(dot(d, d) + 0.01f);
			if (r < 2) e += 2 - r;
			e += charge[j] * expf(-0.3f * r) / r;
		}
		energy[i] = e;
	}
}
void run_bude(int n, int m, float *R energy, const V3 *R pose, const V3 *R atom, const float *R charge) {
	bude<<<(n + 255) / 256, 256>>>(n, m, energy, pose, atom, charge);
}

__global__ void lookup(int n, double *R out, const Point *R grid, int points, const int *R nnuc, const int *R mats, const double *R conc,
					   int width) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) {
		uint64_t s = skip(1070, 2 * (uint64_t)i);
		double e = next(&s), macro[5] = {0};
		int m = next(&s) * 12;
		for (int j = 0; j < nnuc[m]; j++) {
			const Point *g = grid + mats[m * width + j] * points, *lo = g + search(g, points, e), *hi = lo + 1;
			double f = (hi->e - e) / (hi->e - lo->e);
			for (int x = 0; x < 5; x++) macro[x] += conc[m * width + j] * (hi->xs[x] - f * (hi->xs[x] - lo->xs[x]));
		}
		out[i] = macro[0] + macro[1] + macro[2] + macro[3] + macro[4];
	}
}
void run_lookup(int n, double *R out, const Point *R grid, int points, const int *R nnuc, const int *R mats, const double *R conc,
				int width) {
	lookup<<<(n + 255) / 256, 256>>>(n, out, grid, points, nnuc, mats, conc, width);
}

__global__ void stencil7(double *R out, const double *R in, int n, double a, double b) {
	int x = blockIdx.x * blockDim.x + threadIdx.x + 1, y = blockIdx.y * blockDim.y + threadIdx.y + 1, z = blockIdx.z + 1;
	if (x < n - 1 && y < n - 1) {
		int i = (z * n + y) * n + x;
		out[i] = a * in[i] + b * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]);
	}
}
void run_stencil7(double *R out, const double *R in, int n, double a, double b) {
	stencil7<<<dim3(((n - 1 - 1) + 31) / 32, ((n - 1 - 1) + 7) / 8, (n - 1 - 1)), dim3(32, 8)>>>(out, in, n, a, b);
}

__global__ void stencil25(double *R out, const double *R in, int n, W5 w) {
	int x = blockIdx.x * blockDim.x + threadIdx.x + 4, y = blockIdx.y * blockDim.y + threadIdx.y + 4, z = blockIdx.z + 4;
	if (x < n - 4 && y < n - 4) {
		int i = (z * n + y) * n + x;
		double s = w.w[0] * in[i];
		for (int r = 1; r <= 4; r++)
			s += w.w[r] * (in[i - r] + in[i + r] + in[i - r * n] + in[i + r * n] + in[i - r * n * n] + in[i + r * n * n]);
		out[i] = s;
	}
}
void run_stencil25(double *R out, const double *R in, int n, W5 w) {
	stencil25<<<dim3(((n - 4 - 4) + 31) / 32, ((n - 4 - 4) + 7) / 8, (n - 4 - 4)), dim3(32, 8)>>>(out, in, n, w);
}

__global__ void mandel(int *R out, int n, int limit) {
	int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
	if (x < n && y < n) {
		double step = 2.5 / n, cr = -2 + x * step, ci = -1.25 + y * step, zr = 0, zi = 0;
		int it = 0;
		while (it < limit && zr * zr + zi * zi <= 4) {
			double t = zr * zr - zi * zi + cr;
			zi = 2 * zr * zi + ci;
			zr = t;
			it++;
		}
		out[y * n + x] = it;
	}
}
void run_mandel(int *R out, int n, int limit) { mandel<<<dim3((n + 31) / 32, (n + 7) / 8), dim3(32, 8)>>>(out, n, limit); }

__global__ void spmv_warp(int n, double *R y, const int *R ptr, const int *R col, const double *R val, const double *R x) {
	int r = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
	if (r >= n) return;
	double sum = 0;
	for (int k = ptr[r] + lane; k < ptr[r + 1]; k += 32) sum += val[k] * x[col[k]];
	for (int d = 16; d; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
	if (!lane) y[r] = sum;
}
void run_spmv_warp(int n, double *y, const int *ptr, const int *col, const double *val, const double *x) {
	spmv_warp<<<(n + 7) / 8, 256>>>(n, y, ptr, col, val, x);
}

#include "calls.h"
