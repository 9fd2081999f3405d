package cache

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/internal/testing/simulated"
	"github.com/suri/suri/stream"
)

func TestMain(m *testing.M) { acctest.Main(m) }

func TestHashOrdersKeysBySet(t *testing.T) {
	for _, maxKey := range []int64{0, 1, 1000, 1 << 32, math.MaxInt64} {
		h, r := NewHash(maxKey), rand.New(rand.NewPCG(1, 2))
		for range 1000 {
			a, b := int64(r.Uint64N(uint64(maxKey)+1)), int64(r.Uint64N(uint64(maxKey)+1))
			require.Equal(t, a, h.Key(h.Rank(a)))
			require.Zero(t, h.Rank(a)>>h.Bits())
			if h.Rank(a) < h.Rank(b) {
				require.LessOrEqual(t, h.set(a, 77), h.set(b, 77))
			}
		}
	}
}

func TestHashSpreadsRunsEvenly(t *testing.T) {
	for _, maxKey := range []int64{10_000, 1 << 40} {
		var loads [500]int
		for key := range int64(10_000) {
			loads[NewHash(maxKey).set(key, len(loads))]++
		}
		assert.LessOrEqual(t, slices.Max(loads[:]), 25, "the mean is 20")
	}
}

// A bench is a cache of one set, whose row for key k is four times k.
type bench struct {
	*Cache
	t *testing.T
	s stream.Stream
}

func newBench(t *testing.T, a acc.Accelerator, lines int) bench {
	t.Helper()
	s := acctest.Stream(t, a)
	c, err := New(s, Config{Lines: lines, Stride: 4, Hash: NewHash(99), Pinned: true})
	require.NoError(t, err)
	return bench{c, t, s}
}

// round uses the keys in a new round, and returns those that missed and those that left modified.
func (b bench) round(held int, write bool, keys ...int64) (missed, left []int64) {
	t, s, a, n := b.t, b.s, acc.Of(b.s), len(keys)
	var words []float32
	var slots []int64
	for i, key := range keys {
		words, slots = append(words, slices.Repeat([]float32{float32(key)}, 4)...), append(slots, int64(i))
	}
	r := Request{Keys: acctest.Upload(t, s, keys), Lines: acctest.Alloc[int64](t, a, n), Victims: acctest.Alloc[int64](t, a, n), Write: write}
	out := Outbox{Keys: acctest.Alloc[int64](t, a, n), Rows: acctest.Alloc[float32](t, a, 4*n), Count: acctest.Alloc[int32](t, a, 1)}
	b.Advance(held)
	b.Find(s, r)
	b.Claim(s, r)
	b.Evict(s, out, r)
	if write {
		b.Put(s, out, r, Rows{Lines: acctest.Upload(t, s, words), Stride: 4}, acctest.Upload(t, s, slots))
	}
	left, words = acctest.Download(t, s, out.Keys)[:acctest.Download(t, s, out.Count)[0]], acctest.Download(t, s, out.Rows)
	for i, key := range left {
		require.Equal(t, slices.Repeat([]float32{float32(key)}, 4), words[4*i:4*i+4])
	}
	slices.Sort(left)
	return slices.DeleteFunc(acctest.Download(t, s, r.Keys), func(key int64) bool { return key < 0 }), left
}

func TestEvictsTheOldestAndSavesOnlyTheModified(t *testing.T) {
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) {
		for _, start := range []uint32{0, math.MaxUint32 - 2} { // the clock wraps
			b := newBench(t, a, 4)
			b.dir.round = start
			b.Clear(b.s)
			b.round(0, true, 1, 2, -5)
			b.round(0, false, 3, 4)
			missed, left := b.round(0, false, 1, 5, 6, 7)
			assert.Equal(t, []int64{5, 6, 7}, missed)
			assert.Equal(t, []int64{2}, left, "3 and 4 were only read, and 1 is in use")
			want := Counters{Hits: 1, Misses: 5, Evictions: 3, WriteBacks: 1, Occupied: 4}
			assert.Equal(t, want, acctest.Download(t, b.s, b.Counters())[0])

			b.round(0, false, 5, 6, 7)
			_, left = b.round(0, false, 8)
			assert.Equal(t, []int64{1}, left)
		}
	})
}

func TestHeldLinesAreKept(t *testing.T) {
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) {
		b := newBench(t, a, 2)
		b.round(0, true, 1, 2)
		_, left := b.round(1, true, 3)
		assert.Equal(t, []int64{3}, left, "a write with no line goes straight out")
		assert.EqualValues(t, 1, acctest.Download(t, b.s, b.Counters())[0].Spared)
		_, left = b.round(1, true, 3, 4)
		assert.Equal(t, []int64{1, 2}, left)
	})
}

func TestBadArguments(t *testing.T) {
	a := acctest.Open(t, acctest.Targets()[0])
	for _, cfg := range []Config{{Stride: 4, Hash: NewHash(1)}, {Lines: 1, Stride: 6, Hash: NewHash(1)}, {Lines: 1, Stride: 4}} {
		_, err := New(acctest.Stream(t, a), cfg)
		assert.Error(t, err)
	}
	two := acctest.Alloc[int64](t, a, 2)
	for message, call := range map[string]func(b bench){
		"2 keys, but room for 0 lines": func(b bench) { b.Find(b.s, Request{Keys: two}) },
		"strides 4 and 8":              func(b bench) { Copy(b.s, b.Rows(), two, Rows{Stride: 8}, two, acc.Buffer[int32]{}) },
		"2 rows to copy, but 1 places": func(b bench) { Copy(b.s, b.Rows(), two.Slice(0, 1), b.Rows(), two, acc.Buffer[int32]{}) },
	} {
		b := newBench(t, a, 4)
		call(b)
		assert.ErrorContains(t, b.s.Sync(t.Context()), message)
	}
}

// One set holds the same key under three tags.
func TestTagsTellRowsApart(t *testing.T) {
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		c, err := New(s, Config{Lines: 3, Stride: 4, Hash: NewHash(9), Tagged: true})
		require.NoError(t, err)
		request := func(write bool, tags ...int32) Request {
			n := len(tags)
			return Request{
				Keys: acctest.Upload(t, s, slices.Repeat([]int64{5}, n)), Tags: acctest.Upload(t, s, tags), Write: write,
				Lines: acctest.Alloc[int64](t, a, n), Victims: acctest.Alloc[int64](t, a, n), VictimTags: acctest.Alloc[int32](t, a, n),
			}
		}
		use := func(r Request) Request {
			c.Advance(0)
			c.Find(s, r)
			c.Claim(s, r)
			return r
		}
		lines := acctest.Download(t, s, use(request(true, 1, 2, 3)).Lines)
		require.ElementsMatch(t, []int64{0, 1, 2}, lines)
		assert.Equal(t, []int64{lines[2], lines[0]}, acctest.Download(t, s, use(request(false, 3, 1)).Lines))
		assert.Equal(t, []int32{2}, acctest.Download(t, s, use(request(false, 4)).VictimTags))

		c.Remove(s, request(false, 3, 9))
		r := request(false, 1, 2, 3, 4)
		c.CleanKeys(s, r)
		assert.Equal(t, []int64{lines[0], -1, -1, lines[1]}, acctest.Download(t, s, r.Lines))
		assert.Equal(t, []int64{5, -1, -1, -1}, acctest.Download(t, s, r.Victims), "only the first was modified")
		assert.EqualValues(t, 2, acctest.Download(t, s, c.Counters())[0].Occupied)

		r.Tags = acc.Buffer[int32]{}
		c.Find(s, r)
		assert.ErrorIs(t, s.Sync(t.Context()), acc.ErrArgument)
	})
}
