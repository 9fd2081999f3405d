package hpc

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/bench/internal/harness"
)

func init() { harness.Register(harness.Workload{Name: "hpc/matmul", Setup: setupMatmul}) }

// A block computes a tile of the product, and each of its items a patch of the tile.
const (
	tile                 = 128
	patchRows, patchCols = 4, 16
	patches              = tile * tile / (patchRows * patchCols)
)

type patch [patchRows][patchCols]float32

// corner returns where in its tile a patch begins. Neighbours share their columns.
func corner(item int) (row, col int) {
	return item % (tile / patchRows) * patchRows, item / (tile / patchRows) * patchCols
}

// matmul sets c to the product of a and b, all n by n, where n is a multiple of tile.
//
//suri:kernel fastmath
func matmul(t *device.Thread, c, a, b []float32, n int) {
	depth := t.Tune(128, 16)
	as, bs := device.Shared[float32](t, depth*tile), device.Shared[float32](t, depth*tile)
	sums := device.Private[patch](t, patches)
	for block := range t.Blocks(n / tile * (n / tile)) {
		top, left := block/(n/tile)*tile, block%(n/tile)*tile
		for slot := range t.Slots(patches) {
			sums[slot] = patch{}
		}
		for k0 := 0; k0 < n; k0 += depth {
			for i := range t.Threads(depth * tile / 4) {
				row, k := i%tile, i/tile*4
				v := device.Load[[4]float32](a, (top+row)*n+k0+k)
				for j := range v {
					as[(k+j)*tile+row] = v[j]
				}
				device.Store(bs, 4*i, device.Load[[4]float32](b, (k0+4*i/tile)*n+left+4*i%tile))
			}
			t.Sync()
			for slot, item := range t.Slots(patches) {
				row, col := corner(item)
				sum := sums[slot]
				for k := range depth {
					x := device.Load[[patchRows]float32](as, k*tile+row)
					y := device.Load[[patchCols]float32](bs, k*tile+col)
					for i := range x {
						for j := range y {
							sum[i][j] += x[i] * y[j]
						}
					}
				}
				sums[slot] = sum
			}
			t.Sync()
		}
		for slot, item := range t.Slots(patches) {
			row, col := corner(item)
			for i := range patchRows {
				device.Store(c, (top+row+i)*n+left+col, sums[slot][i])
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
		Ours: harness.Kernel(env, func() { launchMatmul(env.Stream, acc.Blocks(n/tile*(n/tile)), c, a, b, n) }, c, check),
		Baseline: harness.Native(env, harness.Program{
			Name: "matmul", FastMath: true, Params: map[string]any{"n": n}, Inputs: map[string]any{"a": as, "b": bs},
		}, n*n, check),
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
