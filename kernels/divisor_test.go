package kernels

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// nearPowers returns the numbers from 1 to most that lie within 2 of a power of two, and a few others.
func nearPowers(most uint64) (xs []uint64) {
	for shift := range 65 {
		for offset := range uint64(5) {
			if x := uint64(1)<<shift + offset - 2; x >= 1 && x <= most {
				xs = append(xs, x)
			}
		}
	}
	return append(xs, 11, 641, 1_250_000, most/3, most/7)
}

func requireDivides(t *testing.T, most uint64, divide func(x, d uint64) (q, r uint64)) {
	t.Helper()
	for _, d := range nearPowers(most) {
		lastMultiple := most / d * d
		for _, x := range append(nearPowers(most), 0, d-1, d, lastMultiple-1, lastMultiple) {
			if q, r := divide(x, d); q != x/d || r != x%d {
				require.Failf(t, "wrong division", "%d / %d gave %d rest %d", x, d, q, r)
			}
		}
	}
}

func TestDivisorIsExact(t *testing.T) {
	requireDivides(t, math.MaxUint64, func(x, d uint64) (q, r uint64) { return newDivisor(d).divide(x) })
}

func TestSmallDivisorIsExact(t *testing.T) {
	requireDivides(t, smallLimit-1, func(x, d uint64) (uint64, uint64) {
		q, r := newSmallDivisor(uint32(d)).divide(uint32(x))
		return uint64(q), uint64(r)
	})
}
