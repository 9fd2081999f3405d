package tier

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
)

// An Origin says how the rows of one table start.
type Origin struct {
	FirstKey  int64
	Random    int // columns, after which all is zero
	Low, Span float32
}

// An Initializer makes rows that have never been updated. The host and the device run the same
// code, and get the same bits. Stores depend on those bits, as they do not hold such rows.
type Initializer struct {
	Origins []Origin // by table
	Seed    uint64
	Half    bool
}

// Row sets row to the first value of the row of a key of all shards.
func (in Initializer) Row(key int64, row []float32) {
	clear(row)
	in.fill(key, row, 0, 1)
}

// fill sets the random columns of a zeroed row: every step-th pair of them, from pair first on.
func (in Initializer) fill(key int64, row []float32, first, step int) {
	table := 0
	for n := len(in.Origins); n > 1; n -= n / 2 {
		if in.Origins[table+n/2].FirstKey <= key {
			table += n / 2
		}
	}
	o := in.Origins[table]
	id := key - o.FirstKey
	start := device.Philox(
		[4]uint32{uint32(id), uint32(id >> 32), uint32(table), 1<<32 - 1},
		[2]uint32{uint32(in.Seed), uint32(in.Seed >> 32)})
	for pair := first; 2*pair < o.Random; pair += step {
		bits := splitMix(uint64(start[0])<<32|uint64(start[1]), pair)
		even, odd := o.weight(uint32(bits)), o.weight(uint32(bits>>32))
		if 2*pair+1 == o.Random {
			odd = 0
		}
		if in.Half {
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

// Initialize gives every row of a new Resident its first value.
func (r *Resident) Initialize(in Initializer) {
	origins, b := acc.AllocOn[Origin](r.s, len(in.Origins)), r.cfg.Backing
	defer origins.Free()
	acc.Upload(r.s, origins, in.Origins)
	launchInitialize(r.s, acc.Warps(int(r.cfg.Rows)).Cost(8*r.cfg.Stride), r.rows.Lines, r.cfg.Stride,
		origins, in.Seed, in.Half, b.KeyStep, b.FirstKey)
}

//suri:kernel
func initialize(t *device.Thread, rows []float32, stride int, origins []Origin, seed uint64, half bool, keyStep, firstKey int64) {
	in := Initializer{origins, seed, half}
	for i := range t.Warps(len(rows) / stride) {
		in.fill(int64(i)*keyStep+firstKey, rows[i*stride:(i+1)*stride], t.Lane(), t.WarpSize())
	}
}
