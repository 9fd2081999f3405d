package embedding_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/internal/npy"
)

func exportAll(t *testing.T, tables *embedding.Tables) exported {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, tables.ExportNPZ(t.Context(), &file, 0, 0))
	return parseNPZ(t, file.Bytes())
}

func importNPZ(t *testing.T, tables *embedding.Tables, data []byte) (int64, error) {
	t.Helper()
	return tables.ImportNPZ(t.Context(), bytes.NewReader(data), int64(len(data)), 0)
}

func TestChangesKeepAReplicaCurrent(t *testing.T) {
	a, cfg := anyTarget(t), hashedTable()
	tables, replica, s := open(t, a, cfg), open(t, a, hashedTable()), acctest.Stream(t, a)
	require.NoError(t, tables.Commit(t.Context(), nil))
	reader := openReader(t, cfg.Store, 0)
	var since int64
	for round := range int64(3) {
		train(t, s, tables, plainBatch(2, count(math.MinInt64+3*round, 5)...))
		require.NoError(t, tables.DeleteKeys(t.Context(), 0, []int64{math.MinInt64 + round}))
		require.NoError(t, tables.Commit(t.Context(), nil))
		want := exportAll(t, tables)
		require.NoError(t, tables.WriteKeys(t.Context(), 0, []int64{7}, []float32{1, 2}, nil)) // after the commit

		var file bytes.Buffer
		_, err := reader.Refresh(t.Context())
		require.NoError(t, err)
		commit, err := reader.ExportNPZ(t.Context(), &file, 0, since)
		require.NoError(t, err)
		rows, err := importNPZ(t, replica, file.Bytes())
		require.NoError(t, err)
		assert.EqualValues(t, []int64{4, 6, 6}[round], rows)
		assert.Equal(t, want, exportAll(t, replica))
		since = commit.Number
	}
}

// The file is from numpy.savez_compressed(f, ids=np.array([2**64-2, 5], np.uint64),
// weights=np.array([[1, 2], [3, 4.5]]), deleted=np.array([-9], np.int32)).
func TestImportOfWhatNumPyWrote(t *testing.T) {
	data, err := os.ReadFile("testdata/numpy.npz")
	require.NoError(t, err)
	tables := open(t, anyTarget(t), hashedTable())
	require.NoError(t, tables.WriteKeys(t.Context(), 0, []int64{-9}, []float32{1, 1}, nil))
	_, err = importNPZ(t, tables, data)
	require.NoError(t, err)
	assert.Equal(t, exported{ids: []int64{-2, 5}, weights: []float32{1, 2, 3, 4.5}, deleted: []int64{}}, exportAll(t, tables))
}

func TestBadArchiveChangesNothing(t *testing.T) {
	archive := func(files map[string][]byte) []byte {
		var data bytes.Buffer
		w := zip.NewWriter(&data)
		for name, content := range files {
			file, err := w.CreateHeader(&zip.FileHeader{Name: name + ".npy"})
			require.NoError(t, err)
			_, err = file.Write(content)
			require.NoError(t, err)
		}
		require.NoError(t, w.Close())
		return data.Bytes()
	}
	vector := func(ids ...int64) []byte { return npy.AppendIDs(npy.AppendIDHeader(nil, int64(len(ids))), ids) }
	matrix := npy.AppendValues(npy.AppendHeader(nil, 2, 2), []float32{1, 2, 3, 4})
	with := func(ids, weights []byte) []byte {
		return archive(map[string][]byte{"deleted": vector(9), "ids": ids, "weights": weights})
	}
	good := with(vector(1, 2), matrix)
	flipped := slices.Clone(good)
	flipped[bytes.Index(good, matrix)+len(matrix)-1] ^= 1

	tables := open(t, anyTarget(t), hashedTable())
	require.NoError(t, tables.WriteKeys(t.Context(), 0, []int64{9}, []float32{1, 1}, nil))
	before := exportAll(t, tables)
	for message, data := range map[string][]byte{
		"not a valid zip file":             good[:len(good)-9],
		"checksum":                         flipped,
		"needs the arrays ids and weights": archive(map[string][]byte{"arr_0": matrix}),
		"the id -1 has no row":             with(vector(1, -1), matrix),
		"2 by 2, but there are 1 ids":      with(vector(1), matrix),
		"ids.npy: bad .npy data: its type": with(matrix, matrix),
		"unexpected EOF":                   with(vector(1, 2), matrix[:len(matrix)-1]),
		"more data than its shape":         with(append(vector(1, 2), 0), matrix),
	} {
		_, err := importNPZ(t, tables, data)
		require.ErrorIs(t, err, embedding.ErrArgument, message)
		assert.ErrorContains(t, err, message)
		assert.Equal(t, before, exportAll(t, tables))
	}
}

type fullWriter struct{}

func (fullWriter) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }

func TestFailedExportLeavesTheTablesSound(t *testing.T) {
	tables := open(t, anyTarget(t), hashedTable())
	assert.ErrorIs(t, tables.ExportNPZ(t.Context(), fullWriter{}, 0, 0), errors.ErrUnsupported)
	assert.NoError(t, tables.Commit(t.Context(), nil))
}
