package probe

import (
	_ "embed"

	"github.com/suri/suri/acc/device"
)

//go:generate go tool surigen

// Source is this file, for checking the lines that faults name.
//
//go:embed probe.go
var Source string

// Next is one step of a hash that depends on the order of its inputs.
func Next(state, value uint64) uint64 { return state*1000003 + value + 1 }

// Mix folds value into every element of x.
//
//suri:kernel
func Mix(t *device.Thread, x []uint64, value uint64) {
	for i := range t.Grid(len(x)) {
		x[i] = Next(x[i], value)
	}
}

// Absorb folds each element of y into that of x. It faults if y is shorter.
//
//suri:kernel
func Absorb(t *device.Thread, x, y []uint64) {
	for i := range t.Grid(len(x)) {
		x[i] = Next(x[i], y[i])
	}
}

// Poke sets x[i] to value.
//
//suri:kernel
func Poke(t *device.Thread, x []uint8, i int, value uint8) {
	if t.FirstInGrid() {
		x[i] = value
	}
}

// Follow sets x[0] to x[x[0]].
//
//suri:kernel
func Follow(t *device.Thread, x []uint64) {
	if t.FirstInGrid() {
		x[0] = x[int(x[0])]
	}
}

// Collide has every block write x[0], which is a race.
//
//suri:kernel
func Collide(t *device.Thread, x []uint64) {
	if t.FirstInBlock() {
		x[0] = 1
	}
}

// Hold runs until flag[0] is set.
//
//suri:kernel
func Hold(t *device.Thread, flag []uint32) {
	if t.FirstInGrid() {
		device.Await(t, &flag[0], 0)
	}
}

// The elements of the state that Linger and Overtake share.
const (
	Started = iota // blocks of Linger that began before Overtake ran
	Stop
	StateLen
)

// Linger spends some rounds in each of n blocks, until Overtake has run.
//
//suri:kernel
func Linger(t *device.Thread, state []uint32, n, rounds int) {
	for range t.Blocks(n) {
		if t.FirstInBlock() && device.AtomicLoad(&state[Stop]) == 0 {
			device.AtomicAdd(&state[Started], 1)
			for round := 0; round < rounds && device.AtomicLoad(&state[Stop]) == 0; {
				round++
			}
		}
		t.Sync()
	}
}

// Overtake ends Linger, once that has begun.
//
//suri:kernel
func Overtake(t *device.Thread, state []uint32) {
	if t.FirstInGrid() {
		device.Await(t, &state[Started], 0)
		device.AtomicStore(&state[Stop], 1)
	}
}

// A Particle has fields of several sizes, and padding.
type Particle struct {
	Position [3]float32
	Charge   int8
	Mass     float64
}

// Drift moves each particle along the last axis by its charge over its mass.
//
//suri:kernel
func Drift(t *device.Thread, particles []Particle) {
	for i := range t.Grid(len(particles)) {
		p := &particles[i]
		p.Position[2] += float32(float64(p.Charge) / p.Mass)
	}
}

// Reverse reverses x through n elements of shared memory, in one block.
//
//suri:kernel
func Reverse(t *device.Thread, x []uint64, n int) {
	tile := device.Shared[uint64](t, n)
	for range t.Blocks(1) {
		for i := range t.Threads(len(x)) {
			tile[i] = x[i]
		}
		t.Sync()
		for i := range t.Threads(len(x)) {
			x[i] = tile[len(x)-1-i]
		}
	}
}
