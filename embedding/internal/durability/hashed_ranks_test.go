package durability

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/comm"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk"
	"github.com/suri/suri/internal/npy"
)

// hashedRanksFixture opens a copy of two hashed tables of format 3, of widths 2 and 1, on three ranks.
// Commit 1 wrote the least id of all, -7, -5, -4, -3, 2 and 7 of the first as 1 to 14, and ids -7 and 3
// of the second as 15 and 16. So every rank had a negative id. Commit 2 deleted id -7 of the first,
// whose row was at rank 1. It must never be regenerated.
func hashedRanksFixture(t *testing.T, options ...disk.Option) opener {
	t.Helper()
	return copyOfRanks(t, "testdata/v3-hashed")(options...)
}

func hashedModel(st store.Store) embedding.Config {
	return embedding.Config{Tables: []embedding.Table{{Hashed: true, Width: 2}, {Hashed: true, Width: 1}}, Store: st, L1Rows: 64}
}

// assertHashedRows may run on any goroutine.
func assertHashedRows(t *testing.T, tables *embedding.Tables) {
	t.Helper()
	assert.Equal(t, "2", string(tables.Committed()))
	ids := []int64{math.MinInt64, -7, -5, -4, -3, 2, 3, 7}
	for table, want := range []map[int64][]float32{
		{math.MinInt64: {1, 2}, -5: {5, 6}, -4: {7, 8}, -3: {9, 10}, 2: {11, 12}, 7: {13, 14}},
		{-7: {15}, 3: {16}},
	} {
		width := hashedModel(nil).Tables[table].Width
		weights, found := make([]float32, len(ids)*width), make([]bool, len(ids))
		assert.NoError(t, tables.ReadKeys(t.Context(), table, ids, weights, nil, found))
		got := make(map[int64][]float32)
		for i, id := range ids {
			if found[i] {
				got[id] = weights[i*width:][:width]
			}
		}
		assert.Equal(t, want, got, "table %d", table)
	}
}

func TestHashedRanksFixtureOnThreeRanks(t *testing.T) {
	a, open := accelerator(t), hashedRanksFixture(t)
	require.NoError(t, comm.Run(t.Context(), 3, func(c *comm.Comm) error {
		st, err := open(t.Context(), c.Rank())
		if err != nil {
			return err
		}
		defer st.Close()
		cfg := hashedModel(st)
		cfg.Ranks = c
		tables, err := embedding.Open(t.Context(), a, cfg)
		if err != nil {
			return err
		}
		assertHashedRows(t, tables)
		return tables.Close()
	}))
}

func TestHashedRanksFixtureJoined(t *testing.T) {
	joined, err := embedding.JoinStores(t.Context(), hashedRanksFixture(t, disk.ReadOnly()))
	require.NoError(t, err)
	defer joined.Close()
	tables := mustOpen(t, accelerator(t), hashedModel(joined))
	assertHashedRows(t, tables)

	reader, err := embedding.OpenReader(t.Context(), embedding.ReaderConfig{Store: joined})
	require.NoError(t, err)
	for table, deleted := range [][]int64{{-7}, {}} {
		var changes bytes.Buffer
		_, err := reader.ExportNPZ(t.Context(), &changes, table, 1)
		require.NoError(t, err)
		arrays, err := zip.NewReader(bytes.NewReader(changes.Bytes()), int64(changes.Len()))
		require.NoError(t, err)
		got, err := fs.ReadFile(arrays, "deleted.npy")
		require.NoError(t, err)
		require.Equal(t, npy.AppendIDs(npy.AppendIDHeader(nil, int64(len(deleted))), deleted), got, "table %d", table)
	}
	require.NoError(t, errors.Join(reader.Close(), tables.Close()))
}
