package kernels

import "math/bits"

// A divisor divides by a number that is fixed at run time, with a multiplication and shifts
// (Granlund and Montgomery, 1994). It is exact for every uint64.
type divisor struct {
	value, magic uint64
	halve, shift uint32
}

// newDivisor returns the divisor for d, which is at least 1.
func newDivisor(d uint64) divisor {
	log := uint32(bits.Len64(d - 1))
	magic, _ := bits.Div64(1<<log-d, 0, d)
	return divisor{value: d, magic: magic + 1, halve: min(log, 1), shift: max(log, 1) - 1}
}

func (d divisor) quotient(x uint64) uint64 {
	high, _ := bits.Mul64(x, d.magic)
	return (high + (x-high)>>(d.halve&1)) >> (d.shift & 63)
}

func (d divisor) divide(x uint64) (quotient, remainder uint64) {
	quotient = d.quotient(x)
	return quotient, x - quotient*d.value
}

// smallLimit bounds the numbers that a smallDivisor takes and divides by.
const smallLimit = 1 << 31

// A smallDivisor is a divisor that needs only a 32-bit multiplication, which vector units have.
type smallDivisor struct{ value, magic, shift uint32 }

func newSmallDivisor(d uint32) smallDivisor {
	log := uint32(bits.Len32(d - 1))
	return smallDivisor{value: d, magic: uint32(uint64(smallLimit)<<log/uint64(d) + 1), shift: log}
}

func (d smallDivisor) divide(x uint32) (quotient, remainder uint32) {
	high, _ := bits.Mul32(2*x, d.magic)
	quotient = high >> (d.shift & 31)
	return quotient, x - quotient*d.value
}
