package store_test

import (
	"bytes"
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
