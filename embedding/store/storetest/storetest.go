package storetest

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
)

// An Opener opens one store. Its first call finds the store empty; each later
// call follows a Close, and finds the last commit.
type Opener func() (store.Store, error)

// Run runs the conformance suite as subtests of t. Each calls fresh once for a
// store of its own, and closes whatever it opens. If the store is a
// [store.Database], the subtests under Database check that contract too.
func Run(t *testing.T, fresh func(t *testing.T) Opener) {
	isDatabase := true // until a store says otherwise: -run may select none of these
	for _, c := range []struct {
		name string
		test func(*subject)
	}{
		{"Empty", testEmpty},
		{"GetFillsInPlace", testGetFillsInPlace},
		{"LastRowWins", testLastRowWins},
		{"KeepsNoArguments", testKeepsNoArguments},
		{"Widths", testWidths},
		{"LargeBatch", testLargeBatch},
		{"BadBatch", testBadBatch},
		{"Scan", testScan},
		{"Cancelled", testCancelled},
		{"Closed", testClosed},
		{"ReopensAtLastCommit", testReopensAtLastCommit},
		{"Metadata", testMetadata},
		{"RandomHistory", testRandomHistory},
		{"Concurrent", testConcurrent},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSubject(t, fresh)
			_, isDatabase = s.Store.(store.Database)
			c.test(s)
		})
	}
	if isDatabase {
		t.Run("Database", func(t *testing.T) { runDatabase(t, fresh) })
	}
}

// width is the row width of the tests that do not care.
const width = 24

// subject is the store under test. Its helpers make each row from its key and a
// version, so that a map of versions describes the whole store.
type subject struct {
	store.Store
	t    *testing.T
	open Opener
}

func newSubject(t *testing.T, fresh func(t *testing.T) Opener) *subject {
	s := &subject{t: t, open: fresh(t)}
	s.reopen()
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func (s *subject) reopen() {
	s.t.Helper()
	if s.Store != nil {
		require.NoError(s.t, s.Close())
	}
	opened, err := s.open()
	require.NoError(s.t, err)
	s.Store = opened
}

func (s *subject) set(version int, keys ...int64) {
	s.t.Helper()
	require.NoError(s.t, s.Set(s.t.Context(), keys, rowsOf(version, keys...)))
}

func (s *subject) commit(metadata string) {
	s.t.Helper()
	require.NoError(s.t, s.Commit(s.t.Context(), []byte(metadata)))
}

// holds checks, by Scan and by Get, that the store has exactly these versions,
// and in particular none of the absent keys.
func (s *subject) holds(versions map[int64]int, absent ...int64) {
	s.t.Helper()
	keys := s.scan(0, math.MaxInt64, func(key int64, row []byte) {
		s.isRow(row, versions[key], key)
	})
	require.Len(s.t, keys, len(versions), "rows in the store")

	keys = append(keys, absent...)
	rows, found := make([]byte, len(keys)*width), make([]bool, len(keys))
	require.NoError(s.t, s.Get(s.t.Context(), keys, rows, found))
	for i, key := range keys {
		version, held := versions[key]
		if found[i] != held {
			s.t.Fatalf("found is %t for key %d, want %t", found[i], key, held)
		}
		if held {
			s.isRow(rows[i*width:][:width], version, key)
		}
	}
}

func (s *subject) isRow(row []byte, version int, key int64) {
	if want := rowsOf(version, key); !bytes.Equal(row, want) {
		s.t.Fatalf("row %d is %x, want %x", key, row, want)
	}
}

// scan returns the keys in a range, having checked their order.
func (s *subject) scan(first, last int64, check func(key int64, row []byte)) (keys []int64) {
	s.t.Helper()
	require.NoError(s.t, s.Scan(s.t.Context(), first, last, func(key int64, row []byte) error {
		if len(keys) > 0 && key <= keys[len(keys)-1] {
			s.t.Fatalf("Scan gave key %d after %d", key, keys[len(keys)-1])
		}
		if check != nil {
			check(key, row)
		}
		keys = append(keys, key)
		return nil
	}))
	return keys
}

func rowsOf(version int, keys ...int64) (rows []byte) {
	for _, key := range keys {
		for _, word := range [width / 8]int64{key, int64(version), ^key * int64(version)} {
			rows = binary.LittleEndian.AppendUint64(rows, uint64(word))
		}
	}
	return rows
}

func filled(n int) []byte { return bytes.Repeat([]byte{0xA5}, n) }
