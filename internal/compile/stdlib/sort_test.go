package stdlib

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/stretchr/testify/require"
)

// ordering lists the functions that the tests in this file compare with Go's.
var ordering = []string{
	"SlicesSort", "SlicesSortFunc", "SlicesSortStableFunc", "SlicesDelete", "ChunkCount", "ChunkAt",
	"SortSort", "SortStable", "SortIsSorted", "SortSlice", "SortSliceStable", "SortSliceIsSorted",
}

// shapes give the key at place i of n.
var shapes = map[string]func(random *rand.Rand, i, n int) int{
	"random":     func(random *rand.Rand, _, n int) int { return random.IntN(n) },
	"few keys":   func(random *rand.Rand, _, _ int) int { return random.IntN(3) },
	"ascending":  func(_ *rand.Rand, i, _ int) int { return i },
	"descending": func(_ *rand.Rand, i, n int) int { return (n - i) / 2 },
	"sawtooth":   func(_ *rand.Rand, i, _ int) int { return i % 17 },
}

// A record is a key and the place where it began.
type record struct{ key, place int }

func byKey(a, b record) int { return cmp.Compare(a.key, b.key) }

// records is a sort.Interface that counts its steps.
type records struct {
	list  []record
	steps int
}

func (r *records) Len() int           { return len(r.list) }
func (r *records) Less(i, j int) bool { r.steps++; return r.list[i].key < r.list[j].key }
func (r *records) Swap(i, j int)      { r.steps++; r.list[i], r.list[j] = r.list[j], r.list[i] }

func TestSortsAgreeWithGosInFewSteps(t *testing.T) {
	lengths := []int{383, 384, 385, 5000}
	for n := range 110 {
		lengths = append(lengths, n)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for name, shape := range shapes {
		for _, n := range lengths {
			in, keys := make([]record, n), make([]int, n)
			for i := range in {
				keys[i] = shape(random, i, n)
				in[i] = record{keys[i], i}
			}
			want, log := slices.Clone(in), math.Log2(float64(n)+2)
			slices.SortStableFunc(want, byKey)

			stable, unstable := &records{list: slices.Clone(in)}, &records{list: slices.Clone(in)}
			SortStable(stable)
			SortSort(unstable)
			require.True(t, slices.Equal(want, stable.list), "%s, %d", name, n)
			require.LessOrEqual(t, float64(stable.steps), 2*float64(n)*log*log, "%s, %d", name, n)
			require.LessOrEqual(t, float64(unstable.steps), 4*float64(n)*log, "%s, %d", name, n)
			require.True(t, sort.IsSorted(unstable), "%s, %d", name, n)
			SlicesSortFunc(unstable.list, func(a, b record) int { return a.place - b.place })
			require.True(t, slices.Equal(in, unstable.list), "%s, %d", name, n)

			require.Equal(t, sort.IsSorted(unstable), SortIsSorted(unstable))
			require.Equal(t, sort.IsSorted(unstable), SortSliceIsSorted(unstable.list, unstable.Less))
			SlicesSortStableFunc(in, byKey)
			require.True(t, slices.Equal(want, in), "%s, %d", name, n)
			SlicesSort(keys)
			require.True(t, slices.EqualFunc(want, keys, func(r record, key int) bool { return r.key == key }), "%s, %d", name, n)
		}
	}
}

func TestDeleteAndChunkAgreeWithGos(t *testing.T) {
	numbers := []int{1, 2, 3, 4, 5, 6}
	for n := range len(numbers) + 1 {
		for j := range n + 1 {
			for i := range j + 1 {
				want, got := slices.Clone(numbers), slices.Clone(numbers)
				require.Equal(t, slices.Delete(want[:n], i, j), SlicesDelete(got[:n], i, j))
				require.Equal(t, want, got)
			}
		}
		for _, size := range []int{1, 2, 3, 7, math.MaxInt} {
			chunks := slices.Collect(slices.Chunk(numbers[:n], size))
			require.Len(t, chunks, ChunkCount(numbers[:n], size))
			for i, want := range chunks {
				require.Equal(t, want, ChunkAt(numbers[:n], size, i))
			}
		}
	}
}
