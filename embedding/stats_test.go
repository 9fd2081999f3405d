package embedding_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

func TestVar(t *testing.T) {
	a, cfg := anyTarget(t), twoTables()
	cfg.L1Rows = 64
	tables, s := open(t, a, cfg), acctest.Stream(t, a)
	train(t, s, tables, plainBatch(2, 1, 1, 2, -1))
	train(t, s, tables, plainBatch(2, 1, 3, 2, 4))
	var got embedding.Stats
	require.NoError(t, json.Unmarshal([]byte(tables.Var().String()), &got))
	assert.Equal(t, embedding.TierStats{Lookups: 6, Hits: 2, Misses: 4, HitRate: 1. / 3, Bytes: 64 * 16, FreeBytes: 60 * 16}, got.L1.TierStats)
	assert.Equal(t, []int64{2, 8, 4}, []int64{got.Batches, got.IDs, got.Store.Reads})
	require.NoError(t, tables.Close())
	assert.JSONEq(t, `{"error": "embedding: closed"}`, tables.Var().String())
}

func TestStatsAndCommitsBesideTraining(t *testing.T) {
	a, run := anyTarget(t), randomRun(rand.New(rand.NewPCG(1, 9)), 1, 40)
	plain := open(t, a, run.cfg)
	want := run.play(t, a, plain)

	cfg := run.cfg
	cfg.L1Rows, cfg.L2Rows = 12, 24
	tables := open(t, a, cfg)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for range len(run.steps) {
			_, err := tables.Stats(t.Context())
			assert.NoError(t, errors.Join(err, tables.Commit(t.Context(), nil)))
		}
	})
	got := run.play(t, a, tables)
	watcher.Wait()
	requireSameBits(t, want, got, "output")
	requireSameRows(t, readAll(t, plain, cfg), readAll(t, tables, cfg))
}

// Each cache is one set, so the order of its evictions is known.
func TestWritesAreCountedByCause(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		tables := open(t, a, embedding.Config{Tables: []embedding.Table{{Rows: 100, Width: 4}}, L1Rows: 4, L2Rows: 8})
		s := acctest.Stream(t, a)
		written := func() []int64 {
			got := stats(t, tables).Store
			causes := []embedding.Traffic{got.ForFills, got.ForVictims, got.ForPads, got.ForFlushes}
			var rows []int64
			var all embedding.Traffic
			for _, c := range causes {
				assert.Equal(t, c.Rows > 0, c.Time > 0, "%+v", got)
				rows, all = append(rows, c.Rows), embedding.Traffic{Rows: all.Rows + c.Rows, Time: all.Time + c.Time}
			}
			assert.Equal(t, embedding.Traffic{Rows: got.Writes, Time: got.WriteTime}, all)
			assert.Equal(t, 16*got.Writes, got.Engine.MemoryBytes, "no row is written twice")
			return rows
		}
		train(t, s, tables, plainBatch(4, count(0, 14)...))
		require.Equal(t, []int64{0, 0, 2, 0}, written(), "of the ten rows in the pad, L2 has room for eight")
		train(t, s, tables, plainBatch(4, count(20, 2)...))
		require.Equal(t, []int64{2, 2, 2, 0}, written(), "L1's two victims and the two new rows each displace one")
		require.NoError(t, tables.Flush(t.Context()))
		require.Equal(t, []int64{2, 2, 2, 10}, written())
	})
}

func TestL2TimesGoOnGrowing(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		slow := &hookedStore{Store: store.NewMemory(), get: func([]int64) error {
			time.Sleep(time.Millisecond) // an injected fault: nothing depends on its length
			return nil
		}}
		tables := open(t, a, embedding.Config{Tables: []embedding.Table{{Rows: 1000, Width: 4}}, L1Rows: 4, L2Rows: 8, Store: slow})
		s, last := acctest.Stream(t, a), stats(t, tables).L2
		require.Zero(t, last.LookupTime+last.CopyTime+last.FillTime+last.WaitTime)
		for _, steps := range []int{1, 17, 17}[:scaled(a, 3, 1)] { // the last has only a sample timed
			for range steps {
				train(t, s, tables, plainBatch(4, count(4*tables.Step(), 4)...))
			}
			now := stats(t, tables).L2
			assert.Positive(t, min(now.LookupTime-last.LookupTime, now.CopyTime-last.CopyTime, now.FillTime-last.FillTime, now.WaitTime-last.WaitTime), "%+v", now)
			last = now
		}
	})
}
