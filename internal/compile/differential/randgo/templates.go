package randgo

import "strings"

// A template is a form of expression. In its text, for a result of type T:
//
//	$Type          is the name of T
//	$T             a T that is not a constant, since Go refuses a constant that overflows
//	$K, $O, $D     a constant T; either of those; a constant that is not zero
//	$I, $F, $C     any integer, float or complex number
//	$int8, $bool   and so on: a value of that type
//	$count         a constant for a shift
//	$fuse          a new fuse
//
// $T and $O in a comparison are of any type that it takes. The result is converted to T.
type template struct {
	name   string
	weight int
	texts  []string
}

func forms(name string, weight int, texts ...string) template { return template{name, weight, texts} }

// each returns each text once for each of the given words, which replace mark.
func each(mark string, words []string, texts ...string) (list []string) {
	for _, text := range texts {
		for _, word := range words {
			list = append(list, strings.ReplaceAll(text, mark, word))
		}
	}
	return list
}

var (
	allSizes  = []string{"", "8", "16", "32", "64"}
	wordSizes = []string{"", "32", "64"}
	results   = []string{"First", "Second"}
)

var templates = map[kind][]template{
	integer: {
		forms("wrapping arithmetic", 16, "$T + $O", "$T - $O", "$K - $T", "$T * $O", "-$T", "+$T"),
		forms("bitwise operator", 8, "$T & $O", "$T | $O", "$T ^ $O", "$T &^ $O", "^$T"),
		forms("division by a constant", 6, "$T / $D", "$T % $D"),
		forms("division", 4, "$O / probe.NonZero($T)", "$O % probe.NonZero($T)", "$O / ($T | 1)", "$O % ($T | 1)"),
		forms("shift by a constant", 5, "$T << $count", "$T >> $count"),
		forms("oversized shift", 6, "$O << uint8($I)", "$O >> uint8($I)", "$O << ($I & 71)", "$O >> ($I & 71)", "$O << $uint64", "$O >> $uint64"),
		forms("integer min and max", 4, "min($T, $O)", "max($T, $O)", "max($K, $T, $T)"),
		forms("integer conversion", 12, "$I"),
		forms("float to integer", 3, "int64(probe.Within($F, -9e18, 9e18))", "uint64(probe.Within($F, -0.9, 1.8e19))",
			"int32(probe.Within($F, -2e9, 2e9))", "uint32(probe.Within($F, -0.9, 4e9))", "int8(probe.Within($F, -129, 128))", "uint16(probe.Within($F, -0.9, 65536))"),
		forms("bits of a float", 1, "math.Float32bits(probe.Plain($float32))", "math.Float64bits(probe.Plain($float64))",
			"device.BitCast[int32](probe.Plain($float32))", "probe.Second(math.Frexp($float64))"),
		forms("math/bits: counting", 3, each("#", allSizes, "bits.LeadingZeros#($uint#)", "bits.TrailingZeros#($uint#)", "bits.OnesCount#($uint#)", "bits.Len#($uint#)")...),
		forms("math/bits: moving", 2, append(each("#", allSizes, "bits.RotateLeft#($uint#, $int)", "bits.Reverse#($uint#)"), each("#", wordSizes, "bits.ReverseBytes#($uint#)")...)...),
		forms("math/bits: two words", 2, each("@", results, each("#", wordSizes, "probe.@(bits.Add#($uint#, $uint#, $uint#&1))", "probe.@(bits.Sub#($uint#, $uint#, $uint#&1))",
			"probe.@(bits.Mul#($uint#, $uint#))", "probe.@(bits.Div#($uint#&7, $uint#, $uint#|8))", "bits.Rem#($uint#, $uint#, $uint#|1)")...)...),
		forms("fault: division", 2, "$O / (($T | 1) * $Type(^$fuse&1))", "$O % (($T | 1) * $Type(^$fuse&1))"),
		forms("fault: shift", 2, "$O << (int($I&1) - $fuse)", "$O >> int8($fuse)"),
	},
	float: {
		forms("float arithmetic", 16, "$T + $O", "$T - $O", "$K - $T", "$T * $O", "$T / $O", "$K / $T", "-$T"),
		forms("multiply and add", 4, "$T*$T + $O", "$O - $T*$T", "$T*$K - $T*$T"),
		forms("float min and max", 4, "min($T, $O)", "max($T, $O)", "min($K, $T, -$T)"),
		forms("float conversion", 4, "$F"),
		forms("integer to float", 5, "$I"),
		forms("real and imag", 2, "real($C)", "imag($C)"),
		forms("NaN, infinity and negative zero", 2, "math.NaN()", "math.Inf($int)", "-probe.Same($Type(0))", "1 / probe.Same($Type(0))", "$T * 0"),
		forms("math: rounding", 3, each("#", []string{"Abs", "Ceil", "Floor", "Round", "Sqrt", "Trunc"}, "math.#($float64)", "device.#($T)")...),
		forms("math: other exact functions", 4, "math.RoundToEven($float64)", "math.Copysign($float64, probe.Plain($float64))",
			"math.Mod($float64, $float64)", "math.Remainder($float64, $float64)", "math.FMA($float64, $float64, $float64)",
			"math.Max($float64, $float64)", "math.Min($float64, $float64)", "math.Dim($float64, $float64)", "math.Logb($float64)",
			"math.Nextafter($float64, $float64)", "math.Nextafter32($float32, $float32)", "math.Ldexp($float64, int($int16))",
			"probe.First(math.Frexp($float64))", "probe.First(math.Modf($float64))", "probe.Second(math.Modf($float64))"),
		forms("float from bits", 1, "math.Float32frombits($uint32)", "math.Float64frombits($uint64)", "device.BitCast[float64]($int64)"),
		forms("half precision", 1, "device.ToFloat16($float32).Float32()", "device.ToBFloat16($float32).Float32()", "device.Float16($uint16).Float32()"),
	},
	complexNumber: {
		forms("complex sum", 6, "$T + $O", "$O - $T", "-$T"),
		forms("complex product", 6, "$T * $O"),
		forms("complex quotient", 3, "$T / $O"),
		forms("complex from parts", 6, "complex($float32, $float32)", "complex($float64, $float64)"),
		forms("complex conversion", 2, "$C", "cmplx.Conj($complex128)"),
	},
	boolean: {
		forms("short circuit", 6, "$T && $O", "$T || $O", "$K && $T", "!$T"),
		forms("test of a float", 1, "math.IsNaN($float64)", "math.IsInf($float64, $int)", "math.Signbit(probe.Plain($float64))"),
		forms("parity", 3, "$I&1 == 0"),
	},
}

// comparisons take any operands that are ordered.
var comparisons = forms("comparison", 10, "$T < $O", "$T <= $O", "$T > $O", "$O >= $T", "$T == $O", "$T != $O")

// equalities take any plain data.
var equalities = forms("equality", 3, "$T == $T", "$T != $O")

// anyType lists the templates that give any plain data.
var anyType = []template{
	forms("conditional", 2, "probe.Choose($bool, $T, $O)"),
	forms("variadic call", 1, "probe.Last($T)", "probe.Last($K, $T, $O)", "probe.Last($K, []$Type{$T}...)"),
	forms("method of a generic type", 1, "probe.Same((probe.Pair[$Type, int8]{$T, $int8}).Swapped().B)"), // Go 1.26 crashes if it compares the bare field
	forms("index of a literal", 1, "([2]$Type{$T, $O})[$I&1]"),
}
