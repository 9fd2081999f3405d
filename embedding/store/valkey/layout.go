package valkey

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"github.com/suri/suri/embedding/store"
)

// formatVersion is the version of the keys' layout that this release writes,
// and the newest that it reads.
const formatVersion = 2

const (
	// A row's field is its table and its id, or in table 0 the id alone. All
	// other fields have shorter names.
	tableSize    = 4
	idSize       = 8
	keySize      = tableSize + idSize
	checksumSize = 4

	// stampField is the field of a hash's stamp, and of the root's commit.
	stampField = "commit"
	// markers is how many of its latest writes a pending hash has a field for. It
	// exceeds the requests in a round, so that a round leaves the marker before it.
	markers = 64

	clusterSlots = 16384
	// partitionsPerPrimary trades the size of requests against how evenly a
	// small store spreads if the cluster grows.
	partitionsPerPrimary = 8
)

// layout names a store's keys and channels. Those that share a {tag} share a
// cluster slot.
type layout string

func (l layout) root() string               { return "suri:{" + string(l) + "}:root" }
func (l layout) writers() string            { return "suri:{" + string(l) + "}:writers" }
func (l layout) alive(writer string) string { return "suri:{" + string(l) + "}:alive:" + writer }
func (l layout) pin(commit string) string   { return "suri:{" + string(l) + "}:reading:" + commit }
func (l layout) rows(tag string) string     { return "suri:" + string(l) + ":{" + tag + "}:rows" }

// pending names the rows that a writer has set for a commit to come. No other
// writer or commit uses the name, so a late request cannot reach their rows.
func (l layout) pending(tag, writer string, commit int64) string {
	return "suri:" + string(l) + ":{" + tag + "}:pending:" + writer + ":" + itoa(commit)
}

// undo names the rows of a commit that later ones have replaced.
func (l layout) undo(tag, commit string) string {
	return "suri:" + string(l) + ":{" + tag + "}:undo:" + commit
}

// chooseTags returns the hash tag of each partition's first segment: one for a
// single server, and for a cluster several to a primary, evenly over the slots.
func chooseTags(c *client, primaries int) []string {
	if !c.isCluster() {
		return []string{"0"}
	}
	tags := make([]string, min(max(primaries, 1)*partitionsPerPrimary, clusterSlots))
	for n, missing := 0, len(tags); missing > 0; n++ {
		tag := strconv.Itoa(n)
		probe := c.B().Get().Key(tag).Build()
		if i := int(probe.Slot()) * len(tags) / clusterSlots; tags[i] == "" {
			tags[i] = tag
			missing--
		}
	}
	return tags
}

// addedTag is the hash tag of the nth segment that was added to those.
func addedTag(n int64) string { return "s" + itoa(n) }

// mix spreads keys, however regular, over 64 bits. It is part of the format.
func mix(key store.Key) uint64 {
	const golden, odd = 0x9E3779B97F4A7C15, 0x632BE59BD9B4E019
	h := (uint64(key.ID) + uint64(key.Table)*odd) * golden
	return (h ^ h>>32) * golden
}

func partitionOf(key store.Key, partitions int) int {
	p, _ := bits.Mul64(mix(key), uint64(partitions))
	return int(p)
}

func appendKey(dst []byte, key store.Key) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(dst, key.Table), uint64(key.ID))
}

// fieldOf returns the field for the key that encoded begins with.
func fieldOf(encoded []byte) []byte {
	if binary.BigEndian.Uint32(encoded) == 0 {
		return encoded[tableSize:keySize]
	}
	return encoded[:keySize]
}

// parseField returns a field's key, if it is a row's.
func parseField(field string) (key store.Key, ok bool) {
	if len(field) == keySize {
		key.Table, field = binary.BigEndian.Uint32(bytesOf(field)), field[tableSize:]
	}
	if len(field) != idSize {
		return key, false
	}
	key.ID = int64(binary.BigEndian.Uint64(bytesOf(field)))
	return key, true
}

// markerField names the marker that write n leaves in a pending hash.
func markerField(n int64) string { return string(rune(n % markers)) }

// A stamp says what state a hash of committed rows is in. An undo hash repeats
// the commit and the progress of the state that it can undo.
type stamp struct {
	commit string
	rows   int64 // in the hash; -1 in format 1, which did not count them
	moving bool  // whether some rows of the next commit are in place already
}

func parseStamp(value string) stamp {
	commit, rest, counted := strings.Cut(value, " ")
	if !counted {
		return stamp{commit: commit, rows: -1}
	}
	count, left, _ := strings.Cut(rest, " ")
	rows, _ := strconv.ParseInt(count, 10, 64) // a damaged count disagrees with the hash
	return stamp{commit, rows, left != "0"}
}

// at reports whether the hash holds exactly the rows of a commit.
func (s stamp) at(commit string) bool { return s.commit == commit && !s.moving }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// appendSealed appends a key and then its value: the data, and a CRC-32C of
// field and data. A value with no data is a tombstone, which deletes the row.
func appendSealed(dst []byte, key store.Key, data []byte) []byte {
	start := len(dst)
	dst = append(appendKey(dst, key), data...)
	start += keySize - len(fieldOf(dst[start:]))
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(dst[start:], castagnoli))
}

// unseal returns the data in a field's value, if its checksum holds. The data
// shares the value's memory, and must not be changed.
func unseal(field []byte, value string) (data []byte, ok bool) {
	if len(value) < checksumSize {
		return nil, false
	}
	data, sum := bytesOf(value[:len(value)-checksumSize]), bytesOf(value[len(value)-checksumSize:])
	return data, binary.LittleEndian.Uint32(sum) == crc32.Update(crc32.Checksum(field, castagnoli), castagnoli, data)
}

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func itoa(n int64) string { return strconv.FormatInt(n, 10) }
