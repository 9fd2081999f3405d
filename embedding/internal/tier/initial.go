package tier

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
)

// An Origin says how the rows of one table start. The host and the device run the same code, and
// get the same bits. Stores depend on those bits, as they do not hold rows that were never written.
type Origin struct {
	Seed      uint64
	Table     uint32
	FirstKey  int64 // of all shards
	Random    int   // columns, after which all is zero
	Low, Span float32
	Half      bool
}

// Row sets row to the first value of the row of an id.
func (o Origin) Row(id int64, row []float32) {
	clear(row)
	o.fill(id, row, 0, 1)
}

// fill sets the random columns of a zeroed row: every step-th pair of them, from pair first on.
func (o Origin) fill(id int64, row []float32, first, step int) {
	start := device.Philox(
		[4]uint32{uint32(id), uint32(id >> 32), o.Table, 1<<32 - 1},
		[2]uint32{uint32(o.Seed), uint32(o.Seed >> 32)})
	for pair := first; 2*pair < o.Random; pair += step {
		bits := splitMix(uint64(start[0])<<32|uint64(start[1]), pair)
		even, odd := o.weight(uint32(bits)), o.weight(uint32(bits>>32))
		if 2*pair+1 == o.Random {
			odd = 0
		}
		if o.Half {
			row[pair] = device.BitCast[float32](uint32(device.ToFloat16(even)) | uint32(device.ToFloat16(odd))<<16)
		} else {
			row[2*pair], row[2*pair+1] = even, odd
		}
	}
}

func (o Origin) weight(bits uint32) float32 { return o.Low + float32(o.Span*device.Uniform(bits)) }

// splitMix returns number i from Steele, Lea and Flood's SplitMix64 generator.
func splitMix(seed uint64, i int) uint64 {
	z := seed + uint64(i+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Initialize gives every row of a new Resident its first value. There is an origin for each table.
func (r *Resident) Initialize(origins []Origin) {
	b := r.cfg.Backing
	for i, table := range r.cfg.Tables {
		n, stride, first := int(table.endKey-table.FirstKey), int(table.Stride), int(table.firstSlot)*r.rows.Unit
		firstID := table.FirstKey*b.KeyStep + b.FirstKey - origins[i].FirstKey
		launchInitialize(r.s, acc.Warps(n).Cost(8*stride), r.rows.Lines.Slice(first, first+n*stride), stride, origins[i], firstID, b.KeyStep)
	}
}

//suri:kernel
func initialize(t *device.Thread, rows []float32, stride int, o Origin, firstID, idStep int64) {
	for i := range t.Warps(len(rows) / stride) {
		o.fill(firstID+int64(i)*idStep, rows[i*stride:(i+1)*stride], t.Lane(), t.WarpSize())
	}
}
