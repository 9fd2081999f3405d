package probe

import (
	"errors"
	"math"

	"github.com/suri/suri/acc/device"
)

// Fuses make a program go wrong on demand. Each place that may fault reads a fuse of its own, and
// is safe while that is zero. A launch sets at most one, since Go does not say which of two faults
// in a statement comes first.
type Fuses [8]int

// ErrFuse is what programs give to device.Fail.
var ErrFuse = errors.New("a fuse has blown")

// Reach is how many elements of the input a program may read, from its item's index on.
const Reach = 128

// A Hash digests the values that a program has shown it, and their order. No expression reads it,
// so one may be shown a value at any place without making another's value unspecified.
type Hash uint64

func (h *Hash) add(x uint64) { *h = (*h ^ *h>>29 + Hash(x) + 1) * 0x2545f4914f6cdd1d }

// Int shows x to h, and returns it.
func Int[T device.Integer](h *Hash, x T) T {
	h.add(uint64(x))
	return x
}

// Float shows x to h, and returns it.
func Float[T device.Float](h *Hash, x T) T {
	h.add(math.Float64bits(Plain(float64(x))))
	return x
}

// Complex shows z to h, and returns it.
func Complex[T ~complex64 | ~complex128](h *Hash, z T) T {
	Float(h, real(complex128(z)))
	Float(h, imag(complex128(z)))
	return z
}

// Bool shows b to h, and returns it.
func Bool[T ~bool](h *Hash, b T) T {
	h.add(Choose[uint64](bool(b), 3, 4))
	return b
}

// Plain returns x or, in place of a NaN, whose bits are unspecified, an ordinary number.
func Plain[T device.Float](x T) T { return Choose(device.IsNaN(x), 12345, x) }

// Within returns x if it lies between lo and hi, and otherwise 1.
func Within[T device.Float](x, lo, hi T) T { return Choose(x > lo && x < hi, x, 1) }

// NonZero returns x, or -1 in place of 0.
func NonZero[T device.Integer](x T) T { return Choose(x == 0, ^x, x) }

// Choose returns a if first is set, and otherwise b.
func Choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// Same returns x. It makes of a constant something that only surigen knows to be one.
func Same[T any](x T) T { return x }

// First returns the first of two results.
func First[A, B any](a A, _ B) A { return a }

// Second returns the second of two results.
func Second[A, B any](_ A, b B) B { return b }

// Last returns its last argument.
func Last[T any](x T, more ...T) T {
	if len(more) > 0 {
		return more[len(more)-1]
	}
	return x
}

// Twice returns f(f(x)).
func Twice[T any](x T, f func(T) T) T { return f(f(x)) }

// Each calls f for 0, 1 and so on below n, until it returns false.
func Each(n int, f func(int) bool) {
	for i := 0; i < n && f(i); {
		i++
	}
}

// A Pair is a generic struct with methods.
type Pair[A, B any] struct {
	A A
	B B
}

// Swapped returns p the other way round.
func (p Pair[A, B]) Swapped() Pair[B, A] { return Pair[B, A]{p.B, p.A} }
