package records

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/suri/suri/embedding/store/disk/internal/packed"
)

// An addressTable says which of the addresses in a segment's range it holds, and so where.
//
// An address's offset from the first is split into a bucket and its low bits, such that a bucket
// has 16 to 32 records on average. The table is the position of each bucket's first record, and
// then the low bits of every record: a byte or two for each, however few of the range are left.
type addressTable struct {
	count, buckets int
	shift          uint
	starts         []byte // a uint32 for each bucket, and one more
	lows           packed.Array
}

// newTable returns the shape of the table for count records among span addresses.
func newTable(count int64, span uint64) addressTable {
	shift := uint(bits.Len64(16 * span / uint64(count)))
	return addressTable{
		count: int(count), buckets: int((span-1)>>shift) + 1, shift: shift,
		lows: packed.Array{Size: packed.Size(1<<shift - 1)},
	}
}

func (t *addressTable) size() int { return 4*(t.buckets+1) + t.count*t.lows.Size + packed.Padding }

func (t *addressTable) use(data []byte) {
	t.starts, t.lows.Bytes = data[:4*(t.buckets+1)], data[4*(t.buckets+1):]
}

func (t *addressTable) start(bucket int) int {
	return int(min(binary.LittleEndian.Uint32(t.starts[4*bucket:]), uint32(t.count)))
}

// fill writes the ascending offsets into the table.
func (t *addressTable) fill(offsets iter.Seq[uint64]) {
	position, bucket := 0, 0
	for offset := range offsets {
		for ; bucket <= int(offset>>t.shift); bucket++ {
			binary.LittleEndian.PutUint32(t.starts[4*bucket:], uint32(position))
		}
		t.lows.Put(position, offset&(1<<t.shift-1))
		position++
	}
	binary.LittleEndian.PutUint32(t.starts[4*t.buckets:], uint32(position))
}

// position finds an offset that is within the span.
func (t *addressTable) position(offset uint64) (int, bool) {
	bucket := int(offset >> t.shift)
	return t.lows.Find(t.start(bucket), t.start(bucket+1), offset&(1<<t.shift-1))
}

// all yields each position and its offset.
func (t *addressTable) all(yield func(int, uint64) bool) {
	for bucket := range t.buckets {
		for position, end := t.start(bucket), t.start(bucket+1); position < end; position++ {
			if !yield(position, uint64(bucket)<<t.shift|t.lows.At(position)) {
				return
			}
		}
	}
}
