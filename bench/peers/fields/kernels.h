// The kernels of bench/fields, line for line.
#include "dialect.h"

GRID2(blur, height, width, (float *R out, const float *R src, U int width, U int height, const float *R weights, U int radius),
	  (out, src, width, height, weights, radius)) {
	U int side = 2 * radius + 1;
	float sum = 0;
	for (U int dy = -radius; dy <= radius; dy++)
		for (U int dx = -radius; dx <= radius; dx++) {
			int col = min(max(x + dx, 0), width - 1);
			U int row = min(max(y + dy, 0), height - 1);
			sum += weights[(dy + radius) * side + dx + radius] * src[row * width + col];
		}
	out[y * width + x] = sum;
}

GRID(pagerank, n, (U int n, float *R next, const float *R rank, const int *R first, const int *R links, const int *R degree, U float damping),
	 (n, next, rank, first, links, degree, damping)) {
	float sum = 0;
	for (int k = first[i], end = first[i + 1]; k < end; k++) {
		int from = links[k];
		sum += rank[from] / degree[from];
	}
	next[i] = 1 - damping + damping * sum;
}

STRUCT(Vec) { float x, y, z; };
STRUCT(Sphere) {
	Vec centre;
	float radius, albedo;
};

FN Vec vec(float x, float y, float z) {
	Vec v = {x, y, z};
	return v;
}
FN Vec plus(Vec a, Vec b) { return vec(a.x + b.x, a.y + b.y, a.z + b.z); }
FN Vec minus(Vec a, Vec b) { return vec(a.x - b.x, a.y - b.y, a.z - b.z); }
FN Vec scaled(Vec a, float s) { return vec(a.x * s, a.y * s, a.z * s); }
FN float dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
FN Vec unit(Vec a) { return scaled(a, 1 / sqrt(dot(a, a))); }

FN float distance(U Sphere s, Vec origin, Vec direction) {
	Vec to = minus(s.centre, origin);
	float along = dot(to, direction);
	float inside = along * along - dot(to, to) + s.radius * s.radius;
	if (inside < 0) return -1;
	return along - sqrt(inside);
}

FN int shadowed(const Sphere *R spheres, U int count, Vec origin, Vec direction) {
	for (U int k = 0; k < count; k++)
		if (distance(spheres[k], origin, direction) > 0) return 1;
	return 0;
}

GRID2(raytrace, n, n, (float *R out, const Sphere *R spheres, U int count, U int n, U int bounces), (out, spheres, count, n, bounces)) {
	Vec light = vec(0.48f, 0.64f, -0.6f), origin = vec(0, 0, 0), direction = unit(vec(x / (U float)n - 0.5f, y / (U float)n - 0.5f, 1));
	float brightness = 0, weight = 1;
	for (int bounce = 0; bounce <= bounces; bounce++) {
		int hit = -1;
		float nearest = 1e30f;
		for (U int k = 0; k < count; k++) {
			float d = distance(spheres[k], origin, direction);
			if (d > 0 && d < nearest) hit = k, nearest = d;
		}
		if (hit < 0) {
			brightness += weight * (0.3f + 0.2f * direction.y);
			break;
		}
		Vec point = plus(origin, scaled(direction, nearest));
		Vec normal = unit(minus(point, spheres[hit].centre));
		origin = plus(point, scaled(normal, 0.001f));
		float facing = dot(normal, light);
		if (facing > 0 && !shadowed(spheres, count, origin, light)) brightness += weight * spheres[hit].albedo * facing;
		direction = minus(direction, scaled(normal, 2 * dot(normal, direction)));
		weight *= 0.4f;
	}
	out[y * n + x] = brightness;
}

GRID(tridiagonal, cols, (double *R u, double *R upper, const double *R old, const double *R k, U int rows, U int cols),
	 (u, upper, old, k, rows, cols)) {
	upper[i] = -k[i] / (1 + k[i]);
	u[i] = old[i] / (1 + k[i]);
	for (U int j = 1; j < rows; j++) {
		int at = j * cols + i;
		double below = k[at - cols], above = k[at];
		double pivot = 1 + below + above + below * upper[at - cols];
		upper[at] = -above / pivot;
		u[at] = (old[at] + below * u[at - cols]) / pivot;
	}
	for (U int j = rows - 2; j >= 0; j--) u[j * cols + i] -= upper[j * cols + i] * u[(j + 1) * cols + i];
}

STRUCT(Layer) { float absorption, total; };

FN float split_mix(uint64_t state[1]) {
	uint64_t z = state[0] += 0x9e3779b97f4a7c15ull;
	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
	z = (z ^ z >> 27) * 0x94d049bb133111ebull;
	return (float)((int)((z ^ z >> 31) >> 40) + 1) / (1 << 24);
}

GRID(transport, n, (U int n, float *R depth, int *R scatters, const Layer *R layers, U float thickness, U float free_path),
	 (n, depth, scatters, layers, thickness, free_path)) {
	uint64_t state[1] = {(uint64_t)i};
	float x = thickness / 2, mu = 2 * split_mix(state) - 1;
	int count = 0;
	for (;;) {
		float chance = split_mix(state);
		x -= mu * free_path * log(chance);
		if (x < 0 || x >= thickness) break;
		Layer here = layers[(int)x];
		float event = split_mix(state);
		if (event < here.absorption) break;
		if (event < here.total) {
			mu = 2 * split_mix(state) - 1;
			count++;
		}
	}
	depth[i] = x, scatters[i] = count;
}

STRUCT(Node) { double x, y; };

GRID(assemble, n, (U int n, double *R residual, const double *R u, const Node *R nodes, const int *R elements),
	 (n, residual, u, nodes, elements)) {
	const U double gauss = DOUBLE(0.5773502691896257), corner_xi[4] = {-1, 1, 1, -1}, corner_eta[4] = {-1, -1, 1, 1};
	int corners[4];
	double stiffness[4][4];
	for (U int a = 0; a < 4; a++) {
		corners[a] = elements[4 * i + a];
		for (U int b = 0; b < 4; b++) stiffness[a][b] = 0;
	}
	for (U int q = 0; q < 4; q++) {
		U double d_xi[4], d_eta[4];
		double x_xi = 0, x_eta = 0, y_xi = 0, y_eta = 0, dx[4], dy[4];
		for (U int a = 0; a < 4; a++) {
			d_xi[a] = corner_xi[a] * (1 + corner_eta[a] * gauss * corner_eta[q]) / 4;
			d_eta[a] = corner_eta[a] * (1 + corner_xi[a] * gauss * corner_xi[q]) / 4;
			Node p = nodes[corners[a]];
			x_xi += d_xi[a] * p.x, x_eta += d_eta[a] * p.x;
			y_xi += d_xi[a] * p.y, y_eta += d_eta[a] * p.y;
		}
		double scale = 1 / (x_xi * y_eta - x_eta * y_xi);
		for (U int a = 0; a < 4; a++) dx[a] = y_eta * d_xi[a] - y_xi * d_eta[a], dy[a] = x_xi * d_eta[a] - x_eta * d_xi[a];
		for (U int a = 0; a < 4; a++)
			for (U int b = 0; b < 4; b++) stiffness[a][b] += (dx[a] * dx[b] + dy[a] * dy[b]) * scale;
	}
	for (U int a = 0; a < 4; a++) {
		double sum = 0;
		for (U int b = 0; b < 4; b++) sum += stiffness[a][b] * u[corners[b]];
		ATOMIC_ADD(residual, corners[a], sum);
	}
}
