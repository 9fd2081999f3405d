// The prelude for routines, which run the rounds of a loop in vector lanes. See common.h for the form
// of this file.
//
// A routine is compiled once for each level, and BY_LEVEL then picks that level's argument. The
// baseline has vectors of 16 bytes: SSE2, NEON, or whatever the C compiler makes of GNU C's. An
// instruction that those do not give reliably is written in assembly, which GCC and clang read alike
// and which spares them half a second in <immintrin.h>. An operand is a variable or has no effect.
//
// A mask is a vector of 0 and -1, or with AVX-512 a bit for each element. The upper 8 bits of a vm64
// are then undefined. Addresses are integers.

// Always

// On demand

// Declares the types of registers, and the space that the routine has for each lane.
#define suri_enter_lanes(packs, space) \
	enum { suri_bytes = BY_LEVEL(16, 32, 64), suri_lanes = packs * suri_bytes / 4 }; \
	VECTOR(i32); VECTOR(u32); VECTOR(i64); VECTOR(u64); VECTOR(f32); VECTOR(f64); \
	typedef BY_LEVEL(vi32, vi32, u16) vm32; \
	typedef BY_LEVEL(vi64, vi64, u16) vm64; \
	SURI_ALIGNED u8 suri_room[space * suri_lanes + 1]; \
	SURI_ALIGNED u8 suri_spare[2][64]; \
	const i64 suri_space = (i64)suri_room; \
	volatile i64 suri_values[2]; \
	i32 suri_site = -1
#define VECTOR(T) typedef T v##T __attribute__((vector_size(suri_bytes))), loose_##T __attribute__((vector_size(suri_bytes), aligned(1)))
#define suri_vfaulted (suri_site >= 0)
#define VOP(T, code, ...) ({ T r_; __asm__(code : "=v"(r_) : __VA_ARGS__); r_; })
#define KOP(code, ...) ({ u16 r_; __asm__(code : "=k"(r_) : __VA_ARGS__); r_; })
#define ELEMENTS(T, element) ({ v##T r_; for (int i_ = 0; i_ < suri_bytes / sizeof(T); i_++) r_[i_] = element; r_; })
#define FOR_f32(single, double) single
#define FOR_f64(single, double) double
#define FOR_u32 FOR_f32
#define FOR_i32 FOR_f32
#define FOR_u64 FOR_f64
#define FOR_i64 FOR_f64
#if defined(__x86_64__)
#define BY_MACHINE(sse2, neon, other) sse2
#elif defined(__aarch64__)
#define BY_MACHINE(sse2, neon, other) neon
#else
#define BY_MACHINE(sse2, neon, other) other
#endif
#define SSE(T, code, a, b) ({ T r_ = a; __asm__(code " %1, %0" : "+x"(r_) : "x"(b)); r_; })
#define NEON(T, code, ...) ({ T r_; __asm__(code : "=w"(r_) : __VA_ARGS__); r_; })
#if defined(__clang__)
#define OR_MEMORY "v" // given the choice, clang always takes memory
#define SURI_LIGHTLY(contract)
#else
#define OR_MEMORY "vm"
// A routine needs little but its registers allocated.
#define SURI_LIGHTLY(contract) __attribute__((optimize("O1", "expensive-optimizations", "fp-contract=" contract)))
#endif
#define SURI_ROUTINE(name, contract) SURI_LIGHTLY(contract) __attribute__((noinline)) \
	BY_LEVEL(, __attribute__((target(SURI_AVX2))), __attribute__((target(SURI_AVX512)))) \
	static i64 BY_LEVEL(name##_baseline, name##_avx2, name##_avx512)

// Where an estimate cannot say whether lanes or scalar code will be faster, each thread races them:
// both give the same results, and gathers and divergence cost what the processor and the data make
// them. A lap lasts from one call of the routine to a later one, so it takes in the scalar loop too.
typedef struct SURI_ALIGNED {
	i64 rest;          // the rounds until the next race
	u64 start, rounds; // of this lap
	f32 pace;          // of the lap in lanes, while the scalar one runs; otherwise 0
	i32 lead;          // of lanes, in races won lately
} race;
__attribute__((noinline, unused)) static b8 suri_lap(race *r, i64 rounds) {
	u64 now = suri_ticks();
	if (r->rounds > 0 && now - r->start > 1 << 15) {
		f32 pace = (f32)(now - r->start) / r->rounds, lanes = r->pace;
		r->pace = lanes == 0 ? pace : 0;
		if (lanes > 0) {
			f32 ratio = pace > lanes ? pace / lanes : lanes / pace;
			i32 lead = r->lead + (pace > lanes ? 1 : -1);
			r->lead = lead > 3 ? 3 : lead < -3 ? -3 : lead;
			if (lead >= 3 || lead <= -3) r->rest = r->rounds * (i64)(100 * (ratio < 8 ? ratio : 8));
		}
		r->rounds = 0;
		if (r->rest > 0) return r->lead > 0;
	}
	if (r->rounds == 0) r->start = now;
	r->rounds += rounds;
	return r->pace == 0;
}

// Without a clock no lap ends, and lanes are always used.
SURI_FN u64 suri_ticks(void) {
	u64 ticks = 0;
#if defined(__x86_64__)
	ticks = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
	return ticks;
}

// A thread's race is the one at its seat. Races are not thread-local, because dlopen has room for only
// about a kilobyte of that in a library that Go has built. Threads that come to share a seat disturb
// each other's timing, and nothing else.
#define SURI_SEATS 256
SURI_FN u32 suri_seat(void) {
	static u32 taken;
	static __thread u32 ticket;
	if (__builtin_expect(ticket == 0, 0)) ticket = __atomic_add_fetch(&taken, 1, __ATOMIC_RELAXED);
	return ticket % SURI_SEATS;
}

#define suri_race(lo, hi) \
	static race races_[SURI_SEATS]; \
	race *race_ = &races_[suri_seat()]; \
	if (!(race_->rest > 0 ? (race_->rest -= hi - lo, race_->lead > 0) : suri_lap(race_, hi - lo))) return lo

#define suri_leave_lanes(next) \
	if (suri_site < 0) return next; \
	suri_fault(suri_state, suri_site, suri_values[0], suri_values[1]); \
	return -1

#define suri_vfault(site, a, b) (suri_site = site, suri_values[0] = a, suri_values[1] = b)

#define suri_unlikely(x) __builtin_expect(x, 0)

#define suri_at_$T(base, offset) (($T *)ADD(i64, base, offset))

#define suri_vclear(start, bytes) __builtin_memset((void *)(start), 0, bytes)

// Whether two buffers have no byte in common or, if that may pass, begin together.
SURI_FN b8 suri_apart(i64 a, i64 a_bytes, i64 b, i64 b_bytes, b8 may_be_same) {
	return (a + a_bytes <= b) | (b + b_bytes <= a) | (may_be_same & (a == b));
}

// For how many lanes min(x, bound), max(x, bound) and x % bound go up by one, as x does.
SURI_FN i64 suri_lanes_below(i64 x, i64 bound) { return x < bound ? suri_min_u64((u64)bound - x, 64) + 1 : 1; }

SURI_FN i64 suri_lanes_above(i64 x, i64 bound) { return x >= bound && x < 1ll << 62 ? 64 : 1; }

SURI_FN i64 suri_lanes_to_wrap(i64 x, i64 bound, i64 remainder) { return (u64)x < 1ll << 62 && bound > 0 ? bound - remainder : 1; }

#define suri_vfirst(bits) ((i64)__builtin_ctzll(bits))

// Those of the given lanes in which first + stride * lane is not below limit.
__attribute__((noinline, unused)) static u64 suri_vbeyond(u64 lanes, u64 first, u64 stride, u64 limit) {
	u64 found = 0;
	for (; lanes; lanes &= lanes - 1)
		if (first + stride * __builtin_ctzll(lanes) >= limit) found |= lanes & -lanes;
	return found;
}

#define suri_vsplat_$T(x) (($T)(x) - (v$T){0})

#define suri_vsplat_m32(x) BY_LEVEL(suri_vsplat_i32(-(x)), suri_vsplat_i32(-(x)), (u16)-(x))

#define suri_vsplat_m64(x) BY_LEVEL(suri_vsplat_i64(-(x)), suri_vsplat_i64(-(x)), (u16)-(x))

// Stride times the numbers of the lanes in register i.
#define suri_vcount_$I(i, stride) (((v$T){COUNT_$T} + ($T)((i) * suri_bytes / sizeof($T))) * ($T)(stride))
#define COUNT_$T BY_LEVEL(FOR_$T(TO_4, TO_2), FOR_$T(TO_8, TO_4), FOR_$T(TO_16, TO_8))()
#define TO_2() 0, 1
#define TO_4() TO_2(), 2, 3
#define TO_8() TO_4(), 4, 5, 6, 7
#define TO_16() TO_8(), 8, 9, 10, 11, 12, 13, 14, 15

#define suri_vas_$T(a) ((v$T)(a))

#define suri_vlowest(a) ((i32)(a)[0])

#define suri_vadd(a, b) ((a) + (b))

#define suri_vsub(a, b) ((a) - (b))

#define suri_vmul(a, b) ((a) * (b))

#define suri_vmul_low(a, b) ((a) * (b))

#define suri_vmul_wide(a, b) ((a) * (b))

// Products of the low halves of 64-bit integers.
#define suri_vproduct_u32(a, b) BY_LEVEL(BY_MACHINE(SSE(vu64, "pmuludq", a, b), \
	NEON(vu64, "umull %0.2d, %1.2s, %2.2s", "w"(NEON(vu64, "xtn %0.2s, %1.2d", "w"(a))), "w"(NEON(vu64, "xtn %0.2s, %1.2d", "w"(b)))), \
	((a) & 0xffffffffull) * ((b) & 0xffffffffull)), \
	VOP(vu64, "vpmuludq %2, %1, %0", "v"(a), OR_MEMORY(b)), VOP(vu64, "vpmuludq %2, %1, %0", "v"(a), OR_MEMORY(b)))

#define suri_vmul_high(a, b) ((vu32)(suri_vproduct_u32((vu64)(a), (vu64)(b)) >> 32 | \
	suri_vproduct_u32((vu64)(a) >> 32, (vu64)(b) >> 32) & 0xffffffff00000000ull))

#define suri_vproduct_i32(a, b) \
	BY_LEVEL((a) * (b), VOP(vu64, "vpmuldq %2, %1, %0", "v"(a), OR_MEMORY(b)), VOP(vu64, "vpmuldq %2, %1, %0", "v"(a), OR_MEMORY(b)))

#define suri_vdiv_$F(a, b) ((a) / (b))

#define suri_vquotient_$I(a, constant) ((v$U)((v$T)(a) / (constant)))

#define suri_vneg(a) (-(a))

#define suri_vand(a, b) ((a) & (b))

#define suri_vor(a, b) ((a) | (b))

#define suri_vxor(a, b) ((a) ^ (b))

#define suri_vshl(a, n) ((a) << (n))

#define suri_vshr_$I(a, n) ((v$U)((v$T)(a) >> (n)))

#define suri_vmin_$I(a, b) BY_LEVEL(suri_vblend_$U((v$T)(a) < (v$T)(b), a, b), INTEGER_$T("vpmin", a, b), INTEGER_$T("vpmin", a, b))
#define INTEGER_i32(code, a, b) VOP(vu32, code "sd %2, %1, %0", "v"(a), OR_MEMORY(b))
#define INTEGER_u32(code, a, b) VOP(vu32, code "ud %2, %1, %0", "v"(a), OR_MEMORY(b))

#define suri_vmax_$I(a, b) BY_LEVEL(suri_vblend_$U((v$T)(a) > (v$T)(b), a, b), INTEGER_$T("vpmax", a, b), INTEGER_$T("vpmax", a, b))
#define INTEGER_i32(code, a, b) VOP(vu32, code "sd %2, %1, %0", "v"(a), OR_MEMORY(b))
#define INTEGER_u32(code, a, b) VOP(vu32, code "ud %2, %1, %0", "v"(a), OR_MEMORY(b))

// An instruction of AVX on two floats.
#define suri_avx_$F(code, a, b) VOP(v$T, code FOR_$T("ps", "pd") " %2, %1, %0", "v"(a), OR_MEMORY(b))

// This and the next give b unless a is strictly the lesser, or the greater.
#define suri_vlesser_$F(a, b) BY_LEVEL(suri_vblend_$T((a) < (b), a, b), suri_avx_$T("vmin", a, b), suri_avx_$T("vmin", a, b))

#define suri_vgreater_$F(a, b) BY_LEVEL(suri_vblend_$T((a) > (b), a, b), suri_avx_$T("vmax", a, b), suri_avx_$T("vmax", a, b))

// An instruction of NEON on one float or, on any other machine, a function of C's.
#define suri_neon_$F(code, function, a) BY_MACHINE(ELEMENTS($T, FOR_$T(function##f, function)(a[i_])), \
	NEON(v$T, code FOR_$T(" %0.4s, %1.4s", " %0.2d, %1.2d"), "w"(a)), ELEMENTS($T, FOR_$T(function##f, function)(a[i_])))

#define suri_vsqrt_$F(a) BY_LEVEL( \
	BY_MACHINE(SSE(v$T, "sqrt" FOR_$T("ps", "pd"), a, a), suri_neon_$T("fsqrt", __builtin_sqrt, a), suri_neon_$T("fsqrt", __builtin_sqrt, a)), \
	VOP(v$T, "vsqrt" FOR_$T("ps", "pd") " %1, %0", "v"(a)), VOP(v$T, "vsqrt" FOR_$T("ps", "pd") " %1, %0", "v"(a)))

#define suri_round_$F(mode, neon, function, a) BY_LEVEL(suri_neon_$T(neon, function, a), \
	VOP(v$T, "vround" FOR_$T("ps $", "pd $") mode ", %1, %0", "v"(a)), VOP(v$T, "vrndscale" FOR_$T("ps $", "pd $") mode ", %1, %0", "v"(a)))

#define suri_vrint_$F(a) suri_round_$T("8", "frintn", __builtin_rint, a)

#define suri_vfloor_$F(a) suri_round_$T("9", "frintm", __builtin_floor, a)

#define suri_vceil_$F(a) suri_round_$T("10", "frintp", __builtin_ceil, a)

#define suri_vtrunc_$F(a) suri_round_$T("11", "frintz", __builtin_trunc, a)

#define suri_vfma_$F(a, b, c) BY_LEVEL(ELEMENTS($T, FOR_$T(__builtin_fmaf, __builtin_fma)(a[i_], b[i_], c[i_])), FUSED_$T(a, b, c), FUSED_$T(a, b, c))
#define FUSED_$T(a, b, c) VOP(v$T, "vfmadd231" FOR_$T("ps", "pd") " %2, %1, %0", "v"(a), OR_MEMORY(b), "0"(c))

// A comparison, by its operator in C and its predicate in AVX-512.
#define suri_compare_$T(op, predicate, a, b) BY_LEVEL((v$T)(a) op (v$T)(b), (v$T)(a) op (v$T)(b), \
	KOP(COMPARE_$T " $" predicate ", %2, %1, %0", "v"(a), OR_MEMORY(b)))
#define COMPARE_f32 "vcmpps"
#define COMPARE_f64 "vcmppd"
#define COMPARE_i32 "vpcmpd"
#define COMPARE_u32 "vpcmpud"
#define COMPARE_i64 "vpcmpq"
#define COMPARE_u64 "vpcmpuq"

#define suri_veq_$T(a, b) ((vm$BITS)(suri_compare_$T(==, "0", a, b)))

#define suri_vlt_$T(a, b) ((vm$BITS)(suri_compare_$T(<, "1", a, b)))

#define suri_vle_$T(a, b) ((vm$BITS)(suri_compare_$T(<=, "2", a, b)))

#define suri_vboth(a, b) BY_LEVEL((a) & (b), (a) & (b), KOP("kandw %2, %1, %0", "k"(a), "k"(b)))

#define suri_veither(a, b) BY_LEVEL((a) | (b), (a) | (b), KOP("korw %2, %1, %0", "k"(a), "k"(b)))

#define suri_vdiffer(a, b) BY_LEVEL((a) ^ (b), (a) ^ (b), KOP("kxorw %2, %1, %0", "k"(a), "k"(b)))

#define suri_vunless(a, b) BY_LEVEL((a) & ~(b), (a) & ~(b), KOP("kandnw %1, %2, %0", "k"(a), "k"(b)))

#define suri_vnot(a) BY_LEVEL(~(a), ~(a), KOP("knotw %1, %0", "k"(a)))

#define suri_vbits_m32(m) ((u64)(u32)BY_LEVEL( \
	BY_MACHINE(__builtin_ia32_movmskps((vf32)(m)), SIGNS_32(m), SIGNS_32(m)), __builtin_ia32_movmskps256((vf32)(m)), m))
#define SIGNS_32(m) ((m[0] & 1) | (m[1] & 2) | (m[2] & 4) | (m[3] & 8))

#define suri_vbits_m64(m) ((u64)(u32)BY_LEVEL( \
	BY_MACHINE(__builtin_ia32_movmskpd((vf64)(m)), SIGNS_64(m), SIGNS_64(m)), __builtin_ia32_movmskpd256((vf64)(m)), (u8)(m)))
#define SIGNS_64(m) ((m[0] & 1) | (m[1] & 2))

// Whether a mask of 16 bytes holds anywhere.
#define suri_some(m) (BY_MACHINE(suri_vbits_m32(m), NEON(vu64, "umaxp %0.4s, %1.4s, %1.4s", "w"(m))[0], ((vu64)(m))[0] | ((vu64)(m))[1]) != 0)

#define suri_vany_m32(m) BY_LEVEL(suri_some(m), suri_vbits_m32(m) != 0, suri_vbits_m32(m) != 0)

#define suri_vany_m64(m) BY_LEVEL(suri_some(m), suri_vbits_m64(m) != 0, suri_vbits_m64(m) != 0)

#define suri_vblend_$T(m, a, b) BY_LEVEL((v$T)((v$U)(m) & (v$U)(a) | ~(v$U)(m) & (v$U)(b)), \
	VOP(v$T, "vblendv" FOR_$T("ps", "pd") " %3, %2, %1, %0", "v"(b), OR_MEMORY(a), "v"(m)), \
	VOP(v$T, "vblendm" FOR_$T("ps", "pd") " %2, %1, %0%{%3%}", "v"(b), OR_MEMORY(a), "Yk"(m)))

// The upper half of a, in the lower half of the result.
#define suri_vupper(a) BY_LEVEL(((__typeof__(a))(vu64){((vu64)(a))[1], ((vu64)(a))[1]}), \
	VOP(__typeof__(a), "vextracti128 $1, %1, %x0", "v"(a)), VOP(__typeof__(a), "vextracti64x4 $1, %1, %t0", "v"(a)))

#define suri_vupper_mask(m) BY_LEVEL(suri_vupper(m), suri_vupper(m), KOP("kshiftrw $8, %1, %0", "k"(m)))

// Converts the lower half of a to elements of twice the size.
#define suri_widen(To, From, avx, neon, a) BY_LEVEL( \
	BY_MACHINE(((v##To){((v##From)(a))[0], ((v##From)(a))[1]}), NEON(v##To, neon, "w"(a)), ((v##To){((v##From)(a))[0], ((v##From)(a))[1]})), \
	VOP(v##To, avx " %x1, %0", "v"(a)), VOP(v##To, avx " %t1, %0", "v"(a)))

#define suri_vextend_i32(a) suri_widen(u64, i32, "vpmovsxdq", "sxtl %0.2d, %1.2s", a)

#define suri_vextend_u32(a) suri_widen(u64, u32, "vpmovzxdq", "uxtl %0.2d, %1.2s", a)

#define suri_vextend_mask(m) BY_LEVEL((vm64)((vi32){m[0], m[0], m[1], m[1]}), (vm64)suri_vextend_i32(m), m)

#define suri_vf64_from_f32(a) suri_widen(f64, f32, "vcvtps2pd", "fcvtl %0.2d, %1.2s", a)

#define suri_vf64_from_i32(a) suri_widen(f64, i32, "vcvtdq2pd", "sxtl %0.2d, %1.2s\n\tscvtf %0.2d, %0.2d", a)

// The low halves of the elements of a, and then those of b.
#define suri_vpack(a, b) BY_LEVEL(((vu32){((vu32)(a))[0], ((vu32)(a))[2], ((vu32)(b))[0], ((vu32)(b))[2]}), \
	VOP(vu32, "vshufps $0x88, %2, %1, %0\n\tvpermq $0xd8, %0, %0", "v"(a), "v"(b)), \
	VOP(vu32, "vpermt2d %2, %1, %0", "v"(suri_vcount_u32(0, 2)), "v"(b), "0"((vu32)(a))))

#define suri_vpack_masks(a, b) BY_LEVEL((vm32)suri_vpack(a, b), (vm32)suri_vpack(a, b), KOP("kunpckbw %1, %2, %0", "k"(a), "k"(b)))

// Converts a and then b to elements of half the size.
#define suri_halve(To, avx, a, b) BY_LEVEL(((v##To){a[0], a[1], b[0], b[1]}), \
	VOP(v##To, "vinsertf128 $1, %x2, %1, %0", "v"(VOP(v##To, avx " %1, %x0", "v"(a))), "v"(VOP(v##To, avx " %1, %x0", "v"(b)))), \
	VOP(v##To, "vinsertf64x4 $1, %t2, %1, %0", "v"(VOP(v##To, avx " %1, %t0", "v"(a))), "v"(VOP(v##To, avx " %1, %t0", "v"(b)))))

#define suri_vf32_from_f64(a, b) suri_halve(f32, "vcvtpd2ps", a, b)

// A number that is too large gives the least or the greatest integer. C does not promise that.
#define suri_vi32_from_f64(a, b) ((vu32)BY_LEVEL(BY_MACHINE( \
	SSE(vf64, "unpcklpd", SSE(vf64, "cvttpd2dq", a, a), SSE(vf64, "cvttpd2dq", b, b)), \
	NEON(vu32, "sqxtn2 %0.4s, %1.2d", "w"(NEON(vi64, "fcvtzs %0.2d, %1.2d", "w"(b))), "0"(NEON(vu32, "fcvtzs %0.2d, %1.2d\n\tsqxtn %0.2s, %0.2d", "w"(a)))), \
	((vi32){suri_saturate(a[0]), suri_saturate(a[1]), suri_saturate(b[0]), suri_saturate(b[1])})), \
	suri_halve(i32, "vcvttpd2dq", a, b), suri_halve(i32, "vcvttpd2dq", a, b)))

#define suri_vi32_from_f32(a) ((vu32)BY_LEVEL( \
	BY_MACHINE(SSE(vf32, "cvttps2dq", a, a), NEON(vu32, "fcvtzs %0.4s, %1.4s", "w"(a)), ELEMENTS(i32, suri_saturate(a[i_]))), \
	VOP(vu32, "vcvttps2dq %1, %0", "v"(a)), VOP(vu32, "vcvttps2dq %1, %0", "v"(a))))

SURI_FN i32 suri_saturate(f64 x) { return x > -0x1p31 && x < 0x1p31 ? (i32)x : -0x7fffffff - 1; }

#define suri_vi64_from_f64(a) ((vu64)__builtin_convertvector(a, vi64))

#define suri_vu64_from_f64(a) __builtin_convertvector(a, vu64)

#define suri_vf32_from_i32(a) __builtin_convertvector((vi32)(a), vf32)

#define suri_vf32_from_u32(a) BY_LEVEL(IN_HALVES(a), IN_HALVES(a), __builtin_convertvector(a, vf32))
#define IN_HALVES(a) (suri_vf32_from_i32((a) >> 16) * 65536.0f + suri_vf32_from_i32((a) & 0xffff))

// Each half of an integer is put in a float64 exactly, so only their sum is rounded.
#define suri_from_halves(a, sign, bias) \
	(((vf64)((a) >> 32 ^ (0x4530000000000000ull | sign)) - (0x1p84 + 0x1p52 + bias)) + (vf64)((a) & 0xffffffffull | 0x4330000000000000ull))

#define suri_vf64_from_u64(a) BY_LEVEL(suri_from_halves(a, 0, 0), suri_from_halves(a, 0, 0), __builtin_convertvector(a, vf64))

#define suri_vf64_from_i64(a) \
	BY_LEVEL(suri_from_halves(a, 1u << 31, 0x1p63), suri_from_halves(a, 1u << 31, 0x1p63), __builtin_convertvector((vi64)(a), vf64))

#define suri_vget_$T(p) (*(loose_$T *)(p))

#define suri_vput(p, a) (*(loose_u32 *)(p) = (vu32)(a))

// Copies the elements of the given lanes, and returns to.
__attribute__((noinline, unused)) static i64 suri_copy_lanes_$I(i64 to, i64 from, u64 lanes) {
	for (; lanes; lanes &= lanes - 1) (($T *)to)[__builtin_ctzll(lanes)] = (($T *)from)[__builtin_ctzll(lanes)];
	return to;
}

// Whether bits has one for each element of a register of T.
#define suri_full(T, bits) __builtin_expect((bits) == (1 << suri_bytes / sizeof(T)) - 1, 1)

// Where a whole vector can be read that has the active lanes' elements at p. m is a mask for a T.
#define suri_whole(T, bits, copy, p) (suri_full(T, bits) ? (p) : copy((i64)suri_spare[0], p, bits))

#define suri_vload_$T(p, m) BY_LEVEL(suri_vget_$T(suri_whole($T, suri_vbits_m$BITS(m), suri_copy_lanes_$U, p)), \
	VOP(v$T, "vmaskmov" FOR_$T("ps", "pd") " %1, %2, %0", "m"(suri_vget_$T(p)), "v"(m)), \
	VOP(v$T, "vmovu" FOR_$T("ps", "pd") " %1, %0%{%2%}%{z%}", "m"(suri_vget_$T(p)), "Yk"(m)))

// Loads integers of less than 4 bytes, and extends them.
#define suri_load_small(T, copy, code, p, m) BY_LEVEL( \
	({ T *p_ = (T *)suri_whole(u32, suri_vbits_m32(m), copy, p); (vu32){p_[0], p_[1], p_[2], p_[3]}; }), \
	VOP(vu32, code " %1, %0", "m"(*(T(*)[8])suri_whole(u32, suri_vbits_m32(m), copy, p))), \
	VOP(vu32, code " %1, %0%{%2%}%{z%}", "m"(*(T(*)[16])(p)), "Yk"(m)))

#define suri_vload_u8(p, m) suri_load_small(u8, suri_copy_lanes_u8, "vpmovzxbd", p, m)

#define suri_vload_i8(p, m) suri_load_small(i8, suri_copy_lanes_u8, "vpmovsxbd", p, m)

#define suri_vload_u16(p, m) suri_load_small(u16, suri_copy_lanes_u16, "vpmovzxwd", p, m)

#define suri_vload_i16(p, m) suri_load_small(i16, suri_copy_lanes_u16, "vpmovsxwd", p, m)

// A masked store of AVX2 takes an AMD core 12 times as long as a plain one.
#define suri_vstore_$T(p, a, m) do { BY_LEVEL( \
	if (suri_full($T, suri_vbits_m$BITS(m))) suri_vput(p, a); \
	else (suri_vput(suri_spare[0], a), suri_copy_lanes_$U(p, (i64)suri_spare[0], suri_vbits_m$BITS(m))), \
	if (suri_full($T, suri_vbits_m$BITS(m))) suri_vput(p, a); \
	else __asm__("vmaskmov" FOR_$T("ps", "pd") " %1, %2, %0" : "+m"(suri_vget_$T(p)) : "v"(a), "v"(m)), \
	__asm__("vmovu" FOR_$T("ps", "pd") " %1, %0%{%2%}" : "+m"(suri_vget_$T(p)) : "v"(a), "Yk"(m))); } while (0)

// Stores the low bits of each element as a T. packed has them for AVX2.
#define suri_store_small(T, copy, packed, code, p, a, m) do { \
	BY_LEVEL(STORE_PACKED(T, copy, p, m, for (int i_ = 0; i_ < 4; i_++) ((T *)to_)[i_] = a[i_]), \
	STORE_PACKED(T, copy, p, m, vu32 packed_ = packed; __builtin_memcpy((void *)to_, &packed_, 8 * sizeof(T))), \
	__asm__(code " %1, %0%{%2%}" : "+m"(*(T(*)[16])(p)) : "v"(a), "Yk"(m))); } while (0)
#define STORE_PACKED(T, copy, p, m, ...) \
	i64 to_ = suri_full(u32, suri_vbits_m32(m)) ? (p) : (i64)suri_spare[0]; \
	__VA_ARGS__; \
	if (!suri_full(u32, suri_vbits_m32(m))) copy(p, to_, suri_vbits_m32(m))

#define suri_to_words(a) VOP(vu32, "vpackusdw %x2, %x1, %x0", "v"(a), "v"(suri_vupper(a)))

#define suri_vstore_u16(p, a, m) suri_store_small(u16, suri_copy_lanes_u16, suri_to_words(a & 0xffff), "vpmovdw", p, a, m)

#define suri_vstore_u8(p, a, m) \
	suri_store_small(u8, suri_copy_lanes_u8, VOP(vu32, "vpackuswb %x1, %x1, %x0", "v"(suri_to_words(a & 0xff))), "vpmovdb", p, a, m)

#define suri_vstore_i16(p, a, m) suri_vstore_u16(p, a, m)

#define suri_vstore_i8(p, a, m) suri_vstore_u8(p, a, m)

#define suri_vpick(a, lane) suri_vsplat_u32((a)[lane])

#define suri_vsafe(index, m, other) suri_vblend_u32(m, index, other)

// What f gives for each element of a register of T, between commas.
#define suri_each(T, f, ...) BY_LEVEL(FOR_##T(EACH_4, EACH_2), FOR_##T(EACH_8, EACH_4), FOR_##T(EACH_16, EACH_8))(f, 0, __VA_ARGS__)
#define EACH_2(f, i, ...) f(i, __VA_ARGS__), f(i + 1, __VA_ARGS__)
#define EACH_4(f, i, ...) EACH_2(f, i, __VA_ARGS__), EACH_2(f, i + 2, __VA_ARGS__)
#define EACH_8(f, i, ...) EACH_4(f, i, __VA_ARGS__), EACH_4(f, i + 4, __VA_ARGS__)
#define EACH_16(f, i, ...) EACH_8(f, i, __VA_ARGS__), EACH_8(f, i + 8, __VA_ARGS__)
#define ELEMENT(i, T, base, index, scale) ((T *)((char *)(base) + (i64)(i32)index[i] * scale))[0]
#define SET_ELEMENT(i, T, base, index, scale, a) ELEMENT(i, T, base, index, scale) = a[i]

#define suri_vcollect_$I(base, safe, scale) ((vu32){suri_each(u32, ELEMENT, $T, base, safe, scale)})

// The elements at base + scale * index. For those of 8 bytes, the lower half of index counts. Single
// loads are as fast as the gather of AVX2 on the best processors, and much faster on many.
#define suri_vgather_$T(base, index, safe, scale, m) BY_LEVEL( \
	((v$T){suri_each($T, ELEMENT, $T, base, safe, scale)}), ((v$T){suri_each($T, ELEMENT, $T, base, safe, scale)}), ({ \
	v$T r_ = {0}; \
	u16 m_ = m; \
	__asm__(FOR_$T("vgatherdps (%2,%3,%c4), %0%{%1%}", "vgatherdpd (%2,%t3,%c4), %0%{%1%}") \
		: "+&v"(r_), "+Yk"(m_) : "r"(base), "v"(index), "i"(scale) : "memory"); \
	r_; }))

__attribute__((noinline, unused)) static void suri_scatter_$I(i64 base, const i32 *index, i64 scale, const $T *a, u64 lanes) {
	for (; lanes; lanes &= lanes - 1) *($T *)(base + index[__builtin_ctzll(lanes)] * scale) = a[__builtin_ctzll(lanes)];
}

#define suri_vscatter_$T(base, index, scale, a, m) do { BY_LEVEL(SCATTER_$T(base, index, scale, a, m), SCATTER_$T(base, index, scale, a, m), \
	u16 m_ = m; \
	__asm__ volatile(FOR_$T("vscatterdps %1, (%2,%3,%c4)%{%0%}", "vscatterdpd %1, (%2,%t3,%c4)%{%0%}") \
		: "+Yk"(m_) : "v"(a), "r"(base), "v"(index), "i"(scale) : "memory")); } while (0)
#define SCATTER_$T(base, index, scale, a, m) \
	if (suri_full($T, suri_vbits_m$BITS(m))) (suri_each($T, SET_ELEMENT, $T, base, index, scale, a)); \
	else (suri_vput(suri_spare[0], index), suri_vput(suri_spare[1], a), \
		suri_scatter_$U(base, (i32 *)suri_spare[0], scale, ($U *)suri_spare[1], suri_vbits_m$BITS(m)))
