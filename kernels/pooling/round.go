package pooling

import (
	"unsafe"

	"github.com/suri/suri/acc/device"
)

// dice give the random numbers that round one row in one step.
type dice struct {
	seed      uint64
	step, key int64
	nearest   bool
}

// newDice returns the dice for a row. Each time that a step stores the row is a pass of its own.
func newDice(step Step, key, pass int64) dice {
	return dice{step.Seed, 2*step.Number + pass, key, step.RoundToNearest}
}

// storeWeights writes w, which starts at the given column of its row, to x. It reports whether
// all are finite there. Finding that out in the same pass costs next to nothing.
func storeWeights[W element](t *device.Thread, x []W, w *tile, d dice, column int) (finite bool) {
	var element W
	var most int32
	weight := func(k int) float32 {
		most = max(most, magnitude(w[k]))
		return w[k]
	}
	switch {
	case unsafe.Sizeof(element) == 4:
		fill(t, x, func(k int) W { return W(weight(k)) })
	case d.nearest:
		fill(t, x, func(k int) W { return W(device.ToFloat16(weight(k))) })
	default:
		row := device.Philox(
			[4]uint32{uint32(d.key), uint32(d.key >> 32), uint32(d.step), uint32(d.step >> 32)},
			[2]uint32{uint32(d.seed), uint32(d.seed >> 32)})
		fill(t, x, func(k int) W {
			return W(roundStochastic(weight(k), device.Uniform(scramble(row[0]+uint32(column+k)*(row[1]|1)))))
		})
	}
	return most < halfOverflow || unsafe.Sizeof(element) == 4 && most < infinity
}

// scramble is MurmurHash3's 32-bit finalizer, which is cheap enough to run for every weight.
func scramble(x uint32) uint32 {
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return x ^ x>>16
}

// roundStochastic returns one of the two neighbours of x. If chance is uniform in [0, 1), the
// result's expected value is x.
func roundStochastic(x, chance float32) device.Float16 {
	near := device.ToFloat16(x)
	miss := device.Abs(x) - device.Abs(near.Float32())
	far := near + 1 // in sign and magnitude, the next value away from zero
	if miss < 0 {
		far = near - 1
	}
	if chance*device.Abs(far.Float32()-near.Float32()) < device.Abs(miss) {
		return far
	}
	return near
}
