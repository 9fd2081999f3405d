package valkey

import (
	"sync/atomic"

	"github.com/suri/suri/embedding/store"
)

// filter remembers, in a fixed 4 MiB, the keys set since the last commit. It
// has false positives, each of which costs a read a second request, and no
// false negatives. add and mayHold are safe for concurrent use.
type filter [1 << 19]atomic.Uint64

// locate gives a key three bits of one word, so that it costs one cache miss.
func (f *filter) locate(key store.Key) (word *atomic.Uint64, mask uint64) {
	h := mix(key)
	h ^= h >> 29
	return &f[(h>>18)%uint64(len(f))], 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63)
}

func (f *filter) add(key store.Key) {
	// The processor overlaps the cache misses of loads, but not of atomic updates.
	if word, mask := f.locate(key); word.Load()&mask != mask {
		word.Or(mask)
	}
}

func (f *filter) mayHold(key store.Key) bool {
	word, mask := f.locate(key)
	return word.Load()&mask == mask
}

func (f *filter) reset() { clear(f[:]) }
