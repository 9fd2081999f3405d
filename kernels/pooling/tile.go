package pooling

import (
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

// A thread works on a tile of a row's columns. On a GPU that is one 16-byte load, held in
// registers, and neighbouring threads cover the row. On the CPU it is a run for the vector units.
const (
	quad     = 4
	maxTile  = 128
	maxDepth = 4 // the most loads that a GPU thread keeps in flight
)

// A tile has room for the CPU's columns. A GPU's compiler keeps only those that it uses.
type tile [maxTile]float32

func tileSize(t *device.Thread) int { return t.Tune(maxTile, quad) }

func tileCount(t *device.Thread, width int) int { return (width + tileSize(t) - 1) / tileSize(t) }

// tileAt returns the first column of tile c of a row, and how many it has, if any.
func tileAt(t *device.Thread, c, width int) (column, n int) {
	return c * tileSize(t), min(tileSize(t), width-c*tileSize(t))
}

// used returns how many columns to compute in a tile of n. A GPU needs a constant to keep the tile
// in registers; its extra columns are zero.
func used(t *device.Thread, n int) int { return t.Tune(n, quad) }

// tileGrid sizes a launch with a thread for each tile of n rows, each the sum of so many terms.
func tileGrid(s stream.Stream, n, width, terms int) acc.Grid {
	size := acc.Tune(acc.Of(s), maxTile, quad)
	return acc.Over(n * ((width + size - 1) / size)).Cost(max(terms, 1) * min(size, width))
}

func widen[W element](w W) float32 {
	if unsafe.Sizeof(w) == 2 {
		return device.Float16(w).Float32()
	}
	return float32(w)
}

func loadQuad[W element](x []W) (q [quad]W) {
	if len(x) == quad {
		return device.Load[[quad]W](x, 0)
	}
	for k := range quad - 1 {
		if k < len(x) {
			q[k] = x[k]
		}
	}
	return q
}

// load sets v to x, which is at most a tile long.
func load[W element](t *device.Thread, v *tile, x []W) {
	if tileSize(t) != quad {
		for k := range x {
			v[k] = widen(x[k])
		}
		return
	}
	q := loadQuad(x)
	for k := range quad {
		v[k] = widen(q[k])
	}
}

// fill sets each x[k] to value(k). x is at most a tile long.
func fill[W element](t *device.Thread, x []W, value func(k int) W) {
	if tileSize(t) != quad {
		for k := range x {
			x[k] = value(k)
		}
		return
	}
	var q [quad]W
	for k := range quad {
		q[k] = value(k)
	}
	if len(x) == quad {
		device.Store(x, 0, q)
		return
	}
	for k := range quad - 1 {
		if k < len(x) {
			x[k] = q[k]
		}
	}
}

func store(t *device.Thread, x []float32, v *tile) {
	fill(t, x, func(k int) float32 { return v[k] })
}

func zero(t *device.Thread, v *tile, n int) {
	for k := range used(t, n) {
		v[k] = 0
	}
}

// addTerms adds to sum, in order, the terms from lo to hi, each a factor times up to a tile of
// elements. A GPU thread loads depth terms before it waits for the first.
func addTerms[W element](t *device.Thread, sum *tile, lo, hi, depth int, term func(j int) (float32, []W)) {
	if tileSize(t) != quad {
		for j := lo; j < hi; j++ {
			factor, x := term(j)
			for k := range x {
				sum[k] += float32(factor * widen(x[k]))
			}
		}
		return
	}
	for j := lo; j < hi; j += depth {
		var factors [maxDepth]float32
		var loaded [maxDepth][quad]W
		for u := range depth {
			if j+u < hi {
				factor, x := term(j + u)
				factors[u], loaded[u] = factor, loadQuad(x)
			}
		}
		for u := range depth {
			for k := range quad {
				sum[k] += float32(factors[u] * widen(loaded[u][k]))
			}
		}
	}
}

// sumOf adds value(k) over a tile of n, in four partial sums so that the additions overlap.
func sumOf(t *device.Thread, n int, value func(k int) float32) float32 {
	var sums [quad]float32
	whole := used(t, n) / quad
	for q := range whole {
		for k := range quad {
			sums[k] += float32(value(q*quad + k))
		}
	}
	for k := whole * quad; k < used(t, n); k++ {
		sums[0] += float32(value(k))
	}
	return (sums[0] + sums[1]) + (sums[2] + sums[3])
}
