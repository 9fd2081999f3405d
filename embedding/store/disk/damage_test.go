package disk

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/files"
	"github.com/suri/suri/embedding/store/disk/internal/files/simulated"
	"github.com/suri/suri/embedding/store/disk/internal/records"
)

// The fixture was written by the first release of format 1, and is at this step of the tests'
// history. It must never be regenerated: a new format gets a new one beside it.
const fixture, fixtureStep = "testdata/v1", 6

func copyOfFixture(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(fixture)))
	return dir
}

func contents(tb testing.TB, dir string) map[string][]byte {
	tb.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(tb, err)
	all := map[string][]byte{}
	for _, entry := range entries {
		all[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(tb, err)
	}
	return all
}

func folderOf(t *testing.T, contents map[string][]byte) *simulated.Folder {
	t.Helper()
	folder := simulated.New()
	for name, data := range contents {
		require.NoError(t, files.Write(folder, name, bytes.NewReader(data), int64(len(data))))
	}
	return folder
}

func TestFixture(t *testing.T) {
	dir := copyOfFixture(t)
	reader := mustOpenDir(t, dir, small.forReading())
	require.Equal(t, fixtureStep, mustReadStep(t, reader))
	require.NotEmpty(t, compacted(reader))
	require.Equal(t, contents(t, fixture), contents(t, dir), "reading changes nothing")

	s := mustOpenDir(t, dir, small)
	commitSteps(t, s, fixtureStep+1, fixtureStep+4)
	require.Equal(t, fixtureStep+4, mustReadStep(t, s))
}

// TestDamage spoils each file in many ways: the manifest, and segments of rows and of the index, with
// and without address tables. Damage to a record that is no longer needed may pass unnoticed, but
// then readStep has checked that every row is right.
func TestDamage(t *testing.T) {
	dir, random := copyOfFixture(t), rand.New(rand.NewPCG(1, 2))
	whole := contents(t, dir)
	m, err := decodeManifest(whole[manifestFile])
	require.NoError(t, err)
	noticed := func(name string, damaged []byte) bool {
		path := filepath.Join(dir, name)
		defer func() { require.NoError(t, os.WriteFile(path, whole[name], 0o600)) }()
		require.NoError(t, os.Remove(path))
		if damaged != nil {
			require.NoError(t, os.WriteFile(path, damaged, 0o600))
		}
		s, err := Open(dir, ReadOnly())
		if err == nil {
			var step int
			step, err = readStep(t, s)
			require.Equal(t, fixtureStep, step)
			require.NoError(t, s.Close())
		}
		if err != nil {
			require.ErrorIs(t, err, store.ErrCorrupt, name)
		}
		return err != nil
	}
	flipped := func(name string, i int) []byte {
		data := bytes.Clone(whole[name])
		data[i] ^= 1 << random.IntN(8)
		return data
	}

	seen := map[records.Kind]int{}
	for i, e := range m.Segments {
		kind := m.Logs[e.First>>48].Kind
		size := int(e.Count * kind.Stride())
		require.True(t, noticed(e.Name, nil), "%s missing", e.Name)
		require.True(t, noticed(e.Name, whole[e.Name][:size-1]), "%s cut short", e.Name)
		noticed(e.Name, make([]byte, len(whole[e.Name])))
		noticed(e.Name, whole[m.Segments[max(i, 1)-1].Name]) // another's good records
		for range effort(6, 1) {
			if noticed(e.Name, flipped(e.Name, random.IntN(size))) {
				seen[kind]++
			}
		}
		if e.Count != int64(e.End-e.First) {
			require.True(t, noticed(e.Name, flipped(e.Name, size+random.IntN(len(whole[e.Name])-size))), "the table of %s", e.Name)
		}
	}
	if effort(1, 0) > 0 {
		require.Len(t, seen, 3, "two widths of rows, and the index")
	}
	require.True(t, noticed(manifestFile, nil))
	require.True(t, noticed(manifestFile, []byte{}))
	require.True(t, noticed(manifestFile, append(bytes.Clone(whole[manifestFile]), 0)))
}

func TestEveryBitOfTheManifestIsChecked(t *testing.T) {
	data := contents(t, fixture)[manifestFile]
	for bit := 0; bit < 8*len(data); bit += 1 + bit/1000 {
		data[bit/8] ^= 1 << (bit % 8)
		_, err := decodeManifest(data)
		require.ErrorIs(t, err, store.ErrCorrupt, "bit %d", bit)
		data[bit/8] ^= 1 << (bit % 8)
	}
}

// Reading a mapped file past its end raises a signal, as a failing disk does.
func TestFileCutShortWhileOpen(t *testing.T) {
	dir := copyOfFixture(t)
	s := mustOpenDir(t, dir, small.forReading())
	for name := range contents(t, dir) {
		require.NoError(t, os.Truncate(filepath.Join(dir, name), 0))
	}
	_, err := readStep(t, s)
	require.ErrorIs(t, err, store.ErrCorrupt)
	require.ErrorContains(t, err, "cut short")
}

// A damaged row stays damaged through compaction, and keeps nobody from writing over it.
func TestDamageIsNotLaundered(t *testing.T) {
	dir, row := t.TempDir(), bytes.Repeat([]byte("fragile!"), 4)
	s := mustOpenDir(t, dir, small)
	require.NoError(t, s.Set(t.Context(), []int64{1000, 1001}, slices.Concat(row, make([]byte, len(row)))))
	require.NoError(t, s.Commit(t.Context(), nil))
	require.NoError(t, s.Close())
	var damaged string
	for name, data := range contents(t, dir) {
		if bytes.HasPrefix(data, row) {
			damaged, data[0] = filepath.Join(dir, name), 'F'
			require.NoError(t, os.WriteFile(damaged, data, 0o600))
		}
	}
	s = mustOpenDir(t, dir, small)
	for range 1000 {
		require.NoError(t, s.Set(t.Context(), []int64{1001}, row))
	}
	require.NoError(t, s.Commit(t.Context(), nil))
	settle(t, s)
	require.NoError(t, s.Close())
	require.NoFileExists(t, damaged)

	s = mustOpenDir(t, dir, small.forReading())
	require.ErrorIs(t, s.Get(t.Context(), []int64{1000}, bytes.Clone(row), make([]bool, 1)), store.ErrCorrupt)
	s = mustOpenDir(t, dir, small)
	require.NoError(t, s.Set(t.Context(), []int64{1000}, row))
	require.NoError(t, s.Get(t.Context(), []int64{1000}, row, make([]bool, 1)))
}

func TestNewerFormat(t *testing.T) {
	dir := copyOfFixture(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, manifestFile), []byte("suri-rows 2\nanything at all"), 0o600))
	before := contents(t, dir)
	_, err := Open(dir)
	require.ErrorIs(t, err, store.ErrNewerFormat)
	require.ErrorContains(t, err, "it has version 2, and this release reads up to 1")
	require.Equal(t, before, contents(t, dir))
}

// FuzzManifest gives the fixture any manifest with a good checksum. The store may refuse it, but
// must not crash, hang or run out of memory, in reading or in writing.
func FuzzManifest(f *testing.F) {
	all := contents(f, fixture)
	body := bytes.Split(all[manifestFile], []byte("\n"))[1]
	f.Add(body)
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		seed := bytes.Clone(body)
		for changed := false; !changed; {
			i := random.IntN(len(seed))
			if changed = '0' <= seed[i] && seed[i] <= '9'; changed {
				seed[i] = '0' + byte(random.IntN(10))
			}
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		all[manifestFile] = sign(body)
		s, err := openIn(folderOf(t, all), "store", small)
		if err != nil {
			require.ErrorIs(t, err, store.ErrCorrupt)
			return
		}
		defer s.Close()
		first, last := store.AllKeys()
		err = s.ScanRows(t.Context(), first, last, func(store.Key, []byte) error { return nil })
		for step := 0; step < 2 && err == nil; step++ {
			err = commitStep(t.Context(), s, step)
		}
		if err != nil {
			require.ErrorIs(t, err, store.ErrCorrupt)
		}
	})
}
