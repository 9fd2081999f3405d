package embedding_test

import (
	"bytes"
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

// A mirror writes to two stores. It knows only the methods of store.Store, but is a store.Database
// by what it embeds.
type mirror struct {
	*store.Memory
	second store.Store
}

func (m mirror) Set(ctx context.Context, keys []int64, rows []byte) error {
	if err := m.second.Set(ctx, keys, rows); err != nil {
		return err
	}
	return m.Memory.Set(ctx, keys, rows)
}

func (m mirror) Commit(ctx context.Context, metadata []byte) error {
	if err := m.second.Commit(ctx, metadata); err != nil {
		return err
	}
	return m.Memory.Commit(ctx, metadata)
}

// trainMixed commits a step of two tables, with rows of 32 and of 16 bytes, to a store.
func trainMixed(t *testing.T, st store.Store) (embedding.Config, contents) {
	t.Helper()
	a, cfg := anyTarget(t), twoTables()
	cfg.Store, cfg.L1Rows, cfg.Tables[0].Width = st, 4, 7
	tables := open(t, a, cfg)
	train(t, acctest.Stream(t, a), tables, batch{ids: count(0, 12), grad: plainBatch(9, count(0, 6)...).grad})
	require.NoError(t, tables.Commit(t.Context(), nil))
	return cfg, readAll(t, tables, cfg)
}

func TestWrapperSeesEveryRowOfMixedWidths(t *testing.T) {
	second := store.NewMemory()
	cfg, want := trainMixed(t, mirror{store.NewMemory(), second})
	cfg.Store = second.Reopen()
	requireSameRows(t, want, readAll(t, open(t, anyTarget(t), cfg), cfg))
}

func TestMixedWidthsNeedOnlyTheMethodsOfStore(t *testing.T) {
	memory, backup := store.NewMemory(), &hookedStore{Store: store.NewMemory()}
	cfg, want := trainMixed(t, memory)
	require.NoError(t, memory.Scan(t.Context(), 0, math.MaxInt64, func(key int64, row []byte) error {
		return backup.Set(t.Context(), []int64{key}, row)
	}))
	require.NoError(t, backup.Commit(t.Context(), memory.Metadata()))
	assert.EqualValues(t, 6*32+6*16, backup.Stats().MemoryBytes)
	cfg.Store = backup
	requireSameRows(t, want, readAll(t, open(t, anyTarget(t), cfg), cfg))
}

func TestTableOfAnotherWidthIsAddedWithNoMove(t *testing.T) {
	captureLog(t)
	a, cfg, memory := anyTarget(t), twoTables(), store.NewMemory()
	cfg.Store = memory
	tables := open(t, a, cfg)
	train(t, acctest.Stream(t, a), tables, plainBatch(2, count(0, 12)...))
	require.NoError(t, tables.Commit(t.Context(), nil))
	want := readAll(t, tables, cfg)

	for _, width := range []int{40, 9} {
		grown, before := cfg, memory.Metadata()
		grown.Tables = append(grown.Tables[:len(grown.Tables):len(grown.Tables)], embedding.Table{Rows: 3, Width: width})
		tables = open(t, a, grown)
		assert.True(t, bytes.Equal(before, memory.Metadata()), "Open has committed")
		requireSameRows(t, want, readAll(t, tables, cfg))
		require.NoError(t, tables.WriteRows(t.Context(), len(cfg.Tables), 1, plainBatch(width, 1).grad, nil))
		require.NoError(t, tables.Commit(t.Context(), nil))
		cfg, want = grown, readAll(t, tables, grown)
	}
	assert.EqualValues(t, 12*16+160+48, memory.Stats().MemoryBytes)

	cfg.Tables[0].Rows++ // which does move them
	requireSameBits(t, want.weights[1:], readAll(t, open(t, a, cfg), cfg).weights[1:], "weights of table")
	assert.EqualValues(t, 12*16+160+48, memory.Stats().MemoryBytes)
}
