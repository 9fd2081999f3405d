package joint

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
)

func scanned(t *testing.T, scan func(first, last store.Key, visit visitor) error) map[store.Key]string {
	t.Helper()
	rows := map[store.Key]string{}
	first, last := store.AllKeys()
	require.NoError(t, scan(first, last, func(key store.Key, row []byte) error {
		rows[key] = string(row)
		return nil
	}))
	return rows
}

// The journal is so short that it spills often, and logs many rows more than once. Rows change width.
func TestTheUndoLogLeadsBackToTheLastCommit(t *testing.T) {
	ctx, r, db := t.Context(), rand.New(rand.NewPCG(1, 2)), store.NewMemory()
	all := func(first, last store.Key, visit visitor) error { return db.ScanRows(ctx, first, last, visit) }
	width := func(key store.Key) int { return 16 * int(1+key.Table) }
	change := func(st store.Database, extra int) {
		for range 300 {
			key := store.Key{Table: r.Uint32N(3), ID: r.Int64N(60) - 10}
			if r.IntN(4) == 0 {
				require.NoError(t, st.DeleteRows(ctx, []store.Key{key}))
			} else {
				require.NoError(t, st.SetRows(ctx, []store.Key{key}, bytes.Repeat([]byte{byte(r.Uint32())}, width(key)+extra)))
			}
		}
	}
	change(db, 0)
	require.NoError(t, db.Commit(ctx, nil))
	want := scanned(t, all)

	s := &Store{Database: db, journal: journal{db: db, most: 16, width: width}}
	change(s, 16)
	require.Less(t, len(s.journal.keys), 16)
	require.NoError(t, s.prepare(ctx, Head{Number: 2}, 1))
	require.NotEqual(t, want, scanned(t, all))

	undone := part{db: db, logged: true, undone: true}
	require.Equal(t, want, scanned(t, func(first, last store.Key, visit visitor) error { return undone.scan(ctx, first, last, visit) }))
	for id := int64(-10); id < 50; id++ {
		key, got := store.Key{Table: 1, ID: id}, ""
		require.NoError(t, undone.get(ctx, []wanted{{key: key}}, width(key), func(_ int, row []byte) { got = string(row) }))
		require.Equal(t, want[key], got)
	}
	require.NoError(t, undo(ctx, db))
	require.Equal(t, want, scanned(t, all))
}
