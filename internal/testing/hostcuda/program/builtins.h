// What CUDA gives a kernel, as far as one thread at a time can have it. The kernel's source follows.

#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS // those of C++ take longer to read than a kernel
#include <math.h>

// See request in launch.go.
static struct { unsigned long long blocks[3], rounds, tile_cols, tile_rows, assumed, params, allocations, log; } request;
static struct { unsigned x, y, z; } blockIdx, gridDim, threadIdx;

// To the preprocessor the variable is 0, so it sees only what the program is built for.
static unsigned long long assumed;
#define SURI_ASSUMED (assumed | BUILT_FOR)
#define SURI_ROUNDS request.rounds
#define SURI_TILE_COLS ((unsigned)request.tile_cols)
#define SURI_TILE_ROWS ((unsigned)request.tile_rows)

#define __device__
#define __host__
#define __global__
#define __shared__
#define __grid_constant__
#define __noinline__
#define __forceinline__ inline
#define __align__(bytes)
#define __launch_bounds__(...)
#define __builtin_assume(claim) ((claim) ? (void)0 : __builtin_trap())
#define __isGlobal(p) false
#define __cvta_generic_to_global(p) (p)
#define __threadfence_system()
#define __fdiv_rn(a, b) ((a) / (b))
#define __ddiv_rn(a, b) ((a) / (b))
#define __float_as_uint as<unsigned>
#define __uint_as_float as<float>
#define __double_as_longlong as<long long>
#define __longlong_as_double as<double>
#define __umul64hi(a, b) ((unsigned __int128)(a) * (b) >> 64)
#define __clz(x) ((x) ? __builtin_clz(x) : 32)
#define __clzll(x) ((x) ? __builtin_clzll(x) : 64)
#define __brev reversed<unsigned>
#define __brevll reversed<unsigned long long>
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define memcpy __builtin_memcpy

// Unlike C's, these put -0 below 0.
#define fminf(a, b) ((a) < (b) || (a) == (b) && __builtin_signbit(a) ? (a) : (b))
#define fmaxf(a, b) ((a) > (b) || (a) == (b) && __builtin_signbit(b) ? (a) : (b))

template <class To, class From> To as(From x) { return __builtin_bit_cast(To, x); }

template <class T> T reversed(T x) {
	T y = 0;
	for (unsigned bit = 0; bit < 8 * sizeof x; bit++) y = y << 1 | (x >> bit & 1);
	return y;
}

template <class T> T atomicExch(T *p, T v) {
	T old = *p;
	*p = v;
	return old;
}

template <class T> T atomicAdd(T *p, T v) { return atomicExch(p, *p + v); }

// A thread is never in step with others, so code that asks first gets by without them.
static unsigned __activemask() { return 1u << threadIdx.x % 32; }
#define __ballot_sync(mask, v) (__builtin_trap(), 0u)
#define __shfl_up_sync(mask, v, by) (__builtin_trap(), v)
#define __shfl_down_sync(mask, v, by) (__builtin_trap(), v)

// Other kernels of the package may use this.
void __syncthreads();
