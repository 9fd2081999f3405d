package embedding_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/event"
)

// A keepingStore keeps what a crash would leave after each commit.
type keepingStore struct {
	hookedStore
	memory  *store.Memory
	gate    event.Event // if not nil, commits wait for it
	commits []*store.Memory
}

func newKeepingStore(set func([]int64) error) *keepingStore {
	memory := store.NewMemory()
	return &keepingStore{hookedStore: hookedStore{Store: memory, set: set}, memory: memory}
}

func (k *keepingStore) Commit(ctx context.Context, metadata []byte) error {
	if k.gate != nil {
		<-k.gate.Done()
	}
	err := k.memory.Commit(ctx, metadata)
	k.commits = append(k.commits, k.memory.Reopen())
	return err
}

// Training goes on, and evicts rows and reads them again, while the store has yet to finish the
// first commit.
func TestBackgroundCommitsHoldExactlyTheirSteps(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for seed := range uint64(scaled(a, 6, 1)) {
			r, s := rand.New(rand.NewPCG(seed, 11)), acctest.Stream(t, a)
			cfg := randomModel(r, seed)
			cfg.Shards = 1 + int(seed%2)
			plain := open(t, a, cfg)
			gate, release := event.New()
			defer release(nil)
			kept := newKeepingStore(nil)
			kept.gate = gate
			cfg.L1Rows, cfg.L2Rows, cfg.Store = []int{8, 0, 3}[seed%3], []int{16, 0, 0}[seed%3], kept
			tables := open(t, a, cfg)

			var want []contents
			var durable []event.Event
			for step := range scaled(a, 8, 3) {
				if step%2 == 0 {
					want, durable = append(want, readAll(t, plain, cfg)), append(durable, tables.StartCommit([]byte{byte(step)}))
				}
				b := randomBatch(r, cfg, 8, 4)
				requireSameBits(t, [][]float32{train(t, s, plain, b)}, [][]float32{train(t, s, tables, b)}, "output")
			}
			assert.True(t, pending(durable[1]))
			assert.Positive(t, stats(t, tables).Store.QueuedBytes)
			release(nil)
			require.NoError(t, event.All(t.Context(), durable...))
			assert.Equal(t, []byte{byte(2 * (len(want) - 1))}, tables.Committed())
			requireSameRows(t, readAll(t, plain, cfg), readAll(t, tables, cfg))
			assert.Zero(t, stats(t, tables).Store.QueuedBytes)
			require.NoError(t, tables.Close())

			for i, committed := range kept.commits {
				cfg.Store = committed
				reopened := open(t, a, cfg)
				assert.EqualValues(t, 2*i, reopened.Step())
				requireSameRows(t, want[i], readAll(t, reopened, cfg))
			}
		}
	})
}

// The store takes nothing while training goes on, so only a first part of the commit has been copied
// when steps change its rows, evict them and read them again. The last step is refused.
func TestStepsCopyWhatTheyChangeOfACommit(t *testing.T) {
	captureLog(t)
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for seed := range uint64(scaled(a, 12, 2)) {
			r, s := rand.New(rand.NewPCG(seed, 15)), acctest.Stream(t, a)
			cfg := randomModel(r, seed)
			for i := range cfg.Tables {
				cfg.Tables[i].Rows += 100
			}
			cfg.Shards, cfg.NonFinite = 1+int(seed/4%2), embedding.FailNonFinite
			plain := open(t, a, cfg)
			var stuck atomic.Bool
			gate, release := event.New()
			defer release(nil)
			kept := newKeepingStore(func([]int64) error {
				if stuck.Load() {
					<-gate.Done()
				}
				return nil
			})
			cfg.L1Rows, cfg.L2Rows = []int{24, 0, 64, 8}[seed%4], []int{48, 0, 0, 100}[seed%4]
			cfg.Store = kept
			tables := open(t, a, cfg)
			tables.CopyCommitsInPartsOf(1)
			both := func(b batch) {
				requireSameBits(t, [][]float32{train(t, s, plain, b)}, [][]float32{train(t, s, tables, b)}, "output")
			}
			for range 3 {
				both(randomBatch(r, cfg, 12, 4))
			}
			want, b := readAll(t, plain, cfg), randomBatch(r, cfg, 6, 4)
			out := acctest.Alloc[float32](t, a, len(b.grad))
			require.NoError(t, errors.Join(tables.Prefetch(s, b.upload(t, s)), tables.Forward(s, out)))
			stats(t, tables) // waits for the writes so far
			stuck.Store(true)
			durable := tables.StartCommit(nil)
			require.NoError(t, tables.Backward(s, acctest.Upload(t, s, b.grad)))
			train(t, s, plain, b)
			for range scaled(a, 3, 1) {
				both(randomBatch(r, cfg, 6, 4))
			}
			b.grad = slices.Repeat([]float32{nan}, len(b.grad))
			_ = enqueue(t, s, tables, b) // the stream may have failed by the last call
			require.ErrorIs(t, s.Sync(t.Context()), embedding.ErrNonFinite)
			assert.True(t, pending(durable))

			release(nil)
			require.NoError(t, tables.Recover(t.Context()))
			require.NoError(t, durable.Wait(t.Context()))
			requireSameRows(t, readAll(t, plain, cfg), readAll(t, tables, cfg))
			cfg.Store = kept.commits[0]
			requireSameRows(t, want, readAll(t, open(t, a, cfg), cfg))
		}
	})
}

func TestBackgroundCommitReportsItsFailure(t *testing.T) {
	a, cfg, errBroken := anyTarget(t), twoTables(), errors.New("the disk is on fire")
	assert.ErrorIs(t, open(t, a, cfg).StartCommit(nil).Wait(t.Context()), embedding.ErrArgument)

	kept := newKeepingStore(func([]int64) error { return errBroken })
	cfg.Store = kept
	tables := open(t, a, cfg)
	train(t, acctest.Stream(t, a), tables, plainBatch(2, 1, 2))
	assert.ErrorIs(t, tables.StartCommit(nil).Wait(t.Context()), errBroken)
	kept.set = nil
	assert.ErrorIs(t, tables.StartCommit(nil).Wait(t.Context()), errBroken, "rows were lost")
	assert.ErrorIs(t, tables.Commit(t.Context(), nil), errBroken)
	require.NoError(t, tables.Close())
	assert.ErrorIs(t, tables.StartCommit(nil).Wait(t.Context()), embedding.ErrClosed)
	assert.Empty(t, kept.commits)
}

func TestCloseWaitsForABackgroundCommit(t *testing.T) {
	a, cfg := anyTarget(t), twoTables()
	cfg.L1Rows, cfg.Store = 64, store.NewMemory()
	tables := open(t, a, cfg)
	require.NoError(t, enqueue(t, acctest.Stream(t, a), tables, plainBatch(2, 1, 2)))
	durable := tables.StartCommit(nil)
	require.NoError(t, tables.Close())
	assert.False(t, pending(durable))
	assert.NoError(t, durable.Err())
}
