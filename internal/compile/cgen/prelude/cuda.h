// The prelude for CUDA, in C++17 for NVRTC. See common.h for the form of this file.

// Always

typedef bool b8;
#define SURI_FN static __device__ __forceinline__
#define SURI_PURE static constexpr __host__ __device__ __forceinline__
#define SURI_TABLE static __device__
#define SURI_ALIGNED __align__(16)
#define SURI_ASSERT(claim) static_assert(claim, #claim)
#define MAKE(T, ...) (T{__VA_ARGS__})
#define ZERO(T) (T{})
#define UNROLL(n) _Pragma("unroll")
#define OVERLAP _Pragma("unroll 4")
#define ROLLED _Pragma("unroll 1")
#define FAULT(site, a, b) do { suri_fault(suri_state, suri_launch.kernel, site, a, b); return; } while (0)
#define SURI_BEGIN \
	[[maybe_unused]] suri_control *const suri_state = suri_launch.control; \
	[[maybe_unused]] const auto &args = suri_launch.args;

#define suri_block ((i64)blockIdx.x)
#define suri_blocks ((i64)gridDim.x)
#define suri_thread ((i64)threadIdx.x)
#define suri_threads ((i64)SURI_THREADS)

// The host defines these for each variant of a kernel: see kernel.Variant.
#ifndef SURI_ASSUMED
#define SURI_ASSUMED 0ull
#define SURI_ROUNDS 4
#define SURI_TILE_COLS SURI_THREADS
#define SURI_TILE_ROWS 1
#endif
#define suri_assumed(n) ((b8)(SURI_ASSUMED >> (n) & 1))
#define suri_rounds ((i64)SURI_ROUNDS)

#define SURI_TILE_PLANES (SURI_THREADS / SURI_TILE_COLS / SURI_TILE_ROWS)
#define suri_place0 ((i64)blockIdx.x * SURI_TILE_COLS + threadIdx.x % SURI_TILE_COLS)
#define suri_place1 ((i64)blockIdx.y * SURI_TILE_ROWS + threadIdx.x / SURI_TILE_COLS % SURI_TILE_ROWS)
#define suri_place2 ((i64)blockIdx.z * SURI_TILE_PLANES + threadIdx.x / SURI_TILE_COLS / SURI_TILE_ROWS)
#define suri_stride0 ((i64)gridDim.x * SURI_TILE_COLS)
#define suri_stride1 ((i64)gridDim.y * SURI_TILE_ROWS)
#define suri_stride2 ((i64)gridDim.z * SURI_TILE_PLANES)

// The first two assumptions are interval.Disjoint and interval.Narrow. An ix of 32 bits never overflows.
#if SURI_ASSUMED & 1
#define SURI_RESTRICT __restrict__
#else
#define SURI_RESTRICT
#endif
#if SURI_ASSUMED & 2
typedef int ix, wrap_ix;
typedef unsigned int ux;
#else
typedef long long ix;
typedef unsigned long long wrap_ix, ux;
#endif

// The block size is a multiple of 32, so every warp is whole.
#define SURI_WARP 0xffffffffu
#define SURI_WARPS (SURI_THREADS / 32)

// The blocks that fit in a multiprocessor's 64K registers, if a thread takes so many.
#define SURI_RESIDENT(registers) (65536 / (registers) > SURI_THREADS ? 65536 / (registers) / SURI_THREADS : 1)

extern __shared__ __align__(16) char suri_scratch[];

// On demand

template <class Args> struct suri_params {
	suri_control *control;
	u64 kernel;
	Args args;
};

// Records the stream's first fault, after which the thread returns. A trap would poison the whole context.
static __device__ __noinline__ void suri_fault(suri_control *c, u64 kernel, u32 site, i64 a, i64 b) {
	if (atomicExch(&c->failed, 1u) == 0) {
		volatile suri_control *report = (suri_control *)c->report;
		report->site = site;
		report->kernel = kernel;
		report->a = a;
		report->b = b;
		__threadfence_system();
		report->failed = 1;
	}
}

// Whoever draws the last of the n tickets resets the counter for the next launch.
SURI_FN i64 suri_draw(suri_control *c, i64 n) {
	__shared__ i64 drawn;
	if (threadIdx.x == 0 && (drawn = (i64)atomicAdd(&c->ticket, 1ull)) == n - 1) atomicExch(&c->ticket, 0ull);
	__syncthreads();
	i64 ticket = drawn;
	__syncthreads();
	return ticket;
}

#define suri_ticket(n) suri_draw(suri_state, n)

// A barrier that reports whether the block is the last of n to come. That one sees what the others wrote.
SURI_FN b8 suri_arrive(suri_control *c, i64 n) {
	b8 last = false;
	__syncthreads();
	if (threadIdx.x == 0) {
		__threadfence();
		last = (i64)atomicAdd(&c->ticket, 1ull) == n - 1;
		if (last) {
			atomicExch(&c->ticket, 0ull);
			__threadfence();
		}
	}
	return __syncthreads_or(last);
}

#define suri_sync_last(n) suri_arrive(suri_state, n)

SURI_FN u32 suri_hide(u32 x) {
	asm("" : "+r"(x));
	return x;
}

// Keeps arithmetic in 32 bits. ptxas 13.0 widens the 16-bit negation of -32768 to +32768.
SURI_PURE $T suri_narrow_$I(u32 x) { return ($T)(__builtin_is_constant_evaluated() ? x : suri_hide(x)); }

#define suri_choose_ix(first, a, b) ((first) ? (a) : (b))

// A coordinate that is wrapped into a box mostly lies in it already.
SURI_FN i64 suri_wide_remainder(i64 a, i64 b) { return a >= 0 && a < b ? a : suri_rem_i64(a, b); }

// These three take a >= 0 and b > 0, and the last also a < 3b.
SURI_FN ix suri_quotient(ix a, ix b) { return (ix)((ux)a / (ux)b); }

SURI_FN ix suri_remainder(ix a, ix b) { return (ix)((ux)a % (ux)b); }

SURI_FN ix suri_wrap_round(ix a, ix b) {
	ux once = (ux)a - (ux)b, least = once < (ux)a ? once : (ux)a, twice = least - (ux)b;
	return (ix)(twice < least ? twice : least);
}

#if __CUDA_ARCH__ >= 800
SURI_FN f32 suri_min_f32(f32 a, f32 b) {
	asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
	return a;
}
#else
SURI_FN f32 suri_min_f32(f32 a, f32 b) { return a != a ? a : b != b ? b : fminf(a, b); }
#endif

#if __CUDA_ARCH__ >= 800
SURI_FN f32 suri_max_f32(f32 a, f32 b) {
	asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
	return a;
}
#else
SURI_FN f32 suri_max_f32(f32 a, f32 b) { return a != a ? a : b != b ? b : fmaxf(a, b); }
#endif

// With the operator, NVRTC 13.0 takes what comes of dividing a constant by zero to equal itself, even if it is NaN.
SURI_FN f32 suri_divide_f32(f32 a, f32 b) { return __fdiv_rn(a, b); }

SURI_FN f64 suri_divide_f64(f64 a, f64 b) { return __ddiv_rn(a, b); }

SURI_FN u32 suri_bits_f32(f32 x) { return __float_as_uint(x); }

SURI_FN u64 suri_bits_f64(f64 x) { return (u64)__double_as_longlong(x); }

SURI_FN f32 suri_from_bits_f32(u32 bits) { return __uint_as_float(bits); }

SURI_FN f64 suri_from_bits_f64(u64 bits) { return __longlong_as_double((i64)bits); }

SURI_FN u16 suri_to_half(f32 x) {
	u16 h;
	asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x));
	return h;
}

SURI_FN f32 suri_from_half(u16 h) {
	f32 x;
	asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h));
	return x;
}

SURI_FN u64 suri_mul_high(u64 a, u64 b) { return __umul64hi(a, b); }

SURI_FN i64 suri_leading_zeros32(u32 x) { return __clz((i32)x); }

SURI_FN i64 suri_leading_zeros64(u64 x) { return __clzll((i64)x); }

SURI_FN i64 suri_trailing_zeros32(u32 x) { return __clz((i32)__brev(x)); }

SURI_FN i64 suri_trailing_zeros64(u64 x) { return __clzll((i64)__brevll(x)); }

SURI_FN i64 suri_ones32(u32 x) { return __popc(x); }

SURI_FN i64 suri_ones64(u64 x) { return __popcll(x); }

SURI_FN u32 suri_reverse32(u32 x) { return __brev(x); }

template <class T> SURI_FN void suri_copy(T *dst, const T *src, i64 n) {
	if (dst < src) {
		for (i64 i = 0; i < n; i++) dst[i] = src[i];
	} else {
		while (n-- > 0) dst[n] = src[n];
	}
}

template <class T> SURI_FN void suri_prefetch(const T *p, i64 i, i64 n) {
	if ((u64)i < (u64)n && __isGlobal(p)) asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(p + i)));
}

// As much of a V as one load can take.
template <class V, class T> struct alignas(sizeof(V) < 16 ? sizeof(V) : 16) suri_chunk {
	static constexpr int count = (sizeof(V) < 16 ? sizeof(V) : 16) / sizeof(T);
	T at[count];
};

// where is aligned as p is. The unaligned path must stay a branch of its own: the compiler would merge plain
// loads with the aligned path, and turn a few volatile ones into instructions that are issued either way.
template <class V, class T> SURI_FN V suri_load(const T *p, u64 where) {
	typedef suri_chunk<V, T> Chunk;
	constexpr int count = sizeof(V) / sizeof(T);
	V v = {};
	if (__builtin_expect(where % sizeof(Chunk) == 0, 1)) {
		UNROLL() for (int c = 0; c < sizeof(V) / sizeof(Chunk); c++) {
			Chunk chunk = ((const Chunk *)p)[c];
			UNROLL() for (int i = 0; i < Chunk::count; i++) v.at[c * Chunk::count + i] = chunk.at[i];
		}
	} else if (count <= 4) {
		ROLLED for (int i = 0; i < count; i++) {
			T x = p[i];
			UNROLL() for (int k = 0; k < count; k++) v.at[k] = k + 1 < count ? v.at[k + 1] : x;
		}
	} else {
		UNROLL() for (int i = 0; i < count; i++) v.at[i] = ((const volatile T *)p)[i];
	}
	return v;
}

// Left to itself, the compiler often splits a wide store to global memory into narrow ones.
template <class Chunk> SURI_FN void suri_put(Chunk *p, Chunk chunk) {
	u32 w[4] = {};
	memcpy(w, &chunk, sizeof chunk);
	if (sizeof chunk == 16 && __isGlobal(p)) {
		asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" : : "l"(__cvta_generic_to_global(p)), "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]) : "memory");
	} else if (sizeof chunk == 8 && __isGlobal(p)) {
		asm volatile("st.global.v2.b32 [%0], {%1, %2};" : : "l"(__cvta_generic_to_global(p)), "r"(w[0]), "r"(w[1]) : "memory");
	} else {
		*p = chunk;
	}
}

template <class V, class T> SURI_FN void suri_store(T *p, V v, u64 where) {
	typedef suri_chunk<V, T> Chunk;
	if (__builtin_expect(where % sizeof(Chunk) == 0, 1)) {
		UNROLL() for (int c = 0; c < sizeof(V) / sizeof(Chunk); c++) {
			Chunk chunk;
			UNROLL() for (int i = 0; i < Chunk::count; i++) chunk.at[i] = v.at[c * Chunk::count + i];
			suri_put((Chunk *)p + c, chunk);
		}
	} else {
		UNROLL() for (int i = 0; i < sizeof(V) / sizeof(T); i++) ((volatile T *)p)[i] = v.at[i];
	}
}

SURI_FN void suri_sync() { __syncthreads(); }

SURI_FN void suri_sync_warp() { __syncwarp(); }

SURI_FN u64 suri_ballot_b8(b8 vote) { return __ballot_sync(SURI_WARP, vote); }

// The match instruction slows down with each distinct value, so narrow types vote on each bit.
SURI_FN u64 suri_match_$I($T v) {
	if (sizeof v > 2) return __match_any_sync(SURI_WARP, ($REG)v);
	u32 lanes = SURI_WARP;
	UNROLL() for (int bit = 0; bit < 8 * sizeof v; bit++) {
		// In C++ this takes twice the instructions.
		asm volatile(
			"{ .reg .pred set; .reg .b32 votes; and.b32 votes, %1, %2; setp.ne.u32 set, votes, 0;"
			"vote.sync.ballot.b32 votes, set, 0xffffffff; @!set not.b32 votes, votes; and.b32 %0, %0, votes; }"
			: "+r"(lanes) : "r"((u32)v), "r"(1u << bit % 32));
	}
	return lanes;
}

SURI_FN $T suri_shuffle_$T($T v, i64 lane) { return ($T)__shfl_sync(SURI_WARP, ($REG)v, (i32)lane & 31); }

SURI_FN $T suri_sum_$I($T a, $T b) { return ($T)(($U)a + ($U)b); }

SURI_FN $T suri_sum_$F($T a, $T b) { return a + b; }

// Reduces v over the warp with op or, for integers that fit, with the instruction redux.
#if __CUDA_ARCH__ >= 800
#define suri_reduce(T, Reg, op, redux) \
	if (sizeof(T) <= 4 && (T)0.5 == 0) return (T)-1 < 0 ? (T)redux(SURI_WARP, (i32)v) : (T)redux(SURI_WARP, (u32)v); \
	SURI_BUTTERFLY(T, Reg, op)
#else
#define suri_reduce(T, Reg, op, redux) SURI_BUTTERFLY(T, Reg, op)
#endif
#define SURI_BUTTERFLY(T, Reg, op) \
	UNROLL() for (int d = 16; d > 0; d /= 2) v = op(v, (T)__shfl_xor_sync(SURI_WARP, (Reg)v, d)); \
	return v

SURI_FN $T suri_warp_sum_$T($T v) { suri_reduce($T, $REG, suri_sum_$T, __reduce_add_sync); }

SURI_FN $T suri_warp_min_$T($T v) { suri_reduce($T, $REG, suri_min_$T, __reduce_min_sync); }

SURI_FN $T suri_warp_max_$T($T v) { suri_reduce($T, $REG, suri_max_$T, __reduce_max_sync); }

// Gives lane w of every warp the v of warp w's last lane, and the lanes beyond the last warp spare.
SURI_FN $T suri_from_warps_$T($T v, $T spare) {
	__shared__ $T values[SURI_WARPS];
	u32 lane = threadIdx.x % 32;
	if (lane == 31) values[threadIdx.x / 32] = v;
	__syncthreads();
	v = lane < SURI_WARPS ? values[lane] : spare;
	__syncthreads();
	return v;
}

SURI_FN $T suri_block_gather_$T($T v, $T spare) { return suri_from_warps_$T(v, spare); }

SURI_FN $T suri_block_sum_$T($T v) { return suri_warp_sum_$T(suri_from_warps_$T(suri_warp_sum_$T(v), ($T)-0.0)); }

SURI_FN $T suri_block_min_$T($T v) { return suri_warp_min_$T(suri_from_warps_$T(suri_warp_min_$T(v), v)); }

SURI_FN $T suri_block_max_$T($T v) { return suri_warp_max_$T(suri_from_warps_$T(suri_warp_max_$T(v), v)); }

// The inclusive sum over the first lanes of the warp.
SURI_FN $T suri_running_$T($T v, int lanes) {
	UNROLL() for (int d = 1; d < lanes; d *= 2) {
		$T lower = ($T)__shfl_up_sync(SURI_WARP, ($REG)v, d);
		if (threadIdx.x % 32 >= d) v = suri_sum_$T(lower, v);
	}
	return v;
}

// The exclusive sum, given the inclusive one.
SURI_FN $T suri_before_$I($T running, $T v) { return ($T)(($U)running - ($U)v); }

SURI_FN $T suri_before_$F($T running, $T) {
	$T before = __shfl_up_sync(SURI_WARP, running, 1);
	return threadIdx.x % 32 ? before : 0;
}

SURI_FN $T suri_warp_scan_$T($T v, $T *total) {
	$T running = suri_running_$T(v, 32);
	*total = suri_shuffle_$T(running, 31);
	return suri_before_$T(running, v);
}

SURI_FN $T suri_block_scan_$T($T v, $T *total) {
	$T running = suri_running_$T(v, 32);
	$T warp = suri_from_warps_$T(running, 0);
	$T warps = suri_running_$T(warp, SURI_WARPS);
	*total = suri_shuffle_$T(warps, SURI_WARPS - 1);
	return suri_sum_$T(suri_shuffle_$T(suri_before_$T(warps, warp), threadIdx.x / 32), suri_before_$T(running, v));
}

SURI_FN $T suri_atomic_load_$T($T *p) { return *(volatile $T *)p; }

SURI_FN void suri_atomic_store_$T($T *p, $T v) { *(volatile $T *)p = v; }

SURI_FN void suri_atomic_publish_$I($T *p, $T v) {
	asm volatile("st.release.gpu.b$BITS [%0], %1;" : : "l"(p), "$C"(v) : "memory");
}

SURI_FN $T suri_atomic_swap_$I($T *p, $T v) { return ($T)atomicExch(($U *)p, ($U)v); }

SURI_FN $T suri_atomic_swap_$F($T *p, $T v) { return suri_from_bits_$T(atomicExch(($U *)p, suri_bits_$T(v))); }

SURI_FN $T suri_atomic_compareandswap_$I($T *p, $T old, $T v) { return ($T)atomicCAS(($U *)p, ($U)old, ($U)v); }

SURI_FN $T suri_atomic_add_$I($T *p, $T v) { return ($T)atomicAdd(($U *)p, ($U)v); }

SURI_FN $T suri_atomic_add_$F($T *p, $T v) { return atomicAdd(p, v); }

// Adds v to *p. Neighbouring lanes that have the same p sum their values first, and add once.
SURI_FN void suri_atomic_gather_$F($T *p, $T v) {
	if (__activemask() == SURI_WARP) {
		u32 lane = threadIdx.x % 32;
		b8 first = __shfl_up_sync(SURI_WARP, (u32)(u64)p, 1) != (u32)(u64)p || lane == 0;
		if (__popc(__ballot_sync(SURI_WARP, first)) <= 16) {
			first |= __shfl_up_sync(SURI_WARP, (u32)((u64)p >> 32), 1) != (u32)((u64)p >> 32);
			u32 firsts = __ballot_sync(SURI_WARP, first), followers = __ffs((firsts >> 1 | 1u << 31) >> lane) - 1;
			UNROLL() for (u32 d = 1; d < 32; d *= 2) {
				$T later = __shfl_down_sync(SURI_WARP, v, d);
				if (d <= followers) v += later;
			}
			if (!first) return;
		}
	}
	atomicAdd(p, v);
}

SURI_FN $T suri_atomic_and_$I($T *p, $T v) { return ($T)atomicAnd(($U *)p, ($U)v); }

SURI_FN $T suri_atomic_or_$I($T *p, $T v) { return ($T)atomicOr(($U *)p, ($U)v); }

SURI_FN $T suri_atomic_xor_$I($T *p, $T v) { return ($T)atomicXor(($U *)p, ($U)v); }

SURI_FN $T suri_atomic_min_$I($T *p, $T v) { return atomicMin(p, v); }

SURI_FN $T suri_atomic_max_$I($T *p, $T v) { return atomicMax(p, v); }

SURI_FN $T suri_update_$F($T *p, $T v, $T op($T, $T)) {
	for ($U old = *(volatile $U *)p;;) {
		$U wanted = suri_bits_$T(op(suri_from_bits_$T(old), v));
		$U seen = wanted == old ? old : atomicCAS(($U *)p, old, wanted);
		if (seen == old) return suri_from_bits_$T(old);
		old = seen;
	}
}

SURI_FN $T suri_atomic_min_$F($T *p, $T v) { return suri_update_$T(p, v, suri_min_$T); }

SURI_FN $T suri_atomic_max_$F($T *p, $T v) { return suri_update_$T(p, v, suri_max_$T); }

SURI_FN b8 suri_abandoned(suri_control *c, u32 spins) { return spins % 256 == 255 && *(volatile u32 *)&c->failed; }

SURI_FN b8 suri_await_relaxed_$I(suri_control *c, $T *p, $T old, $T *v) {
	for (u32 spins = 0; (*v = *(volatile $T *)p) == old; spins++) {
		if (suri_abandoned(c, spins)) return false;
	}
	return true;
}

SURI_FN b8 suri_await_$I(suri_control *c, $T *p, $T old, $T *v) {
	for (u32 spins = 0; !suri_abandoned(c, spins); spins++) {
		asm volatile("ld.acquire.gpu.b$BITS %0, [%1];" : "=$C"(*v) : "l"(p) : "memory");
		if (*v != old) return true;
	}
	return false;
}
