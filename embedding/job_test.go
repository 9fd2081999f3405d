package embedding_test

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

// A watchedContext calls a function whenever someone is about to wait on it.
type watchedContext struct {
	context.Context
	waiting func()
}

func (c watchedContext) Done() <-chan struct{} {
	c.waiting()
	return c.Context.Done()
}

// impatient returns a context that ends as soon as it is waited on.
func impatient(t *testing.T) context.Context {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	return watchedContext{ctx, cancel}
}

// enqueue enqueues a step, and does not wait.
func enqueue(t *testing.T, s stream.Stream, tables *embedding.Tables, b batch) error {
	t.Helper()
	out := acctest.Alloc[float32](t, acc.Of(s), len(b.grad))
	return errors.Join(tables.Prefetch(s, b.upload(t, s)), tables.Forward(s, out), tables.Backward(s, acctest.Upload(t, s, b.grad)))
}

func TestHostFunctionMayCallWhileCommitWaitsForIt(t *testing.T) {
	a, cfg, memory := anyTarget(t), twoTables(), store.NewMemory()
	cfg.L1Rows, cfg.Shards, cfg.Store = 4, 2, memory
	tables, s, b := open(t, a, cfg), acctest.Stream(t, a), plainBatch(2, count(0, 12)...)
	waiting, proceed := event.New()
	s.Wait(waiting)
	s.HostFunc(func(ctx context.Context) error {
		assert.EqualValues(t, 1, tables.Step())
		assert.Nil(t, tables.Committed())
		assert.ErrorIs(t, tables.Flush(ctx), event.ErrSelfWait)
		return errors.Join(tables.SetLearningRate(1), enqueue(t, s, tables, b))
	})
	require.NoError(t, enqueue(t, s, tables, b))
	require.NoError(t, tables.Commit(watchedContext{t.Context(), func() { proceed(nil) }}, nil))
	require.NoError(t, s.Sync(t.Context()))

	want := open(t, a, twoTables())
	train(t, s, want, b)
	cfg.Store, cfg.Shards = memory.Reopen(), 1
	requireSameRows(t, readAll(t, want, cfg), readAll(t, open(t, a, cfg), cfg))
}

func TestNoCallOutlastsItsContext(t *testing.T) {
	a, row := anyTarget(t), make([]float32, 2)
	for _, stuck := range []string{"stream", "store"} {
		cfg, s := twoTables(), acctest.Stream(t, a)
		gate, release := event.New()
		cfg.L1Rows, cfg.Store = 64, &hookedStore{Store: store.NewMemory(), set: func([]int64) error { return gate.Wait(context.Background()) }}
		tables := open(t, a, cfg)
		if stuck == "stream" {
			s.Wait(gate)
		}
		require.NoError(t, enqueue(t, s, tables, plainBatch(2, 1, 2)))
		waiting, proceed := event.New()
		committed := make(chan error, 1)
		go func() { committed <- tables.Commit(watchedContext{t.Context(), func() { proceed(nil) }}, nil) }()
		require.NoError(t, waiting.Wait(t.Context()))

		_, err := tables.Stats(impatient(t))
		for i, err := range []error{
			err, tables.Commit(impatient(t), nil), tables.Flush(impatient(t)), tables.Recover(impatient(t)),
			tables.ReadRows(impatient(t), 0, 0, row, nil), tables.WriteRows(impatient(t), 0, 0, row, nil),
			tables.ExportNPY(impatient(t), io.Discard, 0, 0, 1), tables.ExportNPZ(impatient(t), io.Discard, 0, 0),
			tables.ReadKeys(impatient(t), 0, []int64{1}, row, nil, nil), tables.WriteKeys(impatient(t), 0, []int64{1}, row, nil),
		} {
			assert.ErrorIs(t, err, context.Canceled, "call %d with a stuck %s", i, stuck)
		}
		release(nil)
		require.NoError(t, <-committed)
		assert.EqualValues(t, 2, stats(t, tables).Store.Writes)
	}
}

func TestCommitLeavesAStoreThatHangs(t *testing.T) {
	a, cfg := anyTarget(t), twoTables()
	ctx, cancel := context.WithCancel(t.Context())
	gate, release := event.New()
	cfg.Store = &hookedStore{Store: store.NewMemory(), set: func([]int64) error {
		cancel()
		return gate.Wait(context.Background())
	}}
	tables := open(t, a, cfg)
	train(t, acctest.Stream(t, a), tables, plainBatch(2, 1, 2))
	assert.ErrorIs(t, tables.Commit(ctx, nil), context.Canceled)
	assert.ErrorIs(t, tables.WriteRows(ctx, 0, 0, make([]float32, 2), nil), context.Canceled)
	release(nil)
	require.NoError(t, tables.Commit(t.Context(), nil))
	assert.EqualValues(t, 2, stats(t, tables).Store.Writes)
}

func TestNoCallOfACacheOutlastsItsContext(t *testing.T) {
	gate, release := event.New()
	writing, proceed := event.New()
	stuck := &hookedStore{Store: store.NewMemory(), set: func([]int64) error {
		proceed(nil)
		return gate.Wait(context.Background())
	}}
	c, row := openCache(t, anyTarget(t), embedding.CacheConfig{Rows: 8, Width: 4, Store: stuck}), make([]float32, 4)
	require.NoError(t, c.Set(t.Context(), []int64{1}, row))
	flushed := make(chan error, 1)
	go func() { flushed <- c.Flush(t.Context()) }()
	require.NoError(t, writing.Wait(t.Context()))
	_, err := c.Stats(impatient(t))
	for i, err := range []error{err, c.Flush(impatient(t)), c.Get(impatient(t), []int64{1}, row), c.Set(impatient(t), []int64{2}, row)} {
		assert.ErrorIs(t, err, context.Canceled, "call %d", i)
	}
	release(nil)
	require.NoError(t, <-flushed)
}

// Each limit runs out at another buffer, on one stream or another.
func TestRunningOutOfMemoryIsWhatIsReported(t *testing.T) {
	const n = 4000
	failed := 0
	for limit := int64(100 << 10); limit < 1<<20; limit += 24 << 10 {
		a, err := cpu.Open(cpu.WithMemory(limit))
		require.NoError(t, err)
		cfg := embedding.Config{Tables: []embedding.Table{{Rows: 1000, Width: 4}}, L1Rows: 8, L2Rows: 16, Shards: 2}
		tables, s := open(t, a, cfg), acctest.Stream(t, a)
		b, out := embedding.Batch{IDs: acctest.Alloc[int64](t, a, n)}, acctest.Alloc[float32](t, a, 4*n)
		for _, err := range []error{tables.Prefetch(s, b), tables.Forward(s, out), tables.Backward(s, out), s.Err(), s.Sync(t.Context()), tables.Flush(t.Context())} {
			if err != nil {
				require.ErrorIs(t, err, acc.ErrOutOfMemory, "with %d bytes", limit)
				failed++
			}
		}
		require.NoError(t, tables.Close())
		_ = a.Close() // it has the streams' error
	}
	assert.Positive(t, failed)
}
