package embedding

import (
	"math"
	"slices"
	"sort"
	"unsafe"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/embedding/internal/backing"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/embedding/internal/joint"
	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/kernels/pooling"
)

// A format names the rows of all tables and lays out their bytes. Stores depend on it.
//
// Keys number the rows of the tables that are not hashed, table after table. A flat format stores
// rows under those keys, all as long as the longest unless it is ragged. Any other stores table i as
// table i+1 of a [store.Database], by id, and each row at its own length.
type format struct {
	tables    []Table
	layouts   []pooling.Layout
	strides   []int // words in a row of each table
	origins   []tier.Origin
	rows      int64 // that have keys
	maxWidth  int
	precision Precision
	flat      bool
	ragged    bool // flat, with rows of several lengths
	tagged    bool // a table is hashed; see [input.Bags]

	head joint.Head // of the ranks' stores; its number is that of the commit that was read, if any
}

func newFormat(c Config, flat bool) *format {
	f := &format{tables: c.Tables, precision: c.Precision, flat: flat, tagged: slices.ContainsFunc(c.Tables, isHashed)}
	for i, t := range c.Tables {
		layout := c.Optimizer.step(0, 0).Layout(t.Width, f.precision)
		stride := layout.Words
		if t.Tracked && max(layout.RowMoment, layout.Steps) != stride-quad {
			stride += quad // else the stamp fits behind the last word of state
		}
		f.layouts, f.strides = append(f.layouts, layout), append(f.strides, stride)
		f.origins = append(f.origins, tier.Origin{
			Seed: c.Seed, Table: uint32(i), FirstKey: f.rows, Half: f.precision == Float16,
			Random: t.Width - t.Init.Zeros, Low: t.Init.Low, Span: t.Init.High - t.Init.Low,
		})
		f.rows, f.maxWidth = f.rows+t.Rows, max(f.maxWidth, t.Width)
	}
	return f
}

// quad is the words to which the parts of a row are padded.
const quad = 4

// over returns a store as the format uses it.
func (f *format) over(st store.Store) backing.Store {
	switch {
	case f.ragged:
		return backing.Flat(st, 0)
	case f.flat:
		return backing.Flat(st, slices.Max(f.strides))
	}
	return backing.Packed(st.(store.Database))
}

// mixed reports whether rows differ in length.
func (f *format) mixed() bool { return slices.Min(f.strides) != slices.Max(f.strides) }

// key returns the key and the tag that the tiers know a row by.
func (f *format) key(table int, id int64) (key int64, tag int32) {
	return input.Split(int32(table), id+f.firstKey(table))
}

// firstKey returns what is added to a table's ids.
func (f *format) firstKey(table int) int64 {
	if f.tables[table].Hashed {
		return 0
	}
	return f.origins[table].FirstKey
}

// row is the inverse of key. The tag is ignored unless the format has tags.
func (f *format) row(key int64, tag int32) (table int, id int64) {
	if f.tagged {
		table, key = input.Join(key, tag)
	} else {
		table = sort.Search(len(f.origins), func(i int) bool { return f.origins[i].FirstKey > key }) - 1
	}
	return table, key - f.firstKey(table)
}

// name returns the key of a row in the store.
func (f *format) name(table int, id int64) store.Key {
	if f.flat {
		return store.Key{ID: f.firstKey(table) + id}
	}
	return store.Key{Table: uint32(table) + 1, ID: id}
}

func (f *format) names(table int, ids []int64) []store.Key {
	keys := make([]store.Key, len(ids))
	for i, id := range ids {
		keys[i] = f.name(table, id)
	}
	return keys
}

// named is the inverse of name.
func (f *format) named(key store.Key) (table int, id int64) {
	if f.flat {
		return f.row(key.ID, 0)
	}
	return int(key.Table) - 1, key.ID
}

// ranks returns the number of stores that the rows are dealt out to.
func (f *format) ranks() int { return max(f.head.Ranks, 1) }

// owner returns the rank that has a row.
func (f *format) owner(table int, id int64) int {
	key, _ := f.key(table, id)
	return int(key % int64(f.ranks()))
}

// storedRow is named for any key of a store. It reports whether the format has such a row.
func (f *format) storedRow(key store.Key) (table int, id int64, ok bool) {
	if f.flat != (key.Table == 0) || int64(key.Table) > int64(len(f.tables)) || f.flat && key.ID < 0 {
		return 0, 0, false
	}
	table, id = f.named(key)
	return table, id, f.has(table, id)
}

// storedOwner returns the rank whose store has a key. Rank 0 has all that is no row.
func (f *format) storedOwner(key store.Key) int {
	if table, id, ok := f.storedRow(key); ok {
		return f.owner(table, id)
	}
	return 0
}

// storedBytes returns the length of a row in the store, or 0 if the format has no such row.
func (f *format) storedBytes(key store.Key) int {
	switch table, _, ok := f.storedRow(key); {
	case !ok:
		return 0
	case f.flat && !f.ragged:
		return 4 * slices.Max(f.strides)
	default:
		return 4 * f.strides[table]
	}
}

// ids returns the least and the greatest id of a table.
func (f *format) ids(table int) (first, last int64) {
	if f.tables[table].Hashed {
		return math.MinInt64, math.MaxInt64
	}
	return 0, f.tables[table].Rows - 1
}

// has reports whether a table has a row for an id.
func (f *format) has(table int, id int64) bool {
	first, last := f.ids(table)
	return id >= first && id <= last && id != -1
}

// initialize gives the rows of some ids their first values, except where found is true.
func (f *format) initialize(table int, ids []int64, rows []float32, found []bool) {
	stride := f.strides[table]
	backing.EachPart(len(ids), stride, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			if found == nil || !found[i] {
				f.origins[table].Row(ids[i], rows[i*stride:(i+1)*stride])
			}
		}
	})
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

// unpack copies the weights of a table's rows out of them, and their state. Either may be empty.
func (f *format) unpack(table int, weights, state, rows []float32) {
	width := f.tables[table].Width
	parts, _ := f.state(table)
	for row := range slices.Chunk(rows, f.strides[table]) {
		n := min(width, len(weights))
		for column := range n {
			weights[column] = f.weight(row, column)
		}
		weights = weights[n:]
		for _, part := range parts {
			state = state[copy(state, row[part.first:part.first+part.n]):]
		}
	}
}

// pack is the reverse of unpack. A nil state stands for zeros. Rows that are tracked get the stamp.
func (f *format) pack(table int, rows, weights, state []float32, stamp tier.Stamp) {
	width := f.tables[table].Width
	parts, _ := f.state(table)
	clear(rows)
	for row := range slices.Chunk(rows, f.strides[table]) {
		for column, w := range weights[:width] {
			f.setWeight(row, column, w)
		}
		weights = weights[width:]
		for _, part := range parts {
			state = state[copy(row[part.first:part.first+part.n], state):]
		}
		if f.tables[table].Tracked {
			stamp.Put(row)
		}
	}
}

// checkTable says whether there is such a table.
func (f *format) checkTable(table int) error {
	if table < 0 || table >= len(f.tables) {
		return invalid("there is no table %d among %d", table, len(f.tables))
	}
	return nil
}

// checkStore says whether a store that has a commit in this format can be read.
func (f *format) checkStore(st store.Store) error {
	if _, ok := st.(store.Database); !ok && !f.flat {
		return invalid("the Store, a %T, must be a store.Database, since it holds tables that were stored by id", st)
	}
	return nil
}
