package disk

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/files"
	"github.com/suri/suri/embedding/store/disk/internal/records"
)

// small makes a store flush after 100 keys, and reclaim after a few hundred rows.
var small = options{memory: 100 * changeCost, unit: 2 << 10}

func (o options) forReading() options {
	o.readOnly = true
	return o
}

func mustOpen(t *testing.T, folder files.Folder, o options) *Store {
	t.Helper()
	s, err := openIn(folder, "store", o)
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func mustOpenDir(t *testing.T, dir string, o options) *Store {
	t.Helper()
	folder, err := openFolder(dir, !o.readOnly)
	require.NoError(t, err)
	return mustOpen(t, folder, o)
}

// The tests share one history. Step n sets some rows of each of two tables to version n, deletes
// others, and is committed with n for metadata.
const universe = 150 // ids in a table

func rowOf(key store.Key, version int) []byte {
	row := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, uint64(key.ID)), uint32(version))
	return bytes.Repeat(row, 3+4*int(key.Table))
}

func changesOf(step int, table uint32) (set, deleted []store.Key) {
	random := rand.New(rand.NewPCG(uint64(step), uint64(table)))
	for _, id := range random.Perm(universe)[:universe/2] {
		set = append(set, store.Key{Table: table, ID: int64(id-10) << (40 * table)})
	}
	return set[10:], set[:10]
}

func applyStep(ctx context.Context, db store.Database, step int) error {
	for table := range uint32(2) {
		set, deleted := changesOf(step, table)
		var rows []byte
		for _, key := range set {
			rows = append(rows, rowOf(key, step)...)
		}
		if err := db.SetRows(ctx, set, rows); err != nil {
			return err
		}
		if err := db.DeleteRows(ctx, deleted); err != nil {
			return err
		}
	}
	return nil
}

func commitStep(ctx context.Context, db store.Database, step int) error {
	if err := applyStep(ctx, db, step); err != nil {
		return err
	}
	return db.Commit(ctx, []byte(strconv.Itoa(step)))
}

func commitSteps(t *testing.T, db store.Database, first, last int) {
	t.Helper()
	for step := first; step <= last; step++ {
		require.NoError(t, commitStep(t.Context(), db, step))
	}
}

func versionsAt(last int) map[store.Key]int {
	versions := map[store.Key]int{}
	for step := 1; step <= last; step++ {
		for table := range uint32(2) {
			set, deleted := changesOf(step, table)
			for _, key := range set {
				versions[key] = step
			}
			for _, key := range deleted {
				delete(versions, key)
			}
		}
	}
	return versions
}

// readStep returns the step of db's commit, or db's error. It fails the test if db gives, by Scan
// or by Get, any other rows than that step's.
func readStep(t *testing.T, db store.Database) (step int, err error) {
	t.Helper()
	step, _ = strconv.Atoi(string(db.Metadata()))
	want := versionsAt(step)
	check := func(key store.Key, row []byte) error {
		if !bytes.Equal(row, rowOf(key, want[key])) {
			t.Fatalf("at step %d, row %v is %x, but should have version %d", step, key, row, want[key])
		}
		return nil
	}
	var scanned []store.Key
	first, last := store.AllKeys()
	err = db.ScanRows(t.Context(), first, last, func(key store.Key, row []byte) error {
		scanned = append(scanned, key)
		return check(key, row)
	})
	if err != nil {
		return step, err
	}
	if !slices.Equal(scanned, slices.SortedFunc(maps.Keys(want), store.Key.Compare)) {
		t.Fatalf("at step %d, a scan gave %d keys, which are not the %d expected", step, len(scanned), len(want))
	}
	keys := make([]store.Key, universe)
	for i := range keys {
		keys[i].ID = int64(i - 10)
	}
	width := len(rowOf(keys[0], 0))
	rows, found := make([]byte, universe*width), make([]bool, universe)
	if err := db.GetRows(t.Context(), keys, rows, found); err != nil {
		return step, err
	}
	for i, key := range keys {
		if found[i] != (want[key] > 0) {
			t.Fatalf("at step %d, found is %t for row %v", step, found[i], key)
		}
		if found[i] {
			_ = check(key, rows[i*width:][:width])
		}
	}
	return step, nil
}

func mustReadStep(t *testing.T, db store.Database) int {
	t.Helper()
	step, err := readStep(t, db)
	require.NoError(t, err)
	return step
}

// stepIn opens a folder for writing, as after a crash, and returns its step.
func stepIn(t *testing.T, folder files.Folder) int {
	t.Helper()
	s, err := openIn(folder, "store", small)
	require.NoError(t, err)
	defer s.Close()
	return mustReadStep(t, s)
}

// settle waits until s has nothing to reclaim.
func settle(t *testing.T, s *Store) {
	t.Helper()
	for w := s.writer; ; {
		w.mu.RLock()
		progress, due := w.progress, w.logs.Bytes() > w.space.trigger
		w.mu.RUnlock()
		if !due {
			return
		}
		select {
		case <-progress:
		case <-s.failure.Done():
			t.Fatal(s.failure.Err())
		}
	}
}

// compacted returns the segments of s's last commit that have an address table.
func compacted(s *Store) []records.Extent {
	last := s.lastCommit()
	defer last.layout.Release()
	return slices.DeleteFunc(slices.Clone(last.Segments), func(e records.Extent) bool { return e.Count == int64(e.End-e.First) })
}

// dump returns all that a database holds.
func dump(t *testing.T, db store.Database) string {
	t.Helper()
	var all bytes.Buffer
	fmt.Fprintf(&all, "%q\n", db.Metadata())
	first, last := store.AllKeys()
	require.NoError(t, db.ScanRows(t.Context(), first, last, func(key store.Key, row []byte) error {
		fmt.Fprintf(&all, "%v: %x\n", key, row)
		return nil
	}))
	return all.String()
}
