package backing

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
)

// A meteredStore takes a token for each write.
type meteredStore struct {
	*store.Memory
	tokens chan struct{}
}

func (m meteredStore) SetRows(ctx context.Context, keys []store.Key, rows []byte) error {
	<-m.tokens
	return m.Memory.SetRows(ctx, keys, rows)
}

func TestWritersWaitOnceTheBudgetIsSpent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st, key := meteredStore{store.NewMemory(), make(chan struct{})}, []store.Key{{Table: 1, ID: -5}}
		q := NewQueue(Packed(st), 8)
		write := func(x float32) { assert.NoError(t, q.Write(t.Context(), key, []float32{x}, ForVictims, 0)) }
		read := func(from Store) float32 {
			row := make([]float32, 1)
			require.NoError(t, from.Get(t.Context(), key, row, make([]bool, 1)))
			return row[0]
		}
		newest := func() float32 {
			row := make([]float32, 1)
			require.NoError(t, q.Read(t.Context(), key, row, make([]bool, 1)))
			return row[0]
		}
		q.Gather(nil, func(err error) { assert.NoError(t, err) })
		require.NoError(t, q.Write(t.Context(), key, []float32{1}, ForFlushes, 0))
		write(2)
		assert.False(t, q.Pace(4))
		q.Seal()
		go write(3)
		synctest.Wait()
		assert.Equal(t, 8, q.Bytes())
		assert.EqualValues(t, 2, newest(), "the third write has not begun")

		for range 2 {
			st.tokens <- struct{}{}
			synctest.Wait()
			assert.EqualValues(t, 3, newest(), "an older row that reaches the store leaves the newer in the index")
		}
		close(st.tokens)
		require.NoError(t, q.Drain(t.Context()))
		assert.EqualValues(t, 3, read(Packed(st)))
		assert.EqualValues(t, 1, read(Packed(st.Reopen())))
		assert.Zero(t, q.Bytes())
	})
}

func TestLargeWriteIsQueuedInParts(t *testing.T) {
	const n, words, fills = 5, entryWords / 2, 3
	q, keys, rows := NewQueue(Packed(store.NewMemory()), 1), make([]store.Key, n), make([]float32, n*words)
	for i := range keys {
		keys[i].ID, rows[i*words+i] = int64(i), 1
	}
	q.Gather(nil, func(error) {})
	require.NoError(t, q.Write(t.Context(), keys, rows, ForPads, fills))
	require.Len(t, q.behind, 1+3)
	require.True(t, q.Pace(0))
	for range 2 { // from the queue, and then from the store
		got := make([]float32, len(rows))
		require.NoError(t, q.Read(t.Context(), keys, got, make([]bool, n)))
		require.Equal(t, Bytes(rows), Bytes(got))
		q.Seal()
		require.NoError(t, q.Drain(t.Context()))
	}
	assert.Equal(t, []int64{fills, n - fills}, []int64{q.Writes[ForFills].Rows.Load(), q.Writes[ForPads].Rows.Load()})
}
