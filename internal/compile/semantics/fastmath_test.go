package semantics

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
)

// A question is a way to ask whether a number is finite. Each gets an instance of screen to itself,
// so that no other makes the compiler careful.
type question interface{ odd(x, root float32) bool }

type (
	isNaN      struct{}
	mathIsNaN  struct{}
	mathIsInf  struct{}
	aboveMax   struct{}
	notOrdered struct{}
	rootIsInf  struct{}
	zeroByZero struct{}
)

func (isNaN) odd(x, _ float32) bool        { return device.IsNaN(x) }
func (mathIsNaN) odd(x, _ float32) bool    { return math.IsNaN(float64(x)) }
func (mathIsInf) odd(x, _ float32) bool    { return math.IsInf(float64(x), 0) }
func (aboveMax) odd(x, _ float32) bool     { return x > math.MaxFloat32 }
func (notOrdered) odd(x, _ float32) bool   { return !(x >= 0) }
func (rootIsInf) odd(_, root float32) bool { return root == float32(math.Inf(1)) }

func (zeroByZero) odd(_, _ float32) bool {
	var zero float32
	zero *= 2
	return device.IsNaN(zero / zero)
}

//suri:kernel fastmath
//suri:instance isNaN
//suri:instance mathIsNaN
//suri:instance mathIsInf
//suri:instance aboveMax
//suri:instance notOrdered
//suri:instance rootIsInf
//suri:instance zeroByZero
func screen[Q question](t *device.Thread, odd []bool, roots, x []float32) {
	for i := range t.Grid(len(x)) {
		var q Q
		root := device.Rsqrt(x[i])
		roots[i], odd[i] = root, q.odd(x[i], root)
	}
}

func answersAsGo[Q question](t *testing.T, a acc.Accelerator) {
	t.Helper()
	s := acctest.Stream(t, a)
	x := slices.Repeat([]float32{4, float32(math.NaN()), float32(math.Inf(1)), 0, -1}, 20)
	want := make([]bool, len(x))
	var q Q
	for i := range x {
		want[i] = q.odd(x[i], device.Rsqrt(x[i]))
	}
	odd := acctest.Alloc[bool](t, a, len(x))
	launchScreen[Q](s, acc.Over(len(x)), odd, acctest.Alloc[float32](t, a, len(x)), acctest.Upload(t, s, x))
	assert.Equal(t, want, acctest.Download(t, s, odd), "%T", q)
}

func TestFastMathKeepsTestsForNaNAndInfinity(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		answersAsGo[isNaN](t, a)
		answersAsGo[mathIsNaN](t, a)
		answersAsGo[mathIsInf](t, a)
		answersAsGo[aboveMax](t, a)
		answersAsGo[notOrdered](t, a)
		answersAsGo[rootIsInf](t, a)
		answersAsGo[zeroByZero](t, a)
	})
}
