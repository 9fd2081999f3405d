package hpc

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/bench/internal/harness"
)

var matmulBaseline = harness.Program{Name: "matmul", FastMath: true}

func init() {
	harness.Register(harness.Workload{Name: "hpc/matmul", Builds: matmulBaseline.Builds(), Setup: setupMatmul})
}

// tile is the side of the square of the product that one block computes.
const tile = 128

// A microtile is one item's share of a tile. A machine uses as much of it as its registers hold.
type microtile [8][32]float32

// A slab is a tile's share of one factor, over some values of the inner index. It is cut into
// panels, each of which feeds a row or a column of microtiles.
type slab struct {
	values []float32
	size   int // of a panel
	stride int // on a GPU, a gap puts neighbouring panels in different banks
}

func newSlab(t *device.Thread, panels, size int) slab {
	stride := size + t.Tune(0, 4)
	return slab{device.Shared[float32](t, panels*stride), size, stride}
}

func (s slab) panel(i int) []float32 { return s.values[i*s.stride:][:s.size] }

// matmul sets c to the product of a and b, all n by n, where n is a multiple of tile.
//
//suri:kernel fastmath registers=128
func matmul(t *device.Thread, c, a, b []float32, n int) {
	depth, rows, cols := t.Tune(128, 32), len(microtile{}), t.Tune(32, 8)
	down, across := tile/rows, tile/cols
	span := t.Tune(tile, 16)                          // neighbouring values that a thread copies
	rowGap, kGap := t.Tune(depth, 1), t.Tune(1, rows) // a GPU loads a column of a panel of a at once
	as, bs := newSlab(t, down, rows*depth), newSlab(t, across, depth*cols)
	sums := device.Private[microtile](t, down*across)
	for block := range t.Blocks(n / tile * (n / tile)) {
		top, left := block/(n/tile)*tile, block%(n/tile)*tile
		for slot := range t.Slots(down * across) {
			sums[slot] = microtile{}
		}
		for k0 := 0; k0 < n; k0 += depth {
			for run := range t.Threads(tile * depth / span) {
				row, l := run/(depth/span), run/(tile/span)
				panel := as.panel(row / rows)
				for part := range span / 16 {
					k, col := run%(depth/span)*span+16*part, run%(tile/span)*span+16*part
					x := device.Load[[16]float32](a, (top+row)*n+k0+k)
					y := device.Load[[16]float32](b, (k0+l)*n+left+col)
					for j, v := range x {
						panel[row%rows*rowGap+(k+j)*kGap] = v
					}
					device.Store(bs.panel(col/cols), l*cols+col%cols, [8]float32(y[:8]))
					device.Store(bs.panel((col+8)/cols), l*cols+(col+8)%cols, [8]float32(y[8:]))
				}
			}
			t.Sync()
			for slot, item := range t.Slots(down * across) {
				x, y, sum := as.panel(item%down), bs.panel(item/down), sums[slot]
				for k := range depth {
					for i := range rows {
						for j := range cols {
							sum[i][j] += x[i*rowGap+k*kGap] * y[k*cols+j]
						}
					}
				}
				sums[slot] = sum
			}
			t.Sync()
		}
		for slot, item := range t.Slots(down * across) {
			sum := sums[slot]
			for i := range rows {
				at := (top+item%down*rows+i)*n + left + item/down*cols
				for j := range cols / 4 {
					device.Store(c, at+4*j, [4]float32{sum[i][4*j], sum[i][4*j+1], sum[i][4*j+2], sum[i][4*j+3]})
				}
			}
		}
	}
}

func setupMatmul(env *harness.Env) (harness.Case, error) {
	n := env.Size(2048, 2*tile)
	as, bs := harness.Uniform[float32](env, n*n), harness.Uniform[float32](env, n*n)

	// If C = AB then Cv = A(Bv), and with a random v a wrong C would hardly pass.
	v := harness.Uniform[float64](env, n)
	want := apply(as, apply(bs, v))
	check := func(got []float32) error { return harness.Near(apply(got, v), want, 1e-6) }

	c, a, b := harness.Alloc[float32](env, n*n), harness.Upload(env, as), harness.Upload(env, bs)
	return harness.Case{
		Ours: harness.BusyKernel(env, func() { launchMatmul(env.Stream, acc.Blocks(n/tile*(n/tile)), c, a, b, n) }, c, check),
		Baseline: harness.Native(env, matmulBaseline,
			harness.Values{"n": n}, harness.Values{"a": as, "b": bs}, n*n, check),
	}, nil
}

// apply returns the product of a square matrix and a vector.
func apply(matrix []float32, v []float64) []float64 {
	out := make([]float64, len(v))
	for i := range out {
		for j, x := range matrix[i*len(v):][:len(v)] {
			out[i] += float64(x) * v[j]
		}
	}
	return out
}
