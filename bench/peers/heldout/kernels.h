// The kernels of bench/heldout, line for line.
#include "dialect.h"

#define LONGEST_READ 32

GRID(align, n, (U int n, int *R distance, const uint8_t *R bases, const int *R start), (n, distance, bases, start)) {
	int a = start[2 * i], b = start[2 * i + 1];
	int a_length = b - a, b_length = start[2 * i + 2] - b;
	int row[LONGEST_READ + 1];
	for (U int j = 0; j <= b_length; j++) row[j] = j;
	for (int k = 0; k < a_length; k++) {
		uint8_t base = bases[a + k];
		int diagonal = row[0];
		row[0] = k + 1;
		for (U int j = 1; j <= b_length; j++) {
			if (base != bases[b + j - 1]) diagonal++;
			int best = min(diagonal, min(row[j] + 1, row[j - 1] + 1));
			diagonal = row[j], row[j] = best;
		}
	}
	distance[i] = row[b_length];
}

GRID(kmeans, n, (U int n, int *R cluster, const float *R points, const float *R centres, U int k, U int dims),
	 (n, cluster, points, centres, k, dims)) {
	int best = 0;
	float least = 1e30f;
	for (U int at = 0; at < k * dims; at += dims) {
		float sum = 0;
		for (U int d = 0; d < dims; d++) {
			float apart = points[i * dims + d] - centres[at + d];
			sum += apart * apart;
		}
		if (sum < least) best = at, least = sum;
	}
	cluster[i] = best / dims;
}

#define SPECIES 6

STRUCT(Reaction) {
	int a, b, product;
	float factor, activation, heat;
};

GRID(kinetics, n, (U int n, float *R mixture, float *R temperature, const Reaction *R reactions, U int count, U int steps, U float dt),
	 (n, mixture, temperature, reactions, count, steps, dt)) {
	float y[SPECIES], hot = temperature[i];
	for (U int s = 0; s < SPECIES; s++) y[s] = mixture[s * n + i];
	for (U int left = steps; left > 0; left--) {
		float change[SPECIES], released = 0;
		for (U int s = 0; s < SPECIES; s++) change[s] = 0;
		for (U int k = 0; k < count; k++) {
			U Reaction r = reactions[k];
			float rate = r.factor * exp(-r.activation / hot) * y[r.a] * y[r.b];
			change[r.a] -= rate;
			change[r.b] -= rate;
			change[r.product] += 2 * rate;
			released += r.heat * rate;
		}
		for (U int s = 0; s < SPECIES; s++) y[s] += dt * change[s];
		hot += dt * released;
	}
	for (U int s = 0; s < SPECIES; s++) mixture[s * n + i] = y[s];
	temperature[i] = hot;
}

STRUCT(Place) {
	int low, high;
	float part;
};

FN Place locate(float x, U int n) {
	float whole = floor(x);
	int low = ((int)whole % n + n) % n;
	Place p = {low, (low + 1) % n, x - whole};
	return p;
}

FN float mix(float a, float b, float part) { return a + part * (b - a); }

FN float along_row(const float *R src, U int n, int z, int y, Place x) {
	return mix(src[(z * n + y) * n + x.low], src[(z * n + y) * n + x.high], x.part);
}

GRID3(advect, n, n, n, (float *R out, const float *R src, U int n, const float *R u, const float *R v, const float *R w, U float dt),
	  (out, src, n, u, v, w, dt)) {
	int i = (z * n + y) * n + x;
	Place px = locate(x - dt * u[i], n), py = locate(y - dt * v[i], n), pz = locate(z - dt * w[i], n);
	float near = mix(along_row(src, n, pz.low, py.low, px), along_row(src, n, pz.low, py.high, px), py.part);
	float far = mix(along_row(src, n, pz.high, py.low, px), along_row(src, n, pz.high, py.high, px), py.part);
	out[i] = mix(near, far, pz.part);
}

#define RADIUS 2

FN int clamped(int x, int low, int high) {
	if (x < low) return low;
	if (x > high) return high;
	return x;
}

GRID2(bilateral, height, width, (float *R out, const uint8_t *R src, U int width, U int height, U float space, U float tone),
	  (out, src, width, height, space, tone)) {
	float centre = src[y * width + x], sum = 0, total = 0;
	for (U int dy = -RADIUS; dy <= RADIUS; dy++)
		for (U int dx = -RADIUS; dx <= RADIUS; dx++) {
			float grey = src[clamped(y + dy, 0, height - 1) * width + clamped(x + dx, 0, width - 1)];
			float weight = exp(-space * (dx * dx + dy * dy) - tone * (grey - centre) * (grey - centre));
			sum += weight * grey;
			total += weight;
		}
	out[y * width + x] = sum / total;
}

#define UNREACHED (-1)

STRUCT(Edge) { int from, length; };

GRID(relax, n, (U int n, int *R next, int *R parent, const int *R distance, const int *R first, const Edge *R edges),
	 (n, next, parent, distance, first, edges)) {
	int best = distance[i], via = i;
	for (int e = first[i]; e < first[i + 1]; e++) {
		int d = distance[edges[e].from];
		if (d == UNREACHED) continue;
		d += edges[e].length;
		if (best == UNREACHED || d < best) best = d, via = edges[e].from;
	}
	next[i] = best, parent[i] = via;
}
