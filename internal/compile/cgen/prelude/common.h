// The part of the prelude that both targets share.
//
// In all three files, each paragraph below the line "On demand" defines one function, and is
// copied into generated code only if that uses it. A name that ends in a class, $T (any type),
// $I (integers), $S (signed) or $F (floats), stands for one function for each type in it. In its
// text $T is the type, $U the unsigned type of its size, $BITS its width, $REG the type that
// holds it in a GPU register, and $C that register's constraint in inline PTX.

// Always

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

// Go's integers wrap. In C only unsigned ones do, and only those that are not promoted to int.
typedef u32 wrap_i8, wrap_i16, wrap_i32, wrap_u8, wrap_u16;
typedef u64 wrap_i64;
#define WRAP(T) wrap_##T
#define ADD(T, a, b) ((T)((WRAP(T))(a) + (WRAP(T))(b)))
#define SUB(T, a, b) ((T)((WRAP(T))(a) - (WRAP(T))(b)))
#define MUL(T, a, b) ((T)((WRAP(T))(a) * (WRAP(T))(b)))
#define SHL(T, a, n) ((T)((WRAP(T))(a) << (n)))

typedef struct {
	u32 failed, site;
	u64 kernel;
	i64 a, b;
	u64 ticket;
	void *report;
} suri_control;

#define CHECK(ok, site, a, b) do { if (__builtin_expect(!(ok), 0)) FAULT(site, a, b); } while (0)
#define CHECK_LT(a, b, site) CHECK((u64)(a) < (u64)(b), site, a, b)
#define CHECK_LE(a, b, site) CHECK((u64)(a) <= (u64)(b), site, a, b)
#define CHECK_NE(a, b, site) CHECK((u64)(a) != (u64)(b), site, a, b)
#define suri_address(p) ((i64)(p))
#define suri_nothing ((u8 *)8)

// On demand

SURI_PURE $T suri_div_$S($T a, $T b) { return b == 0 ? 0 : b == -1 ? SUB($T, 0, a) : ($T)(a / b); }

SURI_PURE $T suri_div_$I($T a, $T b) { return b == 0 ? 0 : ($T)(a / b); }

SURI_PURE $T suri_rem_$S($T a, $T b) { return b == 0 ? a : b == -1 ? 0 : ($T)(a % b); }

SURI_PURE $T suri_rem_$I($T a, $T b) { return b == 0 ? a : ($T)(a % b); }

SURI_PURE $T suri_shl_$I($T a, u64 n) { return n < $BITS ? ($T)(($U)a * 1u << n) : 0; }

SURI_PURE $T suri_shr_$S($T a, u64 n) { return ($T)(a >> (n < $BITS ? n : $BITS - 1)); }

SURI_PURE $T suri_shr_$I($T a, u64 n) { return n < $BITS ? ($T)(a >> n) : 0; }

SURI_PURE $T suri_min_$I($T a, $T b) { return a < b ? a : b; }

SURI_PURE $T suri_max_$I($T a, $T b) { return a > b ? a : b; }

SURI_FN $T suri_min_$F($T a, $T b) {
	$T least = a < b ? a : b; // a NaN in b comes through
	least = a == b ? suri_from_bits_$T(suri_bits_$T(a) | suri_bits_$T(b)) : least;
	return a != a ? a : least;
}

SURI_FN $T suri_max_$F($T a, $T b) {
	$T greatest = a > b ? a : b;
	greatest = a == b ? suri_from_bits_$T(suri_bits_$T(a) & suri_bits_$T(b)) : greatest;
	return a != a ? a : greatest;
}

SURI_PURE $T suri_choose_$T(b8 first, $T a, $T b) { return first ? a : b; }

// The bytes that n elements take in scratch memory, as abi.Region counts them.
SURI_PURE i64 suri_region(i64 n, i64 size) { return n <= 0 ? 0 : (n * size + 63) & -64; }

// This is a kernel.Log, whose address follows the control block.
struct suri_log {
	u64 count;
	u64 lines[4096][17];
};

SURI_FN void suri_log_line(suri_control *c, const u64 *words, int n) {
	struct suri_log *to = *(struct suri_log **)(c + 1);
	u64 line = suri_atomic_add_u64(&to->count, 1);
	if (line >= sizeof to->lines / sizeof *to->lines) return;
	for (int i = 0; i < n; i++) to->lines[line][i] = words[i];
}

#define suri_println(...) do { const u64 words[] = {__VA_ARGS__}; suri_log_line(suri_state, words, sizeof words / 8); } while (0)
