package embedding

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/internal/npy"
)

// The files in an archive of NumPy's, which names each array after its file.
const (
	idsFile     = "ids.npy"
	weightsFile = "weights.npy"
	deletedFile = "deleted.npy"
)

// ExportNPZ waits for the steps enqueued so far, and writes the rows of a table that exist to w, in
// NumPy's .npz format. The array "ids" has their ids in order, and "weights" a float32 row for each.
//
// If since is not 0, it is the Number of an earlier [Commit], and the table must be Tracked. Then
// only the rows that have been written after that commit are exported, and the array "deleted" has
// the ids that have been deleted after it and have no row now. Any of the last 256 commits
// will do, but none from before the table was reopened as Tracked.
//
// It needs a Store, reads the table there twice, and holds the ids in memory. Later steps wait for
// it; [Reader.ExportNPZ] exports a commit while they go on, and is the only way across ranks.
func (t *Tables) ExportNPZ(ctx context.Context, w io.Writer, table int, since int64) error {
	if err := t.format.checkTable(table); err != nil {
		return err
	}
	if t.ranks != nil {
		return invalid("ExportNPZ does not work across ranks; export from a Reader of JoinStores")
	}
	return t.withArchive(ctx, call{name: "ExportNPZ"}, func(a archive) error { return a.export(w, table, since, int64(a.job.stamp.Commit)-1) })
}

// export is ExportNPZ for rows that are those of the commit last, or newer.
func (a archive) export(w io.Writer, table int, since, last int64) error {
	ids, deleted, err := a.changes(table, since, last)
	if err != nil {
		return err
	}
	out, width := zip.NewWriter(w), a.format.tables[table].Width
	var file io.Writer
	write := func(data []byte) error {
		_, err := file.Write(data)
		return exportError(table, err)
	}
	begin := func(name string, header []byte) (err error) {
		if file, err = out.CreateHeader(&zip.FileHeader{Name: name}); err != nil {
			return exportError(table, err)
		}
		return write(header)
	}
	writeIDs := func(name string, ids []int64) error {
		err := begin(name, npy.AppendIDHeader(nil, int64(len(ids))))
		for ; err == nil && len(ids) > 0; ids = ids[min(len(ids), npyChunk):] {
			err = write(npy.AppendIDs(nil, ids[:min(len(ids), npyChunk)]))
		}
		return err
	}
	if since != 0 {
		if err := writeIDs(deletedFile, deleted); err != nil {
			return err
		}
	}
	if err := writeIDs(idsFile, ids); err != nil {
		return err
	}
	if err := begin(weightsFile, npy.AppendHeader(nil, int64(len(ids)), width)); err != nil {
		return err
	}
	var data []byte
	weights, stride := make([]float32, width), a.format.strides[table]
	err = a.each(table, func(stored []int64, rows []float32) error {
		data = data[:0]
		for i, id := range stored {
			if len(ids) > 0 && id == ids[0] {
				a.format.unpack(table, weights, nil, rows[i*stride:][:stride])
				data, ids = npy.AppendValues(data, weights), ids[1:]
			}
		}
		return write(data)
	})
	if err != nil {
		return err
	}
	return exportError(table, out.Close())
}

// changes returns the ids to export, and those to export as deleted.
func (a archive) changes(table int, since, last int64) (ids, deleted []int64, err error) {
	if since < 0 || since > last {
		return nil, nil, invalid("there is no commit %d to export changes since; the last is %d", since, last)
	}
	if since != 0 {
		if err := a.format.checkTracked(table, "exporting changes"); err != nil {
			return nil, nil, err
		}
		var found []int64
		err := a.do(func() (err error) {
			found, err = tombstonesOf(a.store, table).since(a.ctx, since)
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		deleted = found
	}
	err = a.each(table, func(stored []int64, rows []float32) error {
		if since != 0 {
			stored = a.format.stamped(table, stored, rows, func(s tier.Stamp) bool { return int64(s.Commit) > since })
		}
		ids = append(ids, stored...)
		return nil
	})
	return ids, slices.DeleteFunc(deleted, func(id int64) bool {
		_, written := slices.BinarySearch(ids, id)
		return written
	}), err
}

// ImportNPZ is the reverse of [Tables.ExportNPZ], for size bytes of r. It deletes the rows of
// "deleted", if there is such an array, replaces those of "ids" and resets their optimizer state, and
// returns how many it replaced. Ids are integers of 32 or 64 bits, and weights as for
// [Tables.ImportNPY]. No batch may be in flight.
//
// It reads all of r first, so that an archive that is damaged, or does not fit the table, changes
// nothing. After any other error some rows may have been replaced; the last commit never is.
func (t *Tables) ImportNPZ(ctx context.Context, r io.ReaderAt, size int64, table int) (rows int64, err error) {
	if err := t.format.checkTable(table); err != nil {
		return 0, err
	}
	files, err := zip.NewReader(r, size)
	if err != nil {
		return 0, importError(table, err)
	}
	in := npzImport{ctx, files, t.format, table}
	err = in.each(
		func(ids []int64) error { return cmp.Or(t.format.checkIDs(table, ids), t.checkDeletion()) },
		func(ids []int64, _ []float32) error { return t.format.checkIDs(table, ids) })
	if err != nil {
		return 0, err
	}
	err = t.change(ctx, call{name: "ImportNPZ", table: table, n: size}, func(j *job) error {
		return in.each(
			func(ids []int64) error { return t.remove(j, table, ids) },
			func(ids []int64, weights []float32) error {
				if err := t.write(j, values{format: t.format, table: table, n: len(ids), ids: ids, weights: weights}); err != nil {
					return err
				}
				rows += int64(len(ids))
				return nil
			})
	})
	return rows, err
}

// An npzImport is an archive of rows for a table.
type npzImport struct {
	ctx    context.Context
	files  *zip.Reader
	format *format
	table  int
}

// each reads the archive, and passes its deletions and then its rows on, a chunk at a time.
func (in npzImport) each(remove func(ids []int64) error, write func(ids []int64, weights []float32) error) error {
	if deleted, err := in.open(deletedFile, npy.NewIDReader); err == nil {
		if err := in.eachChunk(deleted, remove); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	ids, err := in.open(idsFile, npy.NewIDReader)
	if err != nil {
		return err
	}
	matrix, err := in.open(weightsFile, npy.NewReader)
	if err != nil {
		return err
	}
	width := in.format.tables[in.table].Width
	if matrix.Rows != ids.Rows || matrix.Columns != int64(width) {
		return invalid("the weights are %d by %d, but there are %d ids, and table %d has width %d", matrix.Rows, matrix.Columns, ids.Rows, in.table, width)
	}
	var weights []float32
	err = in.eachChunk(ids, func(ids []int64) error {
		weights = slices.Grow(weights[:0], len(ids)*width)[:len(ids)*width]
		if err := matrix.Read(weights); err != nil {
			return importError(in.table, err)
		}
		return write(ids, weights)
	})
	return cmp.Or(err, importError(in.table, matrix.End()))
}

func (in npzImport) open(name string, newReader func(io.Reader) (*npy.Reader, error)) (*npy.Reader, error) {
	file, err := in.files.Open(name) // it holds nothing that needs closing
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("embedding: %w: the archive needs the arrays ids and weights: %w", ErrArgument, err)
	}
	if err != nil {
		return nil, importError(in.table, err)
	}
	array, err := newReader(file)
	if err != nil {
		return nil, importError(in.table, fmt.Errorf("%s: %w", name, err))
	}
	return array, nil
}

func (in npzImport) eachChunk(array *npy.Reader, visit func(ids []int64) error) error {
	chunk := make([]int64, min(array.Rows, int64(in.format.chunkRows(in.table))))
	for left := array.Rows; left > 0; left -= int64(len(chunk)) {
		chunk = chunk[:min(left, int64(len(chunk)))]
		if err := cmp.Or(in.ctx.Err(), importError(in.table, array.ReadIDs(chunk))); err != nil {
			return err
		}
		if err := visit(chunk); err != nil {
			return err
		}
	}
	return importError(in.table, array.End())
}
