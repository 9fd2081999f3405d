package views_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/acc/views"
	"github.com/suri/suri/internal/testing/hostcuda"
	"github.com/suri/suri/stream"
)

// trials returns how many random cases to try. The simulator and CUDA on the host are slow to launch.
func trials(a acc.Accelerator, n int) int {
	if a.Info().Executor == "simt" || a.Info().Device == "CUDA on the host" {
		return n / 5
	}
	return n
}

func TestMovesAgreeWithFlatIndices(t *testing.T) {
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) { testMoves(t, a, asInt32) })
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		testMoves(t, a, func(i int) [3]byte { return [3]byte{byte(i), byte(i >> 8), 7} })
		testMoves(t, a, func(i int) complex128 { return complex(float64(i), -float64(i)) })
	})
}

func testMoves[T any](t *testing.T, a acc.Accelerator, value func(int) T) {
	t.Helper()
	s, r := acctest.Stream(t, a), rand.New(rand.NewPCG(1, 2))
	for range trials(a, 40) {
		dims := randomDims(r)
		to, from := randomCut(r, dims), randomCut(r, dims)
		toCells, fromCells := to.model().elements(), from.model().elements()
		old, xs := numbered(to.size(), 20_000, value), numbered(from.size(), 0, value)
		want, src := copied(old, toCells, xs, fromCells), cutOf(from, acctest.Upload(t, s, xs))
		after := func(move func(dst acc.View4[T])) []T {
			b := acctest.Upload(t, s, old)
			move(cutOf(to, b))
			return acctest.Download(t, s, b)
		}
		inOrder := numbered(len(toCells), 0, func(i int) T { return xs[fromCells[i]] })

		require.Equal(t, want, after(func(dst acc.View4[T]) { views.Copy(s, dst, src) }), "%+v from %+v", to, from)
		require.Equal(t, want, after(func(dst acc.View4[T]) { views.Upload(s, dst, hostCutOf(from, xs)) }))
		require.Equal(t, want, after(func(dst acc.View4[T]) { views.Upload(s, dst, inOrder) }))

		packed := acctest.Alloc[T](t, a, src.Len())
		views.Copy(s, packed, src)
		require.Equal(t, inOrder, acctest.Download(t, s, packed))
		require.Equal(t, want, after(func(dst acc.View4[T]) { views.Copy(s, dst, packed) }))

		filled := copied(old, toCells, []T{value(9)}, make([]int, len(toCells)))
		require.Equal(t, filled, after(func(dst acc.View4[T]) { views.Fill(s, dst, value(9)) }), "%+v", to)

		got, run := slices.Clone(old), make([]T, src.Len())
		views.Download(s, hostCutOf(to, got), src)
		views.Download(s, run, src)
		require.NoError(t, s.Sync(t.Context()))
		require.Equal(t, want, got)
		require.Equal(t, inOrder, run)

		flat, ok := views.Flat(src)
		side := len(fromCells) == 0 || slices.Equal(fromCells, numbered(len(fromCells), fromCells[0], func(i int) int { return i }))
		if require.Equal(t, side, ok, "%+v", from); ok {
			require.Equal(t, inOrder, acctest.Download(t, s, flat))
		}
	}
}

func TestCopyWithinAnArrayReadsBeforeItWrites(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, r, whole, shared := acctest.Stream(t, a), rand.New(rand.NewPCG(3, 4)), index{4, 4, 4, 4}, 0
		xs := numbered(256, 0, asInt32)
		for range trials(a, 200) {
			dims := index{1 + r.IntN(3), 1 + r.IntN(3), 1 + r.IntN(3), 1 + r.IntN(3)}
			part := func() cut {
				c := cut{whole: whole, dims: dims, step: index{1, 1, 1, 1}, transpose: r.IntN(5) == 0}
				for k, n := range dims {
					c.lo[k] = r.IntN(5 - n)
				}
				return c
			}
			to, from, b := part(), part(), acctest.Upload(t, s, xs)
			toCells, fromCells := to.model().elements(), from.model().elements()
			views.Copy(s, cutOf(to, b), cutOf(from, b))
			require.Equal(t, copied(xs, toCells, xs, fromCells), acctest.Download(t, s, b), "%+v from %+v", to, from)
			if slices.ContainsFunc(toCells, func(i int) bool { return slices.Contains(fromCells, i) }) {
				shared++
			}
		}
		require.NotZero(t, shared)
	})
}

func TestHaloIsFilledByOneKernel(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		u := acc.View3Of(acctest.Alloc[int32](t, a, 5*6*7), 5, 6, 7)
		var trace strings.Builder
		stop := acc.Trace(&trace, a)
		views.Copy(s, u.Interior(1).Select(2, 0), u.Interior(1).Select(2, 4))
		require.NoError(t, s.Sync(t.Context()))
		require.NoError(t, stop())
		assert.Equal(t, 1, strings.Count(trace.String(), "copyCells"))
	})
}

func TestGraphHoldsCopiesAndFills(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		b := acctest.Upload(t, s, []int32{1, 2, 3, 4, 5, 6})
		u := acc.View2Of(b, 2, 3)
		shift, err := acc.NewGraph(a, func(s stream.Stream) {
			views.Copy(s, u.Slice(1, 1, 3), u.Slice(1, 0, 2))
			views.Fill(s, u.Slice(1, 0, 1), 0)
		})
		require.NoError(t, err)
		shift.Launch(s)
		shift.Launch(s)
		assert.Equal(t, []int32{0, 0, 1, 0, 0, 4}, acctest.Download(t, s, b))
	})
}

func TestStrideOfZeroRepeatsTheSource(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		b := acctest.Alloc[int32](t, a, 6)
		views.Copy(s, acc.View2Of(b, 2, 3), acc.View2Of(acctest.Upload(t, s, []int32{1, 2}), 2, 3, 1, 0))
		assert.Equal(t, []int32{1, 1, 1, 2, 2, 2}, acctest.Download(t, s, b))
		views.Upload(s, acc.View2Of(b, 2, 3), device.View2Of([]int32{7, 8, 9}, 2, 3, 0, 1))
		assert.Equal(t, []int32{7, 8, 9, 7, 8, 9}, acctest.Download(t, s, b))
	})
}

func TestBadMovesFailTheStream(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		b := acctest.Alloc[int32](t, a, 12)
		u, aliased := acc.View2Of(b, 3, 4), acc.View2Of(b, 3, 4, 2, 1)
		for message, move := range map[string]func(s stream.Stream){
			"views.Copy: .* shape .3 4., but the source has .4 3.":   func(s stream.Stream) { views.Copy(s, u, u.Transpose()) },
			"views.Copy: .* shape .3 4., but the source has .1 3 4.": func(s stream.Stream) { views.Copy(s, u, acc.View3Of(b, 1, 3, 4)) },
			"views.Copy: .* shape .11., but the source has .3 4.":    func(s stream.Stream) { views.Copy(s, b.Slice(0, 11), u) },
			"views.Upload: .* shape .3 4., but the source has .13.":  func(s stream.Stream) { views.Upload(s, u, make([]int32, 13)) },
			"views.Download: .* shape .0., but the source has .3 4.": func(s stream.Stream) { views.Download(s, []int32{}, u) },
			"views.Fill: .* may share an element, .* strides .2 1.":  func(s stream.Stream) { views.Fill(s, aliased, 1) },
		} {
			s := acctest.Stream(t, a)
			move(s)
			err := s.Close()
			require.ErrorIs(t, err, acc.ErrArgument)
			assert.Regexp(t, message, err)
		}
		s := acctest.Stream(t, a)
		u.Free()
		views.Copy(s, u.Slice(1, 0, 1), u.Slice(1, 2, 3))
		require.ErrorIs(t, s.Close(), acc.ErrFreed)
	})
}
