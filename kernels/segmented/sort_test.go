package segmented_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/segmented"
)

const step, slack = segmented.SortStep, segmented.Slack

// argsort returns the positions of keys, sorted stably within each segment, in a direction of 1 or -1.
func argsort[K kernels.Number](keys []K, offsets []int32, direction int) []int32 {
	order := make([]int32, len(keys))
	for i := range order {
		order[i] = int32(i)
	}
	for lo, hi := range segments(offsets) {
		slices.SortFunc(order[lo:hi], func(a, b int32) int { return cmp.Or(direction*cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
	}
	return order
}

func permuted[T any](xs []T, order []int32) []T {
	out := make([]T, len(order))
	for i, from := range order {
		out[i] = xs[from]
	}
	return out
}

func TestSortPairsIsStable(t *testing.T) {
	run(t, func(r rig) {
		layouts := [][]int32{
			offsetsOf(), offsetsOf(0, 1, 0),
			// A segment starts just too early to move an edge, and another just late enough. A third ends at one.
			offsetsOf(step-slack-1, step+1, step+slack, 0, 7),
			r.mixture(r.scale(step+500, 5*step, 3_000_000), r.scale(9, 12, 18)),
		}
		if r.scale(0, 1, 1) == 1 {
			layouts = append(layouts, offsetsOf(step-slack, step+slack, 5*step, 3, 8*step), r.mixture(3*step, 5), offsetsOf(step, 20*step, 9))
		}
		for _, offsets := range layouts {
			n := items(offsets)
			keys := small[int32](r, n)
			dstKeys, positions, order := poisoned[int32](r, n), poisoned[int32](r, n), argsort(keys, offsets, 1)
			segmented.SortPairs(r.s, r.w, dstKeys, positions, up(r, keys), acc.Buffer[int32]{}, up(r, offsets))
			requireSame(r, order, positions, "positions")
			requireSame(r, permuted(keys, order), dstKeys, "keys")
		}
	})
}

func TestDescendingSortOfTheFirstSegmentsInPlace(t *testing.T) {
	run(t, func(r rig) {
		offsets := offsetsOf(20, r.scale(2*step, 4*step, 300*step), 300, 9)
		n, live := items(offsets), offsets[:len(offsets)-1]
		keys, values := small[float64](r, n), small[int64](r, n)
		k, v, order := up(r, keys), up(r, values), argsort(keys, live, -1)
		segmented.SortPairs(r.s, r.w, k, v, k, v, up(r, offsets), kernels.Descending(), first(r, len(live)-1))
		requireSame(r, permuted(keys, order), k, "keys")
		requireSame(r, permuted(values, order), v, "values")
	})
}

// A CPU makes a pass for each byte in which a segment's keys differ, unless they are few.
func TestSortOfKeysThatDifferInSomeBytes(t *testing.T) {
	run(t, func(r rig) {
		var keys []uint64
		var lengths []int
		for _, mask := range []uint64{0, 0xff00, 0x8000_0001_0000_0000, 0xff_ffff, math.MaxUint64} {
			for _, length := range []int{segmented.FewKeys, segmented.FewKeys + 1} {
				lengths = append(lengths, length)
				for range length {
					keys = append(keys, r.rand.Uint64()&mask)
				}
			}
		}
		offsets := offsetsOf(lengths...)
		k, v, cuts, order := up(r, keys), poisoned[int64](r, len(keys)), up(r, offsets), argsort(keys, offsets, 1)
		segmented.SortPairs(r.s, r.w, k, v, k, acc.Buffer[int64]{}, cuts)
		requireSame(r, permuted(keys, order), k, "keys")
		for i, position := range down(r, v) {
			require.EqualValues(r, order[i], position, "positions[%d]", i)
		}
		segmented.Sort(r.s, r.w, k, up(r, keys), cuts, kernels.Descending())
		requireSame(r, permuted(keys, argsort(keys, offsets, -1)), k, "keys alone")
	})
}

func TestSortOrdersFloatsAsTheWholeSortDoes(t *testing.T) {
	run(t, func(r rig) {
		minusZero, nan := float32(math.Copysign(0, -1)), float32(math.NaN())
		floats := up(r, []float32{9, nan, 0, -1.5, minusZero, -2, 1})
		segmented.Sort(r.s, r.w, floats, floats, up(r, offsetsOf(1, 6)))
		requireSame(r, down(r, acc.Cast[uint32](up(r, []float32{9, -2, -1.5, minusZero, 0, 1, nan}))), acc.Cast[uint32](floats), "floats")
	})
}
