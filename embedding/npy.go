package embedding

import (
	"archive/zip"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/suri/suri/internal/npy"
)

// npyChunk is about how many weights an export or import holds at a time.
const npyChunk = 1 << 20

// ExportNPY writes the weights of a table's rows with ids from first to first+count-1 to w, as a
// float32 matrix in NumPy's .npy format. It streams them, so they may exceed memory. A step that
// another goroutine takes meanwhile shows in part: to export while training goes on, open a
// checkpoint.
func (t *Tables) ExportNPY(ctx context.Context, w io.Writer, table int, first, count int64) error {
	if err := t.format.checkRange(table, first, count); err != nil {
		return err
	}
	width := t.format.tables[table].Width
	data := npy.AppendHeader(nil, count, width)
	write := func() error {
		_, err := w.Write(data)
		data = data[:0]
		return exportError(table, err)
	}
	if count == 0 {
		return write()
	}
	return eachNPYChunk(first, count, width, func(id int64, weights []float32) error {
		if err := t.ReadRows(ctx, table, id, weights, nil); err != nil {
			return err
		}
		data = npy.AppendValues(data, weights)
		return write()
	})
}

// ImportNPY replaces a table's rows from the id first on with those of a .npy matrix, resets their
// optimizer state, and returns how many it replaced. The matrix has the table's width, is in row
// order, and holds float16, float32 or float64. No batch may be in flight.
//
// A matrix of the wrong kind or shape changes nothing, and nor does a short one if r can seek, as
// a file can. After any other error some rows may have been replaced; the last commit never is.
func (t *Tables) ImportNPY(ctx context.Context, r io.Reader, table int, first int64) (rows int64, err error) {
	matrix, err := npy.NewReader(r)
	if err != nil {
		return 0, importError(table, err)
	}
	if err := t.format.checkRange(table, first, matrix.Rows); err != nil {
		return 0, err
	}
	width := t.format.tables[table].Width
	if matrix.Columns != int64(width) {
		return 0, invalid("the matrix has %d columns, but table %d has width %d", matrix.Columns, table, width)
	}
	err = eachNPYChunk(first, matrix.Rows, width, func(id int64, weights []float32) error {
		if err := matrix.Read(weights); err != nil {
			return fmt.Errorf("embedding: importing table %d, after %d rows: %w", table, rows, err)
		}
		if err := t.WriteRows(ctx, table, id, weights, nil); err != nil {
			return err
		}
		rows += int64(len(weights) / width)
		return nil
	})
	return rows, err
}

// importError describes an error of reading, if there is one. Bad data is a bad argument.
func importError(table int, err error) error {
	var corrupt flate.CorruptInputError
	is := func(kind error) bool { return errors.Is(err, kind) }
	switch {
	case err == nil:
		return nil
	case is(npy.ErrFormat), is(zip.ErrFormat), is(zip.ErrChecksum), is(zip.ErrAlgorithm), errors.As(err, &corrupt):
		return fmt.Errorf("embedding: %w: %w", ErrArgument, err)
	}
	return fmt.Errorf("embedding: importing table %d: %w", table, err)
}

// exportError describes an error of writing, if there is one.
func exportError(table int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("embedding: exporting table %d: %w", table, err)
}

// eachNPYChunk calls do for successive parts of a range of rows, with room for their weights.
func eachNPYChunk(first, count int64, width int, do func(id int64, weights []float32) error) error {
	chunk := min(count, int64(max(npyChunk/width, 1)))
	weights := make([]float32, chunk*int64(width))
	for done := int64(0); done < count; done += chunk {
		if err := do(first+done, weights[:min(chunk, count-done)*int64(width)]); err != nil {
			return err
		}
	}
	return nil
}
