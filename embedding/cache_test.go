package embedding_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

func openCache(t *testing.T, a acc.Accelerator, cfg embedding.CacheConfig) *embedding.Cache {
	t.Helper()
	c, err := embedding.OpenCache(a, cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Close()) })
	return c
}

func TestCacheActsAsAMap(t *testing.T) {
	const width, n, keyRange = 4, 30, 90
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for _, size := range []int{40, 0, 3}[:scaled(a, 3, 1)] {
			r, s, slow := rand.New(rand.NewPCG(uint64(size), 8)), acctest.Stream(t, a), newSlowStore(0)
			c := openCache(t, a, embedding.CacheConfig{Rows: size, Width: width, Store: slow})
			model := make([]float32, keyRange*width)
			var want, got [][]float32
			for call := range scaled(a, 40, 8) {
				keys, rows, live := make([]int64, n), randomFloats(r, n*width), n-r.IntN(5)
				for i := range keys {
					keys[i] = r.Int64N(keyRange+3) - 3
				}
				deviceRows, do := acctest.Upload(t, s, rows), c.GetOn
				if call%2 == 0 {
					do = c.SetOn
				}
				do(s, acctest.Upload(t, s, keys), deviceRows, acctest.Upload(t, s, []int32{int32(live)}))
				for i, key := range keys[:live] {
					if key >= 0 && call%2 == 0 {
						copy(model[key*width:], rows[i*width:][:width])
					} else if key >= 0 {
						copy(rows[i*width:], model[key*width:][:width])
					}
				}
				want, got = append(want, rows), append(got, make([]float32, len(rows)))
				acc.Download(s, got[call], deviceRows)
				acc.Fill(s, deviceRows, 0) // a set has taken its own copy
			}
			require.NoError(t, s.Sync(t.Context()))
			requireSameBits(t, want, got, "call")

			require.NoError(t, c.Flush(t.Context()))
			totals, err := c.Stats(t.Context())
			require.NoError(t, err)
			cached, stored := totals.L2, totals.Store
			assert.Positive(t, stored.ForPads.Rows)
			if size > n {
				assert.Positive(t, min(cached.Hits, cached.WriteBacks, stored.ForFlushes.Rows), "%+v", cached)
			}
			all := make([]float32, len(model))
			require.NoError(t, openCache(t, a, embedding.CacheConfig{Width: width, Store: slow.Store}).Get(t.Context(), count(0, keyRange), all))
			assert.Equal(t, model, all)
		}
	})
}

func TestCacheAsksTheStoreOnlyForMisses(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		var asked [][]int64
		hooked := &hookedStore{Store: store.NewMemory(), get: func(keys []int64) error {
			asked = append(asked, slices.Sorted(slices.Values(keys)))
			return nil
		}}
		c := openCache(t, a, embedding.CacheConfig{Rows: 64, Width: 4, Store: hooked})
		require.NoError(t, c.Set(t.Context(), []int64{math.MaxInt64}, []float32{1, 2, 3, 4}))
		for range 2 {
			rows := slices.Repeat([]float32{9}, 16)
			require.NoError(t, c.Get(t.Context(), []int64{5, -1, math.MaxInt64, 5}, rows))
			assert.Equal(t, []float32{0, 0, 0, 0, 9, 9, 9, 9, 1, 2, 3, 4, 0, 0, 0, 0}, rows)
		}
		assert.Equal(t, [][]int64{{5}}, asked)
	})
}

func TestCacheRefusesBadCalls(t *testing.T) {
	a := anyTarget(t)
	for _, cfg := range []embedding.CacheConfig{{Width: 4}, {Width: 3, Store: store.NewMemory()}, {Width: 4, Rows: -1, Store: store.NewMemory()}} {
		_, err := embedding.OpenCache(a, cfg)
		assert.ErrorIs(t, err, embedding.ErrArgument)
	}
	c, row := openCache(t, a, embedding.CacheConfig{Rows: 8, Width: 4, Store: store.NewMemory()}), make([]float32, 4)
	assert.ErrorContains(t, c.Get(t.Context(), []int64{1, 2}, row), "2 keys need 4 each")
	s := acctest.Stream(t, a)
	c.SetOn(s, acctest.Alloc[int64](t, anyTarget(t), 1), acctest.Upload(t, s, row), acc.Buffer[int32]{})
	assert.ErrorIs(t, s.Sync(t.Context()), acc.ErrForeign)
	require.NoError(t, c.Get(t.Context(), []int64{9}, row), "the cache still works")
	require.NoError(t, c.Get(t.Context(), nil, nil))
	require.NoError(t, c.Close())
	assert.ErrorIs(t, c.Get(t.Context(), []int64{9}, row), embedding.ErrClosed)
}

func TestCacheReportsALostWriteAtTheLatestOnClose(t *testing.T) {
	errBroken := errors.New("the disk is on fire")
	broken := &hookedStore{Store: store.NewMemory(), set: func([]int64) error { return errBroken }}
	c := openCache(t, anyTarget(t), embedding.CacheConfig{Width: 4, Store: broken})
	_ = c.Set(t.Context(), []int64{1}, make([]float32, 4))
	require.ErrorIs(t, c.Close(), errBroken)
}

func TestCacheSetsNothingOnceTheContextHasEnded(t *testing.T) {
	c, row := openCache(t, anyTarget(t), embedding.CacheConfig{Rows: 8, Width: 4, Store: store.NewMemory()}), []float32{1, 2, 3, 4}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, c.Set(ctx, []int64{1}, row), context.Canceled)
	require.NoError(t, c.Get(t.Context(), []int64{1}, row))
	require.Equal(t, make([]float32, 4), row)
}
