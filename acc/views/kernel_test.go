package views_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/testing/hostcuda"
)

// These tests are of views in kernels. They stand here to share the model of flat indices.

// blend is a stencil of any rank. Its inner loop ends on data, so the CPU runs it in lanes.
func blend(centre, before, after int32) int32 {
	x := centre + 3*before - after
	for x > 1000 {
		x >>= 1
	}
	return x
}

type fields struct {
	out device.View3[int32]
	in  [2]device.View3[int32]
}

//suri:kernel
func blend2(t *device.Thread, out, in device.View2[int32]) {
	out.EachInterior(t, 1, func(j, i int) { out.Set(j, i, blend(in.At(j, i), in.At(j-1, i+1), in.At(j, i-1))) })
}

//suri:kernel
func blend3(t *device.Thread, f fields) {
	f.out.EachInterior(t, 1, func(k, j, i int) {
		*f.out.Ptr(k, j, i) += f.in[0].At(k-1, j, i+1) - 2*f.in[k%2].At(k, j+1, i)
	})
}

//suri:kernel
func blend4(t *device.Thread, out, in device.View4[int32]) {
	out.EachInterior(t, 1, func(l, k, j, i int) { out.Set(l, k, j, i, in.At(l+1, k-1, j, i)-2*in.At(l, k, j+1, i-1)) })
}

// A trial is an output and an input of one shape, each a random part of an array of its own.
type trial struct {
	out, in   acc.View4[int32]
	buffer    acc.Buffer[int32] // of out
	want, xs  []int32
	to, from  model
	dims, rim index // the rim is 1 along the axes that the kernel has
}

func (c *trial) at(i index) int32 { return c.xs[c.from.flat(i)] }

// expect sets each inner cell of c.want to what f makes of its old value.
func (c *trial) expect(f func(old int32, l, k, j, i int) int32) {
	for l := c.rim[0]; l < c.dims[0]-c.rim[0]; l++ {
		for k := c.rim[1]; k < c.dims[1]-c.rim[1]; k++ {
			for j := 1; j < c.dims[2]-1; j++ {
				for i := 1; i < c.dims[3]-1; i++ {
					cell := &c.want[c.to.flat(index{l, k, j, i})]
					*cell = f(*cell, l, k, j, i)
				}
			}
		}
	}
}

func TestStencilsAgreeWithFlatIndices(t *testing.T) {
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, r := acctest.Stream(t, a), rand.New(rand.NewPCG(5, 6))
		for n := range trials(a, 150) {
			rank, c := 2+n%3, trial{dims: index{1, 1, 1 + r.IntN(12), 1 + r.IntN(70)}}
			for k := 4 - rank; k < 2; k++ {
				c.dims[k], c.dims[2], c.rim[k] = 2+r.IntN(4), 2+r.IntN(3), 1
			}
			to, from := randomCut(r, c.dims), randomCut(r, c.dims)
			c.to, c.want, c.from, c.xs = to.model(), numbered(to.size(), 500, asInt32), from.model(), numbered(from.size(), 0, asInt32)
			c.buffer = acctest.Upload(t, s, c.want)
			c.out, c.in = cutOf(to, c.buffer), cutOf(from, acctest.Upload(t, s, c.xs))
			switch g := acc.Over(c.out.Len()).MaxBlocks(1 + r.IntN(8)).Threads(32); rank {
			case 2:
				launchBlend2(s, g, c.out.Select(0, 0).Select(0, 0), c.in.Select(1, 0).Select(0, 0))
				c.expect(func(_ int32, _, _, j, i int) int32 {
					return blend(c.at(index{0, 0, j, i}), c.at(index{0, 0, j - 1, i + 1}), c.at(index{0, 0, j, i - 1}))
				})
			case 3:
				in := c.in.Select(0, 0)
				launchBlend3(s, g, fieldsBuffers{out: c.out.Select(0, 0), in: [2]acc.View3[int32]{in, in}})
				c.expect(func(old int32, _, k, j, i int) int32 {
					return old + c.at(index{0, k - 1, j, i + 1}) - 2*c.at(index{0, k, j + 1, i})
				})
			default:
				launchBlend4(s, g, c.out, c.in)
				c.expect(func(_ int32, l, k, j, i int) int32 {
					return c.at(index{l + 1, k - 1, j, i}) - 2*c.at(index{l, k, j + 1, i - 1})
				})
			}
			require.Equal(t, c.want, acctest.Download(t, s, c.buffer), "rank %d: %+v from %+v", rank, to, from)
			c.out.Free()
			c.in.Free()
		}
	})
}

// gatherCut makes its own view of x, and copies the cut to out in row-major order. Each thread takes
// a face of it along an axis that only the launch knows.
//
//suri:kernel
func gatherCut(t *device.Thread, out, x []int32, c cut, axis int) {
	in := apply(c, device.View4Of(x, c.whole[0], c.whole[1], c.whole[2], c.whole[3]))
	dst := device.View4Of(out, c.dims[0], c.dims[1], c.dims[2], c.dims[3])
	for n := range t.Grid(c.dims[axis]) {
		to, from := dst.Select(axis, n), in.Select(axis, n)
		planes, rows, cols := to.Dims()
		for k := range planes {
			plane := from.Select(0, k).Transpose()
			for j := range rows * cols {
				to.Set(k, j/cols, j%cols, plane.At(j%cols, j/cols))
			}
		}
	}
}

func TestSubViewsInKernelsAgreeWithFlatIndices(t *testing.T) {
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, r := acctest.Stream(t, a), rand.New(rand.NewPCG(7, 8))
		for range trials(a, 60) {
			c := randomCut(r, randomDims(r))
			cells := c.model().elements()
			out := acctest.Alloc[int32](t, a, len(cells))
			launchGatherCut(s, acc.Over(5).Threads(32), out, acctest.Upload(t, s, numbered(c.size(), 0, asInt32)), c, r.IntN(4))
			require.Equal(t, numbered(len(cells), 0, func(i int) int32 { return int32(cells[i]) }), acctest.Download(t, s, out), "%+v", c)
		}
	})
}

func TestPartsOfOneArrayMayInterleave(t *testing.T) {
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) {
		const rows, cols = 9, 80
		s, xs := acctest.Stream(t, a), numbered(rows*cols, 0, asInt32)
		b, want := acctest.Upload(t, s, xs), slices.Clone(xs)
		u := acc.View2Of(b, rows, cols)
		launchBlend2(s, acc.Over(u.Len()).Threads(32), u.Slice(1, 0, cols/2), u.Slice(1, cols/2, cols))
		for j := 1; j < rows-1; j++ {
			for i := j*cols + 1; i < j*cols+cols/2-1; i++ {
				want[i] = blend(xs[i+cols/2], xs[i-cols/2+1], xs[i+cols/2-1])
			}
		}
		assert.Equal(t, want, acctest.Download(t, s, b))
	})
}

// transposeTiles passes each tile through a view of Shared memory.
//
//suri:kernel
func transposeTiles(t *device.Thread, out, in device.View3[int32]) {
	const side = 8
	tile := device.View2Of(device.Shared[int32](t, side*(side+1)), side, side, side+1, 1)
	tiles, _, _ := in.Dims()
	for k := range t.Blocks(tiles) {
		for n := range t.Threads(side * side) {
			tile.Set(n/side, n%side, in.At(k, n/side, n%side))
		}
		t.Sync()
		for n := range t.Threads(side * side) {
			device.AtomicAdd(out.Ptr(k, n/side, n%side), tile.At(n%side, n/side))
		}
		t.Sync()
	}
}

func TestViewOfSharedMemory(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, out := acctest.Stream(t, a), acctest.Alloc[int32](t, a, 3*64)
		in := acctest.Upload(t, s, numbered(3*64, 0, asInt32))
		launchTransposeTiles(s, acc.Blocks(2).Threads(32), acc.View3Of(out, 3, 8, 8), acc.View3Of(in, 3, 8, 8))
		assert.Equal(t, numbered(3*64, 0, func(i int) int32 { return int32(i/64*64 + i%8*8 + i/8%8) }), acctest.Download(t, s, out))
	})
}

// misuse makes one mistake with u, whose shape is (2, 3, 4, 5). The host can call it too.
func misuse(u device.View4[int32], mistake int, n index) int {
	data, _ := u.Raw()
	switch mistake {
	case 0:
		return int(u.At(n[0], n[1], n[2], n[3]))
	case 1:
		return u.Slice(n[0], n[1], n[2]).Len()
	case 2:
		return u.Select(n[0], n[1]).Len()
	case 3:
		return u.Step(n[0], n[1]).Len()
	case 4:
		return u.Interior(n[0]).Len()
	case 5:
		return device.View2Of(data, n[0], n[1], n[2], n[3]).Len()
	default:
		return device.View4Of(data, n[0], n[1], n[2], n[3]).Len()
	}
}

//suri:kernel
func misuseOnce(t *device.Thread, out []int, u device.View4[int32], mistake int, n index) {
	for i := range t.Grid(len(out)) {
		out[i] = misuse(u, mistake, n)
	}
}

const tooManyCells = "the view has too many cells: it must have fewer than 1152921504606846975"

var mistakes = []struct {
	mistake int
	n       index
	message string
}{
	{0, index{2, 0, 0, 0}, "index 2 is out of range for axis 0, of length 2"},
	{0, index{0, 3, 0, 0}, "index 3 is out of range for axis 1, of length 3"},
	{0, index{1, 1, -1, 0}, "index -1 is out of range for axis 2, of length 4"},
	{0, index{0, 0, 0, 5}, "index 5 is out of range for axis 3, of length 5"},
	{1, index{2, 0, 5}, "bound 5 is out of range for axis 2: the limit is 4"},
	{1, index{1, 3, 2}, "bound 3 is out of range for axis 1: the limit is 2"},
	{1, index{4, 0, 0}, "axis 4 is out of range for a view of 4 axes"},
	{2, index{3, 5}, "index 5 is out of range for axis 3, of length 5"},
	{3, index{1, 0}, "0 is out of range for axis 1: a length or stride is at least 0, and a step at least 1"},
	{4, index{2}, "bound 2 is out of range for axis 0: the limit is 1"},
	{5, index{1, -2, 1, 1}, "-2 is out of range for axis 1: a length or stride is at least 0, and a step at least 1"},
	{5, index{2, 2, -1, 1}, "-1 is out of range for axis 0: a length or stride is at least 0, and a step at least 1"},
	{5, index{11, 11, 11, 1}, "the view spans at least 121 elements, but there are 120"},
	{5, index{1<<32 + 1, 1, 1 << 32, 1}, "the view spans at least 1152921504606846976 elements, but there are 120"},
	{5, index{3, 1, math.MaxInt, 1}, "the view spans at least 1152921504606846976 elements, but there are 120"},
	{5, index{1 << 32, 1 << 32, 0, 0}, tooManyCells},
	{6, index{2, 1<<63 - 1<<59, 2, 1}, tooManyCells}, // the first stride wraps round to minus the others' reach
	{6, index{1, 2, 1<<63 - 1<<59, 2}, tooManyCells},
}

func TestFaultsNameTheAxis(t *testing.T) {
	lines := make(map[int]int)
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) {
		out, u := acctest.Alloc[int](t, a, 1), acc.View4Of(acctest.Alloc[int32](t, a, 120), 2, 3, 4, 5)
		for _, m := range mistakes {
			s := acctest.Stream(t, a)
			launchMisuseOnce(s, acc.Over(1).Threads(32), out, u, m.mistake, m.n)
			var fault *acc.Fault
			require.ErrorAs(t, s.Close(), &fault, m.message)
			require.ErrorIs(t, fault, acc.ErrOutOfRange)
			if lines[m.mistake] == 0 {
				lines[m.mistake] = fault.Line
			}
			assert.Equal(t, []any{m.message, "kernel_test.go", lines[0] + 2*m.mistake}, []any{fault.Message, fault.File, fault.Line})
		}
	})
	for _, m := range mistakes {
		assert.PanicsWithError(t, m.message, func() { misuse(device.View4Of(make([]int32, 120), 2, 3, 4, 5), m.mistake, m.n) })
	}
}

func TestStencilFaultsThoughItsFlatIndexIsInRange(t *testing.T) {
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		out, in := acc.View2Of(acctest.Alloc[int32](t, a, 4*70), 4, 70), acc.View2Of(acctest.Alloc[int32](t, a, 9*69), 9, 69)
		launchBlend2(s, acc.Over(out.Len()).Threads(32), out, in)
		require.ErrorContains(t, s.Close(), "index 69 is out of range for axis 1, of length 69")
	})
}

//suri:kernel
func countInterior(t *device.Thread, count []int32, u device.View4[int32], halo int) {
	visit := func() { device.AtomicAdd(&count[0], 1) }
	u.EachInterior(t, halo, func(_, _, _, _ int) { visit() })
	u.Select(0, 0).EachInterior(t, halo, func(_, _, _ int) { visit() })
	u.Select(0, 0).Select(0, 0).EachInterior(t, halo, func(_, _ int) { visit() })
}

func TestHaloOfAnySize(t *testing.T) {
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, u := acctest.Stream(t, a), acc.View4Of(acctest.Alloc[int32](t, a, 360), 3, 4, 5, 6)
		count := acctest.Alloc[int32](t, a, 1)
		for _, halo := range []int{1, 3, 1<<62 + 30, math.MaxInt} {
			launchCountInterior(s, acc.Over(1).Threads(32), count, u, halo)
			require.Equal(t, []int32{1*2*3*4 + 2*3*4 + 3*4}, acctest.Download(t, s, count), "only a halo of 1 leaves cells, and not %d", halo)
		}
		launchCountInterior(s, acc.Over(1).Threads(32), count, u, -1)
		require.ErrorContains(t, s.Close(), "bound -1 is out of range for axis 0")
	})
}
