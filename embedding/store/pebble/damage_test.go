package pebble_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/pebble"
)

// contents returns the files in dir by name.
func contents(t *testing.T, fs vfs.FS, dir string) map[string][]byte {
	t.Helper()
	names, err := fs.List(dir)
	require.NoError(t, err)
	files := map[string][]byte{}
	for _, name := range names {
		file, err := fs.Open(fs.PathJoin(dir, name))
		require.NoError(t, err)
		files[name], err = io.ReadAll(file)
		require.NoError(t, err)
		require.NoError(t, file.Close())
	}
	return files
}

// diskWith returns a disk whose folder "store" has these files, less the nil ones.
func diskWith(t *testing.T, files map[string][]byte) *vfs.MemFS {
	t.Helper()
	disk := vfs.NewMem()
	require.NoError(t, disk.MkdirAll("store", 0o755))
	for name, data := range files {
		if data != nil {
			file, err := disk.Create("store/"+name, vfs.WriteCategoryUnspecified)
			require.NoError(t, err)
			_, err = file.Write(bytes.Clone(data))
			require.NoError(t, err)
			require.NoError(t, file.Close())
		}
	}
	return disk
}

// TestDamage spoils a file in many ways. Damage to bytes that no read needs may
// pass unnoticed, but then readStep has checked that every row is right.
func TestDamage(t *testing.T) {
	disk := vfs.NewMem()
	storeAt(t, disk, "store", 1)
	files := contents(t, disk, "store")
	names, err := disk.List("store")
	require.NoError(t, err)

	for _, name := range []string{"suri.commit", slices.Min(names)} {
		whole := files[name]
		noticed := func(damaged []byte) bool {
			files[name] = damaged
			defer func() { files[name] = whole }()
			s, err := open(diskWith(t, files), "store")
			if err == nil {
				var step int
				step, err = readStep(t, s)
				require.Equal(t, 1, step)
				require.NoError(t, s.Close())
			}
			if err != nil {
				require.ErrorIs(t, err, store.ErrCorrupt, name)
			}
			return err != nil
		}
		require.True(t, noticed(nil), "%s missing", name)
		require.True(t, noticed([]byte{}), "%s empty", name)
		require.True(t, noticed(whole[:len(whole)-1]), "%s cut short", name)
		require.True(t, noticed(append(bytes.Clone(whole), 0)), "%s extended", name)
		require.True(t, noticed(make([]byte, len(whole))), "%s zeroed", name)
		// Densest at the end, where a table has its filter, index and footer.
		flips, seen := 0, 0
		for back := 1; back <= len(whole); back += 1 + effort(back/4, 4*back) {
			flipped := bytes.Clone(whole)
			flipped[len(whole)-back] ^= 0x10
			if flips++; noticed(flipped) {
				seen++
			}
		}
		require.Greater(t, seen, flips/2, name)
	}
}

func TestDamagedHeaderIsNoNewerFormat(t *testing.T) {
	files := contents(t, vfs.Default, "testdata/v1")
	for bit := range 8 * len("suri-store 1\n") {
		files["suri.commit"][bit/8] ^= 1 << (bit % 8)
		_, err := open(diskWith(t, files), "store")
		require.ErrorIs(t, err, store.ErrCorrupt, "bit %d", bit)
		files["suri.commit"][bit/8] ^= 1 << (bit % 8)
	}
}

func TestNewerFormat(t *testing.T) {
	disk := vfs.NewMem()
	storeAt(t, disk, "store", 1)
	files := contents(t, disk, "store")
	files["suri.commit"] = []byte("suri-store 3\nanything at all")
	disk = diskWith(t, files)

	_, err := open(disk, "store")
	require.ErrorIs(t, err, store.ErrNewerFormat)
	require.ErrorContains(t, err, "it has version 3, and this release reads up to 2")
	require.Equal(t, files, contents(t, disk, "store"))
}

func TestNotAStore(t *testing.T) {
	dir := t.TempDir()
	notes := filepath.Join(dir, "notes.txt")
	require.NoError(t, os.WriteFile(notes, []byte("mine"), 0o600))

	_, err := pebble.Open(dir)
	require.ErrorIs(t, err, store.ErrNotStore)
	require.ErrorContains(t, err, "notes.txt")
	_, err = pebble.Open(notes)
	require.ErrorIs(t, err, store.ErrNotStore)
	_, err = pebble.Open(filepath.Join(dir, "missing"), pebble.ReadOnly())
	require.ErrorIs(t, err, store.ErrNotStore)
	require.Equal(t, map[string][]byte{"notes.txt": []byte("mine")}, contents(t, vfs.Default, dir))
}

// TestFixture opens a store that the first release of format 1 wrote. The
// fixture must never be regenerated: a new format gets a new one beside it.
func TestFixture(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	for _, opts := range [][]pebble.Option{{pebble.ReadOnly()}, nil} {
		s := mustOpen(t, vfs.Default, dir, opts...)
		require.Equal(t, "second", string(s.Metadata()))
		rows, found := make([]byte, 16), make([]bool, 4)
		require.NoError(t, s.Get(t.Context(), []int64{0, 1, 1 << 62, 3}, rows, found))
		require.Equal(t, []bool{true, true, true, false}, found)
		require.Equal(t, "zeroONE!huge", string(rows[:12]))
		if opts == nil {
			require.NoError(t, s.Commit(t.Context(), []byte("third")))
		}
		require.NoError(t, s.Close())
	}
}
