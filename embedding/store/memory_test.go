package store_test

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
)

func TestMemoryResumesAScanWithoutListingItsKeysAgain(t *testing.T) {
	ctx, m, stop := t.Context(), store.NewMemory(), errors.New("stop")
	key := func(i int64) store.Key { return store.Key{ID: i << 40} }
	for i := range int64(1000) {
		require.NoError(t, m.SetRows(ctx, []store.Key{key(2 * i)}, []byte{1}))
	}
	// next returns the first key with a row from the given one on.
	next := func(from store.Key) (found store.Key) {
		_ = m.ScanRows(ctx, from, store.Key{ID: math.MaxInt64}, func(key store.Key, _ []byte) error {
			found = key
			return stop
		})
		return found
	}
	require.Equal(t, key(2), next(key(1)))
	require.NoError(t, m.DeleteRows(ctx, []store.Key{key(4)}))
	require.NoError(t, m.SetRows(ctx, []store.Key{key(8), {Table: 1}}, []byte{2, 3}))
	require.NoError(t, m.Commit(ctx, nil))
	require.LessOrEqual(t, testing.AllocsPerRun(1, func() { next(key(3)) }), 2.0)
	require.Equal(t, key(6), next(key(3)))

	require.NoError(t, m.SetRows(ctx, []store.Key{key(7)}, []byte{1}))
	require.Equal(t, key(7), next(key(7)))
	require.Equal(t, key(0), next(key(0)))
}
