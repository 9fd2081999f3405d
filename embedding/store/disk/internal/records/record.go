package records

import (
	"fmt"
	"hash/crc32"

	"github.com/suri/suri/embedding/store"
)

const (
	// MaxWidth is the most bytes that a record can hold.
	MaxWidth = 1 << 30
	// checkSize is the size of the checksum that ends a record.
	checkSize = 4
	// numberBits is how much of an address is the record's number in its log.
	numberBits = 48
	maxLogs    = 1 << (64 - numberBits)
)

// An Address names a record. Numbers start at 1, so the zero Address names none.
type Address uint64

func (a Address) log() int { return int(a >> numberBits) }

func firstOf(log int) Address { return Address(log)<<numberBits + 1 }

// A Kind is what the records of one log have in common.
type Kind struct {
	Width int  `json:"width"`
	Index bool `json:"index,omitempty"` // pages of the index, as opposed to rows
}

// Stride returns the bytes that a record takes on disk.
func (k Kind) Stride() int64 { return int64(k.Width) + checkSize }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum depends on the address too, so that a record cannot pass for another.
func checksum(a Address, payload []byte) uint32 {
	return crc32.Checksum(payload, castagnoli) ^ uint32(a*0x9E3779B97F4A7C15>>32)
}

// Damaged returns a [store.ErrCorrupt].
func Damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", store.ErrCorrupt, fmt.Sprintf(format, args...))
}
