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

// A patch is one item's share of a tile. A machine uses as much of it as its registers hold.
type patch [8][32]float32

// A slab is a tile's share of one factor, over depth values of the inner index.
// It is cut into panels, each of which feeds a row or a column of patches.
type slab struct {
	values       []float32
	width, depth int // of a panel
	stride       int // on a GPU, a gap puts neighbouring panels in different banks
}

func newSlab(t *device.Thread, width, depth int) slab {
	stride := width*depth + t.Tune(0, 4)
	return slab{device.Shared[float32](t, tile/width*stride), width, depth, stride}
}

// panel returns the panel that holds row or column i. That is at i%width + k*width in it.
func (s slab) panel(i int) []float32 { return s.values[i/s.width*s.stride:][:s.width*s.depth] }

// loadRows fills s from the rows of a matrix with n columns, a run of each row to a thread.
func (s slab) loadRows(t *device.Thread, from []float32, n int) {
	run := t.Tune(s.depth, 16)
	for i := range t.Threads(tile * s.depth / run) {
		row, k := i*run/s.depth, i*run%s.depth
		panel := s.panel(row)
		for part := range run / 16 {
			for j, v := range device.Load[[16]float32](from, row*n+k+16*part) {
				panel[(k+16*part+j)*s.width+row%s.width] = v
			}
		}
	}
}

// loadColumns is loadRows for a slab of columns.
func (s slab) loadColumns(t *device.Thread, from []float32, n int) {
	for i := range t.Threads(tile * s.depth / 16) {
		k, col := 16*i/tile, 16*i%tile
		v := device.Load[[16]float32](from, k*n+col)
		s.store(k, col, [8]float32(v[:8]))
		s.store(k, col+8, [8]float32(v[8:]))
	}
}

func (s slab) store(k, i int, v [8]float32) {
	device.Store(s.panel(i), k*s.width+i%s.width, v)
}

// matmul sets c to the product of a and b, all n by n, where n is a multiple of tile.
//
//suri:kernel fastmath
func matmul(t *device.Thread, c, a, b []float32, n int) {
	depth, rows, cols := t.Tune(128, 32), len(patch{}), t.Tune(32, 8)
	down := tile / rows
	patches := down * tile / cols
	as, bs := newSlab(t, rows, depth), newSlab(t, cols, depth)
	sums := device.Private[patch](t, patches)

	for block := range t.Blocks(n / tile * (n / tile)) {
		top, left := block/(n/tile)*tile, block%(n/tile)*tile
		for slot := range t.Slots(patches) {
			sums[slot] = patch{}
		}
		for k0 := 0; k0 < n; k0 += depth {
			as.loadRows(t, a[top*n+k0:], n)
			bs.loadColumns(t, b[k0*n+left:], n)
			t.Sync()
			for slot, item := range t.Slots(patches) {
				x, y, sum := as.panel(item%down*rows), bs.panel(item/down*cols), sums[slot]
				for k := range depth {
					for i := range rows {
						for j := range cols {
							sum[i][j] += x[k*rows+i] * y[k*cols+j]
						}
					}
				}
				sums[slot] = sum
			}
			t.Sync()
		}
		for slot, item := range t.Slots(patches) {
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
