// BabelStream's five kernels on arrays of REAL.
#include "periodic.h"
#include "vectors.h"

static long n, results, period;
static REAL *out, *x, *y, scalar;

// The pointers are copied so that the compiler need not reload them after each store.
#define EACH(statement) \
	REAL *restrict o = out, *restrict a = x, *restrict b = y, s = scalar; \
	(void)b, (void)s; \
	_Pragma("omp parallel for simd schedule(static)") for (long i = 0; i < n; i++) statement

static void copy(void) { EACH(o[i] = a[i]); }
static void mul(void) { EACH(o[i] = s * a[i]); }
static void add(void) { EACH(o[i] = a[i] + b[i]); }
static void triad(void) { EACH(o[i] = a[i] + s * b[i]); }

static void dot(void) {
	REAL *a = x, *b = y, sum = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : sum)
	for (long i = 0; i < n; i++) sum += a[i] * b[i];
	out[0] = sum;
}

static void save(void) { periodic_output("out", out, results * sizeof(REAL), period, memcpy); }

int main(void) {
	const char *op = peer_string("op");
	void (*run)(void) = !strcmp(op, "copy") ? copy : !strcmp(op, "mul") ? mul : !strcmp(op, "add") ? add
		: !strcmp(op, "triad") ? triad : dot;
	n = peer_int("n");
	results = run == dot ? 1 : n;
	scalar = peer_float("scalar");
	out = peer_alloc(results * sizeof(REAL));
	x = peer_alloc(n * sizeof(REAL)), y = peer_alloc(n * sizeof(REAL));
	period = peer_int("period") * sizeof(REAL);
	periodic_input("x", x, n * sizeof(REAL), period, memcpy);
	periodic_input("y", y, n * sizeof(REAL), period, memcpy);
	return peer_serve(peer_wall_ms, run, save);
}
