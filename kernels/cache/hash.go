package cache

import "math/bits"

// golden is 2⁶⁴ divided by the golden ratio. Multiplying by it spreads any run of keys almost
// evenly, so a cache with room for a whole table has next to no conflicts.
const golden = 0x9e3779b97f4a7c15

// A Hash permutes the keys below some power of two. A cache picks a key's set from the top of its
// rank, so keys sorted by rank visit a cache of any size in address order. That triples the speed
// at which a GPU reads a large cache in host memory.
type Hash struct {
	factor, inverse uint64
	shift           uint64 // 64 less the bits of a key
}

// NewHash returns the hash of keys from 0 to maxKey.
func NewHash(maxKey int64) Hash {
	shift := uint64(bits.LeadingZeros64(uint64(max(maxKey, 1))))
	factor := uint64(golden)>>shift | 1
	inverse := factor
	for range 5 { // Newton's method doubles the correct bits, from three
		inverse *= 2 - factor*inverse
	}
	return Hash{factor, inverse, shift}
}

// Bits returns the number of bits in a key or a rank.
func (h Hash) Bits() int { return 64 - int(h.shift) }

// Rank returns the place of key in the permutation. It works in kernels too.
func (h Hash) Rank(key int64) uint64 { return uint64(key) * h.factor << h.shift >> h.shift }

// Key is the inverse of Rank. It works in kernels too.
func (h Hash) Key(rank uint64) int64 { return int64(rank * h.inverse << h.shift >> h.shift) }

// set returns the set of key, in a cache of fewer than 2³² sets.
func (h Hash) set(key int64, sets int) int {
	return int(uint64(key) * h.factor << h.shift >> 32 * uint64(sets) >> 32)
}

// HashTagged hashes a key and its tag. A tagged cache picks their set from the top of the result, and
// ignores its [Hash]. It works in kernels too.
func HashTagged(key int64, tag int32) uint64 {
	z := uint64(key) + uint64(tag)*golden // the rest is the finalizer of SplitMix64
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	return (z ^ z>>27) * 0x94d049bb133111eb
}
