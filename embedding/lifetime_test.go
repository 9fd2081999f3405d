package embedding_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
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
	"github.com/suri/suri/internal/npy"
	"github.com/suri/suri/stream"
)

// The governing test of all that happens to a model over its life. Tables with tiers are compared,
// bit for bit, with a plain table for each of theirs, and with maps of which rows exist. Between the
// steps they crash, and come back with other caches, more rows and more tables.
func TestTiersChangeNothingOverALifetime(t *testing.T) {
	captureLog(t)
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		met := map[string]int64{}
		for seed := range uint64(scaled(a, 8, 1)) {
			t.Logf("seed %d", seed)
			l := newLife(t, a, seed, met)
			actions := []func(){l.train, l.train, l.train, l.lookup, l.write, l.remove, l.expire, l.commit, l.crash, l.export}
			for range scaled(a, 3, 1) {
				for _, i := range l.rand.Perm(len(actions)) {
					actions[i]()
				}
			}
			l.compare()
			l.close()
		}
		t.Log(met)
		if scaled(a, 1, 0) == 1 {
			require.Len(t, met, 13)
			for what, n := range met {
				assert.Positive(t, n, what)
			}
		}
	})
}

// vocabulary is how many ids a hashed table is given. All such tables get the same, in pairs that
// differ only in their sign bit.
const vocabulary = 40

func hashedID(index int64) int64 {
	if index < 4 {
		return []int64{0, math.MinInt64, math.MaxInt64, -2}[index]
	}
	return int64(uint64(index/2)*0x9e3779b97f4a7c15>>1) | index<<63
}

// A plainTable is one table, wholly on the device and with ids from 0, and what is known of its rows.
type plainTable struct {
	weights, state, initial []float32
	written                 map[int64]written // by index, for the rows that exist
	deleted                 map[int64]int64   // the commit that last deleted an index
	untracked               int64             // the last commit in which it was not tracked
}

type written struct{ step, commit int64 }

// A snapshot is the state of the plain side.
type snapshot struct {
	cfg          embedding.Config
	tables       []plainTable
	step, commit int64
}

func (s snapshot) clone() snapshot {
	s.cfg.Tables, s.cfg.Features, s.tables = slices.Clone(s.cfg.Tables), slices.Clone(s.cfg.Features), slices.Clone(s.tables)
	for i, p := range s.tables {
		s.tables[i] = plainTable{slices.Clone(p.weights), slices.Clone(p.state), p.initial, maps.Clone(p.written), maps.Clone(p.deleted), p.untracked}
	}
	return s
}

type life struct {
	snapshot
	committed snapshot

	t      *testing.T
	a      acc.Accelerator
	s      stream.Stream
	rand   *rand.Rand
	memory *store.Memory
	tiered *embedding.Tables
	met    map[string]int64
}

func newLife(t *testing.T, a acc.Accelerator, seed uint64, met map[string]int64) *life {
	t.Helper()
	l := &life{t: t, a: a, s: acctest.Stream(t, a), rand: rand.New(rand.NewPCG(seed, 12)), memory: store.NewMemory(), met: met}
	l.cfg = embedding.Config{Precision: embedding.Precision(seed / 4 % 2), Optimizer: randomOptimizer(l.rand, embedding.Method(seed%4)), Seed: seed}
	// Random bits follow a row's key, and Adam's correction the step, which a plain table has not.
	l.cfg.Optimizer.RoundToNearest, l.cfg.Optimizer.RowSteps = true, seed%4 >= 2
	l.addTable(seed%3 == 0)
	l.open()
	l.commit()
	return l
}

func (l *life) addTable(hashed bool) {
	r := l.rand
	table := embedding.Table{
		Rows: 5 + r.Int64N(20), Width: []int{1, 3, 4, 9, 20}[r.IntN(5)], Init: embedding.Init{Low: -0.1, High: 0.2},
		LearningRate: float32(r.IntN(2)) / 8, Frozen: len(l.tables) > 0 && r.IntN(5) == 0, Pooling: new(embedding.Pooling(r.IntN(2))),
	}
	if hashed {
		table.Rows, table.Hashed, table.Tracked, table.ZeroUnseen = 0, true, true, r.IntN(2) == 0
	}
	l.cfg.Tables, l.cfg.Features = append(l.cfg.Tables, table), append(l.cfg.Features, len(l.tables))
	l.tables = append(l.tables, plainTable{written: map[int64]written{}, deleted: map[int64]int64{}})
}

func (l *life) rows(table int) int64 {
	if l.cfg.Tables[table].Hashed {
		return vocabulary
	}
	return l.cfg.Tables[table].Rows
}

// ids returns those of a table's indexes.
func (l *life) ids(table int, indexes []int64) []int64 {
	ids := slices.Clone(indexes)
	for i, index := range indexes {
		if l.cfg.Tables[table].Hashed && index != -1 {
			ids[i] = hashedID(index)
		}
	}
	return ids
}

// open opens the tiered tables in new memory, and learns the initial values of new rows from them.
func (l *life) open() {
	cfg, r := l.cfg, l.rand
	cfg.Store, cfg.L1Rows, cfg.L2Rows = l.memory, []int{1, 12, 30, 1000, 0}[r.IntN(5)], []int{0, 1, 25, 1000}[r.IntN(4)]
	if slices.ContainsFunc(cfg.Tables, func(t embedding.Table) bool { return t.Hashed }) {
		cfg.L1Rows = max(cfg.L1Rows, 7)
	} else if cfg.L1Rows == 0 {
		cfg.L2Rows = 0
		l.met["tables wholly on the device"]++
	}
	cfg.Shards, cfg.CommitMemory = 1+r.IntN(3), 1<<(8+4*(l.step/2%3)) // commits are copied in small parts
	l.tiered = open(l.t, l.a, cfg)
	if last, err := embedding.ReadCommit(l.memory); assert.NoError(l.t, err) && last != nil {
		l.met["stored rows were moved"] += last.Number - l.snapshot.commit
		l.snapshot.commit = last.Number
	}
	cfg.Store, cfg.L1Rows = store.NewMemory(), 1
	fresh := open(l.t, l.a, cfg)
	for i := range l.tables {
		p, n := &l.tables[i], int(l.rows(i))
		p.initial = make([]float32, n*cfg.Tables[i].Width)
		require.NoError(l.t, fresh.ReadKeys(l.t.Context(), i, l.ids(i, count(0, int64(n))), p.initial, nil, nil))
		p.weights = append(p.weights, p.initial[len(p.weights):]...)
		p.state = append(p.state, make([]float32, n*fresh.StateWidth(i)-len(p.state))...)
	}
	require.NoError(l.t, fresh.Close())
}

func (l *life) close() {
	totals := stats(l.t, l.tiered)
	l.met["a row went from a pad to the next batch"] += totals.L1.Forwarded
	l.met["a modified row left L1"] += totals.L1.WriteBacks
	l.met["a modified row left L2"] += totals.L2.WriteBacks
	require.NoError(l.t, l.tiered.Close())
}

// crash goes back to the last commit, and changes the model.
func (l *life) crash() {
	l.close()
	l.memory, l.snapshot = l.memory.Reopen(), l.committed.clone()
	for i := range l.cfg.Tables {
		table := &l.cfg.Tables[i]
		if !table.Hashed {
			table.Rows += l.rand.Int64N(3)
		}
		if !table.Tracked && l.rand.IntN(2) == 0 {
			table.Tracked, table.ZeroUnseen = true, l.rand.IntN(2) == 0
			for index := range l.tables[i].written {
				l.tables[i].written[index] = written{l.step, l.snapshot.commit + 1}
			}
			l.tables[i].untracked = l.snapshot.commit
		}
	}
	if len(l.tables) < 4 {
		l.addTable(l.rand.IntN(3) == 0)
	}
	l.open()
	if l.snapshot.commit != l.committed.commit {
		l.committed = l.clone()
	}
	require.Equal(l.t, l.step, l.tiered.Step())
	l.compare()
}

func (l *life) commit() {
	if l.rand.IntN(2) == 0 {
		require.NoError(l.t, l.tiered.Commit(l.t.Context(), nil))
	} else {
		l.tiered.StartCommit(nil) // a crash waits for it, as Close does
		l.met["commits in the background"]++
	}
	l.snapshot.commit++
	l.committed = l.clone()
}

// A twin is a batch of indexes for each plain table, and the same as one batch of ids.
type twin struct {
	parts []batch
	whole batch
}

// draw returns bags of at most two ids, whose sum is the same for any number of shards.
func (l *life) draw() (tw twin) {
	tw.whole.offsets = []int32{0}
	for i, table := range l.cfg.Tables {
		part := batch{offsets: []int32{0}}
		for range 6 {
			for range l.rand.IntN(3) {
				part.ids = append(part.ids, l.rand.Int64N(l.rows(i)+1)-1)
			}
			part.offsets = append(part.offsets, int32(len(part.ids)))
			tw.whole.offsets = append(tw.whole.offsets, int32(len(tw.whole.ids)+len(part.ids)))
		}
		part.weights, part.grad = randomFloats(l.rand, len(part.ids)), randomFloats(l.rand, 6*table.Width)
		w := &tw.whole
		w.ids, w.weights, w.grad = append(w.ids, l.ids(i, part.ids)...), append(w.weights, part.weights...), append(w.grad, part.grad...)
		tw.parts, w.sizes = append(tw.parts, part), append(w.sizes, 6)
	}
	return tw
}

// onPlain returns the outputs of the plain tables of a snapshot, and trains them if asked.
func (l *life) onPlain(s *snapshot, tw twin, training bool) (out []float32) {
	for i, part := range tw.parts[:len(s.tables)] {
		p, table := &s.tables[i], s.cfg.Tables[i]
		cfg := embedding.Config{
			Tables:  []embedding.Table{{Rows: int64(len(p.weights) / table.Width), Width: table.Width}},
			Pooling: *table.Pooling, Precision: s.cfg.Precision, Optimizer: s.cfg.Optimizer,
		}
		if table.LearningRate != 0 {
			cfg.Optimizer.LearningRate = table.LearningRate
		}
		plain := open(l.t, l.a, cfg)
		require.NoError(l.t, plain.WriteRows(l.t.Context(), 0, 0, p.weights, p.state))
		part.ids = slices.Clone(part.ids)
		for j, index := range part.ids {
			if _, exists := p.written[index]; training && !table.Frozen && index != -1 {
				p.written[index] = written{s.step, s.commit + 1}
			} else if !training && table.ZeroUnseen && !exists {
				part.ids[j] = -1
				l.met["zeros for an unseen id"]++
			}
		}
		if training && !table.Frozen {
			out = append(out, train(l.t, l.s, plain, part)...)
			require.NoError(l.t, plain.ReadRows(l.t.Context(), 0, 0, p.weights, p.state))
		} else {
			out = append(out, lookup(l.t, l.s, plain, part)...)
		}
		require.NoError(l.t, plain.Close())
	}
	return out
}

// train takes two steps, the second prefetched before the first.
func (l *life) train() {
	twins := []twin{l.draw(), l.draw()}
	for _, tw := range twins {
		require.NoError(l.t, l.tiered.Prefetch(l.s, tw.whole.upload(l.t, l.s)))
	}
	for _, tw := range twins {
		out := acctest.Alloc[float32](l.t, l.a, len(tw.whole.grad))
		require.NoError(l.t, l.tiered.Forward(l.s, out))
		require.NoError(l.t, l.tiered.Backward(l.s, acctest.Upload(l.t, l.s, tw.whole.grad)))
		l.step++
		l.same(l.onPlain(&l.snapshot, tw, true), acctest.Download(l.t, l.s, out), "output")
		l.read(l.pick()) // also with a batch in flight
	}
}

func (l *life) same(want, got []float32, what string) {
	l.t.Helper()
	requireSameBits(l.t, [][]float32{want}, [][]float32{got}, what)
}

// lookup also asks a reader, if the model is that of the last commit.
func (l *life) lookup() {
	tw := l.draw()
	l.same(l.onPlain(&l.snapshot, tw, false), lookup(l.t, l.s, l.tiered, tw.whole), "lookup")
	if !assert.ObjectsAreEqual(l.committed.cfg, l.cfg) {
		return
	}
	require.NoError(l.t, l.tiered.Flush(l.t.Context())) // which a reader must not see
	reader, out := openReader(l.t, l.memory, l.rand.IntN(3)*8), make([]float32, len(tw.whole.grad))
	for range 2 {
		commit, err := reader.Lookup(l.t.Context(), out, tw.whole.request())
		require.NoError(l.t, err)
		assert.Equal(l.t, []int64{l.committed.commit, l.committed.step}, []int64{commit.Number, commit.Step})
		l.same(l.onPlain(&l.committed, tw, false), out, "served")
	}
	require.NoError(l.t, reader.Close())
	l.met["served"]++
}

// pick returns a few indexes of a table, which may repeat.
func (l *life) pick() (table int, indexes []int64) {
	table = l.rand.IntN(len(l.tables))
	for range 1 + l.rand.IntN(8) {
		indexes = append(indexes, l.rand.Int64N(l.rows(table)))
	}
	return table, indexes
}

// row returns the weights and state of an index.
func (l *life) row(table int, index int64) (weights, state []float32) {
	p, width, stateWidth := l.tables[table], l.cfg.Tables[table].Width, l.tiered.StateWidth(table)
	return p.weights[int(index)*width:][:width], p.state[int(index)*stateWidth:][:stateWidth]
}

func (l *life) read(table int, indexes []int64) {
	var weights, state []float32
	var exist []bool
	for _, index := range indexes {
		w, s := l.row(table, index)
		_, exists := l.tables[table].written[index]
		weights, state, exist = append(weights, w...), append(state, s...), append(exist, exists)
	}
	gotWeights, gotState, found := make([]float32, len(weights)), make([]float32, len(state)), make([]bool, len(exist))
	require.NoError(l.t, l.tiered.ReadKeys(l.t.Context(), table, l.ids(table, indexes), gotWeights, gotState, found))
	l.same(weights, gotWeights, "weights")
	l.same(state, gotState, "state")
	require.Equal(l.t, exist, found)
}

func (l *life) compare() {
	for i, p := range l.tables {
		n, err := l.tiered.Count(l.t.Context(), i)
		require.NoError(l.t, err)
		require.EqualValues(l.t, len(p.written), n)
		l.read(i, count(0, l.rows(i)))
	}
}

func (l *life) write() {
	table, indexes := l.pick()
	var weights, state []float32
	for _, index := range indexes {
		w, s := l.row(table, index)
		for _, values := range [][]float32{w, s} {
			for k := range values {
				values[k] = float32(l.rand.IntN(64)) / 64 // also a float16
			}
		}
		weights, state = append(weights, w...), append(state, s...)
		l.tables[table].written[index] = written{l.step, l.snapshot.commit + 1}
	}
	require.NoError(l.t, l.tiered.WriteKeys(l.t.Context(), table, l.ids(table, indexes), weights, state))
}

func (l *life) forget(table int, index int64) {
	p := l.tables[table]
	w, s := l.row(table, index)
	copy(w, p.initial[int(index)*len(w):])
	clear(s)
	delete(p.written, index)
	p.deleted[index] = l.snapshot.commit + 1
}

func (l *life) remove() {
	table, indexes := l.pick()
	require.NoError(l.t, l.tiered.DeleteKeys(l.t.Context(), table, l.ids(table, indexes)))
	for _, index := range indexes {
		l.forget(table, index)
	}
}

func (l *life) expire() {
	for table, p := range l.tables {
		if !l.cfg.Tables[table].Tracked {
			continue
		}
		steps, before := 1+l.rand.Int64N(4), len(p.written)
		for index, w := range p.written {
			if l.step-w.step >= steps {
				l.forget(table, index)
			}
		}
		n, err := l.tiered.Expire(l.t.Context(), table, steps)
		require.NoError(l.t, err)
		require.EqualValues(l.t, before-len(p.written), n)
		l.met["rows expired"] += n
		l.met["rows outlived an expiry"] += int64(len(p.written))
	}
}

func (l *life) export() {
	for table, p := range l.tables {
		var since int64
		if l.cfg.Tables[table].Tracked {
			since = max(l.snapshot.commit-l.rand.Int64N(4), 0)
		}
		if since > 0 && since < p.untracked {
			require.ErrorContains(l.t, l.tiered.ExportNPZ(l.t.Context(), io.Discard, table, since), "not known")
			l.met["an export reached back too far"]++
			since = p.untracked
		}
		rows, deleted := map[int64][]float32{}, []int64{}
		for index, id := range l.ids(table, count(0, l.rows(table))) {
			if w, exists := p.written[int64(index)]; exists && w.commit > since {
				rows[id], _ = l.row(table, int64(index))
			} else if !exists && since > 0 && p.deleted[int64(index)] > since {
				deleted = append(deleted, id)
			}
		}
		want := exported{ids: append([]int64{}, slices.Sorted(maps.Keys(rows))...), weights: []float32{}, deleted: deleted}
		for _, id := range want.ids {
			want.weights = append(want.weights, rows[id]...)
		}
		slices.Sort(want.deleted)
		var file bytes.Buffer
		require.NoError(l.t, l.tiered.ExportNPZ(l.t.Context(), &file, table, since))
		require.Equal(l.t, want, parseNPZ(l.t, file.Bytes()), fmt.Sprintf("table %d since %d", table, since))
		l.met["an export left out a row that had not changed"] += int64(len(p.written) - len(rows))
		l.met["an export had a deletion"] += int64(len(deleted))
	}
}

// exported are the arrays of an export.
type exported struct {
	ids, deleted []int64
	weights      []float32
}

func parseNPZ(t *testing.T, data []byte) exported {
	t.Helper()
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	got := exported{deleted: []int64{}}
	for _, file := range files.File {
		r, err := file.Open()
		require.NoError(t, err)
		if file.Name == "weights.npy" {
			m, err := npy.NewReader(r)
			require.NoError(t, err)
			got.weights = make([]float32, m.Rows*m.Columns)
			require.NoError(t, m.Read(got.weights))
			continue
		}
		m, err := npy.NewIDReader(r)
		require.NoError(t, err)
		ids := make([]int64, m.Rows)
		require.NoError(t, m.ReadIDs(ids))
		*map[string]*[]int64{"ids.npy": &got.ids, "deleted.npy": &got.deleted}[file.Name] = ids
	}
	return got
}
