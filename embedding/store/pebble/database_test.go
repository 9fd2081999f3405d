package pebble_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/pebble"
	"github.com/suri/suri/internal/runtime/race"
)

func snapshotOf(t *testing.T, db store.Database) store.Database {
	t.Helper()
	snapshot, err := db.Snapshot(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, snapshot.Close()) })
	return snapshot
}

func requireStep(t *testing.T, s store.Store, want int) {
	t.Helper()
	step, err := readStep(t, s)
	require.NoError(t, err)
	require.Equal(t, want, step)
}

// outlive commits steps until the last commit names none of the tables in the folder
// now, and returns the last step.
func outlive(t *testing.T, s store.Store, disk vfs.FS, step int) int {
	t.Helper()
	old := contents(t, disk, "store")
	for replaced := false; !replaced; {
		step++
		require.Less(t, step, 100)
		commitSteps(t, s, step, step)
		record := file(t, disk, "store/suri.commit")
		replaced = true
		for name := range old {
			replaced = replaced && !bytes.Contains(record, []byte(name))
		}
	}
	return step
}

func file(t *testing.T, disk vfs.FS, path string) []byte {
	t.Helper()
	f, err := disk.Open(path)
	require.NoError(t, err)
	data, err := io.ReadAll(f)
	require.NoError(t, errors.Join(err, f.Close()))
	return data
}

func TestSnapshotOutlivesCompactions(t *testing.T) {
	disk := vfs.NewMem()
	storeAt(t, disk, "store", 1)
	s := mustOpen(t, disk, "store")
	snapshot := snapshotOf(t, s)
	last := outlive(t, s, disk, 1) + 1
	commitSteps(t, s, last, last)
	requireStep(t, snapshot, 1)
	requireStep(t, snapshotOf(t, snapshot), last)

	require.NoError(t, s.Close())
	_, err := readStep(t, snapshot)
	require.ErrorIs(t, err, store.ErrClosed)
}

func TestReaderOfAnotherWriterExpiresAndMovesOn(t *testing.T) {
	disk := vfs.NewMem()
	storeAt(t, disk, "store", 1)
	reader, s := mustOpen(t, disk, "store", pebble.ReadOnly()), mustOpen(t, disk, "store")
	last := outlive(t, s, disk, 1)
	requireStep(t, snapshotOf(t, reader), last)
	require.NoError(t, s.Close()) // which waits for the old tables to go

	_, err := readStep(t, reader)
	require.ErrorIs(t, err, store.ErrExpired)
	requireStep(t, snapshotOf(t, reader), last)
}

// The engine lets deletions wait in its upper levels, as it does rows, so some of
// the space may stay taken.
func TestDeletedRowsGiveBackTheirSpace(t *testing.T) {
	if race.Enabled {
		t.Skip("too slow under the race detector")
	}
	disk := vfs.NewMem()
	const rows = 20_000
	keys := make([]store.Key, rows)
	for i := range keys {
		keys[i] = store.Key{Table: 1, ID: int64(i)}
	}
	s := mustOpen(t, disk, "store")
	require.NoError(t, s.SetRows(t.Context(), keys, make([]byte, rows*width)))
	require.NoError(t, s.Commit(t.Context(), nil))
	require.NoError(t, s.DeleteRows(t.Context(), keys))
	// Training goes on in another table, and reopening waits for files to be deleted.
	for step, size := 1, rows*width; size > rows*width*3/4; step += 10 {
		require.Less(t, step, 200, "%d bytes are left", size)
		commitSteps(t, s, step, step+9)
		require.NoError(t, s.Close())
		size = 0
		for _, data := range contents(t, disk, "store") {
			size += len(data)
		}
		s = mustOpen(t, disk, "store")
	}
}

func TestVersionFollowsTheKeys(t *testing.T) {
	disk := vfs.NewMem()
	version := func(change func(s *pebble.Store) error) string {
		s := mustOpen(t, disk, "store")
		require.NoError(t, errors.Join(change(s), s.Commit(t.Context(), nil), s.Close()))
		header, _, _ := bytes.Cut(file(t, disk, "store/suri.commit"), []byte("\n"))
		return string(header)
	}
	set := func(key store.Key) func(*pebble.Store) error {
		return func(s *pebble.Store) error { return s.SetRows(t.Context(), []store.Key{key}, []byte("row")) }
	}
	require.Equal(t, "suri-store 1", version(set(store.Key{ID: 1})))
	require.Equal(t, "suri-store 1", version(func(s *pebble.Store) error { return s.DeleteRows(t.Context(), []store.Key{{ID: 1}, {Table: 1}}) }))
	require.Equal(t, "suri-store 2", version(set(store.Key{ID: -1})))
	require.Equal(t, "suri-store 2", version(set(store.Key{ID: 1})))
}

// TestFixtureOfFormat2 opens a store that must never be regenerated either. Its last
// commit deleted a row of each kind of key.
func TestFixtureOfFormat2(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v2")))
	for _, opts := range [][]pebble.Option{{pebble.ReadOnly()}, nil} {
		s := mustOpen(t, vfs.Default, dir, opts...)
		require.Equal(t, "second", string(s.Metadata()))
		var keys []store.Key
		var rows []byte
		first, last := store.AllKeys()
		require.NoError(t, s.ScanRows(t.Context(), first, last, func(key store.Key, row []byte) error {
			keys, rows = append(keys, key), append(rows, row...)
			return nil
		}))
		require.Equal(t, []store.Key{{ID: -2}, {ID: 2}, {Table: 7, ID: math.MinInt64}, {Table: 1 << 31, ID: 5}}, keys)
		require.Equal(t, "aabbccWIDER", string(rows))
		require.NoError(t, s.Close())
	}
}
