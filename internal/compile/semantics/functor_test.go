package semantics

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
)

// A gas has an equation of state.
type gas interface{ pressure(density float64) float64 }

type ideal struct{ temperature float64 }

func (g ideal) pressure(density float64) float64 { return density * g.temperature }

type tabulated struct {
	step  float64
	table []float64
}

func (g tabulated) pressure(density float64) float64 { return g.table[int(density/g.step)] }

//suri:kernel
//suri:instance ideal
//suri:instance tabulated
//suri:instance mixture[ideal, isotherm]
func pressures[G gas](t *device.Thread, out, density []float64, g G) {
	for i := range t.Grid(len(out)) {
		out[i] = g.pressure(density[i])
	}
}

// An isotherm is one row of a table.
type isotherm struct {
	table device.View2[float64]
	row   int
}

func (g isotherm) pressure(density float64) float64 { return g.table.At(g.row, int(density)) }

type mixture[A, B gas] struct {
	first  A
	others [2]B
}

func (m mixture[A, B]) pressure(density float64) float64 {
	return m.first.pressure(density) + m.others[0].pressure(density) + m.others[1].pressure(density)
}

func TestTypeParameterMayHoldBuffers(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, over := acctest.Stream(t, a), acc.Over(2)
		out, density, table := acctest.Alloc[float64](t, a, 2), acctest.Upload(t, s, []float64{0, 1}), acctest.Upload(t, s, []float64{10, 20, 30, 40})

		launchPressures(s, over, out, density, ideal{temperature: 300})
		assert.Equal(t, []float64{0, 300}, acctest.Download(t, s, out))
		launchPressures(s, over, out, density, tabulatedBuffers{step: 0.5, table: table})
		assert.Equal(t, []float64{10, 30}, acctest.Download(t, s, out))

		rows := [2]isothermBuffers{{acc.View2Of(table, 2, 2), 1}, {acc.View2Of(table, 2, 2).Transpose(), 0}}
		launchPressures(s, over, out, density, mixtureBuffers[ideal, isothermBuffers]{ideal{1}, rows})
		assert.Equal(t, []float64{0 + 30 + 10, 1 + 40 + 30}, acctest.Download(t, s, out))

		table.Free()
		launchPressures(s, over, out, density, tabulatedBuffers{step: 0.5, table: table})
		require.ErrorIs(t, s.Close(), acc.ErrFreed)
	})
}

type field[T any] interface{ At(j, i int) T }

type ramp[T device.Number] struct{ slope T }

func (r ramp[T]) At(j, i int) T { return r.slope * T(j+i) }

// A probe holds slices only if its field does.
type probe[F any] struct {
	row int
	of  F
}

// The names of its parameters are those that its launcher would use.
//
//suri:kernel
//suri:instance int32, device.View2[int32]
//suri:instance int32, ramp[int32]
//suri:instance float32, ramp[float32]
func sample[T device.Number, F field[T]](t *device.Thread, unsafe []T, k probe[F], ramp T) {
	for i := range t.Grid(len(unsafe)) {
		unsafe[i] = k.of.At(k.row, i) + ramp
	}
}

func TestFunctorMayBeAViewOrLieInAStruct(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, over := acctest.Stream(t, a), acc.Over(2)
		out, u := acctest.Alloc[int32](t, a, 2), acc.View2Of(acctest.Upload(t, s, []int32{1, 2, 3, 4}), 2, 2)

		launchSample(s, over, out, probeBuffers[acc.View2[int32]]{1, u}, 10)
		assert.Equal(t, []int32{13, 14}, acctest.Download(t, s, out))
		launchSample(s, over, out, probeBuffers[ramp[int32]]{2, ramp[int32]{5}}, 1)
		assert.Equal(t, []int32{11, 16}, acctest.Download(t, s, out))

		launchSample(s, over, out, probeBuffers[ramp[float32]]{}, 1)
		require.ErrorContains(t, s.Close(), "was not compiled for [int32, semantics.ramp[float32]]")
	})
}
