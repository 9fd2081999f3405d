package device

import (
	"math"
	"math/bits"
)

// A Rand is a sequence of random numbers for one item, such as a particle or a path. It is a plain
// value, which a kernel keeps in registers, or in a buffer from one launch to the next.
//
// Its methods are named as in math/rand/v2, and work in host code too. There a *Rand is also a
// rand.Source. The integers and the uniform numbers are the same on every back end and in every
// release. The normal and exponential ones take [Log], [Sin] and [Cos], and so may differ in their
// last bits. None is for secrets.
type Rand struct {
	key     [2]uint32
	counter [4]uint32 // of the next block of Philox: its place in the sequence, and the item
	words   [4]uint32 // what is left of the last block, at the front
	left    int32

	// Normal numbers come in pairs, of which the second is held for the next call.
	holds32, holds64 bool
	second32         float32
	second64         float64
}

// NewRand returns the sequence for a seed and an item. Any two that differ in either are
// independent, however close the numbers are, and making one costs nothing.
func NewRand(seed uint64, item int) Rand {
	return Rand{
		key:     [2]uint32{uint32(seed), uint32(seed >> 32)},
		counter: [4]uint32{2: uint32(item), 3: uint32(int64(item) >> 32)},
	}
}

// need makes sure that n words are left. If too few are, it drops them.
func (r *Rand) need(n int32) {
	if r.left < n {
		r.words, r.left = Philox(r.counter, r.key), 4
		if r.counter[0]++; r.counter[0] == 0 {
			r.counter[1]++
		}
	}
}

// take removes a word. It moves the others, since a varying index would keep them out of registers.
func (r *Rand) take() uint32 {
	word := r.words[0]
	r.words[0], r.words[1], r.words[2] = r.words[1], r.words[2], r.words[3]
	r.left--
	return word
}

func (r *Rand) pair() (hi, lo uint32) {
	r.need(2)
	return r.take(), r.take()
}

// Uint32 returns 32 random bits.
func (r *Rand) Uint32() uint32 {
	r.need(1)
	return r.take()
}

// Uint64 returns 64 random bits.
func (r *Rand) Uint64() uint64 {
	hi, lo := r.pair()
	return uint64(hi)<<32 | uint64(lo)
}

// IntN returns a number from 0 to n-1, each equally likely. It panics unless n is positive.
func (r *Rand) IntN(n int) int {
	if n <= 0 {
		panic("IntN needs a positive bound")
	}
	// The result is the top of a random word times n. Refusing the products whose bottom is below
	// the word's range modulo n leaves each result as many: Lemire, "Fast Random Integer Generation
	// in an Interval" (2019). Most are seen to pass without that division.
	if uint64(n) <= math.MaxUint32 {
		for bound := uint32(n); ; {
			if hi, lo := bits.Mul32(r.Uint32(), bound); lo >= bound || lo >= -bound%bound {
				return int(hi)
			}
		}
	}
	for bound := uint64(n); ; {
		if hi, lo := bits.Mul64(r.Uint64(), bound); lo >= bound || lo >= -bound%bound {
			return int(hi)
		}
	}
}

// Float32 returns a number in [0, 1), a multiple of 2⁻²⁴.
func (r *Rand) Float32() float32 { return Uniform(r.Uint32()) }

// Float64 returns a number in [0, 1), a multiple of 2⁻⁵³.
func (r *Rand) Float64() float64 { return uniform64(r.pair()) }

// OpenFloat32 returns a number in (0, 1), an odd multiple of 2⁻²⁴. So it has a logarithm, as
// has 1 minus it.
func (r *Rand) OpenFloat32() float32 { return Uniform(r.Uint32() | 1<<8) }

// OpenFloat64 returns a number in (0, 1), an odd multiple of 2⁻⁵³.
func (r *Rand) OpenFloat64() float64 {
	hi, lo := r.pair()
	return uniform64(hi, lo|1<<11)
}

// uniform64 is [Uniform] for 64 bits. It converts them in halves, which vector lanes do faster.
func uniform64(hi, lo uint32) float64 { return float64(hi)*0x1p-32 + float64(int32(lo>>11))*0x1p-53 }

// ExpFloat32 returns an exponentially distributed number with a mean of 1. It is above 0, and below 16.7.
func (r *Rand) ExpFloat32() float32 { return -Log(r.OpenFloat32()) }

// ExpFloat64 returns an exponentially distributed number with a mean of 1. It is above 0, and below 36.8.
func (r *Rand) ExpFloat64() float64 { return -Log(r.OpenFloat64()) }

// NormFloat32 returns a normally distributed number with a mean of 0 and a variance of 1. Its
// magnitude is below 5.8.
func (r *Rand) NormFloat32() float32 {
	x := r.second32
	if r.holds32 = !r.holds32; r.holds32 {
		a, b := r.pair()
		x, r.second32 = boxMuller(Uniform(a|1<<8), Uniform(b|1<<8))
	}
	return x
}

// NormFloat64 returns a normally distributed number with a mean of 0 and a variance of 1. Its
// magnitude is below 8.6.
func (r *Rand) NormFloat64() float64 {
	x := r.second64
	if r.holds64 = !r.holds64; r.holds64 {
		r.need(4)
		x, r.second64 = boxMuller(uniform64(r.take(), r.take()|1<<11), uniform64(r.take(), r.take()|1<<11))
	}
	return x
}

// boxMuller turns two uniform numbers in (0, 1) into two independent normal ones.
func boxMuller[T Float](u, v T) (x, y T) {
	radius, angle := Sqrt(-2*Log(u)), 2*math.Pi*(v-0.5)
	return radius * Cos(angle), radius * Sin(angle)
}
