package valkey

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"strconv"
	"unsafe"

	"github.com/valkey-io/valkey-go"
)

// formatVersion is the version of the keys' layout that this release writes,
// and the newest that it reads.
const formatVersion = 1

const (
	// A row's field is its key, in 8 bytes; the stamps' names are shorter.
	keySize      = 8
	commitStamp  = "commit" // in a hash of committed rows: the last commit moved in
	writesStamp  = "writes" // in a hash of pending rows: how many writes it has taken
	checksumSize = 4

	clusterSlots = 16384
	// partitionsPerPrimary trades the size of requests against how evenly the
	// partitions spread if the cluster grows.
	partitionsPerPrimary = 8
)

// layout names a store's keys. Those that share a {tag} share a cluster slot.
type layout string

func (l layout) root() string             { return "suri:{" + string(l) + "}:root" }
func (l layout) writers() string          { return "suri:{" + string(l) + "}:writers" }
func (l layout) presence(w string) string { return "suri:{" + string(l) + "}:alive:" + w }
func (l layout) rows(tag string) string   { return "suri:" + string(l) + ":{" + tag + "}:rows" }

// pending names the rows that a writer has set for a commit to come. No other
// writer or commit uses the name, so a late request cannot reach their rows.
func (l layout) pending(tag, writer string, commit int64) string {
	return "suri:" + string(l) + ":{" + tag + "}:pending:" + writer + ":" + itoa(commit)
}

// chooseTags returns the hash tag of each partition of a new store: one for a
// single server, and for a cluster several to a primary, evenly over the slots.
func chooseTags(c valkey.Client, primaries int) []string {
	if c.Mode() != valkey.ClientModeCluster {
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

// mix spreads keys, however regular, over 64 bits. It is part of the format.
func mix(key int64) uint64 {
	const golden = 0x9E3779B97F4A7C15
	h := uint64(key) * golden
	return (h ^ h>>32) * golden
}

func partitionOf(key int64, partitions int) int {
	p, _ := bits.Mul64(mix(key), uint64(partitions))
	return int(p)
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// appendSealed appends a field and then its value: the data, and a CRC-32C of
// field and data.
func appendSealed(dst []byte, key int64, data []byte) []byte {
	start := len(dst)
	dst = append(binary.BigEndian.AppendUint64(dst, uint64(key)), data...)
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(dst[start:], castagnoli))
}

// unseal returns the data in a field's value, if its checksum holds. The data
// shares the value's memory, and must not be changed.
func unseal(field, value string) (data []byte, ok bool) {
	if len(value) < checksumSize {
		return nil, false
	}
	data, sum := view(value[:len(value)-checksumSize]), view(value[len(value)-checksumSize:])
	return data, binary.LittleEndian.Uint32(sum) == crc32.Update(crc32.Checksum(view(field), castagnoli), castagnoli, data)
}

func view(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func itoa(n int64) string { return strconv.FormatInt(n, 10) }
