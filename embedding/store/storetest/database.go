package storetest

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
)

func runDatabase(t *testing.T, fresh func(t *testing.T) Opener) {
	for _, c := range []struct {
		name string
		test func(*subject)
	}{
		{"AnyKey", testAnyKey},
		{"TableZero", testTableZero},
		{"Delete", testDelete},
		{"ManyRows", testManyRows},
		{"Refusals", testRowRefusals},
		{"Snapshots", testSnapshots},
		{"SnapshotsBesideWriter", testSnapshotsBesideWriter},
		{"RandomHistory", testDatabaseHistory},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSubject(t, fresh)
			if _, ok := s.Store.(store.Database); !ok {
				t.Skip("the store is no Database")
			}
			c.test(s)
		})
	}
}

// A model is the version of each row that a database should hold.
type model map[store.Key]int

func key(table uint32, id int64) store.Key { return store.Key{Table: table, ID: id} }

// rowOf makes a row, whose width depends on its table.
func rowOf(k store.Key, version int) []byte {
	return append(rowsOf(version, k.ID), bytes.Repeat(binary.BigEndian.AppendUint32(nil, k.Table), int(k.Table%3))...)
}

// byWidth splits keys into batches.
func byWidth(keys []store.Key) map[int][]store.Key {
	batches := map[int][]store.Key{}
	for _, k := range keys {
		w := len(rowOf(k, 0))
		batches[w] = append(batches[w], k)
	}
	return batches
}

func (s *subject) db() store.Database { return s.Store.(store.Database) }

// put sets rows in both the database and its model.
func (s *subject) put(m model, version int, keys ...store.Key) {
	s.t.Helper()
	for _, batch := range byWidth(keys) {
		var rows []byte
		for _, k := range batch {
			m[k], rows = version, append(rows, rowOf(k, version)...)
		}
		require.NoError(s.t, s.db().SetRows(s.t.Context(), batch, rows))
	}
}

// remove deletes rows from both the database and its model.
func (s *subject) remove(m model, keys ...store.Key) {
	s.t.Helper()
	for _, k := range keys {
		delete(m, k)
	}
	require.NoError(s.t, s.db().DeleteRows(s.t.Context(), keys))
}

// matches checks, by ScanRows and by GetRows, that db has exactly the model's
// rows, and in particular none of the other keys that the model lacks.
func (s *subject) matches(db store.Database, m model, others ...store.Key) {
	s.t.Helper()
	first, last := store.AllKeys()
	keys := slices.SortedFunc(maps.Keys(m), store.Key.Compare)
	require.Equal(s.t, keys, s.scanRows(db, m, first, last))

	for w, batch := range byWidth(append(keys, others...)) {
		rows, found := filled(len(batch)*w), make([]bool, len(batch))
		require.NoError(s.t, db.GetRows(s.t.Context(), batch, rows, found))
		for i, k := range batch {
			want := filled(w)
			version, held := m[k]
			if held {
				want = rowOf(k, version)
			}
			if row := rows[i*w:][:w]; found[i] != held || !bytes.Equal(row, want) {
				s.t.Fatalf("row %v is %x and found is %t, want %x and %t", k, row, found[i], want, held)
			}
		}
	}
}

// scanRows returns the keys in a range, having checked their rows.
func (s *subject) scanRows(db store.Database, m model, first, last store.Key) (keys []store.Key) {
	s.t.Helper()
	require.NoError(s.t, db.ScanRows(s.t.Context(), first, last, func(k store.Key, row []byte) error {
		if want := rowOf(k, m[k]); !bytes.Equal(row, want) {
			s.t.Fatalf("ScanRows gave %x for row %v, want %x", row, k, want)
		}
		keys = append(keys, k)
		return nil
	}))
	return keys
}

func testAnyKey(s *subject) {
	var keys []store.Key // in order
	for _, table := range []uint32{0, 1, 2, 256, 1 << 31, math.MaxUint32} {
		for _, id := range []int64{math.MinInt64, -256, -1, 0, 1, math.MaxInt64} {
			keys = append(keys, key(table, id))
		}
	}
	m := model{}
	s.put(m, 1, keys[:20]...)
	s.commit("")
	s.reopen() // and add tables
	s.put(m, 2, keys[15:]...)
	for range 2 {
		s.matches(s.db(), m, key(3, 0), key(1, 2))
		for _, r := range [][2]int{{0, 0}, {1, 4}, {2, 3}, {5, 6}, {4, 19}, {8, 10}, {35, 35}} {
			require.Equal(s.t, keys[r[0]:r[1]+1], s.scanRows(s.db(), m, keys[r[0]], keys[r[1]]))
		}
		require.Equal(s.t, keys[8:11], s.scanRows(s.db(), m, key(1, -3), key(1, 3)))
		require.Empty(s.t, s.scanRows(s.db(), m, keys[6], keys[5]))
		require.Empty(s.t, s.scanRows(s.db(), m, key(3, math.MinInt64), key(255, math.MaxInt64)))
		s.commit("")
		s.reopen()
	}
}

func testTableZero(s *subject) {
	m := model{key(0, 7): 1, key(0, 8): 1}
	s.set(1, 7, 8, -9)
	s.put(m, 2, key(0, 9), key(0, -7), key(3, 7), key(3, 6))
	s.remove(m, key(0, 8))
	s.matches(s.db(), m, key(0, 8), key(0, -9))
	s.holds(map[int64]int{7: 1, 9: 2}, 6, 8, -7)
	require.Equal(s.t, []int64{7, 9}, s.scan(math.MinInt64, math.MaxInt64, nil))
}

func testDelete(s *subject) {
	a, b, c, never := key(0, 1), key(1, -5), key(2, 5), key(9, 9)
	m := model{}
	s.remove(m)
	s.put(m, 1, a, b, c)
	s.remove(m, c, c, never)
	s.matches(s.db(), m, c, never)
	s.commit("")

	committed := maps.Clone(m)
	s.remove(m, a, b)
	s.matches(s.db(), m, a, b, c)
	s.reopen()
	m = committed
	s.matches(s.db(), m, c, never)

	s.remove(m, a, b)
	s.put(m, 2, b)
	s.commit("")
	s.matches(s.db(), m, a, c)
	s.reopen()
	s.matches(s.db(), m, a, c)

	// A row may come back with another width.
	s.remove(m, b)
	wide, got := filled(100), make([]byte, 100)
	require.NoError(s.t, s.db().GetRows(s.t.Context(), []store.Key{a}, got, []bool{true}))
	require.NoError(s.t, s.db().SetRows(s.t.Context(), []store.Key{b}, wide))
	s.commit("")
	s.reopen()
	require.ErrorIs(s.t, s.db().GetRows(s.t.Context(), []store.Key{b}, got[:width], []bool{false}), store.ErrMismatch)
	require.NoError(s.t, s.db().GetRows(s.t.Context(), []store.Key{b}, got, []bool{false}))
	require.Equal(s.t, wide, got)

	s.remove(m, b)
	s.commit("")
	s.reopen()
	s.matches(s.db(), m, a, b, c)
}

func randomKeys(random *rand.Rand, n int) []store.Key {
	keys := make([]store.Key, n)
	for i := range keys {
		keys[i] = key(random.Uint32N(5), int64(random.Uint64())>>random.IntN(64))
	}
	return keys
}

func testManyRows(s *subject) {
	keys, m := randomKeys(rand.New(rand.NewPCG(5, 6)), 3000), model{}
	s.put(m, 1, keys[:2000]...)
	s.commit("")
	before, old := s.snapshot(s.db()), maps.Clone(m)
	s.remove(m, keys[:1200]...)
	s.put(m, 2, keys[1000:]...)
	s.commit("")
	s.matches(before, old, keys...)
	require.NoError(s.t, before.Close())
	s.reopen()
	s.matches(s.db(), m, keys...)
}

func testRowRefusals(s *subject) {
	ctx, db, keys := s.t.Context(), s.db(), []store.Key{key(1, 1), key(2, 1)}
	require.NoError(s.t, db.SetRows(ctx, nil, nil))
	require.NoError(s.t, db.GetRows(ctx, nil, nil, nil))
	require.ErrorIs(s.t, db.SetRows(ctx, keys, make([]byte, 7)), store.ErrArgument)
	require.ErrorIs(s.t, db.SetRows(ctx, keys, nil), store.ErrArgument)
	require.ErrorIs(s.t, db.GetRows(ctx, keys, make([]byte, 8), make([]bool, 1)), store.ErrArgument)

	m := model{}
	s.put(m, 1, keys...)
	first, last := store.AllKeys()
	stop := errors.New("stop")
	require.ErrorIs(s.t, db.ScanRows(ctx, first, last, func(store.Key, []byte) error { return stop }), stop)
	s.matches(db, m)

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	s.refusesRows(cancelled, db, context.Canceled)
	require.NoError(s.t, db.Close())
	s.refusesRows(ctx, db, store.ErrClosed)
}

// refusesRows checks that every call that a Database adds fails with want.
func (s *subject) refusesRows(ctx context.Context, db store.Database, want error) {
	s.t.Helper()
	keys := []store.Key{key(3, 1)}
	require.ErrorIs(s.t, db.SetRows(ctx, keys, rowOf(keys[0], 9)), want)
	require.ErrorIs(s.t, db.GetRows(ctx, keys, make([]byte, width), make([]bool, 1)), want)
	require.ErrorIs(s.t, db.DeleteRows(ctx, keys), want)
	require.ErrorIs(s.t, db.ScanRows(ctx, key(0, 0), key(9, 9), func(store.Key, []byte) error { return nil }), want)
	_, err := db.Snapshot(ctx)
	require.ErrorIs(s.t, err, want)
}
