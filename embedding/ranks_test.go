package embedding_test

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/internal/runtime/race"
)

// onRanks calls f for each of several ranks, with tables that have these stores, which may be nil.
func onRanks(t *testing.T, a acc.Accelerator, cfg embedding.Config, stores []store.Store, f func(rank int, tables *embedding.Tables)) {
	t.Helper()
	require.NoError(t, comm.Run(t.Context(), len(stores), func(c *comm.Comm) error {
		cfg := cfg
		cfg.Ranks, cfg.Store = c, stores[c.Rank()]
		tables, err := embedding.Open(t.Context(), a, cfg)
		if err != nil {
			return err
		}
		defer tables.Close()
		f(c.Rank(), tables)
		return nil
	}))
}

// seeds returns how many random runs to make, given how many the fastest executor can afford.
func seeds(a acc.Accelerator, most int) uint64 {
	if race.Enabled || a.Info().Executor == "go" {
		most = (most + 5) / 6
	}
	return uint64(scaled(a, most, 1))
}

func memoryStores(n int) (stores []store.Store) {
	for range n {
		stores = append(stores, store.NewMemory())
	}
	return stores
}

// joined returns the last commit of some memory stores as one store.
func joined(t *testing.T, stores []store.Store) store.Database {
	t.Helper()
	db, err := embedding.JoinStores(t.Context(), func(ctx context.Context, rank int) (store.Store, error) {
		return stores[rank].(store.Database).Snapshot(ctx)
	})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// A placing says where the ids and the outputs of a rank's batch lie among those of the whole.
type placing struct{ ids, outputs []int }

// endToEnd returns the one batch that has, for each feature, the samples of all ranks in turn.
func endToEnd(cfg embedding.Config, parts []batch) (whole batch, placings []placing) {
	tables, side := features(cfg), 0
	for _, table := range tables {
		side += cfg.Tables[table].Width
	}
	whole.offsets, whole.sizes = []int32{0}, make([]int, len(tables))
	for _, b := range parts {
		placings = append(placings, placing{make([]int, len(b.ids)), make([]int, len(b.grad))})
	}
	bags, outputs, column := make([]int, len(parts)), make([]int, len(parts)), 0
	for feature, table := range tables {
		width := cfg.Tables[table].Width
		for rank, b := range parts {
			takeOutput := func(first int) {
				for k := first; k < first+width; k++ {
					placings[rank].outputs[k], whole.grad = len(whole.grad), append(whole.grad, b.grad[k])
				}
				outputs[rank] += width
			}
			samples := (len(b.offsets) - 1) / len(tables)
			if b.sizes != nil {
				samples = b.sizes[feature]
			}
			for sample := range samples {
				for j := b.offsets[bags[rank]]; j < b.offsets[bags[rank]+1]; j++ {
					placings[rank].ids[j], whole.ids, whole.weights = len(whole.ids), append(whole.ids, b.ids[j]), append(whole.weights, 1)
					if b.weights != nil {
						whole.weights[len(whole.ids)-1] = b.weights[j]
					}
					if cfg.Pooling == embedding.None {
						takeOutput(outputs[rank])
					}
				}
				if cfg.Pooling != embedding.None && b.sizes != nil {
					takeOutput(outputs[rank])
				} else if cfg.Pooling != embedding.None {
					takeOutput(sample*side + column)
				}
				whole.offsets = append(whole.offsets, int32(len(whole.ids)))
				bags[rank]++
			}
			whole.sizes[feature] += samples
		}
		column += width
	}
	if cfg.Pooling == embedding.None {
		whole.weights = nil
	}
	return whole, placings
}

// A sharedRun is a run for each rank, and the one run that they amount to.
type sharedRun struct {
	whole    run
	ranks    []run
	placings [][]placing // by step and rank
}

// shareRun gives the steps of a run new batches, of any size, for each rank.
func shareRun(r *rand.Rand, whole run, ranks, samples int) sharedRun {
	shared := sharedRun{whole: whole, ranks: slices.Repeat([]run{{cfg: whole.cfg, aside: whole.aside}}, ranks)}
	for i, step := range whole.steps {
		var parts []batch
		for rank := range ranks {
			step.batch = randomBatch(r, whole.cfg, r.IntN(samples), 6)
			parts, shared.ranks[rank].steps = append(parts, step.batch), append(shared.ranks[rank].steps, step)
		}
		var placings []placing
		whole.steps[i].batch, placings = endToEnd(whole.cfg, parts)
		shared.placings = append(shared.placings, placings)
	}
	return shared
}

// resultsOf returns a rank's part of the results of the whole run.
func (s sharedRun) resultsOf(rank int, whole [][]float32) (own [][]float32) {
	take := func(indices []int, wanted bool) {
		part := []float32{}
		for _, i := range indices {
			part = append(part, whole[0][i])
		}
		if whole = whole[1:]; wanted {
			own = append(own, part)
		}
	}
	for i, step := range s.whole.steps {
		if step.end == dropped {
			continue
		}
		if take(s.placings[i][rank].outputs, true); s.whole.cfg.Pooling == embedding.Sum && len(step.weights) > 0 {
			take(s.placings[i][rank].ids, len(s.ranks[rank].steps[i].weights) > 0)
		}
	}
	return own
}

func TestRanksGiveTheBitsOfOneProcess(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		var evictions int64
		for seed := range seeds(a, 16) {
			r := rand.New(rand.NewPCG(seed, 20))
			whole, samples := randomRun(r, seed, scaled(a, 10, 3)), 10
			if seed%8 == 7 { // a row's terms fill chunks, which span ranks
				whole.cfg.Tables[0].Rows, samples = 2, 100
			}
			shared := shareRun(r, whole, []int{2, 3, 3, 5, 5, 2}[seed%6], samples)
			alone := open(t, a, whole.cfg)
			want, rows := whole.play(t, a, alone), readAll(t, alone, whole.cfg)

			cfg, stores := whole.cfg, make([]store.Store, len(shared.ranks))
			if seed%2 == 1 {
				cfg.L1Rows, cfg.L2Rows, stores = 8, 16*r.IntN(2), memoryStores(len(stores))
			}
			onRanks(t, a, cfg, stores, func(rank int, tables *embedding.Tables) {
				requireSameBits(t, shared.resultsOf(rank, want), shared.ranks[rank].play(t, a, tables), "output")
				requireSameRows(t, rows, readAll(t, tables, cfg))
				require.Equal(t, alone.Step(), tables.Step())
				if s := stats(t, tables); rank == 0 {
					evictions += s.L1.Evictions
				}
			})
		}
		require.GreaterOrEqual(t, evictions, int64(scaled(a, 1, 0)))
	})
}

func TestRanksTrainHashedIDsAsOneProcessDoes(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for seed := range seeds(a, 3) {
			r := rand.New(rand.NewPCG(seed, 21))
			shared := shareRun(r, randomRun(r, seed, scaled(a, 8, 2)), scaled(a, 3, 2), 10)
			_, whole := hashed(shared.whole)
			whole.cfg.L1Rows = 16
			want := whole.play(t, a, open(t, a, whole.cfg))
			onRanks(t, a, whole.cfg, memoryStores(len(shared.ranks)), func(rank int, tables *embedding.Tables) {
				_, own := hashed(shared.ranks[rank])
				requireSameBits(t, shared.resultsOf(rank, want), own.play(t, a, tables), "output")
			})
		}
	})
}

// The same calls go to tables of one process and of three ranks, whose commit must then be the same.
func TestRanksHandleRowsByID(t *testing.T) {
	a, ctx := anyTarget(t), t.Context()
	cfg := embedding.Config{
		Tables:   []embedding.Table{{Hashed: true, Width: 2, ZeroUnseen: true}, {Rows: 9, Width: 3}},
		Features: []int{0}, Optimizer: embedding.Optimizer{Method: embedding.RowwiseAdagrad}, L1Rows: 8,
	}
	ids := []int64{-7, 1, 2, 3, 1 << 62, 40, 41, 42}
	live := func(rank int, tables *embedding.Tables) (seen []any) {
		s := acctest.Stream(t, a)
		own := func(ids ...int64) batch { return plainBatch(2, ids[:len(ids)*max(1-rank, 0)]...) }
		train(t, s, tables, own(ids[:6]...))
		require.NoError(t, tables.WriteKeys(ctx, 0, []int64{41, 50}, []float32{1, 2, 3, 4}, nil))
		require.NoError(t, tables.WriteRows(ctx, 1, 4, make([]float32, 6), []float32{7, 8}))
		require.NoError(t, tables.Commit(ctx, nil))
		require.NoError(t, tables.SetLearningRate(0.5))
		train(t, s, tables, own(ids[3:]...))
		require.NoError(t, tables.SetTableLearningRate(0, 0.25))
		train(t, s, tables, own(40, 42))
		require.NoError(t, tables.DeleteKeys(ctx, 0, []int64{40, 41}))
		expired, err := tables.Expire(ctx, 0, 2)
		require.NoError(t, err)
		count, err := tables.Count(ctx, 0)
		require.NoError(t, err)
		require.Equal(t, []int64{4, 3}, []int64{expired, count})
		weights, state, found := make([]float32, 2*len(ids)), make([]float32, len(ids)), make([]bool, len(ids))
		require.NoError(t, tables.ReadKeys(ctx, 0, ids, weights, state, found))
		var npy bytes.Buffer
		require.NoError(t, tables.ExportNPY(ctx, &npy, 1, 0, 9))
		require.NoError(t, tables.StartCommit([]byte("last")).Wait(ctx))
		return []any{weights, state, found, npy.Bytes(), lookup(t, s, tables, plainBatch(2, ids...)), tables.Committed()}
	}
	changes := func(st store.Store) []byte {
		reader, err := embedding.OpenReader(ctx, embedding.ReaderConfig{Store: st})
		require.NoError(t, err)
		defer reader.Close()
		var npz bytes.Buffer
		_, err = reader.ExportNPZ(ctx, &npz, 0, 1)
		require.NoError(t, err)
		return npz.Bytes()
	}
	cfg.Store = store.NewMemory()
	want, stores := live(0, open(t, a, cfg)), memoryStores(3)
	onRanks(t, a, cfg, stores, func(rank int, tables *embedding.Tables) {
		assert.Equal(t, want, live(rank, tables))
		assert.ErrorIs(t, tables.ExportNPZ(ctx, io.Discard, 0, 0), embedding.ErrArgument)
		assert.ErrorIs(t, tables.Recover(ctx), embedding.ErrArgument)
	})
	all := joined(t, stores)
	assert.Equal(t, cfg.Store.Metadata(), all.Metadata())
	assert.Equal(t, changes(cfg.Store), changes(all))
	_, err := embedding.OpenReader(ctx, embedding.ReaderConfig{Store: stores[0]})
	assert.ErrorContains(t, err, "JoinStores")

	// Hashed rows move to fewer ranks, and deletions stay known.
	cfg.OpenStore = func(_ context.Context, rank int) (store.Store, error) { return stores[rank], nil }
	for _, ranks := range []int{2, 1} {
		onRanks(t, a, cfg, stores[:ranks], func(_ int, tables *embedding.Tables) {
			assert.Equal(t, want[4], lookup(t, acctest.Stream(t, a), tables, plainBatch(2, ids...)))
		})
		assert.Equal(t, changes(cfg.Store), changes(joined(t, stores)))
	}
}

// A reader moves on while the ranks commit, and each commit that it sees is whole: step n leaves -n in every row.
func TestAReaderFollowsRanksThatTrain(t *testing.T) {
	a, ctx, stores := anyTarget(t), t.Context(), memoryStores(3)
	cfg := embedding.Config{Tables: []embedding.Table{{Rows: 3, Width: 1, Init: embedding.Init{Zeros: 1}}}, Optimizer: embedding.Optimizer{LearningRate: 1}}
	const steps = 20
	committing := make(chan struct{}, 3*steps)
	var reading sync.WaitGroup
	reading.Go(func() {
		<-committing
		reader, err := embedding.OpenReader(ctx, embedding.ReaderConfig{Store: joined(t, stores)})
		if !assert.NoError(t, err) {
			return
		}
		defer reader.Close()
		for more := true; more; {
			_, more = <-committing
			_, err := reader.Refresh(ctx)
			assert.NoError(t, err)
			rows := make([]float32, 3)
			if commit, err := reader.Lookup(ctx, rows, embedding.Request{IDs: count(0, 3)}); assert.NoError(t, err) {
				assert.Equal(t, slices.Repeat([]float32{-float32(commit.Step)}, 3), rows)
			}
		}
		assert.EqualValues(t, steps, reader.Current().Step)
	})
	defer reading.Wait()
	defer close(committing)
	onRanks(t, a, cfg, stores, func(rank int, tables *embedding.Tables) {
		s := acctest.Stream(t, a)
		for step := range steps {
			if train(t, s, tables, plainBatch(1, int64(rank))); step > 0 {
				committing <- struct{}{}
			}
			require.NoError(t, tables.Commit(ctx, nil))
		}
	})
}

// Batch 2 must reach the owners' stores while batch 1 is held up, and no call may wait for it.
func TestRanksFetchTheNextBatchDuringThisOne(t *testing.T) {
	a, cfg := anyTarget(t), embedding.Config{Tables: []embedding.Table{{Rows: 100, Width: 2}}, L1Rows: 64}
	fetched := []chan struct{}{make(chan struct{}), make(chan struct{})}
	var stores []store.Store
	for rank := range fetched {
		stores = append(stores, &hookedDatabase{Database: store.NewMemory(), get: func(keys []int64) error {
			if slices.Contains(keys, int64(10+rank)) {
				close(fetched[rank])
			}
			return nil
		}})
	}
	onRanks(t, a, cfg, stores, func(rank int, tables *embedding.Tables) {
		s, out := acctest.Stream(t, a), acctest.Alloc[float32](t, a, 2)
		first, second := plainBatch(2, int64(1-rank)).upload(t, s), plainBatch(2, int64(11-rank)).upload(t, s)
		require.NoError(t, tables.Prefetch(s, first))
		require.NoError(t, tables.Prefetch(s, second))
		require.NoError(t, tables.Forward(s, out))
		enqueued := make(chan struct{})
		s.HostFunc(func(context.Context) error {
			<-enqueued
			<-fetched[1-rank]
			return nil
		})
		require.NoError(t, tables.Backward(s, out))
		require.NoError(t, tables.Forward(s, out))
		require.NoError(t, tables.Backward(s, out))
		durable := tables.StartCommit(nil)
		close(enqueued)
		require.NoError(t, durable.Wait(t.Context()))
	})
}

// A hookedDatabase calls its hooks before it reads or writes flat rows, and fails if they do.
type hookedDatabase struct {
	store.Database
	get, set func(keys []int64) error
}

func (h *hookedDatabase) Get(ctx context.Context, keys []int64, rows []byte, found []bool) error {
	return (&hookedStore{h.Database, h.get, h.set}).Get(ctx, keys, rows, found)
}

func (h *hookedDatabase) Set(ctx context.Context, keys []int64, rows []byte) error {
	return (&hookedStore{h.Database, h.get, h.set}).Set(ctx, keys, rows)
}

// Rank 1 gets to the commit only after later steps, whose evictions overfill the queue of rank 0.
func TestARankThatWaitsToCommitGoesOnTraining(t *testing.T) {
	a, trained := anyTarget(t), make(chan struct{})
	stores := []store.Store{store.NewMemory(), &hookedDatabase{Database: store.NewMemory(), set: func([]int64) error {
		<-trained
		return nil
	}}}
	require.NoError(t, comm.Run(t.Context(), 2, func(c *comm.Comm) error {
		tables := open(t, a, embedding.Config{
			Tables: []embedding.Table{{Rows: 1000, Width: 2}}, L1Rows: 16,
			Ranks: c, Store: stores[c.Rank()], CommitMemory: []int64{256, 1 << 20}[c.Rank()],
		})
		defer tables.Close()
		s := acctest.Stream(t, a)
		train(t, s, tables, plainBatch(2, 0, 1))
		durable := tables.StartCommit(nil)
		for step := range int64(8) {
			train(t, s, tables, plainBatch(2, count(100*step, 100)...))
		}
		if c.Rank() == 0 {
			assert.Greater(t, stats(t, tables).Store.QueuedBytes, int64(1024))
			close(trained)
		}
		return durable.Wait(t.Context())
	}))
}

// Each commit holds its own step although training goes on, also when the ranks' queues are full and
// their commits take different numbers of parts.
func TestRanksCommitInTheBackground(t *testing.T) {
	a, r := anyTarget(t), rand.New(rand.NewPCG(1, 22))
	cfg := embedding.Config{Tables: []embedding.Table{{Rows: 300, Width: 4}, {Rows: 50, Width: 1}}, Optimizer: embedding.Optimizer{Method: embedding.Adam}}
	const ranks, steps, last = 3, 16, 9
	var parts [steps][]batch
	alone := open(t, a, cfg)
	var want contents
	for i := range parts {
		for range ranks {
			parts[i] = append(parts[i], randomBatch(r, cfg, 8, 4))
		}
		whole, _ := endToEnd(cfg, parts[i])
		if train(t, acctest.Stream(t, a), alone, whole); i == last {
			want = readAll(t, alone, cfg)
		}
	}
	for _, l1 := range []int{0, 32} {
		cfg.L1Rows, cfg.CommitMemory = l1, 1024
		stores := memoryStores(ranks)
		onRanks(t, a, cfg, stores, func(rank int, tables *embedding.Tables) {
			tables.CopyCommitsInPartsOf(64 << (4 * rank))
			s, own := acctest.Stream(t, a), []embedding.Batch{}
			var grads []acc.Buffer[float32]
			for _, step := range parts {
				own, grads = append(own, step[rank].upload(t, s)), append(grads, acctest.Upload(t, s, step[rank].grad))
			}
			require.NoError(t, tables.Prefetch(s, own[0]))
			for i := range steps - 1 {
				require.NoError(t, tables.Prefetch(s, own[i+1]))
				require.NoError(t, tables.Forward(s, acctest.Alloc[float32](t, a, grads[i].Len())))
				if require.NoError(t, tables.Backward(s, grads[i])); i <= last && i%3 == 0 {
					durable := tables.StartCommit(nil)
					defer func() { assert.NoError(t, durable.Wait(t.Context())) }()
				}
			}
		})
		cfg.Store, cfg.L1Rows = joined(t, stores), 8
		committed := open(t, a, cfg)
		require.EqualValues(t, last+1, committed.Step())
		requireSameRows(t, want, readAll(t, committed, cfg))
	}
}
