package durability

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/internal/npy"
)

func export(t *testing.T, tables *embedding.Tables, table int, first, count int64) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, tables.ExportNPY(t.Context(), &file, table, first, count))
	return file.Bytes()
}

func TestExportAndImport(t *testing.T) {
	a := accelerator(t)
	trained := mustOpen(t, a, placements[2].of(model(store.NewMemory())))
	require.NoError(t, train(t.Context(), a, trained, 5, nil))
	file := export(t, trained, 1, 100, 50)
	weights := make([]float32, 50*width)
	require.NoError(t, mustTrain(t, a, 5).ReadRows(t.Context(), 1, 100, weights, nil))
	require.Equal(t, npy.AppendValues(npy.AppendHeader(nil, 50, width), weights), file)
	require.Equal(t, npy.AppendHeader(nil, 0, width), export(t, trained, 1, tableRows, 0))

	for _, p := range placements {
		tables := mustOpen(t, a, p.of(model(store.NewMemory())))
		require.NoError(t, train(t.Context(), a, tables, 2, nil))
		before := export(t, tables, 0, 0, 250)
		rows, err := tables.ImportNPY(t.Context(), bytes.NewReader(file), 0, 250)
		require.NoError(t, err)
		require.EqualValues(t, 50, rows)
		require.Equal(t, file, export(t, tables, 0, 250, 50))
		require.Equal(t, before, export(t, tables, 0, 0, 250))
	}
}

// TestStreaming passes several chunks of a vast table through a pipe.
func TestStreaming(t *testing.T) {
	const first, count, wide = 1 << 39, 9, 1 << 18
	a := accelerator(t)
	open := func(seed uint64) *embedding.Tables {
		return mustOpen(t, a, embedding.Config{
			Tables: []embedding.Table{{Rows: 1 << 40, Width: wide}}, Seed: seed, L1Rows: 1, Store: store.NewMemory(),
		})
	}
	from, to := open(1), open(2)
	r, w := io.Pipe()
	go func() { w.CloseWithError(from.ExportNPY(t.Context(), w, 0, first, count)) }()
	rows, err := to.ImportNPY(t.Context(), r, 0, first)
	require.NoError(t, err)
	require.EqualValues(t, count, rows)
	for _, id := range []int64{first, first + 4, first + count - 1} {
		require.True(t, bytes.Equal(export(t, from, 0, id, 1), export(t, to, 0, id, 1)), "row %d", id)
	}
}

func TestBadTransferChangesNothing(t *testing.T) {
	a := accelerator(t)
	tables := mustTrain(t, a, 2)
	before := contents(t, tables)
	matrix := func(rows int64, columns int) []byte {
		return npy.AppendValues(npy.AppendHeader(nil, rows, columns), make([]float32, int(rows)*columns))
	}
	for want, c := range map[string]struct {
		file  []byte
		table int
		first int64
	}{
		"it begins":            {file: []byte("user,item,rating\n")},
		"its shape needs":      {file: matrix(3, width)[:150]},
		"7 columns":            {file: matrix(3, width+1)},
		"301 rows from id 0":   {file: matrix(tableRows+1, width)},
		"3 rows from id 298":   {file: matrix(3, width), first: 298},
		"3 rows from id -1":    {file: matrix(3, width), first: -1},
		"there is no table 2 ": {file: matrix(3, width), table: 2},
	} {
		rows, err := tables.ImportNPY(t.Context(), bytes.NewReader(c.file), c.table, c.first)
		require.ErrorIs(t, err, embedding.ErrArgument)
		require.ErrorContains(t, err, want)
		require.Zero(t, rows)
	}
	require.Equal(t, before, contents(t, tables))

	var file bytes.Buffer
	require.ErrorIs(t, tables.ExportNPY(t.Context(), &file, 0, 1, tableRows), embedding.ErrArgument)
	require.ErrorIs(t, tables.ExportNPY(t.Context(), &file, 0, 1, -1), embedding.ErrArgument)
	require.Zero(t, file.Len())
	r, w := io.Pipe()
	require.NoError(t, r.Close())
	require.ErrorIs(t, tables.ExportNPY(t.Context(), w, 0, 0, 1), io.ErrClosedPipe)
}

// TestNumPy has NumPy negate an exported table, and save it in each type that an import takes.
func TestNumPy(t *testing.T) {
	if err := exec.CommandContext(t.Context(), "python3", "-c", "import numpy").Run(); err != nil {
		t.Skip("needs python3 with NumPy on PATH: pip install numpy")
	}
	a, dir := accelerator(t), t.TempDir()
	tables := mustTrain(t, a, 2)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in.npy"), export(t, tables, 0, 0, tableRows), 0o600))
	python := exec.CommandContext(t.Context(), "python3", "-c", `
import numpy
weights = numpy.load("in.npy", mmap_mode="r")
assert (weights.shape, weights.dtype) == ((300, 6), numpy.float32)
for i, kind in enumerate(["<f2", "<f4", ">f8"]):
    numpy.save(f"out{i}.npy", (-weights).astype(kind))`)
	python.Dir = dir
	output, err := python.CombinedOutput()
	require.NoError(t, err, "%s", output)

	want, got := make([]float32, tableRows*width), make([]float32, tableRows*width)
	require.NoError(t, tables.ReadRows(t.Context(), 0, 0, want, nil))
	for i := range want {
		want[i] = -want[i]
	}
	for _, name := range []string{"out0.npy", "out1.npy", "out2.npy"} {
		file, err := os.Open(filepath.Join(dir, name))
		require.NoError(t, err)
		fresh := mustOpen(t, a, model(nil))
		_, err = fresh.ImportNPY(t.Context(), file, 1, 0)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		require.NoError(t, fresh.ReadRows(t.Context(), 1, 0, got, nil))
		require.Equal(t, want, got, name)
	}
}
