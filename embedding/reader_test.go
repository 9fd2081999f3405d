package embedding_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk"
)

func openReader(t *testing.T, st store.Store, cacheRows int) *embedding.Reader {
	t.Helper()
	r, err := embedding.OpenReader(t.Context(), embedding.ReaderConfig{Store: st, CacheRows: cacheRows})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return r
}

func (b batch) request() embedding.Request {
	return embedding.Request{IDs: b.ids, Offsets: b.offsets, Weights: b.weights, Sizes: b.sizes}
}

func TestReaderAnswersAsTheTablesDo(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for seed := range uint64(scaled(a, 12, 1)) {
			r, s := rand.New(rand.NewPCG(seed, 13)), acctest.Stream(t, a)
			cfg := randomModel(r, seed)
			if cfg.Store = store.NewMemory(); seed%2 == 1 {
				cfg.Store = &hookedStore{Store: cfg.Store} // which has no snapshots, and padded rows
			}
			tables := open(t, a, cfg)
			train(t, s, tables, randomBatch(r, cfg, 9, 6))
			require.NoError(t, tables.Commit(t.Context(), []byte("value")))
			reader := openReader(t, cfg.Store, 16*int(seed%3))
			for range 3 {
				b := randomBatch(r, cfg, 9, 6)
				want, got, onDevice := lookup(t, s, tables, b), slices.Clone(b.grad), acctest.Alloc[float32](t, a, len(b.grad))
				commit, err := reader.Lookup(t.Context(), got, b.request())
				require.NoError(t, err)
				var used *embedding.Commit
				reader.LookupOn(s, onDevice, b.upload(t, s), &used)
				requireSameBits(t, [][]float32{want, want}, [][]float32{got, acctest.Download(t, s, onDevice)}, "answer")
				assert.Same(t, commit, used)
				assert.Equal(t, "value", string(commit.Value))
			}
		}
	})
}

// counting returns tables in which every step adds one to every weight of rows 0 to 49.
func counting(t *testing.T, st store.Store) (step func()) {
	t.Helper()
	a := anyTarget(t)
	tables := open(t, a, embedding.Config{
		Tables: []embedding.Table{{Hashed: true, Width: 2, Init: embedding.Init{Zeros: 2}}}, L1Rows: 16, Store: st,
		Optimizer: embedding.Optimizer{LearningRate: 1},
	})
	s, b := acctest.Stream(t, a), plainBatch(2, count(0, 50)...)
	b.grad = slices.Repeat([]float32{-1}, len(b.grad))
	require.NoError(t, tables.Commit(t.Context(), nil))
	return func() {
		train(t, s, tables, b)
		require.NoError(t, tables.StartCommit(nil).Wait(t.Context()))
	}
}

// checkCount looks up some rows of counting tables, and returns the step that the answer is of.
func checkCount(t *testing.T, reader *embedding.Reader, ids []int64) int64 {
	t.Helper()
	out := make([]float32, 2*len(ids))
	commit, err := reader.Lookup(t.Context(), out, embedding.Request{IDs: ids})
	if !assert.NoError(t, err) {
		return 0
	}
	assert.Equal(t, slices.Repeat([]float32{float32(commit.Step)}, len(out)), out)
	return commit.Step
}

func TestAnswersMixNoCommits(t *testing.T) {
	const steps = 20
	memory := store.NewMemory()
	step, reader := counting(t, memory), openReader(t, memory, 24)
	var clients sync.WaitGroup
	ticks := make(chan struct{}, 64)
	for client := range int64(8) {
		clients.Go(func() {
			var last int64
			for range ticks {
				now := checkCount(t, reader, count(5*client, 15))
				assert.GreaterOrEqual(t, now, last)
				last = now
			}
		})
	}
	for i := range int64(steps) {
		step()
		for range cap(ticks) {
			ticks <- struct{}{}
		}
		commit, err := reader.Refresh(t.Context())
		assert.NoError(t, err)
		assert.Equal(t, i+1, commit.Step)
	}
	close(ticks)
	clients.Wait()
	totals := reader.Stats()
	assert.EqualValues(t, steps*cap(ticks), totals.Requests)
	assert.Equal(t, 15*totals.Requests, totals.Hits+totals.Misses)
	assert.Positive(t, min(totals.Hits, totals.Misses))
}

// A watchedDatabase calls a hook before each read of its snapshots, and fails if that does.
type watchedDatabase struct {
	store.Database
	read func(snapshot store.Database) error
}

func (w *watchedDatabase) Snapshot(ctx context.Context) (store.Database, error) {
	snapshot, err := w.Database.Snapshot(ctx)
	return &watchedDatabase{snapshot, w.read}, err
}

func (w *watchedDatabase) GetRows(ctx context.Context, keys []store.Key, rows []byte, found []bool) error {
	if err := w.read(w.Database); err != nil {
		return err
	}
	return w.Database.GetRows(ctx, keys, rows, found)
}

func TestRefreshKeepsServingAndKeepsTheCache(t *testing.T) {
	var reader *embedding.Reader
	var warming atomic.Bool
	memory, ids := store.NewMemory(), count(0, 20)
	step := counting(t, memory)
	reader = openReader(t, &watchedDatabase{memory, func(store.Database) error {
		if warming.Swap(false) {
			assert.Zero(t, checkCount(t, reader, ids), "the old commit is served while the new one is read")
		}
		return nil
	}}, 1000)
	first := reader.Current()
	checkCount(t, reader, ids)
	same, err := reader.Refresh(t.Context())
	require.NoError(t, err)
	assert.Same(t, first, same)

	step()
	assert.Zero(t, checkCount(t, reader, count(20, 5)), "a reader moves only when it is asked to")
	warming.Store(true)
	_, err = reader.Refresh(t.Context())
	require.NoError(t, err)
	assert.False(t, warming.Load())
	assert.EqualValues(t, 1, checkCount(t, reader, count(0, 25)))
	assert.EqualValues(t, 25, reader.Stats().Misses)

	out := make([]float32, 2*len(ids))
	assert.Less(t, testing.AllocsPerRun(100, func() { _, _ = reader.Lookup(t.Context(), out, embedding.Request{IDs: ids}) }), 3.0,
		"hits allocate nothing, though the race detector empties pools at random")
}

func TestReaderMovesOnWhenItsCommitExpires(t *testing.T) {
	memory := store.NewMemory()
	step := counting(t, memory)
	reader := openReader(t, &watchedDatabase{memory, func(snapshot store.Database) error {
		if !bytes.Equal(snapshot.Metadata(), memory.Metadata()) {
			return store.ErrExpired
		}
		return nil
	}}, 1000)
	checkCount(t, reader, count(0, 5))
	step()
	assert.EqualValues(t, 1, checkCount(t, reader, count(0, 10)))
}

// A disk store refuses every read after one has found damage.
func TestDamagedRowFailsOnlyItsOwnLookups(t *testing.T) {
	dir, marked := t.TempDir(), []float32{1234.5, 6789.5}
	st, err := disk.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, st.Close()) })
	cfg := embedding.Config{Tables: []embedding.Table{{Rows: 10, Width: 2, Init: embedding.Init{Zeros: 2}}}, Store: st}
	tables := open(t, anyTarget(t), cfg)
	require.NoError(t, tables.WriteRows(t.Context(), 0, 0, append(marked, make([]float32, 18)...), nil))
	require.NoError(t, tables.Commit(t.Context(), nil))
	segments, err := filepath.Glob(filepath.Join(dir, "*.seg"))
	require.NoError(t, err)
	for _, name := range segments {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		if at := bytes.Index(data, binary.LittleEndian.AppendUint32(nil, math.Float32bits(marked[0]))); at >= 0 {
			data[at]++
			require.NoError(t, os.WriteFile(name, data, 0o600))
		}
	}

	reader := openReader(t, st, 100)
	for id := range int64(3) {
		checkCount(t, reader, count(1, id+1))
		_, err := reader.Lookup(t.Context(), make([]float32, 2), embedding.Request{IDs: []int64{0}})
		require.ErrorIs(t, err, store.ErrCorrupt)
	}
	assert.EqualValues(t, 3, reader.Stats().Hits, "the cache has been kept")
}

func TestSwitchFailsNoLookup(t *testing.T) {
	var reader *embedding.Reader
	old, newer := store.NewMemory(), store.NewMemory()
	counting(t, old)
	counting(t, newer)()
	reader = openReader(t, &watchedDatabase{old, func(store.Database) error {
		_, err := reader.Switch(t.Context(), newer)
		return errors.Join(err, store.ErrClosed) // as if the old store were closed at once
	}}, 8)
	assert.EqualValues(t, 1, checkCount(t, reader, count(0, 10)))

	_, err := reader.Switch(t.Context(), store.NewMemory())
	assert.ErrorContains(t, err, "no commit")
	assert.EqualValues(t, 1, checkCount(t, reader, count(0, 20)))
}

func TestBadRequestFailsAlone(t *testing.T) {
	var broken atomic.Bool
	a, cfg, errBroken := anyTarget(t), twoTables(), errors.New("the disk is on fire")
	cfg.Store = &hookedStore{Store: store.NewMemory(), get: func([]int64) error {
		if broken.Swap(false) {
			return errBroken
		}
		return nil
	}}
	require.NoError(t, open(t, a, cfg).Commit(t.Context(), nil))
	reader, good := openReader(t, cfg.Store, 0), plainBatch(2, 1, 2)
	for message, c := range map[string]struct {
		batch
		want error
	}{
		"position 1 is 30, but the table of feature 1 has 30 rows": {batch{ids: []int64{1, 30}}, embedding.ErrBounds},
		"position 0 is -2":               {batch{ids: []int64{-2, 3}}, embedding.ErrBounds},
		"offset 0 is 1":                  {batch{ids: []int64{1, 2}, offsets: []int32{1, 1, 2}}, embedding.ErrBounds},
		"offset 1 is 3":                  {batch{ids: []int64{1, 2}, offsets: []int32{0, 3, 2}}, embedding.ErrBounds},
		"offset 2 is 1":                  {batch{ids: []int64{1, 2}, offsets: []int32{0, 1, 1}}, embedding.ErrBounds},
		"do not divide among 2 features": {batch{ids: []int64{1}}, embedding.ErrArgument},
		"out has 4 elements":             {batch{ids: []int64{1, 2, 3, 4}}, embedding.ErrArgument},
		"on fire":                        {good, errBroken},
	} {
		out, s := []float32{7, 7, 7, 7}, acctest.Stream(t, a)
		broken.Store(errors.Is(c.want, errBroken))
		_, err := reader.Lookup(t.Context(), out, c.request())
		require.ErrorIs(t, err, c.want, message)
		assert.ErrorContains(t, err, message)
		assert.Equal(t, []float32{7, 7, 7, 7}, out)

		broken.Store(errors.Is(c.want, errBroken))
		reader.LookupOn(s, acctest.Alloc[float32](t, a, 4), c.upload(t, s), nil)
		require.ErrorIs(t, s.Sync(t.Context()), c.want, message)
		_, err = reader.Lookup(t.Context(), out, good.request())
		require.NoError(t, err)
	}
	require.NoError(t, reader.Close())
	_, err := reader.Lookup(t.Context(), make([]float32, 4), good.request())
	assert.ErrorIs(t, err, embedding.ErrClosed)
	_, err = reader.Refresh(t.Context())
	assert.ErrorIs(t, err, embedding.ErrClosed)
	for _, cfg := range []embedding.ReaderConfig{{}, {Store: store.NewMemory()}, {Store: cfg.Store, CacheRows: -1}} {
		_, err := embedding.OpenReader(t.Context(), cfg)
		assert.ErrorIs(t, err, embedding.ErrArgument)
	}
}
