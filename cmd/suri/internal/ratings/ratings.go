package ratings

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
)

// Limits of [Read].
const (
	MaxLine   = 1 << 20       // bytes in a line, or in a row whose quoted fields span lines
	MaxRows   = math.MaxInt32 // ratings in a file
	MaxRating = 1e30          // magnitude of a rating

	maxColumns = 16384
)

// A Rating is one row. Users and items are each numbered from zero in order of
// first appearance, so the spelling of their ids does not matter.
type Rating struct {
	User, Item int32
	Value      float64
}

// A Set is a table of ratings, in the order of its file.
type Set struct {
	Rows         []Rating
	Users, Items int

	// UserIDs and ItemIDs give the file's own id for each number. Generated ratings have none.
	UserIDs, ItemIDs []string

	// Notes tell the file's owner what was skipped or assumed, and what looks wrong.
	Notes []string
}

// Digest identifies the rows, whatever form their file had.
func (s *Set) Digest() string {
	hash := sha256.New()
	var row [16]byte
	for _, r := range s.Rows {
		binary.LittleEndian.PutUint32(row[0:], uint32(r.User))
		binary.LittleEndian.PutUint32(row[4:], uint32(r.Item))
		binary.LittleEndian.PutUint64(row[8:], math.Float64bits(r.Value))
		hash.Write(row[:])
	}
	return hex.EncodeToString(hash.Sum(nil))
}
