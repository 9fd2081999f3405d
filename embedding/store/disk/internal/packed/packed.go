package packed

import (
	"encoding/binary"
	"math/bits"
)

// Padding is how many bytes must follow an array, since each number is loaded as eight.
const Padding = 8

// Size returns the bytes that each number takes if none exceeds largest.
func Size(largest uint64) int { return (bits.Len64(largest) + 7) / 8 }

// An Array is little-endian numbers of Size bytes each, and then [Padding].
type Array struct {
	Bytes []byte
	Size  int
}

// At returns number i.
func (a Array) At(i int) uint64 {
	return binary.LittleEndian.Uint64(a.Bytes[i*a.Size:]) & (1<<uint(8*a.Size) - 1)
}

// Put sets number i, and clears up to eight bytes after it, so fill an array in order.
func (a Array) Put(i int, value uint64) { binary.LittleEndian.PutUint64(a.Bytes[i*a.Size:], value) }

// Find returns where value is among the numbers from first up to end.
func (a Array) Find(first, end int, value uint64) (i int, found bool) {
	if first >= end {
		return 0, false
	}
	// Which half holds a random key cannot be predicted, so the search has no branch on it.
	for n := end - first; n > 1; n -= n / 2 {
		_, below := bits.Sub64(value, a.At(first+n/2), 0)
		first += n / 2 & int(below-1)
	}
	return first, a.At(first) == value
}
