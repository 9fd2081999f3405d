package embedding_test

import (
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

func hashedTable() embedding.Config {
	return embedding.Config{Tables: []embedding.Table{{Hashed: true, Width: 2}}, L1Rows: 256, L2Rows: 512, Store: store.NewMemory()}
}

// hashed returns a run with each table hashed and each id replaced by its hash. Rows start at zero in
// both, since initial values follow the id.
func hashed(r run) (dense, sparse run) {
	dense, sparse = r, r
	dense.cfg.Tables, sparse.cfg.Tables, sparse.steps = nil, nil, nil
	for _, table := range r.cfg.Tables {
		table.Init.Zeros = table.Width
		dense.cfg.Tables = append(dense.cfg.Tables, table)
		table.Rows, table.Hashed = 0, true
		sparse.cfg.Tables = append(sparse.cfg.Tables, table)
	}
	for _, step := range r.steps {
		step.ids = append([]int64(nil), step.ids...)
		for i, id := range step.ids {
			if id != -1 {
				step.ids[i] = hashedID(id)
			}
		}
		sparse.steps = append(sparse.steps, step)
	}
	return dense, sparse
}

// It has what TestTiersChangeNothingOverALifetime lacks: every order of calls, long bags, no pooling,
// and shards on other accelerators.
func TestHashedIDsTrainAsDenseOnesDo(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for seed := range uint64(scaled(a, 12, 2)) {
			r := randomRun(rand.New(rand.NewPCG(seed, 14)), seed, scaled(a, 12, 4))
			r.cfg.Optimizer.RoundToNearest = true
			if seed%3 == 2 { // without pooling, the sums do not depend on the shards
				r.cfg.Shards = 3
			}
			dense, sparse := hashed(r)
			if seed%6 == 5 {
				sparse.cfg.Accelerators = []acc.Accelerator{a, anyTarget(t)}
				sparse.cfg.Optimizer = embedding.Optimizer{RoundToNearest: true} // the same on any back end
				dense.cfg.Optimizer = sparse.cfg.Optimizer
			}
			sparse.cfg.L1Rows, sparse.cfg.L2Rows = []int{12, 1, 70, 1000}[seed%4], []int{20, 0, 100}[seed/4]
			requireSameBits(t, dense.play(t, a, open(t, a, dense.cfg)), sparse.play(t, a, open(t, a, sparse.cfg)), "output")
		}
	})
}

func TestBadIDBesideAHashedTableChangesNoRow(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		cfg := hashedTable()
		cfg.Tables, cfg.Bounds, cfg.Shards = append(cfg.Tables, embedding.Table{Rows: 5, Width: 2}), embedding.Fatal, 2
		tables, s := open(t, a, cfg), acctest.Stream(t, a)
		train(t, s, tables, plainBatch(2, -7, 4))
		_ = enqueue(t, s, tables, plainBatch(2, -8, 5)) // the stream may have failed by the last call
		require.ErrorContains(t, s.Sync(t.Context()), "the id at position 1 is 5")
		require.NoError(t, tables.Recover(t.Context()))
		found := make([]bool, 2)
		require.NoError(t, tables.ReadKeys(t.Context(), 0, []int64{-7, -8}, nil, nil, found))
		assert.Equal(t, []bool{true, false}, found)
	})
}

func TestWritingARowKeepsTheCaches(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		cfg := hashedTable()
		cfg.Tables = append(cfg.Tables, embedding.Table{Rows: 50, Width: 2})
		tables, s, b := open(t, a, cfg), acctest.Stream(t, a), plainBatch(2, count(0, 20)...)
		train(t, s, tables, b)
		require.NoError(t, tables.WriteKeys(t.Context(), 0, []int64{0}, []float32{1, 2}, nil))
		require.NoError(t, tables.WriteRows(t.Context(), 1, 19, []float32{3, 4}, nil))
		require.NoError(t, tables.DeleteKeys(t.Context(), 0, []int64{1}))
		require.NoError(t, tables.ReadKeys(t.Context(), 0, []int64{2}, nil, nil, make([]bool, 1)))
		before := stats(t, tables)
		assert.EqualValues(t, 1, before.Store.Writes, "only the row that was read has left the caches")
		out := lookup(t, s, tables, b)
		assert.Equal(t, []float32{1, 2, 3, 4}, append(out[:2:2], out[len(out)-2:]...))
		assert.EqualValues(t, 17, stats(t, tables).L1.Hits-before.L1.Hits)
	})
}

func TestKeysOfTablesWithNoStore(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		cfg := twoTables()
		cfg.Shards, cfg.Tables[1].Width, cfg.Tables[1].ZeroUnseen = 2, 5, true
		tables, s := open(t, a, cfg), acctest.Stream(t, a)
		initial, row, got := readAll(t, tables, cfg), []float32{1, 2, 3, 4, 5}, make([]float32, 10)
		require.NoError(t, tables.WriteKeys(t.Context(), 1, []int64{7}, row, nil))
		require.NoError(t, tables.ReadKeys(t.Context(), 1, []int64{7, 0}, got, nil, nil))
		assert.Equal(t, append(row, initial.weights[1][:5]...), got)
		assert.Equal(t, append(row, 0, 0, 0, 0, 0), lookup(t, s, tables, batch{ids: []int64{7, 0}, sizes: []int{0, 2}, grad: got}))
		require.NoError(t, tables.DeleteKeys(t.Context(), 1, []int64{7}))
		requireSameRows(t, initial, readAll(t, tables, cfg))
	})
}

func TestExpiredRowsGiveTheirSpaceBack(t *testing.T) {
	a, cfg := anyTarget(t), hashedTable()
	cfg.Tables[0].Width = 60 // 256 bytes with the stamp
	tables, s := open(t, a, cfg), acctest.Stream(t, a)
	for step := range int64(4) {
		train(t, s, tables, plainBatch(60, count(-1000*step-1000, 320)...))
	}
	expired, err := tables.Expire(t.Context(), 0, 1)
	require.NoError(t, err)
	require.NoError(t, tables.Commit(t.Context(), nil))
	assert.EqualValues(t, 3*320, expired)
	assert.EqualValues(t, 320*256+3*320*8, cfg.Store.Stats().MemoryBytes, "the rows that are left, and the ids of the others")

	for range 256 {
		require.NoError(t, tables.Commit(t.Context(), nil))
	}
	require.NoError(t, tables.DeleteKeys(t.Context(), 0, count(-4000, 320)))
	require.NoError(t, tables.Commit(t.Context(), nil))
	assert.EqualValues(t, 320*8+8, cfg.Store.Stats().MemoryBytes, "old ids are dropped too")
	assert.NoError(t, tables.ExportNPZ(t.Context(), io.Discard, 0, 1))

	for range 256 {
		require.NoError(t, tables.Commit(t.Context(), nil))
	}
	require.NoError(t, tables.DeleteKeys(t.Context(), 0, []int64{1}))
	assert.ErrorContains(t, tables.ExportNPZ(t.Context(), io.Discard, 0, 257), "only those since commit 258")
	assert.NoError(t, tables.ExportNPZ(t.Context(), io.Discard, 0, 258))
}

func TestCallsOnMoreRowsThanAChunk(t *testing.T) {
	const width, n = 1 << 19, 17 // seven rows to a chunk
	a, cfg := anyTarget(t), hashedTable()
	cfg.Tables[0].Width, cfg.L1Rows, cfg.L2Rows = width, 1, 0
	tables, ids, weights := open(t, a, cfg), count(-20, n), make([]float32, n*width)
	for i := range n {
		weights[i*width] = float32(i)
	}
	require.NoError(t, tables.WriteKeys(t.Context(), 0, ids, weights, nil))
	rows, err := tables.Count(t.Context(), 0)
	require.NoError(t, err)
	assert.EqualValues(t, n, rows)
	require.NoError(t, tables.DeleteKeys(t.Context(), 0, ids[:n-1]))
	found := make([]bool, n)
	require.NoError(t, tables.ReadKeys(t.Context(), 0, ids, weights, nil, found))
	assert.Equal(t, append(make([]bool, n-1), true), found)
	assert.EqualValues(t, n-1, weights[(n-1)*width])
}

func TestBadCallsByKey(t *testing.T) {
	a, cfg, ctx, row := anyTarget(t), hashedTable(), t.Context(), make([]float32, 2)
	cfg.Tables = append(cfg.Tables, embedding.Table{Rows: 5, Width: 2})
	tables, bare := open(t, a, cfg), open(t, a, twoTables())
	plainCfg := twoTables()
	plainCfg.Store = &hookedStore{Store: store.NewMemory()}
	plain := open(t, a, plainCfg)
	only := func(_ int64, err error) error { return err }
	for message, err := range map[string]error{
		"the id -1 has no row":             tables.WriteKeys(ctx, 0, []int64{-1}, row, nil),
		"the id 5 is not in table 1":       tables.DeleteKeys(ctx, 1, []int64{0, 5}),
		"no table 2":                       only(tables.Count(ctx, 2)),
		"no table -1":                      tables.SetTableLearningRate(-1, 1),
		"but no weights":                   tables.WriteKeys(ctx, 0, []int64{1}, nil, nil),
		"2 weights, but 2 ids need 2 each": tables.ReadKeys(ctx, 0, []int64{1, 2}, row, nil, nil),
		"found has length 2":               tables.ReadKeys(ctx, 0, []int64{1}, nil, nil, make([]bool, 2)),
		"by key, not by range":             tables.ReadRows(ctx, 0, 0, row, nil),
		"Expire needs table 1 to be":       only(tables.Expire(ctx, 1, 10)),
		"at least 1":                       only(tables.Expire(ctx, 0, 0)),
		"no commit 1":                      tables.ExportNPZ(ctx, io.Discard, 0, 1),
		"Count needs a Store":              only(bare.Count(ctx, 0)),
		"with found needs a Store":         bare.ReadKeys(ctx, 0, []int64{1}, nil, nil, make([]bool, 1)),
		"must be a store.Database":         plain.DeleteKeys(ctx, 0, []int64{1}),
	} {
		require.ErrorIs(t, err, embedding.ErrArgument, message)
		assert.ErrorContains(t, err, message)
	}
	s := acctest.Stream(t, a)
	require.NoError(t, tables.Prefetch(s, plainBatch(2, 1, 2).upload(t, s)))
	for _, err := range []error{tables.WriteKeys(ctx, 0, []int64{1}, row, nil), tables.DeleteKeys(ctx, 0, []int64{1}), only(tables.Expire(ctx, 0, 1))} {
		assert.ErrorIs(t, err, embedding.ErrOrder)
	}
}
