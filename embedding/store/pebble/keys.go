package pebble

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/suri/suri/embedding/store"
)

// A key of table 0 that is not negative is short: its id alone, as in format 1.
// Any other is long: longMark, its table, and its id with the sign bit flipped.
// All are big-endian, so that among each kind the engine's order is the keys'.
const (
	shortKey = 8
	longKey  = 1 + 4 + 8
	longMark = 0x80
)

func isShort(key store.Key) bool { return key.Table == 0 && key.ID >= 0 }

func appendKey(dst []byte, key store.Key) []byte {
	if isShort(key) {
		return binary.BigEndian.AppendUint64(dst, uint64(key.ID))
	}
	dst = binary.BigEndian.AppendUint32(append(dst, longMark), key.Table)
	return binary.BigEndian.AppendUint64(dst, uint64(key.ID^math.MinInt64))
}

func parseKey(encoded []byte) store.Key {
	id := int64(binary.BigEndian.Uint64(encoded[len(encoded)-shortKey:]))
	if len(encoded) == shortKey {
		return store.Key{ID: id}
	}
	return store.Key{Table: binary.BigEndian.Uint32(encoded[1:]), ID: id ^ math.MinInt64}
}

// A span is the keys from first to last.
type span struct{ first, last store.Key }

// spans cuts a range where the kind of key changes.
func spans(first, last store.Key) (parts []span) {
	for _, part := range []span{
		{store.Key{ID: math.MinInt64}, store.Key{ID: -1}},
		{store.Key{ID: 0}, store.Key{ID: math.MaxInt64}},
		{store.Key{Table: 1, ID: math.MinInt64}, store.Key{Table: math.MaxUint32, ID: math.MaxInt64}},
	} {
		if first.Compare(part.first) > 0 {
			part.first = first
		}
		if last.Compare(part.last) < 0 {
			part.last = last
		}
		if part.first.Compare(part.last) <= 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// entry is a key and its position in the caller's batch.
type entry struct {
	key      store.Key
	position int
}

// entriesOfIDs returns the sorted entries of a call of Get or Set.
func entriesOfIDs(ids []int64) []entry {
	entries := make([]entry, 0, len(ids))
	for i, id := range ids {
		if id >= 0 {
			entries = append(entries, entry{store.Key{ID: id}, i})
		}
	}
	return sorted(entries)
}

func entriesOf(keys []store.Key) []entry {
	entries := make([]entry, len(keys))
	for i, key := range keys {
		entries[i] = entry{key, i}
	}
	return sorted(entries)
}

// sorted orders entries by key, and equal keys by position. In key order, reads
// share blocks and writes share their search of the write buffer.
func sorted(entries []entry) []entry {
	slices.SortFunc(entries, func(a, b entry) int {
		if a.key != b.key {
			return a.key.Compare(b.key)
		}
		return cmp.Compare(a.position, b.position)
	})
	return entries
}
