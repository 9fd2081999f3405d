package durability

import (
	"bytes"
	"errors"
	"math"
	"os"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding"
	"github.com/suri/suri/internal/npy"
)

// TestFixture opens tables that the first release of format 1 trained for two steps, which left
// most rows to their initial values. Beside the store are the contents that it read then. The
// fixture must never be regenerated: a new format gets a new one beside it.
func TestFixture(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	want, err := os.ReadFile("testdata/v1-contents.npy")
	require.NoError(t, err)

	a, st := accelerator(t), openPebble(t, vfs.Default, dir)
	commit, err := embedding.ReadCommit(st)
	require.NoError(t, err)
	require.Equal(t, embedding.Adam, commit.Config.Optimizer.Method)
	require.InDelta(t, 0.1, commit.Config.Optimizer.LearningRate, 1e-7)
	tables := mustOpen(t, a, placements[2].of(model(st)))
	require.EqualValues(t, 2, tables.Step())
	require.Equal(t, "2", string(tables.Committed()))
	got := contents(t, tables)
	require.Equal(t, want, npy.AppendValues(npy.AppendHeader(nil, 1, len(got)), got))
	require.NoError(t, train(t.Context(), a, tables, 4, nothing))
}

// The tables of format 1 also take more rows and another table, which moves their rows.
func TestFixtureGrows(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	want, err := os.ReadFile("testdata/v1-contents.npy")
	require.NoError(t, err)
	a := accelerator(t)
	for range 2 {
		st := openPebble(t, vfs.Default, dir)
		cfg := placements[0].of(model(st))
		cfg.Tables[0].Rows *= 2
		cfg.Tables = append(cfg.Tables, embedding.Table{Hashed: true, Width: width})
		tables := mustOpen(t, a, cfg)
		require.EqualValues(t, 2, tables.Step())
		got := contents(t, tables)
		require.Equal(t, want, npy.AppendValues(npy.AppendHeader(nil, 1, len(got)), got))
		require.NoError(t, errors.Join(tables.Close(), st.Close()))
	}
}

// TestSecondFixture opens tables of format 2: a hashed one of width 3, a tracked one of width 9 and
// a frozen one, in float16 with row-wise Adagrad. Step 1 trained ids -5, 0 and 7 of the first, and 0,
// 1 and 2 of the others, and was commit 1. Then id 0 of the first was deleted, and step 2 trained ids
// 7 and the least of all, and 2 and 3. Beside the store are the rows that it read then. It must never
// be regenerated either.
func TestSecondFixture(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v2")))
	want, err := os.ReadFile("testdata/v2-contents.npy")
	require.NoError(t, err)

	st := openPebble(t, vfs.Default, dir)
	commit, err := embedding.ReadCommit(st)
	require.NoError(t, err)
	require.Equal(t, []int64{2, 2}, []int64{commit.Number, commit.Step})
	cfg := placements[2].of(commit.Config)
	require.Equal(t, embedding.Table{Rows: 5, Width: 9, Init: cfg.Tables[1].Init, Tracked: true, Pooling: new(embedding.Mean), LearningRate: 0.5}, cfg.Tables[1])
	require.True(t, cfg.Tables[0].ZeroUnseen && cfg.Tables[2].Frozen)
	cfg.Store = st
	tables := mustOpen(t, accelerator(t), cfg)
	require.Equal(t, want, secondContents(t, tables))

	var changes bytes.Buffer
	require.NoError(t, tables.ExportNPZ(t.Context(), &changes, 0, 1))
	for _, ids := range [][]int64{{0}, {math.MinInt64, 7}} { // deleted, and written
		require.True(t, bytes.Contains(changes.Bytes(), npy.AppendIDs(npy.AppendIDHeader(nil, int64(len(ids))), ids)), ids)
	}
	for table, old := range []int64{1, 2} {
		expired, err := tables.Expire(t.Context(), table, 1)
		require.NoError(t, err)
		require.Equal(t, old, expired)
	}
}

// TestRaggedFixture opens tables of format 2 that are flat, with rows of two lengths: 3 rows of width
// 5, and 4 of width 1. Row 2 of the first was written as 1 to 5, and row 1 of the second as 6. It
// must never be regenerated either.
func TestRaggedFixture(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v2-ragged")))
	st := openPebble(t, vfs.Default, dir)
	commit, err := embedding.ReadCommit(st)
	require.NoError(t, err)
	commit.Config.Store = st
	tables := mustOpen(t, accelerator(t), placements[2].of(commit.Config))
	first, second := make([]float32, 15), make([]float32, 4)
	require.NoError(t, errors.Join(tables.ReadRows(t.Context(), 0, 0, first, nil), tables.ReadRows(t.Context(), 1, 0, second, nil)))
	require.Equal(t, append(make([]float32, 10), 1, 2, 3, 4, 5), first)
	require.Equal(t, []float32{0, 6, 0, 0}, second)
}

func secondContents(t *testing.T, tables *embedding.Tables) []byte {
	t.Helper()
	var all []float32
	for table, width := range []int{3, 9, 1} {
		ids := []int64{0, 1, 2, 3, 4}
		if table == 0 {
			ids = []int64{math.MinInt64, -5, 0, 7, math.MaxInt64}
		}
		weights, state := make([]float32, len(ids)*width), make([]float32, len(ids))
		require.NoError(t, tables.ReadKeys(t.Context(), table, ids, weights, state, nil))
		all = append(append(all, weights...), state...)
	}
	return npy.AppendValues(npy.AppendHeader(nil, 1, len(all)), all)
}
