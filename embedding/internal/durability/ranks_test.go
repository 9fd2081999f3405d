package durability

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk"
	"github.com/suri/suri/internal/npy"
	"github.com/suri/suri/internal/runtime/race"
)

const mostRanks = 4

// A cluster is a store for each rank that there may ever be.
type cluster [mostRanks]*store.Memory

func newCluster() (c cluster) {
	for rank := range c {
		c[rank] = store.NewMemory()
	}
	return c
}

// restarted returns the stores as a crash would leave them.
func (c cluster) restarted() cluster {
	for rank := range c {
		c[rank] = c[rank].Reopen()
	}
	return c
}

func (c cluster) open(_ context.Context, rank int) (store.Store, error) { return c[rank], nil }

type opener = func(ctx context.Context, rank int) (store.Store, error)

// A job is ranks that open tables, and train them up to some step.
type job struct {
	ranks, l1  int
	last       int64
	background bool
	change     func(*embedding.Config) // optional

	reported atomic.Int64 // the step of the last commit that any rank knew to be durable
}

// run returns the contents and the step at which the job began.
func (j *job) run(t *testing.T, a acc.Accelerator, open opener) (found []float32, step int64, err error) {
	t.Helper()
	err = comm.Run(t.Context(), j.ranks, func(c *comm.Comm) error {
		st, err := open(t.Context(), c.Rank())
		if err != nil {
			return err
		}
		defer st.Close()
		cfg := model(st)
		if cfg.Ranks, cfg.OpenStore, cfg.L1Rows = c, open, j.l1; j.change != nil {
			j.change(&cfg)
		}
		tables, err := embedding.Open(t.Context(), a, cfg)
		if err != nil {
			return err
		}
		defer tables.Close()
		if j.last > 0 {
			return j.train(t.Context(), a, c, tables)
		}
		if all := contents(t, tables); c.Rank() == 0 {
			found, step = all, tables.Step()
		}
		return nil
	})
	return found, step, err
}

// train is the function of that name, with each rank taking its share of every batch.
func (j *job) train(ctx context.Context, a acc.Accelerator, c *comm.Comm, tables *embedding.Tables) (err error) {
	s, err := a.NewStream()
	if err != nil {
		return err
	}
	defer s.Close()
	const samples = batchIDs / 2
	lo, hi := samples*c.Rank()/c.Size(), samples*(c.Rank()+1)/c.Size()
	ids, out := acc.AllocOn[int64](s, 2*(hi-lo)), acc.AllocOn[float32](s, 2*(hi-lo)*width)
	defer ids.Free()
	defer out.Free()
	durable := func() error { return nil }
	for step := tables.Step() + 1; step <= j.last && err == nil; step++ {
		all := batch(step)
		acc.Upload(s, ids, slices.Concat(all[lo:hi], all[samples+lo:samples+hi]))
		if err = cmp.Or(tables.Prefetch(s, embedding.Batch{IDs: ids}), tables.Forward(s, out), tables.Backward(s, out)); err != nil || step%commitEvery != 0 {
			continue
		}
		if err = cmp.Or(durable(), tables.SetLearningRate(1/float32(8+step))); err != nil {
			return err
		}
		value := []byte(strconv.FormatInt(step, 10))
		commit := func(ctx context.Context) error { return tables.Commit(ctx, value) }
		if j.background {
			commit = tables.StartCommit(value).Wait
		}
		report := func() error {
			err := commit(ctx)
			if err == nil {
				j.reported.Store(step)
			}
			return err
		}
		if j.background {
			durable = report
		} else {
			err = report()
		}
	}
	return cmp.Or(durable(), err)
}

var errKilled = errors.New("killed")

// A mortal store dies when its count runs out, which is just before or just after a call that changes it.
type mortal struct {
	store.Database
	left       *atomic.Int64
	onlyCommit bool
}

func (m mortal) call(counts bool, do func() error) error {
	tick := func() error {
		if counts && m.left.Add(-1) < 0 || m.left.Load() < 0 {
			return errKilled
		}
		return nil
	}
	if err := tick(); err != nil {
		return err
	}
	return cmp.Or(do(), tick())
}

func (m mortal) Set(ctx context.Context, keys []int64, rows []byte) error {
	return m.call(!m.onlyCommit, func() error { return m.Database.Set(ctx, keys, rows) })
}

func (m mortal) SetRows(ctx context.Context, keys []store.Key, rows []byte) error {
	return m.call(!m.onlyCommit, func() error { return m.Database.SetRows(ctx, keys, rows) })
}

func (m mortal) DeleteRows(ctx context.Context, keys []store.Key) error {
	return m.call(!m.onlyCommit, func() error { return m.Database.DeleteRows(ctx, keys) })
}

func (m mortal) Commit(ctx context.Context, metadata []byte) error {
	return m.call(true, func() error { return m.Database.Commit(ctx, metadata) })
}

// atEveryPoint runs a job on copies of some stores, and kills each store in turn at each of its points.
// It passes check what is left, and returns the number of kills. Only a commit changes what a crash leaves,
// so the race detector is spared the other points.
func atEveryPoint(t *testing.T, a acc.Accelerator, from cluster, j *job, onlyCommit bool, check func(cluster)) (kills int) {
	t.Helper()
	for victim := range mostRanks {
		for point := int64(0); ; point++ {
			c, left := from.restarted(), new(atomic.Int64)
			left.Store(point)
			j.reported.Store(0)
			_, _, err := j.run(t, a, func(_ context.Context, rank int) (store.Store, error) {
				if rank == victim {
					return mortal{c[rank], left, onlyCommit || race.Enabled}, nil
				}
				return c[rank], nil
			})
			if left.Load() >= 0 {
				require.NoError(t, err)
				break
			}
			require.ErrorContains(t, err, errKilled.Error(), "rank %d at point %d", victim, point)
			check(c.restarted())
			kills++
		}
	}
	return kills
}

// A witness knows what tables must hold at each commit.
type witness struct {
	t     *testing.T
	a     acc.Accelerator
	want  map[int64][]float32
	turns int
}

func newWitness(t *testing.T) *witness {
	w := &witness{t: t, a: accelerator(t), want: map[int64][]float32{}}
	for step := int64(0); step <= 6; step += commitEvery {
		w.want[step] = unbroken(t, w.a, step)
	}
	return w
}

// trained returns stores in which some ranks have committed step 2.
func (w *witness) trained(ranks int) cluster {
	c := newCluster()
	_, _, err := (&job{ranks: ranks, last: 2}).run(w.t, w.a, c.open)
	require.NoError(w.t, err)
	return c.restarted()
}

// check reads stores as they lie, and then resumes them with some number of ranks. Both must give the same
// commit, whose step it returns.
func (w *witness) check(c cluster, change func(*embedding.Config)) int64 {
	t := w.t
	t.Helper()
	w.turns++
	found, step, err := (&job{ranks: 1 + w.turns%mostRanks, l1: 64, change: change}).run(t, w.a, c.restarted().open)
	require.NoError(t, err)
	require.True(t, slices.Equal(w.want[step], found), "the contents after resuming at step %d", step)

	joined, err := embedding.JoinStores(t.Context(), c.restarted().open)
	require.NoError(t, err)
	defer joined.Close()
	copied := store.NewMemory()
	if joined.Metadata() != nil {
		require.NoError(t, store.Copy(t.Context(), copied, joined))
	}
	sources := []store.Store{copied}
	if change == nil && !race.Enabled {
		sources = append(sources, joined)
	}
	for _, st := range sources {
		cfg := model(st)
		if cfg.L1Rows = 64; change != nil {
			change(&cfg)
		}
		tables := mustOpen(t, w.a, cfg)
		require.Equal(t, step, tables.Step())
		ids, weights := make([]int64, tableRows), make([]float32, tableRows*width)
		for i := range ids {
			ids[i] = int64(i)
		}
		require.NoError(t, tables.ReadKeys(t.Context(), 0, ids, weights, nil, nil))
		require.True(t, slices.Equal(w.want[step][:len(weights)], weights) && slices.Equal(w.want[step], contents(t, tables)), "the contents of a %T", st)
		require.NoError(t, tables.Close())
	}
	return step
}

func TestRanksKilledAtEveryPointOfACommit(t *testing.T) {
	w := newWitness(t)
	for _, j := range []*job{{ranks: 2, last: 4}, {ranks: 3, last: 4, l1: 32, background: true}} {
		steps := map[int64]bool{}
		atEveryPoint(t, w.a, newCluster(), j, j.l1 > 0, func(c cluster) {
			step := w.check(c, nil)
			require.GreaterOrEqual(t, step, j.reported.Load())
			steps[step] = true
		})
		require.Equal(t, map[int64]bool{0: true, 2: true, 4: true}, steps)
	}
}

func TestRanksKilledAtEveryPointOfResharding(t *testing.T) {
	w := newWitness(t)
	for _, ranks := range [][2]int{{1, 2}, {2, 3}, {4, 2}, {2, 1}} {
		kills := atEveryPoint(t, w.a, w.trained(ranks[0]), &job{ranks: ranks[1], last: 2}, false, func(c cluster) {
			require.EqualValues(t, 2, w.check(c, nil))
		})
		require.GreaterOrEqual(t, kills, 4)
	}
}

// The first table grows by a row, which gives the rows of the second other names and other owners.
func TestRanksKilledWhileTheModelGrows(t *testing.T) {
	w := newWitness(t)
	grow := func(cfg *embedding.Config) { cfg.Tables[0].Rows, cfg.Tables[1].Tracked = tableRows+1, true }
	kills := atEveryPoint(t, w.a, w.trained(2), &job{ranks: 2, last: 2, change: grow}, true, func(c cluster) {
		require.EqualValues(t, 2, w.check(c, grow))
	})
	require.Equal(t, 6, kills)
}

// undecided returns stores in which ranks 1 and 2 have prepared step 4, and rank 0 has step 2.
func (w *witness) undecided() cluster {
	c := w.trained(3)
	_, _, err := (&job{ranks: 3, last: 4}).run(w.t, w.a, func(_ context.Context, rank int) (store.Store, error) {
		if rank == 0 {
			return mortal{c[0], new(atomic.Int64), true}, nil
		}
		return c[rank], nil
	})
	require.ErrorIs(w.t, err, errKilled)
	require.Contains(w.t, string(c.restarted()[2].Metadata()), `"prepared":true`)
	return c.restarted()
}

func TestRanksKilledAtEveryPointOfARecovery(t *testing.T) {
	w := newWitness(t)
	kills := atEveryPoint(t, w.a, w.undecided(), &job{ranks: 3, last: 2}, false, func(c cluster) { require.EqualValues(t, 2, w.check(c, nil)) })
	require.GreaterOrEqual(t, kills, 4)
}

// The first job leaves a store that it had yet to empty, and the second needs it again.
func TestRanksKilledTwiceInARow(t *testing.T) {
	if race.Enabled {
		t.Skip("the other tests show the race detector the same code")
	}
	w := newWitness(t)
	var kills int
	atEveryPoint(t, w.a, w.trained(3), &job{ranks: 2, last: 2}, true, func(c cluster) {
		kills += atEveryPoint(t, w.a, c, &job{ranks: 3, last: 2}, true, func(c cluster) { require.EqualValues(t, 2, w.check(c, nil)) })
	})
	require.GreaterOrEqual(t, kills, 20)
}

func TestTrainingGoesOnWithAnyNumberOfRanks(t *testing.T) {
	w := newWitness(t)
	c := w.undecided()
	for _, j := range []*job{{ranks: 4, last: 2}, {ranks: 2, last: 4, l1: 32}, {ranks: 3, last: 6, background: true}, {ranks: 1, last: 6}} {
		_, _, err := j.run(t, w.a, c.open)
		require.NoError(t, err)
		c = c.restarted()
		require.Equal(t, j.last, w.check(c, nil))
	}
	require.Equal(t, w.want[6], contents(t, mustOpen(t, w.a, model(c[0]))), "one store has it all again")
	for _, st := range c[1:] {
		require.Zero(t, st.Stats().MemoryBytes)
	}
}

func TestAMissingOrForeignStoreIsRefusedAndNothingChanges(t *testing.T) {
	w := newWitness(t)
	good, other, alone := w.undecided(), w.trained(3), w.trained(1)
	later := good.restarted()
	_, _, err := (&job{ranks: 3, last: 6}).run(t, w.a, later.open)
	require.NoError(t, err)
	for _, c := range []struct {
		rank int
		st   *store.Memory
		kind error
		want string
	}{
		{2, store.NewMemory(), store.ErrCorrupt, "the store of rank 2 is missing or empty"},
		{0, store.NewMemory(), store.ErrCorrupt, "that of rank 0 is missing or empty"},
		{2, other[2], store.ErrMismatch, "the store of rank 2 belongs to other tables"},
		{2, alone[0], store.ErrMismatch, "the store of rank 2 has a commit of its own"},
		{2, good[1], store.ErrMismatch, "the store of rank 2 is that of rank 1"},
		{0, good[1], store.ErrMismatch, "it is the store of rank 1"},
		{2, later[2], store.ErrCorrupt, "the store of rank 2 is at commit 3, but that of rank 0 at 1"},
	} {
		for _, ranks := range []int{2, 3} {
			spoiled := good
			spoiled[c.rank] = c.st
			used := spoiled.restarted()
			_, _, err := (&job{ranks: ranks}).run(t, w.a, used.open)
			assert.ErrorIs(t, err, c.kind)
			assert.ErrorContains(t, err, c.want)
			for rank, st := range used.restarted() {
				assert.Equal(t, spoiled[rank].Reopen().Metadata(), st.Metadata())
			}
		}
	}
	_, err = embedding.Open(t.Context(), w.a, model(good[0]))
	assert.ErrorContains(t, err, "3 ranks made the last commit, so OpenStore must")
}

// TestRanksFixture opens tables of format 3, which three ranks trained. Rank 0 has step 2, and was killed
// when the others had prepared step 4. It must never be regenerated.
func TestRanksFixture(t *testing.T) {
	open := copyOfRanks(t, "testdata/v3")
	want, err := os.ReadFile("testdata/v1-contents.npy") // the same two steps
	require.NoError(t, err)
	a := accelerator(t)
	joined, err := embedding.JoinStores(t.Context(), open(disk.ReadOnly()))
	require.NoError(t, err)
	tables := mustOpen(t, a, model(joined))
	require.Equal(t, want, asNPY(contents(t, tables)))
	require.NoError(t, errors.Join(tables.Close(), joined.Close()))

	found, step, err := (&job{ranks: 2}).run(t, a, open())
	require.NoError(t, err)
	require.EqualValues(t, 2, step)
	require.Equal(t, want, asNPY(found))
}

// copyOfRanks copies a fixture that has a folder for each rank, and returns a way to open the copy.
func copyOfRanks(t *testing.T, fixture string) func(...disk.Option) opener {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(fixture)))
	return func(options ...disk.Option) opener {
		return func(_ context.Context, rank int) (store.Store, error) {
			return disk.Open(filepath.Join(dir, fmt.Sprint("rank-", rank)), options...)
		}
	}
}

func asNPY(values []float32) []byte {
	return npy.AppendValues(npy.AppendHeader(nil, 1, len(values)), values)
}
