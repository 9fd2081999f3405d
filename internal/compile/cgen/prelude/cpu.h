// The prelude for the CPU, in GNU C. See common.h for the form of this file.

// Always

// Floating point must round as Go's does, so nothing is fused unless a kernel asks for it.
#if defined(__clang__)
#pragma clang fp contract(off)
#define SURI_FASTMATH _Pragma("clang fp contract(fast)")
#define SURI_EXACT _Pragma("clang fp contract(off)")
#define UNROLL(n) _Pragma("unroll")
#define ROLLED _Pragma("nounroll")
#define LANES _Pragma("nounroll")
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#define SURI_BRIEFLY
#define SURI_BARELY
#define suri_minus_zero (-0.0f)
#else
// The race detector sees nothing of C, so a program that has it runs its kernels as Go unless told otherwise.
#ifndef SURI_RACE
#pragma GCC optimize("O3")
#endif
#pragma GCC optimize("no-strict-aliasing", "no-trapping-math", "no-tree-loop-distribute-patterns", "fp-contract=off")
#define SURI_FASTMATH _Pragma("GCC push_options") _Pragma("GCC optimize(\"fp-contract=fast\")")
#define SURI_EXACT _Pragma("GCC pop_options")
#define SURI_PRAGMA(text) _Pragma(#text)
#define UNROLL(n) SURI_PRAGMA(GCC unroll n)
#define ROLLED UNROLL(1)
#define LANES UNROLL(8) // fewer than its rounds, so that it is vectorised first and unrolled after
#define INDEPENDENT _Pragma("GCC ivdep")
// Few machines lack AVX2, so the code for them gets a fraction of the compiler's time.
#define SURI_BRIEFLY __attribute__((optimize("O1", "tree-vectorize", "no-trapping-math")))
#define SURI_BARELY __attribute__((optimize("Og")))
#define suri_minus_zero (-(f32)(i32)(suri_blocks >> 63))
#endif

// GCC 12.1 and 12.2 fuse a product into neighbouring sums and differences whatever they are told.
#if !defined(__clang__) && __GNUC__ == 12 && __GNUC_MINOR__ < 3
#define UNFUSED(product) __builtin_assoc_barrier(product)
#else
#define UNFUSED(product) (product)
#endif

typedef _Bool b8;
#define SURI_FN static inline __attribute__((always_inline))
#define SURI_PURE SURI_FN
#define SURI_TABLE static
#define SURI_ALIGNED __attribute__((aligned(64)))
#define SURI_ASSERT(claim) _Static_assert(claim, #claim)
#define MAKE(T, ...) ((T){__VA_ARGS__})
#define ZERO(T) ((T){0})
#define FAULT(site, a, b) do { suri_fault(suri_state, site, a, b); return; } while (0)

// A kernel's body is compiled once for each vector level, inside a loop over blocks.
// suri_wide says that there are 2 KiB of vector registers.
#define suri_wide (suri_level == 2)
#define SURI_KERNEL(body, Args) \
	SURI_FN void body(const Args args, suri_control *suri_state, char *suri_scratch, i64 suri_block, i64 suri_blocks, int suri_level)
#define SURI_ENTRY(name, body, Args, level, ...) \
	__VA_ARGS__ static void name(const void *p, suri_control *c, char *scratch, i64 lo, i64 hi, i64 blocks) { \
		const Args args = *(const Args *)p; \
		for (; lo < hi && !__atomic_load_n(&c->failed, __ATOMIC_RELAXED); lo++) body(args, c, scratch, lo, blocks, level); \
	}
#if defined(__x86_64__)
#define SURI_AVX2 "avx2,fma,bmi,bmi2,popcnt"
#define SURI_AVX512 "avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl"
#define SURI_ENTRIES(body, Args) \
	SURI_ENTRY(body##_baseline, body, Args, 0, SURI_BRIEFLY) \
	SURI_ENTRY(body##_avx2, body, Args, 1, __attribute__((target(SURI_AVX2)))) \
	SURI_ENTRY(body##_avx512, body, Args, 2, __attribute__((target(SURI_AVX512))))
#define SURI_AT_LEVEL(body, level) (level == 2 ? body##_avx512 : level == 1 ? body##_avx2 : body##_baseline)
#else
#define SURI_ENTRIES(body, Args) SURI_ENTRY(body##_baseline, body, Args, 0, )
#define SURI_AT_LEVEL(body, level) body##_baseline
#endif

// On demand

__attribute__((cold, noinline, unused)) static void suri_fault(suri_control *c, u32 site, i64 a, i64 b) {
	if (__atomic_exchange_n(&c->failed, 1, __ATOMIC_RELAXED) == 0) {
		c->site = site;
		c->a = a;
		c->b = b;
	}
}

// SURI_ENTRIES for a kernel that gains little from vectors. Its code for AVX2 also serves AVX-512.
#if defined(__x86_64__)
#define suri_scalar_entries(body, Args) \
	SURI_ENTRY(body##_baseline, body, Args, 0, SURI_BARELY) \
	SURI_ENTRY(body##_avx2, body, Args, 1, __attribute__((target(SURI_AVX2)))) \
	static __typeof__(body##_avx2) *const body##_avx512 = body##_avx2;
#else
#define suri_scalar_entries(body, Args) SURI_ENTRIES(body, Args)
#endif

#define suri_ticket(n) ((i64)__atomic_fetch_add(&suri_state->ticket, 1, __ATOMIC_RELAXED))

#define suri_sync_last(n) ((i64)__atomic_add_fetch(&suri_state->ticket, 1, __ATOMIC_ACQ_REL) == (n))

// Where a block's run of 0..n begins. Thread.share in package device cuts the same runs.
SURI_FN i64 suri_share(i64 n, i64 block, i64 blocks) {
	if (n <= 0) return 0;
	u64 run = (u64)(n - 1) / blocks + 1;
	if (run > 256) run = (run + 15) & -16;
	return suri_min_u64(block * run, n);
}

// The total of 16 partial sums, as a tree.
SURI_FN $T suri_total_$F(const $T *part) {
	$T half[8], quarter[4];
	for (int i = 0; i < 8; i++) half[i] = part[i] + part[i + 8];
	for (int i = 0; i < 4; i++) quarter[i] = half[i] + half[i + 4];
	return (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]);
}

// Replaces 16 floats by the reciprocals of their roots: the processor's estimate, and one step of
// Newton's method. At zero and infinity that step meets a NaN, which the unsigned minimum takes away.
#define suri_reciprocal_roots(p) (suri_level == 0 ? EXACT_ROOTS(p) : ESTIMATED_ROOTS(p))
#define EXACT_ROOTS(p) ({ for (int i_ = 0; i_ < 16; i_++) (p)[i_] = 1 / __builtin_sqrtf((p)[i_]); })
#if defined(__x86_64__)
#define ESTIMATED_ROOTS(p) (suri_level == 2 ? roots_avx512(p) : (roots_avx2(p), roots_avx2(p + 8)))
#define ROOTS(name, level, bytes, estimate) __attribute__((target(level))) static inline void name(f32 *p) { \
	typedef f32 vector __attribute__((vector_size(bytes), aligned(4))); \
	vector x = *(vector *)p, y, step; \
	__asm__(estimate " %1, %0" : "=v"(y) : "v"(x)); \
	__asm__("vpminud %2, %1, %0" : "=v"(step) : "v"(3 - x * y * y), "v"(3 - (vector){0})); \
	*(vector *)p = 0.5f * y * step; }
SURI_FASTMATH ROOTS(roots_avx2, SURI_AVX2, 32, "vrsqrtps") ROOTS(roots_avx512, SURI_AVX512, 64, "vrsqrt14ps") SURI_EXACT
#else
#define ESTIMATED_ROOTS EXACT_ROOTS
#endif

SURI_FN $U suri_bits_$F($T x) { return (union { $T x; $U bits; }){.x = x}.bits; }

SURI_FN $T suri_from_bits_$F($U bits) { return (union { $T x; $U bits; }){.bits = bits}.x; }

SURI_FN u64 suri_mul_high(u64 a, u64 b) { return (u64)((unsigned __int128)a * b >> 64); }

SURI_FN i64 suri_leading_zeros32(u32 x) { return x ? __builtin_clz(x) : 32; }

SURI_FN i64 suri_leading_zeros64(u64 x) { return x ? __builtin_clzll(x) : 64; }

SURI_FN i64 suri_trailing_zeros32(u32 x) { return x ? __builtin_ctz(x) : 32; }

SURI_FN i64 suri_trailing_zeros64(u64 x) { return x ? __builtin_ctzll(x) : 64; }

SURI_FN i64 suri_ones32(u32 x) { return __builtin_popcount(x); }

SURI_FN i64 suri_ones64(u64 x) { return __builtin_popcountll(x); }

#define suri_copy(dst, src, n) ((n) > 0 ? (void)__builtin_memmove(dst, src, (n) * sizeof *(dst)) : (void)0)

#define suri_prefetch(p, i, n) __builtin_prefetch((void *)((u64)(p) + (u64)(i) * sizeof *(p)))

SURI_FN $T suri_atomic_load_$T($T *p) {
	$T v;
	__atomic_load(p, &v, __ATOMIC_RELAXED);
	return v;
}

SURI_FN void suri_atomic_store_$T($T *p, $T v) { __atomic_store(p, &v, __ATOMIC_RELAXED); }

SURI_FN void suri_atomic_publish_$I($T *p, $T v) { __atomic_store_n(p, v, __ATOMIC_RELEASE); }

SURI_FN $T suri_atomic_swap_$T($T *p, $T v) {
	$T old;
	__atomic_exchange(p, &v, &old, __ATOMIC_RELAXED);
	return old;
}

SURI_FN $T suri_atomic_compareandswap_$I($T *p, $T old, $T v) {
	__atomic_compare_exchange_n(p, &old, v, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	return old;
}

SURI_FN $T suri_atomic_add_$I($T *p, $T v) { return __atomic_fetch_add(p, v, __ATOMIC_RELAXED); }

SURI_FN $T suri_atomic_and_$I($T *p, $T v) { return __atomic_fetch_and(p, v, __ATOMIC_RELAXED); }

SURI_FN $T suri_atomic_or_$I($T *p, $T v) { return __atomic_fetch_or(p, v, __ATOMIC_RELAXED); }

SURI_FN $T suri_atomic_xor_$I($T *p, $T v) { return __atomic_fetch_xor(p, v, __ATOMIC_RELAXED); }

// Replaces *p by next, an expression in old, and returns old.
#define suri_update(p, next) \
	__typeof__(*p) old, wanted; \
	__atomic_load(p, &old, __ATOMIC_RELAXED); \
	do wanted = next; \
	while (!__atomic_compare_exchange(p, &old, &wanted, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
	return old

SURI_FN $T suri_atomic_add_$F($T *p, $T v) { suri_update(p, old + v); }

SURI_FN $T suri_atomic_min_$T($T *p, $T v) { suri_update(p, suri_min_$T(old, v)); }

SURI_FN $T suri_atomic_max_$T($T *p, $T v) { suri_update(p, suri_max_$T(old, v)); }

// Spins for a moment, and after that gives up the core each time round.
SURI_FN void suri_pause(u64 spins) {
#if defined(_WIN32)
	extern int SwitchToThread(void);
	if (spins > 1024) SwitchToThread();
#else
	extern int sched_yield(void);
	if (spins > 1024) sched_yield();
#endif
#if defined(__x86_64__)
	__builtin_ia32_pause();
#endif
}

SURI_FN b8 suri_await_$I(suri_control *c, $T *p, $T old, $T *v) {
	for (u64 spins = 0; (*v = __atomic_load_n(p, __ATOMIC_ACQUIRE)) == old; spins++) {
		if (__atomic_load_n(&c->failed, __ATOMIC_RELAXED)) return 0;
		suri_pause(spins);
	}
	return 1;
}
