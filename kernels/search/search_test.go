package search_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/internal/testing/simulated"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/search"
	"github.com/suri/suri/stream"
)

func TestMain(m *testing.M) { acctest.Main(m) }

func testBounds[K kernels.Number](t *testing.T, s stream.Stream, extremes ...K) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int) []K {
		xs := make([]K, n)
		for i := range xs {
			if xs[i] = K(random.IntN(100) - 50); i%10 == 9 {
				xs[i] = extremes[random.IntN(len(extremes))]
			}
		}
		return xs
	}
	for _, n := range []int{0, 1, 2, 7, 8, 1000} {
		for direction, opt := range map[int]kernels.Option{1: {}, -1: kernels.Descending()} {
			sorted, keys := draw(n), draw(61)
			slices.SortFunc(sorted, func(a, b K) int { return direction * cmp.Compare(a, b) })
			var want [2][]int32
			for _, key := range keys {
				for upper := range want {
					place := sort.Search(n, func(i int) bool { return direction*cmp.Compare(sorted[i], key) >= upper })
					want[upper] = append(want[upper], int32(place))
				}
			}
			in, sought, dst := acctest.Upload(t, s, sorted), acctest.Upload(t, s, keys), acctest.Alloc[int32](t, acc.Of(s), len(keys))
			search.LowerBound(s, dst, in, sought, opt)
			require.Equal(t, want[0], acctest.Download(t, s, dst), "lower bounds among %d", n)
			search.UpperBound(s, dst, in, sought, opt)
			require.Equal(t, want[1], acctest.Download(t, s, dst), "upper bounds among %d", n)
		}
	}
}

func TestBoundsMatchGo(t *testing.T) {
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		testBounds[int32](t, s, math.MinInt32, math.MaxInt32)
		testBounds[uint64](t, s, 0, math.MaxUint64)
		testBounds(t, s, float32(math.Inf(-1)), -0.5)
		testBounds(t, s, math.Inf(1), 0.5)
	})
}

func TestTheFirstKeysInPlace(t *testing.T) {
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		keys := acctest.Upload(t, s, []int32{25, 5, 77})
		search.LowerBound(s, keys, acctest.Upload(t, s, []int32{10, 20, 30}), keys, kernels.First(acctest.Upload(t, s, []int32{2})))
		require.Equal(t, []int32{2, 0, 77}, acctest.Download(t, s, keys))
	})
}

func TestBadCallsAreRefused(t *testing.T) {
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) {
		x, y := acctest.Alloc[int32](t, a, 3), acctest.Alloc[int32](t, a, 4)
		for message, call := range map[string]func(s stream.Stream){
			"lower bound: wrong size: dst has 4 elements, want 3": func(s stream.Stream) { search.LowerBound(s, y, x, x) },
			"upper bound: bad argument: dst overlaps an input":    func(s stream.Stream) { search.UpperBound(s, x, x, y.Slice(0, 3)) },
			"lower bound: bad argument: dst overlaps an input":    func(s stream.Stream) { search.LowerBound(s, x, y, x, kernels.First(x.Slice(0, 1))) },
			"KeyBits applies only":                                func(s stream.Stream) { search.LowerBound(s, x, y, x, kernels.KeyBits(3)) },
			"the count on the device is 4, want 0 to 3": func(s stream.Stream) {
				search.LowerBound(s, x, y, x, kernels.First(acctest.Upload(t, s, []int32{4})))
			},
		} {
			s := acctest.Stream(t, a)
			call(s)
			require.ErrorContains(t, s.Close(), message)
		}
	})
}
