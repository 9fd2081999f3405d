package embedding_test

import (
	"context"
	"errors"
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

func smallTable() embedding.Config {
	return embedding.Config{Tables: []embedding.Table{{Rows: 6, Width: 2}}}
}

// tryStep enqueues a step on a new stream, and returns its first error.
func tryStep(t *testing.T, a acc.Accelerator, tables *embedding.Tables, b batch) error {
	t.Helper()
	s, err := a.NewStream()
	require.NoError(t, err)
	in, out, grad := b.upload(t, s), acctest.Alloc[float32](t, a, len(b.grad)), acctest.Upload(t, s, b.grad)
	if err = tables.Prefetch(s, in); err == nil {
		if err = tables.Forward(s, out); err == nil {
			err = tables.Backward(s, grad)
		}
	}
	return errors.Join(err, s.Close())
}

func TestOneRankRefusesAStepForAll(t *testing.T) {
	badID, badGradient := plainBatch(2, 6), plainBatch(2, 1)
	badGradient.grad[1] = float32(math.NaN())
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for want, bad := range map[error]batch{embedding.ErrBounds: badID, embedding.ErrNonFinite: badGradient} {
			ranks := scaled(a, 3, 2)
			cfg, stores := smallTable(), memoryStores(ranks)
			cfg.Bounds, cfg.NonFinite = embedding.Fatal, embedding.FailNonFinite
			onRanks(t, a, cfg, stores, func(rank int, tables *embedding.Tables) {
				own := plainBatch(2, int64(rank))
				require.NoError(t, tryStep(t, a, tables, own))
				durable := tables.StartCommit(nil)
				if rank == 1 {
					own = bad
				}
				assert.ErrorIs(t, tryStep(t, a, tables, own), want)
				assert.ErrorIs(t, tables.Commit(t.Context(), nil), want)
				assert.NoError(t, durable.Wait(t.Context()))
			})
			commit, err := embedding.ReadCommit(stores[0])
			require.NoError(t, err)
			assert.Equal(t, []int64{1, int64(ranks)}, []int64{commit.Step, int64(commit.Ranks)})
		}
	})
}

func TestAllRanksSkipAStepThatIsNotFiniteAtOne(t *testing.T) {
	a, cfg := anyTarget(t), smallTable()
	cfg.NonFinite = embedding.SkipNonFinite
	onRanks(t, a, cfg, make([]store.Store, 2), func(rank int, tables *embedding.Tables) {
		before, own := readAll(t, tables, cfg), plainBatch(2, int64(rank))
		own.grad[0] = []float32{1, float32(math.Inf(1))}[rank]
		require.NoError(t, tryStep(t, a, tables, own))
		requireSameRows(t, before, readAll(t, tables, cfg))
		require.NoError(t, tryStep(t, a, tables, plainBatch(2, int64(rank))))
		assert.NotEqual(t, before, readAll(t, tables, cfg))
		assert.EqualValues(t, 1, stats(t, tables).NonFiniteSteps)
	})
}

// No rank closes its tables until all have had the error.
func TestAFailureAtOneRankReachesAll(t *testing.T) {
	a, cfg, broken := anyTarget(t), smallTable(), errors.New("the disk has melted")
	cfg.L1Rows = 8
	stores := memoryStores(3)
	stores[2] = &hookedDatabase{Database: store.NewMemory(), get: func([]int64) error { return broken }}
	var failed sync.WaitGroup
	failed.Add(3)
	onRanks(t, a, cfg, stores, func(_ int, tables *embedding.Tables) {
		assert.ErrorContains(t, tryStep(t, a, tables, plainBatch(2, 0, 1, 2)), broken.Error())
		assert.ErrorContains(t, tables.Commit(t.Context(), nil), broken.Error())
		failed.Done()
		failed.Wait()
	})
}

func TestARankThatLeavesDoesNotHangTheOthers(t *testing.T) {
	a := anyTarget(t)
	onRanks(t, a, smallTable(), make([]store.Store, 2), func(rank int, tables *embedding.Tables) {
		if rank == 0 {
			assert.ErrorIs(t, tryStep(t, a, tables, plainBatch(2, 0)), comm.ErrPeer)
		}
	})
	var failed sync.WaitGroup
	failed.Add(2)
	onRanks(t, a, smallTable(), memoryStores(2), func(rank int, tables *embedding.Tables) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if rank == 1 {
			cancel()
		}
		assert.ErrorContains(t, tables.Commit(ctx, nil), context.Canceled.Error())
		failed.Done()
		failed.Wait()
	})
}

// The rank closes its stream and its tables before it returns, and both wait for what it has enqueued.
func TestARankMayFailBetweenAnyTwoCalls(t *testing.T) {
	a, ctx, broken := anyTarget(t), t.Context(), errors.New("the loader has given up")
	const calls = 8
	for point := range 2 * calls {
		err := comm.Run(ctx, 3, func(c *comm.Comm) error {
			cfg := smallTable()
			cfg.Ranks, cfg.Store, cfg.L1Rows = c, store.NewMemory(), 8
			tables, err := embedding.Open(ctx, a, cfg)
			require.NoError(t, err)
			defer tables.Close()
			s, err := a.NewStream()
			require.NoError(t, err)
			defer s.Close()
			in, out := plainBatch(2, int64(c.Rank())).upload(t, s), acctest.Alloc[float32](t, a, 2)
			for i, call := range [calls]func() error{
				func() error { return tables.Prefetch(s, in) },
				func() error { return tables.Prefetch(s, in) },
				func() error { return tables.Forward(s, out) },
				func() error { comm.Barrier(s, c); return nil },
				func() error { return tables.Backward(s, out) },
				func() error { tables.StartCommit(nil); return nil },
				func() error { return tables.Release(s) },
				func() error { return tables.Commit(ctx, nil) },
			} {
				switch {
				case c.Rank() != point%3:
				case point == i:
					return broken
				case point == calls+i:
					s.HostFunc(func(context.Context) error { return broken })
				}
				if err := call(); err != nil {
					return err
				}
			}
			return s.Sync(ctx)
		})
		assert.ErrorContains(t, err, broken.Error(), "point %d", point)
	}
}

func TestRanksThatDisagreeAreToldAndGoOn(t *testing.T) {
	a, ctx := anyTarget(t), t.Context()
	onRanks(t, a, smallTable(), memoryStores(2), func(rank int, tables *embedding.Tables) {
		for _, err := range []error{
			tables.Commit(ctx, []byte{byte(rank)}),
			tables.StartCommit([]byte{byte(rank)}).Wait(ctx),
			tables.DeleteKeys(ctx, 0, []int64{int64(rank)}),
			tables.ReadRows(ctx, 0, int64(rank), make([]float32, 2), nil),
		} {
			assert.ErrorIs(t, err, embedding.ErrArgument)
			assert.ErrorContains(t, err, "ranks 0 and 1 differ")
		}
		assert.Nil(t, tables.Committed())
		assert.NoError(t, tables.Commit(ctx, nil))
	})
}

func TestABadConfigurationAtOneRankIsRefusedAtAll(t *testing.T) {
	a := anyTarget(t)
	for want, spoil := range map[string]func(*embedding.Config){
		"ranks 0 and 1 differ in their tables": func(c *embedding.Config) { c.Seed = 1 },
		"whether they have a Store":            func(c *embedding.Config) { c.Store = store.NewMemory() },
		"each rank is one shard":               func(c *embedding.Config) { c.Shards = 2 },
		"must be a store.Database":             func(c *embedding.Config) { c.Store = &hookedStore{Store: store.NewMemory()} },
	} {
		require.NoError(t, comm.Run(t.Context(), 2, func(c *comm.Comm) error {
			cfg := smallTable()
			if cfg.Ranks = c; c.Rank() == 1 {
				spoil(&cfg)
			}
			_, err := embedding.Open(t.Context(), a, cfg)
			assert.ErrorIs(t, err, embedding.ErrArgument)
			assert.ErrorContains(t, err, want)
			return nil
		}))
	}
}
