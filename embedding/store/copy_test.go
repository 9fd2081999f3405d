package store_test

import (
	"bytes"
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
)

func TestCopy(t *testing.T) {
	ctx, src, dst := t.Context(), store.NewMemory(), store.NewMemory()
	require.ErrorIs(t, store.Copy(ctx, dst, src), store.ErrArgument)

	// The widths change, and the wide rows need more than one batch.
	want := map[int64][]byte{}
	for key, width := range []int{4, 4, 8, 3 << 20, 3 << 20, 3 << 20, 1} {
		want[int64(key)] = bytes.Repeat([]byte{byte(key)}, width)
		require.NoError(t, src.Set(ctx, []int64{int64(key)}, want[int64(key)]))
	}
	require.NoError(t, src.Commit(ctx, []byte("step")))
	require.NoError(t, store.Copy(ctx, dst, src))

	dst = dst.Reopen()
	require.Equal(t, "step", string(dst.Metadata()))
	require.NoError(t, dst.Scan(ctx, 0, math.MaxInt64, func(key int64, row []byte) error {
		require.True(t, bytes.Equal(want[key], row), "row %d", key)
		delete(want, key)
		return nil
	}))
	require.Empty(t, want)
	require.ErrorIs(t, store.Copy(ctx, dst, src), store.ErrArgument)
}

// plain is a store of the user's, which is no Database.
type plain struct{ store.Store }

func TestCopyDatabase(t *testing.T) {
	ctx, src := t.Context(), store.NewMemory()
	require.NoError(t, src.Set(ctx, []int64{1}, []byte("a")))
	require.NoError(t, src.Commit(ctx, []byte("dense")))
	between, back := plain{store.NewMemory()}, store.NewMemory()
	require.NoError(t, store.Copy(ctx, between, src))
	require.NoError(t, store.Copy(ctx, back, between))
	require.Equal(t, map[store.Key]string{{ID: 1}: "a"}, contents(t, back))

	require.NoError(t, src.SetRows(ctx, []store.Key{{ID: -1}, {Table: 7, ID: 1}}, []byte("bbcc")))
	require.NoError(t, src.Commit(ctx, []byte("hashed")))
	want := contents(t, src)
	require.Len(t, want, 3)
	require.NoError(t, src.DeleteRows(ctx, []store.Key{{ID: 1}})) // not committed, so not copied
	snapshot, err := src.Snapshot(ctx)
	require.NoError(t, err)
	dst := store.NewMemory()
	require.NoError(t, store.Copy(ctx, dst, snapshot))
	require.Equal(t, want, contents(t, dst.Reopen()))

	narrow := plain{store.NewMemory()}
	require.ErrorContains(t, store.Copy(ctx, narrow, src), "cannot hold row -1")
	require.Nil(t, narrow.Metadata())
}

// inverted keeps its rows with every bit flipped. It knows only the methods of Store, but is a
// Database by what it embeds.
type inverted struct{ *store.Memory }

func invert(row []byte) (flipped []byte) {
	for _, b := range row {
		flipped = append(flipped, ^b)
	}
	return flipped
}

func (s inverted) Set(ctx context.Context, keys []int64, rows []byte) error {
	return s.Memory.Set(ctx, keys, invert(rows))
}

func (s inverted) Scan(ctx context.Context, first, last int64, visit func(int64, []byte) error) error {
	return s.Memory.Scan(ctx, first, last, func(key int64, row []byte) error { return visit(key, invert(row)) })
}

func TestCopyGoesThroughWrappers(t *testing.T) {
	ctx, src, between, dst := t.Context(), store.NewMemory(), inverted{store.NewMemory()}, store.NewMemory()
	require.NoError(t, src.SetRows(ctx, []store.Key{{ID: -1}, {ID: 0}, {ID: math.MaxInt64}, {Table: 1, ID: math.MinInt64}}, []byte("abcd")))
	require.NoError(t, src.Commit(ctx, nil))
	require.NoError(t, store.Copy(ctx, between, src))
	require.Equal(t, string(invert([]byte("b"))), contents(t, between)[store.Key{}])
	require.NoError(t, store.Copy(ctx, dst, between))
	require.Equal(t, contents(t, src), contents(t, dst))
}

func contents(t *testing.T, db store.Database) map[store.Key]string {
	rows := map[store.Key]string{}
	first, last := store.AllKeys()
	require.NoError(t, db.ScanRows(t.Context(), first, last, func(key store.Key, row []byte) error {
		rows[key] = string(row)
		return nil
	}))
	return rows
}
