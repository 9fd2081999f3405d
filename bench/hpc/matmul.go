package hpc

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/bench/internal/harness"
)

func init() { harness.Register(harness.Workload{Name: "hpc/matmul", Setup: setupMatmul}) }

// A block computes a tile of the product, and each of its items a patch of the
// tile, which is as large as the registers allow.
const (
	tile                    = 128
	maxPatchRows, patchCols = 8, 16
)

type patch [maxPatchRows][patchCols]float32

// A slab is a tile's share of one factor, over depth values of the inner index.
// It is cut into panels, each of which feeds a row or a column of patches.
type slab struct {
	values       []float32
	width, depth int // of a panel
	gap          int // between panels, to put them in different banks of a GPU's shared memory
}

func newSlab(t *device.Thread, width, depth int) slab {
	gap := t.Tune(0, 4)
	return slab{device.Shared[float32](t, tile/width*(width*depth+gap)), width, depth, gap}
}

// index returns the place of row or column i at inner index k.
func (s slab) index(i, k int) int { return i/s.width*(s.width*s.depth+s.gap) + k*s.width + i%s.width }

// matmul sets c to the product of a and b, all n by n, where n is a multiple of tile.
//
//suri:kernel fastmath
func matmul(t *device.Thread, c, a, b []float32, n int) {
	depth, patchRows := t.Tune(128, 16), t.Tune(8, 4)
	down := tile / patchRows
	patches := down * tile / patchCols
	as, bs := newSlab(t, patchRows, depth), newSlab(t, patchCols, depth)
	sums := device.Private[patch](t, patches)

	for block := range t.Blocks(n / tile * (n / tile)) {
		top, left := block/(n/tile)*tile, block%(n/tile)*tile
		for slot := range t.Slots(patches) {
			sums[slot] = patch{}
		}
		for k0 := 0; k0 < n; k0 += depth {
			for i := range t.Threads(tile * depth / 4) {
				row, k := 4*i/depth, 4*i%depth
				for j, v := range device.Load[[4]float32](a, (top+row)*n+k0+k) {
					as.values[as.index(row, k+j)] = v
				}
				k, col := 4*i/tile, 4*i%tile
				device.Store(bs.values, bs.index(col, k), device.Load[[4]float32](b, (k0+k)*n+left+col))
			}
			t.Sync()
			for slot, item := range t.Slots(patches) {
				xs, ys := as.values[as.index(item%down*patchRows, 0):], bs.values[bs.index(item/down*patchCols, 0):]
				sum := sums[slot]
				for k := range depth {
					y := device.Load[[patchCols]float32](ys, k*patchCols)
					for i := range patchRows {
						x := xs[k*patchRows+i]
						for j := range patchCols {
							sum[i][j] += x * y[j]
						}
					}
				}
				sums[slot] = sum
			}
			t.Sync()
		}
		for slot, item := range t.Slots(patches) {
			for i := range patchRows {
				device.Store(c, (top+item%down*patchRows+i)*n+left+item/down*patchCols, sums[slot][i])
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
