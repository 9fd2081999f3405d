package embedding

import (
	"slices"
	"unsafe"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/kernels/pooling"
)

// A format numbers the rows of all tables by keys, table after table, and lays out their bytes.
// Stores depend on it.
type format struct {
	tables    []Table
	layouts   []pooling.Layout
	firstKeys []int64
	rows      int64 // of all tables
	stride    int   // words in every row: those of the widest
	maxWidth  int
	precision Precision
	initial   tier.Initializer
}

func newFormat(c Config) *format {
	f := &format{tables: c.Tables, precision: c.Precision}
	f.initial = tier.Initializer{Seed: c.Seed, Half: f.precision == Float16}
	for _, t := range c.Tables {
		layout := c.Optimizer.step(0, 0).Layout(t.Width, f.precision)
		f.layouts, f.firstKeys = append(f.layouts, layout), append(f.firstKeys, f.rows)
		origin := tier.Origin{FirstKey: f.rows, Random: t.Width - t.Init.Zeros, Low: t.Init.Low, Span: t.Init.High - t.Init.Low}
		f.initial.Origins = append(f.initial.Origins, origin)
		f.rows += t.Rows
		f.stride, f.maxWidth = max(f.stride, layout.Words), max(f.maxWidth, t.Width)
	}
	return f
}

// widths returns the runs of keys that have one width.
func (f *format) widths() (runs []pooling.Table) {
	for i, t := range f.tables {
		if i == 0 || t.Width != f.tables[i-1].Width {
			runs = append(runs, pooling.Table{FirstKey: f.firstKeys[i], Width: t.Width})
		}
	}
	return runs
}

func halves(row []float32) []device.Float16 {
	return unsafe.Slice((*device.Float16)(unsafe.Pointer(&row[0])), 2*len(row))
}

func (f *format) setWeight(row []float32, column int, w float32) {
	if f.precision == Float16 {
		halves(row)[column] = device.ToFloat16(w)
	} else {
		row[column] = w
	}
}

func (f *format) weight(row []float32, column int) float32 {
	if f.precision == Float16 {
		return halves(row)[column].Float32()
	}
	return row[column]
}

// A span is a run of a row's words.
type span struct{ first, n int }

// state returns the parts of a table's rows that hold optimizer state, and their total length.
func (f *format) state(table int) (parts []span, width int) {
	l, columns := f.layouts[table], f.tables[table].Width
	for _, part := range []span{{l.RowMoment, 1}, {l.First, columns}, {l.Second, columns}, {l.Steps, 1}} {
		if part.first >= 0 {
			parts, width = append(parts, part), width+part.n
		}
	}
	return parts, width
}

// unpack copies the weights of a table's rows out of them, and their state unless that is nil.
func (f *format) unpack(table int, weights, state, rows []float32) {
	width := f.tables[table].Width
	parts, _ := f.state(table)
	for row := range slices.Chunk(rows, f.stride) {
		for column := range width {
			weights[column] = f.weight(row, column)
		}
		weights = weights[width:]
		for _, part := range parts {
			state = state[copy(state, row[part.first:part.first+part.n]):]
		}
	}
}

// pack is the reverse of unpack. A nil state stands for zeros.
func (f *format) pack(table int, rows, weights, state []float32) {
	width := f.tables[table].Width
	parts, _ := f.state(table)
	clear(rows)
	for row := range slices.Chunk(rows, f.stride) {
		for column, w := range weights[:width] {
			f.setWeight(row, column, w)
		}
		weights = weights[width:]
		for _, part := range parts {
			state = state[copy(row[part.first:part.first+part.n], state):]
		}
	}
}
